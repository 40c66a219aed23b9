//! All that a run leaves behind for the world to see.

use super::races::Races;
use super::trace::Trace;
use crate::eval::Scalar;
use crate::hash::HashMap;
use crate::interpret::inputs::{Chunk, Field, Inputs};
use crate::interpret::place::{Place, is_scratch};
use crate::interpret::program::{Breach, Cell, Leaf};

#[derive(Default)]
pub struct Outcome {
    /// Outputs, side effects and the like. What is not here is undefined.
    recorded: HashMap<Place, (Scalar, Cell)>,
    /// What stores have laid over the inputs, with a mask of the undefined bits.
    overlay: HashMap<u64, (Chunk, u64)>,
    /// The type of the last store to each address.
    stores: HashMap<u64, Leaf>,
    pub trace: Trace,
    pub steps: u64,
    /// The first requirement that the run did not meet.
    pub breach: Option<Breach>,
    pub races: Option<Races>,
}

impl Outcome {
    /// The start of a run that looks for races.
    pub fn watching(races: Races) -> Self {
        Self { races: Some(races), ..Self::default() }
    }

    pub(super) fn record(&mut self, place: Place, scalar: Scalar, cell: Cell) {
        self.recorded.insert(place, (scalar, cell));
    }

    pub(super) fn store(&mut self, address: u64, leaf: Leaf, cell: Cell) {
        let Field { chunk, shift, mask } = Field::new(address, leaf.scalar());
        let (chunk, undefined) = self.overlay.entry(chunk).or_default();
        chunk.bits = chunk.bits & !mask | (cell.unwrap_or(0) << shift) & mask;
        chunk.present |= mask;
        *undefined = if cell.is_some() { *undefined & !mask } else { *undefined | mask };
        if !is_scratch(address) {
            self.stores.insert(address, leaf);
        }
    }

    pub(super) fn load(&self, address: u64, leaf: Leaf, inputs: &mut Inputs) -> Cell {
        let Field { chunk, shift, mask } = Field::new(address, leaf.scalar());
        let (chunk, undefined) = self.overlay.get(&chunk).copied().unwrap_or_default();
        let untouched = mask & !chunk.present;
        let initial = match untouched {
            0 => 0,
            _ if is_scratch(address) => return None,
            _ => inputs.memory(address, leaf) << shift,
        };
        (undefined & mask == 0).then_some((chunk.bits & mask | initial & untouched) >> shift)
    }

    /// The places that the run wrote, in no order.
    pub fn places(&self) -> impl Iterator<Item = (Place, Scalar)> {
        let memory = self.stores.iter().map(|(&at, leaf)| (Place::Memory(at), leaf.scalar()));
        self.recorded.iter().map(|(&place, &(scalar, _))| (place, scalar)).chain(memory)
    }

    /// What a place holds at the end, written or not.
    pub fn value(&self, place: Place, scalar: Scalar, inputs: &mut Inputs) -> Cell {
        match place {
            Place::Memory(address) => self.load(address, Leaf::Number(scalar), inputs),
            _ => self.recorded.get(&place)?.1,
        }
    }
}
