//! Finds the memory whose content depends on more than the module says.
//!
//! Two accesses conflict if one of them writes, and they either come from two invocations with no
//! barrier between them or bypass a `Restrict`. One run finds the addresses with a conflict. In a
//! second run they hold undefined values, which shows all that depends on them.

use super::invocation::{Barriers, Invocation};
use super::subgroup::SUBGROUP_SIZE;
use crate::hash::{HashMap, HashSet};
use crate::interpret::program::{Access, Cell};

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Read,
    Write(Cell),
}

#[derive(Clone, Copy, PartialEq)]
struct Event {
    invocation: u32,
    barriers: Barriers,
    access: Access,
    direction: Direction,
}

impl Event {
    fn conflicts_with(&self, other: &Self) -> bool {
        // Two reads, or two writes of one value, give the same in either order.
        if self.direction == other.direction {
            return false;
        }
        let share_subgroup = self.invocation / SUBGROUP_SIZE == other.invocation / SUBGROUP_SIZE;
        let are_ordered = self.invocation == other.invocation
            || self.barriers.workgroup != other.barriers.workgroup
            || share_subgroup && self.barriers.subgroup != other.barriers.subgroup
            || self.access.is_atomic && other.access.is_atomic;
        !are_ordered || self.access.restrict != other.access.restrict
    }
}

#[derive(Default)]
pub struct Races {
    /// For each address, the latest reads and the latest writes: one each of two accessors.
    latest: HashMap<u64, [[Option<Event>; 2]; 2]>,
    racy: HashSet<u64>,
    /// The stores of helper invocations. A helper may or may not read its own back.
    suppressed: HashSet<(u32, u64)>,
}

impl Races {
    /// What the second run starts from, if there is anything for it to show.
    pub fn found(self) -> Option<Self> {
        let is_clean = self.racy.is_empty() && self.suppressed.is_empty();
        (!is_clean).then(|| Self { racy: self.racy, ..Self::default() })
    }

    pub(super) fn suppress(&mut self, invocation: &Invocation, address: u64) {
        self.suppressed.insert((invocation.index, address));
    }

    /// Notes an access, and tells whether the content of the address can be relied on.
    pub(super) fn touch(
        &mut self,
        by: &Invocation,
        address: u64,
        access: Access,
        direction: Direction,
    ) -> bool {
        let event = Event { invocation: by.index, barriers: by.barriers, access, direction };
        let latest = self.latest.entry(address).or_default();
        if latest.iter().flatten().flatten().any(|earlier| earlier.conflicts_with(&event)) {
            self.racy.insert(address);
        }
        let [newest, older] = &mut latest[usize::from(direction != Direction::Read)];
        if newest.is_some_and(|it| (it.invocation, it.access) != (by.index, access)) {
            *older = *newest;
        }
        *newest = Some(event);
        !self.racy.contains(&address) && !self.suppressed.contains(&(by.index, address))
    }
}
