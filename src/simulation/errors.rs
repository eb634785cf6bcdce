//! How far a model's probabilities are from the planted ones.

use rayon::prelude::*;

use super::Planted;
use crate::estimator::{Data, Model, Person, User};

/// Over all user and item pairs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Errors {
    /// ‖R̂ − R‖_max.
    pub max: f64,
    pub rmse: f64,
    /// The expected value of the paper's test MAE, which compares ±1 with 2R̂ − 1.
    pub mae: f64,
}

impl Planted {
    pub fn errors(&self, model: &Model, data: &impl Data) -> Errors {
        self.errors_of(|user| model.taste(data, Person::User(user)).probabilities())
    }

    /// The expected MAE of R itself, which Appendix C.4 calls optimal.
    pub fn mae_of_truth(&self) -> f64 {
        let row = |user: User| self.preferences.row(self.clusters[user.index()]);
        self.errors_of(|user| row(user).iter().map(|&level| level as f32).collect()).mae
    }

    /// `estimate` gives a user's row of R̂.
    pub fn errors_of(&self, estimate: impl Fn(User) -> Vec<f32> + Sync) -> Errors {
        let sum_row = |(user, &cluster): (usize, &usize)| {
            let (mut max, mut squared, mut absolute) = (0.0_f64, 0.0, 0.0);
            let row = self.preferences.row(cluster);
            for (&truth, estimate) in row.iter().zip(estimate(User(user as u32))) {
                let estimate = f64::from(estimate);
                max = max.max((estimate - truth).abs());
                squared += (estimate - truth).powi(2);
                absolute += 2.0 * (truth * (1.0 - estimate) + (1.0 - truth) * estimate);
            }
            (max, squared, absolute)
        };
        // Summed in order, so that the result does not depend on the number of threads.
        let rows: Vec<_> = self.clusters.par_iter().enumerate().map(sum_row).collect();
        let pairs = self.users() as f64 * self.items() as f64;
        Errors {
            max: rows.iter().map(|row| row.0).fold(0.0, f64::max),
            rmse: (rows.iter().map(|row| row.1).sum::<f64>() / pairs).sqrt(),
            mae: rows.iter().map(|row| row.2).sum::<f64>() / pairs,
        }
    }
}
