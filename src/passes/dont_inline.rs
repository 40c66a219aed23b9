//! Takes the `DontInline` control off every function, so that the inliner may copy it.

use crate::grammar::Op;
use crate::grammar::spirv::FunctionControl;
use crate::ir::{Draft, Module, View};

pub fn remove_dont_inline(module: &mut Module) {
    let Module { functions, globals, .. } = module;
    for function in functions.iter().map(|function| function.declaration()) {
        let Draft { ty, args, literals, decorations, .. } = globals.draft(function);
        let (&[signature], &[control]) = (args, literals) else { continue };
        let (args, control) = ([signature], [control & !FunctionControl::DONT_INLINE.bits()]);
        let draft = Draft::new(Op::Function, ty, &args).literals(&control);
        globals.rewrite(function, draft.decorated(decorations));
    }
}
