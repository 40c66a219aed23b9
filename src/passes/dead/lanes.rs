//! Dead code removal by vector lane.
//!
//! Demand flows backwards from the instructions that are not understood, which need all of their
//! operands. A scalar is a vector of one lane. Debug instructions demand nothing, and stop showing
//! a value that has lost a lane.

use crate::grammar::{Effect, Op, is_lanewise_glsl};
use crate::ir::{Editor, Head, Intern, Local, OperandTable, Ref, Traits, View};
use crate::passes::{Context, debug_info};

/// A set of lanes that is total over any index: those past the last bit share it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Lanes(u32);

impl Lanes {
    const NONE: Self = Self(0);
    const ALL: Self = Self(u32::MAX);

    fn only(lane: u32) -> Self {
        Self(1 << lane.min(31))
    }

    fn has(self, lane: u32) -> bool {
        self.0 & Self::only(lane).0 != 0
    }

    fn without(self, lane: u32) -> Self {
        if lane < 31 { Self(self.0 & !(1 << lane)) } else { self }
    }

    /// The lanes from `first` on, as seen by a part of `count` lanes that starts there.
    fn of_part(self, first: u32, count: u32) -> Self {
        if first.saturating_add(count) > 31 {
            Self::ALL
        } else {
            Self(self.0 >> first & !(u32::MAX << count))
        }
    }
}

pub fn remove_dead_lanes(ed: &mut Editor, cx: &Context) {
    let mut demand = ed.operand_table(Lanes::NONE);
    // Backwards, users come before their operands; only a loop sends the walk back to one.
    let mut is_passed = ed.local_table(false);
    let (mut pending, mut suspects) = (Vec::new(), Vec::with_capacity(ed.size() / 2));
    for &block in cx.cfg(ed).order().iter().rev() {
        for inst in ed.insts_backwards(block) {
            is_passed[inst] = true;
            let Head { op, effect, .. } = ed.local_head(inst);
            let needs_all = (demand[inst] == Lanes::ALL) | (effect > Effect::Derivative);
            if needs_all & !picks_lanes(op) {
                demand.set_for_args(ed.local(inst), Lanes::ALL);
                continue;
            }
            suspects.push(inst);
            let mut next = Some(inst).filter(|_| demand[inst] != Lanes::NONE);
            while let Some(user) = next {
                demand_of_operands(ed, user, demand[user], |_, value, lanes| {
                    let is_new = |&value: &Local| lanes.0 & !demand[value].0 != 0;
                    if let Some(value) = value.local().filter(is_new) {
                        demand[value].0 |= lanes.0;
                        pending.extend(is_passed[value].then_some(value));
                    }
                });
                next = pending.pop();
            }
        }
    }

    // Only the lanes in demand are sure to stay what they are.
    let is_partial = |ed: &Editor, value: Local| {
        let all =
            ed.lanes(ed.type_of(value)).map_or(Lanes::ALL, |count| Lanes::ALL.of_part(0, count));
        ed.local(value).effect == Effect::Pure && all.0 & !demand[value].0 != 0
    };
    let at_risk = debug_info::naming(ed, is_partial);
    let revision = ed.revision();
    for &inst in suspects.iter().rev() {
        let op = ed.local_head(inst).op;
        if (demand[inst] != Lanes::ALL) | matches!(op, Op::CompositeInsert | Op::CompositeExtract) {
            trim(ed, cx, inst, &demand);
        }
    }
    if ed.revision() != revision {
        at_risk.into_iter().for_each(|debug_inst| debug_info::forget_value(ed, debug_inst));
    }
}

/// Whether all of the result can need only part of an operand, or one that the walk has passed.
#[inline]
fn picks_lanes(op: Op) -> bool {
    matches!(op, Op::CompositeExtract | Op::CompositeInsert | Op::VectorShuffle | Op::Phi)
}

