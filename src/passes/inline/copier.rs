//! Copies a function into a new body, and its callees into the places of their calls.
//!
//! This is the one place that sees two functions at once. The source is read-only, and each of its
//! references goes through the frame's tables before it reaches the editor.

use smallvec::SmallVec;

use super::Reach;
use super::scopes::CallSite;
use super::survey::{Setting, Summary, Survey};
use crate::analysis::CallGraph;
use crate::grammar::{Effect, Op, debug};
use crate::ir::{
    Block, Decorations, Draft, Editor, Function, Intern, Local, Location, Module, Origin, Ref,
    Renaming, Table, Traits, View,
};

#[derive(Default)]
pub struct Outcome {
    pub inlined_any: bool,
    pub ran_out_of_room: bool,
    /// The functions that the new body still calls or names.
    pub still_named: Vec<usize>,
}

pub fn copy_with_callees(
    ed: &mut Editor,
    module: &Module,
    Survey { graph, summaries }: &Survey,
    index: usize,
    reach: Reach,
    room: &mut usize,
) -> Outcome {
    let mut frame = Frame::new(&module.functions[index], None, false);
    for &parameter in frame.source.parameters() {
        let copy = ed.add_parameter(frame.draft(parameter, &[]), frame.source.origin(parameter));
        frame.values.set(parameter, copy);
    }
    let entry = ed.add_block(frame.source.label_id(Block::ENTRY));
    let mut copier = Copier {
        ed,
        module,
        graph,
        summaries,
        reach,
        room,
        outcome: Outcome::default(),
        args: Vec::new(),
    };
    copier.body(&mut frame, index, entry);
    copier.outcome
}

/// One copy of one function.
struct Frame<'m> {
    source: &'m Function,
    values: Renaming<Local>,
    /// The first and the last of the blocks that each block has become.
    blocks: Table<Block, [Block; 2]>,
    /// `None` for the function that is being built.
    call: Option<CallSite>,
    in_continue: bool,
    /// Whether any copy can get a location.
    is_located: bool,
}

impl<'m> Frame<'m> {
    fn new(source: &'m Function, call: Option<CallSite>, in_continue: bool) -> Self {
        let (values, blocks) = (source.empty_renaming(), source.block_table([Block::ENTRY; 2]));
        let is_located = source.has_locations() || call.as_ref().is_some_and(CallSite::is_located);
        Self { source, values, blocks, call, in_continue, is_located }
    }

    #[inline(always)]
    fn map(&self, arg: Ref) -> Ref {
        arg.block().map_or(self.values.of(arg), |block| self.blocks[block][0].into())
    }

    #[inline]
    fn draft<'a>(&self, inst: Local, args: &'a [Ref]) -> Draft<'a>
    where
        'm: 'a,
    {
        Draft { args, ..self.source.local(inst).draft(self.source.local_type(inst)) }
    }

    #[inline(always)]
    fn origin(&mut self, ed: &mut Editor, inst: Local) -> Origin {
        let origin = self.source.origin(inst);
        match &mut self.call {
            Some(call) => Origin { location: call.relocate(ed, origin.location), ..origin },
            None => origin,
        }
    }
}

struct Copier<'a, 'e, 'm> {
    ed: &'a mut Editor<'e>,
    module: &'m Module,
    graph: &'m CallGraph,
    summaries: &'m [Summary],
    reach: Reach,
    room: &'a mut usize,
    outcome: Outcome,
    args: Vec<Ref>,
}

impl<'m> Copier<'_, '_, 'm> {
    /// Copies a body, starting at the end of `start`. For a callee that returns, gives the block
    /// where it does, which is left open, and the value.
    fn body(&mut self, frame: &mut Frame<'m>, index: usize, start: Block) -> Option<(Block, Ref)> {
        let (source, blocks) = (frame.source, &self.summaries[index].blocks);
        self.variables(frame, start);
        for &(block, _) in blocks {
            let copy = if block == Block::ENTRY {
                start
            } else {
                self.ed.add_block(source.label_id(block))
            };
            frame.blocks[block] = [copy; 2];
        }
        let mut exit = None;
        let mut phis = SmallVec::<[Local; 8]>::new();
        for &(block, setting) in blocks {
            let mut current = frame.blocks[block][0];
            for inst in source.insts_with_notes(block) {
                let head = source.local_head(inst);
                let is_routine = match head.effect {
                    Effect::Note => source.local(inst).literals() != [debug::FUNCTION_DEFINITION],
                    effect => effect <= Effect::Writes && head.op != Op::Phi,
                };
                if is_routine && self.copy_brief(frame, inst, current) {
                    continue;
                }
                match head.op {
                    Op::FunctionCall => current = self.call(frame, inst, current, setting),
                    op if op.is_return() && frame.call.is_some() => {
                        exit = Some((current, frame.map(source.local(inst).arg(0))))
                    }
                    Op::ExtInst
                        if frame.call.is_some()
                            && source.local(inst).debug_kind()
                                == Some(debug::FUNCTION_DEFINITION) => {}
                    op => {
                        self.copy(frame, inst, current);
                        if op == Op::Phi {
                            phis.push(inst);
                        }
                    }
                }
            }
            frame.blocks[block][1] = current;
            if let Some(merge) = source.merge(block) {
                let copy = self.ed.with_parameters(merge, source.merge_parameters(merge));
                self.ed.set_merge(current, Some(copy.map_blocks(|named| frame.blocks[named][0])));
            }
        }
        for phi in phis {
            self.args.clear();
            self.args.extend(
                source
                    .incoming(phi)
                    .flat_map(|(value, from)| [frame.map(value), frame.blocks[from][1].into()]),
            );
            frame
                .values
                .of(phi)
                .local()
                .into_iter()
                .for_each(|copy| self.ed.set_args(copy, &self.args));
        }
        exit
    }

