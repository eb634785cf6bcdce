//! The threshold for a service that is described, not measured.

use super::threshold::{ClosestLevels, Pair, Setting, Threshold};

/// The paper's model in a few numbers.
///
/// ```
/// use kith::theory::{Plan, Term};
///
/// let plan = Plan {
///     users: 10_000,
///     items: 5_000,
///     cluster_sizes: vec![1.0, 1.0],
///     alpha: 0.26,
///     beta: 0.23,
///     gamma: 0.25,
///     levels: vec![0.2, 0.5, 0.7],
/// };
/// let threshold = plan.threshold()?;
/// assert_eq!(format!("{:.3}", threshold.observation_rate), "0.118");
/// assert_eq!(threshold.binding, Term::Clusters);
/// # Ok::<(), kith::theory::PlanError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// n.
    pub users: u64,
    /// m.
    pub items: u64,
    /// The clusters' relative sizes. Two equal ones give Theorem 1, and any others Theorem 2.
    pub cluster_sizes: Vec<f64>,
    /// The probability that two users of one cluster are friends.
    pub alpha: f64,
    /// The probability that two users of different clusters are friends.
    pub beta: f64,
    /// The share of the items on which any two clusters differ.
    pub gamma: f64,
    /// The probabilities of a like that occur, in any order.
    pub levels: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PlanError {
    #[error("{0} must be at least 2")]
    TooFew(&'static str),
    #[error("{0} is a probability, so it must be from 0 to 1, not {1}")]
    NotAProbability(&'static str, f64),
    #[error(
        "alpha ({alpha}) is below beta ({beta}), but the model needs friendships to be at least \
         as likely within a cluster as between two"
    )]
    AlphaBelowBeta { alpha: f64, beta: f64 },
    #[error("gamma is a share of the items, so it must be above 0 and at most 1, not {0}")]
    Gamma(f64),
    #[error("each level must be strictly between 0 and 1, not {0}")]
    Level(f64),
    #[error("give at least two different levels: with one, there is nothing to recover")]
    OneLevel,
    #[error("give at least one cluster size, each a number above 0")]
    ClusterSizes,
    #[error("the smallest cluster would have less than one of the {0} users")]
    EmptyCluster(u64),
}

impl Plan {
    pub fn threshold(&self) -> Result<Threshold, PlanError> {
        self.check()?;
        let closest = ClosestLevels::among(self.levels.clone()).ok_or(PlanError::OneLevel)?;
        let mut sizes = self.users_by_cluster();
        sizes.sort_by(f64::total_cmp);
        if sizes[0] < 1.0 {
            return Err(PlanError::EmptyCluster(self.users));
        }
        // All pairs differ on as many items, so the two smallest are the hardest to tell apart.
        let hardest = sizes.first_chunk().map(|[first, second]| Pair {
            mean_size: (first + second) / 2.0,
            differences: (self.gamma * self.items as f64).max(1.0),
        });
        let setting = Setting {
            users: self.users as f64,
            items: self.items as f64,
            smallest_cluster: sizes[0],
            pairs: hardest.into_iter().collect(),
            alpha: self.alpha,
            beta: self.beta,
            level_distance: closest.distance,
        };
        Ok(setting.threshold())
    }

    /// The relative sizes, scaled so that they add up to `users`.
    pub fn users_by_cluster(&self) -> Vec<f64> {
        let total: f64 = self.cluster_sizes.iter().sum();
        self.cluster_sizes.iter().map(|size| size / total * self.users as f64).collect()
    }

    fn check(&self) -> Result<(), PlanError> {
        let Self { users, items, alpha, beta, gamma, .. } = *self;
        for (name, count) in [("users", users), ("items", items)] {
            if count < 2 {
                return Err(PlanError::TooFew(name));
            }
        }
        for (name, value) in [("alpha", alpha), ("beta", beta)] {
            if !(0.0..=1.0).contains(&value) {
                return Err(PlanError::NotAProbability(name, value));
            }
        }
        if alpha < beta {
            return Err(PlanError::AlphaBelowBeta { alpha, beta });
        }
        if !(gamma > 0.0 && gamma <= 1.0) {
            return Err(PlanError::Gamma(gamma));
        }
        if let Some(&level) = self.levels.iter().find(|&&level| !(level > 0.0 && level < 1.0)) {
            return Err(PlanError::Level(level));
        }
        let sizes = &self.cluster_sizes;
        if sizes.is_empty() || !sizes.iter().all(|size| size.is_finite() && *size > 0.0) {
            return Err(PlanError::ClusterSizes);
        }
        Ok(())
    }
}
