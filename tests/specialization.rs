//! Variants of a prepared module, in the library and on the command line.

use spvopt::testing::{assemble, disassemble, dispatch, validate};
use spvopt::{ErrorKind, Optimizer, SpecMapEntry, SpecType, SpecValue, SpecValues, Specializer};

use crate::sandbox::{Sandbox, assert_says};

/// Sums `COUNT` words through an array of that length. If `DOUBLE`, doubles the sum.
const SUM: &str = r#"; Version: 1.6
          OpCapability Shader  OpCapability Int8  OpCapability Int64
          OpCapability Float16  OpCapability Float64
          OpMemoryModel Logical GLSL450
          OpEntryPoint GLCompute %main "main" %buf
          OpExecutionModeId %main LocalSizeId %width %u1 %u1
          OpName %COUNT "COUNT"  OpName %DOUBLE "DOUBLE"  OpName %BIAS "BIAS"  OpName %HALF "HALF"
          OpDecorate %COUNT SpecId 0  OpDecorate %DOUBLE SpecId 1  OpDecorate %BIAS SpecId 2
          OpDecorate %HALF SpecId 3  OpDecorate %huge SpecId 4  OpDecorate %precise SpecId 5
          OpDecorate %width SpecId 9
          OpDecorate %words ArrayStride 4  OpMemberDecorate %Buf 0 Offset 0  OpDecorate %Buf Block
          OpDecorate %buf DescriptorSet 0  OpDecorate %buf Binding 0
  %void = OpTypeVoid  %fn = OpTypeFunction %void  %bool = OpTypeBool
  %uint = OpTypeInt 32 0  %char = OpTypeInt 8 1  %ulong = OpTypeInt 64 0
  %half = OpTypeFloat 16  %float = OpTypeFloat 32  %double = OpTypeFloat 64
    %u0 = OpConstant %uint 0  %u1 = OpConstant %uint 1  %u2 = OpConstant %uint 2
    %u3 = OpConstant %uint 3  %u32 = OpConstant %uint 32
 %COUNT = OpSpecConstant %uint 2  %DOUBLE = OpSpecConstantFalse %bool
  %BIAS = OpSpecConstant %char -1  %HALF = OpSpecConstant %half 0.5
  %huge = OpSpecConstant %ulong 0  %precise = OpSpecConstant %double 0
 %width = OpSpecConstant %uint 1
  %bias = OpSpecConstantOp %uint SConvert %BIAS
%single = OpSpecConstantOp %float FConvert %HALF
%shifted = OpSpecConstantOp %ulong ShiftRightLogical %huge %u32
  %high = OpSpecConstantOp %uint UConvert %shifted
 %words = OpTypeRuntimeArray %uint  %Buf = OpTypeStruct %words  %Copy = OpTypeArray %uint %COUNT
%ptr_Buf = OpTypePointer StorageBuffer %Buf  %ptr_word = OpTypePointer StorageBuffer %uint
%ptr_Copy = OpTypePointer Function %Copy  %ptr_uint = OpTypePointer Function %uint
   %buf = OpVariable %ptr_Buf StorageBuffer
  %main = OpFunction %void None %fn
 %entry = OpLabel
  %copy = OpVariable %ptr_Copy Function
          OpBranch %head
  %head = OpLabel
     %i = OpPhi %uint %u0 %entry %next %body
   %sum = OpPhi %uint %bias %entry %more %body
  %goes = OpULessThan %bool %i %COUNT
          OpLoopMerge %done %body Unroll
          OpBranchConditional %goes %body %done
  %body = OpLabel
  %from = OpAccessChain %ptr_word %buf %u0 %i  %word = OpLoad %uint %from
    %to = OpAccessChain %ptr_uint %copy %i  OpStore %to %word
 %start = OpAccessChain %ptr_uint %copy %u0  %first = OpLoad %uint %start
  %both = OpIAdd %uint %word %first  %more = OpIAdd %uint %sum %both
  %next = OpIAdd %uint %i %u1
          OpBranch %head
  %done = OpLabel
 %twice = OpIMul %uint %sum %u2  %result = OpSelect %uint %DOUBLE %twice %sum
  %out0 = OpAccessChain %ptr_word %buf %u0 %u0  OpStore %out0 %result
  %bits = OpBitcast %uint %single
  %out1 = OpAccessChain %ptr_word %buf %u0 %u1  OpStore %out1 %bits
  %out2 = OpAccessChain %ptr_word %buf %u0 %u2  OpStore %out2 %high
          OpReturn
          OpFunctionEnd
"#;

fn prepare(source: &str) -> Specializer {
    Optimizer::new().prepare(&assemble(source.as_bytes()).unwrap()).unwrap()
}

fn frozen() -> SpecValues {
    SpecValues::new().freeze(true)
}

/// The first three words after a run on 1, 10, 100, and the variant's text.
fn run(values: &SpecValues) -> (Vec<u32>, String) {
    let words = prepare(SUM).specialize(values).unwrap().words;
    validate(&words).unwrap();
    let after = dispatch(&words, &[1, 10, 100]).unwrap();
    (after.into_iter().take(3).flatten().collect(), disassemble(&words, false).unwrap())
}

