//! Runs one compute module over a given buffer.

use super::constants::Specialization;
use super::decode::{Extras, decode};
use super::inputs::Inputs;
use super::place::{Names, Place, Resource};
use super::run::{Launch, Limits, Manner, Outcome, Stage, WORD, run};
use super::source::Source;
use super::trial::RUN_BUDGET;
use super::verdict::Options;

/// Runs one workgroup of a module's first entry point, with `buffer` at set 0, binding 0.
///
/// Returns the buffer's words afterwards; `None` is a word that the run left undefined.
pub fn dispatch(words: &[u32], buffer: &[u32]) -> Result<Vec<Option<u32>>, String> {
    let source = Source::read(words).map_err(|error| error.to_string())?;
    let entry = source.entry_points.first().ok_or("the module has no entry point")?;
    let mut names = Names::default();
    let address = names.address(Resource::Buffer { set: 0, binding: 0 }).unwrap_or_default();
    let program = decode(&source, entry, &Specialization::default(), Extras::default(), &mut names);
    let program = &program.map_err(|stop| format!("the module {stop}"))?;

    let (launch, blocks_run) = (&Launch::whole(program), &mut vec![false; program.blocks.len()]);
    let stages = std::iter::once(Stage { program, launch, blocks_run });
    let steps = Options::default().step_limit * RUN_BUDGET;
    let limits = Limits { invocation: steps, run: steps };
    let (mut inputs, mut outcome) = (Inputs::with_buffer(address, buffer), Outcome::default());
    run(stages, &mut inputs, limits, Manner::default(), &mut outcome)
        .map_err(|stop| format!("the module {stop}"))?;

    let places = (address..).step_by(4).take(buffer.len()).map(Place::Memory);
    Ok(places.map(|at| outcome.value(at, WORD, &mut inputs).map(|bits| bits as u32)).collect())
}