/// Tells `need` which lanes of which argument go into the `wanted` lanes of `user`.
#[inline]
fn demand_of_operands(
    ed: &Editor,
    user: Local,
    wanted: Lanes,
    mut need: impl FnMut(usize, Ref, Lanes),
) {
    let it = ed.local(user);
    let lanes_of = |value: Ref| ed.lanes(ed.type_of(value));
    let is_vector = |value: Ref| ed.is_vector(ed.type_of(value));
    let count_of = |value: Ref| lanes_of(value).expect("the sizes were checked");
    let is_sized = || match it.op {
        Op::VectorShuffle | Op::CompositeConstruct => {
            it.args().iter().all(|&arg| lanes_of(arg).is_some())
        }
        _ => true,
    };
    match (it.op, it.args(), it.literals()) {
        (Op::CompositeExtract, &[whole], &[lane]) if is_vector(whole) => {
            need(0, whole, Lanes::only(lane))
        }
        (_, args, _) if it.effect != Effect::Pure || !is_vector(user.into()) || !is_sized() => {
            args.iter().enumerate().for_each(|(index, &arg)| need(index, arg, Lanes::ALL));
        }
        (Op::CompositeExtract | Op::CompositeInsert, &[copied, ..], []) => need(0, copied, wanted),
        (Op::CompositeInsert, &[part, rest], &[lane]) => {
            need(0, part, if wanted.has(lane) { Lanes::ALL } else { Lanes::NONE });
            let rest_lanes = wanted.without(lane);
            need(1, rest, lanes_of(rest).map_or(rest_lanes, |count| rest_lanes.of_part(0, count)));
        }
        (Op::VectorShuffle, &[first, second], chosen) => {
            let count = count_of(first);
            for (_, &lane) in
                (0..).zip(chosen).filter(|&(place, &lane)| wanted.has(place) && lane != u32::MAX)
            {
                if lane < count {
                    need(0, first, Lanes::only(lane))
                } else {
                    need(1, second, Lanes::only(lane - count))
                }
            }
        }
        (Op::CompositeConstruct, parts, _) => {
            let mut first = 0u32;
            for (index, &part) in parts.iter().enumerate() {
                need(index, part, wanted.of_part(first, count_of(part)));
                first = first.saturating_add(count_of(part));
            }
        }
        (op, args, _) => {
            let is_lanewise = wanted != Lanes::ALL
                && (op.is_lanewise()
                    || matches!(op, Op::Phi | Op::Select | Op::CopyObject | Op::VectorTimesScalar)
                    || it.glsl().is_some_and(is_lanewise_glsl))
                // An undefined lane in these would be undefined behaviour.
                && !ed.traits(user).intersects(Traits::NO_WRAP | Traits::UNIFORM)
                && !matches!(op, Op::UDiv | Op::SDiv | Op::UMod | Op::SMod | Op::SRem | Op::ConvertFToU | Op::ConvertFToS);
            for (index, &arg) in args.iter().enumerate() {
                need(index, arg, if is_lanewise && is_vector(arg) { wanted } else { Lanes::ALL });
            }
        }
    }
}

/// Lets undef stand for the operands of which nothing is needed.
fn trim(ed: &mut Editor, cx: &Context, inst: Local, demand: &OperandTable<Local, Lanes>) {
    ed.resolve_args(inst);
    let (it, ty) = (ed.local(inst), ed.type_of(inst));
    let can_be_undef = |ed: &Editor, ty| {
        (ed.is_scalar(ty) || ed.is_vector(ty)) && cx.features.computes_with(ed, ty)
    };
    if demand[inst] == Lanes::NONE {
        if matches!(it.effect, Effect::Pure | Effect::Derivative) && can_be_undef(ed, ty) {
            let undefined = ed.undef(ty);
            ed.replace(inst, undefined);
        }
        return;
    }
    match (it.op, it.args(), it.literals()) {
        (Op::CompositeExtract | Op::CompositeInsert, &[copied, ..], []) => {
            return ed.replace(inst, copied);
        }
        (Op::CompositeInsert, &[_, rest], &[lane])
            if ed.is_vector(ty) && !demand[inst].has(lane) =>
        {
            return ed.replace(inst, rest);
        }
        (Op::CompositeInsert | Op::CompositeConstruct | Op::VectorShuffle, ..)
            if ed.is_vector(ty) => {}
        _ => return,
    }
    let mut needed = 0u64;
    demand_of_operands(ed, inst, demand[inst], |index, _, lanes| {
        needed |= u64::from(lanes != Lanes::NONE) << index.min(63)
    });
    for index in (0..ed.inst(inst).arg_count().min(63)).filter(|index| needed >> index & 1 == 0) {
        let (arg, is_repeat) =
            (ed.arg(inst, index), index == 1 && ed.arg(inst, 0) == ed.arg(inst, 1));
        let is_free = arg.local().is_none() || (is_repeat && ed.op(inst) == Op::VectorShuffle);
        if !is_free && can_be_undef(ed, ed.type_of(arg)) {
            let undefined = ed.undef(ed.type_of(arg));
            ed.set_arg(inst, index, undefined);
        }
    }
}
