//! Ratings and friendships held in compact rows.

use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, Zeroable, cast_slice};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::rows::Rows;
use super::{Data, Item, Opinion, Rating, Tally, User};

/// Ratings and friendships that do not change.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    ratings: Rows<Rating>,
    friends: Arc<Rows<User>>,
    tallies: Vec<Tally>,
    fingerprints: OnceLock<Vec<u32>>,
    raters: OnceLock<Rows<Vote>>,
}

/// A rating from the item's side: a user, and whether they liked it.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Vote(u32);

impl Vote {
    #[inline(always)]
    pub fn user(self) -> usize {
        (self.0 >> 1) as usize
    }

    #[inline(always)]
    pub fn liked(self) -> bool {
        self.0 & 1 == 1
    }
}

impl Dataset {
    /// Of two ratings by a user of one item, the later wins. A user's link to themselves is
    /// dropped. `users` and `items` grow to hold every number that is mentioned.
    pub fn new(
        users: usize,
        items: usize,
        ratings: impl IntoIterator<Item = (User, Item, Opinion)>,
        friendships: impl IntoIterator<Item = (User, User)>,
    ) -> Self {
        let ratings: Vec<_> = ratings
            .into_iter()
            .map(|(user, item, opinion)| (user, Rating::new(item, opinion)))
            .collect();
        let links: Vec<_> = friendships.into_iter().filter(|(a, b)| a != b).collect();
        let links = links.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        let mentioned = ratings.iter().map(|row| row.0).chain(links.clone().map(|link| link.0));
        let users = mentioned.fold(users, |users, user| users.max(user.index() + 1));
        let items = ratings.iter().fold(items, |items, row| items.max(row.1.item().index() + 1));
        Self::from_rows(
            items,
            distinct_rows(users, ratings.iter().rev().copied(), Rating::item),
            Arc::new(distinct_rows(users, links, |friend| friend)),
        )
    }

    pub(super) fn from_rows(items: usize, ratings: Rows<Rating>, friends: Arc<Rows<User>>) -> Self {
        let mut counts = vec![[0; 3]; items];
        for rating in ratings.values() {
            counts[rating.item().index()][rating.opinion() as usize] += 1;
        }
        let tallies = counts.iter().map(|&[dislikes, likes, _]| Tally { likes, dislikes });
        Self { ratings, friends, tallies: tallies.collect(), ..Self::default() }
    }

    /// The same friendships, with the ratings that pass `keep`.
    pub(super) fn with_ratings(&self, keep: impl Fn(User, Rating) -> bool + Sync) -> Self {
        let ratings = Rows::build(self.users(), |user, row| {
            row.extend(self.ratings.row(user).iter().filter(|&&r| keep(User(user as u32), r)));
        });
        Self::from_rows(self.items(), ratings, self.friends.clone())
    }

    /// The same data, with each item under a new number.
    pub(super) fn with_items(&self, numbers: &[Item]) -> Self {
        let ratings = Rows::build(self.users(), |user, out| {
            let start = out.len();
            out.extend(self.ratings.row(user).iter().map(|r| r.of(numbers[r.item().index()])));
            out[start..].sort_unstable();
        });
        Self::from_rows(self.items(), ratings, self.friends.clone())
    }

    /// The same ratings, with the friendships that pass `keep`, which must be symmetric.
    pub(super) fn with_friendships(mut self, keep: impl Fn(User, User) -> bool + Sync) -> Self {
        self.friends = Arc::new(Rows::build(self.users(), |user, row| {
            row.extend(self.friends.row(user).iter().filter(|&&f| keep(User(user as u32), f)));
        }));
        Self { fingerprints: OnceLock::new(), ..self }
    }

    pub(super) fn tallies(&self) -> &[Tally] {
        &self.tallies
    }

    pub(super) fn rating_count(&self) -> usize {
        self.ratings.values().len()
    }

    pub(super) fn friendship_count(&self) -> usize {
        self.friends.values().len() / 2
    }

    pub(super) fn has_both_opinions(&self) -> bool {
        self.tallies.iter().any(|tally| tally.likes > 0)
            && self.tallies.iter().any(|tally| tally.dislikes > 0)
    }

    /// The share of opinions that are likes, kept off 0 and 1.
    pub(super) fn like_rate(&self) -> f64 {
        let sum =
            |count: fn(&Tally) -> u32| self.tallies.iter().map(count).map(f64::from).sum::<f64>();
        (sum(|tally| tally.likes) + 0.5) / (sum(|tally| tally.total()) + 1.0)
    }

    /// Each item's likes and dislikes, in the users' order.
    pub(super) fn raters(&self) -> &Rows<Vote> {
        self.raters.get_or_init(|| {
            let votes = (0..self.users()).flat_map(|user| {
                self.ratings.row(user).iter().filter(|r| r.opinion() != Opinion::Seen).map(
                    move |r| (r.item().index(), Vote((user as u32) << 1 | u32::from(r.is_like()))),
                )
            });
            Rows::scatter(self.tallies.iter().map(|tally| tally.total()), votes)
        })
    }
}

/// Sorted rows that keep the first value for each key.
fn distinct_rows<T: Pod + Send + Sync, K: Ord>(
    users: usize,
    pairs: impl Iterator<Item = (User, T)> + Clone,
    key: impl Fn(T) -> K + Sync,
) -> Rows<T> {
    let mut lengths = vec![0; users];
    pairs.clone().for_each(|(user, _)| lengths[user.index()] += 1);
    let all = Rows::scatter(lengths.into_iter(), pairs.map(|(user, value)| (user.index(), value)));
    Rows::build(users, |user, out| {
        let mut row = all.row(user).to_vec();
        row.sort_by_key(|&value| key(value));
        row.dedup_by_key(|value| key(*value));
        out.extend(row);
    })
}

impl Data for Dataset {
    fn users(&self) -> usize {
        self.ratings.len()
    }

    fn items(&self) -> usize {
        self.tallies.len()
    }

    #[inline(always)]
    fn ratings(&self, user: User) -> &[Rating] {
        self.ratings.row(user.index())
    }

    #[inline(always)]
    fn friends(&self, user: User) -> &[User] {
        self.friends.row(user.index())
    }

    #[inline(always)]
    fn tally(&self, item: Item) -> Tally {
        self.tallies.get(item.index()).copied().unwrap_or_default()
    }

    fn fingerprint(&self, user: User) -> u32 {
        let hash = |user: usize| {
            let friends = xxh3_64(cast_slice(self.friends.row(user)));
            xxh3_64_with_seed(cast_slice(self.ratings.row(user)), friends) as u32
        };
        let all = self.fingerprints.get_or_init(|| (0..self.users()).map(hash).collect());
        all.get(user.index()).copied().unwrap_or_else(|| hash(user.index()))
    }
}
