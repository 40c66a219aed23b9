//! Making variants of a module, from C.

use std::ffi::{CString, c_char, c_void};
use std::ptr;

use super::boundary::{array, c_string, destroy, misuse, object, peek, text};
use super::error::{Failure, create};
use super::optimizer::Optimizer;
use super::output::Output;
use crate::{Error, SpecConstant, SpecKey, SpecMapEntry, SpecType, SpecValue, SpecValues};

/// An optimized module with its specialization constants open, to make variants from.
pub struct Specializer {
    inner: crate::Specializer,
    constants: Vec<Constant>,
    /// What `constants` point to.
    _names: Vec<Option<CString>>,
}

/// The kinds of specialization constants.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum Type {
    Bool = 1,
    Int = 2,
    Uint = 3,
    Float = 4,
}

/// A specialization constant of a module.
#[repr(C)]
pub struct Constant {
    /// Its `OpName`, or null.
    pub name: *const c_char,
    /// Its `SpecId`.
    pub id: u32,
    pub kind: Type,
    /// In bits. A boolean is as wide as a `VkBool32`.
    pub width: u32,
    /// Extended with zeros.
    pub default_bits: u64,
}

/// A value in its widest form. It must fit the constant; a float is rounded.
#[repr(C)]
pub union Scalar {
    pub as_bool: bool,
    pub as_int: i64,
    pub as_uint: u64,
    pub as_float: f64,
}

/// A value for a specialization constant.
#[repr(C)]
pub struct Value {
    /// The constant's `OpName`, or null to go by `id`.
    pub name: *const c_char,
    pub id: u32,
    /// The `spvopt_type` that says which member of `value` is set.
    pub kind: u32,
    pub value: Scalar,
}

/// Laid out as `VkSpecializationMapEntry`.
#[repr(C)]
pub struct MapEntry {
    pub constant_id: u32,
    pub offset: u32,
    pub size: usize,
}

/// Laid out as `VkSpecializationInfo`.
#[repr(C)]
pub struct SpecializationInfo {
    pub map_entry_count: u32,
    pub map_entries: *const MapEntry,
    pub data_size: usize,
    pub data: *const c_void,
}

impl Specializer {
    fn new(inner: crate::Specializer) -> Self {
        let names: Vec<_> =
            inner.constants().iter().map(|c| c.name.as_ref().map(c_string)).collect();
        let constants = inner.constants().iter().zip(&names).map(Constant::new).collect();
        Self { inner, constants, _names: names }
    }
}

impl Constant {
    fn new((constant, name): (&SpecConstant, &Option<CString>)) -> Self {
        let (kind, width) = match constant.ty {
            SpecType::Bool => (Type::Bool, 32),
            SpecType::Int(width) => (Type::Int, width),
            SpecType::Uint(width) => (Type::Uint, width),
            SpecType::Float(width) => (Type::Float, width),
        };
        let name = name.as_ref().map_or(ptr::null(), |name| name.as_ptr());
        Self { name, id: constant.id, kind, width, default_bits: constant.default_bits }
    }
}

impl Value {
    unsafe fn read(&self) -> Result<(SpecKey, SpecValue), Error> {
        let Self { name, id, kind, value } = self;
        unsafe {
            let key = if name.is_null() { (*id).into() } else { text(*name, "name")?.into() };
            let value = match *kind {
                kind if kind == Type::Bool as u32 => value.as_bool.into(),
                kind if kind == Type::Int as u32 => value.as_int.into(),
                kind if kind == Type::Uint as u32 => value.as_uint.into(),
                kind if kind == Type::Float as u32 => value.as_float.into(),
                kind => return Err(misuse(format!("the kind {kind} is not a spvopt_type"))),
            };
            Ok((key, value))
        }
    }
}

impl SpecializationInfo {
    unsafe fn read(&self) -> Result<SpecValues, Error> {
        let entries = self.map_entries.cast::<SpecMapEntry>();
        unsafe {
            let entries = array(entries, self.map_entry_count as usize, "map_entries")?;
            SpecValues::from_map_entries(entries, array(self.data.cast(), self.data_size, "data")?)
        }
    }
}

/// Optimizes a module once, for many variants. An optimizer without a recipe runs `-O` first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_optimizer_prepare(
    optimizer: *const Optimizer,
    words: *const u32,
    word_count: usize,
    specializer: *mut *mut Specializer,
) -> *mut Failure {
    unsafe {
        create(specializer, "specializer", || {
            let optimizer = &object(optimizer, "optimizer")?.0;
            optimizer.prepare(array(words, word_count, "words")?).map(Specializer::new)
        })
    }
}

/// The module's constants, by ascending id. Null past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_specializer_constant(
    specializer: *const Specializer,
    index: usize,
) -> *const Constant {
    let constant = |specializer: &Specializer| specializer.constants.get(index).map(ptr::from_ref);
    unsafe { peek(specializer, constant) }.flatten().unwrap_or(ptr::null())
}

/// Makes a variant from `info`, which may be null, and then `values`. As in Vulkan, `info` may have
/// ids that the module lacks; `values` may not. `freeze` fixes all other constants at their
/// defaults, which otherwise stay open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_specializer_run(
    specializer: *const Specializer,
    info: *const SpecializationInfo,
    values: *const Value,
    value_count: usize,
    freeze: bool,
    output: *mut *mut Output,
) -> *mut Failure {
    unsafe {
        create(output, "output", || {
            let specializer = &object(specializer, "specializer")?.inner;
            let mut all =
                if info.is_null() { SpecValues::new() } else { object(info, "info")?.read()? };
            for value in array(values, value_count, "values")? {
                let (key, value) = value.read()?;
                all = all.set(key, value);
            }
            specializer.specialize(&all.freeze(freeze)).map(Output::from)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_specializer_destroy(specializer: *mut Specializer) {
    unsafe { destroy(specializer) }
}