#[track_caller]
fn assert_refused(specializer: &Specializer, values: SpecValues, message: &str) {
    let error = specializer.specialize(&values).unwrap_err();
    assert!(error.kind() == ErrorKind::Usage && error.to_string().contains(message), "{error}");
}

#[test]
fn constants_are_listed_even_if_unused() {
    let specializer = prepare(SUM);
    let rows = specializer.constants().iter().map(|it| (it.id, it.ty, it.default_text()));
    let expected = [
        (0, SpecType::Uint(32), "2"),
        (1, SpecType::Bool, "false"),
        (2, SpecType::Int(8), "-1"),
        (3, SpecType::Float(16), "0x1p-1"),
        (4, SpecType::Uint(64), "0"),
        (5, SpecType::Float(64), "0"),
        (9, SpecType::Uint(32), "1"),
    ];
    assert_eq!(Vec::from_iter(rows), expected.map(|(id, ty, text)| (id, ty, text.to_owned())));
    assert_eq!(specializer.constants()[2].default_bits, 0xff);
}

#[test]
fn values_of_every_width_fold_and_loops_unroll() {
    let values = frozen().set("COUNT", 3).set(1, true).set("BIAS", -4).set("HALF", 1.5);
    let (words, text) = run(&values.set(4, 7u64 << 32).set(5, 0.1));
    assert_eq!(words, [2 * (111 + 3 - 4), 1.5f32.to_bits(), 7]);
    for gone in ["OpSpecConstant", "SpecId", "OpLoopMerge", "OpTypeArray"] {
        assert!(!text.contains(gone), "{gone} is left in\n{text}");
    }
}

#[test]
fn a_very_long_loop_is_left_to_the_driver() {
    let words = prepare(SUM).specialize(&frozen().set("COUNT", 1000)).unwrap().words;
    assert!(disassemble(&words, false).unwrap().contains("Unroll"));
}

#[test]
fn other_constants_stay_open_unless_frozen() {
    let (words, text) = run(&SpecValues::new().set("DOUBLE", true));
    assert_eq!(words[0], 2 * (11 + 2 - 1));
    assert!(text.contains("%COUNT SpecId 0") && !text.contains("SpecId 1"), "{text}");
    assert!(!run(&frozen()).1.contains("SpecId"));
}

#[test]
fn map_entries_are_read_as_vulkan_reads_them() {
    let data = [&3u32.to_ne_bytes()[..], &2u32.to_ne_bytes(), &[0xfc]].concat();
    let entry = |constant_id, offset, size| SpecMapEntry { constant_id, offset, size };
    let read = |entries: &[_]| SpecValues::from_map_entries(entries, &data);
    let values = read(&[entry(0, 0, 4), entry(1, 4, 4), entry(2, 8, 1), entry(77, 0, 2)]).unwrap();
    assert_eq!(run(&values).0[0], 2 * (111 + 3 - 4));
    assert_refused(&prepare(SUM), read(&[entry(0, 0, 2)]).unwrap(), "COUNT (id 0)");
    let outside = read(&[entry(5, 2, usize::MAX)]).unwrap_err();
    assert!(outside.to_string().starts_with("constant 5:"), "{outside}");
}

#[test]
fn wrong_values_are_errors_that_name_the_constant() {
    let specializer = prepare(SUM);
    let text = |text: &str| SpecValue::Text(text.to_owned());
    for (values, message) in [
        (frozen().set("count", 1), "no specialization constant is named `count`"),
        (frozen().set(6, 1), "no specialization constant has the id 6"),
        (frozen().set("COUNT", -1), "COUNT (id 0) is of type uint"),
        (frozen().set("COUNT", 1.0), "COUNT (id 0) is of type uint"),
        (frozen().set("BIAS", 128), "BIAS (id 2) is of type char"),
        (frozen().set("HALF", 1e5), "HALF (id 3) is of type half"),
        (frozen().set(1, text("yes")), "DOUBLE (id 1) is of type bool"),
        (frozen().set("COUNT", 0), "COUNT (id 0) = 0, the length of an array would be 0"),
        (frozen().set(9, 0), "constant 9 = 0, a side of the workgroup would be 0"),
    ] {
        assert_refused(&specializer, values, message);
    }
}

#[test]
fn a_computed_length_of_zero_is_pardoned_only_if_the_array_is_dead() {
    let computed =
        "%length = OpSpecConstantOp %uint UDiv %COUNT %u2  %Copy = OpTypeArray %uint %length";
    let indexed = SUM.replace("%copy %u0", "%copy %word");
    let specializer = prepare(&indexed.replace("%Copy = OpTypeArray %uint %COUNT", computed));
    validate(&specializer.specialize(&frozen().set("COUNT", 0)).unwrap().words).unwrap();
    let message = "COUNT (id 0) = 1, the length of an array would be 0";
    assert_refused(&specializer, frozen().set("COUNT", 1), message);
}

