//! What a model makes of one person.

use std::sync::OnceLock;

use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::auto::{Factors, Facts};
use super::clusters::FOLD_IN_LIMIT;
use super::lanes::{Lanes, argmax, flat, larger, sigmoid};
use super::rows::spread;
use super::stages::likelihood::{NOTHING, PerCluster};
use super::{Data, Item, Method, Model, Opinion, Rating, Tally, User};

/// Friends whose ratings are read for one answer.
const CLOSE_FRIENDS: usize = 200;
/// No probability comes nearer than this to 0 or 1.
const DOUBT: f32 = 1e-4;

/// Whom an answer is for. Rows are sorted. An unknown user is a visitor with nothing.
#[derive(Clone, Copy, Debug)]
pub enum Person<'a> {
    User(User),
    Visitor { ratings: &'a [Rating], friends: &'a [User] },
}

/// What an answer rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// The user's own likes and dislikes.
    Ratings,
    /// Their friends, as they have no like or dislike yet.
    Friends,
    /// Everyone, as nothing is known of them.
    Population,
}

/// One person as a model sees them in the current data.
pub struct Taste<'a, D> {
    pub(super) model: &'a Model,
    pub(super) data: &'a D,
    pub(super) user: Option<User>,
    pub(super) ratings: &'a [Rating],
    pub(super) friends: &'a [User],
    pub(super) membership: PerCluster,
    /// The likeliest cluster.
    pub(super) cluster: usize,
    pub(super) factors: Lanes,
    circle: OnceLock<Circle>,
}

/// The friends who are consulted.
pub(super) struct Circle {
    pub friends: Vec<User>,
    /// The mean of their factors, drawn toward zero if they are few.
    factors: Lanes,
}

impl Model {
    /// A user who is as they were at the fit is looked up. Anyone else is folded in.
    pub fn taste<'a, D: Data>(&'a self, data: &'a D, person: Person<'a>) -> Taste<'a, D> {
        let (ratings, friends, user) = match person {
            Person::User(user) => (data.ratings(user), data.friends(user), Some(user)),
            Person::Visitor { ratings, friends } => (ratings, friends, None),
        };
        let (membership, factors, circle) = (NOTHING, Lanes::ZERO, OnceLock::new());
        let mut taste = Taste {
            model: self,
            data,
            user,
            ratings,
            friends,
            membership,
            cluster: 0,
            factors,
            circle,
        };
        place(&mut taste);
        taste
    }

    pub(super) fn knows(&self, data: &impl Data, user: User) -> bool {
        self.fingerprints.get(user.index()) == Some(&data.fingerprint(user))
    }
}

#[multiversion(targets = "simd")]
fn place<D: Data>(taste: &mut Taste<D>) {
    let model = taste.model;
    let Some(clusters) = &model.clusters else { return };
    let factors = model.blend.as_ref().map(|blend| &blend.factors);
    let known = taste.user.filter(|&user| model.knows(taste.data, user));
    if let Some((user, label)) = known.and_then(|user| Some((user, clusters.label(user)?))) {
        (taste.membership, taste.cluster) = (clusters.membership(user), label.into());
        if let Some(factors) = factors {
            taste.factors = factors.users.at(user.index(), 0).get();
        }
    } else {
        let opinions = taste.opinions();
        taste.membership = clusters.fold_in(&opinions, taste.friends);
        taste.cluster = argmax(&flat(&taste.membership)[..clusters.count()]);
        if let Some(factors) = factors {
            taste.factors = factors.fold_in(&model.traits, &opinions);
        }
    }
}

impl<'a, D: Data> Taste<'a, D> {
    pub fn basis(&self) -> Basis {
        if self.ratings.iter().any(|rating| rating.opinion() != Opinion::Seen) {
            Basis::Ratings
        } else if self.friends.is_empty() {
            Basis::Population
        } else {
            Basis::Friends
        }
    }

    /// The probability of each cluster. Empty before the first fit.
    pub fn membership(&self) -> Vec<f32> {
        flat(&self.membership)[..self.model.clusters.as_ref().map_or(0, |c| c.count())].to_vec()
    }

    /// R̂ᵢⱼ, the chance of a like, strictly between 0 and 1 for any item.
    pub fn probability(&self, item: Item) -> f32 {
        let mut probability = [0.0];
        probabilities(self, item, &[self.votes(item, self.is_social())], &mut probability);
        probability[0]
    }

