//! Theorem 2 applied to a fitted model, and where that model is still in doubt.

use rayon::prelude::*;
use serde::Serialize;

use super::threshold::{ClosestLevels, Pair, Setting, Threshold};
use crate::estimator::{Data, Item, Model, Person, User};

/// The posterior probability from which a cluster or a level counts as certain.
const CERTAIN: f32 = 0.9;
/// The length of each list of those to rate more.
const LISTED: usize = 20;

/// Whether there are enough ratings. The theorem is asymptotic and assumes that ratings are
/// sampled uniformly, so real data is usually far below it; the shares say what is known anyway.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Sufficiency {
    /// Likes and dislikes.
    pub ratings: u64,
    /// Their share of all user and item pairs.
    pub observation_rate: f64,
    /// Null where the theorem does not apply: the model uses a single level, or no two of its
    /// clusters differ.
    pub threshold: Option<Threshold>,
    /// The share of users whose likeliest cluster has a probability of at least 0.9.
    pub certain_users: f64,
    /// The share of items whose likeliest level has a probability of at least 0.9, averaged over
    /// the clusters by their size.
    pub certain_items: f64,
    /// The users whose ratings would help most, first to last, each with that probability.
    #[serde(skip)]
    pub doubtful_users: Vec<(User, f32)>,
    /// The items for which ratings would help most, likewise.
    #[serde(skip)]
    pub doubtful_items: Vec<(Item, f32)>,
}

/// Surveys the users and items that exist, in time linear in their number times the clusters'.
pub fn sufficiency(
    model: &Model,
    data: &impl Data,
    user_exists: impl Fn(User) -> bool,
    item_exists: impl Fn(Item) -> bool,
) -> Sufficiency {
    let users: Vec<User> = (0..data.users() as u32).map(User).filter(|&u| user_exists(u)).collect();
    let items: Vec<Item> = (0..data.items() as u32).map(Item).filter(|&i| item_exists(i)).collect();
    let clusters = occupied_clusters(model);
    let votes = |item| {
        let tally = data.tally(item);
        u64::from(tally.likes) + u64::from(tally.dislikes)
    };

    let user_survey = Survey::of(&users, |user| {
        let membership = model.taste(data, Person::User(user)).membership();
        (membership.into_iter().fold(0.0, f32::max), data.friends(user).len() as u64)
    });
    let item_survey = Survey::of(&items, |item| {
        let certainty = |c: &Cluster| c.share as f32 * model.level(c.number, item).1;
        (clusters.iter().map(certainty).sum(), votes(item))
    });
    let ratings = items.iter().map(|&item| votes(item)).sum();
    Sufficiency {
        ratings,
        observation_rate: ratings as f64 / (users.len() as f64 * items.len() as f64).max(1.0),
        threshold: setting(model, &clusters, users.len(), &items).map(|s| s.threshold()),
        certain_users: user_survey.certain,
        certain_items: item_survey.certain,
        doubtful_users: user_survey.doubtful,
        doubtful_items: item_survey.doubtful,
    }
}

struct Survey<T> {
    certain: f64,
    doubtful: Vec<(T, f32)>,
}

impl<T: Copy + Ord + Send + Sync> Survey<T> {
    /// `measure` gives one's certainty, and its reach: how many people it bears on. Doubt matters
    /// more where the reach is wide, but one more rating settles less there, hence the logarithm.
    fn of(all: &[T], measure: impl Fn(T) -> (f32, u64) + Sync) -> Self {
        let weigh = |&one: &T| {
            let (certainty, reach) = measure(one);
            (certainty < CERTAIN)
                .then(|| ((1.0 - certainty) * (2.0 + reach as f32).ln(), one, certainty))
        };
        let mut doubtful: Vec<(f32, T, f32)> = all.par_iter().filter_map(weigh).collect();
        let certain = (all.len() - doubtful.len()) as f64 / all.len().max(1) as f64;
        let by_gain =
            |a: &(f32, T, f32), b: &(f32, T, f32)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        if doubtful.len() > LISTED {
            doubtful.select_nth_unstable_by(LISTED, by_gain);
            doubtful.truncate(LISTED);
        }
        doubtful.sort_by(by_gain);
        let doubtful = doubtful.iter().map(|&(_, one, certainty)| (one, certainty)).collect();
        Self { certain, doubtful }
    }
}

struct Cluster {
    number: usize,
    /// Of the users at the fit.
    share: f64,
}

fn occupied_clusters(model: &Model) -> Vec<Cluster> {
    let sizes = &model.summary().cluster_sizes;
    let total = sizes.iter().sum::<usize>() as f64;
    let occupied = sizes.iter().enumerate().filter(|&(_, &size)| size > 0);
    occupied.map(|(number, &size)| Cluster { number, share: size as f64 / total }).collect()
}

/// Takes the model's likeliest levels for the truth.
fn setting(model: &Model, clusters: &[Cluster], users: usize, items: &[Item]) -> Option<Setting> {
    let summary = model.summary();
    let likeliest = |cluster: &Cluster| -> Vec<u8> {
        items.iter().map(|&item| model.level(cluster.number, item).0 as u8).collect()
    };
    let vectors: Vec<Vec<u8>> = clusters.par_iter().map(likeliest).collect();
    let mut used = vec![false; summary.levels.len()];
    vectors.iter().flatten().for_each(|&level| used[usize::from(level)] = true);
    let used_levels = summary.levels.iter().zip(used).filter(|(_, used)| *used);
    let closest = ClosestLevels::among(used_levels.map(|(&level, _)| level))?;

    // The theorem's p(u): which side of the closest two levels each item is on, a bit each.
    let is_above = |level: u8| summary.levels[usize::from(level)] > closest.lower;
    let pack = |levels: &[u8]| levels.iter().fold(0, |bits, &l| bits << 1 | u64::from(is_above(l)));
    let sides: Vec<Vec<u64>> = vectors.iter().map(|v| v.chunks(64).map(pack).collect()).collect();
    let size = |cluster: usize| (clusters[cluster].share * users as f64).max(1.0);
    let pair = |(a, b): (usize, usize)| Pair {
        mean_size: (size(a) + size(b)) / 2.0,
        differences: sides[a].iter().zip(&sides[b]).map(|(a, b)| (a ^ b).count_ones()).sum::<u32>()
            as f64,
    };
    // The theorem assumes that all clusters differ, so it is applied to the pairs that do.
    let all_pairs = (0..clusters.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let pairs: Vec<Pair> = all_pairs.map(pair).filter(|pair| pair.differences > 0.0).collect();
    if pairs.is_empty() && clusters.len() > 1 {
        return None;
    }
    Some(Setting {
        users: users.max(1) as f64,
        items: items.len() as f64,
        smallest_cluster: (0..clusters.len()).map(size).reduce(f64::min)?,
        pairs,
        alpha: summary.alpha,
        beta: summary.beta,
        level_distance: closest.distance,
    })
}
