//! Shrinks a module for as long as it keeps failing.
//!
//! A test may take seconds on a device, while making and validating a candidate takes microseconds.
//! So each step sees the module as [parts](search::Parts), asks the validator which of them must
//! stay, and only then asks the test, first about leaving out all the others at once.

mod code;
mod declarations;
mod edits;
mod interest;
mod search;
mod steps;
#[cfg(test)]
mod tests;
mod workpiece;

use search::{Parts, Selections, complete};
use steps::Step;

pub use self::interest::Interest;
use crate::binary::{self, bytes_from_words};
use crate::grammar::{Op, TargetEnv};
use crate::hash::HashMap;
use crate::support::{Failure, interrupt};
use crate::validate::{Options, validate, validate_for_passes};

/// What a reduction lowers, in order of importance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    pub instructions: usize,
    code: usize,
    words: usize,
    id_bound: u32,
}

impl Size {
    pub fn of(words: &[u32]) -> Self {
        let all = || binary::instructions(words).flatten();
        let code = all().skip_while(|inst| inst.op != Op::Function).count();
        let id_bound = binary::Header::read(words).map_or(0, |header| header.bound);
        Self { instructions: all().count(), code, words: words.len(), id_bound }
    }
}

/// The most rules that the input keeps, so that a module that a Vulkan driver must take stays one.
pub fn strictest_rules(input: &[u32], asked: &Options) -> Result<Options, Failure> {
    validate_for_passes(input, asked).map_err(|invalid| crate::Error::invalid(&invalid))?;
    binary::read(input, Default::default()).map_err(Failure::new)?;
    let envs = [asked.target_env.or(Some(TargetEnv::NEWEST_VULKAN)), asked.target_env];
    let mut stricter = envs.into_iter().flat_map(|target_env| {
        let full = Options { target_env, is_full: true, ..asked.clone() };
        [full.clone(), Options { scalar_block_layout: true, ..full }]
    });
    Ok(stricter.find(|rules| validate(input, rules).is_ok()).unwrap_or_else(|| asked.clone()))
}

/// Called after each test, with whether it has made `best` smaller.
pub type Observer<'a> = &'a mut dyn FnMut(&Reducer, bool) -> Result<(), Failure>;

pub struct Reducer<'a> {
    pub best: Vec<u32>,
    /// The run on the input is the first.
    pub runs: usize,
    /// What it is working on.
    pub step: &'static str,
    rules: &'a Options,
    interest: &'a Interest<'a>,
    jobs: usize,
    verdicts: HashMap<blake3::Hash, bool>,
}

fn key(module: &[u32]) -> blake3::Hash {
    blake3::hash(&bytes_from_words(module))
}

impl<'a> Reducer<'a> {
    pub fn new(input: &[u32], rules: &'a Options, interest: &'a Interest, jobs: usize) -> Self {
        let verdicts = [(key(input), true)].into_iter().collect();
        Self { best: input.to_vec(), runs: 1, step: "", rules, interest, jobs, verdicts }
    }

    pub fn run(&mut self, observer: Observer) -> Result<(), Failure> {
        if !self.take(&Step::Sample, observer)? {
            self.take_each(steps::PREPARING, observer)?;
            self.take(&Step::Code, observer)?;
        }
        loop {
            let mut has_gained = self.take_each(steps::CUTTING, observer)?;
            has_gained |=
                self.take_together(&[steps::PREPARING, steps::TIDYING].concat(), observer)?;
            has_gained |= self.take_each(steps::PREPARING, observer)?;
            has_gained |= self.take_each(steps::TIDYING, observer)?;
            has_gained |= self.take(&Step::Code, observer)?;
            if !has_gained && !self.take_each(steps::OPTIMIZING, observer)? {
                return Ok(());
            }
        }
    }

    fn take_each(&mut self, steps: &[Step], observer: Observer) -> Result<bool, Failure> {
        steps.iter().try_fold(false, |has_gained, step| Ok(self.take(step, observer)? | has_gained))
    }

