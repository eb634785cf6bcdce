//! A small blend of features: a linear term and fifteen hinges, trained on held-out ratings.

use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::estimator::chance::Chance;
use crate::estimator::lanes::{Lanes, blocks, flat, flat_mut, sigmoid, softmax};
use crate::estimator::rows::raw;

const LEARNING_RATE: f32 = 0.03;
/// The precision of the prior on the linear weights.
const LINEAR_PENALTY: f32 = 2.0;
/// Few examples are learnt in this many passes, or in the least number of steps.
const PASSES: usize = 60;
const LEAST_STEPS: usize = 150;

/// A row of hidden weights for each of `N` features, then the biases, then the output weights.
/// The first hidden unit has no hinge, which makes it the linear term.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Network<const N: usize>(#[serde(with = "raw")] Vec<Lanes>);

/// Rows that are judged together, and the weight with which each is wanted.
#[derive(Clone, Default)]
pub struct Example<const N: usize> {
    pub rows: Vec<[f32; N]>,
    pub wanted: Vec<f32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    /// A row's output is the log-odds that it is wanted.
    Logistic,
    /// An example's outputs are the log-weights of a choice among its rows.
    Softmax,
}

impl Loss {
    /// The rows in one step, the most steps, and the precision of the prior on the hinges. That is
    /// stronger than the linear term's, so a network with little to learn from stays linear.
    fn schedule(self) -> (usize, usize, f32) {
        match self {
            Self::Logistic => (512, 1000, 15.0),
            Self::Softmax => (4096, 350, 5.0),
        }
    }
}

const FLOORS: Lanes = {
    let mut floors = Lanes::ZERO;
    floors.0[0] = f32::MIN;
    floors
};

impl<const N: usize> Network<N> {
    #[inline(always)]
    fn hidden(&self, features: &[f32; N]) -> Lanes {
        (Lanes::combine(&self.0[..N], features) + self.0[N]).max(FLOORS)
    }

    #[inline(always)]
    pub fn output(&self, features: &[f32; N]) -> f32 {
        self.hidden(features).dot(self.0[N + 1])
    }

    pub fn is_valid(&self) -> bool {
        self.0.len() == N + 2
    }

    /// Adam on standardised features. A feature that never varies gets no weight.
    pub fn train(examples: &[&Example<N>], loss: Loss, chance: Chance) -> Self {
        let (means, scales) = standardisation(examples);
        let mut rng = chance.rng();
        let mut random =
            || Lanes::from_fn(|unit| if unit == 0 { 0.0 } else { rng.random::<f32>() - 0.5 });
        let mut weights: Vec<_> = (0..N + 2).map(|_| random() * 0.5).collect();
        weights[N + 1][0] = 1.0;
        let on_raw_features = |weights: &[Lanes]| {
            let mut raw = weights.to_vec();
            for feature in 0..N {
                raw[feature] = weights[feature] * scales[feature];
                raw[N] = raw[N] - raw[feature] * means[feature];
            }
            Self(raw)
        };

        let (rows_per_step, most_steps, hinge) = loss.schedule();
        let rows: usize = examples.iter().map(|example| example.rows.len()).sum();
        let steps = (PASSES * rows / rows_per_step).clamp(LEAST_STEPS, most_steps);
        let batch = (rows_per_step * examples.len()).div_ceil(rows.max(1)).min(examples.len());
        let penalty = Lanes::from_fn(|unit| if unit == 0 { LINEAR_PENALTY } else { hinge });
        let mut order = examples.to_vec();
        order.shuffle(&mut rng);
        let mut order = order.into_iter().cycle();
        let mut moments = vec![[Lanes::ZERO; 2]; N + 2];
        for step in 1..=steps {
            let batch: Vec<_> = order.by_ref().take(batch).collect();
            let mut slopes = gradient(&on_raw_features(&weights), &batch, loss);
            for feature in 0..N {
                slopes[feature] = (slopes[feature] - slopes[N] * means[feature]) * scales[feature];
            }
            let rate = LEARNING_RATE * (1.0 - step as f32 / steps as f32);
            let share = batch.len() as f32 / examples.len().max(1) as f32;
            for (row, [mean, square]) in moments.iter_mut().enumerate() {
                let slope =
                    slopes[row] + weights[row] * penalty * if row == N { 0.0 } else { share };
                *mean += (slope - *mean) * (1.0 / step as f32).max(0.1);
                *square += (slope * slope - *square) * (1.0 / step as f32).max(0.01);
                weights[row] = weights[row] - *mean / (square.map(f32::sqrt) + 1e-6) * rate;
            }
            weights[N + 1][0] = 1.0;
        }
        on_raw_features(&weights)
    }
}

/// Each feature's mean, and the inverse of its standard deviation.
fn standardisation<const N: usize>(examples: &[&Example<N>]) -> ([f32; N], [f32; N]) {
    let (mut count, mut sums, mut squares) = (1e-9, [0.0; N], [0.0; N]);
    for row in examples.iter().flat_map(|example| &example.rows) {
        count += 1.0;
        for (feature, value) in row.map(f64::from).into_iter().enumerate() {
            sums[feature] += value;
            squares[feature] += value * value;
        }
    }
    let means = sums.map(|sum| sum / count);
    let scale = |feature: usize| match squares[feature] / count - means[feature].powi(2) {
        // A feature that hardly varies here is not blown up, as it may vary more in use.
        variance if variance > 1e-6 => (variance + 0.01).sqrt().recip() as f32,
        _ => 0.0,
    };
    (means.map(|mean| mean as f32), std::array::from_fn(scale))
}

#[cfg_attr(not(debug_assertions), multiversion::multiversion(targets = "simd"))]
fn gradient<const N: usize>(network: &Network<N>, batch: &[&Example<N>], loss: Loss) -> Vec<Lanes> {
    let (mut of_features, mut of_biases, mut of_outputs) =
        ([Lanes::ZERO; N], Lanes::ZERO, Lanes::ZERO);
    let (outputs, mut hidden, mut chances) = (network.0[N + 1], Vec::new(), Vec::new());
    for example in batch {
        hidden.clear();
        chances.clear();
        chances.resize(blocks(example.rows.len()), Lanes::splat(f32::MIN));
        for (row, chance) in example.rows.iter().zip(flat_mut(&mut chances)) {
            let units = network.hidden(row);
            hidden.push(units);
            *chance = units.dot(outputs);
        }
        let total = match loss {
            Loss::Logistic => {
                for block in &mut chances {
                    *block = block.map(sigmoid);
                }
                1.0
            }
            Loss::Softmax => {
                softmax(&mut chances);
                example.wanted.iter().sum()
            }
        };
        for (index, units) in hidden.iter_mut().enumerate() {
            let error = flat(&chances)[index] * total - example.wanted[index];
            of_outputs += *units * error;
            *units = Lanes::from_fn(|unit| if units[unit] > FLOORS[unit] { error } else { 0.0 })
                * outputs;
            of_biases += *units;
        }
        for (feature, sum) in of_features.iter_mut().enumerate() {
            *sum += Lanes::combine(&hidden, example.rows.iter().map(|row| &row[feature]));
        }
    }
    [&of_features[..], &[of_biases, of_outputs]].concat()
}
