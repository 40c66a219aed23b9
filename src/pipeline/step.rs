//! One pass in a list of them.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::passes::{Action, BoundAction, PassId};

#[derive(Clone)]
pub struct Step {
    pub pass: PassId,
    /// The value of its flag: as the user wrote it, and parsed.
    value: Option<(Box<str>, BoundAction)>,
    is_on_functions: bool,
    /// A recipe repeats passes freely, and leaves it to their rows when a repeat is worth running.
    pub is_in_recipe: bool,
    /// Leaves out the functions that are better cleaned after inlining.
    pub only_callees: bool,
    /// A run of such steps is skipped unless the module pass before it has changed something.
    pub needs_change: bool,
    /// A run of such steps is undone if it makes the module larger.
    pub must_not_grow: bool,
}

impl Step {
    /// The pass must be able to run without a value.
    pub fn new(pass: PassId) -> Self {
        assert!(pass.row().action.is_some(), "--{} needs a value", pass.name());
        Self::bare(pass)
    }

    fn bare(pass: PassId) -> Self {
        Self {
            pass,
            value: None,
            is_on_functions: matches!(pass.row().action, Some(Action::Function(_))),
            is_in_recipe: false,
            only_callees: false,
            needs_change: false,
            must_not_grow: false,
        }
    }

    pub fn in_recipe(pass: PassId) -> Self {
        Self { is_in_recipe: true, ..Self::new(pass) }
    }

    pub fn for_callees(self) -> Self {
        Self { only_callees: true, ..self }
    }

    pub fn after_change(self) -> Self {
        Self { needs_change: true, ..self }
    }

    pub fn with_value(pass: PassId, text: &str, action: BoundAction) -> Self {
        let is_on_functions = matches!(action, BoundAction::Function(_));
        Self { value: Some((text.into(), action)), is_on_functions, ..Self::bare(pass) }
    }

    pub fn has_value(&self) -> bool {
        self.value.is_some()
    }

    pub fn action(&self) -> Action<'_> {
        let bound = self.value.as_ref().map(|(_, bound)| bound.action());
        bound.or(self.pass.row().action).expect("the constructors see to an action")
    }

    #[inline]
    pub fn is_on_functions(&self) -> bool {
        self.is_on_functions
    }

    pub fn keeps_meaning(&self) -> bool {
        self.pass.row().keeps_meaning
    }

    /// Whether the user depends on its effect, so that the input cannot stand in for the output.
    pub fn is_required(&self) -> bool {
        matches!(self.action(), Action::Required(_)) || !self.keeps_meaning()
    }

    /// Free of addresses, so that it is the same in every process.
    fn identity(&self) -> (PassId, Option<&str>, [bool; 4]) {
        let text = self.value.as_ref().map(|(text, _)| &**text);
        (
            self.pass,
            text,
            [self.is_in_recipe, self.only_callees, self.needs_change, self.must_not_grow],
        )
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.identity().fmt(f)
    }
}

impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Step {}

impl Hash for Step {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
