//! Puts a function's debug instructions in order for writing.
//!
//! Passes leave debug instructions that name deleted values, declarations of what is no variable,
//! and repeats. A value that does not reach its debug instruction becomes undef, which a debugger
//! shows as optimized out.

use smallvec::SmallVec;

use super::{EXPRESSION, SUBJECT, VARIABLE, binds_variable, dereference};
use crate::analysis::Dominators;
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Class, Effect, debug};
use crate::hash::HashMap;
use crate::ir::{Block, Draft, Editor, Intern, Local, Ref, Table, View};
use crate::passes::Context;

/// Adds to `released` the globals that removed debug instructions named.
pub fn settle(ed: &mut Editor, cx: &Context, released: &mut Vec<Ref>) {
    if !ed.has_debug_insts() {
        return;
    }
    let mut walk = Walk {
        dominators: &cx.dominators(ed).snapshot(),
        is_passed: ed.local_table(false),
        histories: HashMap::default(),
        undefined: Vec::new(),
        released,
    };
    for local in ed.parameters().iter().copied().chain(ed.variables()) {
        walk.is_passed[local] = true;
    }
    for block in ed.output_order().into_owned() {
        let mut cursor = ed.cursor_with_debug(block);
        let mut latest_code = None;
        while let Some(inst) = cursor.next(ed) {
            walk.is_passed[inst] = true;
            if ed.local_head(inst).effect == Effect::Debug {
                walk.visit(ed, inst, Position { block, latest_code });
            } else {
                latest_code = Some(inst);
            }
        }
    }
    walk.finish(ed);
}

/// A source variable, and the inlined call that this copy of it belongs to.
type Instance = (Ref, Ref);

#[derive(Clone, Copy, PartialEq)]
struct Position {
    block: Block,
    latest_code: Option<Local>,
}

#[derive(Default)]
struct History {
    latest: Option<(Local, Position)>,
    is_ever_known: bool,
}

struct Walk<'a> {
    dominators: &'a Dominators,
    is_passed: Table<Local, bool>,
    histories: HashMap<Instance, History>,
    undefined: Vec<(Local, Instance)>,
    released: &'a mut Vec<Ref>,
}

