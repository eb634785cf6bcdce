//! Theorem 2 applied to a fitted model, and where that model is still in doubt.

use rayon::prelude::*;
use serde::Serialize;

use super::levels::DistinctLevels;
use super::threshold::{ClosestLevels, Pair, Setting, Threshold};
use crate::best::best;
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
    /// The levels that the model uses. Those as close as 0.5 and 0.64 are merged into one.
    pub levels: Vec<f64>,
    /// Null where the theorem does not apply: the model uses a single level, or no two of its
    /// clusters differ.
    pub threshold: Option<Threshold>,
    /// The share of users whose likeliest cluster has a probability of at least 0.9.
    pub certain_users: f64,
    /// The share of items whose likeliest level has a probability of at least 0.9 on each
    /// cluster's own ratings, averaged over the clusters by their size.
    pub certain_items: f64,
    /// The users whose ratings would help most, first to last, each with that probability.
    #[serde(skip)]
    pub doubtful_users: Vec<(User, f32)>,
    /// The items for which ratings would help most, likewise.
    #[serde(skip)]
    pub doubtful_items: Vec<(Item, f32)>,
}

/// Surveys the users and items that exist. The time is linear in the ratings, and in the users and
/// items times the clusters.
pub fn sufficiency(
    model: &Model,
    data: &impl Data,
    user_exists: impl Fn(User) -> bool,
    item_exists: impl Fn(Item) -> bool,
) -> Sufficiency {
    let users: Vec<User> = (0..data.users() as u32).map(User).filter(|&u| user_exists(u)).collect();
    let items: Vec<Item> = (0..data.items() as u32).map(Item).filter(|&i| item_exists(i)).collect();
    let place = |&user: &User| {
        let membership = model.taste(data, Person::User(user)).membership();
        membership.into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1))
    };
    let places: Vec<Option<(usize, f32)>> = users.par_iter().map(place).collect();
    let clusters = Cluster::all(model, &users, &places, &items);
    let levels = distinct_levels(model, &clusters);

    let mut item_certainties = vec![0.0; data.items()];
    for cluster in &clusters {
        let share = cluster.members.len() as f32 / users.len() as f32;
        let certainties = levels.certainties(data, &cluster.members);
        item_certainties.iter_mut().zip(certainties).for_each(|(sum, one)| *sum += share * one);
    }
    let votes = |item| u64::from(data.tally(item).total());
    let item_survey = Survey::of(items.iter().map(|&i| (i, item_certainties[i.index()], votes(i))));
    let user_survey = Survey::of(users.iter().zip(&places).map(|(&user, place)| {
        (user, place.map_or(0.0, |(_, certainty)| certainty), data.friends(user).len() as u64)
    }));
    let ratings = items.iter().map(|&item| votes(item)).sum();
    Sufficiency {
        ratings,
        observation_rate: ratings as f64 / (users.len() as f64 * items.len() as f64).max(1.0),
        levels: levels.iter().collect(),
        threshold: setting(model, &clusters, &levels).map(|setting| setting.threshold()),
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

impl<T: Copy + Ord> Survey<T> {
    /// Takes each with its certainty, and its reach: how many people it bears on. Doubt matters
    /// more where the reach is wide, but one more rating settles less there, hence the logarithm.
    fn of(all: impl ExactSizeIterator<Item = (T, f32, u64)>) -> Self {
        let count = all.len();
        let doubtful: Vec<_> = all.filter(|&(_, certainty, _)| certainty < CERTAIN).collect();
        let certain = (count - doubtful.len()) as f64 / count.max(1) as f64;
        let weigh = |(one, certainty, reach): (T, f32, u64)| {
            ((1.0 - certainty) * (2.0 + reach as f32).ln(), one, certainty)
        };
        let gains = doubtful.into_iter().map(weigh).collect();
        let listed = best(gains, LISTED, |&(gain, one, _)| (gain, one));
        let doubtful = listed.into_iter().map(|(_, one, certainty)| (one, certainty)).collect();
        Self { certain, doubtful }
    }
}

struct Cluster {
    members: Vec<User>,
    /// The position of its likeliest level for each item that exists.
    vector: Vec<u8>,
}

impl Cluster {
    /// Those that are the likeliest for some user.
    fn all(
        model: &Model,
        users: &[User],
        places: &[Option<(usize, f32)>],
        items: &[Item],
    ) -> Vec<Self> {
        let mut members = vec![Vec::new(); model.summary().cluster_sizes.len()];
        for (&user, place) in users.iter().zip(places) {
            if let Some((cluster, _)) = *place {
                members[cluster].push(user);
            }
        }
        let occupied = members.into_par_iter().enumerate().filter(|(_, users)| !users.is_empty());
        let vector =
            |cluster| items.iter().map(|&item| model.level(cluster, item).0 as u8).collect();
        occupied.map(|(cluster, members)| Self { members, vector: vector(cluster) }).collect()
    }
}

fn distinct_levels(model: &Model, clusters: &[Cluster]) -> DistinctLevels {
    let levels = &model.summary().levels;
    let mut uses = vec![0; levels.len()];
    clusters.iter().flat_map(|cluster| &cluster.vector).for_each(|&l| uses[usize::from(l)] += 1);
    DistinctLevels::new(levels, &uses)
}

/// Takes the model's likeliest clusters and levels for the truth.
fn setting(model: &Model, clusters: &[Cluster], levels: &DistinctLevels) -> Option<Setting> {
    let closest = ClosestLevels::among(levels.iter())?;
    // The theorem's p(u): which side of the closest two levels each item is on, a bit each.
    let last_below = levels.last_up_to(closest.lower) as u8;
    let pack =
        |levels: &[u8]| levels.iter().fold(0, |bits, &l| bits << 1 | u64::from(l > last_below));
    let sides: Vec<Vec<u64>> =
        clusters.iter().map(|cluster| cluster.vector.chunks(64).map(pack).collect()).collect();
    let sizes: Vec<f64> = clusters.iter().map(|cluster| cluster.members.len() as f64).collect();
    let pair = |(a, b): (usize, usize)| {
        let differences: u32 =
            sides[a].iter().zip(&sides[b]).map(|(a, b)| (a ^ b).count_ones()).sum();
        Pair { mean_size: (sizes[a] + sizes[b]) / 2.0, differences: differences.into() }
    };
    // The theorem assumes that all clusters differ, so it is applied to the pairs that do.
    let all_pairs = (0..clusters.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let pairs: Vec<Pair> = all_pairs.map(pair).filter(|pair| pair.differences > 0.0).collect();
    if pairs.is_empty() && clusters.len() > 1 {
        return None;
    }
    Some(Setting {
        users: sizes.iter().sum(),
        items: clusters.first()?.vector.len() as f64,
        smallest_cluster: sizes.iter().copied().reduce(f64::min)?,
        pairs,
        alpha: model.summary().alpha,
        beta: model.summary().beta,
        level_distance: closest.distance,
    })
}
