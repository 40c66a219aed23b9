//! The figures, against counts that are made from a disassembly and share no code with them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{BLUR, explain};
use crate::sandbox::Sandbox;

#[derive(Debug, Default, PartialEq)]
struct Counts {
    /// Largest first.
    functions: Vec<u64>,
    lines: BTreeMap<u64, u64>,
    phis: u64,
    samples: u64,
    local_loads: u64,
    stores: u64,
}

impl Counts {
    fn of_text(text: &str) -> Self {
        let (mut counts, mut defined) = (Self::default(), BTreeMap::new());
        let (mut line, mut debug_line, mut is_in_function) = (None, None, false);
        for row in text.lines() {
            let words: Vec<_> = row.split_whitespace().collect();
            let words = match words[..] {
                [id, "=", ..] => defined.entry(id).or_insert(words[2..].to_vec()).clone(),
                _ => words,
            };
            match words[..] {
                ["OpLine", _, number, _] => line = number.parse().ok(),
                ["OpNoLine"] => line = None,
                ["OpExtInst", _, _, "DebugLine", _, id, ..] => {
                    debug_line = defined[id][2].parse().ok()
                }
                ["OpExtInst", _, _, "DebugNoLine"] => debug_line = None,
                ["OpExtInst", _, set, ..] if defined[set][1].contains("DebugInfo") => {}
                ["OpFunctionEnd"] => is_in_function = false,
                ["OpFunction", ..] => {
                    counts.functions.push(0);
                    is_in_function = true;
                }
                [op, ..] if is_in_function => {
                    *counts.functions.last_mut().unwrap() += 1;
                    if let Some(line) = debug_line.or(line) {
                        *counts.lines.entry(line).or_default() += 1;
                    }
                    let is_local = || defined[defined[words[2]][1]][1] == "Function";
                    counts.phis += u64::from(op == "OpPhi");
                    counts.samples += u64::from(op.starts_with("OpImageSample"));
                    counts.local_loads += u64::from(op == "OpLoad" && is_local());
                    counts.stores += u64::from(op == "OpStore");
                    let ends = ["OpBranch", "OpSwitch", "OpReturn", "OpKill", "OpUnreachable"];
                    if ends.iter().any(|end| op.starts_with(end)) {
                        (line, debug_line) = (None, None);
                    }
                }
                _ => {}
            }
        }
        counts.functions.sort_by(|a, b| b.cmp(a));
        counts
    }

    fn of_report(figures: &Value) -> Self {
        let number = |value: &Value| value.as_u64().unwrap_or(0);
        let list = |name: &str| figures[name].as_array().unwrap().iter();
        let map = |name: &str| figures[name].as_object().unwrap().values();
        let functions: Vec<_> = list("functions").map(|it| number(&it["instructions"])).collect();
        assert_eq!(figures["instructions"], functions.iter().sum::<u64>());
        assert_eq!(figures["instructions"], map("mix").map(number).sum::<u64>());
        Self {
            functions,
            lines: list("lines")
                .map(|it| (number(&it["line"]), number(&it["instructions"])))
                .collect(),
            phis: number(&figures["mix"]["phi"]),
            samples: number(&figures["images"]["samples"]),
            local_loads: number(&figures["memory"]["local"]["loads"]),
            stores: map("memory").map(|it| number(&it["stores"])).sum(),
        }
    }
}

#[test]
fn figures_match_those_of_the_disassembly() {
    let modules = [
        BLUR,
        include_str!("../../examples/tint.spvasm"),
        include_str!("../cases/debug-variable-optimized-away.spvasm"),
        include_str!("../cases/strip-debug-with-scopes.spvasm"),
        include_str!("../cases/derivative-after-divergent-loop.spvasm"),
        include_str!("../cases/private-variable-across-calls.spvasm"),
    ];
    let sandbox = Sandbox::new();
    for (module, flags) in modules.into_iter().flat_map(|it| [(it, "-O"), (it, "-Os")]) {
        let flags = &format!("{flags} --target-env=vulkan1.1");
        let report = explain(&sandbox, module, flags);
        sandbox.succeed("--target-env=vulkan1.1 in.spvasm -o before.spv");
        sandbox.succeed(&format!("{flags} in.spvasm -o after.spv"));
        for side in ["before", "after"] {
            let text = sandbox.succeed(&format!("dis --raw-id {side}.spv")).stdout;
            let counts = Counts::of_text(&String::from_utf8(text).unwrap());
            assert_eq!(Counts::of_report(&report[side]), counts, "{side} {flags}:\n{module}");
            assert_eq!(report[side]["bytes"], sandbox.read(&format!("{side}.spv")).len());
        }
    }
}

