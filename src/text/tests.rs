use super::*;
use crate::binary::HEADER_WORDS;
use crate::grammar::Version;

const PRESERVE: AssembleOptions = AssembleOptions { version: None, preserve_numeric_ids: true };

fn words(source: impl AsRef<[u8]>) -> Vec<u32> {
    assemble(source, &AssembleOptions::default()).unwrap()
}

fn body(source: &str) -> Vec<u32> {
    words(source).split_off(HEADER_WORDS)
}

/// The instructions of a module, one a line and without indentation.
fn lines(words: &[u32], names: IdNames) -> String {
    let options = DisassembleOptions { no_header: true, names, ..Default::default() };
    disassemble(words, &options).unwrap().lines().map(str::trim).collect::<Vec<_>>().join("\n")
}

fn reprinted(source: &str) -> String {
    lines(&words(source), IdNames::new())
}

fn round_trip(words: &[u32]) -> Vec<u32> {
    let text = disassemble(words, &DisassembleOptions { raw_ids: true, ..Default::default() });
    assemble(text.unwrap(), &PRESERVE).unwrap()
}

#[test]
fn literals_have_the_words_and_the_spelling_of_their_type() {
    let cases: &[(&str, &str, &[u32], &str)] = &[
        ("Int 8 1", "-128", &[0xffff_ff80], "-128"),
        ("Int 16 1", "0xffff", &[u32::MAX], "-1"),
        ("Int 16 0", "0xffff", &[0xffff], "65535"),
        ("Int 32 0", "010", &[8], "8"),
        ("Int 64 1", "-9223372036854775808", &[0, 1 << 31], "-9223372036854775808"),
        ("Int 64 0", "0x100000002", &[2, 1], "4294967298"),
        ("Int 16 1", "!0xffff", &[0xffff], "!0x0000ffff"),
        ("Float 32", "0.1", &[0x3dcc_cccd], "0.100000001"),
        ("Float 32", "-1.5e20", &[0xe102_1ab1], "-1.50000003e+20"),
        ("Float 32", "-0.0", &[1 << 31], "-0"),
        ("Float 32", "1e-40", &[0x116c2], "0x1.16c2p-133"),
        ("Float 32", "-inf", &[0xff80_0000], "-0x1p+128"),
        ("Float 32", "NaN", &[0x7fc0_0000], "0x1.8p+128"),
        ("Float 32", "0x1.ffffffp0", &[0x3fff_ffff], "1.99999988"),
        ("Float 64", "0.1", &[0x9999_999a, 0x3fb9_9999], "0.10000000000000001"),
        ("Float 64", "0x1p-1074", &[1, 0], "0x1p-1074"),
        ("Float 16", "0.3", &[0x34cc], "0x1.33p-2"),
        ("Float 16 BFloat16KHR", "-2", &[0xc000], "-0x1p+1"),
        ("Float 8 Float8E4M3EXT", "448", &[0x7e], "0x1.cp+8"),
        ("Float 8 Float8E5M2EXT", "0.3", &[0x34], "0x1p-2"),
    ];
    for &(ty, literal, expected, printed) in cases {
        let source = format!("%t = OpType{ty}\n%c = OpConstant %t {literal}");
        assert!(body(&source).ends_with(&[&[2], expected].concat()), "{source}");
        assert_eq!(reprinted(&source).rsplit(' ').next(), Some(printed), "{source}");
    }
}

#[test]
fn every_float_has_a_spelling() {
    let mut random = fastrand::Rng::with_seed(1);
    for ty in ["8 Float8E4M3EXT", "8 Float8E5M2EXT", "16", "16 BFloat16KHR", "32", "64"] {
        let width: u32 = ty.split(' ').next().unwrap().parse().unwrap();
        for _ in 0..300 {
            let bits = (random.u64(..) >> (64 - width)).unbounded_shr(random.u32(0..3) * width / 4);
            let high = if width == 64 { format!("!{}", bits >> 32) } else { String::new() };
            let source =
                format!("%t = OpTypeFloat {ty} %c = OpConstant %t !{} {high}", bits as u32);
            assert!(!reprinted(&source).contains('!'), "{source}");
            assert_eq!(round_trip(&words(&source)), words(&source));
        }
    }
}

