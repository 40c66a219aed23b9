//! Any words through the specializer, with values that the header's generator word picks.

#![no_main]

use spvopt::{SpecType, SpecValue, SpecValues};
use spvopt_fuzz::{expect_no_fault, optimizer, words};

/// Bits at the edges of the types. A constant that gets none of these stays open.
const BITS: [u64; 7] = [0, 1, 2, 33, 0x3f80_0000, 1 << 31, u64::MAX];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let words = words(bytes);
    let specializer = match optimizer(&[]).prepare(&words) {
        Ok(specializer) => specializer,
        Err(error) => return drop(expect_no_fault(Err(error))),
    };
    let choices = words[2];
    let mut values = SpecValues::new().freeze(choices >> 31 == 1);
    for (constant, index) in specializer.constants().iter().zip(0..) {
        if let Some(bits) = BITS.get(choices.rotate_right(3 * index) as usize % 8) {
            values = values.set(constant.id, value_of(*bits, constant.ty));
        }
    }
    if let Some(variant) = expect_no_fault(specializer.specialize(&values)) {
        optimizer(&[]).run(&variant.words).expect("a variant is valid");
    }
});

fn value_of(bits: u64, ty: SpecType) -> SpecValue {
    match ty {
        SpecType::Int(width) | SpecType::Uint(width) | SpecType::Float(width) => {
            SpecValue::Bytes(bits.to_le_bytes().into_iter().take(width as usize / 8).collect())
        }
        _ => SpecValue::Bool(bits & 1 == 1),
    }
}
