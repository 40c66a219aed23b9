//! Finds the indices that may be out of bounds, and where each one's bound comes from.

use crate::analysis::Address;
use crate::grammar::{Flags, Op};
use crate::ir::{FunctionView, Local, Ref, Type, View};
use crate::passes::Refusal;

/// One argument to be clamped.
pub struct Site {
    pub inst: Local,
    pub arg: usize,
    pub count: Count,
}

/// How many things there are to choose from.
#[derive(Clone, Copy)]
pub enum Count {
    Fixed(u64),
    /// A specialization constant.
    Open(Ref),
    /// The length of the runtime array that the first `depth` indices of the address lead to.
    Runtime {
        depth: usize,
    },
    /// The elements of this cooperative matrix type that one invocation holds.
    Elements(Type),
    Texels,
    Samples,
}

impl Site {
    pub fn queries_image(&self) -> bool {
        matches!(self.count, Count::Texels | Count::Samples)
    }
}

/// The literals of `OpTypeImage`.
pub const DIM: usize = 0;
pub const ARRAYED: usize = 2;
const MULTISAMPLED: usize = 3;

/// Those of a chain come after those of the chains that it is based on.
pub fn find(view: &FunctionView) -> Result<Vec<Site>, Refusal> {
    let mut sites = Vec::new();
    for inst in view.output_order().iter().flat_map(|&block| view.insts(block)) {
        let first = sites.len();
        of_instruction(view, inst, &mut sites).map_err(|cause| Refusal::at(view, inst, cause))?;
        let is_integer = |site: &Site| {
            matches!(view.width(view.type_of(view.arg(inst, site.arg))), Some(8 | 16 | 32 | 64))
        };
        if !sites[first..].iter().all(is_integer) {
            return Err(Refusal::at(view, inst, "an index is not an integer of 8 to 64 bits"));
        }
    }
    Ok(sites)
}

fn of_instruction(
    view: &impl View,
    inst: Local,
    sites: &mut Vec<Site>,
) -> Result<(), &'static str> {
    let mut add = |arg, count| {
        let index = view.arg(inst, arg);
        let is_in_bounds = matches!(count, Count::Fixed(count)
            if signed_value(view, index).is_some_and(|index| u64::try_from(index).is_ok_and(|i| i < count)));
        sites.extend((!is_in_bounds).then_some(Site { inst, arg, count }));
    };
    let base_type = view.type_of(view.arg(inst, 0));
    match view.op(inst) {
        Op::AccessChain | Op::InBoundsAccessChain => {
            let mut ty = view.pointee(base_type);
            for (arg, &index) in view.args(inst).iter().enumerate().skip(1) {
                if view.op(ty) == Op::TypeRuntimeArray {
                    add(arg, runtime_count(view, inst, arg)?);
                } else if view.op(ty) != Op::TypeStruct {
                    add(arg, count_of(view, ty)?);
                }
                ty = view.part_type(ty, view.index_value(index).unwrap_or(0));
            }
        }
        Op::VectorExtractDynamic => add(1, count_of(view, base_type)?),
        Op::VectorInsertDynamic => add(2, count_of(view, base_type)?),
        Op::ImageTexelPointer => {
            if view.width(view.type_of(view.arg(inst, 1))) != Some(32) {
                return Err("its coordinate is not of 32 bits");
            }
            add(1, Count::Texels);
            if view.inst(view.pointee(base_type)).literal(MULTISAMPLED) == Some(1) {
                add(2, Count::Samples);
            }
        }
        op if op.has(Flags::INDEXES) => {
            return Err("the bounds of its pointer are not known");
        }
        _ => {}
    }
    Ok(())
}

fn count_of(view: &impl View, ty: Type) -> Result<Count, &'static str> {
    const UNKNOWN: &str = "it indexes a type whose size is not known";
    let declaration = view.inst(ty);
    match declaration.op {
        Op::TypeVector | Op::TypeMatrix => {
            view.part_count(ty).map(|count| Count::Fixed(count.into())).ok_or(UNKNOWN)
        }
        Op::TypeArray | Op::TypeVectorIdEXT => {
            let length = declaration.arg(1);
            Ok(view.scalar_bits(length).map_or(Count::Open(length), Count::Fixed))
        }
        _ if view.is_cooperative_matrix(ty) => Ok(Count::Elements(ty)),
        _ => Err(UNKNOWN),
    }
}

/// `OpArrayLength` wants the struct that the array ends, so the address must go through that.
fn runtime_count(view: &impl View, chain: Local, arg: usize) -> Result<Count, &'static str> {
    let Address { root, path } = Address::of(view, chain.into());
    let depth = path.len() - (view.inst(chain).arg_count() - arg);
    let holder = depth.checked_sub(1).map(|above| type_at(view, root, &path[..above]));
    match holder.map(|holder| view.op(holder)) {
        Some(Op::TypeStruct) => Ok(Count::Runtime { depth }),
        _ => Err(
            "it indexes a runtime array that ends no struct in sight, so its length is not known",
        ),
    }
}

/// What a pointer and indices lead to.
pub fn type_at(view: &impl View, root: Ref, path: &[Ref]) -> Type {
    let part = |ty, &index: &Ref| view.part_type(ty, view.index_value(index).unwrap_or(0));
    path.iter().fold(view.pointee(view.type_of(root)), part)
}

pub fn signed_value(view: &impl View, constant: Ref) -> Option<i64> {
    let unused = view.all_ones(view.type_of(constant))?.leading_zeros();
    Some((view.scalar_bits(constant)? << unused) as i64 >> unused)
}
