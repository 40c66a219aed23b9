//! `OpName` and `OpMemberName`. A name keeps nothing alive, and is written only if its target is.

use std::ops::Range;

use super::Global;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameTarget {
    Global(Global),
    Member(Global, u32),
    /// Whichever instruction or block ends up with this id of the input.
    Local(u32),
}

#[derive(Clone, Debug)]
pub struct Name {
    pub target: NameTarget,
    text: Range<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Names {
    names: Vec<Name>,
    text: Vec<u32>,
}

impl Names {
    /// Makes an empty list with room for `count` names, whose words are all in `text`.
    pub fn within(text: &[u32], count: usize) -> Self {
        Self { names: Vec::with_capacity(count), text: text.into() }
    }

    /// Adds a name by where its words are in the text so far.
    #[inline]
    pub fn add_range(&mut self, target: NameTarget, text: Range<u32>) {
        self.names.push(Name { target, text });
    }

    /// Each target with the words of its name.
    pub fn iter(&self) -> impl Iterator<Item = (NameTarget, &[u32])> {
        let text = |name: &Name| &self.text[name.text.start as usize..name.text.end as usize];
        self.names.iter().map(move |name| (name.target, text(name)))
    }

    pub(super) fn add(&mut self, target: NameTarget, text: &[u32]) {
        let start = self.text.len() as u32;
        self.text.extend_from_slice(text);
        self.add_range(target, start..self.text.len() as u32);
    }

    /// Moves or drops each name, and returns whether any changed.
    pub(super) fn retarget(
        &mut self,
        mut map: impl FnMut(NameTarget) -> Option<NameTarget>,
    ) -> bool {
        let mut differs = false;
        self.names.retain_mut(|name| {
            let target = map(name.target);
            differs |= target != Some(name.target);
            target.map(|target| name.target = target).is_some()
        });
        differs
    }
}
