//! Turns pointer parameters into values, and what is written through them into results.
//!
//! The caller loads its variable before the call and, if the callee may write it, stores a result
//! into it afterwards. The callee works on a variable of its own. That is the same as long as the
//! callee has no other way to the caller's variable, and it can have one only through another
//! argument.
//!
//! A parameter that is indexed dynamically, or is large, would really be copied, and stays a pointer.

use smallvec::SmallVec;

use super::{
    Calls, Output, Signatures, has_few_parts, is_at_most_relaxed, new_call, result_of, returns_of,
    set_results,
};
use crate::analysis::{CallGraph, Features, root_of};
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Effect, Op};
use crate::ir::{Block, Draft, Editor, Function, FunctionView, Local, Module, Ref, Type, View};
use crate::passes::ModuleContext;
use crate::passes::ssa::is_accessed_as_written;

/// The most scalars, vectors and matrices that one parameter brings in, and takes out again.
const MOST_PARTS_READ: usize = 64;
const MOST_PARTS_WRITTEN: usize = 16;

/// What a function does through a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    Reads,
    Writes,
    Anything,
}

struct Plan {
    values: Vec<Value>,
    had_result: bool,
    /// The old result, if any, and then each value that is written.
    results: Vec<Output>,
}

/// A parameter that becomes a value.
#[derive(Clone, Copy)]
struct Value {
    position: usize,
    content: Output,
    is_written: bool,
}

pub(super) fn pass_by_value(module: &mut Module, cx: &ModuleContext, signatures: &mut Signatures) {
    let features = cx.features(module);
    let globals = &module.globals;
    let is_unusual = |function: &Function| has_pointers_as_data(FunctionView { function, globals });
    if !features.is_shader() || cx.map_functions(module, is_unusual).contains(&true) {
        return;
    }
    let calls = Calls::of(module);
    let mut plans: Vec<Option<Plan>> = module.functions.iter().map(|_| None).collect();
    // What a function without calls does depends on no plan.
    let mut of_leaves = cx.map_functions(module, |function| {
        let is_leaf = CallGraph::possible_calls(function).next().is_none();
        is_leaf.then(|| accesses(FunctionView { function, globals }, &calls, &plans))
    });
    for index in calls.changeable() {
        let accesses = of_leaves[index].take();
        let accesses =
            accesses.unwrap_or_else(|| self::accesses(module.view(index), &calls, &plans));
        plans[index] = Plan::make(module, &features, &calls, &accesses, index);
    }
    if plans.iter().all(Option::is_none) || !cx.may_rewrite() {
        return;
    }
    for (f, plan) in module.functions.iter().zip(&plans) {
        let Some(plan) = plan else { continue };
        let mut types: Vec<Type> = f.parameters().iter().map(|&it| f.local_type(it)).collect();
        plan.values.iter().for_each(|value| types[value.position] = value.content.ty);
        signatures.declare(&mut module.globals, f.declaration(), types.into_iter(), &plan.results);
    }
    calls.apply(module, cx, &plans, Plan::change_call, Plan::change_body);
}

fn is_local_pointer(f: FunctionView, value: impl Into<Ref>) -> bool {
    f.storage_class(f.type_of(value)) == Some(StorageClass::Function)
}

/// Whether a pointer to a local variable is loaded, chosen or returned.
fn has_pointers_as_data(f: FunctionView) -> bool {
    f.locals().filter(|&inst| is_local_pointer(f, inst)).any(|inst| {
        let op = f.op(inst);
        !op.is_access_chain()
            && !matches!(op, Op::Variable | Op::FunctionParameter | Op::CopyObject)
    })
}

impl Plan {
    fn make(
        module: &Module,
        features: &Features,
        calls: &Calls,
        accesses: &[Access],
        index: usize,
    ) -> Option<Self> {
        let f = module.view(index);
        let old_result = result_of(&f, f.declaration());
        let is_plain = |ty, most| has_few_parts(f, ty, most) && features.computes_with(&f, ty);
        let can_add_results = old_result.is_none_or(|it| is_plain(it.ty, MOST_PARTS_READ));
        let value_at = |(position, &parameter): (usize, &Local)| {
            let ty = f.pointee(f.type_of(parameter));
            let (content, is_written) =
                (Output::new(&f, ty, parameter), accesses[position] == Access::Writes);
            let most_parts = match accesses[position] {
                Access::Reads => MOST_PARTS_READ,
                Access::Writes if can_add_results => MOST_PARTS_WRITTEN,
                _ => return None,
            };
            let is_sole_way = |&(caller, call): &(usize, Local)| {
                let caller = module.view(caller);
                let arguments = &caller.args(call)[1..];
                // What the callee leaves unwritten would come back through a relaxed variable.
                let loses_precision = is_written
                    && content.is_relaxed
                    && !Output::new(&caller, ty, arguments[position]).is_relaxed;
                caller.type_of(arguments[position]) == f.type_of(parameter)
                    && !loses_precision
                    && is_unaliased(caller, arguments, accesses, position)
            };
            let fits = is_local_pointer(f, parameter)
                && is_at_most_relaxed(&f, parameter)
                && !is_accessed_as_written(&f, parameter)
                && is_plain(ty, most_parts)
                && calls.sites(index).iter().all(is_sole_way);
            fits.then_some(Value { position, content, is_written })
        };
        let values: Vec<Value> = f.parameters().iter().enumerate().filter_map(value_at).collect();
        let written = values.iter().filter(|value| value.is_written).map(|value| value.content);
        let results = old_result.into_iter().chain(written).collect();
        (!values.is_empty()).then_some(Self { values, had_result: old_result.is_some(), results })
    }

