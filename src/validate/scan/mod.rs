//! The one pass over the instructions. Each is placed, has its operands and its own rules checked,
//! and only then defines its result, so a rule may trust the shape of any definition it finds.

mod extended;
mod foreign;
mod operands;
mod preamble;

use super::error::{Check, Locate, within_limit};
use super::flow::Body;
use super::layout::{Layout, Section};
use super::module::{Def, Module, Role};
use super::opcodes::Plan;
use super::rules;
use super::ty::{Form, Holds, Id, Ty};
use crate::binary::{HEADER_WORDS, RawInst};
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Class, Context, Op};
use crate::hash::HashSet;

/// Room for the names, or the decorations, of most shaders.
const USUAL_ANNOTATIONS: usize = 1024;

/// What the scan leaves for the checks that need every definition.
#[derive(Default)]
pub struct Outline<'w> {
    pub entry_points: Vec<RawInst<'w>>,
    pub modes: Vec<RawInst<'w>>,
    pub names: Vec<RawInst<'w>>,
    pub decorations: Vec<RawInst<'w>>,
    /// In the module's order.
    pub functions: Vec<Function<'w>>,
    /// In the module's order, and only in full mode. Local scalars, vectors and matrices are left out.
    pub types: Vec<Id>,
    pub variables: Vec<Id>,
    /// Whether there is a store or pointer arithmetic whose rules depend on decorations or stages.
    pub has_special_accesses: bool,
    pub has_graph_entry: bool,
}

pub struct Function<'w> {
    pub inst: RawInst<'w>,
    pub has_body: bool,
    pub calls: Vec<RawInst<'w>>,
    /// Each use of a global variable.
    pub globals: Vec<Id>,
    /// Instructions that only some execution models may run.
    pub restricted: Vec<RawInst<'w>>,
}

/// A use that the specification allows ahead of its definition.
struct ForwardUse {
    at: usize,
    id: Id,
    must_be_function: bool,
}

struct Scan<'m, 'w> {
    module: &'m mut Module<'w>,
    outline: Outline<'w>,
    layout: Layout,
    plans: [Option<Plan>; Op::ALL.len()],
    body: Body<'w>,
    /// The current block and the current function's entry block, numbered as in [`Def::block`].
    block: u32,
    entry_block: u32,
    /// The types of the parameters that the current function has yet to declare.
    missing_parameters: &'w [Id],
    forward_uses: Vec<ForwardUse>,
    /// The declarations of types that must be unique.
    unique_types: HashSet<(Op, &'w [u32])>,
    capabilities: Vec<RawInst<'w>>,
    graphs: foreign::Graphs<'w>,
    sources: rules::Sources,
    global_variables: usize,
    local_variables: usize,
    /// Where the previous instruction starts.
    previous: usize,
}

pub fn scan<'w>(module: &mut Module<'w>) -> Check<Outline<'w>> {
    let words = module.words;
    let mut scan = Scan {
        module,
        outline: Outline {
            names: Vec::with_capacity(USUAL_ANNOTATIONS),
            decorations: Vec::with_capacity(USUAL_ANNOTATIONS),
            ..Default::default()
        },
        layout: Layout::new(),
        plans: [None; _],
        body: Body::default(),
        block: 0,
        entry_block: 0,
        missing_parameters: &[],
        forward_uses: Vec::new(),
        unique_types: HashSet::default(),
        capabilities: Vec::new(),
        graphs: Default::default(),
        sources: Default::default(),
        global_variables: 0,
        local_variables: 0,
        previous: 0,
    };
    let mut at = HEADER_WORDS;
    while at < words.len() {
        scan.module.current = Some(at);
        let (inst, plan, next) = scan.read(words, at)?;
        scan.instruction(&inst, plan).at(at)?;
        scan.previous = at;
        at = next;
    }
    scan.module.current = None;
    scan.finish()?;
    Ok(scan.outline)
}

