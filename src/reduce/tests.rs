//! `bisect` and `reduce` without a test command, on passes with planted faults.

use super::{Interest, Reducer, Size, strictest_rules};
use crate::bisect::Hunt;
use crate::grammar::Op;
use crate::ir::{Local, View};
use crate::pipeline::guard_tests::{Fault, optimizer_with};

fn tint() -> Vec<u32> {
    crate::assemble(include_str!("../../examples/tint.spvasm")).unwrap()
}

/// Each product becomes its first factor, as one rewrite.
const DROP_FACTORS: Fault = |ed, cx| {
    for product in ed.locals_where(|head| head.op == Op::VectorTimesScalar).collect::<Vec<Local>>()
    {
        if cx.may_rewrite() {
            let factor = ed.arg(product, 0);
            ed.replace(product, factor);
        }
    }
};

const PANIC_ON_PRODUCT: Fault =
    |ed, _| assert!(ed.all_heads().all(|head| head.op != Op::VectorTimesScalar));

#[test]
fn bisect_names_the_pass_that_differs_or_fails() {
    for (fault, cause) in [(DROP_FACTORS, "different"), (PANIC_ON_PRODUCT, "internal error")] {
        let (optimizer, input) = (optimizer_with(fault, "--ssa-rewrite"), tint());
        let report = Hunt::new(&optimizer, &input, None, None).run().unwrap().to_string();
        assert!(report.contains("breaks the module: --code-sink\n"), "{report}");
        assert!(
            report.contains(cause) && report.contains("--disable=code-sink avoids"),
            "{report}"
        );
    }
}

#[test]
fn reduce_keeps_a_difference_or_an_internal_error() {
    for (fault, most) in [(DROP_FACTORS, 25), (PANIC_ON_PRODUCT, 15)] {
        // A product of constants would be folded before the fault could meet it.
        let (optimizer, input) = (optimizer_with(fault, "--disable=ccp"), tint());
        let rules = strictest_rules(&input, optimizer.validation()).unwrap();
        let interest = Interest::in_input(&optimizer, None, None, &input).unwrap();
        let mut reducer = Reducer::new(&input, &rules, &interest, 1);
        reducer.run(&mut |_, _| Ok(())).unwrap();
        let text = crate::disassemble(&reducer.best).unwrap();
        assert!(
            interest.holds_for(&reducer.best).unwrap() && text.contains("OpVectorTimesScalar"),
            "{text}"
        );
        assert!(Size::of(&reducer.best).instructions <= most, "{text}");
    }
}
