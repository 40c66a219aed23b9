//! The consistency check: recomputes what is cached or stored twice, and compares.

use super::{Analyses, Cached, Cfg, Constructs, Dominators, Features, Loops, Uniformity, Users};
use crate::grammar::{Effect, Op};
use crate::ir::{Block, Editor, Local, Ref, Stamp, View};
use crate::sort::Sort;

/// Says what is wrong with the function's IR or its cached analyses, if anything.
pub fn check_function(f: &Editor, features: &Features, analyses: &Analyses) -> Result<(), String> {
    let stale = f.find_stale_head().map(Ref::from).or(f.globals().find_stale_head().map(Ref::from));
    if let Some(value) = stale {
        return Err(format!(
            "the head and the key of {} disagree on whether it is live",
            f.name_of(value)
        ));
    }
    check_layout(f)?;
    let cfg = Cfg::of(f);
    let dominators = Dominators::of(f, &cfg);
    for block in f.blocks() {
        for inst in f.insts(block) {
            check_operands(f, &cfg, &dominators, block, inst)?;
        }
    }
    let stamp = f.cfg_stamp();
    let (constructs, users) = (Constructs::of(f, &cfg), Users::of(f));
    let uniformity = Uniformity::of(f, features, &cfg, &constructs, &users);
    agrees("constructs", &analyses.constructs, stamp, &constructs)?;
    agrees("loops", &analyses.loops, stamp, &Loops::of(f, &cfg))?;
    agrees("dominators", &analyses.dominators, stamp, &dominators)?;
    agrees("CFG", &analyses.cfg, stamp, &cfg)?;
    agrees("uniformity", &analyses.uniformity, f.stamp(), &uniformity)?;
    agrees("users", &analyses.users, f.stamp(), &users)
}

fn agrees<T: PartialEq>(
    name: &str,
    cached: &Cached<T>,
    stamp: Stamp,
    fresh: &T,
) -> Result<(), String> {
    match cached.peek(stamp) {
        Some(served) if *served != *fresh => {
            Err(format!("the cached {name} would be served stale"))
        }
        _ => Ok(()),
    }
}

/// The instruction-to-block map must say what the blocks' lists say.
fn check_layout(f: &Editor) -> Result<(), String> {
    let mut listed = f.parameters().len() + f.variables().count();
    for block in f.blocks() {
        let mut in_phis = true;
        for inst in f.insts(block) {
            let is_last = inst == f.terminator(block);
            let is_phi = f.op(inst) == Op::Phi;
            if f.block_of(inst) != Some(block) {
                return Err(fault(f, block, inst, "is mapped to another block"));
            }
            if is_last != (f.inst(inst).effect == Effect::Terminator) || (is_phi && !in_phis) {
                return Err(fault(f, block, inst, "is out of place"));
            }
            in_phis = is_phi;
            listed += 1;
        }
        if !f.insts(block).eq(f.insts_backwards(block).collect::<Vec<_>>().into_iter().rev()) {
            return Err(format!("the links of {} disagree", f.name_of(block)));
        }
    }
    if listed == f.size() && listed == f.locals().count() {
        return Ok(());
    }
    Err("an instruction is in no block".to_owned())
}

fn check_operands(
    f: &Editor,
    cfg: &Cfg,
    dominators: &Dominators,
    block: Block,
    inst: Local,
) -> Result<(), String> {
    let fault = |what: &str| Err(fault(f, block, inst, what));
    let reaches = |value, user: Block| match f.block_of(value) {
        Some(home) => !cfg.is_reachable(user) || dominators.dominates(home, user),
        None => f.is_live(value),
    };
    if f.op(inst) == Op::Phi {
        let mut sources: Vec<Block> = f.incoming(inst).map(|(_, from)| from).collect();
        let mut predecessors = cfg.predecessors(block).to_vec();
        sources.stable_sort();
        predecessors.stable_sort();
        if sources != predecessors {
            let names: Vec<String> = predecessors.iter().map(|&it| f.name_of(it)).collect();
            return fault(&format!(
                "does not list the predecessors, which are {}",
                names.join(" ")
            ));
        }
        if !f.incoming(inst).all(|(value, from)| reaches(value, from)) {
            return fault("takes a value that does not reach its predecessor");
        }
        return Ok(());
    }
    let is_sound = |&arg: &Ref| arg.block().map_or(reaches(arg, block), |b| f.is_live_block(b));
    if f.args(inst).iter().all(is_sound) {
        Ok(())
    } else {
        fault("has an operand that does not reach it")
    }
}

fn fault(f: &Editor, block: Block, inst: Local, what: &str) -> String {
    format!("`{}` {what}, in\n{}", f.text_of(inst), f.listing_of(block))
}
