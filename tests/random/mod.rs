//! Random programs through the recipes and through random orders of passes.
//! `docs/testing.md` tells how to make a long run.

mod ast;
mod copies;
mod emit;
mod generate;
mod harness;
mod shrink;
mod types;
mod variants;

use std::collections::HashSet;
use std::env;
use std::ops::Range;

use spvopt::rspirv::spirv::Op;
use spvopt::{Optimizer, Warning};

use self::harness::{Fault, Harness, instructions, opcode};
use crate::bisecting::rewrites;
use crate::sandbox::has_tools;

const QUICK_SEEDS: Range<u64> = 0..30;
/// A run stops here, since further findings tend to repeat the first ones.
const MAX_FINDINGS: usize = 5;

fn setting<T>(name: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    let text = env::var(name).ok()?;
    Some(parse(&text).unwrap_or_else(|| panic!("{name} cannot be `{text}`")))
}

fn seed_range(text: &str) -> Option<Range<u64>> {
    let Some((start, end)) = text.split_once("..") else {
        return text.parse().ok().map(|seed| seed..seed + 1);
    };
    Some(start.parse().ok()?..end.parse().ok()?).filter(|seeds| !seeds.is_empty())
}

#[test]
fn programs_run_the_same_after_optimizing() {
    let seeds = setting("SPVOPT_RANDOM_SEEDS", seed_range).unwrap_or(QUICK_SEEDS);
    let judged_every = setting("SPVOPT_RANDOM_SPIRV_VAL_EVERY", |text| text.parse().ok())
        .or(has_tools().then_some(1));
    let findings = seeds.filter_map(|seed| {
        let asks_spirv_val = judged_every.is_some_and(|every| seed.is_multiple_of(every));
        let finding = Harness { optimize: &harness::optimize, asks_spirv_val }.run(seed)?;
        println!("{}", finding.report);
        Some(format!("{:?}: {}", finding.fault, finding.save(seed)))
    });
    let findings: Vec<_> = findings.take(MAX_FINDINGS).collect();
    assert!(findings.is_empty(), "{}", findings.join("\n"));
}

#[test]
fn programs_run_the_same_after_any_number_of_rewrites() {
    let seeds = setting("SPVOPT_RANDOM_SEEDS", seed_range).unwrap_or(QUICK_SEEDS);
    let mut silent = 0;
    for seed in seeds.clone() {
        let (program, mut rng) = (generate::generate(seed), fastrand::Rng::with_seed(seed));
        let words = emit::emit(&program);
        let recipe = if seed.is_multiple_of(3) { "-Os" } else { "-O" };
        let floats = if program.settings.has_wild_floats { " --strict-float" } else { "" };
        let (total, _) = rewrites(&format!("{recipe}{floats} --stop-after={}", u64::MAX), &words);
        let flags = format!("{recipe}{floats} --stop-after={} --verify", rng.u64(..=total));
        let outcome = Optimizer::new().flags(flags.split(' ')).unwrap().run(&words);
        let warnings =
            outcome.unwrap_or_else(|error| panic!("seed {seed}, {flags}: {error}")).warnings;
        for warning in warnings {
            match warning {
                Warning::GrowthLimit(_) => {}
                Warning::Unverified(why) if why.contains("BEFORE") => silent += 1,
                _ => panic!("seed {seed}, {flags}: {warning}"),
            }
        }
    }
    assert!(silent <= 1 + seeds.count() / 100, "{silent} programs gave nothing to compare");
}

/// Runs the harness on an optimizer that turns one opcode into another.
fn first_finding_with(from: Op, to: Op) -> harness::Finding {
    let miscompile = |_: &[&str], words: &[u32]| {
        let mut output = words[..5].to_vec();
        for inst in instructions(words) {
            output.push(if opcode(inst) == Some(from) {
                inst[0] ^ from as u32 ^ to as u32
            } else {
                inst[0]
            });
            output.extend(&inst[1..]);
        }
        Ok(output)
    };
    let harness = Harness { optimize: &miscompile, asks_spirv_val: false };
    let has_it = |&seed: &u64| {
        instructions(&emit::emit(&generate::generate(seed))).any(|it| opcode(it) == Some(from))
    };
    (0..1000).filter(has_it).find_map(|seed| harness.run(seed)).expect("the planted fault is found")
}

#[test]
fn planted_faults_are_found_and_shrunk() {
    for (to, fault) in [(Op::Not, Fault::Different), (Op::FNegate, Fault::InvalidOutput)] {
        let finding = first_finding_with(Op::SNegate, to);
        let code = instructions(&finding.words).skip_while(|it| opcode(it) != Some(Op::Function));
        assert_eq!(finding.fault, fault, "{}", finding.report);
        assert!(finding.report.contains("OpSNegate") && code.count() < 40, "{}", finding.report);
        spvopt::testing::assemble(finding.report.as_bytes()).unwrap();
    }
}

#[test]
fn programs_repeat_and_reach_the_rarer_instructions() {
    let module = |seed| emit::emit(&generate::generate(seed));
    assert_eq!(module(7), module(7));
    let modules: Vec<_> = (0..400).map(module).collect();
    let seen: HashSet<_> =
        modules.iter().flat_map(|it| instructions(it)).filter_map(opcode).collect();
    for op in [
        Op::ArrayLength,
        Op::AtomicCompareExchange,
        Op::ControlBarrier,
        Op::CopyLogical,
        Op::CopyMemory,
        Op::DemoteToHelperInvocation,
        Op::DPdx,
        Op::FunctionParameter,
        Op::GroupNonUniformBallot,
        Op::ImageSampleImplicitLod,
        Op::ImageWrite,
        Op::Kill,
        Op::Line,
        Op::MatrixTimesVector,
        Op::SampledImage,
        Op::SpecConstantOp,
        Op::Switch,
        Op::Undef,
        Op::Unreachable,
        Op::VectorInsertDynamic,
        Op::VectorShuffle,
    ] {
        assert!(seen.contains(&op), "no program has {op:?}");
    }
}
