//! Gives a function one return, outside every construct.
//!
//! The body goes inside a wrapper, and each return becomes a break from it. The wrapper is a
//! one-case switch, or a one-trip loop if a break must cross a switch. No break can cross a loop: a
//! return in one sets a flag and leaves the loop, and the flag is tested just after it.

use super::{match_phis_to_edges, remove_unreachable, split_block, split_predecessors};
use crate::analysis::Constructs;
use crate::grammar::Op;
use crate::hash::HashMap;
use crate::ir::{Block, Draft, Editor, Function, Intern, Local, Merge, Origin, Ref, View};
use crate::passes::{Context, ssa};

/// Whether the function's end is a place where a caller's code could simply go on.
pub fn has_one_exit(ed: &Editor, cx: &Context) -> bool {
    if ed.is_one_block() {
        return true;
    }
    let mut returns = returning_blocks(ed);
    match (returns.next(), returns.next()) {
        (None, _) => true,
        (Some(only), None) => cx.constructs(ed).parent(only).is_none(),
        _ => false,
    }
}

fn returning_blocks(f: &Function) -> impl Iterator<Item = Block> {
    f.blocks().filter(|&block| f.local_head(f.terminator(block)).op.is_return())
}

pub fn merge_returns(ed: &mut Editor, cx: &Context) {
    if has_one_exit(ed, cx) {
        return;
    }
    remove_unreachable(ed, cx);
    if has_one_exit(ed, cx) {
        return;
    }
    let (cfg, constructs) = (cx.cfg(ed), cx.constructs(ed));
    let returns: Vec<Block> = returning_blocks(ed).collect();
    let exit = ed.add_block(0);
    let mut rerouting = Rerouting { exit, flag: None, loop_exits: HashMap::default() };
    let is_direct = returns.iter().all(|&block| constructs.nesting(block).inner_loop.is_none());
    let result = add_return(ed, cx, exit, &returns, is_direct);

    // Every loop around a return gets a block of its own after it, inner loops last.
    let mut holds_return = ed.block_table(false);
    let mut crosses_switch = false;
    for &block in &returns {
        let mut inner = block;
        while let Some(header) = constructs.nesting(inner).inner_loop.filter(|&h| !holds_return[h])
        {
            (holds_return[header], inner) = (true, header);
        }
        let nesting = constructs.nesting(inner);
        crosses_switch |= nesting.inner_loop.is_none() && nesting.breakable.is_some();
    }
    for found in cx.loops(ed).iter().filter(|found| holds_return[found.header]) {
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
    ssa::promote_only(ed, cx, &temporaries);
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
    let variable = (!is_direct || !fits_phi).then(|| ed.add_temporary(ty));
    let value = match (variable, returns) {
        (Some(variable), _) => {
            ed.append(exit, Draft::new(Op::Load, ty, &[variable.into()]), origin).into()
        }
        (None, [_]) => first,
        (None, _) => {
            let args: Vec<Ref> =
                returns.iter().flat_map(|&from| [value_of(ed, from), from.into()]).collect();
            ed.append(exit, Draft::new(Op::Phi, ty, &args), origin).into()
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

/// Puts all that follows the entry block's leading notes in a construct that merges at `exit`.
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
