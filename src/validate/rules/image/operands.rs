//! The optional operands of image instructions.

use super::types::texel_of;
use super::{Access, Image, narrowed};
use crate::binary::RawInst;
use crate::grammar::spirv::{Capability, Dim, ImageOperands as Bits};
use crate::grammar::{Flags, Op};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::rules::row::{self, Cell};
use crate::validate::rules::scopes;
use crate::validate::ty::{FLOAT, INT, Id, Scalar, Ty};

/// An instruction that reaches a texel.
pub(super) struct Site<'a> {
    pub inst: &'a RawInst<'a>,
    pub image: &'a Image,
    pub access: Access,
    pub texel: &'a Ty,
}

/// `words` are the mask and its parameters, or empty.
pub(super) fn check(module: &Module, site: &Site, words: &[u32]) -> Check {
    let Site { inst, image, access, .. } = *site;
    let mask = Bits::from_bits_retain(words.first().copied().unwrap_or(0));
    ensure!(
        mask.contains(Bits::SAMPLE) == image.is_multisampled,
        "the Sample operand goes with multisampled images, and with those alone"
    );
    if module.is_full() {
        signedness(module, site, mask)?;
    }
    if mask.is_empty() {
        return Ok(());
    }
    let count = |bits: Bits| (mask & bits).bits().count_ones();
    let offsets = Bits::CONST_OFFSET | Bits::OFFSET | Bits::CONST_OFFSETS;
    ensure!(count(offsets | Bits::OFFSETS) <= 1, "only one kind of offset can be given");
    ensure!(count(offsets) == 0 || image.dim != Dim::DimCube, "a cube takes no offset");
    ensure!(count(Bits::LOD | Bits::GRAD) <= 1, "Lod and Grad exclude each other");

    let gathers_levels = access == Access::Gather
        && module.has(Capability::ImageGatherBiasLodAMD)
        && !(module.is_full() && (inst.op.has(Flags::DREF) || inst.op == Op::ImageGatherQCOM));
    let stores_levels = access == Access::Storage && module.has(Capability::ImageReadWriteLodAMD);
    let (is_implicit, is_explicit) = (access == Access::ImplicitLod, access == Access::ExplicitLod);
    let mut ids = words.iter().skip(1).copied();
    for (name, bit) in mask.iter_names() {
        let (is_allowed, pattern, count) = match bit {
            Bits::BIAS => {
                ((is_implicit || gathers_levels) && image.has_levels(), FLOAT.scalar(), 1)
            }
            Bits::LOD if is_explicit || gathers_levels => (image.has_levels(), FLOAT.scalar(), 1),
            Bits::LOD => {
                ((access == Access::Fetch || stores_levels) && image.has_levels(), INT.scalar(), 1)
            }
            Bits::GRAD => (is_explicit, FLOAT.lanes(image.axes()), 2),
            Bits::CONST_OFFSET | Bits::OFFSET => (true, INT.lanes(image.axes()), 1),
            Bits::SAMPLE => (true, INT.scalar(), 1),
            Bits::MIN_LOD => {
                let has_levels = image.has_levels() || !module.is_full();
                ((is_implicit || mask.contains(Bits::GRAD)) && has_levels, FLOAT.scalar(), 1)
            }
            Bits::CONST_OFFSETS => {
                let offsets = ids.next().unwrap_or(0);
                if module.is_full() {
                    let four_pairs = Cell::ArrayOf(4, INT.bits(32).lanes(2));
                    row::operands(module, &[offsets], &[four_pairs], &Ty::NONE)?;
                }
                (access == Access::Gather && module.def(offsets).is_constant(), INT, 0)
            }
            Bits::MAKE_TEXEL_AVAILABLE | Bits::MAKE_TEXEL_VISIBLE if module.is_full() => {
                let is_shared = mask.contains(Bits::NON_PRIVATE_TEXEL);
                let writes = bit == Bits::MAKE_TEXEL_AVAILABLE;
                let fits = access == Access::Storage && writes == (inst.op == Op::ImageWrite);
                ensure!(is_shared || !fits, "this access must be NonPrivateTexel");
                scopes::memory_scope(module, inst, ids.next().unwrap_or(0))?;
                (fits, INT, 0)
            }
            _ => break,
        };
        ensure!(is_allowed, "the image operand {name} does not fit this instruction or image");
        for id in ids.by_ref().take(count) {
            module.expect("the image operand", id, narrowed(module, pattern, id))?;
            offset(module, access, bit, id)?;
        }
    }
    Ok(())
}

/// Which offsets may vary. HLSL front ends leave it to legalization to find the constants.
fn offset(module: &Module, access: Access, bit: Bits, id: Id) -> Check {
    match bit {
        _ if module.options.before_hlsl_legalization => {}
        Bits::CONST_OFFSET => {
            ensure!(module.def(id).is_constant(), "the ConstOffset %{id} must be a constant");
        }
        Bits::OFFSET if module.is_full_vulkan() => ensure!(
            access == Access::Gather || module.options.allow_offset_texture_operand,
            vuid: "RuntimeSpirv-Offset-10213",
            "in Vulkan, only a gather takes a variable Offset, unless the device has maintenance8"
        ),
        _ => {}
    }
    Ok(())
}

/// An access has the sign that an operand gives it, or else that of the sampled type.
fn signedness(module: &Module, site: &Site, mask: Bits) -> Check {
    let texel = module.scalar_of(site.texel);
    let (is_signed, is_unsigned) =
        (mask.contains(Bits::SIGN_EXTEND), mask.contains(Bits::ZERO_EXTEND));
    if site.inst.op != Op::ImageWrite
        && texel.id == module.scalar_of(module.ty(site.inst.result_type)).id
    {
        ensure!(!is_signed || texel.is(INT), "SignExtend needs a result of integers");
        let fits = !is_unsigned || texel.scalar == Scalar::UNSIGNED;
        ensure!(fits, "ZeroExtend needs a result of unsigned integers");
    }
    let sign = match (is_signed, is_unsigned) {
        (true, _) => Scalar::SIGNED,
        (_, true) => Scalar::UNSIGNED,
        _ => module.ty(site.image.sampled_type).scalar,
    };
    let stored = texel_of(site.image.format).map(|(kind, _)| kind);
    ensure!(
        stored.is_none_or(|kind| kind == Scalar::FLOAT || kind == sign) || !module.is_vulkan(),
        vuid: "StandaloneSpirv-Image-04965",
        "the access must have the sign of the format {:?}",
        site.image.format
    );
    Ok(())
}
