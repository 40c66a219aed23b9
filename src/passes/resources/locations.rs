//! Gives each element and column of an input or output a variable, at the location that it had.
//!
//! The leaves are scalars and vectors. The outermost array of a per-vertex variable takes no
//! locations, so each leaf keeps it. Built-ins and structs stay whole.
//!
//! Loads and stores of aggregates are first taken apart. Every access then names one leaf.

use std::ops::Range;

use super::survey::Survey;
use super::{Index, MOST_DEPTH, NameIndex, Path, add_variable_like, array_like, contents};
use super::{retire, set_number};
use crate::grammar::Op;
use crate::grammar::spirv::{Decoration as Kind, ExecutionModel, StorageClass};
use crate::hash::HashMap;
use crate::ir::{Draft, Editor, Global, Globals, Local, Module, Section, Type, View};
use crate::passes::Refusal;
use crate::sort::Sort;

/// Far beyond the locations and vertices that any device has.
const MOST_PARTS: u32 = 1 << 14;

/// How a variable is split.
#[derive(Clone, PartialEq, Eq)]
struct Shape {
    is_per_vertex: bool,
    /// The lengths of the arrays and the matrix that go, outermost first.
    lengths: Vec<u32>,
    leaf: Type,
}

pub fn scatter_interface_variables(module: &mut Module) -> Result<(), Refusal> {
    let shapes = shapes(&module.globals)?;
    let depths = shapes.iter().map(|(&whole, shape)| (whole, shape.levels().end)).collect();
    module.edit_each(|ed| split_whole_accesses(ed, &depths));
    let survey = Survey::of(module, &depths);
    check_accesses(module, &survey, &shapes)?;

    let names = NameIndex::of(&module.globals);
    let mut wholes: Vec<_> = shapes.iter().collect();
    wholes.stable_sort_by_key(|&(&whole, _)| whole);
    let mut leaves = HashMap::default();
    for (&whole, shape) in wholes {
        leaves.insert(whole, add_leaves(&mut module.globals, &names, whole, shape));
    }
    retire(module, &leaves);
    survey.rewrite(module, |ed, _, path| {
        let shape = &shapes[&path.root];
        let leaf = shape.leaf_of(ed, path).expect("the accesses have been checked");
        path.root = leaves[&path.root][leaf as usize];
        path.indices.drain(shape.levels());
    });
    Ok(())
}

fn refusal(globals: &Globals, variable: Global, why: &str) -> Refusal {
    let location = number(globals, variable, Kind::Location).unwrap_or(0);
    let is_input = globals.storage_class(globals.type_of(variable)) == Some(StorageClass::Input);
    let side = if is_input { "input" } else { "output" };
    Refusal::Unsupported(format!("the {side} at location {location} {why}"))
}

fn number(globals: &Globals, variable: Global, kind: Kind) -> Option<u32> {
    globals.decoration(variable, kind)?.first().copied()
}

/// The variables that are to be split.
fn shapes(globals: &Globals) -> Result<HashMap<Global, Shape>, Refusal> {
    let mut shapes = HashMap::default();
    for entry_point in globals.section(Section::EntryPoints).map(|global| globals.inst(global)) {
        let model = entry_point.literal(0).and_then(ExecutionModel::from_u32);
        for variable in entry_point.args().iter().filter_map(|arg| arg.global()) {
            let refuse = |why| refusal(globals, variable, why);
            let shape = Shape::of(globals, variable, model).map_err(refuse)?;
            if *shapes.entry(variable).or_insert_with(|| shape.clone()) != shape {
                return Err(refuse("is per vertex in one entry point and not in another"));
            }
        }
    }
    Ok(shapes.into_iter().filter_map(|(variable, shape)| Some((variable, shape?))).collect())
}

impl Shape {
    /// `None` for a variable that stays whole.
    fn of(
        globals: &Globals,
        variable: Global,
        model: Option<ExecutionModel>,
    ) -> Result<Option<Self>, &'static str> {
        use ExecutionModel::*;
        let has = |kind| globals.decoration(variable, kind).is_some();
        let has_vertices = match (globals.storage_class(globals.type_of(variable)), model) {
            (Some(StorageClass::Input | StorageClass::Output), Some(TessellationControl))
            | (Some(StorageClass::Input), Some(TessellationEvaluation | Geometry))
            | (Some(StorageClass::Output), Some(MeshNV | MeshEXT)) => !has(Kind::Patch),
            (Some(StorageClass::Input | StorageClass::Output), _) => has(Kind::PerVertexKHR),
            _ => return Ok(None),
        };
        let whole = contents(globals, variable);
        let is_per_vertex = has_vertices && globals.op(whole) == Op::TypeArray;
        let mut leaf = if is_per_vertex { globals.arg(whole, 0) } else { whole };
        let mut lengths = Vec::new();
        while matches!(globals.op(leaf), Op::TypeArray | Op::TypeMatrix) {
            (lengths.len() < MOST_DEPTH).then_some(()).ok_or("is nested too deep")?;
            lengths.push(globals.part_count(leaf));
            leaf = globals.arg(leaf, 0);
        }
        if lengths.is_empty() || globals.width(leaf).is_none() || !has(Kind::Location) {
            return Ok(None);
        }
        if has(Kind::PerViewNV) {
            return Err("is per view");
        }
        let initializer = globals.arg(variable, 0);
        if !initializer.is_none() {
            return Err("has an initializer");
        }
        let lengths: Option<Vec<u32>> = lengths.into_iter().collect();
        let lengths = lengths.ok_or("has no fixed size; specialize the module first")?;
        let vertices = globals.part_count(whole).filter(|_| is_per_vertex).unwrap_or(1);
        let parts = lengths.iter().fold(vertices, |parts, &length| parts.saturating_mul(length));
        (parts <= MOST_PARTS)
            .then_some(Some(Self { is_per_vertex, lengths, leaf }))
            .ok_or("is too large")
    }

    /// The places in a path of the indices that go.
    fn levels(&self) -> Range<usize> {
        let first = usize::from(self.is_per_vertex);
        first..first + self.lengths.len()
    }

    /// The number of the leaf that a path leads into, if its indices are constant and in range.
    fn leaf_of(&self, view: &impl View, path: &Path) -> Option<u32> {
        let mut levels = path.indices[self.levels()].iter().zip(&self.lengths);
        levels.try_fold(0, |leaf, (index, &length)| {
            index.constant(view).filter(|&index| index < length).map(|index| leaf * length + index)
        })
    }

    /// Such as `[1][0]`.
    fn suffix(&self, mut leaf: u32) -> String {
        self.lengths.iter().rev().fold(String::new(), |inner, &length| {
            let index = leaf % length;
            leaf /= length;
            format!("[{index}]{inner}")
        })
    }
}

