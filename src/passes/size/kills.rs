//! Moves each `OpKill` and `OpTerminateInvocation` that a continue construct can reach by calls into
//! a function of its own.
//!
//! A continue construct may call such an instruction but not hold it. With the instruction wrapped,
//! all else can be inlined. The wrapper is `DontInline`, so that it stays one.

use crate::analysis::{CallGraph, Cfg, Constructs};
use crate::grammar::Op;
use crate::grammar::spirv::FunctionControl;
use crate::ir::{Draft, Function, Global, Intern, Local, Module, Origin, View};

pub fn wrap_kills(module: &mut Module) {
    let callees = called_from_continues(module);
    for op in [Op::Kill, Op::TerminateInvocation] {
        let mut wrapper = None;
        for &index in &callees {
            let f = &module.functions[index];
            let kills: Vec<Local> = f.locals().filter(|&inst| f.local(inst).op == op).collect();
            if kills.is_empty() || is_wrapper(module, index) {
                continue;
            }
            let wrapper = *wrapper.get_or_insert_with(|| add_wrapper(module, op));
            module.edit(index, |ed| {
                let (void, result) = (ed.type_of(wrapper), ed.type_of(ed.declaration()));
                for &kill in &kills {
                    ed.insert_before(kill, Draft::new(Op::FunctionCall, void, &[wrapper.into()]));
                    if result == void {
                        ed.rewrite(kill, Draft::untyped(Op::Return, &[]));
                    } else {
                        let never_seen = ed.undef(result);
                        ed.rewrite(kill, Draft::untyped(Op::ReturnValue, &[never_seen]));
                    }
                }
            });
        }
    }
}

fn is_wrapper(module: &Module, index: usize) -> bool {
    let f = module.view(index);
    f.size() == 1 && f.literals(f.declaration()) == [FunctionControl::DONT_INLINE.bits()]
}

fn called_from_continues(module: &Module) -> Vec<usize> {
    let graph = CallGraph::of(module);
    let mut pending = Vec::new();
    for f in module.functions.iter().filter(|f| f.has_body()) {
        let constructs = Constructs::of(f, &Cfg::of(f));
        let is_continue = |&block: &_| {
            constructs.nesting(block).in_continue
                || f.merge(block).is_some_and(|merge| merge.continue_target == Some(block))
        };
        let insts = f.blocks().filter(is_continue).flat_map(|block| f.insts(block));
        pending.extend(insts.filter_map(|inst| graph.index_of(f.local(inst).arg(0))));
    }
    let mut is_called = vec![false; module.functions.len()];
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut is_called[index], true) {
            pending.extend(graph.callees(index));
        }
    }
    (0..is_called.len()).filter(|&index| is_called[index]).collect()
}

fn add_wrapper(module: &mut Module, op: Op) -> Global {
    let void = module.globals.intern(Draft::untyped(Op::TypeVoid, &[]));
    let signature = [module.globals.intern(Draft::untyped(Op::TypeFunction, &[void]))];
    let control = [FunctionControl::DONT_INLINE.bits()];
    let declaration =
        module.globals.add(Draft::new(Op::Function, void, &signature).literals(&control));
    let mut function = Function::new(declaration, 1);
    let entry = function.add_block(0);
    function.append(entry, Draft::untyped(op, &[]), Origin::default());
    module.functions.push(function);
    declaration
}
