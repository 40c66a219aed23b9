//! Lays out the lines of a disassembly: indentation, the order of blocks, headings and comments.

use super::DisassembleOptions;
use super::blocks::Blocks;
use super::disassembler::Style;
use crate::grammar::Op;
use crate::hash::HashMap;

/// Opcodes line up in this column.
const INDENT: usize = 15;
/// Comments start at the first column, and move right with their neighbours as far as the last.
const COMMENT_COLUMNS: [usize; 2] = [52, 120];

/// One instruction.
#[derive(Default)]
pub struct Line {
    /// The index of its first word.
    pub at: usize,
    /// `None` if the instruction is unknown.
    pub op: Option<Op>,
    /// Zero if it has none, and then the name is empty.
    pub result: u32,
    pub result_name: String,
    /// Its id operands, without the result type.
    pub ids: Vec<u32>,
    /// All that follows `=`.
    pub text: String,
    /// The characters of `text` that take up room, which escape sequences do not.
    pub width: usize,
    /// What an `OpDecorate` says of its target.
    pub decoration: Option<String>,
    pub depth: usize,
}

impl Line {
    pub fn is(&self, op: Op) -> bool {
        self.op == Some(op)
    }

    /// The heading of the part of a module that such an instruction opens.
    fn heading(&self) -> Option<&'static str> {
        use Op::*;
        match self.op? {
            String | Source | SourceExtension | Name | MemberName | ModuleProcessed => {
                Some("Debug Information")
            }
            Decorate | DecorateId | DecorateString | MemberDecorate | MemberDecorateString
            | DecorationGroup => Some("Annotations"),
            op if op.is_type() => Some("Types, variables and constants"),
            _ => None,
        }
    }
}

pub fn lay_out(mut lines: Vec<Line>, options: &DisassembleOptions, out: &mut String) {
    if options.nests || options.reorders_blocks {
        for function in lines.split_mut(|line| line.is(Op::FunctionEnd)) {
            let first = function.iter().position(|line| line.is(Op::Label));
            let Some(body) = first.map(|first| &mut function[first..]) else { continue };
            let blocks = Blocks::of(body);
            if options.nests {
                blocks.nest(body);
            }
            if options.reorders_blocks {
                blocks.reorder(body);
            }
        }
    }
    let indent = if options.no_indent { 0 } else { INDENT };
    let (decorations, headings) = (HashMap::default(), Vec::new());
    let mut page = Page { options, out, indent, decorations, headings, comment_column: 0 };
    lines.iter().for_each(|line| page.write(line));
}

struct Page<'a> {
    options: &'a DisassembleOptions,
    out: &'a mut String,
    indent: usize,
    /// Those met so far, by their target.
    decorations: HashMap<u32, Vec<&'a str>>,
    /// Those written so far.
    headings: Vec<&'static str>,
    comment_column: usize,
}

impl<'a> Page<'a> {
    fn write(&mut self, line: &'a Line) {
        if self.options.comments {
            self.write_heading(line);
        }
        if self.options.nests && line.is(Op::Label) {
            self.out.push('\n');
        }
        let lead = if line.result_name.is_empty() { 0 } else { line.result_name.len() + 3 };
        self.pad(self.indent.saturating_sub(lead));
        if lead > 0 {
            self.out.push_str(&Style::Result.paint(&line.result_name, self.options.color));
            self.out.push_str(" = ");
        }
        self.pad(2 * line.depth);
        self.out.push_str(&line.text);

        let remarks = self.remarks(line);
        if remarks.is_empty() {
            self.comment_column = 0;
        } else {
            let width = lead.max(self.indent) + 2 * line.depth + line.width;
            let [first, last] = COMMENT_COLUMNS;
            let wanted = (width + 2).next_multiple_of(4).clamp(first, last);
            self.comment_column = self.comment_column.max(wanted);
            self.pad(self.comment_column.saturating_sub(width).max(1));
            self.write_comment(&remarks.join(", "));
        }
        self.out.push('\n');
    }

    fn pad(&mut self, spaces: usize) {
        self.out.extend(std::iter::repeat_n(' ', spaces));
    }

    /// A line break in a module's string must not end the comment.
    fn write_comment(&mut self, text: &str) {
        let comment = format!("; {}", text.replace(char::is_control, " "));
        self.out.push_str(&Style::Comment.paint(&comment, self.options.color));
    }

    fn write_heading(&mut self, line: &Line) {
        let heading = match line.heading() {
            Some(heading) if !self.headings.contains(&heading) => {
                self.headings.push(heading);
                heading.to_owned()
            }
            _ if line.is(Op::Function) => format!("Function {}", &line.result_name[1..]),
            _ => return,
        };
        self.out.push('\n');
        self.pad(self.indent);
        self.write_comment(&heading);
        self.out.push('\n');
    }

    fn remarks(&mut self, line: &'a Line) -> Vec<String> {
        let mut remarks =
            Vec::from_iter(self.options.offsets.then(|| format!("{:#010x}", 4 * line.at)));
        if self.options.comments {
            match (&line.ids[..], &line.decoration) {
                (&[target, ..], Some(text)) => {
                    self.decorations.entry(target).or_default().push(text)
                }
                (&[target], _) if line.is(Op::Name) => remarks.push(format!("id %{target}")),
                _ => {}
            }
            let own = self.decorations.remove(&line.result).unwrap_or_default();
            remarks.extend(own.into_iter().map(str::to_owned));
        }
        remarks
    }
}
