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
mod machine;
mod memory;
mod outcome;
mod precision;
mod quad;
mod races;
mod requirements;
mod schedule;
mod stand_in;
mod step;
mod subgroup;
mod trace;

pub use self::compute::compute;
use self::disturbance::Disturbance;
pub use self::launch::Launch;
use self::machine::Machine;
pub use self::machine::{Limits, Manner, WORD};
pub use self::outcome::Outcome;
pub use self::precision::{Loss, Narrowing};
pub use self::races::Races;
pub use self::subgroup::is_subgroup_op;
use super::inputs::Inputs;
use super::program::{Program, Stop, unmodelled};
use crate::hash::HashMap;

pub struct Stage<'a> {
    pub program: &'a Program,
    pub launch: &'a Launch,
    pub blocks_run: &'a mut [bool],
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
