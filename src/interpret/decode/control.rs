//! Functions, the order of their blocks, and the edges between them.

use smallvec::SmallVec;

use super::decoder::{Decoder, Origin, Typed, ensure, locate, malformed};
use crate::binary::RawInst;
use crate::grammar::{Class, Op};
use crate::hash::{HashMap, HashSet};
use crate::interpret::program::{Action, Callee, Edge, Slot, Stop, unmodelled};
use crate::sort::Sort;

/// The blocks of the function being decoded.
struct Blocks {
    /// The number of each label's block in the program.
    numbers: HashMap<u32, usize>,
    /// The number of the edge between two labels.
    edges: HashMap<(u32, u32), usize>,
}

fn reverse_postorder<I: Iterator<Item = u32>>(
    root: u32,
    successors: impl Fn(u32) -> I,
) -> Vec<u32> {
    let (mut seen, mut order) = (HashSet::from_iter([root]), Vec::new());
    let mut stack = vec![(root, successors(root))];
    while let Some((node, rest)) = stack.last_mut() {
        match rest.find(|&next| seen.insert(next)) {
            Some(next) => stack.push((next, successors(next))),
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

impl<'a> Decoder<'a> {
    /// Decodes the entry point and all that it may call.
    pub(super) fn functions(&mut self) -> Result<(), Stop> {
        let order = self.call_order();
        order.iter().for_each(|&id| _ = self.callees.number(id));
        for id in order {
            let body = self.source.function(id).ok_or_else(|| self.missing(id))?;
            let callee = self.function(id, body)?;
            self.program.functions.push(callee);
        }
        Ok(())
    }

    /// Callers come before their callees, since a pointer argument tells about the parameter.
    fn call_order(&self) -> Vec<u32> {
        let callees = |id| {
            let calls = self.source.function(id).into_iter().flatten();
            calls
                .filter(|inst| inst.op == Op::FunctionCall)
                .filter_map(|it| it.inputs.first().copied())
        };
        reverse_postorder(self.entry.function, callees)
    }

    fn function(&mut self, id: u32, body: &'a [RawInst<'a>]) -> Result<Callee, Stop> {
        let mut callee = Callee { block: self.program.blocks.len(), parameters: Vec::new() };
        self.declare_results(body);
        let header = body.iter().take_while(|inst| inst.op != Op::Label);
        let parameters = header.filter(|inst| inst.op == Op::FunctionParameter);
        for (position, inst) in parameters.clone().enumerate() {
            let Typed { slot, origin, .. } = self.value(inst.result)?;
            callee.parameters.push(slot);
            if self.relaxed_parameters.contains(&(id, position)) {
                self.set_origin(inst.result, Origin { is_relaxed: true, ..origin });
            }
            if id == self.entry.function {
                self.kernel_argument(inst.result, position as u32)
                    .map_err(|stop| locate(inst, stop))?;
            }
        }
        let order = self.structured_order(body)?;
        let numbers = order.iter().map(|block| block[0].result).zip(callee.block..).collect();
        let mut blocks = Blocks { numbers, edges: HashMap::default() };
        for block in order {
            // The first block begins with any steps that the globals left.
            let start = if self.program.blocks.is_empty() { 0 } else { self.program.steps.len() };
            self.program.blocks.push(start);
            let is_first = self.program.blocks.len() == callee.block + 1;
            for inst in parameters.clone().take_while(|_| is_first).chain(&block[1..]) {
                self.word = inst.at;
                let decoded = self.block_instruction(inst, block[0].result, &mut blocks);
                if let Err(stop) = decoded.and_then(|()| self.apply_marks(inst)) {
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

    /// Adds the steps that the decorations of a result ask for.
    fn apply_marks(&mut self, inst: &RawInst) -> Result<(), Stop> {
        if self.marks.relaxed && inst.op.has_type() {
            self.narrow_result(inst)?;
        }
        if self.marks.uniform && inst.op.has_type() {
            self.require_uniform_if_marked(inst.result)?;
        }
        Ok(())
    }

    /// Reverse postorder, with merge and continue targets visited first so that they come last.
    fn structured_order(&self, body: &'a [RawInst<'a>]) -> Result<Vec<&'a [RawInst<'a>]>, Stop> {
        let blocks = body.chunk_by(|_, next| next.op != Op::Label);
        let mut blocks = blocks.filter(|block| block[0].op == Op::Label).peekable();
        let Some(&first) = blocks.peek() else { return unmodelled("a function has no body") };
        let by_label: HashMap<_, _> = blocks.map(|block| (block[0].result, block)).collect();
        let block = |label| by_label.get(&label).copied().ok_or_else(|| self.missing(label));
        let successors =
            |label| self.successors(by_label.get(&label).copied().unwrap_or_default()).into_iter();
        reverse_postorder(first[0].result, successors).into_iter().map(block).collect()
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
            (Op::FunctionParameter, _) => return Ok(()),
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
                cases.stable_sort();
                let default = self.edge(label, default, blocks)?;
                Action::Switch { selector: self.value(selector)?.single()?, cases, default }
            }
            (Op::FunctionCall, [function, args @ ..]) => {
                for (position, &id) in args.iter().enumerate() {
                    if self.value(id)?.origin.is_relaxed {
                        self.relaxed_parameters.insert((*function, position));
                    }
                }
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
            (op, _) if op.class() == Class::Terminator && !op.is_branch() && !op.is_return() => {
                self.opaque(inst)?;
                Action::Terminate { discards: false }
            }
            _ => return self.instruction(inst),
        };
        self.emit(Slot::default(), action);
        Ok(())
    }
}