#[test]
fn text_in_the_usual_style_is_printed_back_as_it_was() {
    let source = r#"%1 = OpExtInstImport "GLSL.std.450"
%2 = OpExtInstImport "OpenCL.DebugInfo.100"
%3 = OpExtInstImport "NonSemantic.Mine"
%4 = OpString "a \"quoted\" \\ ; path"
OpName %a_b "a b"
OpName %a_b_0 "a.b"
OpDecorate %gl_WorkGroupID BuiltIn WorkgroupId
%long = OpTypeInt 64 1
%long_n5 = OpConstant %long -5
%v2long = OpTypeVector %long 2
%_ptr_Input_v2long = OpTypePointer Input %v2long
%gl_WorkGroupID = OpVariable %_ptr_Input_v2long Input
%a_b = OpSpecConstantOp %v2long VectorShuffle %a_b_0 %a_b_0 1 0
%a_b_0 = OpLoad %v2long %gl_WorkGroupID Aligned|MakePointerVisible 8 %long_n5
%12 = OpExtInst %long %1 SAbs %long_n5
%13 = OpExtInst %long %2 DebugTypePointer %12 Input FlagIsPrivate|FlagIsLocal
%14 = OpExtInst %long %2 DebugOperation BitPiece 1 2
%15 = OpExtInst %long %3 77 %12
OpSwitch %12 %16 -4294967296 %16
%16 = OpLabel"#;
    assert_eq!(reprinted(source), source);
}

#[test]
fn former_names_assemble_and_print_as_the_current_ones() {
    for (former, current) in [
        ("OpCapability StorageUniform16", "OpCapability UniformAndStorageBuffer16BitAccess"),
        ("OpCapability SplitBarrierINTEL", "OpCapability SplitBarrierEXT"),
        ("OpMemoryModel Logical VulkanKHR", "OpMemoryModel Logical Vulkan"),
        (
            r#"OpDecorateStringGOOGLE %1 HlslSemanticGOOGLE "a""#,
            r#"OpDecorateString %1 UserSemantic "a""#,
        ),
        ("OpStore %1 %2 NonPrivatePointerKHR|Volatile", "OpStore %1 %2 Volatile|NonPrivatePointer"),
        ("%2 = OpFPGARegINTEL %1 %3", "%2 = OpFPGARegALTERA %1 %3"),
    ] {
        assert_eq!(reprinted(former), current);
    }
}

#[test]
fn raw_words_switch_the_grammar_off() {
    assert_eq!(body("OpCapability !9999"), [2 << 16 | 17, 9999]);
    assert_eq!(
        body("OpNop !0x00050999 %a -1 1.5 \"b\""),
        [1 << 16, 0x50999, 1, !0, 0x3fc0_0000, 98]
    );
    assert_eq!(body("%a = OpVariable !7 6"), [4 << 16 | 59, 7, 1, 6]);
    assert_eq!(reprinted("OpMemoryModel !77 1"), "OpMemoryModel !0x0000004d !0x00000001");
}

#[test]
fn strings_that_are_not_utf8_survive() {
    let module = words(
        b"OpEntryPoint Vertex %f \"caf\xe9\" %v OpDecorate %f LinkageAttributes \"\xff\" Import",
    );
    assert!(module.contains(&0xe966_6163));
    assert_eq!(round_trip(&module), module);
}

#[test]
fn numeric_ids_are_kept_on_request() {
    let module = assemble("OpStore %a %1 OpStore %70 %b", &PRESERVE).unwrap();
    assert_eq!((module[3], &module[6..8], &module[9..]), (71, &[2, 1][..], &[70, 3][..]));
    assert_eq!(body("OpStore %70 %1")[1..], [1, 2]);
}

#[test]
fn the_version_comes_from_the_option_or_else_the_header_comment() {
    let source = "; SPIR-V\n; Version: 1.3\nOpNop";
    let options = AssembleOptions { version: Some(Version::v1(1)), ..Default::default() };
    assert_eq!(assemble(source, &options).unwrap()[1], 0x10100);
    assert_eq!((words(source)[1], words("OpNop")[1]), (0x10300, 0x10600));
}

