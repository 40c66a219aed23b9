//! The stages of a pipeline, optimized together.

use spvopt::testing::{assemble, disassemble, validate};
use spvopt::{Error, ErrorKind, Optimizer, live_inputs};

use crate::sandbox::Sandbox;

/// A stage with the variables `(name, type, decorations)`. Names tell inputs from outputs.
fn stage(model: &str, variables: &[(&str, &str, &str)], body: &str) -> String {
    let modes: &[&str] = match model {
        "Fragment" => &["OriginUpperLeft"],
        "TessellationControl" => &["OutputVertices 3"],
        "TessellationEvaluation" => &["Triangles"],
        _ if variables.iter().any(|it| it.2.contains("Xfb")) => &["Xfb"],
        _ => &[],
    };
    let (mut names, mut annotations, mut declarations) =
        (String::new(), String::new(), String::new());
    modes.iter().for_each(|mode| annotations += &format!("OpExecutionMode %main {mode}\n"));
    for (name, ty, decorations) in variables {
        let class = if name.starts_with("in") { "Input" } else { "Output" };
        names += &format!(" %{name}");
        decorations.split(", ").for_each(|it| annotations += &format!("OpDecorate %{name} {it}\n"));
        declarations += &format!("%to_{name} = OpTypePointer {class} %{ty}\n");
        declarations += &format!("%{name} = OpVariable %to_{name} {class}\n");
    }
    format!(
        "; Version: 1.3
        OpCapability Shader  OpCapability Tessellation  OpCapability TransformFeedback
        OpCapability SampleRateShading  %glsl = OpExtInstImport \"GLSL.std.450\"
        OpMemoryModel Logical GLSL450  OpEntryPoint {model} %main \"main\" {names}
        {annotations}
        %void = OpTypeVoid  %fn = OpTypeFunction %void  %bool = OpTypeBool
        %uint = OpTypeInt 32 0  %float = OpTypeFloat 32
        %vec2 = OpTypeVector %float 2  %vec4 = OpTypeVector %float 4
        %u0 = OpConstant %uint 0  %u1 = OpConstant %uint 1  %u3 = OpConstant %uint 3
        %f2 = OpConstant %float 2  %f7 = OpConstant %float 7
        %list = OpTypeArray %float %u3  %vertices = OpTypeArray %vec4 %u3
        %In = OpTypePointer Input %float  %Out = OpTypePointer Output %float
        %InVec = OpTypePointer Input %vec4  %OutVec = OpTypePointer Output %vec4
        {declarations}
        %main = OpFunction %void None %fn  %entry = OpLabel
        {body}
        OpReturn  OpFunctionEnd"
    )
}

/// Has `%v`, a vector, and `%x`, its first lane.
fn vertex(outputs: &[(&str, &str, &str)], body: &str) -> String {
    let own = [("in", "vec4", "Location 0"), ("position", "vec4", "BuiltIn Position")];
    let start = "%v = OpLoad %vec4 %in  OpStore %position %v  %x = OpCompositeExtract %float %v 0";
    stage("Vertex", &[&own, outputs].concat(), &format!("{start}\n{body}"))
}

/// Writes `%result`.
fn fragment(inputs: &[(&str, &str, &str)], body: &str) -> String {
    let variables = [inputs, &[("color", "float", "Location 0")]].concat();
    stage("Fragment", &variables, &format!("{body}\nOpStore %color %result"))
}

/// The text of each result, which is valid, runs the same, and still matches its neighbours.
fn link<const N: usize>(flags: &str, sources: [&str; N]) -> Result<[String; N], Error> {
    let flags = flags.split_whitespace().chain(["--validate-after-all", "--verify"]);
    let optimizer = flags.into_iter().try_fold(Optimizer::new(), Optimizer::flag)?;
    let modules = sources.map(|source| assemble(source.as_bytes()).unwrap());
    let results = optimizer.run_pipeline(&modules.each_ref().map(Vec::as_slice))?;
    let words: Vec<&[u32]> = results.iter().map(|result| &result.words[..]).collect();
    Optimizer::new().run_pipeline(&words).unwrap();
    for result in &results {
        assert_eq!(result.warnings, []);
        validate(&result.words).unwrap();
    }
    Ok(std::array::from_fn(|index| disassemble(words[index], false).unwrap()))
}

#[track_caller]
fn assert_has(text: &str, present: &[&str], absent: &[&str]) {
    present.iter().for_each(|part| assert!(text.contains(part), "no {part} in\n{text}"));
    absent.iter().for_each(|part| assert!(!text.contains(part), "{part} is left in\n{text}"));
}

const SINE: &str = "%sine = OpExtInst %float %glsl Sin %x";
const READ_A: &str = "%result = OpLoad %float %in_a";

