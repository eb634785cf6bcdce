//! Every user's ratings, and every item's tally of them.

use std::sync::Arc;

use super::change::Rated;
use super::paged::Paged;
use super::{hash_row, sort_by_key};
use crate::estimator::{Item, Opinion, Rating, Tally, User};
use crate::ingest::Micros;

#[derive(Clone, Default)]
pub struct Ratings {
    rows: Paged<Row>,
    /// Apart from the ratings, as only a listing reads them.
    times: Paged<Arc<[Micros]>>,
    tallies: Paged<Tally>,
    count: usize,
}

#[derive(Clone, Default)]
struct Row {
    ratings: Arc<[Rating]>,
    hash: u32,
}

impl Ratings {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn of(&self, user: User) -> &[Rating] {
        self.rows.get(user.index()).map_or(&[], |row| &row.ratings)
    }

    /// When each of [`Ratings::of`] was given.
    pub fn times(&self, user: User) -> &[Micros] {
        self.times.get(user.index()).map_or(&[], |times| times)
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

    pub(super) fn end(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn hash(&self, user: User) -> u32 {
        self.rows.get(user.index()).map_or(0, |row| row.hash)
    }

    pub(super) fn put(&mut self, mut rated: Vec<Rated>) {
        sort_by_key(&mut rated, Rated::key);
        let (mut ratings, mut times) = (Vec::new(), Vec::new());
        for run in rated.chunk_by(|a, b| a.user == b.user) {
            let user = run[0].user;
            let mut old = self.of(user);
            let mut old_times = self.times(user);
            let mut replaced = Vec::new();
            for new in run {
                let item = new.rating.item();
                let before = old.partition_point(|rating| rating.item() < item);
                ratings.extend_from_slice(&old[..before]);
                times.extend_from_slice(&old_times[..before]);
                ratings.push(new.rating);
                times.push(new.at);
                let same = old.get(before).filter(|rating| rating.item() == item);
                replaced.extend(same);
                let after = before + usize::from(same.is_some());
                (old, old_times) = (&old[after..], &old_times[after..]);
            }
            ratings.extend_from_slice(old);
            times.extend_from_slice(old_times);
            self.store(user, &ratings, &times);
            ratings.clear();
            times.clear();
            run.iter().for_each(|new| self.recount(new.rating, 1));
            replaced.into_iter().for_each(|rating| self.recount(rating, -1));
        }
    }

    pub(super) fn remove(&mut self, mut unrated: Vec<(User, Item)>) {
        unrated.sort_unstable();
        for run in unrated.chunk_by(|a, b| a.0 == b.0) {
            let user = run[0].0;
            let row = self.of(user).iter().copied().zip(self.times(user).iter().copied());
            let (gone, kept): (Vec<_>, Vec<_>) =
                row.partition(|(rating, _)| run.binary_search(&(user, rating.item())).is_ok());
            let (ratings, times): (Vec<_>, Vec<_>) = kept.into_iter().unzip();
            self.store(user, &ratings, &times);
            gone.into_iter().for_each(|(rating, _)| self.recount(rating, -1));
        }
    }

    fn store(&mut self, user: User, ratings: &[Rating], times: &[Micros]) {
        let row = self.rows.edit(user.index());
        self.count = self.count - row.ratings.len() + ratings.len();
        *row = Row { ratings: ratings.into(), hash: hash_row(ratings) };
        *self.times.edit(user.index()) = times.into();
    }

    fn recount(&mut self, rating: Rating, by: i32) {
        let tally = self.tallies.edit(rating.item().index());
        match rating.opinion() {
            Opinion::Like => tally.likes = tally.likes.wrapping_add_signed(by),
            Opinion::Dislike => tally.dislikes = tally.dislikes.wrapping_add_signed(by),
            Opinion::Seen => {}
        }
    }
}
