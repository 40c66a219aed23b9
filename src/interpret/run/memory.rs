//! Loads and stores, of cells and of buffers.

use super::compute::copy;
use super::invocation::Invocation;
use super::machine::Machine;
use super::races::Direction;
use crate::interpret::program::{Access, At, Cell, Layout, Leaf, SHARED, Slot, Stop};

impl Machine<'_> {
    /// Whether a pointer leads to shared cells, and to which.
    #[inline]
    pub(super) fn locate(
        &self,
        cells: &[Cell],
        pointer: u64,
        len: u32,
    ) -> Result<(bool, Slot), Stop> {
        let (is_shared, start) = (pointer & SHARED != 0, pointer & !SHARED);
        let end = if is_shared { self.shared.len() } else { cells.len() };
        if pointer == 0 || start.saturating_add(len.into()) > end as u64 {
            return Err(Stop::Undefined("uses a pointer that leads nowhere"));
        }
        Ok((is_shared, Slot { start: start as u32, len }))
    }

    /// False if the run looks for races, and has found one at the address.
    #[inline]
    fn is_reliable(&mut self, by: &Invocation, at: u64, access: Access, way: Direction) -> bool {
        self.outcome.races.as_mut().is_none_or(|races| races.touch(by, at, access, way))
    }

    #[inline]
    pub(super) fn load_cells(
        &mut self,
        invocation: &mut Invocation,
        pointer: At,
        result: Slot,
        access: Access,
    ) -> Result<(), Stop> {
        let cells = &mut invocation.cells;
        match cells[pointer].map(|pointer| self.locate(cells, pointer, result.len)).transpose()? {
            None => cells[result.range()].fill(None),
            Some((false, from)) => copy(cells, from.start as At, result.start as At, result.len),
            Some((true, from)) => {
                for (to, from) in result.range().zip(from.range()) {
                    let is_reliable =
                        self.is_reliable(invocation, from as u64, access, Direction::Read);
                    invocation.cells[to] = self.shared[from].filter(|_| is_reliable);
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn store_cells(
        &mut self,
        invocation: &mut Invocation,
        pointer: u64,
        value: Slot,
        access: Access,
    ) -> Result<(), Stop> {
        match self.locate(&invocation.cells, pointer, value.len)? {
            (false, to) => {
                copy(&mut invocation.cells, value.start as At, to.start as At, value.len)
            }
            (true, to) => {
                for (to, &cell) in to.range().zip(&invocation.cells[value.range()]) {
                    let is_reliable =
                        self.is_reliable(invocation, to as u64, access, Direction::Write(cell));
                    self.shared[to] = cell.filter(|_| is_reliable);
                }
            }
        }
        if self.manner.traces {
            self.outcome.trace.store(pointer, &invocation.cells[value.range()]);
        }
        Ok(())
    }

    pub(super) fn load_buffer(
        &mut self,
        invocation: &mut Invocation,
        pointer: At,
        layout: &Layout,
        result: Slot,
        access: Access,
    ) {
        let base = invocation.cells[pointer].map(|address| self.inputs.resolve(address));
        for (to, &(offset, leaf)) in result.range().zip(&**layout) {
            invocation.cells[to] = base.and_then(|base| match (base.wrapping_add(offset), leaf) {
                // An image or a sampler is known by the address of its descriptor.
                (address, Leaf::Handle) => Some(address),
                (address, _) if !self.is_reliable(invocation, address, access, Direction::Read) => {
                    None
                }
                (address, _) => self.outcome.load(address, leaf, self.inputs),
            });
        }
    }

    pub(super) fn store_buffer(
        &mut self,
        invocation: &Invocation,
        pointer: u64,
        layout: &Layout,
        value: Slot,
        access: Access,
    ) {
        let base = self.inputs.resolve(pointer);
        for (&cell, &(offset, leaf)) in invocation.cells[value.range()].iter().zip(&**layout) {
            let address = base.wrapping_add(offset);
            if !invocation.is_discarded {
                let is_reliable =
                    self.is_reliable(invocation, address, access, Direction::Write(cell));
                self.outcome.store(address, leaf, cell.filter(|_| is_reliable));
            } else if let Some(races) = &mut self.outcome.races {
                races.suppress(invocation, address);
            }
        }
    }
}
