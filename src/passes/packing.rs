//! Lays out a struct afresh by a packing rule: its offsets, and the strides and offsets inside it.
//!
//! Types are changed in place, so no code changes. A type that the rule would change must therefore
//! not be part of another layout as well, and a module in which it is gets refused.

use std::str::FromStr;

use super::Refusal;
use crate::grammar::spirv::Decoration as Kind;
use crate::grammar::{Op, decode_string};
use crate::hash::{HashMap, HashSet};
use crate::ir::{Decoration, Global, Globals, Module, NameTarget, Section, Type, View};

/// The size of a four-lane register, on which `std140` and HLSL start every aggregate.
const REGISTER: u64 = 16;
const MOST_DEPTH: usize = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Rule {
    Std140,
    Std430,
    Scalar,
    Hlsl,
}

/// The second name of each rule is for sources that may give offsets, and packs in the same way.
const RULES: [(Rule, [&str; 2]); 4] = [
    (Rule::Std140, ["std140", "std140EnhancedLayout"]),
    (Rule::Std430, ["std430", "std430EnhancedLayout"]),
    (Rule::Scalar, ["scalar", "scalarEnhancedLayout"]),
    (Rule::Hlsl, ["hlslCbuffer", "hlslCbufferPackOffset"]),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Packing {
    name: String,
    rule: Rule,
}

impl FromStr for Packing {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |(name, rule): (&str, &str)| {
            let &(rule, _) = RULES.iter().find(|(_, names)| names.contains(&rule))?;
            (!name.is_empty()).then(|| Self { name: name.to_owned(), rule })
        };
        text.rsplit_once(':').and_then(parse).ok_or_else(|| {
            let rules = RULES.map(|(_, names)| names).concat().join(", ");
            format!("it takes the name of a struct, a colon and one of {rules}")
        })
    }
}

impl Packing {
    pub fn apply(&self, module: &mut Module) -> Result<(), Refusal> {
        let globals = &mut module.globals;
        let named = globals.names().iter().filter_map(|(target, text)| match target {
            NameTarget::Global(ty) if decode_string(text) == self.name.as_bytes() => Some(ty),
            _ => None,
        });
        // A front end may declare a copy without a layout, under the same name, for local variables.
        let roots: Vec<Global> = named.filter(|&ty| has_offsets(globals, ty)).collect();
        if roots.is_empty() {
            return Err(Refusal::Usage(format!("no struct with offsets is named {}", self.name)));
        }
        let refuse = |why| Refusal::Unsupported(format!("the struct {} {why}", self.name));
        let mut packer = Packer { globals, rule: self.rule, packed: HashMap::default() };
        for root in roots {
            packer.pack(root.into(), Major::Column, 0).map_err(refuse)?;
        }
        for (ty, list) in packer.changes().map_err(refuse)? {
            let decorations = globals.intern_decorations(list);
            globals.set_decorations(ty, decorations);
        }
        Ok(())
    }
}

fn has_offsets(globals: &Globals, ty: Global) -> bool {
    globals.op(ty) == Op::TypeStruct && globals.decorations(ty).iter().any(|it| it.is(Kind::Offset))
}

/// How the matrices of a member are stored.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Major {
    Column,
    Row,
}

#[derive(Clone, Copy)]
struct Extent {
    size: u64,
    alignment: u64,
    /// Of the matrices that it is made of.
    matrix_stride: Option<u64>,
    /// The bytes after its end that no member may take: validators count the whole stride of the
    /// last column of a column-major matrix.
    reserved: u64,
}

/// The numbers of a type's layout decorations, by member and kind.
type Numbers = HashMap<(Option<u32>, u32), u64>;

struct Packer<'g> {
    globals: &'g Globals,
    rule: Rule,
    packed: HashMap<(Type, Major), (Extent, Numbers)>,
}

