//! `spvopt validate`: checks modules, and prints the first fault of each.

use std::path::{Path, PathBuf};

use super::{At, Failure, Outcome, exit_status, io};
use crate::TargetEnv;
use crate::binary::native_order;
use crate::validate::{Options, validate};

#[derive(clap::Args)]
pub struct Args {
    /// The modules; - is standard input
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// Add the rules of an environment, such as vulkan1.3
    #[arg(long, value_name = "ENV")]
    target_env: Option<TargetEnv>,
    /// Accept what HLSL front ends leave for legalization
    #[arg(long)]
    before_hlsl_legalization: bool,
    /// Let logical pointers be stored, loaded, selected and returned
    #[arg(long)]
    relax_logical_pointer: bool,
    /// Let a struct be stored as another struct with the same members
    #[arg(long)]
    relax_struct_store: bool,
    /// Accept the execution mode LocalSizeId before Vulkan 1.3
    #[arg(long)]
    allow_localsizeid: bool,
    /// The highest id bound to accept, in place of 4194303
    #[arg(long, value_name = "N")]
    max_id_bound: Option<u32>,
    /// Add the rules of order that spirv-val lets pass, such as that of DebugSourceContinued
    #[arg(long)]
    strict: bool,
}

impl Args {
    pub fn run(self) -> Outcome {
        let options = Options {
            tolerates_wrong_types: false,
            target_env: self.target_env,
            before_hlsl_legalization: self.before_hlsl_legalization,
            relax_logical_pointer: self.relax_logical_pointer,
            relax_struct_store: self.relax_struct_store,
            allow_local_size_id: self.allow_localsizeid,
            max_id_bound: self.max_id_bound,
            is_strict: self.strict,
        };
        let failures = self.inputs.iter().filter_map(|input| check(input, &options).err());
        Ok(exit_status(failures.map(io::complain).count() == 0))
    }
}

fn check(input: &Path, options: &Options) -> Result<(), Failure> {
    let words = io::read_module_for(input, options.target_env)?;
    validate(&native_order(&words), options).at(io::input_name(input))
}
