//! Unifies what is declared more than once.
//!
//! `unify_constants` takes only what has no identity. The others also take arrays, structs, derived
//! specialization constants, and whatever is decorated alike. Reflection shows a struct by its name
//! and its members' names, so one that the outside can see never takes on another's.

use super::Settings;
use super::size::{operands_first, remove_repeated_decorations};
use crate::grammar::Op;
use crate::grammar::spirv::StorageClass;
use crate::hash::{HashMap, HashSet};
use crate::ir::{Draft, Function, FunctionView, Global, Globals, Local, Module, NameTarget, Ref};
use crate::ir::{Section, Traits, Type, View};
use crate::sort::Sort;

/// Leaves the visible structs alone, and so never depends on names.
pub fn unify_types(module: &mut Module, settings: &Settings) {
    unify_all(module, settings, |_| None);
}

/// Unifies visible structs too, if they are named alike.
pub fn remove_duplicates(module: &mut Module, settings: &Settings) {
    let mut names: HashMap<Global, Vec<Name>> = HashMap::default();
    for (target, text) in module.globals.names().iter() {
        let (global, member) = match target {
            NameTarget::Global(global) => (global, None),
            NameTarget::Member(ty, member) => (ty, Some(member)),
            NameTarget::Local(_) => continue,
        };
        names.entry(global).or_default().push((member, text.to_vec()));
    }
    names.values_mut().for_each(|names| names.stable_sort());
    unify_all(module, settings, |ty| Some(names.get(&ty).cloned().unwrap_or_default()));
}

/// The member that is named, if it is not the struct itself, and the text.
type Name = (Option<u32>, Vec<u32>);

/// All that tells one declaration from another.
#[derive(PartialEq, Eq, Hash)]
struct Content {
    op: Op,
    refs: Vec<Ref>,
    literals: Vec<u32>,
    /// Sorted: the member, the kind and the parameters.
    decorations: Vec<(Option<u32>, u32, Vec<u32>)>,
    /// `Some` for a visible struct.
    names: Option<Vec<Name>>,
}

/// `names_of` gives a visible struct's names, or `None` if it is to stay in any case.
fn unify_all(
    module: &mut Module,
    settings: &Settings,
    names_of: impl Fn(Global) -> Option<Vec<Name>>,
) {
    remove_repeated_decorations(module);
    let globals = &module.globals;
    let (visible, ahead) = (visible_types(globals), declared_ahead(globals));
    let mut replacements = globals.table(None);
    let (mut firsts, mut duplicates) = (HashMap::default(), Vec::new());
    for global in operands_first(globals) {
        let Draft { op, ty, args, literals, .. } = globals.draft(global);
        if !can_be_shared(op, settings) || ahead.contains(&global.into()) {
            continue;
        }
        let is_visible = op == Op::TypeStruct && visible.contains(&global.into());
        let names = if is_visible { names_of(global) } else { None };
        if is_visible && names.is_none() {
            continue;
        }
        let replacement = |&arg: &Ref| arg.global().and_then(|it| replacements[it]).unwrap_or(arg);
        let refs = args.iter().chain([&ty]).map(replacement).collect();
        let decorations = globals.decorations(global).iter();
        let mut decorations: Vec<_> =
            decorations.map(|it| (it.member, it.kind, it.parameters.to_vec())).collect();
        decorations.stable_sort();
        let content = Content { op, refs, literals: literals.to_vec(), decorations, names };
        let first = *firsts.entry(content).or_insert(Ref::from(global));
        if first != global {
            replacements[global] = Some(first);
            duplicates.push((global, first));
        }
    }
    module.replace_globals(&duplicates);
    if !duplicates.is_empty() {
        module.functions.iter_mut().for_each(|f| mend_logical_copies(f, &module.globals));
    }
}

fn can_be_shared(op: Op, settings: &Settings) -> bool {
    use Op::*;
    match op {
        Capability | Extension | ExtInstImport | Undef => true,
        SpecConstantOp | SpecConstantComposite => !settings.preserve_spec_constants,
        _ => op.is_type() || op.is_constant(),
    }
}

/// `OpCopyLogical` is only for types that differ.
fn mend_logical_copies(f: &mut Function, globals: &Globals) {
    let view = FunctionView { function: f, globals };
    let is_plain = |&inst: &Local| {
        view.op(inst) == Op::CopyLogical && view.type_of(inst) == view.type_of(view.arg(inst, 0))
    };
    for copy in view.locals().filter(is_plain).collect::<Vec<_>>() {
        let (args, decorations) = ([f.local(copy).arg(0)], f.local(copy).decorations);
        f.rewrite(
            copy,
            Draft::new(Op::CopyObject, f.local_type(copy), &args).decorated(decorations),
        );
    }
}

/// The types of all memory that the host or another stage can see.
fn visible_types(globals: &Globals) -> HashSet<Type> {
    use StorageClass::{Function, Private, Workgroup};
    let is_shared = |&ty: &Type| {
        !matches!(globals.storage_class(ty), None | Some(Function | Private | Workgroup))
    };
    let declarations = globals.section(Section::Declarations).map(Ref::from);
    let is_block = |&ty: &Type| globals.traits(ty).intersects(Traits::BLOCK | Traits::BUFFER_BLOCK);
    let mut pending: Vec<Type> = declarations.filter(|ty| is_shared(ty) || is_block(ty)).collect();
    let mut visible = HashSet::default();
    while let Some(ty) = pending.pop() {
        if visible.insert(ty) {
            pending.extend(globals.args(ty));
        }
    }
    visible
}

/// A pointer that is declared ahead is part of a cycle, and must stay where it is.
fn declared_ahead(globals: &Globals) -> HashSet<Ref> {
    let declarations = globals.section(Section::Declarations);
    let ahead = declarations.filter_map(|it| globals.defined_by(it, Op::TypeForwardPointer));
    ahead.map(|[pointer]| pointer).collect()
}

pub fn unify_constants(module: &mut Module) {
    // Unifying parts makes their composites equal, one level a round.
    const MOST_ROUNDS: usize = 8;
    for _ in 0..MOST_ROUNDS {
        let globals = &module.globals;
        if !globals.may_have_duplicates() {
            return;
        }
        let first_equal = |global: Global| {
            let first = globals.find(&globals.draft(global)).filter(|&first| first != global)?;
            Some((global, Ref::from(first)))
        };
        let ahead = declared_ahead(globals);
        let duplicates = globals.section(Section::Declarations).filter_map(first_equal);
        let duplicates: Vec<_> = duplicates
            .filter(|&(global, first)| !ahead.contains(&global.into()) && !ahead.contains(&first))
            .collect();
        if duplicates.is_empty() {
            return;
        }
        module.replace_globals(&duplicates);
    }
}
