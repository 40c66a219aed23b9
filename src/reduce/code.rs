//! The instructions of functions as parts.
//!
//! An instruction that is kept brings along only what it cannot be without: its pointers, the
//! constructs around it, and one chain of calls from an entry point. Its other operands become constants
//! unless they are kept too. Constructs and functions in which nothing is kept go whole.

use std::iter::successors;

use super::search::Parts;
use super::workpiece::{Flow, Workpiece};
use crate::analysis::CallGraph;
use crate::grammar::Op;
use crate::hash::HashSet;
use crate::ir::{Block, Draft, Editor, Function, Intern, Local, Ref, Table, View};
use crate::sort::Sort;

/// A function's index, and one of its instructions.
type Place = (usize, Local);

pub struct Code {
    piece: Workpiece,
    graph: CallGraph,
    /// For each function, the call by which it is reached most simply.
    ways_in: Vec<Option<Place>>,
    /// For each function, how many calls and constructs are around that call.
    depths: Vec<u32>,
    parts: Vec<Place>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Kind {
    op: u32,
    extended: Option<u32>,
    in_loop: bool,
    in_selection: bool,
}

/// What stays of one function.
struct Remains {
    is_kept: Table<Local, bool>,
    /// For each header, whether anything in its construct is kept.
    is_occupied: Table<Block, bool>,
    /// For each block, whether it dominates anything that is kept.
    leads_on: Table<Block, bool>,
    is_called: bool,
}

impl Code {
    /// Users come before their operands, and callers before their callees. So each prefix has the
    /// whole way from its instructions to the outputs, and the shortest way is found.
    pub fn of(piece: Workpiece) -> Self {
        let graph = CallGraph::of(&piece.module);
        let (ways_in, depths) = ways_in(&piece, &graph);
        let mut bodies: Vec<_> = piece.bodies().collect();
        bodies.stable_sort_by_key(|&(index, _)| depths[index]);
        let mut parts = Vec::new();
        for (index, flow) in bodies {
            let f = &piece.module.functions[index];
            let code = flow.cfg.order().iter().rev().flat_map(|&block| f.insts_backwards(block));
            let insts = code.chain(f.variables()).filter(|&inst| is_part(f, flow, inst));
            parts.extend(insts.map(|inst| (index, inst)));
        }
        Self { piece, graph, ways_in, depths, parts }
    }

    /// Leaves as parts only the simplest instruction of each opcode in each kind of place.
    pub fn sample(mut self) -> Self {
        let mut described: Vec<_> =
            self.parts.iter().filter_map(|&place| Some((self.describe(place)?, place))).collect();
        described.stable_sort_by_key(|&((_, cost), _)| cost);
        let mut seen = HashSet::default();
        described.retain(|&((kind, _), _)| seen.insert(kind));
        self.parts = described.into_iter().map(|(_, place)| place).collect();
        self
    }

    /// An instruction's kind, and how much it brings along.
    fn describe(&self, (index, inst): Place) -> Option<(Kind, (usize, u32))> {
        let (f, constructs) =
            (self.piece.module.view(index), &self.piece.flows[index].as_ref()?.constructs);
        let (it, block) = (f.local(inst), f.block_of(inst)?);
        let mut headers = successors(constructs.parent(block), |&it| constructs.parent(it));
        let kind = Kind {
            op: it.op as u32,
            extended: it.literal(0).filter(|_| it.op == Op::ExtInst),
            in_loop: constructs.loop_around(&f, block).is_some(),
            in_selection: headers.any(|header| !f.is_loop_header(header)),
        };
        let depth = self.depths[index].saturating_add(constructs.nesting(block).depth);
        Some((kind, (type_count(&f, inst), depth)))
    }

    fn keep(&self, all: &mut [Remains], (index, inst): Place) {
        let (f, Some(flow)) = (self.piece.module.view(index), &self.piece.flows[index]) else {
            return;
        };
        let mut pending = vec![inst];
        while let Some(inst) = pending.pop() {
            if std::mem::replace(&mut all[index].is_kept[inst], true) {
                continue;
            }
            for &arg in f.args(inst) {
                pending
                    .extend(arg.local().filter(|_| self.piece.stand_in(f.type_of(arg)).is_none()));
                self.graph
                    .index_of(arg)
                    .into_iter()
                    .for_each(|callee| all[callee].is_called = true);
            }
            let block = f.block_of(inst).unwrap_or(Block::ENTRY);
            all[index].occupy(&f, flow, block, inst == f.terminator(block));
            if f.op(inst) == Op::Phi {
                f.incoming(inst).for_each(|(_, from)| all[index].occupy(&f, flow, from, true));
            }
        }
    }
}

impl Parts for Code {
    fn count(&self) -> usize {
        self.parts.len()
    }

