//! What is learnt from the hold-out: the blend, the recipes for lists, and the report.

use rayon::prelude::*;

use super::blend::{FEATURES, Weights};
use super::{Blend, Example, Factors};
use crate::estimator::chance::Chance;
use crate::estimator::evaluation::{Holdout, Outcomes};
use crate::estimator::ranking::{Case, Recipe, Recipes};
use crate::estimator::{Data, Dataset, Model, Person, Report, User};

/// Held-out users, over all folds, whose lists train the recipe for people with ratings, and the
/// one for those without.
const WARM_LISTS: usize = 7000;
const COLD_LISTS: usize = 3000;
/// Held-out users of each kind, over all folds, whose answers are reported.
const REPORTED_USERS: usize = 800;

/// A cold user has all their ratings held out. Only one in this many trains the blend, or the
/// habits of a few users would outweigh everybody else's.
const COLD_STRIDE: usize = 5;

/// A hold-out, and what was fitted without it.
pub struct Fold {
    pub holdout: Holdout,
    pub model: Model,
    pub factors: Option<Factors>,
}

pub struct Learnt {
    weights: Option<Weights>,
    recipes: Recipes,
    pub report: Report,
}

impl Learnt {
    pub fn apply(&self, model: &mut Model, factors: Option<Factors>) {
        model.blend =
            factors.zip(self.weights.clone()).map(|(factors, weights)| Blend { factors, weights });
        model.ranker.follow(self.recipes.clone());
    }
}

/// Half of the held-out users are reserved. Everything is learnt twice: without them for the
/// report, which scores them, and with them for the model.
pub fn learn(folds: &mut [Fold], data: &Dataset, chance: Chance) -> Learnt {
    let reserved = |user: User| chance.at(user.index()).uniform() < 0.5;
    let mut halves = [Vec::new(), Vec::new()];
    for Fold { holdout, model, factors } in &*folds {
        let Some(factors) = factors else { continue };
        let users = holdout.sample(usize::MAX, |_| true);
        let examples: Vec<_> =
            users.par_iter().map(|&user| example(model, factors, holdout, user)).collect();
        users
            .into_iter()
            .zip(examples)
            .for_each(|(user, example)| halves[usize::from(reserved(user))].push(example));
    }
    let both = Weights::choose(halves, chance.of("blend"));
    let [tried_weights, weights] = both.map_or([None, None], |both| both.map(Some));
    for fold in &mut *folds {
        let parts = fold.factors.clone().zip(tried_weights.clone());
        fold.model.blend = parts.map(|(factors, weights)| Blend { factors, weights });
    }

    let recipes = |warm| Recipe::learn(&cases(folds, warm, reserved), chance.of("recipe"));
    let ([tried_cold, cold], [tried_warm, warm]) = rayon::join(|| recipes(false), || recipes(true));
    let tried = Recipes([tried_cold, tried_warm]);
    folds.iter_mut().for_each(|fold| fold.model.ranker.follow(tried.clone()));
    Learnt { weights, recipes: Recipes([cold, warm]), report: report(folds, data, reserved) }
}

/// A user's held-out ratings, with all the features that a blend could use. Cold users are scarce,
/// so a warm one is shown again as if they had no ratings.
#[cfg_attr(not(debug_assertions), multiversion::multiversion(targets = "simd"))]
fn example(model: &Model, factors: &Factors, holdout: &Holdout, user: User) -> Example<FEATURES> {
    let mut taste = model.taste(&holdout.train, Person::User(user));
    taste.factors = factors.users.at(user.index(), 0).get();
    let mut stand_in =
        model.taste(&holdout.train, Person::Visitor { ratings: &[], friends: taste.friends });
    stand_in.factors = factors.fold_in(&[], &[]);
    let (circle, mut example) = (factors.mean_of(taste.consulted()), Example::default());
    let (warm, tastes) = (holdout.is_warm(user), [&taste, &stand_in]);
    for rating in holdout.predicted(user).step_by(if warm { 1 } else { COLD_STRIDE }) {
        let votes = taste.votes(rating.item());
        for taste in &tastes[..1 + usize::from(warm)] {
            example.rows.push(taste.facts(rating.item(), circle, votes).features(factors));
            example.wanted.push(u8::from(rating.is_like()).into());
        }
    }
    example
}

/// Users with held-out likes. Cold ones are scarce, so warm ones stand in for any that are
/// missing, with their ratings hidden.
fn cases<'a>(folds: &'a [Fold], warm: bool, reserved: impl Fn(User) -> bool) -> Vec<Case<'a>> {
    let limit = if warm { WARM_LISTS } else { COLD_LISTS } / folds.len();
    let mut cases = Vec::new();
    for Fold { holdout, model, .. } in folds {
        let sample = |limit, warm| {
            holdout.sample(limit, |user| {
                holdout.is_warm(user) == warm && holdout.likes(user).next().is_some()
            })
        };
        let own = sample(limit, warm);
        let stand_ins = sample(if warm { 0 } else { limit - own.len() }, true);
        cases.extend(own.into_iter().chain(stand_ins).map(|user| {
            let (train, likes) = (&holdout.train, holdout.likes(user).collect());
            let hidden = !warm && holdout.is_warm(user);
            let person = if hidden {
                Person::Visitor { ratings: &[], friends: train.friends(user) }
            } else {
                Person::User(user)
            };
            Case {
                model,
                data: train,
                person,
                rated: train.ratings(user),
                likes,
                reserved: reserved(user),
            }
        }));
    }
    cases
}

fn report(folds: &[Fold], data: &Dataset, reserved: impl Fn(User) -> bool) -> Report {
    let (mut own, mut alone, mut baselines) = <(Outcomes, Outcomes, [Outcomes; 2])>::default();
    for Fold { holdout, model, .. } in folds {
        let limit = REPORTED_USERS / folds.len();
        let sample =
            |warm| holdout.sample(limit, |user| reserved(user) && holdout.is_warm(user) == warm);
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
