//! The instructions in which two versions of a module differ.
//!
//! The writer numbers what passes have made in order, so one new instruction shifts the ids of all
//! later ones. The modules are therefore aligned without those ids, which pairs them. An aligned
//! instruction then differs only if one of its operands has gone to a value that is not its pair.

use std::hash::{Hash, Hasher};

use similar::DiffOp;
use similar::algorithms::{Capture, Compact, Replace, myers};

use crate::binary::RawInst;
use crate::grammar::{Class, Op};
use crate::hash::{HashMap, MixedFx};
use crate::sort::Sort;
use crate::text::with_id_operands;

/// Where the instructions start in each module, in words. Code comes before declarations, and
/// labels are left out.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Change {
    pub removed: Vec<usize>,
    pub added: Vec<usize>,
}

struct Line<'w> {
    inst: RawInst<'w>,
    ids: Vec<u32>,
    /// A hash of all but the ids that may have shifted.
    shape: u64,
    is_code: bool,
}

/// The ids below `kept_ids` mean the same in both modules.
pub fn changes(before: &[u32], after: &[u32], kept_ids: u32) -> Change {
    let [old, new] = [before, after].map(|words| lines(words, kept_ids));
    let shapes = |lines: &[Line]| lines.iter().map(|line| line.shape).collect::<Vec<_>>();
    let mut pairs = Vec::new();
    for op in diff(&shapes(&old), &shapes(&new)) {
        if let DiffOp::Equal { old_index, new_index, len } = op {
            pairs.extend((old_index..).zip(new_index..).take(len));
        }
    }
    let results = pairs.iter().map(|&(a, b)| (old[a].inst.result, new[b].inst.result));
    let forward: HashMap<u32, u32> = results.clone().collect();
    let backward: HashMap<u32, u32> = results.map(|(a, b)| (b, a)).collect();
    let is_pair = |(a, b): (&u32, &u32)| {
        forward.get(a).is_none_or(|it| it == b) && backward.get(b).is_none_or(|it| it == a)
    };
    pairs.retain(|&(a, b)| old[a].ids.iter().zip(&new[b].ids).all(is_pair));
    let (same_old, same_new): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    Change { removed: others(&old, &same_old), added: others(&new, &same_new) }
}

/// The crate's shorter call would have each of its algorithms compiled.
fn diff(old: &[u64], new: &[u64]) -> Vec<DiffOp> {
    let mut ops = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut ops, old, 0..old.len(), new, 0..new.len());
    ops.into_inner().into_inner().into_ops()
}

fn others(lines: &[Line], same: &[usize]) -> Vec<usize> {
    let differing =
        lines.iter().enumerate().filter(|(index, _)| same.binary_search(index).is_err());
    let differing = differing.filter(|(_, line)| line.inst.op != Op::Label);
    let mut found: Vec<_> = differing.map(|(_, line)| (!line.is_code, line.inst.at)).collect();
    found.stable_sort();
    found.into_iter().map(|(_, at)| at).collect()
}

/// Lines and names only follow the code, and are left out.
fn lines(words: &[u32], kept_ids: u32) -> Vec<Line<'_>> {
    let (mut lines, mut declarations, mut is_code) = (Vec::new(), HashMap::default(), false);
    for (inst, places) in with_id_operands(words) {
        is_code |= inst.op == Op::Function;
        if inst.op.class() == Class::Line || matches!(inst.op, Op::Name | Op::MemberName) {
            continue;
        }
        let known =
            |id: u32| if id < kept_ids { Some(id.into()) } else { declarations.get(&id).copied() };
        let mut hasher = MixedFx::default();
        (inst.op as u32, known(inst.result_type), known(inst.result)).hash(&mut hasher);
        for (place, &word) in inst.inputs.iter().enumerate() {
            let is_id = places.binary_search(&place).is_ok();
            if is_id { known(word) } else { Some(word.into()) }.hash(&mut hasher);
        }
        let shape = hasher.finish();
        if !is_code {
            declarations.insert(inst.result, shape);
        }
        let ids = places.iter().map(|&place| inst.inputs[place]).collect();
        lines.push(Line { inst, ids, shape, is_code });
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::instruction_text;

    #[test]
    fn ids_that_have_only_shifted_are_no_change() {
        let module = |code: &str| {
            let head =
                "%1 = OpTypeInt 32 0\n%2 = OpFunction %1 None %1\n%3 = OpFunctionParameter %1\n";
            crate::assemble(format!("{head}{code}")).unwrap()
        };
        let before = module(
            "%4 = OpNot %1 %3
             %5 = OpIAdd %1 %4 %3
             %6 = OpIMul %1 %5 %5
             %7 = OpISub %1 %6 %4",
        );
        let after = module(
            "%4 = OpNot %1 %3
             %5 = OpIMul %1 %4 %4
             %6 = OpISub %1 %5 %4",
        );
        let Change { removed, added } = changes(&before, &after, 4);
        let texts = |words, places: Vec<usize>| {
            places.into_iter().map(|at| instruction_text(words, at)).collect::<Vec<_>>()
        };
        assert_eq!(texts(&before, removed), ["%5 = OpIAdd %1 %4 %3", "%6 = OpIMul %1 %5 %5"]);
        assert_eq!(texts(&after, added), ["%5 = OpIMul %1 %4 %4"]);
    }
}
