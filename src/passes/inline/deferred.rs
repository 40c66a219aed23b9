//! Variables that the copier does not make unless it must.
//!
//! Most variables only carry an argument or an intermediate value from one store to a few loads, and
//! would be copied just for `ssa` to delete them. So a placeholder stands for a scalar or vector
//! variable, its stores are held back, and a load that is sure to see the latest takes its value.
//! Any other use makes the variable after all, and in the end its stores go where they were met.
//!
//! This saves 6.8% of the CPU instructions of `-O` on the workloads, as callgrind counts them.

use crate::grammar::spirv::StorageClass;
use crate::grammar::{Effect, Op};
use crate::ir::{Block, Decorations, Draft, Editor, Gap, Inst, Local, Location, Origin, Ref};
use crate::ir::{Traits, Type, View};

#[derive(Default)]
pub struct Deferred {
    /// All variables in the order of their declarations, which a placeholder numbers.
    variables: Vec<Variable>,
    stores: Vec<Store>,
    /// Blocks that dominate the code being copied, each under the one before.
    pub path: Vec<Block>,
}

enum Variable {
    /// No code has named the variable. It may have been made for a debug instruction, but that must
    /// not affect the code.
    Hidden {
        ty: Type,
        decorations: Decorations,
        origin: Origin,
        made: Option<Local>,
        content: Option<Content>,
    },
    Exposed(Local),
}

/// What the latest store left in a variable.
#[derive(Clone, Copy)]
struct Content {
    value: Ref,
    block: Block,
    /// The end of the path at the store: its place there, and the block.
    under: (u32, Block),
    write_revision: u64,
}

struct Store {
    variable: u32,
    value: Ref,
    location: Location,
    gap: Gap,
}

/// Where an instruction is being copied to.
#[derive(Clone, Copy)]
pub struct Position {
    pub block: Block,
    /// The place on the path of the innermost loop's header, or zero outside loops.
    pub loop_start: u32,
}

impl Variable {
    fn made(&self) -> Option<Local> {
        match *self {
            Self::Hidden { made, .. } => made,
            Self::Exposed(variable) => Some(variable),
        }
    }
}

impl Content {
    /// Whether a load at this position is sure to see the content. In a loop, code that is not yet
    /// copied runs before the next trip. It may store to the variable, or hand its address to a
    /// write that has been copied already.
    #[inline]
    fn is_seen(self, ed: &Editor, path: &[Block], at: Position) -> bool {
        let (place, under) = self.under;
        let is_on_every_trip = (self.block == at.block)
            | ((place >= at.loop_start) & (path.get(place as usize) == Some(&under)));
        is_on_every_trip & ((at.loop_start == 0) | (self.write_revision == ed.write_revision()))
    }
}

impl Deferred {
    pub fn with_capacity(variables: usize) -> Self {
        let (stores, path) = (Vec::with_capacity(variables), Vec::with_capacity(16));
        Self { variables: Vec::with_capacity(variables), stores, path }
    }

    /// A placeholder for an uninitialized variable, if it is of a kind that can wait.
    #[inline]
    pub fn defer(
        &mut self,
        ed: &Editor,
        ty: Type,
        decorations: Decorations,
        origin: Origin,
    ) -> Option<Ref> {
        let held = ed.pointee(ty);
        let is_plain = !has_trait(ed, decorations, Traits::VOLATILE | Traits::COHERENT);
        ((ed.is_scalar(held) || ed.is_vector(held)) && is_plain).then(|| {
            self.variables.push(Variable::Hidden {
                ty,
                decorations,
                origin,
                made: None,
                content: None,
            });
            Ref::placeholder(self.variables.len() - 1)
        })
    }

    pub fn add_made(&mut self, variable: Local) {
        self.variables.push(Variable::Exposed(variable));
    }

    /// What stands for a load or store of the numbered variable, if it need not be copied.
    #[inline]
    pub fn absorb(
        &mut self,
        ed: &Editor,
        (number, access, value): (usize, Inst, Ref),
        at: Position,
        location: Location,
    ) -> Option<Ref> {
        let Variable::Hidden { content, .. } = &mut self.variables[number] else { return None };
        match (access.op, access.effect, access.arg_count()) {
            (Op::Load, Effect::Reads, 1)
                if !has_trait(ed, access.decorations, Traits::NON_UNIFORM) =>
            {
                content.filter(|it| it.is_seen(ed, &self.path, at)).map(|it| it.value)
            }
            (Op::Store, Effect::Writes, 2) if value.is_value() => {
                let under = (self.path.len().checked_sub(1)? as u32, *self.path.last()?);
                let write_revision = ed.write_revision();
                *content = Some(Content { value, block: at.block, under, write_revision });
                let gap = ed.end_of(at.block);
                self.stores.push(Store { variable: number as u32, value, location, gap });
                Some(Ref::NONE)
            }
            _ => None,
        }
    }

    /// The variable that a placeholder stands for. Any other operand is itself.
    #[inline]
    pub fn settle(&mut self, ed: &mut Editor, operand: Ref, is_for_debug_inst: bool) -> Ref {
        let number = operand.placeholder_number();
        number.map_or(operand, |number| self.make(ed, number, is_for_debug_inst).into())
    }

    #[inline(never)]
    fn make(&mut self, ed: &mut Editor, number: usize, is_for_debug_inst: bool) -> Local {
        let variable = match &mut self.variables[number] {
            Variable::Exposed(variable) => *variable,
            &mut Variable::Hidden { ty, decorations, origin, ref mut made, .. } => {
                let draft = Draft::new(Op::Variable, ty, &[]).decorated(decorations);
                let draft = draft.literals(&[StorageClass::Function as u32]);
                *made.get_or_insert_with(|| ed.add_variable(draft, origin))
            }
        };
        if !is_for_debug_inst {
            self.variables[number] = Variable::Exposed(variable);
        }
        variable
    }

    /// Gives the variables that were made their stores, and lists them as they were declared.
    pub fn finish(self, ed: &mut Editor) {
        // Backwards, since the stores that share a gap each go in ahead of the last.
        for &Store { variable, value, location, gap } in self.stores.iter().rev() {
            if let Some(variable) = self.variables[variable as usize].made() {
                let args = [variable.into(), value];
                ed.insert_into(gap, Draft::untyped(Op::Store, &args), Origin { id: 0, location });
            }
        }
        ed.reorder_variables(self.variables.iter().filter_map(Variable::made));
    }
}

#[inline]
fn has_trait(ed: &Editor, decorations: Decorations, wanted: Traits) -> bool {
    !decorations.is_empty() && ed.decoration_sets().traits(decorations).intersects(wanted)
}
