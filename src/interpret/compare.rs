//! Compares the outcomes of two runs on one set of inputs.
//!
//! What the original leaves undefined accepts anything. A mismatch is only a suspect at first: it
//! is excused if other legal runs of the original show that the value is not to be relied on.

use super::inputs::Inputs;
use super::place::{Names, Place};
use super::program::Cell;
use super::run::Outcome;
use crate::eval::{Lane, Scalar};
use crate::sort::Sort;

/// A suspect may lie this many times as far from the original as another legal run does.
const SPREAD_ALLOWANCE: f64 = 4.0;

#[derive(Clone, Copy)]
pub enum Subject {
    Output(Place),
    /// A component of a source variable.
    Variable(u32),
}

pub struct Suspect {
    pub subject: Subject,
    /// For a variable, the nearest value that it held.
    before: Option<Lane>,
    after: Cell,
    scalar: Scalar,
}

#[derive(Default)]
pub struct Comparison {
    pub suspects: Vec<Suspect>,
    /// How many defined outputs, and how many values of variables, agree.
    pub values: u64,
    pub debug_values: u64,
}

#[derive(Clone, Copy)]
pub struct Tolerance(pub f64);

impl Tolerance {
    /// Whether the original's value says anything.
    fn binds(self, before: Lane) -> bool {
        self.0 == 0.0 || !before.scalar.is_float() || before.float().is_finite()
    }

    fn accepts(self, before: Lane, after: u64) -> bool {
        if before.bits == after || !before.scalar.is_float() {
            return before.bits == after;
        }
        let (x, y) = (before.float(), Lane { bits: after, ..before }.float());
        if self.0 == 0.0 {
            return x.is_nan() && y.is_nan();
        }
        !x.is_finite() || (x - y).abs() <= self.0 * (x.abs() + 0.01)
    }

    pub fn compare(self, before: &Outcome, after: &Outcome, inputs: &mut Inputs) -> Comparison {
        let mut places: Vec<_> = before.places().chain(after.places()).collect();
        // Stable, so that the original's type wins. The order also fixes what memory is generated.
        places.stable_sort_by_key(|&(place, _)| place);
        places.dedup_by_key(|&mut (place, _)| place);
        let mut comparison = Comparison::default();
        for (place, scalar) in places {
            let expected = before.value(place, scalar, inputs).map(|bits| Lane { scalar, bits });
            let Some(expected) = expected.filter(|&expected| self.binds(expected)) else {
                continue;
            };
            match after.value(place, scalar, inputs) {
                Some(found) if self.accepts(expected, found) => {
                    comparison.values += u64::from(place.is_output());
                }
                after => {
                    let subject = Subject::Output(place);
                    comparison.suspects.push(Suspect {
                        subject,
                        before: Some(expected),
                        after,
                        scalar,
                    });
                }
            }
        }
        self.compare_variables(before, after, &mut comparison);
        comparison
    }

    fn compare_variables(self, before: &Outcome, after: &Outcome, comparison: &mut Comparison) {
        let held = before.trace.values();
        for (component, shown) in after.trace.values() {
            let held = held.get(&component).map_or(&[][..], Vec::as_slice);
            for (after, scalar) in shown {
                let Some(bits) = after else { continue };
                match nearest(held, Lane { scalar, bits }) {
                    Some(near) if self.accepts(near, bits) => comparison.debug_values += 1,
                    _ if self.held_anything(held) => {}
                    before => {
                        let subject = Subject::Variable(component);
                        comparison.suspects.push(Suspect { subject, before, after, scalar });
                    }
                }
            }
        }
    }

    /// Whether a variable was given a value that says nothing. Those sort to the ends.
    fn held_anything(self, held: &[(Cell, Scalar)]) -> bool {
        let Some(&(_, scalar)) = held.first() else { return false };
        let positives = held.partition_point(|it| it.0 <= Some(scalar.mask() >> 1));
        let ends = [0, positives.saturating_sub(1), held.len() - 1].map(|at| held[at].0);
        ends.iter().any(|cell| cell.is_none_or(|bits| !self.binds(Lane { scalar, bits })))
    }

    /// Drops the suspects that `other`, another legal run of the original, excuses.
    ///
    /// At 16 bits, an undefined value is one that has overflowed, which no rounding explains.
    pub fn excuse(
        self,
        suspects: &mut Vec<Suspect>,
        other: &Outcome,
        inputs: &mut Inputs,
        is_narrow: bool,
    ) {
        let held = other.trace.values();
        suspects.retain(|suspect| {
            let Suspect { subject, before, after, scalar } = *suspect;
            let lane = |bits| Lane { scalar, bits };
            let moved = match subject {
                Subject::Output(place) => other.value(place, scalar, inputs).map(lane),
                Subject::Variable(component) => {
                    let Some(held) = held.get(&component) else { return true };
                    let near = after.and_then(|bits| nearest(held, lane(bits)));
                    near.filter(|_| !self.held_anything(held))
                }
            };
            let (Some(before), Some(moved)) = (before, moved) else { return false };
            let distance = |lane: Lane| (lane.float() - before.float()).abs();
            match after.map(lane) {
                Some(after) if scalar.is_float() && self.0 > 0.0 && after.float().is_finite() => {
                    distance(after) > SPREAD_ALLOWANCE * distance(moved)
                }
                None if is_narrow => true,
                _ => self.accepts(before, moved.bits),
            }
        });
    }
}

/// The nearest in a list that is sorted by bits, which for floats of one sign is by size.
fn nearest(held: &[(Cell, Scalar)], value: Lane) -> Option<Lane> {
    let around = |bits: u64| {
        let at = held.partition_point(|it| it.0 < Some(bits));
        held[at.saturating_sub(1)..held.len().min(at + 1)].iter().filter_map(|it| it.0)
    };
    let sign = value.scalar.sign_bit();
    let near =
        around(value.bits).chain(around(value.bits ^ sign)).map(|bits| Lane { bits, ..value });
    near.min_by_key(|lane| match value.scalar.is_float() && lane.bits != value.bits {
        true => (lane.float() - value.float()).abs().to_bits().saturating_add(1),
        false => lane.bits.abs_diff(value.bits),
    })
}

impl Suspect {
    pub fn is_defined(&self) -> bool {
        self.after.is_some()
    }

    /// What differs, and its value in each module.
    pub fn describe(&self, names: &Names) -> [String; 3] {
        let after = self.after.map(|bits| describe_value(Lane { scalar: self.scalar, bits }));
        let (before, after) =
            (self.before.map(describe_value), after.unwrap_or("undefined".into()));
        match self.subject {
            Subject::Output(place) => [names.describe(place), before.unwrap_or_default(), after],
            Subject::Variable(component) => {
                let held = before.map(|near| format!("never held it; the nearest value is {near}"));
                let name = names.describe_component(component).unwrap_or_default();
                [name, held.unwrap_or("never held a value".into()), after]
            }
        }
    }
}

pub fn describe_value(value: Lane) -> String {
    match value.scalar {
        Scalar::Bool => (value.bits != 0).to_string(),
        Scalar::Int { signed: true, .. } => value.signed().to_string(),
        Scalar::Int { .. } => value.bits.to_string(),
        Scalar::Float { width: 64 } => format!("{:?}", value.float()),
        Scalar::Float { .. } => format!("{:?}", value.float() as f32),
    }
}
