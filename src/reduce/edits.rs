//! Small edits to code as parts. A part that is kept is an edit that is not made.

use super::search::Parts;
use super::workpiece::{Flow, StandIn, Workpiece};
use crate::analysis::Cfg;
use crate::grammar::{Count, Kind, Op};
use crate::ir::{Block, Draft, Editor, FunctionView, Local, Merge, Ref, View};
use crate::passes::control::absorb;

#[derive(Clone, Copy)]
pub enum Edit {
    /// A selection becomes the arm that has the most code.
    TakeArm(Block),
    /// A loop becomes its first trip.
    Unloop(Block),
    /// An operand stands for the instruction, unless another already does.
    Bypass(Local, Ref),
    /// A zero stands for the instruction.
    Nullify(Local),
    /// The argument at this index becomes zero.
    Zero(Local, usize),
    /// The instruction keeps this many arguments, and no literals.
    DropOptional(Local, usize),
    /// A switch loses the cases that lead to this block.
    DropCase(Local, Block),
    DropHints(Block),
    /// The second block is appended to the first, which is the only way to it.
    Join(Block, Block),
}

/// Adds the edits that one block allows.
pub type Finder = fn(&Workpiece, FunctionView, &Cfg, Block, &mut Vec<Edit>);

pub fn constructs(_: &Workpiece, f: FunctionView, _: &Cfg, block: Block, edits: &mut Vec<Edit>) {
    let edit =
        |merge: Merge| if merge.is_loop() { Edit::Unloop(block) } else { Edit::TakeArm(block) };
    edits.extend(f.merge(block).map(edit));
}

pub fn joins(_: &Workpiece, f: FunctionView, cfg: &Cfg, block: Block, edits: &mut Vec<Edit>) {
    let only_leads_here =
        |&upper: &Block| f.merge(upper).is_none() && f.sole_target(upper).is_some();
    let upper = cfg.sole_predecessor(block).filter(only_leads_here);
    edits.extend(upper.map(|upper| Edit::Join(upper, block)));
}

pub fn links(_: &Workpiece, f: FunctionView, _: &Cfg, block: Block, edits: &mut Vec<Edit>) {
    for inst in f.insts(block).filter(|&inst| f.op(inst) != Op::Phi) {
        let is_alike = |&&arg: &&Ref| arg.local().is_some() && f.type_of(arg) == f.type_of(inst);
        edits.extend(f.args(inst).iter().filter(is_alike).map(|&arg| Edit::Bypass(inst, arg)));
    }
}

/// Floats are cut off with a one, which loses a failure that needs a product with zero.
pub fn zeros(piece: &Workpiece, f: FunctionView, _: &Cfg, block: Block, edits: &mut Vec<Edit>) {
    let may_be_zero = |&inst: &Local| {
        f.args(inst).iter().any(|&arg| f.op(arg) == Op::ConstantNull)
            && piece.stand_in(f.type_of(inst)) == Some(StandIn::One)
    };
    edits.extend(f.insts(block).filter(may_be_zero).map(Edit::Nullify));
}

pub fn operands(piece: &Workpiece, f: FunctionView, _: &Cfg, block: Block, edits: &mut Vec<Edit>) {
    edits.extend(f.merge(block).filter(|merge| merge.control != 0).map(|_| Edit::DropHints(block)));
    for inst in f.insts(block) {
        let it = f.local(inst);
        if it.op == Op::Switch {
            edits.extend(
                it.args()[2..].iter().filter_map(|arg| Some(Edit::DropCase(inst, arg.block()?))),
            );
        }
        let can_be_zero = |&(_, &arg): &(usize, &Ref)| {
            let op = f.op(arg);
            (op.is_constant() || op.is_spec_constant())
                && !matches!(op, Op::ConstantNull | Op::ConstantTrue | Op::ConstantFalse)
                && piece.stand_in(f.type_of(arg)).is_some_and(|it| it != StandIn::Undefined)
        };
        if !it.op.is_access_chain() {
            let constants = it.args().iter().enumerate().filter(can_be_zero);
            edits.extend(constants.map(|(index, _)| Edit::Zero(inst, index)));
        }
        if let [required @ .., last] = it.op.inputs()
            && last.count == Count::Optional
            && required.iter().all(|operand| operand.kind == Kind::Id)
            && !it.literals().is_empty()
        {
            edits.push(Edit::DropOptional(inst, required.len()));
        }
    }
}

