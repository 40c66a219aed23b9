//! What a pass is given besides the IR.

use std::cell::RefCell;
use std::ops::Deref;

use bumpalo::Bump;
use rayon::prelude::*;

use super::simplify::RuleSet;
use super::{Log, Notice, PassId, PassSet, Rewrites};
use crate::analysis::{Analyses, Cached, Features, Float, Snapshot};
use crate::grammar::TargetEnv;
use crate::grammar::spirv::Decoration;
use crate::ir::{Editor, FastPaths, Function, Local, Module, NewGlobals, Ref, Traits, View};

/// Below this many instructions outside the largest function, threads cost more than they save.
const PARALLEL_THRESHOLD: usize = 8192;

/// How many functions a thread takes at a time. With more, the others wait at the end of a phase.
const LONGEST_TASK: usize = 32;

/// The options that passes read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Settings {
    pub target_env: Option<TargetEnv>,
    pub preserve_bindings: bool,
    pub preserve_interface: bool,
    pub preserve_spec_constants: bool,
    pub strict_float: bool,
    pub fast_paths: FastPaths,
    pub disabled_passes: PassSet,
    pub disabled_rules: RuleSet,
    /// Names from [`rule`](super::rule), sorted.
    pub disabled_steps: Vec<&'static str>,
    /// How many rewrites may be made.
    pub stop_after: Option<u64>,
    /// Whether the IR and the cached analyses are checked after every pass.
    pub checks: bool,
    pub reports_stats: bool,
}

impl Settings {
    pub fn is_disabled(&self, pass: PassId) -> bool {
        self.disabled_passes.contains(pass)
    }
}

/// Why a pass could not do what was asked of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Its argument is wrong.
    Usage(String),
    /// The module is one that it cannot transform.
    Unsupported(String),
    /// The module cannot be transformed because of the instruction that has this result id.
    UnsupportedAt(u32, String),
}

impl Refusal {
    /// Refuses a module for one instruction, which is named as the input has it.
    pub fn at(f: &Function, inst: Local, cause: &str) -> Self {
        let op = f.local(inst).op.name();
        let label = f.block_of(inst).map_or(0, |block| f.label_id(block));
        match (f.origin(inst).id, label) {
            (0, 0) => Self::Unsupported(format!("Op{op}: {cause}")),
            (0, label) => Self::Unsupported(format!("Op{op} in block %{label}: {cause}")),
            (id, _) => Self::UnsupportedAt(id, format!("%{id} = Op{op}: {cause}")),
        }
    }
}

/// The context of a pass over one function. It dereferences to that function's analyses.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub features: &'a Features,
    /// For plain data that lives no longer than the pass.
    pub scratch: &'a Bump,
    pub analyses: &'a Analyses,
    pub log: &'a RefCell<Log>,
    pub rewrites: Rewrites<'a>,
    /// How many functions share the module's room for unrolling.
    pub functions_to_unroll: usize,
}

impl Context<'_> {
    /// Tells the user that a transformation stopped at a growth limit.
    pub fn limit_reached(&self, what: String) {
        self.log.borrow_mut().notices.push(Notice::GrowthLimit(what));
    }

    /// Whether only rewrites that keep every bit of every float are allowed.
    pub fn floats_are_strict(&self) -> bool {
        self.settings.strict_float || self.features.has_invariant_outputs
    }

    /// What undecorated arithmetic may assume.
    pub fn float_freedoms(&self) -> Float {
        let is_opencl = self.settings.target_env.is_some_and(TargetEnv::is_opencl);
        if self.floats_are_strict() || is_opencl {
            Float::empty()
        } else {
            self.features.float_freedoms
        }
    }

    /// Whether an instruction of float arithmetic has these freedoms, and at least one.
    pub fn grants(&self, ed: &Editor, value: Ref, needed: Float) -> bool {
        let traits = ed.traits(value);
        if traits.intersects(Traits::NO_CONTRACTION | Traits::OTHER) || self.floats_are_strict() {
            return false;
        }
        let own = traits
            .contains(Traits::FAST_MATH)
            .then(|| ed.decoration(value, Decoration::FPFastMathMode));
        let granted = match own.flatten() {
            Some(&[mask]) if !self.features.has_float_modes => Float::from_mode(mask),
            _ => self.float_freedoms(),
        };
        !granted.is_empty() && granted.contains(needed)
    }
}

impl Deref for Context<'_> {
    type Target = Analyses;

    fn deref(&self) -> &Analyses {
        self.analyses
    }
}

/// The context of a pass over the whole module.
pub struct ModuleContext<'a> {
    pub settings: &'a Settings,
    pub features: &'a Cached<Features>,
    pub is_serial: bool,
    pub log: &'a RefCell<Log>,
    pub rewrites: Rewrites<'a>,
}

