//! The recipes on shaders of awkward shape. Ten times the size should take about ten times as long.
//!
//! `cargo bench --bench awkward -- FILTER` runs some; see docs/benchmarking.md.

#[expect(dead_code, reason = "some of it is for the tests alone")]
#[path = "shaders/awkward.rs"]
mod shapes;

use divan::Bencher;
use divan::counter::ItemsCount;
use spvopt::{Optimizer, testing};

const SIZES: [usize; 2] = [1000, 10_000];

fn main() {
    divan::main();
}

fn names() -> impl Iterator<Item = &'static str> {
    shapes::SHAPES.iter().map(|&(name, _)| name)
}

fn run(bencher: Bencher, flag: &str, name: &str, size: usize) {
    let (_, shape) = shapes::SHAPES.iter().find(|(other, _)| *other == name).unwrap();
    let words = testing::assemble(shape(size).as_bytes()).unwrap();
    let optimizer = Optimizer::new().flag(flag).unwrap().parallel(false);
    let instructions = ItemsCount::new(testing::count_instructions(&words));
    bencher.counter(instructions).bench_local(|| optimizer.run(&words).unwrap());
}

#[divan::bench(consts = SIZES, args = names(), max_time = 1)]
fn performance<const SIZE: usize>(bencher: Bencher, name: &str) {
    run(bencher, "-O", name, SIZE);
}

#[divan::bench(consts = SIZES, args = names(), max_time = 1)]
fn size<const SIZE: usize>(bencher: Bencher, name: &str) {
    run(bencher, "-Os", name, SIZE);
}
