//! Passes that clients of spirv-opt pick by name. Some share one of the engine's stronger passes.

use super::Action::{Function, Required};
use super::{Argument, Pass};
use crate::ir::Editor;
use crate::passes::simplify::{Work, simplify};
use crate::passes::{
    Context, dead, load_size, memory_model, motion, pointer_chains, precision, robust, ssa,
    strength,
};

const THRESHOLD: Argument = Argument {
    name: "SHARE",
    is_required: false,
    check: |text| match text.parse::<f64>() {
        Ok(share) if share >= 0.0 => Ok(()),
        _ => Err("it takes a number that is not negative, such as 0.5".to_owned()),
    },
};

#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    Pass::new("convert-local-access-chains", Function(ssa::promote_variables),
        "Replace access chains into local variables with extracts and inserts; as --ssa-rewrite"),
    Pass::new("eliminate-local-single-store", Function(ssa::promote_variables),
        "Replace the local variables that are stored once; as --ssa-rewrite"),
    Pass::new("eliminate-local-multi-store", Function(ssa::promote_variables),
        "Replace the local variables that are stored many times; as --ssa-rewrite"),
    Pass::new("local-redundancy-elimination", Function(|ed, cx| simplify(ed, cx, Work::NUMBERING | Work::LOADS)),
        "Reuse the values that a block has computed; as --redundancy-elimination"),
    Pass::new("combine-access-chains", Function(combine_chains),
        "Join an access chain to the one that it is based on; includes --simplify-instructions"),
    Pass::new("eliminate-insert-extract", Function(|ed, cx| simplify(ed, cx, Work::RULES)),
        "Take an extracted part from where it was inserted; as --simplify-instructions"),
    Pass::new("eliminate-dead-inserts", Function(remove_dead_inserts),
        "Remove inserts that nothing reads; as --simplify-instructions --vector-dce --eliminate-dead-code"),
    Pass::new("reduce-load-size", Function(load_size::reduce_load_size),
        "Load only the used parts of a struct or array, if they are less than SHARE of it (0.9)")
        .taking(THRESHOLD),
    Pass::new("loop-invariant-code-motion", Function(motion::hoist_invariants),
        "Compute before a loop what is the same on every trip"),
    Pass::new("code-sink", Function(motion::sink_code),
        "Move arithmetic and read-only loads into the one branch that needs them"),
    Pass::new("strength-reduction", Function(strength::reduce_strength),
        "Turn multiplication and unsigned division by a power of two into shifts and masks"),
    Pass::new("relax-float-ops", Required(precision::relax_float_ops),
        "Decorate every 32-bit float operation with RelaxedPrecision")
        .changing_meaning(),
    Pass::new("convert-relaxed-to-half", Required(precision::convert_relaxed_to_half),
        "Do RelaxedPrecision arithmetic in 16-bit floats, and remove that decoration")
        .changing_meaning(),
    Pass::new("spread-volatile-semantics", Required(memory_model::spread_volatile_semantics),
        "Make volatile the built-ins that can change in ray tracing, and HelperInvocation from SPIR-V 1.6"),
    Pass::new("upgrade-memory-model", Required(memory_model::upgrade_memory_model),
        "Change to the Vulkan memory model, which raises the SPIR-V version to at least 1.3"),
    Pass::new("graphics-robust-access", Required(robust::clamp_accesses),
        "Clamp the indices of access chains and vectors, and the coordinates of texel pointers")
        .changing_meaning(),
];

fn combine_chains(ed: &mut Editor, cx: &Context) {
    simplify(ed, cx, Work::RULES);
    pointer_chains::join_pointer_chains(ed, cx);
}

/// The rules see through the inserts into structs and arrays, and lanes do the same for vectors.
fn remove_dead_inserts(ed: &mut Editor, cx: &Context) {
    simplify(ed, cx, Work::RULES);
    dead::remove_dead_lanes(ed, cx);
    dead::remove_dead_code(ed, cx);
}
