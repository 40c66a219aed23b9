//! Optimizes the stages of one graphics pipeline together.
//!
//! Each stage is first optimized alone. Constants then flow forwards, and the lack of a reader flows
//! backwards, so both reach through any number of stages. An output leaves only when the next stage
//! no longer declares it, and a variable shrinks only together with its counterpart: the interface
//! that remains still matches exactly.

use super::derived::judge;
use super::recipes;
use super::run::read_known;
use super::step::Step;
use super::{Error, ErrorKind, Optimized, Optimizer, run};
use crate::grammar::spirv::ExecutionModel;
use crate::hash::{HashMap, HashSet};
use crate::ir::{Module, View};
use crate::passes::PassId;
use crate::passes::stages::{self, Interface, Live, Port, Side, Usage};
use crate::sort::Sort;
use crate::{binary, interpret};

/// An error, and the stage that it is about, by its place in the caller's list.
pub(crate) struct StageError {
    pub stage: Option<usize>,
    pub error: Error,
}

/// What a shader needs of the stage before it, as `--eliminate-dead-output-stores` takes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LiveInputs {
    /// The locations, in ascending order.
    pub locations: Vec<u32>,
    /// The numbers of the built-ins, in ascending order. For a fragment shader, they include those
    /// that the rasterizer uses.
    pub built_ins: Vec<u32>,
}

/// Finds the inputs that a shader reads. Optimize it first, since dead code counts as reading.
///
/// # Errors
///
/// [`ErrorKind::Unsupported`] unless the module is one stage of a graphics pipeline.
pub fn live_inputs(words: &[u32]) -> Result<LiveInputs, Error> {
    let words = binary::native_order(words);
    Optimizer { skips_validation: true, ..Optimizer::new() }.guarded(&words, || {
        let live = Live::inputs_of(&read_known(&words)?).map_err(unsupported)?;
        Ok(LiveInputs {
            locations: Vec::from_iter(live.locations),
            built_ins: Vec::from_iter(live.built_ins),
        })
    })
}

impl Optimizer {
    /// Optimizes the stages of one graphics pipeline together, and returns them in the order given,
    /// which may be any. The results work only with each other.
    ///
    /// Outputs that the next stage never reads go, with the code behind them; unused trailing
    /// components go on both sides; and constant outputs move into the next stage. An optimizer
    /// without a recipe runs `-O` ahead of its passes.
    ///
    /// # Errors
    ///
    /// Those of [`Optimizer::run`], with the stage counted from one. [`ErrorKind::Invalid`], naming
    /// the location, for an input that no output of the stage before matches. [`ErrorKind::Usage`]
    /// for stages that are no pipeline.
    pub fn run_pipeline(&self, stages: &[&[u32]]) -> Result<Vec<Optimized>, Error> {
        self.run_stages(stages).map_err(|StageError { stage, error }| match stage {
            Some(index) => error.in_stage(index),
            None => error,
        })
    }

    pub(crate) fn run_stages(&self, modules: &[&[u32]]) -> Result<Vec<Optimized>, StageError> {
        let cleaner = self.follow_up(cleanup_steps());
        let mut stages = Vec::new();
        for (index, words) in modules.iter().enumerate() {
            stages.push(Stage::new(self, &cleaner, index, words).map_err(about(index))?);
        }
        stages.stable_sort_by_key(|stage| Interface::rank(stage.declared.model));
        if stages.len() < 2 {
            let error = Error::new(ErrorKind::Usage, "a pipeline has at least two stages");
            return Err(StageError { stage: None, error });
        }
        for pair in stages.windows(2) {
            check_match(&pair[0].declared, &pair[1].declared).map_err(about(pair[1].index))?;
        }
        let links = 0..stages.len() - 1;
        let forwards = links.clone().map(|link| (link, forward_constants as Exchange));
        for (link, exchange) in forwards.chain(links.rev().map(|link| (link, prune as Exchange))) {
            let [producer, consumer] = &mut stages[link..link + 2] else { unreachable!() };
            let outcome = self.guarded(&producer.original.clone(), || exchange(producer, consumer));
            outcome.map_err(|error| StageError { stage: None, error })?;
        }

        if cleaner.verifies {
            let sides = stages.iter().map(|stage| [&stage.original[..], &stage.result.words[..]]);
            let verdict =
                interpret::verify_stages(&sides.collect::<Vec<_>>(), &self.verify_options());
            let warning = judge("optimizing across stages", &verdict);
            stages[0]
                .result
                .warnings
                .extend(warning.map_err(|error| StageError { stage: None, error })?);
        }
        stages.stable_sort_by_key(|stage| stage.index);
        let conclude = |Stage { mut result, original, index, .. }| {
            if original.first() != modules[index].first() {
                result.swap_bytes();
            }
            result
        };
        Ok(stages.into_iter().map(conclude).collect())
    }
}

