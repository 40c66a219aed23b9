//! The layers of DESIGN.md, held against the paths that the source uses.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The folders whose files must not use each other in a circle.
const WITHOUT_CIRCLES: [&str; 5] = ["batch", "bench", "capi", "interpret", "support"];

/// A module or an item, as its path from the crate's root.
type Name = Vec<String>;

/// The folders in the first column of the table, in reading order.
fn layers() -> Vec<&'static str> {
    let section = include_str!("../DESIGN.md").split("## Layers").nth(1).unwrap();
    let rows = section.split("\n## ").next().unwrap().lines().filter(|row| row.starts_with("| `"));
    rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2)).collect()
}

/// The code of each module, without comments and unit tests.
fn modules() -> BTreeMap<Name, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut modules = BTreeMap::new();
    for file in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let file_name = file.file_name().to_str().unwrap();
        if file_name.ends_with(".rs") && !file_name.ends_with("tests.rs") {
            let path = file.relative_path().with_extension("");
            let parts = path.iter().map(|part| part.to_str().unwrap().to_owned());
            let text = std::fs::read_to_string(file.path()).unwrap();
            let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            let code: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
            modules.insert(
                parts.filter(|part| part != "mod" && part != "lib").collect(),
                code.join(" "),
            );
        }
    }
    modules
}

/// Adds each path of the tree at the start of `code`, such as `a::{b, c::d}`, and returns the rest.
fn read_tree<'a>(code: &'a str, mut name: Name, found: &mut Vec<Name>) -> &'a str {
    if let Some(mut rest) = code.strip_prefix('{') {
        loop {
            rest = read_tree(rest.trim_start(), name.clone(), found);
            let end = rest.find([',', '}']).unwrap();
            let after = rest[end + 1..].trim_start();
            if rest[end..].starts_with('}') {
                return after;
            } else if let Some(after) = after.strip_prefix('}') {
                return after;
            }
            rest = after;
        }
    }
    let (word, rest) = code.split_at(code.find(|c| !is_in_word(c)).unwrap_or(code.len()));
    match word {
        "crate" => name.clear(),
        "super" => drop(name.pop()),
        "self" | "" => {}
        _ => name.push(word.to_owned()),
    }
    match rest.strip_prefix("::") {
        Some(rest) => read_tree(rest, name, found),
        None => {
            found.push(name);
            rest
        }
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// All that a module names of its own crate.
fn names_in(module: &Name, modules: &BTreeMap<Name, String>) -> Vec<Name> {
    let (code, mut found) = (&modules[module], Vec::new());
    for (at, _) in code.match_indices("::") {
        let before = code[..at].trim_end_matches(is_in_word);
        let word = &code[before.len()..at];
        let is_ours = ["crate", "super", "self"].contains(&word)
            || modules.contains_key(&[&module[..], &[word.to_owned()]].concat());
        if is_ours && !before.ends_with("::") {
            read_tree(&code[before.len()..], module.clone(), &mut found);
        }
    }
    found
}

/// The modules that each one uses. What the root exports is traced to its folder.
fn uses() -> BTreeMap<Name, BTreeSet<Name>> {
    let modules = modules();
    let exports = names_in(&Name::new(), &modules);
    let owner = |name: &Name| {
        let export = exports.iter().find(|export| export.last() == name.first());
        let is_folder = name.get(..1).is_some_and(|first| modules.contains_key(first));
        let name = export.filter(|_| !is_folder).unwrap_or(name);
        let mut prefixes = (0..=name.len()).rev().map(|length| name[..length].to_vec());
        prefixes.find(|prefix| modules.contains_key(prefix)).unwrap()
    };
    let used_by = |module: &Name| {
        names_in(module, &modules).iter().map(owner).filter(|used| used != module).collect()
    };
    modules.keys().map(|module| (module.clone(), used_by(module))).collect()
}

#[test]
fn each_layer_uses_only_those_before_it() {
    let layers = layers();
    let rank = |module: &Name| {
        let rank = layers.iter().position(|layer| *layer == module[0]);
        rank.unwrap_or_else(|| panic!("`{}` is not in the layers of DESIGN.md", module[0]))
    };
    for (module, used) in uses().iter().filter(|(module, _)| !module.is_empty()) {
        if module[0] != "main" {
            for other in used.iter().filter(|other| !other.is_empty()) {
                assert!(
                    rank(other) <= rank(module),
                    "{} uses {}",
                    module.join("::"),
                    other.join("::")
                );
            }
        }
    }
}

#[test]
fn only_the_binary_layer_sees_how_operands_are_packed() {
    let packed = ["ir", "packed"].map(str::to_owned).to_vec();
    let uses = uses();
    let users = uses.iter().filter(|(_, used)| used.contains(&packed));
    let mut layers: BTreeSet<_> = users.map(|(module, _)| &*module[0]).collect();
    layers.remove("ir");
    assert_eq!(layers, BTreeSet::from(["binary"]));
}

/// A pass that did would be left with handles to other instructions.
#[test]
fn only_the_driver_renumbers_locals() {
    let callers = modules().into_iter().filter(|(_, code)| code.contains(".compact_if_sparse("));
    assert_eq!(
        callers.map(|(module, _)| module.join("::")).collect::<Vec<_>>(),
        ["pipeline::phase"]
    );
}

#[test]
fn files_do_not_use_each_other_in_a_circle() {
    let mut uses = uses();
    uses.retain(|module, _| {
        module.first().is_some_and(|layer| WITHOUT_CIRCLES.contains(&&**layer))
    });
    assert!(uses.values().any(|used| used.iter().any(|other| uses.contains_key(other))));

    // A file that uses none of the others, or that none of them uses, is on no circle.
    while let Some(module) = uses.keys().find(|&module| {
        !uses[module].iter().any(|other| uses.contains_key(other))
            || !uses.values().any(|used| used.contains(module))
    }) {
        uses.remove(&module.clone());
    }
    let circle: Vec<_> = uses.keys().map(|module| module.join("::")).collect();
    assert!(circle.is_empty(), "these use each other: {circle:?}");
}
