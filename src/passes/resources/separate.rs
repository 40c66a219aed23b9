//! Splits each combined image sampler into an image and a sampler at the same binding.
//!
//! Variables and parameters are split, and with them all that derives from them. An instruction that
//! needs the pair gets it from an `OpSampledImage` just before it.

use smallvec::SmallVec;

use super::{NameIndex, Path, add_variable_like, contents, element, retire};
use crate::grammar::Op;
use crate::grammar::spirv::StorageClass::UniformConstant;
use crate::hash::HashMap;
use crate::ir::{Draft, Editor, Global, Globals, Intern, Local, Module, Origin, Ref, Section};
use crate::ir::{Type, View};
use crate::passes::{Context, ModuleContext, Refusal, control};
use crate::sort::Sort;

/// For a type or a value, the image half and the sampler half.
type Halves = HashMap<Ref, [Ref; 2]>;

pub fn split_combined_image_samplers(
    module: &mut Module,
    cx: &ModuleContext,
) -> Result<(), Refusal> {
    let globals = &module.globals;
    let variables: Vec<Global> = (globals.section(Section::Declarations))
        .filter(|&g| globals.op(g) == Op::Variable && is_combined(globals, globals.type_of(g)))
        .collect();
    let takes_combined = |f: &crate::ir::Function| {
        f.parameters().iter().any(|&parameter| is_combined(globals, f.local_type(parameter)))
    };
    if variables.is_empty() && !module.functions.iter().any(takes_combined) {
        return Ok(());
    }

    let globals = &mut module.globals;
    let mut halves = split_types(globals);
    let (names, mut replacements) = (NameIndex::of(globals), HashMap::default());
    for variable in variables {
        let types = halves[&contents(globals, variable)];
        let [image, sampler] = types.map(|ty| add_variable_like(globals, variable, ty));
        names.derive(globals, variable, image, b"_image");
        names.derive(globals, variable, sampler, b"_sampler");
        halves.insert(variable.into(), [image.into(), sampler.into()]);
        replacements.insert(variable, vec![image, sampler]);
    }
    for index in 0..module.functions.len() {
        split_signature(&mut module.globals, module.functions[index].declaration(), &halves);
        let mut splitter = Splitter { globals: &halves, locals: Halves::default() };
        cx.edit(module, index, |ed, cx| splitter.split(ed, cx))?;
    }
    retire(module, &replacements);
    Ok(())
}

/// A pair, an array of pairs, or a resource pointer to either.
fn is_combined(globals: &Globals, ty: Type) -> bool {
    let is_resource = globals.storage_class(ty) == Some(UniformConstant);
    let value = if is_resource { globals.pointee(ty) } else { ty };
    globals.op(element(globals, value)) == Op::TypeSampledImage
}

fn split_types(globals: &mut Globals) -> Halves {
    let combined = globals.section(Section::Declarations).map(Ref::from);
    let (pointers, mut values): (Vec<Type>, Vec<Type>) = combined
        .filter(|&ty| is_combined(globals, ty))
        .partition(|&ty| globals.op(ty) == Op::TypePointer);
    // Rows come before the arrays that hold them.
    values.stable_sort_by_key(|&ty| super::layers(globals, ty).count());
    let sampler = globals.intern(Draft::untyped(Op::TypeSampler, &[]));
    let mut halves = Halves::default();
    for ty in values {
        let split = match halves.get(&globals.arg(ty, 0)) {
            Some(elements) => elements.map(|element| super::array_like(globals, ty, element)),
            None => [globals.arg(ty, 0), sampler],
        };
        halves.insert(ty, split);
    }
    for ty in pointers {
        let pointees = halves[&globals.pointee(ty)];
        halves.insert(ty, pointees.map(|pointee| globals.pointer_type(UniformConstant, pointee)));
    }
    halves
}

fn split_signature(globals: &mut Globals, function: Global, halves: &Halves) {
    let old = globals.args(globals.arg(function, 0));
    let Some((&result, parameters)) = old.split_first() else { return };
    let mut new = vec![result];
    for ty in parameters {
        new.extend(halves.get(ty).map_or(std::slice::from_ref(ty), |halves| halves));
    }
    if new.len() != old.len() {
        let signature = globals.intern(Draft::untyped(Op::TypeFunction, &new));
        globals.set_args(function, &[signature]);
    }
}

