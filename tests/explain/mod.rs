//! `spvopt explain`.

mod counts;

use serde_json::{Value, json};

use crate::file_tests::snippet::complete;
use crate::sandbox::Sandbox;

const BLUR: &str = include_str!("../../examples/blur.spvasm");
#[cfg(unix)]
const MARKUP: &str = "<!--<script></script></pre><img src=x onerror=alert(1)>&amp;'";

/// Leaves the module in `in.spvasm`.
fn explain(sandbox: &Sandbox, module: &str, flags: &str) -> Value {
    sandbox.write("in.spvasm", module);
    let output = sandbox.succeed(&format!("explain {flags} in.spvasm --report -"));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn text(sandbox: &Sandbox, args: &str) -> String {
    String::from_utf8(sandbox.succeed(&format!("explain {args}")).stdout).unwrap()
}

#[test]
fn each_remark_gives_the_reason_of_its_pass() {
    let sandbox = Sandbox::new();
    for case in include_str!("remarks.spvasm").split("; ---") {
        let directives = |name| case.lines().filter_map(move |line| line.strip_prefix(name));
        let flags = directives("; passes: ").next().unwrap();
        let report = explain(&sandbox, &complete(case, true), flags);
        let line = |it: &Value| {
            ["reason", "message", "cause"].map(|key| it[key].as_str().unwrap()).join(" | ")
        };
        let found: Vec<_> = report["remarks"].as_array().unwrap().iter().map(line).collect();
        assert_eq!(found, Vec::from_iter(directives("; says: ")), "{case}");
    }
}

#[test]
fn following_the_remarks_of_the_example_ends_them() {
    let sandbox = Sandbox::new();
    let summary = |flags| {
        let report = explain(&sandbox, BLUR, flags);
        let remarks = report["remarks"].as_array().unwrap().iter();
        remarks.map(|it| json!([it["place"]["line"], it["reason"]])).collect::<Value>()
    };
    let stuck =
        json!([[21, "dynamic-index"], [20, "unknown-count"], [26, "unknown-count"], [25, "shape"]]);
    assert_eq!(summary(""), stuck);
    assert_eq!(summary("--freeze-spec-const -O"), json!([[25, "not-speculated"]]));
    assert!(text(&sandbox, "in.spvasm").contains(
        "  blur.frag:20: a loop marked Unroll is not unrolled\n      \
         its trip count depends on the specialization constant `TAPS`\n"
    ));
}

#[test]
fn removed_resources_are_found_when_ids_and_names_are_gone() {
    let sandbox = Sandbox::new();
    let noise = json!([{"kind": "image", "slot": "set 0, binding 1", "name": "noise"}]);
    assert_eq!(explain(&sandbox, BLUR, "-Os --strip-debug")["removed"], noise);
    assert_eq!(explain(&sandbox, BLUR, "-O --preserve-bindings")["removed"], json!([]));

    let twins = complete(
        "OpName %a \"a\"\nOpName %b \"b\"\n%shared = OpTypePointer Workgroup %uint
         %a = OpVariable %shared Workgroup\n%b = OpVariable %shared Workgroup
         %v = OpLoad %uint %a\nOpStore %out %v",
        true,
    );
    let removed = |name: Value| json!([{"kind": "workgroup", "slot": "", "name": name}]);
    assert_eq!(explain(&sandbox, &twins, "-O")["removed"], removed(json!("b")));
    assert_eq!(explain(&sandbox, &twins, "-O --strip-debug")["removed"], removed(Value::Null));
}

#[test]
fn the_json_is_that_of_the_stored_sample() {
    let flags =
        "--ssa-rewrite --loop-unroll --eliminate-dead-branches --eliminate-dead-code-aggressive";
    let mut report = explain(&Sandbox::new(), BLUR, flags);
    let sample: Value = serde_json::from_str(include_str!("../fixtures/explain-1.json")).unwrap();
    report["spvopt"] = sample["spvopt"].clone();
    assert_eq!(report, sample);
}

#[test]
fn long_lists_are_cut_unless_all_is_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.write("in.spvasm", BLUR);
    assert!(text(&sandbox, "in.spvasm").contains("… and 5 more, which --all shows"));
    let all = text(&sandbox, "in.spvasm --all");
    assert!(!all.contains("more, which") && all.contains("blur.frag:31 "));
}

#[test]
fn what_cannot_be_explained_is_refused_by_name() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.write("cut.spv", &sandbox.read("in/0.spv")[..64]);
    sandbox.fail("explain cut.spv", "cut.spv: ");
    sandbox
        .write("new.spv", [sandbox.read("in/0.spv"), 0x1_fffe_u32.to_le_bytes().into()].concat());
    sandbox.fail("explain new.spv", "new.spv: ");
    sandbox.fail("explain in/0.spv --report r.txt", "a report is named .json or .html");
    sandbox.write("a.json", sandbox.read("in/0.spv"));
    sandbox.fail("explain a.json --report a.json", "would overwrite this input");
}

/// The example, with `name` for its file, its array and its entry point, and in its source.
fn blur_named(name: &str) -> String {
    let renamed = ["\"blur.frag\"", "\"weights\"", "\"main\""].iter();
    let module =
        renamed.fold(BLUR.to_owned(), |module, old| module.replace(old, &format!("\"{name}\"")));
    module.replace("gauss(float(i));", &format!("gauss(float(i)); // {name}"))
}

#[test]
fn names_cannot_steer_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write("in.spvasm", blur_named("a\x1b[2J\u{9b}\nb"));
    let text = text(&sandbox, "in.spvasm");
    assert!(text.contains("a?[2J??b:21: `a?[2J??b` (float[16])") && !text.contains('\x1b'));
}

#[test]
fn a_source_in_pieces_is_joined_in_the_page() {
    let module = complete(
        "%one = OpString \"// <é>EOL out = \"\n%two = OpString \"x;\"
         %d_src = OpExtInst %void %dbg DebugSource %file %one
         %_1 = OpExtInst %void %dbg DebugSourceContinued %two
         %_2 = OpExtInst %void %dbg DebugLine %d_src %u2 %u2 %u0 %u0\nOpStore %out %x",
        true,
    );
    let sandbox = Sandbox::new();
    explain(&sandbox, &module.replace("EOL ", "\r\n"), "--report page.html");
    let page = String::from_utf8(sandbox.read("page.html")).unwrap();
    assert!(page.contains("<i>1</i><code>// &lt;é&gt;</code>"));
    assert!(page.contains(">2</span><i>2</i><code>out = x;</code>"));
}

#[cfg(unix)]
#[test]
fn the_page_shows_markup_as_text_and_ties_source_to_code() {
    if !crate::sandbox::has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    explain(&sandbox, &blur_named(MARKUP), "--report page.html");
    let stored = format!("        weights[i] = gauss(float(i)); // {MARKUP}");
    let dithered = "    if (DITHER) sum += texture(noise, uv) / 255.0;";
    assert_eq!(
        sandbox.browse("page.html", include_str!("probe.js")),
        json!({
            "images": 0, "scripts": 2, "opensAtCode": true,
            "place": format!("{MARKUP}:21"), "variable": MARKUP, "functions": [MARKUP],
            "byRemark": {"source": [stored], "lines": ["21"]},
            "bySource": {"source": [dithered], "lines": []},
            "before": {"source": [dithered], "lines": ["31"]},
        })
    );
}
