//! A sorted row for each user, packed with those of a few neighbours.
//!
//! An allocation for each row would outweigh a short row, and after a bulk write the untouched
//! ones would keep the memory of all the others from being freed.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use xxhash_rust::xxh3::xxh3_64;

use super::paged::Paged;
use crate::estimator::User;

/// A write copies the rows of this many users.
const BLOCK: usize = 16;

/// What a row holds.
pub trait Entry: Pod + Default {
    /// Orders a row, in which no two entries have the same.
    fn key(self) -> u32;
}

/// Each entry has a note, which lies apart as it is seldom read.
#[derive(Clone, Default)]
pub struct UserRows<T, Note> {
    blocks: Paged<Block<T, Note>>,
    entries: usize,
    end: usize,
}

#[derive(Clone, Default)]
struct Block<T, Note> {
    ends: [RowEnd; BLOCK],
    entries: Arc<[T]>,
    notes: Arc<[Note]>,
}

#[derive(Clone, Copy, Default)]
struct RowEnd {
    position: u32,
    /// Zero for an empty row, so that an emptied row equals one that was never written.
    hash: u32,
}

pub struct Edit<T, Note> {
    pub user: User,
    pub key: u32,
    /// `None` removes the entry with this key.
    pub put: Option<(T, Note)>,
}

impl<T, Note> Block<T, Note> {
    fn range(&self, row: usize) -> Range<usize> {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before].position);
        start as usize..self.ends[row].position as usize
    }
}

impl<T: Entry, Note: Copy + Default> UserRows<T, Note> {
    /// In all rows together.
    pub fn entries(&self) -> usize {
        self.entries
    }

    /// One more than the highest user whose row was ever edited.
    pub fn end(&self) -> usize {
        self.end
    }

    pub fn of(&self, user: User) -> &[T] {
        self.find(user).map_or(&[], |(block, row)| &block.entries[block.range(row)])
    }

    pub fn notes(&self, user: User) -> &[Note] {
        self.find(user).map_or(&[], |(block, row)| &block.notes[block.range(row)])
    }

    pub fn hash(&self, user: User) -> u32 {
        self.find(user).map_or(0, |(block, row)| block.ends[row].hash)
    }

    fn find(&self, user: User) -> Option<(&Block<T, Note>, usize)> {
        Some((self.blocks.get(user.index() / BLOCK)?, user.index() % BLOCK))
    }

    /// `edits` are sorted by user and key, and put no key twice. `displaced` is given each entry
    /// that they replace or remove.
    pub fn edit(
        &mut self,
        edits: impl Iterator<Item = Edit<T, Note>>,
        mut displaced: impl FnMut(T),
    ) {
        let (mut edits, mut draft) = (edits.peekable(), Draft::default());
        while let Some(index) = edits.peek().map(|edit| edit.user.index() / BLOCK) {
            let old = self.blocks.edit(index);
            let mut ends = old.ends;
            for (row, end) in ends.iter_mut().enumerate() {
                let (user, start) = (index * BLOCK + row, draft.entries.len());
                let (mut rest, mut edited) = (old.range(row), false);
                while let Some(edit) = edits.next_if(|edit| edit.user.index() == user) {
                    let found =
                        old.entries[rest.clone()].binary_search_by_key(&edit.key, |e| e.key());
                    let place = rest.start + found.unwrap_or_else(|place| place);
                    draft.copy(old, rest.start..place);
                    if let Some((entry, note)) = edit.put {
                        draft.entries.push(entry);
                        draft.notes.push(note);
                    }
                    if found.is_ok() {
                        displaced(old.entries[place]);
                    }
                    (rest.start, edited) = (place + usize::from(found.is_ok()), true);
                }
                draft.copy(old, rest);
                end.position = draft.entries.len() as u32;
                if edited {
                    end.hash = hash(&draft.entries[start..]);
                    self.end = self.end.max(user + 1);
                }
            }
            self.entries = self.entries - old.entries.len() + draft.entries.len();
            *old = draft.finish(ends);
        }
    }
}

/// The next state of a block.
#[derive(Default)]
struct Draft<T, Note> {
    entries: Vec<T>,
    notes: Vec<Note>,
}

impl<T: Copy, Note: Copy> Draft<T, Note> {
    fn copy(&mut self, from: &Block<T, Note>, range: Range<usize>) {
        self.entries.extend_from_slice(&from.entries[range.clone()]);
        self.notes.extend_from_slice(&from.notes[range]);
    }

    fn finish(&mut self, ends: [RowEnd; BLOCK]) -> Block<T, Note> {
        let block = Block { ends, entries: self.entries[..].into(), notes: self.notes[..].into() };
        self.entries.clear();
        self.notes.clear();
        block
    }
}

fn hash<T: Pod>(row: &[T]) -> u32 {
    if row.is_empty() { 0 } else { xxh3_64(bytemuck::cast_slice(row)) as u32 }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::{RngExt, SeedableRng};

    use super::{Edit, User, UserRows, hash};

    #[test]
    fn rows_follow_any_edits_and_a_clone_follows_none() {
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let (mut rows, mut truth) = (UserRows::<User, u8>::default(), BTreeMap::new());
        for _ in 0..200 {
            let before = (rows.clone(), truth.clone());
            let count = rng.random_range(0..60);
            let mut draw = || {
                let place = (User(rng.random_range(0..50)), rng.random_range(0..6));
                (place, rng.random_bool(0.5).then(|| rng.random::<u8>()))
            };
            let edits: BTreeMap<_, _> = (0..count).map(|_| draw()).collect();
            let (mut displaced, mut expected) = (Vec::new(), Vec::new());
            let edit = |(&(user, key), note): (&(User, u32), &Option<u8>)| {
                let put = note.map(|note| (User(key), note));
                Edit { user, key, put }
            };
            rows.edit(edits.iter().map(edit), |entry| displaced.push(entry.0));
            for (place, note) in edits {
                expected.extend(truth.remove(&place).map(|_| place.1));
                truth.extend(note.map(|note| (place, note)));
            }
            assert_eq!(displaced, expected);
            for (rows, truth) in [(&rows, &truth), (&before.0, &before.1)] {
                assert_eq!(rows.entries(), truth.len());
                for user in (0..70).map(User) {
                    let row = truth.range((user, 0)..(user, u32::MAX));
                    let (entries, notes): (Vec<_>, Vec<u8>) =
                        row.map(|(place, note)| (User(place.1), note)).unzip();
                    assert_eq!((rows.of(user), rows.notes(user)), (&entries[..], &notes[..]));
                    assert_eq!(rows.hash(user), hash(&entries));
                }
            }
        }
    }
}
