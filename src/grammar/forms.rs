//! A digest of each opcode's operands, which spares the common instructions a walk of the grammar.

use super::{Count, Kind, Op, Operand, tables};

#[derive(Clone, Copy)]
pub struct Form {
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
        forms[index] = form_of(tables::OPCODES[index].operands);
        index += 1;
    }
    forms
};

const fn form_of(mut operands: &[Operand]) -> Form {
    let mut form = Form { has_type: false, has_result: false, ids: 0, rest: Rest::Optional };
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

    /// Splits well-formed inputs into ids and then literals, if they are as simple as that.
    #[inline(always)]
    pub fn split_plain(self, inputs: &[u32]) -> Option<(&[u32], &[u32])> {
        let Form { ids, rest, .. } = self.form();
        match (rest, inputs.split_at_checked(ids.into())?) {
            (Rest::Ids, _) => Some((inputs, &[])),
            (Rest::Integers, parts) | (Rest::Optional, parts @ (_, [])) => Some(parts),
            _ => match (self, inputs) {
                (Op::Constant, [_, ..]) | (Op::Variable, [_]) => Some((&[], inputs)),
                _ => None,
            },
        }
    }
}
