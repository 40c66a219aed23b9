//! Operands: their number and kinds, and whether each id may be used where it is.

use super::{ForwardUse, Scan};
use smallvec::SmallVec;

use crate::binary::RawInst;
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Context, Enumeration, Kind, Op};
use crate::validate::error::Check;
use crate::validate::module::{Module, Role};
use crate::validate::opcodes::{Plan, takes_types_or_functions};
use crate::validate::rules;
use crate::validate::ty::Id;

impl Module<'_> {
    /// Checks the inputs against the grammar and the module's features, and each id with `check_id`.
    #[inline]
    pub fn check_operands(
        &self,
        inst: &RawInst,
        context: Context,
        mut check_id: impl FnMut(Id) -> Check,
    ) -> Check {
        let mut verdict = Ok(());
        inst.walk(context, |kind, words| match kind {
            _ if verdict.is_err() => {}
            Kind::Id => verdict = check_id(words[0]),
            Kind::Enum(enumeration) => verdict = self.features.allow_operand(enumeration, words[0]),
            _ => {}
        })?;
        verdict
    }

    pub fn check_storage_class(&self, class: u32) -> Check {
        if class == StorageClass::Function as u32 {
            return Ok(());
        }
        self.features.allow_operand(Enumeration::StorageClass, class)
    }

    #[inline]
    pub fn expect_defined(&self, id: Id) -> Check {
        ensure!(self.def(id).role != Role::Undefined, "%{id} is not defined before this use");
        Ok(())
    }
}

impl<'w> Scan<'_, 'w> {
    #[inline(always)]
    pub(super) fn operands(&mut self, inst: &RawInst<'w>, plan: Plan) -> Check {
        match plan.plain_ids(inst.inputs) {
            Some(ids) => {
                for &id in ids {
                    self.use_id(inst, id)?;
                }
                Ok(())
            }
            None => self.walk_operands(inst, Context::None),
        }
    }

    pub(super) fn walk_operands(&mut self, inst: &RawInst<'w>, context: Context) -> Check {
        let mut ids = SmallVec::<[Id; 16]>::new();
        self.module.check_operands(inst, context, |id| {
            ids.push(id);
            Ok(())
        })?;
        ids.iter().try_for_each(|&id| self.use_id(inst, id))
    }

    /// Checks a use by an instruction that computes something.
    #[inline(always)]
    pub(super) fn use_id(&mut self, inst: &RawInst, id: Id) -> Check {
        let def = self.module.def(id);
        if def.role != Role::Value {
            return self.use_restricted_id(inst, id);
        }
        self.require_dominance(inst, id, def.block);
        Ok(())
    }

    /// Leaves the question to the end of the function, unless the answer is plain.
    #[inline]
    pub(super) fn require_dominance(&mut self, inst: &RawInst, id: Id, defined_in: u32) {
        if defined_in != self.block && defined_in != 0 && defined_in != self.entry_block {
            self.body.add_distant_use(inst.at, id);
        }
    }

    #[inline(never)]
    fn use_restricted_id(&mut self, inst: &RawInst, id: Id) -> Check {
        use Op::*;
        let (def, op) = (self.module.def(id), inst.op);
        let is_full = self.module.is_full();
        let is_callee = op == FunctionCall && id == inst.inputs[0];
        match def.role {
            Role::Value => {}
            Role::GlobalVariable => self.note_global_use(id),
            Role::SampledImage => {
                ensure!(
                    def.block == self.block,
                    "OpSampledImage %{id} must be in its user's block"
                );
                ensure!(op != Select, "OpSampledImage %{id} cannot be selected");
                let is_allowed = !is_full || rules::takes_sampled_image(self.module, op);
                ensure!(is_allowed, "this instruction cannot take the OpSampledImage %{id}");
            }
            Role::StorageOnly => ensure!(
                matches!(op, Store | CopyObject | FConvert | SConvert | UConvert),
                "%{id} has an 8- or 16-bit type that the module's capabilities allow only to be \
                 loaded, stored, copied and converted in width"
            ),
            Role::Encoded => rules::encoded_operand(self.module, inst, id)?,
            // The call's own rule looks at the callee once all functions are known.
            Role::Function | Role::Undefined if is_callee => {}
            Role::Function | Role::Undefined if is_full && rules::takes_callback(op) => {
                self.forward_uses.push(ForwardUse { at: inst.at, id, must_be_function: true });
            }
            Role::Function | Role::Type | Role::Untyped
                if takes_types_or_functions(op, is_full) => {}
            Role::Type if op == SpecConstantOp => {}
            // spirv-val lets these pass where an instruction has no rule of its own.
            Role::Import(_) if is_full => {}
            Role::Untyped if is_full && (def.op == String || op == ExtInst) => {}
            Role::Untyped if op == Line || def.op == AliasScopeListDeclINTEL => {}
            Role::Undefined if takes_types_or_functions(op, is_full) => {
                self.forward_uses.push(ForwardUse { at: inst.at, id, must_be_function: true });
            }
            Role::Undefined => return self.module.expect_defined(id),
            Role::Remark(set) if !set.is_non_semantic() => {}
            _ => fail!("%{id} is an Op{}, which gives no value to use here", def.op.name()),
        }
        self.require_dominance(inst, id, self.module.def(id).block);
        Ok(())
    }

    pub(super) fn note_global_use(&mut self, id: Id) {
        if self.layout.in_function()
            && let Some(function) = self.outline.functions.last_mut()
        {
            function.globals.push(id);
        }
    }

    pub(super) fn expect_string(&self, id: Id) -> Check {
        ensure!(self.module.def(id).op == Op::String, "the file %{id} must be an OpString");
        Ok(())
    }
}
