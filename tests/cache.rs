//! `spvopt batch --cache` and `spvopt cache`.

use std::fs;
use std::process::Stdio;

use crate::sandbox::{Sandbox, assert_says, expect_status, module};

/// Runs into a new folder, checks it against a run with no cache, and counts the hits.
fn hits(sandbox: &Sandbox, flags: &str, options: &str) -> u64 {
    for folder in ["out", "plain"] {
        fs::remove_dir_all(sandbox.path(folder)).ok();
    }
    sandbox.succeed(&format!("batch {flags} in -o plain"));
    sandbox.succeed(&format!("batch {flags} {options} in -o out --cache c --report r.json"));
    assert_eq!(sandbox.tree("out"), sandbox.tree("plain"));
    sandbox.json("r.json")["totals"]["cached"].as_u64().unwrap()
}

#[test]
fn results_are_keyed_by_content_and_flags_but_not_by_threads() {
    let sandbox = Sandbox::with_modules(3);
    assert_eq!(hits(&sandbox, "-O", "-j 1"), 0);
    assert_eq!(hits(&sandbox, "-O", "-j 2"), 3);
    assert_eq!(hits(&sandbox, "--ccp", ""), 0);
    assert_eq!(hits(&sandbox, "-O --target-env=vulkan1.1", ""), 0);
    sandbox.write("in/0.spv", module(99));
    assert_eq!(hits(&sandbox, "-O", ""), 2);
}

#[test]
fn damage_is_noticed_and_repaired() {
    let sandbox = Sandbox::with_modules(4);
    hits(&sandbox, "-O", "");
    let entries: Vec<_> = sandbox.tree("c").into_iter().collect();
    let name = |index: usize| format!("c/{}", entries[index].0);
    sandbox.write(&name(0), &entries[0].1[..30]);
    sandbox.write(&name(1), &entries[3].1);
    fs::remove_file(sandbox.path(&name(2))).unwrap();
    fs::create_dir(sandbox.path(&name(2))).unwrap();

    assert_eq!(hits(&sandbox, "-O", ""), 1);
    assert!(sandbox.json("r.json")["warnings"][0].as_str().unwrap().contains("damaged"));
    assert_eq!(hits(&sandbox, "-O", ""), 4);

    fs::remove_dir_all(sandbox.path("c")).unwrap();
    sandbox.write("c/results-v1", "a file in place of the store");
    assert_eq!([hits(&sandbox, "-O", ""), hits(&sandbox, "-O", "")], [0, 4]);
}

#[test]
fn processes_share_a_cache_and_an_output_folder() {
    let sandbox = Sandbox::with_modules(60);
    let start =
        |_| sandbox.command("batch -q -O in -o shared --cache c").stderr(Stdio::piped()).spawn();
    for child in [0; 4].map(start) {
        let said = expect_status(0, child.unwrap().wait_with_output().unwrap()).stderr;
        assert_eq!(String::from_utf8_lossy(&said), "");
    }
    assert_eq!(hits(&sandbox, "-O", ""), 60);
    assert_eq!(sandbox.tree("shared"), sandbox.tree("plain"));
}

/// The size limit kills the program in the middle of its first write, which is that of an entry.
#[cfg(unix)]
#[test]
fn an_unfinished_entry_is_neither_damage_nor_an_entry() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.shell("ulimit -c 0; ulimit -f 0; spvopt batch -O in -o out --cache c");
    assert_eq!(sandbox.names("c").len(), 1);
    assert!(sandbox.succeed("cache stats c").stdout.starts_with(b"entries: 0"));

    assert_eq!(hits(&sandbox, "-O", ""), 0);
    assert_eq!(sandbox.json("r.json")["warnings"], serde_json::json!([]));
    assert_eq!(sandbox.names("c").len(), 1);
}

#[test]
fn the_limit_holds_and_clear_removes_only_results() {
    let sandbox = Sandbox::with_modules(30);
    hits(&sandbox, "-O", "--cache-limit 2kB");
    let sizes: Vec<_> = sandbox.tree("c").values().map(Vec::len).collect();
    let bytes: usize = sizes.iter().sum();
    assert!((1500..=2000).contains(&bytes), "{bytes}");
    let stats = String::from_utf8(sandbox.succeed("cache stats c").stdout).unwrap();
    assert!(stats.starts_with(&format!("entries: {}\nbytes: {bytes} ", sizes.len())), "{stats}");

    sandbox.write("c/mine.txt", "not the cache's");
    sandbox.succeed("cache clear --cache c");
    assert_eq!(sandbox.names("c"), ["mine.txt"]);
    assert_says(&sandbox.fail("cache stats absent", ""), "absent: ");
    sandbox.fail("batch in -o out --cache in/0.spv", "a cache must be a folder");
}
