//! Finds the rewrite that breaks a module, and the narrowest flag that avoids it.

mod changes;
mod dump;
mod report;

use std::time::Duration;

pub use dump::dump_passes;
pub use report::Culprit;

use crate::Optimizer;
use crate::hash::HashMap;
use crate::passes::simplify::family_of;
use crate::passes::{PassId, Rewrite};
use crate::pipeline::{Bisection, Fault};
use crate::support::test_command::{Answer, TestCommand};
use crate::support::{Failure, console, interrupt};

/// What is known of one module.
#[derive(Clone)]
struct Judgement {
    /// `None` if the test cannot tell.
    is_good: Option<bool>,
    account: String,
}

impl From<Option<Fault>> for Judgement {
    fn from(fault: Option<Fault>) -> Self {
        match fault {
            None => Self { is_good: Some(true), account: "it runs the same as the input".into() },
            Some(Fault::Undecided(account)) => Self { is_good: None, account },
            Some(Fault::Different(account) | Fault::Internal(account)) => {
                Self { is_good: Some(false), account }
            }
        }
    }
}

pub struct Hunt<'a> {
    optimizer: &'a Optimizer,
    /// In native byte order.
    input: &'a [u32],
    /// Without one, the interpreter judges.
    test: Option<&'a TestCommand>,
    timeout: Option<Duration>,
    pub shows_progress: bool,
    runs: u32,
    tested: HashMap<blake3::Hash, Judgement>,
}

impl<'a> Hunt<'a> {
    pub fn new(
        optimizer: &'a Optimizer,
        input: &'a [u32],
        test: Option<&'a TestCommand>,
        timeout: Option<Duration>,
    ) -> Self {
        let tested = HashMap::default();
        Self { optimizer, input, test, timeout, shows_progress: false, runs: 0, tested }
    }

    pub fn run(mut self) -> Result<Culprit, Failure> {
        let (optimizer, input) = (self.optimizer, self.input);
        // An input that is invalid is refused here, before it can pass for a fault.
        optimizer.stopping_after(0).run(input)?;
        let total = optimizer.first_rewrites(input, u64::MAX)?.count;
        let mut first_bad = self.judge(optimizer, &format!("all {total} rewrites"))?;
        if first_bad.is_good != Some(false) {
            let finding = if first_bad.is_good.is_some() { "works" } else { "cannot be judged" };
            return Err(Failure::new(format!(
                "the optimized module {finding}: {}",
                first_bad.account
            )));
        }
        let (start, doubt) = self.start(total)?;
        let mut bisection = Bisection::between(start, total);
        while let Some(count) = bisection.next() {
            let judgement = self.judge_first(count)?;
            bisection.record(count, judgement.is_good);
            if judgement.is_good == Some(false) {
                first_bad = judgement;
            }
        }

        let Bisection { good, bad, .. } = bisection;
        if let Some(doubt) = doubt.filter(|_| good == start) {
            return Err(Failure::new(format!("no module is known to be good, since {doubt}")));
        }
        let (good, bad) =
            (optimizer.first_rewrites(input, good)?, optimizer.first_rewrites(input, bad)?);
        let (remedy, useless) = self.remedy(&bad.latest)?;
        Ok(Culprit {
            total,
            good,
            bad,
            account: first_bad.account,
            remedy,
            useless,
            runs: self.runs,
        })
    }

    /// The number of rewrites from which the search starts, which must not be bad. If it is not known
    /// to be good either, the reason comes with it.
    fn start(&mut self, total: u64) -> Result<(u64, Option<String>), Failure> {
        if self.test.is_none() {
            return Ok((0, None));
        }
        // No device takes a module whose legalization has not come to its end.
        let start = self.optimizer.rewrites_until_legal(self.input, total)?;
        let Judgement { is_good, account } = self.judge_first(start)?;
        let module = match start {
            0 => "the input, before any rewrite".to_owned(),
            _ => format!("the first legal module, of --stop-after={start}"),
        };
        match is_good {
            Some(true) => Ok((start, None)),
            Some(false) => Err(Failure::new(format!("the test also fails on {module}: {account}"))),
            None => Ok((start, Some(format!("the test cannot tell on {module}: {account}")))),
        }
    }

    /// The first name, from the narrowest, with which the whole run is good, and those before it.
    fn remedy(
        &mut self,
        Rewrite { passes, rule }: &Rewrite,
    ) -> Result<(Option<&'static str>, Vec<&'static str>), Failure> {
        let passes = passes.iter().rev().filter(|pass| pass.row().has_flag).copied();
        let names =
            rule.iter().copied().chain(rule.and_then(family_of)).chain(passes.map(PassId::name));
        let mut useless = Vec::new();
        for name in names {
            let flag = format!("--disable={name}");
            match self.judge(&self.optimizer.clone().flag(&flag)?, &flag) {
                Ok(Judgement { is_good: Some(true), .. }) => return Ok((Some(name), useless)),
                // Legalization may fail without the pass.
                _ => interrupt::check().map(|()| useless.push(name))?,
            }
        }
        Ok((None, useless))
    }

    fn judge_first(&mut self, count: u64) -> Result<Judgement, Failure> {
        self.judge(&self.optimizer.stopping_after(count), &format!("--stop-after={count}"))
    }

    fn judge(&mut self, optimizer: &Optimizer, label: &str) -> Result<Judgement, Failure> {
        interrupt::check()?;
        let judgement = match self.test {
            Some(test) => match optimizer.output_or_fault(self.input)? {
                Ok(module) => self.run_test(test, &module)?,
                Err(fault) => Some(fault).into(),
            },
            None => {
                self.runs += 1;
                optimizer.find_fault(self.input)?.into()
            }
        };
        if self.shows_progress {
            let word = judgement.is_good.map_or("skipped", |it| if it { "good" } else { "bad" });
            console::log(&format!("{word:>7}  {label}\n"));
        }
        Ok(judgement)
    }

    /// No module is tested twice.
    fn run_test(&mut self, test: &TestCommand, module: &[u32]) -> Result<Judgement, Failure> {
        let key = blake3::hash(&crate::binary::bytes_from_words(module));
        if let Some(known) = self.tested.get(&key) {
            return Ok(known.clone());
        }
        let run = test.run(module, self.timeout)?;
        let run = if self.runs == 0 { run.started()? } else { run };
        self.runs += 1;
        let is_good = (run.answer != Answer::CannotTell).then_some(run.answer == Answer::Works);
        Ok(self.tested.entry(key).or_insert(Judgement { is_good, account: run.account }).clone())
    }
}
