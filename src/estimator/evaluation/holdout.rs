//! Ratings that are kept from a fit, to learn weights on and to score it by.

use std::cmp::Reverse;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::metrics::{Outcomes, TOP};
use crate::estimator::chance::Chance;
use crate::estimator::rows::spread;
use crate::estimator::{Data, Dataset, Item, Rating, Tally, Taste, User};

/// Ratings' worth of belief, in the item average, that an item is like all others.
const AVERAGE_PULL: f32 = 5.0;
/// One user's held-out ratings that are predicted.
const RATINGS_EACH: usize = 500;

#[derive(Clone, Copy)]
pub struct Shares {
    /// Of the users, those who lose a part of their ratings.
    pub users: f32,
    /// That part.
    pub ratings: f32,
    /// Of the users, those who lose all their ratings.
    pub cold_users: f32,
}

pub struct Holdout {
    pub train: Dataset,
    held: Dataset,
}

impl Holdout {
    /// Folds with different numbers hold out different ratings, until they have all had a turn.
    pub fn new(data: &Dataset, shares: Shares, fold: usize, chance: Chance) -> Self {
        let (users, cold, ratings) = (chance.of("users"), chance.of("cold"), chance.of("ratings"));
        let turn =
            |chance: Chance, share: f32| (chance.uniform() + fold as f32 * share).fract() < share;
        let held = |user: User, rating: Rating| {
            let user = user.index();
            turn(cold.at(user), shares.cold_users)
                || turn(users.at(user), shares.users)
                    && turn(ratings.at(user).at(rating.item().index()), shares.ratings)
        };
        let (train, held) = rayon::join(
            || data.with_ratings(|user, rating| !held(user, rating)),
            || data.with_ratings(held),
        );
        Self { train, held }
    }

    pub fn shuffle_items(&mut self, chance: Chance) {
        let mut numbers: Vec<_> = (0..self.train.items() as u32).map(Item).collect();
        numbers.shuffle(&mut chance.rng());
        for data in [&mut self.train, &mut self.held] {
            *data = data.with_items(&numbers);
        }
    }

    pub fn is_warm(&self, user: User) -> bool {
        !self.train.ratings(user).is_empty()
    }

    pub fn likes(&self, user: User) -> impl Iterator<Item = Item> + '_ {
        self.held.ratings(user).iter().filter(|rating| rating.is_like()).map(|rating| rating.item())
    }

    /// The held-out ratings, or an even sample of very many.
    pub fn predicted(&self, user: User) -> impl Iterator<Item = Rating> + '_ {
        spread(self.held.ratings(user), RATINGS_EACH).copied()
    }

    /// At most `limit` of the users who have held-out ratings and pass `keep`.
    pub fn sample(&self, limit: usize, keep: impl Fn(User) -> bool) -> Vec<User> {
        let users = (0..self.held.users() as u32).map(User);
        let users: Vec<_> =
            users.filter(|&user| !self.held.ratings(user).is_empty() && keep(user)).collect();
        let count = users.len().min(limit);
        (0..count).map(|index| users[index * users.len() / count]).collect()
    }

    /// How a model does on these users.
    pub fn outcomes<'a>(
        &self,
        users: &[User],
        taste: impl Fn(User) -> Taste<'a, Dataset> + Sync,
    ) -> Outcomes {
        self.score(users, |user| {
            let taste = taste(user);
            let list =
                || taste.ranking(&[]).top(TOP, |_| true).iter().map(|scored| scored.item).collect();
            let list = self.likes(user).next().map_or(Vec::new(), |_| list());
            (self.predicted(user).map(|rating| taste.probability(rating.item())).collect(), list)
        })
    }

    /// How the item average and the most liked items do on these users.
    pub fn baselines(&self, users: &[User]) -> [Outcomes; 2] {
        let rate = self.train.like_rate() as f32;
        let average = |tally: Tally| {
            (tally.likes as f32 + AVERAGE_PULL * rate) / (tally.total() as f32 + AVERAGE_PULL)
        };
        let baseline = |merit: &(dyn Fn(Tally) -> f32 + Sync), predicts: bool| {
            let mut order: Vec<_> = (0..self.train.items() as u32).map(Item).collect();
            order.sort_by_cached_key(|&item| {
                (
                    Reverse(merit(self.train.tally(item)).to_bits()),
                    Chance::new(0).at(item.index()).uniform().to_bits(),
                )
            });
            self.score(users, |user| {
                let rated = self.train.ratings(user);
                let unrated = order.iter().filter(|item| !item.is_among(rated));
                let predicted = self.predicted(user).filter(|_| predicts);
                (
                    predicted.map(|rating| merit(self.train.tally(rating.item()))).collect(),
                    unrated.take(TOP).copied().collect(),
                )
            })
        };
        [baseline(&average, true), baseline(&|tally| tally.likes as f32, false)]
    }

    /// `answer` gives a user's probabilities for their held-out ratings, and their list. A user
    /// with neither ratings nor friends left is neither warm nor cold, and is passed over.
    fn score(
        &self,
        users: &[User],
        answer: impl Fn(User) -> (Vec<f32>, Vec<Item>) + Sync,
    ) -> Outcomes {
        let known = |user: &&User| self.is_warm(**user) || !self.train.friends(**user).is_empty();
        let answers: Vec<_> =
            users.par_iter().filter(known).map(|&user| (user, answer(user))).collect();
        let mut outcomes = Outcomes::default();
        for (user, (probabilities, list)) in answers {
            let predictions =
                probabilities.into_iter().zip(self.predicted(user).map(Rating::is_like));
            outcomes.add(
                self.is_warm(user),
                predictions,
                &list,
                &self.likes(user).collect::<Vec<_>>(),
            );
        }
        outcomes
    }
}