fn pair_with_unread_output(decorations: &str) -> [String; 2] {
    let outputs = [("a", "float", "Location 1"), ("b", "float", decorations)];
    let inputs = [("in_a", "float", "Location 1"), ("in_b", "float", "Location 2")];
    [
        vertex(&outputs, &format!("{SINE} OpStore %a %x  OpStore %b %sine")),
        fragment(&inputs, READ_A),
    ]
}

#[test]
fn unread_outputs_go_with_their_code() {
    let [before, after] = pair_with_unread_output("Location 2");
    let [after, before] = link("", [&after, &before]).unwrap();
    assert_has(&before, &["Location 1", "BuiltIn Position"], &["Location 2", "Sin"]);
    assert_has(&after, &["Location 1"], &["Location 2"]);
}

#[test]
fn captured_and_preserved_outputs_stay() {
    let [before, after] = pair_with_unread_output("Location 2, XfbBuffer 0, XfbStride 4, Offset 0");
    assert_has(&link("", [&before, &after]).unwrap()[0], &["Location 2", "Sin"], &[]);
    let [before, after] = pair_with_unread_output("Location 2");
    let [before, _] = link("--preserve-interface", [&before, &after]).unwrap();
    assert_has(&before, &["Location 2"], &["Sin"]);
}

#[test]
fn an_unread_output_may_hold_a_value_for_its_own_stage() {
    let outputs = [("a", "float", "Location 1"), ("b", "list", "Location 2")];
    let body = "%at0 = OpAccessChain %Out %b %u0  OpStore %at0 %x
        %at1 = OpAccessChain %Out %b %u1  OpStore %at1 %f2
        %bits = OpBitcast %uint %x  %index = OpBitwiseAnd %uint %bits %u1
        %at = OpAccessChain %Out %b %index  %back = OpLoad %float %at  OpStore %a %back";
    let after = fragment(&[("in_a", "float", "Location 1")], READ_A);
    assert_has(&link("", [&vertex(&outputs, body), &after]).unwrap()[0], &[], &["Location 2"]);
}

#[test]
fn constants_move_into_the_next_stage() {
    let outputs = [("a", "float", "Location 1"), ("b", "vec2", "Location 2")];
    let body = "OpStore %a %f7  %mixed = OpCompositeConstruct %vec2 %x %f2  OpStore %b %mixed";
    let reads = "%a = OpLoad %float %in_a  %b = OpLoad %vec2 %in_b
        %b0 = OpCompositeExtract %float %b 0  %b1 = OpCompositeExtract %float %b 1
        %product = OpFMul %float %a %b1  %result = OpFAdd %float %product %b0";
    let inputs = |first| [("in_a", "float", first), ("in_b", "vec2", "Location 2")];
    let (before, after) = (vertex(&outputs, body), fragment(&inputs("Location 1"), reads));
    for text in link("", [&before, &after]).unwrap() {
        assert_has(&text, &["Location 2"], &["Location 1", "%v2float", "OpFMul"]);
    }
    assert_has(&link("--strict-float", [&before, &after]).unwrap()[1], &["Location 1"], &[]);
    let per_sample = fragment(&inputs("Location 1, Sample"), reads);
    assert_has(&link("", [&before, &per_sample]).unwrap()[1], &["Sample", "OpFMul"], &[]);
}

#[test]
fn an_output_with_two_constants_is_not_constant() {
    let body = "OpStore %a %f7  %less = OpFOrdLessThan %bool %x %f2
        OpSelectionMerge %end None  OpBranchConditional %less %arm %end
        %arm = OpLabel  OpStore %a %f2  OpBranch %end  %end = OpLabel";
    let before = vertex(&[("a", "float", "Location 1")], body);
    let after = fragment(&[("in_a", "float", "Location 1")], READ_A);
    assert_has(&link("", [&before, &after]).unwrap()[1], &["OpLoad"], &[]);
}

#[test]
fn trailing_components_go_on_both_sides() {
    let outputs = [("a", "vec4", "Location 1"), ("b", "list", "Location 2")];
    let body = format!(
        "{SINE} %all = OpCompositeInsert %vec4 %sine %v 3  OpStore %a %all
        %at0 = OpAccessChain %Out %b %u0  OpStore %at0 %x
        %at1 = OpAccessChain %Out %b %u1  OpStore %at1 %sine"
    );
    let reads = "%at = OpAccessChain %In %in_a %u1  %a = OpLoad %float %at
        %first = OpAccessChain %In %in_b %u0  %b = OpLoad %float %first
        %result = OpFAdd %float %a %b";
    let after = fragment(&[("in_a", "vec4", "Location 1"), ("in_b", "list", "Location 2")], reads);
    let [before, after] = link("", [&vertex(&outputs, &body), &after]).unwrap();
    assert_has(&before, &["Output %v2float", "Output %_arr_float_uint_1"], &["Sin"]);
    assert_has(&after, &["Input %v2float", "Input %_arr_float_uint_1"], &[]);
}

