//! Decorations come before their targets, so they wait in a chain per id.

use smallvec::SmallVec;

use super::Reader;
use crate::binary::{RawInst, ReadError};
use crate::grammar::{Context, Count, Enumeration, Kind, Op, Operand};
use crate::hash::HashSet;
use crate::ir::{Decoration, Decorations, Global, Membership, View};

/// Group decorations multiply, so their number after expansion needs a limit of its own.
const MOST_DECORATIONS: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Pending {
    /// Each decoration, with the one-based index of the previous one for the same target.
    chain: Vec<(Decoration, u32)>,
    scratch: Vec<u32>,
    pub forward_pointers: HashSet<Global>,
}

impl Pending {
    pub fn with_capacity(decorations: usize) -> Self {
        Self { chain: Vec::with_capacity(decorations), ..Self::default() }
    }
}

/// Whether a decoration is known, and has just the one integer that it takes, or none.
fn is_plain(decoration: &[u32]) -> bool {
    let Some((&kind, parameters)) = decoration.split_first() else { return false };
    matches!(
        (Enumeration::Decoration.find(kind).map(|entry| entry.operands), parameters),
        (Some([]), []) | (Some([Operand { kind: Kind::Integer, count: Count::One }]), [_])
    )
}

impl<'w> Reader<'w> {
    fn annotate(&mut self, target: u32, decoration: Decoration) {
        let latest = &mut self.ids.entry(target).annotation;
        self.annotations.chain.push((decoration, *latest));
        *latest = self.annotations.chain.len() as u32;
    }

    pub(super) fn decorate(&mut self, inst: &RawInst<'w>) -> Result<(), ReadError> {
        let has_member = !matches!(inst.op, Op::Decorate | Op::DecorateId | Op::DecorateString);
        if !inst.inputs.get(1 + usize::from(has_member)..).is_some_and(is_plain) {
            inst.walk(Context::None, |_, _| {})?;
        }
        let (target, rest) = inst.inputs.split_at(1 + usize::from(has_member));
        let mut decoration = Decoration {
            op: inst.op,
            member: target.get(1).copied(),
            kind: rest[0],
            parameters: match rest[1..] {
                [] => SmallVec::new(),
                [only] => SmallVec::from_buf_and_len([only, 0], 1),
                _ => SmallVec::from_slice(&rest[1..]),
            },
            group: None,
        };
        if decoration.takes_ids() {
            for parameter in &mut decoration.parameters {
                *parameter = self.promise(*parameter, inst).bits();
            }
        }
        let is_late = self.has_functions() && !self.ids.get(target[0]).value.is_none();
        if is_late {
            return Err(inst.malformed("decorations must come before the functions"));
        }
        self.annotate(target[0], decoration);
        // A group may be decorated after it is declared.
        let declared = self.ids.get(target[0]).value.global();
        if let Some(global) = declared.filter(|&global| self.module.globals.is_live(global)) {
            if self.module.globals.op(global) != Op::DecorationGroup {
                return Err(inst.malformed("decorations must come before the declarations"));
            }
            let decorations = self.take_decorations(target[0]);
            self.module.globals.set_decorations(global, decorations);
        }
        Ok(())
    }

    pub(super) fn decorate_through_group(&mut self, inst: &RawInst<'w>) -> Result<(), ReadError> {
        inst.walk(Context::None, |_, _| {})?;
        let group = self.ids.get(inst.inputs[0]).value;
        if self.module.globals.op(group) != Op::DecorationGroup {
            return Err(inst.malformed("its first operand is not a decoration group"));
        }
        let decorations = self.module.globals.decorations(group).to_vec();
        let targets = inst.inputs[1..].chunks(1 + usize::from(inst.op == Op::GroupMemberDecorate));
        for (target, place) in targets.zip(0..) {
            if self.annotations.chain.len() > MOST_DECORATIONS {
                return Err(inst.malformed(format!("over {MOST_DECORATIONS} decorations")));
            }
            for decoration in &decorations {
                let member = target.get(1).copied();
                let op = match (member, decoration.op) {
                    (None, op) => op,
                    (_, Op::DecorateId) => Op::MemberDecorateIdEXT,
                    (_, Op::DecorateString) => Op::MemberDecorateString,
                    _ => Op::MemberDecorate,
                };
                let group = group
                    .global()
                    .map(|group| Membership { listing: (inst.at as u32, place), group });
                self.annotate(target[0], Decoration { op, member, group, ..decoration.clone() });
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn take_decorations(&mut self, id: u32) -> Decorations {
        match self.ids.get(id).annotation {
            0 => Decorations::NONE,
            latest => self.intern_chain(latest),
        }
    }

    #[inline(never)]
    fn intern_chain(&mut self, latest: u32) -> Decorations {
        let Pending { chain, scratch, .. } = &mut self.annotations;
        scratch.clear();
        let mut link = latest;
        while link != 0 {
            scratch.push(link - 1);
            link = chain[link as usize - 1].1;
        }
        let in_order = scratch.iter().rev().map(|&index| chain[index as usize].0.clone());
        self.module.globals.intern_decorations(in_order)
    }
}
