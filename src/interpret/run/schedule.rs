//! Starts the invocations of a stage, lets them take turns, and records how they end.

use super::invocation::{Invocation, State};
use super::machine::{Feed, Machine, WORD};
use super::quad;
use super::subgroup::{self, SUBGROUP_SIZE};
use crate::eval::{Lane, Scalar};
use crate::grammar::Op;
use crate::interpret::place::{Place, Port, PortName};
use crate::interpret::program::{Action, Cell, MAX_CELLS, Pin, Step, Stop, unmodelled};

/// A stage that makes one vertex stands for every vertex that the next one takes.
fn fed(feed: &Feed, port: Port) -> Cell {
    *feed.get(&port).or_else(|| feed.get(&Port { vertex: 0, ..port }))?
}

impl Machine<'_> {
    pub(super) fn run(&mut self, feed: Option<&Feed>) -> Result<Feed, Stop> {
        let (program, launch) = (self.program, self.launch);
        let cells = launch.invocations.len() * program.cells.len() + program.shared.len();
        if cells > MAX_CELLS {
            return unmodelled(format!("its workgroup takes more than {MAX_CELLS} scalars"));
        }
        self.outcome.steps += (cells / 16 + launch.invocations.len() * program.inputs.len()) as u64;
        for (address, layout, value) in &program.initializers {
            for (&(offset, leaf), &cell) in layout.iter().zip(&program.cells[value.range()]) {
                self.outcome.store(address.wrapping_add(offset), leaf, cell);
            }
            self.outcome.steps += layout.len() as u64;
        }
        let mut invocations: Vec<_> =
            launch.invocations.iter().map(|&index| self.start(index, feed)).collect();
        if self.manner.is_reversed {
            invocations.reverse();
        }
        while invocations.iter().any(|invocation| invocation.state != State::Done) {
            let together =
                |x: &Invocation, y: &Invocation| x.index / SUBGROUP_SIZE == y.index / SUBGROUP_SIZE;
            invocations.chunk_by_mut(together).try_for_each(|group| self.run_subgroup(group))?;
            for invocation in invocations.iter_mut().filter(|it| it.state == State::AtBarrier) {
                invocation.state = State::Ready;
            }
            self.outcome.steps += invocations.len() as u64;
        }
        invocations.sort_unstable_by_key(|invocation| invocation.index);
        self.finish(&invocations);
        Ok(match self.last_emitted.take() {
            _ if self.is_last => Feed::default(),
            Some(emitted) => emitted,
            None => self.outputs(&invocations[0].cells),
        })
    }

    fn start(&mut self, index: u32, feed: Option<&Feed>) -> Invocation {
        let mut cells = self.program.cells.clone();
        for pin @ &Pin { port, scalar, at, .. } in &self.program.inputs {
            let cell = match (port.name, feed) {
                (PortName::Location { .. }, Some(feed)) => fed(feed, port),
                _ => self.launch.built_in(self.program, port, index).or_else(|| {
                    let bits = self.launch.seeded_input(self.program, pin, index, self.inputs);
                    let invocation = if self.program.workgroup.is_some() { 0 } else { index };
                    let place = Place::Port { stage: 0, invocation, emitted: 0, port };
                    self.inputs.show(place, Lane { scalar, bits });
                    Some(bits)
                }),
            };
            cells[at] = cell.map(|bits| bits & scalar.mask());
        }
        let first = self.program.functions[0].block;
        self.blocks_run[first] = true;
        Invocation {
            index,
            cells,
            state: State::Ready,
            next: self.program.blocks[first],
            calls: Vec::new(),
            effects: 0,
            steps: 0,
            trips: Default::default(),
            barriers: Default::default(),
            is_discarded: self.launch.helper == Some(index),
        }
    }

    /// Runs until each invocation is done or at a barrier.
    fn run_subgroup(&mut self, subgroup: &mut [Invocation]) -> Result<(), Stop> {
        loop {
            for invocation in subgroup.iter_mut().filter(|it| it.state == State::Ready) {
                self.resume(invocation)?;
            }
            let waiting = subgroup.iter().filter_map(|invocation| match invocation.state {
                State::Waiting(step) => Some((&invocation.calls, step)),
                _ => None,
            });
            let earliest =
                waiting.min_by(|x, y| x.0.iter().chain([&x.1]).cmp(y.0.iter().chain([&y.1])));
            let Some((calls, step)) = earliest.map(|(calls, step)| (calls.clone(), step)) else {
                return Ok(());
            };
            self.outcome.steps += (subgroup.len() * (1 + calls.len() / 4)) as u64;
            let is_there =
                |it: &&mut Invocation| it.state == State::Waiting(step) && it.calls == calls;
            let mut members: Vec<_> = subgroup.iter_mut().filter(is_there).collect();
            members.sort_unstable_by_key(|member| member.index);
            self.run_together(&self.program.steps[step], &mut members);
            members.iter_mut().for_each(|member| member.state = State::Ready);
        }
    }

    fn run_together(
        &mut self,
        &Step { result, ref action }: &Step,
        members: &mut [&mut Invocation],
    ) {
        match (action, self.launch.quad_row) {
            (Action::Subgroup(operation), _) if operation.op == Op::ControlBarrier => {
                members.iter_mut().for_each(|member| member.barriers.subgroup += 1);
            }
            (Action::Subgroup(operation), _) => {
                let lanes = operation.args.first().map_or(1, |arg| arg.slot.len.max(result.len));
                self.outcome.steps += members.len().pow(2) as u64 * u64::from(lanes) / 4;
                let is_alone = self.program.workgroup.is_none() && self.launch.is_alone();
                subgroup::execute(operation, result, members, is_alone);
            }
            (&Action::Derivative(op, value), Some(row)) => {
                quad::differentiate(op, value, result, members, row);
            }
            _ => {}
        }
    }

    fn finish(&mut self, invocations: &[Invocation]) {
        for invocation in invocations {
            let place = Place::EffectCount { stage: self.stage, invocation: invocation.index };
            self.outcome.record(place, WORD, Some(invocation.effects.into()));
        }
        for (axis, &side) in self.program.workgroup.iter().flatten().enumerate() {
            self.outcome.record(Place::WorkgroupSize(axis), WORD, Some(side.into()));
        }
        // A workgroup has one set of outputs.
        let owners = if self.program.workgroup.is_some() { &invocations[..1] } else { invocations };
        for &Invocation { index, is_discarded, ref cells, .. } in owners {
            self.outcome.record(Place::Discarded(index), Scalar::Bool, Some(is_discarded.into()));
            if !is_discarded {
                self.record_outputs(index, cells);
            }
            self.outcome.steps += self.program.outputs.len() as u64;
        }
    }
}
