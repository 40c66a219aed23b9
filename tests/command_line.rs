//! `spvopt [FLAGS] IN -o OUT`, and how optimizer flags reach the optimizer.

use std::fs::File;

use serde_json::json;

use crate::sandbox::{SOURCE, Sandbox, module, optimized};
#[cfg(unix)]
use crate::sandbox::{assert_says, expect_status};

#[test]
fn a_module_goes_through_files_or_streams() {
    let sandbox = Sandbox::with_modules(1);
    let expected = optimized("-O", &module(0));
    for args in
        ["-O in/0.spv -o 'o ut'", "in/0.spv -j 1 -o 'o ut' -O", "-j2 -O -o 'o ut' -- in/0.spv"]
    {
        sandbox.write("o ut", "old");
        sandbox.succeed(args);
        assert_eq!(sandbox.read("o ut"), expected);
    }
    for args in ["-O - -o -", "-O -o -"] {
        let input = File::open(sandbox.path("in/0.spv")).unwrap();
        assert_eq!(sandbox.command(args).stdin(input).output().unwrap().stdout, expected);
    }
}

#[test]
fn assembly_gets_the_older_of_its_own_version_and_the_targets() {
    let sandbox = Sandbox::new();
    sandbox.write("stated.SpvAsm", SOURCE);
    sandbox.write("unstated.spvasm", SOURCE.replace("; Version: 1.0", ""));
    let minor = |file| sandbox.succeed(&format!("--target-env vulkan1.1 {file} -o -")).stdout[5];
    assert_eq!([minor("stated.SpvAsm"), minor("unstated.spvasm")], [0, 3]);
}

#[test]
fn a_failure_names_its_file_and_keeps_the_old_output() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.write("shader.frag", "#version 450");
    sandbox.write("out", "old");
    sandbox.fail("-O shader.frag -o out", "spvopt: shader.frag: not a SPIR-V module");
    sandbox.fail("-O absent.spv -o out", "spvopt: absent.spv: ");
    sandbox.fail("-O in/0.spv -o absent/out", "spvopt: absent/out: ");
    sandbox.fail("-O in/0.spv", "--output");
    sandbox.fail("in/0.spv -o out --target-env", "--target-env needs a value");
    assert_eq!(sandbox.read("out"), b"old");
}

#[test]
fn a_file_is_refused_where_a_folder_is_written() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.write("out", "old");
    sandbox.write("variants.json", "[]");
    for args in [
        "batch in -o out",
        "batch in -o elsewhere --report out/report.json",
        "specialize in/0.spv --variants variants.json -o out",
        "man -o out",
    ] {
        sandbox.fail(args, " out: it is a file, and the output must be a folder");
    }
    assert_eq!(sandbox.read("out"), b"old");
}

#[test]
fn flags_keep_their_order_through_config_files() {
    let sandbox = Sandbox::with_modules(1);
    let config = "\u{feff}# it's a comment\r\n\r\n--ccp\t--target-env 'vulkan1.2' # -Os\r\n";
    let utf16: Vec<_> = config.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [config.as_bytes(), &utf16, config.replace('\n', "").as_bytes()] {
        sandbox.write("cfg", bytes);
        sandbox.succeed("batch --skip-validation in -Oconfig=cfg -o out -O --report=r.json --ccp");
        assert_eq!(
            sandbox.json("r.json")["runs"][0]["flags"],
            json!(["--skip-validation", "--ccp", "--target-env=vulkan1.2", "-O", "--ccp"])
        );
    }
    sandbox.write("cfg", "-O\n-Oconfig=cfg");
    sandbox.fail("-Oconfig=cfg in/0.spv -o out.spv", "cfg: line 2: -Oconfig cannot be used");
    sandbox.fail("-Oconfig cfg in/0.spv -o out.spv", "-Oconfig needs =FILE");
}

#[test]
fn a_response_file_stands_for_any_arguments() {
    let sandbox = Sandbox::new();
    sandbox.write("my shaders/é.spv", module(0));
    let text = "\u{feff}batch -O # it's a comment\r\n\"my shaders\"\r\n";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, out) in [(text.as_bytes(), "narrow"), (&utf16, "wide")] {
        sandbox.write("args", bytes);
        sandbox.succeed(&format!("@args -o {out}"));
        assert_eq!(sandbox.read(&format!("{out}/é.spv")), optimized("-O", &module(0)));
    }
    sandbox.write("args", "-O\n\"open");
    sandbox.fail("@args", "args: line 2: a quote is not closed");
    sandbox.fail("@absent -o out", "@absent: ");
}

#[test]
fn a_name_that_starts_with_an_at_sign_is_still_a_name() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spv", module(0));
    sandbox.succeed("-O a.spv -o @a.spv");
    assert_eq!(sandbox.succeed("@a.spv -o -").stdout, optimized("-O", &module(0)));
}

#[test]
fn help_lists_the_optimizer_flags_once() {
    let sandbox = Sandbox::new();
    let help = |args| String::from_utf8(sandbox.succeed(args).stdout).unwrap();
    assert!(help("--help").contains("--merge-return"));
    for args in ["batch -h", "help batch", "specialize --help"] {
        assert!(help(args).contains("`spvopt --help` lists them"), "{args}");
        assert!(!help(args).contains("--merge-return"), "{args}");
    }
    assert!(!help("cache --help").contains("Optimizer flags"));
}