#[test]
fn pruning_reaches_through_tessellation() {
    let before = vertex(
        &[("a", "vec4", "Location 1"), ("b", "vec4", "Location 2")],
        "%sine = OpExtInst %vec4 %glsl Sin %v  OpStore %a %v  OpStore %b %sine",
    );
    let inputs = [("in_a", "vertices", "Location 1"), ("in_b", "vertices", "Location 2")];
    let read = |index| {
        format!(
            "%from_a = OpAccessChain %InVec %in_a {index}  %va = OpLoad %vec4 %from_a
            %from_b = OpAccessChain %InVec %in_b {index}  %vb = OpLoad %vec4 %from_b"
        )
    };
    let own = [("a", "vertices", "Location 1"), ("b", "vertices", "Location 2")];
    let control = stage(
        "TessellationControl",
        &[&inputs[..], &own, &[("in_id", "uint", "BuiltIn InvocationId")]].concat(),
        &format!(
            "%id = OpLoad %uint %in_id  {}
            %at_a = OpAccessChain %OutVec %a %id  OpStore %at_a %va
            %at_b = OpAccessChain %OutVec %b %id  OpStore %at_b %vb",
            read("%id")
        ),
    );
    let evaluation = stage(
        "TessellationEvaluation",
        &[inputs, [("a", "float", "Location 1"), ("b", "vec4", "Location 2")]].concat(),
        &(read("%u0") + " %x = OpCompositeExtract %float %va 0  OpStore %a %x  OpStore %b %vb"),
    );
    let after = fragment(&[("in_a", "float", "Location 1")], READ_A);
    for text in link("", [&before, &control, &evaluation, &after]).unwrap() {
        assert_has(&text, &["Location 1"], &["Location 2", "Sin", "_arr_v4float"]);
    }
}

#[test]
fn mismatches_name_the_location() {
    let before = vertex(&[("a", "vec2", "Location 1")], "");
    for (input, message) in [
        (("in_a", "float", "Location 3"), "at location 3, component 0"),
        (("in_a", "float", "Location 1, Component 2"), "at location 1, component 2"),
        (("in_a", "uint", "Location 1, Flat"), "takes uint, but the vertex stage gives float"),
    ] {
        let after = fragment(&[input], "%result = OpFNegate %float %f2");
        let error = link("", [&before, &after]).unwrap_err();
        let text = error.to_string();
        assert!(text.starts_with("stage 2: ") && text.contains(message), "{text}");
        assert_eq!(error.kind(), ErrorKind::Invalid);
    }
    assert_eq!(link("", [&before, &before]).unwrap_err().kind(), ErrorKind::Usage);
    assert_eq!(link("", [&before]).unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn live_inputs_are_those_that_are_read() {
    let inputs = [("in_a", "list", "Location 4"), ("in_b", "float", "Location 0")];
    let reads = "%at = OpAccessChain %In %in_a %u1  %result = OpLoad %float %at";
    let words = assemble(fragment(&inputs, reads).as_bytes()).unwrap();
    let live = live_inputs(&words).unwrap();
    assert_eq!((live.locations, live.built_ins), (vec![5], vec![1, 3, 4]));
}

#[test]
fn the_program_writes_all_stages_or_none() {
    let sandbox = Sandbox::new();
    let [before, after] = pair_with_unread_output("Location 2");
    sandbox.write("my.vert.spvasm", before);
    sandbox.write("my.frag.spvasm", &after);
    sandbox.write("other/my.frag.spvasm", after.replace("Location 2", "Location 9"));
    sandbox
        .fail("pipeline my.vert.spvasm other/my.frag.spvasm -o out", "frag.spvasm: at location 9");
    sandbox.fail("pipeline my.frag.spvasm other/my.frag.spvasm -o out", "another stage would be");
    assert!(!sandbox.path("out").exists());
    sandbox.fail("pipeline my.vert.spvasm my.frag.spvasm -o my.vert.spvasm", "must be a folder");
    sandbox.succeed("pipeline my.vert.spvasm my.frag.spvasm -o out");
    assert_eq!(sandbox.names("out"), ["my.frag.spv", "my.vert.spv"]);
    let fragments = "--then my.frag.spvasm out/my.frag.spv";
    sandbox.succeed(&format!("verify my.vert.spvasm out/my.vert.spv {fragments} --strict"));
}
