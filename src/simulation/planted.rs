//! The paper's model (Section 3), with the noisy graph of Section 6.3.

use std::iter;

use ndarray::Array2;
use rand::{Rng, RngExt};
use rand_distr::Exp1;

use super::Draw;
use crate::estimator::{Dataset, Item, Opinion, User};
use crate::theory::Plan;

/// The truth that an estimator should recover: the matrix R, as clusters and their vectors.
#[derive(Clone, Debug, PartialEq)]
pub struct Planted {
    /// Each user's cluster.
    pub clusters: Vec<usize>,
    /// The probability of a like, for each cluster (a row) and item.
    pub preferences: Array2<f64>,
}

/// The stochastic block model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BlockModel {
    /// The probability of a friendship within a cluster.
    pub alpha: f64,
    /// The probability of one between two clusters.
    pub beta: f64,
    /// θ: each pair's probability is moved by a uniform draw from −θ to θ.
    pub noise: f64,
}

impl BlockModel {
    pub const fn new(alpha: f64, beta: f64) -> Self {
        Self { alpha, beta, noise: 0.0 }
    }
}

impl Planted {
    /// The matrices of Appendix C: clusters of these sizes, each with a row of `levels` that is
    /// spread over the items in equal blocks.
    pub fn blocks(sizes: &[usize], items: usize, levels: &[&[f64]]) -> Self {
        let level = |(cluster, item): (usize, usize)| {
            let blocks = levels[cluster];
            blocks[item * blocks.len() / items]
        };
        Self::with_sizes(sizes, Array2::from_shape_fn((sizes.len(), items), level))
    }

    /// A truth for a valid plan, with each item's level at random. The clusters agree, except on a
    /// share γ of the items, where each takes a level other than that of the cluster before it.
    pub fn random(plan: &Plan, seed: u64) -> Self {
        let Plan { levels, gamma, items, .. } = plan;
        let mut rng = Draw::Truth.rng(seed, 0);
        let mut preferences = Array2::zeros((plan.cluster_sizes.len(), *items as usize));
        for (item, column) in preferences.columns_mut().into_iter().enumerate() {
            let mut level = rng.random_range(0..levels.len());
            for preference in column {
                *preference = levels[level];
                if (item as f64) < gamma * *items as f64 {
                    level = (level + rng.random_range(1..levels.len())) % levels.len();
                }
            }
        }
        // Rounding each cluster's end, not its size, keeps the total.
        let (mut clusters, mut end) = (Vec::new(), 0.0);
        for (cluster, size) in plan.users_by_cluster().into_iter().enumerate() {
            end += size;
            clusters.resize(end.round() as usize, cluster);
        }
        Self { clusters, preferences }
    }

    /// Numbers the users cluster by cluster.
    pub fn with_sizes(sizes: &[usize], preferences: Array2<f64>) -> Self {
        let members = |(cluster, &size)| iter::repeat_n(cluster, size);
        Self { clusters: sizes.iter().enumerate().flat_map(members).collect(), preferences }
    }

    pub fn users(&self) -> usize {
        self.clusters.len()
    }

    pub fn items(&self) -> usize {
        self.preferences.ncols()
    }

    /// Rᵢⱼ.
    pub fn probability(&self, user: User, item: Item) -> f64 {
        self.preferences[[self.clusters[user.index()], item.index()]]
    }

    /// Each user rates each item with the probability `rate`.
    pub fn ratings(&self, rate: f64, seed: u64) -> impl Iterator<Item = (User, Item, Opinion)> {
        (0..self.users()).flat_map(move |user| {
            self.opinions(user, sample(self.items(), rate, Draw::Rated.rng(seed, user)), seed)
        })
    }

    /// Each friendship once, the lower number first.
    pub fn friendships(&self, graph: BlockModel, seed: u64) -> impl Iterator<Item = (User, User)> {
        let members = self.members();
        (0..self.users()).flat_map(move |user| {
            let (mut linked, mut noise) =
                (Draw::Linked.rng(seed, user), Draw::Noise.rng(seed, user));
            let user = User(user as u32);
            let mut friendships = Vec::new();
            for (cluster, members) in members.iter().enumerate() {
                let later = &members[members.partition_point(|&member| member <= user)..];
                let is_own = cluster == self.clusters[user.index()];
                let mean = if is_own { graph.alpha } else { graph.beta };
                // Draw pairs at the highest probability, and thin each to its own.
                let highest = (mean + graph.noise).min(1.0);
                let drawn = sample(later.len(), highest, &mut linked).filter(|_| {
                    let own = mean + graph.noise * noise.random_range(-1.0..1.0);
                    noise.random::<f64>() * highest < own
                });
                friendships.extend(drawn.map(|position| (user, later[position])));
            }
            friendships
        })
    }

    pub fn dataset(&self, rate: f64, graph: BlockModel, seed: u64) -> Dataset {
        self.dataset_on(rate, self.friendships(graph, seed), seed)
    }

    /// Draws ratings on top of a given graph.
    pub fn dataset_on(
        &self,
        rate: f64,
        friendships: impl IntoIterator<Item = (User, User)>,
        seed: u64,
    ) -> Dataset {
        Dataset::new(self.users(), self.items(), self.ratings(rate, seed), friendships)
    }

    /// Each cluster's users, in order.
    pub(super) fn members(&self) -> Vec<Vec<User>> {
        let mut members = vec![Vec::new(); self.preferences.nrows()];
        for (user, &cluster) in self.clusters.iter().enumerate() {
            members[cluster].push(User(user as u32));
        }
        members
    }

    /// What a user thinks of the items that they rate.
    pub(super) fn opinions(
        &self,
        user: usize,
        items: impl Iterator<Item = usize>,
        seed: u64,
    ) -> impl Iterator<Item = (User, Item, Opinion)> {
        let mut rng = Draw::Opinions.rng(seed, user);
        items.map(move |item| {
            let (user, item) = (User(user as u32), Item(item as u32));
            (user, item, Some(rng.random_bool(self.probability(user, item))).into())
        })
    }
}

/// Keeps each number below `count` with the probability `rate`, by jumping over the geometric gaps.
fn sample(count: usize, rate: f64, mut rng: impl Rng) -> impl Iterator<Item = usize> {
    let mean_gap = (-rate).ln_1p().abs().recip();
    let mut next = 0_usize;
    iter::from_fn(move || {
        let kept = next.saturating_add((rng.sample::<f64, _>(Exp1) * mean_gap) as usize);
        next = kept.saturating_add(1);
        (kept < count).then_some(kept)
    })
}
