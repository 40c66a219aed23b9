//! Optimizer flags among a command's own arguments.
//!
//! The optimizer's flags are ordered and have their own table, so clap does not know them. Before
//! parsing, [`route`] wraps each as a value of one hidden option, in which they keep their order. A
//! command takes them by flattening [`OptimizerFlags`] into its arguments.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::Path;

use clap::{Arg, ArgAction, Command};
use strsim::damerau_levenshtein;

use super::{At, Failure, io};
use crate::pipeline::{FlagHelp, flag_help, needs_value};
use crate::{Optimizer, TargetEnv};

const CARRIER: &str = "optimizer-flag";
const CONFIG: &str = "-Oconfig=";
const CONFIG_HELP: &str = "Read flags from FILE, in which # starts a comment";
const SHORT_HELP: &str = "Optimizer flags, such as -O, --target-env=ENV and --skip-validation, \
                          apply in the order given.\n`spvopt --help` lists them.";

#[derive(clap::Args)]
pub struct OptimizerFlags {
    #[arg(id = CARRIER, long = CARRIER, hide = true)]
    pub flags: Vec<String>,
}

impl OptimizerFlags {
    pub fn optimizer(&self) -> Result<Optimizer, Failure> {
        Ok(Optimizer::new().flags(&self.flags)?)
    }

    /// Adds `-O` unless a flag names a pass.
    pub fn optimize_by_default(&mut self) -> Result<(), Failure> {
        if self.optimizer()?.pass_names().next().is_none() {
            self.flags.push("-O".into());
        }
        Ok(())
    }

    /// For commands that run many modules, and have no place for the log of each.
    pub fn optimizer_without_log(&self) -> Result<Optimizer, Failure> {
        let writes_log = |flag: &&String| Optimizer::new().flag(flag).is_ok_and(|o| o.writes_log());
        match self.flags.iter().find(writes_log) {
            Some(flag) => Err(Failure::new(format!("{flag} is for one module: spvopt IN -o OUT"))),
            None => self.optimizer(),
        }
    }

    /// What assembly text is assembled for.
    pub fn target(&self) -> Option<TargetEnv> {
        self.flags.iter().rev().find_map(|flag| flag.strip_prefix("--target-env=")?.parse().ok())
    }
}

/// Readies a command and its arguments for clap, if the chosen subcommand takes optimizer flags.
pub fn route(mut root: Command, args: Vec<OsString>) -> Result<(Command, Vec<OsString>), Failure> {
    let (mut chosen, mut is_root) = (&mut root, true);
    for name in args.iter().skip(1).skip_while(|arg| *arg == "help") {
        if chosen.find_subcommand(name).is_none() {
            break;
        }
        chosen = chosen.find_subcommand_mut(name).expect("it was just found");
        is_root = false;
    }
    if !takes_flags(chosen) {
        return Ok((root, args));
    }
    if args.iter().any(|arg| arg == "-h" || arg == "--help" || arg == "help") {
        *chosen =
            std::mem::take(chosen).after_help(if is_root { help() } else { SHORT_HELP.into() });
    }
    let args = wrap_flags(chosen, expand_configs(args)?)?;
    Ok((root, args))
}

fn takes_flags(command: &Command) -> bool {
    command.get_arguments().any(|arg| arg.get_id() == CARRIER)
}

fn wrap_flags(command: &Command, args: Vec<OsString>) -> Result<Vec<OsString>, Failure> {
    let mut wrapped = Vec::with_capacity(args.len());
    let mut args = args.into_iter();
    while let Some(arg) = args.next() {
        match arg.to_str() {
            Some("--") => wrapped.extend(std::iter::once(arg).chain(&mut args)),
            Some(flag) if is_foreign_flag(command, flag) => {
                let mut carried = OsString::from(format!("--{CARRIER}={flag}"));
                if needs_value(flag) {
                    let missing = || Failure::new(format!("{flag} needs a value"));
                    carried.push("=");
                    carried.push(args.next().ok_or_else(missing)?);
                } else {
                    // Refused now, or clap would complain of an unknown flag's value instead.
                    Optimizer::new().flag(flag).map_err(|error| {
                        match correction(command, flag) {
                            Some(name) => Failure::new(format!("{error}. Did you mean {name}?")),
                            None => error.into(),
                        }
                    })?;
                }
                wrapped.push(carried);
            }
            _ => wrapped.push(arg),
        }
    }
    Ok(wrapped)
}

