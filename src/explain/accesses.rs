//! Counts the instructions that access images and memory.

use std::collections::BTreeMap;

use serde::Serialize;

use super::resources::memory_kind;
use crate::analysis::root_of;
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Effect, Flags, Op, effect};
use crate::ir::{FunctionView, Local, Module, Ref, View};

#[derive(Default, Serialize)]
pub struct Accesses {
    pub images: BTreeMap<&'static str, u64>,
    /// By the kind of memory.
    pub memory: BTreeMap<&'static str, Traffic>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Traffic {
    pub loads: u64,
    pub stores: u64,
    pub atomics: u64,
}

impl Accesses {
    pub fn of(module: &Module) -> Self {
        let mut accesses = Self::default();
        for f in (0..module.functions.len()).map(|index| module.view(index)) {
            f.locals().for_each(|inst| accesses.count(f, inst));
        }
        accesses
    }

    fn count(&mut self, f: FunctionView, inst: Local) {
        let it = f.inst(inst);
        let class = f.storage_class(f.type_of(it.arg(0)));
        if let Some(kind) = image_access(it.op) {
            *self.images.entry(kind).or_default() += 1;
        } else if it.op.has(Flags::ATOMIC) {
            self.traffic(f, it.arg(0)).atomics += 1;
        } else if it.op.has(Flags::MEMORY_OPERANDS) && !is_handle_load(it.op, class) {
            // A volatile access has another effect, so the opcode's own is asked.
            match effect(it.op, it.set, &[]) {
                Effect::Writes => self.traffic(f, it.arg(0)).stores += 1,
                _ => self.traffic(f, it.arg(0)).loads += 1,
            }
            if it.op == Op::CopyMemory {
                self.traffic(f, it.arg(1)).loads += 1;
            }
        } else if matches!(it.op, Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreNV) {
            self.traffic(f, it.arg(0)).stores += 1;
        }
    }

    fn traffic(&mut self, f: FunctionView, pointer: Ref) -> &mut Traffic {
        self.memory.entry(memory_kind(&f, f.type_of(root_of(&f, pointer)))).or_default()
    }
}

fn is_handle_load(op: Op, class: Option<StorageClass>) -> bool {
    op == Op::Load && class == Some(StorageClass::UniformConstant)
}

fn image_access(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        _ if !op.has(Flags::IMAGE) || op == Image => return None,
        ImageQueryLod | ImageQueryFormat | ImageQueryOrder | ImageQuerySizeLod | ImageQuerySize
        | ImageQueryLevels | ImageQuerySamples => "queries",
        ImageRead | ImageSparseRead => "reads",
        ImageWrite => "writes",
        _ if op.has(Flags::FETCH) => "fetches",
        _ if op.has(Flags::GATHER) => "gathers",
        _ => "samples",
    })
}
