//! The line of source that an instruction comes from, for messages. The module may be invalid.

use std::fmt;

use crate::binary::{self, RawInst};
use crate::grammar::{Class, ExtSet, Op, debug, decode_string};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
}

impl SourceLine {
    /// What `OpLine` or `DebugLine` says of the instruction at word `at`.
    pub fn of(words: &[u32], at: usize) -> Option<Self> {
        let all = || binary::instructions(words).map_while(Result::ok);
        // No `DebugLine` can come before a phi, which therefore takes the line of the code after it.
        let mut rest = all().skip_while(|inst| inst.at < at).peekable();
        let is_phi = rest.peek()?.op == Op::Phi;
        let at =
            rest.find(|inst| !is_phi || !matches!(inst.op, Op::Phi | Op::ExtInst | Op::Line))?.at;
        let before = || all().take_while(|inst| inst.at < at);
        let operands = |id: u32| Some(before().find(|inst| inst.result == id)?.inputs);
        let is_debug_import = |inst: &RawInst| {
            inst.op == Op::ExtInstImport
                && ExtSet::from_name(&decode_string(inst.inputs)) == ExtSet::ShaderDebugInfo
        };
        let debug_set = before().find(is_debug_import).map(|import| import.result);
        let changes_line = |inst: &RawInst| match (inst.op, inst.inputs) {
            (Op::ExtInst, &[set, debug::LINE | debug::NO_LINE, ..]) => Some(set) == debug_set,
            (op, _) => matches!(op.class(), Class::Line | Class::Label | Class::Terminator),
        };
        let marker = before().filter(changes_line).last()?;
        let (file, line) = match (marker.op, marker.inputs) {
            (Op::Line, &[file, line, _]) => (file, line),
            (Op::ExtInst, &[_, _, source, line, ..]) => {
                (*operands(source)?.get(2)?, *operands(line)?.first()?)
            }
            _ => return None,
        };
        let name = decode_string(operands(file)?);
        Some(Self { file: String::from_utf8_lossy(&name).replace(char::is_control, " "), line })
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
