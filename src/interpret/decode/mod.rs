//! Turns one entry point of a module into a [`Program`].
//!
//! The decoder checks every length that the machine relies on, so no module can make a run index
//! out of range. What it cannot decode becomes a step that stops the run, and so matters only if
//! it is reached. Constants are computed by running their steps at once.

mod arithmetic;
mod control;
mod debug;
mod globals;
mod interface;
mod kernel;
mod opaque;
mod pointers;
mod precision;
mod requirements;
mod results;
mod types;
mod values;

use std::num::NonZeroU32;
use std::rc::Rc;

use smallvec::SmallVec;

use self::types::{MatrixLayout, Type};
use super::constants::Specialization;
use super::place::{Names, Numbering};
use super::program::{
    Action, At, Cell, Layout, MAX_CELLS, Operand, Program, Pure, Slot, Step, Stop, unmodelled,
};
use super::source::{EntryPoint, Source};
use crate::binary::RawInst;
use crate::grammar::Class;
use crate::grammar::spirv::Decoration;
use crate::hash::{HashMap, HashSet};

/// What to decode beyond the module's own behaviour.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    /// Whether `DebugPrintf` counts as a side effect.
    pub prints: bool,
    /// Whether to trace the values of source variables.
    pub debug_values: bool,
}

pub fn decode(
    source: &Source,
    entry: &EntryPoint,
    constants: &Specialization,
    extras: Extras,
    names: &mut Names,
) -> Result<Program, Stop> {
    let mut decoder = Decoder {
        source,
        entry,
        constants,
        extras,
        names,
        program: Program { cells: vec![None], ..Program::default() },
        types: HashMap::default(),
        values: HashMap::with_capacity_and_hasher(source.len() / 2, Default::default()),
        failures: HashMap::default(),
        layouts: HashMap::default(),
        callees: Numbering::default(),
        debug: HashMap::default(),
        float_modes: Default::default(),
        marks: Marks {
            relaxed: source.uses(Decoration::RelaxedPrecision),
            uniform: source.uses(Decoration::Uniform) || source.uses(Decoration::UniformId),
            non_uniform: source.uses(Decoration::NonUniform),
        },
        has_descriptor_arrays: false,
        has_workgroup_blocks: false,
        scratch_variables: 0,
        result_cells: 0,
        relaxed_parameters: HashSet::default(),
        word: 0,
        work: 0,
    };
    decoder.globals()?;
    decoder.functions()?;
    Ok(decoder.program)
}

struct Decoder<'a> {
    source: &'a Source<'a>,
    entry: &'a EntryPoint<'a>,
    constants: &'a Specialization<'a>,
    extras: Extras,
    names: &'a mut Names,
    program: Program,
    types: HashMap<u32, Rc<Type>>,
    values: HashMap<u32, Typed>,
    /// Why each global that has no type or value has none.
    failures: HashMap<u32, Stop>,
    layouts: HashMap<(u32, MatrixLayout), Layout>,
    callees: Numbering<u32>,
    debug: HashMap<u32, debug::Described>,
    float_modes: arithmetic::FloatModes,
    marks: Marks,
    has_descriptor_arrays: bool,
    /// Whether workgroup memory has an explicit layout, in which all variables overlap.
    has_workgroup_blocks: bool,
    scratch_variables: u64,
    /// The cells that the results of instructions take so far.
    result_cells: u64,
    /// The functions and positions of parameters that are given pointers to relaxed variables.
    relaxed_parameters: HashSet<(u32, usize)>,
    /// Where the instruction starts that is being decoded.
    word: usize,
    /// The cells and table entries made so far.
    work: u64,
}

/// Which decorations the module has at all, so that most modules look none of them up.
struct Marks {
    relaxed: bool,
    uniform: bool,
    non_uniform: bool,
}

/// What a pointer takes over from the variable and the members that it came by.
#[derive(Clone, Copy, Default)]
struct Origin {
    /// In a buffer, the layout of the matrix that it points to or into.
    matrix: MatrixLayout,
    is_relaxed: bool,
    /// Whether constants alone chose the descriptor, or the element among the push constants.
    is_uniform: bool,
    restrict: Option<NonZeroU32>,
}

#[derive(Clone)]
struct Typed {
    slot: Slot,
    ty: Rc<Type>,
    origin: Origin,
    is_non_uniform: bool,
}

impl Typed {
    fn operand(&self) -> Result<Operand, Stop> {
        self.ty.shape().map(|shape| Operand { slot: self.slot, shape }).ok_or_else(malformed)
    }

