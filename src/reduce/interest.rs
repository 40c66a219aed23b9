//! Whether a candidate still fails as the input does.

use std::time::{Duration, Instant};

use crate::Optimizer;
use crate::pipeline::Fault;
use crate::support::Failure;
use crate::support::test_command::{Answer, TestCommand};

/// A test gets this many times as long as it took on the input.
const PATIENCE: u32 = 10;
const LEAST_TIMEOUT: Duration = Duration::from_secs(10);

enum Symptom<'a> {
    /// Reducing makes loops without end, so a timeout counts only if the input had one.
    Test {
        command: &'a TestCommand,
        answer: Answer,
        timeout: Duration,
    },
    Difference,
    InternalError,
}

pub struct Interest<'a> {
    optimizer: &'a Optimizer,
    symptom: Symptom<'a>,
    /// How long it took to judge the input.
    pub time: Duration,
    /// What the test or the interpreter said of the input.
    pub account: String,
}

impl<'a> Interest<'a> {
    /// Learns how the input fails. It is an error if it does not.
    pub fn in_input(
        optimizer: &'a Optimizer,
        test: Option<&'a TestCommand>,
        timeout: Option<Duration>,
        input: &[u32],
    ) -> Result<Self, Failure> {
        let nothing =
            |why: String| Err(Failure::new(format!("there is nothing to reduce, since {why}")));
        let Some(command) = test else {
            let start = Instant::now();
            let (symptom, account) = match optimizer.find_fault(input)? {
                Some(Fault::Different(account)) => (Symptom::Difference, account),
                Some(Fault::Internal(account)) => (Symptom::InternalError, account),
                Some(Fault::Undecided(why)) => {
                    return nothing(format!("verify cannot tell: {why}"));
                }
                None => return nothing("the optimized module runs the same".to_owned()),
            };
            return Ok(Self { optimizer, symptom, time: start.elapsed(), account });
        };
        let Ok(module) = optimizer.output_or_fault(input)? else {
            return Err(Failure::new(
                "the flags meet a fault in spvopt; reduce that without --test",
            ));
        };
        let run = command.run(&module, timeout)?.started()?;
        let timeout = timeout.unwrap_or(LEAST_TIMEOUT.max(PATIENCE * run.time));
        match run.answer {
            Answer::Works => nothing(format!("the test must fail, and it passes: {}", run.account)),
            Answer::CannotTell => nothing(format!("the test cannot tell: {}", run.account)),
            answer => {
                let symptom = Symptom::Test { command, answer, timeout };
                Ok(Self { optimizer, symptom, time: run.time, account: run.account })
            }
        }
    }

    pub fn holds_for(&self, candidate: &[u32]) -> Result<bool, Failure> {
        let fault = || self.optimizer.find_fault(candidate).ok().flatten();
        Ok(match self.symptom {
            Symptom::Difference => matches!(fault(), Some(Fault::Different(_))),
            Symptom::InternalError => matches!(fault(), Some(Fault::Internal(_))),
            Symptom::Test { command, answer, timeout } => {
                match self.optimizer.output_or_fault(candidate) {
                    Ok(Ok(module)) => command.run(&module, Some(timeout))?.answer == answer,
                    _ => false,
                }
            }
        })
    }
}
