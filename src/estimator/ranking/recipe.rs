//! How much each signal counts, and the network that orders a shortlist: both from a hold-out.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::clues::gather;
use crate::estimator::auto::{Example, Loss, Network};
use crate::estimator::chance::Chance;
use crate::estimator::evaluation::ideal_gain;
use crate::estimator::rows::spread;
use crate::estimator::{Basis, Dataset, Item, Model, Person, Rating};

/// The signals: how many like the item; the person's clusters; the neighbours of their ratings;
/// the head's regression; their friends' likes; and those of their friends' friends.
pub const POPULAR: usize = 0;
pub const CLUSTER: usize = 1;
pub const NEIGHBOURS: usize = 2;
pub const HEAD: usize = 3;
pub const FRIENDS: usize = 4;
pub const CIRCLES: usize = 5;
pub const SIGNALS: usize = 6;
pub const FEATURES: usize = 21;

/// Held-out users that the signals are weighed on.
const WEIGHED_USERS: usize = 1000;
const LIKES_EACH: usize = 20;
/// A signal is no longer computed if, on enough likes, it adds less than this many nats to each.
const LEAST_GAIN: f64 = 0.003;
const ENOUGH_LIKES: usize = 1000;
/// With fewer lists that hold a held-out like, the rough score orders the shortlist.
const ENOUGH_LISTS: usize = 50;
/// A top ten has room for few of a user's likes, so having very many does not count in full.
const HEAVIEST_LIST: f32 = 2.0;
/// A user who stands in for one without ratings shows few of their likes, so each counts for more.
const STAND_IN_WEIGHT: f32 = 3.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    /// A person's next like follows each signal with this probability.
    mixture: [f32; SIGNALS],
    pub(super) network: Option<Network<FEATURES>>,
}

impl Default for Recipe {
    fn default() -> Self {
        Self { mixture: [1.0 / SIGNALS as f32; SIGNALS], network: None }
    }
}

/// One for people without ratings, and one for those with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recipes(pub [Recipe; 2]);

/// A held-out user, and a model that has not seen their held-out likes.
pub struct Case<'a> {
    pub model: &'a Model,
    pub data: &'a Dataset,
    /// A visitor is the user with their ratings hidden.
    pub person: Person<'a>,
    pub rated: &'a [Rating],
    pub likes: Vec<Item>,
    /// Kept from the recipe that the report scores.
    pub reserved: bool,
}

impl Recipes {
    pub fn of(&self, basis: Basis) -> &Recipe {
        &self.0[usize::from(basis == Basis::Ratings)]
    }

    pub(super) fn uses(&self, signal: usize) -> bool {
        self.0.iter().any(|recipe| recipe.uses(signal))
    }

    pub fn is_valid(&self) -> bool {
        self.0.iter().flat_map(|recipe| &recipe.network).all(Network::is_valid)
    }
}

impl Recipe {
    #[inline(always)]
    pub(super) fn uses(&self, signal: usize) -> bool {
        self.mixture[signal] > 0.0
    }

    #[inline(always)]
    pub(super) fn mix(&self, signals: [f32; SIGNALS]) -> f32 {
        let mut sum = 0.0;
        for (signal, weight) in signals.into_iter().zip(self.mixture) {
            sum += signal * weight;
        }
        sum
    }

    /// The recipe from the cases that are not reserved, and the one from all.
    pub fn learn(cases: &[Case], chance: Chance) -> [Self; 2] {
        let open: Vec<_> = cases.iter().filter(|case| !case.reserved).collect();
        let signals = open
            .par_iter()
            .step_by(open.len().div_ceil(WEIGHED_USERS).max(1))
            .flat_map_iter(|case| {
                let taste = case.model.taste(case.data, case.person);
                let clues = gather(&taste, &Self::default(), case.rated, &[]);
                spread(&case.likes, LIKES_EACH)
                    .map(|&item| clues.signals(&taste, item))
                    .collect::<Vec<_>>()
            });
        let plain = Self::weighed(&signals.collect::<Vec<_>>());
        let examples =
            cases.par_iter().filter_map(|case| Some((case.reserved, example(case, &plain)?)));
        let examples: Vec<_> = examples.collect();
        let trained = |with_reserved: bool| {
            let examples = examples.iter().filter(|(reserved, _)| with_reserved || !reserved);
            let examples: Vec<_> = examples.map(|(_, example)| example).collect();
            let network = (examples.len() >= ENOUGH_LISTS)
                .then(|| Network::train(&examples, Loss::Softmax, chance));
            Self { network, ..plain.clone() }
        };
        rayon::join(|| trained(false), || trained(true)).into()
    }

    /// The likeliest mixture for held-out likes with these signals, less the useless signals.
    fn weighed(likes: &[[f32; SIGNALS]]) -> Self {
        let (mut recipe, mut fit) = Self::default().improved(likes, 30);
        // Each of a pair adds little to the other here, yet the network gains from having both.
        for pair in [[FRIENDS, CIRCLES], [NEIGHBOURS, HEAD]] {
            let mut without = recipe.clone();
            pair.into_iter().for_each(|signal| without.mixture[signal] = 0.0);
            let (without, theirs) = without.improved(likes, 10);
            if likes.len() >= ENOUGH_LIKES && fit - theirs < LEAST_GAIN * likes.len() as f64 {
                (recipe, fit) = (without, theirs);
            }
        }
        recipe
    }

    /// Steps of expectation-maximisation, and the log-likelihood after them.
    fn improved(mut self, likes: &[[f32; SIGNALS]], steps: usize) -> (Self, f64) {
        for _ in 0..steps {
            // Each signal in use starts with one like, so that few likes cannot rule it out.
            let mut credit = self.mixture.map(|weight| f32::from(u8::from(weight > 0.0)));
            for &signals in likes {
                let scale = 1.0 / self.mix(signals);
                (0..SIGNALS).for_each(|s| credit[s] += signals[s] * self.mixture[s] * scale);
            }
            self.mixture = credit.map(|own| own / credit.iter().sum::<f32>());
        }
        let fit = likes.iter().map(|&signals| f64::from(self.mix(signals).ln())).sum();
        (self, fit)
    }
}

/// A person's shortlist, if it holds any of their held-out likes.
#[cfg_attr(not(debug_assertions), multiversion::multiversion(targets = "simd"))]
fn example(case: &Case, recipe: &Recipe) -> Option<Example<FEATURES>> {
    let (taste, likes) = (&case.model.taste(case.data, case.person), &case.likes);
    let clues = gather(taste, recipe, case.rated, &[]);
    let slots = clues.shortlist(taste, recipe);
    // Each like weighs what it would in NDCG, where every user counts the same.
    let weight = match case.person {
        Person::User(_) => 1.0 / ideal_gain(likes.len()) as f32,
        Person::Visitor { .. } => {
            let hidden = case.rated.iter().filter(|rating| rating.is_like()).count();
            STAND_IN_WEIGHT / ideal_gain(likes.len() + hidden) as f32
        }
    };
    let wanted =
        |&slot: &usize| if likes.binary_search(&Item(slot as u32)).is_ok() { weight } else { 0.0 };
    let wanted: Vec<_> = slots.iter().map(wanted).collect();
    let total: f32 = wanted.iter().sum();
    let wanted = wanted.iter().map(|weight| weight * (HEAVIEST_LIST / total).min(1.0)).collect();
    (total > 0.0).then(|| Example { rows: clues.features(taste, recipe, &slots), wanted })
}
