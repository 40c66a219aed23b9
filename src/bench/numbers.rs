//! Numbers and short phrases, made for reading.

use indicatif::HumanCount;

pub fn count(value: f64) -> String {
    HumanCount(value.round() as u64).to_string()
}

/// With at least three digits.
pub fn figure(value: f64) -> String {
    match value {
        ..1.0 => format!("{value:.3}"),
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => count(value),
    }
}

pub fn time(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{} µs", figure(seconds * 1e6)),
        ..1.0 => format!("{} ms", figure(seconds * 1e3)),
        _ => format!("{} s", figure(seconds)),
    }
}

pub fn left_out(failures: &[String]) -> Vec<String> {
    failures.iter().map(|failure| format!("Left out: {failure}")).collect()
}

pub fn modules(count: usize) -> String {
    format!("{} module{}", HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

pub fn times(ratio: f64) -> String {
    format!("{}×", figure(ratio))
}
