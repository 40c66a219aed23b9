//! Each file in `tests/validate` is a valid module, with twins that differ from it in one line:
//!
//! ```text
//!    %sum = OpIAdd %uint %one %one
//! ;? %sum = OpIAdd %uint %one %half => must be an integer
//! ```
//!
//! A twin replaces the instruction above it, with nothing or with instructions parted by ` / `.
//! After `=>` comes `valid` or a part of the message, then perhaps `with` and flags. A line
//! `; flags: FLAGS` holds for the whole file. When the tests may use outside tools, spirv-val must
//! give the same verdict on each.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;
use std::process::{Command, Stdio};

use super::{Invalid, MAX_FAULTS, Options, faults, validate};
use crate::binary::{HEADER_WORDS, bytes_from_words};
use crate::text::{AssembleOptions, assemble};

fn assembled(source: &str) -> Vec<u32> {
    let options = AssembleOptions { preserve_numeric_ids: true, ..Default::default() };
    assemble(source, &options).unwrap_or_else(|error| panic!("{error} in\n{source}"))
}

/// The name and the text of each file whose path holds `SPVOPT_FILE`.
fn files() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/validate");
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: &Path| (path.display().to_string(), std::fs::read_to_string(path).unwrap());
    let mut files: Vec<_> = paths.map(|path| read(&path)).collect();
    files.retain(|(name, _)| name.contains(&std::env::var("SPVOPT_FILE").unwrap_or_default()));
    files.sort();
    files
}

fn options_for(flags: &[&str]) -> Options {
    let mut options = Options::default();
    flags.iter().for_each(|flag| options.apply(flag).unwrap());
    options
}

fn flags_of(source: &str) -> Vec<&str> {
    let lines = source.lines().filter_map(|line| line.strip_prefix("; flags:"));
    lines.flat_map(str::split_whitespace).collect()
}

fn spirv_val_accepts(words: &[u32], flags: &[&str]) -> bool {
    let mut command = Command::new("spirv-val");
    command
        .args(flags.iter().filter(|flag| **flag != "--full").flat_map(|flag| flag.split('=')))
        .arg("-")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut child = command.spawn().expect("spirv-val is on the path");
    child.stdin.take().unwrap().write_all(&bytes_from_words(words)).unwrap();
    child.wait().unwrap().success()
}

/// What is wrong with the verdict on `source`, if anything.
fn misjudgement(source: &str, expectation: &str) -> Option<String> {
    let (expected, added) =
        expectation.split_at(expectation.find(" with --").unwrap_or(expectation.len()));
    let mut flags = flags_of(source);
    flags.extend(added.split_whitespace().skip(1));
    let words = assembled(source);
    let verdict = validate(&words, &options_for(&flags));
    let said = verdict.as_ref().map_or_else(Invalid::to_string, |()| "valid".into());
    let asks_spirv_val =
        std::env::var_os("SPVOPT_TEST_TOOLS").is_some() && !flags.contains(&"--strict");
    if verdict.is_ok() != (expected == "valid") || !said.contains(expected) {
        Some(format!("expected `{expected}`, but got: {said}"))
    } else if faults(&words, &options_for(&flags), MAX_FAULTS).first() != verdict.as_ref().err() {
        Some(format!("going on after faults changes the first, which was: {said}"))
    } else if asks_spirv_val && spirv_val_accepts(&words, &flags) != verdict.is_ok() {
        Some(format!("spirv-val disagrees with: {said}"))
    } else {
        None
    }
}

