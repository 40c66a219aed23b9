//! Removes the struct members that no code reads or writes. The others keep their decorations,
//! offsets among them, and their names.
//!
//! A struct stays whole if anything sees it other than member by member: another stage, the host
//! through a buffer that can be written, or an instruction that is not modelled here.

use smallvec::SmallVec;

use super::operands_first;
use crate::grammar::Op;
use crate::grammar::spirv::{Capability, StorageClass};
use crate::hash::{HashMap, HashSet};
use crate::ir::{Decoration, Draft, Editor, FunctionView, Global, Globals, Intern, Local, Module};
use crate::ir::{NameTarget, Ref, Section, Traits, Type, View};
use crate::passes::{ModuleContext, Settings};

/// Whether a block may lose members before its last used one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gaps {
    Allowed,
    /// WGSL and GLSL ES work out each offset from the members before, and no GLSL can give an offset
    /// or a stride inside a block's member.
    Avoided,
}

pub fn remove_dead_members(module: &mut Module, cx: &ModuleContext, gaps: Gaps) {
    // Without offsets, or with code that is not here, every member may matter.
    let features = cx.features(module);
    if !features.is_shader() || features.has(Capability::Linkage) {
        return;
    }
    let mut usage = Usage::of(module, cx.settings);
    if gaps == Gaps::Avoided {
        usage.fill_gaps();
    }
    let places = usage.places();
    if places.0.is_empty() {
        return;
    }
    let changed = places.changed_types(&module.globals);
    module.edit_each(|ed| {
        for inst in ed.locals().collect::<Vec<_>>() {
            places.update_instruction(ed, inst);
        }
        for debug_inst in ed.debug_insts().collect::<Vec<_>>() {
            let args = without_changed_values(ed, debug_inst.into(), &changed);
            ed.set_args(debug_inst, &args);
        }
    });
    places.update_globals(&mut module.globals, &changed);
}

/// Each struct that an instruction's indices lead through, with the index's position and value.
fn members_on_path(view: &impl View, inst: Local) -> SmallVec<[(Type, usize, u32); 4]> {
    let it = view.inst(inst);
    let mut members = SmallVec::new();
    let mut step = |ty: Type, (position, index): (usize, u32)| {
        members.extend((view.op(ty) == Op::TypeStruct).then_some((ty, position, index)));
        view.part_type(ty, index)
    };
    let literals = it.literals().iter().copied().enumerate();
    match it.op {
        Op::CompositeExtract => literals.fold(view.type_of(it.arg(0)), &mut step),
        Op::CompositeInsert => literals.fold(view.type_of(inst), &mut step),
        Op::AccessChain | Op::InBoundsAccessChain => {
            let indices = it.args().iter().map(|&index| view.index_value(index).unwrap_or(0));
            indices.enumerate().skip(1).fold(view.pointee(view.type_of(it.arg(0))), &mut step)
        }
        _ => Ref::NONE,
    };
    members
}

struct Usage<'m> {
    globals: &'m Globals,
    members: HashSet<(Type, u32)>,
    /// Types that stay as they are, with all that they hold or point to.
    whole: HashSet<Type>,
}

impl<'m> Usage<'m> {
    fn of(module: &'m Module, settings: &Settings) -> Self {
        let globals = &module.globals;
        let mut usage = Self { globals, members: HashSet::default(), whole: HashSet::default() };
        for global in
            globals.section(Section::Declarations).chain(globals.section(Section::Trailing))
        {
            usage.add_global(global, settings);
        }
        for f in (0..module.functions.len()).map(|index| module.view(index)) {
            f.locals().for_each(|inst| usage.add_instruction(f, inst));
        }
        usage
    }

