//! Holds the output of `--legalize-hlsl` to the strict rules.
//!
//! The validator is the one judge of what is legal. It looks at the end of the run, so the passes
//! that follow the recipe may still mend what the recipe has left. A wrong type in the input is an
//! error only if one is left, since DXC emits some in code that it expects to go.
//!
//! Of the full validator's rules, legalization answers for those that are relaxed for its input, and
//! for any that it breaks itself. No rule needs a mark for that: comparing verdicts tells.

use super::{Error, ErrorKind, Optimizer};
use crate::grammar::TargetEnv;
use crate::validate::{Invalid, MAX_FAULTS, Options, faults, validate};

pub(super) fn check(optimizer: &Optimizer, input: &[u32], output: &[u32]) -> Result<(), Error> {
    let asked = &optimizer.validation;
    let target_env = asked.target_env.or(Some(TargetEnv::NEWEST_VULKAN));
    let for_target = Options { target_env, ..asked.clone() };
    // A caller who skips validation has not said what its devices allow.
    let widen = |rules: &Options| match optimizer.skips_validation || rules.is_full {
        true => rules.clone(),
        false => Options { is_full: true, scalar_block_layout: true, ..rules.clone() },
    };
    if validate(output, &strict(&widen(&for_target))).is_ok() {
        return Ok(());
    }

    // A module that was never meant for Vulkan answers only to the rules that were asked for.
    let rules = if validate(input, &for_target).is_ok() { &for_target } else { asked };
    let fault = validate(output, &strict(rules)).err();
    let Some(fault) = fault.or_else(|| own_fault(input, output, &widen(rules))) else {
        return Ok(());
    };
    let typed = asked.with_right_types();
    if let (Err(original), Err(_)) = (validate(input, &typed), validate(output, &typed)) {
        return Err(Error::invalid(&original));
    }
    let place = fault.source_line().map(|line| format!("{line}: ")).unwrap_or_default();
    let cause = format!("--legalize-hlsl: {place}cannot legalize: {}", fault.cause());
    Err(Error::new(ErrorKind::Unsupported, cause))
}

fn strict(relaxed: &Options) -> Options {
    let typed = relaxed.with_right_types();
    Options { before_hlsl_legalization: false, relax_logical_pointer: false, ..typed }
}

/// The output's first fault that cannot be put down to the front end.
fn own_fault(input: &[u32], output: &[u32], relaxed: &Options) -> Option<Invalid> {
    let typed = relaxed.with_right_types();
    let inherited = match validate(input, &typed) {
        Ok(()) => Vec::new(),
        Err(_) => faults(output, &typed, MAX_FAULTS),
    };
    let mut found = faults(output, &strict(relaxed), MAX_FAULTS).into_iter();
    found.find(|fault| !inherited.contains(fault))
}
