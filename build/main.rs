//! Turns rspirv's grammar, plus a supplement of what is newer, into dense static tables.

mod aliases;
mod enumerations;
mod identity;
mod supplement;

use std::fmt::Write;
use std::path::Path;

use rspirv::grammar::{self, LogicalOperand, OperandKind, OperandQuantifier};

/// An opcode, an extended instruction or an enumerant, with its operands as Rust expressions.
struct Entry {
    name: String,
    aliases: Vec<String>,
    value: u32,
    operands: Vec<String>,
    capabilities: Vec<u32>,
    extensions: Vec<&'static str>,
}

impl Entry {
    fn of_instruction<Op: Copy + Into<u32>>(inst: &grammar::BaseInstruction<'static, Op>) -> Self {
        Self {
            name: inst.opname.to_owned(),
            aliases: Vec::new(),
            value: inst.opcode.into(),
            operands: inst.operands.iter().map(operand).collect(),
            capabilities: inst.capabilities.iter().map(|&capability| capability as u32).collect(),
            extensions: inst.extensions.to_vec(),
        }
    }
}

fn operand(operand: &LogicalOperand) -> String {
    let kind = match operand.kind {
        OperandKind::IdResultType => "ResultType",
        OperandKind::IdResult => "Result",
        OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics => "Id",
        OperandKind::LiteralInteger => "Integer",
        OperandKind::Debuginfo(
            grammar::debuginfo::ExtOperandKind::DebugBaseTypeAttributeEncoding,
        ) => "Enum(Enumeration::EarlyDebugEncoding)",
        OperandKind::Debuginfo(kind) => &format!("Enum(Enumeration::{kind:?})"),
        OperandKind::OpenclDebuginfo100(kind) => &format!("Enum(Enumeration::{kind:?})"),
        OperandKind::NonsemanticClspvreflection(_)
        | OperandKind::NonsemanticShaderDebuginfo100(_) => "Id",
        OperandKind::LiteralFloat => "Float",
        OperandKind::LiteralString => "String",
        OperandKind::LiteralContextDependentNumber => "Number",
        OperandKind::LiteralExtInstInteger => "ExtInst",
        OperandKind::LiteralSpecConstantOpInteger => "SpecOp",
        OperandKind::PairLiteralIntegerIdRef => "Case",
        OperandKind::PairIdRefLiteralInteger => "IdAndInteger",
        OperandKind::PairIdRefIdRef => "IdAndId",
        enumeration => &format!("Enum(Enumeration::{enumeration:?})"),
    };
    let count = match operand.quantifier {
        OperandQuantifier::One => "One",
        OperandQuantifier::ZeroOrOne => "Optional",
        OperandQuantifier::ZeroOrMore => "Any",
    };
    format!("Operand {{ kind: Kind::{kind}, count: Count::{count} }}")
}

/// A slice expression, sorted by value for binary search.
fn table(entries: &mut Vec<Entry>) -> String {
    entries.sort_by_key(|entry| entry.value);
    entries.dedup_by_key(|entry| entry.value);
    let rows = entries.iter().map(|entry| {
        let Entry { value, operands, capabilities, extensions, .. } = entry;
        let (name, aliases) = aliases::spellings(entry);
        format!(
            "Entry {{ name: {name:?}, aliases: &{aliases:?}, value: {value}, operands: &[{}], \
             capabilities: &{capabilities:?}, extensions: &{extensions:?} }},\n",
            operands.join(", ")
        )
    });
    format!("&[\n{}]", rows.collect::<String>())
}

fn write_opcodes(out: &mut String) -> std::fmt::Result {
    let mut opcodes = supplement::opcodes();
    opcodes.extend(grammar::INSTRUCTION_TABLE.iter().map(Entry::of_instruction));
    writeln!(out, "pub(super) static OPCODES: &[Entry] = {};", table(&mut opcodes))?;

    writeln!(
        out,
        "/// A core opcode. Variants are numbered densely; `code` gives the binary's number."
    )?;
    writeln!(out, "#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]")?;
    writeln!(out, "#[repr(u16)] pub enum Op {{")?;
    opcodes.iter().try_for_each(|op| writeln!(out, "{},", op.name))?;
    writeln!(out, "}}")?;

    let mut by_code = vec!["None".to_owned(); opcodes.last().map_or(0, |op| op.value as usize + 1)];
    for op in &opcodes {
        by_code[op.value as usize] = format!("Some(Op::{})", op.name);
    }
    writeln!(out, "pub(super) static OP_BY_CODE: &[Option<Op>] = &[{}];", by_code.join(","))?;
    let all: String = opcodes.iter().map(|op| format!("Op::{},", op.name)).collect();
    writeln!(out, "pub(super) const ALL_OPS: [Op; {}] = [{all}];", opcodes.len())
}