struct Splitter<'a> {
    globals: &'a Halves,
    locals: Halves,
}

impl Splitter<'_> {
    fn halves(&self, value: Ref) -> Option<[Ref; 2]> {
        self.locals.get(&value).or(self.globals.get(&value)).copied()
    }

    fn split(&mut self, ed: &mut Editor, cx: &Context) -> Result<(), Refusal> {
        let mut obsolete = self.split_parameters(ed);
        if ed.has_body() {
            control::remove_unreachable(ed, cx);
            ed.resolve_uses();
            let code: Vec<Local> = cx.cfg(ed).order().iter().flat_map(|&b| ed.insts(b)).collect();
            let (links, users): (Vec<Local>, Vec<Local>) =
                code.into_iter().partition(|&inst| self.split_link(ed, inst));
            users.into_iter().try_for_each(|user| self.serve(ed, user))?;
            obsolete.extend(links);
        }
        obsolete.into_iter().for_each(|inst| ed.remove(inst));
        Ok(())
    }

    /// Gives the parameters that are now obsolete. Those that stay are added again, to keep order.
    fn split_parameters(&mut self, ed: &mut Editor) -> Vec<Local> {
        let old = ed.parameters().to_vec();
        if old.iter().all(|&parameter| self.halves(ed.type_of(parameter)).is_none()) {
            return Vec::new();
        }
        for &parameter in &old {
            let add = |ed: &mut Editor, ty, origin| -> Ref {
                ed.with_copy(parameter, |ed, draft| ed.add_parameter(Draft { ty, ..draft }, origin))
                    .into()
            };
            let (ty, origin) = (ed.type_of(parameter), ed.origin(parameter));
            if let Some(types) = self.halves(ty) {
                let halves = types.map(|ty| add(ed, ty, Origin { id: 0, ..origin }));
                self.locals.insert(parameter.into(), halves);
            } else {
                let copy = add(ed, ty, origin);
                ed.replace(parameter, copy);
            }
        }
        old
    }

    /// Repeats an instruction that derives from something split, once for each half.
    fn split_link(&mut self, ed: &mut Editor, inst: Local) -> bool {
        let split = self.halves(ed.arg(inst, 0)).zip(self.halves(ed.type_of(inst)));
        let Some((bases, types)) = split.filter(|_| Path::is_link(ed.op(inst))) else {
            return false;
        };
        let halves = [0, 1].map(|half| {
            let ty = types[half];
            let copy =
                ed.with_copy(inst, |ed, draft| ed.insert_before(inst, Draft { ty, ..draft }));
            ed.set_arg(copy, 0, bases[half]);
            copy.into()
        });
        self.locals.insert(inst.into(), halves);
        true
    }

    /// Gives an instruction the halves, or a pair made of them, for each operand that was split.
    fn serve(&self, ed: &mut Editor, user: Local) -> Result<(), Refusal> {
        let op = ed.op(user);
        let cannot = || {
            let cause = format!("a combined image sampler cannot be split at Op{}", op.name());
            Err(Refusal::Unsupported(cause))
        };
        let mut args = SmallVec::<[Ref; 8]>::new();
        for (index, arg) in ed.local(user).resolved_args().enumerate().collect::<SmallVec<[_; 8]>>()
        {
            let is_pair = ed.op(ed.type_of(arg)) == Op::TypeSampledImage;
            let is_argument = op == Op::FunctionCall && index > 0;
            match (self.halves(arg), op) {
                (None, _) if is_argument && self.halves(ed.type_of(arg)).is_some() => {
                    return cannot();
                }
                (None, _) => args.push(arg),
                (Some(halves), Op::FunctionCall) => args.extend(halves),
                (Some([image, _]), Op::Image) => {
                    ed.replace(user, image);
                    return Ok(());
                }
                (Some(_), Op::Phi | Op::Select | Op::Store | Op::ReturnValue) => return cannot(),
                (Some(halves), _) if is_pair => {
                    let pair = Draft::new(Op::SampledImage, ed.type_of(arg), &halves);
                    let pair = pair.decorated(ed.inst(arg).decorations);
                    args.push(ed.insert_before(user, pair).into());
                }
                (Some(_), _) => return cannot(),
            }
        }
        ed.set_args(user, &args);
        Ok(())
    }
}
