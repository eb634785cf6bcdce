//! Sums for the few items that a person's ratings and friends lead to.

use std::cell::RefCell;

/// What has been added up for one item.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    /// Its share of the likes of the person's clusters, if it is a favourite of theirs.
    pub favourite: f32,
    /// Its links from the items that the person rated, and how many they are.
    pub neighbours: f32,
    pub sources: f32,
    /// The friends' ratings, in which the active count for less; the same with each friend
    /// weighted by closeness; and their number of likes.
    pub friends: f32,
    pub close_friends: f32,
    pub friends_liking: f32,
    /// Its links from the friends' circles, and how many they are.
    pub circles: f32,
    pub hubs: f32,
}

#[derive(Default)]
struct Pages {
    /// Each slot's line in `slots` and `sums`. Line 0 is for those that have none, and stays zero.
    lines: Vec<u32>,
    slots: Vec<u32>,
    sums: Vec<Sums>,
}

thread_local! {
    /// Clearing the lines that were used is far cheaper than making one for every item.
    static SPARE: RefCell<Pages> = RefCell::default();
}

pub struct Ledger {
    pages: Pages,
    used: usize,
    /// The lines from 1 to this one are of the excluded slots.
    excluded: usize,
}

impl Ledger {
    /// An empty ledger for this many slots, of which some can never be candidates.
    #[inline(always)]
    pub fn open(slots: usize, excluded: impl ExactSizeIterator<Item = usize>) -> Self {
        let mut ledger = Self { pages: SPARE.take(), used: 1, excluded: 0 };
        ledger.pages.lines.resize(slots.max(ledger.pages.lines.len()), 0);
        ledger.post(excluded.map(|slot| (slot, ())), |_, ()| {});
        ledger.excluded = ledger.used - 1;
        ledger
    }

    /// Runs `add` on the sums of each entry's slot.
    #[inline(always)]
    pub fn post<T>(
        &mut self,
        entries: impl ExactSizeIterator<Item = (usize, T)>,
        mut add: impl FnMut(&mut Sums, T),
    ) {
        let Pages { lines, slots, sums } = &mut self.pages;
        if slots.len() <= self.used + entries.len() {
            slots.resize(2 * (self.used + entries.len()), 0);
            sums.resize(slots.len(), Sums::default());
        }
        let (lines, slots, sums, mut used) =
            (&mut lines[..], &mut slots[..], &mut sums[..], self.used);
        for (slot, entry) in entries {
            let Some(line) = lines.get_mut(slot) else { continue };
            // No branch on whether the slot is new: it could not be predicted.
            let new = *line == 0;
            *line = std::hint::select_unpredictable(new, used as u32, *line);
            slots[used] = slot as u32;
            used += usize::from(new);
            add(&mut sums[*line as usize], entry);
        }
        self.used = used;
    }

    #[inline(always)]
    fn line(&self, slot: usize) -> usize {
        self.pages.lines.get(slot).map_or(0, |&line| line as usize)
    }

    #[inline(always)]
    pub fn sums(&self, slot: usize) -> &Sums {
        &self.pages.sums[self.line(slot)]
    }

    #[inline(always)]
    pub fn is_excluded(&self, slot: usize) -> bool {
        self.line(slot).wrapping_sub(1) < self.excluded
    }

    /// The slots that have been posted to and are not excluded.
    #[inline(always)]
    pub fn candidates(&self) -> impl ExactSizeIterator<Item = (usize, &Sums)> {
        let lines = self.excluded + 1..self.used;
        self.pages.slots[lines.clone()]
            .iter()
            .map(|&slot| slot as usize)
            .zip(&self.pages.sums[lines])
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        let mut pages = std::mem::take(&mut self.pages);
        pages.slots[1..self.used].iter().for_each(|&slot| pages.lines[slot as usize] = 0);
        pages.sums[..self.used].fill(Sums::default());
        SPARE.set(pages);
    }
}