impl Packer<'_> {
    fn pack(&mut self, ty: Type, major: Major, depth: usize) -> Result<Extent, &'static str> {
        if let Some(&(extent, _)) = self.packed.get(&(ty, major)) {
            return Ok(extent);
        }
        let (globals, mut numbers) = (self.globals, Numbers::default());
        let count = |ty| globals.part_count(ty).map(u64::from);
        let extent = match globals.op(ty) {
            _ if depth > MOST_DEPTH => return Err("is nested too deep"),
            Op::TypeInt | Op::TypeFloat | Op::TypeVector => self.vector(ty, count(ty).unwrap_or(1)),
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                Extent { size: 8, alignment: 8, matrix_stride: None, reserved: 0 }
            }
            Op::TypeMatrix => {
                let [columns, rows] = [ty, globals.arg(ty, 0)].map(|ty| count(ty).unwrap_or(1));
                let (vectors, lanes) =
                    if major == Major::Row { (rows, columns) } else { (columns, rows) };
                let (extent, stride) = self.repeat(self.vector(ty, lanes), vectors);
                let reserved = if major == Major::Row { 0 } else { stride * vectors - extent.size };
                Extent { matrix_stride: Some(stride), reserved, ..extent }
            }
            op @ (Op::TypeArray | Op::TypeRuntimeArray) => {
                let length = if op == Op::TypeArray { count(ty) } else { Some(1) };
                let length = length.ok_or("has no fixed size; specialize the module first")?;
                let element = self.pack(globals.arg(ty, 0), major, depth + 1)?;
                let (extent, stride) = self.repeat(element, length);
                numbers.insert((None, Kind::ArrayStride as u32), stride);
                extent
            }
            Op::TypeStruct => self.pack_members(ty, &mut numbers, depth)?,
            _ => return Err("holds a type that has no size"),
        };
        if extent.size > u32::MAX.into() {
            return Err("is too large");
        }
        self.packed.insert((ty, major), (extent, numbers));
        Ok(extent)
    }

    /// A run of the numbers that `ty` is made of.
    fn vector(&self, ty: Type, lanes: u64) -> Extent {
        let bytes = u64::from(self.globals.width(ty).unwrap_or(32).div_ceil(8).max(1));
        let alignment = match self.rule {
            Rule::Std140 | Rule::Std430 => bytes * lanes.next_power_of_two(),
            Rule::Scalar | Rule::Hlsl => bytes,
        };
        Extent { size: bytes * lanes, alignment, matrix_stride: None, reserved: 0 }
    }

    fn aggregate_alignment(&self, of_parts: u64) -> u64 {
        if matches!(self.rule, Rule::Std140 | Rule::Hlsl) {
            of_parts.max(REGISTER)
        } else {
            of_parts
        }
    }

    /// An array of the element, and its stride.
    fn repeat(&self, element: Extent, length: u64) -> (Extent, u64) {
        let alignment = self.aggregate_alignment(element.alignment);
        let stride = element.size.next_multiple_of(alignment);
        let size = stride.saturating_mul(length.saturating_sub(1)).saturating_add(element.size);
        (Extent { size: self.padded(size, alignment), alignment, ..element }, stride)
    }

    /// Under the other rules, the next member may lie in the padding at the end of an aggregate.
    fn padded(&self, size: u64, alignment: u64) -> u64 {
        match self.rule {
            Rule::Std140 | Rule::Std430 => size.checked_next_multiple_of(alignment).unwrap_or(size),
            Rule::Scalar | Rule::Hlsl => size,
        }
    }

    fn pack_members(
        &mut self,
        ty: Type,
        numbers: &mut Numbers,
        depth: usize,
    ) -> Result<Extent, &'static str> {
        let globals = self.globals;
        let row_major = globals.decorations(ty).iter().filter(|it| it.is(Kind::RowMajor));
        let row_major: HashSet<u32> = row_major.filter_map(|it| it.member).collect();
        let (mut end, mut alignment, mut reserved) = (0u64, 1, 0);
        for (member, &member_type) in (0..).zip(globals.args(ty)) {
            let major = if row_major.contains(&member) { Major::Row } else { Major::Column };
            let part = self.pack(member_type, major, depth + 1)?;
            let mut offset = end.next_multiple_of(part.alignment);
            if self.rule == Rule::Hlsl && offset % REGISTER + part.size > REGISTER {
                offset = offset.next_multiple_of(REGISTER);
            }
            if offset < end + reserved {
                return Err(
                    "would have a member in the last column of a matrix, which is not valid",
                );
            }
            reserved = part.reserved;
            numbers.insert((Some(member), Kind::Offset as u32), offset);
            let key = (Some(member), Kind::MatrixStride as u32);
            numbers.extend(part.matrix_stride.map(|stride| (key, stride)));
            (end, alignment) = (offset + part.size, alignment.max(part.alignment));
        }
        let alignment = self.aggregate_alignment(alignment);
        Ok(Extent { size: self.padded(end, alignment), alignment, matrix_stride: None, reserved })
    }

    /// The new decorations of each type that changes.
    fn changes(&self) -> Result<Vec<(Global, Vec<Decoration>)>, &'static str> {
        let globals = self.globals;
        let mut changes = Vec::new();
        let mut is_changed = globals.operand_table(false);
        for ty in globals.section(Section::Declarations) {
            let mut layouts = [Major::Column, Major::Row]
                .into_iter()
                .filter_map(|major| Some(&self.packed.get(&(ty.into(), major))?.1));
            let Some(numbers) = layouts.next() else {
                let has_layout =
                    has_offsets(globals, ty) || globals.decoration(ty, Kind::ArrayStride).is_some();
                if has_layout && globals.args(ty).iter().any(|&part| is_changed[part]) {
                    return Err("shares a type with another layout, which would change too");
                }
                continue;
            };
            if layouts.any(|other| other != numbers) {
                return Err("has one array type for matrices that need two strides");
            }
            let renumber = |old: &Decoration| match numbers.get(&(old.member, old.kind)) {
                Some(&new) if old.parameters[..] != [new as u32] => {
                    Decoration { parameters: [new as u32][..].into(), ..old.clone() }
                }
                _ => old.clone(),
            };
            let list: Vec<Decoration> = globals.decorations(ty).iter().map(renumber).collect();
            let differs = list != globals.decorations(ty);
            is_changed[ty] = differs || globals.args(ty).iter().any(|&part| is_changed[part]);
            // A group would bring the old numbers back.
            let ungrouped = list.into_iter().map(|it| Decoration { group: None, ..it });
            changes.extend(differs.then(|| (ty, ungrouped.collect())));
        }
        Ok(changes)
    }
}
