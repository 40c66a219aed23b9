//! Many short lists in one allocation.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lists<T> {
    /// List `i` is `items[starts[i]..starts[i + 1]]`.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Sorts items into the lists that their keys number, keeping their order within each.
    pub fn group(entries: &[(u32, T)]) -> Self {
        let Some(&(_, filler)) = entries.first() else {
            return Self { starts: Vec::new(), items: Vec::new() };
        };
        let lists = entries.iter().map(|&(key, _)| key as usize + 1).max().unwrap_or(0);
        let mut starts = vec![0; lists + 1];
        entries.iter().for_each(|&(key, _)| starts[key as usize] += 1);
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut items = vec![filler; entries.len()];
        for &(key, item) in entries.iter().rev() {
            starts[key as usize] -= 1;
            items[starts[key as usize] as usize] = item;
        }
        Self { starts, items }
    }

    /// Empty for a key that no item had.
    #[inline]
    pub fn get(&self, key: u32) -> &[T] {
        match self.starts.get(key as usize..key as usize + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}
