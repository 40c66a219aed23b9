//! Alias analysis: where a pointer points, and whether two pointers may overlap.

use smallvec::SmallVec;

use super::{Features, Volatility};
use crate::grammar::Op;
use crate::grammar::limits::MAX_INDEXES;
use crate::grammar::spirv::{BuiltIn, Capability, Decoration, ExecutionModel, StorageClass};
use crate::ir::{Ref, Traits, View};

/// Longer runs of access chains are not followed, which keeps every query constant in time.
const MOST_LINKS: usize = 32;

/// The variable that a pointer leads into, or else the pointer of unknown origin that it is based on.
#[inline]
pub fn root_of(view: &impl View, mut pointer: Ref) -> Ref {
    for _ in 0..MOST_LINKS {
        if !matches!(view.op(pointer), Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) {
            break;
        }
        pointer = view.arg(pointer, 0);
    }
    pointer
}

/// Memory, divided so that a write to one part is seen in no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// Nothing changes it while the invocation runs.
    ReadOnly,
    /// The root variable, which shares its memory with no other.
    Variable,
    /// Buffers and explicitly laid out workgroup memory, any of which may alias.
    Buffers,
    /// The variables of callers, seen through parameters.
    Arguments,
    /// Could be any memory that is not read-only, and may change between any two accesses.
    Unknown,
}

impl Region {
    pub fn of(view: &impl View, features: &Features, root: Ref) -> Self {
        use StorageClass::*;
        let (op, ty) = (view.op(root), view.type_of(root));
        let Some(class) = view.storage_class(ty) else { return Self::Unknown };
        if Volatility::of_root(view, root) != Volatility::Stable {
            return Self::Unknown;
        }
        match (class, op) {
            (UniformConstant | PushConstant | ShaderRecordBufferKHR, _) => Self::ReadOnly,
            // Two accesses through one untyped pointer need not cover the same bytes.
            _ if view.op(ty) == Op::TypeUntypedPointerKHR => Self::Unknown,
            (PhysicalStorageBuffer, _) => Self::Buffers,
            (Function, Op::FunctionParameter) => Self::Arguments,
            (_, op) if op != Op::Variable => Self::Unknown,
            (Input, _) => Self::of_input(view, features, root),
            (Uniform, _) if view.traits(block_of(view, ty)).contains(Traits::BLOCK) => {
                Self::ReadOnly
            }
            (Uniform | StorageBuffer, _) if view.traits(root).contains(Traits::RESTRICT) => {
                Self::Variable
            }
            (Uniform | StorageBuffer | CrossWorkgroup, _) => Self::Buffers,
            (Workgroup, _) if features.has(Capability::WorkgroupMemoryExplicitLayoutKHR) => {
                Self::Buffers
            }
            (Output, _) if outputs_are_shared(features) => Self::Unknown,
            (Function | Private | Workgroup | Output, _) => Self::Variable,
            _ => Self::Unknown,
        }
    }

    /// A demote changes `HelperInvocation`, and a ray tracing call may move the invocation.
    fn of_input(view: &impl View, features: &Features, variable: Ref) -> Self {
        use Capability::{DemoteToHelperInvocation, RayTracingKHR, RayTracingNV};
        let Some(&[built_in]) = view.decoration(variable, Decoration::BuiltIn) else {
            return Self::ReadOnly;
        };
        match BuiltIn::from_u32(built_in) {
            // A demote may write anything, so it ends what is known of every variable.
            Some(BuiltIn::HelperInvocation) if features.has(DemoteToHelperInvocation) => {
                Self::Variable
            }
            Some(BuiltIn::HelperInvocation | BuiltIn::LaunchIdKHR | BuiltIn::LaunchSizeKHR) => {
                Self::ReadOnly
            }
            _ if features.has(RayTracingKHR) || features.has(RayTracingNV) => Self::Unknown,
            _ => Self::ReadOnly,
        }
    }
}

/// The type behind a pointer and, for as long as it is an array, the type of its elements.
fn array_levels(view: &impl View, pointer_type: Ref) -> impl Iterator<Item = Ref> {
    let is_array = |ty| matches!(view.op(ty), Op::TypeArray | Op::TypeRuntimeArray);
    let element = move |&ty: &Ref| is_array(ty).then(|| view.arg(ty, 0));
    std::iter::successors(Some(view.pointee(pointer_type)), element).take(MOST_LINKS)
}