    fn add_global(&mut self, global: Global, settings: &Settings) {
        use StorageClass::*;
        let (globals, inst) = (self.globals, self.globals.inst(global));
        match inst.op {
            Op::TypePointer => match globals.storage_class(global.into()) {
                Some(Function | Private | Workgroup | Uniform | PushConstant) => {}
                _ => self.keep_whole(inst.arg(0)),
            },
            Op::TypeStruct => {
                let traits = globals.traits(global);
                if traits.intersects(Traits::BUFFER_BLOCK | Traits::BUILT_IN | Traits::VOLATILE)
                    || (traits.contains(Traits::BLOCK) && settings.preserve_bindings)
                {
                    self.keep_whole(global.into());
                }
            }
            Op::Variable => {
                // Blocks in workgroup memory are views of the same bytes.
                let ty = globals.type_of(global);
                let is_block = |part| globals.traits(part).contains(Traits::BLOCK);
                if globals.storage_class(ty) == Some(Workgroup)
                    && globals.holds(globals.pointee(ty), is_block)
                {
                    self.keep_whole(ty);
                }
            }
            Op::ConstantComposite | Op::SpecConstantComposite | Op::ConstantNull | Op::Undef => {}
            op if op.is_type() || inst.debug_kind().is_some() => {}
            _ => self.keep_operands_whole(globals, global.into()),
        }
    }

    fn add_instruction(&mut self, f: FunctionView, inst: Local) {
        use Op::*;
        self.members.extend(members_on_path(&f, inst).iter().map(|&(ty, _, index)| (ty, index)));
        let it = f.inst(inst);
        let pointee = |index| f.pointee(f.type_of(it.arg(index)));
        // Input that still awaits legalization may mix structs that are merely alike.
        let is_modelled = match it.op {
            Load => pointee(0) == f.type_of(inst),
            Store => pointee(0) == f.type_of(it.arg(1)),
            CopyMemory => pointee(0) == pointee(1),
            FunctionCall => {
                let parameters = f.args(f.arg(it.arg(0), 0)).iter().copied();
                parameters.skip(1).eq(it.args().iter().skip(1).map(|&arg| f.type_of(arg)))
            }
            Variable | FunctionParameter | ReturnValue | Phi | Select | CopyObject | Undef
            | AccessChain | InBoundsAccessChain | CompositeConstruct | CompositeExtract
            | CompositeInsert => true,
            _ => false,
        };
        if !is_modelled {
            self.keep_operands_whole(&f, inst.into());
        }
    }

    fn keep_operands_whole(&mut self, view: &impl View, user: Ref) {
        self.keep_whole(view.type_of(user));
        for &arg in view.args(user) {
            match view.op(arg) {
                Op::Function => self.keep_whole(view.arg(arg, 0)),
                op => self.keep_whole(if op.has_type() { view.type_of(arg) } else { arg }),
            }
        }
    }

    fn keep_whole(&mut self, ty: Type) {
        let mut pending = SmallVec::<[Type; 8]>::from_elem(ty, 1);
        while let Some(ty) = pending.pop() {
            if ty.global().is_some() && self.whole.insert(ty) {
                pending.extend_from_slice(self.globals.args(ty));
            }
        }
    }

    /// Keeps the members of each block up to the last one that is used, and keeps those whole.
    fn fill_gaps(&mut self) {
        let globals = self.globals;
        let is_block = |&ty: &Global| globals.traits(ty).contains(Traits::BLOCK);
        for block in globals.with_op(Op::TypeStruct).filter(is_block).map(Ref::from) {
            let types = globals.args(block);
            let is_used = |&member: &u32| self.members.contains(&(block, member));
            let last = (0..types.len() as u32).rfind(is_used).unwrap_or(0);
            for (member, &ty) in (0..=last).zip(types) {
                self.members.insert((block, member));
                self.keep_whole(ty);
            }
        }
    }

    fn places(&self) -> Places {
        let mut places = HashMap::default();
        for ty in self.globals.section(Section::Declarations).map(Ref::from) {
            if self.globals.op(ty) != Op::TypeStruct || self.whole.contains(&ty) {
                continue;
            }
            let count = self.globals.args(ty).len() as u32;
            let mut kept: Vec<u32> =
                (0..count).filter(|&m| self.members.contains(&(ty, m))).collect();
            // Few consumers take an empty struct.
            kept.extend(kept.is_empty().then_some(0));
            places.extend((kept.len() < count as usize).then_some((ty, kept)));
        }
        Places(places)
    }
}

