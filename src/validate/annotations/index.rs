//! The decorations of each id and member, for the checks that follow.

use crate::grammar::spirv::{BuiltIn, Decoration, LinkageType};
use crate::hash::{HashMap, HashSet};
use crate::validate::error::Check;
use crate::validate::ty::Id;

/// In place of a member's index, for a decoration of the target itself.
pub const WHOLE: u32 = u32::MAX;
/// In place of a member's index, for the number of members that have a decoration.
const COUNT: u32 = u32::MAX - 1;

/// One decoration of one target or member.
#[derive(Clone, Copy)]
pub struct Applied<'w> {
    /// Where the instruction that applies it starts.
    pub at: usize,
    pub target: Id,
    pub member: u32,
    pub decoration: Decoration,
    pub parameters: &'w [u32],
}

impl Applied<'_> {
    /// The last parameter, which is mostly the only one, or zero if there is none.
    pub fn value(&self) -> u32 {
        self.parameters.last().copied().unwrap_or(0)
    }

    pub fn is_member(&self) -> bool {
        self.member != WHOLE
    }

    pub fn names_workgroup_size(&self) -> bool {
        self.decoration == Decoration::BuiltIn && self.value() == BuiltIn::WorkgroupSize as u32
    }
}

#[derive(Default)]
pub struct Decorations<'w> {
    /// The object with the `WorkgroupSize` built-in, which overrides the execution modes.
    pub workgroup_size: Option<Id>,
    pub linked: HashSet<Id>,
    /// In the module's order, with each group spelled out for its targets. Only in full mode.
    pub applied: Vec<Applied<'w>>,
    /// The value of each decoration, by target, member and decoration.
    values: HashMap<(Id, u32, u32), u32>,
}

impl<'w> Decorations<'w> {
    pub fn with_capacity(capacity: usize) -> Self {
        let mut decorations = Self::default();
        decorations.values.reserve(capacity);
        decorations
    }

    pub fn of_member(&self, target: Id, member: u32, decoration: Decoration) -> Option<u32> {
        self.values.get(&(target, member, decoration as u32)).copied()
    }

    pub fn value(&self, target: Id, decoration: Decoration) -> Option<u32> {
        self.of_member(target, WHOLE, decoration)
    }

    pub fn has(&self, target: Id, decoration: Decoration) -> bool {
        self.value(target, decoration).is_some()
    }

    pub fn is_block(&self, target: Id) -> bool {
        self.has(target, Decoration::Block) || self.has(target, Decoration::BufferBlock)
    }

    pub fn has_stride(&self, target: Id) -> bool {
        self.has(target, Decoration::ArrayStride) || self.has(target, Decoration::ArrayStrideIdEXT)
    }

    pub fn is_imported(&self, target: Id) -> bool {
        self.value(target, Decoration::LinkageAttributes) == Some(LinkageType::Import as u32)
    }

    /// How many members of the struct have the decoration. Only in full mode.
    pub fn members_with(&self, target: Id, decoration: Decoration) -> usize {
        self.of_member(target, COUNT, decoration).unwrap_or(0) as usize
    }

    /// Adds a decoration that may be neither repeated nor paired with its rival.
    #[inline]
    pub(super) fn add_once(&mut self, applied: &Applied) -> Check {
        use Decoration::*;
        let Applied { target, member, decoration, .. } = *applied;
        let mut rival = None;
        match decoration {
            BuiltIn if applied.names_workgroup_size() => self.workgroup_size = Some(target),
            LinkageAttributes => self.linked.extend([target]),
            Block => rival = Some(BufferBlock),
            BufferBlock => rival = Some(Block),
            RowMajor => rival = Some(ColMajor),
            ColMajor => rival = Some(RowMajor),
            Restrict => rival = Some(Aliased),
            Aliased => rival = Some(Restrict),
            _ => {}
        }
        ensure!(self.add(applied), "this target is already decorated {decoration:?}");
        if let Some(rival) = rival {
            ensure!(
                self.of_member(target, member, rival).is_none(),
                "{decoration:?} and {rival:?} exclude each other"
            );
        }
        Ok(())
    }

    /// Returns whether the decoration is new to its target.
    #[inline]
    pub(super) fn add(&mut self, applied: &Applied) -> bool {
        let key = (applied.target, applied.member, applied.decoration as u32);
        self.values.insert(key, applied.value()).is_none()
    }

    /// Keeps an added decoration for the rules of full mode.
    pub(super) fn list(&mut self, applied: Applied<'w>) {
        if applied.is_member() {
            *self.values.entry((applied.target, COUNT, applied.decoration as u32)).or_default() +=
                1;
        }
        self.applied.push(applied);
    }
}
