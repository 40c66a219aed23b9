use super::*;
use crate::text::{AssembleOptions, assemble};

const TYPES: &str = "
    %void = OpTypeVoid
    %action = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %vec2 = OpTypeVector %float 2
    %vec4 = OpTypeVector %float 4
    %u0 = OpConstant %uint 0
    %u1 = OpConstant %uint 1
    %u2 = OpConstant %uint 2
    %u3 = OpConstant %uint 3
    %f0 = OpConstant %float 0
    %f1 = OpConstant %float 1
    %f3 = OpConstant %float 3
    %third = OpConstant %float 0.33333334
    %huge = OpConstant %float 100000
    %undefined = OpUndef %uint
    %local_uint = OpTypePointer Function %uint
";

fn module(head: &str, declarations: &str, body: &str) -> Vec<u32> {
    let text = format!(
        "OpCapability Shader
        %glsl = OpExtInstImport \"GLSL.std.450\"
        %debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"
        OpMemoryModel Logical GLSL450
        {head} {TYPES} {declarations}
        %main = OpFunction %void None %action
        %entry = OpLabel
        {body}
        OpReturn
        OpFunctionEnd"
    );
    assemble(text, &AssembleOptions::default()).unwrap()
}

/// Each invocation replaces its word `%x` of the buffer with `%y`.
fn compute_with(size: u32, head: &str, declarations: &str, body: &str) -> Vec<u32> {
    let head = format!(
        "OpEntryPoint GLCompute %main \"main\" %buffer %index_in
        OpExecutionMode %main LocalSize {size} 1 1
        {head}
        OpDecorate %index_in BuiltIn LocalInvocationIndex
        OpDecorate %words ArrayStride 4
        OpMemberDecorate %Buffer 0 Offset 0
        OpDecorate %Buffer Block
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0"
    );
    let declarations = format!(
        "%words = OpTypeRuntimeArray %uint
        %Buffer = OpTypeStruct %words
        %to_buffer = OpTypePointer StorageBuffer %Buffer
        %to_word = OpTypePointer StorageBuffer %uint
        %to_index = OpTypePointer Input %uint
        %buffer = OpVariable %to_buffer StorageBuffer
        %index_in = OpVariable %to_index Input
        {declarations}"
    );
    let body = format!(
        "%local = OpVariable %local_uint Function
        %index = OpLoad %uint %index_in
        %word = OpAccessChain %to_word %buffer %u0 %index
        %x = OpLoad %uint %word
        {body}
        OpStore %word %y"
    );
    module(&head, &declarations, &body)
}

fn compute(body: &str) -> Vec<u32> {
    compute_with(1, "", "", body)
}

/// Takes `%x` from one location and gives `%y` to another.
fn stage(
    model: &str,
    [from, to]: [u32; 2],
    head: &str,
    declarations: &str,
    body: &str,
) -> Vec<u32> {
    let head = format!(
        "OpEntryPoint {model} %main \"main\" %in %out
        OpDecorate %in Location {from}
        OpDecorate %out Location {to}
        {head}"
    );
    let declarations = format!(
        "%to_in = OpTypePointer Input %float
        %to_out = OpTypePointer Output %float
        %in = OpVariable %to_in Input
        %out = OpVariable %to_out Output
        {declarations}"
    );
    module(&head, &declarations, &format!("%x = OpLoad %float %in {body} OpStore %out %y"))
}

fn fragment(body: &str) -> Vec<u32> {
    stage("Fragment", [0, 0], "", "", body)
}

#[track_caller]
fn assert_gives(module: &[u32], input: &[u32], expected: &[u32]) {
    assert_eq!(dispatch(module, input), Ok(expected.iter().copied().map(Some).collect()));
}

fn finding(before: &[u32], after: &[u32]) -> Finding {
    verify(before, after, &Options { seeds: 16, step_limit: 5000, ..Options::default() }).finding
}

#[track_caller]
fn assert_differs(finding: Finding, output: &str) {
    let Finding::Different(difference) = finding else { panic!("{finding:?}") };
    assert_eq!(difference.output, output);
}

