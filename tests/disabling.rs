//! `--disable`, as someone who hunts a driver's bug uses it.

use spvopt::Optimizer;

use crate::sandbox::{Sandbox, optimized};

/// Has work for each of the best-known passes.
pub const SOURCE: &str = r#"; Version: 1.0
          OpCapability Shader
          OpMemoryModel Logical GLSL450
          OpEntryPoint Vertex %main "main" %in %out
          OpDecorate %in Location 0
          OpDecorate %out Location 0
  %void = OpTypeVoid
    %fn = OpTypeFunction %void
  %bool = OpTypeBool
  %uint = OpTypeInt 32 0
 %input = OpTypePointer Input %uint
%output = OpTypePointer Output %uint
 %local = OpTypePointer Function %uint
    %in = OpVariable %input Input
   %out = OpVariable %output Output
  %true = OpConstantTrue %bool
  %zero = OpConstant %uint 0
   %one = OpConstant %uint 1
   %two = OpConstant %uint 2
  %main = OpFunction %void None %fn
 %entry = OpLabel
  %cell = OpVariable %local Function
     %x = OpLoad %uint %in
     %a = OpIMul %uint %x %x
     %b = OpIMul %uint %x %x
     %c = OpIAdd %uint %b %zero
          OpStore %cell %c
          OpSelectionMerge %join None
          OpBranchConditional %true %join %never
 %never = OpLabel
          OpStore %out %two
          OpReturn
  %join = OpLabel
          OpBranch %head
  %head = OpLabel
     %i = OpPhi %uint %zero %join %next %body
  %more = OpULessThan %bool %i %two
          OpLoopMerge %done %body Unroll
          OpBranchConditional %more %body %done
  %body = OpLabel
   %old = OpLoad %uint %cell
   %new = OpUDiv %uint %old %a
          OpStore %cell %new
  %next = OpIAdd %uint %i %one
          OpBranch %head
  %done = OpLabel
 %small = OpULessThan %bool %x %two
          OpSelectionMerge %end None
          OpBranchConditional %small %reset %end
 %reset = OpLabel
          OpStore %cell %one
          OpBranch %end
   %end = OpLabel
 %value = OpLoad %uint %cell
          OpStore %out %value
          OpReturn
          OpFunctionEnd
"#;

pub fn module() -> Vec<u8> {
    let sandbox = Sandbox::new();
    sandbox.write("source", SOURCE);
    sandbox.succeed("asm source -o -").stdout
}

#[test]
fn the_usual_names_act_inside_a_recipe() {
    let module = module();
    let whole = optimized("-O", &module);
    for name in [
        "loop-unroll",
        "redundancy-elimination",
        "simplify-instructions",
        "eliminate-dead-branches",
        "merge-blocks",
        "scalar-replacement",
    ] {
        let flags = format!("-O --verify --disable={name}");
        assert!(optimized(&flags, &module) != whole, "{name}");
    }
}

#[test]
fn every_pass_is_switched_off_by_its_own_name() {
    let module = module();
    let names = String::from_utf8(Sandbox::new().succeed("--list-passes").stdout).unwrap();
    let passes = names.lines().filter(|name| Optimizer::new().flag(&format!("--{name}")).is_ok());
    let changers: Vec<_> =
        passes.filter(|name| optimized(&format!("--{name}"), &module) != module).collect();
    assert!(changers.len() > 15, "{changers:?}");
    for name in changers {
        assert!(optimized(&format!("--{name} --disable={name}"), &module) == module, "{name}");
    }
}

#[test]
fn a_list_with_commas_is_as_one_flag_for_each_name() {
    let module = module();
    let listed = optimized("-O --disable=loop-unroll,integer-rules", &module);
    assert!(listed == optimized("-O --disable=loop-unroll --disable=integer-rules", &module));
    assert!(listed != optimized("-O --disable=loop-unroll", &module));

    let error = Optimizer::new().flag("--disable=loop-unroll,nothing").unwrap_err();
    assert!(error.to_string().contains("`nothing`"), "{error}");
}
