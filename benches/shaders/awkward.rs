//! Valid shaders of awkward shape, as assembly text. Each aims at a limit or at a cost that could
//! be quadratic, and its text grows in proportion to its argument.

pub type Shape = fn(usize) -> String;

pub const SHAPES: &[(&str, Shape)] = &[
    ("array-copies", array_copies),
    ("buffer-stores", buffer_stores),
    ("debug-values", debug_values),
    ("deep-extracts", deep_extracts),
    ("deep-loops", deep_loops),
    ("diamonds", diamonds),
    ("entry-points", entry_points),
    ("image-choices", image_choices),
    ("inserts", inserts),
    ("lanes", lanes),
    ("returns", returns),
    ("spec-chain", spec_chain),
    ("switch-variables", switch_variables),
    ("twin-functions", twin_functions),
    ("unrolled-functions", unrolled_functions),
    ("wide-diamond", wide_diamond),
    ("wide-struct", wide_struct),
];

/// The parts of a compute shader. `body` may use `%x`, which is word 0 of a buffer, and `%odd`. It
/// defines `%result`, which goes back there.
#[derive(Default)]
pub struct Shader {
    /// The constants `%u0` to `%uN` are declared, and at least those up to `%u3`.
    pub numbers: usize,
    pub imports: String,
    pub entry_points: String,
    pub annotations: String,
    pub globals: String,
    pub variables: String,
    pub body: String,
    pub functions: String,
}

impl Shader {
    pub fn text(self) -> String {
        let Self {
            imports, entry_points, annotations, globals, variables, body, functions, ..
        } = self;
        let numbers = each(self.numbers.max(3), |i, _| format!("%u{i} = OpConstant %uint {i}"));
        format!(
            "; Version: 1.3
             OpCapability Shader  {imports}  OpMemoryModel Logical GLSL450
             OpEntryPoint GLCompute %main \"main\"  {entry_points}
             OpExecutionMode %main LocalSize 1 1 1  {annotations}
             OpDecorate %words ArrayStride 4  OpMemberDecorate %block 0 Offset 0
             OpDecorate %block Block  OpDecorate %data DescriptorSet 0  OpDecorate %data Binding 0
             %void = OpTypeVoid  %bool = OpTypeBool  %uint = OpTypeInt 32 0
             %u0 = OpConstant %uint 0  {numbers}
             %words = OpTypeRuntimeArray %uint  %block = OpTypeStruct %words
             %to_block = OpTypePointer StorageBuffer %block
             %to_word = OpTypePointer StorageBuffer %uint  %local = OpTypePointer Function %uint
             %plain = OpTypeFunction %void  %unary = OpTypeFunction %uint %uint
             %data = OpVariable %to_block StorageBuffer  {globals}
             %main = OpFunction %void None %plain  %entry = OpLabel  {variables}
             %word = OpAccessChain %to_word %data %u0 %u0  %x = OpLoad %uint %word
             %bit = OpBitwiseAnd %uint %x %u1  %odd = OpIEqual %bool %bit %u1
             {body}
             OpStore %word %result  OpReturn  OpFunctionEnd
             {functions}"
        )
    }
}

/// The text for each number from 1 to `n`, which is given with the number before it.
pub fn each(n: usize, text: impl Fn(usize, usize) -> String) -> String {
    (1..=n).map(|i| text(i, i - 1) + "\n").collect()
}

/// Defines `%result` from the values `%part1` to `%partN`.
fn sum_of_parts(n: usize) -> String {
    let terms = each(n, |i, h| format!("%sum{i} = OpBitwiseXor %uint %sum{h} %part{i}"));
    format!("%sum0 = OpCopyObject %uint %x  {terms}  %result = OpCopyObject %uint %sum{n}")
}

/// `depth` selections around `inside`. Their labels start with `name`.
pub fn nested(name: &str, depth: usize, inside: &str) -> String {
    let opening = each(depth, |i, _| {
        format!(
            "%{name}_at{i} = OpAccessChain %to_word %data %u0 %u1
             %{name}_n{i} = OpAtomicIIncrement %uint %{name}_at{i} %u1 %u0
             %{name}_go{i} = OpINotEqual %bool %{name}_n{i} %u0  OpSelectionMerge %{name}_end{i} None
             OpBranchConditional %{name}_go{i} %{name}_in{i} %{name}_end{i}  %{name}_in{i} = OpLabel"
        )
    });
    let closing =
        each(depth, |_, h| format!("OpBranch %{name}_end{0}  %{name}_end{0} = OpLabel", depth - h));
    format!("{opening} {inside} {closing}")
}

