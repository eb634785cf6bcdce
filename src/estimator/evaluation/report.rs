//! How good a model is on ratings that it has not seen.

use serde::{Deserialize, Serialize};

/// A model's quality on a hold-out, beside simple baselines on the same rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Report {
    /// How many held-out ratings were scored.
    pub held_out: usize,
    pub model: Quality,
    /// The model when it is told nobody's friends. Null if there are no friendships.
    pub without_graph: Option<Quality>,
    /// Each item's like rate, as a probability and as a ranking.
    pub item_average: Quality,
    /// The most liked items, for everyone. It gives no probabilities.
    pub most_liked: Quality,
    /// Whether a baseline beats the model by more than noise could explain.
    pub worse_than_baselines: bool,
    /// Why figures are null or mean little, in sentences.
    pub notes: Vec<String>,
}

/// One method's figures. A figure is null where the data cannot tell it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Quality {
    /// For users who have ratings.
    pub warm: Scores,
    /// For users who are known only by their friends.
    pub cold: Scores,
    /// The mean gap between `predicted` and `observed` over the curve.
    pub calibration_error: Option<f64>,
    /// Held-out ratings in tenths, by rising probability.
    pub calibration_curve: Vec<CalibrationPoint>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Scores {
    /// Lower is better.
    pub log_loss: Option<f64>,
    /// The chance that a like is given a higher probability than a dislike.
    pub auc: Option<f64>,
    /// NDCG@10 of held-out likes against the whole catalogue.
    pub ndcg: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct CalibrationPoint {
    /// The mean probability.
    pub predicted: f64,
    /// The share that was liked.
    pub observed: f64,
}
