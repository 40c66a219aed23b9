//! The last step before writing, which settles what passes are allowed to leave loose.

use smallvec::SmallVec;

use super::dead::remove_orphans;
use super::{ModuleContext, debug_info};
use crate::grammar::{Effect, Op, debug};
use crate::hash::HashMap;
use crate::ir::{
    Block, Draft, Editor, Function, Global, Head, Intern, Local, Module, Ref, Section, View,
};

/// `is_edited` tells the functions that a pass has touched.
pub fn finish(module: &mut Module, cx: &ModuleContext, is_edited: impl Fn(&Function) -> bool) {
    let globals = &module.globals;
    let has = |op| globals.with_op(op).next().is_some();
    let has_handles = has(Op::TypeImage) || has(Op::TypeSampler);
    let mut released = Vec::new();
    for index in 0..module.functions.len() {
        let moves_handles = has_handles && is_edited(&module.functions[index]);
        if module.functions[index].has_debug_insts() || moves_handles {
            cx.edit(module, index, |ed, cx| {
                if moves_handles {
                    bring_handles_to_users(ed);
                }
                debug_info::settle(ed, cx, &mut released);
            });
        }
    }
    unsign_negative_indices(module);
    trim_interfaces(module);
    if !released.is_empty() {
        remove_orphans(module, cx.settings, released);
    }
    settle_debug_globals(module);
}

/// An image, a sampler or their pair must be made in the block that uses it.
fn bring_handles_to_users(ed: &mut Editor) {
    let mut copies = HashMap::default();
    let mut originals = Vec::new();
    for block in ed.blocks().collect::<Vec<_>>() {
        copies.clear();
        let mut cursor = ed.cursor(block);
        while let Some(user) = cursor.next(ed) {
            if may_take_handles(ed.local_head(user)) {
                bring_operands(ed, block, user, &mut copies, &mut originals, 4);
            }
        }
    }
    if originals.is_empty() {
        return;
    }
    let (mut uses, mut is_copied) = (ed.resolve_uses().use_counts(), ed.local_table(false));
    originals.iter().for_each(|&original| is_copied[original] = true);
    while let Some(original) = originals.pop() {
        if uses[original] == 0 {
            // A pair may be the last user of its parts.
            for part in ed.args(original).iter().filter_map(|arg| arg.local()) {
                uses[part] -= 1;
                originals.extend(is_copied[part].then_some(part));
            }
            ed.remove(original);
        }
    }
}

/// A cheap test that rules out most instructions.
fn may_take_handles(user: Head) -> bool {
    use Op::*;
    match user.op {
        Phi | Load | AccessChain | Branch | BranchConditional => false,
        CompositeExtract | VectorShuffle | VectorTimesScalar | Dot => false,
        ExtInst => user.effect != Effect::Pure,
        op => !op.is_lanewise(),
    }
}

fn bring_operands(
    ed: &mut Editor,
    block: Block,
    user: Local,
    copies: &mut HashMap<Local, Local>,
    originals: &mut Vec<Local>,
    depth: u32,
) {
    for index in 0..ed.inst(user).arg_count() {
        let Some(handle) = ed.arg(user, index).local() else { continue };
        if depth == 0 || ed.block_of(handle) == Some(block) || !can_be_remade(ed, handle) {
            continue;
        }
        let copy = copies.get(&handle).copied().unwrap_or_else(|| {
            let origin = ed.location(handle);
            let copy = ed.with_copy(handle, |ed, draft| ed.insert_before(user, draft));
            ed.set_location(copy, origin);
            bring_operands(ed, block, copy, copies, originals, depth - 1);
            copies.insert(handle, copy);
            originals.push(handle);
            copy
        });
        ed.set_arg(user, index, copy);
    }
}

fn can_be_remade(ed: &Editor, value: Local) -> bool {
    use crate::grammar::spirv::StorageClass::UniformConstant;
    match ed.op(value) {
        Op::SampledImage | Op::Image => true,
        Op::CopyObject => ed.is_handle(ed.type_of(value)),
        Op::Load => {
            ed.is_handle(ed.type_of(value))
                && ed.storage_class(ed.type_of(ed.arg(value, 0))) == Some(UniformConstant)
        }
        _ => false,
    }
}

/// Folding may make an index a negative constant, in code that is undefined if it runs. That is
/// invalid in an access chain, so the index becomes an unsigned constant with the same bits.
fn unsign_negative_indices(module: &mut Module) {
    let globals = &module.globals;
    let has_negatives =
        |ty| globals.globals_where(|head| head.ty == ty).any(|it| is_negative(globals, it.into()));
    if !globals.with_op(Op::TypeInt).filter(|&ty| is_signed(globals, ty.into())).any(has_negatives)
    {
        return;
    }
    module.edit_each(|ed| {
        let chains = ed.locals().filter_map(|inst| Some((inst, first_index(ed.op(inst))?)));
        for (chain, first) in chains.collect::<Vec<_>>() {
            for place in first..ed.inst(chain).arg_count() {
                let index = ed.arg(chain, place);
                if is_negative(ed, index)
                    && let Some((bits, width)) =
                        ed.scalar_bits(index).zip(ed.width(ed.type_of(index)))
                {
                    let ty = ed.int_type(width, false);
                    let unsigned = ed.scalar(ty, bits);
                    ed.set_arg(chain, place, unsigned);
                }
            }
        }
    });
}

/// Where an access chain's indices start. The element of a pointer chain may well be negative.
fn first_index(op: Op) -> Option<usize> {
    use Op::*;
    match op {
        AccessChain | InBoundsAccessChain => Some(1),
        PtrAccessChain | InBoundsPtrAccessChain => Some(2),
        UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR => Some(2),
        UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR => Some(3),
        _ => None,
    }
}

fn is_negative(view: &impl View, value: Ref) -> bool {
    view.op(value) == Op::Constant
        && view.literals(value).last().is_some_and(|word| word >> 31 == 1)
        && is_signed(view, view.type_of(value))
}

fn is_signed(view: &impl View, ty: Ref) -> bool {
    view.op(ty) == Op::TypeInt && view.inst(ty).literal(1) == Some(1)
}

fn trim_interfaces(module: &mut Module) {
    let globals = &mut module.globals;
    for entry_point in globals.section(Section::EntryPoints).collect::<Vec<_>>() {
        let live: Vec<Ref> =
            globals.args(entry_point).iter().copied().filter(|&arg| globals.is_live(arg)).collect();
        globals.set_args(entry_point, &live);
    }
}

/// Debug information that named a deleted variable or function says `DebugInfoNone` instead.
fn settle_debug_globals(module: &mut Module) {
    let globals = &mut module.globals;
    let dangles = |&global: &Global| {
        globals.args(global).iter().any(|&arg| !globals.is_live(arg))
            && Section::of(&globals.draft(global)) == Section::Declarations
    };
    for global in globals.debug_insts().filter(dangles).collect::<Vec<_>>() {
        let (set, ty, import) =
            (globals.inst(global).set, globals.type_of(global), globals.arg(global, 0));
        let none = globals.intern(Draft::extended(set, ty, &[import], &[debug::INFO_NONE]));
        let args =
            globals.args(global).iter().map(|&arg| if globals.is_live(arg) { arg } else { none });
        let args: SmallVec<[Ref; 12]> = args.collect();
        globals.set_args(global, &args);
    }
}
