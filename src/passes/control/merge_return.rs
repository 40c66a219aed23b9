//! Gives a function one return, outside every construct.
//!
//! The body goes inside a wrapper, and each return becomes a break from it. The wrapper is a
//! one-case switch, or a one-trip loop if a break must cross a switch. No break can cross a loop: a
//! return in one sets a flag and leaves the loop, and the flag is tested just after it. In the
//! end a switch gets such a test too, for the sake of translators.
//!
//! A kernel needs none of this, since it may branch anywhere.

use super::switches::break_one_level_at_a_time;
use super::{match_phis_to_edges, remove_unreachable, spare_nesting};
use super::{split_block, split_predecessors};
use crate::analysis::{Constructs, Loop};
use crate::grammar::Op;
use crate::grammar::limits::MAX_PHI_ENTRIES;
use crate::hash::HashMap;
use crate::ir::{Block, Decorations, Draft, Editor, Function, Intern, Local, Merge, Origin};
use crate::ir::{Ref, Table, View};
use crate::passes::resources::is_opaque;
use crate::passes::{Context, precision, ssa};

/// Whether the function's end is a place where a caller's code could simply go on.
pub fn has_one_exit(ed: &Editor, cx: &Context) -> bool {
    if ed.is_one_block() {
        return true;
    }
    let mut returns = returning_blocks(ed);
    match (returns.next(), returns.next()) {
        (None, _) => true,
        (Some(only), None) => !cx.features.is_shader() || cx.constructs(ed).parent(only).is_none(),
        _ => false,
    }
}

fn returning_blocks(f: &Function) -> impl Iterator<Item = Block> {
    f.blocks().filter(|&block| f.local_head(f.terminator(block)).op.is_return())
}

/// Leaves a function alone if an image would have to go through a variable, which Vulkan forbids.
pub fn merge_returns(ed: &mut Editor, cx: &Context) {
    if let Some(exits) = Exits::find(ed, cx).filter(|exits| exits.can_carry_values(ed, cx)) {
        merge(ed, cx, exits);
    }
}

/// For legalization, which takes the images out of the variables again.
pub fn merge_returns_of_any_type(ed: &mut Editor, cx: &Context) {
    if let Some(exits) = Exits::find(ed, cx) {
        merge(ed, cx, exits);
    }
}

/// The returns of a function, and what they must break out of.
struct Exits {
    returns: Vec<Block>,
    /// The loops around the returns, inner loops last.
    loops: Vec<Loop>,
    crosses_switch: bool,
}

impl Exits {
    /// `None` if there is nothing to merge, or if merging would pass a limit.
    fn find(ed: &mut Editor, cx: &Context) -> Option<Self> {
        if has_one_exit(ed, cx) {
            return None;
        }
        remove_unreachable(ed, cx);
        if has_one_exit(ed, cx) {
            return None;
        }
        let returns = returning_blocks(ed).collect();
        let mut exits = Self { returns, loops: Vec::new(), crosses_switch: false };
        let mut fits = exits.returns.len() <= MAX_PHI_ENTRIES;
        if cx.features.is_shader() {
            let new_breaks = exits.find_loops(ed, cx);
            fits &= exits.fits_structure(ed, cx, &new_breaks);
        }
        if !fits {
            cx.limit_reached("a function's returns are too many or too deep to merge".to_owned());
        }
        fits.then_some(exits)
    }

    /// Gives the number of breaks that each loop will gain.
    fn find_loops(&mut self, ed: &Editor, cx: &Context) -> Table<Block, usize> {
        let (constructs, mut new_breaks) = (cx.constructs(ed), ed.block_table(0));
        for &block in &self.returns {
            let mut inner = block;
            while let Some(header) = constructs.nesting(inner).inner_loop {
                new_breaks[header] += 1;
                if new_breaks[header] > 1 {
                    break;
                }
                inner = header;
            }
            let nesting = constructs.nesting(inner);
            self.crosses_switch |= nesting.inner_loop.is_none() && nesting.breakable.is_some();
        }
        self.loops.extend(cx.loops(ed).iter().filter(|found| new_breaks[found.header] > 0));
        new_breaks
    }

