//! Text to words.
//!
//! Each instruction keeps a stack of the operands that it still expects, on which an enumerant
//! pushes its parameters. A `!` word drops the stack: the rest of the instruction is then any mix of
//! numbers, strings and ids. Only the syntax is checked; the rules are the validator's.

use std::iter::Peekable;
use std::sync::LazyLock;

use super::IdNames;
use super::lexer::{AssembleError, Lexer, Token};
use super::number::NumberType;
use super::scope::Scope;
use crate::binary::{HEADER_WORDS, Header, MAX_WORDS, RawInst};
use crate::grammar::{Count, Entry, Enumeration, Kind, Op, Operand, Version, encode_string};
use crate::hash::{HashMap, HashSet};
use crate::sort::Sort;

#[derive(Clone, Copy, Debug, Default)]
pub struct AssembleOptions {
    /// Without it, the version that the text's `; Version:` comment gives, or else the latest.
    pub version: Option<Version>,
    /// Whether `%7` is id 7. Otherwise all ids are numbered in the order of their first mention.
    pub preserve_numeric_ids: bool,
}

/// Assembles text, given as a string or as the bytes of a file.
pub fn assemble(
    source: impl AsRef<[u8]>,
    options: &AssembleOptions,
) -> Result<Vec<u32>, AssembleError> {
    Ok(Assembler::run(source.as_ref(), options)?.words)
}

/// Like [`assemble`], and also tells which id each name got.
pub fn assemble_named(
    source: impl AsRef<[u8]>,
    options: &AssembleOptions,
) -> Result<(Vec<u32>, IdNames), AssembleError> {
    let Assembler { words, ids, .. } = Assembler::run(source.as_ref(), options)?;
    let named = |(name, id)| (String::from_utf8_lossy(name).into_owned(), id);
    Ok((words, ids.by_name.into_iter().map(named).collect()))
}

fn spellings(entry: &'static Entry) -> impl Iterator<Item = &'static [u8]> {
    entry.aliases.iter().chain([&entry.name]).map(|name| name.as_bytes())
}

fn entry_named(entries: &'static [Entry], name: &[u8]) -> Option<&'static Entry> {
    entries.iter().find(|entry| spellings(entry).any(|spelling| spelling == name))
}

static OP_BY_NAME: LazyLock<HashMap<&[u8], Op>> = LazyLock::new(|| {
    Op::ALL.into_iter().flat_map(|op| spellings(op.entry()).map(move |name| (name, op))).collect()
});

#[derive(Default)]
struct Ids<'s> {
    by_name: HashMap<&'s [u8], u32>,
    /// The ids that the text gives by number, if those are to be kept.
    preserved: HashSet<u32>,
    last_fresh: u32,
    largest: u32,
}

impl<'s> Ids<'s> {
    /// The id that a token such as `%7` spells. The largest word would leave no room for a bound.
    fn numeric(token: Token<'_>) -> Option<u32> {
        let [b'%', digits @ ..] = token.bytes else { return None };
        let id = str::from_utf8(digits).ok()?.parse().ok();
        id.filter(|id| (1..u32::MAX).contains(id))
    }

    fn get(&mut self, token: Token<'s>) -> Result<u32, String> {
        let fits = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
        let name = token.bytes.strip_prefix(b"%");
        let name = name.filter(|name| !name.is_empty() && name.iter().all(fits));
        let name = name.ok_or_else(|| format!("expected an id, found {}", token.quoted()))?;
        let id = *self.by_name.entry(name).or_insert_with(|| {
            Self::numeric(token).filter(|id| self.preserved.contains(id)).unwrap_or_else(|| {
                self.last_fresh += 1;
                while self.preserved.contains(&self.last_fresh) {
                    self.last_fresh += 1;
                }
                self.last_fresh
            })
        });
        self.largest = self.largest.max(id);
        Ok(id)
    }
}

struct Assembler<'s> {
    lexer: Lexer<'s>,
    tokens: Peekable<Lexer<'s>>,
    ids: Ids<'s>,
    scope: Scope,
    words: Vec<u32>,
    /// Where the current instruction starts in `words`.
    start: usize,
    /// The operands that it still expects, the next one last.
    expected: Vec<Operand>,
    /// Whether a `!` word has switched the grammar off for the rest of it.
    is_raw: bool,
}

