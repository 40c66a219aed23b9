//! What a variable of each storage class may hold, and how it must be decorated.

use super::{Contains, Types};
use crate::grammar::Op;
use crate::grammar::spirv::{BuiltIn, Capability, Decoration, Dim, StorageClass};
use crate::validate::annotations::Decorations;
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{Form, Holds, Id, Ty};

use StorageClass::*;

#[derive(Clone, Copy)]
pub struct Variable {
    pub id: Id,
    pub at: usize,
    pub class: StorageClass,
    /// [`Ty::NONE`] for an untyped variable that names no type.
    pub contents: Ty,
}

impl Variable {
    pub fn of(module: &Module, id: Id) -> Option<Self> {
        let def = module.def(id);
        let contents = match def.op {
            Op::Variable => def.ty.inner,
            Op::UntypedVariableKHR => module.inputs(id).get(1).copied().unwrap_or(0),
            _ => return None,
        };
        let (class, contents) = (def.ty.storage_class()?, *module.ty(contents));
        Some(Self { id, at: def.at as usize, class, contents })
    }

    pub fn is_input_or_output(&self) -> bool {
        matches!(self.class, Input | Output)
    }

    pub(super) fn check(&self, module: &Module, decorations: &Decorations, types: &Types) -> Check {
        if self.contents.form == Form::None {
            return self.check_without_type(module, decorations);
        }
        if self.contents.holds.contains(Holds::BOOL) {
            self.check_boolean(decorations, types)?;
        }
        let contains = types.of(self.contents.id).contains;
        ensure!(
            !contains.contains(Contains::COOPERATIVE_MATRIX)
                || matches!(self.class, Function | Private),
            "only Function and Private variables can hold a cooperative matrix"
        );
        match self.class {
            Uniform if self.contents.is_storage_only() => {
                self.check_narrow_uniform(module, decorations)?
            }
            TileImageEXT => self.check_tile_image(module, decorations, types)?,
            TileAttachmentQCOM => self.check_tile_attachment(module, decorations)?,
            _ => {}
        }
        if module.is_vulkan() {
            self.check_runtime_array(module, decorations)?;
            self.check_resource(module, decorations, contains)?;
            self.check_vulkan_contents(module, decorations, contains)?;
        }
        Ok(())
    }

    fn check_without_type(&self, module: &Module, decorations: &Decorations) -> Check {
        let class = self.class;
        let needs_type = matches!(class, Function | Private | Workgroup);
        ensure!(!needs_type, "an untyped {class:?} variable needs a data type");
        if module.is_vulkan() {
            ensure!(
                class == UniformConstant,
                vuid: "StandaloneSpirv-OpUntypedVariableKHR-11167",
                "in Vulkan, an untyped {class:?} variable needs a data type"
            );
            ensure!(
                self.is_heap(decorations),
                vuid: "StandaloneSpirv-OpUntypedVariableKHR-11347",
                "in Vulkan, a variable without a data type must be a descriptor heap"
            );
        }
        Ok(())
    }

