//! Every user's ratings, and every item's tally of them.

use super::change::Rated;
use super::paged::Paged;
use super::rows::{Edit, Entry, UserRows};
use super::sort_by_key;
use crate::estimator::{Item, Opinion, Rating, Tally, User};
use crate::ingest::Micros;

#[derive(Clone, Default)]
pub struct Ratings {
    pub(super) rows: UserRows<Rating, Micros>,
    tallies: Paged<Tally>,
}

impl Entry for Rating {
    fn key(self) -> u32 {
        self.item().0
    }
}

impl Ratings {
    pub fn count(&self) -> usize {
        self.rows.entries()
    }

    pub fn of(&self, user: User) -> &[Rating] {
        self.rows.of(user)
    }

    /// When each of [`Ratings::of`] was given.
    pub fn times(&self, user: User) -> &[Micros] {
        self.rows.notes(user)
    }

    pub fn has(&self, user: User, item: Item) -> bool {
        item.is_among(self.of(user))
    }

    pub fn time(&self, user: User, item: Item) -> Option<Micros> {
        item.position_in(self.of(user)).map(|position| self.times(user)[position])
    }

    pub fn tally(&self, item: Item) -> Tally {
        self.tallies.get(item.index()).copied().unwrap_or_default()
    }

    pub fn any_opinion(&self) -> bool {
        self.tallies.iter().any(|&tally| tally != Tally::default())
    }

    pub(super) fn put(&mut self, mut rated: Vec<Rated>) {
        sort_by_key(&mut rated, Rated::key);
        rated.iter().for_each(|row| recount(&mut self.tallies, row.rating, 1));
        let edit =
            |Rated { user, rating, at }| Edit { user, key: rating.key(), put: Some((rating, at)) };
        self.rows.edit(rated.into_iter().map(edit), |old| recount(&mut self.tallies, old, -1));
    }

    pub(super) fn remove(&mut self, mut unrated: Vec<(User, Item)>) {
        unrated.sort_unstable();
        let edits = unrated.into_iter().map(|(user, item)| Edit { user, key: item.0, put: None });
        self.rows.edit(edits, |old| recount(&mut self.tallies, old, -1));
    }
}

fn recount(tallies: &mut Paged<Tally>, rating: Rating, by: i32) {
    let tally = tallies.edit(rating.item().index());
    match rating.opinion() {
        Opinion::Like => tally.likes = tally.likes.wrapping_add_signed(by),
        Opinion::Dislike => tally.dislikes = tally.dislikes.wrapping_add_signed(by),
        Opinion::Seen => {}
    }
}
