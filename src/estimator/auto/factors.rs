//! What clusters miss about liking: a user's leniency, an item's quality, and fourteen factors.
//!
//! The log-odds of a like are the dot product of a user's vector (leniency, 1, factors) and an
//! item's (1, quality, factors). Each number has a Gaussian posterior, fitted by variational Bayes.
//! Its prior mean follows from the traits, and its prior variance is learnt, so factors that the
//! data does not support fade away.

use bytemuck::{Pod, Zeroable};
use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::traits::{self, Packed, outline};
use crate::estimator::chance::Chance;
use crate::estimator::lanes::{LANES, Lanes, flat, sigmoid};
use crate::estimator::rows::Table;
use crate::estimator::{Data, Dataset, Rating, User};

pub const LENIENCY: usize = 0;
pub const QUALITY: usize = 1;
/// Newton steps that fold a user in from their prior.
const FOLD_IN_STEPS: usize = 5;
/// The prior variance of a number that is held at 1.
const FIXED: f32 = 1e-8;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Belief {
    pub mean: Lanes,
    pub variance: Lanes,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
struct PackedBelief {
    mean: Packed,
    log_variance: Packed,
}

impl PackedBelief {
    /// Centres the logs of the variances that occur on the range that a [`Packed`] has.
    const SHIFT: f32 = 4.0;

    #[inline(always)]
    fn new(belief: &Belief) -> Self {
        let log_variance = Packed::new(belief.variance.ln() + Self::SHIFT);
        Self { mean: Packed::new(belief.mean), log_variance }
    }

    #[inline(always)]
    fn get(self) -> Belief {
        Belief { mean: self.mean.get(), variance: (self.log_variance.get() - Self::SHIFT).exp() }
    }
}

/// The prior of all users, or of all items.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Prior {
    /// What each number of an [`outline`] adds to the mean.
    slopes: [Lanes; LANES],
    variance: Lanes,
    /// The lane that is held at 1.
    fixed: usize,
}

impl Prior {
    fn new(fixed: usize) -> Self {
        let mut variance = Lanes::from_fn(|lane| if lane < 2 { 0.7 } else { 0.15 });
        variance[fixed] = FIXED;
        Self { slopes: [Lanes::ZERO; LANES], variance, fixed }
    }

    #[inline(always)]
    fn belief(&self, outline: Lanes) -> Belief {
        let fixed = Lanes::from_fn(|lane| f32::from(u8::from(lane == self.fixed)));
        Belief { mean: fixed + Lanes::combine(&self.slopes, &outline.0), variance: self.variance }
    }

    /// A Newton step for the slopes and MacKay's update for the variances. Both count a row by
    /// how much its ratings told, which converges far faster on sparse data than plain EM.
    fn learn(&mut self, parts: &[Lessons]) {
        let sum =
            |of: &dyn Fn(&Lessons) -> Lanes| parts.iter().fold(Lanes::ZERO, |sum, p| sum + of(p));
        let ridge = 10.0;
        let squares = std::array::from_fn::<_, LANES, _>(|row| sum(&|part| part.outlines[row]));
        let pulls = std::array::from_fn::<_, LANES, _>(|row| sum(&|part| part.pulls[row]));
        let curvature =
            Mat::from_fn(LANES, LANES, |i, j| squares[i][j] + if i == j { ridge } else { 0.0 });
        let slope = Mat::from_fn(LANES, LANES, |i, j| pulls[i][j] - ridge * self.slopes[i][j]);
        if let Ok(curvature) = curvature.llt(Side::Lower) {
            let step = curvature.solve(slope);
            for (i, slopes) in self.slopes.iter_mut().enumerate() {
                *slopes += Lanes::from_fn(|j| if j == self.fixed { 0.0 } else { step[(i, j)] });
            }
        }
        let hold = 5.0;
        let fresh = Self::new(self.fixed).variance;
        let learnt = (sum(&|part| part.squares) + fresh * hold) / (sum(&|part| part.told) + hold);
        let floor = 0.01;
        self.variance = learnt.max(Lanes::splat(floor)).min(Lanes::splat(4.0));
        self.variance[self.fixed] = FIXED;
    }
}

/// What some rows' posteriors say about their prior.
#[derive(Clone, Copy, Default)]
struct Lessons {
    outlines: [Lanes; LANES],
    pulls: [Lanes; LANES],
    squares: Lanes,
    told: Lanes,
}