#[test]
fn each_file_is_valid_and_each_twin_gets_its_verdict() {
    let mut failures = Vec::new();
    for (name, source) in files() {
        failures.extend(misjudgement(&source, "valid").map(|why| format!("{name}: {why}")));
        let lines: Vec<_> = source.lines().collect();
        let mut replaced = 0;
        for (index, line) in lines.iter().enumerate() {
            let Some(twin) = line.strip_prefix(";?") else {
                replaced = index;
                continue;
            };
            let (replacement, expectation) = twin.split_once(" => ").unwrap();
            let replacement = replacement.replace(" / ", "\n");
            let twin = [&lines[..replaced], &[&replacement], &lines[index..]].concat().join("\n");
            let failure = misjudgement(&twin, expectation.trim());
            failures.extend(failure.map(|why| format!("{name}:{}: {why}", index + 1)));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn damaged_modules_get_a_verdict_and_cut_ones_are_rejected() {
    let mut random = fastrand::Rng::with_seed(7);
    for (name, source) in files() {
        let original = assembled(&source);
        let options = Options { is_full: true, ..options_for(&flags_of(&source)) };
        for _ in 0..500 {
            let mut words = original.clone();
            let at = random.usize(..words.len());
            words[at] = match random.u8(..3) {
                0 => words[at] ^ 1 << random.u32(..32),
                1 => random.u32(..40),
                _ => words[at] & 0xffff_0000 | random.u32(..410),
            };
            for invalid in faults(&words, &options, MAX_FAULTS) {
                assert!(!invalid.to_string().is_empty());
            }
        }
        // A library needs no entry point, so its first part may be a whole module.
        if source.contains("OpCapability Linkage") {
            continue;
        }
        for len in HEADER_WORDS..original.len() {
            assert!(validate(&original[..len], &options).is_err(), "{name} cut at word {len}");
        }
    }
}

/// A compute shader whose entry block goes on with `code`.
fn shader(code: &str) -> Vec<u32> {
    assembled(&format!(
        "OpCapability Shader
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\"
         %void = OpTypeVoid
         %fn = OpTypeFunction %void
         %bool = OpTypeBool
         %true = OpConstantTrue %bool
         %main = OpFunction %void None %fn
         %entry = OpLabel
         {code}
         OpReturn
         OpFunctionEnd"
    ))
}

fn nested_selections(depth: usize) -> Vec<u32> {
    let mut code = String::new();
    for n in 0..depth {
        let branch = format!("OpBranchConditional %true %then{n} %join{n}");
        writeln!(code, "OpSelectionMerge %join{n} None\n{branch}\n%then{n} = OpLabel").unwrap();
    }
    (0..depth).rev().for_each(|n| writeln!(code, "OpBranch %join{n}\n%join{n} = OpLabel").unwrap());
    shader(&code)
}

#[test]
fn nesting_is_limited_to_1023() {
    assert_eq!(validate(&nested_selections(1023), &Options::default()), Ok(()));
    assert!(validate(&nested_selections(1024), &Options::default()).unwrap_err().is_limit());
}

#[test]
fn a_long_chain_of_blocks_needs_no_stack() {
    let mut code = String::new();
    (0..30_000).for_each(|n| writeln!(code, "OpBranch %b{n}\n%b{n} = OpLabel").unwrap());
    assert_eq!(validate(&shader(&code), &Options::default()), Ok(()));
}

#[test]
fn sparse_ids_are_valid_up_to_the_limit_on_the_bound() {
    let words =
        shader("%4000000000 = OpLogicalNot %bool %true\n%7 = OpLogicalNot %bool %4000000000");
    assert!(validate(&words, &Options::default()).unwrap_err().is_limit());
    let options = Options { max_id_bound: Some(u32::MAX), ..Default::default() };
    assert_eq!(validate(&words, &options), Ok(()));
}

#[test]
fn what_is_newer_than_the_grammar_is_told_apart_from_what_is_wrong() {
    let verdict = |code| validate(&shader(code), &Options::default()).unwrap_err();
    assert!(verdict("!0x00010fff").is_unknown());
    assert!(!verdict("OpKill").is_unknown());
}

#[test]
fn faults_are_found_in_instructions_and_in_control_flow_up_to_the_count() {
    let wrong: String = (0..3).map(|n| format!("%wrong{n} = OpFNegate %bool %true\n")).collect();
    let words = shader(&format!("{wrong} OpBranch %entry %unreached = OpLabel"));
    let found = faults(&words, &Options::default(), MAX_FAULTS);
    let said: Vec<_> = found.iter().map(|fault| fault.to_string().contains("OpFNegate")).collect();
    assert_eq!(said, [true, true, true, false]);
    assert_eq!(faults(&words, &Options::default(), 2), found[..2]);
}

#[test]
fn each_limit_can_be_moved() {
    let words = assembled(
        "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
         %void = OpTypeVoid %uint = OpTypeInt 32 0 %zero = OpConstant %uint 0
         %inner = OpTypeStruct %uint %uint %outer = OpTypeStruct %inner
         %private = OpTypePointer Private %outer %part = OpTypePointer Private %uint
         %local = OpTypePointer Function %uint %fn = OpTypeFunction %void %uint %uint
         %g = OpVariable %private Private %h = OpVariable %private Private
         %f = OpFunction %void None %fn %x = OpFunctionParameter %uint %y = OpFunctionParameter %uint
         %entry = OpLabel %v = OpVariable %local Function %w = OpVariable %local Function
         %chain = OpAccessChain %part %g %zero %zero
         OpSelectionMerge %end None OpSwitch %x %end 1 %case 2 %case
         %case = OpLabel OpSelectionMerge %join None OpSwitch %y %join 1 %deep
         %deep = OpLabel OpBranch %join %join = OpLabel OpBranch %end
         %end = OpLabel OpReturn OpFunctionEnd",
    );
    let limits = super::FLAGS.iter().map(|flag| flag.name);
    for name in limits.filter(|name| name.starts_with("--max-") && *name != "--max-id-bound") {
        let (enough, too_few) = (format!("{name}=2"), format!("{name}=1"));
        assert_eq!(validate(&words, &options_for(&[&enough])), Ok(()), "{name}");
        assert!(validate(&words, &options_for(&[&too_few])).is_err_and(|e| e.is_limit()), "{name}");
        // spirv-val 2026.4 lists this flag in its help, and refuses it.
        if std::env::var_os("SPVOPT_TEST_TOOLS").is_some() && name != "--max-struct-depth" {
            assert!(spirv_val_accepts(&words, &[&enough]), "{name}");
            assert!(!spirv_val_accepts(&words, &[&too_few]), "{name}");
        }
    }
}

#[test]
fn what_only_full_mode_can_read_is_kept_from_the_passes() {
    let words = assembled(include_str!("../../tests/validate/graphs.spvasm"));
    let options = options_for(&["--full"]);
    assert_eq!(validate(&words, &options), Ok(()));
    assert!(super::validate_for_passes(&words, &options).unwrap_err().is_unknown());
}