/// Replaces each load and store that is less deep than its variable's leaves with one for each leaf.
fn split_whole_accesses(ed: &mut Editor, depths: &HashMap<Global, usize>) {
    let is_access = |&inst: &Local| matches!(ed.op(inst), Op::Load | Op::Store);
    let mut pending: Vec<Local> = ed.locals().filter(is_access).collect();
    while let Some(access) = pending.pop() {
        let pointer = ed.arg(access, 0);
        let is_shallow =
            |path: &Path| depths.get(&path.root).is_some_and(|&depth| path.indices.len() < depth);
        let Some(path) = Path::of(ed, pointer).filter(is_shallow) else { continue };
        let ty = contents(ed, pointer);
        let Some(count) = ed.part_count(ty) else { continue };
        let mut loaded = Vec::new();
        for index in 0..count {
            let part = access_part(ed, access, path.clone(), index);
            loaded.push(part.into());
            pending.push(part);
        }
        if ed.op(access) == Op::Load {
            let decorations = ed.inst(access).decorations;
            ed.rewrite(
                access,
                Draft::new(Op::CompositeConstruct, ty, &loaded).decorated(decorations),
            );
        } else {
            ed.remove(access);
        }
    }
}

/// Does to one part what a load or store does to the whole at `path`.
fn access_part(ed: &mut Editor, access: Local, mut path: Path, index: u32) -> Local {
    let ty = ed.part_type(contents(ed, ed.arg(access, 0)), index);
    path.indices.push(Index::Literal(index));
    let pointer = path.build(ed, access);
    let part = ed.with_copy(access, |ed, draft| ed.insert_before(access, draft));
    ed.set_arg(part, 0, pointer);
    if ed.op(access) == Op::Load {
        ed.set_type(part, ty);
    } else {
        let (whole, index) = ([ed.arg(access, 1)], [index]);
        let extract = Draft::new(Op::CompositeExtract, ty, &whole).literals(&index);
        let value = ed.insert_before(part, extract);
        ed.set_arg(part, 1, value);
    }
    part
}

fn check_accesses(
    module: &Module,
    survey: &Survey,
    shapes: &HashMap<Global, Shape>,
) -> Result<(), Refusal> {
    if let Some(&(whole, user)) = survey.obstacles.first() {
        let why = format!("is used as a whole by Op{}", user.name());
        return Err(refusal(&module.globals, whole, &why));
    }
    survey.crossings().try_for_each(|(function, path)| {
        let why = "has an index that is not a constant in its range";
        let leaf = shapes[&path.root].leaf_of(&module.view(function), path);
        leaf.map(drop).ok_or_else(|| refusal(&module.globals, path.root, why))
    })
}

fn add_leaves(
    globals: &mut Globals,
    names: &NameIndex,
    whole: Global,
    shape: &Shape,
) -> Vec<Global> {
    let lanes = globals.part_count(shape.leaf).unwrap_or(1);
    let bytes = lanes * globals.width(shape.leaf).unwrap_or(32) / 8;
    let ty = match shape.is_per_vertex {
        true => array_like(globals, contents(globals, whole), shape.leaf),
        false => shape.leaf,
    };
    // `Offset` is the place in a transform feedback buffer.
    let steps = [(Kind::Location, bytes.div_ceil(16)), (Kind::Offset, bytes)];
    let add_leaf = |index: u32| {
        let leaf = add_variable_like(globals, whole, ty);
        for (kind, step) in steps {
            if let Some(first) = number(globals, whole, kind) {
                set_number(globals, leaf, kind, first.wrapping_add(index * step));
            }
        }
        names.derive(globals, whole, leaf, shape.suffix(index).as_bytes());
        leaf
    };
    (0..shape.lengths.iter().product()).map(add_leaf).collect()
}
