//! A hash table with so much room that a search mostly ends at its first slot.
//!
//! Its entries name things that lie elsewhere, so the caller hashes and compares them. It serves the
//! paths that run for every instruction, where a SwissTable's group probe costs more than it saves.

#[derive(Clone, Debug)]
pub struct RoomyTable<T> {
    /// Places in `entries`, counted from one. The length is zero or a power of two.
    slots: Vec<u32>,
    entries: Vec<(u32, T)>,
}

impl<T> Default for RoomyTable<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), entries: Vec::new() }
    }
}

impl<T> RoomyTable<T> {
    pub fn with_capacity(expected: usize) -> Self {
        Self { slots: slots_for(expected), entries: Vec::with_capacity(expected) }
    }

    /// The place of the first entry that passes the test, or else the first free slot.
    #[inline(always)]
    fn search(&self, hash: u32, test: impl Fn(&T) -> bool) -> Result<usize, usize> {
        let mut slot = hash as usize;
        loop {
            slot &= self.slots.len().wrapping_sub(1);
            let place = self.slots.get(slot).and_then(|place| place.checked_sub(1)).ok_or(slot)?;
            let (other, entry) = &self.entries[place as usize];
            if *other == hash && test(entry) {
                return Ok(place as usize);
            }
            slot += 1;
        }
    }

    #[inline(always)]
    pub fn find(&self, hash: u32, test: impl Fn(&T) -> bool) -> Option<&T> {
        self.search(hash, test).ok().map(|place| &self.entries[place].1)
    }

    /// As `find`, but if there is no such entry, `new` is added.
    #[inline(always)]
    pub fn find_or_add(&mut self, hash: u32, new: T, test: impl Fn(&T) -> bool) -> Option<&mut T> {
        let slot = match self.search(hash, test) {
            Ok(place) => return Some(&mut self.entries[place].1),
            Err(slot) => slot,
        };
        self.entries.push((hash, new));
        if 2 * self.entries.len() > self.slots.len() {
            self.grow();
        } else {
            self.slots[slot] = self.entries.len() as u32;
        }
        None
    }

    #[cold]
    fn grow(&mut self) {
        self.slots = slots_for(self.entries.len());
        for place in 0..self.entries.len() {
            if let Err(slot) = self.search(self.entries[place].0, |_| false) {
                self.slots[slot] = place as u32 + 1;
            }
        }
    }
}

fn slots_for(entries: usize) -> Vec<u32> {
    vec![0; (3 * entries).next_power_of_two().max(16)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_found_through_collisions_and_growth() {
        let (mut table, hash) = (RoomyTable::default(), |key: u32| u32::MAX - key % 7);
        for key in 0..200 {
            assert_eq!(table.find(hash(key), |&other| other == key), None);
            assert_eq!(table.find_or_add(hash(key), key, |&other| other == key), None);
        }
        for mut key in 0..200 {
            assert_eq!(table.find_or_add(hash(key), 0, |&other| other == key), Some(&mut key));
        }
    }
}