const WORD_0: &str = "set 0 binding 0 byte 0";
const LOCATION_0: &str = "location 0 component 0";
const COPY: &str = "%y = OpCopyObject %uint %x";
const FLOAT_COPY: &str = "%y = OpCopyObject %float %x";

/// Swaps `%a` and `%y`, which start as 1 and 2, `%x` times.
const SWAPS: &str = "
    OpBranch %head
    %head = OpLabel
    %i = OpPhi %uint %u0 %entry %next %latch
    %a = OpPhi %uint %u1 %entry %y %latch
    %y = OpPhi %uint %u2 %entry %a %latch
    %more = OpULessThan %bool %i %x
    OpLoopMerge %done %latch None
    OpBranchConditional %more %latch %done
    %latch = OpLabel
    %next = OpIAdd %uint %i %u1
    OpBranch %head
    %done = OpLabel
";

#[test]
fn phis_take_their_values_together() {
    assert_gives(&compute_with(3, "", "", SWAPS), &[0, 1, 2], &[2, 1, 2]);
}

#[test]
fn a_barrier_lets_every_invocation_catch_up() {
    let shared = "%to_shared = OpTypePointer Workgroup %uint
        %sum = OpVariable %to_shared Workgroup %u0";
    let add = "%old = OpAtomicIAdd %uint %sum %u2 %u0 %x";
    let summed =
        |barrier| compute_with(3, "", shared, &format!("{add} {barrier} %y = OpLoad %uint %sum"));
    assert_gives(&summed("OpControlBarrier %u2 %u2 %u0"), &[1, 2, 4], &[7, 7, 7]);
    assert_gives(&summed(""), &[1, 2, 4], &[1, 3, 7]);
}

#[test]
fn a_subgroup_splits_in_a_loop_and_meets_after_it() {
    let inside = "%count = OpGroupNonUniformIAdd %uint %u3 Reduce %u1
        OpStore %local %count
        %next =";
    let body = SWAPS.replace("%y", "%b").replace("%next =", inside)
        + "%last = OpLoad %uint %local
        %y = OpGroupNonUniformIAdd %uint %u3 InclusiveScan %last";
    // In their last rounds the invocations are among 3, 1 and 2.
    assert_gives(&compute_with(3, "", "", &body), &[1, 3, 2], &[3, 4, 6]);
}

#[test]
fn matrices_in_buffers_follow_their_decorations() {
    let column = |order| {
        let head = format!(
            "OpMemberDecorate %View 0 Offset 4 OpMemberDecorate %View 0 MatrixStride 8
            OpMemberDecorate %View 0 {order} OpDecorate %view Binding 0"
        );
        let view = "%mat2 = OpTypeMatrix %vec2 2
            %View = OpTypeStruct %mat2
            %to_view = OpTypePointer StorageBuffer %View
            %to_column = OpTypePointer StorageBuffer %vec2
            %view = OpVariable %to_view StorageBuffer";
        let body = "%at = OpAccessChain %to_column %view %u0 %u0
            %column = OpLoad %vec2 %at
            %lane = OpCompositeExtract %float %column 1
            %y = OpBitcast %uint %lane";
        dispatch(&compute_with(1, &head, view, body), &[0, 10, 11, 12, 13]).unwrap()[0]
    };
    assert_eq!([column("ColMajor"), column("RowMajor")], [Some(11), Some(12)]);
}

#[test]
fn only_the_original_may_be_undefined() {
    let (defined, undefined) = (compute(COPY), compute("%y = OpIMul %uint %undefined %u0"));
    assert_eq!(dispatch(&undefined, &[1]), Ok(vec![None]));
    assert_differs(finding(&defined, &undefined), WORD_0);
    assert!(matches!(finding(&undefined, &defined), Finding::Inconclusive(_)));
    let partly = "%small = OpULessThan %bool %x %u2 %y = OpSelect %uint %small %undefined %x";
    assert_eq!(finding(&compute(partly), &defined), Finding::Same);
}

