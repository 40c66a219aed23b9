//! Control flow within one function: branches, block order, dominance of definitions and phis.
//!
//! The scan collects blocks, phis, and the uses whose definition is in another block. All are
//! checked when the function ends. As in spirv-val, nothing is asked of uses in unreachable blocks.

mod graph;
mod structure;

use graph::{Dominators, ENTRY, Graph, Node};
use structure::Structure;

use super::error::{Check, Locate, within_limit};
use super::module::{Module, Role};
use super::ty::{BOOL, Form, INT, Id};
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::{Capability, LoopControl};

struct Block<'w> {
    label: Id,
    at: usize,
    merge: Option<RawInst<'w>>,
    /// The label, until the block ends.
    terminator: RawInst<'w>,
}

struct DistantUse {
    at: usize,
    id: Id,
    block: Node,
}

#[derive(Default)]
pub struct Body<'w> {
    return_type: Id,
    /// The number that definitions in the entry block carry.
    entry_number: u32,
    blocks: Vec<Block<'w>>,
    phis: Vec<(Node, RawInst<'w>)>,
    distant_uses: Vec<DistantUse>,
    /// Without repeated edges.
    successors: Graph,
    predecessors: Graph,
    /// For each block, the last block or phi whose list named it.
    marks: Vec<usize>,
    /// Kept between functions for its buffers.
    structure: Option<Box<Structure>>,
}

