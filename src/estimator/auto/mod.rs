//! The paper's model used with its uncertainty, and whatever a hold-out shows to help.

mod belief;
mod blend;
mod cells;
mod evidence;
mod factors;
mod levels;
mod network;
mod sampler;
mod search;
pub mod traits;
mod weights;

use std::ops::Range;

use rayon::prelude::*;

pub use self::blend::{Blend, Facts};
pub use self::factors::Factors;
pub use self::network::{Example, Loss, Network};
pub use self::sampler::Habits;
use self::sampler::Sampler;
pub use self::traits::Packed;
use self::weights::Fold;
use super::chance::Chance;
use super::clusters::Shares;
use super::evaluation::{self, Difference, Holdout};
use super::lanes::flat;
use super::ranking::{Recipes, Related};
use super::rows::Table;
use super::{Data, Dataset, Model, Params, Person, Progress, Rating, User};

/// The share of a user's ratings that is held out, and the share of users who lose them all.
const HELD_RATINGS: f32 = 0.1;
const COLD_USERS: f32 = 0.06;
/// More held-out ratings, or cold users, would not improve the weights.
const ENOUGH_RATINGS: f32 = 60_000.0;
const ENOUGH_COLD_USERS: f32 = 3000.0;
/// When less than this share of the data is new, only the users concerned are placed anew.
pub const SMALL_CHANGE: f32 = 0.025;
/// From this many ratings the factors are costly, and a hold-out can tell if they are needed.
const MANY_RATINGS: usize = 1_000_000;

/// How much iterating a fit does. Small data needs the most and can afford it, whereas in large
/// data one pass already averages over a great deal.
#[derive(Clone, Copy)]
struct Effort {
    folds: usize,
    spectral_steps: usize,
    /// Whether every K of the ladder is tried, or only the largest and what merging makes of it.
    whole_ladder: bool,
    sweeps: usize,
    prior_steps: usize,
    factor_sweeps: usize,
}

impl Effort {
    fn new(data: &Dataset) -> Self {
        // In proportion to the time that a pass over everything takes.
        let cost = 3 * data.rating_count() + 2 * data.friendship_count() + 20 * data.items() + 1;
        Self {
            folds: (6_000_000 / cost).clamp(1, 5),
            spectral_steps: (25_000_000 / cost).clamp(4, 16),
            whole_ladder: cost < 1_500_000,
            sweeps: (12_000_000 / cost).clamp(2, 12),
            prior_steps: (40_000_000 / cost).clamp(12, 60),
            factor_sweeps: (25_000_000 / cost).clamp(6, 25),
        }
    }
}

/// A model from nothing, in the numbering of `data`.
pub fn fresh(data: &Dataset, params: &Params, progress: Progress) -> Model {
    let (effort, chance) = (Effort::new(data), Chance::new(params.seed));
    progress("clustering");
    // Small data is fitted whole, and tells its folds K and d. Large data has one fold, and the
    // model goes on from that fold's.
    let whole = (effort.folds > 1).then(|| parts(data, params, effort, chance, |_| true));
    let found = whole.as_ref().map(|(model, _)| &model.summary);
    let params = Params {
        clusters: found.map(|summary| summary.cluster_sizes.len()).or(params.clusters),
        levels: found.map(|summary| summary.levels.len()).or(params.levels),
        ..params.clone()
    };
    let shares = evaluation::Shares {
        users: (ENOUGH_RATINGS / (HELD_RATINGS * data.rating_count() as f32)).min(1.0),
        ratings: HELD_RATINGS,
        cold_users: COLD_USERS.min(ENOUGH_COLD_USERS / data.users() as f32),
    };
    let fold = |fold| {
        let holdout = Holdout::new(data, shares, fold, chance.of("hold-out"));
        let needs_factors = |model: &Model| clusters_fall_short(model, &holdout);
        let (mut model, factors) =
            parts(&holdout.train, &params, effort, chance.at(fold), needs_factors);
        model.remember(&holdout.train);
        Fold { holdout, model, factors }
    };
    let mut folds: Vec<_> = (0..effort.folds).into_par_iter().map(fold).collect();

    progress("weighing");
    let (learnt, _) =
        rayon::join(|| weights::learn(&mut folds, data, chance.of("weights")), || data.raters());
    progress("finishing");
    let mut model = if let Some((mut model, factors)) = whole {
        learnt.apply(&mut model, factors);
        model
    } else {
        let Fold { holdout, mut model, factors } = folds.swap_remove(0);
        let held = 1.0 - holdout.train.rating_count() as f32 / data.rating_count() as f32;
        drop(holdout);
        learnt.apply(&mut model, factors);
        let users: Vec<_> = (0..data.users() as u32).map(User).collect();
        warm(&model, data, &users, data, held > SMALL_CHANGE, chance)
    };
    model.summary.report = Some(learnt.report);
    model
}

