//! EASE (Steck, 2019) on the most rated items: each is regressed on all the others.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::{factor, inverse};
use faer::{Mat, Par};
use serde::{Deserialize, Serialize};

use super::walks::{discount, interest};
use crate::estimator::lanes::{LANES, Lanes, blocks, flat_mut};
use crate::estimator::rows::{Table, raw, spread};
use crate::estimator::{Data, Dataset, Rating, User};

/// The most items in the head. Fitting takes the cube of it, and a request is linear in it.
const ITEMS: usize = 2048;
/// The penalty, in units of the noise in a typical count.
const RIDGE: f32 = 15.0;
/// Pairs of ratings that are counted. Past it, users are sampled.
const PAIRS: usize = 500_000_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Head {
    /// What rating the row's item says about each item, in units of the row's scale.
    weights: Table<i8>,
    #[serde(with = "raw")]
    scales: Vec<f32>,
}

impl Head {
    pub fn fit(data: &Dataset) -> Self {
        let size = data.tallies().iter().filter(|tally| tally.total() > 2).count().min(ITEMS);
        let mut gram = gram(data, size);
        let mean = gram.diagonal().column_vector().sum() / size.max(1) as f32;
        for item in 0..size {
            // Doubling the diagonal is what dropping half of the ratings at random amounts to.
            gram[(item, item)] = 2.0 * gram[(item, item)] + RIDGE * mean.sqrt();
        }
        // One thread, so that the bits do not depend on how many there are.
        let room = inverse::inverse_scratch::<f32>(size, Par::Seq)
            .or(factor::cholesky_in_place_scratch::<f32>(size, Par::Seq, Default::default()));
        let mut room = MemBuffer::new(room);
        let stack = MemStack::new(&mut room);
        if factor::cholesky_in_place(
            gram.as_mut(),
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        )
        .is_err()
        {
            return Self::default();
        }
        let mut precision = Mat::zeros(size, size);
        inverse::inverse(precision.as_mut(), gram.as_ref(), Par::Seq, stack);
        drop(gram);

        // Only the lower triangle is set. It is mirrored in tiles, to stay in the cache.
        for first in (0..size).step_by(LANES) {
            for column in first..size {
                (first..column.min(first + LANES))
                    .for_each(|row| precision[(row, column)] = precision[(column, row)]);
            }
        }
        let factors: Vec<f32> = (0..size).map(|item| -1.0 / precision[(item, item)]).collect();
        let mut weights = Table::zeros(size, size);
        let scales = weights.update(|sources, rows| {
            let rows = sources.zip(rows.chunks_mut(size));
            rows.map(|(source, out)| {
                quantise(precision.col_as_slice(source), &factors, source, out)
            })
            .collect::<Vec<_>>()
        });
        Self { weights, scales: scales.concat() }
    }

    pub fn len(&self) -> usize {
        self.scales.len()
    }

    /// What at most `limit` of some ratings, sorted by slot, say about each other item of the head.
    #[inline(always)]
    pub fn scores(&self, ratings: &[Rating], limit: usize) -> Vec<Lanes> {
        let ratings = within(ratings, self.len());
        let mut scores = vec![Lanes::ZERO; if ratings.is_empty() { 0 } else { blocks(self.len()) }];
        for &rating in spread(ratings, limit) {
            let (slot, scale) =
                (rating.item().index(), self.scales[rating.item().index()] * interest(rating));
            for (score, &weight) in flat_mut(&mut scores).iter_mut().zip(self.weights.row(slot)) {
                *score += f32::from(weight) * scale;
            }
        }
        ratings.iter().for_each(|rating| flat_mut(&mut scores)[rating.item().index()] = 0.0);
        scores
    }

    pub fn weight(&self, source: usize, target: usize) -> f32 {
        let inside = source.max(target) < self.len();
        if inside { f32::from(self.weights.at(source, target)) * self.scales[source] } else { 0.0 }
    }

    pub fn is_valid(&self, items: usize) -> bool {
        self.len() <= items.min(ITEMS) && self.weights.has_shape(self.len(), self.len())
    }
}

#[inline(always)]
fn within(ratings: &[Rating], size: usize) -> &[Rating] {
    &ratings[..ratings.partition_point(|rating| rating.item().index() < size)]
}

/// Writes one source's weights, and gives their scale.
#[cfg_attr(not(debug_assertions), multiversion::multiversion(targets = "simd"))]
fn quantise(precisions: &[f32], factors: &[f32], source: usize, out: &mut [i8]) -> f32 {
    let mut row = vec![Lanes::ZERO; blocks(out.len())];
    for ((weight, precision), factor) in flat_mut(&mut row).iter_mut().zip(precisions).zip(factors)
    {
        *weight = precision * factor;
    }
    flat_mut(&mut row)[source] = 0.0;
    let mut peak = Lanes::splat(1e-12);
    for weights in &row {
        peak = peak.max(weights.map(f32::abs));
    }
    let scale = peak.largest() / f32::from(i8::MAX);
    for (out, weights) in out.chunks_mut(LANES).zip(row) {
        out.copy_from_slice(&(weights / scale).rounded().map(|steps| steps as i8)[..out.len()]);
    }
    scale
}

/// The lower triangle of XᵀWX, where W lets active users count for less and averages 1.
fn gram(data: &Dataset, size: usize) -> Mat<f32> {
    let rows: Vec<_> =
        (0..data.users() as u32).map(|user| within(data.ratings(User(user)), size)).collect();
    let (mut pairs, mut ratings, mut voices) = (0, 1e-9, 1e-9);
    for length in rows.iter().map(|row| row.len()) {
        pairs += length * length / 2;
        ratings += length as f64;
        voices += length as f64 * f64::from(discount(length));
    }
    let mut gram = Mat::zeros(size, size);
    for row in rows.into_iter().step_by(pairs.div_ceil(PAIRS).max(1)) {
        let voice = discount(row.len()) * (ratings / voices) as f32;
        for (position, &first) in row.iter().enumerate() {
            let (column, weight) =
                (gram.col_as_slice_mut(first.item().index()), voice * interest(first));
            for &second in &row[position..] {
                column[second.item().index()] += weight * interest(second);
            }
        }
    }
    gram
}
