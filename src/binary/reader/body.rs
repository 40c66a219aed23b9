//! Reads one function.

use super::{Reader, Unknown, defined_twice, opcodes_until};
use crate::binary::{RawInst, ReadError};
use crate::grammar::{Context, Effect, ExtSet, Op, debug};
use crate::ir::{Block, Draft, Function, Local, Location, Merge, Origin, Ref, Table, View};

/// Stands for the ids of a finished function, which no other function may use or define again.
const OUT_OF_SCOPE: u32 = u32::MAX - 1;

struct Body<'w> {
    function: Function,
    /// `None` between a terminator and the next label.
    current: Option<Block>,
    order: Vec<Block>,
    /// Blocks that were named before their label, with the first user.
    promised_blocks: Vec<(Block, RawInst<'w>)>,
    /// Uses by phis and debug instructions of values that come later.
    later_values: Vec<(Local, Unknown, RawInst<'w>)>,
    unknown: Vec<Unknown>,
    is_merge: Table<Block, bool>,
}

impl<'w> Reader<'w> {
    #[inline(never)]
    pub(super) fn function(&mut self, declaration: &RawInst<'w>) -> Result<(), ReadError> {
        // The first label takes no row, which matters to a module of many tiny functions.
        let length = opcodes_until(Op::FunctionEnd, &self.words[self.at..]).skip(1).count();
        let mut body = Body {
            function: Function::new(self.global(declaration)?, length),
            current: None,
            order: Vec::with_capacity(length / 8),
            promised_blocks: Vec::with_capacity(length / 8),
            later_values: Vec::new(),
            unknown: Vec::new(),
            is_merge: Table::default(),
        };
        loop {
            if let Some(block) = body.current {
                self.common_insts(&mut body.function, block);
            }
            let inst = self.next()?;
            match inst.op {
                Op::FunctionEnd if body.current.is_none() => return self.finish_function(body),
                Op::FunctionEnd => return Err(inst.malformed("the last block has no terminator")),
                Op::Label => self.label(&mut body, &inst)?,
                Op::SelectionMerge | Op::LoopMerge => self.merge(&mut body, &inst)?,
                _ => self.instruction(&mut body, &inst)?,
            }
        }
    }

    fn label(&mut self, body: &mut Body, inst: &RawInst) -> Result<(), ReadError> {
        if body.current.is_some() {
            return Err(inst.malformed("the block before it has no terminator"));
        }
        let entry = self.result_entry(inst)?;
        let block = match entry.value.block() {
            Some(promised) if body.function.insts(promised).next().is_none() => promised,
            _ if entry.value.is_none() => body.function.add_block(inst.result),
            _ => return Err(defined_twice(inst)),
        };
        entry.value = block.into();
        body.current = Some(block);
        body.order.push(block);
        Ok(())
    }

    fn block(
        &mut self,
        body: &mut Body<'w>,
        id: u32,
        user: &RawInst<'w>,
    ) -> Result<Block, ReadError> {
        let entry = self.ids.entry(id);
        if entry.value.is_none() {
            let block = body.function.add_block(id);
            body.promised_blocks.push((block, *user));
            entry.value = block.into();
        }
        let is_target = |&block: &Block| block != Block::ENTRY || user.op == Op::Phi;
        let block = entry.value.block().filter(is_target);
        block.ok_or_else(|| user.malformed(format!("%{id} is not a block that can be branched to")))
    }

    fn merge(&mut self, body: &mut Body<'w>, inst: &RawInst<'w>) -> Result<(), ReadError> {
        // The two lowest bits of either control mask take no parameters.
        let is_plain = match inst.op {
            Op::LoopMerge => matches!(inst.inputs, [_, _, 0..4]),
            _ => matches!(inst.inputs, [_, 0..4]),
        };
        if !is_plain {
            inst.walk(Context::None, |_, _| {})?;
        }
        let header = body.current.ok_or_else(|| inst.malformed("it must be inside a block"))?;
        let mut merge = Merge::selection(self.block(body, inst.inputs[0], inst)?);
        let mut rest = &inst.inputs[1..];
        if inst.op == Op::LoopMerge {
            merge.continue_target = Some(self.block(body, rest[0], inst)?);
            rest = &rest[1..];
        }
        let is_taken = std::mem::replace(body.is_merge.grow_to(merge.block, false), true);
        if is_taken || merge.block == header || merge.continue_target == Some(merge.block) {
            return Err(inst.malformed("its merge block already has another role"));
        }
        merge.control = rest[0];
        let merge = body.function.with_parameters(merge, &rest[1..]);
        body.function.set_merge(header, Some(merge));
        Ok(())
    }

    #[inline]
    fn instruction(&mut self, body: &mut Body<'w>, inst: &RawInst<'w>) -> Result<(), ReadError> {
        let set = self.set_of(inst);
        if (set.is_debug_info() || matches!(inst.op, Op::Line | Op::NoLine))
            && self.is_location(inst, set)?
        {
            return Ok(());
        }
        if set.is_debug_info() && !is_debug_inst(inst) {
            return self.global(inst).map(drop);
        }
        if set.is_debug_info() && body.current.is_none() {
            // spirv-val lets a debug instruction stand between blocks, where it describes nothing.
            return Ok(());
        }
        let context = self.context(body, inst, set);
        self.split_operands(inst, context, |unknown| body.unknown.push(unknown))?;
        let has_labels = inst.op == Op::Phi || inst.op.is_branch();
        if has_labels || !body.unknown.is_empty() {
            self.operands_ahead(body, inst, set)?;
        }
        let is_misplaced = |(index, arg): (usize, &Ref)| {
            arg.bits() == OUT_OF_SCOPE
                || arg.block().is_some() != (has_labels && is_label_operand(inst.op, index))
                || (*arg == Block::ENTRY && inst.op != Op::Phi)
        };
        let is_value = |arg: &Ref| arg.local().is_some() || arg.global().is_some();
        if (has_labels || !self.args.iter().all(is_value))
            && self.args.iter().enumerate().any(is_misplaced)
        {
            return Err(inst.malformed("an operand is of the wrong kind or from another function"));
        }

        let (ty, decorations) = (self.result_type(inst)?, self.take_decorations(inst.result));
        let (args, literals) = (&self.args[..], &self.literals[..]);
        let draft = Draft { op: inst.op, set, ty, args, literals, decorations };
        let origin = Origin { id: inst.result, location: self.location };
        let local = match (inst.op, body.current) {
            (Op::FunctionParameter, None) if body.order.is_empty() => {
                body.function.add_parameter(draft, origin)
            }
            (op, Some(Block::ENTRY)) if op.is_variable() => {
                body.function.add_variable(draft, origin)
            }
            (Op::FunctionParameter | Op::Variable | Op::Function, _) | (_, None) => {
                return Err(inst.malformed("it is out of place"));
            }
            (_, Some(block)) => body.function.append(block, draft, origin),
        };
        while let Some(unknown) = body.unknown.pop() {
            body.later_values.push((local, unknown, *inst));
        }
        if inst.op.has_result() {
            let entry = self.result_entry(inst)?;
            if !std::mem::replace(&mut entry.value, local.into()).is_none() {
                return Err(defined_twice(inst));
            }
        } else if body.function.local_head(local).effect == Effect::Terminator {
            body.current = None;
            self.location = Location::default();
        }
        Ok(())
    }

    #[inline]
    fn context(&self, body: &Body, inst: &RawInst, set: ExtSet) -> Context {
        let (Op::Switch, [selector, ..]) = (inst.op, inst.inputs) else { return Context::Set(set) };
        let selector = self.ids.get(*selector).value;
        let globals = &self.module.globals;
        let ty =
            selector.local().map_or(globals.type_of(selector), |l| body.function.local_type(l));
        if globals.width(ty) > Some(32) { Context::WideSwitch } else { Context::None }
    }

    /// Resolves forward references to blocks and functions. Those to values stay in `body.unknown`.
    fn operands_ahead(
        &mut self,
        body: &mut Body<'w>,
        inst: &RawInst<'w>,
        set: ExtSet,
    ) -> Result<(), ReadError> {
        let mut unknown = std::mem::take(&mut body.unknown);
        for &(index, id) in &unknown {
            if is_label_operand(inst.op, index) {
                self.args[index] = self.block(body, id, inst)?.into();
            } else if inst.op != Op::Phi && !set.is_debug_info() {
                self.args[index] = self.promise(id, inst);
            }
        }
        unknown.retain(|&(index, _)| self.args[index].is_none());
        body.unknown = unknown;
        Ok(())
    }

    fn finish_function(&mut self, mut body: Body<'w>) -> Result<(), ReadError> {
        for (user, (index, id), raw) in body.later_values {
            let value = self.promise(id, &raw);
            if value.block().is_some() || value.bits() == OUT_OF_SCOPE {
                return Err(raw.malformed(format!("%{id} is not a value")));
            }
            body.function.set_arg(user, index, value);
        }
        let function = &mut body.function;
        for (block, user) in body.promised_blocks {
            if function.insts(block).next().is_none() {
                let id = function.label_id(block);
                return Err(user.malformed(format!("%{id} is not a block of this function")));
            }
        }
        // An instruction without a result has the id zero, which is thereby refused as well.
        for inst in function.all_insts() {
            self.ids.entry(inst.id).value = Ref::from_bits(OUT_OF_SCOPE);
        }
        for &block in &body.order {
            self.ids.entry(function.label_id(block)).value = Ref::from_bits(OUT_OF_SCOPE);
        }
        function.set_input_order(body.order);
        self.module.functions.push(body.function);
        self.location = Location::default();
        Ok(())
    }
}

fn is_debug_inst(inst: &RawInst) -> bool {
    matches!(inst.inputs, [_, debug::DECLARE | debug::VALUE | debug::FUNCTION_DEFINITION, ..])
}

fn is_label_operand(op: Op, index: usize) -> bool {
    match op {
        Op::Branch => true,
        Op::BranchConditional | Op::Switch => index > 0,
        Op::Phi => index % 2 == 1,
        _ => false,
    }
}