impl Walk<'_> {
    fn visit(&mut self, ed: &mut Editor, debug_inst: Local, position: Position) {
        let reaches = |value: Ref| match value.local() {
            Some(local) => {
                let home = ed.block_of(local).filter(|_| self.is_passed[local]);
                home.is_some_and(|home| self.dominators.dominates(home, position.block))
            }
            None => ed.is_live(value),
        };
        let it = ed.local(debug_inst);
        let (binds, is_value) = (binds_variable(it), it.debug_kind() == Some(debug::VALUE));
        let mut others = it.args().iter().enumerate().filter(|&(at, _)| !binds || at != SUBJECT);
        if !others.all(|(_, &arg)| reaches(arg)) {
            return self.lose_operand(ed, debug_inst, position, binds && is_value);
        }
        if !binds {
            // A function's definition belongs in its first block, which a pass may have split.
            if it.debug_kind() == Some(debug::FUNCTION_DEFINITION) && position.block != Block::ENTRY
            {
                let end = ed.terminator(Block::ENTRY);
                ed.move_before(debug_inst, end);
            }
            return;
        }
        let is_known = reaches(it.arg(SUBJECT)) && !ed.is_undef(it.arg(SUBJECT));
        if is_value || (is_known && make_declaration_valid(ed, debug_inst)) {
            self.record(ed, debug_inst, position, is_known);
        } else {
            self.remove(ed, debug_inst);
        }
    }

    /// A value with a lost index has changed some part of its variable, so all of it is unknown.
    fn lose_operand(
        &mut self,
        ed: &mut Editor,
        debug_inst: Local,
        position: Position,
        is_value: bool,
    ) {
        let (import, variable) = (ed.arg(debug_inst, 0), ed.arg(debug_inst, VARIABLE));
        let unindexed = [import, variable, Ref::NONE, ed.arg(debug_inst, EXPRESSION)];
        if is_value && [variable, unindexed[EXPRESSION]].iter().all(|&arg| ed.is_live(arg)) {
            self.released.extend(ed.args(debug_inst));
            ed.set_args(debug_inst, &unindexed);
            self.record(ed, debug_inst, position, false);
        } else {
            self.remove(ed, debug_inst);
        }
    }

    /// Drops a value that repeats the one before it, or that the next one hides at once.
    fn record(&mut self, ed: &mut Editor, debug_inst: Local, position: Position, is_known: bool) {
        let instance = (ed.arg(debug_inst, VARIABLE), ed.arg(ed.location(debug_inst).scope, 2));
        if !is_known {
            self.released.push(ed.arg(debug_inst, SUBJECT));
            ed.set_arg(debug_inst, SUBJECT, Ref::NONE);
            self.undefined.push((debug_inst, instance));
        }
        let history = self.histories.entry(instance).or_default();
        history.is_ever_known |= is_known;
        let Some((earlier, there)) = history.latest.replace((debug_inst, position)) else { return };
        let (old, new) = (ed.local(earlier), ed.local(debug_inst));
        let is_same_part = there.block == position.block
            && [old, new].iter().all(|it| it.debug_kind() == Some(debug::VALUE))
            && old.args()[EXPRESSION..] == new.args()[EXPRESSION..];
        if is_same_part && old.arg(SUBJECT) == new.arg(SUBJECT) {
            history.latest = Some((earlier, there));
            self.remove(ed, debug_inst);
        } else if is_same_part && there == position && is_known {
            self.remove(ed, earlier);
        }
    }

    fn remove(&mut self, ed: &mut Editor, debug_inst: Local) {
        // What this function has only just asked for is not yet the module's.
        let named = ed.args(debug_inst).iter().copied().chain(ed.location(debug_inst).parts());
        self.released.extend(named.filter(|&named| ed.globals().is_live(named)));
        ed.remove(debug_inst);
    }

    /// A variable that never has a value need not be told that it has none.
    fn finish(mut self, ed: &mut Editor) {
        let mut undef = None;
        for (debug_inst, instance) in std::mem::take(&mut self.undefined) {
            if !ed.is_live(debug_inst) {
                continue;
            } else if self.histories[&instance].is_ever_known {
                let undef = *undef.get_or_insert_with(|| {
                    let ty = ed.int_type(32, false);
                    ed.undef(ty)
                });
                ed.set_arg(debug_inst, SUBJECT, undef);
            } else {
                self.remove(ed, debug_inst);
            }
        }
    }
}

/// Only a variable or a parameter can be declared, but inlining puts any argument in a parameter's
/// place. The debug instruction then gives that value, or what that pointer leads to. False if it
/// cannot.
fn make_declaration_valid(ed: &mut Editor, debug_inst: Local) -> bool {
    let subject = ed.arg(debug_inst, SUBJECT);
    if matches!(ed.op(subject).class(), Class::Variable | Class::Parameter) {
        return true;
    }
    let mut args = SmallVec::<[Ref; 8]>::from_slice(ed.args(debug_inst));
    let is_plain = ed.args(args[EXPRESSION]).len() == 1;
    match ed.storage_class(ed.type_of(subject)) {
        None => {}
        // The variable may be this address, or what is there.
        Some(StorageClass::PhysicalStorageBuffer) => return false,
        Some(_) if is_plain => args[EXPRESSION] = dereference(ed, debug_inst),
        Some(_) => return false,
    }
    let (set, ty) = (ed.inst(debug_inst).set, ed.type_of(debug_inst));
    ed.rewrite(debug_inst, Draft::extended(set, ty, &args, &[debug::VALUE]));
    true
}
