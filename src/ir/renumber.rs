//! Giving everything another id.

use super::{Module, NameTarget, Ref};
use crate::hash::HashMap;

pub struct NewId {
    /// The index of the function that a local or block is in.
    pub function: usize,
    pub of: Ref,
    pub id: u32,
}

impl Module {
    /// Gives out new ids. They must be distinct, and cover everything that has an id. Names stay
    /// with what they name.
    pub fn renumber(&mut self, ids: &[NewId]) {
        let mut replacements = HashMap::default();
        let mut differs = !std::mem::replace(&mut self.keeps_ids, true);
        for &NewId { function, of, id } in ids {
            let old = match (of.global(), of.local(), of.block()) {
                (Some(it), ..) => self.globals.store.arena.set_id(it.0 as usize, id),
                (_, Some(it), _) => {
                    self.functions.get_mut(function).arena.set_id(it.0 as usize, id)
                }
                (.., Some(it)) => std::mem::replace(
                    &mut self.functions.get_mut(function).blocks[it.0 as usize].id,
                    id,
                ),
                _ => continue,
            };
            differs |= old != id;
            replacements.entry(old).or_insert(id);
        }
        self.globals.retarget_names(|target| match target {
            NameTarget::Local(old) => replacements.get(&old).copied().map(NameTarget::Local),
            other => Some(other),
        });
        self.input_bound = ids.iter().map(|new| new.id + 1).max().unwrap_or(1);
        self.renumberings += u64::from(differs);
    }
}
