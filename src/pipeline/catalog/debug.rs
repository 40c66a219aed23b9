//! The passes that remove debug information and reflection.

use super::Action::Required;
use super::Pass;
use crate::ir::Module;
use crate::passes::{ModuleContext, Refusal, strip};

#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    Pass::new("strip-debug", Required(strip_debug),
        "Remove names, lines, sources and the debug information sets"),
    Pass::new("strip-nonsemantic", Required(strip_non_semantic),
        "Remove every NonSemantic set, DebugPrintf included, and the decorations for reflection"),
    Pass::new("strip-reflect", Required(strip_non_semantic),
        "As --strip-nonsemantic"),
    Pass::new("keep-lines", Required(keep_lines),
        "Remove variables, types and source text from debug information; keep files, lines and functions"),
];

fn strip_debug(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    strip::strip_debug(module, cx.settings);
    Ok(())
}

fn strip_non_semantic(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    strip::strip_non_semantic(module, cx.settings);
    Ok(())
}

fn keep_lines(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    strip::keep_lines(module, cx.settings);
    Ok(())
}
