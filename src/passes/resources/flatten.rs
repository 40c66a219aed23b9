//! Gives arrays of resources one dimension, which is all that Vulkan can bind.
//!
//! Elements keep their row-major order. An array stays as it is if a row of it is used as a whole,
//! or if a specialization constant gives one of its lengths.

use super::survey::Survey;
use super::{Index, Path, contents, element, is_array, is_descriptor, layers, resources};
use crate::grammar::Op;
use crate::hash::HashMap;
use crate::ir::{Draft, Editor, Global, Globals, Intern, Local, Module, View};

struct Shape {
    /// The length of each dimension but the outermost.
    inner_lengths: Vec<u32>,
    /// `None` if the outermost dimension has no length.
    total: Option<u32>,
}

impl Shape {
    fn of(globals: &Globals, variable: Global) -> Option<Self> {
        let ty = contents(globals, variable);
        let rows = layers(globals, ty).skip(1).filter(|&row| is_array(globals, row));
        let inner_lengths: Vec<u32> =
            rows.map(|row| globals.part_count(row)).collect::<Option<_>>()?;
        let row_size = inner_lengths.iter().try_fold(1, |size: u32, &n| size.checked_mul(n))?;
        let total = match globals.op(ty) {
            Op::TypeRuntimeArray => None,
            _ => Some(globals.part_count(ty)?.checked_mul(row_size)?),
        };
        (!inner_lengths.is_empty() && is_descriptor(globals, element(globals, ty)))
            .then_some(Self { inner_lengths, total })
    }

    /// Turns the indices of all dimensions into one.
    fn linearize(&self, ed: &mut Editor, anchor: Local, path: &mut Path) {
        let mut linear = path.indices[0];
        for (&length, inner) in
            self.inner_lengths.iter().zip(path.indices.drain(1..=self.inner_lengths.len()))
        {
            linear = if let Some((row, column)) = linear.constant(ed).zip(inner.constant(ed)) {
                Index::Literal(row.wrapping_mul(length).wrapping_add(column))
            } else {
                let uint = ed.int_type(32, false);
                let factors = [linear.as_uint(ed, anchor), ed.uint(length)];
                let start = ed.insert_before(anchor, Draft::new(Op::IMul, uint, &factors));
                let terms = [start.into(), inner.as_uint(ed, anchor)];
                Index::Id(ed.insert_before(anchor, Draft::new(Op::IAdd, uint, &terms)).into())
            };
        }
        path.indices[0] = linear;
    }
}

pub fn flatten_resource_arrays(module: &mut Module) {
    let globals = &module.globals;
    let variables: Vec<Global> = resources(globals).map(|(variable, _)| variable).collect();
    let mut shapes: HashMap<Global, Shape> =
        variables.iter().filter_map(|&v| Some((v, Shape::of(globals, v)?))).collect();
    if shapes.is_empty() {
        return;
    }
    let levels = shapes.iter().map(|(&v, shape)| (v, shape.inner_lengths.len() + 1)).collect();
    let mut survey = Survey::of(module, &levels);
    survey.obstacles.iter().for_each(|(variable, _)| drop(shapes.remove(variable)));
    survey.retain(|variable| shapes.contains_key(&variable));

    let globals = &mut module.globals;
    for (variable, shape) in variables.into_iter().filter_map(|v| Some((v, shapes.get(&v)?))) {
        let element = element(globals, contents(globals, variable));
        let flat = match shape.total.map(|total| globals.uint(total)) {
            Some(length) => globals.intern(Draft::untyped(Op::TypeArray, &[element, length])),
            None => globals.intern(Draft::untyped(Op::TypeRuntimeArray, &[element])),
        };
        super::set_contents(globals, variable, flat);
    }
    survey.rewrite(module, |ed, crossing, path| shapes[&path.root].linearize(ed, crossing, path));
}
