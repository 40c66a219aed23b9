//! Copies a function into a new body, and its callees into the places of their calls.
//!
//! This is the one place that sees two functions at once. The source is read-only, and each of its
//! references goes through the frame's tables before it reaches the editor.

use smallvec::SmallVec;

use super::Reach;
use super::deferred::{Deferred, Position};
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
    Survey { graph, summaries, defers_variables }: &Survey,
    index: usize,
    reach: Reach,
    room: &mut usize,
) -> Outcome {
    const LARGE: usize = 1 << 14;
    let mut frame = Frame::new(&module.functions[index], None, Setting::default());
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
        deferred: Deferred::with_capacity(summaries[index].size.min(LARGE) / 8),
        defers_variables: *defers_variables,
    };
    copier.deferred.path.push(entry);
    copier.body(&mut frame, index, entry);
    copier.deferred.finish(copier.ed);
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
    /// That of the call, in the function that is being built.
    setting: Setting,
    /// Whether any copy can get a location.
    is_located: bool,
}

impl<'m> Frame<'m> {
    fn new(source: &'m Function, call: Option<CallSite>, setting: Setting) -> Self {
        let (values, blocks) = (source.empty_renaming(), source.block_table([Block::ENTRY; 2]));
        let is_located = source.has_locations() || call.as_ref().is_some_and(CallSite::is_located);
        Self { source, values, blocks, call, setting, is_located }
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
    fn location(&mut self, ed: &mut Editor, inst: Local) -> Location {
        if self.is_located { self.origin(ed, inst).location } else { Location::NONE }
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
    deferred: Deferred,
    defers_variables: bool,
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
            let (mut current, setting) = (frame.blocks[block][0], setting.within(frame.setting));
            if block != Block::ENTRY {
                self.deferred.path.truncate(setting.depth as usize);
                self.deferred.path.push(current);
            }
            for inst in source.insts_with_notes(block) {
                let head = source.local_head(inst);
                let is_routine = match head.effect {
                    Effect::Note => source.local(inst).literals() != [debug::FUNCTION_DEFINITION],
                    effect => effect <= Effect::Writes && head.op != Op::Phi,
                };
                let position = Position { block: current, loop_start: setting.loop_start };
                if is_routine && self.copy_brief(frame, inst, position) {
                    continue;
                }
                match head.op {
                    Op::FunctionCall => current = self.call(frame, inst, current, setting),
                    op if op.is_return() && frame.call.is_some() => {
                        exit = Some((current, self.operand(frame, source.local(inst).arg(0))))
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
            for (value, from) in source.incoming(phi) {
                let value = self.operand(frame, value);
                self.args.extend([value, frame.blocks[from][1].into()]);
            }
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
            if self.defers_variables
                && it.op == Op::Variable
                && let Some(brief) = frame.source.brief(variable).filter(|it| it.args.len == 0)
                && let location = frame.location(self.ed, variable)
                && let Some(placeholder) = self.deferred.defer(self.ed, brief, location)
            {
                frame.values.set(variable, placeholder);
                continue;
            }
            let origin = frame.origin(self.ed, variable);
            let args: SmallVec<[Ref; 2]> =
                it.args().iter().map(|&arg| self.operand(frame, arg)).collect();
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
            self.deferred.add_made(copy);
            frame.values.set(variable, copy);
        }
    }

    #[inline(always)]
    fn operand(&mut self, frame: &Frame, arg: Ref) -> Ref {
        self.deferred.settle(self.ed, frame.map(arg), false)
    }

    /// Copies an instruction that names only values, if it has few operands.
    #[inline(always)]
    fn copy_brief(&mut self, frame: &mut Frame<'m>, inst: Local, at: Position) -> bool {
        let Some(mut brief) = frame.source.brief(inst) else { return false };
        brief.args = brief.args.map(|arg| frame.values.of(arg));
        let location = frame.location(self.ed, inst);
        if brief.args.count(|arg| arg.placeholder_number().is_some()) > 0 {
            if let Some(value) = self.deferred.absorb(self.ed, &brief, at, location) {
                frame.values.set(inst, value);
                return true;
            }
            let is_note = brief.head.effect == Effect::Note;
            brief.args = brief.args.map(|arg| self.deferred.settle(self.ed, arg, is_note));
        }
        let copy = self.ed.add_brief(at.block, &brief);
        frame.values.set(inst, copy);
        if frame.is_located {
            self.ed.set_location(copy, location);
        }
        true
    }

    #[inline(never)]
    fn copy(&mut self, frame: &mut Frame<'m>, inst: Local, into: Block) {
        let it = frame.source.local(inst);
        self.args.clear();
        for &arg in it.args() {
            self.args.push(self.deferred.settle(
                self.ed,
                frame.map(arg),
                it.effect == Effect::Note,
            ));
        }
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
        let it = frame.source.local(call);
        let callee = self.graph.index_of(it.arg(0)).filter(|&index| {
            let callee @ &Summary { is_inlinable, can_abort, .. } = &self.summaries[index];
            // The outermost call pays for all that is under it.
            let fits = frame.call.is_some() || callee.cost(self.reach) <= *self.room;
            self.outcome.ran_out_of_room |= is_inlinable && !fits;
            let waits =
                self.reach == Reach::OneStage && frame.call.is_some() && callee.waits(setting);
            is_inlinable && fits && !waits && !(can_abort && setting.in_continue)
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
            Frame::new(&self.module.functions[index], Some(CallSite::at(location)), setting);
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
        self.deferred.path.truncate(setting.depth as usize + 1);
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
        let args = [self.deferred.settle(self.ed, value, false)];
        let ty = self.ed.type_of(args[0]);
        self.ed
            .append(
                block,
                Draft::new(Op::CopyObject, ty, &args).decorated(decorations),
                Origin { id: 0, location },
            )
            .into()
    }
}