#[test]
fn storing_what_memory_holds_is_no_store() {
    let storing = |value| {
        let other = "%other = OpAccessChain %to_word %buffer %u0 %u3 %held = OpLoad %uint %other";
        compute(&format!("{COPY} {other} OpStore %other {value}"))
    };
    assert_eq!(finding(&storing("%held"), &compute(COPY)), Finding::Same);
    assert_differs(finding(&storing("%x"), &compute(COPY)), "set 0 binding 0 byte 12");
    assert_differs(finding(&compute(COPY), &storing("%x")), "set 0 binding 0 byte 12");
}

#[test]
fn a_module_that_never_ends_differs_from_one_that_does() {
    let endless = compute(&SWAPS.replace("%i %u1", "%i %u0"));
    assert_differs(finding(&compute(SWAPS), &endless), "the course of the run");
    let always = compute(&SWAPS.replace("OpULessThan %bool %i %x", "OpIEqual %bool %i %i"));
    let reason = "BEFORE runs past the step limit".to_owned();
    assert_eq!(finding(&always, &always), Finding::Inconclusive(reason));
}

#[test]
fn rounding_is_free_unless_the_module_or_the_user_says_otherwise() {
    let (detour, copy) =
        ("%up = OpFAdd %float %x %huge %y = OpFSub %float %up %huge", fragment(FLOAT_COPY));
    let unstable = Finding::Inconclusive("BEFORE has no defined, stable output".to_owned());
    assert_eq!(finding(&fragment(detour), &copy), unstable);
    let exact = Options { tolerance: 0.0, ..Options::default() };
    assert_differs(verify(&fragment(detour), &copy, &exact).finding, LOCATION_0);
    let precise = "OpDecorate %up NoContraction OpDecorate %y NoContraction";
    assert_differs(finding(&stage("Fragment", [0, 0], precise, "", detour), &copy), LOCATION_0);
    let (product, quotient) = ("%y = OpFMul %float %x %third", "%y = OpFDiv %float %x %f3");
    assert_eq!(finding(&fragment(quotient), &fragment(product)), Finding::Same);
    assert_differs(finding(&fragment(quotient), &copy), LOCATION_0);
}

#[test]
fn a_sample_depends_on_its_binding_and_smoothly_on_its_coordinates() {
    let sampled = |binding: u32, coordinate: &str| {
        let texture = "%image = OpTypeImage %float 1D 0 0 0 1 Unknown
            %Texture = OpTypeSampledImage %image
            %to_texture = OpTypePointer UniformConstant %Texture
            %texture = OpVariable %to_texture UniformConstant";
        let body = format!(
            "%at = {coordinate}
            %loaded = OpLoad %Texture %texture
            %texel = OpImageSampleImplicitLod %vec4 %loaded %at
            %y = OpCompositeExtract %float %texel 2"
        );
        stage("Fragment", [0, 0], &format!("OpDecorate %texture Binding {binding}"), texture, &body)
    };
    let original = sampled(0, "OpFDiv %float %x %f3");
    assert_eq!(finding(&original, &sampled(0, "OpFMul %float %x %third")), Finding::Same);
    assert_differs(finding(&original, &sampled(1, "OpFDiv %float %x %f3")), LOCATION_0);
    assert_differs(finding(&original, &sampled(0, "OpFMul %float %x %f3")), LOCATION_0);
}

#[test]
fn a_storage_image_gives_back_what_was_written() {
    let image = "%Image = OpTypeImage %uint 1D 0 0 0 2 R32ui
        %to_image = OpTypePointer UniformConstant %Image
        %storage = OpVariable %to_image UniformConstant";
    let body = "%image = OpLoad %Image %storage
        OpImageWrite %image %u1 %u3
        OpImageWrite %image %x %u2
        %y = OpImageRead %uint %image %u1";
    let module = compute_with(2, "OpDecorate %storage Binding 1", image, body);
    assert_gives(&module, &[0, 1], &[3, 2]);
}

