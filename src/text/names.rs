//! Friendly names for ids, as spirv-dis makes them: from `OpName`, from `BuiltIn`, or from what a
//! type or constant is. Names are unique, so the text assembles to the same module.

use super::IdNames;
use super::scope::Scope;
use crate::binary::RawInst;
use crate::grammar::spirv::Decoration;
use crate::grammar::{Enumeration, Op, decode_string};
use crate::hash::{HashMap, HashSet};

/// A name is repeated at each use of its id, so it is cut here.
const MAX_NAME_LEN: usize = 1024;
/// A type is described by the names of its parts. Past this length it goes by its number, as do
/// the types around it, so that the names of deeply nested types stay short.
const MAX_DESCRIPTION_LEN: usize = 200;

#[derive(Default)]
pub struct Names {
    by_id: HashMap<u32, String>,
    /// Every name in use, with the next suffix to try when it is wanted again.
    taken: HashMap<String, u32>,
    /// The ids whose descriptions would be too long.
    too_long: HashSet<u32>,
}

impl Names {
    pub fn starting_with(given: &IdNames) -> Self {
        let mut names = Self::default();
        given.iter().for_each(|(name, &id)| names.claim(id, name.clone()));
        names
    }

    pub fn of(&self, id: u32) -> String {
        self.by_id.get(&id).cloned().unwrap_or_else(|| id.to_string())
    }

    /// Names what `inst` defines or describes. `scope` has seen it already.
    pub fn record(&mut self, inst: &RawInst<'_>, scope: &Scope) {
        const BUILT_IN: u32 = Decoration::BuiltIn as u32;
        match (inst.op, inst.inputs) {
            (Op::Name, [id, name @ ..]) => self.suggest(*id, &decode_string(name)),
            (Op::Decorate, &[id, BUILT_IN, value]) => {
                if let Some(name) = built_in_name(value) {
                    self.suggest(id, name.as_bytes());
                }
            }
            _ if inst.op.has_result() => {
                let mut name = self.describe(inst, scope);
                if name.take_if(|name| self.is_too_long(inst, name)).is_some() {
                    self.too_long.insert(inst.result);
                }
                let name = name.unwrap_or_else(|| inst.result.to_string());
                self.suggest(inst.result, name.as_bytes());
            }
            _ => {}
        }
    }

    fn is_too_long(&self, inst: &RawInst<'_>, description: &str) -> bool {
        match (inst.op, inst.inputs) {
            (Op::TypeArray | Op::TypeRuntimeArray, [part, ..]) | (Op::TypePointer, [_, part])
                if self.too_long.contains(part) =>
            {
                true
            }
            _ => description.len() > MAX_DESCRIPTION_LEN,
        }
    }

    fn describe(&self, inst: &RawInst<'_>, scope: &Scope) -> Option<String> {
        let of = |id| self.of(id);
        let named = |kind: Enumeration, value| kind.find(value).map(|entry| entry.name);
        Some(match (inst.op, inst.inputs) {
            (Op::TypeVoid, _) => "void".into(),
            (Op::TypeBool, _) => "bool".into(),
            (Op::TypeInt | Op::TypeFloat, _) => scope.number(inst.result)?.name(),
            (Op::TypeVector, &[lane, count]) => format!("v{count}{}", of(lane)),
            (Op::TypeMatrix, &[column, count]) => format!("mat{count}{}", of(column)),
            (Op::TypeArray, &[element, length]) => format!("_arr_{}_{}", of(element), of(length)),
            (Op::TypeRuntimeArray, &[element]) => format!("_runtimearr_{}", of(element)),
            (Op::TypeStruct, _) => format!("_struct_{}", inst.result),
            (Op::TypePointer, &[class, pointee]) => {
                format!("_ptr_{}_{}", named(Enumeration::StorageClass, class)?, of(pointee))
            }
            (Op::TypeUntypedPointerKHR, &[class]) => {
                format!("_ptr_{}", named(Enumeration::StorageClass, class)?)
            }
            (Op::TypePipe, &[access]) => {
                format!("Pipe{}", named(Enumeration::AccessQualifier, access)?)
            }
            (Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue, _) => {
                inst.op.name().trim_start_matches("Type").into()
            }
            (Op::ConstantTrue, _) => "true".into(),
            (Op::ConstantFalse, _) => "false".into(),
            (Op::Constant, literal) => {
                let value = scope.literal_type(inst)?.print(literal)?;
                format!("{}_{}", of(inst.result_type), value.replace('-', "n"))
            }
            _ => return None,
        })
    }

    /// The first suggestion for an id wins.
    fn suggest(&mut self, id: u32, wish: &[u8]) {
        if self.by_id.contains_key(&id) {
            return;
        }
        let tidy = |&byte: &u8| if byte.is_ascii_alphanumeric() { char::from(byte) } else { '_' };
        let wish = if wish.is_empty() { b"_" } else { wish };
        let stem: String = wish.iter().take(MAX_NAME_LEN).map(tidy).collect();
        let mut name = stem.clone();
        while self.taken.contains_key(&name) {
            let suffix = self.taken.entry(stem.clone()).or_default();
            name = format!("{stem}_{suffix}");
            *suffix += 1;
        }
        self.claim(id, name);
    }

    fn claim(&mut self, id: u32, name: String) {
        self.taken.insert(name.clone(), 0);
        self.by_id.insert(id, name);
    }
}

/// The name that the core built-in has in GLSL, or else in OpenCL.
fn built_in_name(value: u32) -> Option<String> {
    let name = Enumeration::BuiltIn.find(value)?.name;
    match value {
        0..=29 | 42 | 43 => {
            let name = name.replace("Workgroup", "WorkGroup");
            Some(format!(
                "gl_{}",
                name.strip_suffix("Id").map_or(name.clone(), |stem| stem.to_owned() + "ID")
            ))
        }
        30..=41 => Some(name.to_owned()),
        4416..=4420 => Some(format!("{name}KHR")),
        4425 => Some(format!("gl_{name}")),
        _ => None,
    }
}
