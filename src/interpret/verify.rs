//! Runs two modules, or two chains of stages, on the same seeded inputs.

use super::compare::{Tolerance, describe_value};
use super::constants::Specialization;
use super::decode::{Extras, decode};
use super::inputs::Inputs;
use super::place::Names;
use super::program::{Program, Stop};
use super::run::{Launch, Limits, Manner, Outcome, Stage, run};
use super::source::{EntryPoint, Source};
use super::verdict::{Coverage, Difference, Finding, Options, Verdict};
use crate::binary::native_order;
use crate::grammar::ExtSet;
use crate::hash::{HashMap, HashSet};

/// In step limits: what a workgroup may take, and after what no new seed is begun.
pub const RUN_BUDGET: u64 = 4;
const TOTAL_BUDGET: u64 = 8;
/// A module that takes this many times the original's steps is held not to finish.
const SLOWDOWN: u64 = 4;
/// How many other legal runs of the original may excuse a mismatch.
const RERUNS: u32 = 16;
/// How many sets of values the specialization constants take, the defaults being the first.
const SPECIALIZATIONS: u32 = 8;
const MAX_ENTRY_POINTS: usize = 64;

/// Compares what every entry point of `before` does with what its namesake in `after` does.
pub fn verify(before: &[u32], after: &[u32], options: &Options) -> Verdict {
    verify_stages(&[[before, after]], options)
}

/// Like [`verify`], for the stages of a pipeline, each before and after.
///
/// Each stage's outputs feed the next by location and component, and are not compared themselves.
/// Built-in outputs and transform feedback are. With several stages, each has one entry point.
pub fn verify_stages(stages: &[[&[u32]; 2]], options: &Options) -> Verdict {
    let words: Vec<_> = stages.iter().flatten().map(|words| native_order(words)).collect();
    let sources = words.iter().enumerate().map(|(module, words)| read(module, words));
    let mut coverage = Coverage::default();
    let finding = match sources.collect::<Result<Vec<_>, _>>() {
        Ok(sources) => judge_entry_points(sources.as_chunks().0, options, &mut coverage),
        Err(finding) => finding,
    };
    Verdict { finding, coverage }
}

fn read(module: usize, words: &[u32]) -> Result<Source<'_>, Finding> {
    Source::read(words).map_err(|error| match error.is_unknown() {
        true => Finding::Inconclusive(format!("{}: {error}", ["BEFORE", "AFTER"][module % 2])),
        false => Finding::Unreadable { module, cause: error.to_string() },
    })
}

fn judge_entry_points(
    sources: &[[Source; 2]],
    options: &Options,
    coverage: &mut Coverage,
) -> Finding {
    let count = match sources {
        [[only, _]] => only.entry_points.len(),
        _ if sources.iter().all(|[before, _]| before.entry_points.len() == 1) => {
            sources.len().min(1)
        }
        _ => return Finding::Inconclusive("each stage must have one entry point".to_owned()),
    };
    if !(1..=MAX_ENTRY_POINTS).contains(&count) {
        let reason = format!("BEFORE has {count} entry points, not 1 to {MAX_ENTRY_POINTS}");
        return Finding::Inconclusive(reason);
    }
    let mut overall = Finding::Same;
    for index in 0..count {
        let [before, after] = match match_entry_points(sources, index) {
            Ok(sides) => sides,
            Err(missing) => return Finding::Different(missing),
        };
        match Trial::new(before, after, options).judge(coverage) {
            Finding::Same => {}
            finding @ Finding::Inconclusive(_) => overall = finding,
            finding => return finding,
        }
    }
    overall
}

fn match_entry_points<'a>(
    sources: &'a [[Source; 2]],
    index: usize,
) -> Result<[Side<'a>; 2], Difference> {
    let mut sides = [Side::default(), Side::default()];
    for [before, after] in sources {
        let entry = &before.entry_points[index];
        let is_namesake =
            |other: &&EntryPoint| other.name == entry.name && other.model == entry.model;
        let namesake = after.entry_points.iter().find(is_namesake).ok_or_else(|| Difference {
            input: "any".to_owned(),
            output: entry.to_string(),
            before: "present".to_owned(),
            after: "missing".to_owned(),
        })?;
        sides[0].stages.push((before, entry));
        sides[1].stages.push((after, namesake));
    }
    Ok(sides)
}

/// The stages on one side of a comparison.
#[derive(Default)]
struct Side<'a> {
    stages: Vec<(&'a Source<'a>, &'a EntryPoint<'a>)>,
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
    ) -> Result<Outcome, Stop> {
        let stages = self.programs.iter().zip(&attempt.launches).zip(&mut self.blocks_run);
        let stages =
            stages.map(|((program, launch), blocks_run)| Stage { program, launch, blocks_run });
        let mut outcome = Outcome::default();
        let status = run(stages, &mut attempt.inputs, limits, manner, &mut outcome);
        attempt.steps += outcome.steps;
        status.map(|()| outcome)
    }
}

