//! The IR to words. The writer changes nothing, and is the only place where ids are handed out.

mod annotations;
mod body;
mod globals;
mod ids;

use ids::Ids;

use super::{HEADER_WORDS, Header, MAX_WORDS};
use crate::grammar::{Op, interleave};
use crate::ir::packed::{Packed, Padded};
use crate::ir::{Draft, FastPaths, Inst, Location, Module, Ref, Section, Type};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteError {
    #[error("the result needs more ids than the limit of {0}")]
    TooManyIds(u32),
    #[error("an Op{} in the result has more operands than an instruction can hold", .0.name())]
    TooManyOperands(Op),
    #[error("the result is larger than the limit of {} MiB", MAX_WORDS >> 18)]
    TooLarge,
    #[error("an Op{} uses a value that does not reach it", .0.name())]
    Dangling(Op),
}

/// Writes the module with an id bound of at most `max_id_bound`, renumbering it if necessary.
pub fn write(
    module: &Module,
    max_id_bound: u32,
    fast_paths: FastPaths,
) -> Result<Vec<u32>, WriteError> {
    let keeps_ids = module.keeps_ids() && module.input_bound() <= max_id_bound;
    let fits = |words: &Vec<u32>| words[3] <= max_id_bound;
    let words = Writer::new(module, keeps_ids, fast_paths).module()?;
    if fits(&words) {
        return Ok(words);
    }
    Some(Writer::new(module, false, fast_paths).module()?)
        .filter(fits)
        .ok_or(WriteError::TooManyIds(max_id_bound))
}

struct Writer<'m> {
    module: &'m Module,
    fast_paths: FastPaths,
    ids: Ids<'m>,
    out: Vec<u32>,
    annotations: annotations::Annotations,
    /// The source location in force after the words written so far.
    location: Location,
    scratch: Vec<u32>,
    error: Option<WriteError>,
}

impl<'m> Writer<'m> {
    fn new(module: &'m Module, keeps_ids: bool, fast_paths: FastPaths) -> Self {
        Self {
            module,
            fast_paths,
            ids: Ids::new(module, keeps_ids),
            out: Vec::with_capacity((module.code_size() + module.globals.bound()) * 6 + 1024),
            annotations: annotations::Annotations::default(),
            location: Location::default(),
            scratch: Vec::new(),
            error: None,
        }
    }

    fn module(mut self) -> Result<Vec<u32>, WriteError> {
        use Section::*;
        self.out.extend([0; HEADER_WORDS]);
        for section in [Capabilities, Extensions, Imports, MemoryModel, EntryPoints] {
            self.section(section);
        }
        self.section(ExecutionModes);
        self.sources();
        // Names and decorations belong here, but are inserted last, when it is known which targets
        // exist.
        let preamble_end = self.out.len();
        self.declarations();
        for function in self.module.functions.iter() {
            self.function(function);
        }
        self.section(Trailing);
        let rest_end = self.out.len();
        self.names();
        self.section(Processes);
        self.decorations();
        self.out[preamble_end..].rotate_left(rest_end - preamble_end);

        let (version, generator) = (self.module.globals.version(), self.module.generator());
        let header = Header { version, generator, bound: self.ids.bound() };
        self.out[..HEADER_WORDS].copy_from_slice(&header.words());
        if self.out.len() > MAX_WORDS {
            return Err(WriteError::TooLarge);
        }
        self.error.map_or(Ok(self.out), Err)
    }

    #[inline]
    fn id(&mut self, value: Ref, user: Op) -> u32 {
        self.ids.of(value).unwrap_or_else(|| {
            self.error = Some(WriteError::Dangling(user));
            0
        })
    }

    /// Writes an instruction of the module. `result` is ignored if the opcode has none.
    #[inline(always)]
    fn stored(&mut self, inst: Inst, ty: Type, result: u32) {
        let (op, ty_id) = (inst.op, self.ids.known(ty));
        let Some((args, literals)) = Packed::operands_of(inst) else {
            return self.instruction(&inst.draft(ty), result);
        };
        let (mut first, mut second) = (args.map(|arg| self.ids.known(arg)), literals);
        let is_known = first.count(|id| id != 0) == first.len && (ty_id != 0) == op.has_type();
        let is_in_order = (first.len == 0) | (second.len == 0) | op.takes_literals_last();
        if !is_known || self.fast_paths == FastPaths::Off {
            return self.instruction(&inst.draft(ty), result);
        }
        if !is_in_order {
            let ([import, a, b, c], [number, ..]) = (first.padded, second.padded);
            (first, second) = match (op, second.len) {
                (Op::ExtInst, 1) => (
                    Padded::new([import, number, 0, 0], 2),
                    Padded::new([a, b, c, 0], first.len - 1),
                ),
                (Op::TypePointer, 1) => (second, first),
                _ => return self.instruction(&inst.draft(ty), result),
            };
        }
        // Each operand list is written with its padding, which the next one overwrites.
        let start = self.out.len();
        self.out.extend_from_slice(&[0; 12]);
        let words = &mut self.out[start..start + 12];
        let mut length = 1 + usize::from(op.has_type());
        (words[1], words[length]) = (ty_id, result);
        length += usize::from(op.has_result());
        for part in [first, second] {
            words[length..length + 4].copy_from_slice(&part.padded);
            length += part.len as usize;
        }
        words[0] = (length as u32) << 16 | op.code();
        self.out.truncate(start + length);
        if !inst.decorations.is_empty() {
            self.annotations.targets.push((result, inst.decorations));
        }
    }

    /// The general way, for any operands.
    #[inline(never)]
    fn instruction(&mut self, draft: &Draft, result: u32) {
        let &Draft { op, set, ty, args, literals, decorations } = draft;
        let start = self.out.len();
        self.out.push(0);
        if op.has_type() {
            let ty = self.id(ty, op);
            self.out.push(ty);
        }
        if op.has_result() {
            self.out.push(result);
        }
        let operands = self.out.len();
        for &arg in args {
            let id = self.id(arg, op);
            self.out.push(id);
        }
        if args.is_empty() || op.takes_literals_last() {
            literals.iter().for_each(|&word| self.out.push(word));
        } else if let (Op::ExtInst, &[number]) = (op, literals) {
            self.out.insert(operands + 1, number);
        } else if !literals.is_empty() {
            self.scratch.clear();
            self.scratch.extend(self.out.drain(operands..));
            interleave(op, set, &self.scratch, literals, &mut self.out);
        }
        self.seal(start, op);
        if !decorations.is_empty() {
            self.annotations.targets.push((result, decorations));
        }
    }

    /// Writes an instruction whose operands are already words.
    #[inline(always)]
    fn raw(&mut self, op: Op, parts: &[&[u32]]) {
        let start = self.out.len();
        self.out.push(0);
        for &part in parts {
            match *part {
                [] => {}
                [word] => self.out.push(word),
                _ => self.out.extend_from_slice(part),
            }
        }
        self.seal(start, op);
    }

    /// Fills in the first word of the instruction that runs from `start` to the end.
    #[inline]
    fn seal(&mut self, start: usize, op: Op) {
        match u16::try_from(self.out.len() - start) {
            Ok(length) => self.out[start] = u32::from(length) << 16 | op.code(),
            Err(_) => self.error = Some(WriteError::TooManyOperands(op)),
        }
    }
}
