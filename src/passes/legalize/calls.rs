//! Calls that Vulkan does not allow, or that hide which resource is meant.

use super::pointer_types::fix_pointer_types;
use super::{holds_resource, interlocks, interpolants, is_logical_pointer, may_vary, offsets};
use crate::analysis::{CallGraph, Features};
use crate::grammar::Op;
use crate::grammar::spirv::{FunctionControl, StorageClass};
use crate::hash::HashSet;
use crate::ir::{Draft, Editor, FunctionView, Global, Globals, Local, Module, Ref, Type, View};
use crate::passes::{Context, ModuleContext, inline};

/// Inlines the functions whose parameters or result hold an image or a sampler.
pub fn inline_opaque_calls(module: &mut Module, cx: &ModuleContext) {
    inline::inline_as_they_are(module, cx, |module, index| {
        let f = module.view(index);
        let is_opaque = |ty| f.holds(ty, |part| f.is_handle(part));
        signature(&f).iter().any(|&ty| is_opaque(ty) || is_opaque(f.pointee(ty)))
    });
}

/// The result type, then the types of the parameters.
fn signature<'f>(f: &'f FunctionView) -> &'f [Type] {
    f.args(f.arg(f.declaration(), 0))
}

/// Inlines every function that can be legal only as a part of its callers, `DontInline` or not.
///
/// This comes before any optimization, which would trust the storage classes of the parameters.
pub fn inline_illegal_calls(module: &mut Module, cx: &ModuleContext) {
    let (graph, features) = (CallGraph::of(module), cx.features(module));
    if !features.is_shader() {
        return;
    }
    let mut is_chosen = vec![false; module.functions.len()];
    for index in graph.postorder() {
        let f = module.view(index);
        is_chosen[index] = f.locals().any(|inst| needs_entry_point(&f, inst))
            || graph.callees(index).any(|callee| is_chosen[callee]);
    }
    let mut misfits = HashSet::default();
    for index in graph.postorder().rev() {
        let f = module.view(index);
        is_chosen[index] |= passes_resources(&f, &features);
        for call in f.locals().filter(|&inst| f.op(inst) == Op::FunctionCall) {
            let Some(callee) = graph.index_of(f.arg(call, 0)) else { continue };
            let target = &module.functions[callee];
            for (&argument, &parameter) in f.args(call)[1..].iter().zip(target.parameters()) {
                // A parameter that is given an illegal argument is illegal as an argument in its
                // turn.
                if f.type_of(argument) != target.local_type(parameter)
                    || !can_be_passed(&f, &features, argument)
                    || misfits.contains(&(index, argument))
                {
                    misfits.insert((callee, Ref::from(parameter)));
                    is_chosen[callee] = true;
                }
            }
        }
    }

    let callees: Vec<usize> = graph.postorder().flat_map(|caller| graph.callees(caller)).collect();
    let mut inlines = false;
    for callee in callees.into_iter().filter(|&callee| is_chosen[callee]) {
        allow_inlining(&mut module.globals, module.functions[callee].declaration());
        inlines = true;
    }
    if inlines {
        inline::inline_for_legalizing(module, cx, |_, index| is_chosen[index]);
    }
    cx.edit_each(module, fix_pointer_types);
}

fn allow_inlining(globals: &mut Globals, function: Global) {
    let old = globals.inst(function);
    let control = [old.literal(0).unwrap_or(0) & !FunctionControl::DONT_INLINE.bits()];
    let (args, decorations) = ([old.arg(0)], old.decorations);
    let draft = Draft::new(Op::Function, globals.type_of(function), &args);
    globals.rewrite(function, draft.literals(&control).decorated(decorations));
}

/// Whether the instruction may need more to be made legal than its own function can tell.
fn needs_entry_point(f: &FunctionView, inst: Local) -> bool {
    let is_static_resource = |&arg: &Ref| {
        let ty = f.type_of(arg);
        arg.global().is_some()
            && f.storage_class(ty) == Some(StorageClass::Private)
            && holds_resource(f, f.pointee(ty))
    };
    interlocks::is_marker(f.op(inst))
        || interpolants::takes_value(f, inst)
        || offsets::computed(f, inst).is_some()
        || f.args(inst).iter().any(is_static_resource)
}

/// Whether a resource comes or goes in any way but as a pointer to its own variable.
fn passes_resources(f: &FunctionView, features: &Features) -> bool {
    let Some((&result, parameters)) = signature(f).split_first() else { return false };
    let holds_copy = |&ty: &Type| match f.storage_class(ty) {
        Some(StorageClass::UniformConstant) => f.is_live(f.part_type(f.pointee(ty), 0)),
        Some(_) => holds_resource(f, f.pointee(ty)),
        None => holds_resource(f, ty),
    };
    (holds_resource(f, result) && !may_vary(f, features, result))
        || parameters.iter().any(holds_copy)
}

fn can_be_passed(f: &FunctionView, features: &Features, argument: Ref) -> bool {
    use StorageClass::*;
    let ty = f.type_of(argument);
    let is_whole = matches!(f.op(argument), Op::Variable | Op::FunctionParameter);
    match f.storage_class(ty) {
        _ if !is_logical_pointer(f, ty) || may_vary(f, features, ty) => true,
        Some(UniformConstant) => true,
        Some(Function | Private | Workgroup | AtomicCounter | TileImageEXT) => is_whole,
        _ => false,
    }
}

/// Passes a temporary in place of each pointer into a local variable, and copies it in and out.
pub fn copy_chain_arguments(ed: &mut Editor, cx: &Context) {
    let is_call = |&inst: &Local| ed.op(inst) == Op::FunctionCall && cx.features.is_shader();
    for call in ed.locals().filter(is_call).collect::<Vec<_>>() {
        let after = ed.next(call);
        for index in 1..ed.inst(call).arg_count() {
            let chain = ed.arg(call, index);
            let is_local = ed.storage_class(ed.type_of(chain)) == Some(StorageClass::Function);
            if !is_local || !ed.op(chain).is_access_chain() {
                continue;
            }
            let pointer_type = ed.type_of(chain);
            let ty = ed.pointee(pointer_type);
            let temporary = ed.add_temporary(ty);
            ed.set_type(temporary, pointer_type);
            for (anchor, to, from) in
                [(call, temporary.into(), chain), (after, chain, temporary.into())]
            {
                let value = ed.insert_before(anchor, Draft::new(Op::Load, ty, &[from]));
                ed.insert_before(anchor, Draft::untyped(Op::Store, &[to, value.into()]));
            }
            // The same pointer given twice must still be one object.
            ed.map_args(call, |arg| if arg == chain { temporary.into() } else { arg });
        }
    }
}