/// For each struct that loses members, the old indices of those that stay, in order.
struct Places(HashMap<Type, Vec<u32>>);

impl Places {
    fn new_index(&self, ty: Type, member: u32) -> Option<u32> {
        let Some(kept) = self.0.get(&ty) else { return Some(member) };
        kept.binary_search(&member).ok().map(|index| index as u32)
    }

    /// Of one operand for each member of `ty`, those that stay.
    fn kept_parts(&self, ty: Type, parts: &[Ref]) -> Option<Vec<Ref>> {
        Some(self.0.get(&ty)?.iter().filter_map(|&old| parts.get(old as usize).copied()).collect())
    }

    /// The structs that lose members, and the types that hold or point to them.
    fn changed_types(&self, globals: &Globals) -> HashSet<Type> {
        let mut changed: HashSet<Type> = self.0.keys().copied().collect();
        for ty in operands_first(globals).into_iter().filter(|&it| globals.op(it).is_type()) {
            if globals.args(ty).iter().any(|part| changed.contains(part)) {
                changed.insert(ty.into());
            }
        }
        changed
    }

    fn update_instruction(&self, ed: &mut Editor, inst: Local) {
        if ed.op(inst) == Op::CompositeConstruct {
            let kept = self.kept_parts(ed.type_of(inst), ed.args(inst));
            return kept.into_iter().for_each(|parts| ed.set_args(inst, &parts));
        }
        for (ty, position, old) in members_on_path(ed, inst) {
            let Some(new) = self.new_index(ty, old).filter(|&new| new != old) else { continue };
            if ed.op(inst).is_access_chain() {
                let index = ed.scalar(ed.type_of(ed.arg(inst, position)), new.into());
                ed.set_arg(inst, position, index);
            } else {
                ed.with_copy(inst, |ed, draft| {
                    let mut path = SmallVec::<[u32; 8]>::from_slice(draft.literals);
                    path[position] = new;
                    ed.rewrite(inst, draft.literals(&path));
                });
            }
        }
    }

    fn update_globals(&self, globals: &mut Globals, changed: &HashSet<Type>) {
        for global in globals.section(Section::Declarations).collect::<Vec<_>>() {
            let Draft { op, ty, args, .. } = globals.draft(global);
            let new_args = match op {
                Op::TypeStruct => self.kept_parts(global.into(), args),
                Op::ConstantComposite | Op::SpecConstantComposite => self.kept_parts(ty, args),
                _ => globals
                    .inst(global)
                    .debug_kind()
                    .map(|_| without_changed_values(globals, global.into(), changed)),
            };
            let Some(new_args) = new_args else { continue };
            globals.set_args(global, &new_args);
            if op == Op::TypeStruct {
                self.update_decorations(globals, global);
            }
        }
        globals.retarget_names(|target| match target {
            NameTarget::Member(ty, old) => {
                Some(NameTarget::Member(ty, self.new_index(ty.into(), old)?))
            }
            other => Some(other),
        });
    }

    fn update_decorations(&self, globals: &mut Globals, ty: Global) {
        let moved = |decoration: &Decoration| {
            let Some(old) = decoration.member else { return Some(decoration.clone()) };
            let member = Some(self.new_index(ty.into(), old)?);
            Some(Decoration { member, ..decoration.clone() })
        };
        let decorations: Vec<_> = globals.decorations(ty).iter().filter_map(moved).collect();
        let decorations = globals.intern_decorations(decorations);
        globals.set_decorations(ty, decorations);
    }
}

/// Debug information would take the members of such values for others, so it loses the values.
fn without_changed_values(view: &impl View, user: Ref, changed: &HashSet<Type>) -> Vec<Ref> {
    let is_changed = |arg| view.op(arg) != Op::Function && changed.contains(&view.type_of(arg));
    view.args(user).iter().map(|&arg| if is_changed(arg) { Ref::NONE } else { arg }).collect()
}
