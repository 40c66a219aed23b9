//! Copies a function into a new body, and its callees into the places of their calls.
//!
//! This is the one place that sees two functions at once. The source is read-only, and each of its
//! references goes through the frame's tables before it reaches the editor.

use smallvec::SmallVec;

use super::Reach;
use super::deferred::{Deferred, Position};
use super::scopes::CallSite;
use super::survey::{Summary, Surroundings, Survey};
use crate::analysis::CallGraph;
use crate::grammar::{Effect, Op, debug};
use crate::ir::{
    Block, Cursor, Decorations, Draft, Editor, FastPaths, Function, Intern, Local, Location,
    Module, Origin, Ref, Renaming, Table, Traits, View,
};
use crate::passes::Rewrites;

#[derive(Default)]
pub struct Outcome {
    pub inlined_any: bool,
    /// The functions that the new body still calls or names.
    pub still_named: Vec<usize>,
}

pub fn copy_with_callees(
    ed: &mut Editor,
    module: &Module,
    Survey { graph, summaries, defers_variables, fast_paths, .. }: &Survey,
    index: usize,
    reach: Reach,
    rewrites: Rewrites,
) -> Outcome {
    const LARGE: usize = 1 << 14;
    let (source, summary) = (&module.functions[index], &summaries[index]);
    let mut frame = Frame::new(source, summary, None, Surroundings::default(), Tables::default());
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
        rewrites,
        outcome: Outcome::default(),
        args: Vec::new(),
        spare_tables: Vec::new(),
        deferred: Deferred::with_capacity(summaries[index].whole.size.min(LARGE) / 8),
        defers_variables: *defers_variables,
        fast_paths: *fast_paths,
    };
    copier.deferred.path.push(entry);
    copier.begin(&mut frame, entry);
    copier.run(frame);
    copier.deferred.finish(copier.ed);
    copier.outcome
}

/// A frame's `values` and `blocks`.
type Tables = (Renaming<Local>, Table<Block, [Block; 2]>);

/// One copy of one function.
struct Frame<'m> {
    source: &'m Function,
    summary: &'m Summary,
    values: Renaming<Local>,
    /// The first and the last of the blocks that each block has become.
    blocks: Table<Block, [Block; 2]>,
    /// `None` for the function that is being built.
    call: Option<CallSite>,
    /// The surroundings of the call, in the function that is being built.
    surroundings: Surroundings,
    /// Whether any copy can get a location.
    is_located: bool,
    /// How far the copy has got: the place in the summary's blocks, what comes next in that block,
    /// and the block that it goes to.
    place: usize,
    cursor: Cursor,
    current: Block,
    /// The phis so far, which get their operands in the end.
    phis: SmallVec<[Local; 8]>,
    /// For a callee that returns, the block where it does, which is left open, and the value.
    exit: Option<(Block, Ref)>,
}

impl<'m> Frame<'m> {
    fn new(
        source: &'m Function,
        summary: &'m Summary,
        call: Option<CallSite>,
        surroundings: Surroundings,
        (mut values, mut blocks): Tables,
    ) -> Self {
        source.reset_tables(&mut values, &mut blocks, [Block::ENTRY; 2]);
        let is_located = source.has_locations() || call.as_ref().is_some_and(CallSite::is_located);
        Self {
            source,
            summary,
            values,
            blocks,
            call,
            surroundings,
            is_located,
            place: 0,
            cursor: source.cursor_with_debug(Block::ENTRY),
            current: Block::ENTRY,
            phis: SmallVec::new(),
            exit: None,
        }
    }

    /// Returns the surroundings of the block being copied, in the function that is being built.
    fn current_surroundings(&self) -> Surroundings {
        self.summary.blocks[self.place].1.within(self.surroundings)
    }

    #[inline]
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

    #[inline]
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
    rewrites: Rewrites<'a>,
    outcome: Outcome,
    args: Vec<Ref>,
    /// Those of the frames that have ended.
    spare_tables: Vec<Tables>,
    deferred: Deferred,
    defers_variables: bool,
    fast_paths: FastPaths,
}

