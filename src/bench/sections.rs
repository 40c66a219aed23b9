//! A report in words and rounded figures, which the table and the page both show.

use indicatif::{DecimalBytes, HumanCount};
use maud::Render;

use super::comparison::{Change, Comparison, Metric, Verdict};
use super::numbers::{count, figure, left_out, modules, time, times};
use super::plot::{Plot, Point};
use super::report::Report;
use super::statistics::Spread;
use super::times::{ModuleTimes, Stage};
use crate::sort::Sort;
use crate::support::table::{Row, Section, cells, change, row};

const SLOWEST_SHOWN: usize = 5;

/// What was measured, and how.
pub fn preamble(report: &Report) -> Vec<String> {
    let setup = &report.setup;
    let mut lines = vec![
        format!("spvopt {} on {}", setup.spvopt, setup.machine),
        format!(
            "Flags: {}. Rounds: {} to warm up, {} timed.",
            setup.flags.join(" "),
            setup.rounds.warmup,
            setup.rounds.repeats
        ),
    ];
    if setup.debug_build {
        lines.push("This is a debug build, many times slower than a release.".into());
    }
    lines
}

pub fn sections(report: &Report) -> Vec<Section> {
    let mut sections = vec![
        workload(report),
        speed(report),
        latency(report),
        slowest(&report.modules),
        stages("Phases", &report.phases),
        stages("Passes", &report.passes),
    ];
    sections.extend((report.scaling.len() > 1).then(|| scaling(report)));
    sections.extend(report.baseline.as_ref().map(baseline));
    sections
}

fn workload(report: &Report) -> Section {
    let (before, after) = (report.summary.before, report.summary.after);
    let line = |name: &str, before: u64, after: u64| {
        row![name, HumanCount(before), HumanCount(after), change(before as f64, after as f64)]
    };
    Section {
        title: format!("Workload of {}", modules(report.modules.len())),
        header: cells!["", "in", "out", "change"],
        rows: vec![
            line("bytes", before.bytes, after.bytes),
            line("instructions", before.instructions, after.instructions),
            line("code", before.code, after.code),
        ],
        notes: left_out(&report.left_out),
        plot: None,
    }
}

fn speed(report: &Report) -> Section {
    let summary = &report.summary;
    let Spread { min, max, .. } = summary.seconds;
    let mut rows = vec![
        row!["median round", spread(summary.seconds)],
        row!["fastest and slowest", format!("{}, {}", time(min), time(max))],
        row!["modules per second", figure(summary.modules_per_second)],
        row!["instructions per second", figure(summary.instructions_per_second)],
        row!["megabytes per second", figure(summary.megabytes_per_second)],
    ];
    let memory = |bytes| row!["peak memory, with all inputs", DecimalBytes(bytes)];
    rows.extend(report.peak_memory_bytes.map(memory));
    Section { title: "Speed on one thread".into(), rows, ..Section::default() }
}

fn latency(report: &Report) -> Section {
    let latency = &report.summary.latency;
    let point = |module: &ModuleTimes| {
        let (size, seconds) = (module.before.instructions, module.median());
        let label = format!("{}: {}", module.name, time(seconds));
        Point { x: size as f64, y: seconds, label }
    };
    Section {
        title: "Time for one module".into(),
        rows: vec![
            row!["median", time(latency.p50)],
            row!["90th percentile", time(latency.p90)],
            row!["99th percentile", time(latency.p99)],
            row!["slowest", time(latency.max)],
        ],
        plot: Some(Plot::TimeBySize(report.modules.iter().map(point).collect()).render()),
        ..Section::default()
    }
}

fn slowest(modules: &[ModuleTimes]) -> Section {
    let mut modules: Vec<_> = modules.iter().map(|module| (module.median(), module)).collect();
    modules.stable_sort_by(|a, b| b.0.total_cmp(&a.0));
    let line = |&(seconds, module): &(f64, &ModuleTimes)| {
        row![module.name, HumanCount(module.before.instructions), time(seconds)]
    };
    Section {
        title: "Slowest modules".into(),
        header: cells!["", "instructions", "time"],
        rows: modules.iter().take(SLOWEST_SHOWN).map(line).collect(),
        ..Section::default()
    }
}

fn stages(title: &str, stages: &[Stage]) -> Section {
    // A pass that found no function to run on took no time.
    let stages: Vec<_> = stages.iter().filter(|stage| stage.seconds > 0.0).collect();
    let total: f64 = stages.iter().map(|stage| stage.seconds).sum();
    let longest = stages.iter().map(|stage| stage.seconds).fold(0.0, f64::max);
    let line = |&Stage { name, seconds }: &Stage| Row {
        bars: vec![seconds / longest],
        ..row![name, time(seconds), format!("{:.1}%", 100.0 * seconds / total)]
    };
    Section {
        title: title.into(),
        rows: stages.into_iter().map(line).collect(),
        ..Section::default()
    }
}

fn scaling(report: &Report) -> Section {
    let (mut rows, mut points) = (Vec::new(), Vec::new());
    for step in &report.scaling {
        let speed_up = report.summary.seconds.median / step.seconds.median;
        let rate = report.summary.modules_per_second * speed_up;
        rows.push(row![step.threads, spread(step.seconds), figure(rate), times(speed_up)]);
        points.push(Point { x: step.threads as f64, y: speed_up, label: times(speed_up) });
    }
    Section {
        title: "Threads".into(),
        header: cells!["", "median round", "modules/s", "speed-up"],
        rows,
        notes: Vec::new(),
        plot: Some(Plot::SpeedUp(points).render()),
    }
}

fn baseline(comparison: &Comparison) -> Section {
    let line = |&Change { metric, baseline, now, verdict }: &Change| {
        let (name, show): (_, fn(f64) -> String) = match metric {
            Metric::Time => ("time", time),
            Metric::Memory => ("peak memory", |bytes| DecimalBytes(bytes as u64).to_string()),
            Metric::Code => ("code", count),
            Metric::Bytes => ("bytes", count),
        };
        let word = match verdict {
            Verdict::Improved => "improved",
            Verdict::Same => "same",
            Verdict::Noisy => "too noisy to tell",
            Verdict::Regressed => "REGRESSED",
        };
        let row = row![name, show(baseline), show(now), change(baseline, now), word];
        Row { is_bad: verdict == Verdict::Regressed, ..row }
    };
    Section {
        title: format!("Against the baseline, on {}", modules(comparison.modules)),
        header: cells!["", "baseline", "now", "change", "verdict"],
        rows: comparison.changes.iter().map(line).collect(),
        notes: comparison.notes.clone(),
        plot: None,
    }
}

fn spread(seconds: Spread) -> String {
    format!("{} ±{:.1}%", time(seconds.median), seconds.percent())
}
