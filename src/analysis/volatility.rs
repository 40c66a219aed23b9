//! Which reads may see memory change under them.
//!
//! `Volatile` or `Coherent` can be declared on a variable, a parameter, a struct member or an
//! image, or in the mask of an access. A pointer or an image of unknown origin may lead to any such
//! memory that the module has.

use super::root_of;
use crate::grammar::spirv::{ImageOperands, StorageClass};
use crate::grammar::{Flags, Op, is_plain_access};
use crate::ir::{Local, Ref, Traits, View};

const MARKS: Traits = Traits::VOLATILE.union(Traits::COHERENT);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Volatility {
    Stable,
    /// Other invocations may write it, so a loop may be waiting for them.
    Coherent,
    /// Every access must be made.
    Volatile,
}

impl Volatility {
    /// False only if no memory in the module is declared to be anything but stable.
    pub fn is_declared(view: &impl View) -> bool {
        view.decoration_sets().all_traits().intersects(MARKS)
    }

    /// Returns the highest volatility of the memory behind a root, as [`root_of`] gives it.
    pub fn of_root(view: &impl View, root: Ref) -> Self {
        let declared = view.decoration_sets().all_traits() & MARKS;
        if declared.is_empty() {
            return Self::Stable;
        }
        let ty = view.type_of(root);
        let may_have = |mark: Traits| {
            let is_marked = |value| view.traits(value).contains(mark);
            declared.contains(mark)
                && (view.op(root) != Op::Variable
                    || is_marked(root)
                    || view.holds(view.pointee(ty), is_marked))
        };
        if may_have(Traits::VOLATILE) {
            Self::Volatile
        } else if view.storage_class(ty) != Some(StorageClass::Function)
            && may_have(Traits::COHERENT)
        {
            Self::Coherent
        } else {
            Self::Stable
        }
    }

    /// Returns the volatility of what an instruction reads or writes through its pointers and
    /// images. A mask that says `Volatile` shows in the instruction's effect instead.
    pub fn of_access(view: &impl View, inst: Local) -> Self {
        let it = view.inst(inst);
        let is_visible = |mask: u32| match it.op {
            op if op.has(Flags::MEMORY_OPERANDS) && op.has_result() => !is_plain_access(mask),
            Op::ImageRead | Op::ImageSparseRead => {
                mask & ImageOperands::NON_PRIVATE_TEXEL.bits() != 0
            }
            _ => false,
        };
        let own = if it.literal(0).is_some_and(is_visible) { Self::Coherent } else { Self::Stable };
        if !Self::is_declared(view) || view.is_handle(view.type_of(inst)) {
            // Loading an image reads none of its texels.
            return own;
        }
        let of_operand = |&operand: &Ref| match view.op(view.type_of(operand)) {
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                Self::of_root(view, root_of(view, operand))
            }
            Op::TypeImage => {
                let pointer =
                    view.defined_by(operand, Op::Load).map_or(operand, |[pointer]| pointer);
                Self::of_root(view, root_of(view, pointer))
            }
            _ => Self::Stable,
        };
        it.args().iter().map(of_operand).fold(own, Self::max)
    }
}
