//! Runs one invocation step by step until it has to wait for others.
//!
//! A step that handles many cells counts as several, so the step limit bounds time and memory.

use super::compute::{compute, copy};
use super::invocation::{Invocation, State};
use super::machine::{Machine, WORD};
use super::precision::narrow;
use super::stand_in::stand_in;
use crate::interpret::place::{PRIVATE_BYTES, Place};
use crate::interpret::program::{Action, At, Cell, Leaf, Opaque, Slot, Step, Stop, unmodelled};

/// What a scalar costs, in steps, that goes into the outcome.
const RECORD_COST: u64 = 4;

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
            &Action::Load { pointer, layout: None, access } => {
                self.load_cells(invocation, pointer, result, access)?;
            }
            &Action::Load { pointer, layout: Some(ref layout), access } => {
                self.load_buffer(invocation, pointer, layout, result, access);
                invocation.steps += u64::from(result.len);
            }
            &Action::Store { pointer, value, ref layout, access } => {
                let wild = Stop::Undefined("stores through an undefined or out-of-range index");
                let pointer = cells[pointer].ok_or(wild)?;
                match layout {
                    None => self.store_cells(invocation, pointer, value, access)?,
                    Some(layout) => self.store_buffer(invocation, pointer, layout, value, access),
                }
                let len = u64::from(value.len);
                invocation.steps += if layout.is_some() { len * RECORD_COST } else { len / 4 };
            }
            Action::Allocate { address, layout } => {
                let address = address + u64::from(invocation.index) * PRIVATE_BYTES;
                cells[result.range()].fill(Some(address));
                for &(offset, leaf) in &**layout {
                    self.outcome.store(address.wrapping_add(offset), leaf, None);
                }
                invocation.steps += layout.len() as u64 * RECORD_COST;
            }
            Action::Narrow(step) => match self.manner.narrowing {
                Some(how) => narrow(step, result, cells, how, self.disturbance.as_mut()),
                None => copy(cells, step.from.start as At, result.start as At, result.len),
            },
            Action::Require { requirement, word } => self.require(invocation, requirement, *word),
            Action::Derivative(..) if self.launch.quad_row.is_some() => {
                invocation.state = State::Waiting(here);
            }
            // The neighbours that do not run are taken to have the same values.
            Action::Derivative(_, value) => {
                for (to, from) in result.range().zip(value.slot.range()) {
                    cells[to] = cells[from].and(Some(0));
                }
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
                self.record_outputs(0, cells);
                self.last_emitted = (!self.is_last).then(|| self.outputs(cells));
                let outputs = if program.workgroup.is_some() { &mut self.shared } else { cells };
                program.outputs.iter().for_each(|pin| outputs[pin.at] = None);
                self.emitted += 1;
                invocation.steps += program.outputs.len() as u64 * RECORD_COST;
            }
            Action::Subgroup(_) => invocation.state = State::Waiting(here),
            Action::Barrier => {
                invocation.barriers.workgroup += 1;
                invocation.state = State::AtBarrier;
            }
            Action::Demote => {
                invocation.is_discarded = true;
                if let Some(flag) = program.helper_flag {
                    cells[flag] = Some(1);
                }
            }
            Action::IsDemoted => cells[result.range()].fill(Some(invocation.is_discarded.into())),
            Action::Show { components, value, is_pointer } => {
                if self.manner.traces {
                    self.show(cells, components, *value, *is_pointer);
                }
                invocation.steps += components.len() as u64;
            }
            Action::Call { function, args } => self.call(invocation, *function, args)?,
            &Action::Return(value) => match invocation.calls.pop() {
                Some(call) => {
                    let result = program.steps[call].result;
                    copy(cells, value.start as At, result.start as At, result.len.min(value.len));
                    invocation.next = call + 1;
                    invocation.trips.return_to(invocation.calls.len());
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
        if self.launch.checks_uniformity {
            invocation.trips.branch(invocation.calls.len(), here, invocation.next);
        }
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
