//! What holds for every run of the library, whatever the passes.

use std::fmt::Write;

use spvopt::{ErrorKind, Optimized, Optimizer, Warning, testing};

const EXAMPLE: &[u8] = include_bytes!("../examples/tint.spvasm");
const BOUND: usize = 3;

fn run(flags: &str, words: &[u32]) -> Result<Optimized, spvopt::Error> {
    flags.split_whitespace().try_fold(Optimizer::new(), |it, flag| it.flag(flag))?.run(words)
}

fn example() -> Vec<u32> {
    testing::assemble(EXAMPLE).unwrap()
}

fn sorted_instructions(words: &[u32]) -> Vec<String> {
    let text = testing::disassemble(words, true).unwrap();
    let is_location =
        |line: &&str| ["Line", "Scope", "Continued"].iter().any(|word| line.contains(word));
    let lines = text.lines().filter(|line| !line.starts_with(';') && !is_location(line));
    let mut lines: Vec<String> = lines.map(|line| line.trim().to_owned()).collect();
    lines.sort();
    lines
}

#[test]
fn every_case_goes_through_the_ir_with_the_same_instructions() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let path = entry.unwrap().path();
        let words = testing::assemble(std::fs::read(&path).unwrap()).unwrap();
        let output = run("--always-rewrite --skip-validation", &words).unwrap().words;
        assert_eq!(sorted_instructions(&output), sorted_instructions(&words), "{}", path.display());
    }
}

#[test]
fn decoration_groups_are_written_as_they_were_listed() {
    let text = b"OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
        OpDecorate %g RelaxedPrecision %g = OpDecorationGroup
        OpGroupDecorate %g %c %a  OpGroupDecorate %g %b
        %float = OpTypeFloat 32 %ptr = OpTypePointer Private %float
        %a = OpVariable %ptr Private %b = OpVariable %ptr Private %c = OpVariable %ptr Private";
    let words = testing::assemble(text).unwrap();
    assert_eq!(run("--always-rewrite", &words).unwrap().words, words);
}

#[test]
fn a_module_that_no_pass_edits_comes_back_word_for_word() {
    let mut once = run("-O", &example()).unwrap().words;
    // The writer would never leave a bound this loose.
    once[BOUND] += 100;
    let twice = run("-O", &once).unwrap();
    assert!(!twice.changed);
    assert_eq!(twice.words, once);
}

#[test]
fn a_big_endian_module_stays_big_endian() {
    let swapped =
        |words: Vec<u32>| -> Vec<u32> { words.into_iter().map(u32::swap_bytes).collect() };
    let expected = swapped(run("-O", &example()).unwrap().words);
    assert_eq!(run("-O", &swapped(example())).unwrap().words, expected);
}

#[test]
fn huge_sparse_ids_are_renumbered_when_new_ones_would_not_fit() {
    let text = String::from_utf8_lossy(EXAMPLE).replace("%main", "%4194302");
    let words = testing::assemble(text.as_bytes()).unwrap();
    assert_eq!(words[BOUND], 0x3f_ffff);
    let output = run("--merge-return", &words).unwrap().words;
    testing::validate(&output).unwrap();
    assert!(output[BOUND] < 200, "the bound is {}", output[BOUND]);
}

