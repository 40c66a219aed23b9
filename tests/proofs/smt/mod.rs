//! What straight-line SPIR-V means, in SMT-LIB, and when one function may stand for another.
//!
//! The encoding reads words with rspirv's parser and shares no code with the IR or with `eval`. As in
//! Alive2, a scalar is a term and a condition under which it is poison, and a function also has a
//! condition under which its behaviour is undefined.

mod float;
mod function;
mod integer;
mod packing;
mod solver;
mod term;

use std::collections::BTreeMap;

use float::Format;
use function::{Behaviour, Function};
use rspirv::spirv::FPFastMathMode;
pub use solver::{Answer, Solver};
use term::{Kind, Scalar, Term, all, any, bits, not};

/// How floats are modelled.
#[derive(Clone, Copy, PartialEq)]
enum Floats {
    /// IEEE 754, rounded to nearest even, with denormals kept.
    Exact,
    /// Real numbers, with each constant moved by this many units of its relative precision.
    Real { nudge: i32 },
}

/// The variables and named terms that the two sides of a claim share.
#[derive(Default)]
struct Script {
    /// Names and sorts of what the claim must hold for all values of.
    variables: BTreeMap<Term, String>,
    /// Names and sorts of the undefined values that the original may choose to suit its replacement.
    choices: Vec<(Term, String)>,
    terms: Vec<Term>,
}

impl Script {
    fn variable(&mut self, name: &str, sort: String) -> Term {
        let name = format!("|{name}|");
        self.variables.insert(name.clone(), sort);
        name
    }

    /// A short name for a long term. Equal terms get one name.
    fn share(&mut self, term: Term) -> Term {
        if term.len() < 100 {
            return term;
        }
        let index = self.terms.iter().position(|other| *other == term).unwrap_or_else(|| {
            self.terms.push(term);
            self.terms.len() - 1
        });
        format!("t{index}")
    }

    /// Commands that ask for inputs under which `condition` holds, whatever the original chooses.
    fn search(&self, condition: &str) -> String {
        let declarations =
            self.variables.iter().map(|(name, sort)| format!("(declare-const {name} {sort})\n"));
        let bindings = self
            .terms
            .iter()
            .enumerate()
            .map(|(index, term)| format!("(let ((t{index} {term}))\n"));
        let mut body = bindings.collect::<String>() + condition + &")".repeat(self.terms.len());
        if !self.choices.is_empty() {
            let choices = self.choices.iter().map(|(name, sort)| format!("({name} {sort})"));
            body = format!("(forall ({}) {body})", choices.collect::<String>());
        }
        format!("{}(assert {body})", declarations.collect::<String>())
    }
}

/// That a replacement does only what the original may do, for all inputs.
pub struct Claim {
    /// Has a solution exactly if the claim is false.
    pub counterexample: String,
    /// Has a solution if the original is ever defined. Otherwise the claim says nothing.
    pub defined_input: String,
}

impl Claim {
    /// Of two modules. If the original's result may be reassociated, the claim is about the reals.
    pub fn refines(before: &[u32], after: &[u32]) -> Self {
        let (before, after) = (Function::read(before), Function::read(after));
        let freedoms = before.freedoms_of_result();
        let mut script = Script::default();
        if !freedoms.contains(FPFastMathMode::ALLOW_REASSOC) {
            let old = before.as_original(&mut script, Floats::Exact);
            let new = after.as_replacement(&mut script, Floats::Exact);
            let same = |lane: usize| is_same(&old.result[lane], &new.result[lane], freedoms);
            return Self::new(&script, &old, &new, same);
        }
        // A gathered constant has been rounded, so its neighbours must enclose the exact result.
        let old = before.as_original(&mut script, Floats::Real { nudge: 0 });
        let [low, high] =
            [-1, 1].map(|nudge| after.as_replacement(&mut script, Floats::Real { nudge }));
        Self::new(&script, &old, &low, |lane| {
            let [a, x, b] = [&low, &old, &high].map(|side| &side.result[lane].term);
            format!("(or (<= {a} {x} {b}) (<= {b} {x} {a}))")
        })
    }

    /// That a function without inputs may return this scalar. `None` is an undefined value.
    pub fn returns(module: &[u32], value: Option<u64>) -> Self {
        let mut script = Script::default();
        let old = Function::read(module).as_original(&mut script, Floats::Exact);
        let kind = old.result[0].kind;
        let (term, poison) = (bits(value.unwrap_or(0), kind.width()), value.is_none().to_string());
        let new = Behaviour { result: vec![Scalar { kind, term, poison }], undefined: any([]) };
        let same = is_same(&old.result[0], &new.result[0], FPFastMathMode::NONE);
        Self::new(&script, &old, &new, |_| same.clone())
    }

    fn new(
        script: &Script,
        old: &Behaviour,
        new: &Behaviour,
        same: impl Fn(usize) -> Term,
    ) -> Self {
        assert_eq!(old.result.len(), new.result.len());
        let lanes = old.result.iter().zip(&new.result).enumerate().map(|(lane, (old, new))| {
            any([old.poison.clone(), all([not(&new.poison), same(lane)])])
        });
        let refines = any([old.undefined.clone(), all(lanes.chain([not(&new.undefined)]))]);
        let is_all_poison = all(old.result.iter().map(|lane| lane.poison.clone()));
        Self {
            counterexample: script.search(&not(&refines)),
            defined_input: script.search(&not(&any([old.undefined.clone(), is_all_poison]))),
        }
    }
}

/// One NaN is as good as another, and so is one zero if its sign is free.
fn is_same(old: &Scalar, new: &Scalar, freedoms: FPFastMathMode) -> Term {
    let (x, y) = (&old.term, &new.term);
    let mut ways = vec![format!("(= {x} {y})")];
    if let Kind::Float(width) = old.kind {
        let format = Format(width);
        ways.push(all([format.is_nan(x), format.is_nan(y)]));
        if freedoms.contains(FPFastMathMode::NSZ) {
            ways.push(all([format.is_zero(x), format.is_zero(y)]));
        }
    }
    any(ways)
}
