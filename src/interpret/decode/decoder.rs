//! The state of a decoding, and the small steps that all instructions are made of.

use std::num::NonZeroU32;
use std::rc::Rc;

use smallvec::SmallVec;

use super::types::{MatrixLayout, Type};
use crate::binary::RawInst;
use crate::eval::Scalar;
use crate::grammar::Class;
use crate::grammar::spirv::Decoration;
use crate::hash::{HashMap, HashSet};
use crate::interpret::constants::Specialization;
use crate::interpret::place::{Names, Numbering};
use crate::interpret::program::{
    Action, At, Cell, Freedom, Layout, MAX_CELLS, Operand, Program, Pure, Slot, Step, Stop,
    unmodelled,
};
use crate::interpret::source::{EntryPoint, Source};

/// What to decode beyond the module's own behaviour.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    /// Whether `DebugPrintf` counts as a side effect.
    pub prints: bool,
    /// Whether to trace the values of source variables.
    pub debug_values: bool,
}

pub struct Decoder<'a> {
    pub source: &'a Source<'a>,
    pub entry: &'a EntryPoint<'a>,
    pub constants: &'a Specialization<'a>,
    pub extras: Extras,
    pub names: &'a mut Names,
    pub program: Program,
    pub types: HashMap<u32, Rc<Type>>,
    pub values: HashMap<u32, Typed>,
    /// Why each global that has no type or value has none.
    pub failures: HashMap<u32, Stop>,
    pub layouts: HashMap<(u32, MatrixLayout), Layout>,
    pub callees: Numbering<u32>,
    pub debug: HashMap<u32, Described>,
    pub float_modes: FloatModes,
    pub marks: Marks,
    pub has_descriptor_arrays: bool,
    /// Whether workgroup memory has an explicit layout, in which all variables overlap.
    pub has_workgroup_blocks: bool,
    pub scratch_variables: u64,
    /// The cells that the results of instructions take so far.
    pub result_cells: u64,
    /// The functions and positions of parameters that are given pointers to relaxed variables.
    pub relaxed_parameters: HashSet<(u32, usize)>,
    /// Where the instruction starts that is being decoded.
    pub word: usize,
    /// The cells and table entries made so far.
    pub work: u64,
}

/// The entry point's freedoms for each float type that has other than the default.
pub type FloatModes = Vec<(Scalar, Freedom)>;

/// What a debug instruction stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Described {
    /// Its number in the shared names.
    Variable(u32),
    /// An expression that leaves the value as it is.
    Identity,
    /// The operation `Deref`, or an expression of it alone.
    Dereference,
}

/// Which decorations the module has at all, so that most modules look none of them up.
pub struct Marks {
    pub relaxed: bool,
    pub uniform: bool,
    pub non_uniform: bool,
}

/// What a pointer takes over from the variable and the members that it came by.
#[derive(Clone, Copy, Default)]
pub struct Origin {
    /// In a buffer, the layout of the matrix that it points to or into.
    pub matrix: MatrixLayout,
    pub is_relaxed: bool,
    /// Whether constants alone chose the descriptor, or the element among the push constants.
    pub is_uniform: bool,
    pub restrict: Option<NonZeroU32>,
}

#[derive(Clone)]
pub struct Typed {
    pub slot: Slot,
    pub ty: Rc<Type>,
    pub origin: Origin,
    pub is_non_uniform: bool,
}

impl Typed {
    pub fn operand(&self) -> Result<Operand, Stop> {
        self.ty.shape().map(|shape| Operand { slot: self.slot, shape }).ok_or_else(malformed)
    }

    pub fn single(&self) -> Result<At, Stop> {
        ensure(self.slot.len == 1).map(|()| self.slot.start as At)
    }
}

pub fn malformed() -> Stop {
    Stop::Unmodelled("its operands do not fit".to_owned())
}

pub fn ensure(operands_fit: bool) -> Result<(), Stop> {
    if operands_fit { Ok(()) } else { Err(malformed()) }
}

/// Adds the instruction to a cause that names none yet.
pub fn locate(inst: &RawInst, stop: Stop) -> Stop {
    match stop {
        Stop::Unmodelled(cause) if !cause.starts_with("word ") => {
            Stop::Unmodelled(format!("word {}: Op{}: {cause}", inst.at, inst.op.name()))
        }
        stop => stop,
    }
}

impl Decoder<'_> {
    /// Accounts for memory or time that the size of the module does not bound.
    pub fn charge(&mut self, work: u64) -> Result<(), Stop> {
        if self.work + work > MAX_CELLS as u64 {
            return unmodelled(format!("its values take more than {MAX_CELLS} scalars"));
        }
        self.work += work;
        Ok(())
    }

    pub fn allocate(&mut self, len: u32, content: Cell) -> Result<Slot, Stop> {
        self.charge(len.into())?;
        let cells = &mut self.program.cells;
        let slot = Slot { start: cells.len() as u32, len };
        cells.resize(slot.range().end, content);
        Ok(slot)
    }

    pub fn temporary(&mut self, ty: Rc<Type>) -> Result<Typed, Stop> {
        let slot = self.allocate(ty.cells, None)?;
        Ok(Typed { slot, ty, origin: Origin::default(), is_non_uniform: false })
    }

    /// Gives an instruction's result its cells.
    pub fn declare(&mut self, inst: &RawInst) -> Result<Typed, Stop> {
        let value = self.temporary(self.ty(inst.result_type)?)?;
        Ok(self.declare_as(inst, value))
    }

    pub fn declare_as(&mut self, inst: &RawInst, mut value: Typed) -> Typed {
        value.is_non_uniform = self.marks.non_uniform
            && self.source.decoration(inst.result, Decoration::NonUniform).is_some();
        value.origin.is_relaxed = matches!(inst.op.class(), Class::Variable | Class::Parameter)
            && self.is_relaxed(inst.result);
        self.values.insert(inst.result, value.clone());
        value
    }

    pub fn ty(&self, id: u32) -> Result<Rc<Type>, Stop> {
        self.types.get(&id).cloned().ok_or_else(|| self.missing(id))
    }

    pub fn value(&self, id: u32) -> Result<Typed, Stop> {
        self.values.get(&id).cloned().ok_or_else(|| self.missing(id))
    }

    pub fn set_origin(&mut self, id: u32, origin: Origin) {
        self.values.entry(id).and_modify(|value| value.origin = origin);
    }

    pub fn missing(&self, id: u32) -> Stop {
        let failure = self.failures.get(&id).cloned();
        failure.unwrap_or_else(|| Stop::Unmodelled(format!("%{id} is not defined")))
    }

    /// The bits of a scalar that is known before the run.
    pub fn known(&self, value: &Typed) -> Cell {
        self.program.cells[value.single().ok()?]
    }

    pub fn constant(&self, id: u32) -> Result<u64, Stop> {
        self.known(&self.value(id)?).ok_or_else(malformed)
    }

    pub fn layout(&mut self, ty: &Type, matrix: MatrixLayout) -> Result<Layout, Stop> {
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

    pub fn emit(&mut self, result: Slot, action: Action) {
        self.program.steps.push(Step { result, action });
    }

    pub fn gather(
        &mut self,
        result: Slot,
        pieces: impl IntoIterator<Item = Slot>,
    ) -> Result<(), Stop> {
        let pieces: SmallVec<[Slot; 4]> = pieces.into_iter().collect();
        let len: u64 = pieces.iter().map(|piece| u64::from(piece.len)).sum();
        ensure(len == u64::from(result.len))?;
        self.emit(result, Action::Pure(Pure::Gather(pieces)));
        Ok(())
    }
}