impl<'s> Assembler<'s> {
    fn run(source: &'s [u8], options: &AssembleOptions) -> Result<Self, AssembleError> {
        let lexer = Lexer::new(source)?;
        let version = options.version.or_else(|| commented_version(&lexer.preamble()));
        let mut ids = Ids::default();
        if options.preserve_numeric_ids {
            ids.preserved = lexer.clone().filter_map(Ids::numeric).collect();
        }
        let mut this = Self {
            tokens: lexer.clone().peekable(),
            lexer,
            ids,
            scope: Scope::default(),
            words: vec![0; HEADER_WORDS],
            start: 0,
            expected: Vec::new(),
            is_raw: false,
        };
        while let Some(first) = this.tokens.next() {
            this.instruction(first)?;
            if this.words.len() > MAX_WORDS {
                return Err(this
                    .lexer
                    .error(first.at, crate::binary::ReadError::TooLarge.to_string()));
            }
        }
        if this.words.len() == HEADER_WORDS {
            return Err(this.lexer.error(0, "the text has no instructions"));
        }
        let version = version.unwrap_or(Version::LATEST);
        let header = Header { version, generator: 0, bound: this.ids.largest + 1 };
        this.words[..HEADER_WORDS].copy_from_slice(&header.words());
        Ok(this)
    }

    fn instruction(&mut self, first: Token<'s>) -> Result<(), AssembleError> {
        self.start = self.words.len();
        self.expected.clear();
        self.is_raw = false;
        if first.bytes[0] == b'!' {
            self.operand(first)?;
            return self.operands();
        }
        if let Some(rest) = first.bytes.strip_prefix(b"OpUnknown(") {
            return self.unknown(first, rest);
        }

        let (result, opcode) = match self.tokens.next_if(|token| token.bytes == b"=") {
            Some(equals) => (Some(first), self.tokens.next().unwrap_or(equals)),
            None => (None, first),
        };
        let op = opcode_of(opcode, result).map_err(|cause| AssembleError {
            is_unknown_opcode: opcode.is_opcode() && op_named(opcode).is_none(),
            ..self.lexer.error(opcode.at, cause)
        })?;
        self.words.push(op.code());
        if op.has_type() {
            let missing = || format!("Op{} needs a result type", op.name());
            self.expect_one(Kind::Id);
            let token =
                self.next_operand().ok_or_else(|| self.lexer.error(opcode.at, missing()))?;
            self.operand(token)?;
        }
        if let Some(result) = result {
            self.id(result).map_err(|cause| self.lexer.error(result.at, cause))?;
        }
        self.expect(op.inputs());
        self.operands()?;

        let missing = self.expected.iter().rfind(|operand| operand.count == Count::One);
        if let Some(missing) = missing.filter(|_| !self.is_raw) {
            let cause = format!("Op{} ends where it needs {}", op.name(), describe(missing.kind));
            return Err(self.lexer.error(opcode.at, cause));
        }
        let Ok(len) = u16::try_from(self.words.len() - self.start) else {
            return Err(self.lexer.error(opcode.at, "the instruction is longer than 65535 words"));
        };
        self.words[self.start] |= u32::from(len) << 16;
        if let Ok((inst, _)) = RawInst::read(&self.words, self.start) {
            self.scope.record(&inst);
        }
        Ok(())
    }