/// What the stages on the two sides of one interface do for each other.
type Exchange = fn(&mut Stage, &mut Stage) -> Result<(), Error>;

fn about(index: usize) -> impl Fn(Error) -> StageError {
    move |error| StageError { stage: Some(index), error }
}

fn unsupported(cause: String) -> Error {
    Error::new(ErrorKind::Unsupported, cause)
}

/// `-O`, but whether to inline was for the caller's recipe to say.
fn cleanup_steps() -> Vec<Step> {
    let stays = |step: &Step| !step.only_callees && step.pass != PassId::InlineInStages;
    recipes::performance().into_iter().filter(stays).collect()
}

struct Stage<'a> {
    cleaner: &'a Optimizer,
    /// Its place in the caller's list.
    index: usize,
    /// In native byte order, as is `result`.
    original: Vec<u32>,
    /// That of the original.
    declared: Interface,
    result: Optimized,
}

/// A stage as it stands, ready to be edited.
struct Opened {
    module: Module,
    interface: Interface,
    usage: Usage,
    revision: u64,
}

impl<'a> Stage<'a> {
    fn new(
        optimizer: &Optimizer,
        cleaner: &'a Optimizer,
        index: usize,
        words: &[u32],
    ) -> Result<Self, Error> {
        let original = binary::native_order(words).into_owned();
        let result = optimizer.run_first(&original)?;
        let declared = optimizer.guarded(&original, || {
            // The recipe may have fixed the length of an array that the original leaves open.
            let declared = Interface::of(&read_known(&original)?);
            let optimized = read_known(&result.words)?;
            declared.or_else(|_| Interface::of(&optimized)).map_err(unsupported)
        })?;
        Ok(Self { cleaner, index, original, declared, result })
    }

    fn open(&self) -> Result<Opened, Error> {
        let module = read_known(&self.result.words)?;
        let interface = Interface::of(&module).map_err(unsupported)?;
        let usage = Usage::of(&module, &interface);
        Ok(Opened { revision: module.revision(), module, interface, usage })
    }

    /// Cleans up after the edits, if there were any.
    fn close(&mut self, opened: Opened) -> Result<(), Error> {
        if opened.module.revision() != opened.revision {
            let mut result = run::run_on(self.cleaner, &self.original, opened.module)?;
            result.add_earlier(&self.result.warnings, &self.result.log);
            self.result = result;
        }
        Ok(())
    }
}

fn name(model: ExecutionModel) -> &'static str {
    use ExecutionModel::*;
    match model {
        Vertex => "vertex",
        TessellationControl => "tessellation control",
        TessellationEvaluation => "tessellation evaluation",
        Geometry => "geometry",
        TaskNV | TaskEXT => "task",
        MeshNV | MeshEXT => "mesh",
        _ => "fragment",
    }
}

