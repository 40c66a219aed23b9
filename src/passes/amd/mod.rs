//! Replaces the instructions of three AMD extensions with core and KHR ones.
//!
//! What the new code needs is declared first, since the globals are frozen while a function is
//! edited. The extensions and their imports go at the end.

mod ballot;
mod builder;
mod cube;

use builder::Builder;

use super::{ModuleContext, Refusal, memory_model};
use crate::grammar::spirv::{Capability, Scope};
use crate::grammar::{ExtSet, Glsl, Op, decode_string};
use crate::ir::{Global, Inst, Intern, Local, Module, Ref, Section, View};

const EXTENSIONS: [&str; 3] =
    ["SPV_AMD_shader_ballot", "SPV_AMD_gcn_shader", "SPV_AMD_shader_trinary_minmax"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Instruction {
    /// The least or the greatest of three, by the instruction for two.
    Extreme(Glsl),
    Median {
        min: Glsl,
        max: Glsl,
    },
    CubeFaceIndex,
    CubeFaceCoord,
    Time,
    Ballot(ballot::Instruction),
}

impl Instruction {
    fn of(inst: Inst) -> Option<Self> {
        use Glsl::{FMax, FMin, SMax, SMin, UMax, UMin};
        Some(match (inst.set, inst.literal(0)) {
            (ExtSet::AmdMinMax, Some(number @ 1..=6)) => {
                Self::Extreme([FMin, UMin, SMin, FMax, UMax, SMax][number as usize - 1])
            }
            (ExtSet::AmdMinMax, Some(7)) => Self::Median { min: FMin, max: FMax },
            (ExtSet::AmdMinMax, Some(8)) => Self::Median { min: UMin, max: UMax },
            (ExtSet::AmdMinMax, Some(9)) => Self::Median { min: SMin, max: SMax },
            (ExtSet::AmdGcn, Some(1)) => Self::CubeFaceIndex,
            (ExtSet::AmdGcn, Some(2)) => Self::CubeFaceCoord,
            (ExtSet::AmdGcn, Some(3)) => Self::Time,
            _ => Self::Ballot(ballot::Instruction::of(inst)?),
        })
    }
}

pub fn replace_amd_extensions(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    let features = cx.features(module);
    let imports = module.globals.section(Section::Imports).filter(|&import| {
        let name = decode_string(module.globals.literals(import));
        EXTENSIONS.iter().any(|extension| extension.as_bytes() == name)
    });
    let imports: Vec<Global> = imports.collect();
    if imports.is_empty() && !EXTENSIONS.iter().any(|name| features.has_extension(name)) {
        return Ok(());
    }
    let found = cx.map_functions(module, |f| {
        let found = f.locals().filter_map(|inst| Some((inst, Instruction::of(f.local(inst))?)));
        found.collect::<Vec<(Local, Instruction)>>()
    });
    let used = || found.iter().flatten().map(|&(_, instruction)| instruction);
    let ballots =
        used().filter_map(|it| if let Instruction::Ballot(it) = it { Some(it) } else { None });
    let lane_variable = ballot::declare_needs(module, cx, ballots)?;
    if used().any(|it| it == Instruction::Time) {
        module.globals.declare_capability(Capability::ShaderClockKHR);
        module.globals.declare_extension("SPV_KHR_shader_clock");
    }
    let glsl = used().next().map(|_| module.globals.import("GLSL.std.450"));
    let glsl = glsl.map_or(Ref::NONE, Ref::from);

    for (index, found) in found.into_iter().enumerate() {
        module.edit(index, |ed| {
            found.into_iter().try_for_each(|(inst, instruction)| {
                replace(&mut Builder::new(ed, inst, glsl), instruction, lane_variable)
            })
        })?;
    }
    imports.into_iter().for_each(|import| module.globals.remove(import));
    EXTENSIONS.iter().for_each(|name| module.globals.remove_extension(name));
    ballot::drop_groups_capability(module);
    // A ray tracing invocation can move to another lane.
    if !lane_variable.is_none() && features.has(Capability::RayTracingKHR) {
        memory_model::spread_volatile_semantics(module, cx)?;
    }
    Ok(())
}

fn replace(b: &mut Builder, instruction: Instruction, lane_variable: Ref) -> Result<(), Refusal> {
    let (ty, [x, y, z]) = (b.result_type(), b.operands());
    let value = match instruction {
        Instruction::Extreme(of_two) => {
            let first = b.glsl(of_two, ty, &[x, y]);
            b.glsl(of_two, ty, &[first, z])
        }
        Instruction::Median { min, max } => {
            let (low, high) = (b.glsl(min, ty, &[x, y]), b.glsl(max, ty, &[x, y]));
            let capped = b.glsl(min, ty, &[high, z]);
            b.glsl(max, ty, &[low, capped])
        }
        Instruction::CubeFaceIndex => cube::face_index(b, x),
        Instruction::CubeFaceCoord => cube::face_coordinates(b, x),
        Instruction::Time => {
            let scope = b.ed.uint(Scope::Subgroup as u32);
            b.op(Op::ReadClockKHR, ty, &[scope])
        }
        Instruction::Ballot(instruction) => instruction.expand(b, lane_variable)?,
    };
    b.finish(value);
    Ok(())
}
