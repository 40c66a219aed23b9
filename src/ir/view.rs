//! Questions about values, types and constants.
//!
//! Every answer is total: something deleted, or of the wrong kind, gives `None` or [`Ref::NONE`].

use super::{Decoration, DecorationSets, Draft, Head, Inst, Ref, Traits, Type};
use crate::grammar::spirv::{self, StorageClass};
use crate::grammar::{Flags, Op};

/// How many types one query looks through.
const MOST_TYPES: usize = 4096;

pub trait View {
    fn inst(&self, value: impl Into<Ref>) -> Inst<'_>;

    fn head(&self, value: impl Into<Ref>) -> Head;

    fn decoration_sets(&self) -> &DecorationSets;

    /// In checked runs, asserts that the value has not been replaced. An alias would match nothing.
    #[inline]
    fn assert_resolved(&self, _: Ref) {}

    /// Whether it is an instruction that has not been deleted.
    #[inline]
    fn is_live(&self, value: impl Into<Ref>) -> bool {
        self.head(value).is_live()
    }

    #[inline]
    fn op(&self, value: impl Into<Ref>) -> Op {
        let value = value.into();
        self.assert_resolved(value);
        self.head(value).op
    }

    #[inline]
    fn type_of(&self, value: impl Into<Ref>) -> Type {
        self.head(value).ty
    }

    #[inline]
    fn args(&self, value: impl Into<Ref>) -> &[Ref] {
        self.inst(value).args()
    }

    #[inline]
    fn arg(&self, value: impl Into<Ref>, index: usize) -> Ref {
        self.inst(value).arg(index)
    }

    #[inline]
    fn literals(&self, value: impl Into<Ref>) -> &[u32] {
        self.inst(value).literals()
    }