/// Everything that needs no hold-out. On large data `needs_factors` is asked, given the rest.
fn parts(
    data: &Dataset,
    params: &Params,
    effort: Effort,
    chance: Chance,
    needs_factors: impl Fn(&Model) -> bool,
) -> (Model, Option<Factors>) {
    let cluster = || {
        let mut sampler = search::cluster(data, params, effort, chance.of("clusters"));
        let memberships = sampler.memberships(2 * effort.sweeps - 2);
        sampler.finish(memberships)
    };
    let factor = || {
        let traits = traits::of_items(data, effort.spectral_steps, chance.of("traits"));
        let factors = data
            .has_both_opinions()
            .then(|| Factors::fit(data, &traits, effort.factor_sweeps, chance.of("factors")));
        (traits, factors)
    };
    let (clusters, (related, factored)) = rayon::join(cluster, || {
        rayon::join(
            || Related::find(data, &Recipes::default()),
            || (data.rating_count() < MANY_RATINGS).then(factor),
        )
    });
    let model = Model::new(data, clusters, related);
    let (traits, factors) =
        factored.or_else(|| needs_factors(&model).then(factor)).unwrap_or_default();
    (Model { traits, ..model }, factors)
}

/// Whether there is more to the data than these clusters: they are as many as were tried, or a
/// user who likes more than their cluster does in training goes on to do so in the hold-out.
fn clusters_fall_short(model: &Model, holdout: &Holdout) -> bool {
    /// Standard errors of that agreement which count as proof.
    const PROOF: f64 = 3.0;
    let Some(clusters) = &model.clusters else { return true };
    let agreement = |&user: &User| {
        let membership = clusters.membership(user);
        let surplus = |ratings: &mut dyn Iterator<Item = Rating>| {
            let (sum, count) = ratings.fold((0.0, 1.0_f32), |(sum, count), rating| {
                let expected = clusters.expected(&membership, rating.item().index());
                (sum + f32::from(u8::from(rating.is_like())) - expected, count + 1.0)
            });
            f64::from(sum / count.sqrt())
        };
        surplus(&mut holdout.train.ratings(user).iter().copied())
            * surplus(&mut holdout.predicted(user))
    };
    let agreements: Vec<_> =
        holdout.sample(usize::MAX, |_| true).par_iter().map(agreement).collect();
    clusters.count() >= search::MOST_CLUSTERS
        || Difference::of(agreements.into_iter()).exceeds(PROOF)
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
    let old = previous.clusters.as_ref().expect("only a fitted model is gone on from");
    let habits = old.habits.clone().expect("only a model of `auto` is gone on from");
    let mut memberships = Table::zeros(users.len(), old.width());
    let place = |(position, row): (usize, &mut [Shares])| {
        let taste = previous.taste(data, Person::User(users[position]));
        row.iter_mut().zip(taste.membership).for_each(|(out, shares)| *out = Shares::new(shares));
        let label = chance.at(position).pick(&flat(&taste.membership)[..old.count()]);
        (label as u8, Packed::new(taste.factors))
    };
    let place_all = |positions: Range<usize>, rows: &mut [Shares]| {
        positions.zip(rows.chunks_mut(old.width())).map(place).collect::<Vec<_>>()
    };
    let (placed, _) = rayon::join(|| memberships.update(place_all), || sample.raters());
    let (labels, vectors): (Vec<_>, Vec<_>) = placed.into_iter().flatten().unzip();

    let cluster = || {
        let mut sampler = Sampler::new(sample, labels, habits, chance.of("draws"));
        // The average of a few sweeps would be noisier than what is there already.
        if thorough && effort.whole_ladder {
            memberships = sampler.memberships(effort.sweeps);
        }
        sampler.finish(memberships)
    };
    let relate = || match &previous.ranker {
        ranker if thorough => Related::find(sample, ranker.recipes()),
        ranker => ranker.related.with_users(users.len(), |position| Some(users[position].index())),
    };
    let factor = |blend: &Blend| {
        let sweeps = if thorough { effort.factor_sweeps.div_ceil(3) } else { 0 };
        let factors =
            blend.factors.refitted(sample, &previous.traits, Table::new(1, vectors), sweeps);
        Blend { factors, weights: blend.weights.clone() }
    };
    let (clusters, (related, blend)) =
        rayon::join(cluster, || rayon::join(relate, || previous.blend.as_ref().map(factor)));
    let mut model =
        Model { traits: previous.traits.clone(), blend, ..Model::new(sample, clusters, related) };
    model.ranker.follow(previous.ranker.recipes().clone());
    model
}
