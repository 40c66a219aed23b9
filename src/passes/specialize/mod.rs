//! Specialization: gives constants their values, and folds the declarations that follow from them.
//!
//! What the values mean for the code is mostly left to the ordinary passes, for which a fixed
//! constant is like any other.

mod fold;
mod shapes;
mod value;

pub use fold::fold_constants;
pub use shapes::{EmptyShape, empty_shapes};
pub use value::ValueType;

use super::{ModuleContext, Refusal};
use crate::grammar::Op;
use crate::grammar::spirv::Decoration;
use crate::hash::{HashMap, HashSet};
use crate::ir::{Decorations, Draft, Global, Globals, Module, Ref, Section, View};
use crate::sort::Sort;

/// A scalar that the application may set.
#[derive(Clone, Copy)]
pub struct OpenConstant {
    pub global: Global,
    /// `None` leaves the application no way to set it.
    pub id: Option<u32>,
}

/// In the order of their declarations.
pub fn open_constants(globals: &Globals) -> impl Iterator<Item = OpenConstant> {
    let is_open = |&global: &Global| {
        matches!(
            globals.op(global),
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse
        )
    };
    let open = globals.section(Section::Declarations).filter(is_open);
    open.map(|global| OpenConstant { global, id: spec_id(globals, global) })
}

fn spec_id(globals: &Globals, constant: Global) -> Option<u32> {
    globals.decoration(constant, Decoration::SpecId)?.first().copied()
}

/// The bits of an open constant's default. A narrow signed integer is extended by its sign.
pub fn default_bits(globals: &Globals, constant: Global) -> u64 {
    let own = u64::from(globals.op(constant) == Op::SpecConstantTrue);
    globals.literals(constant).iter().rev().fold(own, |bits, &word| bits << 32 | u64::from(word))
}

/// Changes the default of an open constant to the low bits of `bits`.
pub fn set_default(globals: &mut Globals, constant: Global, bits: u64) {
    let Draft { ty, decorations, .. } = globals.draft(constant);
    let Some(value_type) = ValueType::of(globals, ty) else { return };
    let op = match value_type {
        ValueType::Bool if bits == 0 => Op::SpecConstantFalse,
        ValueType::Bool => Op::SpecConstantTrue,
        ValueType::Number(_) => Op::SpecConstant,
    };
    let literals = value_type.literal(bits);
    globals.rewrite(constant, Draft::new(op, ty, &[]).literals(&literals).decorated(decorations));
}

/// Turns an open constant into an ordinary one with its default.
pub fn freeze(globals: &mut Globals, constant: Global) {
    let op = match globals.op(constant) {
        Op::SpecConstantTrue => Op::ConstantTrue,
        Op::SpecConstantFalse => Op::ConstantFalse,
        _ => Op::Constant,
    };
    let others = globals.decorations(constant).iter().filter(|it| !it.is(Decoration::SpecId));
    let decorations: Decorations = globals.intern_decorations(others.cloned().collect::<Vec<_>>());
    let (ty, literals) = (globals.type_of(constant), globals.literals(constant).to_vec());
    globals.rewrite(constant, Draft::new(op, ty, &[]).literals(&literals).decorated(decorations));
}

pub fn freeze_all(module: &mut Module, _: &ModuleContext) -> Result<(), Refusal> {
    for constant in open_constants(&module.globals).collect::<Vec<_>>() {
        freeze(&mut module.globals, constant.global);
    }
    Ok(())
}

/// Reads `ID:VALUE ID:VALUE ...`. What a value means depends on its constant's type.
pub fn parse_defaults(text: &str) -> Result<HashMap<u32, String>, String> {
    let mut defaults = HashMap::default();
    for pair in text.split_whitespace() {
        let parts = pair.split_once(':').filter(|(_, value)| !value.is_empty());
        let (id, value) = parts
            .and_then(|(id, value)| Some((id.parse().ok()?, value)))
            .ok_or_else(|| format!("`{pair}` is not of the form ID:VALUE"))?;
        if defaults.insert(id, value.to_owned()).is_some() {
            return Err(format!("constant {id} is given twice"));
        }
    }
    Ok(defaults)
}

/// Ids that the module lacks are ignored, so that one list can serve many modules.
pub fn set_defaults(module: &mut Module, defaults: &HashMap<u32, String>) -> Result<(), Refusal> {
    let globals = &mut module.globals;
    for OpenConstant { global, id } in open_constants(globals).collect::<Vec<_>>() {
        let Some((id, text)) = id.and_then(|id| defaults.get_key_value(&id)) else { continue };
        let ty = ValueType::of(globals, globals.type_of(global))
            .ok_or_else(|| Refusal::Unsupported(format!("constant {id} is of an unknown type")))?;
        let bits = ty
            .parse(text)
            .ok_or_else(|| Refusal::Usage(format!("`{text}` does not fit constant {id} ({ty})")))?;
        set_default(globals, global, bits);
    }
    Ok(())
}

/// The ids of the open constants from which a value is computed, in order.
pub fn ids_behind(globals: &Globals, value: Ref) -> Vec<u32> {
    let (mut pending, mut seen, mut ids) =
        (Vec::from_iter(value.global()), HashSet::default(), Vec::new());
    while let Some(global) = pending.pop() {
        if seen.insert(global) {
            ids.extend(spec_id(globals, global));
            let operands = globals.args(global).iter().filter_map(|arg| arg.global());
            pending.extend(operands.filter(|&operand| globals.op(operand).is_spec_constant()));
        }
    }
    ids.stable_sort();
    ids.dedup();
    ids
}