/// A loop, named `name`, whose counter is `%NAME_i`. `body` is part of one block or ends in a new one.
pub fn counted(name: &str, trips: &str, control: &str, body: &str) -> String {
    format!(
        "OpBranch %{name}_pre  %{name}_pre = OpLabel  OpBranch %{name}  %{name} = OpLabel
         %{name}_i = OpPhi %uint %u0 %{name}_pre %{name}_next %{name}_latch
         %{name}_more = OpULessThan %bool %{name}_i {trips}
         OpLoopMerge %{name}_end %{name}_latch {control}
         OpBranchConditional %{name}_more %{name}_body %{name}_end  %{name}_body = OpLabel
         {body}
         OpBranch %{name}_latch  %{name}_latch = OpLabel  %{name}_next = OpIAdd %uint %{name}_i %u1
         OpBranch %{name}  %{name}_end = OpLabel"
    )
}

/// Each array is a copy of the one before, and is indexed dynamically.
fn array_copies(n: usize) -> String {
    let copies = each(n, |i, h| {
        format!(
            "%whole{i} = OpLoad %row %row{h}  OpStore %row{i} %whole{i}
             %at{i} = OpAccessChain %local %row{i} %bit  %part{i} = OpLoad %uint %at{i}"
        )
    });
    Shader {
        globals: "%row = OpTypeArray %uint %u2  %to_row = OpTypePointer Function %row".into(),
        variables: each(n + 1, |_, h| format!("%row{h} = OpVariable %to_row Function")),
        body: format!(
            "%pair = OpCompositeConstruct %row %x %bit  OpStore %row0 %pair {copies} {}",
            sum_of_parts(n)
        ),
        ..Shader::default()
    }
    .text()
}

/// Stores to many words, all of which are loaded again much later.
fn buffer_stores(n: usize) -> String {
    let stores = each(n, |i, _| {
        format!("%at{i} = OpAccessChain %to_word %data %u0 %u{i}  OpStore %at{i} %x")
    });
    let loads = each(n, |i, _| format!("%part{i} = OpLoad %uint %at{i}"));
    Shader { numbers: n, body: stores + &loads + &sum_of_parts(n), ..Shader::default() }.text()
}

/// Many described variables, each stored under a branch of its own.
fn debug_values(n: usize) -> String {
    let note = "OpExtInst %void %debug";
    let descriptions = each(n, |i, _| {
        format!("%name{i} = {note} DebugLocalVariable %s %type %source %u{i} %u0 %scope %u0")
    });
    let declarations = each(n, |i, _| {
        format!("%declare{i} = {note} DebugDeclare %name{i} %v{i} %itself  OpStore %v{i} %u{i}")
    });
    let stores = each(n, |i, _| {
        format!(
            "%is{i} = OpIEqual %bool %x %u{i}  OpSelectionMerge %end{i} None
             OpBranchConditional %is{i} %arm{i} %end{i}  %arm{i} = OpLabel
             %in{i} = {note} DebugScope %scope  OpStore %v{i} %bit  OpBranch %end{i}
             %end{i} = OpLabel  %after{i} = {note} DebugScope %scope  %part{i} = OpLoad %uint %v{i}"
        )
    });
    Shader {
        numbers: n.max(32),
        imports: "OpExtension \"SPV_KHR_non_semantic_info\"
                  %debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\""
            .into(),
        annotations: "%s = OpString \"name\"".into(),
        globals: format!(
            "%source = {note} DebugSource %s  %unit = {note} DebugCompilationUnit %u1 %u4 %source %u2
             %type = {note} DebugTypeBasic %s %u32 %u6 %u0  %itself = {note} DebugExpression
             %signature = {note} DebugTypeFunction %u0 %void
             %scope = {note} DebugFunction %s %signature %source %u1 %u0 %unit %s %u0 %u1
             {descriptions}"
        ),
        variables: each(n, |i, _| format!("%v{i} = OpVariable %local Function")),
        body: format!("%in = {note} DebugScope %scope {declarations} {stores} {}", sum_of_parts(n)),
        ..Shader::default()
    }
    .text()
}