    fn single(&self) -> Result<At, Stop> {
        ensure(self.slot.len == 1).map(|()| self.slot.start as At)
    }
}

fn malformed() -> Stop {
    Stop::Unmodelled("its operands do not fit".to_owned())
}

fn ensure(operands_fit: bool) -> Result<(), Stop> {
    if operands_fit { Ok(()) } else { Err(malformed()) }
}

/// Adds the instruction to a cause that names none yet.
fn locate(inst: &RawInst, stop: Stop) -> Stop {
    match stop {
        Stop::Unmodelled(cause) if !cause.starts_with("word ") => {
            Stop::Unmodelled(format!("word {}: Op{}: {cause}", inst.at, inst.op.name()))
        }
        stop => stop,
    }
}

impl Decoder<'_> {
    /// Accounts for memory or time that the size of the module does not bound.
    fn charge(&mut self, work: u64) -> Result<(), Stop> {
        if self.work + work > MAX_CELLS as u64 {
            return unmodelled(format!("its values take more than {MAX_CELLS} scalars"));
        }
        self.work += work;
        Ok(())
    }

    fn allocate(&mut self, len: u32, content: Cell) -> Result<Slot, Stop> {
        self.charge(len.into())?;
        let cells = &mut self.program.cells;
        let slot = Slot { start: cells.len() as u32, len };
        cells.resize(slot.range().end, content);
        Ok(slot)
    }

    fn temporary(&mut self, ty: Rc<Type>) -> Result<Typed, Stop> {
        let slot = self.allocate(ty.cells, None)?;
        Ok(Typed { slot, ty, origin: Origin::default(), is_non_uniform: false })
    }

    /// Gives an instruction's result its cells.
    fn declare(&mut self, inst: &RawInst) -> Result<Typed, Stop> {
        let value = self.temporary(self.ty(inst.result_type)?)?;
        Ok(self.declare_as(inst, value))
    }

    fn declare_as(&mut self, inst: &RawInst, mut value: Typed) -> Typed {
        value.is_non_uniform = self.marks.non_uniform
            && self.source.decoration(inst.result, Decoration::NonUniform).is_some();
        value.origin.is_relaxed = matches!(inst.op.class(), Class::Variable | Class::Parameter)
            && self.is_relaxed(inst.result);
        self.values.insert(inst.result, value.clone());
        value
    }

    fn value(&self, id: u32) -> Result<Typed, Stop> {
        self.values.get(&id).cloned().ok_or_else(|| self.missing(id))
    }

    fn set_origin(&mut self, id: u32, origin: Origin) {
        self.values.entry(id).and_modify(|value| value.origin = origin);
    }

    fn missing(&self, id: u32) -> Stop {
        let failure = self.failures.get(&id).cloned();
        failure.unwrap_or_else(|| Stop::Unmodelled(format!("%{id} is not defined")))
    }

    /// The bits of a scalar that is known before the run.
    fn known(&self, value: &Typed) -> Cell {
        self.program.cells[value.single().ok()?]
    }

    fn constant(&self, id: u32) -> Result<u64, Stop> {
        self.known(&self.value(id)?).ok_or_else(malformed)
    }

    fn layout(&mut self, ty: &Type, matrix: MatrixLayout) -> Result<Layout, Stop> {
        // An invalid module may define an id twice, hence the check of the length.
        let cached = self.layouts.get(&(ty.id, matrix));
        if let Some(layout) = cached.filter(|layout| layout.len() == ty.cells as usize) {
            return Ok(layout.clone());
        }
        self.charge(ty.walk_cost())?;
        let mut leaves = Vec::new();
        ty.walk((0, matrix), &mut Vec::new(), &mut |_, byte, leaf| leaves.push((byte, leaf)));
        let layout = Layout::from(leaves);
        self.layouts.insert((ty.id, matrix), layout.clone());
        Ok(layout)
    }

    fn emit(&mut self, result: Slot, action: Action) {
        self.program.steps.push(Step { result, action });
    }

    fn gather(&mut self, result: Slot, pieces: impl IntoIterator<Item = Slot>) -> Result<(), Stop> {
        let pieces: SmallVec<[Slot; 4]> = pieces.into_iter().collect();
        let len: u64 = pieces.iter().map(|piece| u64::from(piece.len)).sum();
        ensure(len == u64::from(result.len))?;
        self.emit(result, Action::Pure(Pure::Gather(pieces)));
        Ok(())
    }
}
