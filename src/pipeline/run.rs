//! One run, from words to words: validate, read, transform, write, validate again, verify.

use std::fmt::Write;

use super::driver::{Driver, Watcher, broken};
use super::error::catching_panics;
use super::stats::Stats;
use super::step::Step;
use super::{Error, ErrorKind, Optimized, Optimizer, Warning, bisection, heap, legality};
use crate::binary::{self, Header, ReadError, WriteError};
use crate::grammar::Op;
use crate::interpret::{self, Finding};
use crate::ir::{FastPaths, Module};
use crate::passes::{Counter, Log, PassId, Tally};
use crate::sort::Sort;
use crate::text::{self, DisassembleOptions};
use crate::validate;

/// A larger module is worth threads even for reading and validating.
pub const LARGE_MODULE_WORDS: usize = 1 << 17;

/// `words` are in native byte order, and so is the result.
pub(super) fn run(optimizer: &Optimizer, words: &[u32]) -> Result<Optimized, Error> {
    let mut run = Run::new(optimizer, words);
    let output = match run.read()? {
        Some(module) => run.transform_or_keep_input(module)?,
        None => None,
    };
    if optimizer.must_end_legal() {
        let output = output.as_deref().unwrap_or(words);
        run.stats.time("(validate)", || legality::check(optimizer, words, output))?;
    }
    if let Some(output) = output.as_ref().filter(|_| optimizer.verifies) {
        run.verify(output)?;
    }
    Ok(run.conclude(output))
}

/// Runs the passes on a module that was derived from `original`, and writes it whatever they do.
/// The original cannot stand in for it, so invalid output is an error.
pub(super) fn run_on(
    optimizer: &Optimizer,
    original: &[u32],
    module: Module,
) -> Result<Optimized, Error> {
    debug_assert!(optimizer.always_rewrites);
    let mut run = Run::new(optimizer, original);
    let output = run.transform(module, true)?;
    Ok(run.conclude(output))
}

struct Run<'a> {
    optimizer: &'a Optimizer,
    input: &'a [u32],
    warnings: Vec<Warning>,
    log: String,
    stats: Stats,
    /// As in [`Driver`].
    meaning_changed_by: Option<PassId>,
    validates_alongside: bool,
}

impl<'a> Run<'a> {
    fn new(optimizer: &'a Optimizer, input: &'a [u32]) -> Self {
        heap::keep_freed_memory();
        let (warnings, log, stats) = Default::default();
        let (meaning_changed_by, validates_alongside) =
            (None, validates_alongside(optimizer, input));
        Self { optimizer, input, warnings, log, stats, meaning_changed_by, validates_alongside }
    }

    /// `output` is `None` if it equals the input.
    fn conclude(self, output: Option<Vec<u32>>) -> Optimized {
        let Self { optimizer, input, warnings, mut log, stats, .. } = self;
        let (changed, words) = (output.is_some(), output.unwrap_or_else(|| input.to_vec()));
        if optimizer.settings.reports_stats {
            stats.write(&mut log, input, &words).expect("a string takes any text");
        }
        Optimized { words, changed, warnings, log, stats }
    }

    /// `None` for a module that is newer than the grammar or that the IR cannot hold.
    fn read(&mut self) -> Result<Option<Module>, Error> {
        let Optimizer { validation, skips_validation, settings, .. } = self.optimizer;
        let version = Header::read(self.input).map_err(Error::unreadable)?.version;
        let checked_env = settings.target_env.filter(|_| !skips_validation);
        if let Some(env) = checked_env.filter(|env| version > env.max_version()) {
            let cause = format!(
                "the module is SPIR-V {version}, but {env} takes at most {}",
                env.max_version()
            );
            return Err(Error::new(ErrorKind::Invalid, cause));
        }
        self.warnings.extend(validation.shortfall().map(Warning::Unverified));
        let input = self.input;
        let (validate, read) = (
            || validate::validate_for_passes(input, validation),
            || binary::read(input, settings.fast_paths),
        );
        // The reader copes with anything, so it need not wait for the verdict.
        let (verdict, early) = match skips_validation {
            true => (Ok(()), None),
            false if self.validates_alongside => rayon::join(validate, || Some(read())),
            false => (self.stats.time("(validate)", validate), None),
        };
        match verdict {
            Err(invalid) if invalid.is_unknown() => {
                return self.leave_unknown(Error::invalid(&invalid));
            }
            verdict => verdict.map_err(|invalid| Error::invalid(&invalid))?,
        }
        match early.unwrap_or_else(|| self.stats.time("(read)", read)) {
            Ok(module) => Ok(Some(module)),
            Err(error) if error.is_unknown() => self.leave_unknown(Error::unreadable(error)),
            Err(error) if !skips_validation || may_be_valid(input) => {
                self.leave_unknown(beyond_the_ir(error))
            }
            Err(error) => Err(Error::unreadable(error)),
        }
    }

