//! Gives ids that follow from content, so that what modules have in common is written with the same
//! bytes, and they compress better together.
//!
//! A global's id comes from a hash of it and all that it names. In functions, the instructions of one
//! opcode and type count up from the start of a page of 256 ids. The high byte of an id then follows
//! from the words before it, the low byte is small, and a change renumbers only its own kind. The old
//! ids and the names play no part.

use std::hash::BuildHasher;
use std::ops::Range;

use super::operands_first;
use crate::grammar::Op;
use crate::hash::{HashMap, Hashing};
use crate::ir::{Global, Inst, Module, NewId, Ref, Table, Type, View};

/// All modules of a common size share this bound, as ids must be drawn from the same range.
const LEAST_BOUND: usize = 1 << 16;
const PAGE: usize = 256;

pub fn canonicalize_ids(module: &mut Module) {
    let globals = &module.globals;
    let order = operands_first(globals);
    let in_functions = module.functions.iter();
    let in_functions =
        in_functions.map(|f| f.size() + f.debug_insts().count() + f.blocks().count());
    let count = order.len() + in_functions.sum::<usize>();
    let mut space = Space::new((2 * count).next_power_of_two().max(LEAST_BOUND));
    let mut ids = Vec::with_capacity(count);

    let mut hashes = globals.table(0);
    for global in order {
        let decorations = globals.decorations(global).iter().filter(|it| !it.takes_ids());
        let decorations = decorations
            .fold(0, |hash, it| mix((hash, it.kind, it.parameters.first().copied().unwrap_or(0))));
        hashes[global] =
            mix((decorations, shape(globals.inst(global), globals.type_of(global), &hashes)));
        if globals.op(global).has_result() {
            ids.push(NewId { function: 0, of: global.into(), id: space.take(hashes[global], 1) });
        }
    }
    for (function, f) in module.functions.iter().enumerate() {
        let mut number = |of: Ref, op: Op, ty: Type| {
            let kind = mix((op.code(), ty.global().map_or(0, |ty| hashes[ty])));
            ids.extend(op.has_result().then(|| NewId { function, of, id: space.take(kind, PAGE) }));
        };
        for inst in f.parameters().iter().copied().chain(f.variables()) {
            number(inst.into(), f.local(inst).op, f.local_type(inst));
        }
        for &block in f.output_order().iter() {
            number(block.into(), Op::Label, Ref::NONE);
            for inst in f.insts_with_debug(block) {
                number(inst.into(), f.local(inst).op, f.local_type(inst));
            }
        }
    }
    module.renumber(&ids);
}

/// A hash of a global and of the globals that it names.
fn shape(inst: Inst, ty: Type, hashes: &Table<Global, u64>) -> u64 {
    let globals = inst.args().iter().chain([&ty]).filter_map(|arg| arg.global());
    let own = inst.literals().iter().fold(inst.op.code().into(), |hash, word| mix((hash, word)));
    globals.fold(own, |hash, global| mix((hash, hashes[global])))
}

fn mix(value: impl std::hash::Hash) -> u64 {
    Hashing::default().hash_one(value)
}

/// The ids below a bound, at most half of which are ever taken.
struct Space {
    is_taken: Vec<bool>,
    /// For each hash, how many pages it has tried and what is left of the last.
    cursors: HashMap<u64, (u64, Range<usize>)>,
}

impl Space {
    fn new(bound: usize) -> Self {
        let mut is_taken = vec![false; bound];
        is_taken[0] = true;
        Self { is_taken, cursors: HashMap::default() }
    }

    /// The next free id in the sequence of pages that the hash picks.
    fn take(&mut self, hash: u64, page_size: usize) -> u32 {
        let (pages, rest) = self.cursors.entry(hash).or_default();
        loop {
            if let Some(id) = rest.find(|&id| !self.is_taken[id]) {
                self.is_taken[id] = true;
                return id as u32;
            }
            *pages += 1;
            let page = mix((hash, *pages)) % (self.is_taken.len() / page_size) as u64;
            *rest = page as usize * page_size..(page as usize + 1) * page_size;
        }
    }
}
