//! Makes a whole module of the body of a compute or fragment shader.

use std::collections::HashSet;

const PRELUDE: &str = include_str!("prelude.spvasm");

/// The parts of a module, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Capability,
    Extension,
    Import,
    MemoryModel,
    EntryPoint,
    Mode,
    String,
    Name,
    Decoration,
    Declaration,
    MainStart,
    Variable,
    Body,
    MainEnd,
    Function,
}

fn part_of(line: &str) -> Part {
    let op = line.split_whitespace().find_map(|word| word.strip_prefix("Op")).unwrap_or_default();
    let starts_with_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| op.starts_with(prefix));
    match op {
        "Capability" => Part::Capability,
        "Extension" => Part::Extension,
        "ExtInstImport" => Part::Import,
        "MemoryModel" => Part::MemoryModel,
        "ExecutionMode" | "ExecutionModeId" => Part::Mode,
        "String" | "Source" => Part::String,
        "Name" | "MemberName" => Part::Name,
        "Variable" if line.split_whitespace().nth(4) == Some("Function") => Part::Variable,
        "ExtInst" | "ExtInstWithForwardRefsKHR" if is_debug_declaration(line) => Part::Declaration,
        _ if starts_with_any(&["Decorate", "MemberDecorate"]) => Part::Decoration,
        _ if starts_with_any(&["Type", "Constant", "SpecConstant", "Undef", "Variable"]) => {
            Part::Declaration
        }
        _ => Part::Body,
    }
}

fn is_debug_declaration(line: &str) -> bool {
    const IN_FUNCTIONS: &str =
        "Scope NoScope Line NoLine Declare Value FunctionDefinition Printf Break";
    let name = line.split_whitespace().nth(5).and_then(|word| word.strip_prefix("Debug"));
    name.is_some_and(|name| !IN_FUNCTIONS.split(' ').any(|other| other == name))
}

fn code_lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(';'))
}

fn ids(line: &str) -> impl Iterator<Item = &str> {
    line.split_whitespace().filter(|word| word.starts_with('%'))
}

fn result(line: &str) -> Option<&str> {
    line.split_once(" = ").map(|(id, _)| id.trim())
}

/// The lines of the prelude that a snippet needs, and does not define itself.
fn needed_prelude(snippet: &str) -> Vec<&'static str> {
    let own: HashSet<&str> = code_lines(snippet).filter_map(result).collect();
    let mut needed: HashSet<&str> =
        code_lines(snippet).flat_map(ids).chain(["%main", "%fn"]).collect();
    let mut kept = Vec::new();
    for line in code_lines(PRELUDE).rev() {
        if ids(line).next().is_none_or(|subject| needed.contains(subject) && !own.contains(subject))
        {
            needed.extend(ids(line));
            kept.push(line);
        }
    }
    kept.reverse();
    kept
}

/// From SPIR-V 1.4 on, an entry point `lists_all_globals`, not only inputs and outputs.
pub fn complete(snippet: &str, lists_all_globals: bool) -> String {
    let mut in_function = false;
    let mut lines: Vec<(Part, &str)> = Vec::new();
    for line in needed_prelude(snippet).into_iter().chain(code_lines(snippet)) {
        in_function |= line.contains("= OpFunction ");
        lines.push((if in_function { Part::Function } else { part_of(line) }, line));
        in_function &= line != "OpFunctionEnd";
    }
    let is_listed = |line: &str| {
        line.contains("OpVariable")
            && (lists_all_globals || line.contains(" Input") || line.contains(" Output"))
    };
    let interface =
        lines.iter().filter(|&&(part, line)| part == Part::Declaration && is_listed(line));
    let interface: Vec<&str> = interface.filter_map(|(_, line)| result(line)).collect();
    let (model, mode) = if snippet.lines().any(|line| line.trim() == "; stage: fragment") {
        ("Fragment", "OpExecutionMode %main OriginUpperLeft")
    } else {
        ("GLCompute", "OpExecutionMode %main LocalSize 1 1 1")
    };
    let entry_point = format!("OpEntryPoint {model} %main \"main\" {}", interface.join(" "));
    lines.extend([
        (Part::EntryPoint, &entry_point[..]),
        (Part::Mode, mode),
        (Part::MainStart, "%main = OpFunction %void None %fn\n%entry = OpLabel"),
        (Part::MainEnd, "OpReturn\nOpFunctionEnd"),
    ]);
    lines.sort_by_key(|&(part, _)| part);
    lines.into_iter().map(|(_, line)| line).collect::<Vec<_>>().join("\n")
}
