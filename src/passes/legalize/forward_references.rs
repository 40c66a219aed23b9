//! Gives `OpExtInstWithForwardRefsKHR` to just the debug information that names something later.
//!
//! A class and its methods name each other, so no order puts every operand first. DXC emits plain
//! `OpExtInst` for them all the same. The extension is declared if and only if it is then needed.

use crate::grammar::{ExtSet, Op, debug};
use crate::ir::{Draft, Global, Module, Section, View};
use crate::passes::strip::{FORWARD_REFERENCES, has_forward_references};

pub fn mark_forward_references(module: &mut Module) {
    let globals = &mut module.globals;
    let is_debug_info = |&global: &Global| globals.inst(global).set == ExtSet::ShaderDebugInfo;
    let declared: Vec<Global> =
        globals.section(Section::Declarations).filter(is_debug_info).collect();
    let mut is_later = globals.operand_table(false);
    for &global in declared.iter().rev() {
        // The writer moves `DebugInfoNone` up to its first user.
        is_later[global] = globals.inst(global).debug_kind() != Some(debug::INFO_NONE);
        let Draft { op: old, set, ty, args, literals, decorations } = globals.draft(global);
        let refers_forward = args.iter().any(|&arg| is_later[arg]);
        let op = if refers_forward { Op::ExtInstWithForwardRefsKHR } else { Op::ExtInst };
        if op != old {
            let (args, literals) = (&args.to_vec(), &literals.to_vec());
            globals.rewrite(global, Draft { op, set, ty, args, literals, decorations });
        }
    }
    if has_forward_references(module) {
        module.globals.declare_extension(FORWARD_REFERENCES);
    } else {
        module.globals.remove_extension(FORWARD_REFERENCES);
    }
}