/// Updates each of some rows, given its outline and the other side of each of its ratings.
#[inline(always)]
fn update_all<'a, R: Iterator<Item = (&'a Belief, bool)> + Clone>(
    prior: &Prior,
    beliefs: &mut [Belief],
    row: impl Fn(usize) -> (Lanes, R),
) -> Lessons {
    let (mut lessons, mut weights) = (Lessons::default(), Vec::new());
    let [mut outlines, mut weighted, mut shifts] =
        [(); 3].map(|()| Vec::with_capacity(beliefs.len()));
    for (index, belief) in beliefs.iter_mut().enumerate() {
        let (outline, ratings) = row(index);
        let prior = prior.belief(outline);
        belief.update(&prior, ratings, &mut weights);
        let shift = belief.mean - prior.mean;
        let told = (Lanes::splat(1.0) - belief.variance / prior.variance).max(Lanes::ZERO);
        lessons.squares += shift * shift;
        lessons.told += told;
        outlines.push(outline);
        weighted.push(outline * told.largest());
        shifts.push(shift);
    }
    for lane in 0..LANES {
        let column = outlines.iter().map(|outline| &outline[lane]);
        lessons.outlines[lane] = Lanes::combine(&weighted, column.clone());
        lessons.pulls[lane] = Lanes::combine(&shifts, column);
    }
    lessons
}

impl Belief {
    /// A Newton step along the preconditioned gradient, given the other side of each rating.
    /// `weights` is room to work in.
    #[inline(always)]
    fn update<'a>(
        &mut self,
        prior: &Self,
        ratings: impl Iterator<Item = (&'a Self, bool)> + Clone,
        weights: &mut Vec<Lanes>,
    ) {
        let precision = Lanes::splat(1.0) / prior.variance;
        let (mut slope, mut blur, mut diagonal) = (Lanes::ZERO, Lanes::ZERO, Lanes::ZERO);
        let square = self.mean * self.mean + self.variance;
        let (mut ahead, mut behind) = (ratings.clone(), ratings.clone());
        weights.clear();
        // Sixteen ratings at a time, so that their sigmoids are worked out together.
        loop {
            let (mut spreads, mut log_odds, mut count) = (Lanes::ZERO, Lanes::ZERO, 0);
            while count < LANES
                && let Some((other, _)) = ahead.next()
            {
                spreads[count] =
                    (self.variance * other.mean * other.mean + square * other.variance).sum();
                log_odds[count] = self.mean.dot(other.mean);
                count += 1;
            }
            let flattening = spreads.map(flattening);
            let chances = (flattening * log_odds).map(sigmoid);
            let weight = flattening * chances * (Lanes::splat(1.0) - chances);
            weights.push(weight);
            for (index, (other, liked)) in (0..count).zip(&mut behind) {
                slope += other.mean * (f32::from(u8::from(liked)) - chances[index]);
                blur += other.variance * weight[index];
                diagonal += other.mean * other.mean * weight[index];
            }
            if count < LANES {
                break;
            }
        }
        slope = slope - blur * self.mean - (self.mean - prior.mean) * precision;
        self.variance = Lanes::splat(1.0) / (diagonal + blur + precision);
        let direction = slope * self.variance;
        let mut curvature = (direction * direction).dot(blur + precision) + 1e-20;
        for ((other, _), weight) in ratings.zip(flat(weights)) {
            curvature += weight * other.mean.dot(direction).powi(2);
        }
        let step = direction * (direction.dot(slope) / curvature);
        // Far from the optimum, a full step on a sigmoid overshoots.
        self.mean += step.max(Lanes::splat(-1.5)).min(Lanes::splat(1.5));
    }
}

