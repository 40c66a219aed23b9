//! The program's descriptions of itself: `--list-passes`, `spvopt completions` and `spvopt man`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::{At, Cli, Outcome, flags, io};
use crate::pipeline::switchable_names;
use crate::support::atomic::create_folder;

#[derive(clap::Args)]
pub struct Completions {
    /// The shell to write the script for
    shell: Shell,
}

#[derive(clap::Args)]
pub struct Man {
    /// Write a page for the program and one for each subcommand into DIR
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Completions {
    pub fn run(self) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut described(), "spvopt", &mut script);
        io::print(script).map(|()| ExitCode::SUCCESS)
    }
}

impl Man {
    pub fn run(self) -> Outcome {
        let command = described().disable_help_subcommand(true);
        if let Some(folder) = self.output {
            create_folder(&folder)?;
            clap_mangen::generate_to(command, &folder).at(&folder)?;
        } else {
            let mut page = Vec::new();
            clap_mangen::Man::new(command).render(&mut page).expect("a vector takes any bytes");
            io::print(page)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

pub fn list_passes() -> Outcome {
    let lines: String = switchable_names().map(|name| format!("{name}\n")).collect();
    io::print(lines).map(|()| ExitCode::SUCCESS)
}

fn described() -> Command {
    flags::declare(Cli::command())
}
