//! No valid module explodes, or comes out past one of SPIR-V's limits.

#[path = "../benches/shaders/awkward.rs"]
mod shapes;

use shapes::{Shader, each, nested};
use spvopt::{Optimized, Optimizer, Warning, testing};

fn assemble(text: &str) -> Vec<u32> {
    testing::assemble(text.as_bytes()).unwrap()
}

/// The output is valid, and is not the input in place of an invalid one.
fn run(flags: &str, words: &[u32]) -> Optimized {
    let optimized = Optimizer::new().flags(flags.split(' ')).unwrap().run(words).unwrap();
    let is_limit = |warning: &Warning| matches!(warning, Warning::GrowthLimit(_));
    assert!(optimized.warnings.iter().all(is_limit), "{flags}: {:?}", optimized.warnings);
    testing::validate_for(&optimized.words, None).unwrap();
    optimized
}

fn count(words: &[u32], text: &str) -> usize {
    testing::disassemble(words, true).unwrap().matches(text).count()
}

/// `main` calls the top one of the functions. `body` is given a name for its ids and the call of the
/// function below, which lacks only a result id.
fn call_chain(functions: usize, body: impl Fn(&str, &str) -> String) -> Vec<u32> {
    let function = |i, work: &str| {
        format!(
            "%f{i} = OpFunction %void None %plain  %top{i} = OpLabel {work} OpReturn OpFunctionEnd\n"
        )
    };
    let leaf = function(
        0,
        "%at = OpAccessChain %to_word %data %u0 %u1  %old = OpAtomicIIncrement %uint %at %u1 %u0",
    );
    let chain = each(functions, |i, h| {
        function(i, &body(&format!("in{i}"), &format!("= OpFunctionCall %void %f{h}")))
    });
    let body = format!("%call = OpFunctionCall %void %f{functions}  %result = OpIAdd %uint %x %u1");
    assemble(&Shader { body, functions: leaf + &chain, ..Shader::default() }.text())
}

#[test]
fn awkward_shapes_stay_valid_and_in_proportion() {
    for &(name, shape) in shapes::SHAPES {
        let input = assemble(&shape(60));
        for flags in ["-O", "-Os", "--freeze-spec-const --fold-spec-const-op-composite -O"] {
            let (before, after) = (input.len(), run(flags, &input).words.len());
            assert!(after <= 12 * before, "{name} {flags}: {before} words become {after}");
        }
    }
}

#[test]
fn joined_extracts_keep_within_the_limit_of_indexes() {
    assert!(run("-O", &assemble(&shapes::deep_extracts(300))).changed);
}

#[test]
fn variables_stay_in_memory_only_when_their_phis_are_out_of_proportion() {
    let promoted = |cases| run("--ssa-rewrite", &assemble(&shapes::switch_variables(cases))).words;
    assert_eq!(count(&promoted(100), "OpVariable"), 1, "only the buffer");
    let large = promoted(400);
    assert_eq!(count(&large, "OpPhi"), 1);
    assert_eq!(testing::dispatch(&large, &[3]).unwrap(), [Some(3)]);
}

#[test]
fn a_call_stays_where_its_body_would_nest_too_deep() {
    let calls_left = |depth| {
        let input = call_chain(3, |name, call| nested(name, depth, &format!("%{name} {call}")));
        count(&run("-O", &input).words, "OpFunctionCall")
    };
    assert_eq!([calls_left(341), calls_left(342)], [0, 1]);
}

#[test]
fn returns_stay_apart_where_a_wrapper_would_nest_too_deep() {
    let returns_left = |depth| {
        let input = call_chain(1, |name, _| {
            let early = "%never = OpUndef %bool  OpSelectionMerge %on None
                         OpBranchConditional %never %out %on  %out = OpLabel  OpReturn  %on = OpLabel";
            format!("{early} {}", nested(name, depth, ""))
        });
        count(&run("--merge-return", &input).words, "OpReturn")
    };
    assert_eq!([returns_left(1022), returns_left(1023)], [3, 4]);
}

#[test]
fn returns_stay_apart_where_one_phi_could_not_hold_them() {
    let optimized = run("--merge-return", &assemble(&shapes::returns(32_766)));
    assert!(!optimized.changed);
    assert_eq!(optimized.warnings.len(), 1);
}

#[test]
fn a_call_tree_that_cannot_be_inlined_whole_does_not_grow() {
    let twice = |name: &str, call: &str| format!("%{name}_a {call}  %{name}_b {call}");
    let under_a_branch = |name: &str, call: &str| nested(name, 1, &twice(name, call));
    for input in [call_chain(40, twice), call_chain(40, under_a_branch)] {
        for flags in ["-O", "--inline-entry-points-exhaustive --eliminate-dead-functions"] {
            let optimized = run(flags, &input);
            assert_eq!(count(&optimized.words, "OpFunctionCall"), 80, "{flags}");
            assert_eq!(optimized.warnings.len(), 1);
        }
    }
}

#[test]
fn functions_share_the_room_for_unrolling() {
    let loops_left = |functions| {
        let input = assemble(&shapes::unrolled_functions(functions));
        count(&run("--loop-unroll", &input).words, "OpLoopMerge")
    };
    assert_eq!([loops_left(1), loops_left(40)], [0, 40]);
}

#[test]
fn long_loops_that_do_not_all_fit_stay_and_short_ones_are_unrolled() {
    let body = each(40, |i, _| {
        let trips = if i % 2 == 0 { "%trips" } else { "%u3" };
        shapes::counted(&format!("loop{i}"), trips, "Unroll", &format!("OpStore %word %loop{i}_i"))
    });
    let globals = "%trips = OpConstant %uint 4000".into();
    let body = body + "%result = OpLoad %uint %word";
    let input = assemble(&Shader { globals, body, ..Shader::default() }.text());
    assert_eq!(count(&run("--loop-unroll", &input).words, "OpLoopMerge"), 20);
}

#[test]
fn entry_points_that_share_a_callee_get_its_conflict_resolved() {
    let words = run("--resolve-binding-conflicts", &assemble(&shapes::entry_points(500))).words;
    assert_eq!([count(&words, "Binding 0"), count(&words, "Binding 1")], [1, 1]);
}

/// The stacks are those that docs/library.md states.
#[test]
fn deep_shaders_need_no_deep_stack() {
    let stack = if cfg!(debug_assertions) { 256 << 10 } else { 128 << 10 };
    let mut inputs = vec![call_chain(1100, |name, call| format!("%{name} {call}"))];
    inputs.extend(shapes::SHAPES.iter().map(|(_, shape)| assemble(&shape(40))));
    let optimize_all = move || {
        for flag in ["-O", "-Os"] {
            let optimizer = Optimizer::new().flag(flag).unwrap().parallel(false);
            assert!(inputs.iter().all(|input| optimizer.run(input).is_ok()));
        }
    };
    std::thread::Builder::new().stack_size(stack).spawn(optimize_all).unwrap().join().unwrap();
}