#[test]
fn a_value_that_breaks_an_instruction_is_blamed() {
    let extracts = "%all = OpLoad %Copy %copy  %third = OpCompositeExtract %uint %all 2
                    OpStore %out2 %third";
    let specializer =
        prepare(&SUM.replace("OpStore %out2 %high", extracts).replace("Unroll", "None"));
    specializer.specialize(&frozen().set("COUNT", 3)).unwrap();
    let values = frozen().set("COUNT", 2).set("DOUBLE", true);
    assert_refused(&specializer, values, "with constant COUNT (id 0) = 2, the module is invalid");
}

#[test]
fn threads_and_byte_orders_give_the_same_variant() {
    let swap = |words: Vec<u32>| Vec::from_iter(words.into_iter().map(u32::swap_bytes));
    let (specializer, values) = (prepare(SUM), frozen().set("COUNT", 3));
    let make = || specializer.specialize(&values).unwrap().words;
    let on_thread = std::thread::scope(|scope| scope.spawn(make).join().unwrap());
    let swapped = Optimizer::new().prepare(&swap(assemble(SUM.as_bytes()).unwrap())).unwrap();
    assert_eq!(swap(swapped.specialize(&values).unwrap().words), on_thread);
}

#[test]
fn the_program_lists_sets_and_verifies() {
    let sandbox = Sandbox::new();
    sandbox.write("sum.spvasm", SUM);
    let listing =
        String::from_utf8(sandbox.succeed("specialize sum.spvasm --list").stdout).unwrap();
    let rows: Vec<Vec<_>> = listing.lines().map(|row| row.split_whitespace().collect()).collect();
    assert_eq!([&rows[1], &rows[7]], [&["0", "COUNT", "uint", "2"], &["9", "-", "uint", "1"]]);

    sandbox
        .succeed("specialize sum.spvasm --set COUNT=3 --set 1=TRUE --freeze --verify -o out.spv");
    sandbox.succeed("verify sum.spvasm out.spv --set 0=3 --set 1=true --strict --seeds 4");
    assert!(!sandbox.command("verify sum.spvasm out.spv").output().unwrap().status.success());
    sandbox
        .fail("specialize sum.spvasm --set COUNT=0 -o bad.spv", "sum.spvasm: with constant COUNT");
    sandbox.fail("specialize sum.spvasm --freeze-spec-const -o bad.spv", "--freeze-spec-const");
    assert!(!sandbox.path("bad.spv").exists());
}

#[test]
fn the_program_makes_many_variants_and_tells_the_equal_ones() {
    let sandbox = Sandbox::new();
    sandbox.write("sum.spvasm", SUM);
    let variants = "\u{feff}[\r\n{\"name\": \"plain\"},
        {\"name\": \"long one\", \"set\": {\"COUNT\": 3, \"1\": true}},
        {\"name\": \"empty\", \"set\": {\"COUNT\": \"0x0\"}},
        {\"name\": \"unused\", \"set\": {\"5\": 2.5}}]";
    sandbox.write("list.json", variants);
    let command = "specialize sum.spvasm --freeze --variants list.json -o out";
    let output = sandbox.fail(command, "variant empty: with constant COUNT (id 0) = 0");
    let summary = "unused equals plain\nvariants: 4, distinct: 2, failed: 1\n";
    assert_eq!(String::from_utf8_lossy(&output.stdout), summary);
    assert_eq!(sandbox.names("out"), ["long one.spv", "plain.spv", "unused.spv"]);

    sandbox.write("list.json", r#"[{"name": "../up"}]"#);
    assert_says(&sandbox.fail(command, "cannot be the name of a file"), "list.json");
    sandbox.write("list.json", r#"[{"name": "a"}, {"name": "A"}]"#);
    sandbox.fail(command, "two variants are named");
    sandbox.write("list.json", r#"[{"name": "a", "values": {}}]"#);
    sandbox.fail(command, "unknown field `values`");
}

#[test]
fn constants_are_listed_as_json() {
    let sandbox = Sandbox::new();
    let source = include_str!("../examples/uber.spvasm")
        .replace("OpCapability Shader", "OpCapability Shader OpCapability Float64")
        .replace("SpecId 1", "SpecId 1 OpDecorate %far SpecId 2 OpDecorate %fine SpecId 3")
        .replace(
            "%float 0.25",
            "%float 0.25 %far = OpSpecConstant %float 0x1p+128
             %double = OpTypeFloat 64 %fine = OpSpecConstant %double -1.5",
        );
    sandbox.write("uber.spvasm", source);
    let printed = sandbox.succeed("specialize uber.spvasm --list --json").stdout;
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&printed).unwrap(),
        serde_json::json!({"format": "spvopt-constants", "version": 1, "constants": [
            {"id": 0, "name": "USE_FOG", "type": "bool", "default": false},
            {"id": 1, "name": "DENSITY", "type": "float", "default": 0.25},
            {"id": 2, "name": null, "type": "float", "default": "0x1p+128"},
            {"id": 3, "name": null, "type": "double", "default": -1.5},
        ]})
    );
    sandbox.fail("specialize uber.spvasm --json -o out", "--json");
}
