//! Moves constant outputs into the next stage.
//!
//! A pin to which every store writes one constant holds that constant or is undefined, at every
//! vertex. So the next stage may use the constant, however the pin is interpolated.

use super::interface::Pin;
use super::usage::{Kind, Reach};
use super::{Interface, Port, Side, Usage};
use crate::analysis::Features;
use crate::eval;
use crate::grammar::Op;
use crate::hash::HashMap;
use crate::ir::{FunctionView, Globals, Intern, Module, Ref, View};
use crate::passes::specialize::ValueType;
use crate::text::NumberType;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Written {
    Never,
    Constant(u64),
    Varying,
}

/// The bits of each constant output. Interpolating a float need not keep its last bit, so with
/// `is_strict` floats are left out.
pub fn constant_outputs(
    module: &Module,
    interface: &Interface,
    usage: &Usage,
    is_strict: bool,
) -> HashMap<Port, u64> {
    let mut written = vec![Written::Never; interface.pins.len()];
    for (index, variable) in interface.variables_of(Side::Output) {
        let uses = &usage.uses[index];
        if uses.escapes || !module.globals.args(variable.global).is_empty() {
            written[interface.parts[variable.root].pins.clone()].fill(Written::Varying);
        }
        for store in uses.accesses.iter().filter(|access| access.kind == Kind::Store) {
            let f = module.view(store.function);
            let value = (store.pointer.reach == Reach::Exact).then(|| f.arg(store.inst, 1));
            write(f, interface, store.pointer.part, value, &mut written);
        }
    }
    let constant = |(index, pin): (usize, &Pin)| {
        let Written::Constant(bits) = written[index] else { return None };
        let can_move = match pin.ty? {
            ValueType::Number(float @ NumberType::Float(_)) => {
                !is_strict && eval::to_f64(bits, float.width() as u8).is_finite()
            }
            _ => true,
        };
        can_move.then_some((pin.port, bits))
    };
    interface.pins_of(Side::Output).filter_map(constant).collect()
}

/// `value` is `None` if it is unknown.
fn write(
    f: FunctionView,
    interface: &Interface,
    part: usize,
    value: Option<Ref>,
    written: &mut [Written],
) {
    let part = &interface.parts[part];
    let Some(value) = value else { return written[part.pins.clone()].fill(Written::Varying) };
    for (index, child) in (0..).zip(part.children.clone()) {
        write(f, interface, child, part_of(f, value, index), written);
    }
    if part.children.is_empty() && !f.is_undef(value) {
        let pin = &mut written[part.pins.start];
        *pin = match f.splat_bits(value).map(Written::Constant) {
            Some(new) if *pin == Written::Never || *pin == new => new,
            _ => Written::Varying,
        };
    }
}

/// The value that was put into a composite at `index`. A null or an undef stands for its own parts.
fn part_of(f: FunctionView, mut whole: Ref, mut index: u32) -> Option<Ref> {
    const MOST_STEPS: usize = 16;
    let lanes = |value: Ref| f.lanes(f.type_of(value));
    for _ in 0..MOST_STEPS {
        let is_vector = f.is_vector(f.type_of(whole));
        (whole, index) = match (f.op(whole), f.args(whole), f.literals(whole)) {
            (Op::ConstantNull | Op::Undef, ..) => return Some(whole),
            (Op::CompositeConstruct, parts, _) if is_vector => {
                let mut parts = parts.iter().copied();
                let holder = loop {
                    let part = parts.next()?;
                    match index.checked_sub(lanes(part)?) {
                        Some(rest) => index = rest,
                        None => break part,
                    }
                };
                if !f.is_vector(f.type_of(holder)) {
                    return Some(holder);
                }
                (holder, index)
            }
            (Op::CompositeConstruct | Op::ConstantComposite, parts, _)
                if f.part_count(f.type_of(whole)).is_some() =>
            {
                return parts.get(index as usize).copied();
            }
            (Op::CompositeInsert, &[part, _], &[at]) if at == index => return Some(part),
            (Op::CompositeInsert, &[_, rest], &[at, ..]) if at != index => (rest, index),
            (Op::VectorShuffle, &[first, second], chosen) => {
                let lane = *chosen.get(index as usize).filter(|&&lane| lane != u32::MAX)?;
                lane.checked_sub(lanes(first)?).map_or((first, lane), |lane| (second, lane))
            }
            _ => return None,
        };
    }
    None
}

/// Lets constants stand for the reads of inputs that are known.
pub fn substitute_inputs(
    module: &mut Module,
    interface: &Interface,
    usage: &Usage,
    known: &HashMap<Port, u64>,
) {
    let features = Features::of(module);
    // A pin that nothing reads may hold anything.
    let bits = |index: usize| {
        let pin =
            Some(interface.pins[index]).filter(|it| it.port.is_slot() && !it.is_per_sample)?;
        known.get(&pin.port).copied().or((!usage.is_read[index]).then_some(0))
    };
    let mut replacements = vec![Vec::new(); module.functions.len()];
    for (variable, _) in interface.variables_of(Side::Input) {
        for read in &usage.uses[variable].accesses {
            let part = &interface.parts[read.pointer.part];
            if matches!(read.kind, Kind::Load | Kind::Extract)
                && read.pointer.reach == Reach::Exact
                && part.pins.clone().all(|pin| bits(pin).is_some())
                && features.computes_with(&module.globals, part.ty)
            {
                let value = constant(&mut module.globals, interface, read.pointer.part, &bits);
                replacements[read.function].push((read.inst, value));
            }
        }
    }
    for (index, replacements) in replacements.iter().enumerate().filter(|(_, it)| !it.is_empty()) {
        module.edit(index, |ed| {
            replacements.iter().for_each(|&(read, value)| ed.replace(read, value))
        });
    }
}

fn constant(
    globals: &mut Globals,
    interface: &Interface,
    part: usize,
    bits: &impl Fn(usize) -> Option<u64>,
) -> Ref {
    let part = &interface.parts[part];
    if part.children.is_empty() {
        return globals.scalar(part.ty, bits(part.pins.start).unwrap_or(0));
    }
    let children = part.children.clone().map(|child| constant(globals, interface, child, bits));
    let children: Vec<Ref> = children.collect();
    globals.composite(part.ty, &children)
}
