//! Words to the IR, in one walk.
//!
//! The reader is no validator, but even with validation off it refuses what the IR cannot hold:
//! every id is defined once, before its use unless SPIR-V allows otherwise; labels stand where
//! labels belong; and blocks end in one terminator.

mod annotations;
mod body;
mod fast_path;
mod locations;

use super::id_map::IdMap;
use super::{HEADER_WORDS, Header, RawInst, ReadError};
use crate::grammar::{Context, ExtSet, Kind, Op, debug, decode_string};
use crate::ir::{Draft, FastPaths, Global, Globals, Location, Module, NameTarget, Names};
use crate::ir::{Origin, Ref, Section, View};
use crate::sort::Sort;

/// Reads a module in native byte order.
pub fn read(words: &[u32], fast_paths: FastPaths) -> Result<Module, ReadError> {
    let header = Header::read(words)?;
    let (expected_globals, entry_points) = expected_counts(words);
    let globals = Globals::new(header.version, expected_globals);
    let mut reader = Reader {
        words,
        fast_paths,
        at: HEADER_WORDS,
        module: Module::new(header.generator, header.bound, globals),
        ids: IdMap::new(header.bound, words.len()),
        imports: Vec::new(),
        annotations: annotations::Pending::with_capacity(words.len() / 32),
        glsl_import: None,
        names: Vec::with_capacity(words.len() / 24),
        promises: Vec::new(),
        location: Location::default(),
        last_sources: [None; 2],
        args: Vec::with_capacity(16),
        literals: Vec::with_capacity(16),
    };
    reader.module.functions.reserve(entry_points);
    while reader.at < words.len() {
        let inst = reader.next()?;
        reader.module_level(&inst)?;
        if matches!(inst.op, Op::Constant | Op::ConstantComposite) {
            reader.constants();
        }
    }
    reader.finish()
}

/// How many globals to make room for, with the functions and what passes add, and how many entry
/// points there are.
fn expected_counts(words: &[u32]) -> (usize, usize) {
    let is_annotation = |code| {
        [Op::Name, Op::MemberName, Op::Decorate, Op::MemberDecorate].map(Op::code).contains(&code)
    };
    let (mut declared, mut entry_points) = (0, 0);
    for code in opcodes_until(Op::Function, &words[HEADER_WORDS..]) {
        declared += usize::from(!is_annotation(code));
        entry_points += usize::from(code == Op::EntryPoint.code());
    }
    (declared + entry_points + (declared / 4).min(1024) + 64, entry_points)
}

/// A quick look ahead, so that tables are sized once. It ends early at anything malformed.
#[inline]
fn opcodes_until(end: Op, words: &[u32]) -> impl Iterator<Item = u32> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let first = *words.get(at)?;
        at += (first >> 16) as usize;
        Some(first & 0xffff).filter(|&code| code != end.code() && first >> 16 != 0)
    })
}

#[derive(Clone, Copy, Default)]
struct Id {
    value: Ref,
    /// The one-based index of the id's latest pending decoration.
    annotation: u32,
}

struct Reader<'w> {
    words: &'w [u32],
    fast_paths: FastPaths,
    at: usize,
    module: Module,
    ids: IdMap<Id>,
    imports: Vec<(Global, ExtSet)>,
    annotations: annotations::Pending,
    /// The id of an import of GLSL.std.450.
    glsl_import: Option<u32>,
    /// Where each `OpName` and `OpMemberName` starts.
    names: Vec<u32>,
    /// Globals that were named before their definition, with the id and the first user.
    promises: Vec<(Global, u32, RawInst<'w>)>,
    location: Location,
    /// The latest `OpSource` and `DebugSource`, for continuations to join.
    last_sources: [Option<Global>; 2],
    args: Vec<Ref>,
    literals: Vec<u32>,
}

/// Where a use of an id that is still undefined sits among the arguments, and the id.
type Unknown = (usize, u32);

