//! No command replaces an input, or one result with another, unless it was asked to.

use std::fs;
use std::os::unix::fs::symlink;

use crate::sandbox::{SOURCE, Sandbox, assert_says, expect_status, module, optimized};

/// Makes the links of `setup`, and expects a refusal that leaves every file as it was.
#[track_caller]
fn assert_refused(setup: &str, args: &str, message: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("src/a.spv", module(1));
    sandbox.write("src/sub/b.spv", module(2));
    sandbox.write("text.spvasm", SOURCE);
    sandbox.write("v.json", r#"[{"name": "a"}, {"name": "b"}]"#);
    expect_status(0, sandbox.shell(&format!("set -e; mkdir out; {setup}")));
    let before = sandbox.tree(".");
    sandbox.fail(args, message);
    assert_eq!(sandbox.tree("."), before, "{args}");
}

#[test]
fn an_output_that_leads_to_an_input_is_refused() {
    let to_a = "ln -s ../src/a.spv out/a.spv";
    let report = "spvopt batch src -o done --report r.json; ln -s r.json link.json";
    for (setup, args) in [
        (to_a, "batch -O src -o out"),
        (to_a, "batch -O out -o src"),
        ("ln -s ../src/sub out/sub", "batch -O src -o out"),
        ("ln -s ../src/sub/b.spv out/a.spv", "batch -O src -o out --shard 1/9"),
        ("ln -s ../src/sub/b.spv out/a.spv", "batch -O src -o out --exclude sub"),
        ("", "batch -O src/a.spv -o src/new/.."),
        ("ln -s src alias", "batch -O src -o new/../alias"),
        ("ln -s src/a.spv r.json", "batch -O src -o out --report r.json"),
        ("echo src > list.json", "batch --files-from list.json -o out --report list.json"),
        ("", "specialize src/a.spv --variants v.json -o src"),
        ("ln -s ../v.json out/b.spv", "specialize src/a.spv --variants v.json -o out"),
        (to_a, "specialize src/a.spv -o out/a.spv"),
        (to_a, "pipeline src/a.spv -o out"),
        (to_a, "pipeline out/a.spv -o src"),
        ("", "pipeline src/a.spv -o src/new/.."),
        ("ln -s src/a.spv r.html", "bench src --report r.html"),
        (report, "report merge r.json -o link.json"),
        (report, "bench src --baseline r.json --save link.json"),
        (to_a, "-O src/a.spv -o out/a.spv"),
        (to_a, "dis src/a.spv -o out/a.spv"),
        ("ln -s text.spvasm out.spv", "asm text.spvasm"),
    ] {
        assert_refused(setup, args, "would overwrite this input");
    }
}

#[test]
fn an_earlier_result_that_is_left_out_may_be_replaced() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.write("out/0.spv", module(7));
    sandbox.succeed("batch -O in/0.spv out/0.spv --exclude out -o out");
    assert_eq!(sandbox.read("out/0.spv"), optimized("-O", &module(0)));
}

#[test]
fn two_outputs_that_lead_to_one_file_are_refused() {
    let both = "ln -s ../one out/a.spv; ln -s ../one out/b.spv";
    for (setup, args) in [
        (both, "batch src/a.spv src/sub/b.spv -o out"),
        (&format!("{both}; echo old > one"), "batch src/a.spv src/sub/b.spv -o out"),
        (both, "specialize src/a.spv --variants v.json -o out"),
        (both, "pipeline src/a.spv src/sub/b.spv -o out"),
        ("ln -s out/a.spv r.json", "batch src -o out --report r.json"),
        ("ln -s src/a.spv r.json", "batch src --in-place --report r.json"),
        ("ln -s r.json r.html", "bench src --report r.json --report r.html"),
    ] {
        assert_refused(setup, args, "would be written there too");
    }
}

#[test]
fn an_input_that_is_named_as_the_output_is_replaced() {
    let sandbox = Sandbox::with_modules(3);
    symlink("in/2.spv", sandbox.path("link")).unwrap();
    for args in ["in/0.spv -o in/0.spv", "in/1.spv -o in/../in/1.spv", "link -o ./link"] {
        sandbox.succeed(&format!("-O {args}"));
    }
    for seed in 0..3 {
        assert_eq!(sandbox.read(&format!("in/{seed}.spv")), optimized("-O", &module(seed)));
    }
}