impl ModuleContext<'_> {
    pub fn notify(&self, notice: Notice) {
        self.log.borrow_mut().notices.push(notice);
    }

    /// The features as the module now stands. A pass that changes them asks again.
    pub fn features(&self, module: &Module) -> Snapshot<Features> {
        self.features.get(module.globals.preamble_stamp(), || Features::of(module))
    }

    /// Whether to spread the module's functions over threads.
    fn is_parallel(&self, module: &Module) -> bool {
        // A function's last instruction gives the passes no work.
        let work = module.functions.iter().map(|f| f.size().saturating_sub(1));
        !self.is_serial
            && self.rewrites.0.is_none()
            && work.clone().sum::<usize>() - work.max().unwrap_or(0) > PARALLEL_THRESHOLD
            && rayon::current_num_threads() > 1
    }

    /// Looks at each function, on any thread.
    pub fn map_functions<T: Send>(
        &self,
        module: &Module,
        look: impl Fn(&Function) -> T + Send + Sync,
    ) -> Vec<T> {
        if self.is_parallel(module) {
            module.functions.par_iter().map(look).collect()
        } else {
            module.functions.iter().map(look).collect()
        }
    }

    /// Edits each function, with its index and scratch memory, on any thread. Their new globals
    /// join the module in function order, so the result does not depend on the threads.
    pub fn edit_and_adopt<R: Send>(
        &self,
        module: &mut Module,
        edit: impl Fn(usize, &mut Editor, &mut Bump) -> R + Sync,
    ) -> Vec<R> {
        let is_parallel = self.is_parallel(module);
        let Module { functions, globals, .. } = module;
        let run = |scratch: &mut Bump, (index, function): (_, &mut Function)| {
            let mut ed = Editor::new(function, globals);
            let result = edit(index, &mut ed, scratch);
            // Most functions add no global, and those that are added are kept until the phase ends.
            (Some(ed.finish()).filter(|added| !added.is_empty()).map(Box::new), result)
        };
        let outcomes: Vec<_> = if is_parallel {
            let run_here = |scratch: &mut Bump, (index, function): (_, &mut Function)| {
                (function.move_to_this_thread(), run(scratch, (index, function)))
            };
            let functions = functions.par_iter_mut().enumerate().with_max_len(LONGEST_TASK);
            let outcomes: Vec<_> = functions.map_init(Bump::new, run_here).collect();
            outcomes.into_iter().map(|(_original, outcome)| outcome).collect()
        } else {
            let mut scratch = Bump::new();
            functions.iter_mut().enumerate().map(|item| run(&mut scratch, item)).collect()
        };
        let adopt = |(function, (added, result)): (_, (Option<Box<NewGlobals>>, R))| {
            if let Some(added) = added {
                globals.adopt(*added, function);
            }
            result
        };
        functions.iter_mut().zip(outcomes).map(adopt).collect()
    }

    /// As `edit_and_adopt`, with a context for each function.
    pub fn edit_side_by_side(
        &self,
        module: &mut Module,
        edit: impl Fn(usize, &mut Editor, &Context) + Sync,
    ) {
        let features = self.features(module);
        let (settings, features, rewrites) = (self.settings, &*features, self.rewrites);
        let logs = self.edit_and_adopt(module, |index, ed, scratch| {
            scratch.reset();
            let (analyses, log) = (&Analyses::default(), RefCell::default());
            let cx = Context {
                settings,
                features,
                scratch,
                analyses,
                log: &log,
                rewrites,
                functions_to_unroll: 0,
            };
            edit(index, ed, &cx);
            log.into_inner().boxed()
        });
        logs.into_iter().flatten().for_each(|log| self.log.borrow_mut().append(*log));
    }

    /// Edits one function, with a context of its own.
    pub fn edit<R>(
        &self,
        module: &mut Module,
        index: usize,
        pass: impl FnOnce(&mut Editor, &Context) -> R,
    ) -> R {
        let features = self.features(module);
        self.as_function_context(&features, |cx| module.edit(index, |ed| pass(ed, cx)))
    }

    /// Lends `work` a context with no analyses cached.
    pub fn as_function_context<R>(
        &self,
        features: &Features,
        work: impl FnOnce(&Context) -> R,
    ) -> R {
        work(&Context {
            settings: self.settings,
            features,
            scratch: &Bump::new(),
            analyses: &Analyses::default(),
            log: self.log,
            rewrites: self.rewrites,
            functions_to_unroll: 0,
        })
    }

    /// As `edit`, for every function that has a body.
    pub fn edit_each(&self, module: &mut Module, mut pass: impl FnMut(&mut Editor, &Context)) {
        for index in 0..module.functions.len() {
            if module.functions[index].has_body() {
                self.edit(module, index, &mut pass);
            }
        }
    }
}
