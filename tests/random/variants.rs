//! Variants of random programs must run as the original does with the same values.

use fastrand::Rng;
use spvopt::testing::{self, Verdict};
use spvopt::{Optimizer, SpecConstant, SpecType, SpecValue, SpecValues};

use super::emit::emit;
use super::generate::generate;
use super::{QUICK_SEEDS, seed_range, setting};

/// Floats stay small whole numbers, as the programs' arithmetic is exact only for those.
fn draw(rng: &mut Rng, constant: &SpecConstant) -> u64 {
    match constant.ty {
        SpecType::Bool => rng.u64(0..2),
        SpecType::Float(32) => f32::from(rng.i8(-2..3)).to_bits().into(),
        SpecType::Int(width) | SpecType::Uint(width) if rng.bool() => rng.u64(..) >> (64 - width),
        SpecType::Int(_) | SpecType::Uint(_) => rng.u64(0..4),
        _ => constant.default_bits,
    }
}

#[test]
fn variants_run_the_same_as_the_original() {
    let mut values_given = 0;
    for seed in setting("SPVOPT_RANDOM_SEEDS", seed_range).unwrap_or(QUICK_SEEDS) {
        let program = generate(seed);
        let (original, is_wild) = (emit(&program), program.settings.has_wild_floats);
        let optimizer =
            Optimizer::new().flag(if is_wild { "--strict-float" } else { "-O" }).unwrap();
        let specializer = optimizer.prepare(&original).unwrap();
        let mut rng = Rng::with_seed(seed);
        for freezes in [false, true].into_iter().take(specializer.constants().len() * 2) {
            let drawn = specializer.constants().iter().map(|it| (it.id, draw(&mut rng, it)));
            let mut given: Vec<(u32, u64)> = drawn.collect();
            given.retain(|_| rng.u8(..3) > 0);
            let values =
                given.iter().fold(SpecValues::new().freeze(freezes), |values, (id, bits)| {
                    values.set(*id, SpecValue::Text(format!("!{bits:#x}")))
                });
            let fail = |why: String| -> ! { panic!("seed {seed} with {values:?}: {why}") };
            let variant =
                specializer.specialize(&values).unwrap_or_else(|why| fail(why.to_string()));
            testing::validate(&variant.words).unwrap_or_else(|why| fail(why));
            values_given += given.len();
            match testing::verify_with(&original, given, &variant.words, is_wild) {
                Verdict::Same => {}
                Verdict::Different(why) | Verdict::Inconclusive(why) => fail(why),
            }
        }
    }
    assert!(values_given > 0, "no program has a specialization constant");
}
