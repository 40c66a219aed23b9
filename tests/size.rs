//! What the passes that renumber promise, which a listing with named ids cannot show.

use spvopt::{Optimized, Optimizer, testing};

/// `FIRST` and `EXTRA` stand for an id and for a declaration.
const SHADER: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %size
    OpName %sum "sum"
    OpDecorate %size BuiltIn PointSize
    %FIRST = OpTypeVoid
    %fn = OpTypeFunction %FIRST
    %float = OpTypeFloat 32
    EXTRA
    %one = OpConstant %float 1
    %pointer = OpTypePointer Output %float
    %size = OpVariable %pointer Output
    %main = OpFunction %FIRST None %fn
    %entry = OpLabel
    %sum = OpFAdd %float %one %one
    OpStore %size %sum
    OpReturn
    OpFunctionEnd"#;

fn shader(first: &str, extra: &str) -> Vec<u32> {
    testing::assemble(SHADER.replace("FIRST", first).replace("EXTRA", extra).as_bytes()).unwrap()
}

fn run(flag: &str, words: &[u32]) -> Optimized {
    let output = Optimizer::new().flag(flag).unwrap().run(words).unwrap();
    testing::validate(&output.words).unwrap();
    output
}

#[test]
fn renumbering_keeps_names_and_changes_nothing_the_second_time() {
    for flag in ["--compact-ids", "--canonicalize-ids"] {
        let once = run(flag, &shader("500", ""));
        assert!(once.changed && !run(flag, &once.words).changed, "{flag}");
        let listing = testing::disassemble(&once.words, false).unwrap();
        assert!(listing.contains("%sum = OpFAdd"), "{flag}: {listing}");
    }
}

#[test]
fn compact_ids_leave_no_gap() {
    const BOUND: usize = 3;
    assert_eq!(run("--compact-ids", &shader("500", "")).words[BOUND], 10);
}

#[test]
fn canonical_ids_follow_from_content_alone() {
    let canonical = |first, extra| run("--canonicalize-ids", &shader(first, extra)).words;
    let plain = canonical("void", "");
    assert_eq!(plain, canonical("500", ""));
    // From the constant on, a further declaration changes no word.
    let tail = |words: &[u32]| words[words.len() - 28..].to_vec();
    assert_eq!(tail(&plain), tail(&canonical("void", "%two = OpConstant %float 2")));
}

#[test]
fn canonical_ids_of_one_kind_count_up_whatever_stands_between() {
    let ids = |between: &str| {
        let code = format!("{between} %twice = OpFAdd %float %sum %sum OpStore");
        let source = SHADER.replace("EXTRA", "").replace("OpStore", &code);
        let words = run("--canonicalize-ids", &testing::assemble(source.as_bytes()).unwrap()).words;
        const FADD: u32 = 5 << 16 | 129;
        words.windows(3).filter(|inst| inst[0] == FADD).map(|inst| inst[2]).collect::<Vec<_>>()
    };
    let plain = ids("");
    assert_eq!(plain, [plain[0], plain[0] + 1]);
    assert_eq!(plain, ids("%product = OpFMul %float %sum %sum"));
}
