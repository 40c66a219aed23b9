//! The comparison with another optimizer, in words and rounded figures.

use maud::{Markup, Render, html};

use super::numbers::{count, left_out, modules, time, times};
use super::plot::{Plot, Point};
use super::rival::{Contest, Entrant, Pairing};
use crate::support::table::{Row, Section, cells, change, row};

/// The outcome at a glance.
pub fn cards(contest: &Contest) -> Markup {
    let Contest { ours, theirs, by_module, .. } = contest;
    let wins = |is_better: fn(&&Pairing) -> bool| by_module.iter().filter(is_better).count();
    let size = |ours: u64, theirs: u64| match ours == theirs {
        true => "the same".to_owned(),
        false => change(theirs as f64, ours as f64),
    };
    let faster = wins(|it| it.ours.seconds < it.theirs.seconds);
    let less_code = wins(|it| it.ours.after.code < it.theirs.after.code);
    let fewer_bytes = wins(|it| it.ours.after.bytes < it.theirs.after.bytes);
    let cards = [
        (
            "Speed with start-up",
            times(theirs.seconds.median / ours.seconds.median),
            "faster",
            faster,
        ),
        ("Code", size(ours.after.code, theirs.after.code), "less", less_code),
        ("Bytes", size(ours.after.bytes, theirs.after.bytes), "fewer", fewer_bytes),
    ];
    html! {
        dl .cards {
            @for (name, figure, better, wins) in cards {
                div {
                    dt { (name) ", beside " (theirs.program) }
                    dd { (figure) }
                    dd .quiet { (better) " on " (count(wins as f64)) " of " (modules(contest.modules)) }
                }
            }
        }
    }
}

pub fn totals(contest: &Contest) -> Section {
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
    let point = |it: &Pairing| Point {
        x: it.theirs.seconds,
        y: it.ours.seconds,
        label: format!(
            "{}: {} against {}",
            it.name,
            time(it.ours.seconds),
            time(it.theirs.seconds)
        ),
    };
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
        plot: Some(Plot::Contest(contest.by_module.iter().map(point).collect()).render()),
    }
}

pub fn by_module(contest: &Contest) -> Section {
    let line = |Pairing { name, ours, theirs }: &Pairing| {
        let [our_code, their_code] = [ours, theirs].map(|it| it.after.code as f64);
        let longer = ours.seconds.max(theirs.seconds);
        Row {
            cells: cells![
                name,
                count(our_code),
                count(their_code),
                change(their_code, our_code),
                time(ours.seconds),
                time(theirs.seconds),
                times(theirs.seconds / ours.seconds),
            ],
            bars: vec![theirs.seconds / longer, ours.seconds / longer],
            is_bad: our_code > their_code || ours.seconds > theirs.seconds,
        }
    };
    Section {
        title: "Module by module".into(),
        header: cells!["", "our code", "theirs", "change", "our time", "theirs", "speed"],
        rows: contest.by_module.iter().map(line).collect(),
        notes: vec![
            "Largest input first. A time is the median for one process.".into(),
            "The upper bar is their time, and the lower one ours.".into(),
            "A row is red where we leave more code or take longer.".into(),
        ],
        plot: None,
    }
}
