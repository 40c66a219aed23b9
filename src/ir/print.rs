//! The IR as text, for errors and for debugging a pass.
//!
//! What the input had is named by its id there, such as `%12`. What a pass has made has none, and is
//! named by its handle: `%local7`, `%global3` or `%block2`. Literals follow the arguments.

use super::refs::Handle;
use super::{Block, Editor, Ref, View};

impl Editor<'_> {
    pub fn name_of(&self, value: impl Into<Ref>) -> String {
        let value = value.into();
        let (kind, index, id) = match (value.local(), value.global(), value.block()) {
            (Some(local), ..) => ("local", local.index(), self.local(local).id),
            (_, Some(global), _) => ("global", global.index(), self.inst(global).id),
            (.., Some(block)) => ("block", block.index(), self.label_id(block)),
            _ => return "%none".to_owned(),
        };
        if id == 0 { format!("%{kind}{index}") } else { format!("%{id}") }
    }

    /// One instruction, with its operands as they are stored.
    pub fn text_of(&self, value: impl Into<Ref>) -> String {
        let value = value.into();
        if !self.is_live(value) {
            return format!("{} (deleted)", self.name_of(value));
        }
        let inst = self.inst(value);
        let mut words = Vec::new();
        words.extend(inst.op.has_result().then(|| format!("{} =", self.name_of(value))));
        words.push(format!("Op{}", inst.op.name()));
        words.extend(inst.op.has_type().then(|| self.name_of(self.type_of(value))));
        words.extend(inst.stored_args().iter().map(|&arg| self.name_of(arg)));
        words.extend(inst.literals().iter().map(u32::to_string));
        words.join(" ")
    }

    /// A block's label and what its merge names, and then its instructions, one on each line.
    pub fn listing_of(&self, block: Block) -> String {
        let mut header = format!("{}:", self.name_of(block));
        if let Some(merge) = self.merge(block) {
            header += &format!(" merge {}", self.name_of(merge.block));
            header
                .extend(merge.continue_target.map(|it| format!(" continue {}", self.name_of(it))));
        }
        let lines = self.insts_with_debug(block).map(|inst| format!("    {}", self.text_of(inst)));
        [header].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
    }
}
