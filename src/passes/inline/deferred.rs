//! Variables that the copier does not make unless it must.
//!
//! Most variables only carry an argument or an intermediate value from one store to a few loads, and
//! would be copied just for `ssa` to delete them. So a placeholder stands for a scalar or vector
//! variable, its stores are remembered, and a load that is sure to see the latest takes its value.
//! Any other use makes the variable after all, with the stores so far.

use crate::grammar::{Effect, Op};
use crate::ir::{Block, Brief, Draft, Editor, Local, Location, Origin, Ref, Traits, View};

#[derive(Default)]
pub struct Deferred {
    /// All variables in the order of their declarations, which a placeholder numbers.
    variables: Vec<Variable>,
    stores: Vec<Store>,
    /// Blocks that dominate the code being copied, each under the one before.
    pub path: Vec<Block>,
}

enum Variable {
    Waiting { declaration: Brief, location: Location, latest_store: Option<u32> },
    Made(Local),
}

#[derive(Clone, Copy)]
struct Store {
    value: Ref,
    location: Location,
    block: Block,
    /// The end of the path when it was met: its place there, and the block.
    under: (u32, Block),
    earlier: Option<u32>,
}

/// Where an instruction is being copied to.
#[derive(Clone, Copy)]
pub struct Position {
    pub block: Block,
    /// The place on the path of the innermost loop's header. Whatever was stored before that may be
    /// overwritten on the way round, by a store that is yet to be met.
    pub loop_start: u32,
}

impl Deferred {
    pub fn with_capacity(variables: usize) -> Self {
        let (stores, path) = (Vec::with_capacity(variables), Vec::with_capacity(16));
        Self { variables: Vec::with_capacity(variables), stores, path }
    }

    /// A placeholder for an uninitialized variable, if it is of a kind that can wait.
    #[inline]
    pub fn defer(&mut self, ed: &Editor, declaration: Brief, location: Location) -> Option<Ref> {
        let held = ed.pointee(declaration.head.ty);
        let is_volatile = declaration.head.is_decorated
            && ed.decoration_sets().traits(declaration.decorations).contains(Traits::VOLATILE);
        ((ed.is_scalar(held) || ed.is_vector(held)) && !is_volatile).then(|| {
            self.variables.push(Variable::Waiting { declaration, location, latest_store: None });
            Ref::placeholder(self.variables.len() - 1)
        })
    }

    pub fn add_made(&mut self, variable: Local) {
        self.variables.push(Variable::Made(variable));
    }

    /// What stands for a load or store through a placeholder, if it need not be copied.
    #[inline]
    pub fn absorb(
        &mut self,
        ed: &Editor,
        access: &Brief,
        at: Position,
        location: Location,
    ) -> Option<Ref> {
        let [pointer, value, ..] = access.args.padded;
        let Variable::Waiting { latest_store, .. } =
            &mut self.variables[pointer.placeholder_number()?]
        else {
            return None;
        };
        let latest = latest_store.map(|index| self.stores[index as usize]);
        match (access.head.op, access.head.effect, access.args.len) {
            (Op::Load, Effect::Reads, 1) => {
                let Store { value, block, under: (place, under), .. } = latest?;
                let is_seen = (block == at.block)
                    | ((place >= at.loop_start) & (self.path.get(place as usize) == Some(&under)));
                let is_marked = access.head.is_decorated
                    && ed
                        .decoration_sets()
                        .traits(access.decorations)
                        .contains(Traits::NON_UNIFORM);
                (is_seen && !is_marked).then_some(value)
            }
            (Op::Store, Effect::Writes, 2) if value.is_value() => {
                let overwritten = latest.filter(|latest| latest.block == at.block);
                let earlier = overwritten.map_or(*latest_store, |store| store.earlier);
                let under = (self.path.len().checked_sub(1)? as u32, *self.path.last()?);
                *latest_store = Some(self.stores.len() as u32);
                self.stores.push(Store { value, location, block: at.block, under, earlier });
                Some(Ref::NONE)
            }
            _ => None,
        }
    }

    /// The variable that a placeholder stands for. Any other operand is itself.
    #[inline(always)]
    pub fn settle(&mut self, ed: &mut Editor, operand: Ref) -> Ref {
        operand.placeholder_number().map_or(operand, |number| self.make(ed, number).into())
    }

    #[inline(never)]
    fn make(&mut self, ed: &mut Editor, number: usize) -> Local {
        let (variable, mut next) = match self.variables[number] {
            Variable::Made(variable) => return variable,
            Variable::Waiting { ref declaration, location, latest_store } => {
                let variable = ed.add_brief(Block::ENTRY, declaration);
                ed.set_location(variable, location);
                (variable, latest_store)
            }
        };
        // No load has been copied, so a store can go anywhere in the rest of its block.
        while let Some(index) = next {
            let Store { value, location, block, earlier, .. } = self.stores[index as usize];
            let (args, last) = ([variable.into(), value], ed.terminator(block));
            let store =
                ed.append(block, Draft::untyped(Op::Store, &args), Origin { id: 0, location });
            if ed.local_head(last).effect == Effect::Terminator {
                ed.move_before(store, last);
            }
            next = earlier;
        }
        self.variables[number] = Variable::Made(variable);
        variable
    }

    /// Lists the variables as they were declared, so that a note which made one early changes nothing.
    pub fn finish(self, ed: &mut Editor) {
        ed.reorder_variables(self.variables.into_iter().filter_map(|variable| match variable {
            Variable::Made(variable) => Some(variable),
            Variable::Waiting { .. } => None,
        }));
    }
}
