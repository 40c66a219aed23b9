//! The guards against faults of our own, shown to work by passes with planted faults.

use super::catalog::{Action, Pass};
use super::recipes::Step;
use super::{Error, ErrorKind, Optimizer};
use crate::grammar::Op;
use crate::ir::{Block, Editor, Local, View};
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

/// The error of a run in which the faulty pass comes between two sound ones.
fn error_with(faulty: &'static Pass, guard: &str) -> Error {
    let mut optimizer = Optimizer::new().flag(guard).unwrap().flag("--ccp").unwrap();
    optimizer.steps.push(Step::new(faulty, None));
    let words = assemble(DOUBLING, &AssembleOptions::default()).unwrap();
    optimizer.flag("--merge-blocks").unwrap().run(&words).unwrap_err()
}

#[test]
fn verifying_names_the_first_pass_that_changed_the_result() {
    static DROP_SUM: Pass = Pass::new(
        "drop-sum",
        Action::Function(|ed, _| {
            let sum = find(ed, Op::FAdd);
            let operand = ed.arg(sum, 0);
            ed.replace(sum, operand);
        }),
        "",
    );
    let error = error_with(&DROP_SUM, "--verify");
    assert_eq!(error.kind(), ErrorKind::Different);
    assert!(error.to_string().starts_with("--drop-sum changed the result"), "{error}");
}

#[test]
fn the_consistency_check_finds_a_use_before_its_definition() {
    static LIFT_SUM: Pass = Pass::new(
        "lift-sum",
        Action::Function(|ed, _| {
            let (sum, branch) = (find(ed, Op::FAdd), ed.terminator(Block::ENTRY));
            ed.move_before(sum, branch);
        }),
        "",
    );
    let error = error_with(&LIFT_SUM, "--validate-after-all").to_string();
    assert!(error.contains("after --lift-sum") && error.contains("does not reach"), "{error}");
}

#[test]
fn a_deleted_instruction_never_comes_to_name_a_new_one() {
    static REUSE_SLOT: Pass = Pass::new(
        "reuse-slot",
        Action::Function(|ed, _| {
            let (sum, store) = (find(ed, Op::FAdd), find(ed, Op::Store));
            ed.with_copy(sum, |ed, draft| {
                ed.remove(sum);
                ed.insert_before(store, draft);
            });
        }),
        "",
    );
    let error = error_with(&REUSE_SLOT, "--serial").to_string();
    assert!(error.contains("an OpStore uses a value that does not reach it"), "{error}");
}

#[test]
fn a_panic_is_an_error_for_that_module() {
    static PANIC: Pass = Pass::new("panic", Action::Function(|_, _| panic!("planted")), "");
    let error = error_with(&PANIC, "--serial");
    assert_eq!(
        (error.kind(), error.to_string()),
        (ErrorKind::Internal, "internal error: planted".into())
    );
}
