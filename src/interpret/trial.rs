//! Runs an entry point of two modules on the same seeded inputs, until one differs or time is up.

use super::compare::{Suspect, Tolerance, describe_value};
use super::constants::Specialization;
use super::decode::{Extras, decode};
use super::inputs::Inputs;
use super::place::{Names, Place};
use super::program::{Program, Stop};
use super::run::{Launch, Limits, Loss, Manner, Narrowing, Outcome, Races, Stage, run};
use super::source::{EntryPoint, Source};
use super::verdict::{Coverage, Difference, Finding, Options};
use crate::eval::Lane;
use crate::grammar::ExtSet;
use crate::hash::{HashMap, HashSet};

/// Why an entry point that ran is inconclusive.
pub const NO_OUTPUT: &str = "BEFORE has no defined, stable output";

/// In step limits: what a workgroup may take, and after what no new seed is begun.
pub const RUN_BUDGET: u64 = 4;
const TOTAL_BUDGET: u64 = 8;
/// Divides the step limit on seeds that tend to make loops endless.
const HASTE: u64 = 8;
/// A module that takes this many times the original's steps is held not to finish.
const SLOWDOWN: u64 = 4;
/// How many other legal runs of the original may excuse a mismatch.
const RERUNS: u32 = 16;
/// How many sets of values the specialization constants take, the defaults being the first.
const SPECIALIZATIONS: u32 = 8;

/// The stages on one side of a comparison.
#[derive(Default)]
pub struct Side<'a> {
    pub stages: Vec<(&'a Source<'a>, &'a EntryPoint<'a>)>,
    programs: Vec<Program>,
    blocks_run: Vec<Vec<bool>>,
}

impl Side<'_> {
    fn spec_constants(&self) -> impl Iterator<Item = (u32, u64)> {
        self.stages.iter().flat_map(|(source, _)| source.spec_constants())
    }

    fn decode(
        &mut self,
        constants: &Specialization,
        extras: Extras,
        names: &mut Names,
    ) -> Result<(), Stop> {
        self.programs.clear();
        self.blocks_run.resize_with(self.stages.len(), Vec::new);
        for ((source, entry), blocks_run) in self.stages.iter().zip(&mut self.blocks_run) {
            let program = decode(source, entry, constants, extras, names)?;
            blocks_run.resize(program.blocks.len(), false);
            self.programs.push(program);
        }
        Ok(())
    }

    fn run(
        &mut self,
        attempt: &mut Attempt,
        limits: Limits,
        manner: Manner,
        mut outcome: Outcome,
    ) -> Result<Outcome, Stop> {
        let stages = self.programs.iter().zip(&attempt.launches).zip(&mut self.blocks_run);
        let stages =
            stages.map(|((program, launch), blocks_run)| Stage { program, launch, blocks_run });
        let status = run(stages, &mut attempt.inputs, limits, manner, &mut outcome);
        attempt.steps += outcome.steps;
        status.map(|()| outcome)
    }
}

/// All the runs on one seed.
struct Attempt {
    inputs: Inputs,
    launches: Vec<Launch>,
    /// What relaxed instructions give up, if anything.
    loss: Option<Loss>,
    steps: u64,
}

/// Why a seed gives no agreement.
enum Setback {
    /// The original does nothing reliable on these inputs.
    Unusable(String),
    /// The other module may be wrong, for all that can be told.
    Unchecked(String),
    Different(Difference),
}

/// The comparison of one entry point.
pub struct Trial<'a> {
    before: Side<'a>,
    after: Side<'a>,
    options: &'a Options,
    names: Names,
    /// The specialization constants that both sides leave open, each with its largest default.
    open: HashMap<u32, u64>,
    specialization: u32,
}

impl<'a> Trial<'a> {
    pub fn new(before: Side<'a>, after: Side<'a>, options: &'a Options) -> Self {
        let mut unset: HashSet<u32> = after.spec_constants().map(|(id, _)| id).collect();
        for (id, _) in options.before_constants.iter().chain(&options.after_constants) {
            unset.remove(id);
        }
        // glslang gives `local_size_x_id` a default of 1, whatever the constant with that id has.
        let mut open = HashMap::default();
        for (id, default) in before.spec_constants().filter(|(id, _)| unset.contains(id)) {
            let largest = open.entry(id).or_insert(default);
            *largest = default.max(*largest);
        }
        Self { before, after, options, names: Names::default(), open, specialization: 0 }
    }

    pub fn judge(mut self, coverage: &mut Coverage) -> Finding {
        let Coverage { runs, values, .. } = *coverage;
        let finding = match self.try_seeds(coverage) {
            Err(Setback::Different(difference)) => Finding::Different(difference),
            Err(Setback::Unchecked(reason)) => Finding::Inconclusive(reason),
            _ if coverage.values > values => Finding::Same,
            Err(Setback::Unusable(reason)) if coverage.runs == runs => {
                Finding::Inconclusive(reason)
            }
            _ => Finding::Inconclusive(NO_OUTPUT.to_owned()),
        };
        let blocks = self.before.blocks_run.concat();
        coverage.blocks += blocks.len();
        coverage.blocks_run += blocks.iter().filter(|&&has_run| has_run).count();
        finding
    }