impl<'m> Copier<'_, '_, 'm> {
    /// Keeps the callers in a list, so that deep calls need no deep stack.
    fn run(&mut self, mut frame: Frame<'m>) {
        let mut callers = Vec::new();
        loop {
            if let Some((call, callee)) = self.copy_to_next_call(&mut frame) {
                let inner = self.enter(&mut frame, call, callee);
                callers.push((std::mem::replace(&mut frame, inner), call));
                continue;
            }
            self.complete_phis(&frame);
            let Some((caller, call)) = callers.pop() else { return };
            let Frame { exit, values, blocks, .. } = std::mem::replace(&mut frame, caller);
            self.spare_tables.push((values, blocks));
            self.resume(&mut frame, call, exit);
        }
    }

    /// Makes the variables and the blocks of a body that starts at the end of `start`.
    fn begin(&mut self, frame: &mut Frame<'m>, start: Block) {
        self.variables(frame, start);
        for &(block, _) in &frame.summary.blocks {
            let is_entry = block == Block::ENTRY;
            let copy =
                if is_entry { start } else { self.ed.add_block(frame.source.label_id(block)) };
            frame.blocks[block] = [copy; 2];
        }
        frame.current = start;
    }

    /// Stops after a call that is to be inlined, and gives it with its callee.
    fn copy_to_next_call(&mut self, frame: &mut Frame<'m>) -> Option<(Local, usize)> {
        let source = frame.source;
        loop {
            let (mut cursor, current, surroundings) =
                (frame.cursor, frame.current, frame.current_surroundings());
            while let Some(inst) = cursor.next(source) {
                let head = source.local_head(inst);
                let position = Position { block: current, loop_start: surroundings.loop_start };
                let may_be_plain = head.effect <= Effect::Writes && head.effect != Effect::Debug;
                if may_be_plain && head.op != Op::Phi && self.copy_plain(frame, inst, position) {
                    continue;
                }
                if head.op == Op::FunctionCall
                    && let Some(callee) = self.callee_to_inline(frame, inst, surroundings)
                {
                    frame.cursor = cursor;
                    return Some((inst, callee));
                }
                match head.op {
                    op if op.is_return() && frame.call.is_some() => {
                        frame.exit = Some((current, self.operand(frame, source.local(inst).arg(0))))
                    }
                    Op::ExtInst
                        if frame.call.is_some()
                            && source.local(inst).debug_kind()
                                == Some(debug::FUNCTION_DEFINITION) => {}
                    op => {
                        self.copy(frame, inst, current);
                        if op == Op::Phi {
                            frame.phis.push(inst);
                        }
                    }
                }
            }
            self.next_block(frame)?;
        }
    }

    /// Ends the block that has been copied, and starts the next if there is one.
    fn next_block(&mut self, frame: &mut Frame<'m>) -> Option<()> {
        let (source, (block, _)) = (frame.source, frame.summary.blocks[frame.place]);
        frame.blocks[block][1] = frame.current;
        if let Some(merge) = source.merge(block) {
            let copy = self.ed.with_parameters(merge, source.merge_parameters(merge));
            self.ed.set_merge(frame.current, Some(copy.map_blocks(|it| frame.blocks[it][0])));
        }
        frame.place += 1;
        let &(next, _) = frame.summary.blocks.get(frame.place)?;
        (frame.cursor, frame.current) = (source.cursor_with_debug(next), frame.blocks[next][0]);
        self.deferred.path.truncate(frame.current_surroundings().depth as usize);
        self.deferred.path.push(frame.current);
        Some(())
    }

    fn complete_phis(&mut self, frame: &Frame<'m>) {
        for &phi in &frame.phis {
            self.args.clear();
            for (value, from) in frame.source.incoming(phi) {
                let value = self.operand(frame, value);
                self.args.extend([value, frame.blocks[from][1].into()]);
            }
            if let Some(copy) = frame.values.of(phi).local() {
                self.ed.set_args(copy, &self.args);
            }
        }
    }

