//! Pairs up the entry points of two modules, or of two chains of stages, and tries each pair.

use super::source::{EntryPoint, Source};
use super::trial::{Side, Trial};
use super::verdict::{Coverage, Difference, Finding, Options, Verdict};
use crate::binary::native_order;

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
        false => Finding::Unreadable { module, cause: error },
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
