//! Whether the places that debug instructions name lie within the embedded source text.

use crate::binary::RawInst;
use crate::grammar::spirv::NonsemanticShaderDebuginfo100Op as DebugOp;
use crate::hash::HashMap;
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::Id;

/// The lengths of the lines of each source whose text is embedded.
#[derive(Default)]
pub struct Sources {
    lines: HashMap<Id, Vec<u32>>,
    /// The source that a `DebugSourceContinued` adds to.
    latest: Id,
}

impl Sources {
    /// Notes the text of a source, or checks that a place lies within its text.
    pub fn check(&mut self, module: &Module, inst: &RawInst) -> Check {
        use DebugOp::*;
        match (DebugOp::from_u32(inst.inputs[1]), &inst.inputs[2..]) {
            (Some(DebugSource), operands) => {
                self.latest = inst.result;
                operands.iter().skip(1).for_each(|&text| self.append(module, text));
                Ok(())
            }
            (Some(DebugSourceContinued), &[text, ..]) => {
                self.append(module, text);
                Ok(())
            }
            (Some(DebugLine), &[source, first, last, from, to, ..]) => {
                let [first, last, from, to] = [first, last, from, to].map(|id| module.integer(id));
                ensure!(first != Some(0), "DebugLine: lines are counted from 1");
                ensure!(
                    first.zip(last).is_none_or(|(a, b)| a <= b),
                    "DebugLine: it ends before it starts"
                );
                let is_ordered = first != last || from.zip(to).is_none_or(|(a, b)| a <= b);
                ensure!(is_ordered, "DebugLine: it ends before it starts");
                self.expect_place(source, last, to)
            }
            (Some(DebugLexicalBlock), &[source, line, column, ..])
            | (
                Some(DebugTypeMember | DebugTypeComposite | DebugTypedef),
                &[_, _, source, line, column, ..],
            )
            | (
                Some(DebugFunction | DebugLocalVariable | DebugGlobalVariable),
                &[_, _, source, line, column, ..],
            ) => self.expect_place(source, module.integer(line), module.integer(column)),
            _ => Ok(()),
        }
    }

    fn append(&mut self, module: &Module, text: Id) {
        let lines = self.lines.entry(self.latest).or_insert_with(|| vec![0]);
        let mut length = lines.pop().unwrap_or(0);
        for word in module.inputs(text) {
            for byte in word.to_le_bytes() {
                match byte {
                    0 => {}
                    b'\n' => lines.push(std::mem::take(&mut length)),
                    _ => length += 1,
                }
            }
        }
        lines.push(length);
    }

    fn expect_place(&self, source: Id, line: Option<i64>, column: Option<i64>) -> Check {
        let (Some(lines), Some(line @ 1..)) = (self.lines.get(&source), line) else {
            return Ok(());
        };
        let Some(&length) = lines.get(line as usize - 1) else {
            fail!("line {line} is past the {} lines of the source %{source}", lines.len());
        };
        // A place may be just after the last character.
        let is_within = column.is_none_or(|column| column <= i64::from(length) + 1);
        ensure!(is_within, "the column is past the end of line {line} of the source %{source}");
        Ok(())
    }
}
