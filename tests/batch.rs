//! `spvopt batch` on files and folders.

use std::fs::{self, File};
use std::time::SystemTime;

use crate::sandbox::{SOURCE, Sandbox, assert_says, expect_status, module, optimized};

#[test]
fn modules_are_known_by_their_magic_number_and_keep_their_paths() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a b/deep.bin", module(1));
    sandbox.write("in/top.SPV", module(2));
    sandbox.write("else/where/named", module(3));
    sandbox.write("text.spvasm", SOURCE);
    sandbox.write("in/notes/README", "no module");
    sandbox.write("more/notes/README", "nor this");

    let output = sandbox.succeed("batch -O in more else/where/named text.spvasm -o out");

    assert_says(&output, "4 modules");
    assert_says(&output, "2 files skipped");
    assert_eq!(sandbox.names("out"), ["a b/deep.bin", "named", "text.spv", "top.SPV"]);
    assert_eq!(sandbox.read("out/a b/deep.bin"), optimized("-O", &module(1)));
    assert!(!sandbox.path("out/notes").exists());
}

#[test]
fn what_fails_is_named_and_copied_and_the_rest_is_done() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.write("in/cut.spv", &module(1)[..50]);
    sandbox.write("in/empty.spv", "");
    sandbox.write("named.txt", "text");

    let output = sandbox.fail("batch -O in named.txt absent.spv -o out", "4 failed");

    for name in ["cut.spv: ", "empty.spv: ", "named.txt: not a SPIR-V module", "absent.spv: "] {
        assert_says(&output, name);
    }
    assert_eq!(sandbox.names("out"), ["0.spv", "cut.spv", "empty.spv", "named.txt"]);
    assert_eq!(sandbox.read("out/cut.spv"), module(1)[..50]);
    assert_eq!(sandbox.read("out/0.spv"), optimized("-O", &module(0)));
}

#[test]
fn a_plan_that_would_lose_a_file_is_refused_before_any_work() {
    let sandbox = Sandbox::with_modules(2);
    sandbox.write("other/1.spv", module(5));
    sandbox.write("nested/0.spv/inner.spv", module(6));
    sandbox.fail("batch -O in other -o out", "would both write");
    sandbox.fail("batch -O in nested -o out --shard 1/9", "would both write");
    assert!(!sandbox.path("out").exists());
    sandbox.fail("batch -O in -o in/.", "use --in-place");
    sandbox.fail("batch -O in/0.spv -o in", "use --in-place");
    assert_eq!(sandbox.read("in/0.spv"), module(0));

    sandbox.succeed("batch -O in other ./in/0.spv --base . -o out");
    assert_eq!(sandbox.names("out"), ["in/0.spv", "in/1.spv", "other/1.spv"]);
    sandbox.fail("batch -O in/../other --base in -o out", "not inside --base");
}

#[test]
fn an_output_folder_and_a_cache_inside_the_input_are_not_read() {
    let sandbox = Sandbox::with_modules(2);
    for _ in 0..2 {
        sandbox.succeed("batch -O in -o ./in/out --cache in/cache");
        assert_eq!(sandbox.names("in/out"), [".spvopt-outputs.json", "0.spv", "1.spv"]);
    }
}

#[test]
fn an_original_in_an_output_folder_inside_the_input_is_not_replaced() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.write("in/sub/1.spv", module(7));
    sandbox.succeed("batch -O in -o in/sub");
    fs::remove_file(sandbox.path("in/sub/.spvopt-outputs.json")).unwrap();
    sandbox.succeed("batch -O in -o in/sub");
    sandbox.write("in/0.spv", module(8));
    sandbox.succeed("batch -O in -o in/sub");
    assert_eq!(sandbox.read("in/sub/0.spv"), optimized("-O", &module(8)));

    sandbox.write("in/1.spv", module(1));
    let before = sandbox.tree("in");
    for args in ["in -o in/sub", "./in -o in/./sub/ --shard 1/9"] {
        sandbox.fail(&format!("batch -O {args}"), "1.spv: an output would overwrite this input");
    }
    assert_eq!(sandbox.tree("in"), before);

    sandbox.succeed("batch -O in -o in/sub --exclude sub");
    assert_eq!(sandbox.read("in/sub/1.spv"), optimized("-O", &module(1)));
}

#[test]
fn version_1_of_the_list_of_outputs_is_read() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a/b.spv", module(0));
    sandbox.write("in/out/a/b.spv", module(1));
    let list = r#"{"format": "spvopt-outputs", "version": 1, "names": ["a/b.spv"]}"#;
    sandbox.write("in/out/.spvopt-outputs.json", &list[..20]);
    sandbox.fail("batch in -o in/out", ".spvopt-outputs.json: not a list of spvopt's outputs");
    sandbox.write("in/out/.spvopt-outputs.json", list);
    sandbox.succeed("batch in -o in/out");
    assert_eq!(sandbox.read("in/out/a/b.spv"), module(0));
}

