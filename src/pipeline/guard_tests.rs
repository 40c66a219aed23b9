//! The guards against faults of our own, shown to work by passes with planted faults.

use super::run::{read_known, run_on};
use super::step::Step;
use super::{Error, ErrorKind, Optimizer, SpecValues, Warning};
use crate::grammar::Op;
use crate::ir::{Block, Editor, Local, View};
use crate::passes::{BoundAction, Context, PassId};
use crate::text::{AssembleOptions, assemble};

const DOUBLING: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main" %in %out
    OpExecutionMode %main OriginUpperLeft
    OpDecorate %in Location 0
    OpDecorate %out Location 0
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %float = OpTypeFloat 32
    %ptr_in = OpTypePointer Input %float
    %ptr_out = OpTypePointer Output %float
    %in = OpVariable %ptr_in Input
    %out = OpVariable %ptr_out Output
    %main = OpFunction %void None %fn
    %entry = OpLabel
    OpBranch %next
    %next = OpLabel
    %x = OpLoad %float %in
    %sum = OpFAdd %float %x %x
    OpStore %out %sum
    OpReturn
    OpFunctionEnd"#;

fn find(ed: &Editor, op: Op) -> Local {
    ed.locals_where(|head| head.op == op).next().unwrap()
}

pub fn doubling() -> Vec<u32> {
    assemble(DOUBLING, &AssembleOptions::default()).unwrap()
}

pub type Fault = fn(&mut Editor, &Context);

/// A step that does `faulty` under the name of `--code-sink`.
fn planted(faulty: Fault) -> Step {
    Step::with_value(PassId::Sink, "planted", BoundAction::Function(std::sync::Arc::new(faulty)))
}

/// The faulty pass comes between two sound ones.
pub fn optimizer_with(faulty: Fault, flag: &str) -> Optimizer {
    let mut optimizer = Optimizer::new().flag(flag).unwrap().flag("--ccp").unwrap();
    optimizer.steps.push(planted(faulty));
    optimizer.flag("--merge-blocks").unwrap()
}

fn error_with(faulty: Fault, guard: &str) -> Error {
    optimizer_with(faulty, guard).run(&doubling()).unwrap_err()
}

/// Adds a pointer to a float, which only the validator objects to.
pub const MISTYPE_SUM: Fault = |ed, _| {
    let (load, sum) = (find(ed, Op::Load), find(ed, Op::FAdd));
    let pointer = ed.arg(load, 0);
    ed.set_arg(sum, 0, pointer);
};

const PANIC: Fault = |_, _| panic!("planted");

const DROP_LOAD: Fault = |ed, _| {
    let load = find(ed, Op::Load);
    ed.remove(load);
};

#[test]
fn after_a_fault_the_input_comes_back_with_a_warning() {
    let faults =
        [(MISTYPE_SUM, "the output is invalid"), (DROP_LOAD, "not reach"), (PANIC, "planted")];
    for (faulty, cause) in faults {
        let optimized = optimizer_with(faulty, "--serial").run(&doubling()).unwrap();
        assert!(!optimized.changed && optimized.words == doubling());
        let [warning @ Warning::Internal(_)] = &optimized.warnings[..] else { panic!("{cause}") };
        let text = warning.to_string();
        assert!(text.contains("please report") && text.contains(cause), "{text}");
    }
}

#[test]
fn the_input_cannot_stand_in_for_what_the_user_depends_on() {
    for flag in ["--strip-debug", "--remove-unused-interface-variables"] {
        assert_eq!(error_with(MISTYPE_SUM, flag).kind(), ErrorKind::Internal, "{flag}");
    }
    let (faulty, words) = (optimizer_with(MISTYPE_SUM, "--serial"), doubling());
    assert!(faulty.clone().flag("--legalize-hlsl").unwrap().run(&words).is_err());
    assert_eq!(faulty.prepare(&words).unwrap_err().kind(), ErrorKind::Internal);
    assert_eq!(faulty.run_pipeline(&[&words, &words]).unwrap_err().kind(), ErrorKind::Internal);
}

