//! EASE (Steck, 2019) on the most rated items: each is regressed on all the others.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::{factor, inverse};
use faer::{Mat, Par};
use serde::{Deserialize, Serialize};

use crate::estimator::rows::{Table, raw};
use crate::estimator::{Data, Dataset, Rating, User};

/// The most items in the head. Fitting takes the cube of it, and a request is linear in it.
const ITEMS: usize = 2048;
/// Pairs of ratings that are counted. Past it, users are sampled.
const PAIRS: usize = 60_000_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Head {
    /// What rating the row's item says about each item, in units of the row's scale.
    weights: Table<i8>,
    #[serde(with = "raw")]
    scales: Vec<f32>,
}

/// A dislike still shows what a user picks.
#[inline(always)]
pub fn interest(rating: Rating) -> f32 {
    if rating.is_like() { 1.0 } else { 0.6 }
}

impl Head {
    pub fn fit(data: &Dataset) -> Self {
        let size = data.tallies().iter().filter(|tally| tally.total() > 2).count().min(ITEMS);
        let mut gram = gram(data, size);
        let mean = gram.diagonal().column_vector().sum() / size.max(1) as f32;
        let (flat, own) = (10.0 * mean.sqrt() + 1e-3, 1.0);
        for item in 0..size {
            gram[(item, item)] += flat + own * gram[(item, item)];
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

        let factors: Vec<f32> = (0..size).map(|item| -1.0 / precision[(item, item)]).collect();
        let mut weights = Table::zeros(size, size);
        let scales = weights.update(|sources, rows| {
            let quantise = |(source, out): (usize, &mut [i8])| {
                let mut row: Vec<_> = (0..size)
                    .map(|target| {
                        precision[(source.max(target), source.min(target))] * factors[target]
                    })
                    .collect();
                row[source] = 0.0;
                let scale = row.iter().fold(1e-12, |peak, weight| weight.abs().max(peak)) / 127.0;
                out.iter_mut().zip(row).for_each(|(out, weight)| {
                    *out = (weight / scale + 0.5_f32.copysign(weight)) as i8
                });
                scale
            };
            sources.zip(rows.chunks_mut(size)).map(quantise).collect::<Vec<_>>()
        });
        Self { weights, scales: scales.concat() }
    }

    pub fn len(&self) -> usize {
        self.scales.len()
    }

    /// Adds what a rating, given by slot, says about each item of the head.
    #[inline(always)]
    pub fn add(&self, rating: Rating, scores: &mut [f32]) {
        if let Some(scale) = self.scales.get(rating.item().index()) {
            let scale = scale * interest(rating);
            for (score, &weight) in scores.iter_mut().zip(self.weights.row(rating.item().index())) {
                *score += f32::from(weight) * scale;
            }
        }
    }

    pub fn weight(&self, source: usize, target: usize) -> f32 {
        let inside = source.max(target) < self.len();
        if inside { f32::from(self.weights.at(source, target)) * self.scales[source] } else { 0.0 }
    }

    pub fn is_valid(&self, items: usize) -> bool {
        self.len() <= items && self.weights.has_shape(self.len(), self.len())
    }
}

/// The lower triangle of XᵀWX, where W lets active users count for less.
fn gram(data: &Dataset, size: usize) -> Mat<f32> {
    let rows = (0..data.users() as u32).map(|user| {
        let ratings = data.ratings(User(user));
        &ratings[..ratings.partition_point(|rating| rating.item().index() < size)]
    });
    let pairs: usize = rows.clone().map(|row| row.len().pow(2) / 2).sum();
    let mut gram = Mat::zeros(size, size);
    let power = 0.5;
    let typical = rows
        .clone()
        .map(|row| row.len() as f32 * (row.len() as f32 + 2.0).powf(-power))
        .sum::<f32>()
        / rows.clone().map(|row| row.len()).sum::<usize>().max(1) as f32;
    for row in rows.step_by(pairs.div_ceil(PAIRS).max(1)) {
        let weight = (row.len() as f32 + 2.0).powf(-power) / typical;
        for (position, &first) in row.iter().enumerate() {
            let (column, weight) =
                (gram.col_as_slice_mut(first.item().index()), weight * interest(first));
            for &second in &row[position..] {
                column[second.item().index()] += weight * interest(second);
            }
        }
    }
    gram
}
