//! A digest of each opcode's operands, which spares the common instructions a walk of the grammar.

use super::effects::plain_effect;
use super::{Count, Effect, Kind, Op, Operand, tables};

#[derive(Clone, Copy)]
pub struct Form {
    pub code: u16,
    pub is_declaration: bool,
    pub has_type: bool,
    pub has_result: bool,
    /// How many ids must come first.
    ids: u8,
    rest: Rest,
}

/// What follows the leading ids.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rest {
    Optional,
    Ids,
    Integers,
    Required,
}

static FORMS: [Form; Op::ALL.len()] = {
    let mut forms = [form_of(&[]); Op::ALL.len()];
    let mut index = 0;
    while index < forms.len() {
        let entry = &tables::OPCODES[index];
        let (code, is_declaration) =
            (entry.value as u16, is_declaration(Op::ALL[index], entry.name));
        forms[index] = Form { code, is_declaration, ..form_of(entry.operands) };
        index += 1;
    }
    forms
};

const fn is_declaration(op: Op, name: &str) -> bool {
    let mut families: &[&str] =
        &["Type", "Constant", "SpecConstant", "ExtInst", "Alias", "Asm", "Conditional"];
    while let [family, others @ ..] = families {
        if let Some((start, _)) = name.split_at_checked(family.len())
            && start.eq_ignore_ascii_case(family)
        {
            return true;
        }
        families = others;
    }
    matches!(op, Op::Variable | Op::UntypedVariableKHR | Op::Undef | Op::PoisonKHR)
}

const fn form_of(mut operands: &[Operand]) -> Form {
    let mut form = Form {
        code: 0,
        is_declaration: false,
        has_type: false,
        has_result: false,
        ids: 0,
        rest: Rest::Optional,
    };
    while let [Operand { kind, count: Count::One }, others @ ..] = operands {
        match kind {
            Kind::ResultType => form.has_type = true,
            Kind::Result => form.has_result = true,
            Kind::Id => form.ids += 1,
            _ => return Form { rest: Rest::Required, ..form },
        }
        operands = others;
    }
    match operands {
        [Operand { kind: Kind::Id, count: Count::Any }] => Form { rest: Rest::Ids, ..form },
        [Operand { kind: Kind::Integer, count: Count::Any }] => {
            Form { rest: Rest::Integers, ..form }
        }
        _ => form,
    }
}

impl Op {
    #[inline(always)]
    pub(super) fn form(self) -> Form {
        FORMS[self as usize]
    }

    /// Whether it may stand among the types, constants and global variables.
    pub fn is_declaration(self) -> bool {
        self.form().is_declaration
    }

    /// Splits well-formed inputs into ids and then literals, if they are as simple as that.
    #[inline(always)]
    pub fn split_plain(self, inputs: &[u32]) -> Option<(&[u32], &[u32])> {
        let Form { ids, rest, .. } = self.form();
        match (rest, inputs.split_at_checked(ids.into())?) {
            (Rest::Ids, _) => Some((inputs, &[])),
            (Rest::Integers, parts) | (Rest::Optional, parts @ (_, [])) => Some(parts),
            _ => match (self, inputs) {
                (Op::Constant, [_, ..]) | (Op::Variable, [_]) => Some((&[], inputs)),
                (Op::TypeInt, [_, _]) | (Op::TypeFloat, [_]) => Some((&[], inputs)),
                (Op::TypeVector | Op::TypeMatrix, [_, _]) => Some(inputs.split_at(1)),
                _ => None,
            },
        }
    }
}

/// The usual shape of an opcode that only computes, loads, stores or declares a variable: at most
/// four ids, and then at most four literals.
#[derive(Clone, Copy)]
pub struct Routine {
    pub op: Op,
    pub effect: Effect,
    /// It then has a result type too.
    pub has_result: bool,
    least_inputs: u8,
    most_inputs: u8,
    most_ids: u8,
}

/// By opcode. The common ones are all low.
static ROUTINES: [Option<Routine>; 256] = {
    let mut routines = [None; 256];
    let mut index = 0;
    while tables::OPCODES[index].value < 256 {
        let entry = &tables::OPCODES[index];
        routines[entry.value as usize] = routine_of(Op::ALL[index], form_of(entry.operands));
        index += 1;
    }
    routines
};

const fn routine_of(op: Op, form: Form) -> Option<Routine> {
    let (effect, ids) = (plain_effect(op), form.ids);
    let (least_inputs, most_inputs, most_ids) = match (op, form.rest) {
        (Op::Variable, _) => (1, 1, 0),
        // Its number stands among the ids, and the reader takes it out.
        (Op::ExtInst, _) => (3, 5, 4),
        (Op::Nop | Op::Phi | Op::FunctionParameter, _) | (_, Rest::Required) => return None,
        _ if effect as u8 > Effect::Writes as u8 || ids > 4 => return None,
        (_, Rest::Optional) => (ids, ids, ids),
        (_, Rest::Ids) => (ids, 4, 4),
        (_, Rest::Integers) => (ids, ids + 4, ids),
    };
    Some(Routine { op, effect, has_result: form.has_result, least_inputs, most_inputs, most_ids })
}

impl Routine {
    #[inline(always)]
    pub fn of(code: u32) -> Option<Self> {
        *ROUTINES.get(code as usize)?
    }

    /// The numbers of ids and of literals, if an instruction of `length` words has the usual shape.
    #[inline(always)]
    pub fn split(self, length: u32) -> Option<(u32, u32)> {
        let inputs = length.wrapping_sub(1 + 2 * u32::from(self.has_result));
        let ids = inputs.min(self.most_ids.into());
        let is_usual = (self.least_inputs.into()..=self.most_inputs.into()).contains(&inputs);
        is_usual.then_some((ids, inputs - ids))
    }
}
