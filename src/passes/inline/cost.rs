//! What inlined code costs, and how much of it a module may have.

use std::iter::Sum;
use std::ops::Add;

use crate::grammar::limits::{MAX_ID_BOUND, MAX_LOCAL_VARIABLES};
use crate::ir::{Function, Module};

/// Sums saturate, since a call tree can be exponential.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// See [`Function::size`] and [`Function::bulk`].
    pub size: usize,
    bulk: usize,
    variables: usize,
}

impl Cost {
    pub fn of(f: &Function) -> Self {
        Self { size: f.size(), bulk: f.bulk(), variables: f.variables().count() }
    }

    /// The most code that inlining leaves when it is asked for by name, or is needed. Half of all
    /// ids remain for labels and globals.
    pub fn hard_limit(module: &Module) -> Self {
        let bulk: usize = module.functions.iter().map(Function::bulk).sum();
        Self {
            size: MAX_ID_BOUND as usize / 2,
            bulk: (1 << 19) + 16 * bulk,
            variables: MAX_LOCAL_VARIABLES,
        }
    }

    /// The most code that inlining leaves under `-O`.
    pub fn soft_limit(module: &Module) -> Self {
        let hard = Self::hard_limit(module);
        Self { size: hard.size.min((1 << 18) + 3 * module.code_size()), ..hard }
    }

    pub fn is_within(self, limit: Self) -> bool {
        self.size <= limit.size && self.bulk <= limit.bulk && self.variables <= limit.variables
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            size: self.size.saturating_add(other.size),
            bulk: self.bulk.saturating_add(other.bulk),
            variables: self.variables.saturating_add(other.variables),
        }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), Self::add)
    }
}
