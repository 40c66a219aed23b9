//! `spvopt validate`: checks modules, and prints the first fault of each.

use std::path::{Path, PathBuf};

use super::validator_flags::ValidatorFlags;
use super::{At, Failure, Outcome, exit_status, io};
use crate::binary::native_order;
use crate::validate::{Options, validate};

#[derive(clap::Args)]
pub struct Args {
    /// The modules; - is standard input
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    flags: ValidatorFlags,
}

impl Args {
    pub fn run(self) -> Outcome {
        let options = self.flags.0;
        let failures = self.inputs.iter().filter_map(|input| check(input, &options).err());
        Ok(exit_status(failures.map(io::complain).count() == 0))
    }
}

fn check(input: &Path, options: &Options) -> Result<(), Failure> {
    let words = io::read_module_for(input, options.target_env)?;
    validate(&native_order(&words), options).at(io::input_name(input))
}