    /// Fails with the worst setback. Each specialization takes an equal share of seeds and steps.
    fn try_seeds(&mut self, coverage: &mut Coverage) -> Result<(), Setback> {
        let Options { seeds, step_limit, .. } = *self.options;
        let count = if self.open.is_empty() { 1 } else { SPECIALIZATIONS.min(seeds.div_ceil(2)) };
        let budget = step_limit.saturating_mul(TOTAL_BUDGET);
        let (mut worst, mut seed, mut steps) = (Ok(()), 0, 0);
        for specialization in 0..count {
            let share = |whole: u64| {
                whole / u64::from(count) * u64::from(specialization + 1) + whole % u64::from(count)
            };
            if steps > share(budget) {
                continue;
            }
            let mut status = self.specialize(specialization);
            let is_decoded = status.is_ok();
            while is_decoded && u64::from(seed) < share(seeds.into()) && steps <= share(budget) {
                for &loss in self.losses() {
                    let mut attempt = self.attempt(seed, loss);
                    match self.try_seed(&mut attempt, coverage) {
                        Err(different @ Setback::Different(_)) => return Err(different),
                        other => status = worse(status, other),
                    }
                    steps += attempt.steps;
                }
                seed += 1;
            }
            worst = worse(worst, status);
        }
        worst
    }

    fn specialize(&mut self, specialization: u32) -> Result<(), Setback> {
        self.specialization = specialization;
        let varied = (specialization > 0).then_some((&self.open, specialization));
        // Stripping removes the import, and the prints with it.
        let prints =
            self.after.stages.iter().any(|(source, _)| source.imports(ExtSet::DebugPrintf));
        let extras = Extras { prints, debug_values: self.options.debug_values };
        let constants = Specialization { given: &self.options.before_constants, varied };
        self.before.decode(&constants, extras, &mut self.names).map_err(unusable)?;
        let constants = Specialization { given: &self.options.after_constants, varied };
        self.after.decode(&constants, extras, &mut self.names).map_err(unchecked)
    }

