//! Gives ids that follow from content, so that what modules have in common is written with the same
//! bytes, and they compress better together.
//!
//! A global's id comes from a hash of it and all that it names. A block's comes from a hash of its
//! instructions, which then count up from it: a change to one block renumbers no other. The old ids
//! and the names play no part.

use std::hash::BuildHasher;

use super::operands_first;
use crate::hash::{HashMap, Hashing};
use crate::ir::{Global, Inst, Local, Module, NewId, Ref, Table, Type, View};

/// All modules of a common size share this bound, as ids must be drawn from the same range.
const LEAST_BOUND: usize = 1 << 16;

pub fn canonicalize_ids(module: &mut Module) {
    let globals = &module.globals;
    let order = operands_first(globals);
    let in_functions = module.functions.iter();
    let in_functions = in_functions.map(|f| f.size() + f.notes().count() + f.blocks().count());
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
            space.start_run(hashes[global]);
            ids.push(NewId { function: 0, of: global.into(), id: space.take() });
        }
    }
    for (function, f) in module.functions.iter().enumerate() {
        let mut number = |label: Option<Ref>, insts: Vec<Local>| {
            let shapes = insts.iter().map(|&it| shape(f.local(it), f.local_type(it), &hashes));
            space.start_run(shapes.fold(0, |hash, next| mix((hash, next))));
            let results = insts.into_iter().filter(|&inst| f.local(inst).op.has_result());
            let numbered = label.into_iter().chain(results.map(Ref::from));
            ids.extend(numbered.map(|of| NewId { function, of, id: space.take() }));
        };
        number(None, f.parameters().iter().copied().chain(f.variables()).collect());
        for &block in f.output_order().iter() {
            number(Some(block.into()), f.insts_with_notes(block).collect());
        }
    }
    module.renumber(&ids);
}

/// A hash of an instruction that leaves out which local values it takes.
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
    /// How many runs have started from each hash, so that equal blocks do not probe in step.
    runs: HashMap<u64, u64>,
    next: u64,
}

impl Space {
    fn new(bound: usize) -> Self {
        let mut is_taken = vec![false; bound];
        is_taken[0] = true;
        Self { is_taken, runs: HashMap::default(), next: 0 }
    }

    fn start_run(&mut self, hash: u64) {
        let earlier = self.runs.entry(hash).or_default();
        *earlier += 1;
        self.next = mix((hash, *earlier));
    }

    fn take(&mut self) -> u32 {
        let bound = self.is_taken.len() as u64;
        let mut attempts = 0u64;
        while std::mem::replace(&mut self.is_taken[(self.next % bound) as usize], true) {
            attempts += 1;
            self.next = mix((self.next, attempts));
        }
        let id = self.next % bound;
        self.next = self.next.wrapping_add(1);
        id as u32
    }
}