    /// Returns whether the module has become smaller.
    fn take(&mut self, step: &Step, observer: Observer) -> Result<bool, Failure> {
        self.step = step.name();
        let Some(parts) = step.parts(&self.best, self.rules) else { return Ok(false) };
        let (before, least) = (Size::of(&self.best), self.least_valid(&*parts)?);
        let mut judge = |selections: Selections| self.judge(&*parts, selections, observer);
        let is_sample = matches!(step, Step::Sample);
        if !is_sample || judge(&mut std::iter::once(vec![true; parts.count()]))? {
            complete(least, !matches!(step, Step::Sample | Step::Code), &mut judge)?;
        }
        Ok(Size::of(&self.best) < before)
    }

    /// Tries with one test whether the steps can all go as far as the validator lets them.
    fn take_together(&mut self, steps: &[Step], observer: Observer) -> Result<bool, Failure> {
        self.step = "tidying";
        let (mut module, before) = (self.best.clone(), Size::of(&self.best));
        for step in steps {
            if let Some(parts) = step.parts(&module, self.rules)
                && let Some(result) = self.valid(&*parts, &self.least_valid(&*parts)?)
                && Size::of(&result) < Size::of(&module)
            {
                module = result;
            }
        }
        self.test(module, &mut std::iter::empty(), observer)?;
        Ok(Size::of(&self.best) < before)
    }

    fn valid(&self, parts: &dyn Parts, is_kept: &[bool]) -> Option<Vec<u32>> {
        parts.build(is_kept).filter(|module| validate(module, self.rules).is_ok())
    }

    /// The parts without which the module would be invalid.
    fn least_valid(&self, parts: &dyn Parts) -> Result<Vec<bool>, Failure> {
        let none = vec![false; parts.count()];
        if none.is_empty() || self.valid(parts, &none).is_some() {
            return Ok(none);
        }
        complete(none, false, &mut |selections| {
            interrupt::check()?;
            Ok(selections.next().and_then(|is_kept| self.valid(parts, &is_kept)).is_some())
        })
    }

    fn judge(
        &mut self,
        parts: &dyn Parts,
        selections: Selections,
        observer: Observer,
    ) -> Result<bool, Failure> {
        interrupt::check()?;
        let Some(module) = selections.next().and_then(|it| self.valid(parts, &it)) else {
            return Ok(false);
        };
        let rules = self.rules;
        let ahead = selections.take(2 * self.jobs).filter_map(|is_kept| parts.build(&is_kept));
        self.test(module, &mut ahead.filter(|module| validate(module, rules).is_ok()), observer)
    }

    /// Tests a module, and beside it those that may be asked about next. Their verdicts are only
    /// remembered, so the result is the same for any number of jobs.
    fn test(
        &mut self,
        module: Vec<u32>,
        ahead: &mut dyn Iterator<Item = Vec<u32>>,
        observer: Observer,
    ) -> Result<bool, Failure> {
        let own = key(&module);
        if !self.verdicts.contains_key(&own) {
            let mut batch = vec![module.clone()];
            while batch.len() < self.jobs
                && let Some(other) = ahead.next()
            {
                if !batch.contains(&other) && !self.verdicts.contains_key(&key(&other)) {
                    batch.push(other);
                }
            }
            self.runs += batch.len();
            for (module, verdict) in batch.iter().zip(side_by_side(self.interest, &batch)) {
                self.verdicts.insert(key(module), verdict?);
            }
        }
        let still_fails = self.verdicts[&own];
        let is_smaller = still_fails && Size::of(&module) < Size::of(&self.best);
        if is_smaller {
            self.best = module;
        }
        observer(self, is_smaller)?;
        Ok(still_fails)
    }
}

fn side_by_side(interest: &Interest, modules: &[Vec<u32>]) -> Vec<Result<bool, Failure>> {
    std::thread::scope(|scope| {
        let tests: Vec<_> =
            modules.iter().map(|it| scope.spawn(|| interest.holds_for(it))).collect();
        tests.into_iter().map(|test| test.join().expect("a test does not panic")).collect()
    })
}