/// An array of arrays is taken apart one level at a time, past the indexes that one instruction has.
pub fn deep_extracts(n: usize) -> String {
    let types = each(n, |i, h| format!("%t{i} = OpTypeArray %t{h} %u1"));
    let extracts = each(n, |i, h| format!("%e{} = OpCompositeExtract %t{0} %e{} 0", n - i, n - h));
    Shader {
        globals: format!(
            "%t0 = OpTypeArray %uint %u2 {types}
             %to_deep = OpTypePointer Workgroup %t{n}  %deep = OpVariable %to_deep Workgroup
             %to_row = OpTypePointer Function %t0"
        ),
        variables: "%row = OpVariable %to_row Function".into(),
        body: format!(
            "%e{n} = OpLoad %t{n} %deep {extracts}  OpStore %row %e0
             %at = OpAccessChain %local %row %bit  %result = OpLoad %uint %at"
        ),
        ..Shader::default()
    }
    .text()
}

/// A long invariant computation inside a deep nest of loops.
fn deep_loops(n: usize) -> String {
    let work = each(n, |i, h| format!("%w{i} = OpIMul %uint %w{h} %w{h}"));
    let inside = format!("%w0 = OpIAdd %uint %x %u3 {work} OpStore %word %w{n}");
    let depth = (n / 20).min(1000);
    let nest = (0..depth).fold("INSIDE".to_owned(), |body, level| {
        counted(&format!("loop{level}"), "%bit", "None", &body)
    });
    let body = nest.replace("INSIDE", &inside) + "\n%result = OpLoad %uint %word";
    Shader { body, ..Shader::default() }.text()
}

/// A long row of small selections, each of which depends on the one before.
fn diamonds(n: usize) -> String {
    let row = each(n, |i, h| {
        format!(
            "%is{i} = OpULessThan %bool %v{h} %u{i}  OpSelectionMerge %end{i} None
             OpBranchConditional %is{i} %yes{i} %no{i}
             %yes{i} = OpLabel  %a{i} = OpIAdd %uint %v{h} %x  OpBranch %end{i}
             %no{i} = OpLabel  OpBranch %end{i}
             %end{i} = OpLabel  %v{i} = OpPhi %uint %a{i} %yes{i} %v{h} %no{i}"
        )
    });
    let body = format!("%v0 = OpCopyObject %uint %x {row} %result = OpCopyObject %uint %v{n}");
    Shader { numbers: n, body, ..Shader::default() }.text()
}

/// Many entry points call one large function, which uses two buffers at one binding.
pub fn entry_points(n: usize) -> String {
    let work = each(n, |i, h| format!("%w{i} = OpIMul %uint %w{h} %w{h}"));
    let entries = each(n, |i, _| {
        format!(
            "%entry{i} = OpFunction %void None %plain  %top{i} = OpLabel
             %call{i} = OpFunctionCall %void %shared  OpReturn  OpFunctionEnd"
        )
    });
    Shader {
        entry_points: each(n, |i, _| format!("OpEntryPoint GLCompute %entry{i} \"e{i}\"")),
        annotations: each(n, |i, _| format!("OpExecutionMode %entry{i} LocalSize 1 1 1"))
            + "OpDecorate %twin DescriptorSet 0  OpDecorate %twin Binding 0",
        globals: "%twin = OpVariable %to_block StorageBuffer".into(),
        body: "%result = OpIAdd %uint %x %u1".into(),
        functions: format!(
            "{entries} %shared = OpFunction %void None %plain  %start = OpLabel
             %from = OpAccessChain %to_word %data %u0 %u0  %w0 = OpLoad %uint %from {work}
             %to = OpAccessChain %to_word %twin %u0 %u1  OpStore %to %w{n}  OpReturn  OpFunctionEnd"
        ),
        ..Shader::default()
    }
    .text()
}

