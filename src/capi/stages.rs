//! Optimizing across the stages of a pipeline, from C.

use super::boundary::{array, destroy, hand_over, object, peek, slots};
use super::error::{Failure, call, create};
use super::optimizer::Optimizer;
use super::output::Output;
use crate::live_inputs;

/// The words of a module.
#[repr(C)]
pub struct Module {
    pub words: *const u32,
    pub word_count: usize,
}

/// What a shader needs of the stage before it.
pub struct LiveInputs(crate::LiveInputs);

/// Numbers in ascending order.
#[repr(C)]
#[derive(Default)]
pub struct Numbers {
    pub values: *const u32,
    pub count: usize,
}

impl Numbers {
    fn of(values: &[u32]) -> Self {
        Self { values: values.as_ptr(), count: values.len() }
    }
}

/// Optimizes the stages of one graphics pipeline together. `outputs` receives one for each stage, in
/// the order given. They work only with each other. An optimizer without a recipe runs `-O` first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_optimizer_run_pipeline(
    optimizer: *const Optimizer,
    stages: *const Module,
    stage_count: usize,
    outputs: *mut *mut Output,
) -> *mut Failure {
    call(|| unsafe {
        let outputs = slots(outputs, stage_count, "outputs")?;
        let optimizer = &object(optimizer, "optimizer")?.0;
        let stages = array(stages, stage_count, "stages")?.iter();
        let stages = stages.map(|stage| array(stage.words, stage.word_count, "stages[i].words"));
        let optimized = optimizer.run_pipeline(&stages.collect::<Result<Vec<_>, _>>()?)?;
        for (output, stage) in outputs.iter_mut().zip(optimized) {
            *output = hand_over(Output::from(stage));
        }
        Ok(())
    })
}

/// Finds what `--eliminate-dead-output-stores` must keep in the stage before this one. Optimize the
/// shader first, since dead code counts as reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_live_inputs_create(
    words: *const u32,
    word_count: usize,
    live: *mut *mut LiveInputs,
) -> *mut Failure {
    unsafe {
        create(live, "live", || Ok(LiveInputs(live_inputs(array(words, word_count, "words")?)?)))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_live_inputs_locations(live: *const LiveInputs) -> Numbers {
    unsafe { peek(live, |live| Numbers::of(&live.0.locations)) }.unwrap_or_default()
}

/// For a fragment shader, these include the ones that the rasterizer uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_live_inputs_built_ins(live: *const LiveInputs) -> Numbers {
    unsafe { peek(live, |live| Numbers::of(&live.0.built_ins)) }.unwrap_or_default()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvopt_live_inputs_destroy(live: *mut LiveInputs) {
    unsafe { destroy(live) }
}
