//! Rewrites one access so that its operands say what decorations said of its memory.

use smallvec::SmallVec;

use super::marks::Marks;
use crate::grammar::spirv::{ImageOperands, MemoryAccess, Scope, StorageClass};
use crate::grammar::{Glsl, Op};
use crate::ir::{Draft, Editor, Intern, Local, Ref, Traits, View};

/// What an access must now spell out.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Demand {
    /// How far the access must be seen, if the memory is coherent.
    scope: Option<Scope>,
    is_volatile: bool,
}

impl Demand {
    /// Workgroup memory is always coherent, and other shared memory is if it has either mark.
    pub fn of_pointer(ed: &Editor, marks: &Marks, pointer: Ref) -> Self {
        use StorageClass::*;
        let marks = marks.of_access(ed, pointer);
        let scope = match ed.storage_class(ed.type_of(pointer)) {
            Some(Workgroup) => Some(Scope::Workgroup),
            Some(Uniform | StorageBuffer | PhysicalStorageBuffer | Image) if !marks.is_empty() => {
                Some(Scope::QueueFamily)
            }
            // The marks of an image are about its texels.
            Some(UniformConstant) | None => return Self::default(),
            _ => None,
        };
        Self { scope, is_volatile: marks.contains(Traits::VOLATILE) }
    }

    pub fn of_image(ed: &Editor, marks: &Marks, image: Ref) -> Self {
        let marks = marks.of(ed, image);
        let scope = (!marks.is_empty()).then_some(Scope::QueueFamily);
        Self { scope, is_volatile: marks.contains(Traits::VOLATILE) }
    }

    pub fn is_none(self) -> bool {
        self == Self::default()
    }

    /// Puts the demand on a load, a store, or a read or write of a texel.
    pub fn apply(self, ed: &mut Editor, access: Local) {
        use {ImageOperands as Texel, MemoryAccess as Pointer};
        let of_pointer = |made: Pointer| {
            [made | Pointer::NON_PRIVATE_POINTER, Pointer::VOLATILE].map(|mask| mask.bits())
        };
        let of_texel = |made: Texel| {
            [made | Texel::NON_PRIVATE_TEXEL, Texel::VOLATILE_TEXEL].map(|mask| mask.bits())
        };
        let [coherent, volatile] = match ed.op(access) {
            Op::Load => of_pointer(Pointer::MAKE_POINTER_VISIBLE),
            Op::Store => of_pointer(Pointer::MAKE_POINTER_AVAILABLE),
            Op::ImageWrite => of_texel(Texel::MAKE_TEXEL_AVAILABLE),
            _ => of_texel(Texel::MAKE_TEXEL_VISIBLE),
        };
        let mask = self.scope.map_or(0, |_| coherent) | if self.is_volatile { volatile } else { 0 };
        let scope = self.scope.map(|scope| ed.uint(scope as u32));
        add_memory_operands(ed, access, mask, scope);
    }
}

/// Adds bits to the mask of an access. Of the ids that a shader's mask can bring, a scope is last.
pub fn add_memory_operands(ed: &mut Editor, access: Local, mask: u32, scope: Option<Ref>) {
    if mask == 0 {
        return;
    }
    ed.with_copy(access, |ed, draft| {
        let args: SmallVec<[Ref; 8]> = draft.args.iter().copied().chain(scope).collect();
        let (old, parameters) = draft.literals.split_first().unwrap_or((&0, &[]));
        let literals = [&[old | mask], parameters].concat();
        ed.rewrite(access, Draft { args: &args, literals: &literals, ..draft });
    });
}

/// Turns an `OpCopyMemory` into a load and a store, each of which can have operands of its own.
pub fn split_copy(ed: &mut Editor, copy: Local) -> [Local; 2] {
    let (target, source, literals) = (ed.arg(copy, 0), ed.arg(copy, 1), ed.literals(copy).to_vec());
    let is_aligned = literals.first().is_some_and(|mask| mask & MemoryAccess::ALIGNED.bits() != 0);
    let (of_target, of_source) =
        literals.split_at_checked(1 + usize::from(is_aligned)).unwrap_or_default();
    let of_source = if of_source.is_empty() { of_target } else { of_source };
    let ty = ed.pointee(ed.type_of(source));
    let load = ed.insert_before(copy, Draft::new(Op::Load, ty, &[source]).literals(of_source));
    ed.rewrite(copy, Draft::untyped(Op::Store, &[target, load.into()]).literals(of_target));
    [load, copy]
}

/// Turns a `Modf` or `Frexp` into the form that returns both results, and gives the new store.
pub fn split_second_result(ed: &mut Editor, inst: Local, both: Glsl) -> Local {
    let it = ed.local(inst);
    let (set, decorations, [import, x, pointer]) =
        (it.set, it.decorations, [0, 1, 2].map(|i| it.arg(i)));
    let types = [ed.type_of(inst), ed.pointee(ed.type_of(pointer))];
    let pair_type = ed.intern(Draft::untyped(Op::TypeStruct, &types));
    let pair = [ed
        .insert_before(inst, Draft::extended(set, pair_type, &[import, x], &[both as u32]))
        .into()];
    let second =
        ed.insert_before(inst, Draft::new(Op::CompositeExtract, types[1], &pair).literals(&[1]));
    ed.rewrite(
        inst,
        Draft::new(Op::CompositeExtract, types[0], &pair).literals(&[0]).decorated(decorations),
    );
    ed.insert_before(inst, Draft::untyped(Op::Store, &[pointer, second.into()]))
}
