//! Puts instances through the optimizer, and finds by experiment which freedoms a rewrite takes.

use std::fmt;

use fastrand::Rng;
use rspirv::spirv::{Decoration, Op};
use spvopt::{Optimizer, testing};

use super::case::Case;
use super::instance::{FREEDOMS, Instance};
use super::smt::Claim;
use super::types;

pub struct Rewrite {
    before: Vec<u32>,
    after: Vec<u32>,
}

impl Rewrite {
    fn new(before: Vec<u32>, after: Vec<u32>) -> Self {
        let rewrite = Self { before, after };
        for module in [&rewrite.before, &rewrite.after] {
            testing::validate(module).unwrap_or_else(|why| panic!("{why}\n{rewrite}"));
        }
        rewrite
    }

    /// Of a case that has the two sides above and below a line `=>`.
    pub fn written_in(case: &Case) -> Self {
        let rng = &mut case.rng();
        let lines = case.draw(rng);
        let sides =
            lines.split(|line| line[0] == "=>").map(|side| Instance::new(side, rng).assemble());
        let [before, after] = sides.collect::<Vec<_>>().try_into().expect("one line is =>");
        Self::new(before, after)
    }

    pub fn claim(&self) -> Claim {
        Claim::refines(&self.before, &self.after)
    }
}

impl fmt::Display for Rewrite {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n=>\n{}", listing(&self.before), listing(&self.after))
    }
}

/// The lines that tell one instance from another.
pub fn listing(module: &[u32]) -> String {
    let text = testing::disassemble(module, false).unwrap();
    let (globals, function) = text.rsplit_once("OpLabel").unwrap();
    let is_telling = |line: &&str| {
        ["OpDecorate", "Composite", "Null", "Undef", "Parameter"].iter().any(|it| line.contains(it))
    };
    let lines = globals.lines().filter(is_telling).chain(function.trim().lines());
    lines.map(str::trim).collect::<Vec<_>>().join("\n")
}

/// `--simplify-instructions` with some of the rules. Constants are always folded.
fn simplifier(is_on: impl Fn(&str) -> bool) -> Optimizer {
    let off = testing::rule_names().into_iter().filter(|name| !is_on(name));
    let flags = ["--simplify-instructions", "--skip-validation"].map(str::to_owned).into_iter();
    let mut flags = flags.chain(off.map(|name| format!("--disable={name}")));
    flags.try_fold(Optimizer::new(), |optimizer, flag| optimizer.flag(&flag)).unwrap()
}

fn changed(optimizer: &Optimizer, module: &[u32]) -> Option<Vec<u32>> {
    let output = optimizer.run(module).unwrap_or_else(|why| panic!("{why}\n{}", listing(module)));
    output.changed.then_some(output.words)
}

/// What constant folding alone makes of `draws` instances.
pub fn folds(case: &Case, draws: usize) -> impl Iterator<Item = Rewrite> {
    let (folder, mut rng) = (simplifier(|_| false), case.rng());
    (0..draws).filter_map(move |_| {
        let before = Instance::new(&case.draw(&mut rng), &mut rng).assemble();
        changed(&folder, &before).map(|after| Rewrite::new(before, after))
    })
}

pub struct Rules {
    with: Optimizer,
    without: Optimizer,
}

impl Rules {
    pub fn only(name: &str) -> Self {
        assert!(testing::rule_names().contains(&name), "there is no rule {name}");
        Self { with: simplifier(|other| other == name), without: simplifier(|_| false) }
    }

    /// Of a pass that rewrites whole expressions, and so is no rule.
    pub fn of_pass(name: &str) -> Self {
        let flags = [format!("--{name}"), "--skip-validation".to_owned()];
        Self { with: Optimizer::new().flags(flags).unwrap(), without: Optimizer::new() }
    }

    /// Those of `draws` instances that the rules change and that folding alone does not.
    pub fn rewrites(&self, case: &Case, draws: usize) -> impl Iterator<Item = Rewrite> {
        let mut rng = case.rng();
        (0..draws).filter_map(move |_| {
            let mut lines = case.draw(&mut rng);
            decorate(&mut lines, &mut rng);
            let before = Instance::new(&lines, &mut rng).assemble();
            let after = changed(&self.with, &before)?;
            changed(&self.without, &before)
                .is_none()
                .then(|| self.with_least_freedom(before, after))
        })
    }

    /// Withdraws every freedom of every instruction that the rules can do without.
    fn with_least_freedom(&self, mut before: Vec<u32>, mut after: Vec<u32>) -> Rewrite {
        for at in fast_math_masks(&before) {
            for (_, freedom) in FREEDOMS {
                before[at] ^= freedom;
                match changed(&self.with, &before) {
                    Some(output) => after = output,
                    None => before[at] ^= freedom,
                }
            }
        }
        Rewrite::new(before, after)
    }
}

/// The indexes of the words that are the mask of an `FPFastMathMode`.
fn fast_math_masks(module: &[u32]) -> Vec<usize> {
    const HEADER_WORDS: usize = 5;
    let next = |&at: &usize| Some(at + (module[at] >> 16) as usize).filter(|&at| at < module.len());
    let is_mode = |&at: &usize| {
        module[at] as u16 == Op::Decorate as u16
            && module[at + 2] == Decoration::FPFastMathMode as u32
    };
    std::iter::successors(Some(HEADER_WORDS), next).filter(is_mode).map(|at| at + 3).collect()
}

/// Gives float arithmetic every freedom, and now and then weakens integer arithmetic.
fn decorate(lines: &mut [Vec<String>], rng: &mut Rng) {
    const MOVES: [&str; 9] = [
        "Composite",
        "Copy",
        "Shuffle",
        "Dynamic",
        "Select",
        "Bitcast",
        "Transpose",
        "Load",
        "Image",
    ];
    let weakens = rng.bool();
    for line in lines.iter_mut().filter(|line| !MOVES.iter().any(|it| line[2].contains(it))) {
        let ty = types::resolve(&line[3]);
        if ty.starts_with('f') {
            line.extend(FREEDOMS.map(|(name, _)| format!("+{name}")));
        } else if weakens && matches!(types::scalar(&ty), "u32" | "i32") && rng.bool() {
            line.push("+RelaxedPrecision".to_owned());
        } else if weakens && matches!(&line[2][..], "IAdd" | "ISub" | "SNegate") && rng.bool() {
            line.push("+NoSignedWrap".to_owned());
        }
    }
}
