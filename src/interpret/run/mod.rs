//! Runs programs: one workgroup, or a few invocations of a stage that has none.
//!
//! Invocations take turns, each running until a barrier, a subgroup operation or its end. To find
//! who takes part in a subgroup operation, they also wait at the back edge of each loop, and those
//! that are earliest in the program go on first. As blocks lie in structured order, this
//! reconverges at every merge, whatever an optimizer has inlined or unrolled.

mod compute;
mod disturbance;
mod invocation;
mod launch;
mod memory;
mod outcome;
mod precision;
mod quad;
mod races;
mod requirements;
mod stand_in;
mod subgroup;
mod trace;

pub use self::compute::compute;
use self::disturbance::Disturbance;
use self::invocation::{Invocation, State};
pub use self::launch::Launch;
pub use self::outcome::Outcome;
pub use self::precision::{Loss, Narrowing};
pub use self::races::Races;
use self::subgroup::SUBGROUP_SIZE;
pub use self::subgroup::is_subgroup_op;
use self::trace::Trace;
use super::inputs::Inputs;
use super::place::{Place, Port, PortName};
use super::program::{Action, Cell, MAX_CELLS, Pin, Program, Step, Stop, unmodelled};
use crate::eval::{Lane, Scalar};
use crate::grammar::Op;
use crate::hash::HashMap;

pub const WORD: Scalar = Scalar::Int { width: 32, signed: false };

#[derive(Clone, Copy)]
pub struct Limits {
    /// The most steps of one invocation.
    pub invocation: u64,
    /// The most steps of all together.
    pub run: u64,
}

/// Which of the behaviours that the specification allows a run shows.
#[derive(Clone, Copy, Default)]
pub struct Manner {
    /// Seeds other rounding, other signs of zero, and no meaning for NaN.
    pub disturbance: Option<u32>,
    /// Whether invocations take their turns from last to first.
    pub is_reversed: bool,
    pub narrowing: Option<Narrowing>,
    pub traces: bool,
}

pub struct Stage<'a> {
    pub program: &'a Program,
    pub launch: &'a Launch,
    pub blocks_run: &'a mut [bool],
}

/// The outputs of the stage before.
type Feed = HashMap<Port, Cell>;

/// A stage that makes one vertex stands for every vertex that the next one takes.
fn fed(feed: &Feed, port: Port) -> Cell {
    *feed.get(&port).or_else(|| feed.get(&Port { vertex: 0, ..port }))?
}

/// Runs the stages in order. The outputs with a location feed the next stage, and only it.
pub fn run<'a>(
    stages: impl ExactSizeIterator<Item = Stage<'a>>,
    inputs: &mut Inputs,
    limits: Limits,
    manner: Manner,
    outcome: &mut Outcome,
) -> Result<(), Stop> {
    let (count, mut feed) = (stages.len(), None);
    for (stage, Stage { program, launch, blocks_run }) in stages.enumerate() {
        let mut machine = Machine {
            program,
            launch,
            blocks_run,
            inputs,
            outcome,
            limits,
            stage,
            is_last: stage + 1 == count,
            manner,
            disturbance: manner.disturbance.map(Disturbance::new),
            shared: program.shared.clone(),
            emitted: 0,
            last_emitted: None,
            in_flight: Vec::new(),
            uniform_values: HashMap::default(),
        };
        feed = Some(machine.run(feed.as_ref())?);
        if outcome.trace.is_too_large() {
            return unmodelled("its variables take too many values");
        }
        outcome.trace.end_stage();
    }
    Ok(())
}

struct Machine<'a> {
    program: &'a Program,
    launch: &'a Launch,
    blocks_run: &'a mut [bool],
    inputs: &'a mut Inputs,
    outcome: &'a mut Outcome,
    limits: Limits,
    stage: usize,
    is_last: bool,
    manner: Manner,
    disturbance: Option<Disturbance>,
    shared: Vec<Cell>,
    emitted: u32,
    /// What a geometry shader passes on, since emitting leaves its outputs undefined.
    last_emitted: Option<Feed>,
    /// The values of phis on their way along an edge.
    in_flight: Vec<Cell>,
    /// What the first invocation had at each dynamic instance that needs a uniform value.
    uniform_values: HashMap<u64, u64>,
}

impl Machine<'_> {
    fn run(&mut self, feed: Option<&Feed>) -> Result<Feed, Stop> {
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

    fn steps_left(&self) -> u64 {
        self.limits.run.saturating_sub(self.outcome.steps)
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

    fn output(&self, pin: &Pin, cells: &[Cell]) -> Cell {
        if self.program.workgroup.is_some() { self.shared[pin.at] } else { cells[pin.at] }
    }

    fn outputs(&self, cells: &[Cell]) -> Feed {
        self.program.outputs.iter().map(|pin| (pin.port, self.output(pin, cells))).collect()
    }

    fn record_outputs(&mut self, invocation: u32, cells: &[Cell]) {
        for pin @ &Pin { port, scalar, is_captured, .. } in &self.program.outputs {
            if self.is_last || is_captured || matches!(port.name, PortName::BuiltIn(_)) {
                let place =
                    Place::Port { stage: self.stage, invocation, emitted: self.emitted, port };
                self.outcome.record(place, scalar, self.output(pin, cells));
            }
        }
    }
}