impl<'w> Reader<'w> {
    #[inline]
    fn next(&mut self) -> Result<RawInst<'w>, ReadError> {
        let (inst, next) = RawInst::read(self.words, self.at)?;
        if inst.op.has_foreign_layout() {
            return Err(ReadError::Unsupported { at: inst.at, op: inst.op });
        }
        self.at = next;
        Ok(inst)
    }

    /// The set of an extended instruction, and `Unknown` for any other.
    #[inline]
    fn set_of(&self, inst: &RawInst) -> ExtSet {
        let (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, [id, ..]) = (inst.op, inst.inputs) else {
            return ExtSet::Unknown;
        };
        let import = self.ids.get(*id).value;
        let known = self.imports.binary_search_by_key(&import, |&(global, _)| global.into());
        known.map_or(ExtSet::Unknown, |index| self.imports[index].1)
    }

    /// Fills `args` and `literals`, and tells `unknown` of each id that is not yet defined.
    #[inline]
    fn split_operands(
        &mut self,
        inst: &RawInst<'w>,
        context: Context,
        mut unknown: impl FnMut(Unknown),
    ) -> Result<(), ReadError> {
        let Self { ids, args, literals, .. } = self;
        args.clear();
        literals.clear();
        let mut push_id = |id| {
            let value = ids.get(id).value;
            if value.is_none() {
                unknown((args.len(), id));
            }
            args.push(value);
        };
        if let Some((leading_ids, rest)) = inst.op.split_plain(inst.inputs) {
            leading_ids.iter().for_each(|&id| push_id(id));
            rest.iter().for_each(|&word| literals.push(word));
            return Ok(());
        }
        if let (Context::Set(set), [import, number, operands @ ..]) = (context, inst.inputs)
            && set.is_non_semantic()
        {
            std::iter::once(import).chain(operands).for_each(|&id| push_id(id));
            literals.push(*number);
            return Ok(());
        }
        if let (Op::TypePointer, &[class, pointee]) = (inst.op, inst.inputs) {
            push_id(pointee);
            literals.push(class);
            return Ok(());
        }
        inst.walk(context, |kind, words| match (kind, words) {
            (Kind::Id, &[id]) => push_id(id),
            (_, &[word]) => literals.push(word),
            _ => literals.extend_from_slice(words),
        })
    }

    #[inline]
    fn result_type(&self, inst: &RawInst) -> Result<Ref, ReadError> {
        if !inst.op.has_type() {
            return Ok(Ref::NONE);
        }
        let ty = self.ids.get(inst.result_type).value;
        if ty.global().is_none() {
            return Err(inst.malformed(format!("%{} is not a declared type", inst.result_type)));
        }
        Ok(ty)
    }

    /// The entry of an instruction's result, which must be a possible id.
    #[inline]
    fn result_entry(&mut self, inst: &RawInst) -> Result<&mut Id, ReadError> {
        if inst.result == 0 || inst.result >= self.module.input_bound() {
            return Err(inst.malformed(format!("%{} is outside the id bound", inst.result)));
        }
        Ok(self.ids.entry(inst.result))
    }

    /// The global that an id names, or will name.
    fn promise(&mut self, id: u32, user: &RawInst<'w>) -> Ref {
        let entry = self.ids.entry(id);
        if entry.value.is_none() {
            let global = self.module.globals.reserve();
            entry.value = global.into();
            self.promises.push((global, id, *user));
        }
        entry.value
    }

    #[inline]
    fn module_level(&mut self, inst: &RawInst<'w>) -> Result<(), ReadError> {
        match inst.op {
            Op::Name | Op::MemberName => {
                // A name is only copied, so it is enough that it ends.
                let text = inst.inputs.get(1 + usize::from(inst.op == Op::MemberName)..);
                if !matches!(text, Some([.., last]) if last >> 24 == 0) {
                    inst.walk(Context::None, |_, _| {})?;
                }
                self.names.push(inst.at as u32);
            }
            Op::Decorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateIdEXT
            | Op::MemberDecorateString => self.decorate(inst)?,
            Op::GroupDecorate | Op::GroupMemberDecorate => self.decorate_through_group(inst)?,
            Op::Function => self.function(inst)?,
            _ if self.is_location(inst, self.set_of(inst))? => {}
            _ => drop(self.global(inst)?),
        }
        Ok(())
    }

    fn global(&mut self, inst: &RawInst<'w>) -> Result<Global, ReadError> {
        let set = self.set_of(inst);
        self.global_operands(inst, set)?;
        if let Some(source) = self.continue_source(inst, set) {
            return Ok(source);
        }
        let ty = self.result_type(inst)?;
        let global = self.declare(inst)?;
        let decorations = self.take_decorations(inst.result);
        let (args, literals) = (&self.args[..], &self.literals[..]);
        let draft = Draft { op: inst.op, set, ty, args, literals, decorations };
        let section = match Section::of(&draft) {
            Section::Declarations if !inst.op.is_declaration() => {
                return Err(inst.malformed("it must be inside a block"));
            }
            Section::Declarations
                if set.is_non_semantic() && !set.is_debug_info() && self.has_functions() =>
            {
                Section::Trailing
            }
            section => section,
        };
        let location = self.location.only_line();
        self.module.globals.define(global, section, draft, Origin { id: inst.result, location });
        match (inst.op, literals) {
            (Op::ExtInstImport, name) => {
                let imported = ExtSet::from_name(&decode_string(name));
                if imported == ExtSet::Glsl {
                    self.glsl_import = Some(inst.result);
                }
                self.imports.push((global, imported));
                self.imports.stable_sort_by_key(|&(global, _)| global);
            }
            (Op::Source, _) => self.last_sources[0] = Some(global),
            (_, [debug::SOURCE]) if set.is_debug_info() => self.last_sources[1] = Some(global),
            _ => {}
        }
        Ok(global)
    }

    fn has_functions(&self) -> bool {
        !self.module.functions.is_empty()
    }

    #[inline(always)]
    fn global_operands(&mut self, inst: &RawInst<'w>, set: ExtSet) -> Result<(), ReadError> {
        let mut unknown = Vec::new();
        self.split_operands(inst, Context::Set(set), |use_| unknown.push(use_))?;
        for (index, id) in unknown {
            self.args[index] = self.promise(id, inst);
        }
        // The only forward reference that a type or constant may make is to a pointer type, so
        // every cycle goes through a pointer.
        let may_look_ahead = set != ExtSet::Unknown
            || matches!(inst.op, Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId)
            || matches!(inst.op, Op::TypeForwardPointer | Op::ConstantFunctionPointerINTEL);
        for &arg in &self.args {
            match arg.global() {
                None => return Err(inst.malformed("it names something inside a function")),
                Some(global) if self.module.globals.is_live(global) || may_look_ahead => {}
                Some(global) if self.annotations.forward_pointers.contains(&global) => {}
                Some(_) => return Err(inst.malformed("an operand is used before it is defined")),
            }
        }
        if inst.op == Op::TypeForwardPointer {
            self.annotations.forward_pointers.extend(self.args[0].global());
        }
        Ok(())
    }

    /// The handle for a global that is about to be defined.
    #[inline]
    fn declare(&mut self, inst: &RawInst) -> Result<Global, ReadError> {
        if !inst.op.has_result() {
            return Ok(self.module.globals.reserve());
        }
        let value = self.result_entry(inst)?.value;
        let global = match value.global() {
            Some(promised) if !self.module.globals.is_live(promised) => {
                let is_pointer = matches!(inst.op, Op::TypePointer | Op::TypeUntypedPointerKHR);
                if !is_pointer && self.annotations.forward_pointers.contains(&promised) {
                    return Err(inst.malformed("it was declared to be a pointer type"));
                }
                promised
            }
            _ if value.is_none() => self.module.globals.reserve(),
            _ => return Err(defined_twice(inst)),
        };
        self.ids.entry(inst.result).value = global.into();
        Ok(global)
    }

    /// Names stand together, so their text is one copy of that run of words.
    fn names(&mut self) -> Result<(), ReadError> {
        let (Some(&first), Some(&last)) = (self.names.first(), self.names.last()) else {
            return Ok(());
        };
        let end_of = |at: u32| at + (self.words[at as usize] >> 16);
        let text = &self.words[first as usize..end_of(last) as usize];
        let mut names = Names::within(text, self.names.len());
        for &at in &self.names {
            let name = &self.words[at as usize..];
            let (global, end) = (self.ids.get(name[1]).value.global(), end_of(at) - first);
            if name[0] & 0xffff == Op::Name.code() {
                let target = global.map_or(NameTarget::Local(name[1]), NameTarget::Global);
                names.add_range(target, at - first + 2..end);
            } else if let Some(ty) = global {
                names.add_range(NameTarget::Member(ty, name[2]), at - first + 3..end);
            } else {
                return Err(RawInst::read(self.words, at as usize)?
                    .0
                    .malformed("it names no type"));
            }
        }
        self.module.globals.set_names(names);
        Ok(())
    }

    fn finish(mut self) -> Result<Module, ReadError> {
        let globals = &self.module.globals;
        if let Some((_, id, user)) = self.promises.iter().find(|(g, ..)| !globals.is_live(*g)) {
            return Err(user.malformed(format!("%{id} is never defined")));
        }
        self.names()?;
        if self.module.entry_functions().any(|entry| self.module.globals.op(entry) != Op::Function)
        {
            let cause = "it names something that is not a function".to_owned();
            return Err(ReadError::Malformed { at: HEADER_WORDS, op: Op::EntryPoint, cause });
        }
        Ok(self.module)
    }
}

fn defined_twice(inst: &RawInst) -> ReadError {
    inst.malformed(format!("%{} is defined twice", inst.result))
}
