//! Keeps the description of a global variable that a function has taken over.

use smallvec::SmallVec;

use super::SUBJECT;
use crate::grammar::{ExtSet, debug};
use crate::hash::HashMap;
use crate::ir::{Block, Draft, Editor, Global, Globals, Inst, Intern, Local, Location, Ref};
use crate::ir::{Section, View};
use crate::sort::Sort;

/// Where a global or local variable's description has its parent scope. The older sets make line and
/// column literals.
fn parent_operand(description: Inst) -> usize {
    if description.set == ExtSet::ShaderDebugInfo { 6 } else { 4 }
}

/// The scope that a `DebugLocalVariable` is declared in.
pub fn declaring_scope(description: Inst) -> Option<Global> {
    description.arg(parent_operand(description)).global()
}

/// The variable that a `DebugGlobalVariable` describes.
pub fn described_variable(description: Inst) -> Option<Global> {
    description.arg(parent_operand(description) + 2).global()
}

/// The `DebugGlobalVariable` of each variable that has one.
pub struct Descriptions(HashMap<Global, Global>);

impl Descriptions {
    pub fn of(globals: &Globals) -> Self {
        let describes = |global| {
            let inst = globals.inst(global);
            // The oldest set cannot give a local variable a value.
            (inst.debug_kind()? == debug::GLOBAL_VARIABLE && inst.set != ExtSet::DebugInfo)
                .then(|| Some((described_variable(inst)?, global)))?
        };
        Self(globals.section(Section::Declarations).filter_map(describes).collect())
    }

    /// Declares each local that stands for a described global, under the same name and in the same
    /// scope, and lets the function's debug instructions name it too.
    pub fn move_to_locals(&self, ed: &mut Editor, moved: &HashMap<Global, Local>) {
        let local_for = |arg: Ref| Some(Ref::from(*moved.get(&arg.global()?)?));
        for debug_inst in ed.debug_insts().collect::<Vec<_>>() {
            if let Some(local) = local_for(ed.arg(debug_inst, SUBJECT)) {
                ed.set_arg(debug_inst, SUBJECT, local);
            }
        }
        let described = |(global, &local)| Some((local, *self.0.get(global)?));
        let mut described: Vec<_> = moved.iter().filter_map(described).collect();
        if described.is_empty() {
            return;
        }
        described.stable_sort();
        let anchor = ed.after_phis(Block::ENTRY);
        let location = ed
            .insts_with_debug(Block::ENTRY)
            .map(|inst| ed.location(inst))
            .find(|it| ed.is_live(it.scope))
            .unwrap_or_default();
        for (local, description) in described {
            declare(ed, local, description, anchor, location);
        }
    }
}

fn declare(ed: &mut Editor, local: Local, description: Global, anchor: Local, location: Location) {
    let (global, ty) = (ed.globals().inst(description), ed.type_of(description));
    let (set, import, parent) = (global.set, global.arg(0), parent_operand(global));
    let flags = global.args().get(parent + 3).filter(|_| set == ExtSet::ShaderDebugInfo);
    let args: SmallVec<[Ref; 8]> = global.args()[..=parent].iter().chain(flags).copied().collect();
    let mut literals = SmallVec::<[u32; 4]>::from_slice(global.literals());
    literals[0] = debug::LOCAL_VARIABLE;
    let variable = ed.intern(Draft::extended(set, ty, &args, &literals));
    let expression = ed.intern(Draft::extended(set, ty, &[import], &[debug::EXPRESSION]));
    let args = [import, variable, local.into(), expression];
    let debug_inst = ed.insert_before(anchor, Draft::extended(set, ty, &args, &[debug::DECLARE]));
    ed.set_location(debug_inst, location);
}