#[test]
fn members_are_known_by_offset() {
    let uniform = |members: &str, offsets: &[u32], index: &str| {
        let offset =
            |(member, offset)| format!("OpMemberDecorate %Block {member} Offset {offset} ");
        let head: String = offsets.iter().enumerate().map(offset).collect();
        let block = format!(
            "%Block = OpTypeStruct {members}
            %to_block = OpTypePointer PushConstant %Block
            %to_member = OpTypePointer PushConstant %float
            %block = OpVariable %to_block PushConstant"
        );
        let body = format!("%at = OpAccessChain %to_member %block {index} %y = OpLoad %float %at");
        stage("Fragment", [0, 0], &head, &block, &body)
    };
    let original = uniform("%uint %float", &[0, 4], "%u1");
    assert_eq!(finding(&original, &uniform("%float", &[4], "%u0")), Finding::Same);
    assert_differs(finding(&original, &uniform("%float", &[0], "%u0")), LOCATION_0);
}

#[test]
fn discards_and_side_effects_count() {
    let with = |effect| fragment(&format!("{FLOAT_COPY} {effect}"));
    let discarded = "whether the fragment is discarded";
    assert_differs(finding(&with(""), &with("OpDemoteToHelperInvocation")), discarded);
    let effects = "the number of side effects of invocation 0";
    assert_differs(finding(&with("OpBeginInvocationInterlockEXT"), &with("")), effects);
}

#[test]
fn open_constants_vary_and_given_ones_hold() {
    let open = |result| {
        compute_with(1, "OpDecorate %flag SpecId 7", "%flag = OpSpecConstantFalse %bool", result)
    };
    let (chooses, folded) = (open("%y = OpSelect %uint %flag %u3 %x"), open(COPY));
    assert_differs(finding(&chooses, &folded), WORD_0);
    let given = |text| {
        let before_constants = vec![(7, parse_constant(&chooses, 7, text).unwrap())];
        verify(&chooses, &compute(COPY), &Options { before_constants, ..Options::default() })
            .finding
    };
    assert_eq!(given("false"), Finding::Same);
    assert_differs(given("True"), WORD_0);
    assert!(parse_constant(&chooses, 7, "2").unwrap_err().contains("boolean"));
}

#[test]
fn stages_are_joined_by_location() {
    let vertex = |location, body| stage("Vertex", [0, location], "", "", body);
    let fragment = |location, body| stage("Fragment", [location, 0], "", "", body);
    let (one, add_x) = ("%y = OpCopyObject %float %f1", "%y = OpFAdd %float %x %f3");
    let judge = |after: [Vec<u32>; 2]| {
        let stages = [[&vertex(2, one)[..], &after[0]], [&fragment(2, add_x), &after[1]]];
        verify_stages(&stages, &Options::default()).finding
    };
    assert_eq!(judge([vertex(5, one), fragment(5, add_x)]), Finding::Same);
    assert_eq!(
        judge([vertex(2, FLOAT_COPY), fragment(2, "%y = OpFAdd %float %f1 %f3")]),
        Finding::Same
    );
    assert_differs(judge([vertex(5, one), fragment(2, add_x)]), LOCATION_0);
    assert_differs(judge([vertex(2, FLOAT_COPY), fragment(2, add_x)]), LOCATION_0);
}

#[test]
fn values_pass_through_a_geometry_stage() {
    let geometry = module(
        "OpEntryPoint Geometry %main \"main\" %in %out
        OpDecorate %in Location 0
        OpDecorate %out Location 0",
        "%triangle = OpTypeArray %float %u3
        %to_triangle = OpTypePointer Input %triangle
        %to_out = OpTypePointer Output %float
        %in = OpVariable %to_triangle Input
        %out = OpVariable %to_out Output",
        "%all = OpLoad %triangle %in
        %last = OpCompositeExtract %float %all 2
        OpStore %out %last
        OpEmitVertex",
    );
    let (vertex, last) = (|body| stage("Vertex", [0, 0], "", "", body), fragment(FLOAT_COPY));
    let judge = |body| {
        let stages =
            [[&vertex(FLOAT_COPY)[..], &vertex(body)], [&geometry, &geometry], [&last, &last]];
        verify_stages(&stages, &Options::default()).finding
    };
    assert_eq!(judge(FLOAT_COPY), Finding::Same);
    assert_differs(judge("%y = OpFAdd %float %x %f3"), LOCATION_0);
}

