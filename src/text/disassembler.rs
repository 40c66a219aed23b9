//! Words to text.

use super::IdNames;
use super::names::Names;
use super::number::NumberType;
use super::scope::Scope;
use crate::binary::{self, Header, RawInst, ReadError};
use crate::grammar::{Context, Enumeration, Kind, Op, decode_string, encode_string};

/// Opcodes line up in this column.
const INDENT: usize = 15;

#[derive(Clone, Debug, Default)]
pub struct DisassembleOptions {
    /// Whether to print numbers in place of friendly names.
    pub raw_ids: bool,
    /// Whether to leave out the comments that show the header.
    pub no_header: bool,
    /// Names that take the place of the friendly ones, as [`super::assemble_named`] returns them.
    pub names: IdNames,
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
    for inst in binary::instructions(&words) {
        let inst = inst?;
        printer.print(&inst, INDENT, &mut text)?;
        printer.scope.note(&inst);
        text.push('\n');
    }
    Ok(text)
}

/// The instruction at word `at` of a module in native byte order, short and on one line, for a
/// message. It shows as much as can be read.
pub fn instruction_text(words: &[u32], at: usize) -> String {
    const MAX_CHARS: usize = 400;
    let mut text = String::new();
    match RawInst::read(words, at) {
        Ok((inst, _)) => {
            if Printer::new(words, &DisassembleOptions::default())
                .print(&inst, 0, &mut text)
                .is_err()
            {
                text.push_str(" ...");
            }
        }
        Err(_) => text = words.get(at).map_or("the end of the module".into(), |&word| raw(word)),
    }
    if let Some((end, _)) = text.char_indices().nth(MAX_CHARS) {
        text.replace_range(end.., "...");
    }
    text.replace(char::is_control, " ")
}

struct Printer {
    names: Names,
    scope: Scope,
}

impl Printer {
    /// Learns from the instructions that can be read.
    fn new(words: &[u32], options: &DisassembleOptions) -> Self {
        let (mut names, mut scope) = (Names::starting_with(&options.names), Scope::default());
        for inst in binary::instructions(words).flatten().take_while(|_| !options.raw_ids) {
            scope.note(&inst);
            names.note(&inst, &scope);
        }
        Self { names, scope }
    }

    fn print(&self, inst: &RawInst<'_>, indent: usize, out: &mut String) -> Result<(), ReadError> {
        let result =
            if inst.op.has_result() { self.id(inst.result) + " = " } else { String::new() };
        out.push_str(&format!("{result:>indent$}Op{}", inst.op.name()));
        let mut append = |operand: &str| out.extend([" ", operand]);
        if inst.op.has_type() {
            append(&self.id(inst.result_type));
        }
        // After one `!` word the assembler follows no grammar, so only ids keep their spelling.
        let mut is_raw = false;
        inst.walk(self.scope.context(inst), |kind, words| {
            if kind == Kind::Id {
                append(&self.id(words[0]));
            } else if let Some(text) = self.literal(inst, kind, words).filter(|_| !is_raw) {
                append(&text);
            } else {
                is_raw = true;
                words.iter().for_each(|&word| append(&raw(word)));
            }
        })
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
