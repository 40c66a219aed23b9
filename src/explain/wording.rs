//! The passes' reasons in words, with the names and lines of the source.

use super::listing::Listing;
use super::resources::{memory_kind, variable_name};
use crate::analysis::{Address, Loop};
use crate::grammar::spirv::LoopControl;
use crate::grammar::{Class, Effect, Flags, Op};
use crate::ir::{Block, Editor, Local, Ref, Type, View};
use crate::passes::Context;
use crate::passes::control::{Rolled, Unflattened, exit_tests};
use crate::passes::inline::Kept;
use crate::passes::ssa::Pin;

/// A name for programs, which stays the same, and a clause for people.
pub type Reason = (&'static str, String);

pub struct Wording<'a> {
    pub ed: &'a Editor<'a>,
    pub cx: &'a Context<'a>,
    pub listing: &'a Listing,
}

impl Wording<'_> {
    pub fn pinned(&self, why: Pin) -> Reason {
        let ed = self.ed;
        let (name, clause) = match why {
            Pin::Index { index, .. } if ed.is_constant(index) => {
                ("unknown-bounds", "a constant index is not known to be in bounds")
            }
            Pin::Index { index, .. } => {
                let clause = match self.unknown_in(index, None) {
                    Some(unknown) => format!("an index depends on {unknown}"),
                    None => "an index is not a constant".to_owned(),
                };
                return ("dynamic-index", clause);
            }
            Pin::Escapes(user) => {
                return ("escapes", format!("a pointer to it goes to {}", self.instruction(user)));
            }
            Pin::AccessedAsWritten => ("volatile", "it or a member is Volatile or Coherent"),
            Pin::Untyped => ("untyped", "its pointer is untyped"),
            Pin::RayQuery => ("ray-query", "a ray query cannot be a value"),
            Pin::NestedTooDeep => ("too-deep", "its parts are nested too deep"),
            Pin::TooManyParts => {
                ("too-large", "it is also accessed as a whole, which has too many parts to split")
            }
            Pin::TooManyPhis => ("too-large", "it would need too many phis"),
            Pin::Stopped => unreachable!("a question counts no rewrites"),
            Pin::NoPhi => ("no-phi", "it needs a phi, and there can be none of its type"),
        };
        (name, clause.to_owned())
    }

    pub fn rolled(&self, of: &Loop, why: Rolled) -> Reason {
        let ed = self.ed;
        match why {
            Rolled::NoCount if of.entry.is_none() => {
                ("unknown-count", "it is entered from several blocks".into())
            }
            Rolled::NoCount => {
                let test = exit_tests(ed, self.cx, of).first().map(|&test| ed.terminator(test));
                let clause =
                    match test.map(|test| self.unknown_in(ed.arg(test, 0), Some(of.header))) {
                        Some(Some(unknown)) => format!("its trip count depends on {unknown}"),
                        Some(None) => "its exit test cannot be computed ahead of time".to_owned(),
                        None => "it has no plain exit test that every trip reaches".to_owned(),
                    };
                ("unknown-count", clause)
            }
            Rolled::TooManyTrips(most) => {
                ("too-many-trips", format!("its count is over {most}, the limit for this loop"))
            }
            Rolled::NestedTooDeep => ("too-deep", "the loops in it are nested too deep".into()),
            Rolled::Shape => ("shape", "its control flow has a form that is not copied".into()),
            Rolled::EarlyExits(growth) => {
                let clause = "each copy would keep its own break, continue or return";
                ("early-exits", format!("{clause}, and they would add {growth} instructions"))
            }
            Rolled::Multiplies(inner) => {
                ("inner-loop", format!("it would multiply {}", self.loop_at(inner)))
            }
            Rolled::TooLarge => ("too-large", "its copies would pass a limit on growth".into()),
            Rolled::NoRoom => {
                ("too-large", "together, the function's loops would pass a limit on growth".into())
            }
        }
    }

    pub fn unflattened(&self, why: Unflattened) -> Reason {
        match why {
            Unflattened::NoDiamond => {
                ("shape", "it is not a plain if or if-else, with one block in each arm".into())
            }
            Unflattened::DontFlatten => ("dont-flatten", "it is marked DontFlatten".into()),
            Unflattened::CannotSpeculate(inst) => {
                let inst = self.instruction(inst);
                ("not-speculated", format!("{inst} in an arm may not be speculated"))
            }
            Unflattened::CannotSelect(phi) => {
                let ty = self.type_name(self.ed.type_of(phi));
                ("no-select", format!("it yields a {ty}, for which no select is made"))
            }
            Unflattened::OverBudget(budget) => {
                ("too-costly", format!("the flattened code would take over {budget} operations"))
            }
        }
    }

    pub fn kept(why: Kept) -> Reason {
        let (name, clause) = match why {
            Kept::Linked => ("linked", "the linker provides its body, or may replace it"),
            Kept::DontInline => ("dont-inline", "the function is marked DontInline"),
            Kept::ByValue => ("by-value", "a parameter is marked ByVal"),
            Kept::Recursive => ("recursive", "the function is recursive"),
            Kept::CallsNestTooDeep => ("too-deep", "the calls under it are nested too deep"),
            Kept::EarlyReturn => ("early-return", "it has an early return that is not merged"),
            Kept::VolatileParameter => {
                ("volatile", "a parameter is Volatile or Coherent, and its argument is not")
            }
            Kept::NestingLimit => ("too-deep", "constructs would nest too deep in the caller"),
            Kept::AbortsInContinue => (
                "ends-invocation",
                "it may end the invocation, which a continue construct must not",
            ),
            Kept::Growth => ("too-large", "inlining every call would pass the limit on growth"),
            Kept::Larger => {
                ("larger", "its copies are estimated to be larger than it and its calls")
            }
        };
        (name, clause.to_owned())
    }

    pub fn variable(&self, variable: Local) -> String {
        let ty = self.type_name(self.ed.pointee(self.ed.type_of(variable)));
        match self.listing.name(self.ed.local(variable).id) {
            Some(name) => format!("`{name}` ({ty})"),
            None => format!("a variable ({ty})"),
        }
    }

    /// Something that the value is computed from and that is not known ahead of time. The phis of
    /// `own_loop` are looked through. Those of other loops come last, since unrolling could tell them.
    fn unknown_in(&self, value: Ref, own_loop: Option<Block>) -> Option<String> {
        const MOST_VALUES: usize = 64;
        let ed = self.ed;
        let (mut values, mut next, mut carried_by) = (vec![value], 0, None);
        while let Some(&value) = values.get(next) {
            next += 1;
            let (it, block) = (ed.inst(value), ed.block_of(value));
            match it.op.class() {
                Class::Constant => continue,
                Class::Phi if block == own_loop => {}
                Class::Phi if block.is_some_and(|block| ed.is_loop_header(block)) => {
                    carried_by = carried_by.or(block);
                    continue;
                }
                Class::SpecConstant if it.arg_count() > 0 => {}
                Class::Code | Class::ExtInst if it.effect == Effect::Pure && !is_opaque(it.op) => {}
                _ => return Some(self.unknown(value)),
            }
            for &operand in it.operands().iter().filter(|it| it.is_value()).take(MOST_VALUES) {
                if values.len() < MOST_VALUES && !values.contains(&operand) {
                    values.push(operand);
                }
            }
        }
        let header = carried_by?;
        let is_marked = ed.merge(header)?.control & LoopControl::UNROLL.bits() != 0;
        let hint = if is_marked { "" } else { ", which is not marked Unroll" };
        Some(format!("a variable of {}{hint}", self.loop_at(header)))
    }

    fn unknown(&self, value: Ref) -> String {
        let it = self.ed.inst(value);
        let name = self.listing.name_or_id(it.id);
        match (it.op.class(), value.local()) {
            (Class::SpecConstant, _) => format!("the specialization constant `{name}`"),
            (Class::Parameter, _) => format!("the parameter `{name}`"),
            (Class::Phi, _) => "which way an earlier branch went".to_owned(),
            (_, Some(inst)) => self.instruction(inst),
            (_, None) => format!("an Op{}", it.op.name()),
        }
    }

    fn instruction(&self, inst: Local) -> String {
        let it = self.ed.local(inst);
        match it.op {
            Op::Load => format!("a load from {}", self.memory(it.arg(0))),
            Op::Store => format!("a store to {}", self.memory(it.arg(0))),
            Op::AccessChain | Op::InBoundsAccessChain => {
                format!("an access to {}", self.memory(inst.into()))
            }
            Op::FunctionCall => {
                format!("a call of `{}`", self.listing.name_or_id(self.ed.inst(it.arg(0)).id))
            }
            op => it.glsl().map_or(format!("an Op{}", op.name()), |glsl| format!("{glsl:?}")),
        }
    }

    /// The variable that a pointer leads into, with its member.
    fn memory(&self, pointer: Ref) -> String {
        let (ed, Address { root, path }) = (self.ed, Address::of(self.ed, pointer));
        let member = path.first().and_then(|&index| {
            let contents = ed.inst(ed.pointee(ed.type_of(root)));
            self.listing.member_name(contents.id, ed.index_value(index)?)
        });
        match (variable_name(ed, self.listing, root), member) {
            (Some(name), Some(member)) => format!("`{name}.{member}`"),
            (Some(name), None) => format!("`{name}`"),
            (None, _) => format!("{} memory", memory_kind(ed, ed.type_of(root))),
        }
    }

    fn loop_at(&self, header: Block) -> String {
        match self.listing.line(self.ed, self.ed.terminator(header)) {
            Some(line) => format!("the loop at {line}"),
            None => format!("the loop at %{}", self.ed.label_id(header)),
        }
    }

    /// As in HLSL, such as `float3[8]`.
    fn type_name(&self, mut ty: Type) -> String {
        const MOST_DIMENSIONS: usize = 8;
        let (ed, mut dimensions) = (self.ed, Vec::new());
        let count = |ty| ed.part_count(ty).map_or("?".to_owned(), |count| count.to_string());
        while ed.op(ty) == Op::TypeArray && dimensions.len() < MOST_DIMENSIONS {
            dimensions.push(format!("[{}]", count(ty)));
            ty = ed.part_type(ty, 0);
        }
        let shape = match ed.op(ty) {
            Op::TypeVector => count(ty),
            Op::TypeMatrix => format!("{}x{}", count(ty), count(ed.part_type(ty, 0))),
            _ => String::new(),
        };
        let scalar = ed.inst(ed.scalar_type(ty));
        let number = |name: &str, width| match width {
            32 => name.to_owned(),
            _ => format!("{name}{width}_t"),
        };
        let base = match (scalar.op, scalar.literals()) {
            (Op::TypeFloat, &[width, ..]) => number("float", width),
            (Op::TypeInt, &[width, 0]) => number("uint", width),
            (Op::TypeInt, &[width, _]) => number("int", width),
            (op, _) => match self.listing.name(scalar.id) {
                Some(name) => name.to_owned(),
                None => op.name().trim_start_matches("Type").to_lowercase(),
            },
        };
        [base, shape, dimensions.concat()].concat()
    }
}

/// Whether a pure instruction gives what only the device knows.
fn is_opaque(op: Op) -> bool {
    op.has(Flags::IMAGE) || matches!(op, Op::ArrayLength | Op::UntypedArrayLengthKHR)
}
