//! A module in the IR, of which edited copies are written.

use std::cell::RefCell;

use crate::analysis::{Cached, Cfg, Constructs, Dominators, Features};
use crate::grammar::Op;
use crate::grammar::spirv::StorageClass;
use crate::ir::{Editor, FastPaths, Function, Intern, Module, Ref, Type, View};
use crate::passes::control::{match_phis_to_edges, remove_unreachable};
use crate::passes::dead::remove_orphans;
use crate::passes::{ModuleContext, Rewrites, Settings, finish};
use crate::pipeline::catching_panics;
use crate::sort::Sort;
use crate::validate::DEFAULT_MAX_ID_BOUND;
use crate::{binary, eval};

pub struct Workpiece {
    pub module: Module,
    /// Of each function that has a body.
    pub flows: Vec<Option<Flow>>,
    features: Features,
    /// The globals that code names. They go with their last use.
    used: Vec<Ref>,
}

/// A function's control flow before any edit.
pub struct Flow {
    pub cfg: Cfg,
    pub constructs: Constructs,
    pub dominators: Dominators,
}

impl Flow {
    fn of(f: &Function) -> Self {
        let cfg = Cfg::of(f);
        Self { constructs: Constructs::of(f, &cfg), dominators: Dominators::of(f, &cfg), cfg }
    }
}

/// What can stand for any value of a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StandIn {
    /// For floats, since a zero would stop a wrong value at the next product.
    One,
    Zero,
    Undefined,
}

impl StandIn {
    pub fn make(self, ed: &mut Editor, ty: Type) -> Ref {
        match self {
            Self::One => {
                let width = ed.width(ty).unwrap_or(32) as u8;
                let mut one = ed.scalar(ed.scalar_type(ty), eval::from_f64(1.0, width));
                let column = ed.defined_by(ty, Op::TypeMatrix).map(|[column]| column);
                for whole in column.into_iter().chain([ty]) {
                    if let Some(count) = ed.part_count(whole) {
                        one = ed.composite(whole, &vec![one; count as usize]);
                    }
                }
                one
            }
            Self::Zero if ed.op(ty) == Op::TypeBool => ed.boolean(false),
            Self::Zero => ed.null(ty),
            Self::Undefined => ed.undef(ty),
        }
    }
}

impl Workpiece {
    pub fn read(words: &[u32]) -> Option<Self> {
        let module = binary::read(words, FastPaths::On).ok()?;
        let mut used = Vec::new();
        for f in (0..module.functions.len()).map(|index| module.view(index)) {
            for inst in f.locals().map(Ref::from).chain([f.declaration().into()]) {
                used.extend(f.args(inst).iter().copied().chain([f.type_of(inst)]));
            }
        }
        used.retain(|value| value.global().is_some());
        used.stable_sort();
        used.dedup();
        let flows = module.functions.iter().map(|f| f.has_body().then(|| Flow::of(f))).collect();
        Some(Self { features: Features::of(&module), module, flows, used })
    }

    /// The functions that have a body, with their indices.
    pub fn bodies(&self) -> impl Iterator<Item = (usize, &Flow)> {
        self.flows.iter().enumerate().filter_map(|(index, flow)| Some((index, flow.as_ref()?)))
    }

    /// A constant where there is one, since a module with undefined values proves little.
    pub fn stand_in(&self, ty: Type) -> Option<StandIn> {
        use Op::*;
        let globals = &self.module.globals;
        let is_logical_pointer = |part| {
            globals.storage_class(part).is_some_and(|it| it != StorageClass::PhysicalStorageBuffer)
        };
        let has_no_zero = |part| {
            !globals.is_scalar(part)
                && !matches!(globals.op(part), TypeVector | TypeMatrix | TypeArray | TypeStruct)
        };
        let is_value = !ty.is_none() && globals.op(ty) != TypeVoid;
        let can_be_made = is_value
            && !globals.holds(ty, is_logical_pointer)
            && self.features.computes_with(globals, ty);
        let scalar = globals.inst(globals.scalar_type(ty));
        can_be_made.then(|| match (scalar.op, scalar.literals()) {
            (TypeFloat, [16 | 32 | 64]) => StandIn::One,
            _ if globals.holds(ty, has_no_zero) => StandIn::Undefined,
            _ => StandIn::Zero,
        })
    }

    /// Writes a copy with only the functions that `stays` picks by their index, each edited. Edits
    /// need not see to unreachable blocks or phis. `None` if they have broken the IR.
    pub fn write(
        &self,
        stays: &dyn Fn(usize) -> bool,
        edit: &dyn Fn(usize, &mut Editor, &Flow),
    ) -> Option<Vec<u32>> {
        let cx = ModuleContext {
            settings: &Settings::default(),
            features: &Cached::default(),
            is_serial: true,
            log: &RefCell::default(),
            rewrites: Rewrites::default(),
        };
        let mut module = self.module.clone();
        let written = catching_panics(|| {
            for (index, flow) in self.bodies().filter(|&(index, _)| stays(index)) {
                cx.edit(&mut module, index, |ed, cx| {
                    let revision = ed.cfg_revision();
                    edit(index, ed, flow);
                    ed.resolve_uses();
                    if ed.cfg_revision() != revision {
                        remove_unreachable(ed, cx);
                        match_phis_to_edges(ed, cx);
                    }
                });
            }
            let mut indices = 0..;
            module.retain_functions(|_| indices.next().is_some_and(stays));
            remove_orphans(&mut module, cx.settings, self.used.clone());
            finish::finish(&mut module, &cx, |_| false);
            Ok(binary::write(&module, DEFAULT_MAX_ID_BOUND, FastPaths::On).ok())
        });
        written.ok().flatten()
    }
}
