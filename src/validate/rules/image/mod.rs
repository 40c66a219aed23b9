//! Sampling, fetching, reading, writing and querying images.

mod operands;
mod types;

pub use types::{image_type, sampled_image_type};

use operands::Site;
use types::Image;

use super::arithmetic::DERIVATIVES;
use super::rare::FRAGMENT_ONLY;
use crate::binary::RawInst;
use crate::grammar::spirv::{Capability, Dim, ImageFormat, StorageClass};
use crate::grammar::{Flags, Op};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{FLOAT, Form, INT, INT32, Id, NUMBER, Pattern, Ty};

/// How an instruction finds its texel, which decides the image operands that it takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    ImplicitLod,
    ExplicitLod,
    Gather,
    Fetch,
    Storage,
}

/// Full mode wants 32 bits in a coordinate or an operand. AMD has an extension for half floats.
#[inline]
fn narrowed(module: &Module, pattern: Pattern, id: Id) -> Pattern {
    let is_half = || module.ty(id).is(FLOAT.bits(16)) && module.has(Capability::Float16ImageAMD);
    if module.is_full() && !is_half() { pattern.bits(32) } else { pattern }
}

/// Whether the opcode may use the result of an `OpSampledImage`.
pub fn takes_sampled_image(module: &Module, op: Op) -> bool {
    match op {
        Op::CopyObject | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => true,
        Op::Store => module.has(Capability::BindlessTextureNV),
        _ => op.has(Flags::IMAGE) || op.name().starts_with("Image"),
    }
}

fn expect_coordinate(module: &Module, id: Id, pattern: Pattern) -> Check {
    module.expect("the coordinate", id, narrowed(module, pattern, id))
}

pub fn check(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    use Op::*;
    let operand = module.ty(inst.inputs[0]);
    if module.is_full() && inst.op.has(Flags::IMPLICIT_LOD) {
        module.demand_stage(inst, &DERIVATIVES);
    }
    match inst.op {
        SampledImage => {
            ensure!(result.form == Form::SampledImage, "the result must be a sampled image");
            let image = self::Image::of_value(module, inst.inputs[0], Form::Image)?;
            // The two image types may differ in Depth, the third operand.
            let (given, wanted) = (module.inputs(operand.id), module.inputs(result.inner));
            let agree = given[..2] == wanted[..2] && given[3..] == wanted[3..];
            ensure!(agree && !image.is_storage, "the image must have the result's image type");
            let sampler = inst.inputs[1];
            ensure!(module.ty(sampler).form == Form::Sampler, "%{sampler} must be a sampler");
        }
        Image => {
            let fits = operand.form == Form::SampledImage && operand.inner == result.id;
            ensure!(fits, "the operand must be a sampled image of the result type");
        }
        op if (ImageQueryFormat..=ImageQuerySamples).contains(&op) => query(module, inst, result)?,
        op if op < ImageSparseSampleImplicitLod => texel(module, inst, result)?,
        op if op.has(Flags::PROJECTIVE) && module.is_full() => fail!("this opcode is reserved"),
        _ => match (result.form, module.inputs(result.id)) {
            (Form::Struct, &[code, value]) if module.ty(code).is(INT.scalar()) => {
                texel(module, inst, module.ty(value))?;
            }
            _ => fail!("the result must be a struct of a residency code and a texel"),
        },
    }
    Ok(())
}