    /// A callee's initializers become stores, since they run at every call.
    fn variables(&mut self, frame: &mut Frame<'m>, start: Block) {
        for variable in frame.source.variables() {
            let it = frame.source.local(variable);
            if self.defers_variables
                && it.op == Op::Variable
                && it.arg_count() == 0
                && let origin = frame.origin(self.ed, variable)
                && let ty = frame.source.local_type(variable)
                && let Some(placeholder) = self.deferred.defer(self.ed, ty, it.decorations, origin)
            {
                frame.values.set(variable, placeholder);
                continue;
            }
            let origin = frame.origin(self.ed, variable);
            let args: SmallVec<[Ref; 2]> =
                it.args().iter().map(|&arg| self.operand(frame, arg)).collect();
            let fixed =
                if frame.call.is_none() { args.len() } else { it.op.initializer_position() };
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

    #[inline]
    fn operand(&mut self, frame: &Frame, arg: Ref) -> Ref {
        self.deferred.settle(self.ed, frame.map(arg), false)
    }

    /// Leaves out an access to a deferred variable, or copies an instruction by the fast path.
    /// Returns false if it has done neither.
    #[inline]
    fn copy_plain(&mut self, frame: &mut Frame<'m>, inst: Local, at: Position) -> bool {
        let location = frame.location(self.ed, inst);
        if frame.source.local_head(inst).effect >= Effect::Reads
            && let it = frame.source.local(inst)
            && let [pointer, value, _] = it.first_args()
            && let Some(variable) = frame.values.of(pointer).placeholder_number()
        {
            let access = (variable, it, frame.values.of(value));
            let value = self.deferred.absorb(self.ed, access, at, location);
            return value.map(|value| frame.values.set(inst, value)).is_some();
        }
        if self.fast_paths == FastPaths::Off {
            return false;
        }
        let Some(copy) = self.ed.try_append_from(at.block, frame.source, inst, &frame.values)
        else {
            return false;
        };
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
                it.effect == Effect::Debug,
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

    fn callee_to_inline(
        &self,
        frame: &Frame<'m>,
        call: Local,
        surroundings: Surroundings,
    ) -> Option<usize> {
        self.graph.index_of(frame.source.local(call).arg(0)).filter(|&index| {
            let callee = &self.summaries[index];
            let waits =
                self.reach == Reach::OneStage && frame.call.is_some() && callee.waits(surroundings);
            let is_kept = frame.summary.kept_calls.binary_search(&call).is_ok();
            let is_barred = is_kept || callee.would_abort_in_continue(surroundings);
            callee.is_inlinable && !waits && !is_barred && self.rewrites.allow(None)
        })
    }

    /// Starts the copy of a callee.
    fn enter(&mut self, frame: &mut Frame<'m>, call: Local, callee: usize) -> Frame<'m> {
        self.outcome.inlined_any = true;
        let location = frame.origin(self.ed, call).location;
        let (source, summary) = (&self.module.functions[callee], &self.summaries[callee]);
        let (site, tables) = (CallSite::at(location), self.spare_tables.pop().unwrap_or_default());
        let mut inner =
            Frame::new(source, summary, Some(site), frame.current_surroundings(), tables);
        let arguments = &frame.source.local(call).args()[1..];
        for (&parameter, &argument) in source.parameters().iter().zip(arguments) {
            let traits = self.ed.decoration_sets().traits(source.local(parameter).decorations);
            let value = self.keeping_non_uniform(frame, frame.map(argument), traits, call);
            inner.values.set(parameter, value);
        }
        self.begin(&mut inner, frame.current);
        inner
    }

    /// Lets the caller go on where its callee has returned.
    fn resume(&mut self, frame: &mut Frame<'m>, call: Local, exit: Option<(Block, Ref)>) {
        let (next, value) = exit.unwrap_or_else(|| {
            let ty = frame.source.local_type(call);
            let value = if self.ed.op(ty) == Op::TypeVoid { Ref::NONE } else { self.ed.undef(ty) };
            (self.ed.add_block(0), value)
        });
        frame.current = next;
        self.deferred.path.truncate(frame.current_surroundings().depth as usize + 1);
        let it = frame.source.local(call);
        let traits = self.ed.decoration_sets().traits(it.decorations) | self.ed.traits(it.arg(0));
        let value = self.keeping_non_uniform(frame, value, traits, call);
        frame.values.set(call, value);
    }

    /// Returns the value to use for a parameter or a result, keeping `NonUniform` if the traits
    /// have it.
    #[inline]
    fn keeping_non_uniform(
        &mut self,
        frame: &mut Frame<'m>,
        value: Ref,
        traits: Traits,
        call: Local,
    ) -> Ref {
        if value.is_none() || !traits.contains(Traits::NON_UNIFORM) {
            return value;
        }
        let args = [self.deferred.settle(self.ed, value, false)];
        let copy = Draft::new(Op::CopyObject, self.ed.type_of(args[0]), &args);
        let origin = Origin { id: 0, ..frame.origin(self.ed, call) };
        self.ed.append(frame.current, copy.decorated(Decorations::marks(traits)), origin).into()
    }
}