#[test]
fn a_module_derived_from_the_input_is_validated() {
    let words = doubling();
    let sound = Optimizer::new().prepare(&words).unwrap().specialize(&SpecValues::new());
    assert_eq!(sound.unwrap().warnings, []);
    let faulty = Optimizer::new().follow_up(vec![planted(MISTYPE_SUM)]);
    let error = run_on(&faulty, &words, read_known(&words).unwrap()).unwrap_err();
    assert!(error.to_string().starts_with("internal error: the output is invalid"), "{error}");
}

#[test]
fn skipping_validation_skips_that_of_the_output() {
    let optimized = optimizer_with(MISTYPE_SUM, "--skip-validation").run(&doubling()).unwrap();
    assert!(optimized.changed && optimized.warnings.is_empty());
}

#[test]
fn verifying_names_the_first_pass_that_changed_the_result() {
    const DROP_SUM: Fault = |ed, _| {
        let sum = find(ed, Op::FAdd);
        let operand = ed.arg(sum, 0);
        ed.replace(sum, operand);
    };
    let error = error_with(DROP_SUM, "--verify");
    assert_eq!(error.kind(), ErrorKind::Different);
    let start = "--code-sink changed the result in rewrite 1: different";
    assert!(error.to_string().starts_with(start), "{error}");
}

#[test]
fn the_consistency_check_finds_a_use_before_its_definition() {
    const LIFT_SUM: Fault = |ed, _| {
        let (sum, branch) = (find(ed, Op::FAdd), ed.terminator(Block::ENTRY));
        ed.move_before(sum, branch);
    };
    let error = error_with(LIFT_SUM, "--validate-after-all").to_string();
    assert!(error.contains("after --code-sink") && error.contains("does not reach"), "{error}");
}

#[test]
fn a_deleted_instruction_never_comes_to_name_a_new_one() {
    const REUSE_SLOT: Fault = |ed, _| {
        let (sum, store) = (find(ed, Op::FAdd), find(ed, Op::Store));
        ed.with_copy(sum, |ed, draft| {
            ed.remove(sum);
            ed.insert_before(store, draft);
        });
    };
    let error = error_with(REUSE_SLOT, "--skip-validation").to_string();
    assert!(error.contains("an OpStore uses a value that does not reach it"), "{error}");
}

#[test]
fn a_panic_is_an_error_for_that_module() {
    let error = error_with(PANIC, "--skip-validation");
    assert_eq!(
        (error.kind(), error.to_string()),
        (ErrorKind::Internal, "internal error: planted".into())
    );
}

#[cfg(debug_assertions)]
#[test]
fn a_checked_run_finds_a_read_of_a_replaced_value() {
    const FORGET_TO_RESOLVE: Fault = |ed, _| {
        let (sum, store) = (find(ed, Op::FAdd), find(ed, Op::Store));
        let operand = ed.arg(sum, 0);
        ed.replace(sum, operand);
        assert_eq!(ed.arg(store, 1), operand);
        ed.args(store);
    };
    let error = error_with(FORGET_TO_RESOLVE, "--validate-after-all").to_string();
    assert!(error.contains("must resolve it first"), "{error}");
}

#[cfg(debug_assertions)]
#[test]
fn a_checked_run_finds_a_replacement_of_another_type() {
    const REPLACE_BY_POINTER: Fault = |ed, _| {
        let (load, sum) = (find(ed, Op::Load), find(ed, Op::FAdd));
        let pointer = ed.arg(load, 0);
        ed.replace(sum, pointer);
    };
    let error = error_with(REPLACE_BY_POINTER, "--validate-after-all").to_string();
    assert!(error.contains("= OpFAdd %") && error.contains("another type"), "{error}");
}