    fn build(&self, is_kept: &[bool]) -> Option<Vec<u32>> {
        let mut all: Vec<_> = self.piece.module.functions.iter().map(Remains::none).collect();
        self.graph.roots().for_each(|root| all[root].is_called = true);
        let kept = self.parts.iter().zip(is_kept).filter(|&(_, &is_kept)| is_kept);
        kept.for_each(|(&place, _)| self.keep(&mut all, place));
        for index in self.graph.postorder() {
            if let Some(call) = self.ways_in[index].filter(|_| all[index].is_orphan()) {
                self.keep(&mut all, call);
            }
        }
        let stays = |index: usize| all[index].is_called || all[index].is_orphan();
        self.piece.write(&stays, &|index, ed, flow| all[index].cut(&self.piece, ed, flow))
    }
}

/// A branch that only leads on in its own construct is no part, and neither is the function's end.
fn is_part(f: &Function, flow: &Flow, inst: Local) -> bool {
    let Some(block) = f.block_of(inst).filter(|&block| inst == f.terminator(block)) else {
        return true;
    };
    let parent = flow.constructs.parent(block);
    match f.sole_target(block) {
        _ if f.is_loop_header(block) => true,
        Some(target) => match flow.constructs.merge_of(target) {
            Some(header) => Some(header) != parent || f.is_loop_header(header),
            None => flow.constructs.continue_of(target).is_some_and(|it| Some(it) != parent),
        },
        None => parent.is_some() || f.local(inst).op.is_branch(),
    }
}

/// For each function, the call with the fewest calls and constructs around it, and their number.
fn ways_in(piece: &Workpiece, graph: &CallGraph) -> (Vec<Option<Place>>, Vec<u32>) {
    let (mut ways, mut depths) = (vec![None; piece.flows.len()], vec![u32::MAX; piece.flows.len()]);
    graph.roots().for_each(|root| depths[root] = 0);
    for caller in graph.postorder().rev() {
        let (f, Some(flow)) = (piece.module.view(caller), &piece.flows[caller]) else { continue };
        for call in CallGraph::possible_calls(&f) {
            if let Some((callee, block)) = graph.index_of(f.arg(call, 0)).zip(f.block_of(call))
                && let depth =
                    depths[caller].saturating_add(1 + flow.constructs.nesting(block).depth)
                && depth < depths[callee]
            {
                (ways[callee], depths[callee]) = (Some((caller, call)), depth);
            }
        }
    }
    (ways, depths)
}

/// How many declarations of types an instruction needs, up to a limit.
fn type_count(view: &impl View, inst: Local) -> usize {
    const MOST: usize = 16;
    let mut types: Vec<Ref> = Vec::new();
    let mut pending: Vec<Ref> = view.args(inst).iter().map(|&arg| view.type_of(arg)).collect();
    pending.push(view.type_of(inst));
    while let Some(ty) = pending.pop().filter(|_| types.len() < MOST) {
        if !ty.is_none() && !types.contains(&ty) {
            types.push(ty);
            pending.extend(view.args(ty));
        }
    }
    types.len()
}

impl Remains {
    fn none(f: &Function) -> Self {
        let (is_occupied, leads_on) = (f.block_table(false), f.block_table(false));
        Self { is_kept: f.local_table(false), is_occupied, leads_on, is_called: false }
    }

    /// Whether it has kept code that no kept call leads to.
    fn is_orphan(&self) -> bool {
        !self.is_called && self.leads_on.get(Block::ENTRY) == Some(&true)
    }

    /// Notes kept code in a block, which `is_branch` if it is the terminator.
    fn occupy(&mut self, f: &Function, flow: &Flow, block: Block, is_branch: bool) {
        let is_own = f.merge(block).is_some_and(|merge| merge.is_loop() || is_branch);
        let mut around = if is_own { Some(block) } else { flow.constructs.parent(block) };
        while let Some(header) = around.filter(|&header| !self.is_occupied[header]) {
            self.is_occupied[header] = true;
            around = flow.constructs.parent(header);
        }
        let mut above = Some(block);
        while let Some(block) = above.filter(|&block| !self.leads_on[block]) {
            self.leads_on[block] = true;
            above = flow.dominators.parent(block);
        }
        self.leads_on[Block::ENTRY] = true;
    }

    fn cut(&self, piece: &Workpiece, ed: &mut Editor, flow: &Flow) {
        let code = ed.blocks().flat_map(|block| ed.insts_backwards(block).skip(1));
        let gone: Vec<_> = ed.variables().chain(code).filter(|&it| !self.is_kept[it]).collect();
        for &block in flow.cfg.order().iter().filter(|&&block| flow.cfg.is_reachable(block)) {
            if !self.is_kept[ed.terminator(block)] {
                self.cut_branch(ed, flow, block);
            }
        }
        for inst in gone {
            let ty = ed.type_of(inst);
            match piece.stand_in(ty).map(|stand_in| stand_in.make(ed, ty)) {
                Some(value) => ed.replace(inst, value),
                None => ed.remove(inst),
            }
        }
    }

    /// Settles a branch that is not kept, so that the code that is kept runs, and runs once.
    fn cut_branch(&self, ed: &mut Editor, Flow { cfg, constructs, .. }: &Flow, block: Block) {
        let (branch, merge) = (ed.terminator(block), ed.merge(block));
        if let Some(merge) = merge.filter(|_| !self.is_occupied[block]) {
            ed.set_merge(block, None);
            return ed.set_branch(block, merge.block);
        }
        let repeats = ed.targets(block).find(|&target| cfg.rank(target) <= cfg.rank(block));
        if let Some((header, of_loop)) = repeats.and_then(|it| Some((it, ed.merge(it)?))) {
            let exits = cfg.predecessors(of_loop.block);
            if !exits.is_empty() && !exits.iter().any(|&from| self.is_kept[ed.terminator(from)]) {
                let args = [ed.boolean(false), header.into(), of_loop.block.into()];
                ed.rewrite(branch, Draft::untyped(Op::BranchConditional, &args));
            }
        } else if ed.op(branch) == Op::BranchConditional {
            let promise = |&target: &Block| {
                let stays_inside = constructs.merge_of(target).is_none();
                (stays_inside, self.leads_on[target], cfg.rank(target) > cfg.rank(block))
            };
            let Some(taken) = ed.targets(block).max_by_key(promise) else { return };
            if merge.is_some_and(|merge| !merge.is_loop()) {
                let condition = ed.boolean(ed.arg(branch, 1) == taken);
                ed.set_arg(branch, 0, condition);
            } else {
                ed.set_branch(block, taken);
            }
        }
    }
}
