//! The inverse of the operand walk: puts ids and literals, kept apart, back in binary order.

use super::{Count, Enumeration, ExtSet, Kind, Op, Operand};

/// Appends an instruction's operands. Whatever the grammar does not place goes last, ids first.
pub fn interleave(op: Op, set: ExtSet, ids: &[u32], literals: &[u32], out: &mut Vec<u32>) {
    let cases = ids.len().saturating_sub(2).max(1);
    let mut interleaver =
        Interleaver { ids, literals, set, case_width: literals.len() / cases, out };
    interleaver.list(op.inputs());
    let Interleaver { ids, literals, out, .. } = interleaver;
    out.extend(ids.iter().chain(literals));
}

struct Interleaver<'a> {
    ids: &'a [u32],
    literals: &'a [u32],
    set: ExtSet,
    case_width: usize,
    out: &'a mut Vec<u32>,
}

impl Interleaver<'_> {
    /// Stops as soon as either supply runs out, since the order of the rest is then plain.
    fn list(&mut self, operands: &[Operand]) -> Option<()> {
        for operand in operands {
            self.one(operand.kind)?;
            if operand.count == Count::Any {
                while self.one(operand.kind).is_some() {}
                return None;
            }
        }
        Some(())
    }

    fn id(&mut self) -> Option<()> {
        self.out.push(*self.ids.split_off_first()?);
        Some(())
    }

    fn literal(&mut self) -> Option<u32> {
        let word = *self.literals.split_off_first()?;
        self.out.push(word);
        Some(word)
    }

    fn one(&mut self, kind: Kind) -> Option<()> {
        match kind {
            Kind::Id => self.id(),
            Kind::String => {
                while !self.literal()?.to_le_bytes().contains(&0) {}
                Some(())
            }
            Kind::Case => {
                (0..self.case_width).try_for_each(|_| self.literal().map(drop))?;
                self.id()
            }
            Kind::IdAndInteger => self.id().and_then(|()| self.literal().map(drop)),
            Kind::IdAndId => self.id().and_then(|()| self.id()),
            Kind::ExtInst => {
                let number = self.literal()?;
                self.literals.first()?;
                self.list(self.set.find(number)?.operands)
            }
            // The inner opcode takes its ids, then its literals.
            Kind::SpecOp => self.literal().and(None),
            Kind::Enum(enumeration) => self.enumerant(enumeration),
            _ => self.literal().map(drop),
        }
    }

    fn enumerant(&mut self, enumeration: Enumeration) -> Option<()> {
        let value = self.literal()?;
        if !enumeration.enumerants().has_parameters {
            return Some(());
        }
        if !enumeration.is_mask() {
            return self.list(enumeration.find(value)?.operands);
        }
        let bits = (0..32 - value.leading_zeros()).map(|bit| 1 << bit);
        bits.filter(|bit| value & bit != 0)
            .try_for_each(|bit| self.list(enumeration.find(bit)?.operands))
    }
}