fn figures_of(snippet: &str) -> Value {
    let module = crate::file_tests::snippet::complete(snippet, true);
    explain(&Sandbox::new(), &module, "--unify-const")["before"].take()
}

#[test]
fn each_access_and_instruction_is_of_one_kind() {
    let figures = figures_of(
        "; stage: fragment
        %cell = OpVariable %ptr_uint Function
                OpCopyMemory %cell %out
         %old = OpAtomicIAdd %uint %out %u1 %u0 %u1
         %tex = OpLoad %Sampled %combined
           %a = OpImageSampleImplicitLod %v4float %tex %uv
           %b = OpImageGather %v4float %tex %uv %u0
       %image = OpImage %Texture %tex
           %c = OpImageFetch %v4float %image %corner
           %d = OpExtInst %v4float %glsl FMix %a %b %c
           %e = OpDPdx %v4float %d
           %f = OpVectorShuffle %v4float %e %a 0 1 4 5
                OpStore %color %f",
    );
    let traffic =
        |loads, stores, atomics| json!({"loads": loads, "stores": stores, "atomics": atomics});
    assert_eq!(figures["images"], json!({"samples": 1, "gathers": 1, "fetches": 1}));
    assert_eq!(
        figures["memory"],
        json!({
            "input": traffic(1, 0, 0), "output": traffic(0, 1, 0),
            "local": traffic(0, 1, 0), "storage buffer": traffic(1, 0, 1),
        })
    );
    assert_eq!(
        figures["mix"],
        json!({
            "arithmetic": 1, "composite": 1, "image": 4, "memory": 5, "pointer": 2, "collective": 1,
            "control": 2,
        })
    );
}

#[test]
fn registers_are_the_scalars_that_are_live_at_once() {
    let registers = |code: &str| figures_of(code)["registers"].as_u64().unwrap();
    let dot = |a, b| format!("%r = OpDot %float {a} {b}\n%n = OpBitcast %uint %r\nOpStore %out %n");
    assert_eq!(registers(&dot("%vec", "%vec2")), 8);
    // Three lanes of each vector are unused, and a shuffle makes no copies.
    let shuffle = "%s = OpVectorShuffle %v4float %vec %vec2 0 0 4 4\n";
    assert_eq!(registers(&[shuffle, &dot("%s", "%s")].concat()), 2);
    // All invocations share these values.
    let shared = "%s = OpExtInst %v4float %glsl UnpackUnorm4x8 %u7\n";
    assert_eq!(registers(&[shared, &dot("%s", "%vec")].concat()), 4);

    // After its last use in a loop, a value from outside is still needed for the next trip.
    let body = "%a = OpFMul %v4float %vec %vec\n%b = OpFAdd %v4float %a %a\n".to_owned()
        + &dot("%a", "%b");
    assert_eq!(registers(&body), 8);
    let in_loop = format!(
        "%s = OpSpecConstantTrue %bool\nOpBranch %head\n%head = OpLabel\n{body}
         OpLoopMerge %done %head None\nOpBranchConditional %s %head %done\n%done = OpLabel"
    );
    assert_eq!(registers(&in_loop), 12);
}

#[test]
fn a_branch_diverges_by_its_value_and_not_because_that_is_in_a_variable() {
    let report = explain(&Sandbox::new(), BLUR, "-O");
    for (side, branches) in [("before", 4), ("after", 3)] {
        let lines = report[side]["lines"].as_array().unwrap().iter();
        let divergent = lines.filter(|it| it["divergent_branches"] != 0).map(|it| &it["line"]);
        assert_eq!(Vec::from_iter(divergent), [25]);
        assert_eq!([&report[side]["branches"], &report[side]["divergent_branches"]], [branches, 1]);
    }
}