    fn fits_structure(&self, ed: &Editor, cx: &Context, new_breaks: &Table<Block, usize>) -> bool {
        let cfg = cx.cfg(ed);
        let new_entries = |of: &Loop| new_breaks[of.header] * ed.phis(of.merge).count();
        let breaks = |of: &Loop| new_breaks[of.header] + cfg.predecessors(of.merge).len();
        spare_nesting(&cfg, &cx.constructs(ed)) > 0
            && self.loops.iter().all(|of| breaks(of) <= MAX_PHI_ENTRIES)
            && self.loops.iter().map(new_entries).sum::<usize>() <= ssa::phi_allowance(ed)
    }

    /// Whether the result can reach the one exit, and each loop's values their uses after it.
    fn can_carry_values(&self, ed: &Editor, cx: &Context) -> bool {
        let cfg = &*cx.cfg(ed);
        let loops_around = |block| self.loops.iter().filter(move |of| of.contains(cfg, block));
        let can_repair = |&block: &Block| {
            let leaves_loop = |&user: &Local| {
                let inner = loops_around(block).next_back();
                ed.block_of(user).zip(inner).is_some_and(|(at, of)| !of.contains(cfg, at))
            };
            ed.insts(block).all(|value| {
                let is_used_later = || cx.users(ed).of_value(value).iter().any(leaves_loop);
                ssa::can_repair(ed, cx, value, is_used_later)
            })
        };
        let outermost = self.loops.iter().filter(|of| of.depth == 0);
        let is_image = ed.holds(ed.type_of(ed.declaration()), |part| is_opaque(ed, part));
        (!is_image || (self.returns.len() == 1 && self.loops.is_empty()))
            && outermost.flat_map(|of| of.blocks(cfg)).all(can_repair)
    }
}

fn merge(ed: &mut Editor, cx: &Context, Exits { returns, loops, crosses_switch }: Exits) {
    let (cfg, constructs) = (cx.cfg(ed).snapshot(), cx.constructs(ed).snapshot());
    let exit = ed.add_block(0);
    let mut rerouting = Rerouting { exit, flag: None, loop_exits: HashMap::default() };
    let result = add_return(ed, cx, exit, &returns, loops.is_empty());
    for found in loops {
        let sources = cfg.predecessors(found.merge).iter().copied();
        let breaks: Vec<Block> = sources.filter(|&from| found.contains(&cfg, from)).collect();
        rerouting.add_test_after(ed, &constructs, found.header, &breaks);
    }
    for block in returns {
        let terminator = ed.terminator(block);
        if let Some(result) = result {
            store_before(ed, terminator, result, ed.arg(terminator, 0));
        }
        if let (Some(flag), Some(_)) = (rerouting.flag, constructs.nesting(block).inner_loop) {
            let yes = ed.boolean(true);
            store_before(ed, terminator, flag, yes);
        }
        ed.set_branch(block, rerouting.way_out(&constructs, block));
    }
    if cx.features.is_shader() {
        wrap_body(ed, exit, crosses_switch);
    }

    let mut temporaries: Vec<Local> = result.into_iter().chain(rerouting.flag).collect();
    if rerouting.flag.is_some() {
        match_phis_to_edges(ed, cx);
        temporaries.extend(ssa::spill_undominated(ed, cx));
    }
    ssa::promote_only(ed, cx, &temporaries, ssa::SplitLimit::USUAL);
    break_one_level_at_a_time(ed, cx);
}