    /// [`Taste::probability`] for every item.
    pub fn probabilities(&self) -> Vec<f32> {
        let mut votes = vec![Tally::default(); self.data.items()];
        if self.is_social() {
            let ratings =
                self.circle().friends.iter().flat_map(|&friend| self.data.ratings(friend));
            ratings.for_each(|rating| votes[rating.item().index()].count(rating.opinion()));
        }
        let mut all = vec![0.0; votes.len()];
        probabilities(self, Item(0), &votes, &mut all);
        all
    }

    fn is_social(&self) -> bool {
        self.model.blend.as_ref().is_some_and(|blend| blend.weights.social)
    }

    /// The likes and dislikes, or an even sample of very many, with rows in place of items.
    pub(super) fn opinions(&self) -> Vec<Rating> {
        let all = self.ratings.iter().filter(|rating| rating.opinion() != Opinion::Seen);
        let all = all.take(FOLD_IN_LIMIT * 8);
        let mut rows: Vec<_> = if self.ratings.len() > FOLD_IN_LIMIT * 8 {
            spread(self.ratings, FOLD_IN_LIMIT * 8)
                .filter(|rating| rating.opinion() != Opinion::Seen)
                .map(|r| r.of(Item(self.model.row(r.item()) as u32)))
                .collect()
        } else {
            all.map(|r| r.of(Item(self.model.row(r.item()) as u32))).collect()
        };
        rows.sort_unstable();
        if rows.len() > FOLD_IN_LIMIT {
            rows = spread(&rows, FOLD_IN_LIMIT).copied().collect();
        }
        rows
    }

    pub(super) fn circle(&self) -> &Circle {
        self.circle.get_or_init(|| {
            let mut friends: Vec<_> = spread(self.friends, FOLD_IN_LIMIT).copied().collect();
            let limit = CLOSE_FRIENDS;
            if friends.len() > limit {
                // By key, so that the choice does not depend on the numbering.
                friends.sort_by_cached_key(|&friend| self.data.user_key(friend));
                friends = spread(&friends, limit).copied().collect();
            }
            let mut factors = Lanes::ZERO;
            if let Some(blend) = &self.model.blend {
                for known in friends.iter().filter_map(|f| blend.factors.users.get(f.index(), 0)) {
                    factors += known.get();
                }
            }
            Circle { factors: factors / (friends.len() as f32 + 2.0), friends }
        })
    }

    /// The friends' ratings of an item, if they are `wanted`.
    pub(super) fn votes(&self, item: Item, wanted: bool) -> Tally {
        let mut votes = Tally::default();
        for &friend in if wanted { &self.circle().friends[..] } else { &[] } {
            let ratings = self.data.ratings(friend);
            if let Ok(found) = ratings.binary_search_by_key(&item, |rating| rating.item()) {
                votes.count(ratings[found].opinion());
            }
        }
        votes
    }

    /// R̂ from the clusters alone. An item that they do not know has its own ratings counted in.
    #[inline(always)]
    pub(super) fn expected(&self, item: Item) -> f32 {
        /// Ratings' worth of belief that such an item is like any other.
        const PULL: f32 = 3.0;
        let (model, row) = (self.model, self.model.row(item));
        let expected = match &model.clusters {
            None => 0.5,
            Some(_)
                if model.summary.method == Method::Paper && self.basis() != Basis::Population =>
            {
                model.preference(self.cluster, item)
            }
            Some(clusters) => clusters.expected(&self.membership, row),
        };
        if row < model.tallies.len() {
            return expected;
        }
        let tally = self.data.tally(item);
        (tally.likes as f32 + PULL * expected) / (tally.total() as f32 + PULL)
    }

    #[inline(always)]
    pub(super) fn features(
        &self,
        factors: &Factors,
        item: Item,
        votes: Tally,
        social: bool,
    ) -> [f32; super::auto::BLEND_FEATURES] {
        Facts {
            row: self.model.row(item),
            tally: self.data.tally(item),
            expected: self.expected(item),
            own: self.factors,
            ratings: self.ratings.len(),
            circle: if social { self.circle().factors } else { Lanes::ZERO },
            friends: self.friends.len(),
            votes,
        }
        .features(factors)
    }
}

/// The probabilities of the items from `first` on, given the friends' votes on each.
#[multiversion(targets = "simd")]
fn probabilities<D: Data>(taste: &Taste<D>, first: Item, votes: &[Tally], out: &mut [f32]) {
    for (offset, (out, &votes)) in out.iter_mut().zip(votes).enumerate() {
        let item = Item(first.0 + offset as u32);
        let probability = match &taste.model.blend {
            Some(blend) => {
                let features = taste.features(&blend.factors, item, votes, blend.weights.social);
                sigmoid(blend.weights.network.output(&features))
            }
            None => taste.expected(item),
        };
        *out = larger(probability, DOUBT).min(1.0 - DOUBT);
    }
}
