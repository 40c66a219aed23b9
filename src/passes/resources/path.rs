//! How a pointer or a handle derives from a global variable.
//!
//! Handles live in read-only memory, so one can be loaded afresh wherever its indices are at hand.

use smallvec::SmallVec;

use crate::grammar::Op;
use crate::grammar::limits::MAX_INDEXES;
use crate::grammar::spirv::StorageClass;
use crate::ir::{Decorations, Draft, Editor, Global, Intern, Local, Ref, Traits, View};

/// Longer derivations are not followed, which keeps every query constant in time.
const MOST_LINKS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    Id(Ref),
    Literal(u32),
}

impl Index {
    pub fn constant(self, view: &impl View) -> Option<u32> {
        match self {
            Self::Id(id) => view.index_value(id),
            Self::Literal(literal) => Some(literal),
        }
    }

    pub fn id(self, ed: &mut Editor) -> Ref {
        match self {
            Self::Id(id) => ed.resolve(id),
            Self::Literal(literal) => ed.uint(literal),
        }
    }

    /// The index as a 32-bit unsigned integer, converted before `anchor` if it is not one.
    pub fn as_uint(self, ed: &mut Editor, anchor: Local) -> Ref {
        let (id, uint) = (self.id(ed), ed.int_type(32, false));
        match ed.index_value(id) {
            Some(constant) => ed.uint(constant),
            None if ed.type_of(id) == uint => id,
            None => {
                let is_as_wide = ed.width(ed.type_of(id)) == Some(32);
                let op = if is_as_wide { Op::Bitcast } else { Op::UConvert };
                ed.insert_before(anchor, Draft::new(op, uint, &[id])).into()
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Path {
    pub root: Global,
    pub indices: SmallVec<[Index; 4]>,
    /// Whether the value is what lies at the end of the path, and not a pointer to that.
    pub is_loaded: bool,
    /// Those of a link that is `NonUniform`, which whatever stands for the value must keep.
    pub decorations: Decorations,
}

impl Path {
    /// Whether an instruction with this opcode can continue the path of its first argument.
    pub fn is_link(op: Op) -> bool {
        op.is_access_chain() || matches!(op, Op::CopyObject | Op::Load | Op::CompositeExtract)
    }

    pub fn of(view: &impl View, mut value: Ref) -> Option<Self> {
        let (mut indices, mut is_loaded) = (SmallVec::new(), false);
        let mut decorations = Decorations::NONE;
        for _ in 0..MOST_LINKS {
            let link = view.inst(value);
            if let Some(root) = value.global() {
                let class = view.storage_class(view.type_of(root));
                let is_stable = !is_loaded || class == Some(StorageClass::UniformConstant);
                let path = Self { root, indices, is_loaded, decorations };
                return (link.op == Op::Variable && is_stable && path.indices.len() <= MAX_INDEXES)
                    .then_some(path);
            }
            match link.op {
                Op::CopyObject => {}
                Op::Load if !is_loaded => is_loaded = true,
                Op::CompositeExtract if !is_loaded => {
                    indices.insert_many(0, link.literals().iter().map(|&at| Index::Literal(at)));
                }
                op if op.is_access_chain() => {
                    indices.insert_many(0, link.resolved_args().skip(1).map(Index::Id));
                }
                _ => return None,
            }
            if view.traits(value).contains(Traits::NON_UNIFORM) {
                decorations = link.decorations;
            }
            value = link.arg(0);
        }
        None
    }

    /// Makes the value anew before `anchor`, with one access chain and one load at most.
    pub fn build(&self, ed: &mut Editor, anchor: Local) -> Ref {
        let mut value = Ref::from(self.root);
        let mut ty = ed.pointee(ed.type_of(value));
        let mut args = SmallVec::<[Ref; 8]>::from_elem(value, 1);
        for &index in &self.indices {
            let index = index.id(ed);
            ty = ed.part_type(ty, ed.index_value(index).unwrap_or(0));
            args.push(index);
        }
        if let Some(class) = ed.storage_class(ed.type_of(value)).filter(|_| args.len() > 1) {
            let chain = Draft::new(Op::AccessChain, ed.pointer_type(class, ty), &args);
            value = ed.insert_before(anchor, chain.decorated(self.decorations)).into();
        }
        if self.is_loaded {
            let pointer = [value];
            let load = Draft::new(Op::Load, ty, &pointer).decorated(self.decorations);
            value = ed.insert_before(anchor, load).into();
        }
        value
    }
}
