//! Log-loss, AUC, calibration and NDCG.

use super::{CalibrationPoint, Quality, Report, Scores};
use crate::estimator::{Dataset, Item, Tally};

/// The length of the lists that are scored.
pub const TOP: usize = 10;
const CALIBRATION_POINTS: usize = 10;
/// With fewer held-out ratings, or lists, a figure would be mostly noise and is left out.
const ENOUGH_RATINGS: usize = 100;
const ENOUGH_LISTS: usize = 20;
/// A model is clearly worse than a baseline if it is behind by this many standard errors, and by
/// this share of the baseline's figure.
const CLEAR_ERRORS: f64 = 3.0;
const CLEAR_SHARE: f64 = 0.05;

pub fn log_loss(probability: f32, liked: bool) -> f64 {
    -f64::from(if liked { probability } else { 1.0 - probability }).max(1e-5).ln()
}

fn gain(position: usize) -> f64 {
    1.0 / (position as f64 + 2.0).log2()
}

/// The DCG of a list that starts with all of a user's likes.
pub fn ideal_gain(likes: usize) -> f64 {
    (0..likes.min(TOP)).map(gain).sum()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len().max(1) as f64;
    values.sum::<f64>() / count
}

/// The mean of some paired differences, and how well it is known.
pub struct Difference {
    mean: f64,
    standard_error: f64,
}

impl Difference {
    pub fn of(gaps: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        let gap = mean(gaps.clone());
        let standard_error = match gaps.len() {
            count if count < ENOUGH_LISTS => f64::INFINITY,
            count => (mean(gaps.map(|each| (each - gap).powi(2))) / count as f64).sqrt(),
        };
        Self { mean: gap, standard_error }
    }

    pub fn exceeds(&self, standard_errors: f64) -> bool {
        self.mean > standard_errors * self.standard_error
    }
}

/// What one method answered for held-out users: the cold ones, then the warm ones.
#[derive(Clone, Default)]
pub struct Outcomes([Group; 2]);

#[derive(Clone, Default)]
struct Group {
    predictions: Vec<(f32, bool)>,
    /// Each list's NDCG.
    lists: Vec<f64>,
}

impl Outcomes {
    /// `likes` is sorted.
    pub fn add(
        &mut self,
        warm: bool,
        predictions: impl Iterator<Item = (f32, bool)>,
        list: &[Item],
        likes: &[Item],
    ) {
        let group = &mut self.0[usize::from(warm)];
        group.predictions.extend(predictions);
        if !likes.is_empty() {
            let hits =
                list.iter().enumerate().filter(|(_, item)| likes.binary_search(item).is_ok());
            let gained = hits.fold(0.0, |sum, (position, _)| sum + gain(position));
            group.lists.push(gained / ideal_gain(likes.len()));
        }
    }

    pub fn extend(&mut self, more: Self) {
        for (group, more) in self.0.iter_mut().zip(more.0) {
            group.predictions.extend(more.predictions);
            group.lists.extend(more.lists);
        }
    }

    pub fn ratings(&self) -> usize {
        self.0.iter().map(|group| group.predictions.len()).sum()
    }

    pub fn quality(&self) -> Quality {
        let [cold, warm] = &self.0;
        let all = sorted([&cold.predictions[..], &warm.predictions].concat());
        let point = |tenth: usize| {
            let part = &all[tenth * all.len() / CALIBRATION_POINTS
                ..(tenth + 1) * all.len() / CALIBRATION_POINTS];
            CalibrationPoint {
                predicted: mean(part.iter().map(|row| row.0.into())),
                observed: mean(part.iter().map(|row| u8::from(row.1).into())),
            }
        };
        let curve: Vec<_> = (0..CALIBRATION_POINTS).filter(|_| can_tell(&all)).map(point).collect();
        let gaps = curve.iter().map(|point| (point.predicted - point.observed).abs());
        Quality {
            warm: warm.scores(),
            cold: cold.scores(),
            calibration_error: (!curve.is_empty()).then(|| mean(gaps)),
            calibration_curve: curve,
        }
    }

