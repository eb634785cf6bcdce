//! Scoring models and baselines on ratings that they have not seen.

mod holdout;
mod metrics;
mod report;

use serde::Serialize;

pub(super) use self::holdout::{Holdout, Shares};
pub(super) use self::metrics::{Difference, Outcomes, ideal_gain, log_loss};
pub use self::report::{CalibrationPoint, Quality, Report, Scores};
use super::chance::Chance;
use super::numbering::{Roster, Slots};
use super::{Data, FitError, Method, Params, Person, Progress, fit};

/// A fifth of the ratings, and all those of a tenth of the users.
const HELD_OUT: Shares = Shares { users: 1.0, ratings: 0.2, cold_users: 0.1 };
/// Past this many held-out users, a sample is scored.
const SCORED_USERS: usize = 20_000;

/// The methods and the baselines on one hold-out.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    /// The ratings that the methods were fitted on, and those that they were scored on.
    pub fitted: usize,
    pub held_out: usize,
    pub auto: Quality,
    /// A fit that is given no friendships. Absent if there are none anyway.
    pub auto_without_graph: Option<Quality>,
    pub paper: Quality,
    pub item_average: Quality,
    pub most_liked: Quality,
    /// Why figures are missing or mean little.
    pub notes: Vec<String>,
}

impl Evaluation {
    /// The most stages that [`evaluate`] reports.
    pub const STAGES: u64 = 5;
}

/// Holds out a part of `data`, fits each method on the rest with its defaults, and scores them.
pub fn evaluate(data: &impl Data, seed: u64, progress: Progress) -> Result<Evaluation, FitError> {
    progress("holding out");
    let (slots, items) = Slots::default().extended(0, data);
    let all = Roster::new(data).copy(data, &slots, items);
    let mut holdout = Holdout::new(&all, HELD_OUT, 0, Chance::new(seed).of("evaluation"));
    // Slots follow the popularity in all ratings, so ties must not be broken by them.
    holdout.shuffle_items(Chance::new(seed).of("items"));
    let users = holdout.sample(SCORED_USERS, |_| true);
    let score = |stage, method, train| {
        progress(stage);
        let model = fit(train, &Params { method, seed, ..Params::default() }, None, &|_| {})?;
        Ok(holdout.outcomes(&users, |user| model.taste(train, Person::User(user))))
    };
    let auto = score("auto", Method::Auto, &holdout.train)?;
    let alone = holdout.train.clone().with_friendships(|_, _| false);
    let has_graph = all.friendship_count() > 0;
    let without_graph =
        has_graph.then(|| score("auto without the graph", Method::Auto, &alone)).transpose()?;
    let paper = score("paper", Method::Paper, &holdout.train)?;
    progress("baselines");
    let [item_average, most_liked] = holdout.baselines(&users).map(|outcomes| outcomes.quality());
    Ok(Evaluation {
        fitted: holdout.train.rating_count(),
        held_out: auto.ratings(),
        auto: auto.quality(),
        auto_without_graph: without_graph.map(|outcomes| outcomes.quality()),
        paper: paper.quality(),
        item_average,
        most_liked,
        notes: auto.notes(&all),
    })
}