    /// `OpUnknown(OPCODE, LENGTH)` and raw operands. `rest` is what `first` has after the bracket.
    fn unknown(&mut self, first: Token<'s>, rest: &[u8]) -> Result<(), AssembleError> {
        let second = self.tokens.next_if(|_| rest.ends_with(b",")).map(|token| token.bytes);
        let numbers = [rest, second.unwrap_or_default()].concat();
        let parse = |text: &str| {
            let (code, length) = text.strip_suffix(')')?.split_once(',')?;
            code.parse::<u16>().ok().zip(length.parse::<u16>().ok())
        };
        let Some((code, length)) = str::from_utf8(&numbers).ok().and_then(parse) else {
            return Err(self.lexer.error(first.at, "expected OpUnknown(OPCODE, LENGTH)"));
        };
        self.words.push(u32::from(length) << 16 | u32::from(code));
        self.is_raw = true;
        self.operands()?;
        match self.words.len() - self.start {
            found if found == usize::from(length) => Ok(()),
            found => Err(self.lexer.error(first.at, format!("it has {found} words, not {length}"))),
        }
    }

    /// The next token, unless it starts another instruction.
    fn next_operand(&mut self) -> Option<Token<'s>> {
        let token = *self.tokens.peek()?;
        let is_result = || self.tokens.clone().nth(1).is_some_and(|next| next.bytes == b"=");
        // As in spirv-as, a `!` word starts an instruction only if the last one can take no more.
        let is_raw_opcode = token.bytes[0] == b'!' && !self.is_raw && self.expected.is_empty();
        if token.is_opcode() || is_raw_opcode || token.bytes[0] == b'%' && is_result() {
            return None;
        }
        self.tokens.next()
    }

    fn operands(&mut self) -> Result<(), AssembleError> {
        while let Some(token) = self.next_operand() {
            self.operand(token)?;
        }
        Ok(())
    }

    fn expect(&mut self, operands: &[Operand]) {
        self.expected.extend(operands.iter().rev());
    }

    fn expect_one(&mut self, kind: Kind) {
        self.expected.push(Operand { kind, count: Count::One });
    }

    fn operand(&mut self, token: Token<'s>) -> Result<(), AssembleError> {
        self.is_raw |= token.bytes[0] == b'!';
        let encoded = if self.is_raw {
            self.raw_operand(token)
        } else if let Some(&Operand { kind, count }) = self.expected.last() {
            self.expected.pop_if(|_| count != Count::Any);
            self.typed_operand(kind, token)
        } else {
            Err(format!("{} is one operand too many", token.quoted()))
        };
        encoded.map_err(|cause| self.lexer.error(token.at, cause))
    }

    fn raw_operand(&mut self, token: Token<'s>) -> Result<(), String> {
        match token.bytes {
            [b'%', ..] => self.id(token),
            [b'"', ..] => self.string(token),
            [b'!', bytes @ ..] => self.number(NumberType::WORD, Token { bytes, ..token }),
            bytes if bytes.contains(&b'.') => self.number(NumberType::SINGLE, token),
            [b'-', ..] => self.number(NumberType::SIGNED_WORD, token),
            _ => self.number(NumberType::WORD, token),
        }
    }

    fn typed_operand(&mut self, kind: Kind, token: Token<'s>) -> Result<(), String> {
        match kind {
            Kind::ResultType | Kind::Result | Kind::Id => self.id(token),
            Kind::Integer => self.number(NumberType::WORD, token),
            Kind::Float => self.number(NumberType::SINGLE, token),
            Kind::String => self.string(token),
            Kind::Number => {
                // The result type of a constant, or the selector of a switch.
                let ty = self.scope.number(self.words[self.start + 1]);
                self.number(ty.ok_or("no scalar numeric type is declared for this literal")?, token)
            }
            Kind::ExtInst => self.extended_instruction(token),
            Kind::SpecOp => {
                let op = OP_BY_NAME.get(token.bytes).filter(|op| op.has_type());
                let op = op.ok_or_else(|| unexpected(kind, token))?;
                self.words.push(op.code());
                self.expect(op.inputs());
                Ok(())
            }
            Kind::Case => self.pair(Kind::Number, Kind::Id, token),
            Kind::IdAndInteger => self.pair(Kind::Id, Kind::Integer, token),
            Kind::IdAndId => self.pair(Kind::Id, Kind::Id, token),
            Kind::Enum(enumeration) => self.enumerant(enumeration, token),
        }
    }

    fn pair(&mut self, first: Kind, second: Kind, token: Token<'s>) -> Result<(), String> {
        self.expect_one(second);
        self.typed_operand(first, token)
    }

    fn id(&mut self, token: Token<'s>) -> Result<(), String> {
        self.words.push(self.ids.get(token)?);
        Ok(())
    }

    fn string(&mut self, token: Token<'s>) -> Result<(), String> {
        self.words.extend(encode_string(&self.lexer.unquote(token)?));
        Ok(())
    }

    fn number(&mut self, ty: NumberType, token: Token<'s>) -> Result<(), String> {
        let literal = ty.parse(&token.text());
        self.words.extend(literal.ok_or_else(|| format!("{} is no {ty}", token.quoted()))?);
        Ok(())
    }

    fn extended_instruction(&mut self, token: Token<'s>) -> Result<(), String> {
        const IDS: &[Operand] = &[Operand { kind: Kind::Id, count: Count::Any }];
        let set = self.words.last().and_then(|&id| self.scope.set(id));
        let set = set.ok_or("the id before this is not that of an earlier OpExtInstImport")?;
        let number = entry_named(set.entries(), token.bytes).map(|entry| entry.value);
        let number = number.or_else(|| token.text().parse().ok());
        let number = number.ok_or_else(|| unexpected(Kind::ExtInst, token))?;
        self.words.push(number);
        self.expected.clear();
        let known = set.find(number).filter(|_| !set.is_non_semantic());
        self.expect(known.map_or(IDS, |entry| entry.operands));
        Ok(())
    }

    fn enumerant(&mut self, enumeration: Enumeration, token: Token<'s>) -> Result<(), String> {
        let names = token.bytes.split(|&byte| byte == b'|' && enumeration.is_mask());
        let named = |bytes| {
            entry_named(enumeration.entries(), bytes)
                .ok_or_else(|| unexpected(Kind::Enum(enumeration), Token { bytes, ..token }))
        };
        let mut entries = names.map(named).collect::<Result<Vec<_>, _>>()?;
        // The parameters of the lowest bit come first.
        entries.stable_sort_by_key(|entry| entry.value);
        entries.dedup_by_key(|entry| entry.value);
        self.words.push(entries.iter().fold(0, |bits, entry| bits | entry.value));
        entries.iter().rev().for_each(|entry| self.expect(entry.operands));
        Ok(())
    }
}