    fn is_heap(&self, decorations: &Decorations) -> bool {
        let built_in = decorations.value(self.id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        matches!(built_in, Some(BuiltIn::SamplerHeapEXT | BuiltIn::ResourceHeapEXT))
    }

    fn check_boolean(&self, decorations: &Decorations, types: &Types) -> Check {
        match self.class {
            Input | Output => ensure!(
                decorations.has(self.id, Decoration::BuiltIn)
                    || types.of(self.contents.id).contains.contains(Contains::BUILT_IN),
                vuid: "StandaloneSpirv-Input-07290",
                "an input or an output can hold a boolean only if it is a built-in"
            ),
            ShaderRecordBufferKHR | TileImageEXT | TileAttachmentQCOM => {
                fail!("a {:?} variable cannot hold a boolean, which has no size", self.class)
            }
            _ => {}
        }
        Ok(())
    }

    /// A uniform buffer needs more than the capability for storage buffers, which the scan asked for.
    fn check_narrow_uniform(&self, module: &Module, decorations: &Decorations) -> Check {
        if decorations.has(module.without_array(&self.contents).id, Decoration::BufferBlock) {
            return Ok(());
        }
        for (mark, capability) in [
            (Holds::STORAGE_8, Capability::UniformAndStorageBuffer8BitAccess),
            (Holds::STORAGE_16, Capability::UniformAndStorageBuffer16BitAccess),
        ] {
            let is_allowed = !self.contents.holds.contains(mark) || module.has(capability);
            ensure!(is_allowed, "this uniform buffer needs the capability {capability:?}");
        }
        Ok(())
    }

    fn check_tile_image(&self, module: &Module, decorations: &Decorations, types: &Types) -> Check {
        ensure!(
            dimension(module, types.of(self.contents.id).element) == Some(Dim::DimTileImageDataEXT),
            vuid: "StandaloneSpirv-None-08724",
            "a TileImageEXT variable must be a tile image or an array of them"
        );
        ensure!(
            decorations.has(self.id, Decoration::Location) || !module.is_vulkan(),
            vuid: "StandaloneSpirv-TileImageEXT-08723",
            "a tile image needs a Location"
        );
        Ok(())
    }

    fn check_tile_attachment(&self, module: &Module, decorations: &Decorations) -> Check {
        ensure!(
            dimension(module, self.contents.id).is_none_or(|dim| dim == Dim::Dim2D),
            vuid: "StandaloneSpirv-OpTypeImage-10693",
            "a tile attachment must be a 2D image"
        );
        self.check_binding(decorations, "StandaloneSpirv-TileAttachmentQCOM-10695")
    }

    fn check_binding(&self, decorations: &Decorations, vuid: &str) -> Check {
        for decoration in [Decoration::DescriptorSet, Decoration::Binding] {
            let is_bound = decorations.has(self.id, decoration);
            ensure!(is_bound, vuid: vuid, "a {:?} variable needs a {decoration:?}", self.class);
        }
        Ok(())
    }

    fn check_runtime_array(&self, module: &Module, decorations: &Decorations) -> Check {
        const VUID: &str = "StandaloneSpirv-OpTypeRuntimeArray-04680";
        let Self { class, contents, .. } = *self;
        let is_unsized = |&id: &Id| module.ty(id).form == Form::RuntimeArray;
        if contents.form == Form::RuntimeArray {
            ensure!(
                module.has(Capability::RuntimeDescriptorArray),
                vuid: VUID,
                "in Vulkan, a variable can be a runtime array only with RuntimeDescriptorArray"
            );
            ensure!(
                matches!(class, Uniform | StorageBuffer | UniformConstant),
                vuid: VUID,
                "in Vulkan, a {class:?} variable cannot be a runtime array"
            );
        } else if contents.form == Form::Struct
            && module.inputs(contents.id).last().is_some_and(is_unsized)
        {
            ensure!(
                matches!(class, Uniform | StorageBuffer) && decorations.is_block(contents.id),
                vuid: VUID,
                "in Vulkan, a {class:?} variable cannot end in a runtime array"
            );
        }
        Ok(())
    }

    fn check_resource(
        &self,
        module: &Module,
        decorations: &Decorations,
        contains: Contains,
    ) -> Check {
        let (class, element) = (self.class, module.without_array(&self.contents).id);
        // spirv-val is content with a block that is nested in the variable's struct.
        let has_block = contains.contains(Contains::BLOCK);
        match class {
            Uniform => ensure!(
                has_block,
                vuid: "StandaloneSpirv-Uniform-06676",
                "in Vulkan, the type %{element} of a Uniform variable must be a Block or a BufferBlock"
            ),
            StorageBuffer | PushConstant => ensure!(
                has_block && !contains.contains(Contains::BUFFER_BLOCK),
                vuid: "StandaloneSpirv-PushConstant-06675",
                "in Vulkan, the type %{element} of a {class:?} variable must be a Block"
            ),
            Workgroup if module.def(self.id).op == Op::UntypedVariableKHR => ensure!(
                decorations.has(self.contents.id, Decoration::Block),
                "in Vulkan, the data type of an untyped Workgroup variable must be a Block"
            ),
            _ => {}
        }
        if matches!(class, Uniform | StorageBuffer | UniformConstant) && !self.is_heap(decorations)
        {
            self.check_binding(decorations, "StandaloneSpirv-UniformConstant-06677")?;
        }
        Ok(())
    }

    fn check_vulkan_contents(
        &self,
        module: &Module,
        decorations: &Decorations,
        contains: Contains,
    ) -> Check {
        let Self { class, contents, .. } = *self;
        let may_have_layout = match class {
            // Front ends shared one type between a buffer and its copy until `OpCopyLogical` was in use.
            Function | Private => !module.since(5),
            Workgroup => decorations.has(contents.id, Decoration::Block),
            UniformConstant => self.is_heap(decorations),
            _ => true,
        };
        ensure!(
            may_have_layout || !contains.intersects(Contains::LAYOUT | Contains::BLOCK),
            vuid: "StandaloneSpirv-None-10684",
            "the type %{} of a {class:?} variable cannot have an explicit layout",
            contents.id
        );
        let is_memory = matches!(
            class,
            Function
                | Private
                | Uniform
                | Workgroup
                | StorageBuffer
                | PushConstant
                | ShaderRecordBufferKHR
        );
        ensure!(
            is_memory || !contains.contains(Contains::LONG_VECTOR),
            vuid: "StandaloneSpirv-Type-12297",
            "a {class:?} variable cannot hold a vector of more than four components"
        );
        ensure!(
            matches!(class, Function | Private) || !contains.contains(Contains::COOPERATIVE_VECTOR),
            "only Function and Private variables can hold a cooperative vector"
        );
        if self.is_input_or_output() {
            ensure!(
                !contains.contains(Contains::PHYSICAL_POINTER),
                vuid: "StandaloneSpirv-Input-09557",
                "an input or an output cannot hold a pointer"
            );
        } else {
            ensure!(
                decorations.members_with(contents.id, Decoration::Invariant) == 0,
                vuid: "StandaloneSpirv-Invariant-04677",
                "in Vulkan, only the members of inputs and outputs can be Invariant"
            );
        }
        Ok(())
    }
}

fn dimension(module: &Module, image: Id) -> Option<Dim> {
    let is_image = module.ty(image).form == Form::Image;
    is_image.then(|| Dim::from_u32(module.inputs(image)[1])).flatten()
}
