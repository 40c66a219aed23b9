//! Simplifies the signatures of the functions that stay functions.
//!
//! Front ends pass nearly every argument as a pointer to a temporary. `by_value` turns those into
//! values going in and results coming out, so that both sides can be promoted to SSA. `unused` then
//! drops what turns out to be constant or unread.
//!
//! Only a function that is named by nothing but calls is changed: never an entry point, an exported
//! function or a callback. All changes are planned first, so each function is edited once a round.

mod by_value;
mod unused;

use super::{Context, ModuleContext, PassId};
use crate::analysis::{CallGraph, Lists};
use crate::grammar::Op;
use crate::grammar::limits::MAX_PARAMETERS;
use crate::grammar::spirv;
use crate::hash::HashMap;
use crate::ir::{
    Decoration, Decorations, Draft, Editor, Function, Global, Globals, Intern, Local, Module, Ref,
};
use crate::ir::{FunctionView, Traits, Type, View};

/// Each round takes what is unused one call further up or down the call graph.
const MOST_ROUNDS: usize = 6;

pub fn simplify_signatures(module: &mut Module, cx: &ModuleContext) {
    if !CallGraph::may_have_calls(module) {
        return;
    }
    let mut signatures = Signatures::default();
    by_value::pass_by_value(module, cx, &mut signatures);
    for _ in 0..MOST_ROUNDS {
        let revision = module.revision();
        unused::drop_unused(module, cx, &mut signatures);
        if module.revision() == revision {
            break;
        }
    }
}

/// Where each function is called.
struct Calls {
    graph: CallGraph,
    /// The caller's index and the call, also in functions that nothing reaches.
    sites: Lists<(usize, Local)>,
    is_fixed: Vec<bool>,
}

impl Calls {
    fn of(module: &Module) -> Self {
        let graph = CallGraph::of(module);
        let is_unusual = |f: &Function| {
            !f.has_body()
                || f.parameters().len() > MAX_PARAMETERS
                || !is_at_most_relaxed(&module.globals, f.declaration())
        };
        let mut is_fixed: Vec<bool> = module.functions.iter().map(is_unusual).collect();
        graph.roots().for_each(|root| is_fixed[root] = true);
        let mut sites = Vec::new();
        for (caller, f) in module.functions.iter().enumerate() {
            for inst in CallGraph::possible_calls(f) {
                let it = f.local(inst);
                for (position, &arg) in it.args().iter().enumerate() {
                    let Some(callee) = graph.index_of(arg) else { continue };
                    let arity = module.functions[callee].parameters().len();
                    if (it.op, position, it.arg_count()) == (Op::FunctionCall, 0, 1 + arity) {
                        sites.push((callee as u32, (caller, inst)));
                    } else {
                        is_fixed[callee] = true;
                    }
                }
            }
        }
        Self { graph, sites: Lists::group(&sites), is_fixed }
    }

    fn sites(&self, callee: usize) -> &[(usize, Local)] {
        self.sites.get(callee as u32)
    }

    /// The functions whose signatures may change, callees first.
    fn changeable(&self) -> impl Iterator<Item = usize> {
        self.graph.postorder().filter(|&index| !self.is_fixed[index])
    }

    /// Carries out one plan for each function, first at its calls and then in its body.
    fn apply<Plan: Sync>(
        &self,
        module: &mut Module,
        cx: &ModuleContext,
        plans: &[Option<Plan>],
        change_call: fn(&Plan, &mut Editor, Local),
        change_body: fn(&Plan, &mut Editor),
    ) {
        let mut calls = vec![Vec::new(); plans.len()];
        for (callee, plan) in plans.iter().enumerate().filter_map(|(i, it)| Some((i, it.as_ref()?)))
        {
            self.sites(callee).iter().for_each(|&(caller, call)| calls[caller].push((plan, call)));
        }
        cx.edit_side_by_side(module, |index, ed, cx| {
            let (own, calls) = (&plans[index], &calls[index]);
            if own.is_some() || !calls.is_empty() {
                calls.iter().for_each(|&(plan, call)| change_call(plan, ed, call));
                ed.resolve_uses();
                own.iter().for_each(|plan| change_body(plan, ed));
                clean(ed, cx);
            }
        });
    }
}

/// Cleans a changed function, so that its unused parameters and results become visible.
fn clean(ed: &mut Editor, cx: &Context) {
    [PassId::Ssa, PassId::Simplify, PassId::DeadCode].into_iter().for_each(|pass| cx.run(ed, pass));
}

/// `RelaxedPrecision` only grants a freedom, so it may be lost.
fn is_at_most_relaxed(view: &impl View, value: impl Into<Ref>) -> bool {
    Traits::RELAXED.contains(view.traits(value))
}

