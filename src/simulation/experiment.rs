//! Sweeps: draw data at each point, let some estimators fit it, and average their errors.

use super::{BlockModel, Contender, Errors, Planted};
use crate::estimator::{Dataset, FitError, User};

/// R̂ is held in single precision, so an exact recovery is off by up to this much.
const ROUNDING: f64 = 1e-6;

/// What one figure measures.
pub struct Experiment {
    pub title: String,
    pub axis: Axis,
    /// The error that the paper plots.
    pub measure: Measure,
    pub sweeps: Vec<Sweep>,
}

/// What changes along a sweep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Rate,
    /// α − β.
    Contrast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The share of trials in which R̂ ≠ R.
    Failures,
    Max,
    Mae,
}

/// Named contenders that all fit the same draws from one truth.
pub struct Sweep {
    pub planted: Planted,
    pub scenes: Vec<Scene>,
    pub contenders: Vec<(String, Contender)>,
    /// The p* of Theorem 1, where it is the same for all scenes.
    pub threshold: Option<f64>,
}

/// How the truth is observed.
#[derive(Clone)]
pub struct Scene {
    /// The position on the experiment's axis.
    pub x: f64,
    pub rate: f64,
    pub graph: Graph,
}

#[derive(Clone)]
pub enum Graph {
    Drawn(BlockModel),
    Given(Vec<(User, User)>),
}

/// One contender's results along one sweep.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    pub label: String,
    pub threshold: Option<f64>,
    pub points: Vec<Point>,
}

/// Means over the trials.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub errors: Errors,
    pub failures: f64,
}

impl Point {
    pub fn get(&self, measure: Measure) -> f64 {
        match measure {
            Measure::Failures => self.failures,
            Measure::Max => self.errors.max,
            Measure::Mae => self.errors.mae,
        }
    }

    fn add(&mut self, errors: Errors, weight: f64) {
        self.errors.max += weight * errors.max;
        self.errors.rmse += weight * errors.rmse;
        self.errors.mae += weight * errors.mae;
        self.failures += weight * f64::from(errors.max > ROUNDING);
    }
}

impl Experiment {
    /// The number of fits in one trial.
    pub fn fits(&self) -> usize {
        self.sweeps.iter().map(|sweep| sweep.scenes.len() * sweep.contenders.len()).sum()
    }

    /// Runs a trial for each seed, and calls `on_fit` after each fit.
    pub fn run(&self, seeds: &[u64], on_fit: impl Fn()) -> Result<Vec<Curve>, FitError> {
        let mut curves = Vec::new();
        for sweep in &self.sweeps {
            curves.extend(sweep.run(seeds, &on_fit)?);
        }
        Ok(curves)
    }
}

impl Sweep {
    fn run(&self, seeds: &[u64], on_fit: impl Fn()) -> Result<Vec<Curve>, FitError> {
        let blank = |(label, _): &(String, _)| Curve {
            label: label.clone(),
            threshold: self.threshold,
            points: self.scenes.iter().map(|s| Point { x: s.x, ..Point::default() }).collect(),
        };
        let mut curves: Vec<Curve> = self.contenders.iter().map(blank).collect();
        for (position, scene) in self.scenes.iter().enumerate() {
            for &seed in seeds {
                let data = self.draw(scene, seed);
                for ((_, contender), curve) in self.contenders.iter().zip(&mut curves) {
                    let errors = self.planted.errors_of(contender.estimate(&data, seed)?);
                    curve.points[position].add(errors, 1.0 / seeds.len() as f64);
                    on_fit();
                }
            }
        }
        Ok(curves)
    }

    fn draw(&self, scene: &Scene, seed: u64) -> Dataset {
        match &scene.graph {
            Graph::Drawn(graph) => self.planted.dataset(scene.rate, *graph, seed),
            Graph::Given(links) => self.planted.dataset_on(scene.rate, links.clone(), seed),
        }
    }
}
