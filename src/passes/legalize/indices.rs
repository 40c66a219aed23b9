//! Indices that must be constant, because the elements of their array are or become separate things.
//!
//! Such an index is a choice among all the elements, and each use gets an arm for every one.

use super::arms::{Choice, Choices, use_on_each_arm};
use super::{ARMS_IN_A_FUNCTION, holds_resource};
use crate::grammar::Op;
use crate::grammar::spirv::StorageClass;
use crate::ir::{Editor, Intern, Local, Ref, Type, View};
use crate::passes::resources::is_descriptor;
use crate::passes::{Context, PassId};

/// The arrays whose indices are meant.
#[derive(Clone, Copy)]
pub enum Arrays {
    /// Those that Vulkan cannot have: local copies of resources, and bound structs of them.
    Illegal,
    Descriptors,
}

pub fn make_descriptor_indices_constant(ed: &mut Editor, cx: &Context) {
    let revision = ed.revision();
    use_on_each_arm(ed, cx, &Arrays::Descriptors, &mut { ARMS_IN_A_FUNCTION });
    if ed.revision() != revision {
        cx.run(ed, PassId::DeadCode);
    }
}

impl Arrays {
    /// Whether an index into this type is meant, or may be followed by one that is.
    fn include(self, ed: &Editor, class: StorageClass, ty: Type) -> bool {
        use StorageClass::{Function, StorageBuffer, Uniform, UniformConstant};
        let is_above = |wanted: &dyn Fn(Type) -> bool| {
            !is_descriptor(ed, ty)
                && ed.holds(ty, |part| is_descriptor(ed, part))
                && ed.holds(ty, wanted)
        };
        match (self, class) {
            (Self::Illegal, Function) => holds_resource(ed, ty),
            (Self::Illegal, UniformConstant) => is_above(&|part| ed.op(part) == Op::TypeStruct),
            (Self::Descriptors, UniformConstant | Uniform | StorageBuffer) => is_above(&|_| true),
            _ => false,
        }
    }

    /// The place among a chain's arguments of the first index that ought to be constant, and the
    /// length of its array.
    fn variable_index(self, ed: &Editor, chain: Local) -> Option<(usize, u32)> {
        let base = ed.type_of(ed.arg(chain, 0));
        let class = ed.op(chain).is_access_chain().then(|| ed.storage_class(base))??;
        let mut ty = ed.pointee(base);
        for (place, &index) in ed.args(chain).iter().enumerate().skip(1) {
            self.include(ed, class, ty).then_some(())?;
            match (ed.index_value(index), ed.part_count(ty)) {
                (None, Some(length)) => return Some((place, length)),
                (constant, _) => ty = ed.part_type(ty, constant.unwrap_or(0)),
            }
        }
        None
    }
}

impl Choices for Arrays {
    fn find(&self, ed: &Editor, value: Local) -> Option<Choice> {
        let (place, count) = self.variable_index(ed, value)?;
        Some(Choice { value, selector: ed.arg(value, place), count })
    }

    fn build(&self, ed: &mut Editor, choice: Choice, element: u32, anchor: Local) -> Ref {
        let (place, _) = self.variable_index(ed, choice.value).expect("the chain is a choice");
        let chain = ed.with_copy(choice.value, |ed, draft| ed.insert_before(anchor, draft));
        let index = ed.uint(element);
        ed.set_arg(chain, place, index);
        chain.into()
    }

    fn is_legal(&self) -> bool {
        matches!(self, Self::Descriptors)
    }
}
