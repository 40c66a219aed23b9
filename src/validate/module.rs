//! What is known of the module so far: its features, and the definition of each id.

use std::cell::RefCell;

use super::entry::StageRule;
use super::error::{Check, Faults, within_limit};
use super::features::Features;
use super::ty::{Form, Id, Pattern, Scalar, Ty};
use super::{DEFAULT_MAX_ID_BOUND, Options};
use crate::binary::Header;
use crate::grammar::spirv::Capability;
use crate::grammar::{ExtSet, Op, Version};
use crate::hash::{HashMap, HashSet};

/// What an id stands for, as far as that decides where it may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Undefined,
    /// A value with no restriction but dominance.
    Value,
    GlobalVariable,
    /// The result of `OpSampledImage`.
    SampledImage,
    /// A value with 8- or 16-bit numbers that may only be stored and converted.
    StorageOnly,
    /// A value with floats that are not IEEE 754's. Only in full mode.
    Encoded,
    /// The result of an extended instruction that computes nothing.
    Remark(ExtSet),
    Type,
    /// A pointer type that is announced and not yet defined.
    ForwardPointer,
    Function,
    Import(ExtSet),
    /// A label, a string or a decoration group.
    Untyped,
}

#[derive(Clone, Copy, Debug)]
pub struct Def {
    /// A value's type; for a type, itself.
    pub ty: Ty,
    pub at: u32,
    /// Blocks are numbered from 1 through the whole module; zero is outside functions. Parameters
    /// count as part of the entry block.
    pub block: u32,
    pub op: Op,
    pub role: Role,
}

const UNDEFINED: Def = Def { ty: Ty::NONE, at: 0, block: 0, op: Op::Nop, role: Role::Undefined };

impl Def {
    pub fn is_value(&self) -> bool {
        use Role::*;
        matches!(self.role, Value | GlobalVariable | SampledImage | StorageOnly | Encoded)
    }

    pub fn is_variable(&self) -> bool {
        self.op.is_variable()
    }

    /// Specialization constants included.
    pub fn is_constant(&self) -> bool {
        self.block == 0 && self.is_value() && !self.is_variable() && self.op != Op::Undef
    }
}

pub struct Module<'w> {
    pub words: &'w [u32],
    pub options: &'w Options,
    pub features: Features,
    /// Pairs of types that have been compared by structure.
    pub matching_types: RefCell<HashSet<(Id, Id)>>,
    /// The bits of the widest scalar in each composite type. Only for physical buffers in full mode.
    pub widest_scalars: RefCell<HashMap<Id, u8>>,
    /// The places of instructions that need some stage, in the module's order.
    pub stage_demands: RefCell<Vec<(usize, &'static StageRule)>>,
    pub faults: Faults,
    /// Where the instruction starts that the scan is at. It is blamed for a unit without a place.
    pub current: Option<usize>,
    is_vulkan: bool,
    bound: u32,
    /// No longer than the module, whatever the bound claims. Higher ids are in `sparse`.
    dense: Vec<Def>,
    sparse: HashMap<Id, Def>,
}

impl<'w> Module<'w> {
    pub fn new(words: &'w [u32], options: &'w Options) -> Check<Self> {
        let Header { version, bound, .. } = Header::read(words)?;
        let max_bound = options.max_id_bound.unwrap_or(DEFAULT_MAX_ID_BOUND);
        within_limit("the id bound", bound as usize, max_bound as usize)?;
        if let Some(env) = options.target_env {
            let newest = env.max_version();
            ensure!(version <= newest, "{env} takes SPIR-V up to {newest}, but this is {version}");
        }
        Ok(Self {
            words,
            options,
            features: Features::new(version),
            matching_types: RefCell::default(),
            widest_scalars: RefCell::default(),
            stage_demands: RefCell::default(),
            faults: Faults::default(),
            current: None,
            is_vulkan: options.target_env.is_some_and(|env| env.is_vulkan()),
            bound,
            dense: vec![UNDEFINED; words.len().min(bound as usize)],
            sparse: HashMap::default(),
        })
    }

    #[inline]
    pub fn def(&self, id: Id) -> &Def {
        self.dense.get(id as usize).unwrap_or_else(|| self.sparse_def(id))
    }

    #[cold]
    fn sparse_def(&self, id: Id) -> &Def {
        self.sparse.get(&id).unwrap_or(&UNDEFINED)
    }

    #[inline(always)]
    pub fn define(&mut self, id: Id, def: Def) -> Check {
        match self.dense.get_mut(id as usize) {
            Some(slot) if id != 0 && slot.role == Role::Undefined => *slot = def,
            _ => self.define_unusual(id, def)?,
        }
        Ok(())
    }

