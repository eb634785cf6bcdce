//! The paper's preferences, observed as real ones are: a few users and items have most of the rows.

use ndarray::Array2;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, RngExt};
use rand_distr::weighted::WeightedAliasIndex;
use rand_distr::{Poisson, StandardNormal};

use super::{Draw, Planted};
use crate::estimator::{Item, Opinion, User};

/// Likes outnumber dislikes, as they do on review sites.
const LEVELS: [f64; 6] = [0.1, 0.45, 0.7, 0.7, 0.92, 0.92];
/// The standard deviation of the logarithm of a user's activity, and of a cluster's interest in an
/// item. At 1, the top tenth has about two fifths of the total.
const SPREAD: f64 = 1.0;
/// Added to an item's rank in Zipf's law, so that no single item is rated by everybody.
const RANK_OFFSET: f64 = 10.0;
/// The share of a user's friends who are sought in their own cluster.
const HOMOPHILY: f64 = 0.75;

/// A [`Planted`] truth with uneven activity, degrees and popularity.
pub struct Skewed {
    pub planted: Planted,
    /// Scales each user's number of ratings and of friends; 1 on average.
    activity: Vec<f64>,
    /// For each cluster, the items that its users come across.
    exposure: Vec<WeightedAliasIndex<f32>>,
    seed: u64,
}

impl Skewed {
    /// `exposure` has the shape of the preferences: positive weights, by which each cluster picks
    /// the items that it rates.
    pub fn new(planted: Planted, exposure: &Array2<f32>, seed: u64) -> Self {
        let mut rng = Draw::Activity.rng(seed, 0);
        let activity = (0..planted.users()).map(|_| log_normal(&mut rng)).collect();
        let exposure = exposure.rows().into_iter().map(|row| chooser(row.to_vec())).collect();
        Self { planted, activity, exposure, seed }
    }

    /// Unequal clusters with independent tastes. Each count is at least 1.
    pub fn random(users: usize, items: usize, clusters: usize, seed: u64) -> Self {
        let mut rng = Draw::Truth.rng(seed, 0);
        let cluster = chooser((1..=clusters).map(|rank| (rank as f32).powf(-0.6)).collect());
        let planted = Planted {
            clusters: (0..users).map(|_| rng.sample(&cluster)).collect(),
            preferences: Array2::from_shape_simple_fn((clusters, items), || {
                *LEVELS.choose(&mut rng).expect("there are levels")
            }),
        };
        let mut rng = Draw::Exposure.rng(seed, 0);
        let mut ranks: Vec<usize> = (0..items).collect();
        ranks.shuffle(&mut rng);
        let exposure = Array2::from_shape_fn((clusters, items), |(_, item)| {
            (log_normal(&mut rng) / (ranks[item] as f64 + RANK_OFFSET)) as f32
        });
        Self::new(planted, &exposure, seed)
    }

    /// About `per_user` for the average user: a little fewer, as repeats are dropped.
    pub fn ratings(&self, per_user: f64) -> impl Iterator<Item = (User, Item, Opinion)> {
        self.planted.clusters.iter().enumerate().flat_map(move |(user, &cluster)| {
            let rng = Draw::Rated.rng(self.seed, user);
            let mean = per_user * self.activity[user];
            let items = distinct(mean, rng, |rng| rng.sample(&self.exposure[cluster]));
            self.planted.opinions(user, items, self.seed)
        })
    }

    /// About `per_user` friends for the average user. Each friendship once, the lower number first.
    pub fn friendships(&self, per_user: f64) -> impl Iterator<Item = (User, User)> {
        let by_activity = |users: Vec<User>| {
            let weights = users.iter().map(|user| self.activity[user.index()] as f32).collect();
            (!users.is_empty()).then(|| (chooser(weights), users))
        };
        let everyone = by_activity((0..self.planted.users() as u32).map(User).collect());
        let clusters: Vec<_> = self.planted.members().into_iter().map(by_activity).collect();
        self.planted.clusters.iter().enumerate().flat_map(move |(user, &cluster)| {
            let rng = Draw::Linked.rng(self.seed, user);
            let friends = distinct(per_user * self.activity[user], rng, |rng| {
                let pool = if rng.random_bool(HOMOPHILY) { &clusters[cluster] } else { &everyone };
                let (chooser, users) = pool.as_ref().expect("the user is in both pools");
                users[rng.sample(chooser)]
            });
            // Either end is as likely to draw the other, so the lower one decides for both.
            let user = User(user as u32);
            friends.filter(move |&friend| friend > user).map(move |friend| (user, friend))
        })
    }
}

/// Has a mean of 1.
fn log_normal(rng: &mut impl Rng) -> f64 {
    (SPREAD * (rng.sample::<f64, _>(StandardNormal) - SPREAD / 2.0)).exp()
}

fn chooser(weights: Vec<f32>) -> WeightedAliasIndex<f32> {
    WeightedAliasIndex::new(weights).expect("there are weights, and they are positive")
}

/// The distinct results of a Poisson number of draws, in order.
fn distinct<T: Ord, R: Rng>(
    mean: f64,
    mut rng: R,
    mut draw: impl FnMut(&mut R) -> T,
) -> std::vec::IntoIter<T> {
    let count = Poisson::new(mean).map_or(0, |count| rng.sample(count) as usize);
    let mut drawn: Vec<T> = (0..count).map(|_| draw(&mut rng)).collect();
    drawn.sort_unstable();
    drawn.dedup();
    drawn.into_iter()
}