/// A local image, as HLSL has them, is chosen anew and read many times.
fn image_choices(n: usize) -> String {
    let choices = each(n, |i, _| {
        format!(
            "%is{i} = OpIEqual %bool %x %u{i}  OpSelectionMerge %end{i} None
             OpBranchConditional %is{i} %arm{i} %end{i}  %arm{i} = OpLabel
             %new{i} = OpLoad %image %image{}  OpStore %held %new{i}  OpBranch %end{i}
             %end{i} = OpLabel  %now{i} = OpLoad %image %held
             %texel{i} = OpImageFetch %four %now{i} %corner Lod %u0
             %part{i} = OpCompositeExtract %uint %texel{i} 0",
            i % 2
        )
    });
    let bind =
        |i, h| format!("OpDecorate %image{h} DescriptorSet 0  OpDecorate %image{h} Binding {i}");
    Shader {
        numbers: n,
        annotations: each(2, bind),
        globals: "%two = OpTypeVector %uint 2  %four = OpTypeVector %uint 4
                  %corner = OpConstantNull %two  %image = OpTypeImage %uint 2D 0 0 0 1 Unknown
                  %bound = OpTypePointer UniformConstant %image  %copy = OpTypePointer Function %image
                  %image0 = OpVariable %bound UniformConstant
                  %image1 = OpVariable %bound UniformConstant"
            .into(),
        variables: "%held = OpVariable %copy Function".into(),
        body: format!(
            "%first = OpLoad %image %image0  OpStore %held %first {choices} {}",
            sum_of_parts(n)
        ),
        ..Shader::default()
    }
    .text()
}

/// An array is filled by a chain of inserts, and then each element is extracted from its end.
fn inserts(n: usize) -> String {
    let inserts = each(n, |i, h| format!("%a{i} = OpCompositeInsert %array %x %a{h} {h}"));
    let extracts = each(n, |i, h| format!("%part{i} = OpCompositeExtract %uint %a{n} {h}"));
    Shader {
        globals: format!(
            "%length = OpConstant %uint {n}  %array = OpTypeArray %uint %length
             %a0 = OpConstantNull %array"
        ),
        body: inserts + &extracts + &sum_of_parts(n),
        ..Shader::default()
    }
    .text()
}

/// A long computation on a vector, spelled out lane by lane.
fn lanes(n: usize) -> String {
    let steps = each(n, |i, h| {
        format!(
            "%a{i} = OpCompositeExtract %uint %v{h} 0  %b{i} = OpCompositeExtract %uint %v{h} 1
             %c{i} = OpIMul %uint %a{i} %b{i}  %d{i} = OpIMul %uint %b{i} %b{i}
             %v{i} = OpCompositeConstruct %pair %c{i} %d{i}"
        )
    });
    Shader {
        globals: "%pair = OpTypeVector %uint 2".into(),
        body: format!(
            "%v0 = OpCompositeConstruct %pair %bit %x {steps}
             %result = OpCompositeExtract %uint %v{n} 0"
        ),
        ..Shader::default()
    }
    .text()
}

/// A function with `n + 1` returns.
pub fn returns(n: usize) -> String {
    let exits = each(n, |i, h| {
        format!(
            "%is{i} = OpIEqual %bool %v{h} %u2  OpSelectionMerge %on{i} None
             OpBranchConditional %is{i} %out{i} %on{i}  %out{i} = OpLabel  OpReturnValue %v{h}
             %on{i} = OpLabel  %v{i} = OpIMul %uint %v{h} %v{h}"
        )
    });
    Shader {
        body: "%result = OpFunctionCall %uint %f %x".into(),
        functions: format!(
            "%f = OpFunction %uint None %unary  %v0 = OpFunctionParameter %uint  %top = OpLabel
             {exits} OpReturnValue %v{n}  OpFunctionEnd"
        ),
        ..Shader::default()
    }
    .text()
}

/// Each specialization constant is computed from the one before, and has a branch.
fn spec_chain(n: usize) -> String {
    let constants = each(n, |i, h| {
        format!(
            "%s{i} = OpSpecConstantOp %uint IAdd %s{h} %s0
             %is{i} = OpSpecConstantOp %bool ULessThan %s{i} %u3"
        )
    });
    let branches = each(n, |i, _| {
        format!(
            "OpSelectionMerge %end{i} None  OpBranchConditional %is{i} %arm{i} %end{i}
             %arm{i} = OpLabel  OpStore %word %s{i}  OpBranch %end{i}  %end{i} = OpLabel"
        )
    });
    Shader {
        annotations: "OpDecorate %s0 SpecId 0".into(),
        globals: format!("%s0 = OpSpecConstant %uint 1 {constants}"),
        body: branches + "%result = OpLoad %uint %word",
        ..Shader::default()
    }
    .text()
}