impl<'w> Body<'w> {
    /// Starts the next function, and returns the number of its entry block.
    pub fn begin(&mut self, return_type: Id) -> u32 {
        self.entry_number += self.blocks.len().max(1) as u32;
        self.return_type = return_type;
        self.blocks.clear();
        self.phis.clear();
        self.distant_uses.clear();
        self.entry_number
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Returns the block's number.
    pub fn add_block(&mut self, label: &RawInst<'w>) -> u32 {
        self.blocks.push(Block {
            label: label.result,
            at: label.at,
            merge: None,
            terminator: *label,
        });
        self.entry_number + self.current() as u32
    }

    pub fn add_phi(&mut self, phi: &RawInst<'w>) {
        self.phis.push((self.current(), *phi));
    }

    pub fn phi_values(&self) -> impl Iterator<Item = Id> {
        self.phis.iter().flat_map(|(_, phi)| phi.inputs.iter().step_by(2).copied())
    }

    pub fn add_distant_use(&mut self, at: usize, id: Id) {
        self.distant_uses.push(DistantUse { at, id, block: self.current() });
    }

    pub fn add_merge(&mut self, merge: &RawInst<'w>) -> Check {
        let current = self.current();
        let block = &mut self.blocks[current];
        if let (Op::LoopMerge, &[exit, continue_target, control, ..]) = (merge.op, merge.inputs) {
            ensure!(exit != block.label, "a loop's header cannot be its merge block");
            ensure!(exit != continue_target, "a loop's merge block cannot be its continue target");
            let control = LoopControl::from_bits_retain(control);
            let unrolls =
                LoopControl::UNROLL | LoopControl::PEEL_COUNT | LoopControl::PARTIAL_COUNT;
            let conflicts =
                control.contains(LoopControl::DONT_UNROLL) && control.intersects(unrolls);
            ensure!(!conflicts, "DontUnroll excludes Unroll, PeelCount and PartialCount");
        }
        block.merge = Some(*merge);
        Ok(())
    }

    pub fn add_terminator(&mut self, module: &Module, inst: &RawInst<'w>) -> Check {
        let current = self.current();
        self.blocks[current].terminator = *inst;
        match (self.blocks[current].merge.map(|merge| merge.op), inst.op) {
            (None, _)
            | (Some(Op::LoopMerge), Op::Branch | Op::BranchConditional)
            | (Some(Op::SelectionMerge), Op::BranchConditional | Op::Switch) => {}
            (Some(merge), op) => fail!("Op{} cannot be followed by Op{}", merge.name(), op.name()),
        }
        let returns_void = || module.ty(self.return_type).form == Form::Void;
        match (inst.op, inst.inputs) {
            (Op::BranchConditional, &[condition, if_true, if_false, ref weights @ ..]) => {
                module.expect("the condition", condition, BOOL.scalar())?;
                ensure!(matches!(weights.len(), 0 | 2), "a branch has two weights or none");
                let differ = if_true != if_false || !module.since(6);
                ensure!(differ, "since SPIR-V 1.6 the two targets must differ");
            }
            (Op::Switch, &[selector, ..]) => {
                module.expect("the selector", selector, INT.scalar())?;
                let cases = targets(module, inst).count() - 1;
                within_limit("the number of cases", cases, module.options.limits.switch_branches)?;
            }
            (Op::Return, _) => ensure!(returns_void(), "this function must return a value"),
            (Op::ReturnValue, &[value]) => {
                ensure!(!returns_void(), "this function returns no value");
                module.expect_type("the returned value", value, self.return_type)?;
                super::rules::variable_pointer(module, module.ty(value))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn current(&self) -> Node {
        self.blocks.len().saturating_sub(1)
    }

    /// The block of this function in which `id` is defined.
    fn block_of(&self, module: &Module, id: Id) -> Option<Node> {
        module.def(id).block.checked_sub(self.entry_number).map(|node| node as Node)
    }

    fn labelled(&self, module: &Module, label: Id) -> Check<Node> {
        match self.block_of(module, label) {
            Some(node) if module.def(label).op == Op::Label => Ok(node),
            _ => fail!("%{label} is not a block of this function"),
        }
    }

    pub fn check(&mut self, module: &Module) -> Check {
        let is_trivial = |block: &Block| {
            block.merge.is_none() && targets(module, &block.terminator).count() == 0
        };
        match &self.blocks[..] {
            [] => return Ok(()),
            [only] if is_trivial(only) && self.distant_uses.is_empty() => return Ok(()),
            _ => {}
        }
        self.connect_blocks(module)?;
        self.predecessors.reverse(&self.successors);
        let mut structure = self.structure.take().unwrap_or_default();
        structure.build(self, module)?;

        // Structural dominance implies real dominance, and nearly always settles the matter.
        let structural = structure.dominators();
        if !self.runs_forward(structural) || self.check_uses(module, structural).is_err() {
            let mut real = Dominators::default();
            real.compute(&self.successors, &self.predecessors);
            for (node, block) in self.blocks.iter().enumerate() {
                self.check_order(&real, node).at(block.at)?;
            }
            self.check_uses(module, &real)?;
        }
        // Kernels need no structure.
        if module.has(Capability::Shader) {
            structure.check(self, module)?;
        }
        self.structure = Some(structure);
        Ok(())
    }

    /// Whether every branch but a back edge goes to a later block. Then dominators come first.
    fn runs_forward(&self, dominators: &Dominators) -> bool {
        (0..self.blocks.len()).all(|source| {
            let is_in_order =
                |&target: &Node| target > source || dominators.dominates(target, source);
            self.successors.edges(source).iter().all(is_in_order)
        })
    }

    fn check_uses(&mut self, module: &Module, dominators: &Dominators) -> Check {
        for &DistantUse { at, id, block } in &self.distant_uses {
            self.check_dominance(module, dominators, id, block).at(at)?;
        }
        for index in 0..self.phis.len() {
            let (block, phi) = self.phis[index];
            self.check_phi(module, dominators, block, &phi).at(phi.at)?;
        }
        Ok(())
    }

    fn connect_blocks(&mut self, module: &Module) -> Check {
        self.successors.clear();
        self.marks.clear();
        self.marks.resize(self.blocks.len(), 0);
        for block in &self.blocks {
            for label in targets(module, &block.terminator) {
                let target = self.branch_target(module, label).at(block.terminator.at)?;
                if std::mem::replace(&mut self.marks[target], block.at) != block.at {
                    self.successors.add_edge(target);
                }
            }
            self.successors.finish_node();
        }
        Ok(())
    }

    fn branch_target(&self, module: &Module, label: Id) -> Check<Node> {
        let target = self.labelled(module, label)?;
        ensure!(target != ENTRY, "nothing may branch to the entry block %{label}");
        Ok(target)
    }

    fn check_order(&self, dominators: &Dominators, node: Node) -> Check {
        match dominators.immediate(node) {
            Some(dominator) if dominator > node => {
                fail!("this block must come after %{}, which dominates it", self.label(dominator))
            }
            _ => Ok(()),
        }
    }

    fn check_dominance(
        &self,
        module: &Module,
        dominators: &Dominators,
        id: Id,
        user: Node,
    ) -> Check {
        if module.def(id).block == 0 || !dominators.is_reachable(user) {
            return Ok(());
        }
        let Some(home) = self.block_of(module, id) else {
            fail!("%{id} belongs to another function");
        };
        ensure!(
            dominators.dominates(home, user),
            "%{id} is defined in block %{}, which does not dominate block %{}",
            self.label(home),
            self.label(user)
        );
        Ok(())
    }

    fn check_phi(
        &mut self,
        module: &Module,
        dominators: &Dominators,
        block: Node,
        phi: &RawInst,
    ) -> Check {
        let (incoming, _) = phi.inputs.as_chunks();
        let predecessors = self.predecessors.edges(block);
        ensure!(
            incoming.len() == predecessors.len(),
            "the phi has {} values, but its block has {} predecessors",
            incoming.len(),
            predecessors.len()
        );
        predecessors.iter().for_each(|&source| self.marks[source] = phi.at);
        for &[value, label] in incoming {
            let source = self.labelled(module, label)?;
            let is_expected = std::mem::take(&mut self.marks[source]) == phi.at;
            ensure!(is_expected, "%{label} is named twice, or is not a predecessor of this block");
            match module.def(value).role {
                Role::Value | Role::GlobalVariable | Role::Encoded => {}
                Role::Undefined => fail!("%{value} is not defined in this function"),
                _ => fail!("%{value} cannot be an incoming value of a phi"),
            }
            module.expect_type("the incoming value", value, phi.result_type)?;
            self.check_dominance(module, dominators, value, source)?;
        }
        Ok(())
    }

    fn label(&self, node: Node) -> Id {
        self.blocks[node].label
    }
}

/// The labels that a terminator may branch to. A switch's default comes first.
fn targets<'w>(module: &Module, terminator: &RawInst<'w>) -> impl Iterator<Item = Id> + use<'w> {
    let inputs = terminator.inputs;
    let (labels, stride) = match terminator.op {
        Op::Branch => (inputs, 1),
        Op::BranchConditional => (&inputs[1..3], 1),
        Op::Switch => (&inputs[1..], if module.ty(inputs[0]).width > 32 { 3 } else { 2 }),
        _ => (&[][..], 1),
    };
    labels.iter().step_by(stride).copied()
}