    fn written(&self) -> impl Iterator<Item = &Value> {
        self.values.iter().filter(|value| value.is_written)
    }

    fn change_call(&self, ed: &mut Editor, call: Local) {
        let pointers = SmallVec::<[Ref; 8]>::from_slice(&ed.args(call)[1..]);
        for &Value { position, content, .. } in &self.values {
            let pointer = [pointers[position]];
            let precision = Output::new(ed, content.ty, pointer[0]).precision();
            let value = ed.insert_before(
                call,
                Draft::new(Op::Load, content.ty, &pointer).decorated(precision),
            );
            ed.set_arg(call, 1 + position, value);
        }
        if self.written().next().is_none() {
            return;
        }
        let args = ed.args(call).to_vec();
        let results = new_call(ed, call, &args).into();
        for (value, member) in self.written().zip(u32::from(self.had_result)..) {
            let result = if self.results.len() == 1 {
                results
            } else {
                let args = [results];
                let extract = Draft::new(Op::CompositeExtract, value.content.ty, &args)
                    .decorated(value.content.precision());
                ed.insert_before(call, extract.literals(&[member])).into()
            };
            ed.insert_before(call, Draft::untyped(Op::Store, &[pointers[value.position], result]));
        }
        if self.had_result {
            let (args, decorations) = ([results], ed.inst(call).decorations);
            let extract = Draft::new(Op::CompositeExtract, ed.type_of(call), &args);
            ed.rewrite(call, extract.literals(&[0]).decorated(decorations));
        } else {
            ed.remove(call);
        }
    }

    fn change_body(&self, ed: &mut Editor) {
        let parameters = ed.parameters().to_vec();
        let users: Vec<Local> = ed.locals().chain(ed.debug_insts()).collect();
        let start = ed.after_phis(Block::ENTRY);
        let mut copies = ed.local_table(Ref::NONE);
        for &Value { position, content: Output { ty, .. }, .. } in &self.values {
            let (parameter, copy) = (parameters[position], ed.add_temporary(ty));
            let decorations = ed.inst(parameter).decorations;
            ed.set_decorations(copy, decorations);
            ed.set_type(parameter, ty);
            ed.insert_before(start, Draft::untyped(Op::Store, &[copy.into(), parameter.into()]));
            copies[parameter] = copy.into();
        }
        let copy_of = |arg: Ref| Some(copies[arg.local()?]).filter(|copy| !copy.is_none());
        users.into_iter().for_each(|user| ed.map_args(user, |arg| copy_of(arg).unwrap_or(arg)));

        for exit in returns_of(ed) {
            let mut results = ed.args(exit).to_vec();
            for value in self.written() {
                let copy = [copies[parameters[value.position]]];
                results.push(
                    ed.insert_before(exit, Draft::new(Op::Load, value.content.ty, &copy)).into(),
                );
            }
            set_results(ed, exit, &results);
        }
    }
}

/// By parameter. `plans` has those of the function's callees.
fn accesses(f: FunctionView, calls: &Calls, plans: &[Option<Plan>]) -> Vec<Access> {
    let mut by_root = f.local_table(Access::Reads);
    for inst in f.locals().filter(|&inst| !f.local_head(inst).op.is_lanewise()) {
        let it = f.inst(inst);
        for (position, &arg) in it.args().iter().enumerate() {
            let Some(root) = root_of(&f, arg).local() else { continue };
            let access = match (it.op, position) {
                (Op::Load, 0) if it.effect == Effect::Reads => Access::Reads,
                (Op::Store, 0) if it.effect == Effect::Writes => Access::Writes,
                (Op::AccessChain | Op::InBoundsAccessChain, 0)
                    if root_of(&f, inst.into()) == root
                        && it.args()[1..].iter().all(|&index| f.is_constant(index)) =>
                {
                    Access::Reads
                }
                (Op::FunctionCall, 1..) => {
                    let plan = calls.graph.index_of(it.arg(0)).and_then(|it| plans[it].as_ref());
                    let values = plan.map_or(&[][..], |plan| &plan.values);
                    match values.iter().find(|value| 1 + value.position == position) {
                        Some(value) if value.is_written => Access::Writes,
                        Some(_) => Access::Reads,
                        None => Access::Anything,
                    }
                }
                _ => Access::Anything,
            };
            by_root[root] = by_root[root].max(access);
        }
    }
    f.parameters().iter().map(|&parameter| by_root[parameter]).collect()
}

/// Whether no write of the callee's shows through both this argument and another.
fn is_unaliased(caller: FunctionView, arguments: &[Ref], accesses: &[Access], own: usize) -> bool {
    let pointer = arguments[own];
    let is_apart = |other: Ref| match (caller.op(pointer), caller.op(other)) {
        (Op::Variable, Op::Variable | Op::FunctionParameter) => pointer != other,
        (_, op) => op == Op::Variable,
    };
    let is_harmless = |(position, &other): (usize, &Ref)| {
        position == own
            || !is_local_pointer(caller, other)
            || accesses[own].max(accesses[position]) == Access::Reads
            || is_apart(root_of(&caller, other))
    };
    matches!(caller.op(pointer), Op::Variable | Op::FunctionParameter)
        && is_at_most_relaxed(&caller, pointer)
        && arguments.iter().enumerate().all(is_harmless)
}