#[test]
fn in_place_replaces_each_input_once() {
    let sandbox = Sandbox::with_modules(2);
    sandbox.write("in/.spvopt-killed.tmp", &module(1)[..40]);
    assert_says(&sandbox.succeed("batch -O in in/1.spv --in-place"), "2 modules");
    assert_eq!(sandbox.names("in"), ["0.spv", "1.spv"]);
    assert_eq!(sandbox.read("in/1.spv"), optimized("-O", &module(1)));
}

#[test]
fn lists_and_globs_choose_the_inputs() {
    let sandbox = Sandbox::new();
    for name in ["a.frag.spv", "b c.vert.spv", "sub/d.frag.spv", "sub/debug/e.frag.spv"] {
        sandbox.write(&format!("in/{name}"), module(0));
    }
    sandbox.succeed("batch in -o globbed --include '*.frag.spv' --exclude debug/");
    assert_eq!(sandbox.names("globbed"), ["a.frag.spv", "sub/d.frag.spv"]);

    sandbox.write("list", "\u{feff}in/b c.vert.spv \r\n\r\nin/sub/d.frag.spv\0in/a.frag.spv");
    let mut command = sandbox.command("batch --files-from - -o listed --exclude a.*");
    expect_status(0, command.stdin(File::open(sandbox.path("list")).unwrap()).output().unwrap());
    assert_eq!(sandbox.names("listed"), ["b c.vert.spv", "d.frag.spv"]);
}

#[test]
fn equal_modules_are_optimized_once_at_any_thread_count() {
    let sandbox = Sandbox::new();
    (0..40).for_each(|n| sandbox.write(&format!("in/{n}.spv"), module(n % 4)));
    for jobs in [1, 2, 8] {
        let output = sandbox.succeed(&format!("batch -O in -o out{jobs} -j {jobs}"));
        assert_says(&output, "36 equal to another");
        assert_eq!(sandbox.tree(&format!("out{jobs}")), sandbox.tree("out1"));
    }
    assert_eq!(sandbox.read("out8/38.spv"), optimized("-O", &module(2)));
}

#[test]
fn the_largest_module_starts_first() {
    let sandbox = Sandbox::new();
    for (name, size) in [("a", 1), ("b", 3), ("c", 2)] {
        sandbox.write(&format!("{name}.spv"), vec![0; size]);
    }
    let said = sandbox.fail("batch -q -j 1 a.spv b.spv c.spv -o out", "").stderr;
    let initials =
        str::from_utf8(&said).unwrap().lines().map(|line| &line["spvopt: ".len()..][..1]);
    assert_eq!(initials.collect::<String>(), "bca");
}

#[test]
fn only_outputs_that_are_wrong_are_written() {
    let sandbox = Sandbox::with_modules(2);
    sandbox.write("in/a.foz", include_bytes!("fixtures/deflate.foz"));
    sandbox.succeed("batch -O in -o out");
    let clean = sandbox.tree("out");
    sandbox.write("out/1.spv", &clean["0.spv"]);
    let files = ["out/0.spv", "out/1.spv", "out/a.foz"].map(|name| sandbox.path(name));
    for file in &files {
        let file = File::options().write(true).open(file).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }

    sandbox.succeed("batch -O in -o out");

    let is_old = |file| fs::metadata(file).unwrap().modified().unwrap() == SystemTime::UNIX_EPOCH;
    assert_eq!(files.map(is_old), [true, false, true]);
    assert_eq!(sandbox.tree("out"), clean);
}

#[test]
fn shards_together_give_the_files_and_totals_of_one_run() {
    let sandbox = Sandbox::with_modules(40);
    sandbox.write("in/README", "skipped by one shard");
    sandbox.succeed("batch -O in -o whole --report whole.json");
    for i in 1..=4 {
        sandbox.succeed(&format!("batch -O in -o parts --shard {i}/4 --report {i}.json"));
        assert_ne!(sandbox.json(&format!("{i}.json"))["totals"]["modules"], 0);
    }
    sandbox.succeed("report merge 1.json 2.json 3.json 4.json -o merged.json");
    assert_eq!(sandbox.tree("parts"), sandbox.tree("whole"));
    assert_eq!(sandbox.json("merged.json")["totals"], sandbox.json("whole.json")["totals"]);
}

#[cfg(unix)]
mod unix {
    use std::io::{BufRead, BufReader};
    use std::os::unix::process::ExitStatusExt;
    use std::process::Stdio;

    use super::*;