/// Vulkan's rule: each component that a stage declares is declared, with its type, by the one before.
fn check_match(producer: &Interface, consumer: &Interface) -> Result<(), Error> {
    use ExecutionModel::*;
    let (before, after) = (name(producer.model), name(consumer.model));
    let can_follow = matches!(
        (producer.model, consumer.model),
        (Vertex, TessellationControl)
            | (TessellationControl, TessellationEvaluation)
            | (Vertex | TessellationEvaluation, Geometry)
            | (Vertex | TessellationEvaluation | Geometry | MeshNV | MeshEXT, Fragment)
            | (TaskNV, MeshNV)
            | (TaskEXT, MeshEXT)
    );
    if !can_follow {
        let cause = format!("a {after} stage cannot follow a {before} stage");
        return Err(Error::new(ErrorKind::Usage, cause));
    }
    let outputs: HashMap<Port, _> =
        producer.pins_of(Side::Output).filter_map(|(_, pin)| Some((pin.port, pin.ty?))).collect();
    for (_, pin) in consumer.pins_of(Side::Input) {
        let Some(ty) = pin.ty else { continue };
        let offer = match outputs.get(&pin.port) {
            Some(&offered) if offered == ty => continue,
            Some(offered) => offered.to_string(),
            None => "nothing".to_owned(),
        };
        let cause = format!("the {after} stage takes {ty}, but the {before} stage gives {offer}");
        return Err(Error::new(ErrorKind::Invalid, format!("at {}, {cause}", pin.port)));
    }
    Ok(())
}

fn forward_constants(producer: &mut Stage, consumer: &mut Stage) -> Result<(), Error> {
    let Opened { module, interface, usage, .. } = producer.open()?;
    let is_strict = producer.cleaner.settings.strict_float;
    let known = stages::constant_outputs(&module, &interface, &usage, is_strict);
    let mut next = consumer.open()?;
    stages::substitute_inputs(&mut next.module, &next.interface, &next.usage, &known);
    consumer.close(next)
}

fn prune(producer: &mut Stage, consumer: &mut Stage) -> Result<(), Error> {
    let keeps_interface = producer.cleaner.settings.preserve_interface;
    let mut next = consumer.open()?;
    let read: HashSet<Port> = next.usage.read_inputs(&next.interface).collect();
    let declared: HashSet<Port> = next.interface.pins_of(Side::Input).map(|it| it.1.port).collect();
    let is_declared = |port| keeps_interface || declared.contains(&port);

    let mut this = producer.open()?;
    let is_live = |port: Port| !port.is_slot() || read.contains(&port);
    stages::remove_dead_stores(&mut this.module, &this.interface, &this.usage, is_live);
    stages::make_private(&mut this.module, &this.interface, &this.usage, is_declared);
    producer.close(this)?;

    let mut this = producer.open()?;
    stages::remove_unused(&mut this.module, &this.interface, &this.usage, is_declared);
    if !keeps_interface {
        shrink_together(&mut this, &mut next);
    }
    producer.close(this)?;
    consumer.close(next)
}

/// Shortens each output, and the input of the same shape at its place, to what both stages need.
fn shrink_together(producer: &mut Opened, consumer: &mut Opened) {
    let shapes = |stage: &Opened, side| -> Vec<_> {
        let Opened { module, interface, usage, .. } = stage;
        let shape = |(index, variable): (usize, &stages::Variable)| {
            let root = &interface.parts[variable.root];
            let pins = interface.pins_of_part(variable.root).iter();
            let ports = pins.map(|pin| Some(pin.port).filter(|port| port.is_slot()));
            let shape = (
                module.globals.op(root.ty),
                root.children.len(),
                ports.collect::<Option<Vec<_>>>()?,
            );
            Some((shape, (index, stages::needed_parts(module, interface, usage, index)?)))
        };
        interface.variables_of(side).filter_map(shape).collect()
    };
    let mut inputs: HashMap<_, _> = shapes(consumer, Side::Input).into_iter().collect();
    for (shape, (output, written)) in shapes(producer, Side::Output) {
        let Some((input, read)) = inputs.remove(&shape) else { continue };
        for (stage, variable) in [(&mut *producer, output), (&mut *consumer, input)] {
            stages::shrink(
                &mut stage.module,
                &stage.interface,
                &stage.usage,
                variable,
                written.max(read),
            );
        }
    }
}
