//! A stage's inputs and outputs, taken apart down to their scalars.
//!
//! Each variable is a tree of parts whose leaves are pins. A built-in is one pin, whatever its type.
//! The outermost array of a per-vertex variable takes no locations, and is not in the tree.

use std::fmt;
use std::ops::Range;

use crate::grammar::Op;
use crate::grammar::spirv::{Decoration, ExecutionModel, StorageClass};
use crate::ir::{Global, Globals, Module, Section, Type, View};
use crate::passes::specialize::ValueType;

/// Far beyond the locations that any device has.
const MOST_PARTS: usize = 1 << 14;
const MOST_DEPTH: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Input,
    Output,
}

/// How the neighbouring stage knows a pin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Port {
    Slot { location: u32, component: u32, is_patch: bool },
    BuiltIn(u32),
}

#[derive(Clone, Copy)]
pub struct Pin {
    pub port: Port,
    /// `None` for a built-in.
    pub ty: Option<ValueType>,
    /// By transform feedback.
    pub is_captured: bool,
    /// Reading it makes the fragment shader run for each sample.
    pub is_per_sample: bool,
}

#[derive(Clone, Default)]
pub struct Part {
    pub ty: Type,
    pub pins: Range<usize>,
    /// Its members, elements, columns or lanes, in `Interface::parts`.
    pub children: Range<usize>,
}

pub struct Variable {
    pub global: Global,
    pub side: Side,
    pub is_per_vertex: bool,
    pub root: usize,
}

pub struct Interface {
    pub entry_point: Global,
    pub model: ExecutionModel,
    pub variables: Vec<Variable>,
    pub parts: Vec<Part>,
    pub pins: Vec<Pin>,
}

/// The decorations in force at one point of a variable's type.
#[derive(Clone, Copy, Default)]
struct Cursor {
    built_in: Option<u32>,
    location: Option<u32>,
    component: u32,
    is_patch: bool,
    is_captured: bool,
    is_per_sample: bool,
    depth: u32,
}

impl Cursor {
    fn apply(
        mut self,
        globals: &Globals,
        target: Type,
        member: Option<u32>,
    ) -> Result<Self, String> {
        self.component = 0;
        for decoration in globals.decorations(target).iter().filter(|it| it.member == member) {
            let parameter = decoration.parameters.first().copied();
            match Decoration::from_u32(decoration.kind) {
                Some(Decoration::BuiltIn) => self.built_in = parameter,
                Some(Decoration::Location) => self.location = parameter,
                Some(Decoration::Component) => self.component = parameter.unwrap_or(0).min(3),
                Some(Decoration::Patch) => self.is_patch = true,
                Some(Decoration::Offset) => self.is_captured = true,
                Some(Decoration::Sample) => self.is_per_sample = true,
                Some(kind @ (Decoration::PassthroughNV | Decoration::PerViewNV)) => {
                    return Err(format!("is decorated {kind:?}"));
                }
                _ => {}
            }
        }
        Ok(self)
    }
}

impl Interface {
    pub fn of(module: &Module) -> Result<Self, String> {
        let globals = &module.globals;
        let entry_points: Vec<Global> = globals.section(Section::EntryPoints).collect();
        let &[entry_point] = &entry_points[..] else {
            return Err(format!("a stage has one entry point, not {}", entry_points.len()));
        };
        let model = globals.inst(entry_point).literal(0).and_then(ExecutionModel::from_u32);
        let model = model.filter(|&model| Self::rank(model).is_some());
        let model = model.ok_or("its entry point is no stage of a graphics pipeline")?;
        let mut interface =
            Self { entry_point, model, variables: Vec::new(), parts: Vec::new(), pins: Vec::new() };
        let mut is_listed = globals.table(false);
        for global in globals.args(entry_point).iter().filter_map(|arg| arg.global()) {
            if !std::mem::replace(&mut is_listed[global], true) {
                interface.add_variable(globals, global).map_err(|cause| {
                    format!("the interface variable %{} {cause}", globals.origin(global).id)
                })?;
            }
        }
        Ok(interface)
    }

    /// A stage's place in the order of a graphics pipeline.
    pub fn rank(model: ExecutionModel) -> Option<usize> {
        use ExecutionModel::*;
        let geometry = [Vertex, TessellationControl, TessellationEvaluation, Geometry];
        let mut order = geometry.into_iter().chain([TaskNV, TaskEXT, MeshNV, MeshEXT, Fragment]);
        order.position(|other| other == model)
    }

    /// Whether invocations write to outputs that they have in common.
    pub fn shares_outputs(&self) -> bool {
        use ExecutionModel::*;
        matches!(self.model, TessellationControl | MeshNV | MeshEXT)
    }

    pub fn variables_of(&self, side: Side) -> impl Iterator<Item = (usize, &Variable)> {
        self.variables.iter().enumerate().filter(move |(_, variable)| variable.side == side)
    }

    pub fn pins_of_part(&self, part: usize) -> &[Pin] {
        &self.pins[self.parts[part].pins.clone()]
    }