/// A loop around a switch, each of whose cases sets a variable that is read after the loop.
pub fn switch_variables(n: usize) -> String {
    let labels = each(n, |i, _| format!("{i} %case{i}"));
    let cases = each(n, |i, _| format!("%case{i} = OpLabel  OpStore %v{i} %x  OpBranch %join"));
    let switch = format!(
        "OpSelectionMerge %join None  OpSwitch %loop_i %join {labels} {cases} %join = OpLabel"
    );
    let loads = each(n, |i, _| format!("%part{i} = OpLoad %uint %v{i}"));
    Shader {
        variables: each(n, |i, _| format!("%v{i} = OpVariable %local Function %u0")),
        body: format!("{} {loads} {}", counted("loop", "%x", "None", &switch), sum_of_parts(n)),
        ..Shader::default()
    }
    .text()
}

/// Two equal chains of functions, which hand down an argument that the last one ignores.
fn twin_functions(n: usize) -> String {
    let chain = |name: &str| {
        each(n + 1, |_, h| {
            let work = match h.checked_sub(1) {
                Some(below) => format!("OpFunctionCall %uint %{name}{below} %{name}_x{h}"),
                None => "OpCopyObject %uint %u3".to_owned(),
            };
            format!(
                "%{name}{h} = OpFunction %uint DontInline %unary
                 %{name}_x{h} = OpFunctionParameter %uint  %{name}_top{h} = OpLabel
                 %{name}_y{h} = {work}  OpReturnValue %{name}_y{h}  OpFunctionEnd"
            )
        })
    };
    Shader {
        body: format!(
            "%left = OpFunctionCall %uint %f{n} %x  %right = OpFunctionCall %uint %g{n} %x
             %result = OpIAdd %uint %left %right"
        ),
        functions: chain("f") + &chain("g"),
        ..Shader::default()
    }
    .text()
}

/// Functions that stay, each with a loop of 4,000 trips that asks to be unrolled.
pub fn unrolled_functions(n: usize) -> String {
    let functions = each(n, |i, _| {
        let store = format!(
            "%at{i} = OpAccessChain %to_word %data %u0 %p{i}
             %old{i} = OpAtomicIAdd %uint %at{i} %u1 %u0 %loop{i}_i"
        );
        format!(
            "%f{i} = OpFunction %uint DontInline %unary  %p{i} = OpFunctionParameter %uint
             %top{i} = OpLabel {} OpReturnValue %u{i}  OpFunctionEnd",
            counted(&format!("loop{i}"), "%trips", "Unroll", &store)
        )
    });
    Shader {
        numbers: n,
        globals: "%trips = OpConstant %uint 4000".into(),
        body: each(n, |i, _| format!("%part{i} = OpFunctionCall %uint %f{i} %bit"))
            + &sum_of_parts(n),
        functions,
        ..Shader::default()
    }
    .text()
}

/// One selection whose arms do the same long work, and whose merge has a phi for each step.
fn wide_diamond(n: usize) -> String {
    let arm = |name: &str| {
        let work = each(n, |i, h| format!("%{name}{i} = OpIMul %uint %{name}{h} %{name}{h}"));
        format!("%{name} = OpLabel  %{name}0 = OpIAdd %uint %x %u3 {work} OpBranch %end")
    };
    let phis = each(n, |i, h| format!("%part{i} = OpPhi %uint %yes{i} %yes %no{h} %no"));
    let body = format!(
        "OpSelectionMerge %end None  OpBranchConditional %odd %yes %no {} {} %end = OpLabel {phis} {}",
        arm("yes"),
        arm("no"),
        sum_of_parts(n)
    );
    Shader { body, ..Shader::default() }.text()
}

/// A local struct of many members, which is copied whole between reads of half of them.
fn wide_struct(n: usize) -> String {
    let members = n.min(16_383);
    let reads = each(members / 2, |i, h| {
        format!(
            "%whole{i} = OpLoad %wide %v{}  OpStore %v{} %whole{i}
             %at{i} = OpAccessChain %local %v0 %u{i}  %part{i} = OpLoad %uint %at{i}
             OpStore %at{i} %x",
            h % 2,
            i % 2
        )
    });
    Shader {
        numbers: members,
        globals: format!(
            "%wide = OpTypeStruct {}  %to_wide = OpTypePointer Function %wide
             %zeros = OpConstantNull %wide",
            "%uint ".repeat(members)
        ),
        variables: each(2, |_, h| format!("%v{h} = OpVariable %to_wide Function %zeros")),
        body: reads + &sum_of_parts(members / 2),
        ..Shader::default()
    }
    .text()
}
