//! What is learnt from the hold-out: the blend, the recipes for lists, and the report.

use rayon::prelude::*;

use super::blend::Weights;
use super::{Blend, Example, Factors};
use crate::estimator::chance::Chance;
use crate::estimator::evaluation::{Case, Holdout, Outcomes};
use crate::estimator::ranking::{Recipe, Recipes};
use crate::estimator::{Data, Dataset, Model, Person, Report, User};

/// Held-out users, over all folds, whose lists train a recipe, and whose answers are reported.
const TRAINING_LISTS: usize = 12_000;
const REPORTED_USERS: usize = 1500;

/// A hold-out, and what was fitted without it.
pub struct Fold {
    pub holdout: Holdout,
    pub model: Model,
    pub factors: Factors,
}

pub struct Learnt {
    weights: Option<Weights>,
    recipes: Recipes,
    pub report: Report,
}

impl Learnt {
    pub fn apply(&self, model: &mut Model, factors: &Factors) {
        model.blend =
            self.weights.clone().map(|weights| Blend { factors: factors.clone(), weights });
        model.ranker.recipes = self.recipes.clone();
    }
}

/// Half of the held-out users are reserved. Everything is learnt twice: without them for the
/// report, which scores them, and with them for the model.
pub fn learn(folds: &mut [Fold], data: &Dataset, chance: Chance) -> Learnt {
    let reserved = |user: User| chance.at(user.index()).uniform() < 0.5;
    let mut halves = [Vec::new(), Vec::new()];
    for fold in folds.iter_mut() {
        // The blend's features are read from a model that has the factors, whatever its weights.
        fold.model.blend =
            Some(Blend { factors: fold.factors.clone(), weights: Weights::untrained() });
    }
    let examples: Vec<_> = cases(folds, usize::MAX, &reserved, |_, _| true)
        .into_par_iter()
        .map(|case| (case.reserved, ratings_of(&case)))
        .collect();
    examples
        .into_iter()
        .for_each(|(reserved, example)| halves[usize::from(reserved)].push(example));
    let [tried_weights, weights] =
        Weights::choose(halves, chance.of("blend")).map_or([None, None], |both| both.map(Some));
    let mut learnt =
        Learnt { weights: tried_weights, recipes: Recipes::default(), report: Report::default() };
    folds.iter_mut().for_each(|fold| learnt.apply(&mut fold.model, &fold.factors));

    let [[tried_cold, cold], [tried_warm, warm]] = [false, true].map(|warm| {
        let wanted = |holdout: &Holdout, user| {
            holdout.is_warm(user) == warm && holdout.likes(user).next().is_some()
        };
        Recipe::learn(&cases(folds, TRAINING_LISTS, &reserved, wanted), chance.of("recipe"))
    });
    learnt.recipes = Recipes([tried_cold, tried_warm]);
    folds.iter_mut().for_each(|fold| learnt.apply(&mut fold.model, &fold.factors));
    let report = report(folds, data, reserved);
    Learnt { weights, recipes: Recipes([cold, warm]), report }
}

fn cases<'a>(
    folds: &'a [Fold],
    limit: usize,
    reserved: &impl Fn(User) -> bool,
    keep: impl Fn(&Holdout, User) -> bool,
) -> Vec<Case<'a>> {
    let of_fold = |Fold { holdout, model, .. }: &'a Fold| {
        let users = holdout.sample(limit / folds.len(), |user| keep(holdout, user));
        users.into_iter().map(move |user| Case { model, holdout, user, reserved: reserved(user) })
    };
    folds.iter().flat_map(of_fold).collect()
}

fn ratings_of(case: &Case) -> Example<{ super::BLEND_FEATURES }> {
    let taste = case.taste();
    let factors = &case.model.blend.as_ref().unwrap().factors;
    let row = |rating: crate::estimator::Rating| {
        let item = rating.item();
        (
            taste.features(factors, item, taste.votes(item, true), true),
            f32::from(u8::from(rating.is_like())),
        )
    };
    let (rows, wanted) = case.ratings().map(row).unzip();
    Example { rows, wanted }
}

fn report(folds: &[Fold], data: &Dataset, reserved: impl Fn(User) -> bool) -> Report {
    let (mut own, mut alone, mut baselines) = <(Outcomes, Outcomes, [Outcomes; 2])>::default();
    for Fold { holdout, model, .. } in folds {
        let sample = |warm| {
            holdout.sample(REPORTED_USERS / folds.len(), |user| {
                reserved(user) && holdout.is_warm(user) == warm
            })
        };
        let (users, train) = ([sample(false), sample(true)].concat(), &holdout.train);
        own.extend(holdout.outcomes(&users, |user| model.taste(train, Person::User(user))));
        if data.friendship_count() > 0 {
            let friendless = |user| Person::Visitor { ratings: train.ratings(user), friends: &[] };
            alone.extend(holdout.outcomes(&users, |user| model.taste(train, friendless(user))));
        }
        baselines
            .iter_mut()
            .zip(holdout.baselines(&users))
            .for_each(|(all, more)| all.extend(more));
    }
    own.report(&alone, &baselines, data)
}