impl<'w> Scan<'_, 'w> {
    /// As [`RawInst::read`], with the plan standing in for the slower grammar tables.
    #[inline]
    fn read(&mut self, words: &'w [u32], at: usize) -> Check<(RawInst<'w>, Plan, usize)> {
        let end = at + (words[at] >> 16) as usize;
        if let Some(op) = Op::from_code(words[at] & 0xffff)
            && let Some(plan) = self.plans[op as usize]
            && let Some(operands) = words.get(at + 1..end)
        {
            let inst =
                |result_type, result, inputs| RawInst { at, op, result_type, result, inputs };
            match (plan.shape.has_type, plan.shape.has_result, operands) {
                (true, _, [ty, result, inputs @ ..]) => {
                    return Ok((inst(*ty, *result, inputs), plan, end));
                }
                (_, false, inputs) => return Ok((inst(0, 0, inputs), plan, end)),
                (false, _, [result, inputs @ ..]) => {
                    return Ok((inst(0, *result, inputs), plan, end));
                }
                _ => {}
            }
        }
        let (inst, end) = RawInst::read(words, at)?;
        Ok((inst, self.first_use(inst.op).at(at)?, end))
    }

    #[cold]
    fn first_use(&mut self, op: Op) -> Check<Plan> {
        if op.has_foreign_layout() && !self.module.is_full() {
            return Err(foreign::unsupported(op));
        }
        self.module.unit(self.module.features.allow_opcode(op))?;
        self.outline.has_special_accesses |= op == Op::PtrAccessChain;
        Ok(*self.plans[op as usize].insert(Plan::of(op)))
    }

    #[inline(always)]
    fn instruction(&mut self, inst: &RawInst<'w>, plan: Plan) -> Check {
        match plan.class {
            Class::Code | Class::Call => self.code(inst, plan),
            Class::ExtInst => self.extended_instruction(inst),
            Class::Name => {
                self.outline.names.push(*inst);
                self.layout.enter(Section::Names)
            }
            Class::Decoration => {
                self.outline.decorations.push(*inst);
                self.layout.enter(Section::Annotations)
            }
            Class::Preamble => self.preamble(inst),
            Class::Type => self.type_declaration(inst),
            Class::Variable => self.variable(inst),
            Class::Function | Class::Parameter | Class::FunctionEnd => {
                self.function_frame(inst, plan)
            }
            Class::Label | Class::Phi | Class::Merge | Class::Terminator => self.flow(inst, plan),
            Class::Constant
            | Class::SpecConstant
            | Class::Undef
            | Class::Line
            | Class::Unplaced => self.declaration(inst, plan),
            Class::Foreign => self.foreign(inst, plan),
        }
    }

    #[inline(always)]
    fn code(&mut self, inst: &RawInst<'w>, plan: Plan) -> Check {
        self.layout.advance(Class::Code)?;
        self.operands(inst, plan)?;
        if plan.class == Class::Call || plan.is_restricted {
            self.note_for_entry_points(inst, plan);
        }
        if !plan.shape.has_result {
            if self.module.is_full() && inst.op == Op::Store {
                let target = self.module.ty(inst.inputs[0]);
                self.outline.has_special_accesses |= target.points_into(StorageClass::Uniform)
                    || target.points_into(StorageClass::HitAttributeKHR);
            }
            return self.module.check_types(rules::statement(self.module, inst));
        }
        let ty = self.result_type(inst)?;
        self.module.check_types(rules::value(self.module, inst, ty))?;
        let ty = *ty;

        let role = match inst.op {
            Op::SampledImage => Role::SampledImage,
            _ => value_role(&ty),
        };
        self.define(inst, role, ty)
    }

    /// Keeps a call or a restricted instruction until the call graph is known.
    fn note_for_entry_points(&mut self, inst: &RawInst<'w>, plan: Plan) {
        if let Some(function) = self.outline.functions.last_mut() {
            let list = if plan.class == Class::Call {
                &mut function.calls
            } else {
                &mut function.restricted
            };
            list.push(*inst);
        }
    }

    /// A constant, an undefined value or a line.
    #[inline(never)]
    fn declaration(&mut self, inst: &RawInst<'w>, plan: Plan) -> Check {
        self.layout.advance(plan.class)?;
        self.operands(inst, plan)?;
        if !plan.shape.has_type {
            match inst.op {
                Op::Line => self.expect_string(inst.inputs[0])?,
                Op::SamplerImageAddressingModeNV => {
                    self.module.features.handle_bits = inst.inputs[0]
                }
                _ => {}
            }
            return if plan.shape.has_result { self.define_untyped(inst) } else { Ok(()) };
        }
        let ty = *self.result_type(inst)?;
        match (inst.op, rules::constant(self.module, inst, &ty)) {
            (Op::ConstantNull, verdict) => self.module.check_types(verdict)?,
            (_, verdict) => verdict?,
        }
        self.define(inst, value_role(&ty), ty)
    }

    #[inline(never)]
    fn type_declaration(&mut self, inst: &RawInst<'w>) -> Check {
        self.layout.advance(Class::Type)?;
        if inst.op == Op::TypeForwardPointer {
            self.module.check_operands(inst, Context::None, |_| Ok(()))?;
            let ty = rules::forward_pointer(self.module, inst)?;
            self.forward_uses.push(ForwardUse { at: inst.at, id: ty.id, must_be_function: false });
            let role = Role::ForwardPointer;
            let def = Def { ty, at: inst.at as u32, block: 0, op: inst.op, role };
            let is_repeat = self.module.def(ty.id).role != Role::Undefined;
            return if is_repeat { Ok(()) } else { self.module.define(ty.id, def) };
        }
        self.module.check_operands(inst, Context::None, |id| self.module.expect_defined(id))?;
        let ty = rules::declare_type(self.module, inst)?;
        if rules::must_be_unique(inst.op) && !self.unique_types.insert((inst.op, inst.inputs)) {
            let is_waived =
                self.module.features.has_extension("SPV_VALIDATOR_ignore_type_decl_unique");
            ensure!(is_waived, "this type is declared twice; only aggregates and pointers may be");
        }
        if self.module.is_full() {
            self.outline.types.push(inst.result);
        }
        self.define(inst, Role::Type, ty)
    }

    #[inline(never)]
    fn variable(&mut self, inst: &RawInst<'w>) -> Check {
        self.layout.advance(Class::Variable)?;
        match *inst.inputs {
            [class] => self.module.check_storage_class(class)?,
            _ => self.walk_operands(inst, Context::None)?,
        }
        let (ty, is_local) = (*self.result_type(inst)?, self.layout.in_function());
        rules::variable(self.module, inst, &ty, is_local)?;
        let is_plain =
            || matches!(self.module.ty(ty.inner).form, Form::Scalar | Form::Vector | Form::Matrix);
        if self.module.is_full() && !(is_local && is_plain()) {
            self.outline.variables.push(inst.result);
        }
        if is_local {
            self.local_variables += 1;
            within_limit(
                "the number of local variables",
                self.local_variables,
                self.module.options.limits.local_variables,
            )?;
            return self.define(inst, Role::Value, ty);
        }
        self.global_variables += 1;
        within_limit(
            "the number of global variables",
            self.global_variables,
            self.module.options.limits.global_variables,
        )?;
        self.define(inst, Role::GlobalVariable, ty)
    }

    #[inline(never)]
    fn function_frame(&mut self, inst: &RawInst<'w>, plan: Plan) -> Check {
        self.layout.advance(plan.class)?;
        if plan.plain_ids(inst.inputs).is_none() {
            self.module.check_operands(inst, Context::None, |id| self.module.expect_defined(id))?;
        }
        match inst.op {
            Op::Function => {
                let ty = *self.result_type(inst)?;
                self.missing_parameters = rules::function(self.module, inst)?;
                self.define(inst, Role::Function, ty)?;
                self.entry_block = self.body.begin(ty.id);
                self.block = self.entry_block;
                self.local_variables = 0;
                let (calls, globals, restricted) = Default::default();
                let function =
                    Function { inst: *inst, has_body: false, calls, globals, restricted };
                self.outline.functions.push(function);
                Ok(())
            }
            Op::FunctionParameter => {
                let Some(&wanted) = self.missing_parameters.split_off_first() else {
                    fail!("the function has more parameters than its type");
                };
                ensure!(inst.result_type == wanted, "this parameter must have type %{wanted}");
                let ty = *self.result_type(inst)?;
                self.define(inst, value_role(&ty), ty)
            }
            _ => {
                self.expect_all_parameters()?;
                (self.block, self.entry_block) = (0, 0);
                if let Some(function) = self.outline.functions.last_mut() {
                    function.has_body = !self.body.is_empty();
                    let is_global = |&id: &Id| self.module.def(id).role == Role::GlobalVariable;
                    function.globals.extend(self.body.phi_values().filter(is_global));
                }
                let verdict = self.body.check(self.module);
                self.module.unit(verdict)
            }
        }
    }

    fn expect_all_parameters(&self) -> Check {
        let is_tolerated = self.missing_parameters.is_empty() || !self.module.options.is_strict;
        ensure!(is_tolerated, "the function has fewer parameters than its type");
        Ok(())
    }

    #[inline(never)]
    fn flow(&mut self, inst: &RawInst<'w>, plan: Plan) -> Check {
        self.layout.advance(plan.class)?;
        if plan.is_restricted {
            self.note_for_entry_points(inst, plan);
        }
        let mut context = Context::None;
        if let (Op::BranchConditional | Op::Switch, Some(&selector)) =
            (inst.op, inst.inputs.first())
        {
            self.use_id(inst, selector)?;
            if self.module.ty(selector).width > 32 {
                context = Context::WideSwitch;
            }
        }
        match inst.op {
            op if plan.class == Class::Terminator && !op.is_branch() => {
                self.operands(inst, plan)?;
                rules::statement(self.module, inst)?;
            }
            _ if plan.plain_ids(inst.inputs).is_some() => {}
            Op::SelectionMerge if matches!(inst.inputs, [_, 0]) => {}
            Op::Phi if inst.inputs.len().is_multiple_of(2) => {}
            // Labels and incoming values wait for the end of the function.
            _ => self.module.check_operands(inst, context, |_| Ok(()))?,
        }
        match plan.class {
            Class::Label => {
                self.expect_all_parameters()?;
                self.block = self.body.add_block(inst);
                self.define_untyped(inst)
            }
            Class::Phi => {
                let ty = *self.result_type(inst)?;
                rules::phi(self.module, &ty)?;
                self.body.add_phi(inst);
                self.define(inst, value_role(&ty), ty)
            }
            Class::Merge => self.body.add_merge(inst),
            _ => self.body.add_terminator(self.module, inst),
        }
    }

    #[inline]
    fn result_type(&self, inst: &RawInst) -> Check<&Ty> {
        let def = self.module.def(inst.result_type);
        ensure!(def.role == Role::Type, "the result type %{} is not a type", inst.result_type);
        Ok(&def.ty)
    }

    #[inline]
    fn define(&mut self, inst: &RawInst, role: Role, ty: Ty) -> Check {
        let def = Def { ty, at: inst.at as u32, block: self.block, op: inst.op, role };
        self.module.define(inst.result, def)
    }

    fn define_untyped(&mut self, inst: &RawInst) -> Check {
        self.define(inst, Role::Untyped, Ty::NONE)
    }

    fn finish(&self) -> Check {
        self.layout.finish()?;
        let module = &*self.module;
        for inst in &self.capabilities {
            module.unit(self.capability(inst).at(inst.at))?;
        }
        self.graphs.finish(module)?;
        for forward in &self.forward_uses {
            forward.check(module).at(forward.at)?;
        }
        for call in self.outline.functions.iter().flat_map(|function| &function.calls) {
            let verdict = rules::call(module, call).at(call.at);
            // The call graph needs a function at the end of each edge.
            let has_callee = module.def(call.inputs[0]).role == Role::Function;
            if has_callee { module.unit(verdict)? } else { verdict? }
        }
        Ok(())
    }
}

impl ForwardUse {
    fn check(&self, module: &Module) -> Check {
        let (id, role) = (self.id, module.def(self.id).role);
        ensure!(!matches!(role, Role::Undefined | Role::ForwardPointer), "%{id} is never defined");
        let fits = role == Role::Function || !self.must_be_function;
        ensure!(fits, "%{id} is used before its definition");
        if self.must_be_function && module.is_full() {
            rules::callback(module, &RawInst::read(module.words, self.at)?.0, id)?;
        }
        Ok(())
    }
}

#[inline]
fn value_role(ty: &Ty) -> Role {
    match ty.holds & (Holds::STORAGE_ONLY | Holds::ENCODED) {
        held if held.is_empty() => Role::Value,
        Holds::ENCODED => Role::Encoded,
        _ => Role::StorageOnly,
    }
}
