//! The budget of registers for hoisting.
//!
//! Whatever a loop uses and does not define holds its registers on every trip, on top of those for
//! the loop's own work. A GPU runs fewer invocations at once when each needs more of them.

use crate::analysis::{Cfg, cost};
use crate::grammar::Op;
use crate::grammar::spirv::StorageClass;
use crate::hash::HashMap;
use crate::ir::{Block, Editor, Local, Ref, View};

/// How many registers a loop may hold for values from outside.
const MOST_HELD: u32 = 24;

/// What one loop holds.
pub struct Held {
    registers: u32,
    /// How often the loop uses each value from outside.
    uses: HashMap<Local, u32>,
}

impl Held {
    pub fn by(ed: &Editor, cfg: &Cfg, header: Block) -> Self {
        let mut held = Self { registers: 0, uses: HashMap::default() };
        let Some(merge) = ed.merge(header) else { return held };
        let inside = cfg.rank(header)..cfg.rank(merge.block);
        let is_outside =
            |&value: &Local| ed.block_of(value).is_none_or(|it| !inside.contains(&cfg.rank(it)));
        let insts = cfg.run(header, merge.block).iter().flat_map(|&block| ed.insts(block));
        for inst in insts.filter(|&inst| ed.op(inst) != Op::Phi) {
            for value in ed.args(inst).iter().filter_map(|arg| arg.local()).filter(is_outside) {
                *held.uses.entry(value).or_default() += 1;
            }
        }
        held.registers = held.uses.keys().map(|&value| registers(ed, value)).sum();
        held
    }

    /// Lets the instruction leave the loop, if that is affordable. `uses` is how often its result is
    /// used. The operands that the loop needs for nothing else give their registers back.
    pub fn admit(&mut self, ed: &Editor, inst: Local, uses: u32) -> bool {
        let operands = ed.args(inst).iter().filter_map(|arg| arg.local());
        let freed = operands.clone().filter(|operand| self.uses.get(operand) == Some(&1));
        let freed: u32 = freed.map(|operand| registers(ed, operand)).sum();
        let after = (self.registers + registers(ed, inst)).saturating_sub(freed);
        if after > self.registers.max(MOST_HELD) {
            return false;
        }
        for operand in operands {
            self.uses.entry(operand).and_modify(|uses| *uses = uses.saturating_sub(1));
        }
        self.uses.insert(inst, uses);
        self.registers = after;
        true
    }
}

/// A boolean, or what is read from uniform memory, takes no register of an invocation's own.
fn registers(ed: &Editor, value: Local) -> u32 {
    const MOST_RENAMINGS: usize = 3;
    let renamed = |&value: &Ref| cost::only_renames(ed.op(value)).then(|| ed.arg(value, 0));
    let source = std::iter::successors(Some(value.into()), renamed).take(MOST_RENAMINGS).last();
    let pointer = source.filter(|&it| ed.op(it) == Op::Load).map(|load| ed.arg(load, 0));
    let class = pointer.and_then(|pointer| ed.storage_class(ed.type_of(pointer)));
    let ty = ed.type_of(value);
    match class {
        Some(StorageClass::Uniform | StorageClass::PushConstant) => 0,
        _ if ed.op(ed.scalar_type(ty)) == Op::TypeBool => 0,
        _ => cost::scalars(ed, ty),
    }
}