#[test]
fn a_mistyped_flag_gets_a_suggestion() {
    let sandbox = Sandbox::new();
    for (args, meant) in [
        ("--strip-debgu", "--strip-debug"),
        ("--target_env=vulkan1.3", "--target-env"),
        ("-O3", "-O"),
        ("batch --inplace", "--in-place"),
    ] {
        sandbox.fail(args, &format!("Did you mean {meant}?"));
    }
    for args in ["--nothing-like-it", "--ccp=1", "-x"] {
        assert!(!String::from_utf8(sandbox.fail(args, args).stderr).unwrap().contains("you mean"));
    }
}

#[test]
fn a_second_input_is_refused_by_name() {
    let sandbox = Sandbox::with_modules(2);
    for args in ["-O in/0.spv in/1.spv -o out", "in/0.spv -o out in/1.spv"] {
        sandbox.fail(args, r#""in/0.spv" and "in/1.spv" are two inputs"#);
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let sandbox = Sandbox::with_modules(1);
    for args in
        ["in/0.spv -o -", "-O --stats in/0.spv -o b", "--help", "batch in -o out --report -"]
    {
        let writer = std::io::pipe().unwrap().1;
        let mut command = sandbox.command(args);
        let status = command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(status.code(), Some(0), "{args}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_or_closed_standard_error_does_not_cost_the_output() {
    for redirection in ["2>/dev/full", "2>&-"] {
        let sandbox = Sandbox::with_modules(1);
        expect_status(0, sandbox.shell(&format!("spvopt -O --stats in/0.spv -o b {redirection}")));
        assert_eq!(sandbox.read("b"), optimized("-O", &module(0)));
    }
}

/// If the zeros were read, they would be refused as no module and as no text.
#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let sandbox = Sandbox::new();
    for (name, mebibytes) in [("a.spv", 256), ("a.spvasm", 1024)] {
        File::create(sandbox.path(name)).unwrap().set_len((mebibytes << 20) + 1).unwrap();
        let message = format!("{name}: it is larger than the limit of {mebibytes} MiB");
        for command in ["-o out", "dis", "validate", "bench", "specialize --list"] {
            sandbox.fail(&format!("{command} {name}"), &message);
        }
    }
    sandbox.fail("batch a.spv --in-place", "larger than the limit of 256 MiB");
}

#[cfg(target_os = "linux")]
#[test]
fn empty_entry_points_take_memory_in_proportion() {
    use std::io::Read;
    use std::process::Stdio;

    let sandbox = Sandbox::new();
    let size_and_peak = |count: usize| {
        let each = |text: &str| -> String {
            (0..count).map(|index| text.replace('#', &index.to_string())).collect()
        };
        let parts = [
            "OpCapability Shader  OpMemoryModel Logical GLSL450\n".to_owned(),
            each("OpEntryPoint GLCompute %f# \"main#\"\n"),
            each("OpExecutionMode %f# LocalSize 1 1 1\n"),
            "%void = OpTypeVoid  %fn = OpTypeFunction %void\n".to_owned(),
            each("%f# = OpFunction %void None %fn  %top# = OpLabel  OpReturn  OpFunctionEnd\n"),
        ];
        sandbox.write("a.spvasm", parts.concat());
        sandbox.succeed("asm a.spvasm -o a.spv");

        // The output is too long for a pipe, so the program is still there to be asked.
        let mut command = sandbox.command("-O a.spv -o -");
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        expect_status(0, child.wait_with_output().unwrap());
        let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
        (sandbox.read("a.spv").len(), 1024 * peak.unwrap().parse::<usize>().unwrap())
    };
    let ((small, least), (large, most)) = (size_and_peak(1000), size_and_peak(15_000));
    assert!(most - least < 20 * (large - small), "{large} bytes take {most}, and {small} {least}");
}

#[cfg(unix)]
#[test]
fn links_pipes_and_permissions_survive_as_outputs() {
    let sandbox = Sandbox::with_modules(1);
    let script = "set -e
        echo old > target; chmod 640 target; ln -s target link; ln -s later dangling; mkfifo pipe
        cat pipe > piped &
        for output in link dangling pipe; do spvopt in/0.spv -o $output; done
        wait
        test -L link -a -L dangling -a -p pipe
        ls -l target >&2
        printf before > appended; spvopt in/0.spv -o /dev/fd/1 >> appended";
    assert_says(&expect_status(0, sandbox.shell(script)), "-rw-r-----");
    for file in ["target", "later", "piped"] {
        assert_eq!(sandbox.read(file), module(0));
    }
    assert_eq!(sandbox.read("appended"), [&b"before"[..], &module(0)].concat());
}

#[cfg(unix)]
#[test]
fn under_the_name_spirv_opt_there_are_no_subcommands() {
    let sandbox = Sandbox::new();
    sandbox.write("batch", module(7));
    std::os::unix::fs::symlink(crate::sandbox::PROGRAM, sandbox.path("spirv-opt")).unwrap();
    let output = expect_status(0, sandbox.shell("./spirv-opt batch -O -o -"));
    assert_eq!(output.stdout, optimized("-O", &module(7)));
    expect_status(1, sandbox.shell("./spirv-opt batch batch -o -"));
}