    #[test]
    fn links_are_followed_and_loops_are_not() {
        let sandbox = Sandbox::with_modules(1);
        sandbox.write("else/1.spv", module(1));
        let links = "ln -s ../else in/linked; ln -s . in/loop; ln -s none in/idle; mkfifo in/pipe";
        expect_status(0, sandbox.shell(links));
        sandbox.succeed("batch in -o out");
        assert_eq!(sandbox.names("out"), ["0.spv", "linked/1.spv"]);
        sandbox.shell("ln -s none in/dangling.spv");
        sandbox.fail("batch in -o out", "dangling.spv: ");
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_list_from_find_is_taken_byte_for_byte() {
        let sandbox = Sandbox::new();
        sandbox.write("module", module(0));
        let script = r#"set -e; mkdir in
            for name in 'two\nlines' 'space ' '\351t\351' 'return\r'; do
                cp module "in/$(printf "$name")"
            done
            find in -type f -print0 | spvopt batch --files-from - -o out
            diff -r in out
            printf 'in/\351t\351\n' | spvopt batch --files-from - -o lines"#;
        assert_says(&expect_status(0, sandbox.shell(script)), "4 modules");
    }

    #[test]
    fn verify_finds_the_modules_that_batch_does() {
        let sandbox = Sandbox::with_modules(1);
        sandbox.write("in/bare", module(1));
        expect_status(0, sandbox.shell("ln -s . in/loop; ln -s none in/idle"));
        sandbox.succeed("batch -O in -o in/out --cache in/cache");
        let printed = String::from_utf8(sandbox.succeed("verify in in/out").stdout).unwrap();
        assert!(printed.ends_with("2 same, 0 different, 0 inconclusive, 0 failed\n"), "{printed}");
    }

    #[test]
    fn a_write_that_fails_keeps_the_old_output_and_leaves_no_temporary_file() {
        let sandbox = Sandbox::with_modules(1);
        sandbox.write("in/a.foz", include_bytes!("fixtures/plain.foz"));
        sandbox.write("out/0.spv", "old");
        let output = sandbox.shell("trap '' XFSZ; ulimit -f 0; spvopt batch -O in -o out");
        assert_says(&output, "cannot write out/0.spv");
        assert_says(&expect_status(1, output), "cannot write out/a.foz");
        assert_eq!(sandbox.tree("out"), [("0.spv".into(), b"old".into())].into());
    }

    /// The run is held at its first output, a pipe, until the signal has been sent.
    #[test]
    fn an_interrupted_run_reports_what_it_did_and_a_rerun_finishes() {
        let sandbox = Sandbox::with_modules(3);
        sandbox.write("in/first.spv", [0; 9000]);
        sandbox.write("in/held.spv", [module(9), vec![0; 4]].concat());
        sandbox.shell("mkdir out; mkfifo out/held.spv");
        let mut command = sandbox.command("batch -O -j 1 in -o out --report r.json");
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(said.next().unwrap().unwrap().contains("first.spv"));

        // Opened for writing too, so that this does not block if the run never gets to it.
        sandbox.shell(&format!("kill -INT {}", child.id()));
        let _reader = File::options().read(true).write(true).open(sandbox.path("out/held.spv"));

        assert_eq!(child.wait().unwrap().signal(), Some(2));
        assert_eq!(sandbox.json("r.json")["runs"][0]["interrupted"], true);
        assert_eq!(sandbox.names("out"), ["first.spv"]);
        sandbox.succeed("batch -O in -o out --include '?.spv'");
        assert_eq!(sandbox.names("out"), ["0.spv", "1.spv", "2.spv", "first.spv"]);
    }

    /// The size limit kills the program in the middle of a write, with no chance to clean up.
    #[test]
    fn a_rerun_removes_what_a_killed_run_left() {
        let sandbox = Sandbox::with_modules(2);
        sandbox.write("in/sub/a.foz", include_bytes!("fixtures/plain.foz"));
        sandbox.succeed("batch -O in -o clean");
        sandbox.shell("ulimit -c 0; ulimit -f 1; spvopt batch -O in -o out");
        assert!(matches!(&sandbox.names("out")[..], [left] if left.starts_with("sub/.spvopt-")));

        sandbox.succeed("batch -O in -o out");
        assert_eq!(sandbox.tree("out"), sandbox.tree("clean"));
    }

    /// Runs the block of the manual itself, with `:`, the local machine, as the only host.
    #[test]
    fn the_documented_recipe_for_gnu_parallel_works() {
        if !crate::sandbox::has_tools() {
            return;
        }
        let manual = include_str!("../docs/batch.md");
        let recipe = manual.split("```").find(|block| block.contains("--sshloginfile")).unwrap();
        let sandbox = Sandbox::new();
        (0..30).for_each(|n| sandbox.write(&format!("shaders/{n}.spv"), module(n)));
        sandbox.write("hosts", "4/:\n");

        let script = format!("set -e; export PARALLEL_HOME=.; {}", recipe.trim_start_matches("sh"));
        assert_says(&expect_status(0, sandbox.shell(&script)), "30 modules");

        sandbox.succeed("batch -O shaders -o whole");
        assert_eq!(sandbox.tree("optimized"), sandbox.tree("whole"));
        assert!(sandbox.path("report.html").exists());
    }
}
