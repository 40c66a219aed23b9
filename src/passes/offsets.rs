//! Texel offsets, which Vulkan wants constant in all but gathers.
//!
//! A front end cannot yet tell that an argument or a loop counter will become a constant. It then
//! writes `Offset`, or `ConstOffset` with an operand that is still to be folded. A constant
//! offset goes into the instruction itself on most devices.

use crate::grammar::spirv::ImageOperands;
use crate::grammar::{Enumeration, Flags, Kind, Op};
use crate::ir::{Draft, Editor, Local, Ref, View};

/// The mask of an image instruction that has an offset of either kind, and that offset.
fn offset(view: &impl View, inst: Local) -> Option<(ImageOperands, Ref)> {
    let it = view.inst(inst);
    let mask = ImageOperands::from_bits_retain(it.literal(0)?);
    let kind = Kind::Enum(Enumeration::ImageOperands);
    let fixed = it.op.inputs().iter().position(|operand| operand.kind == kind)?;
    let earlier = [(ImageOperands::BIAS, 1), (ImageOperands::LOD, 1), (ImageOperands::GRAD, 2)];
    let skipped: usize =
        earlier.iter().filter(|(bit, _)| mask.contains(*bit)).map(|(_, n)| n).sum();
    mask.intersects(ImageOperands::CONST_OFFSET | ImageOperands::OFFSET)
        .then(|| (mask, it.arg(fixed + skipped)))
}

/// The instruction's offset, if it is computed and ought to be a constant.
pub fn computed(view: &impl View, inst: Local) -> Option<Ref> {
    use Op::{ImageDrefGather, ImageGather, ImageSparseDrefGather, ImageSparseGather};
    let (mask, offset) = offset(view, inst)?;
    let is_gather = matches!(
        view.op(inst),
        ImageGather | ImageDrefGather | ImageSparseGather | ImageSparseDrefGather
    );
    let must_be_constant = mask.contains(ImageOperands::CONST_OFFSET) || !is_gather;
    (offset.local().is_some() && must_be_constant).then_some(offset)
}

/// Turns each `Offset` that is a constant into a `ConstOffset`.
pub fn mark_constant_offsets(ed: &mut Editor) {
    for inst in ed.locals_where(|head| head.op.has(Flags::IMAGE)).collect::<Vec<_>>() {
        if let Some((mask, _)) = offset(ed, inst).filter(|&(_, offset)| ed.is_constant(offset)) {
            let mask =
                [mask.difference(ImageOperands::OFFSET).union(ImageOperands::CONST_OFFSET).bits()];
            ed.with_copy(inst, |ed, draft| ed.rewrite(inst, Draft { literals: &mask, ..draft }));
        }
    }
}
