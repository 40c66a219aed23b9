//! Sampling, fetching, reading, writing and querying images.

use crate::binary::RawInst;
use crate::grammar::spirv::{Capability, Dim, ImageOperands, StorageClass};
use crate::grammar::{Flags, Op};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{FLOAT, Form, INT, INT32, Id, NUMBER, Ty};

/// The operands of an `OpTypeImage`.
pub struct Image {
    sampled_type: Id,
    pub dim: Dim,
    is_arrayed: bool,
    is_multisampled: bool,
    is_sampled: bool,
    pub is_storage: bool,
}

impl Image {
    pub fn of_type(module: &Module, image_type: Id) -> Self {
        let inputs = module.inputs(image_type);
        Self {
            sampled_type: inputs[0],
            dim: Dim::from_u32(inputs[1]).unwrap_or(Dim::Dim2D),
            is_arrayed: inputs[3] == 1,
            is_multisampled: inputs[4] == 1,
            is_sampled: inputs[5] == 1,
            is_storage: inputs[5] == 2,
        }
    }

    /// `form` says whether the value must come with a sampler.
    fn of_value(module: &Module, id: Id, form: Form) -> Check<Self> {
        let (ty, has_sampler) = (module.ty(id), form == Form::SampledImage);
        ensure!(
            ty.form == form,
            "%{id} must be {}",
            if has_sampler { "a sampled image" } else { "an image" }
        );
        Ok(Self::of_type(module, if has_sampler { ty.inner } else { ty.id }))
    }

    /// The coordinates within one layer.
    fn axes(&self) -> u8 {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D | Dim::DimCube => 3,
            _ => 2,
        }
    }

    fn coordinates(&self) -> u8 {
        self.axes() + u8::from(self.is_arrayed)
    }

    /// A cube's faces and layers share the third coordinate.
    fn texel_coordinates(&self) -> u8 {
        if self.dim == Dim::DimCube { 3 } else { self.coordinates() }
    }

    fn has_levels(&self) -> bool {
        matches!(self.dim, Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::DimCube)
            && !self.is_multisampled
    }

    fn expect_texel(&self, module: &Module, texel: &Ty) -> Check {
        let component =
            if texel.form == Form::Cooperative { texel.inner } else { texel.component() };
        let fits =
            component == self.sampled_type || module.ty(self.sampled_type).form == Form::Void;
        ensure!(
            fits,
            "the texel's components must have the image's sampled type, %{}",
            self.sampled_type
        );
        Ok(())
    }
}

/// How an instruction finds its texel, which decides the image operands that it takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    ImplicitLod,
    ExplicitLod,
    Gather,
    Fetch,
    Storage,
}

pub fn check(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    use Op::*;
    let operand = module.ty(inst.inputs[0]);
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
        op if op.has(Flags::GATHER) => Access::Gather,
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
    ensure!(texel.is(pattern) || texel.form == Form::Cooperative, "the texel must be {pattern}");
    image.expect_texel(module, texel)?;

    let count = image.coordinates() + u8::from(is_projective);
    let coordinate = match access {
        Access::Storage => NUMBER.at_least(image.texel_coordinates()),
        Access::Fetch => INT.at_least(count),
        Access::ExplicitLod if !compares && !is_projective => NUMBER.at_least(count),
        _ => FLOAT.at_least(count),
    };
    module.expect("the coordinate", inst.inputs[1], coordinate)?;
    match access {
        Access::Storage => ensure!(!image.is_sampled, "a sampled image is fetched, not read"),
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
    } else if access == Access::Gather {
        module.expect("the component", inst.inputs[2], INT32)?;
    }
    let fixed = 2 + usize::from(compares || access == Access::Gather);
    operands(module, &image, access, &inst.inputs[fixed..])
}

pub fn write(module: &Module, inst: &RawInst) -> Check {
    let image = Image::of_value(module, inst.inputs[0], Form::Image)?;
    ensure!(!image.is_sampled && image.dim != Dim::DimSubpassData, "this image cannot be written");
    module.expect("the coordinate", inst.inputs[1], NUMBER.at_least(image.texel_coordinates()))?;
    module.expect("the texel", inst.inputs[2], NUMBER)?;
    image.expect_texel(module, module.ty(inst.inputs[2]))?;
    operands(module, &image, Access::Storage, &inst.inputs[3..])
}

