//! Image types, and what their operands mean for the instructions.

use crate::grammar::spirv::{Capability, Dim, ImageFormat};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::rules::types::named;
use crate::validate::ty::{FLOAT, Form, Holds, INT, Id, NUMBER, Scalar, Ty};

/// The operands of an `OpTypeImage`.
pub struct Image {
    pub sampled_type: Id,
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub is_sampled: bool,
    pub is_storage: bool,
    pub format: ImageFormat,
}

impl Image {
    pub fn of_type(module: &Module, image_type: Id) -> Self {
        Self::with_operands(module.inputs(image_type))
    }

    fn with_operands(inputs: &[u32]) -> Self {
        Self {
            sampled_type: inputs[0],
            dim: Dim::from_u32(inputs[1]).unwrap_or(Dim::Dim2D),
            is_arrayed: inputs[3] == 1,
            is_multisampled: inputs[4] == 1,
            is_sampled: inputs[5] == 1,
            is_storage: inputs[5] == 2,
            format: ImageFormat::from_u32(inputs[6]).unwrap_or(ImageFormat::Unknown),
        }
    }

    /// `form` says whether the value must come with a sampler.
    pub fn of_value(module: &Module, id: Id, form: Form) -> Check<Self> {
        let (ty, has_sampler) = (module.ty(id), form == Form::SampledImage);
        ensure!(
            ty.form == form,
            "%{id} must be {}",
            if has_sampler { "a sampled image" } else { "an image" }
        );
        Ok(Self::of_type(module, if has_sampler { ty.inner } else { ty.id }))
    }

    /// The coordinates within one layer.
    pub fn axes(&self) -> u8 {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D | Dim::DimCube => 3,
            _ => 2,
        }
    }

    pub fn coordinates(&self) -> u8 {
        self.axes() + u8::from(self.is_arrayed)
    }

    /// A cube's faces and layers share the third coordinate.
    pub fn texel_coordinates(&self) -> u8 {
        if self.dim == Dim::DimCube { 3 } else { self.coordinates() }
    }

    pub fn is_of_levelled_kind(&self) -> bool {
        matches!(self.dim, Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::DimCube)
    }

    /// Whether it is the fragment's own place in an attachment.
    pub fn is_attachment(&self) -> bool {
        matches!(self.dim, Dim::DimSubpassData | Dim::DimTileImageDataEXT)
    }

    pub fn has_levels(&self) -> bool {
        self.is_of_levelled_kind() && !self.is_multisampled
    }

    pub fn expect_texel(&self, module: &Module, texel: &Ty) -> Check {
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

/// The kind and the width of the numbers that an access converts a format to.
pub fn texel_of(format: ImageFormat) -> Option<(Scalar, u8)> {
    use ImageFormat::*;
    Some(match format {
        Unknown => return None,
        R64i => (Scalar::SIGNED, 64),
        R64ui => (Scalar::UNSIGNED, 64),
        _ if format >= Rgba32ui => (Scalar::UNSIGNED, 32),
        _ if format >= Rgba32i => (Scalar::SIGNED, 32),
        _ => (Scalar::FLOAT, 32),
    })
}

pub fn image_type(module: &Module, inputs: &[u32]) -> Check<Ty> {
    let &[sampled_type, dim, depth, arrayed, multisampled, sampled, format, ..] = inputs else {
        fail!("an operand is missing");
    };
    let texel = named(module, sampled_type)?;
    let is_texel = texel.form == Form::Void || texel.is(NUMBER.scalar());
    ensure!(is_texel, "the sampled type %{sampled_type} must be void or a numeric scalar");
    if texel.is(INT.bits(64)) && !module.is_full() {
        ensure!(
            module.has(Capability::Int64ImageEXT),
            "64-bit texels need the capability Int64ImageEXT"
        );
    }
    ensure!(depth <= 2 && sampled <= 2, "Depth and Sampled must be 0, 1 or 2");
    ensure!(arrayed <= 1 && multisampled <= 1, "Arrayed and MS must be 0 or 1");
    ensure!(
        sampled != 0 || !module.is_vulkan(),
        vuid: "StandaloneSpirv-OpTypeImage-04657",
        "in Vulkan, Sampled must be 1 or 2"
    );
    if dim == Dim::DimSubpassData as u32 {
        ensure!(sampled == 2 && format == 0, "subpass data needs Sampled 2 and the format Unknown");
    }
    if module.is_full() {
        let image = Image::with_operands(inputs);
        if image.dim == Dim::DimTileImageDataEXT {
            ensure!(
                image.is_storage && [depth, arrayed, format] == [0; 3] && texel.form != Form::Void,
                "tile image data needs a sampled type, Sampled 2, and zero for the rest"
            );
        } else if image.is_storage && image.is_multisampled && image.dim != Dim::DimSubpassData {
            ensure!(
                module.has(Capability::StorageImageMultisample),
                "a multisampled storage image needs the capability StorageImageMultisample"
            );
        }
        if module.is_vulkan() {
            vulkan_image(module, &image, texel)?;
        }
    }
    Ok(Ty { form: Form::Image, inner: sampled_type, holds: Holds::HANDLE, ..Ty::NONE })
}

fn vulkan_image(module: &Module, image: &Image, texel: &Ty) -> Check {
    let is_half = texel.is(FLOAT.bits(16)) && module.has(Capability::Float16ImageAMD);
    ensure!(
        texel.is(NUMBER.bits(32)) || texel.is(INT.bits(64)) || is_half,
        vuid: "StandaloneSpirv-OpTypeImage-04656",
        "in Vulkan, the sampled type must be a 32-bit number or a 64-bit integer"
    );
    ensure!(
        image.dim != Dim::DimRect,
        vuid: "StandaloneSpirv-OpTypeImage-09638",
        "Vulkan has no Rect images"
    );
    ensure!(
        !(image.dim == Dim::DimSubpassData && image.is_arrayed),
        vuid: "StandaloneSpirv-OpTypeImage-06214",
        "in Vulkan, subpass data cannot be arrayed"
    );
    if let Some((kind, width)) = texel_of(image.format) {
        ensure!(
            (kind == Scalar::FLOAT) == texel.is(FLOAT) && width == texel.width,
            vuid: "StandaloneSpirv-Image-04965",
            "the format {:?} does not go with the sampled type %{}",
            image.format,
            texel.id
        );
    }
    Ok(())
}

pub fn sampled_image_type(module: &Module, image: Id) -> Check<Ty> {
    ensure!(named(module, image)?.form == Form::Image, "%{image} must be an image type");
    let info = Image::of_type(module, image);
    ensure!(
        !info.is_storage,
        vuid: module.in_vulkan("StandaloneSpirv-OpTypeSampledImage-06671"),
        "a storage image cannot be sampled"
    );
    let is_buffer = info.dim == Dim::DimBuffer;
    ensure!(!(is_buffer && module.since(6)), "since SPIR-V 1.6 a buffer image cannot be sampled");
    Ok(Ty { form: Form::SampledImage, inner: image, holds: Holds::HANDLE, ..Ty::NONE })
}
