//! The instructions that need their image, sampler or descriptor to come from a decorated place.

use super::accesses::root;
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::{BuiltIn, Capability, Decoration};
use crate::validate::annotations::Decorations;
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::Id;

/// A module without these has none of the instructions.
pub const CAPABILITIES: [Capability; 4] = [
    Capability::DescriptorHeapEXT,
    Capability::TextureSampleWeightedQCOM,
    Capability::TextureBlockMatchQCOM,
    Capability::TextureBlockMatch2QCOM,
];

pub fn check(module: &Module, decorations: &Decorations, inst: &RawInst) -> Check {
    use Decoration::*;
    use Op::*;
    // `part` is 0 for the image and 1 for the sampler.
    let require = |sampled_image: Id, part: usize, decoration: Decoration| {
        let Some(pointer) = source(module, sampled_image, part) else { return Ok(()) };
        let is_marked = decorations.has(pointer, decoration);
        ensure!(is_marked, "for this instruction, %{pointer} must be decorated {decoration:?}");
        Ok(())
    };
    match (inst.op, inst.inputs) {
        (ImageSampleWeightedQCOM, &[_, _, weights]) => require(weights, 0, WeightTextureQCOM),
        (
            ImageBlockMatchSADQCOM
            | ImageBlockMatchSSDQCOM
            | ImageBlockMatchGatherSADQCOM
            | ImageBlockMatchGatherSSDQCOM,
            &[target, _, reference, ..],
        ) => {
            [target, reference].into_iter().try_for_each(|id| require(id, 0, BlockMatchTextureQCOM))
        }
        (
            ImageBlockMatchWindowSADQCOM | ImageBlockMatchWindowSSDQCOM,
            &[target, _, reference, ..],
        ) => [target, reference].into_iter().try_for_each(|id| {
            require(id, 0, BlockMatchTextureQCOM)?;
            require(id, 1, BlockMatchSamplerQCOM)
        }),
        (BufferPointerEXT, &[buffer]) => {
            let Some(heap) = root(module, buffer) else { return Ok(()) };
            ensure!(
                decorations.value(heap, BuiltIn) == Some(self::BuiltIn::ResourceHeapEXT as u32),
                "the buffer %{buffer} must be in the built-in ResourceHeapEXT"
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

/// The pointer that a part of a sampled image is loaded from, if that is plain to see.
fn source(module: &Module, mut handle: Id, part: usize) -> Option<Id> {
    if module.def(handle).op == Op::SampledImage {
        handle = module.inputs(handle)[part];
    }
    (module.def(handle).op == Op::Load).then(|| module.inputs(handle)[0])
}
