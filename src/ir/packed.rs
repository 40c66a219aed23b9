//! Instructions in the form that rows hold them in, for the fast paths of reading, writing,
//! copying and comparing. Only `ir` and `binary` know this form.

use std::hash::Hasher;

pub use super::operands::Padded;
use super::{Block, Decorations, Draft, Function, Head, Inst, Local, Ref, Renaming};
use crate::grammar::ExtSet;
use crate::hash::MixedFx;

/// An instruction with at most four arguments and four literals, as nearly all have.
#[derive(Clone, Copy, Debug)]
pub struct Packed {
    pub head: Head,
    pub set: ExtSet,
    pub decorations: Decorations,
    /// As in [`Origin`](super::Origin).
    pub id: u32,
    pub args: Padded<Ref>,
    pub literals: Padded<u32>,
}

impl Packed {
    /// Returns the instruction's operands, unless they are too many.
    #[inline(always)]
    pub fn operands_of(inst: Inst) -> Option<(Padded<Ref>, Padded<u32>)> {
        inst.is_short().then(|| (inst.padded_args(), inst.padded_literals()))
    }

    #[inline(always)]
    fn of(f: &Function, local: Local) -> Option<Self> {
        let (head, inst) = (f.local_head(local), f.local(local));
        let Inst { set, decorations, id, .. } = inst;
        let (args, literals) = Self::operands_of(inst)?;
        Some(Self { head, set, decorations, id, args, literals })
    }

    /// Appends it to the block, or adds it to the function's variables. It has no location.
    #[inline(always)]
    pub fn add_to(&self, f: &mut Function, block: Block) -> Local {
        f.add_packed(block, self)
    }
}

impl Inst<'_> {
    /// The argument that was made last among the locals, whatever their order. It is not a local if
    /// there are none, or more than four arguments.
    #[inline(always)]
    pub fn latest_operand(self) -> Ref {
        // Adding this tag wraps the others round, and leaves the locals with the highest bits.
        let shift = Ref::placeholder(0).bits();
        let [a, b, c, d] = self.row_args().map(|arg| arg.bits().wrapping_add(shift));
        Ref::from_bits(a.max(b).max(c.max(d)).wrapping_sub(shift))
    }
}

impl Function {
    /// Appends a copy of an instruction of `source`, with its arguments renamed and no location.
    /// This is a fast path: it declines unless the operands are few and all are renamed to values.
    #[inline(always)]
    pub fn try_append_from(
        &mut self,
        block: Block,
        source: &Function,
        inst: Local,
        renaming: &Renaming<Local>,
    ) -> Option<Local> {
        let mut copy = Packed::of(source, inst)?;
        copy.args = copy.args.map(renaming.as_map()?);
        (copy.args.count(Ref::is_value) == copy.args.len).then(|| self.add_packed(block, &copy))
    }

    /// As `try_append_from`, for one of the function's own instructions that names no block.
    #[inline]
    pub fn try_append_copy(
        &mut self,
        block: Block,
        inst: Local,
        renaming: &Renaming<Local>,
    ) -> Option<Local> {
        self.resolve_args(inst);
        let mut copy = Packed::of(self, inst)?;
        copy.args = copy.args.map(renaming.as_map()?);
        Some(self.add_packed(block, &copy))
    }

    /// Whether two instructions apply one operation to the same operands, in either order if it
    /// commutes, and have the same type and decorations.
    #[inline]
    pub fn is_same_operation(&self, first: Local, second: Local) -> bool {
        let (ty, a, b) = (self.local_type(second), self.local(first), self.local(second));
        if self.local_type(first) != ty {
            return false;
        }
        let is_same = (a.op == b.op)
            & (a.decorations == b.decorations)
            & (a.padded_args() == b.padded_args())
            & (a.padded_literals() == b.padded_literals());
        if is_same & a.is_short() & b.is_short() {
            return true;
        }
        let draft = b.draft(ty);
        let is_swapped = |x, y| a.matches(&Draft { args: &[y, x], ..draft });
        a.matches(&draft)
            || matches!(*draft.args, [x, y] if draft.op.is_commutative() && is_swapped(x, y))
    }

    /// A hash that agrees with `is_same_operation`.
    #[inline(always)]
    pub fn operation_hash(&self, inst: Local, salt: u32) -> u32 {
        let (it, mut hasher) = (self.local(inst), MixedFx::default());
        let mut write =
            |high: u32, low: u32| hasher.write_u64(u64::from(high) << 32 | u64::from(low));
        let [a, b, c, d] = it.padded_args().map(|arg| arg.bits()).padded;
        let [w, x, y, z] = it.padded_literals().padded;
        write(salt, self.local_type(inst).bits() << 10 ^ it.op as u32);
        write(a.min(b), a.max(b));
        // These are mostly small or absent, so they can share a word.
        write(c ^ d.rotate_left(16), w ^ x.rotate_left(8) ^ y.rotate_left(16) ^ z.rotate_left(24));
        if !it.is_short() {
            it.args().iter().for_each(|arg| hasher.write_u32(arg.bits()));
            it.literals().iter().for_each(|&word| hasher.write_u32(word));
        }
        hasher.finish() as u32
    }
}