    fn leave_unknown(&mut self, what: Error) -> Result<Option<Module>, Error> {
        if let Some(step) = self.required_step() {
            return Err(
                what.reworded(ErrorKind::Unsupported, format!("--{}: {what}", step.pass.name()))
            );
        }
        self.warnings.push(Warning::Unknown(what.to_string()));
        Ok(None)
    }

    fn required_step(&self) -> Option<&'a Step> {
        self.optimizer.steps.iter().find(|step| step.is_required())
    }

    /// After a fault of ours the input, which is known to be valid, stands in for the output.
    fn transform_or_keep_input(&mut self, module: Module) -> Result<Option<Vec<u32>>, Error> {
        let Optimizer { skips_validation, settings, .. } = self.optimizer;
        // Legalized output is held to stricter rules than the input's afterwards.
        let legalizes = self.optimizer.must_end_legal();
        let outcome = catching_panics(|| self.transform(module, !legalizes));
        let may_keep = !skips_validation && !settings.checks && self.required_step().is_none();
        match outcome {
            Err(fault) if fault.kind() == ErrorKind::Internal && may_keep => {
                self.warnings.push(Warning::Internal(fault.to_string()));
                Ok(None)
            }
            outcome => outcome,
        }
    }

    /// Holds the output to the rules that the input kept.
    fn check(&mut self, output: &[u32]) -> Result<(), Error> {
        let Optimizer { skips_validation, validation, .. } = self.optimizer;
        if *skips_validation {
            return Ok(());
        }
        let validate = |words| validate::validate(words, validation);
        match self.stats.time("(validate)", || validate(output)) {
            Err(invalid) if invalid.is_unknown() && validate(self.input).is_err() => Ok(()),
            verdict => verdict
                .map_err(|invalid| Error::internal(format!("the output is invalid: {invalid}"))),
        }
    }

    /// `None` if the module comes out as it went in.
    fn transform(
        &mut self,
        mut module: Module,
        checks_output: bool,
    ) -> Result<Option<Vec<u32>>, Error> {
        let Optimizer { steps, settings, prints, always_rewrites, .. } = self.optimizer;
        let mut driver = driver(self.optimizer, &module);
        let mut log = String::new();
        let mut after_pass = |pass, module: &Module| self.inspect(pass, module, &mut log);
        let watcher = (settings.checks || *prints).then_some(&mut after_pass as Watcher);
        let is_edited = driver.run(&mut module, steps, watcher)?;

        if let Some(Counter { made: made @ 1.., latest, .. }) = driver.take_counter()
            && settings.reports_stats
        {
            writeln!(log, "rewrites: {made}, the last by {latest}")
                .expect("a string takes any text");
        }
        (self.log, self.meaning_changed_by) = (log, driver.meaning_changed_by);
        let Log { mut notices, tallies, .. } = driver.log.into_inner();
        for step in steps.iter().filter(|_| settings.reports_stats) {
            self.stats.add(step.pass.name(), &Tally::default());
        }
        tallies.iter().for_each(|(pass, tally)| self.stats.add(pass.name(), tally));
        notices.stable_sort();
        notices.dedup();
        self.warnings.extend(notices.into_iter().map(Warning::of));
        let optimizer = self.optimizer;
        let output = (is_edited || *always_rewrites)
            .then(|| self.stats.time("(write)", || write(optimizer, &module)));
        let output = output.transpose()?.filter(|output| output != self.input);
        if let Some(output) = output.as_ref().filter(|_| checks_output) {
            if self.validates_alongside {
                rayon::join(|| drop(module), || self.check(output)).1?;
            } else {
                drop(module);
                self.check(output)?;
            }
        }
        Ok(output)
    }

    fn inspect(&self, pass: PassId, module: &Module, log: &mut String) -> Result<(), Error> {
        let Optimizer { settings, prints, validation, .. } = self.optimizer;
        let words =
            write(self.optimizer, module).map_err(|error| broken(pass, &error.to_string()))?;
        if *prints {
            let text = text::disassemble(&words, &DisassembleOptions::default())
                .map_err(Error::unreadable)?;
            writeln!(log, "; After --{}\n{text}", pass.name()).expect("a string takes any text");
        }
        if settings.checks {
            validate::validate(&words, validation)
                .map_err(|invalid| broken(pass, &invalid.to_string()))?;
        }
        Ok(())
    }

    fn verify(&mut self, output: &[u32]) -> Result<(), Error> {
        if let Some(pass) = self.meaning_changed_by {
            let why = format!("--{} is meant to change what the module does", pass.name());
            self.warnings.push(Warning::Unverified(why));
            return Ok(());
        }
        let options = self.optimizer.verify_options();
        let input = self.input;
        let verdict = self.stats.time("(verify)", || interpret::verify(input, output, &options));
        match verdict.finding {
            Finding::Same => return Ok(()),
            Finding::Different(_) if self.optimizer.skips_blame => {
                return Err(Error::new(ErrorKind::Different, verdict));
            }
            Finding::Different(_) => {}
            _ => {
                self.warnings.push(Warning::Unverified(verdict.to_string()));
                return Ok(());
            }
        }

        Err(bisection::blame(self.optimizer, input, verdict))
    }
}