#[test]
fn an_unknown_opcode_stops_optimizing_but_fails_stripping() {
    let mut words = example();
    words.push(1 << 16 | 0xfff0);
    let output = run("-O", &words).unwrap();
    assert_eq!(output.words, words);
    assert!(matches!(&output.warnings[..], [Warning::Unknown(what)] if what.contains("65520")));
    assert_eq!(run("--strip-debug", &words).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn a_block_that_merges_its_own_selection_is_refused_without_validation() {
    let text = b"OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %f \"f\"
        %void = OpTypeVoid %fn = OpTypeFunction %void %bool = OpTypeBool %c = OpUndef %bool
        %f = OpFunction %void None %fn %entry = OpLabel OpBranch %head
        %head = OpLabel OpSelectionMerge %head None OpBranchConditional %c %arm %head
        %arm = OpLabel OpBranch %head OpFunctionEnd";
    let error =
        run("--if-conversion --skip-validation", &testing::assemble(text).unwrap()).unwrap_err();
    assert!(error.to_string().contains("its merge block already has another role"), "{error}");
}

#[test]
fn a_lane_far_past_its_vector_is_left_as_it_is_without_validation() {
    let text = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
        %float = OpTypeFloat 32  %vec2 = OpTypeVector %float 2  %fn = OpTypeFunction %vec2 %vec2 %vec2
        %f = OpFunction %vec2 None %fn  %a = OpFunctionParameter %vec2  %b = OpFunctionParameter %vec2
        %entry = OpLabel  %x = OpCompositeExtract %float %a 0
        %y = OpCompositeExtract %float %b 4294967294  %both = OpCompositeConstruct %vec2 %x %y
        OpReturnValue %both  OpFunctionEnd";
    let words = testing::assemble(text.as_bytes()).unwrap();
    assert_eq!(run("--simplify --skip-validation", &words).unwrap().words, words);
}

/// The two factors meet only once the product that both arms compute has been taken out of them.
#[test]
fn a_position_is_simplified_alike_whatever_else_the_shader_does() {
    let products = |count: u32| {
        let sine = |n| format!("%s{} = OpExtInst %float %glsl Sin %s{n} ", n + 1);
        let others: String = (0..count).map(sine).collect();
        let text = format!(
            "OpCapability Shader %glsl = OpExtInstImport \"GLSL.std.450\" OpMemoryModel Logical GLSL450
            OpEntryPoint Vertex %main \"main\" %input %position %side %other
            OpDecorate %input Location 0  OpDecorate %position BuiltIn Position
            OpDecorate %side Location 0  OpDecorate %other Location 1
            %void = OpTypeVoid  %fn = OpTypeFunction %void  %bool = OpTypeBool
            %float = OpTypeFloat 32  %vec4 = OpTypeVector %float 4
            %a = OpConstant %float 3.1  %b = OpConstant %float 1.7
            %in = OpTypePointer Input %float  %out = OpTypePointer Output %float
            %out4 = OpTypePointer Output %vec4  %position = OpVariable %out4 Output
            %input = OpVariable %in Input  %side = OpVariable %out Output  %other = OpVariable %out Output
            %main = OpFunction %void None %fn  %entry = OpLabel  %s0 = OpLoad %float %input
            %is_low = OpFOrdLessThan %bool %s0 %a
            OpSelectionMerge %join None  OpBranchConditional %is_low %low %high
            %low = OpLabel  %x = OpFMul %float %s0 %a  OpStore %side %a  OpBranch %join
            %high = OpLabel  %y = OpFMul %float %s0 %a  OpBranch %join
            %join = OpLabel  %t = OpPhi %float %x %low %y %high  %z = OpFMul %float %t %b
            %place = OpCompositeConstruct %vec4 %s0 %s0 %z %b  OpStore %position %place
            {others} OpStore %other %s{count} OpReturn OpFunctionEnd"
        );
        let output = run("-O", &testing::assemble(text.as_bytes()).unwrap()).unwrap().words;
        testing::disassemble(&output, true).unwrap().matches("OpFMul").count()
    };
    assert_eq!([products(0), products(1000)], [1, 1]);
}

#[test]
fn an_unknown_flag_is_refused_by_name() {
    let error = run("--loop-fusion=3", &example()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
    assert!(error.to_string().contains("--loop-fusion"), "{error}");
}

/// Exported functions that each fold to constants of their own, and some that they share.
fn library(functions: u32) -> Vec<u32> {
    let mut text =
        "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450\n".to_owned();
    (0..functions).for_each(|f| {
        writeln!(text, "OpDecorate %f{f} LinkageAttributes \"f{f}\" Export").unwrap()
    });
    text += "%uint = OpTypeInt 32 0 %fn = OpTypeFunction %uint %uint\n";
    (0..functions).for_each(|f| writeln!(text, "%c{f} = OpConstant %uint {}", f + 2).unwrap());
    for f in 0..functions {
        writeln!(
            text,
            "%f{f} = OpFunction %uint None %fn %v{f}_0 = OpFunctionParameter %uint %b{f} = OpLabel"
        )
        .unwrap();
        for step in 0..60 {
            let op = if step % 6 < 3 { "IAdd" } else { "IMul" };
            writeln!(
                text,
                "%v{f}_{} = Op{op} %uint %v{f}_{step} %c{}",
                step + 1,
                (f + step) % functions
            )
            .unwrap();
        }
        writeln!(text, "OpReturnValue %v{f}_60 OpFunctionEnd").unwrap();
    }
    testing::assemble(text.as_bytes()).unwrap()
}

#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    let words = library(200);
    let serial = run("-O --serial", &words).unwrap();
    assert!(serial.changed);
    for threads in [2, 8] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| run("-O", &words)).unwrap().words, serial.words);
    }
}
