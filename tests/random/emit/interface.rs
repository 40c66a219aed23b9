//! What a module shows to the outside: global variables, entry points and the header.

use spvopt::rspirv::spirv::{
    self, AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    MemoryModel, Op, StorageClass,
};

use super::globals::{push, string};
use super::{Emitter, Value};
use crate::random::ast::{Home, Image, Port, Stage, Variable};
use crate::random::types::{Handle, Type, UINT};

/// The length of every array of descriptors.
pub const DESCRIPTORS: u32 = 4;

#[derive(Default)]
pub struct Interface {
    variables: Vec<(u32, StorageClass)>,
    invocation_index: Option<u32>,
    /// The global variables of the program that are declared with their first value.
    pub initialized: Vec<usize>,
    /// The variables that hold images and samplers, which are declared when first used.
    pub handles: Vec<((Image, Handle), u32)>,
}

impl Emitter<'_> {
    /// Declares an extension, unless this version has it built in.
    pub(super) fn extend_before(&mut self, minor_version: u32, extension: &'static str) {
        if self.settings.minor_version < minor_version {
            self.globals.extensions.insert(extension);
        }
    }

    /// The storage class of a variable, and its type with all that is wrapped around it.
    pub(super) fn storage(&self, Variable { ty, home, .. }: &Variable) -> (StorageClass, Type) {
        let content = match self.settings.invocations {
            count @ 2.. if home.is_shared() => Type::Array(ty.clone().into(), count),
            _ => ty.clone(),
        };
        let (class, decoration) = match home {
            Home::Register | Home::Function => return (StorageClass::Function, content),
            Home::Private => return (StorageClass::Private, content),
            Home::Workgroup => return (StorageClass::Workgroup, content),
            Home::Input(_) => return (StorageClass::Input, content),
            Home::Output(_) => return (StorageClass::Output, content),
            Home::Buffer { .. } if self.settings.minor_version < 3 => {
                (StorageClass::Uniform, Decoration::BufferBlock)
            }
            Home::Buffer { .. } => (StorageClass::StorageBuffer, Decoration::Block),
            Home::UniformBuffer { .. } => (StorageClass::Uniform, Decoration::Block),
            Home::PushConstant => (StorageClass::PushConstant, Decoration::Block),
        };
        let ends_in_runtime_array = matches!(home, Home::Buffer { .. });
        let block = Type::Block { content: content.into(), decoration, ends_in_runtime_array };
        (
            class,
            if home.is_descriptor_array() { Type::Array(block.into(), DESCRIPTORS) } else { block },
        )
    }

    pub(super) fn declare_global(
        &mut self,
        class: StorageClass,
        ty: &Type,
        first: Option<u32>,
    ) -> u32 {
        let pointer = self.globals.pointer_type(class, ty);
        let operands = [&[class as u32], first.as_slice()].concat();
        let id = self.globals.declare(Op::Variable, Some(pointer), &operands);
        self.interface.variables.push((id, class));
        id
    }

    pub(super) fn bind(&mut self, id: u32, binding: u32) {
        self.globals.decorate(id, Decoration::DescriptorSet, &[0]);
        self.globals.decorate(id, Decoration::Binding, &[binding]);
    }

    pub(super) fn declare_globals(&mut self, functions: &[usize]) {
        let firsts = &self.program.functions[functions[0]].locals;
        for (at, variable) in self.program.variables.iter().enumerate() {
            if matches!(variable.home, Home::Register | Home::Function)
                || !self.is_needed(at, functions)
            {
                continue;
            }
            let first =
                firsts.iter().find(|it| it.0 == at).and_then(|it| self.initializer(at, &it.1));
            self.interface.initialized.extend(first.map(|_| at));
            let (class, ty) = self.storage(variable);
            self.bindings[at] = self.declare_global(class, &ty, first);
            self.decorate_global(self.bindings[at], variable);
        }
    }

    fn decorate_global(&mut self, id: u32, Variable { ty, home, is_relaxed, .. }: &Variable) {
        self.relax_if(*is_relaxed, id);
        match *home {
            Home::Buffer { binding, decoration, .. } => {
                self.bind(id, binding);
                decoration.into_iter().for_each(|it| self.globals.decorate(id, it, &[]));
                if ty.has_leaf(|leaf| leaf.width() == 16) {
                    self.globals.capabilities.insert(Capability::StorageBuffer16BitAccess);
                }
                if ty.has_leaf(|leaf| leaf.width() == 8) {
                    self.globals.capabilities.insert(Capability::StorageBuffer8BitAccess);
                    self.extend_before(5, "SPV_KHR_8bit_storage");
                }
            }
            Home::UniformBuffer { binding, .. } => self.bind(id, binding),
            Home::Input(port) => {
                self.connect(id, port);
                if self.settings.stage == Stage::Fragment && !ty.has_floats() {
                    self.globals.decorate(id, Decoration::Flat, &[]);
                }
            }
            Home::Output(port) => self.connect(id, port),
            _ => {}
        }
    }

    fn connect(&mut self, id: u32, port: Port) {
        match port {
            Port::Location(location) => {
                self.globals.decorate(id, Decoration::Location, &[location])
            }
            Port::BuiltIn(name) => self.globals.decorate(id, Decoration::BuiltIn, &[name as u32]),
        }
    }

    pub(super) fn invocation_index(&mut self) -> Value {
        let variable = self.interface.invocation_index.unwrap_or_else(|| {
            let id = self.declare_global(StorageClass::Input, &UINT, None);
            self.connect(id, Port::BuiltIn(BuiltIn::LocalInvocationIndex));
            id
        });
        self.interface.invocation_index = Some(variable);
        self.compute(Op::Load, &UINT, &[variable])
    }

    pub(super) fn preamble(self) -> Vec<u32> {
        let Self { globals, settings, .. } = &self;
        let version = 1 << 16 | settings.minor_version << 8;
        let mut words = vec![spirv::MAGIC_NUMBER, version, 0, globals.last_id + 1, 0];
        globals.capabilities.iter().for_each(|&it| push(&mut words, Op::Capability, &[it as u32]));
        globals.extensions.iter().for_each(|it| push(&mut words, Op::Extension, &string(it)));
        self.debug.import(&mut words);
        push(&mut words, Op::ExtInstImport, &[vec![self.glsl], string("GLSL.std.450")].concat());
        let models = [AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32];
        push(&mut words, Op::MemoryModel, &models);
        self.entry_points(&mut words);
        [&words[..], &globals.strings, &globals.names, &globals.decorations, &globals.declarations]
            .concat()
    }

    fn entry_points(&self, words: &mut Vec<u32>) {
        let is_listed = |class| {
            self.settings.minor_version >= 4
                || matches!(class, StorageClass::Input | StorageClass::Output)
        };
        let listed = self.interface.variables.iter().filter(|it| is_listed(it.1));
        let listed: Vec<_> = listed.map(|it| it.0).collect();
        let (model, mode) = match self.settings.stage {
            Stage::Compute => (
                ExecutionModel::GLCompute,
                vec![ExecutionMode::LocalSize as u32, self.settings.invocations, 1, 1],
            ),
            Stage::Vertex => (ExecutionModel::Vertex, Vec::new()),
            Stage::Fragment => {
                (ExecutionModel::Fragment, vec![ExecutionMode::OriginUpperLeft as u32])
            }
        };
        let functions = &self.function_ids[self.program.entry_points()];
        for (number, &function) in functions.iter().rev().enumerate() {
            let name = string(&format!("main{number}"));
            push(words, Op::EntryPoint, &[&[model as u32, function], &name[..], &listed].concat());
        }
        for &function in functions.iter().filter(|_| !mode.is_empty()) {
            push(words, Op::ExecutionMode, &[&[function], &mode[..]].concat());
        }
    }
}
