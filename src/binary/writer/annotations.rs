//! Writes the names and decorations of what was written.

use super::Writer;
use crate::grammar::Op;
use crate::ir::{Decoration, Decorations, Membership, NameTarget, Section, View};
use crate::sort::Sort;

#[derive(Default)]
pub(super) struct Annotations {
    /// The id and decorations of each decorated instruction written so far.
    pub targets: Vec<(u32, Decorations)>,
}

impl Writer<'_> {
    pub(super) fn names(&mut self) {
        let globals = &self.module.globals;
        for group in globals.section(Section::DecorationGroups) {
            self.id(group.into(), Op::DecorationGroup);
        }
        for (target, text) in globals.names().iter() {
            let (id, member) = match target {
                NameTarget::Global(global) => (self.ids.written_global(global), None),
                NameTarget::Member(ty, member) => (self.ids.written_global(ty), Some(member)),
                NameTarget::Local(original) => (self.ids.replacement(original), None),
            };
            if let Some(id) = id {
                let op = if member.is_some() { Op::MemberName } else { Op::Name };
                self.raw(op, &[&[id], member.as_slice(), text]);
            }
        }
    }

    pub(super) fn decorations(&mut self) {
        let globals = &self.module.globals;
        let mut memberships: Vec<(Membership, Option<u32>, u32)> = Vec::new();
        for (target, set) in std::mem::take(&mut self.annotations.targets) {
            for decoration in globals.decoration_sets().get(set) {
                match decoration.group.filter(|membership| globals.is_live(membership.group)) {
                    Some(membership) => memberships.push((membership, decoration.member, target)),
                    None => self.decoration(target, decoration),
                }
            }
        }
        for group in globals.section(Section::DecorationGroups) {
            let id = self.id(group.into(), Op::DecorationGroup);
            globals
                .decorations(group)
                .iter()
                .for_each(|decoration| self.decoration(id, decoration));
            self.raw(Op::DecorationGroup, &[&[id]]);
        }
        memberships.stable_sort();
        memberships.dedup();
        for run in memberships.chunk_by(|a, b| a.0.listing.0 == b.0.listing.0) {
            let (Membership { group, .. }, member, _) = run[0];
            let op = if member.is_some() { Op::GroupMemberDecorate } else { Op::GroupDecorate };
            let targets = run.iter().flat_map(|&(_, member, id)| [id].into_iter().chain(member));
            let group = self.id(group.into(), op);
            self.raw(op, &[&[group], &targets.collect::<Vec<_>>()]);
        }
    }

    fn decoration(&mut self, target: u32, decoration: &Decoration) {
        let &Decoration { op, member, kind, ref parameters, .. } = decoration;
        let ids: Vec<u32>;
        let parameters = if decoration.takes_ids() {
            ids = decoration.refs().take(parameters.len()).map(|id| self.id(id, op)).collect();
            &ids[..]
        } else {
            parameters
        };
        self.raw(op, &[&[target], member.as_slice(), &[kind], parameters]);
    }
}
