//! Sparse ratings and a friendship graph in, a model out. No I/O, and no text ids.
//!
//! The model is that of Jo and Lee (2021): users fall into clusters, friends tend to share one, and
//! each cluster likes each item with one of a few probabilities. [`Method::Paper`] fits it as
//! published. [`Method::Auto`] keeps its uncertainty, and adds what a hold-out shows to help.
//!
//! ```
//! use kith::estimator::{Dataset, Item, Opinion, Params, Person, User, fit};
//!
//! // Two circles of twenty friends. One likes the even items, and the other the odd ones.
//! let pairs = |count: u32| (0..40).flat_map(move |a| (0..count).map(move |b| (a, b)));
//! let opinion = |user, item| if user % 2 == item % 2 { Opinion::Like } else { Opinion::Dislike };
//! let ratings = pairs(10).map(|(user, item)| (User(user), Item(item), opinion(user, item)));
//! let friendships = pairs(40).filter(|(a, b)| a % 2 == b % 2).map(|(a, b)| (User(a), User(b)));
//! let data = Dataset::new(40, 10, ratings, friendships);
//! let model = fit(&data, &Params::default(), None, &|_stage| {})?;
//!
//! // A newcomer has rated nothing, and has friends in the odd circle.
//! let taste = model.taste(&data, Person::Visitor { ratings: &[], friends: &[User(1), User(3)] });
//! assert!(taste.probability(Item(7)) > 0.8);
//! let list = taste.ranking(&[]).top(5, |_| true);
//! assert!(list.iter().all(|scored| scored.item.0 % 2 == 1));
//! # Ok::<(), kith::estimator::FitError>(())
//! ```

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