    /// The pins of one side, each with its index.
    pub fn pins_of(&self, side: Side) -> impl Iterator<Item = (usize, &Pin)> {
        let indices = self.variables_of(side).flat_map(|(_, it)| self.parts[it.root].pins.clone());
        indices.map(|index| (index, &self.pins[index]))
    }

    pub fn child(&self, part: usize, index: u32) -> Option<usize> {
        self.parts[part].children.clone().nth(index as usize)
    }

    fn add_variable(&mut self, globals: &Globals, global: Global) -> Result<(), String> {
        use ExecutionModel::{Geometry, TessellationControl, TessellationEvaluation};
        let side = match globals.storage_class(globals.type_of(global)) {
            Some(StorageClass::Input) => Side::Input,
            Some(StorageClass::Output) => Side::Output,
            _ => return Ok(()),
        };
        let mut cursor = Cursor::default().apply(globals, global.into(), None)?;
        let whole = globals.pointee(globals.type_of(global));
        let element = globals.part_type(whole, 0);
        let has_vertices = match (side, self.model) {
            (Side::Output, _) => self.shares_outputs(),
            (_, TessellationControl | TessellationEvaluation | Geometry) => true,
            _ => globals.decoration(global, Decoration::PerVertexKHR).is_some(),
        };
        let has_patch_members =
            globals.decorations(element).iter().any(|it| it.is(Decoration::Patch));
        let is_per_vertex = has_vertices
            && globals.op(whole) == Op::TypeArray
            && !(cursor.is_patch || has_patch_members || cursor.built_in.is_some());
        let root = self.parts.len();
        self.parts.push(Part::default());
        self.variables.push(Variable { global, side, is_per_vertex, root });
        self.lay_out(globals, root, if is_per_vertex { element } else { whole }, &mut cursor)
    }

    /// Fills in a part, and moves the cursor past what it takes.
    fn lay_out(
        &mut self,
        globals: &Globals,
        part: usize,
        ty: Type,
        cursor: &mut Cursor,
    ) -> Result<(), String> {
        let first_pin = self.pins.len();
        let is_leaf = cursor.built_in.is_some() || globals.is_scalar(ty);
        let count =
            if is_leaf { Some(0) } else { globals.part_count(ty).filter(|&count| count > 0) };
        let count = count.ok_or("has no fixed size; specialize the module first")? as usize;
        if self.parts.len().saturating_add(count) > MOST_PARTS || cursor.depth > MOST_DEPTH {
            return Err("is too large".to_owned());
        }
        let children = self.parts.len()..self.parts.len() + count;
        self.parts.resize(children.end, Part::default());

        let mut lane = cursor.component;
        if is_leaf {
            self.add_pin(globals, ty, cursor, &mut lane)?;
        }
        for (index, child) in (0..).zip(children.clone()) {
            let child_type = globals.part_type(ty, index);
            if globals.is_vector(ty) {
                let pin = self.pins.len();
                self.parts[child] = Part { ty: child_type, pins: pin..pin + 1, children: 0..0 };
                self.add_pin(globals, child_type, cursor, &mut lane)?;
                continue;
            }
            let mut inner = Cursor { depth: cursor.depth + 1, ..*cursor };
            if globals.op(ty) == Op::TypeStruct {
                inner = inner.apply(globals, ty, Some(index))?;
            }
            self.lay_out(globals, child, child_type, &mut inner)?;
            cursor.location = inner.location;
        }
        if is_leaf || globals.is_vector(ty) {
            cursor.location = cursor.location.map(|first| first.wrapping_add(lane.div_ceil(4)));
        }
        self.parts[part] = Part { ty, pins: first_pin..self.pins.len(), children };
        Ok(())
    }

    /// `lane` counts components from the cursor's location, and runs on into the next.
    fn add_pin(
        &mut self,
        globals: &Globals,
        ty: Type,
        cursor: &Cursor,
        lane: &mut u32,
    ) -> Result<(), String> {
        let &Cursor { built_in, location, is_patch, is_captured, is_per_sample, .. } = cursor;
        let (port, ty) = match built_in {
            Some(built_in) => (Port::BuiltIn(built_in), None),
            None => {
                let ty = ValueType::of(globals, ty).ok_or("holds an unknown type")?;
                let location = location.ok_or("has no location")?.wrapping_add(*lane / 4);
                let port = Port::Slot { location, component: *lane % 4, is_patch };
                *lane += ty.width().div_ceil(32);
                (port, Some(ty))
            }
        };
        self.pins.push(Pin { port, ty, is_captured, is_per_sample });
        Ok(())
    }
}

impl Port {
    pub fn is_slot(self) -> bool {
        matches!(self, Self::Slot { .. })
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Slot { location, component, is_patch } => {
                let patch = if is_patch { "patch " } else { "" };
                write!(f, "{patch}location {location}, component {component}")
            }
            Self::BuiltIn(built_in) => write!(f, "built-in {built_in}"),
        }
    }
}