/// The block type behind a pointer to a buffer or to an array of buffers.
fn block_of(view: &impl View, pointer_type: Ref) -> Ref {
    array_levels(view, pointer_type).last().unwrap_or_default()
}

fn outputs_are_shared(features: &Features) -> bool {
    use ExecutionModel::*;
    [TessellationControl, MeshEXT, MeshNV, TaskNV]
        .into_iter()
        .any(|model| features.has_model(model))
}

/// A root and the indices that lead from it.
#[derive(Clone, Debug)]
pub struct Address {
    pub root: Ref,
    pub path: SmallVec<[Ref; 6]>,
}

/// An address in a form that is quick to compare with many others.
#[derive(Clone, Debug)]
pub struct Footprint {
    pub address: Address,
    /// Each index as a value, or `Ref::NONE`, plus a constant.
    sums: SmallVec<[(Ref, u64); 3]>,
    /// How many of them pick a descriptor.
    descriptor_indices: usize,
}

/// How the memory at one address relates to that at another of the same region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    None,
    Same,
    /// The first holds the second, at the rest of the second's path.
    Contains,
    Possible,
}

impl Address {
    pub fn of(view: &impl View, mut pointer: Ref) -> Self {
        let root = root_of(view, pointer);
        let mut path = SmallVec::new();
        while pointer != root {
            let link = view.inst(pointer);
            link.resolved_args().skip(1).rev().for_each(|index| path.push(index));
            pointer = link.arg(0);
        }
        path.reverse();
        Self { root, path }
    }

    /// The indices that must be the same for all the invocations that make the access together:
    /// those that pick a descriptor, and all that lead into push constants.
    pub fn uniform_indices(&self, view: &impl View) -> &[Ref] {
        use StorageClass::*;
        let ty = view.type_of(self.root);
        let count = match view.storage_class(ty) {
            Some(PushConstant | UniformConstant) => self.path.len(),
            Some(Uniform | StorageBuffer) => array_levels(view, ty).count() - 1,
            _ => 0,
        };
        self.path.get(..count).unwrap_or(&self.path)
    }

    /// Whether every index is a constant that is known to be in bounds.
    pub fn is_in_bounds(&self, view: &impl View) -> bool {
        let part = |ty, &index: &Ref| {
            let index =
                view.index_value(index).filter(|&index| Some(index) < view.part_count(ty))?;
            Some(view.part_type(ty, index))
        };
        self.path.iter().try_fold(view.pointee(view.type_of(self.root)), part).is_some()
    }
}

impl Footprint {
    pub fn of(view: &impl View, pointer: Ref) -> Self {
        let address = Address::of(view, pointer);
        let mut sums = SmallVec::new();
        for &index in &address.path {
            let sum = || {
                let [x, y] = view.defined_by(index, Op::IAdd)?;
                Some((x, view.scalar_bits(y)?))
            };
            let constant = view.scalar_bits(index).map(|bits| (Ref::NONE, bits));
            sums.push(constant.or_else(sum).unwrap_or((index, 0)));
        }
        let descriptor_indices =
            if sums.is_empty() { 0 } else { address.uniform_indices(view).len() };
        Self { address, sums, descriptor_indices }
    }

    #[inline]
    pub fn overlap(&self, other: &Self) -> Overlap {
        if self.address.root != other.address.root {
            return Overlap::Possible;
        }
        let mut is_certain = true;
        for (depth, (a, b)) in self.sums.iter().zip(&other.sums).enumerate() {
            match (a.0 == b.0).then_some(a.1 == b.1) {
                Some(true) => {}
                // Two descriptors of one array may be views of one buffer.
                _ if depth < self.descriptor_indices => return Overlap::Possible,
                Some(false) => return Overlap::None,
                None => is_certain = false,
            }
        }
        match self.sums.len().cmp(&other.sums.len()) {
            std::cmp::Ordering::Equal if is_certain => Overlap::Same,
            // One extract must be able to go the rest of the way.
            std::cmp::Ordering::Less if is_certain && other.sums.len() <= MAX_INDEXES => {
                Overlap::Contains
            }
            _ => Overlap::Possible,
        }
    }
}
