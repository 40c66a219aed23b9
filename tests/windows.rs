//! What is different on Windows.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::process::{Command, Stdio};

use crate::sandbox::{PROGRAM, Sandbox, assert_says, expect_status, module, optimized};

const FILE_SHARE_READ: u32 = 1;

#[test]
fn drive_letters_backslashes_and_letter_case_lead_to_the_same_files() {
    let sandbox = Sandbox::new();
    sandbox.write("in/sub/A.spv", module(0));
    sandbox.write("in/debug/b.spv", module(1));
    let inputs = sandbox.path("in").display().to_string();
    let base = inputs.to_uppercase();
    sandbox.succeed(&format!(
        r"batch -O '{inputs}' --base '{base}' -o 'out\1' --exclude 'DEBUG\' --report r.json"
    ));
    assert_eq!(sandbox.names("out"), ["1/sub/A.spv"]);
    assert_eq!(sandbox.json("r.json")["modules"][0]["name"], "sub/A.spv");

    for output in ["IN", &base, &format!(r"\\?\{inputs}"), r"new\..\in."] {
        sandbox.fail(&format!("batch -O in -o '{output}'"), "would overwrite this input");
    }
    assert_eq!(sandbox.read("in/sub/A.spv"), module(0));
}

#[test]
fn new_outputs_that_differ_only_in_letter_case_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("one/sky.spv", module(0));
    sandbox.write("other/SKY.spv", module(1));
    sandbox.fail("batch one other -o out", "would be written there too");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_path_may_be_longer_than_260_characters() {
    let sandbox = Sandbox::with_modules(1);
    let folder = ["a folder with a long name"; 12].join("/");
    sandbox.succeed(&format!("batch -O in -o '{folder}'"));
    assert_eq!(sandbox.read(&format!("{folder}/0.spv")), optimized("-O", &module(0)));
}

#[test]
fn wildcards_are_expanded_in_inputs_and_nowhere_else() {
    let sandbox = Sandbox::new();
    for name in ["top.spv", "a/[1].SPV", "a/[1].bin", "b/1.spv", "b/two.spv"] {
        sandbox.write(name, module(0));
    }
    sandbox.succeed(r"batch '?\[1]*.spv' '*\two.spv' -o out --report 1.json");
    assert_eq!(sandbox.names("out"), ["[1].SPV", "two.spv"]);
    sandbox.succeed("batch b --include *.spv -o included --report 2.json --exclude t*");
    assert_eq!(sandbox.names("included"), ["1.spv"]);
    assert_says(&sandbox.succeed("report merge *.json"), "3 modules");
    sandbox.succeed("validate *.spv");
    sandbox.fail("validate *.frag", "*.frag: no file matches");
}

#[test]
fn an_output_that_another_program_holds_fails_alone_and_is_kept() {
    let sandbox = Sandbox::with_modules(2);
    sandbox.write("out/0.spv", "old");
    let path = sandbox.path("out/0.spv");
    let held = File::options().read(true).share_mode(FILE_SHARE_READ).open(path).unwrap();
    sandbox.fail("batch -O in -o out", "0.spv: another program has it open");
    assert_eq!(sandbox.names("out"), ["0.spv", "1.spv"]);
    assert_eq!(sandbox.read("out/0.spv"), b"old");

    // The failure that is told first shows that the run has begun.
    sandbox.write("in/large.spv", [0; 9000]);
    let mut run =
        sandbox.command("batch -O -j 1 in -o out").stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(run.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    drop(held);
    run.wait().unwrap();
    assert_eq!(sandbox.read("out/0.spv"), optimized("-O", &module(0)));
}

#[test]
fn a_read_only_output_is_named_as_such() {
    let sandbox = Sandbox::with_modules(1);
    let mut permissions = fs::metadata(sandbox.path("in/0.spv")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(sandbox.path("in/0.spv"), permissions).unwrap();
    sandbox.fail("batch -O in --in-place", "it is read-only");
    assert_eq!(sandbox.tree("in"), [("0.spv".into(), module(0))].into());
}

#[test]
fn standard_streams_are_binary() {
    let with_line_ends = module(u32::from_le_bytes(*b"\r\n\x1a\n"));
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("-O - -o -");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&with_line_ends).unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, optimized("-O", &with_line_ends));
}

#[test]
fn a_device_is_written_only_under_its_bare_name() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.succeed("-O in/0.spv -o NUL");
    // Since Windows 11 this is an ordinary file.
    let output = sandbox.command("in/0.spv -o aux.spv").output().unwrap();
    if output.status.success() {
        assert_eq!(sandbox.names("."), ["aux.spv", "in/0.spv"]);
    } else {
        assert_says(&output, "aux.spv: Windows reserves this name");
    }
}

#[test]
fn a_copy_takes_the_name_of_a_tool_in_any_letter_case() {
    let sandbox = Sandbox::with_modules(1);
    let copy = sandbox.path("SPIRV-Dis.EXE");
    fs::copy(PROGRAM, &copy).unwrap();
    let output =
        expect_status(0, Command::new(copy).arg(sandbox.path("in/0.spv")).output().unwrap());
    assert!(String::from_utf8(output.stdout).unwrap().contains("OpEntryPoint"));
}
