//! Reports as JSON and as a page, and `spvopt report merge`.

use serde_json::json;

use crate::sandbox::{Sandbox, assert_says, module, optimized};

#[test]
fn the_json_report_describes_each_module() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.write("in/bad.spv", "text");
    sandbox.fail("batch -O in -o out --report new/r.json", "1 failed");

    let report = sandbox.json("new/r.json");
    assert_eq!([&report["format"], &report["version"]], [&json!("spvopt-report"), &json!(1)]);
    let [good, bad] = &report["modules"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(good["name"], "0.spv");
    assert_eq!(good["bytes_before"], module(0).len());
    assert_eq!(good["bytes_after"], optimized("-O", &module(0)).len());
    assert_eq!(good["instructions_before"], 20);
    assert!(good["microseconds"].as_u64().unwrap() > 0);
    assert_eq!(bad["status"], "failed");
    assert!(bad["error"].as_str().unwrap().starts_with("not a SPIR-V module"));

    sandbox.fail("batch -O in -o never --report r.txt", ".json or .html");
    sandbox.fail("batch -O in -o never --report in/0.spv/r.json", "r.json: ");
    assert!(!sandbox.path("never").exists());
}

#[test]
fn a_merge_notices_missing_repeated_and_foreign_reports() {
    let sandbox = Sandbox::with_modules(9);
    sandbox.succeed("batch -O in -o out --shard 1/3 --report 1.json");
    sandbox.succeed("batch --ccp in -o out --shard 3/3 --report 3.json");
    let output = sandbox.succeed("report merge 1.json 3.json");
    assert_says(&output, "shard 2/3 is missing");
    assert_says(&output, "differ in their flags");
    sandbox.fail("report merge 1.json 1.json", "is also in 1.json");

    sandbox.write("next.json", r#"{"format": "spvopt-report", "version": 2}"#);
    sandbox.fail("report merge next.json", "next.json: it is spvopt-report version 2");
    sandbox.write("cut.json", &sandbox.read("1.json")[..200]);
    sandbox.fail("report merge cut.json", "cut.json: not a JSON report");
}

#[cfg(unix)]
#[test]
fn the_page_shows_markup_as_text_and_sorts_and_filters_many_rows() {
    if !crate::sandbox::has_tools() {
        return;
    }
    const MARKUP: &str = "<!--<script></script><img src=x onerror=alert(1)>&amp;.spv";
    let sandbox = Sandbox::with_modules(1);
    sandbox.write(&format!("in/{MARKUP}"), "no module");
    sandbox.fail("batch -O in -o out --report r.json", "1 failed");
    let mut report = sandbox.json("r.json");
    let modules = report["modules"].as_array_mut().unwrap();
    for n in 0..2000 {
        let mut row = modules[0].clone();
        (row["name"], row["bytes_before"]) = (json!(format!("row{n}")), json!(n * 7 % 2000));
        modules.push(row);
    }
    sandbox.write("r.json", report.to_string());
    sandbox.succeed("report merge r.json -o r.html");

    assert_eq!(
        sandbox.browse("r.html", include_str!("fixtures/probe.js")),
        json!({
            "images": 0, "modules": "2,002", "bars": 12, "failure": MARKUP, "largest": "row857",
            "atFirst": ["1–100 of 2,002", "0.spv"],
            "bySize": ["1–100 of 2,002", "row857"],
            "nextPage": ["101–200 of 2,002", "row557"],
            "filtered": ["1–1 of 1", MARKUP],
            "failed": ["1–1 of 1", MARKUP],
        })
    );
}
