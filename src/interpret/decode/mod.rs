//! Turns one entry point of a module into a [`Program`].
//!
//! The decoder checks every length that the machine relies on, so no module can make a run index
//! out of range. What it cannot decode becomes a step that stops the run, and so matters only if
//! it is reached. Constants are computed by running their steps at once.

mod arithmetic;
mod control;
mod debug;
mod declare_types;
mod decoder;
mod globals;
mod interface;
mod kernel;
mod opaque;
mod pointers;
mod precision;
mod requirements;
mod results;
mod types;
mod values;

pub use self::decoder::Extras;
use self::decoder::{Decoder, Marks};
use super::constants::Specialization;
use super::place::{Names, Numbering};
use super::program::{Program, Stop};
use super::source::{EntryPoint, Source};
use crate::grammar::spirv::Decoration;
use crate::hash::{HashMap, HashSet};

pub fn decode(
    source: &Source,
    entry: &EntryPoint,
    constants: &Specialization,
    extras: Extras,
    names: &mut Names,
) -> Result<Program, Stop> {
    let mut decoder = Decoder {
        source,
        entry,
        constants,
        extras,
        names,
        program: Program { cells: vec![None], ..Program::default() },
        types: HashMap::default(),
        values: HashMap::with_capacity_and_hasher(source.len() / 2, Default::default()),
        failures: HashMap::default(),
        layouts: HashMap::default(),
        callees: Numbering::default(),
        debug: HashMap::default(),
        float_modes: Default::default(),
        marks: Marks {
            relaxed: source.uses(Decoration::RelaxedPrecision),
            uniform: source.uses(Decoration::Uniform) || source.uses(Decoration::UniformId),
            non_uniform: source.uses(Decoration::NonUniform),
        },
        has_descriptor_arrays: false,
        has_workgroup_blocks: false,
        scratch_variables: 0,
        result_cells: 0,
        relaxed_parameters: HashSet::default(),
        word: 0,
        work: 0,
    };
    decoder.globals()?;
    decoder.functions()?;
    Ok(decoder.program)
}
