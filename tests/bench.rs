//! `spvopt bench`. Nothing here depends on how long anything takes.

use serde_json::{Value, json};

use crate::sandbox::{PROGRAM, SOURCE, Sandbox, assert_says, expect_status, module, optimized};

fn bench(sandbox: &Sandbox, status: i32, args: &str) -> Value {
    let mut command = sandbox.command(&format!("bench --repeats 2 --threads 1 --report - {args}"));
    serde_json::from_slice(&expect_status(status, command.output().unwrap()).stdout).unwrap()
}

fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a Value> {
    rows.as_array().unwrap().iter().map(|row| &row[field]).collect()
}

#[test]
fn the_report_has_every_module_phase_and_thread_count() {
    let sandbox = Sandbox::with_modules(2);
    sandbox.write("in/notes.txt", "no module");
    sandbox.write("text.spvasm", SOURCE);
    let report = bench(&sandbox, 0, "in text.spvasm in/0.spv --threads 3,2");

    assert_eq!([&report["format"], &report["version"]], [&json!("spvopt-bench"), &json!(1)]);
    assert_eq!(report["setup"]["flags"], json!(["-O"]));
    assert_eq!(column(&report["modules"], "name").len(), 3);
    assert_eq!(report["modules"][0]["seconds"].as_array().unwrap().len(), 2);
    assert_eq!(report["summary"]["before"]["instructions"], 3 * 20);
    assert_eq!(report["summary"]["after"]["bytes"], 3 * optimized("-O", &module(0)).len());
    assert_eq!(column(&report["phases"], "name"), ["validate", "read", "passes", "write", "other"]);
    assert_eq!(column(&report["scaling"], "threads"), [1, 2, 3]);
    assert_eq!(report["peak_memory_bytes"].is_u64(), cfg!(target_os = "linux"));

    let report = bench(&sandbox, 0, "in --ccp --skip-validation");
    assert_eq!(column(&report["passes"], "name"), ["ccp"]);
    assert_eq!(report["phases"][0]["name"], "read");
}

#[test]
fn what_cannot_be_optimized_is_named_and_not_timed() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.write("in/bad.spv", "text");
    sandbox.write("in/future.spv", [module(1), vec![0xfe, 0xff, 1, 0]].concat());
    let report = bench(&sandbox, 1, "in");
    assert_eq!(column(&report["modules"], "name").len(), 1);
    assert_eq!(report["left_out"].as_array().unwrap().len(), 2);

    let output = sandbox.fail("bench in/bad.spv", "bad.spv: not a SPIR-V module");
    assert_says(&output, "no module to measure");
    sandbox.fail("bench in --repeats 0", "--repeats");
    sandbox.fail("bench in --print-all", "--print-all is for one module");
    sandbox.fail("bench in --tolerance 5", "--baseline");
}

#[test]
fn a_baseline_decides_the_exit_status() {
    let sandbox = Sandbox::with_modules(1);
    bench(&sandbox, 0, "in --save saved.json");
    let mut slow = sandbox.json("saved.json");
    slow["modules"][0]["seconds"] = json!([1e6, 1e6]);
    slow["peak_memory_bytes"] = Value::Null;
    let verdicts = |saved: &Value, status, args: &str| {
        sandbox.write("base.json", saved.to_string());
        let report = bench(&sandbox, status, &format!("in --baseline base.json {args}"));
        json!(column(&report["baseline"]["changes"], "verdict"))
    };
    assert_eq!(verdicts(&slow, 0, ""), json!(["improved", "same", "same"]));

    let mut fast = slow.clone();
    fast["modules"][0]["seconds"] = json!([1e-12, 1e-12]);
    assert_eq!(verdicts(&fast, 2, ""), json!(["regressed", "same", "same"]));

    let mut small = slow.clone();
    small["modules"][0]["after"]["bytes"] = json!(optimized("-O", &module(0)).len() - 4);
    assert_eq!(verdicts(&small, 2, ""), json!(["improved", "same", "regressed"]));
    assert_eq!(verdicts(&small, 0, "--size-tolerance 5%"), json!(["improved", "same", "same"]));

    let mut lean = slow.clone();
    lean["peak_memory_bytes"] = json!(1);
    if cfg!(target_os = "linux") {
        assert_eq!(verdicts(&lean, 2, ""), json!(["improved", "regressed", "same", "same"]));
    }

    // A new shader is no regression, and neither is a new name.
    sandbox.write("in/renamed.spv", module(0));
    sandbox.write("in/0.spv", module(7));
    assert_eq!(verdicts(&lean, 0, ""), json!(["improved", "same", "same"]));
}

#[test]
fn a_baseline_that_says_nothing_is_refused() {
    let sandbox = Sandbox::with_modules(2);
    let saved = bench(&sandbox, 0, "in/0.spv");
    let refuses = |pointer: &str, value: Value, message: &str| {
        let mut edited = saved.clone();
        *edited.pointer_mut(pointer).unwrap() = value;
        sandbox.write("base.json", format!("\u{feff}{edited}\r\n"));
        sandbox.fail("bench in --baseline base.json", message);
    };
    refuses("/version", json!(2), "base.json: it is spvopt-bench version 2");
    refuses("/modules/0/seconds", json!([]), "base.json: it is damaged");
    refuses("/modules/0/seconds", json!([1, -1]), "base.json: it is damaged");
    refuses("/modules/0/digest", json!("other"), "has none of these modules");
    refuses("", json!("text"), "not a file that spvopt bench saved");
}

