//! The state of a run that its invocations share.

use super::disturbance::Disturbance;
use super::launch::Launch;
use super::outcome::Outcome;
use super::precision::Narrowing;
use crate::eval::Scalar;
use crate::hash::HashMap;
use crate::interpret::inputs::Inputs;
use crate::interpret::place::{Place, Port, PortName};
use crate::interpret::program::{Cell, Pin, Program};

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

/// The outputs of the stage before.
pub type Feed = HashMap<Port, Cell>;

pub struct Machine<'a> {
    pub program: &'a Program,
    pub launch: &'a Launch,
    pub blocks_run: &'a mut [bool],
    pub inputs: &'a mut Inputs,
    pub outcome: &'a mut Outcome,
    pub limits: Limits,
    pub stage: usize,
    pub is_last: bool,
    pub manner: Manner,
    pub disturbance: Option<Disturbance>,
    pub shared: Vec<Cell>,
    pub emitted: u32,
    /// What a geometry shader passes on, since emitting leaves its outputs undefined.
    pub last_emitted: Option<Feed>,
    /// The values of phis on their way along an edge.
    pub in_flight: Vec<Cell>,
    /// What the first invocation had at each dynamic instance that needs a uniform value.
    pub uniform_values: HashMap<u64, u64>,
}

impl Machine<'_> {
    pub fn steps_left(&self) -> u64 {
        self.limits.run.saturating_sub(self.outcome.steps)
    }

    fn output(&self, pin: &Pin, cells: &[Cell]) -> Cell {
        if self.program.workgroup.is_some() { self.shared[pin.at] } else { cells[pin.at] }
    }

    pub fn outputs(&self, cells: &[Cell]) -> Feed {
        self.program.outputs.iter().map(|pin| (pin.port, self.output(pin, cells))).collect()
    }

    pub fn record_outputs(&mut self, invocation: u32, cells: &[Cell]) {
        for pin @ &Pin { port, scalar, is_captured, .. } in &self.program.outputs {
            if self.is_last || is_captured || matches!(port.name, PortName::BuiltIn(_)) {
                let place =
                    Place::Port { stage: self.stage, invocation, emitted: self.emitted, port };
                self.outcome.record(place, scalar, self.output(pin, cells));
            }
        }
    }
}
