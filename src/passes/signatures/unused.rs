//! Drops the arguments that are unused or the same at every call, the results that no caller reads,
//! and the calls that are made for nothing.

use super::{
    Calls, Output, Signatures, has_few_parts, is_at_most_relaxed, new_call, result_of, returns_of,
    set_results,
};
use crate::analysis::{CallGraph, Users, Volatility, root_of};
use crate::grammar::{Effect, Op};
use crate::ir::{Draft, Editor, FunctionView, Intern, Local, Module, Ref, Traits, View};
use crate::passes::ModuleContext;
use crate::passes::inline::is_replaceable;
use crate::passes::ssa::is_relaxed_member;
use crate::sort::Sort;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Parameter {
    Needed,
    Unused,
    /// Every call passes this global.
    Always(Ref),
}

#[derive(PartialEq, Eq)]
enum Results {
    All,
    /// The members of a struct that are read, in order. There are none if nothing is read.
    Only(Vec<u32>),
}

struct Plan {
    parameters: Vec<Parameter>,
    results: Results,
}

pub(super) fn drop_unused(module: &mut Module, cx: &ModuleContext, signatures: &mut Signatures) {
    let (mut calls, revision) = (Calls::of(module), module.revision());
    if cx.features(module).is_shader() {
        remove_idle_calls(module, cx, &calls.graph);
    }
    if module.revision() != revision {
        calls = Calls::of(module);
    }
    let users = cx.map_functions(module, Users::of);
    let mut plans: Vec<Option<Plan>> = module.functions.iter().map(|_| None).collect();
    for index in calls.changeable() {
        plans[index] = Plan::make(module, &users, index, calls.sites(index));
    }
    if plans.iter().all(Option::is_none) || !cx.may_rewrite() {
        return;
    }
    for (f, plan) in module.functions.iter().zip(&plans) {
        let Some(plan) = plan else { continue };
        let globals = &mut module.globals;
        let old = result_of(globals, f.declaration());
        let results: Vec<Output> = match (&plan.results, old) {
            (Results::Only(members), Some(Output { ty, is_relaxed })) => {
                let member = |&member: &u32| Output {
                    ty: globals.part_type(ty, member),
                    is_relaxed: is_relaxed || is_relaxed_member(globals, ty, member),
                };
                members.iter().map(member).collect()
            }
            _ => old.into_iter().collect(),
        };
        let types = plan.needed(f.parameters()).map(|parameter| f.local_type(parameter));
        signatures.declare(globals, f.declaration(), types, &results);
    }
    calls.apply(module, cx, &plans, Plan::change_call, Plan::change_body);
}

impl Plan {
    fn make(
        module: &Module,
        users: &[Users],
        index: usize,
        sites: &[(usize, Local)],
    ) -> Option<Self> {
        let f = module.view(index);
        let parameter_at = |(position, &parameter): (usize, &Local)| {
            let mut arguments =
                sites.iter().map(|&(f, call)| module.view(f).arg(call, 1 + position));
            let first = arguments.next().unwrap_or_default();
            if users[index].of_value(parameter).is_empty() {
                Parameter::Unused
            } else if first.global().is_some()
                && f.type_of(first) == f.type_of(parameter)
                && is_at_most_relaxed(&f, parameter)
                && arguments.all(|argument| argument == first)
            {
                Parameter::Always(first)
            } else {
                Parameter::Needed
            }
        };
        let parameters: Vec<_> = f.parameters().iter().enumerate().map(parameter_at).collect();
        let results = members_read(module, users, f, sites).map_or(Results::All, Results::Only);
        let is_same =
            results == Results::All && parameters.iter().all(|&it| it == Parameter::Needed);
        (!is_same).then_some(Self { parameters, results })
    }

    /// Of one item for each parameter, those that stay.
    fn needed<T: Copy>(&self, items: &[T]) -> impl Iterator<Item = T> {
        let pairs = items.iter().zip(&self.parameters);
        pairs.filter(|&(_, &parameter)| parameter == Parameter::Needed).map(|(&item, _)| item)
    }