#[test]
fn a_comparison_that_fails_keeps_the_figures() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.write("base.json", "{");
    let report = bench(&sandbox, 1, "in --baseline base.json --save new.json");
    assert_eq!(report["baseline"], Value::Null);
    assert_eq!(column(&sandbox.json("new.json")["modules"], "digest").len(), 1);
}

#[test]
fn saving_never_overwrites_a_shader() {
    let sandbox = Sandbox::with_modules(2);
    sandbox.write("bare", module(2));
    sandbox.write("text.spvasm", SOURCE);
    let before = sandbox.tree(".");
    for name in ["in/0.spv", "bare", "text.spvasm"] {
        sandbox.fail(&format!("bench --save {name} in/1.spv"), "would overwrite this shader");
    }
    assert_eq!(sandbox.tree("."), before);
}

#[test]
fn another_program_runs_with_its_own_flags() {
    let sandbox = Sandbox::with_modules(2);
    let report = bench(&sandbox, 0, &format!("in --against '{PROGRAM}' --against-flags=--ccp"));
    let against = &report["against"];
    assert_eq!(against["modules"], 2);
    assert_eq!(against["ours"]["after"], report["summary"]["after"]);
    assert_eq!(against["theirs"]["after"]["bytes"], 2 * optimized("--ccp", &module(0)).len());
    assert_ne!(against["theirs"]["after"], against["ours"]["after"]);
    sandbox.fail("bench in --against ./missing", "missing: ");
}

#[cfg(unix)]
#[test]
fn a_module_that_the_other_program_skips_counts_for_neither() {
    let sandbox = Sandbox::with_modules(2);
    sandbox.write("picky", "cmp -s \"$1\" in/1.spv || cp \"$1\" \"$3\"");
    let against = &bench(&sandbox, 0, "in --against sh --against-flags=picky")["against"];
    assert_eq!(against["modules"], 1);
    assert_eq!(against["ours"]["after"]["bytes"], optimized("-O", &module(0)).len());
    assert_eq!(against["theirs"]["after"]["bytes"], module(0).len());
    assert!(against["left_out"][0].as_str().unwrap().starts_with("in/1.spv: sh: it wrote no"));
    sandbox.fail("bench in/1.spv --against sh --against-flags=picky", "failed on every module");
}

#[cfg(unix)]
#[test]
fn names_stay_text_in_the_table_and_the_page() {
    let sandbox = Sandbox::new();
    sandbox.write("in/<script>&\x1b.spv", module(0));
    let output = sandbox.succeed("bench in --repeats 1 --threads 2 --report new/page.html");
    assert!(String::from_utf8(output.stdout).unwrap().contains("in/<script>&?.spv"));

    let page = String::from_utf8(sandbox.read("new/page.html")).unwrap();
    assert!(!page.contains("<script") && !page.contains("NaN"));
    assert_eq!(page.matches("in/&lt;script&gt;&amp;").count(), 2);
    assert_eq!(page.matches("<circle").count(), 1 + 2);
}

#[test]
fn the_page_leads_with_the_comparison_and_has_a_row_for_each_module() {
    let sandbox = Sandbox::with_modules(2);
    sandbox.write("in/a&b.spv", module(2));
    let args = format!("in --against '{PROGRAM}' --against-flags=--ccp --report page.html");
    let report = bench(&sandbox, 0, &args);
    let rows = &report["against"]["by_module"];
    assert_eq!(column(rows, "name"), column(&report["modules"], "name"));
    assert_eq!(rows[0]["ours"]["after"], report["modules"][0]["after"]);
    assert_eq!(rows[0]["theirs"]["after"]["bytes"], optimized("--ccp", &module(0)).len());

    let page = String::from_utf8(sandbox.read("page.html")).unwrap();
    let sections: Vec<_> = page.split("<h2>").skip(1).collect();
    assert!(sections[0].starts_with("Against spvopt") && !page.contains("NaN"));
    assert_eq!(sections[0].matches("<circle").count(), 3);
    assert_eq!(sections[1].matches(".spv</td>").count(), 3);
    assert!(sections[1].contains("a&amp;b.spv</td>"));

    bench(
        &sandbox,
        0,
        &format!("--ccp in --against '{PROGRAM}' --against-flags=-O --report lost.html"),
    );
    let page = String::from_utf8(sandbox.read("lost.html")).unwrap();
    assert_eq!(page.matches("<tr class=\"failed\">").count(), 3);
}

#[test]
fn a_stored_report_of_version_1_is_a_baseline() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.write("old.json", include_str!("fixtures/bench-1.json"));
    let report = bench(&sandbox, 0, "in --baseline old.json --tolerance 1e12");
    assert_eq!(report["baseline"]["modules"], 1);
}
