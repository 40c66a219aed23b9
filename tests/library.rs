//! The library's functions beside the optimizer, and the places that its errors carry.

use spvopt::{Error, ErrorKind, Optimizer, Verdict, assemble, disassemble, validate, verify};

const VERTEX: &str = include_str!("clients/vertex.spvasm");
const FRAGMENT: &str = include_str!("clients/fragment.spvasm");
/// The instruction after these starts at word 16.
const HEAD: &str = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
    %1 = OpTypeInt 32 0\n";

fn module(declarations: &str) -> Vec<u32> {
    assemble(format!("{HEAD}{declarations}")).unwrap()
}

fn place(error: &Error) -> (ErrorKind, Option<usize>, Option<u32>) {
    (error.kind(), error.word_offset(), error.id())
}

#[test]
fn a_broken_rule_has_its_word_and_its_id_in_either_byte_order() {
    let mut words = module("%9 = OpTypeArray %1 %1");
    for _ in 0..2 {
        let error = validate(&words, None).unwrap_err();
        assert_eq!(place(&error), (ErrorKind::Invalid, Some(16), Some(9)));
        assert_eq!((error.stage(), error.line_and_column()), (None, None));
        // The rule and the quoted instruction name ids alike.
        let text = "word 16: the length %1 must be a constant\n    %9 = OpTypeArray %1 %1";
        assert_eq!(error.to_string(), text);
        assert_eq!(Optimizer::new().run(&words).unwrap_err(), error);
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
}

#[test]
fn validating_follows_the_environment() {
    let words = module("");
    assert_eq!(validate(&words, None), Ok(()));
    assert_eq!(validate(&words, "vulkan1.0".parse().ok()).unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(place(&validate(&[], None).unwrap_err()), (ErrorKind::Malformed, None, None));
}

#[test]
fn unreadable_words_have_their_place() {
    let (whole, cut) = (module(""), module("!0x00050015"));
    let expected = (ErrorKind::Malformed, Some(16), None);
    assert_eq!(place(&disassemble(&cut).unwrap_err()), expected);
    assert_eq!(place(&Optimizer::new().validate(false).run(&cut).unwrap_err()), expected);
    assert_eq!(validate(&cut, None).unwrap_err().to_string(), "word 16: the module is cut short");
    let error = verify(&whole, &cut).unwrap_err();
    assert_eq!(place(&error), expected);
    assert_eq!(error.to_string(), "after: word 16: the module is cut short");
}

#[test]
fn an_unknown_opcode_is_unsupported_and_has_its_place() {
    let (words, expected) = (module("!0x0001fff0"), (ErrorKind::Unsupported, Some(16), None));
    assert_eq!(place(&validate(&words, None).unwrap_err()), expected);
    let required = Optimizer::new().pass("graphics-robust-access").unwrap();
    assert_eq!(place(&required.run(&words).unwrap_err()), expected);
}

#[test]
fn a_pass_that_refuses_an_instruction_gives_its_id() {
    let words = module(
        "%list = OpTypeRuntimeArray %1 %to_list = OpTypePointer StorageBuffer %list
         %to_word = OpTypePointer StorageBuffer %1 %buffer = OpVariable %to_list StorageBuffer
         %zero = OpConstant %1 0 %void = OpTypeVoid %fn = OpTypeFunction %void
         %main = OpFunction %void None %fn %entry = OpLabel
         %40 = OpAccessChain %to_word %buffer %zero OpReturn OpFunctionEnd",
    );
    let error = Optimizer::new().pass("graphics-robust-access").unwrap().run(&words).unwrap_err();
    assert_eq!(place(&error), (ErrorKind::Unsupported, None, Some(40)), "{error}");
}

#[test]
fn an_error_in_a_pipeline_has_its_stage() {
    let (vertex, broken) = (assemble(VERTEX).unwrap(), module("%9 = OpTypeArray %1 %1"));
    let error = Optimizer::new().run_pipeline(&[&vertex, &broken]).unwrap_err();
    assert_eq!((error.stage(), place(&error)), (Some(1), (ErrorKind::Invalid, Some(16), Some(9))));
    assert!(error.to_string().starts_with("stage 2: word 16: "), "{error}");
}

#[test]
fn bad_text_has_its_line_and_column() {
    let error = assemble("OpNop\n  OpCapability Shady").unwrap_err();
    assert_eq!((error.kind(), error.line_and_column()), (ErrorKind::Malformed, Some((2, 16))));
}

#[test]
fn text_survives_the_round_trip() {
    let text = disassemble(&module("%7 = OpConstant %1 5")).unwrap();
    assert!(text.ends_with("%uint_5 = OpConstant %uint 5\n"), "{text}");
    assert!(disassemble(&assemble(&text).unwrap()).unwrap().ends_with("OpConstant %uint 5\n"));
}

#[test]
fn verifying_gives_each_verdict() {
    let fragment = assemble(FRAGMENT).unwrap();
    let changed = assemble(FRAGMENT.replace("OpFMul", "OpFAdd")).unwrap();
    assert_eq!(verify(&fragment, &fragment), Ok(Verdict::Same));
    assert!(matches!(verify(&fragment, &changed), Ok(Verdict::Different(_))));
    assert!(matches!(verify(&module(""), &module("")), Ok(Verdict::Inconclusive(_))));
}
