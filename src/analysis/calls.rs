//! Which functions name which, by their places in the module's list.

use super::Lists;
use crate::grammar::spirv::Decoration;
use crate::grammar::{Effect, Op};
use crate::ir::{Function, Global, Local, Module, Ref, Section, Table, View};

pub struct CallGraph {
    indices: Table<Global, Option<u32>>,
    /// One entry for each call, or other mention of a function in code.
    callees: Lists<u32>,
    roots: Vec<u32>,
    postorder: Vec<u32>,
    is_recursive: Vec<bool>,
}

impl CallGraph {
    pub fn of(module: &Module) -> Self {
        let (globals, indices) = (&module.globals, module.function_indices());
        let index_of = |value: &Ref| indices[value.global()?];
        let mut mentions = Vec::with_capacity(4 * module.functions.len());
        for (caller, function) in (0..).zip(module.functions.iter()) {
            for inst in Self::possible_calls(function) {
                mentions.extend(
                    function.local(inst).args().iter().filter_map(index_of).map(|f| (caller, f)),
                );
            }
        }
        let others = [Op::ExtInst, Op::ConstantFunctionPointerINTEL].into_iter();
        let others = others.flat_map(|op| globals.with_op(op));
        let others = others.filter(|&user| globals.head(user).effect != Effect::Debug);
        let users = globals.section(Section::EntryPoints).chain(others);
        let named = users.flat_map(|user| globals.args(user).iter().filter_map(index_of));
        let linked = (0..).zip(module.functions.iter()).filter_map(|(index, function)| {
            let linkage = globals.decoration(function.declaration(), Decoration::LinkageAttributes);
            (linkage.is_some() && function.has_body()).then_some(index)
        });
        let mut roots = Vec::new();
        named.chain(linked).for_each(|root| roots.push(root));
        let (callees, is_recursive) =
            (Lists::group(&mentions), vec![false; module.functions.len()]);
        let mut graph = Self { indices, callees, roots, postorder: Vec::new(), is_recursive };
        graph.search();
        graph
    }

    /// False only if no function calls another. It builds nothing.
    pub fn may_have_calls(module: &Module) -> bool {
        let has_call = |f: &Function| {
            Self::possible_calls(f).any(|it| f.local_head(it).op == Op::FunctionCall)
        };
        module.functions.len() > 1 && module.functions.iter().any(has_call)
    }

    /// Only an instruction with unknown effects can run a function.
    pub fn possible_calls(f: &Function) -> impl Iterator<Item = Local> {
        let scan = || f.locals_where(|it| matches!(it.effect, Effect::Anything | Effect::Reports));
        (f.has_had(Effect::Anything) || f.has_had(Effect::Reports)).then(scan).into_iter().flatten()
    }

    fn search(&mut self) {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            Open,
            Done,
        }
        let mut states = vec![State::New; self.is_recursive.len()];
        let mut stack: Vec<(u32, bool)> = self.roots.iter().map(|&root| (root, false)).collect();
        while let Some((function, is_leaving)) = stack.pop() {
            let state = &mut states[function as usize];
            match *state {
                State::New => {
                    *state = State::Open;
                    stack.push((function, true));
                    stack.extend(self.callees.get(function).iter().map(|&callee| (callee, false)));
                }
                State::Open if is_leaving => {
                    *state = State::Done;
                    self.postorder.push(function);
                }
                State::Open => self.is_recursive[function as usize] = true,
                State::Done => {}
            }
        }
    }

    pub fn index_of(&self, function: Ref) -> Option<usize> {
        Some((*self.indices.get(function.global()?)?)? as usize)
    }

    /// Entry points, exported functions, and those that a global names.
    pub fn roots(&self) -> impl Iterator<Item = usize> {
        self.roots.iter().map(|&root| root as usize)
    }

    pub fn callees(&self, caller: usize) -> impl Iterator<Item = usize> {
        self.callees.get(caller as u32).iter().map(|&callee| callee as usize)
    }

    /// The functions that the roots reach, callees first.
    pub fn postorder(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.postorder.iter().map(|&function| function as usize)
    }

    /// True for at least one function on every cycle.
    pub fn is_recursive(&self, function: usize) -> bool {
        self.is_recursive[function]
    }

    /// How often each function is named by the reachable ones, or by being a root.
    pub fn mention_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.is_recursive.len()];
        let called = self.postorder().flat_map(|caller| self.callees(caller));
        called.chain(self.roots()).for_each(|function| counts[function] += 1);
        counts
    }
}
