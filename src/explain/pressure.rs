//! Estimates how many 32-bit registers one invocation needs at once.
//!
//! As in a linear-scan allocator, each scalar is live over one interval of the structured order,
//! which a use in a loop stretches to that loop's end. So what one arm of a branch needs is also held
//! during the arm before it, as it is on a GPU that runs both. Putting vectors together and taking
//! them apart only renames scalars, and a lane that nothing uses takes no register.

use std::ops::Range;

use smallvec::SmallVec;

use crate::analysis::{Uniformity, cost};
use crate::grammar::Op;
use crate::ir::{Editor, Local, Ref, Table, Type, View};
use crate::passes::Context;

/// The most registers that a function needs, and the first instruction at which it does.
pub fn peak(ed: &Editor, cx: &Context) -> Option<(u32, Local)> {
    let (cfg, uniformity) = (cx.cfg(ed), cx.uniformity(ed, cx.features));
    let (mut code, mut ends) = (Vec::new(), ed.block_table(0));
    // A phi's operand is used at the end of the block that it comes from.
    let mut outgoing = ed.block_table(Vec::new());
    for &block in cfg.order() {
        code.extend(ed.insts(block));
        ends[block] = code.len();
        for (value, from) in ed.phis(block).flat_map(|phi| ed.incoming(phi)) {
            outgoing[from].push(value);
        }
    }

    let lanes = ed.local_table(Lanes::new());
    let mut scan =
        Scan { ed, uniformity: &uniformity, lanes, scalars: Vec::new(), loops: Vec::new(), now: 0 };
    ed.parameters().iter().for_each(|&parameter| scan.define(parameter));
    for &block in cfg.order() {
        while scan.loops.pop_if(|open| open.end <= scan.now).is_some() {}
        if let Some(merge) = ed.merge(block).filter(|merge| merge.is_loop()) {
            scan.loops.extend(cfg.run(block, merge.block).last().map(|&last| scan.now..ends[last]));
        }
        for inst in ed.insts(block) {
            scan.visit(inst);
            scan.now += 1;
        }
        outgoing[block].iter().for_each(|&value| scan.use_value(value));
    }

    let mut changes = vec![0i64; code.len() + 1];
    for Scalar { live, bits } in &scan.scalars {
        changes[live.start] += i64::from(*bits);
        changes[live.end] -= i64::from(*bits);
    }
    let (mut held, mut most) = (0, None);
    for (change, &inst) in changes.iter().zip(&code) {
        held += change;
        if most.is_none_or(|(bits, _)| held > bits) {
            most = Some((held, inst));
        }
    }
    most.map(|(bits, inst)| ((bits as u64).div_ceil(32) as u32, inst))
}

struct Scalar {
    /// From its definition to just before its last use.
    live: Range<usize>,
    bits: u32,
}

/// The scalars of a value, in order. `None` stands for one that takes no register.
type Lanes = SmallVec<[Option<u32>; 4]>;

struct Scan<'a> {
    ed: &'a Editor<'a>,
    uniformity: &'a Uniformity,
    lanes: Table<Local, Lanes>,
    scalars: Vec<Scalar>,
    /// The positions of the loops around the current instruction, outermost first.
    loops: Vec<Range<usize>>,
    now: usize,
}

impl Scan<'_> {
    fn visit(&mut self, inst: Local) {
        let ed = self.ed;
        if let Some(lanes) = self.renamed(inst) {
            self.lanes[inst] = lanes;
            return;
        }
        if ed.op(inst) != Op::Phi {
            ed.args(inst).iter().for_each(|&arg| self.use_value(arg));
        }
        self.define(inst);
    }

    fn define(&mut self, value: Local) {
        let (ed, ty) = (self.ed, self.ed.type_of(value));
        // What all invocations share is held once for all of them, and a boolean is a bit of a mask.
        let is_shared =
            self.uniformity.is_uniform(value) || ed.op(ed.scalar_type(ty)) == Op::TypeBool;
        let bits = ed.width(ty).map_or(32, |width| width.clamp(16, 64));
        let mut add = || {
            self.scalars.push(Scalar { live: self.now..self.now, bits });
            self.scalars.len() as u32 - 1
        };
        self.lanes[value] =
            (0..cost::scalars(ed, ty)).map(|_| (!is_shared).then(&mut add)).collect();
    }

    fn use_value(&mut self, value: Ref) {
        let Some(value) = value.local() else { return };
        for &scalar in self.lanes[value].iter().flatten() {
            let live = &mut self.scalars[scalar as usize].live;
            let entered_since = self.loops.partition_point(|open| open.start <= live.start);
            live.end =
                live.end.max(self.loops.get(entered_since).map_or(self.now, |open| open.end));
        }
    }

    fn lanes_of(&self, value: Ref) -> Lanes {
        let count = cost::scalars(self.ed, self.ed.type_of(value)) as usize;
        let mut lanes = value.local().map_or(Lanes::new(), |local| self.lanes[local].clone());
        lanes.resize(count, None);
        lanes
    }

    /// The lanes of an instruction that only gives other names to scalars that exist.
    fn renamed(&self, inst: Local) -> Option<Lanes> {
        let (ed, it) = (self.ed, self.ed.local(inst));
        let count = cost::scalars(ed, ed.type_of(inst)) as usize;
        let all = || it.args().iter().flat_map(|&arg| self.lanes_of(arg)).collect::<Lanes>();
        let part_of = |whole: Ref, count: usize| {
            let start = offset(ed, ed.type_of(whole), it.literals())?;
            Some(start..start + count)
        };
        let lanes = match it.op {
            Op::CompositeConstruct | Op::CopyObject | Op::CopyLogical | Op::Bitcast => all(),
            Op::CompositeExtract => all().get(part_of(it.arg(0), count)?)?.into(),
            Op::CompositeInsert => {
                let (part, mut whole) = (self.lanes_of(it.arg(0)), self.lanes_of(it.arg(1)));
                whole.get_mut(part_of(it.arg(1), part.len())?)?.copy_from_slice(&part);
                whole
            }
            Op::VectorShuffle => {
                let all = all();
                it.literals().iter().map(|&lane| *all.get(lane as usize)?).collect()
            }
            _ => return None,
        };
        (lanes.len() == count).then_some(lanes)
    }
}

/// How many scalars of a composite come before the part at these indices.
fn offset(ed: &Editor, mut ty: Type, indices: &[u32]) -> Option<usize> {
    const MOST_PARTS: u32 = 64;
    let mut offset = 0;
    for &index in indices {
        let earlier = (index < MOST_PARTS).then_some(0..index)?;
        offset += earlier.map(|part| cost::scalars(ed, ed.part_type(ty, part))).sum::<u32>();
        ty = ed.part_type(ty, index);
    }
    Some(offset as usize)
}
