//! Theorem 2, of which Theorem 1 is the case of two equal clusters.

use serde::Serialize;

/// One of the two things that the ratings must settle. The harder one sets the threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Term {
    /// Each user's cluster. Friendships help with this.
    Clusters,
    /// Each cluster's level for each item. Only ratings help with this.
    Levels,
}

/// The share of all user and item pairs that must be rated to recover every preference exactly.
/// A rate above 1 cannot be reached at this size.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Threshold {
    /// The paper's p*: the larger of `clusters_rate` and `levels_rate`.
    pub observation_rate: f64,
    /// The same if there were no friendships.
    pub observation_rate_without_graph: f64,
    /// The number of ratings that `observation_rate` means.
    pub ratings: f64,
    pub ratings_without_graph: f64,
    pub binding: Term,
    pub binding_without_graph: Term,
    /// The rate that settles each user's cluster, with the graph's help.
    pub clusters_rate: f64,
    /// The rate that settles each cluster's level for each item.
    pub levels_rate: f64,
    /// The paper's Iₛ: what one pair of users, friends or not, tells about their clusters.
    pub graph_information: f64,
}

/// Two clusters that must be told apart.
pub(super) struct Pair {
    /// c_ij.
    pub mean_size: f64,
    /// The number of items on which their levels differ; above zero.
    pub differences: f64,
}

/// What Theorem 2 needs to know.
pub(super) struct Setting {
    pub users: f64,
    pub items: f64,
    pub smallest_cluster: f64,
    pub pairs: Vec<Pair>,
    pub alpha: f64,
    pub beta: f64,
    /// (d_H^min)²; above zero.
    pub level_distance: f64,
}

impl Setting {
    pub fn threshold(&self) -> Threshold {
        // At α = 1 and β = 0 the information is infinite, which JSON cannot carry.
        let affinity = (1.0 - squared_hellinger(self.alpha, self.beta)).max(f64::MIN_POSITIVE);
        let graph_information = 2.0 * affinity.recip().ln();
        let levels_rate = self.items.ln() / self.smallest_cluster / self.level_distance;
        let harder = |clusters_rate: f64| match clusters_rate > levels_rate {
            true => (clusters_rate, Term::Clusters),
            false => (levels_rate, Term::Levels),
        };
        let clusters_rate = self.clusters_rate(graph_information);
        let (with_graph, binding) = harder(clusters_rate);
        let (without_graph, binding_without_graph) = harder(self.clusters_rate(0.0));
        let ratings = |rate: f64| (rate * self.users * self.items).ceil();
        Threshold {
            observation_rate: with_graph,
            observation_rate_without_graph: without_graph,
            ratings: ratings(with_graph),
            ratings_without_graph: ratings(without_graph),
            binding,
            binding_without_graph,
            clusters_rate,
            levels_rate,
            graph_information,
        }
    }

    fn clusters_rate(&self, graph_information: f64) -> f64 {
        let left_to_ratings = |pair: &Pair| self.users.ln() - pair.mean_size * graph_information;
        let rates = self.pairs.iter().map(|pair| left_to_ratings(pair) / pair.differences);
        rates.fold(0.0, f64::max) / self.level_distance
    }
}

/// d_H² between two coins, written so that it stays exact when they are close.
pub(super) fn squared_hellinger(p: f64, q: f64) -> f64 {
    let heads = p.sqrt() - q.sqrt();
    let tails = (1.0 - p).sqrt() - (1.0 - q).sqrt();
    (heads * heads + tails * tails) / 2.0
}

/// The two levels that are hardest to tell apart.
pub(super) struct ClosestLevels {
    /// p_{d₀}.
    pub lower: f64,
    /// (d_H^min)².
    pub distance: f64,
}

impl ClosestLevels {
    /// `None` unless two of the levels differ.
    pub fn among(levels: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut levels: Vec<f64> = levels.into_iter().collect();
        levels.sort_by(f64::total_cmp);
        levels
            .windows(2)
            .map(|pair| Self { lower: pair[0], distance: squared_hellinger(pair[0], pair[1]) })
            .filter(|closest| closest.distance > 0.0)
            .min_by(|a, b| a.distance.total_cmp(&b.distance))
    }
}