#[test]
fn source_names_come_back_for_the_ids_that_survive() {
    let source = "%word = OpTypeInt 32 0\n%uint_1 = OpConstant %word 2";
    let (mut module, names) = assemble_named(source, &AssembleOptions::default()).unwrap();
    module.extend([4 << 16 | 43, 1, 3, 9]);
    assert_eq!(lines(&module, names), format!("{source}\n%word_9 = OpConstant %word 9"));
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let source = "; Version: 1.2\n\n%s = OpString \"two\nlines\" ; why\nOpCapability Shader\n";
    assert_eq!(words(format!("\u{feff}{}", source.replace('\n', "\r\n"))), words(source));
    let with_crlf_inside = words("%s = OpString \"two\r\nlines\"\n");
    assert_ne!(with_crlf_inside, words("%s = OpString \"two\nlines\"\n"));
    assert_eq!(round_trip(&with_crlf_inside), with_crlf_inside);
}

#[test]
fn errors_name_the_place_and_the_cause() {
    for (source, expected) in [
        ("OpNop\n  OpNope", "line 2, column 3: `OpNope` is no known opcode"),
        ("OpCapability Shade", "line 1, column 14: expected a name from Capability, found `Shade`"),
        ("OpStore %a\nOpNop", "line 1, column 1: OpStore ends where it needs an id"),
        ("OpName %a \"é\" 1", "line 1, column 15: `1` is one operand too many"),
        ("OpName %a \"b", "line 1, column 11: the string has no closing quote"),
        ("OpLabel", "line 1, column 1: OpLabel needs `%id =` before it"),
        ("%a = OpReturn", "line 1, column 6: OpReturn has no result"),
        ("%t = OpTypeInt 8 1 %c = OpConstant %t 128", "`128` is no 8-bit signed integer"),
        ("%t = OpTypeFloat 16 %c = OpConstant %t 1e5", "`1e5` is no 16-bit float"),
        ("%c = OpConstant %t 1", "no scalar numeric type is declared for this literal"),
        ("; only a comment", "the text has no instructions"),
        ("#version 450", "expected an opcode or `%id =`, found `#version`"),
        ("O\0p\0N\0", "the text is UTF-16; save it as UTF-8"),
        (&format!("%t = OpTypeStruct{}", " %a".repeat(65534)), "longer than 65535 words"),
    ] {
        let error = assemble(source, &AssembleOptions::default()).unwrap_err().to_string();
        assert!(error.ends_with(expected), "{error}");
    }
}

#[test]
fn one_instruction_is_shown_even_when_the_module_is_damaged() {
    let mut module = words("%t = OpTypeFloat 32 %c = OpConstant %t 2.5 OpStore %c %c OpNop");
    assert_eq!(instruction_text(&module, 8), "%2 = OpConstant %1 2.5");
    module[12] -= 1 << 16;
    assert_eq!(instruction_text(&module, 12), "OpStore %2 ...");
    assert_eq!(instruction_text(&module, 14), "!0x00000002");
    assert_eq!(instruction_text(&module, 99), "the end of the module");
}

#[test]
fn lines_may_end_in_a_bare_carriage_return() {
    let text = "; SPIR-V\n; Version: 1.3\n%s = OpString \"two\nlines\" ; note\nOpNop\n";
    assert_eq!(words(text.replace('\n', "\r")), words(text));
    let error = assemble("OpNop\rOpNop\r  OpWrong\r", &AssembleOptions::default()).unwrap_err();
    assert_eq!((error.line, error.column), (3, 3));
}

#[test]
fn the_names_of_nested_types_stay_short() {
    let nest = |depth| format!("%t{} = OpTypeRuntimeArray %t{depth}\n", depth + 1);
    let module = words(format!("%t0 = OpTypeBool\n{}", (0..200).map(nest).collect::<String>()));
    let text = disassemble(&module, &DisassembleOptions::default()).unwrap();
    assert!(text.split_whitespace().all(|token| token.len() <= 201));
    assert_eq!(text.matches("%_runtimearr_").count(), 2 * 16, "only the first are described");
    assert_eq!(round_trip(&module), module);
}
