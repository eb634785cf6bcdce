//! The paper's model used with its uncertainty, and whatever a hold-out shows to help.

mod blend;
mod factors;
mod levels;
mod network;
mod sampler;
mod search;
pub mod traits;
mod weights;

pub use self::blend::{Blend, FEATURES as BLEND_FEATURES, Facts};
pub use self::factors::Factors;
pub use self::network::{Example, Loss, Network};
pub use self::sampler::Habits;
use self::sampler::Sampler;
pub use self::traits::Packed;
use super::chance::Chance;
use super::clusters::Shares;
use super::evaluation::{self, Holdout};
use super::ranking::{Ranker, Recipes, Related};
use super::rows::Table;
use super::{Data, Dataset, Model, Params, Person, Progress, User};

/// The share of a user's ratings that is held out, and the share of users who lose them all.
const HELD_RATINGS: f32 = 0.1;
const COLD_USERS: f32 = 0.06;
/// More held-out ratings, or cold users, would not improve the weights.
const ENOUGH_RATINGS: f32 = 60_000.0;
const ENOUGH_COLD_USERS: f32 = 3000.0;
/// When less than this share of the data is new, only the users concerned are placed anew.
pub const SMALL_CHANGE: f32 = 0.025;

/// How much iterating a fit does. Small data needs the most and can afford it, whereas in large
/// data one pass already averages over a great deal.
#[derive(Clone, Copy)]
struct Effort {
    folds: usize,
    spectral_steps: usize,
    whole_ladder: bool,
    sweeps: usize,
    prior_steps: usize,
    factor_sweeps: usize,
}

impl Effort {
    fn new(data: &Dataset) -> Self {
        let (ratings, size) =
            (data.rating_count().max(1), data.rating_count() + 2 * data.friendship_count() + 1);
        Self {
            folds: (400_000 / ratings).clamp(1, 6),
            spectral_steps: (8_000_000 / size).clamp(4, 16),
            whole_ladder: size < 300_000,
            sweeps: (5_000_000 / size).clamp(2, 9),
            prior_steps: (20_000_000 / size).clamp(12, 40),
            factor_sweeps: (5_000_000 / ratings).clamp(3, 25),
        }
    }
}

/// A model from nothing, in the numbering of `data`.
pub fn fresh(data: &Dataset, params: &Params, progress: Progress) -> Model {
    let (effort, chance) = (Effort::new(data), Chance::new(params.seed));
    let shares = evaluation::Shares {
        users: (ENOUGH_RATINGS / (HELD_RATINGS * data.rating_count() as f32)).min(1.0),
        ratings: HELD_RATINGS,
        cold_users: COLD_USERS.min(ENOUGH_COLD_USERS / data.users() as f32),
    };
    // With several folds, the model is fitted on everything first and tells them its K and d.
    // With one, the data is large, and the model goes on from that fold's.
    let whole = (effort.folds > 1).then(|| parts(data, params, effort, chance, progress));
    let found = whole.as_ref().and_then(|(model, _)| model.clusters.as_ref());
    let params = Params {
        clusters: found.map(|clusters| clusters.count()).or(params.clusters),
        levels: found.map(|clusters| clusters.levels.len()).or(params.levels),
        ..params.clone()
    };
    let quiet: Progress = if whole.is_some() { &|_| {} } else { progress };
    progress("holding out");
    let folds = (0..effort.folds).map(|fold| {
        let holdout = Holdout::new(data, shares, fold, chance.of("hold-out"));
        let (model, factors) = parts(&holdout.train, &params, effort, chance.at(fold), quiet);
        weights::Fold { holdout, model, factors }
    });
    let mut folds: Vec<_> = folds.collect();

    progress("weighing");
    let learnt = weights::learn(&mut folds, data, chance.of("weights"));
    progress("finishing");
    let mut model = match whole {
        Some((mut model, factors)) => {
            learnt.apply(&mut model, &factors);
            model
        }
        None => {
            let fold = folds.swap_remove(0);
            let held = 1.0 - fold.holdout.train.rating_count() as f32 / data.rating_count() as f32;
            let (mut model, factors) = (fold.model, fold.factors);
            drop(fold.holdout);
            learnt.apply(&mut model, &factors);
            let users: Vec<_> = (0..data.users() as u32).map(User).collect();
            warm(&model, data, &users, data, held > SMALL_CHANGE, chance)
        }
    };
    model.summary.report = Some(learnt.report);
    model
}

/// Everything that needs no hold-out.
fn parts(
    data: &Dataset,
    params: &Params,
    effort: Effort,
    chance: Chance,
    progress: Progress,
) -> (Model, Factors) {
    progress("clustering");
    let mut sampler = search::cluster(data, params, effort, chance.of("clusters"));
    progress("refining");
    let memberships = sampler.memberships(effort.sweeps * 3 / 2);
    let clusters = sampler.finish(memberships);
    progress("relating items");
    let ranker = Ranker::new(data, &clusters, Related::find(data), Recipes::default());
    progress("factoring");
    let traits = traits::of_items(data, effort.spectral_steps, chance.of("traits"));
    let factors = Factors::fit(data, &traits, effort.factor_sweeps, chance.of("factors"));
    (Model { traits, ..Model::new(data, clusters, ranker) }, factors)
}

/// A model of `sample` that goes on from `previous`, and keeps its K, d and weights. `previous`
/// knows the sample's users as these `users` of `data`. A `thorough` one also sweeps over
/// everybody and relates the items anew.
pub fn warm(
    previous: &Model,
    data: &impl Data,
    users: &[User],
    sample: &Dataset,
    thorough: bool,
    chance: Chance,
) -> Model {
    let effort = Effort::new(sample);
    let old = previous.clusters.as_ref().expect("a model that is gone on from has clusters");
    let habits = old.habits.clone().expect("and they are `auto`'s");
    let mut memberships = Table::zeros(users.len(), old.width());
    let placed = memberships.update(|positions, rows| {
        let place = |(position, row): (usize, &mut [Shares])| {
            let taste = previous.taste(data, Person::User(users[position]));
            row.iter_mut()
                .zip(taste.membership)
                .for_each(|(out, shares)| *out = Shares::new(shares));
            let shares = &super::lanes::flat(&taste.membership)[..old.count()];
            (chance.at(position).pick(shares) as u8, Packed::new(taste.factors))
        };
        positions.zip(rows.chunks_mut(old.width())).map(place).collect::<Vec<_>>()
    });
    let (labels, vectors): (Vec<_>, Vec<_>) = placed.into_iter().flatten().unzip();

    let mut sampler = Sampler::new(sample, labels, habits, chance.of("draws"));
    if thorough {
        memberships = sampler.memberships(effort.sweeps);
    }
    let clusters = sampler.finish(memberships);
    let related = if thorough { Related::find(sample) } else { previous.ranker.related.clone() };
    let ranker = Ranker::new(sample, &clusters, related, previous.ranker.recipes.clone());
    let blend = previous.blend.as_ref().map(|blend| {
        let sweeps = if thorough { effort.factor_sweeps.div_ceil(3) } else { 0 };
        let factors =
            blend.factors.refitted(sample, &previous.traits, Table::new(1, vectors), sweeps);
        Blend { factors, weights: blend.weights.clone() }
    });
    Model { traits: previous.traits.clone(), blend, ..Model::new(sample, clusters, ranker) }
}
