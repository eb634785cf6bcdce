//! Where an item stands by who rates it, whatever they think of it.

use bytemuck::{Pod, Zeroable};

use crate::estimator::chance::Chance;
use crate::estimator::lanes::{LANES, Lanes, ln};
use crate::estimator::rows::{Table, chunked};
use crate::estimator::stages::spectral::{Operator, embed};
use crate::estimator::{Data, Dataset, Rating};

/// Ratings' worth of belief that an item or a user is average.
const SHRINKAGE: f32 = 3.0;

/// Sixteen numbers between about -6 and 6, in a byte each.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Packed([i8; LANES]);

impl Packed {
    const STEPS: f32 = 20.0;

    #[inline(always)]
    pub fn new(values: Lanes) -> Self {
        let steps = (values * Self::STEPS).max(Lanes::splat(-127.0)).min(Lanes::splat(127.0));
        Self(steps.rounded().map(|steps| steps as i8))
    }

    #[inline(always)]
    pub fn get(self) -> Lanes {
        Lanes::from_fn(|lane| self.0[lane].into()) * (1.0 / Self::STEPS)
    }
}

/// Each item's traits: its raters' mean direction in the spectrum of who rated what, standardised.
#[cfg_attr(not(debug_assertions), multiversion::multiversion(targets = "simd"))]
pub fn of_items(data: &Dataset, steps: usize, chance: Chance) -> Vec<Packed> {
    let mut users: Table<Lanes> = embed(data, Operator::Choices, LANES, steps, chance);
    users.update(|_, points| {
        for point in points {
            *point = *point * (1.0 / point.dot(*point).sqrt().max(1e-20));
        }
    });
    let sums = chunked(data.items(), |items| {
        let mut sums = Vec::with_capacity(items.len());
        for item in items {
            let mut sum = Lanes::ZERO;
            for vote in data.raters().row(item) {
                sum += users.at(vote.user(), 0);
            }
            sums.push((sum, data.raters().row(item).len() as f32));
        }
        sums
    })
    .concat();
    let ratings = data.rating_count().max(1) as f32;
    let mean = sums.iter().fold(Lanes::ZERO, |total, &(sum, _)| total + sum) / ratings;
    let centred = |&(sum, count): &(Lanes, f32)| (sum - mean * count) / (count + SHRINKAGE);
    let squares =
        sums.iter().fold(Lanes::ZERO, |all, sum| all + centred(sum) * centred(sum) * sum.1);
    let deviation = (squares / ratings + 1e-6).map(f32::sqrt);
    sums.iter().map(|sum| Packed::new(centred(sum) / deviation)).collect()
}

/// A user's traits: the mean of those of the items that they rated, given by slot.
#[inline(always)]
pub fn of_user(items: &[Packed], ratings: &[Rating]) -> Lanes {
    let mut sum = Lanes::ZERO;
    for rating in ratings {
        sum += of_item(items, rating.item().index());
    }
    sum * (1.0 / (ratings.len() as f32 + SHRINKAGE))
}

#[inline(always)]
pub fn of_item(items: &[Packed], slot: usize) -> Lanes {
    items.get(slot).copied().unwrap_or_default().get()
}

/// What is known of a user or an item before any opinion: traits, a constant and a count.
#[inline(always)]
pub fn outline(mut traits: Lanes, ratings: usize) -> Lanes {
    traits[LANES - 2] = 1.0;
    traits[LANES - 1] = 0.5 * ln(ratings as f32 + 2.0) - 1.0;
    traits
}