/// One of the values that a function gives back.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Output {
    ty: Type,
    is_relaxed: bool,
}

impl Output {
    /// A `ty` that is as precise as the variable, parameter or function `like`.
    fn new(view: &impl View, ty: Type, like: impl Into<Ref>) -> Self {
        Self { ty, is_relaxed: view.traits(like).contains(Traits::RELAXED) }
    }

    fn precision(self) -> Decorations {
        if self.is_relaxed { Decorations::RELAXED } else { Decorations::NONE }
    }
}

/// Declares changed functions. Those with the same several results share a struct.
#[derive(Default)]
struct Signatures {
    tuples: HashMap<Vec<Output>, Type>,
}

impl Signatures {
    /// Gives the result type: void, the one result's, or a struct of them all.
    fn declare(
        &mut self,
        globals: &mut Globals,
        function: Global,
        parameters: impl Iterator<Item = Type>,
        results: &[Output],
    ) -> Type {
        let result = match *results {
            [] => globals.intern(Draft::untyped(Op::TypeVoid, &[])),
            [only] => only.ty,
            _ => *self
                .tuples
                .entry(results.to_vec())
                .or_insert_with(|| declare_tuple(globals, results)),
        };
        let types: Vec<Type> = [result].into_iter().chain(parameters).collect();
        let signature = [globals.intern(Draft::untyped(Op::TypeFunction, &types))];
        let old = globals.draft(function);
        let decorations = if let [only] = results { only.precision() } else { Decorations::NONE };
        let control = old.literals.to_vec();
        let draft = Draft::new(Op::Function, result, &signature).literals(&control);
        globals.rewrite(function, draft.decorated(decorations));
        result
    }
}

fn declare_tuple(globals: &mut Globals, results: &[Output]) -> Type {
    let relaxed = (0..).zip(results).filter(|(_, result)| result.is_relaxed);
    let decorations = globals.intern_decorations(relaxed.map(|(member, _)| Decoration {
        op: Op::MemberDecorate,
        member: Some(member),
        ..Decoration::new(spirv::Decoration::RelaxedPrecision, &[])
    }));
    let types: Vec<Type> = results.iter().map(|result| result.ty).collect();
    globals.intern(Draft::untyped(Op::TypeStruct, &types).decorated(decorations))
}

/// The result of a function, unless that is void.
fn result_of(view: &impl View, function: Global) -> Option<Output> {
    let result = Output::new(view, view.type_of(function), function);
    (view.op(result.ty) != Op::TypeVoid).then_some(result)
}

/// A call of a function that has been declared anew, as precise as that function's result.
fn new_call(ed: &mut Editor, old: Local, args: &[Ref]) -> Local {
    let result = Output::new(ed, ed.type_of(args[0]), args[0]);
    ed.insert_before(
        old,
        Draft::new(Op::FunctionCall, result.ty, args).decorated(result.precision()),
    )
}

fn returns_of(f: &Function) -> Vec<Local> {
    let terminators = f.blocks().map(|block| f.terminator(block));
    terminators.filter(|&inst| f.local(inst).op.is_return()).collect()
}

/// Makes a return give these values, in the way that `Signatures::declare` declared.
fn set_results(ed: &mut Editor, exit: Local, values: &[Ref]) {
    let result = match *values {
        [] => return ed.rewrite(exit, Draft::untyped(Op::Return, &[])),
        [only] => only,
        _ => {
            let ty = ed.type_of(ed.declaration());
            ed.insert_before(exit, Draft::new(Op::CompositeConstruct, ty, values)).into()
        }
    };
    ed.rewrite(exit, Draft::untyped(Op::ReturnValue, &[result]));
}

/// Whether the type is made of at most so many scalars, vectors and matrices, and of nothing else.
fn has_few_parts(f: FunctionView, ty: Type, most: usize) -> bool {
    const MOST_TYPES: usize = 256;
    let (mut parts, mut pending) = (0, vec![(ty, 1usize)]);
    for _ in 0..MOST_TYPES {
        let Some((ty, copies)) = pending.pop() else { return parts <= most };
        match (f.op(ty), f.part_count(ty)) {
            (Op::TypeStruct, _) => pending.extend(f.args(ty).iter().map(|&it| (it, copies))),
            (Op::TypeArray, Some(length)) => {
                pending.push((f.arg(ty, 0), copies.saturating_mul(length as usize)));
            }
            _ if f.is_scalar(f.scalar_type(ty)) => parts = copies.saturating_add(parts),
            _ => return false,
        }
    }
    false
}
