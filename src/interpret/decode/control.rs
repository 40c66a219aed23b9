//! Functions, the order of their blocks, and the edges between them.

use smallvec::SmallVec;

use super::{Decoder, ensure, locate, malformed};
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::hash::{HashMap, HashSet};
use crate::interpret::program::{Action, Callee, Edge, Slot, Stop, unmodelled};

/// The blocks of the function being decoded.
struct Blocks {
    /// The number of each label's block in the program.
    numbers: HashMap<u32, usize>,
    /// The number of the edge between two labels.
    edges: HashMap<(u32, u32), usize>,
}

impl<'a> Decoder<'a> {
    /// Decodes the entry point and all that it may call.
    pub(super) fn functions(&mut self) -> Result<(), Stop> {
        self.callees.number(self.entry.function);
        while let Some(&id) = self.callees.get(self.program.functions.len() as u32) {
            let body = self.source.function(id).ok_or_else(|| self.missing(id))?;
            let callee = self.function(body)?;
            self.program.functions.push(callee);
        }
        Ok(())
    }

    fn function(&mut self, body: &'a [RawInst<'a>]) -> Result<Callee, Stop> {
        let mut callee = Callee { block: self.program.blocks.len(), parameters: Vec::new() };
        for inst in body.iter().filter(|inst| inst.op.has_type()) {
            match self.declare(inst) {
                Ok(value) if inst.op == Op::FunctionParameter => callee.parameters.push(value.slot),
                Ok(_) => {}
                Err(stop) => drop(self.failures.insert(inst.result, locate(inst, stop))),
            }
        }
        let order = self.structured_order(body)?;
        let numbers = order.iter().map(|block| block[0].result).zip(callee.block..).collect();
        let mut blocks = Blocks { numbers, edges: HashMap::default() };
        for block in order {
            // The first block begins with any steps that the globals left.
            let start = if self.program.blocks.is_empty() { 0 } else { self.program.steps.len() };
            self.program.blocks.push(start);
            for inst in &block[1..] {
                if let Err(stop) = self.block_instruction(inst, block[0].result, &mut blocks) {
                    self.emit(Slot::default(), Action::Stop(locate(inst, stop)));
                }
            }
            if !self.program.steps[start..].last().is_some_and(|step| step.action.ends_block()) {
                let runs_on = Stop::Unmodelled("a block has no terminator".to_owned());
                self.emit(Slot::default(), Action::Stop(runs_on));
            }
        }
        Ok(callee)
    }

    /// Reverse postorder, with merge and continue targets visited first so that they come last.
    fn structured_order(&self, body: &'a [RawInst<'a>]) -> Result<Vec<&'a [RawInst<'a>]>, Stop> {
        let blocks = body.chunk_by(|_, next| next.op != Op::Label);
        let mut blocks = blocks.filter(|block| block[0].op == Op::Label).peekable();
        let Some(&first) = blocks.peek() else { return unmodelled("a function has no body") };
        let by_label: HashMap<_, _> = blocks.map(|block| (block[0].result, block)).collect();
        let mut seen = HashSet::from_iter([first[0].result]);
        let mut stack = vec![(first, self.successors(first).into_iter())];
        let mut order = Vec::new();
        while let Some((block, successors)) = stack.last_mut() {
            match successors.find(|&label| seen.insert(label)) {
                Some(label) => {
                    let next = *by_label.get(&label).ok_or_else(|| self.missing(label))?;
                    stack.push((next, self.successors(next).into_iter()));
                }
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        Ok(order)
    }

    fn successors(&self, block: &[RawInst]) -> SmallVec<[u32; 4]> {
        let mut labels = SmallVec::new();
        for inst in block {
            match (inst.op, inst.inputs) {
                (Op::SelectionMerge | Op::Branch, &[label, ..]) => labels.push(label),
                (Op::LoopMerge, &[merge, latch, ..]) => labels.extend([merge, latch]),
                (Op::BranchConditional, &[_, then, otherwise, ..]) => {
                    labels.extend([otherwise, then]);
                }
                (Op::Switch, &[selector, default, ref cases @ ..]) => {
                    labels.push(default);
                    labels.extend(self.cases(selector, cases).map(|(_, label)| label));
                }
                _ => {}
            }
        }
        labels
    }

    fn cases<'w>(
        &self,
        selector: u32,
        words: &'w [u32],
    ) -> impl Iterator<Item = (u64, u32)> + use<'w> {
        let shape = self.values.get(&selector).and_then(|value| value.ty.shape());
        let mask = shape.map_or(0, |shape| shape.scalar.mask());
        let is_wide = mask == u64::MAX;
        words.chunks_exact(2 + usize::from(is_wide)).map(move |case| {
            let high = if is_wide { u64::from(case[1]) << 32 } else { 0 };
            ((high | u64::from(case[0])) & mask, case[case.len() - 1])
        })
    }

    fn edge(&mut self, from: u32, to: u32, blocks: &mut Blocks) -> Result<usize, Stop> {
        let block = *blocks.numbers.get(&to).ok_or_else(malformed)?;
        Ok(*blocks.edges.entry((from, to)).or_insert_with(|| {
            self.program.edges.push(Edge { block, moves: Vec::new() });
            self.program.edges.len() - 1
        }))
    }

    fn block_instruction(
        &mut self,
        inst: &RawInst,
        label: u32,
        blocks: &mut Blocks,
    ) -> Result<(), Stop> {
        let action = match (inst.op, inst.inputs) {
            (Op::Phi, incoming) => {
                let phi = self.value(inst.result)?.slot;
                for pair in incoming.chunks_exact(2) {
                    let (value, edge) =
                        (self.value(pair[0])?.slot, self.edge(pair[1], label, blocks)?);
                    ensure(value.len == phi.len)?;
                    self.charge(phi.len.into())?;
                    self.program.edges[edge].moves.push((phi, value));
                }
                return Ok(());
            }
            (Op::Branch, &[target]) => Action::Jump(self.edge(label, target, blocks)?),
            (Op::BranchConditional, &[condition, then, otherwise, ..]) => Action::Switch {
                selector: self.value(condition)?.single()?,
                cases: [(0, self.edge(label, otherwise, blocks)?)].into(),
                default: self.edge(label, then, blocks)?,
            },
            (Op::Switch, &[selector, default, ref words @ ..]) => {
                let mut cases = SmallVec::new();
                for (value, target) in self.cases(selector, words) {
                    cases.push((value, self.edge(label, target, blocks)?));
                }
                cases.sort_unstable();
                let default = self.edge(label, default, blocks)?;
                Action::Switch { selector: self.value(selector)?.single()?, cases, default }
            }
            (Op::FunctionCall, [function, args @ ..]) => {
                let args = args.iter().map(|&id| self.value(id).map(|value| value.slot));
                let args = args.collect::<Result<_, _>>()?;
                let function = self.callees.number(*function) as usize;
                self.emit(self.value(inst.result)?.slot, Action::Call { function, args });
                return Ok(());
            }
            (Op::Return, _) => Action::Return(Slot::default()),
            (Op::ReturnValue, &[value]) => Action::Return(self.value(value)?.slot),
            (Op::Kill | Op::TerminateInvocation, _) => Action::Terminate { discards: true },
            (Op::Unreachable, _) => Action::Stop(Stop::Undefined("reaches OpUnreachable")),
            (Op::TerminateRayKHR | Op::IgnoreIntersectionKHR | Op::EmitMeshTasksEXT, _) => {
                self.opaque(inst)?;
                Action::Terminate { discards: false }
            }
            _ => return self.instruction(inst),
        };
        self.emit(Slot::default(), action);
        Ok(())
    }
}
