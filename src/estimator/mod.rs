//! Sparse ratings and a friendship graph in, a model out. No I/O, and no text ids.

mod chance;
mod clusters;
mod data;
mod dataset;
mod fit;
mod lanes;
mod model;
mod numbering;
mod paper;
mod params;
mod report;
mod rows;
mod stages;
mod taste;

pub use data::{Data, Item, Opinion, Rating, Tally, User};
pub use dataset::Dataset;
pub use fit::{Progress, fit};
pub use model::{DecodeError, Model, Summary};
pub use params::{
    FitError, LevelRule, MAX_CLUSTERS, MAX_LEVELS, MAX_ROUNDS, Method, Params, Start,
};
pub use report::{CalibrationPoint, Quality, Report, Scores};
pub use taste::{Basis, Person, Ranking, Reasons, Scored, Taste};
