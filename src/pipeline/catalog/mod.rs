//! Every pass, by the name of its flag. These tables drive the parser, the help and the docs.

mod adapt;
mod debug;
mod engine;
pub mod legalize;
mod named;
mod size;
mod specialize;

use crate::ir::{Editor, Module};
use crate::passes::{Context, ModuleContext, Refusal};

#[rustfmt::skip]
static TABLES: &[&[Pass]] = &[
    engine::PASSES,
    legalize::PASSES,
    size::PASSES,
    named::PASSES,
    adapt::PASSES,
    debug::PASSES,
    specialize::PASSES,
];

#[derive(Clone, Copy)]
pub enum Action {
    /// Runs on each function, side by side.
    Function(fn(&mut Editor, &Context)),
    Module(fn(&mut Module, &ModuleContext)),
    /// A module pass that may refuse, and whose effect is needed.
    Required(fn(&mut Module, &ModuleContext) -> Result<(), Refusal>),
}

#[derive(Clone, Copy)]
pub struct Argument {
    /// What the help calls it.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub name: &'static str,
    pub is_required: bool,
    pub check: fn(&str) -> Result<(), String>,
}

pub struct Pass {
    /// The flag without its dashes.
    pub name: &'static str,
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub help: &'static str,
    pub action: Action,
    pub argument: Option<Argument>,
    /// Whether the module runs the same afterwards, on the same bindings.
    pub keeps_meaning: bool,
}

impl Pass {
    pub const fn new(name: &'static str, action: Action, help: &'static str) -> Self {
        Self { name, help, action, argument: None, keeps_meaning: true }
    }

    pub const fn taking(self, argument: Argument) -> Self {
        Self { argument: Some(argument), ..self }
    }

    pub const fn changing_meaning(self) -> Self {
        Self { keeps_meaning: false, ..self }
    }

    /// Whether the user depends on its effect, so that the input cannot stand in for the output.
    pub fn is_required(&self) -> bool {
        matches!(self.action, Action::Required(_)) || !self.keeps_meaning
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        TABLES.iter().copied().flatten()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|pass| pass.name == name)
    }

    /// The place of this name among the function passes. All other names share the next one, so a
    /// phase can hold only one pass that is not in the catalog.
    pub fn number(name: &str) -> usize {
        let function_passes = Self::all().filter(|pass| matches!(pass.action, Action::Function(_)));
        function_passes.take_while(|pass| pass.name != name).count()
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::Pass;
    use crate::pipeline::recipes::PassSet;

    const MARKER: &str = "<!-- The table is generated from the catalog. -->\n";

    #[test]
    fn a_set_can_hold_every_function_pass() {
        assert!(Pass::number("none of them") < PassSet::BITS as usize);
    }

    #[test]
    fn the_docs_list_every_pass() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/passes.md");
        let page = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        let (prose, listed) = page.split_once(MARKER).unwrap();
        let mut table = "\n| Flag | What it does |\n| --- | --- |\n".to_owned();
        for Pass { name, help, argument, .. } in Pass::all() {
            let value = match argument {
                Some(argument) if argument.is_required => format!("={}", argument.name),
                Some(argument) => format!("[={}]", argument.name),
                None => String::new(),
            };
            writeln!(table, "| `--{name}{value}` | {help} |").unwrap();
        }
        if std::env::var_os("SPVOPT_BLESS").is_some() {
            return std::fs::write(path, [prose, MARKER, &table].concat()).unwrap();
        }
        assert_eq!(listed, table, "run this test with SPVOPT_BLESS=1");
    }
}
