//! The consistency check: recomputes what is cached or stored twice, and compares.

use super::{Analyses, Cached, Cfg, Constructs, Dominators, Features, Loops, Uniformity, Users};
use crate::grammar::{Effect, Op};
use crate::ir::{Block, Editor, Local, View};

/// Says what is wrong with the function's IR or its cached analyses, if anything.
pub fn check_function(f: &Editor, features: &Features, analyses: &Analyses) -> Result<(), String> {
    check_layout(f)?;
    let cfg = Cfg::of(f);
    let dominators = Dominators::of(f, &cfg);
    for block in f.blocks() {
        for inst in f.insts(block) {
            check_operands(f, &cfg, &dominators, block, inst)?;
        }
    }
    let revision = f.cfg_revision();
    let (constructs, users) = (Constructs::of(f, &cfg), Users::of(f));
    let uniformity = Uniformity::of(f, features, &cfg, &constructs, &users);
    agrees("constructs", &analyses.constructs, revision, &constructs)?;
    agrees("loops", &analyses.loops, revision, &Loops::of(f, &cfg))?;
    agrees("dominators", &analyses.dominators, revision, &dominators)?;
    agrees("CFG", &analyses.cfg, revision, &cfg)?;
    agrees("uniformity", &analyses.uniformity, f.revision(), &uniformity)?;
    agrees("users", &analyses.users, f.revision(), &users)
}

fn agrees<T: PartialEq>(
    name: &str,
    cached: &Cached<T>,
    revision: u64,
    fresh: &T,
) -> Result<(), String> {
    match cached.current(revision) {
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
                return Err(format!("{inst:?} is in {block:?}, but mapped elsewhere"));
            }
            if is_last != (f.inst(inst).effect == Effect::Terminator) || (is_phi && !in_phis) {
                return Err(format!(
                    "Op{} {inst:?} is out of place in {block:?}",
                    f.op(inst).name()
                ));
            }
            in_phis = is_phi;
            listed += 1;
        }
        if !f.insts(block).eq(f.insts_backwards(block).collect::<Vec<_>>().into_iter().rev()) {
            return Err(format!("the links of {block:?} disagree"));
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
    let fault = |what: &str| Err(format!("Op{} {inst:?} in {block:?} {what}", f.op(inst).name()));
    let reaches = |value, user: Block| match f.block_of(value) {
        Some(home) => !cfg.is_reachable(user) || dominators.dominates(home, user),
        None => f.op(value) != Op::Nop,
    };
    if f.op(inst) == Op::Phi {
        let mut sources: Vec<Block> = f.incoming(inst).map(|(_, from)| from).collect();
        let mut predecessors = cfg.predecessors(block).to_vec();
        sources.sort_unstable();
        predecessors.sort_unstable();
        if sources != predecessors {
            return fault(&format!("lists {sources:?}, not the predecessors {predecessors:?}"));
        }
        if !f.incoming(inst).all(|(value, from)| reaches(value, from)) {
            return fault("takes a value that does not reach its predecessor");
        }
        return Ok(());
    }
    let is_sound =
        |&arg: &crate::ir::Ref| arg.block().map_or(reaches(arg, block), |b| f.is_live_block(b));
    if f.args(inst).iter().all(is_sound) {
        Ok(())
    } else {
        fault("has an operand that does not reach it")
    }
}
