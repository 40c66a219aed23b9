//! Words to text.

use std::borrow::Cow;

use super::IdNames;
use super::listing::{Line, lay_out};
use super::names::Names;
use super::number::NumberType;
use super::scope::Scope;
use crate::binary::{self, HEADER_WORDS, Header, RawInst, ReadError};
use crate::grammar::{Context, Enumeration, Kind, Op, decode_string, encode_string};

#[derive(Clone, Debug, Default)]
pub struct DisassembleOptions {
    /// Whether to print numbers in place of friendly names.
    pub raw_ids: bool,
    /// Whether to leave out the comments that show the header.
    pub no_header: bool,
    /// Whether each line starts at the margin, so that opcodes do not line up.
    pub no_indent: bool,
    /// Whether to indent blocks by their nesting.
    pub nests: bool,
    /// Whether to list blocks in the order of the structured control flow.
    pub reorders_blocks: bool,
    /// Whether to add headings, and to show each id's decorations where it is defined.
    pub comments: bool,
    /// Whether to show where each instruction starts, in bytes.
    pub offsets: bool,
    /// Whether to color the text with a terminal's escape sequences.
    pub color: bool,
    /// Whether to print what the grammar lacks as `OpUnknown`, and not to fail.
    pub prints_unknown: bool,
    /// Names that take the place of the friendly ones, as [`super::assemble_named`] returns them.
    pub names: IdNames,
}

/// The value is the terminal's code for the color.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Plain,
    Number = 31,
    String = 32,
    Id = 33,
    Result = 34,
    Comment = 90,
}

impl Style {
    fn of(kind: Kind) -> Self {
        match kind {
            Kind::Id => Self::Id,
            Kind::String => Self::String,
            Kind::Enum(_) | Kind::ExtInst | Kind::SpecOp => Self::Plain,
            _ => Self::Number,
        }
    }

    pub(super) fn paint(self, text: &str, has_color: bool) -> Cow<'_, str> {
        match has_color && self != Self::Plain {
            true => format!("\x1b[{}m{text}\x1b[0m", self as u8).into(),
            false => text.into(),
        }
    }
}

/// The text of a module of either byte order.
pub fn disassemble(words: &[u32], options: &DisassembleOptions) -> Result<String, ReadError> {
    let words = binary::native_order(words);
    let Header { version, generator, bound } = Header::read(&words)?;
    let mut text = String::new();
    if !options.no_header {
        let (tool, release, schema) = (generator >> 16, generator & 0xffff, words[4]);
        text = format!(
            "; SPIR-V\n; Version: {version}\n; Generator: {tool}; {release}\n; Bound: {bound}\n\
             ; Schema: {schema}\n"
        );
    }
    let mut printer = Printer::new(&words, options);
    // A literal is spelled by the types declared before it, because the assembler knows no others.
    printer.scope = Scope::default();
    let (mut lines, mut at) = (Vec::new(), HEADER_WORDS);
    while let Some(&first) = words.get(at) {
        let (mut line, end) = (Line { at, ..Line::default() }, at + (first >> 16) as usize);
        let printed = RawInst::read(&words, at).and_then(|(inst, _)| {
            printer.print(&inst, &mut line).map(|()| printer.scope.record(&inst))
        });
        match printed {
            Err(error) if error.is_unknown() && options.prints_unknown => {
                line = unknown(at, &words[at..end]);
            }
            printed => printed?,
        }
        lines.push(line);
        at = end;
    }
    lay_out(lines, options, &mut text);
    Ok(text)
}

fn unknown(at: usize, words: &[u32]) -> Line {
    let mut text = format!("OpUnknown({}, {})", words[0] & 0xffff, words.len());
    text.extend(words[1..].iter().map(|word| format!(" {word}")));
    Line { at, width: text.len(), text, ..Line::default() }
}

/// The instruction at word `at` of a module in native byte order, short and on one line, for a
/// message. It shows as much as can be read, and ids by number, as the rest of a message does.
pub fn instruction_text(words: &[u32], at: usize) -> String {
    one_line(words, at, &DisassembleOptions { raw_ids: true, ..Default::default() })
}

/// As [`instruction_text`], with the names that a disassembly gives ids.
#[cfg(feature = "cli")]
pub fn named_instruction_text(words: &[u32], at: usize) -> String {
    one_line(words, at, &DisassembleOptions::default())
}

fn one_line(words: &[u32], at: usize, options: &DisassembleOptions) -> String {
    const MAX_CHARS: usize = 400;
    let mut text;
    match RawInst::read(words, at) {
        Ok((inst, _)) => {
            let mut line = Line::default();
            let mut printer = Printer::new(words, options);
            binary::instructions(words).flatten().for_each(|inst| printer.scope.record(&inst));
            let printed = printer.print(&inst, &mut line);
            let equals = if inst.op.has_result() { " = " } else { "" };
            let rest = if printed.is_ok() { "" } else { " ..." };
            text = [&line.result_name, equals, &line.text, rest].concat();
        }
        Err(_) => text = words.get(at).map_or("the end of the module".into(), |&word| raw(word)),
    }
    if let Some((end, _)) = text.char_indices().nth(MAX_CHARS) {
        text.replace_range(end.., "...");
    }
    text.replace(char::is_control, " ")
}

