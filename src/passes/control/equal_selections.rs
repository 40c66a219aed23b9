//! Value numbering across selections, as a function leaves them when it is inlined twice.
//!
//! Neither selection's arms dominate the other's, so ordinary numbering finds nothing. But the phi of
//! a selection is a function of its condition and of the values of its arms, as in gated SSA form.
//! Two phis are equal if those are, and the earlier can stand for the later.

use smallvec::SmallVec;

use super::phis_of;
use crate::analysis::{Cfg, Constructs, Dominators};
use crate::grammar::Op;
use crate::hash::{HashMap, HashSet};
use crate::ir::{Block, Editor, Local, Ref, View};
use crate::passes::Context;
use crate::passes::motion::is_timeless;

/// How many of the latest phis on one condition are tried.
const MOST_CANDIDATES: usize = 8;
/// How many pairs of instructions one comparison may look at.
const FUEL: usize = 256;

pub fn reuse_equal_selections(ed: &mut Editor, cx: &Context) {
    if ed.is_one_block() || !cx.features.is_shader() {
        return;
    }
    let (cfg, constructs, dominators) =
        (cx.cfg(ed).snapshot(), cx.constructs(ed).snapshot(), cx.dominators(ed).snapshot());
    let graphs = Graphs { cfg: &cfg, constructs: &constructs, dominators: &dominators };
    let mut seen: HashMap<Ref, SmallVec<[Local; 4]>> = HashMap::default();
    for &merge in cfg.order() {
        let Some(gate) = ed.has_phis(merge).then(|| graphs.gate(ed, merge)).flatten() else {
            continue;
        };
        let earlier = seen.entry(gate.condition).or_default();
        let (phis, before) = (phis_of(ed, merge), earlier.len());
        for phi in phis {
            let is_above = |&other: &Local| {
                ed.block_of(other).is_some_and(|it| dominators.dominates(it, merge))
            };
            let mut candidates =
                earlier[..before].iter().rev().take(MOST_CANDIDATES).copied().filter(is_above);
            match candidates.find(|&other| graphs.are_equal(ed, cx, other, phi)) {
                Some(other) if cx.may_rewrite() => ed.replace(phi, other),
                _ => earlier.push(phi),
            }
        }
    }
}

/// How a selection decides among the two predecessors of its merge.
struct Gate {
    condition: Ref,
    /// For a true and for a false condition.
    sides: [Block; 2],
}

struct Graphs<'a> {
    cfg: &'a Cfg,
    constructs: &'a Constructs,
    dominators: &'a Dominators,
}

impl Graphs<'_> {
    fn gate(&self, ed: &Editor, merge: Block) -> Option<Gate> {
        let header = self.constructs.merge_of(merge).filter(|&it| !ed.is_loop_header(it))?;
        let [condition, yes, no] = ed.defined_by(ed.terminator(header), Op::BranchConditional)?;
        let &[a, b] = self.cfg.predecessors(merge) else { return None };
        let leads_to = |target: Ref, side: Block| match target.block() {
            Some(arm) if arm == merge => side == header,
            Some(arm) => {
                self.cfg.sole_predecessor(arm) == Some(header)
                    && self.dominators.dominates(arm, side)
            }
            None => false,
        };
        let sides =
            [[a, b], [b, a]].into_iter().find(|&[a, b]| leads_to(yes, a) && leads_to(no, b))?;
        (yes != no).then_some(Gate { condition, sides })
    }

    /// What a value is a function of, if that is known.
    fn inputs(&self, ed: &Editor, cx: &Context, inst: Local) -> Option<SmallVec<[Ref; 4]>> {
        if ed.op(inst) != Op::Phi {
            let is_function = is_timeless(ed, cx, inst) && ed.op(inst) != Op::Undef;
            return is_function.then(|| ed.local(inst).resolved_args().collect());
        }
        let Gate { condition, sides } = self.gate(ed, ed.block_of(inst)?)?;
        let from = |side| ed.incoming_from(inst, side);
        [Some(condition), from(sides[0]), from(sides[1])].into_iter().collect()
    }

    fn are_equal(&self, ed: &Editor, cx: &Context, a: Local, b: Local) -> bool {
        let outline = |inst| {
            let it = ed.local(inst);
            (it.op, ed.type_of(inst), it.literals(), it.decorations, it.arg_count())
        };
        let mut pending = SmallVec::<[(Ref, Ref); 16]>::from_elem((a.into(), b.into()), 1);
        let mut compared = HashSet::default();
        while let Some((a, b)) = pending.pop() {
            let (Some(a), Some(b)) = (a.local(), b.local()) else { return false };
            if outline(a) != outline(b) || compared.len() == FUEL {
                return false;
            }
            if compared.insert((a, b)) {
                let Some((xs, ys)) = self.inputs(ed, cx, a).zip(self.inputs(ed, cx, b)) else {
                    return false;
                };
                pending.extend(xs.into_iter().zip(ys).filter(|(x, y)| x != y));
            }
        }
        true
    }
}