fn texel(module: &Module, inst: &RawInst, texel: &Ty) -> Check {
    let (is_projective, compares) = (inst.op.has(Flags::PROJECTIVE), inst.op.has(Flags::DREF));
    let access = match inst.op {
        op if op.has(Flags::IMPLICIT_LOD) => Access::ImplicitLod,
        op if op.has(Flags::EXPLICIT_LOD) => Access::ExplicitLod,
        op if op.has(Flags::GATHER) || op == Op::ImageGatherQCOM => Access::Gather,
        op if op.has(Flags::FETCH) => Access::Fetch,
        _ => Access::Storage,
    };
    let uses_sampler = !matches!(access, Access::Fetch | Access::Storage);
    let form = if uses_sampler { Form::SampledImage } else { Form::Image };
    let image = Image::of_value(module, inst.inputs[0], form)?;

    let pattern = match access {
        Access::Storage => NUMBER,
        Access::ImplicitLod | Access::ExplicitLod if compares => NUMBER.scalar(),
        _ => NUMBER.lanes(4),
    };
    let is_excused = texel.form == Form::Cooperative && !module.is_full();
    ensure!(module.fits(texel, pattern) || is_excused, "the texel must be {pattern}");
    let is_typed = module.ty(image.sampled_type).form != Form::Void;
    ensure!(is_typed || !compares || !module.is_full(), "a compared image needs a sampled type");
    image.expect_texel(module, texel)?;

    let count = image.coordinates() + u8::from(is_projective);
    let coordinate = match access {
        Access::Storage => NUMBER.at_least(image.texel_coordinates()),
        Access::Fetch => INT.at_least(count),
        Access::ExplicitLod if !compares && !is_projective => NUMBER.at_least(count),
        _ => FLOAT.at_least(count),
    };
    expect_coordinate(module, inst.inputs[1], coordinate)?;
    match access {
        Access::Storage => {
            ensure!(!image.is_sampled, "a sampled image is fetched, not read");
            if module.is_full() {
                read(module, inst, &image, texel)?;
            }
        }
        Access::Fetch => {
            ensure!(
                image.is_sampled && image.dim != Dim::DimCube,
                "this image cannot be fetched from"
            );
        }
        _ => ensure!(!image.is_multisampled, "a multisampled image cannot be sampled"),
    }
    if access == Access::Gather {
        let is_planar = matches!(image.dim, Dim::Dim2D | Dim::DimCube | Dim::DimRect);
        ensure!(is_planar, "only 2D, Cube and Rect images can be gathered from");
    }
    if is_projective {
        let is_flat = image.dim != Dim::DimCube && !image.is_arrayed;
        ensure!(is_flat, "cubes and arrays cannot be sampled projectively");
    }
    if compares {
        module.expect("the depth reference", inst.inputs[2], FLOAT.bits(32).scalar())?;
        ensure!(
            image.dim != Dim::Dim3D || !module.is_full_vulkan(),
            vuid: "StandaloneSpirv-OpImage-04777",
            "in Vulkan, a 3D image cannot be compared with a depth"
        );
    } else if access == Access::Gather {
        module.expect("the component", inst.inputs[2], INT32)?;
        ensure!(
            module.def(inst.inputs[2]).is_constant() || !module.is_full_vulkan(),
            vuid: "StandaloneSpirv-OpImageGather-04664",
            "in Vulkan, the component must be a constant"
        );
    }
    let fixed = inst.op.inputs().len() - 1;
    operands::check(module, &Site { inst, image: &image, access, texel }, &inst.inputs[fixed..])
}

/// Qualcomm's gather, which has a choice of four footprints.
pub fn extended_gather(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    texel(module, inst, result)?;
    module.expect("the mode", inst.inputs[3], INT32)?;
    let needed = match module.integer(inst.inputs[3]) {
        None => return Ok(()),
        Some(0) => "ImageGatherLinearQCOM",
        Some(1..=3) => "ImageGatherExtendedModesQCOM",
        Some(mode) => fail!("{mode} is not a mode of gathering"),
    };
    ensure!(module.has_named(needed), "this mode needs the capability {needed}");
    Ok(())
}

pub fn attachment(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    module.demand_stage(inst, &FRAGMENT_ONLY);
    ensure!(module.fits(result, NUMBER), "the result must be {NUMBER}");
    let image = Image::of_value(module, inst.inputs[0], Form::Image)?;
    ensure!(image.dim == Dim::DimTileImageDataEXT, "the image must be tile image data");
    image.expect_texel(module, result)?;
    inst.inputs[1..].iter().try_for_each(|&sample| module.expect("the sample", sample, INT32))
}

/// What full mode adds for a read without a sampler.
fn read(module: &Module, inst: &RawInst, image: &Image, texel: &Ty) -> Check {
    ensure!(
        module.fits(texel, NUMBER.lanes(4)) || !module.is_vulkan(),
        vuid: "StandaloneSpirv-Result-04780",
        "in Vulkan, a read gives four components"
    );
    if image.dim != Dim::DimSubpassData {
        return storage(module, image, Capability::StorageImageReadWithoutFormat);
    }
    ensure!(inst.op == Op::ImageRead, "subpass data cannot be read sparsely");
    module.demand_stage(inst, &FRAGMENT_ONLY);
    let coordinate = inst.inputs[1];
    let is_origin = match module.def(coordinate).op {
        Op::ConstantComposite => {
            module.inputs(coordinate).iter().all(|&part| module.integer(part) == Some(0))
        }
        op => op == Op::ConstantNull,
    };
    ensure!(
        is_origin,
        vuid: module.in_vulkan("StandaloneSpirv-SubpassData-04660"),
        "the coordinate in subpass data must be the constant (0, 0)"
    );
    Ok(())
}

/// The capabilities that reading or writing an image needs.
fn storage(module: &Module, image: &Image, without_format: Capability) -> Check {
    use Capability::*;
    ensure!(!image.is_attachment(), "tile image data has instructions of its own");
    let needs = [
        (image.dim == Dim::Dim1D, Image1D),
        (image.dim == Dim::DimRect, ImageRect),
        (image.dim == Dim::DimBuffer, ImageBuffer),
        (image.dim == Dim::DimCube && image.is_arrayed, ImageCubeArray),
        (image.is_multisampled && image.is_arrayed, ImageMSArray),
        (image.format == ImageFormat::Unknown && module.is_vulkan(), without_format),
    ];
    for (applies, needed) in needs {
        let is_allowed = !(applies && image.is_storage) || module.has(needed);
        ensure!(is_allowed, "this access needs the capability {needed:?}");
    }
    Ok(())
}

