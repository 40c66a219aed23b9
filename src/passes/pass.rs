//! What the catalog says of a pass.

use std::panic::RefUnwindSafe;
use std::sync::Arc;

use super::{Context, ModuleContext, PassId, Refusal};
use crate::ir::{Editor, Module};

type OnFunction = dyn Fn(&mut Editor, &Context) + Send + Sync + RefUnwindSafe;
type OnModule = dyn Fn(&mut Module, &ModuleContext) + Send + Sync + RefUnwindSafe;
type OrRefusal =
    dyn Fn(&mut Module, &ModuleContext) -> Result<(), Refusal> + Send + Sync + RefUnwindSafe;

#[derive(Clone, Copy)]
pub enum Action<'a> {
    /// Runs on each function, side by side.
    Function(&'a OnFunction),
    Module(&'a OnModule),
    /// A module pass that may refuse. What it does is needed, so it cannot just be skipped for a
    /// module that is newer than the grammar.
    Required(&'a OrRefusal),
}

/// An action that holds the parsed value of its flag.
#[derive(Clone)]
pub enum BoundAction {
    Function(Arc<OnFunction>),
    Required(Arc<OrRefusal>),
}

impl BoundAction {
    pub fn function<T: Send + Sync + RefUnwindSafe + 'static>(
        value: Result<T, impl ToString>,
        work: fn(&mut Editor, &Context, &T),
    ) -> Result<Self, String> {
        let value = value.map_err(|cause| cause.to_string())?;
        Ok(Self::Function(Arc::new(move |ed, cx| work(ed, cx, &value))))
    }

    pub fn required<T: Send + Sync + RefUnwindSafe + 'static>(
        value: Result<T, impl ToString>,
        work: fn(&mut Module, &T) -> Result<(), Refusal>,
    ) -> Result<Self, String> {
        let value = value.map_err(|cause| cause.to_string())?;
        Ok(Self::Required(Arc::new(move |module, _| work(module, &value))))
    }

    pub fn action(&self) -> Action<'_> {
        match self {
            Self::Function(work) => Action::Function(&**work),
            Self::Required(work) => Action::Required(&**work),
        }
    }
}

/// What follows `=` in a pass's flag.
#[derive(Clone, Copy)]
pub struct Parameter {
    /// What the help calls it.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub name: &'static str,
    pub bind: fn(&str) -> Result<BoundAction, String>,
}

/// When a recipe's repeat of a function pass is worth running.
#[derive(Clone, Copy)]
pub struct Repeats {
    /// When one of these has changed the function since. If none is named, any may have given it
    /// new work.
    pub after: &'static [PassId],
    /// When these, which give it work only close to each edit, have edited enough of the function.
    pub after_enough: &'static [PassId],
    /// When it has changed the control flow, and so what dominates what.
    pub after_own_control_flow: bool,
    /// But not before `simplify` has seen the code that unrolling and promotion have made.
    pub wants_clean_code: bool,
}

pub struct Pass {
    /// The flag without its dashes.
    pub name: &'static str,
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub help: &'static str,
    /// What it does without a value. `None` if it must have one.
    pub action: Option<Action<'static>>,
    pub parameter: Option<Parameter>,
    /// Whether the module runs the same afterwards, on the same bindings.
    pub keeps_meaning: bool,
    /// False for a step of a recipe that makes no sense alone.
    pub has_flag: bool,
    pub repeats: Repeats,
    /// False only if a module pass would find nothing to do, whatever function passes ran first.
    pub may_have_work: fn(&Module) -> bool,
    /// The passes that do its work under other names, which `--disable` switches off with it.
    pub disables: &'static [PassId],
}

impl Pass {
    const fn new(name: &'static str, action: Option<Action<'static>>, help: &'static str) -> Self {
        Self {
            name,
            help,
            action,
            parameter: None,
            keeps_meaning: true,
            has_flag: true,
            repeats: Repeats {
                after: &[],
                after_enough: &[],
                after_own_control_flow: false,
                wants_clean_code: false,
            },
            may_have_work: |_| true,
            disables: &[],
        }
    }

    pub const fn function(
        name: &'static str,
        work: &'static OnFunction,
        help: &'static str,
    ) -> Self {
        Self::new(name, Some(Action::Function(work)), help)
    }

