//! Turns `RelaxedPrecision` arithmetic into 16-bit arithmetic.
//!
//! A value that is wanted at the other width is converted once, just after it is made, so that a run
//! of relaxed instructions stays in 16 bits. Memory, images, derivatives and calls keep their types.

use smallvec::SmallVec;

use super::relax::{compares_singles, is_single};
use crate::grammar::spirv::{Capability, Decoration};
use crate::grammar::{Glsl, Op, is_lanewise_glsl};
use crate::hash::HashMap;
use crate::ir::{Block, Draft, Editor, Intern, Local, Module, Ref, Traits, Type, View};
use crate::passes::simplify::fold;
use crate::passes::{Context, ModuleContext, Refusal, debug_info};

pub fn convert_relaxed_to_half(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    let has_work = (0..module.functions.len()).any(|index| {
        let view = module.view(index);
        view.locals().any(|inst| becomes_half(&view, inst))
    });
    if has_work {
        module.globals.declare_capability(Capability::Float16);
        cx.edit_each(module, convert_function);
    }
    module.retain_decorations(|decoration| !decoration.is(Decoration::RelaxedPrecision));
    Ok(())
}

fn becomes_half(view: &impl View, inst: Local) -> bool {
    // Anything else would be an aggregate, or a float of another width.
    let fits = |&arg: &Ref| {
        let ty = view.type_of(arg);
        arg.block().is_some()
            || is_single(view, ty)
            || matches!(view.op(view.scalar_type(ty)), Op::TypeInt | Op::TypeBool)
    };
    view.traits(inst).contains(Traits::RELAXED)
        && (is_single(view, view.type_of(inst)) || compares_singles(view, inst))
        && works_at_any_width(view, inst)
        && view.inst(inst).operands().iter().all(fits)
}

#[rustfmt::skip]
fn works_at_any_width(view: &impl View, inst: Local) -> bool {
    use Glsl::*;
    use Op::*;
    match view.op(inst) {
        QuantizeToF16 => false,
        Phi | Select | CopyObject | CompositeConstruct | CompositeExtract | CompositeInsert
        | VectorShuffle | VectorExtractDynamic | VectorInsertDynamic | Transpose | Dot
        | VectorTimesScalar | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector
        | MatrixTimesMatrix | OuterProduct => true,
        ExtInst => view.inst(inst).glsl().is_some_and(|glsl| is_lanewise_glsl(glsl) || matches!(
            glsl,
            Length | Distance | Cross | Normalize | FaceForward | Reflect | Refract | Determinant
            | MatrixInverse
        )),
        op => op.is_lanewise(),
    }
}

fn convert_function(ed: &mut Editor, cx: &Context) {
    let insts: Vec<Local> = ed.locals().collect();
    let mut is_half = ed.local_table(false);
    insts.iter().for_each(|&inst| is_half[inst] = becomes_half(ed, inst));
    let is_narrowed = |ed: &Editor, inst: Local| is_half[inst] && is_single(ed, ed.type_of(inst));
    let narrowed: Vec<Local> =
        insts.iter().copied().filter(|&inst| is_narrowed(ed, inst)).collect();
    // A debugger would read 16 bits as the 32 of the variable's type.
    debug_info::naming(ed, is_narrowed)
        .into_iter()
        .for_each(|debug_inst| debug_info::forget_value(ed, debug_inst));

    // The types change last, so that until then every value at stake is known by its 32 bits.
    let mut conversions = HashMap::default();
    for &user in &insts {
        for index in 0..ed.inst(user).arg_count() {
            let value = ed.arg(user, index);
            let has_half = value.local().is_some_and(|value| is_half[value]);
            if has_half != is_half[user] && is_single(ed, ed.type_of(value)) {
                let converted = *conversions.entry(value).or_insert_with(|| {
                    let single = ed.type_of(value);
                    let half = half_type(ed, single);
                    let widths = if has_half { [half, single] } else { [single, half] };
                    convert(ed, cx, value, widths)
                });
                ed.set_arg(user, index, converted);
            }
        }
    }
    for inst in narrowed {
        let half = half_type(ed, ed.type_of(inst));
        ed.set_type(inst, half);
    }
}

fn half_type(ed: &mut Editor, single: Type) -> Type {
    let column = ed.defined_by(single, Op::TypeMatrix).map_or(single, |[column]| column);
    let mut half = ed.intern(Draft::untyped(Op::TypeFloat, &[]).literals(&[16]));
    if let Some(lanes) = ed.part_count(column) {
        half = ed.vector_type(half, lanes);
    }
    match ed.part_count(single).filter(|_| column != single) {
        Some(columns) => ed.intern(Draft::untyped(Op::TypeMatrix, &[half]).literals(&[columns])),
        None => half,
    }
}

/// `OpFConvert` takes no matrix, so one is converted column by column.
fn convert(ed: &mut Editor, cx: &Context, value: Ref, [from, to]: [Type; 2]) -> Ref {
    if ed.is_undef(value) {
        return ed.undef(to);
    }
    let anchor = just_after(ed, value);
    let make = |ed: &mut Editor, draft: Draft| {
        let is_constant = draft.args.iter().all(|&arg| ed.is_constant(arg));
        let constant = is_constant.then(|| fold(ed, cx, &draft)?.intern(ed)).flatten();
        constant.unwrap_or_else(|| ed.insert_before(anchor, draft).into())
    };
    let Some(count) = ed.part_count(to).filter(|_| ed.op(to) == Op::TypeMatrix) else {
        return make(ed, Draft::new(Op::FConvert, to, &[value]));
    };
    let [from_column, to_column] = [from, to].map(|matrix| ed.part_type(matrix, 0));
    let columns = (0..count).map(|index| {
        let column =
            make(ed, Draft::new(Op::CompositeExtract, from_column, &[value]).literals(&[index]));
        make(ed, Draft::new(Op::FConvert, to_column, &[column]))
    });
    let columns: SmallVec<[Ref; 4]> = columns.collect();
    make(ed, Draft::new(Op::CompositeConstruct, to, &columns))
}

/// The first instruction before which the value can be used.
fn just_after(ed: &Editor, value: Ref) -> Local {
    match (value.local(), ed.op(value)) {
        (None, _) | (_, Op::FunctionParameter | Op::Phi) => {
            ed.after_phis(ed.block_of(value).unwrap_or(Block::ENTRY))
        }
        (Some(inst), _) => ed.next(inst),
    }
}
