//! The values that a debugger would show for the variables of the source.

use std::collections::BTreeMap;

use crate::eval::Scalar;
use crate::hash::{HashMap, HashSet};
use crate::interpret::program::{Cell, Leaf};

/// A variable that lives in memory is taken to show whatever is stored there, at any time.
#[derive(Default)]
pub struct Trace {
    /// Components, each with the index of a cell that holds it.
    declared: HashSet<(u32, Leaf, u64)>,
    stored: HashMap<u64, HashSet<Cell>>,
    shown: HashSet<(u32, Leaf, Cell)>,
}

impl Trace {
    /// Only a module with thousands of variables in one place could reach this.
    const MAX_VALUES: usize = 1 << 22;

    pub(super) fn declare(&mut self, (component, leaf): (u32, Leaf), pointer: u64) {
        self.declared.insert((component, leaf, pointer));
    }

    pub(super) fn store(&mut self, pointer: u64, value: &[Cell]) {
        for (pointer, &cell) in (pointer..).zip(value) {
            self.stored.entry(pointer).or_default().insert(cell);
        }
    }

    pub(super) fn show(&mut self, (component, leaf): (u32, Leaf), cell: Cell) {
        self.shown.insert((component, leaf, cell));
    }

    /// Whether [`Self::end_stage`] would have too many values to list.
    pub(super) fn is_too_large(&self) -> bool {
        let stored = self.declared.iter().filter_map(|(_, _, pointer)| self.stored.get(pointer));
        stored.map(HashSet::len).sum::<usize>() > Self::MAX_VALUES
    }

    /// Shows what was stored, and forgets where: the next stage has other things in the same cells.
    pub(super) fn end_stage(&mut self) {
        for (component, leaf, pointer) in self.declared.drain() {
            let stored = self.stored.get(&pointer).into_iter().flatten();
            self.shown.extend(stored.map(|&cell| (component, leaf, cell)));
        }
        self.stored.clear();
    }

    /// The sorted values of each component that is a number.
    pub fn values(&self) -> BTreeMap<u32, Vec<(Cell, Scalar)>> {
        let mut values = BTreeMap::<_, Vec<_>>::new();
        for &(component, leaf, cell) in &self.shown {
            if let Leaf::Number(scalar) = leaf {
                values.entry(component).or_default().push((cell, scalar));
            }
        }
        for cells in values.values_mut() {
            cells.sort_unstable();
            cells.dedup();
        }
        values
    }
}
