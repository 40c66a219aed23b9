//! Finds few parts that are enough, by binary reduction after Kalhauge and Palsberg.
//!
//! The open parts are put in order, and a binary search finds the shortest prefix that is enough
//! together with the parts known to be needed. Its last part is needed, all after it can go, and the
//! search starts again on those before it. That takes a logarithmic number of tests for each part
//! that stays, and none for those that go.

use std::collections::VecDeque;

use crate::support::Failure;

/// The parts of one module, of which any can be left out.
pub trait Parts {
    fn count(&self) -> usize;

    /// The module with only these parts, which need not be valid.
    fn build(&self, is_kept: &[bool]) -> Option<Vec<u32>>;

    /// Puts the parts that are likely to be needed first. Returns the lengths of the prefixes that
    /// are worth a try before halving, in ascending order.
    fn order(&self, _needed: &[usize], _open: &mut [usize]) -> Vec<usize> {
        vec![0]
    }
}

/// Says whether the first selection of parts is enough. The others are those that may be asked about
/// next, for a judge that can work ahead.
pub type Judge<'a> =
    &'a mut dyn FnMut(&mut dyn Iterator<Item = Vec<bool>>) -> Result<bool, Failure>;

/// Extends a selection until it is enough.
pub fn complete(
    parts: &dyn Parts,
    mut is_needed: Vec<bool>,
    judge: Judge,
) -> Result<Vec<bool>, Failure> {
    let (mut needed, mut open): (Vec<_>, Vec<_>) =
        (0..parts.count()).partition(|&it| is_needed[it]);
    let mut has_shrunk = false;
    while !open.is_empty() {
        let guesses = parts.order(&needed, &mut open);
        let selection = |length: usize| {
            let mut is_kept = is_needed.clone();
            open[..length].iter().for_each(|&part| is_kept[part] = true);
            is_kept
        };
        let mut bounds = Bounds { least: 0, enough: open.len() };
        while let Some(length) = bounds.probe(&guesses) {
            let is_enough = judge(&mut bounds.probes_ahead(&guesses).map(selection))?;
            bounds = bounds.after(length, is_enough);
            has_shrunk |= is_enough;
        }
        // If just taking the module apart loses what matters, no selection will ever do.
        if !has_shrunk && !judge(&mut std::iter::once(selection(open.len())))? {
            return Ok(vec![true; parts.count()]);
        }
        open.truncate(bounds.enough);
        if let Some(part) = open.pop() {
            is_needed[part] = true;
            needed.push(part);
        }
    }
    Ok(is_needed)
}

/// What is known of the length of the shortest prefix that is enough.
#[derive(Clone, Copy)]
struct Bounds {
    least: usize,
    enough: usize,
}

impl Bounds {
    fn probe(self, guesses: &[usize]) -> Option<usize> {
        let open = self.least..self.enough;
        let guess = guesses.iter().copied().find(|guess| open.contains(guess));
        guess.or((!open.is_empty()).then(|| self.least.midpoint(self.enough)))
    }

    fn after(self, length: usize, is_enough: bool) -> Self {
        if is_enough { Self { enough: length, ..self } } else { Self { least: length + 1, ..self } }
    }

    /// The next probe, and then the tree of those that can follow it, level by level.
    fn probes_ahead(self, guesses: &[usize]) -> impl Iterator<Item = usize> {
        let mut pending = VecDeque::from([self]);
        std::iter::from_fn(move || {
            loop {
                let bounds = pending.pop_front()?;
                if let Some(length) = bounds.probe(guesses) {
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

    struct Numbers;

    impl Parts for Numbers {
        fn count(&self) -> usize {
            1000
        }

        fn build(&self, _: &[bool]) -> Option<Vec<u32>> {
            None
        }
    }

    /// The parts that stay, and the number of tests.
    fn search(is_enough: impl Fn(&[bool]) -> bool) -> (Vec<usize>, u32) {
        let mut tests = 0;
        let mut judge = |selections: &mut dyn Iterator<Item = Vec<bool>>| {
            tests += 1;
            Ok(is_enough(&selections.next().unwrap()))
        };
        let kept = complete(&Numbers, vec![false; 1000], &mut judge).unwrap();
        ((0..1000).filter(|&part| kept[part]).collect(), tests)
    }

    #[test]
    fn each_part_that_stays_costs_a_binary_search() {
        let (kept, tests) = search(|kept| kept[0] && kept[400] && (kept[700] || kept[999]));
        assert_eq!(kept, [0, 400, 700]);
        assert!(tests <= 3 * 11, "{tests}");
    }

    #[test]
    fn the_search_gives_up_if_even_all_parts_are_not_enough() {
        let (kept, tests) = search(|_| false);
        assert_eq!(kept.len(), 1000);
        assert!(tests <= 12, "{tests}");
    }
}