    fn change_call(&self, ed: &mut Editor, call: Local) {
        let (callee, arguments) = ed.args(call).split_at(1);
        let args: Vec<Ref> = callee.iter().copied().chain(self.needed(arguments)).collect();
        let Results::Only(members) = &self.results else { return ed.set_args(call, &args) };
        let (old_type, results) = (ed.type_of(call), new_call(ed, call, &args));
        if members.is_empty() {
            return ed.remove(call);
        }
        // The old struct is rebuilt for the extracts that read it, which then fold.
        let mut parts = Vec::new();
        for (member, ty) in (0..).zip(ed.args(old_type).to_vec()) {
            parts.push(match members.binary_search(&member) {
                Ok(_) if members.len() == 1 => results.into(),
                Ok(place) => {
                    let args = [results.into()];
                    let extract = Draft::new(Op::CompositeExtract, ty, &args);
                    ed.insert_before(call, extract.literals(&[place as u32])).into()
                }
                Err(_) => ed.undef(ty),
            });
        }
        let decorations = ed.inst(call).decorations;
        ed.rewrite(
            call,
            Draft::new(Op::CompositeConstruct, old_type, &parts).decorated(decorations),
        );
    }

    fn change_body(&self, ed: &mut Editor) {
        if let Results::Only(members) = &self.results {
            for exit in returns_of(ed) {
                let whole = ed.arg(exit, 0);
                let parts: Vec<Ref> =
                    members.iter().map(|&it| ed.arg(whole, it as usize)).collect();
                set_results(ed, exit, &parts);
            }
        }
        for (parameter, &fate) in ed.parameters().to_vec().into_iter().zip(&self.parameters) {
            match fate {
                Parameter::Needed => {}
                Parameter::Unused => ed.remove(parameter),
                Parameter::Always(value) => ed.replace(parameter, value),
            }
        }
    }
}

/// `None` unless the function can return less than it does.
fn members_read(
    module: &Module,
    users: &[Users],
    f: FunctionView,
    sites: &[(usize, Local)],
) -> Option<Vec<u32>> {
    let ty = result_of(&f, f.declaration())?.ty;
    let mut members = Vec::new();
    for &(caller, call) in sites {
        for &user in users[caller].of_value(call) {
            let user = module.functions[caller].local(user);
            members.push(user.literal(0).filter(|_| user.op == Op::CompositeExtract)?);
        }
    }
    members.stable_sort();
    members.dedup();
    let is_built = |&exit: &Local| {
        matches!(f.op(f.arg(exit, 0)), Op::CompositeConstruct | Op::ConstantComposite)
    };
    let can_shrink = || {
        f.op(ty) == Op::TypeStruct
            && members.len() < f.inst(ty).arg_count()
            && has_few_parts(f, ty, usize::MAX)
            && returns_of(&f).iter().all(is_built)
    };
    (members.is_empty() || can_shrink()).then_some(members)
}

/// Removes the calls whose results are unused, of functions that do nothing but compute them.
fn remove_idle_calls(module: &mut Module, cx: &ModuleContext, graph: &CallGraph) {
    let globals = &module.globals;
    // At first, as if all its calls were pure. A loop might never end.
    let mut is_pure = cx.map_functions(module, |function| {
        let f = FunctionView { function, globals };
        f.has_body()
            && !is_replaceable(f)
            && !f.blocks().any(|block| f.is_loop_header(block))
            && f.locals().all(|inst| f.op(inst) == Op::FunctionCall || goes_unseen(f, inst))
    });
    let mut is_settled = vec![false; is_pure.len()];
    for index in graph.postorder() {
        let f = module.functions.get_mut(index);
        let is_pure_call = |&call: &Local| {
            let callee = graph.index_of(f.local(call).arg(0));
            callee.is_some_and(|callee| is_settled[callee] && is_pure[callee])
        };
        let calls = CallGraph::possible_calls(f).filter(|&it| f.local(it).op == Op::FunctionCall);
        let (pure, others): (Vec<Local>, _) = calls.partition(is_pure_call);
        (is_pure[index], is_settled[index]) = (is_pure[index] && others.is_empty(), true);
        if !pure.is_empty() {
            let uses = f.resolve_uses().use_counts();
            pure.into_iter().filter(|&call| uses[call] == 0).for_each(|call| f.remove(call));
        }
    }
}

/// Whether nothing outside the function can tell that the instruction ran.
fn goes_unseen(f: FunctionView, inst: Local) -> bool {
    let it = f.inst(inst);
    let may_be_volatile = f.decoration_sets().all_traits().contains(Traits::VOLATILE);
    match it.effect {
        Effect::Reads => !may_be_volatile,
        Effect::Observes => Volatility::of_access(&f, inst) != Volatility::Volatile,
        Effect::Writes => {
            let root = root_of(&f, it.arg(0));
            !may_be_volatile && root.local().is_some() && f.op(root) == Op::Variable
        }
        Effect::Terminator => it.op.is_branch() || it.op.is_return() || it.op == Op::Unreachable,
        effect => !effect.must_stay(),
    }
}