    /// A callee's initializers become stores, since they run at every call.
    fn variables(&mut self, frame: &mut Frame<'m>, start: Block) {
        for variable in frame.source.variables() {
            let it = frame.source.local(variable);
            if it.op == Op::Variable
                && it.args().is_empty()
                && self.copy_brief(frame, variable, start)
            {
                continue;
            }
            let origin = frame.origin(self.ed, variable);
            let args: SmallVec<[Ref; 2]> = it.args().iter().map(|&arg| frame.map(arg)).collect();
            let fixed = if frame.call.is_none() {
                args.len()
            } else {
                usize::from(it.op == Op::UntypedVariableKHR)
            };
            let (kept, initializer) = args.split_at(fixed.min(args.len()));
            let copy = self.ed.add_variable(frame.draft(variable, kept), origin);
            if let &[initializer] = initializer {
                let origin = Origin { id: 0, ..origin };
                self.ed.append(
                    start,
                    Draft::untyped(Op::Store, &[copy.into(), initializer]),
                    origin,
                );
            }
            frame.values.set(variable, copy);
        }
    }

    /// Copies an instruction that names only values, if it has few operands.
    #[inline(always)]
    fn copy_brief(&mut self, frame: &mut Frame<'m>, inst: Local, into: Block) -> bool {
        let Some(mut brief) = frame.source.brief(inst) else { return false };
        brief.args = brief.args.map(|arg| frame.values.of(arg));
        let copy = self.ed.add_brief(into, &brief);
        frame.values.set(inst, copy);
        if frame.is_located {
            let location = frame.origin(self.ed, inst).location;
            self.ed.set_location(copy, location);
        }
        true
    }

    #[inline(never)]
    fn copy(&mut self, frame: &mut Frame<'m>, inst: Local, into: Block) {
        let it = frame.source.local(inst);
        self.args.clear();
        it.args().iter().for_each(|&arg| self.args.push(frame.map(arg)));
        if matches!(it.effect, Effect::Anything | Effect::Reports) {
            self.outcome
                .still_named
                .extend(it.args().iter().filter_map(|&arg| self.graph.index_of(arg)));
        }
        let origin = frame.origin(self.ed, inst);
        let draft = Draft { args: &self.args, ..it.draft(frame.source.local_type(inst)) };
        frame.values.set(inst, self.ed.append(into, draft, origin));
    }

    /// Gives the block in which the caller goes on.
    #[inline(never)]
    fn call(
        &mut self,
        frame: &mut Frame<'m>,
        call: Local,
        current: Block,
        setting: Setting,
    ) -> Block {
        let in_continue = frame.in_continue || setting.in_continue;
        let it = frame.source.local(call);
        let callee = self.graph.index_of(it.arg(0)).filter(|&index| {
            let callee @ &Summary { is_inlinable, can_abort, .. } = &self.summaries[index];
            // The outermost call pays for all that is under it.
            let fits = frame.call.is_some() || callee.cost(self.reach) <= *self.room;
            self.outcome.ran_out_of_room |= is_inlinable && !fits;
            let waits =
                self.reach == Reach::OneStage && frame.call.is_some() && callee.waits(setting);
            is_inlinable && fits && !waits && !(can_abort && in_continue)
        });
        let Some(index) = callee else {
            self.copy(frame, call, current);
            return current;
        };
        if frame.call.is_none() {
            *self.room -= self.summaries[index].cost(self.reach);
        }
        self.outcome.inlined_any = true;

        let location = frame.origin(self.ed, call).location;
        let mut inner =
            Frame::new(&self.module.functions[index], Some(CallSite::at(location)), in_continue);
        for (&parameter, &argument) in inner.source.parameters().iter().zip(&it.args()[1..]) {
            let decorations = inner.source.local(parameter).decorations;
            let value =
                self.keeping_non_uniform(frame.map(argument), decorations, current, location);
            inner.values.set(parameter, value);
        }
        let (next, value) = self.body(&mut inner, index, current).unwrap_or_else(|| {
            let ty = frame.source.local_type(call);
            (
                self.ed.add_block(0),
                if self.ed.op(ty) == Op::TypeVoid { Ref::NONE } else { self.ed.undef(ty) },
            )
        });
        frame.values.set(call, self.keeping_non_uniform(value, it.decorations, next, location));
        next
    }

    #[inline]
    fn keeping_non_uniform(
        &mut self,
        value: Ref,
        decorations: Decorations,
        block: Block,
        location: Location,
    ) -> Ref {
        if value.is_none()
            || !self.ed.decoration_sets().traits(decorations).contains(Traits::NON_UNIFORM)
        {
            return value;
        }
        let (args, ty) = ([value], self.ed.type_of(value));
        self.ed
            .append(
                block,
                Draft::new(Op::CopyObject, ty, &args).decorated(decorations),
                Origin { id: 0, location },
            )
            .into()
    }
}
