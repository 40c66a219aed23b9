//! Order statistics. A busy machine only ever adds time, so means and deviations would mislead.

use serde::Serialize;

use crate::sort::Sort;

/// Values in ascending order; at least one.
pub struct Sample(Vec<f64>);

impl FromIterator<f64> for Sample {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values = Vec::from_iter(values);
        assert!(!values.is_empty(), "nothing was measured");
        values.stable_sort_by(f64::total_cmp);
        Self(values)
    }
}

impl Sample {
    /// The totals of the rounds, given each module's time in each round.
    pub fn of_rounds<'a>(modules: impl IntoIterator<Item = &'a [f64]>) -> Self {
        let mut totals = Vec::new();
        for times in modules {
            totals.resize(times.len(), 0.0);
            totals.iter_mut().zip(times).for_each(|(total, time)| *total += time);
        }
        Self::from_iter(totals)
    }

    /// Interpolates between the two nearest values.
    pub fn percentile(&self, percent: f64) -> f64 {
        let rank = (self.0.len() - 1) as f64 * percent / 100.0;
        let (below, above) = (self.0[rank.floor() as usize], self.0[rank.ceil() as usize]);
        below + (above - below) * rank.fract()
    }

    pub fn median(&self) -> f64 {
        self.percentile(50.0)
    }

    pub fn spread(&self) -> Spread {
        let [min, q1, median, q3, max] = [0.0, 25.0, 50.0, 75.0, 100.0].map(|p| self.percentile(p));
        Spread { min, q1, median, q3, max }
    }
}

/// The quartiles of some times, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    pub min: f64,
    pub q1: f64,
    pub median: f64,
    pub q3: f64,
    pub max: f64,
}

impl Spread {
    /// Half the distance between the quartiles, as a percentage of the median.
    pub fn percent(&self) -> f64 {
        50.0 * (self.q3 - self.q1) / self.median
    }

    /// Whether the middle halves of the two have a time in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.q1 <= other.q3 && other.q1 <= self.q3
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_moves_only_the_maximum() {
        let spread = Sample::from_iter([4.0, 900.0, 1.0, 2.0, 3.0]).spread();
        assert_eq!(spread, Spread { min: 1.0, q1: 2.0, median: 3.0, q3: 4.0, max: 900.0 });
        assert_eq!(spread.percent().round(), 33.0);
    }

    #[test]
    fn percentiles_interpolate() {
        assert_eq!(Sample::from_iter([10.0, 20.0]).percentile(75.0), 17.5);
        assert_eq!(Sample::from_iter([7.0]).percentile(99.0), 7.0);
    }

    #[test]
    fn a_round_sums_its_modules() {
        assert_eq!(Sample::of_rounds([&[1.0, 5.0][..], &[20.0, 10.0]]).0, [15.0, 21.0]);
    }
}