/// The text of each instruction in the functions of a module in native byte order, with friendly
/// names, by the index of its first word.
#[cfg(feature = "cli")]
pub fn instruction_texts(words: &[u32]) -> crate::hash::HashMap<usize, String> {
    let printer = Printer::new(words, &DisassembleOptions::default());
    let text = |inst: RawInst| {
        let mut line = Line::default();
        printer.print(&inst, &mut line).ok()?;
        let equals = if inst.op.has_result() { " = " } else { "" };
        Some((inst.at, [&line.result_name, equals, &line.text].concat()))
    };
    let code = binary::instructions(words).flatten().skip_while(|inst| inst.op != Op::Function);
    code.filter_map(text).collect()
}

struct Printer {
    names: Names,
    scope: Scope,
    has_color: bool,
}

impl Printer {
    /// Learns from the instructions that can be read.
    fn new(words: &[u32], options: &DisassembleOptions) -> Self {
        let (mut names, mut scope) = (Names::starting_with(&options.names), Scope::default());
        for inst in binary::instructions(words).flatten().take_while(|_| !options.raw_ids) {
            scope.record(&inst);
            names.record(&inst, &scope);
        }
        Self { names, scope, has_color: options.color }
    }

    /// Fills in the line, as far as the instruction can be read.
    fn print(&self, inst: &RawInst<'_>, line: &mut Line) -> Result<(), ReadError> {
        (line.op, line.result) = (Some(inst.op), inst.result);
        if inst.op.has_result() {
            line.result_name = self.id(inst.result);
        }
        let mut operands = Vec::new();
        if inst.op.has_type() {
            operands.push((Style::Id, self.id(inst.result_type)));
        }
        // After one `!` word the assembler follows no grammar, so only ids keep their spelling.
        let mut is_raw = false;
        let walked = inst.walk(self.scope.context(inst), |kind, words| {
            if kind == Kind::Id {
                line.ids.push(words[0]);
                operands.push((Style::Id, self.id(words[0])));
            } else if let Some(text) = self.literal(inst, kind, words).filter(|_| !is_raw) {
                operands.push((Style::of(kind), text));
            } else {
                is_raw = true;
                operands.extend(words.iter().map(|&word| (Style::Number, raw(word))));
            }
        });
        line.text = format!("Op{}", inst.op.name());
        line.width = line.text.len();
        for (style, operand) in &operands {
            line.text.extend([" ", &style.paint(operand, self.has_color)]);
            line.width += 1 + operand.chars().count();
        }
        if matches!(inst.op, Op::Decorate | Op::DecorateId | Op::DecorateString) {
            let said: Vec<&str> = operands.iter().skip(1).map(|(_, text)| &text[..]).collect();
            line.decoration = Some(said.join(" "));
        }
        walked
    }

    fn id(&self, id: u32) -> String {
        format!("%{}", self.names.of(id))
    }

    /// `None` if no spelling would assemble to the same words.
    fn literal(&self, inst: &RawInst<'_>, kind: Kind, words: &[u32]) -> Option<String> {
        match kind {
            Kind::Float => NumberType::SINGLE.print(words),
            Kind::Number => self.scope.literal_type(inst)?.print(words),
            Kind::String => quote(words),
            Kind::SpecOp => Op::from_code(words[0]).map(|op| op.name().to_owned()),
            Kind::Enum(enumeration) => enumerant(enumeration, words[0]),
            Kind::ExtInst => {
                let Context::Set(set) = self.scope.context(inst) else { return None };
                Some(set.find(words[0]).map_or(words[0].to_string(), |entry| entry.name.to_owned()))
            }
            _ => Some(words[0].to_string()),
        }
    }
}

fn raw(word: u32) -> String {
    format!("!{word:#010x}")
}

fn quote(words: &[u32]) -> Option<String> {
    let text = String::from_utf8(decode_string(words)).ok()?;
    let has_clean_padding = encode_string(text.as_bytes()).eq(words.iter().copied());
    has_clean_padding.then(|| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")))
}

fn enumerant(enumeration: Enumeration, value: u32) -> Option<String> {
    let name = |value| enumeration.find(value).map(|entry| entry.name);
    if !enumeration.is_mask() || value == 0 {
        return name(value).map(str::to_owned);
    }
    let bits = (0..32).map(|bit| 1 << bit).filter(|bit| value & bit != 0);
    Some(bits.map(name).collect::<Option<Vec<_>>>()?.join("|"))
}
