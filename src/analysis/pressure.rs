//! An estimate of register pressure, by the live intervals of linear-scan allocation.
//!
//! A value lives from its definition to its last use in block order, and to the end of each loop that
//! uses it and does not define it. What is read from uniform memory takes no register of an
//! invocation's own, and nor does a boolean.

use super::{Cfg, Constructs, cost};
use crate::grammar::Op;
use crate::grammar::spirv::StorageClass;
use crate::ir::{Block, Editor, Local, Ref, Table, View};

pub struct Pressure {
    registers: Table<Local, u32>,
    peaks: Table<Block, u32>,
}

impl Pressure {
    pub fn of(ed: &Editor, cfg: &Cfg, constructs: &Constructs) -> Self {
        let (mut registers, mut starts) = (ed.local_table(0), ed.local_table(0));
        let (mut spans, mut count) = (ed.block_table(0..0), 0);
        for &block in cfg.order() {
            let first = count;
            for inst in ed.insts(block) {
                registers[inst] = registers_of(ed, &registers, inst);
                (starts[inst], count) = (count, count + 1);
            }
            spans[block] = first..count;
        }

        let mut ends = starts.clone();
        let mut reach = |value: Ref, block: Block, position: u32| {
            let Some(value) = value.local().filter(|&value| registers[value] > 0) else { return };
            let innermost = constructs.loop_around(ed, block);
            let outwards = |&header: &Block| constructs.nesting(header).inner_loop;
            let loops = std::iter::successors(innermost, outwards).take(MOST_LOOPS);
            let outermost = loops.take_while(|&header| spans[header].start > starts[value]).last();
            let after_loop = outermost.and_then(|header| ed.merge(header));
            let end = after_loop.map_or(position, |merge| spans[merge.block].start);
            ends[value] = ends[value].max(end);
        };
        for &block in cfg.order() {
            for inst in ed.insts(block) {
                if ed.op(inst) == Op::Phi {
                    ed.incoming(inst).for_each(|(value, from)| reach(value, from, spans[from].end));
                } else {
                    ed.local(inst).resolved_args().for_each(|arg| reach(arg, block, starts[inst]));
                }
            }
        }

        let (mut freed, mut live) = (vec![0; count as usize + 1], 0);
        let mut peaks = ed.block_table(0);
        for &block in cfg.order() {
            for inst in ed.insts(block) {
                freed[ends[inst] as usize] += registers[inst];
                live = live + registers[inst] - freed[starts[inst] as usize];
                peaks[block] = live.max(peaks[block]);
            }
        }
        Self { registers, peaks }
    }

    /// How many registers hold the value.
    pub fn registers(&self, value: Local) -> u32 {
        self.registers[value]
    }

    /// The most registers that are live at once in these blocks.
    pub fn peak(&self, blocks: &[Block]) -> u32 {
        blocks.iter().map(|&block| self.peaks[block]).max().unwrap_or(0)
    }
}

/// How many loops around a use are looked at, which keeps a deep nest linear in time.
const MOST_LOOPS: usize = 16;

fn registers_of(ed: &Editor, earlier: &Table<Local, u32>, inst: Local) -> u32 {
    let (it, ty) = (ed.local(inst), ed.type_of(inst));
    let is_uniform_load = || {
        let class = ed.storage_class(ed.type_of(it.arg(0)));
        matches!(class, Some(StorageClass::Uniform | StorageClass::PushConstant))
    };
    if (it.op == Op::Load && is_uniform_load()) || ed.op(ed.scalar_type(ty)) == Op::TypeBool {
        return 0;
    }
    let own = cost::scalars(ed, ty);
    if cost::only_renames(it.op) {
        own.min(it.resolved_args().filter_map(Ref::local).map(|arg| earlier[arg]).sum())
    } else {
        own
    }
}
