//! The state of one invocation.

use crate::interpret::program::Cell;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Ready,
    /// For the rest of its subgroup, at this step.
    Waiting(usize),
    AtBarrier,
    Done,
}

pub struct Invocation {
    /// Its index in the workgroup.
    pub index: u32,
    pub cells: Vec<Cell>,
    pub state: State,
    pub next: usize,
    /// The steps of the calls that are under way.
    pub calls: Vec<usize>,
    pub effects: u32,
    pub steps: u64,
    pub trips: Trips,
    pub barriers: Barriers,
    /// Also set for a helper invocation.
    pub is_discarded: bool,
}

/// How many barriers of each scope an invocation has passed.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Barriers {
    pub workgroup: u32,
    pub subgroup: u32,
}

/// A loop whose back edge an invocation has taken, and which it has not left.
struct Loop {
    /// How many calls were under way.
    depth: usize,
    header: usize,
    back_edge: usize,
    trips: u64,
}

/// With a step and the calls under way, this tells one dynamic instance from another.
#[derive(Default)]
pub struct Trips(Vec<Loop>);

impl Trips {
    /// Blocks lie in structured order, so a loop is the steps from its header to its back edge.
    pub fn branch(&mut self, depth: usize, from: usize, to: usize) {
        let is_left =
            |it: &mut Loop| it.depth == depth && !(it.header..=it.back_edge).contains(&to);
        while self.0.pop_if(is_left).is_some() {}
        match self.0.last_mut() {
            _ if to > from => {}
            Some(innermost) if innermost.header == to => innermost.trips += 1,
            _ => self.0.push(Loop { depth, header: to, back_edge: from, trips: 1 }),
        }
    }

    /// The header of each loop that is under way, and its trips so far.
    pub fn counts(&self) -> impl ExactSizeIterator<Item = (usize, u64)> {
        self.0.iter().map(|it| (it.header, it.trips))
    }

    pub fn return_to(&mut self, depth: usize) {
        while self.0.pop_if(|it| it.depth > depth).is_some() {}
    }
}
