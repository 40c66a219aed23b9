//! A module's code as its words have it, with the names and lines that its debug information gives.

use std::rc::Rc;

use super::mix::Category;
use super::source::{Line, Source, short_name};
use crate::binary::{self, RawInst};
use crate::grammar::{Class, ExtSet, Op, debug, decode_string};
use crate::hash::HashMap;
use crate::ir::{Function, Local};

/// An instruction of a function that is not debug information.
pub struct Code {
    /// The index of its first word.
    pub at: usize,
    pub category: Category,
    pub is_label: bool,
    pub line: Option<Line>,
}

pub struct Body {
    pub id: u32,
    /// The index of the first word of its `OpFunction`.
    pub at: usize,
    pub code: Vec<Code>,
}

#[derive(Default)]
pub struct Listing {
    pub words: Vec<u32>,
    pub functions: Vec<Body>,
    pub sources: Vec<Source>,
    /// By id, and by member for that of a struct.
    names: HashMap<(u32, Option<u32>), String>,
    /// The function and the place in its code of each result. A label stands for its terminator.
    places: HashMap<u32, (usize, usize)>,
}

impl Listing {
    /// `words` are in native byte order.
    pub fn of(words: Vec<u32>) -> Self {
        let mut reader = Reader::default();
        binary::instructions(&words).flatten().for_each(|inst| reader.read(&inst));
        let listing = reader.listing;
        Self { words, ..listing }
    }

    pub fn code(&self) -> impl Iterator<Item = &Code> {
        self.functions.iter().flat_map(|body| &body.code)
    }

    pub fn name(&self, id: u32) -> Option<&str> {
        self.names.get(&(id, None)).map(String::as_str)
    }

    pub fn name_or_id(&self, id: u32) -> String {
        self.name(id).map_or_else(|| format!("%{id}"), str::to_owned)
    }

    pub fn member_name(&self, id: u32, member: u32) -> Option<&str> {
        self.names.get(&(id, Some(member))).map(String::as_str)
    }

    /// Finds a terminator, or an instruction with a result, of the IR that was read from these words.
    pub fn find(&self, f: &Function, inst: Local) -> Option<&Code> {
        let ended = f.block_of(inst).filter(|&block| f.terminator(block) == inst);
        let id = ended.map_or(f.local(inst).id, |block| f.label_id(block));
        let &(function, index) = self.places.get(&id)?;
        self.functions[function].code.get(index)
    }

    pub fn line(&self, f: &Function, inst: Local) -> Option<Line> {
        self.find(f, inst)?.line.clone()
    }
}

#[derive(Default)]
struct Reader<'w> {
    listing: Listing,
    sets: HashMap<u32, ExtSet>,
    strings: HashMap<u32, &'w [u32]>,
    numbers: HashMap<u32, u32>,
    /// By the id of an `OpString` or a `DebugSource`.
    files: HashMap<u32, Rc<str>>,
    /// The string that names each `DebugLocalVariable`.
    variables: HashMap<u32, u32>,
    is_in_function: bool,
    label: u32,
    line: Option<Line>,
    debug_line: Option<Line>,
}

