//! The ways to make a module smaller.

use super::code::Code;
use super::declarations::Declarations;
use super::edits::{self, Edits, Finder};
use super::search::Parts;
use super::{Size, workpiece::Workpiece};
use crate::Optimizer;
use crate::validate::Options;

#[derive(Clone, Copy)]
pub enum Step {
    /// One instruction of each kind, which is all that many crashes need.
    Sample,
    Code,
    Edits(&'static str, Finder),
    Declarations,
    /// A name for the step, and the optimizer's own flags with spaces between them.
    Flags(&'static str, &'static str),
}

/// These shorten the way from a wrong value to an output, all of which would have to stay.
pub const PREPARING: &[Step] = &[
    Step::Flags(
        "inlining",
        "--merge-return --inline-entry-points-exhaustive --eliminate-dead-functions",
    ),
    Step::Flags("variables", "--private-to-local --ssa-rewrite"),
];

/// These are likely to lose the failure somewhere, so each searches for how far it can go.
pub const CUTTING: &[Step] = &[
    Step::Edits("branches and loops", edits::constructs),
    Step::Edits("links of chains", edits::links),
];

/// These seldom lose the failure, so they are first tried all at once.
pub const TIDYING: &[Step] = &[
    Step::Edits("operands", edits::operands),
    Step::Edits("blocks", edits::joins),
    Step::Flags(
        "specialization constants",
        "--freeze-spec-const --fold-spec-const-op-composite --remove-duplicates",
    ),
    Step::Declarations,
    Step::Flags("members", "--eliminate-dead-members --eliminate-dead-const"),
    Step::Flags("ids", "--compact-ids"),
];

/// These would fold away what the others have cut loose, so they wait until those find nothing.
pub const OPTIMIZING: &[Step] = &[
    Step::Edits("products with zero", edits::zeros),
    Step::Flags("control flow", "--cfg-cleanup"),
    Step::Flags("simplifying", "--simplify --eliminate-dead-const"),
    Step::Flags("optimizing for size", "-Os"),
];

impl Step {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Sample | Self::Code => "functions and instructions",
            Self::Declarations => "declarations",
            Self::Edits(name, _) | Self::Flags(name, _) => name,
        }
    }

    pub fn parts(&self, module: &[u32], rules: &Options) -> Option<Box<dyn Parts>> {
        Some(match self {
            Self::Sample => Box::new(Code::of(Workpiece::read(module)?).sample()),
            Self::Code => Box::new(Code::of(Workpiece::read(module)?)),
            Self::Edits(_, finder) => Box::new(Edits::of(Workpiece::read(module)?, *finder)),
            Self::Declarations => Box::new(Declarations::of(module)),
            Self::Flags(_, flags) => {
                let optimizer = Optimizer::new().flags(flags.split(' ')).expect("the flags exist");
                let optimizer = rules.target_env.into_iter().fold(optimizer, Optimizer::target_env);
                let after = optimizer.validate(false).run(module).ok()?.words;
                let is_gain = Size::of(&after) < Size::of(module);
                Box::new(is_gain.then(|| Replacement { before: module.to_vec(), after })?)
            }
        })
    }
}

/// A change that is made whole or not at all.
struct Replacement {
    before: Vec<u32>,
    after: Vec<u32>,
}

impl Parts for Replacement {
    fn count(&self) -> usize {
        1
    }

    fn build(&self, is_kept: &[bool]) -> Option<Vec<u32>> {
        Some(if is_kept[0] { &self.before } else { &self.after }.clone())
    }
}