    pub fn notes(&self, data: &Dataset) -> Vec<String> {
        let lacks = |count: fn(&Tally) -> u32| data.tallies().iter().all(|tally| count(tally) == 0);
        let (no_dislikes, no_likes) = (lacks(|tally| tally.dislikes), lacks(|tally| tally.likes));
        let [cold, warm] = self.0.each_ref().map(|group| {
            let scores = group.scores();
            scores.ndcg.is_none() && !no_likes
                || scores.log_loss.is_none() && !no_dislikes && !no_likes
        });
        let has_graph = data.friendship_count() > 0;
        let notes = [
            (
                no_dislikes,
                "There are only likes, so the probabilities tell nothing. The order of lists still does.",
            ),
            (
                no_likes,
                "There are only dislikes, so neither the probabilities nor the lists tell anything.",
            ),
            (warm, "The data is too small to tell how good the answers are."),
            (
                cold && !warm && has_graph,
                "The data is too small to tell how good the answers are for users without ratings.",
            ),
            (
                !has_graph,
                "There are no friendships, so every user without ratings gets the same answers.",
            ),
        ];
        notes.into_iter().filter(|note| note.0).map(|note| note.1.to_owned()).collect()
    }

    /// The report of a model with these outcomes.
    pub fn report(
        &self,
        without_graph: &Self,
        [average, most_liked]: &[Self; 2],
        data: &Dataset,
    ) -> Report {
        let [_, warm] = &self.0;
        let clearly = |higher: &[f64], lower: &[f64]| {
            let difference = Difference::of(higher.iter().zip(lower).map(|(a, b)| a - b));
            difference.exceeds(CLEAR_ERRORS)
                && difference.mean > CLEAR_SHARE * mean(higher.iter().copied())
        };
        Report {
            held_out: self.ratings(),
            model: self.quality(),
            without_graph: (data.friendship_count() > 0).then(|| without_graph.quality()),
            item_average: average.quality(),
            most_liked: most_liked.quality(),
            worse_than_baselines: clearly(&most_liked.0[1].lists, &warm.lists)
                || can_tell(&warm.predictions) && clearly(&warm.losses(), &average.0[1].losses()),
            notes: self.notes(data),
        }
    }
}

impl Group {
    fn losses(&self) -> Vec<f64> {
        self.predictions.iter().map(|&(probability, liked)| log_loss(probability, liked)).collect()
    }

    fn scores(&self) -> Scores {
        let telling = can_tell(&self.predictions);
        Scores {
            log_loss: telling.then(|| mean(self.losses().into_iter())),
            auc: telling.then(|| auc(&sorted(self.predictions.clone()))),
            ndcg: (self.lists.len() >= ENOUGH_LISTS).then(|| mean(self.lists.iter().copied())),
        }
    }
}

fn can_tell(predictions: &[(f32, bool)]) -> bool {
    predictions.len() >= ENOUGH_RATINGS && predictions.iter().any(|row| row.1 != predictions[0].1)
}

fn sorted(mut predictions: Vec<(f32, bool)>) -> Vec<(f32, bool)> {
    predictions.sort_by(|a, b| a.0.total_cmp(&b.0));
    predictions
}

/// A tie between a like and a dislike counts as half.
fn auc(sorted: &[(f32, bool)]) -> f64 {
    let (mut likes, mut dislikes, mut wins) = (0.0, 0.0, 0.0);
    for tied in sorted.chunk_by(|a, b| a.0 == b.0) {
        let liked = tied.iter().filter(|row| row.1).count() as f64;
        let disliked = tied.len() as f64 - liked;
        wins += liked * (dislikes + disliked / 2.0);
        (likes, dislikes) = (likes + liked, dislikes + disliked);
    }
    wins / (likes * dislikes)
}
