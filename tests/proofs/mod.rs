//! Proofs of the rewrite rules and of `eval`, by Z3. `docs/testing.md` tells what they show.

mod case;
mod constants;
mod instance;
mod rewrite;
mod smt;
mod types;

use std::collections::HashSet;

use case::{Case, cases};
use instance::Instance;
use rewrite::{Rewrite, Rules};
use smt::{Answer, Claim, Solver};
use spvopt::testing;

use crate::sandbox::has_tools;

#[test]
fn every_rule_has_a_case_that_it_rewrites() {
    let cases = cases("rule");
    for name in testing::rule_names() {
        assert!(cases.iter().any(|case| case.name == name), "the rule {name} has no case");
    }
    for case in &cases {
        let rules = Rules::only(&case.name);
        assert!(rules.rewrites(case, 400).next().is_some(), "{}: it never fires", case.place);
    }
}

#[test]
fn every_rule_is_proved() {
    prove_each("rule", |case, prover| {
        let own = Rules::only(&case.name);
        own.rewrites(case, 400).take(instances(12)).for_each(|it| prover.refines(&it));
        prover.require_a_proof();
    });
}

#[test]
fn passes_over_expressions_are_proved() {
    prove_each("pass", |case, prover| {
        let own = Rules::of_pass(&case.name);
        own.rewrites(case, 100).take(instances(8)).for_each(|it| prover.refines(&it));
        prover.require_a_proof();
    });
}

#[test]
fn folded_constants_are_proved() {
    prove_each("fold", |case, prover| {
        rewrite::folds(case, instances(12)).for_each(|it| prover.refines(&it));
        prover.require_a_proof();
    });
}

#[test]
fn interpreted_results_are_proved() {
    prove_each("run", |case, prover| {
        let rng = &mut case.rng();
        for _ in 0..instances(12) {
            let module = Instance::new(&case.draw(rng), rng).storing_result().assemble();
            let words = testing::dispatch(&module, &[0, 0]).unwrap();
            let value =
                words[0].zip(words[1]).map(|(low, high)| u64::from(high) << 32 | u64::from(low));
            let shown = || format!("{}\ngives {value:x?}", rewrite::listing(&module));
            prover.prove(&Claim::returns(&module, value), shown);
        }
        prover.require_a_proof();
    });
}

#[test]
fn wrong_rewrites_are_refuted() {
    prove_each("wrong", |case, prover| {
        let claim = Rewrite::written_in(case).claim();
        if !matches!(prover.solver.solve(&claim.counterexample), Answer::Possible(_)) {
            prover.failures.push("it is not refuted".to_owned());
        }
    });
}

#[test]
fn their_right_twins_are_proved() {
    prove_each("right", |case, prover| {
        prover.refines(&Rewrite::written_in(case));
        prover.require_a_proof();
    });
}

/// `SPVOPT_PROOF_EFFORT` multiplies the usual number of instances.
fn instances(usual: usize) -> usize {
    usual * std::env::var("SPVOPT_PROOF_EFFORT").map_or(1, |factor| factor.parse().unwrap())
}

/// Puts the cases of a kind to one solver, if outside tools are at hand. `SPVOPT_PROOF` picks those
/// whose place holds its text.
fn prove_each(kind: &str, prove: impl Fn(&Case, &mut Prover)) {
    if !has_tools() {
        return;
    }
    let only = std::env::var("SPVOPT_PROOF").unwrap_or_default();
    let (mut solver, mut proofs, mut failures) = (Solver::start(), 0, Vec::new());
    for case in cases(kind).iter().filter(|case| case.place.contains(&only)) {
        let mut prover = Prover::new(&mut solver);
        prove(case, &mut prover);
        proofs += prover.proofs;
        failures.extend(prover.failures.first().map(|why| format!("{}: {why}", case.place)));
    }
    println!("{kind}: {proofs} instances proved");
    assert!(failures.is_empty(), "{}\n\n{} cases fail", failures.join("\n\n"), failures.len());
}

/// What the solver has said of one case.
struct Prover<'a> {
    solver: &'a mut Solver,
    asked: HashSet<String>,
    proofs: usize,
    /// Whether the original of some proved instance is ever defined.
    has_meaningful_proof: bool,
    failures: Vec<String>,
}

impl<'a> Prover<'a> {
    fn new(solver: &'a mut Solver) -> Self {
        let (asked, proofs, has_meaningful_proof, failures) = Default::default();
        Self { solver, asked, proofs, has_meaningful_proof, failures }
    }

    fn refines(&mut self, rewrite: &Rewrite) {
        self.prove(&rewrite.claim(), || rewrite.to_string());
    }

    fn prove(&mut self, claim: &Claim, shown: impl FnOnce() -> String) {
        if !self.failures.is_empty() || !self.asked.insert(claim.counterexample.clone()) {
            return;
        }
        match self.solver.solve(&claim.counterexample) {
            Answer::Impossible => {
                self.proofs += 1;
                self.has_meaningful_proof = self.has_meaningful_proof
                    || matches!(self.solver.solve(&claim.defined_input), Answer::Possible(_));
            }
            Answer::Possible(inputs) => {
                self.failures.push(format!("refuted\n{}\nwith {inputs}", shown()));
            }
            Answer::Unknown => self.failures.push(format!("the solver gave up\n{}", shown())),
        }
    }

    fn require_a_proof(&mut self) {
        if !self.has_meaningful_proof {
            self.failures.push("no instance is proved".to_owned());
        }
    }
}