fn operands(module: &Module, image: &Image, access: Access, words: &[u32]) -> Check {
    use ImageOperands as Bits;
    let mask = Bits::from_bits_retain(words.first().copied().unwrap_or(0));
    ensure!(
        mask.contains(Bits::SAMPLE) == image.is_multisampled,
        "the Sample operand goes with multisampled images, and with those alone"
    );
    let count = |bits: Bits| (mask & bits).bits().count_ones();
    let offsets = Bits::CONST_OFFSET | Bits::OFFSET | Bits::CONST_OFFSETS | Bits::OFFSETS;
    ensure!(count(offsets) <= 1, "only one kind of offset can be given");
    ensure!(count(offsets) == 0 || image.dim != Dim::DimCube, "a cube takes no offset");
    ensure!(count(Bits::LOD | Bits::GRAD) <= 1, "Lod and Grad exclude each other");

    let gathers_levels = access == Access::Gather && module.has(Capability::ImageGatherBiasLodAMD);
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
            Bits::MIN_LOD => (is_implicit || mask.contains(Bits::GRAD), FLOAT.scalar(), 1),
            Bits::CONST_OFFSETS => {
                let is_constant = ids.next().is_some_and(|id| module.def(id).is_constant());
                (access == Access::Gather && is_constant, INT, 0)
            }
            _ => break,
        };
        ensure!(is_allowed, "the image operand {name} does not fit this instruction or image");
        for id in ids.by_ref().take(count) {
            module.expect("the image operand", id, pattern)?;
            let may_vary = bit != Bits::CONST_OFFSET || module.options.before_hlsl_legalization;
            ensure!(
                may_vary || module.def(id).is_constant(),
                "the ConstOffset %{id} must be a constant"
            );
        }
    }
    Ok(())
}

fn query(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let form = if inst.op == Op::ImageQueryLod { Form::SampledImage } else { Form::Image };
    let image = Image::of_value(module, inst.inputs[0], form)?;
    let sizes = INT.lanes(image.coordinates() - u8::from(image.dim == Dim::DimCube));
    let (fits_image, pattern) = match inst.op {
        Op::ImageQuerySizeLod => {
            module.expect("the level", inst.inputs[1], INT.scalar())?;
            (image.has_levels(), sizes)
        }
        Op::ImageQuerySize => (!(image.has_levels() && image.is_sampled), sizes),
        Op::ImageQueryLod => {
            module.expect("the coordinate", inst.inputs[1], NUMBER.at_least(image.axes()))?;
            (true, FLOAT.lanes(2))
        }
        Op::ImageQuerySamples => (image.is_multisampled, INT.scalar()),
        _ => (true, INT.scalar()),
    };
    ensure!(fits_image, "this query does not apply to this kind of image");
    ensure!(result.is(pattern), "the result must be {pattern}");
    Ok(())
}

pub fn texel_pointer(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    ensure!(result.points_into(StorageClass::Image), "the result must be an Image pointer");
    let pointer = module.ty(inst.inputs[0]);
    // While it looks for the pointer, legalization names the image itself.
    let is_loaded = pointer.is_handle() && module.options.before_hlsl_legalization;
    ensure!(pointer.is_pointer() || is_loaded, "%{} must be a pointer to an image", inst.inputs[0]);
    let image = if is_loaded { pointer.id } else { pointer.inner };
    let image = Image::of_value(module, image, Form::Image)?;
    let is_halves = module.has(Capability::AtomicFloat16VectorNV)
        && module.ty(result.inner).is(FLOAT.bits(16).vector());
    if result.inner != 0 && !is_halves {
        image.expect_texel(module, module.ty(result.inner))?;
    }
    module.expect("the coordinate", inst.inputs[1], INT.lanes(image.texel_coordinates()))?;
    module.expect("the sample", inst.inputs[2], INT.scalar())?;
    let is_zero = module.integer(inst.inputs[2]) == Some(0);
    ensure!(
        is_zero || image.is_multisampled,
        "without multisampling, the sample must be the constant 0"
    );
    Ok(())
}
