//! A model's levels as the theorem needs them: few, and well apart.

use super::threshold::squared_hellinger;
use crate::estimator::{Data, Opinion, User};

/// Levels whose d_H² is below this, such as 0.5 and 0.64, count as one. `auto` spends several
/// levels on each true one at no cost to its answers, and no data could tell those apart.
const RESOLUTION: f64 = 0.01;

/// Neighbouring levels of a model, merged.
struct Band {
    level: f64,
    uses: f64,
    /// The position of the highest of them.
    last: usize,
}

pub(super) struct DistinctLevels(Vec<Band>);

impl DistinctLevels {
    /// `levels` rise, and `uses` counts the clusters and items for which each is the likeliest.
    pub fn new(levels: &[f64], uses: &[u64]) -> Self {
        let band = |last: usize| Band { level: levels[last], uses: uses[last] as f64, last };
        let mut bands: Vec<Band> = (0..levels.len()).map(band).filter(|b| b.uses > 0.0).collect();
        loop {
            let gap = |upper: usize| squared_hellinger(bands[upper - 1].level, bands[upper].level);
            let closest = (1..bands.len()).min_by(|&a, &b| gap(a).total_cmp(&gap(b)));
            let Some(upper) = closest.filter(|&upper| gap(upper) < RESOLUTION) else {
                return Self(bands);
            };
            let lower = bands.remove(upper - 1);
            let merged = &mut bands[upper - 1];
            merged.uses += lower.uses;
            merged.level += (lower.level - merged.level) * lower.uses / merged.uses;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|band| band.level)
    }

    /// The position of the model's highest level that was merged into one of at most `level`.
    pub fn last_up_to(&self, level: f64) -> usize {
        self.0.iter().rfind(|band| band.level <= level).map_or(0, |band| band.last)
    }

    /// For each item, the probability of its likeliest level given the ratings of a cluster's
    /// `members` alone, all levels being equally likely beforehand.
    pub fn certainties(&self, data: &impl Data, members: &[User]) -> Vec<f32> {
        let mut votes = vec![[0_u32; 3]; data.items()];
        for rating in members.iter().flat_map(|&user| data.ratings(user)) {
            votes[rating.item().index()][rating.opinion() as usize] += 1;
        }
        let logs: Vec<_> = self.iter().map(|p| (p.ln() as f32, (1.0 - p).ln() as f32)).collect();
        let certainty = |votes: [u32; 3]| {
            let count = |opinion: Opinion| votes[opinion as usize] as f32;
            let fits = (logs.iter()).map(|(like, dislike)| {
                count(Opinion::Like) * like + count(Opinion::Dislike) * dislike
            });
            let best = fits.clone().fold(f32::MIN, f32::max);
            fits.map(|fit| (fit - best).exp()).sum::<f32>().max(1.0).recip()
        };
        let unrated = certainty([0; 3]);
        votes
            .into_iter()
            .map(|votes| if votes == [0; 3] { unrated } else { certainty(votes) })
            .collect()
    }
}