    /// The precisions at which each seed runs.
    fn losses(&self) -> &'static [Option<Loss>] {
        match self.after.programs.iter().any(|program| program.is_relaxed) {
            true => &[None, Some(Loss::Range), Some(Loss::RangeAndDigits)],
            false => &[None],
        }
    }

    fn attempt(&self, seed: u32, loss: Option<Loss>) -> Attempt {
        let programs = &self.before.programs;
        let aliased: Vec<_> = programs.iter().flat_map(|it| it.aliased.iter().copied()).collect();
        let mut inputs = Inputs::new(seed, &aliased);
        if loss.is_some() {
            let constants = programs.iter().flat_map(|it| it.large_constants.iter().copied());
            inputs = inputs.with_extremes(constants.collect());
        }
        let pairs = programs.iter().zip(&self.after.programs);
        let launches =
            pairs.map(|(before, after)| Launch::seeded(before, after, &inputs)).collect();
        Attempt { inputs, launches, loss, steps: 0 }
    }

    fn tolerance(&self) -> Tolerance {
        let has_freedom = self.before.programs.iter().any(|program| program.has_float_freedom);
        Tolerance(if has_freedom { self.options.tolerance } else { 0.0 })
    }

    /// How one of the modules runs, unless it is disturbed.
    fn usual_manner(&self, attempt: &Attempt, is_original: bool) -> Manner {
        let narrowing = attempt.loss.map(|loss| Narrowing { loss, is_original });
        let traces = self.options.debug_values && narrowing.is_none();
        Manner { traces, narrowing, ..Manner::default() }
    }

    fn run_before(
        &mut self,
        attempt: &mut Attempt,
        manner: Manner,
        start: Outcome,
    ) -> Result<Outcome, Stop> {
        let haste = if attempt.inputs.has_wide_integers() { HASTE } else { 1 };
        let invocation = self.options.step_limit / haste;
        let limits = Limits { invocation, run: invocation.saturating_mul(RUN_BUDGET) };
        self.before.run(attempt, limits, manner, start)
    }

    fn run_after(&mut self, attempt: &mut Attempt, before: &Outcome) -> Result<Outcome, Stop> {
        let allowed = (before.steps * SLOWDOWN).saturating_add(self.options.step_limit);
        let limits = Limits { invocation: allowed, run: allowed };
        let manner = self.usual_manner(attempt, false);
        let after = self.after.run(attempt, limits, manner, Outcome::default())?;
        match (before.breach, after.breach) {
            // At 16 bits, the original's undefined values hide its breaches.
            (None, Some(breach)) if attempt.loss.is_none() => Err(Stop::Breach(breach)),
            _ => Ok(after),
        }
    }

    fn try_seed(&mut self, attempt: &mut Attempt, coverage: &mut Coverage) -> Result<(), Setback> {
        let manner = self.usual_manner(attempt, true);
        let before = self.run_before(attempt, manner, Outcome::default()).map_err(unusable)?;
        let shown = std::mem::take(&mut attempt.inputs.shown);

        let [output, before, after] = match self.run_after(attempt, &before) {
            Ok(after) => {
                let mut comparison = self.tolerance().compare(&before, &after, &mut attempt.inputs);
                // What the original itself breaks, such as a division by zero, may poison more.
                comparison.suspects.retain(|it| it.is_defined() || before.breach.is_none());
                self.excuse(attempt, &mut comparison.suspects)?;
                if attempt.loss.is_none() {
                    coverage.runs += 1;
                    coverage.values += comparison.values;
                    coverage.debug_values += comparison.debug_values;
                }
                let Some(suspect) = comparison.suspects.first() else { return Ok(()) };
                suspect.describe(&self.names)
            }
            Err(stop @ Stop::Unmodelled(_)) => return Err(unchecked(stop)),
            Err(stop) => {
                if let (Stop::Undefined(_), Some(breach)) = (&stop, before.breach) {
                    return Err(unusable(Stop::Breach(breach)));
                }
                self.require_one_course(attempt, &before)?;
                ["the course of the run".to_owned(), "finishes".to_owned(), stop.to_string()]
            }
        };
        let input = self.describe_input(attempt, &shown);
        Err(Setback::Different(Difference { input, output, before, after }))
    }

    /// Drops the suspects that other legal runs of the original explain.
    fn excuse(
        &mut self,
        attempt: &mut Attempt,
        suspects: &mut Vec<Suspect>,
    ) -> Result<(), Setback> {
        let (tolerance, is_narrow) = (self.tolerance(), attempt.loss.is_some());
        for manner in self.other_manners(attempt) {
            if !suspects.is_empty() {
                let other =
                    self.run_before(attempt, manner, Outcome::default()).map_err(|_| unstable())?;
                tolerance.excuse(suspects, &other, &mut attempt.inputs, is_narrow);
            }
        }
        if !suspects.is_empty()
            && let Some(racy) = self.run_with_races_undefined(attempt)?
        {
            tolerance.excuse(suspects, &racy, &mut attempt.inputs, is_narrow);
        }
        Ok(())
    }

    /// Fails if the other module may have gone a way that the original can go too.
    fn require_one_course(
        &mut self,
        attempt: &mut Attempt,
        usual: &Outcome,
    ) -> Result<(), Setback> {
        for manner in self.other_manners(attempt) {
            let other = self.run_before(attempt, manner, Outcome::default());
            if !other.is_ok_and(|it| (it.steps, it.breach) == (usual.steps, usual.breach)) {
                return Err(unstable());
            }
        }
        self.run_with_races_undefined(attempt)?.map_or(Ok(()), |_| Err(unstable()))
    }

    /// `None` if the original has no race.
    fn run_with_races_undefined(
        &mut self,
        attempt: &mut Attempt,
    ) -> Result<Option<Outcome>, Setback> {
        let manner = self.usual_manner(attempt, true);
        let mut watch = |races| {
            self.run_before(attempt, manner, Outcome::watching(races)).map_err(|_| unstable())
        };
        watch(Races::default())?.races.and_then(Races::found).map(watch).transpose()
    }

    /// The other legal ways to run the original.
    fn other_manners(&self, attempt: &Attempt) -> impl Iterator<Item = Manner> + use<> {
        let usual = self.usual_manner(attempt, true);
        let disturbs = self.tolerance().0 > 0.0;
        let may_race = !attempt.launches.iter().all(Launch::is_alone);
        (0..if disturbs { RERUNS } else { may_race.into() }).map(move |rerun| Manner {
            disturbance: disturbs.then_some(rerun),
            is_reversed: rerun.is_multiple_of(4),
            ..usual
        })
    }

    fn describe_input(&self, attempt: &Attempt, shown: &[(Place, Lane)]) -> String {
        let mut input = format!("{}, seed {}", self.before.stages[0].1, attempt.inputs.seed);
        if attempt.loss.is_some() {
            input += ", with relaxed precision at 16 bits";
        }
        if self.specialization > 0 {
            input += ", with seeded specialization constants";
        }
        for &(place, value) in shown {
            let (place, value) = (self.names.describe(place), describe_value(value));
            input += &format!("\n          {place} = {value}");
        }
        input
    }
}

fn unstable() -> Setback {
    Setback::Unusable("BEFORE depends on rounding or on a race".to_owned())
}

fn unchecked(stop: Stop) -> Setback {
    Setback::Unchecked(format!("AFTER {stop}"))
}

fn unusable(stop: Stop) -> Setback {
    Setback::Unusable(format!("BEFORE {stop}"))
}

/// The first setback, unless the second leaves a module unchecked.
fn worse(first: Result<(), Setback>, second: Result<(), Setback>) -> Result<(), Setback> {
    if matches!(second, Err(Setback::Unchecked(_))) { second } else { first.and(second) }
}
