//! Sparse ratings and a friendship graph in, a model out. No I/O, and no text ids.

#![allow(clippy::needless_range_loop, reason = "the kernels index several tables in step")]

mod auto;
mod chance;
mod clusters;
mod data;
mod dataset;
mod evaluation;
mod fit;
mod lanes;
mod model;
mod numbering;
mod paper;
mod params;
mod ranking;
mod rows;
mod stages;
mod taste;

pub use data::{Data, Item, Opinion, Rating, Tally, User};
pub use dataset::Dataset;
pub use evaluation::{CalibrationPoint, Evaluation, Quality, Report, Scores, evaluate};
pub use fit::{Progress, fit};
pub use model::{DecodeError, Model, Summary};
pub use params::{
    FitError, LevelRule, MAX_CLUSTERS, MAX_LEVELS, MAX_ROUNDS, Method, Params, Start,
};
pub use ranking::{Ranking, Reasons, Scored};
pub use taste::{Basis, Person, Taste};