pub(super) fn driver<'a>(optimizer: &'a Optimizer, module: &Module) -> Driver<'a> {
    let Optimizer { settings, skips_validation, validation, .. } = optimizer;
    let mut driver = Driver::new(settings, module);
    driver.is_serial = optimizer.is_serial;
    driver.is_well_typed = !(*skips_validation
        || validation.before_hlsl_legalization
        || validation.relax_struct_store);
    driver
}

/// Reads a module that must be edited, and so cannot be left alone.
pub(super) fn read_known(words: &[u32]) -> Result<Module, Error> {
    binary::read(words, FastPaths::On).map_err(|error| match error {
        _ if error.is_unknown() => {
            Error::unreadable(error.clone()).reworded(ErrorKind::Unsupported, error)
        }
        _ if may_be_valid(words) => beyond_the_ir(error),
        _ => Error::unreadable(error),
    })
}

/// Whether a module that the reader refuses is valid under some options, or too new to tell.
fn may_be_valid(words: &[u32]) -> bool {
    let lenient = validate::Options {
        before_hlsl_legalization: true,
        relax_struct_store: true,
        max_id_bound: Some(u32::MAX),
        ..Default::default()
    };
    validate::validate(words, &lenient).err().is_none_or(|invalid| invalid.is_unknown())
}

fn beyond_the_ir(error: ReadError) -> Error {
    let message = format!("{error}, which is not supported");
    Error::unreadable(error).reworded(ErrorKind::Unsupported, message)
}

/// Whether validation is worth a thread of its own. Phases that are timed stay apart.
fn validates_alongside(optimizer: &Optimizer, input: &[u32]) -> bool {
    let Optimizer { is_serial, skips_validation, settings, .. } = optimizer;
    input.len() > LARGE_MODULE_WORDS
        && !(*is_serial || *skips_validation || settings.reports_stats)
        && !has_tiny_functions(input)
        && rayon::current_num_threads() > 1
}

/// The validator and the IR each keep much for every function. Where those are tiny, the two together
/// would take memory out of proportion to the module.
fn has_tiny_functions(words: &[u32]) -> bool {
    const LEAST_AVERAGE_WORDS: usize = 64;
    let functions = binary::instructions(words).flatten().filter(|inst| inst.op == Op::Function);
    functions.count() > words.len() / LEAST_AVERAGE_WORDS
}

pub(super) fn write(optimizer: &Optimizer, module: &Module) -> Result<Vec<u32>, Error> {
    let max_id_bound = optimizer.validation.max_id_bound.unwrap_or(validate::DEFAULT_MAX_ID_BOUND);
    binary::write(module, max_id_bound, optimizer.settings.fast_paths).map_err(
        |error| match error {
            WriteError::Dangling(_) => Error::internal(error),
            _ => Error::new(ErrorKind::Limit, error),
        },
    )
}