fn op_named(token: Token<'_>) -> Option<Op> {
    OP_BY_NAME.get(token.bytes.strip_prefix(b"Op")?).copied()
}

fn opcode_of(token: Token<'_>, result: Option<Token<'_>>) -> Result<Op, String> {
    match (op_named(token), result) {
        (None, _) if token.is_opcode() => Err(format!("{} is no known opcode", token.quoted())),
        (None, _) => Err(format!("expected an opcode or `%id =`, found {}", token.quoted())),
        (Some(op), None) if op.has_result() => {
            Err(format!("Op{} needs `%id =` before it", op.name()))
        }
        (Some(op), Some(_)) if !op.has_result() => Err(format!("Op{} has no result", op.name())),
        (Some(op), _) => Ok(op),
    }
}

fn describe(kind: Kind) -> String {
    match kind {
        Kind::Integer | Kind::Float | Kind::Number | Kind::Case => "a number".into(),
        Kind::String => "a string".into(),
        Kind::ExtInst => "an instruction of the imported set".into(),
        Kind::SpecOp => "an opcode without its `Op`".into(),
        Kind::Enum(enumeration) => format!("a name from {enumeration:?}"),
        _ => "an id".into(),
    }
}

fn unexpected(kind: Kind, token: Token<'_>) -> String {
    format!("expected {}, found {}", describe(kind), token.quoted())
}

/// The version in the header that a disassembler wrote.
fn commented_version(preamble: &str) -> Option<Version> {
    let minor =
        preamble.split(['\n', '\r']).find_map(|line| line.trim().strip_prefix("; Version: 1."))?;
    let version = Version::v1(minor.parse::<u8>().ok()?.into());
    (version <= Version::LATEST).then_some(version)
}
