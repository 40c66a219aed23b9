//! Removes debug information, reflection and other non-semantic instructions.
//!
//! With them go the imports, extensions, strings, types and constants that only they used. What was
//! unused before stays, so stripping is no optimization in disguise. Lines and scopes are interned
//! globals, and deleting one takes it off every instruction.

mod lines;
mod reflection;

pub use lines::keep_lines;

use super::Settings;
use super::dead::remove_orphans;
use crate::grammar::{ExtSet, Op, decode_string};
use crate::ir::{Globals, Inst, Module, Ref, Section, View};
use crate::passes::{ModuleContext, Refusal};

pub fn strip_debug(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    use Op::*;
    let mut stripper = Stripper::new(module);
    stripper.module.globals.retarget_names(|_| None);
    stripper.remove(|inst| {
        matches!(inst.op, Line | Source | SourceContinued | SourceExtension | ModuleProcessed)
    });
    stripper.remove_sets(ExtSet::is_debug_info);
    let globals = &stripper.module.globals;
    let strings = globals.section(Section::Sources).map(Ref::from);
    stripper.released.extend(strings);
    stripper.finish(cx.settings);
    Ok(())
}

pub fn strip_non_semantic(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    let mut stripper = Stripper::new(module);
    stripper.remove_sets(ExtSet::is_non_semantic);
    remove_extensions(&mut stripper.module.globals, &[NON_SEMANTIC_INFO]);
    reflection::remove_decorations(stripper.module);
    stripper.finish(cx.settings);
    Ok(())
}

const NON_SEMANTIC_INFO: &str = "SPV_KHR_non_semantic_info";
pub const FORWARD_REFERENCES: &str = "SPV_KHR_relaxed_extended_instruction";

struct Stripper<'m> {
    module: &'m mut Module,
    /// What the removed instructions named.
    released: Vec<Ref>,
    had_forward_references: bool,
}

impl<'m> Stripper<'m> {
    fn new(module: &'m mut Module) -> Self {
        Self { module, released: Vec::new(), had_forward_references: false }
    }

    fn remove(&mut self, is_stripped: impl Fn(Inst) -> bool) {
        self.remove_where(|_, inst| is_stripped(inst));
    }

    /// The test sees the globals as they stand after the removals so far.
    fn remove_where(&mut self, is_stripped: impl Fn(&Globals, Inst) -> bool) {
        let Module { globals, functions, .. } = self.module;
        for global in globals.all().collect::<Vec<_>>() {
            let inst = globals.inst(global);
            if is_stripped(globals, inst) {
                self.had_forward_references |= inst.op == Op::ExtInstWithForwardRefsKHR;
                self.released.extend(inst.args().iter().chain([&globals.type_of(global)]));
                globals.remove(global);
            }
        }
        for function in functions.iter_mut() {
            let all = function.locals().chain(function.debug_insts());
            let stripped = all.filter(|&local| is_stripped(globals, function.local(local)));
            for local in stripped.collect::<Vec<_>>() {
                let inst = function.local(local);
                self.had_forward_references |= inst.op == Op::ExtInstWithForwardRefsKHR;
                self.released.extend(inst.args().iter().chain([&function.local_type(local)]));
                function.remove(local);
            }
        }
    }

    /// Removes the instructions of these sets, and their imports.
    fn remove_sets(&mut self, is_stripped: impl Fn(ExtSet) -> bool) {
        let imported = |inst: Inst| ExtSet::from_name(&decode_string(inst.literals()));
        let has_non_semantic_import = |globals: &Globals| {
            let mut imports = globals.section(Section::Imports);
            imports.any(|import| imported(globals.inst(import)).is_non_semantic())
        };
        let had_one = has_non_semantic_import(&self.module.globals);
        self.remove(|inst| {
            is_stripped(if inst.op == Op::ExtInstImport { imported(inst) } else { inst.set })
        });
        if had_one && !has_non_semantic_import(&self.module.globals) {
            remove_extensions(&mut self.module.globals, &[NON_SEMANTIC_INFO]);
        }
    }

    fn finish(mut self, settings: &Settings) {
        // A non-semantic instruction that names something stripped no longer describes anything.
        self.remove_where(|globals, inst| {
            let is_gone = |arg: &Ref| arg.global().is_some_and(|named| !globals.is_live(named));
            inst.set.is_non_semantic()
                && !inst.set.is_debug_info()
                && inst.args().iter().any(is_gone)
        });
        remove_orphans(self.module, settings, self.released);
        if self.had_forward_references && !has_forward_references(self.module) {
            remove_extensions(&mut self.module.globals, &[FORWARD_REFERENCES]);
        }
    }
}

pub fn has_forward_references(module: &Module) -> bool {
    let in_functions = module
        .functions
        .iter()
        .flat_map(|f| f.locals().chain(f.debug_insts()).map(|local| f.local(local)));
    let mut all = module.globals.all().map(|g| module.globals.inst(g)).chain(in_functions);
    all.any(|inst| inst.op == Op::ExtInstWithForwardRefsKHR)
}

fn remove_extensions(globals: &mut Globals, names: &[&str]) {
    names.iter().for_each(|name| globals.remove_extension(name));
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::analysis::Cached;

    #[test]
    fn cached_features_forget_what_was_stripped() {
        let text = include_bytes!("../../../tests/cases/strip-debug-with-scopes.spvasm");
        let words = crate::testing::assemble(text).unwrap();
        for strip in [strip_debug, strip_non_semantic] {
            let mut module = crate::binary::read(&words, Default::default()).unwrap();
            let cx = ModuleContext {
                settings: &Settings::default(),
                features: &Cached::default(),
                is_serial: true,
                log: &RefCell::default(),
                rewrites: Default::default(),
            };
            let before = cx.features(&module);
            let import = before.import(ExtSet::ShaderDebugInfo).unwrap();
            assert!(before.has_extension(NON_SEMANTIC_INFO));

            strip(&mut module, &cx).unwrap();
            let after = cx.features(&module);
            assert_eq!(after.import(ExtSet::ShaderDebugInfo), None);
            assert!(!after.has_extension(NON_SEMANTIC_INFO));
            // Whoever kept the old answer holds a dead key, and no other instruction's.
            assert!(!module.globals.is_live(import));
        }
    }
}
