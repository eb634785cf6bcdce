//! Table 1's protocol (Appendix C.4): a small dense corner of real data, split at random.

use std::cmp::Reverse;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::contender::paper_params;
use super::{Contender, Draw};
use crate::estimator::{Data, Dataset, FitError, Item, Opinion, Person, User, fit};

const ITEMS: usize = 100;
const USERS: usize = 1_000;
/// The size of the paper's subset that "shows a cluster structure".
const CLUSTERED_USERS: usize = 290;
/// The paper does not say into how many groups it cuts the users. With these, each is well below
/// that size, so that whole groups can come close to it.
const GROUPS: usize = 8;
/// Of cross-validation; the test set is one such share too.
const FOLDS: usize = 5;

type Row = (User, Item, Opinion);

/// Some users, their friendships with each other, and their ratings of some items.
pub struct Corner {
    pub users: usize,
    pub ratings: Vec<Row>,
    pub friendships: Vec<(User, User)>,
}

/// Means over test ratings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TestErrors {
    /// The paper's, between ±1 and 2R̂ − 1. It rewards overconfidence.
    pub mae: f64,
    /// The squared error between 0 or 1 and R̂, which rewards the true probability.
    pub brier: f64,
}

/// Table 1's methods, each with the settings among which cross-validation chooses.
pub fn table_methods() -> [(&'static str, Vec<Contender>); 5] {
    let for_clusters = |clusters| (2..=4).map(move |levels| Contender::paper(clusters, levels, 2));
    [
        ("item average", vec![Contender::ItemAverage]),
        ("user average", vec![Contender::UserAverage]),
        ("Ahn et al.", (1..=3).map(Contender::symmetric).collect()),
        ("paper", (1..=3).flat_map(for_clusters).collect()),
        ("auto", vec![Contender::auto()]),
    ]
}

impl Corner {
    /// With fewer, some fold of a trial would be empty.
    pub const MIN_RATINGS: usize = 2 * FOLDS;

    /// Steps 1 and 2: the most rated items, and the users who rated most of them.
    pub fn most_rated(data: &impl Data) -> Self {
        let items = top(data.items(), ITEMS, |item| data.tally(Item(item)).total() as usize);
        let row = |user: u32| {
            let opinions = data.ratings(User(user)).iter().filter(|r| r.opinion() != Opinion::Seen);
            opinions.filter_map(|r| Some((Item(position(&items, r.item().0)?), r.opinion())))
        };
        let users = top(data.users(), USERS, |user| row(user).count());
        let ratings = users.iter().flat_map(|&user| row(user).map(move |r| (User(user), r.0, r.1)));
        let friends = |&user: &u32| data.friends(User(user)).iter().map(move |&f| (User(user), f));
        Self::of(&users, ratings, users.iter().flat_map(friends).filter(|(a, b)| a < b))
    }

    /// Step 3: the most tightly knit of the graph's spectral clusters. No rating bears on it.
    pub fn clustered(&self) -> Result<Self, FitError> {
        // A fit needs a rating, and a single one tells no two clusters apart.
        let graph = self.dataset(&[(User(0), Item(0), Opinion::Like)]);
        let model = fit(&graph, &paper_params(GROUPS, 1, 1), None, &|_| ())?;
        let summary = model.summary();
        let sizes = &summary.cluster_sizes;
        let density = |k: usize| summary.links[k][k] as f64 / sizes[k].max(1).pow(2) as f64;
        let mut groups: Vec<usize> = (0..sizes.len()).collect();
        groups.sort_by(|&a, &b| density(b).total_cmp(&density(a)));
        let size = |count: usize| groups[..count].iter().map(|&k| sizes[k]).sum::<usize>();
        let count = (1..=groups.len()).min_by_key(|&count| size(count).abs_diff(CLUSTERED_USERS));
        let kept = &groups[..count.unwrap_or(0)];

        let is_kept = |&user: &u32| {
            let membership = model.taste(&graph, Person::User(User(user))).membership();
            kept.iter().map(|&k| membership[k]).sum::<f32>() > 0.5
        };
        let users: Vec<u32> = (0..self.users as u32).filter(is_kept).collect();
        Ok(Self::of(&users, self.ratings.iter().copied(), self.friendships.iter().copied()))
    }

    /// Keeps the rows of the sorted `users`, and numbers them from 0.
    fn of(
        users: &[u32],
        ratings: impl Iterator<Item = Row>,
        friendships: impl Iterator<Item = (User, User)>,
    ) -> Self {
        let number = |user: User| position(users, user.0).map(User);
        Self {
            users: users.len(),
            ratings: ratings
                .filter_map(|(user, i, opinion)| Some((number(user)?, i, opinion)))
                .collect(),
            friendships: friendships.filter_map(|(a, b)| number(a).zip(number(b))).collect(),
        }
    }

    /// Holds out a random fifth, chooses among `settings` on the rest, and scores that choice.
    pub fn trial(&self, settings: &[Contender], seed: u64) -> Result<TestErrors, FitError> {
        let mut rows = self.ratings.clone();
        rows.shuffle(&mut Draw::Split.rng(seed, 0));
        let (training, test) = split(&rows, 0);
        let validate = |setting: &Contender| -> Result<f64, FitError> {
            let folds = (0..FOLDS).map(|fold| split(&training, fold));
            folds.map(|(known, held)| Ok(self.score(setting, &known, held, seed)?.mae)).sum()
        };
        let mut best = 0;
        if settings.len() > 1 {
            let errors = settings.par_iter().map(validate).collect::<Result<Vec<_>, _>>()?;
            best = (0..errors.len()).min_by(|&a, &b| errors[a].total_cmp(&errors[b])).unwrap_or(0);
        }
        self.score(&settings[best], &training, test, seed)
    }

    fn score(
        &self,
        contender: &Contender,
        training: &[Row],
        test: &[Row],
        seed: u64,
    ) -> Result<TestErrors, FitError> {
        let data = self.dataset(training);
        let estimate = contender.estimate(&data, seed)?;
        let matrix: Vec<Vec<f32>> = (0..self.users as u32).map(User).map(estimate).collect();
        let mut errors = TestErrors::default();
        for &(user, item, opinion) in test {
            let gap =
                f64::from(opinion == Opinion::Like) - f64::from(matrix[user.index()][item.index()]);
            errors.mae += 2.0 * gap.abs() / test.len() as f64;
            errors.brier += gap * gap / test.len() as f64;
        }
        Ok(errors)
    }

    fn dataset(&self, ratings: &[Row]) -> Dataset {
        Dataset::new(self.users, ITEMS, ratings.iter().copied(), self.friendships.iter().copied())
    }
}

/// The `limit` numbers below `end` that have the highest counts, in rising order.
fn top(end: usize, limit: usize, count: impl Fn(u32) -> usize) -> Vec<u32> {
    let mut numbers: Vec<u32> = (0..end as u32).collect();
    numbers.sort_by_cached_key(|&number| Reverse(count(number)));
    numbers.truncate(limit);
    numbers.sort_unstable();
    numbers
}

fn position(sorted: &[u32], number: u32) -> Option<u32> {
    sorted.binary_search(&number).ok().map(|position| position as u32)
}

/// The rows outside a fold, and those in it.
fn split(rows: &[Row], fold: usize) -> (Vec<Row>, &[Row]) {
    let [start, end] = [fold, fold + 1].map(|edge| edge * rows.len() / FOLDS);
    ([&rows[..start], &rows[end..]].concat(), &rows[start..end])
}