#[test]
fn a_pipeline_warns_when_it_replaces_its_stages() {
    let sandbox = Sandbox::new();
    sandbox.write("vertex.spvasm", include_str!("clients/vertex.spvasm"));
    sandbox.write("fragment.spvasm", include_str!("clients/fragment.spvasm"));
    sandbox.succeed("batch vertex.spvasm fragment.spvasm -o stages");
    let pipeline =
        |to| sandbox.succeed(&format!("pipeline stages/vertex.spv stages/fragment.spv -o {to}"));
    assert!(pipeline("out").stderr.is_empty());
    assert_says(&pipeline("./stages/"), "stages that work only together");
    assert_eq!(sandbox.tree("stages"), sandbox.tree("out"));
}

#[test]
fn hard_links_and_devices_lose_nothing_and_are_written() {
    let sandbox = Sandbox::with_modules(4);
    let links = "mkdir out; ln in/0.spv out; ln in/0.spv out/1.spv
                 ln -s /dev/null out/2.spv; ln -s /dev/null out/3.spv";
    expect_status(0, sandbox.shell(links));
    sandbox.succeed("batch -O in -o out");
    assert_eq!(sandbox.read("in/0.spv"), module(0));
    assert_eq!(sandbox.read("out/1.spv"), optimized("-O", &module(1)));
}

const FOLDERS: [&str; 6] = ["in", "in/sub", "out", "out/sub", "else", "else/sub"];
const FILES: [&str; 2] = ["a.spv", "b.spv"];

/// Each folder and file is real, missing, or a link to another, which may dangle or loop.
fn random_tree(random: &mut fastrand::Rng) -> Sandbox {
    let sandbox = Sandbox::new();
    // A place below a dangling link cannot be made, and one below another link may be taken.
    for folder in FOLDERS.map(|folder| sandbox.path(folder)) {
        match random.u8(..8) {
            0 => {}
            1 | 2 => drop(symlink(sandbox.path(random.choice(FOLDERS).unwrap()), folder)),
            _ => drop(fs::create_dir(folder)),
        }
    }
    for file in FOLDERS.iter().flat_map(|folder| FILES.map(|file| sandbox.path(folder).join(file)))
    {
        let target = sandbox.path(random.choice(FOLDERS).unwrap());
        let target = target.join(random.choice(FILES).unwrap());
        match random.u8(..8) {
            _ if file.symlink_metadata().is_ok() => {}
            0 => {}
            1 | 2 => drop(symlink(target, file)),
            3 => drop(fs::hard_link(target, file)),
            _ => drop(fs::write(file, module(random.u32(..)))),
        }
    }
    sandbox
}

#[test]
fn in_random_trees_of_links_no_input_changes_and_no_result_is_lost() {
    let (mut done, mut refused) = (0, 0);
    for seed in 0..100 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let sandbox = random_tree(random);
        let output = random.choice(["out", "out/new/..", "new/../out", "out/sub/.."]).unwrap();
        // An output folder inside the input is not searched.
        let real = |name: &str| sandbox.path(name).canonicalize().ok();
        let is_output = |name| [output, "out"].iter().any(|output| real(output) == real(name));
        let names = ["a.spv", "b.spv", "sub/a.spv", "sub/b.spv"];
        let names = &names[..if is_output("in/sub") { 2 } else { 4 }];
        let read = |folder: &str, name| fs::read(sandbox.path(folder).join(name)).ok();
        let before: Vec<_> = names.iter().filter_map(|&it| Some((it, read("in", it)?))).collect();

        let run = sandbox.command(&format!("batch -O -j 1 in -o {output}")).output().unwrap();

        for (name, original) in &before {
            assert_eq!(read("in", name).as_ref(), Some(original), "seed {seed}: in/{name}");
            // A link to an enclosing folder is not searched either.
            let is_searched = !name.starts_with("sub") || real("in/sub") != real("in");
            if run.status.success() && is_searched {
                let result = Some(optimized("-O", original));
                assert_eq!(read(output, name), result, "seed {seed}: {output}/{name}");
            }
        }
        done += usize::from(run.status.success() && !before.is_empty());
        refused += usize::from(String::from_utf8_lossy(&run.stderr).contains(" would "));
    }
    assert!(done >= 10 && refused >= 10, "{done} runs were done and {refused} refused");
}
