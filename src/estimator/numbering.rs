//! A fit's own numbering of users and items, so that it does not depend on the caller's.

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::rows::{Rows, raw};
use super::{Data, Dataset, Item, Opinion, Rating, User};

/// A model's tables are indexed by an item's *slot*. The most rated items come first, which keeps
/// the busy rows together in the cache. An item that is newer than the model is its own slot.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Slots {
    #[serde(with = "raw")]
    items: Vec<Item>,
    #[serde(with = "raw")]
    slots: Vec<u32>,
}

impl Slots {
    /// The first `kept` slots of `self` stay, and all other items follow by popularity.
    /// Also gives the number of slots up to the last one that is kept or rated.
    pub fn extended(&self, kept: usize, data: &impl Data) -> (Self, usize) {
        let count = data.items().max(self.items.len());
        let others = (0..count as u32).map(Item).filter(|&item| self.slot(item) >= kept);
        let mut others: Vec<_> = others
            .map(|item| (Reverse(data.tally(item).total()), data.item_key(item), item))
            .collect();
        others.par_sort_unstable();
        let used = kept + others.partition_point(|other| other.0.0 > 0);
        let items: Vec<_> =
            (0..kept).map(|slot| self.item(slot)).chain(others.iter().map(|o| o.2)).collect();
        let mut slots = vec![0; count];
        (0..).zip(&items).for_each(|(slot, item)| slots[item.index()] = slot);
        (Self { items, slots }, used)
    }

    #[inline(always)]
    pub fn slot(&self, item: Item) -> usize {
        self.slots.get(item.index()).map_or(item.0, |&slot| slot) as usize
    }

    #[inline(always)]
    pub fn item(&self, slot: usize) -> Item {
        self.items.get(slot).copied().unwrap_or(Item(slot as u32))
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_valid(&self) -> bool {
        let inverse = |(slot, item): (u32, &Item)| self.slots.get(item.index()) == Some(&slot);
        self.items.len() == self.slots.len() && (0..).zip(&self.items).all(inverse)
    }
}

/// The users who have a like, a dislike or a friend, from the least active to the most.
pub struct Roster {
    pub users: Vec<User>,
    positions: Vec<u32>,
    /// Their numbers of likes and dislikes, and of friends.
    activity: [Vec<u32>; 2],
}

impl Roster {
    const ABSENT: u32 = u32::MAX;

    pub fn new(data: &impl Data) -> Self {
        let describe = |user| {
            let activity = [opinions(data, user).count() as u32, data.friends(user).len() as u32];
            (activity != [0, 0]).then(|| (activity, data.user_key(user), user))
        };
        let mut order: Vec<_> =
            (0..data.users() as u32).into_par_iter().map(User).filter_map(describe).collect();
        order.par_sort_unstable();
        let users: Vec<_> = order.iter().map(|entry| entry.2).collect();
        let mut positions = vec![Self::ABSENT; data.users()];
        (0..).zip(&users).for_each(|(position, user)| positions[user.index()] = position);
        let activity = [0, 1].map(|kind| order.iter().map(|entry| entry.0[kind]).collect());
        Self { users, positions, activity }
    }

    pub fn position(&self, user: usize) -> Option<usize> {
        self.positions.get(user).filter(|&&at| at != Self::ABSENT).map(|&at| at as usize)
    }

    /// The likes, dislikes and friendships of `data`, with users by position and items by slot.
    pub fn copy(&self, data: &impl Data, slots: &Slots, items: usize) -> Dataset {
        let [rating_counts, friend_counts] = &self.activity;
        let ratings = Rows::with_lengths(rating_counts, |position, row: &mut [Rating]| {
            for (out, rating) in row.iter_mut().zip(opinions(data, self.users[position])) {
                *out = rating.of(Item(slots.slot(rating.item()) as u32));
            }
            row.sort_unstable();
        });
        let friends = Rows::with_lengths(friend_counts, |position, row: &mut [User]| {
            for (out, friend) in row.iter_mut().zip(data.friends(self.users[position])) {
                *out = User(self.positions[friend.index()]);
            }
            row.sort_unstable();
        });
        Dataset::from_rows(items, ratings, Arc::new(friends))
    }
}

fn opinions(data: &impl Data, user: User) -> impl Iterator<Item = &Rating> {
    data.ratings(user).iter().filter(|rating| rating.opinion() != Opinion::Seen)
}