#[test]
fn a_source_variable_shows_nothing_of_another_stage() {
    let variable = "%none = OpExtInst %void %debug DebugInfoNone
        %n = OpExtInst %void %debug DebugGlobalVariable
            %name %none %none %u3 %u0 %none %name %out %u0";
    let vertex = stage("Vertex", [0, 0], "%name = OpString \"n\"", variable, FLOAT_COPY);
    let overwritten = fragment(&format!("OpStore %out %huge {FLOAT_COPY}"));
    let stages = [[&vertex[..], &vertex], [&fragment(FLOAT_COPY), &overwritten]];
    let options = Options { debug_values: true, seeds: 4, ..Options::default() };
    let verdict = verify_stages(&stages, &options);
    assert_eq!((verdict.finding, verdict.coverage.debug_values), (Finding::Same, 4));
}

#[test]
fn a_source_variable_may_show_only_what_it_held() {
    let debugged = |body: &str| {
        let variable = "%none = OpExtInst %void %debug DebugInfoNone
            %plain = OpExtInst %void %debug DebugExpression
            %n = OpExtInst %void %debug DebugLocalVariable %name %none %none %u3 %u0 %none %u0";
        let body = format!("%y = OpIAdd %uint %x %u1 {body}");
        compute_with(1, "%name = OpString \"n\"", variable, &body)
    };
    let original =
        debugged("%d = OpExtInst %void %debug DebugDeclare %n %local %plain OpStore %local %y");
    let showing = |value| {
        let after = debugged(&format!("%d = OpExtInst %void %debug DebugValue %n {value} %plain"));
        verify(&original, &after, &Options { debug_values: true, seeds: 4, ..Options::default() })
    };
    assert_eq!((showing("%y").finding, showing("%y").coverage.debug_values), (Finding::Same, 4));
    assert_eq!(showing("%undefined").finding, Finding::Same);
    assert_differs(showing("%x").finding, "the variable `n` of line 3");
}

#[test]
fn sizes_that_a_module_merely_claims_are_refused() {
    let array = "%length = OpConstant %uint 4000000000
        %array = OpTypeArray %uint %length
        %null = OpConstantNull %array";
    let module = compute_with(1, "", array, "%y = OpCompositeExtract %uint %null 5");
    assert!(dispatch(&module, &[0]).unwrap_err().contains("take more than"));
    let recursive = compute(&format!("%call = OpFunctionCall %void %main {COPY}"));
    assert!(dispatch(&recursive, &[0]).unwrap_err().contains("calls itself"));
}

#[test]
fn operations_on_constants_count_as_results() {
    let insert = |i| format!("%a{} = OpSpecConstantOp %array CompositeInsert %u1 %a{i} 0\n", i + 1);
    let inserts: String = (0..100).map(insert).collect();
    let globals = format!(
        "%length = OpConstant %uint 10000  %array = OpTypeArray %uint %length
         %a0 = OpConstantNull %array  {inserts}"
    );
    let module = compute_with(1, "", &globals, "%y = OpCompositeExtract %uint %a100 0");
    assert!(dispatch(&module, &[0]).unwrap_err().contains("its results take more than"));
}

#[test]
fn a_damaged_module_never_differs_from_itself() {
    let mut rng = fastrand::Rng::with_seed(3);
    let original = compute_with(2, "", "", SWAPS);
    let options = Options { seeds: 2, step_limit: 500, ..Options::default() };
    for _ in 0..400 {
        let mut words = original.clone();
        let at = rng.usize(5..words.len());
        words[at] = if rng.bool() { words[at] ^ 1 << rng.u32(..32) } else { rng.u32(..50) };
        let finding = verify(&words, &words, &options).finding;
        assert!(!matches!(finding, Finding::Different(_)), "word {at}: {finding:?}");
    }
}