/// Makes `exit` return what `returns` do. Gives the variable that they must store it in, unless
/// they will all branch straight to `exit` and a phi can choose.
fn add_return(
    ed: &mut Editor,
    cx: &Context,
    exit: Block,
    returns: &[Block],
    is_direct: bool,
) -> Option<Local> {
    let value_of = |ed: &Editor, block| ed.arg(ed.terminator(block), 0);
    let origin = Origin { id: 0, location: ed.location(ed.terminator(*returns.last()?)) };
    let first = value_of(ed, returns[0]);
    if first.is_none() {
        ed.append(exit, Draft::untyped(Op::Return, &[]), origin);
        return None;
    }
    let ty = ed.type_of(first);
    // A struct is better split into its members first.
    let fits_phi = ed.op(ty) != Op::TypeStruct && cx.features.can_choose(ed, ty);
    let precision = match precision::is_relaxed(ed, ed.declaration()) {
        true => Decorations::RELAXED,
        false => precision::of_choice(ed, returns.iter().map(|&block| value_of(ed, block))),
    };
    let needs_variable = !is_direct || (!fits_phi && returns.len() > 1);
    let variable = needs_variable.then(|| ed.add_temporary(ty));
    let value = match (variable, returns) {
        (Some(variable), _) => {
            ed.set_decorations(variable, precision);
            ed.append(exit, Draft::new(Op::Load, ty, &[variable.into()]), origin).into()
        }
        (None, [_]) => first,
        (None, _) => {
            let args: Vec<Ref> =
                returns.iter().flat_map(|&from| [value_of(ed, from), from.into()]).collect();
            ed.append(exit, Draft::new(Op::Phi, ty, &args).decorated(precision), origin).into()
        }
    };
    ed.append(exit, Draft::untyped(Op::ReturnValue, &[value]), origin);
    variable
}

fn store_before(ed: &mut Editor, anchor: Local, variable: Local, value: Ref) {
    ed.insert_before(anchor, Draft::untyped(Op::Store, &[variable.into(), value]));
}

struct Rerouting {
    exit: Block,
    flag: Option<Local>,
    /// The new merge of each loop that holds a return.
    loop_exits: HashMap<Block, Block>,
}

impl Rerouting {
    /// Where a return goes next from this block.
    fn way_out(&self, constructs: &Constructs, block: Block) -> Block {
        let inner_loop = constructs.nesting(block).inner_loop;
        inner_loop.and_then(|header| self.loop_exits.get(&header).copied()).unwrap_or(self.exit)
    }

    fn add_test_after(
        &mut self,
        ed: &mut Editor,
        constructs: &Constructs,
        header: Block,
        breaks: &[Block],
    ) {
        let Some(mut merge) = ed.merge(header) else { return };
        let (bool_type, no) = (ed.bool_type(), ed.boolean(false));
        let flag = *self.flag.get_or_insert_with(|| {
            let flag = ed.add_temporary(bool_type);
            ed.set_args(flag, &[no]);
            flag
        });
        let test = split_predecessors(ed, merge.block, breaks);
        let onward = std::mem::replace(&mut merge.block, test);
        ed.set_merge(header, Some(merge));
        self.loop_exits.insert(header, test);

        let branch = ed.terminator(test);
        let returned = ed.insert_before(branch, Draft::new(Op::Load, bool_type, &[flag.into()]));
        let out = self.way_out(constructs, header);
        if breaks.is_empty() {
            // Only a return ends this loop, so what follows it stays unreachable.
            return ed.set_branch(test, out);
        }
        let args = [returned.into(), out.into(), onward.into()];
        ed.rewrite(branch, Draft::untyped(Op::BranchConditional, &args));
    }
}

/// Puts all that follows the entry block's leading debug instructions in a construct that merges at
/// `exit`.
fn wrap_body(ed: &mut Editor, exit: Block, as_loop: bool) {
    let first = ed.insts(Block::ENTRY).next().unwrap_or(ed.terminator(Block::ENTRY));
    let (location, merge) = (ed.location(first), ed.merge(Block::ENTRY));
    let body = split_block(ed, Block::ENTRY, first);
    ed.set_merge(body, merge);
    if as_loop {
        let (header, stub) = (ed.add_block(0), ed.add_block(0));
        ed.set_merge(Block::ENTRY, None);
        ed.set_merge(header, Some(Merge::of_loop(exit, stub)));
        for (from, to) in [(Block::ENTRY, header), (header, body), (stub, header)] {
            ed.append_branch(from, to, location);
        }
    } else {
        let args = [ed.uint(0), body.into()];
        ed.set_merge(Block::ENTRY, Some(Merge::selection(exit)));
        ed.append(Block::ENTRY, Draft::untyped(Op::Switch, &args), Origin { id: 0, location });
    }
}