pub struct Edits {
    piece: Workpiece,
    /// Each with its function's index, in ascending order.
    edits: Vec<(usize, Edit)>,
}

impl Edits {
    pub fn of(piece: Workpiece, finder: Finder) -> Self {
        let (mut edits, mut found) = (Vec::new(), Vec::new());
        for (index, Flow { cfg, .. }) in piece.bodies() {
            for &block in cfg.order().iter().filter(|&&block| cfg.is_reachable(block)) {
                finder(&piece, piece.module.view(index), cfg, block, &mut found);
            }
            edits.extend(found.drain(..).map(|edit| (index, edit)));
        }
        Self { piece, edits }
    }
}

impl Parts for Edits {
    fn count(&self) -> usize {
        self.edits.len()
    }

    fn build(&self, is_kept: &[bool]) -> Option<Vec<u32>> {
        self.piece.write(&|_| true, &|index, ed, flow| {
            let [start, end] =
                [index, index + 1].map(|it| self.edits.partition_point(|edit| edit.0 < it));
            (start..end)
                .filter(|&part| !is_kept[part])
                .for_each(|part| self.edits[part].1.make(ed, flow));
        })
    }
}

impl Edit {
    fn make(self, ed: &mut Editor, flow: &Flow) {
        match self {
            Self::TakeArm(header) => take_arm(ed, flow, header),
            Self::Unloop(header) => unloop(ed, flow, header),
            Self::Join(upper, lower) => {
                absorb(ed, ed.resolve(upper).block().unwrap_or(upper), lower)
            }
            Self::Bypass(inst, operand) if ed.is_live(inst) => ed.replace(inst, operand),
            Self::Bypass(..) => {}
            Self::Nullify(inst) => {
                let zero = StandIn::Zero.make(ed, ed.type_of(inst));
                ed.replace(inst, zero);
            }
            Self::Zero(inst, index) => {
                let zero = StandIn::Zero.make(ed, ed.type_of(ed.arg(inst, index)));
                ed.set_arg(inst, index, zero);
            }
            Self::DropOptional(inst, count) => ed.with_copy(inst, |ed, draft| {
                ed.rewrite(inst, Draft { args: &draft.args[..count], literals: &[], ..draft });
            }),
            Self::DropCase(switch, target) => ed.with_copy(switch, |ed, draft| {
                let (head, cases) = draft.args.split_at(2);
                let labels =
                    draft.literals.chunks((draft.literals.len() / cases.len().max(1)).max(1));
                let (mut args, mut literals) = (head.to_vec(), Vec::new());
                for (&case, label) in cases.iter().zip(labels).filter(|&(&case, _)| case != target)
                {
                    args.push(case);
                    literals.extend(label);
                }
                ed.rewrite(switch, Draft { args: &args, literals: &literals, ..draft });
            }),
            Self::DropHints(header) => {
                let plain = |merge: Merge| match merge.continue_target {
                    Some(target) => Merge::of_loop(merge.block, target),
                    None => Merge::selection(merge.block),
                };
                let merge = ed.merge(header).map(plain);
                ed.set_merge(header, merge);
            }
        }
    }
}

fn take_arm(ed: &mut Editor, Flow { cfg, dominators, .. }: &Flow, header: Block) {
    let Some(merge) = ed.merge(header) else { return };
    let code_in = |&arm: &Block| {
        let blocks =
            cfg.run(header, merge.block).iter().filter(|&&it| dominators.dominates(arm, it));
        blocks.map(|&block| ed.insts(block).count() - 1).sum::<usize>()
    };
    let arm = ed.targets(header).max_by_key(code_in).unwrap_or(merge.block);
    ed.set_merge(header, None);
    ed.set_branch(header, arm);
}

/// The exit tests pass, and the back edge leads to the merge.
fn unloop(ed: &mut Editor, Flow { cfg, .. }: &Flow, header: Block) {
    let Some(merge) = ed.merge(header) else { return };
    ed.set_merge(header, None);
    for &test in cfg.predecessors(merge.block) {
        let onward = ed.targets(test).find(|&target| target != merge.block);
        if let Some(onward) = onward.filter(|_| ed.merge(test).is_none()) {
            ed.set_branch(test, onward);
        }
    }
    for &latch in cfg.predecessors(header).iter().filter(|&&it| cfg.rank(it) >= cfg.rank(header)) {
        ed.set_branch(latch, merge.block);
    }
}