    pub const fn module(name: &'static str, work: &'static OnModule, help: &'static str) -> Self {
        Self::new(name, Some(Action::Module(work)), help)
    }

    pub const fn required(
        name: &'static str,
        work: &'static OrRefusal,
        help: &'static str,
    ) -> Self {
        Self::new(name, Some(Action::Required(work)), help)
    }

    /// A pass that can run only with a value, which [`Self::taking`] says how to read.
    pub const fn needing_value(name: &'static str, help: &'static str) -> Self {
        Self::new(name, None, help)
    }

    pub const fn taking(
        self,
        name: &'static str,
        bind: fn(&str) -> Result<BoundAction, String>,
    ) -> Self {
        Self { parameter: Some(Parameter { name, bind }), ..self }
    }

    pub const fn changing_meaning(self) -> Self {
        Self { keeps_meaning: false, ..self }
    }

    pub const fn without_flag(self) -> Self {
        Self { has_flag: false, ..self }
    }

    pub const fn repeating_after(mut self, passes: &'static [PassId]) -> Self {
        self.repeats.after = passes;
        self
    }

    pub const fn or_after_enough(mut self, passes: &'static [PassId]) -> Self {
        self.repeats.after_enough = passes;
        self
    }

    pub const fn or_after_own_control_flow(mut self) -> Self {
        self.repeats.after_own_control_flow = true;
        self
    }

    pub const fn on_clean_code(mut self) -> Self {
        self.repeats.wants_clean_code = true;
        self
    }

    pub const fn only_if(self, may_have_work: fn(&Module) -> bool) -> Self {
        Self { may_have_work, ..self }
    }

    pub const fn disabling(self, disables: &'static [PassId]) -> Self {
        Self { disables, ..self }
    }
}

/// Declares [`PassId`], and the row of each id.
macro_rules! catalog {
    ($($id:ident: $row:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum PassId {
            $($id,)*
        }

        impl PassId {
            pub const ALL: &[Self] = &[$(Self::$id,)*];

            pub fn row(self) -> &'static Pass {
                use PassId::*;
                static ROWS: &[Pass] = &[$($row,)*];
                &ROWS[self as usize]
            }
        }
    };
}

pub(super) use catalog;

impl PassId {
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The passes that have a flag.
    pub fn listed() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|pass| pass.row().has_flag)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::listed().find(|pass| pass.name() == name)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PassSet(u128);

const _: () = assert!(PassId::ALL.len() <= u128::BITS as usize, "a set must hold every pass");

impl PassSet {
    pub fn contains(self, pass: PassId) -> bool {
        self.0 >> pass as u32 & 1 == 1
    }

    /// Adds a pass, and those that do its work under other names.
    pub fn insert_with_aliases(&mut self, pass: PassId) {
        if !self.contains(pass) {
            self.0 |= 1 << pass as u32;
            pass.row().disables.iter().for_each(|&other| self.insert_with_aliases(other));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::{Pass, PassId};

    const MARKER: &str = "<!-- The table is generated from the catalog. -->\n";

    #[test]
    fn every_flag_names_one_pass_that_can_run() {
        for pass in PassId::listed() {
            assert_eq!(PassId::named(pass.name()), Some(pass));
            assert!(pass.row().action.is_some() || pass.row().parameter.is_some(), "{pass:?}");
        }
    }

    #[test]
    fn the_docs_list_every_pass() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/passes.md");
        let page = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        let (prose, listed) = page.split_once(MARKER).unwrap();
        let mut table = "\n| Flag | What it does |\n| --- | --- |\n".to_owned();
        for Pass { name, help, parameter, action, .. } in PassId::listed().map(PassId::row) {
            let value = match (parameter, action) {
                (Some(parameter), None) => format!("={}", parameter.name),
                (Some(parameter), Some(_)) => format!("[={}]", parameter.name),
                (None, _) => String::new(),
            };
            writeln!(table, "| `--{name}{value}` | {help} |").unwrap();
        }
        if std::env::var_os("SPVOPT_BLESS").is_some() {
            return std::fs::write(path, [prose, MARKER, &table].concat()).unwrap();
        }
        assert_eq!(listed, table, "run this test with SPVOPT_BLESS=1");
    }
}
