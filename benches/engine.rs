//! The engine's parts, on generated shaders. An item is one instruction of the part's input.
//!
//! `cargo bench --bench engine -- FILTER` runs some; see docs/benchmarking.md.

mod shaders;

use divan::Bencher;
use divan::counter::{BytesCount, ItemsCount};
use spvopt::testing::{self, Ir};
use spvopt::{Optimizer, SpecValues};

/// Helpers in a shader of a common size. Ten times as many should take ten times as long.
const TYPICAL: usize = 50;
const SIZES: [usize; 3] = [TYPICAL / 10, TYPICAL, TYPICAL * 10];

/// Each is measured on what those before it leave.
const MAIN_PASSES: [&str; 9] = [
    "merge-return",
    "inline-entry-points-exhaustive",
    "ssa-rewrite",
    "simplify",
    "eliminate-dead-code",
    "cfg-cleanup",
    "loop-unroll",
    "if-conversion",
    "vector-dce",
];

fn main() {
    divan::main();
}

fn shader(helpers: usize) -> Vec<u32> {
    shaders::chain(helpers, "None")
}

fn serial(flag: &str) -> Optimizer {
    Optimizer::new().flag(flag).unwrap().parallel(false)
}

fn counting<'a, 'b>(bencher: Bencher<'a, 'b>, words: &[u32]) -> Bencher<'a, 'b> {
    let instructions = ItemsCount::new(testing::count_instructions(words));
    bencher.counter(instructions).counter(BytesCount::of_slice(words))
}

#[divan::bench(args = SIZES)]
fn validate(bencher: Bencher, helpers: usize) {
    let words = shader(helpers);
    counting(bencher, &words).bench_local(|| testing::validate(&words).unwrap());
}

#[divan::bench(args = SIZES)]
fn read(bencher: Bencher, helpers: usize) {
    let words = shader(helpers);
    counting(bencher, &words).bench_local(|| Ir::read(&words).unwrap());
}

#[divan::bench(args = SIZES)]
fn write(bencher: Bencher, helpers: usize) {
    let words = shader(helpers);
    let module = Ir::read(&words).unwrap();
    counting(bencher, &words).bench_local(|| module.write().unwrap());
}

#[divan::bench(args = MAIN_PASSES)]
fn pass(bencher: Bencher, name: &str) {
    let earlier = MAIN_PASSES.iter().take_while(|&&other| other != name);
    let flags = earlier.flat_map(|name| [format!("--{name}"), "--eliminate-dead-functions".into()]);
    let words = Optimizer::new().flags(flags).unwrap().run(&shader(TYPICAL)).unwrap().words;
    let optimizer = serial(&format!("--{name}"));
    counting(bencher, &words).with_inputs(|| Ir::read(&words).unwrap()).bench_local_refs(
        |module| assert!(module.transform(&optimizer).unwrap(), "{name} has nothing to do"),
    );
}

/// From words to words, validation included.
#[divan::bench(consts = SIZES, args = ["-O", "-Os", "--legalize-hlsl"], max_time = 2)]
fn recipe<const HELPERS: usize>(bencher: Bencher, flag: &str) {
    let (words, optimizer) = (shader(HELPERS), serial(flag));
    counting(bencher, &words).bench_local(|| optimizer.run(&words).unwrap());
}

/// One variant of a prepared module, with the constant that guards every helper's loop fixed.
#[divan::bench(args = [false, true])]
fn variant(bencher: Bencher, filters: bool) {
    let words = shader(TYPICAL);
    let specializer = serial("-O").prepare(&words).unwrap();
    let values = SpecValues::new().freeze(true).set(0u32, filters);
    counting(bencher, &words).bench_local(|| specializer.specialize(&values).unwrap());
}

/// `-O` on one module whose functions all stay, on so many threads.
#[divan::bench(args = [1, 2, 4], sample_count = 10)]
fn threads(bencher: Bencher, count: usize) {
    let words = shaders::chain(3000, "DontInline");
    let optimizer = Optimizer::new().flag("-O").unwrap();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap();
    counting(bencher, &words).bench_local(|| optimizer.run_in(&pool, &words).unwrap());
}
