//! A report in words and rounded figures, which the table and the page both show.

use indicatif::{DecimalBytes, HumanCount};

use super::comparison::{Change, Comparison, Metric, Verdict};
use super::numbers::{count, figure, time};
use super::plot::{Plot, Point};
use super::report::Report;
use super::rival::{Contest, Entrant};
use super::statistics::Spread;
use super::times::{ModuleTimes, Stage};

const SLOWEST_SHOWN: usize = 5;

#[derive(Default)]
pub struct Section {
    pub title: String,
    /// Empty for a table that needs none.
    pub header: Vec<String>,
    pub rows: Vec<Row>,
    pub notes: Vec<String>,
    pub plot: Option<Plot>,
}

#[derive(Default)]
pub struct Row {
    pub cells: Vec<String>,
    /// How much of a bar to draw beside it, from 0 to 1.
    pub bar: Option<f64>,
    pub is_bad: bool,
}

macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}

macro_rules! row {
    ($($cell:expr),* $(,)?) => { Row { cells: cells![$($cell),*], ..Row::default() } };
}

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
    sections.extend(report.against.as_ref().map(against));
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
        plot: Some(Plot::TimeBySize(report.modules.iter().map(point).collect())),
        ..Section::default()
    }
}

fn slowest(modules: &[ModuleTimes]) -> Section {
    let mut modules: Vec<_> = modules.iter().map(|module| (module.median(), module)).collect();
    modules.sort_by(|a, b| b.0.total_cmp(&a.0));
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
        bar: Some(seconds / longest),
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
        plot: Some(Plot::SpeedUp(points)),
    }
}

fn against(contest: &Contest) -> Section {
    let Contest { ours, theirs, .. } = contest;
    let line = |name: &str, of: fn(&Entrant) -> Option<f64>, show: fn(f64) -> String| {
        let [ours, theirs] = [ours, theirs].map(of);
        let ratio = ours.zip(theirs).filter(|&(ours, _)| ours > 0.0).map(|(a, b)| times(b / a));
        let shown = |value: Option<f64>| value.map_or("lost in noise".into(), show);
        row![name, shown(ours), shown(theirs), ratio.unwrap_or_default()]
    };
    let mut notes = vec![
        format!("The command: {} {} IN -o OUT.", theirs.program, theirs.flags.join(" ")),
        format!(
            "With start-up, each ran as one process a module, in turns (±{:.1}% and ±{:.1}%).",
            ours.seconds.percent(),
            theirs.seconds.percent()
        ),
        "One start-up is such a process on an empty shader.".into(),
        "Without start-up, spvopt is timed in process, and the other has its start-ups taken off."
            .into(),
    ];
    notes.extend(left_out(&contest.left_out));
    Section {
        title: format!("Against {}, on {}", theirs.program, modules(contest.modules)),
        header: cells!["", "spvopt", theirs.program, "theirs / ours"],
        rows: vec![
            line("time with start-up", |entrant| Some(entrant.seconds.median), time),
            line("one start-up", |entrant| Some(entrant.start_up_seconds), time),
            line("time without start-up", |entrant| entrant.seconds_without_start_up, time),
            line("code", |entrant| Some(entrant.after.code as f64), count),
            line("bytes", |entrant| Some(entrant.after.bytes as f64), count),
        ],
        notes,
        plot: None,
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

fn left_out(failures: &[String]) -> Vec<String> {
    failures.iter().map(|failure| format!("Left out: {failure}")).collect()
}

fn modules(count: usize) -> String {
    format!("{} module{}", HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

fn spread(seconds: Spread) -> String {
    format!("{} ±{:.1}%", time(seconds.median), seconds.percent())
}

fn times(ratio: f64) -> String {
    format!("{}×", figure(ratio))
}

fn change(before: f64, after: f64) -> String {
    if before > 0.0 { format!("{:+.1}%", 100.0 * (after / before - 1.0)) } else { String::new() }
}
