//! The C++ header against the flag table. `tests/clients` compiles and runs it.

use std::process::Command;

use spvopt::{Error, Optimizer, Validator};

use crate::sandbox::{Sandbox, has_tools};

const HEADERS: [&str; 3] = [
    include_str!("../include/spvopt/optimizer.hpp"),
    include_str!("../include/spvopt/options.hpp"),
    include_str!("../include/spvopt/passes.hpp"),
];

/// The string literals that start with a flag, without its dashes or its value.
fn names_in_headers() -> Vec<&'static str> {
    let literals = HEADERS.iter().flat_map(|header| header.split("\"--").skip(1));
    literals.filter_map(|rest| rest.split(['"', '=']).next()).filter(|n| !n.is_empty()).collect()
}

#[test]
fn the_header_names_only_flags_that_exist() {
    let is_unknown = |name: &&str| {
        let flag = format!("--{name}");
        let lacks = |error: Error| error.to_string().contains("no such flag");
        Optimizer::new().flag(&flag).is_err_and(lacks)
            && Validator::new().flags([flag]).is_err_and(lacks)
    };
    let unknown: Vec<_> = names_in_headers().into_iter().filter(is_unknown).collect();
    assert_eq!(unknown, [""; 0]);
}

#[test]
fn the_header_has_every_pass_that_spirv_opt_has_too() {
    if !has_tools() {
        return;
    }
    let help = Command::new("spirv-opt").arg("--help").output().unwrap().stdout;
    let help = String::from_utf8(help).unwrap();
    let theirs: Vec<_> = help.split(|c: char| c != '-' && !c.is_ascii_alphanumeric()).collect();
    let ours = String::from_utf8(Sandbox::new().succeed("--list-passes").stdout).unwrap();
    let shared: Vec<_> =
        ours.lines().filter(|name| theirs.contains(&&*format!("--{name}"))).collect();
    assert!(shared.contains(&"ccp"));

    let bound = names_in_headers();
    let missing: Vec<_> = shared.into_iter().filter(|name| !bound.contains(name)).collect();
    assert!(missing.is_empty(), "include/spvopt/passes.hpp lacks {missing:?}");
}
