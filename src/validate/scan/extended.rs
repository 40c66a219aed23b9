//! Extended instructions. Their set decides where they may stand and what they may refer to.

use super::{ForwardUse, Scan, value_role};
use crate::binary::RawInst;
use crate::grammar::{Class, Context, ExtSet, Op};
use crate::validate::error::{Check, Locate};
use crate::validate::layout::Section;
use crate::validate::module::Role;
use crate::validate::rules::{self, debug};
use crate::validate::ty::Id;

/// Counting ids only: the name, source and parent come earlier.
const FIRST_LATE_OPERAND: usize = 4;

impl<'w> Scan<'_, 'w> {
    pub(super) fn extended_instruction(&mut self, inst: &RawInst<'w>) -> Check {
        let &[import, number, ref arguments @ ..] = inst.inputs else {
            fail!("an extended instruction needs a set and a number");
        };
        let Role::Import(set) = self.module.def(import).role else {
            fail!("the set %{import} must be an OpExtInstImport");
        };
        let ty = *self.result_type(inst)?;
        if set.is_non_semantic() || set.is_debug_info() {
            self.remark(inst, set, number)?;
            return self.define(inst, Role::Remark(set), ty);
        }

        ensure!(inst.op == Op::ExtInst, "only non-semantic sets may refer forward");
        self.layout.advance(Class::Code)?;
        if set == ExtSet::Glsl
            && set.find(number).is_some_and(|e| e.operands.len() == arguments.len())
        {
            arguments.iter().try_for_each(|&id| self.use_id(inst, id))?;
            self.module.check_types(rules::glsl(self.module, inst, &ty))?;
        } else {
            self.arguments(inst, set)?.iter().try_for_each(|&id| self.use_id(inst, id))?;
            if self.module.is_full() {
                self.module.check_types(match set {
                    ExtSet::OpenCl => rules::opencl(self.module, number, arguments, &ty),
                    _ => rules::without_pointers(self.module, inst, &ty),
                })?;
            }
        }
        self.define(inst, value_role(&ty), ty)
    }

    /// The ids after the set and the number.
    fn arguments(&self, inst: &RawInst, set: ExtSet) -> Check<Vec<Id>> {
        let mut ids = Vec::new();
        self.module.check_operands(inst, Context::Set(set), |id| {
            ids.push(id);
            Ok(())
        })?;
        ids.remove(0);
        Ok(ids)
    }

    /// A non-semantic or debug instruction.
    fn remark(&mut self, inst: &RawInst<'w>, set: ExtSet, number: u32) -> Check {
        if !set.is_debug_info() {
            self.layout.advance_non_semantic()?;
        } else if debug::describes_code(number) {
            self.layout.advance_debug_code(set.is_non_semantic())?;
        } else {
            self.layout.enter(Section::Globals)?;
        }

        if set.is_non_semantic() {
            let may_refer_forward = inst.op == Op::ExtInstWithForwardRefsKHR;
            inst.inputs[2..]
                .iter()
                .try_for_each(|&id| self.mention(inst, id, may_refer_forward))?;
        } else {
            // A function's body and a composite's members, the last operands, are described later.
            let has_late_operands = matches!(number, debug::FUNCTION | debug::TYPE_COMPOSITE);
            for (index, id) in self.arguments(inst, set)?.into_iter().enumerate() {
                self.mention(inst, id, has_late_operands && index >= FIRST_LATE_OPERAND)?;
            }
        }

        if set == ExtSet::DebugPrintf && self.module.is_full() {
            debug::printf(self.module, inst)?;
        }
        if set == ExtSet::ShaderDebugInfo {
            debug::check(self.module, inst)?;
            if self.module.is_full() {
                self.module.unit(self.sources.check(self.module, inst).at(inst.at))?;
            }
            if number == debug::SOURCE_CONTINUED && self.module.options.is_strict {
                let (previous, _) = RawInst::read(self.module.words, self.previous)?;
                let text = debug::number(self.module, previous.result);
                ensure!(
                    matches!(text, Some(debug::SOURCE | debug::SOURCE_CONTINUED)),
                    "DebugSourceContinued must directly follow the text that it continues"
                );
            }
        }
        Ok(())
    }

    /// Checks a use by an instruction that computes nothing, and so may name anything.
    #[inline]
    fn mention(&mut self, inst: &RawInst, id: Id, may_refer_forward: bool) -> Check {
        let def = self.module.def(id);
        match def.role {
            Role::Undefined if may_refer_forward => {
                self.forward_uses.push(ForwardUse { at: inst.at, id, must_be_function: false });
            }
            Role::Undefined => self.module.expect_defined(id)?,
            Role::GlobalVariable | Role::SampledImage | Role::StorageOnly => {
                self.use_id(inst, id)?
            }
            _ if self.layout.in_block() => self.require_dominance(inst, id, def.block),
            _ => {}
        }
        Ok(())
    }
}
