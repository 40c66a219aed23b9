//! What earlier instructions say about the spelling of later ones.

use super::number::NumberType;
use crate::binary::RawInst;
use crate::grammar::{Context, ExtSet, Op, decode_string};
use crate::hash::HashMap;

#[derive(Default)]
pub struct Scope {
    /// For a scalar numeric type or a value of one, that type.
    numbers: HashMap<u32, NumberType>,
    sets: HashMap<u32, ExtSet>,
}

impl Scope {
    pub fn record(&mut self, inst: &RawInst<'_>) {
        if inst.op == Op::ExtInstImport {
            self.sets.insert(inst.result, ExtSet::from_name(&decode_string(inst.inputs)));
        } else if let Some(number) = NumberType::declared_by(inst.op, inst.inputs)
            .or_else(|| self.number(inst.result_type).filter(|_| inst.op.has_type()))
        {
            self.numbers.insert(inst.result, number);
        }
    }

    pub fn number(&self, id: u32) -> Option<NumberType> {
        self.numbers.get(&id).copied()
    }

    pub fn set(&self, id: u32) -> Option<ExtSet> {
        self.sets.get(&id).copied()
    }

    /// The type of the literals of a constant or a switch.
    pub fn literal_type(&self, inst: &RawInst<'_>) -> Option<NumberType> {
        self.number(if inst.op == Op::Switch { *inst.inputs.first()? } else { inst.result_type })
    }

    pub fn context(&self, inst: &RawInst<'_>) -> Context {
        match (inst.op, inst.inputs) {
            (Op::Switch, _) if self.literal_type(inst).is_some_and(|ty| ty.width() > 32) => {
                Context::WideSwitch
            }
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, &[set, ..]) => {
                self.set(set).map_or(Context::None, Context::Set)
            }
            _ => Context::None,
        }
    }
}

/// The instructions of a valid module, each with the places of the ids among its inputs.
#[cfg(feature = "cli")]
pub fn with_id_operands(words: &[u32]) -> impl Iterator<Item = (RawInst<'_>, Vec<usize>)> {
    let mut scope = Scope::default();
    crate::binary::instructions(words).flatten().map(move |inst| {
        let (mut places, mut next) = (Vec::new(), 0);
        let note = |kind, operand: &[u32]| {
            places.extend((kind == crate::grammar::Kind::Id).then_some(next));
            next += operand.len();
        };
        inst.walk(scope.context(&inst), note).ok();
        scope.record(&inst);
        (inst, places)
    })
}
