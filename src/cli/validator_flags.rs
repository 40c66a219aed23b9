//! The validator's flags, declared to clap from the validator's own table.

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command, Error};

use crate::validate::{FLAGS, Options};

pub struct ValidatorFlags(pub Options);

impl clap::Args for ValidatorFlags {
    fn augment_args(command: Command) -> Command {
        command.args(FLAGS.iter().map(|flag| {
            let arg = Arg::new(flag.name).long(flag.name.trim_start_matches('-')).help(flag.help);
            match flag.value {
                Some(value) => arg.value_name(value),
                None => arg.action(ArgAction::SetTrue),
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for ValidatorFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let mut flags = Self(Options::default());
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        let mut given = FLAGS.iter().filter_map(|flag| match flag.value {
            Some(_) => Some(format!("{}={}", flag.name, matches.get_one::<String>(flag.name)?)),
            None => matches.get_flag(flag.name).then(|| flag.name.to_owned()),
        });
        given
            .try_for_each(|flag| self.0.apply(&flag))
            .map_err(|cause| Error::raw(ErrorKind::InvalidValue, cause + "\n"))
    }
}
