//! Quick ways to read the commonest instructions: plain constants, and code that has a few known
//! values and then a few literals.
//!
//! They report no errors. Whatever is unusual or wrong is left to the general reader.

use super::Reader;
use crate::grammar::{ExtSet, FastPath, Op, effect};
use crate::ir::packed::{Packed, Padded};
use crate::ir::{Block, Decorations, Draft, FastPaths, Function, Head, Location};
use crate::ir::{Origin, Ref, View};

impl Reader<'_> {
    /// Reads a run of plain constants. Some modules consist mostly of those.
    #[inline(never)]
    pub(super) fn constants(&mut self) {
        while self.fast_paths == FastPaths::On && self.constant().is_some() {}
    }

    #[inline]
    fn constant(&mut self) -> Option<()> {
        let [first, ty, id, a, b, c, d] = *self.words.get(self.at..)?.first_chunk()?;
        let (op, length) = (Op::from_code(first & 0xffff)?, first >> 16);
        let is_plain = self.is_new(id) && self.ids.get(id).annotation == 0;
        let ty = Some(self.ids.get(ty).value).filter(|ty| is_plain && ty.global().is_some())?;
        let origin = Origin { id, location: self.location.only_line() };
        let globals = &mut self.module.globals;
        // Each arm gets its own copy of `declare`, cut down to its opcode.
        let global = match (op, length) {
            (Op::Constant, 4) => {
                globals.declare(Draft::new(Op::Constant, ty, &[]).literals(&[a]), origin)
            }
            (Op::ConstantComposite, 4..=7) => {
                let parts = Padded::new([a, b, c, d], length - 3);
                let parts = parts.map(|id| self.ids.get_if_dense(id).value);
                (parts.count(|part| globals.is_live(part)) == parts.len).then_some(())?;
                let parts = &parts.padded[..parts.len as usize];
                globals.declare(Draft::new(Op::ConstantComposite, ty, parts), origin)
            }
            _ => return None,
        };
        self.ids.entry(id).value = global.into();
        self.at += length as usize;
        Some(())
    }

    /// Whether the id is possible, and has been neither defined nor named.
    #[inline]
    fn is_new(&self, id: u32) -> bool {
        id != 0 && id < self.module.input_bound() && self.ids.get(id).value.is_none()
    }

    /// Reads instructions that have a fast path into `block` for as long as they come.
    #[inline(never)]
    pub(super) fn common_insts(&mut self, function: &mut Function, block: Block) {
        while self.fast_paths == FastPaths::On && self.common_inst(function, block).is_some() {}
    }

    /// Reads the next instruction, or else leaves all as it was.
    #[inline]
    fn common_inst(&mut self, function: &mut Function, block: Block) -> Option<()> {
        let words: &[u32; 16] = self.words.get(self.at..)?.first_chunk()?;
        let (path, length) = (FastPath::of(words[0] & 0xffff)?, words[0] >> 16);
        let (arg_count, literal_count) = path.split(length)?;
        let padded =
            |start: usize, count| Some(Padded::new(*words.get(start..)?.first_chunk()?, count));
        let start = if path.has_result { 3 } else { 1 };
        let mut ids = padded(start, arg_count)?;
        let mut literals = padded(start + arg_count as usize, literal_count)?;
        let (op, mut set, mut its_effect) = (path.op, ExtSet::Unknown, path.effect);
        if op == Op::ExtInst {
            let [.., import, number, a, b, c] = *words.first_chunk::<8>()?;
            set = Some(ExtSet::Glsl).filter(|_| Some(import) == self.glsl_import)?;
            (set.find(number)?.operands.len() + 5 == length as usize).then_some(())?;
            (ids, literals) =
                (Padded::new([import, a, b, c], length - 4), Padded::new([number; 4], 1));
            its_effect = effect(op, set, &[number]);
        }
        let args = ids.map(|id| self.ids.get_if_dense(id).value);
        let is_in_place = op != Op::Variable || block == Block::ENTRY;
        (args.count(Ref::is_value) == args.len && is_in_place).then_some(())?;

        let (mut ty, mut id, mut decorations) = (Ref::NONE, 0, Decorations::NONE);
        if path.has_result {
            (ty, id) = (self.ids.get_if_dense(words[1]).value, words[2]);
            (self.is_new(id) && ty.global().is_some()).then_some(())?;
            decorations = self.take_decorations(id);
        }
        let head = Head::new(ty, op, its_effect, decorations);
        let local = Packed { head, set, decorations, id, args, literals }.add_to(function, block);
        if path.has_result {
            self.ids.entry(id).value = local.into();
        }
        if self.location != Location::NONE {
            function.set_location(local, self.location);
        }
        self.at += length as usize;
        Some(())
    }
}
