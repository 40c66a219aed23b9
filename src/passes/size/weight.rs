//! How many words things take in the binary.
//!
//! Debug information weighs nothing, and neither do the types and constants that only it names. So
//! a module weighs the same before and after it is stripped.

use super::reach::Reach;
use crate::grammar::Op;
use crate::ir::{Decoration, FunctionView, Global, Globals, Module, Ref, Traits, View};
use crate::passes::Settings;

pub const LABEL_WORDS: usize = 2;
pub const FUNCTION_END_WORDS: usize = 1;

/// An instruction with its decorations.
pub fn words(view: &impl View, value: impl Into<Ref>) -> usize {
    let inst = view.inst(value);
    let head = 1 + usize::from(inst.op.has_type()) + usize::from(inst.op.has_result());
    let decorations = decoration_words(view.decoration_sets().get(inst.decorations));
    head + inst.arg_count() + inst.literals().len() + decorations
}

fn decoration_words(decorations: &[Decoration]) -> usize {
    let is_one_membership = |a: &Decoration, b: &Decoration| {
        a.group.is_some() && (a.group, a.member) == (b.group, b.member)
    };
    let cost = |first: &Decoration| {
        let target = 1 + usize::from(first.member.is_some());
        if first.group.is_some() { target } else { 2 + target + first.parameters.len() }
    };
    decorations.chunk_by(is_one_membership).map(|run| cost(&run[0])).sum()
}

pub fn function_words(f: FunctionView) -> usize {
    let merge_words = |block| {
        f.merge(block)
            .map_or(0, |merge| 3 + usize::from(merge.is_loop()) + f.merge_parameters(merge).len())
    };
    let blocks: usize = f.blocks().map(|block| LABEL_WORDS + merge_words(block)).sum();
    let code: usize = f.locals().map(|inst| words(&f, inst)).sum();
    words(&f, f.declaration()) + blocks + code + FUNCTION_END_WORDS
}

pub fn module_words(module: &Module, settings: &Settings) -> usize {
    let globals = &module.globals;
    let mut reach = Reach::new(globals);
    for function in module.functions.iter() {
        reach.add(function.declaration());
        function.locals().for_each(|inst| reach.add_uses(function, inst));
    }
    globals.all().filter(|&it| counts_unused(globals, settings, it)).for_each(|it| reach.add(it));
    let is_reached = reach.finish();
    let outside = globals.all().filter(|&it| is_reached[it] && globals.op(it) != Op::Function);
    let functions = (0..module.functions.len()).map(|index| function_words(module.view(index)));
    outside.map(|global| words(globals, global)).chain(functions).sum()
}

/// Whether a global is there for its own sake, and not for debug information.
fn counts_unused(globals: &Globals, settings: &Settings, global: Global) -> bool {
    let inst = globals.inst(global);
    match inst.op {
        Op::Source | Op::SourceExtension | Op::ModuleProcessed | Op::Line => false,
        op if op.is_variable() => true,
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => inst.debug_kind().is_none(),
        op if op.is_constant() || op.is_spec_constant() => {
            is_kept_constant(globals, settings, global)
        }
        op => !op.has_result(),
    }
}

/// Whether a constant stays even when it is unused. A built-in one is the workgroup size.
pub fn is_kept_constant(globals: &Globals, settings: &Settings, constant: Global) -> bool {
    globals.traits(constant).contains(Traits::BUILT_IN)
        || (settings.preserve_spec_constants && globals.op(constant).is_spec_constant())
}
