//! Call trees that are too large to write out as file tests.

use std::fmt::Write;

use spvopt::{Optimizer, testing};

/// `f0(x, go)` is `x + 1`. Each further level calls the one below three times if `go`, and is `x + 1`
/// otherwise. The shader puts its buffer's first word through the top level.
fn tree(levels: u32, go: &str) -> Vec<u32> {
    let mut text = format!(
        "; Version: 1.0
         OpCapability Shader  OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\"  OpExecutionMode %main LocalSize 1 1 1
         OpDecorate %words ArrayStride 4  OpMemberDecorate %block 0 Offset 0
         OpDecorate %block BufferBlock  OpDecorate %data DescriptorSet 0  OpDecorate %data Binding 0
         %void = OpTypeVoid  %bool = OpTypeBool  %uint = OpTypeInt 32 0  %no = OpConstantFalse %bool
         %zero = OpConstant %uint 0  %one = OpConstant %uint 1
         %words = OpTypeRuntimeArray %uint  %block = OpTypeStruct %words
         %to_block = OpTypePointer Uniform %block  %to_word = OpTypePointer Uniform %uint
         %data = OpVariable %to_block Uniform
         %plain = OpTypeFunction %void  %level = OpTypeFunction %uint %uint %bool
         %main = OpFunction %void None %plain  %entry = OpLabel
         %word = OpAccessChain %to_word %data %zero %zero  %input = OpLoad %uint %word
         %is_set = OpINotEqual %bool %input %zero
         %output = OpFunctionCall %uint %f{levels} %input {go}
         OpStore %word %output  OpReturn  OpFunctionEnd\n"
    );
    for n in 0..=levels {
        let head = format!(
            "%f{n} = OpFunction %uint None %level
             %x{n} = OpFunctionParameter %uint  %go{n} = OpFunctionParameter %bool
             %top{n} = OpLabel  %next{n} = OpIAdd %uint %x{n} %one"
        );
        let rest = n.checked_sub(1).map_or("OpReturnValue %next0".to_owned(), |below| {
            format!(
                "OpSelectionMerge %end{n} None  OpBranchConditional %go{n} %arm{n} %end{n}
                 %arm{n} = OpLabel  %a{n} = OpFunctionCall %uint %f{below} %x{n} %go{n}
                 %b{n} = OpFunctionCall %uint %f{below} %a{n} %go{n}
                 %c{n} = OpFunctionCall %uint %f{below} %b{n} %go{n}  OpBranch %end{n}
                 %end{n} = OpLabel  %r{n} = OpPhi %uint %next{n} %top{n} %c{n} %arm{n}
                 OpReturnValue %r{n}"
            )
        });
        writeln!(text, "{head} {rest} OpFunctionEnd").unwrap();
    }
    testing::assemble(text.as_bytes()).unwrap()
}

fn fully_inlined(words: &[u32]) -> Vec<u32> {
    let optimizer = Optimizer::new().flags(["-O", "--validate-after-all"]).unwrap();
    let optimized = optimizer.run(words).unwrap();
    assert_eq!(optimized.warnings, []);
    let text = testing::disassemble(&optimized.words, true).unwrap();
    assert_eq!(text.matches("OpFunctionEnd").count(), 1, "{text}");
    optimized.words
}

#[test]
fn calls_under_a_branch_that_folds_are_never_copied() {
    // Copying them all would pass the growth limit a thousandfold.
    let words = fully_inlined(&tree(18, "%no"));
    assert_eq!(testing::dispatch(&words, &[5]).unwrap(), [Some(6)]);
}

#[test]
fn calls_that_waited_for_a_branch_that_stays_are_inlined_after_all() {
    let words = fully_inlined(&tree(6, "%is_set"));
    assert_eq!(testing::dispatch(&words, &[0]).unwrap(), [Some(1)]);
    assert_eq!(testing::dispatch(&words, &[5]).unwrap(), [Some(5 + 3u32.pow(6))]);
}