impl<'w> Reader<'w> {
    fn read(&mut self, inst: &RawInst<'w>) {
        let import = inst.inputs.first().filter(|_| inst.op.class() == Class::ExtInst);
        let set = import.and_then(|id| self.sets.get(id)).map_or(ExtSet::Unknown, |&set| set);
        match (inst.op, inst.inputs) {
            (_, &[_, number, ref operands @ ..]) if set.is_debug_info() => {
                self.read_debug(inst.result, number, operands);
            }
            (Op::Line, &[file, line, _]) => self.line = self.line_in(file, line),
            (Op::NoLine, _) => self.line = None,
            (Op::FunctionEnd, _) => self.is_in_function = false,
            (Op::Function, _) => {
                self.listing.functions.push(Body {
                    id: inst.result,
                    at: inst.at,
                    code: Vec::new(),
                });
                self.is_in_function = true;
            }
            _ if self.is_in_function => self.read_code(inst, set),
            (Op::ExtInstImport, name) => {
                self.sets.insert(inst.result, ExtSet::from_name(&decode_string(name)));
            }
            (Op::String, text) => drop(self.strings.insert(inst.result, text)),
            (Op::Constant, &[number]) => drop(self.numbers.insert(inst.result, number)),
            (Op::Name, &[id, ref name @ ..]) | (Op::EntryPoint, &[_, id, ref name @ ..]) => {
                self.name((id, None), name);
            }
            (Op::MemberName, &[id, member, ref name @ ..]) => self.name((id, Some(member)), name),
            (Op::Source, &[_, _, file, ref text @ ..]) if !text.is_empty() => {
                self.embed(file, text)
            }
            (Op::SourceContinued, text) => self.continue_source(text),
            _ => {}
        }
    }

    fn read_debug(&mut self, result: u32, number: u32, operands: &[u32]) {
        match (number, operands) {
            (debug::SOURCE, &[file, ref text @ ..]) => {
                let name = self.file(file);
                self.files.extend(name.map(|name| (result, name)));
                // A text is taken only once, however many sources name it.
                if let Some(text) = text.first().and_then(|text| self.strings.remove(text)) {
                    self.embed(file, text);
                }
            }
            (debug::SOURCE_CONTINUED, [text]) => {
                let text = self.strings.remove(text);
                self.continue_source(text.unwrap_or_default());
            }
            (debug::LINE, [source, line, ..]) => {
                let line = self.numbers.get(line).copied();
                self.debug_line = line.and_then(|line| self.line_in(*source, line));
            }
            (debug::NO_LINE, _) => self.debug_line = None,
            (debug::LOCAL_VARIABLE, &[name, ..]) => drop(self.variables.insert(result, name)),
            (debug::DECLARE, &[described, variable, ..])
                if self.listing.name(variable).is_none() =>
            {
                let name = self.variables.get(&described).and_then(|name| self.strings.get(name));
                self.name((variable, None), name.copied().unwrap_or_default());
            }
            _ => {}
        }
    }

    fn read_code(&mut self, inst: &RawInst, set: ExtSet) {
        let Listing { functions, places, .. } = &mut self.listing;
        let function = functions.len() - 1;
        let code = &mut functions[function].code;
        let place = (function, code.len());
        let line = self.debug_line.clone().or_else(|| self.line.clone());
        let (category, is_label) = (Category::of(inst, set), inst.op == Op::Label);
        code.push(Code { at: inst.at, category, is_label, line });
        match inst.op.class() {
            Class::Label => self.label = inst.result,
            Class::Terminator => {
                places.insert(self.label, place);
                (self.line, self.debug_line) = (None, None);
            }
            _ => places.extend(inst.op.has_result().then_some((inst.result, place))),
        }
    }

    fn name(&mut self, target: (u32, Option<u32>), name: &[u32]) {
        let name = short_name(&decode_string(name));
        self.listing.names.extend((!name.is_empty()).then_some((target, name)));
    }

    fn file(&mut self, id: u32) -> Option<Rc<str>> {
        if !self.files.contains_key(&id) {
            self.files.insert(id, short_name(&decode_string(self.strings.get(&id)?)).into());
        }
        self.files.get(&id).cloned()
    }

    fn line_in(&mut self, file: u32, line: u32) -> Option<Line> {
        Some(Line { file: self.file(file)?, line })
    }

    fn embed(&mut self, file: u32, text: &[u32]) {
        let source = self.file(file).map(|file| Source { file, text: decode_string(text) });
        self.listing.sources.extend(source);
    }

    fn continue_source(&mut self, text: &[u32]) {
        if let Some(source) = self.listing.sources.last_mut() {
            source.text.extend(decode_string(text));
        }
    }
}
