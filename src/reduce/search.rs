//! Finds few parts that are enough, by binary reduction after Kalhauge and Palsberg.
//!
//! A binary search finds the shortest prefix of the parts that is enough, together with those known
//! to be needed. Its last part is needed, all after it can go, and the search starts again on those
//! before it. That takes a logarithmic number of tests for each part that stays. Needed parts come in
//! clusters, so each search gallops down from the top, by what the one before could drop.

use std::collections::VecDeque;

use crate::support::Failure;

/// The parts of one module, of which any can be left out. Earlier ones are preferred.
pub trait Parts {
    fn count(&self) -> usize;

    /// The module with only these parts, which need not be valid.
    fn build(&self, is_kept: &[bool]) -> Option<Vec<u32>>;
}

/// A selection of parts, and then those that may be asked about next, for a judge that works ahead.
pub type Selections<'a> = &'a mut dyn Iterator<Item = Vec<bool>>;

/// Says whether the first selection is enough.
type Judge<'a> = &'a mut dyn FnMut(Selections) -> Result<bool, Failure>;

/// Extends a selection until it is enough. If it `hopes_for_none`, it first tries adding no part.
pub fn complete(
    mut is_needed: Vec<bool>,
    hopes_for_none: bool,
    judge: Judge,
) -> Result<Vec<bool>, Failure> {
    let mut open: Vec<_> = (0..is_needed.len()).filter(|&part| !is_needed[part]).collect();
    let (mut has_shrunk, mut found, mut stride) = (false, 0u32, open.len());
    while !open.is_empty() {
        let selection = |length: usize| {
            let mut is_kept = is_needed.clone();
            open[..length].iter().for_each(|&part| is_kept[part] = true);
            is_kept
        };
        // The more parts have been needed, the less likely it is that no other is.
        let tries_none = if found == 0 { hopes_for_none } else { found.is_power_of_two() };
        let mut bounds = Bounds { least: 0, enough: open.len(), stride, tries_none };
        while let Some(length) = bounds.probe() {
            let is_enough = judge(&mut bounds.probes_ahead().map(selection))?;
            bounds = bounds.after(length, is_enough);
            has_shrunk |= is_enough;
        }
        // If just taking the module apart loses what matters, no selection will ever do.
        if !has_shrunk && !judge(&mut std::iter::once(selection(open.len())))? {
            return Ok(vec![true; is_needed.len()]);
        }
        stride = 1 + open.len() - bounds.enough;
        open.truncate(bounds.enough);
        open.pop().into_iter().for_each(|part| is_needed[part] = true);
        found += 1;
    }
    Ok(is_needed)
}

/// What is known of the length of the shortest prefix that is enough, and where to look next.
#[derive(Clone, Copy)]
struct Bounds {
    least: usize,
    enough: usize,
    stride: usize,
    tries_none: bool,
}

impl Bounds {
    fn probe(self) -> Option<usize> {
        let Self { least, enough, stride, tries_none } = self;
        let halfway = least.midpoint(enough).max(enough.saturating_sub(stride));
        (least < enough).then_some(if tries_none && least == 0 { 0 } else { halfway })
    }

    fn after(self, length: usize, is_enough: bool) -> Self {
        match is_enough {
            true => Self { enough: length, stride: self.stride.saturating_mul(4), ..self },
            false => Self { least: length + 1, ..self },
        }
    }

    /// The next probe, and then the tree of those that can follow it, level by level.
    fn probes_ahead(self) -> impl Iterator<Item = usize> {
        let mut pending = VecDeque::from([self]);
        std::iter::from_fn(move || {
            loop {
                let bounds = pending.pop_front()?;
                if let Some(length) = bounds.probe() {
                    pending.extend([false, true].map(|is_enough| bounds.after(length, is_enough)));
                    return Some(length);
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The parts that stay, and the number of tests.
    fn search(is_enough: impl Fn(&[bool]) -> bool) -> (Vec<usize>, u32) {
        let mut tests = 0;
        let mut judge = |selections: Selections| {
            tests += 1;
            Ok(is_enough(&selections.next().unwrap()))
        };
        let kept = complete(vec![false; 1000], true, &mut judge).unwrap();
        ((0..1000).filter(|&part| kept[part]).collect(), tests)
    }

    #[test]
    fn each_part_that_stays_costs_a_binary_search() {
        let (kept, tests) = search(|kept| kept[0] && kept[400] && (kept[700] || kept[999]));
        assert_eq!(kept, [0, 400, 700]);
        assert!(tests <= 3 * 12, "{tests}");
    }

    #[test]
    fn a_run_of_needed_parts_costs_about_one_test_each() {
        let (kept, tests) = search(|kept| kept[500..700].iter().all(|&it| it));
        assert_eq!(kept, (500..700).collect::<Vec<_>>());
        assert!(tests <= 250, "{tests}");
    }

    #[test]
    fn the_search_gives_up_if_even_all_parts_are_not_enough() {
        let (kept, tests) = search(|_| false);
        assert_eq!(kept.len(), 1000);
        assert!(tests <= 12, "{tests}");
    }
}