pub fn write(module: &Module, inst: &RawInst) -> Check {
    let image = Image::of_value(module, inst.inputs[0], Form::Image)?;
    ensure!(!image.is_sampled && image.dim != Dim::DimSubpassData, "this image cannot be written");
    expect_coordinate(module, inst.inputs[1], NUMBER.at_least(image.texel_coordinates()))?;
    module.expect("the texel", inst.inputs[2], NUMBER)?;
    let texel = module.ty(inst.inputs[2]);
    image.expect_texel(module, texel)?;
    if module.is_full() {
        storage(module, &image, Capability::StorageImageWriteWithoutFormat)?;
    }
    let site = Site { inst, image: &image, access: Access::Storage, texel };
    operands::check(module, &site, &inst.inputs[3..])
}

fn query(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let form = if inst.op == Op::ImageQueryLod { Form::SampledImage } else { Form::Image };
    let image = Image::of_value(module, inst.inputs[0], form)?;
    let sizes = INT.lanes(image.coordinates() - u8::from(image.dim == Dim::DimCube));
    let (fits_image, pattern) = match inst.op {
        Op::ImageQuerySizeLod => {
            let level = inst.inputs[1];
            module.expect("the level", level, narrowed(module, INT.scalar(), level))?;
            (image.has_levels(), sizes)
        }
        Op::ImageQuerySize => (!(image.has_levels() && image.is_sampled), sizes),
        Op::ImageQueryLod => {
            let is_float = module.is_full() && !module.has(Capability::Kernel);
            let kind = if is_float { FLOAT } else { NUMBER };
            expect_coordinate(module, inst.inputs[1], kind.at_least(image.axes()))?;
            (true, FLOAT.lanes(2))
        }
        Op::ImageQuerySamples => (image.is_multisampled, INT.scalar()),
        _ => (true, INT.scalar()),
    };
    let is_of_levels =
        matches!(inst.op, Op::ImageQuerySizeLod | Op::ImageQueryLod | Op::ImageQueryLevels);
    let fits_dim = match inst.op {
        _ if !module.is_full() => true,
        _ if is_of_levels => image.is_of_levelled_kind(),
        Op::ImageQuerySize => !image.is_attachment(),
        Op::ImageQuerySamples => image.dim == Dim::Dim2D,
        _ => true,
    };
    ensure!(fits_image && fits_dim, "this query does not apply to this kind of image");
    let fits = result.is(pattern) || (module.is_full() && module.fits(result, pattern));
    ensure!(fits, "the result must be {pattern}");
    ensure!(
        image.is_sampled || !is_of_levels || !module.is_full_vulkan(),
        vuid: "StandaloneSpirv-OpImageQuerySizeLod-04659",
        "in Vulkan, only an image for sampling has levels to query"
    );
    Ok(())
}

pub fn texel_pointer(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    ensure!(result.points_into(StorageClass::Image), "the result must be an Image pointer");
    // The untyped form starts with the type of the image.
    let (named_type, inputs) = inst.inputs.split_at(inst.inputs.len() - 3);
    let pointer = module.ty(inputs[0]);
    // While it looks for the pointer, legalization names the image itself.
    let is_loaded = pointer.is_handle() && module.options.before_hlsl_legalization;
    ensure!(pointer.is_pointer() || is_loaded, "%{} must be a pointer to an image", inputs[0]);
    ensure!(named_type.is_empty() || pointer.inner == 0, "%{} must be untyped", inputs[0]);
    let image = if is_loaded { &pointer.id } else { named_type.first().unwrap_or(&pointer.inner) };
    let image = Image::of_value(module, *image, Form::Image)?;
    let is_halves = module.has(Capability::AtomicFloat16VectorNV)
        && module.ty(result.inner).is(FLOAT.bits(16).vector());
    if result.inner != 0 && !is_halves {
        image.expect_texel(module, module.ty(result.inner))?;
    }
    let lanes = image.texel_coordinates();
    let coordinate = if named_type.is_empty() { INT.lanes(lanes) } else { INT.at_least(lanes) };
    expect_coordinate(module, inputs[1], coordinate)?;
    module.expect("the sample", inputs[2], INT.scalar())?;
    let is_zero = module.integer(inputs[2]) == Some(0);
    ensure!(
        is_zero || image.is_multisampled,
        "without multisampling, the sample must be the constant 0"
    );
    if module.is_full() {
        use ImageFormat::{R32f, R32i, R32ui, R64i, R64ui};
        ensure!(!image.is_attachment(), "an attachment has no texel pointers");
        ensure!(
            matches!(image.format, R64i | R64ui | R32f | R32i | R32ui) || is_halves || !module.is_vulkan(),
            vuid: "StandaloneSpirv-OpImageTexelPointer-04658",
            "in Vulkan, atomics need a format with one component of 32 or 64 bits"
        );
    }
    Ok(())
}