/// The flag that an unknown one is a few typing mistakes away from.
fn correction(command: &Command, flag: &str) -> Option<String> {
    let typed = flag.split_once('=').map_or(flag, |(name, _)| name);
    let own = command.get_arguments().filter(|own| !own.is_hide_set()).filter_map(Arg::get_long);
    let names = flag_help().map(|flag| flag.name).chain(own.map(|long| format!("--{long}")));
    let (mistakes, name) = names.map(|name| (damerau_levenshtein(typed, &name), name)).min()?;
    (1..=(typed.len() / 3).min(3)).contains(&mistakes).then_some(name)
}

fn is_foreign_flag(command: &Command, arg: &str) -> bool {
    let mut own = command.get_arguments();
    if let Some(long) = arg.strip_prefix("--") {
        let name = long.split_once('=').map_or(long, |(name, _)| name);
        !matches!(name, "help" | "version") && !own.any(|own| own.get_long() == Some(name))
    } else if let Some(short) = arg.strip_prefix('-').and_then(|rest| rest.chars().next()) {
        short.is_alphabetic()
            && !matches!(short, 'h' | 'V')
            && !own.any(|own| own.get_short() == Some(short))
    } else {
        false
    }
}

fn expand_configs(args: Vec<OsString>) -> Result<Vec<OsString>, Failure> {
    let mut expanded = Vec::with_capacity(args.len());
    for arg in args {
        match arg.to_str().and_then(|arg| arg.strip_prefix(CONFIG)).map(Path::new) {
            Some(file) => expanded.extend(config_words(&io::read_text(file)?).at(file)?),
            None if arg == "-Oconfig" => return Err(Failure::new("-Oconfig needs =FILE")),
            None => expanded.push(arg),
        }
    }
    Ok(expanded)
}

/// Splits each line as a shell does, with quotes and `#` comments.
fn config_words(text: &str) -> Result<Vec<OsString>, String> {
    let mut words = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let line = shlex::split(line).ok_or(format!("line {number}: a quote is not closed"))?;
        if line.iter().any(|word| word.starts_with(CONFIG)) {
            return Err(format!("line {number}: -Oconfig cannot be used inside such a file"));
        }
        words.extend(line.into_iter().map(OsString::from));
    }
    Ok(words)
}

fn help() -> String {
    let mut text = "Optimizer flags, applied in the order given:\n".to_owned();
    let mut row = |usage: &str, help: &str| writeln!(text, "  {usage}\n          {help}").ok();
    for flag in flag_help() {
        let value = match flag.value {
            Some(value) if flag.value_is_required => format!("={value}"),
            Some(value) => format!("[={value}]"),
            None => String::new(),
        };
        row(&format!("{}{value}", flag.name), flag.help);
    }
    row("-Oconfig=FILE", CONFIG_HELP);
    row("@FILE", "Read any arguments from FILE, in which a backslash is an ordinary character");
    text
}

/// Declares the optimizer flags to clap wherever they are taken, for completions and the manual.
/// The result is not fit for parsing.
pub fn declare(command: Command) -> Command {
    let command = command.mut_subcommands(declare);
    if !takes_flags(&command) {
        return command;
    }
    let (long, short): (Vec<_>, Vec<_>) = flag_help()
        .filter(|flag| is_foreign_flag(&command, &flag.name))
        .partition(|flag| flag.name.starts_with("--"));

    // clap has no long flags with one dash, so the help of `-O` names them.
    let mut help: String = short.iter().map(|f| format!("{}: {}. ", f.name, f.help)).collect();
    write!(help, "{CONFIG}FILE: {CONFIG_HELP}").ok();
    let recipes = Arg::new("-O").short('O').action(ArgAction::SetTrue).help(help);
    let heading = "Optimizer flags, applied in the order given";
    command.next_help_heading(heading).arg(recipes).args(long.into_iter().map(long_option))
}

fn long_option(flag: FlagHelp) -> Arg {
    let long = flag.name.trim_start_matches('-').to_owned();
    let option = Arg::new(flag.name).long(long).help(flag.help);
    match flag.value {
        Some(value) if flag.value_is_required => option.value_name(value),
        Some(value) => option.value_name(value).num_args(0..=1).require_equals(true),
        None => option.action(ArgAction::SetTrue),
    }
}
