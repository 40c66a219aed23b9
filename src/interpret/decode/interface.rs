//! Gives each scalar of a stage's inputs and outputs its location and component, or its built-in.

use super::decoder::Decoder;
use super::types::{Kind, MatrixLayout, Role, Type};
use crate::grammar::spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use crate::interpret::place::{Port, PortName};
use crate::interpret::program::{At, Pin, Stop, unmodelled};
use crate::interpret::source::Source;

/// A pin and its entry in an outcome take as much memory as this many cells.
const PIN_COST: u64 = 8;

/// The decorations in force at one point of a variable's type.
#[derive(Clone, Copy, Default)]
struct Cursor {
    vertex: u32,
    built_in: Option<u32>,
    location: Option<u32>,
    component: u32,
    index: u32,
    is_patch: bool,
    is_captured: bool,
    is_flat: bool,
}

impl Cursor {
    fn apply(&mut self, decoration: impl Fn(Decoration) -> Option<u32>) {
        self.built_in = decoration(Decoration::BuiltIn).or(self.built_in);
        self.location = decoration(Decoration::Location).or(self.location);
        self.component = decoration(Decoration::Component).unwrap_or(0);
        self.index = decoration(Decoration::Index).unwrap_or(self.index);
        self.is_patch |= decoration(Decoration::Patch).is_some();
        self.is_flat |=
            decoration(Decoration::Flat).or(decoration(Decoration::PerVertexKHR)).is_some();
        self.is_captured |= decoration(Decoration::Offset).is_some();
    }
}

struct Connector<'a> {
    source: &'a Source<'a>,
    pins: Vec<Pin>,
    next_cell: At,
}

impl Connector<'_> {
    /// Connects the cells of a type, and moves the cursor past the locations that it takes.
    fn connect(&mut self, ty: &Type, cursor: &mut Cursor) -> Result<(), Stop> {
        match &ty.kind {
            _ if ty.cells == 0 => Ok(()),
            Kind::Struct(members) => members.iter().enumerate().try_for_each(|(index, member)| {
                let mut inner = *cursor;
                inner.apply(|kind| self.source.member_decoration(ty.id, index, kind));
                self.connect(&member.ty, &mut inner).map(|()| cursor.location = inner.location)
            }),
            Kind::Sequence { role: Role::Array | Role::Matrix, element, count, .. }
                if cursor.built_in.is_none() =>
            {
                (0..*count).try_for_each(|_| self.connect(element, cursor))
            }
            _ => self.connect_lanes(ty, cursor),
        }
    }

    fn connect_lanes(&mut self, ty: &Type, cursor: &mut Cursor) -> Result<(), Stop> {
        let mut scalars = Vec::new();
        let start = (0, MatrixLayout::default());
        ty.walk(start, &mut Vec::new(), &mut |_, _, leaf| scalars.push(leaf.scalar()));
        let Cursor { vertex, index, is_patch, is_captured, is_flat, mut component, .. } = *cursor;
        for scalar in scalars {
            let port = match (cursor.built_in, cursor.location) {
                (Some(built_in), _) => {
                    Port { vertex, name: PortName::BuiltIn(built_in), component }
                }
                (None, Some(first)) => {
                    let location = first.wrapping_add(component / 4);
                    let name = PortName::Location { location, index, is_patch };
                    Port { vertex, name, component: component % 4 }
                }
                (None, None) => return unmodelled("it has no location"),
            };
            self.pins.push(Pin { port, scalar, at: self.next_cell, is_captured, is_flat });
            self.next_cell += 1;
            let taken = if cursor.built_in.is_some() { 1 } else { scalar.width().div_ceil(32) };
            component = component.wrapping_add(taken.into());
        }
        cursor.location = cursor.location.map(|first| first.wrapping_add(component.div_ceil(4)));
        Ok(())
    }
}

impl Decoder<'_> {
    pub(super) fn connect(
        &mut self,
        variable: u32,
        ty: &Type,
        class: StorageClass,
        first_cell: At,
    ) -> Result<(), Stop> {
        self.charge(ty.walk_cost() * PIN_COST)?;
        let mut connector =
            Connector { source: self.source, pins: Vec::new(), next_cell: first_cell };
        let mut cursor = Cursor::default();
        cursor.apply(|kind| self.source.decoration(variable, kind));
        match &ty.kind {
            Kind::Sequence { role: Role::Array, element, count, .. }
                if ty.cells > 0 && self.is_per_vertex(variable, class, cursor) =>
            {
                for vertex in 0..*count {
                    connector.connect(element, &mut Cursor { vertex, ..cursor })?;
                }
            }
            _ => connector.connect(ty, &mut cursor)?,
        }
        if cursor.built_in == Some(BuiltIn::HelperInvocation as u32)
            && (class, ty.cells) == (StorageClass::Input, 1)
            && self.source.decoration(variable, Decoration::Volatile).is_some()
        {
            self.program.helper_flag = Some(first_cell);
        }
        match class {
            StorageClass::Input => self.program.inputs.extend(connector.pins),
            _ => self.program.outputs.extend(connector.pins),
        }
        Ok(())
    }

    /// Whether the variable's outermost array counts vertices and takes no locations.
    fn is_per_vertex(&self, variable: u32, class: StorageClass, cursor: Cursor) -> bool {
        use ExecutionModel::*;
        let levels = [BuiltIn::TessLevelOuter, BuiltIn::TessLevelInner].map(|b| Some(b as u32));
        match (self.entry.model, class) {
            _ if cursor.is_patch || levels.contains(&cursor.built_in) => false,
            (Some(TessellationControl), _)
            | (Some(TessellationEvaluation | Geometry), StorageClass::Input)
            | (Some(MeshEXT | MeshNV), StorageClass::Output) => true,
            _ => self.source.decoration(variable, Decoration::PerVertexKHR).is_some(),
        }
    }
}
