//! The probability of a like: the clusters, the factors and the friends' votes, blended.

use serde::{Deserialize, Serialize};

use super::belief::flattening;
use super::factors::{Factors, LENIENCY, QUALITY};
use super::network::{Example, Loss, Network};
use crate::estimator::Tally;
use crate::estimator::chance::Chance;
use crate::estimator::evaluation::{Difference, log_loss};
use crate::estimator::lanes::{Lanes, ln, log_odds, sigmoid};

pub const FEATURES: usize = 16;
/// The last features are the friends'.
const SOCIAL_FEATURES: usize = 5;
/// Standard errors by which a richer blend must win on the hold-out to be used.
const MARGIN: f64 = 1.5;
/// With fewer in a half of the hold-out, no blend is tried.
const ENOUGH_USERS: usize = 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blend {
    pub factors: Factors,
    pub weights: Weights,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Weights {
    pub network: Network<FEATURES>,
    /// Whether friends' ratings help, and so have to be read.
    pub social: bool,
}

/// What is known of a person and an item.
pub struct Facts {
    /// The item's row, and its ratings now.
    pub row: usize,
    pub tally: Tally,
    /// Whether it had no ratings at the fit.
    pub is_new: bool,
    /// R̂ from the clusters.
    pub expected: f32,
    /// The person's factors, and the number of ratings behind them.
    pub own: Lanes,
    pub ratings: usize,
    /// The mean of the friends' factors, how many they are, and their ratings of the item.
    pub circle: Lanes,
    pub friends: usize,
    pub votes: Tally,
}

impl Facts {
    #[inline(always)]
    pub fn features(&self, factors: &Factors) -> [f32; FEATURES] {
        let (mut item, count) = (factors.item(self.row), |count: u32| ln(count as f32 + 1.0));
        if self.is_new && self.tally.total() > 0 {
            // The factors have only their prior for it, whereas R̂ has counted its ratings in.
            item.mean[QUALITY] = log_odds(self.expected.clamp(0.01, 0.99));
            item.variance[QUALITY] /=
                1.0 + 0.2 * self.tally.total() as f32 * item.variance[QUALITY];
        }
        let (joint, biases) = (self.own.dot(item.mean), self.own[LENIENCY] + item.mean[QUALITY]);
        let spread =
            item.variance.dot(self.own * self.own) + 2.0 / (self.ratings as f32 * 0.4 + 2.0);
        let chance = sigmoid(item.mean[QUALITY]);
        let (likes, dislikes) = (self.votes.likes as f32, self.votes.dislikes as f32);
        [
            log_odds(self.expected),
            joint * flattening(spread),
            self.own[LENIENCY],
            item.mean[QUALITY],
            joint - biases,
            item.variance[QUALITY].sqrt(),
            count(self.tally.likes),
            count(self.tally.dislikes),
            count(self.ratings as u32),
            f32::from(u8::from(self.ratings == 0)),
            self.own[LENIENCY] * item.mean[QUALITY],
            (likes * (1.0 - chance) - dislikes * chance) / (1.0 + 0.2 * (likes + dislikes)),
            count(self.votes.total()),
            self.circle[LENIENCY],
            self.circle.dot(item.mean)
                - self.circle[LENIENCY]
                - self.circle[QUALITY] * item.mean[QUALITY],
            count(self.friends as u32),
        ]
    }
}

impl Blend {
    pub fn is_valid(&self, users: usize, items: usize) -> bool {
        self.factors.is_valid(users, items) && self.weights.network.is_valid()
    }
}

impl Weights {
    /// The simplest blend that no richer one clearly beats, or none if that is the clusters alone.
    /// The examples come in two halves, each of which is scored by what the other has trained.
    /// Gives the weights from the first half, and those from both.
    pub fn choose(halves: [Vec<Example<FEATURES>>; 2], chance: Chance) -> Option<[Self; 2]> {
        if halves.iter().any(|half| half.len() < ENOUGH_USERS) {
            return None;
        }
        let mut private = halves.clone();
        for row in private.iter_mut().flatten().flat_map(|example| &mut example.rows) {
            row[FEATURES - SOCIAL_FEATURES..].fill(0.0);
        }
        let train = |examples: &[Vec<Example<FEATURES>>]| {
            Network::train(&examples.iter().flatten().collect::<Vec<_>>(), Loss::Logistic, chance)
        };
        let losses = |halves: &[Vec<Example<FEATURES>>; 2],
                      output: &dyn Fn(usize, &[f32; FEATURES]) -> f32| {
            let mut losses = Vec::new();
            for (half, examples) in halves.iter().enumerate() {
                losses.extend(examples.iter().map(|example| {
                    let rows = example.rows.iter().zip(&example.wanted);
                    rows.map(|(row, &liked)| log_loss(sigmoid(output(half, row)), liked > 0.5))
                        .sum::<f64>()
                }));
            }
            losses
        };
        let cross = |halves: &[Vec<Example<FEATURES>>; 2]| {
            let (first, second) = rayon::join(|| train(&halves[..1]), || train(&halves[1..]));
            (losses(halves, &|half, row| [&second, &first][half].output(row)), first)
        };
        let mut best = (losses(&halves, &|_, row| row[0]), None);
        for (examples, social) in [(&private, false), (&halves, true)] {
            let (losses, network) = cross(examples);
            if Difference::of(best.0.iter().zip(&losses).map(|(old, new)| old - new))
                .exceeds(MARGIN)
            {
                best = (losses, Some((examples, Self { network, social })));
            }
        }
        let (examples, half) = best.1?;
        let whole = Self { network: train(examples), social: half.social };
        Some([half, whole])
    }
}