fn write_extended_sets(out: &mut String) -> std::fmt::Result {
    let sets = [
        ("GLSL", &grammar::GLSL_STD_450_INSTRUCTION_TABLE),
        ("OPENCL", &grammar::OPENCL_STD_100_INSTRUCTION_TABLE),
        ("DEBUG_INFO", &grammar::DEBUGINFO_INSTRUCTION_TABLE),
        ("OPENCL_DEBUG_INFO", &grammar::OPENCL_DEBUGINFO_100_INSTRUCTION_TABLE),
        ("SHADER_DEBUG_INFO", &grammar::NONSEMANTIC_SHADER_DEBUGINFO_100_INSTRUCTION_TABLE),
        ("DEBUG_PRINTF", &grammar::NONSEMANTIC_DEBUGPRINTF_INSTRUCTION_TABLE),
        ("DEBUG_BREAK", &grammar::NONSEMANTIC_DEBUGBREAK_INSTRUCTION_TABLE),
        ("CLSPV_REFLECTION", &grammar::NONSEMANTIC_CLSPVREFLECTION_INSTRUCTION_TABLE),
        ("VKSP_REFLECTION", &grammar::NONSEMANTIC_VKSPREFLECTION_INSTRUCTION_TABLE),
        ("AMD_GCN", &grammar::SPV_AMD_GCN_SHADER_INSTRUCTION_TABLE),
        ("AMD_BALLOT", &grammar::SPV_AMD_SHADER_BALLOT_INSTRUCTION_TABLE),
        ("AMD_VERTEX", &grammar::SPV_AMD_SHADER_EXPLICIT_VERTEX_PARAMETER_INSTRUCTION_TABLE),
        ("AMD_MIN_MAX", &grammar::SPV_AMD_SHADER_TRINARY_MINMAX_INSTRUCTION_TABLE),
        ("ARM_MOTION_ENGINE", &grammar::ARM_MOTION_ENGINE_100_INSTRUCTION_TABLE),
        ("TOSA", &grammar::TOSA_001000_1_INSTRUCTION_TABLE),
    ];
    for (name, set) in sets {
        let mut entries = supplement::extended_instructions(name);
        entries.extend(set.iter().map(Entry::of_instruction));
        writeln!(out, "pub(super) static {name}: &[Entry] = {};", table(&mut entries))?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build");
    if cfg!(feature = "cli") {
        identity::export()?;
        // Relocating the grammar tables at each start takes as long as optimizing a shader.
        if std::env::var("TARGET")?.ends_with("linux-gnu") {
            println!("cargo::rustc-link-arg-bins=-no-pie");
            // So does loading the shared unwinder.
            println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
        }
        // The main thread gets the 8 MiB of stack that it has elsewhere.
        match std::env::var("TARGET")?.split_once("-windows-") {
            Some((_, "msvc")) => println!("cargo::rustc-link-arg-bins=/STACK:0x800000"),
            Some(_) => println!("cargo::rustc-link-arg-bins=-Wl,--stack,0x800000"),
            None => {}
        }
    }
    if cfg!(feature = "capi") && std::env::var("TARGET")?.contains("linux") {
        // The name has no version, since cargo makes no file of another name for the loader to find.
        // `rustc-link-arg-cdylib` would also give it to the shared libraries of Rust clients.
        println!("cargo::rustc-link-arg=-Wl,-soname,libspvopt.so");
    }
    let mut out = String::new();
    write_opcodes(&mut out)?;
    write_extended_sets(&mut out)?;
    enumerations::write(&mut out)?;
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("grammar.rs"), out)?)
}