/// The factor by which uncertainty of this variance flattens a sigmoid (MacKay, 1992).
#[inline(always)]
pub fn flattening(variance: f32) -> f32 {
    1.0 / (1.0 + std::f32::consts::FRAC_PI_8 * variance).sqrt()
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Factors {
    user_prior: Prior,
    item_prior: Prior,
    pub users: Table<Packed>,
    /// A row for each slot, and a last one for any item without ratings.
    items: Table<PackedBelief>,
}

impl Factors {
    pub fn fit(data: &Dataset, traits: &[Packed], sweeps: usize, chance: Chance) -> Self {
        let users = Table::build(data.users(), 1, |user, out| {
            let known = traits::of_user(traits, data.ratings(User(user as u32)));
            let chance = chance.at(user);
            out[0] = Packed::new(Lanes::from_fn(|lane| match lane {
                LENIENCY => 0.0,
                QUALITY => 1.0,
                _ => 0.5 * known[lane - 2] + 0.2 * (chance.at(lane).uniform() - 0.5),
            }));
        });
        let (user_prior, mut item_prior) = (Prior::new(QUALITY), Prior::new(LENIENCY));
        item_prior.slopes[LANES - 2][QUALITY] =
            (data.like_rate() / (1.0 - data.like_rate())).ln() as f32;
        sweep(&Self { user_prior, item_prior, ..Self::default() }, data, traits, users, sweeps)
    }

    /// Goes on from these users' vectors. With no sweeps, only the items are updated.
    pub fn refitted(
        &self,
        data: &Dataset,
        traits: &[Packed],
        users: Table<Packed>,
        sweeps: usize,
    ) -> Self {
        sweep(self, data, traits, users, sweeps)
    }

    #[inline(always)]
    pub fn item(&self, row: usize) -> Belief {
        self.items.at(row, 0).get()
    }

    #[inline(always)]
    pub fn item_mean(&self, row: usize) -> Lanes {
        self.items.at(row, 0).mean.get()
    }

    /// A user's vector from their ratings, given by row, with the items held as they are.
    #[inline(always)]
    pub fn fold_in(&self, traits: &[Packed], ratings: &[Rating]) -> Lanes {
        let prior =
            self.user_prior.belief(outline(traits::of_user(traits, ratings), ratings.len()));
        let (mut belief, mut items, mut weights) =
            (prior, Vec::with_capacity(ratings.len()), Vec::new());
        for rating in ratings {
            items.push(self.item(rating.item().index()));
        }
        for _ in 0..FOLD_IN_STEPS.min(2 * ratings.len()) {
            belief.update(
                &prior,
                items.iter().zip(ratings.iter().map(|rating| rating.is_like())),
                &mut weights,
            );
        }
        belief.mean
    }

    pub fn is_valid(&self, users: usize, items: usize) -> bool {
        self.users.has_shape(users, 1)
            && self.items.has_shape(items + 1, 1)
            && (self.user_prior.fixed, self.item_prior.fixed) == (QUALITY, LENIENCY)
    }
}

#[multiversion(targets = "simd")]
fn sweep(
    start: &Factors,
    data: &Dataset,
    traits: &[Packed],
    users: Table<Packed>,
    sweeps: usize,
) -> Factors {
    let (mut user_prior, mut item_prior) = (start.user_prior, start.item_prior);
    let ratings_of = |user: usize| data.ratings(User(user as u32));
    let outlines = Table::build(data.users(), 1, |user, out| {
        out[0] =
            Packed::new(outline(traits::of_user(traits, ratings_of(user)), ratings_of(user).len()));
    });
    let item_outlines = Table::build(data.items() + 1, 1, |item, out| {
        out[0] = Packed::new(outline(traits::of_item(traits, item), data.raters().row(item).len()));
    });
    let mut users = Table::build(data.users(), 1, |user, out| {
        // The stored form has no variances. These are near enough for the first half sweep.
        let precision =
            Lanes::splat(1.0) / user_prior.variance + 0.05 * ratings_of(user).len() as f32;
        out[0] = Belief { mean: users.at(user, 0).get(), variance: Lanes::splat(1.0) / precision };
    });
    let mut items = Table::build(data.items() + 1, 1, |item, out| {
        let known = item + 1 < start.items.len();
        out[0] = if known {
            start.item(item)
        } else {
            item_prior.belief(item_outlines.at(item, 0).get())
        };
    });
    for done in 0..=sweeps {
        let lessons = items.update(|items, beliefs| {
            update_all(
                &item_prior,
                beliefs,
                #[inline(always)]
                |index| {
                    let votes = data.raters().row(items.start + index).iter();
                    (
                        item_outlines.at(items.start + index, 0).get(),
                        votes.map(|vote| (&users.values()[vote.user()], vote.liked())),
                    )
                },
            )
        });
        if done == sweeps {
            break;
        }
        item_prior.learn(&lessons);
        let lessons = users.update(|users, beliefs| {
            update_all(
                &user_prior,
                beliefs,
                #[inline(always)]
                |index| {
                    let ratings = ratings_of(users.start + index).iter();
                    let ratings = ratings
                        .map(|rating| (&items.values()[rating.item().index()], rating.is_like()));
                    (outlines.at(users.start + index, 0).get(), ratings)
                },
            )
        });
        user_prior.learn(&lessons);
    }
    Factors {
        user_prior,
        item_prior,
        users: Table::build(users.len(), 1, |user, out| {
            out[0] = Packed::new(users.at(user, 0).mean)
        }),
        items: Table::build(items.len(), 1, |item, out| {
            out[0] = PackedBelief::new(&items.at(item, 0))
        }),
    }
}