    #[cold]
    fn define_unusual(&mut self, id: Id, def: Def) -> Check {
        ensure!(id != 0, "an id cannot be zero");
        let slot = match self.dense.get_mut(id as usize) {
            Some(slot) => slot,
            None if id < self.bound => self.sparse.entry(id).or_insert(UNDEFINED),
            None => fail!("%{id} is not below the module's id bound, {}", self.bound),
        };
        if slot.role != Role::Undefined {
            let completes = slot.role == Role::ForwardPointer && def.role == Role::Type;
            ensure!(completes, "%{id} is defined twice");
            let agrees = def.ty.is_pointer() && def.ty.storage == slot.ty.storage;
            ensure!(agrees, "%{id} was announced as a pointer, and must keep that storage class");
        }
        *slot = def;
        Ok(())
    }

    /// The type of a value, or the type that the id names.
    #[inline]
    pub fn ty(&self, id: Id) -> &Ty {
        &self.def(id).ty
    }

    /// The words that follow the result in the instruction that defines `id`.
    #[inline]
    pub fn inputs(&self, id: Id) -> &'w [u32] {
        let def = self.def(id);
        let at = def.at as usize;
        let skipped = if def.role == Role::Type || !def.op.has_type() { 2 } else { 3 };
        let end =
            if def.role == Role::Undefined { 0 } else { at + (self.words[at] >> 16) as usize };
        self.words.get(at + skipped..end).unwrap_or_default()
    }

    /// The value of an integer constant that specialization cannot change.
    #[inline]
    pub fn integer(&self, id: Id) -> Option<i64> {
        let Def { op, ty, .. } = self.def(id);
        if ty.form != Form::Scalar || !ty.scalar.intersects(Scalar::INT) {
            return None;
        }
        match (op, self.inputs(id)) {
            (Op::ConstantNull, _) => Some(0),
            (Op::Constant, &[word]) if ty.scalar == Scalar::SIGNED => Some((word as i32).into()),
            (Op::Constant, &[word]) => Some(word.into()),
            (Op::Constant, &[low, high]) => Some(i64::from(high) << 32 | i64::from(low)),
            _ => None,
        }
    }

    /// The element of an array, or else the type itself.
    pub fn without_array<'t>(&'t self, ty: &'t Ty) -> &'t Ty {
        if ty.is_array() { self.ty(ty.inner) } else { ty }
    }

    /// How many parts a composite has, if that is known before specialization.
    pub fn part_count(&self, ty: &Ty) -> Option<u64> {
        match ty.form {
            Form::Vector | Form::Matrix => Some(ty.lanes.into()),
            Form::Struct => Some(self.inputs(ty.id).len() as u64),
            Form::Array => self.integer(self.inputs(ty.id)[1]).map(|length| length as u64),
            Form::Cooperative if self.is_full() && self.type_op(ty) == Op::TypeVector => {
                self.lane_count(ty)
            }
            _ => None,
        }
    }

    #[inline]
    pub fn expect(&self, what: &str, id: Id, pattern: Pattern) -> Check {
        ensure!(self.fits(self.ty(id), pattern), "{what} %{id} must be {pattern}");
        Ok(())
    }

    #[inline]
    pub fn expect_type(&self, what: &str, id: Id, wanted: Id) -> Check {
        let found = self.ty(id).id;
        ensure!(found == wanted, "{what} %{id} must have type %{wanted}, but has type %{found}");
        Ok(())
    }

    #[inline]
    pub fn has(&self, capability: Capability) -> bool {
        self.features.has(capability as u32)
    }

    /// For a capability that is newer than rspirv's names.
    pub fn has_named(&self, capability: &str) -> bool {
        self.features.has_named(capability)
    }

    /// Whether the module's version is at least 1.`minor`.
    pub fn since(&self, minor: u32) -> bool {
        self.features.version >= Version::v1(minor)
    }

    #[inline]
    pub fn is_vulkan(&self) -> bool {
        self.is_vulkan
    }

    /// The VUID of a rule that holds in other environments too, where it has none.
    pub fn in_vulkan<'v>(&self, vuid: &'v str) -> &'v str {
        if self.is_vulkan { vuid } else { "" }
    }

    /// Whether the rules that the passes do not rely on apply too.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.options.is_full
    }

    #[inline]
    pub fn is_full_vulkan(&self) -> bool {
        self.is_full() && self.is_vulkan
    }

    /// Ends a unit that may fail alone, such as one decoration or one variable. When all faults are
    /// wanted, its fault is noted and the check goes on, so nothing later may rely on its success.
    #[inline]
    pub fn unit(&self, verdict: Check) -> Check {
        verdict.or_else(|fault| self.faults.note(fault, self.current))
    }

    /// Ends the unit of an instruction's rules for types, unless the options tolerate their faults.
    #[inline]
    pub fn check_types(&self, verdict: Check) -> Check {
        verdict.or_else(|fault| match self.options.tolerates_wrong_types {
            true => Ok(()),
            false => self.unit(Err(fault)),
        })
    }

    pub fn relaxes_pointers(&self) -> bool {
        self.options.relax_logical_pointer || self.options.before_hlsl_legalization
    }
}