    #[inline]
    fn draft(&self, value: impl Into<Ref>) -> Draft<'_> {
        let value = value.into();
        self.inst(value).draft(self.type_of(value))
    }

    /// The arguments of `value`, if it is an `op` with `N` of them.
    #[inline(always)]
    fn defined_by<const N: usize>(&self, value: impl Into<Ref>, op: Op) -> Option<[Ref; N]> {
        let value = value.into();
        let inst = (self.op(value) == op).then(|| self.inst(value))?;
        (inst.arg_count() == N).then(|| std::array::from_fn(|index| inst.arg(index)))
    }

    fn decorations(&self, value: impl Into<Ref>) -> &[Decoration] {
        self.decoration_sets().get(self.inst(value).decorations)
    }

    #[inline]
    fn traits(&self, value: impl Into<Ref>) -> Traits {
        let value = value.into();
        if !self.head(value).is_decorated() {
            return Traits::empty();
        }
        self.decoration_sets().traits(self.inst(value).decorations)
    }

    /// The parameters of a decoration on the value itself, not on a member.
    fn decoration(&self, value: impl Into<Ref>, kind: spirv::Decoration) -> Option<&[u32]> {
        let found = self.decorations(value).iter().find(|d| d.is(kind) && d.member.is_none());
        found.map(|decoration| &decoration.parameters[..])
    }

    /// The number of lanes of a vector type, and one for a scalar type. It is not known of a vector
    /// whose size is an id.
    #[inline]
    fn lanes(&self, ty: Type) -> Option<u32> {
        if self.is_vector(ty) { self.inst(ty).literal(0) } else { self.is_scalar(ty).then_some(1) }
    }

    /// Whether it is a vector type with a literal size.
    #[inline]
    fn is_vector(&self, ty: Type) -> bool {
        self.op(ty) == Op::TypeVector
    }

    fn is_scalar(&self, ty: Type) -> bool {
        matches!(self.op(ty), Op::TypeBool | Op::TypeInt | Op::TypeFloat)
    }

    /// The scalar type of a vector or matrix; any other type itself.
    #[inline]
    fn scalar_type(&self, ty: Type) -> Type {
        let inner = |ty, op| if self.op(ty) == op { self.arg(ty, 0) } else { ty };
        match self.op(ty) {
            Op::TypeVector | Op::TypeMatrix => inner(self.arg(ty, 0), Op::TypeVector),
            _ => ty,
        }
    }

    /// The width of a number, or of the numbers in a vector or matrix.
    fn width(&self, ty: Type) -> Option<u32> {
        let scalar = self.inst(self.scalar_type(ty));
        matches!(scalar.op, Op::TypeInt | Op::TypeFloat).then(|| scalar.literal(0))?
    }

    /// The bits of the integer that has all of them set, unless it is wider than 64.
    fn all_ones(&self, ty: Type) -> Option<u64> {
        u64::MAX.checked_shr(64u32.checked_sub(self.width(ty)?)?)
    }

    /// How many members, elements, columns or lanes a type has, if the module fixes that.
    fn part_count(&self, ty: Type) -> Option<u32> {
        let declaration = self.inst(ty);
        match declaration.op {
            Op::TypeVector | Op::TypeMatrix => declaration.literal(0),
            Op::TypeStruct => Some(declaration.args().len() as u32),
            Op::TypeArray => self.index_value(declaration.arg(1)),
            _ => None,
        }
    }

    /// The index matters only for a struct.
    fn part_type(&self, ty: Type, index: u32) -> Type {
        let declaration = self.inst(ty);
        match declaration.op {
            Op::TypeStruct => declaration.arg(index as usize),
            op if op.has(Flags::HOMOGENEOUS) => declaration.arg(0),
            _ => Ref::NONE,
        }
    }

    /// Whether `OpCopyLogical` can turn one type into the other. Equal lengths are not enough for
    /// arrays: they must name one constant. A type too large to look through does not match.
    fn logically_matches(&self, a: Type, b: Type) -> bool {
        let mut pending = smallvec::SmallVec::<[(Type, Type); 8]>::from_elem((a, b), 1);
        for _ in 0..MOST_TYPES {
            let Some((a, b)) = pending.pop() else { return true };
            match (self.op(a), self.args(a), self.args(b)) {
                _ if a == b => {}
                (op, ..) if op != self.op(b) => return false,
                (Op::TypeArray, &[a, n], &[b, m]) if n == m => pending.push((a, b)),
                (Op::TypeStruct, a, b) if a.len() == b.len() => {
                    pending.extend(a.iter().copied().zip(b.iter().copied()))
                }
                _ => return false,
            }
        }
        false
    }

    /// Whether the invocations of a subgroup or workgroup hold a value of this type together.
    fn is_cooperative_matrix(&self, ty: Type) -> bool {
        self.op(ty).has(Flags::COOPERATIVE_MATRIX)
    }

    #[inline]
    fn pointee(&self, pointer_type: Type) -> Type {
        self.defined_by(pointer_type, Op::TypePointer).map_or(Ref::NONE, |[pointee]| pointee)
    }

    #[inline]
    fn storage_class(&self, pointer_type: Type) -> Option<StorageClass> {
        let declaration = self.inst(pointer_type);
        let is_pointer = matches!(declaration.op, Op::TypePointer | Op::TypeUntypedPointerKHR);
        is_pointer.then(|| StorageClass::from_u32(declaration.literal(0)?))?
    }

    /// An image, a sampler, or the two combined.
    #[inline]
    fn is_handle(&self, ty: Type) -> bool {
        matches!(self.op(ty), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
    }

    /// Whether the type, or any type that it holds by value, passes the test. A type too large to
    /// look through counts as passing.
    fn holds(&self, ty: Type, test: impl Fn(Type) -> bool) -> bool {
        let mut pending = smallvec::SmallVec::<[Type; 16]>::from_elem(ty, 1);
        for _ in 0..MOST_TYPES {
            let Some(ty) = pending.pop() else { return false };
            if test(ty) {
                return true;
            }
            match self.op(ty) {
                Op::TypeStruct => pending.extend_from_slice(self.args(ty)),
                _ => pending.extend(Some(self.part_type(ty, 0)).filter(|part| !part.is_none())),
            }
        }
        true
    }

    /// Whether the module fixes the value. Specialization constants are opaque.
    #[inline]
    fn is_constant(&self, value: Ref) -> bool {
        self.assert_resolved(value);
        value.global().is_some() && self.op(value).is_constant()
    }

    #[inline]
    fn is_undef(&self, value: Ref) -> bool {
        self.op(value) == Op::Undef
    }

    /// Whether it is a change of width that may saturate or have its own rounding mode. A shader may
    /// do nothing with the latter but store it.
    fn is_special_conversion(&self, value: impl Into<Ref>) -> bool {
        let value = value.into();
        matches!(self.op(value), Op::FConvert | Op::UConvert | Op::SConvert)
            && self.traits(value).contains(Traits::OTHER)
    }

    /// The bits of a scalar constant, extended with zeros.
    #[inline]
    fn scalar_bits(&self, value: Ref) -> Option<u64> {
        self.assert_resolved(value);
        value.global().and_then(|_| self.scalar_bits_of_global(value))
    }

    fn scalar_bits_of_global(&self, value: Ref) -> Option<u64> {
        let constant = self.inst(value);
        match (constant.op, constant.literals()) {
            (Op::Constant, &[word]) if word >> 31 == 0 => Some(word.into()),
            (Op::Constant, &[word]) => Some(u64::from(word) & self.all_ones(self.type_of(value))?),
            (Op::Constant, &[low, high]) => Some(u64::from(high) << 32 | u64::from(low)),
            (Op::ConstantTrue, _) => Some(1),
            (Op::ConstantFalse, _) => Some(0),
            (Op::ConstantNull, _) if self.is_scalar(self.type_of(value)) => Some(0),
            _ => None,
        }
    }

    /// A constant integer that can serve as a literal index.
    #[inline]
    fn index_value(&self, value: Ref) -> Option<u32> {
        self.scalar_bits(value)?.try_into().ok()
    }

    /// The bits of a scalar constant, or of every lane of a constant vector.
    #[inline]
    fn splat_bits(&self, value: Ref) -> Option<u64> {
        self.assert_resolved(value);
        match self.op(value.global()?) {
            Op::ConstantNull | Op::ConstantComposite => self.splat_bits_of_composite(value),
            _ => self.scalar_bits_of_global(value),
        }
    }

    fn splat_bits_of_composite(&self, value: Ref) -> Option<u64> {
        let constant = self.inst(value);
        match constant.op {
            Op::ConstantNull => self.is_scalar(self.scalar_type(self.type_of(value))).then_some(0),
            Op::ConstantComposite if self.is_vector(self.type_of(value)) => {
                let bits = self.scalar_bits(constant.arg(0))?;
                let is_same = |&lane: &Ref| self.scalar_bits(lane) == Some(bits);
                constant.args()[1..].iter().all(is_same).then_some(bits)
            }
            _ => None,
        }
    }
}
