//! One invocation, run step by step until it has to wait for others.
//!
//! A step that handles many cells counts as several, so the step limit bounds time and memory.

use super::compute::{compute, copy};
use super::stand_in::stand_in;
use super::{Machine, WORD};
use crate::interpret::place::Place;
use crate::interpret::program::{
    Action, At, Cell, Layout, Leaf, Opaque, SHARED, Slot, Step, Stop, unmodelled,
};

/// What a scalar costs, in steps, that goes into the outcome.
const RECORD_COST: u64 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Ready,
    /// For the rest of its subgroup, at this step.
    Waiting(usize),
    AtBarrier,
    Done,
}

pub struct Invocation {
    /// Its index in the workgroup.
    pub index: u32,
    pub cells: Vec<Cell>,
    pub state: State,
    pub next: usize,
    /// The steps of the calls that are under way.
    pub calls: Vec<usize>,
    pub effects: u32,
    pub steps: u64,
    pub is_discarded: bool,
}

impl Machine<'_> {
    pub(super) fn resume(&mut self, invocation: &mut Invocation) -> Result<(), Stop> {
        let start = invocation.steps;
        let limit = self.limits.invocation.min(start.saturating_add(self.steps_left()));
        let status = loop {
            if invocation.steps >= limit {
                break Err(Stop::StepLimit);
            }
            match self.step(invocation) {
                Ok(()) if invocation.state == State::Ready => {}
                status => break status,
            }
        };
        self.outcome.steps += invocation.steps - start;
        status
    }

    #[inline]
    fn step(&mut self, invocation: &mut Invocation) -> Result<(), Stop> {
        let (program, here) = (self.program, invocation.next);
        let &Step { result, ref action } = &program.steps[here];
        invocation.next += 1;
        invocation.steps += 1 + u64::from(result.len / 4);
        let cells = &mut invocation.cells[..];
        match action {
            Action::Pure(pure) => {
                invocation.steps += pure.extra_cost();
                compute(pure, result, cells, self.disturbance.as_mut());
            }
            Action::Load { pointer, layout: None } => self.load_cells(cells, *pointer, result)?,
            Action::Load { pointer, layout: Some(layout) } => {
                self.load_buffer(cells, *pointer, layout, result);
                invocation.steps += u64::from(result.len);
            }
            &Action::Store { pointer, value, ref layout } => {
                let wild = Stop::Undefined("stores through an undefined or out-of-range index");
                let pointer = cells[pointer].ok_or(wild)?;
                match layout {
                    None => self.store_cells(cells, pointer, value)?,
                    Some(_) if invocation.is_discarded => {}
                    Some(layout) => self.store_buffer(&cells[value.range()], pointer, layout),
                }
                let len = u64::from(value.len);
                invocation.steps += if layout.is_some() { len * RECORD_COST } else { len / 4 };
            }
            &Action::ArrayLength { pointer, offset, stride } => {
                let length = cells[pointer].map(|at| self.inputs.array_length(at, offset, stride));
                cells[result.range()].fill(length);
            }
            Action::Opaque { function, result: layout } => {
                stand_in(function, layout, result, cells, self.inputs);
                invocation.steps += function.cells();
            }
            Action::Effect { name, function } => self.record_effect(invocation, name, function),
            Action::EmitVertex => {
                self.record_outputs();
                self.last_emitted = (!self.is_last).then(|| self.outputs());
                program.outputs.iter().for_each(|pin| self.shared[pin.at] = None);
                self.emitted += 1;
                invocation.steps += program.outputs.len() as u64 * RECORD_COST;
            }
            Action::Subgroup(_) => invocation.state = State::Waiting(here),
            Action::Barrier => invocation.state = State::AtBarrier,
            Action::Demote => invocation.is_discarded = true,
            Action::IsDemoted => cells[result.range()].fill(Some(invocation.is_discarded.into())),
            Action::Show { components, value, is_pointer } => {
                self.show(cells, components, *value, *is_pointer);
                invocation.steps += components.len() as u64;
            }
            Action::Call { function, args } => self.call(invocation, *function, args)?,
            &Action::Return(value) => match invocation.calls.pop() {
                Some(call) => {
                    let result = program.steps[call].result;
                    copy(cells, value.start as At, result.start as At, result.len.min(value.len));
                    invocation.next = call + 1;
                }
                None => invocation.state = State::Done,
            },
            Action::Terminate { discards } => {
                invocation.is_discarded |= discards;
                invocation.state = State::Done;
            }
            Action::Jump(edge) => self.take_edge(invocation, *edge),
            Action::Switch { selector, cases, default } => {
                let value =
                    cells[*selector].ok_or(Stop::Undefined("branches on an undefined value"))?;
                let case = cases.binary_search_by_key(&value, |case| case.0);
                self.take_edge(invocation, case.map_or(*default, |case| cases[case].1));
            }
            Action::Stop(stop) => return Err(stop.clone()),
        }
        Ok(())
    }

    fn enter(&mut self, invocation: &mut Invocation, block: usize) {
        self.blocks_run[block] = true;
        invocation.next = self.program.blocks[block];
    }

    fn take_edge(&mut self, invocation: &mut Invocation, edge: usize) {
        let (edge, here) = (&self.program.edges[edge], invocation.next - 1);
        self.in_flight.clear();
        for (_, value) in &edge.moves {
            self.in_flight.extend_from_slice(&invocation.cells[value.range()]);
        }
        for (at, &cell) in edge.moves.iter().flat_map(|(phi, _)| phi.range()).zip(&self.in_flight) {
            invocation.cells[at] = cell;
        }
        invocation.steps += self.in_flight.len().max(edge.moves.len()) as u64 / 4;
        self.enter(invocation, edge.block);
        if self.launch.is_lockstep && invocation.next <= here {
            invocation.state = State::Waiting(here);
        }
    }

    fn call(
        &mut self,
        invocation: &mut Invocation,
        function: usize,
        args: &[Slot],
    ) -> Result<(), Stop> {
        let callee = &self.program.functions[function];
        if invocation.calls.len() >= self.program.functions.len() {
            return unmodelled("a function calls itself");
        }
        for (parameter, arg) in callee.parameters.iter().zip(args) {
            let len = arg.len.min(parameter.len);
            copy(&mut invocation.cells, arg.start as At, parameter.start as At, len);
            invocation.steps += 1 + u64::from(len / 4);
        }
        invocation.calls.push(invocation.next - 1);
        self.enter(invocation, callee.block);
        Ok(())
    }

    /// Whether a pointer leads to shared cells, and to which.
    #[inline]
    fn locate(&self, cells: &[Cell], pointer: u64, len: u32) -> Result<(bool, Slot), Stop> {
        let (is_shared, start) = (pointer & SHARED != 0, pointer & !SHARED);
        let end = if is_shared { self.shared.len() } else { cells.len() };
        if pointer == 0 || start.saturating_add(len.into()) > end as u64 {
            return Err(Stop::Undefined("uses a pointer that leads nowhere"));
        }
        Ok((is_shared, Slot { start: start as u32, len }))
    }

    #[inline]
    fn load_cells(&self, cells: &mut [Cell], pointer: At, result: Slot) -> Result<(), Stop> {
        match cells[pointer].map(|pointer| self.locate(cells, pointer, result.len)).transpose()? {
            None => cells[result.range()].fill(None),
            Some((true, from)) => cells[result.range()].copy_from_slice(&self.shared[from.range()]),
            Some((false, from)) => copy(cells, from.start as At, result.start as At, result.len),
        }
        Ok(())
    }

    #[inline]
    fn store_cells(&mut self, cells: &mut [Cell], pointer: u64, value: Slot) -> Result<(), Stop> {
        match self.locate(cells, pointer, value.len)? {
            (true, to) => self.shared[to.range()].copy_from_slice(&cells[value.range()]),
            (false, to) => copy(cells, value.start as At, to.start as At, value.len),
        }
        if self.traces {
            self.outcome.trace.store(pointer, &cells[value.range()]);
        }
        Ok(())
    }

    fn load_buffer(&mut self, cells: &mut [Cell], pointer: At, layout: &Layout, result: Slot) {
        let base = cells[pointer].map(|address| self.inputs.resolve(address));
        for (cell, &(offset, leaf)) in cells[result.range()].iter_mut().zip(&**layout) {
            *cell = base.and_then(|base| match (base.wrapping_add(offset), leaf) {
                // An image or a sampler is known by the address of its descriptor.
                (address, Leaf::Handle) => Some(address),
                (address, _) => self.outcome.load(address, leaf, self.inputs),
            });
        }
    }

    fn store_buffer(&mut self, value: &[Cell], pointer: u64, layout: &Layout) {
        let base = self.inputs.resolve(pointer);
        for (&cell, &(offset, leaf)) in value.iter().zip(&**layout) {
            self.outcome.store(base.wrapping_add(offset), leaf, cell);
        }
    }

    fn record_effect(&mut self, invocation: &mut Invocation, name: &'static str, effect: &Opaque) {
        invocation.steps += (1 + effect.cells()) * RECORD_COST;
        let args = effect.args.iter().flat_map(|(slot, layout)| {
            let scalars = layout.iter().map(|(_, leaf)| leaf.scalar());
            scalars.zip(invocation.cells[slot.range()].iter().copied())
        });
        let tag = (WORD, Some((effect.tag ^ effect.tag >> 32) & WORD.mask()));
        let (stage, index) = (self.stage, invocation.effects);
        for (operand, (scalar, cell)) in (0..).zip([tag].into_iter().chain(args)) {
            let place = Place::Effect { stage, invocation: invocation.index, index, operand, name };
            self.outcome.record(place, scalar, cell);
        }
        invocation.effects += 1;
    }

    fn show(&mut self, cells: &[Cell], components: &[(u32, Leaf)], value: Slot, is_pointer: bool) {
        let mut content = &cells[value.range()];
        if is_pointer {
            let Some(pointer) = content[0] else { return };
            content = match self.locate(cells, pointer, components.len() as u32) {
                Ok((true, slot)) => &self.shared[slot.range()],
                Ok((false, slot)) => &cells[slot.range()],
                Err(_) => return,
            };
            for (&component, pointer) in components.iter().zip(pointer..) {
                self.outcome.trace.declare(component, pointer);
            }
        }
        // That a variable starts without a value does not let it show any.
        for (&component, &cell) in components.iter().zip(content) {
            if cell.is_some() || !is_pointer {
                self.outcome.trace.show(component, cell);
            }
        }
    }
}