/// All the runs on one seed.
struct Attempt {
    inputs: Inputs,
    launches: Vec<Launch>,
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
struct Trial<'a> {
    before: Side<'a>,
    after: Side<'a>,
    options: &'a Options,
    names: Names,
    /// The specialization constants that both sides leave open, each with its largest default.
    open: HashMap<u32, u64>,
    specialization: u32,
}

impl<'a> Trial<'a> {
    fn new(before: Side<'a>, after: Side<'a>, options: &'a Options) -> Self {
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

    fn judge(mut self, coverage: &mut Coverage) -> Finding {
        let Coverage { runs, values, .. } = *coverage;
        let finding = match self.try_seeds(coverage) {
            Err(Setback::Different(difference)) => Finding::Different(difference),
            Err(Setback::Unchecked(reason)) => Finding::Inconclusive(reason),
            _ if coverage.values > values => Finding::Same,
            Err(Setback::Unusable(reason)) if coverage.runs == runs => {
                Finding::Inconclusive(reason)
            }
            _ => Finding::Inconclusive("BEFORE has no defined, stable output".to_owned()),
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
                let mut attempt = self.attempt(seed);
                match self.try_seed(&mut attempt, coverage) {
                    Err(different @ Setback::Different(_)) => return Err(different),
                    other => status = worse(status, other),
                }
                (seed, steps) = (seed + 1, steps + attempt.steps);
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
        let decoded = self.after.decode(&constants, extras, &mut self.names);
        decoded.map_err(|stop| Setback::Unchecked(format!("AFTER {stop}")))
    }

    fn attempt(&self, seed: u32) -> Attempt {
        let programs = &self.before.programs;
        let aliased: Vec<_> = programs.iter().flat_map(|it| it.aliased.iter().copied()).collect();
        let inputs = Inputs::new(seed, &aliased);
        let launches = programs.iter().map(|program| Launch::seeded(program, &inputs)).collect();
        Attempt { inputs, launches, steps: 0 }
    }

    fn try_seed(&mut self, attempt: &mut Attempt, coverage: &mut Coverage) -> Result<(), Setback> {
        let has_freedom = self.before.programs.iter().any(|program| program.has_float_freedom);
        let tolerance = Tolerance(if has_freedom { self.options.tolerance } else { 0.0 });
        let manner = Manner { traces: self.options.debug_values, ..Manner::default() };
        let patience =
            self.options.step_limit / if attempt.inputs.has_wide_integers() { 8 } else { 1 };
        let limits = Limits { invocation: patience, run: patience.saturating_mul(RUN_BUDGET) };
        let before = self.before.run(attempt, limits, manner).map_err(unusable)?;
        let shown = std::mem::take(&mut attempt.inputs.shown);

        let allowed = (before.steps * SLOWDOWN).saturating_add(self.options.step_limit);
        let after =
            match self.after.run(attempt, Limits { invocation: allowed, run: allowed }, manner) {
                Err(stop @ Stop::Unmodelled(_)) => {
                    return Err(Setback::Unchecked(format!("AFTER {stop}")));
                }
                after => after,
            };
        let mut comparison =
            after.map(|after| tolerance.compare(&before, &after, &mut attempt.inputs));

        let is_alone = attempt.launches.iter().all(Launch::is_alone);
        let reruns = if tolerance.0 > 0.0 { RERUNS } else { u32::from(!is_alone) };
        for rerun in 0..reruns {
            if comparison.as_ref().is_ok_and(|comparison| comparison.suspects.is_empty()) {
                break;
            }
            let disturbance = (tolerance.0 > 0.0).then_some(rerun);
            let manner = Manner { disturbance, is_reversed: rerun % 4 == 0, ..manner };
            let unstable =
                || Setback::Unusable("BEFORE depends on rounding or on a race".to_owned());
            let other = self.before.run(attempt, limits, manner).map_err(|_| unstable())?;
            match &mut comparison {
                Ok(it) => tolerance.excuse(&mut it.suspects, &other, &mut attempt.inputs),
                Err(_) if other.steps != before.steps => return Err(unstable()),
                Err(_) => {}
            }
        }

        let [output, before, after] = match comparison {
            Ok(comparison) => {
                coverage.runs += 1;
                coverage.values += comparison.values;
                coverage.debug_values += comparison.debug_values;
                let Some(suspect) = comparison.suspects.first() else { return Ok(()) };
                suspect.describe(&self.names)
            }
            Err(stop) => {
                ["the course of the run".to_owned(), "finishes".to_owned(), stop.to_string()]
            }
        };
        let mut input = format!("{}, seed {}", self.before.stages[0].1, attempt.inputs.seed);
        if self.specialization > 0 {
            input += ", with seeded specialization constants";
        }
        for (place, value) in shown {
            input +=
                &format!("\n          {} = {}", self.names.describe(place), describe_value(value));
        }
        Err(Setback::Different(Difference { input, output, before, after }))
    }
}

fn unusable(stop: Stop) -> Setback {
    Setback::Unusable(format!("BEFORE {stop}"))
}

/// The first setback, unless the second leaves a module unchecked.
fn worse(first: Result<(), Setback>, second: Result<(), Setback>) -> Result<(), Setback> {
    if matches!(second, Err(Setback::Unchecked(_))) { second } else { first.and(second) }
}
