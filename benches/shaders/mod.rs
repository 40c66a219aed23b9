//! Compute shaders of any size, written as a front end writes them: every value in a variable,
//! and every helper a call.

use std::fmt::Write;

const HEAD: &str = include_str!("head.spvasm");
const HELPER: &str = include_str!("helper.spvasm");

/// `main` passes a vector through `helpers` functions, whose function control is `control`.
pub fn chain(helpers: usize, control: &str) -> Vec<u32> {
    let mut text = HEAD.to_owned();
    for index in 0..helpers {
        writeln!(text, "%gain_{index} = OpConstant %float {index}.25").unwrap();
    }
    text += "%main = OpFunction %void None %main_type
            %entry = OpLabel
            %color = OpVariable %vec4_local Function
            %cell = OpAccessChain %vec4_stored %buffer %u0
            %start = OpLoad %vec4 %cell
            OpStore %color %start\n";
    for index in 0..helpers {
        writeln!(text, "%result_{index} = OpFunctionCall %vec4 %helper_{index} %color").unwrap();
        writeln!(text, "OpStore %color %result_{index}").unwrap();
    }
    text += "%end = OpLoad %vec4 %color
            OpStore %cell %end
            OpReturn
            OpFunctionEnd\n";
    for index in 0..helpers {
        text += &HELPER.replace("_N", &format!("_{index}")).replace("CONTROL", control);
    }
    spvopt::testing::assemble(text.as_bytes()).unwrap()
}
