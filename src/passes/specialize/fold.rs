//! Folds `OpSpecConstantOp` and composites whose operands decide them.
//!
//! One walk over the declarations suffices, as each follows its operands. The arithmetic is that of
//! the function folder, so the same float rules hold. Constants that become equal are unified on the
//! way, and with them the types that must be declared only once, such as cooperative matrices.

use smallvec::SmallVec;

use crate::grammar::Op;
use crate::ir::{Draft, Global, Globals, Module, Ref, Section, View};
use crate::passes::duplicates::unify_constants;
use crate::passes::simplify::{Term, fold};
use crate::passes::{Context, ModuleContext};

/// A replicated composite is spelled out up to this many parts.
const MOST_COPIES: u32 = 64;

pub fn fold_constants(module: &mut Module, cx: &ModuleContext) {
    let features = cx.features(module);
    let globals = &mut module.globals;
    let mut replacements = globals.table(None);
    let mut pairs = Vec::new();
    cx.as_function_context(&features, |cx| {
        for global in globals.section(Section::Declarations).collect::<Vec<_>>() {
            let replacement_of = |arg: Ref| *replacements.get(arg.global()?)?;
            if globals.args(global).iter().any(|&arg| replacement_of(arg).is_some()) {
                let args =
                    globals.args(global).iter().map(|&arg| replacement_of(arg).unwrap_or(arg));
                globals.set_args(global, &args.collect::<SmallVec<[Ref; 8]>>());
            }
            if let Some(replacement) = settle(globals, cx, global) {
                replacements[global] = Some(replacement);
                pairs.push((global, replacement));
            }
        }
    });
    module.replace_globals(&pairs);
    // Specializing can make two types equal, which is not allowed. So this is no optional pass.
    unify_constants(module);
}

/// What can stand for a declaration. One with decorations, such as the workgroup size, keeps its
/// identity and takes the value in place.
fn settle(globals: &mut Globals, cx: &Context, global: Global) -> Option<Ref> {
    let Draft { op, ty, decorations, .. } = globals.draft(global);
    if op.is_constant() {
        return globals.find(&globals.draft(global)).filter(|&it| it != global).map(Ref::from);
    }
    let term = match op {
        Op::SpecConstantOp => operation(globals, cx, global),
        Op::SpecConstantComposite | Op::SpecConstantCompositeReplicateEXT => {
            composite(globals, global)
        }
        _ => None,
    };
    let value = term?.intern(globals).filter(|&value| globals.type_of(value) == ty)?;
    if decorations.is_empty() {
        return Some(value);
    }
    if globals.is_constant(value) {
        let (args, literals) = (globals.args(value).to_vec(), globals.literals(value).to_vec());
        let draft = Draft::new(globals.op(value), ty, &args).literals(&literals);
        globals.rewrite(global, draft.decorated(decorations));
    }
    None
}

fn composite(globals: &Globals, composite: Global) -> Option<Term> {
    let Draft { op, ty, args, .. } = globals.draft(composite);
    let is_fixed = args.iter().all(|&part| globals.is_constant(part) || globals.is_undef(part));
    // An array whose length is still open has no constants.
    let count = globals.part_count(ty);
    (is_fixed && (count.is_some() || globals.op(ty) != Op::TypeArray)).then_some(())?;
    let copies = match op {
        Op::SpecConstantComposite => 1,
        _ => count.filter(|&count| count <= MOST_COPIES)?,
    };
    Some(Term::Composite(ty, args.repeat(copies as usize).into_iter().map(Term::Same).collect()))
}

fn operation(globals: &Globals, cx: &Context, operation: Global) -> Option<Term> {
    use Op::*;
    let Draft { ty, args, literals, decorations, .. } = globals.draft(operation);
    let (&code, literals) = literals.split_first()?;
    let op = Op::from_code(code)?;
    let inner = Draft::new(op, ty, args).literals(literals).decorated(decorations);
    let known = |value: Ref| globals.splat_bits(value).map(|bits| bits != 0);
    let is_number = |value: Ref| globals.scalar_bits(value).is_some();
    match (fold(globals, cx, &inner), op, args) {
        // An undefined number may as well be zero.
        (Some(Term::Undef(_)), ..) => globals.is_scalar(ty).then_some(Term::Null(ty)),
        (Some(Term::Same(part)), ..) if globals.is_undef(part) => None,
        (Some(term), ..) => Some(term),
        (_, UDiv | SDiv | UMod | SRem | SMod, &[x, y])
        | (_, ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic, &[x, y]) => {
            let is_modelled = matches!(globals.width(ty), Some(8 | 16 | 32 | 64));
            (is_modelled && is_number(x) && is_number(y)).then_some(Term::Null(ty))
        }
        // These can be decided while an operand is still open.
        (_, Select, &[condition, yes, no]) => {
            let chosen = if known(condition)? { yes } else { no };
            (!globals.is_undef(chosen)).then_some(chosen.into())
        }
        (_, LogicalAnd | LogicalOr, &[x, y]) => {
            let (fixed, other) = if known(x).is_some() { (x, y) } else { (y, x) };
            Some(if known(fixed)? == (op == LogicalOr) { fixed } else { other }.into())
        }
        _ => None,
    }
}
