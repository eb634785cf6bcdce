//! What a model makes of one person.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::auto::{Blend, Facts};
use super::clusters::FOLD_IN_LIMIT;
use super::lanes::{Lanes, argmax, flat, larger, sigmoid};
use super::rows::spread;
use super::stages::likelihood::{NOTHING, PerCluster};
use super::{Data, Item, Method, Model, Opinion, Rating, Tally, User, votes};

/// Friends whose ratings are read for one answer.
const CONSULTED_FRIENDS: usize = 200;
/// Up to this many ratings or friends are put in an order of their own before they are sampled,
/// so that the sample does not depend on the numbering.
const FIRST_SAMPLE: usize = 4096;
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
    opinion_count: OnceLock<usize>,
    pub(super) membership: PerCluster,
    /// The likeliest cluster.
    pub(super) cluster: usize,
    pub(super) factors: Lanes,
    consulted: OnceLock<Vec<User>>,
}

impl Model {
    /// A user who is as they were at the fit is looked up. Anyone else is folded in.
    pub fn taste<'a, D: Data>(&'a self, data: &'a D, person: Person<'a>) -> Taste<'a, D> {
        let (ratings, friends, user) = match person {
            Person::User(user) => (data.ratings(user), data.friends(user), Some(user)),
            Person::Visitor { ratings, friends } => (ratings, friends, None),
        };
        let (membership, factors, consulted) = (NOTHING, Lanes::ZERO, OnceLock::new());
        let mut taste = Taste {
            model: self,
            data,
            user,
            ratings,
            friends,
            membership,
            cluster: 0,
            factors,
            consulted,
            opinion_count: OnceLock::new(),
        };
        place(&mut taste);
        taste
    }

    pub(super) fn knows(&self, data: &impl Data, user: User) -> bool {
        self.fingerprints.get(user.index()) == Some(&data.fingerprint(user))
    }
}

#[cfg_attr(not(debug_assertions), multiversion::multiversion(targets = "simd"))]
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

impl<D: Data> Taste<'_, D> {
    pub fn basis(&self) -> Basis {
        if self.opinion_count() > 0 {
            Basis::Ratings
        } else if self.friends.is_empty() {
            Basis::Population
        } else {
            Basis::Friends
        }
    }

    /// The likeliest cluster. There is none before the first fit.
    pub fn cluster(&self) -> Option<usize> {
        self.model.clusters.is_some().then_some(self.cluster)
    }

    /// The probability of each cluster. Empty before the first fit.
    pub fn membership(&self) -> Vec<f32> {
        flat(&self.membership)[..self.model.clusters.as_ref().map_or(0, |c| c.count())].to_vec()
    }

    /// R̂ᵢⱼ, the chance of a like, strictly between 0 and 1 for any item.
    pub fn probability(&self, item: Item) -> f32 {
        let votes = if self.is_social() { self.votes(item) } else { Tally::default() };
        let mut probability = [0.0];
        probabilities(self, self.consulted(), &[(item, votes)], &mut probability);
        probability[0]
    }

    /// Near [`Taste::probability`], and far cheaper, as it reads no friend's rows.
    pub fn rough_probability(&self, item: Item) -> f32 {
        let mut probability = [0.0];
        probabilities(self, &[], &[(item, Tally::default())], &mut probability);
        probability[0]
    }

    /// [`Taste::probability`] for each of `items`.
    pub fn probabilities_of(&self, items: &[Item]) -> Vec<f32> {
        let voters = if self.is_social() { self.consulted() } else { &[] };
        let votes = votes::on_each(self.data, voters, items);
        self.probabilities_given(items.iter().copied().zip(votes).collect())
    }

    /// [`Taste::probability`] for every item.
    pub fn probabilities(&self) -> Vec<f32> {
        let items = (0..self.data.items() as u32).map(Item);
        let mut voted: Vec<_> = items.map(|item| (item, Tally::default())).collect();
        if self.is_social() {
            let ratings = self.consulted().iter().flat_map(|&friend| self.data.ratings(friend));
            ratings.for_each(|rating| voted[rating.item().index()].1.count(rating.opinion()));
        }
        self.probabilities_given(voted)
    }

    fn probabilities_given(&self, voted: Vec<(Item, Tally)>) -> Vec<f32> {
        let mut all = vec![0.0; voted.len()];
        probabilities(self, self.consulted(), &voted, &mut all);
        all
    }

    /// How many of all the person's friends like each of `items`.
    pub fn friends_who_like(&self, items: &[Item]) -> Vec<u32> {
        votes::on_each(self.data, self.friends, items).iter().map(|votes| votes.likes).collect()
    }

    /// How many likes and dislikes there are, up to a number past which it makes no difference.
    #[inline(always)]
    pub(super) fn opinion_count(&self) -> usize {
        *self.opinion_count.get_or_init(|| {
            self.ratings.iter().filter(|r| r.opinion() != Opinion::Seen).take(FIRST_SAMPLE).count()
        })
    }

    fn is_social(&self) -> bool {
        self.model.blend.as_ref().is_some_and(|blend| blend.weights.social)
    }

    /// The likes and dislikes, or an even sample of very many, sorted and with rows for items.
    pub(super) fn opinions(&self) -> Vec<Rating> {
        let opinions = spread(self.ratings, FIRST_SAMPLE).filter(|r| r.opinion() != Opinion::Seen);
        let mut rows: Vec<_> =
            opinions.map(|r| r.of(Item(self.model.row(r.item()) as u32))).collect();
        rows.sort_unstable();
        if rows.len() > FOLD_IN_LIMIT {
            rows = spread(&rows, FOLD_IN_LIMIT).copied().collect();
        }
        rows
    }

    /// The friends whose ratings are read: all, or an even sample of very many.
    pub(super) fn consulted(&self) -> &[User] {
        if self.friends.len() <= CONSULTED_FRIENDS {
            return self.friends;
        }
        self.consulted.get_or_init(|| {
            let mut friends: Vec<_> = spread(self.friends, FIRST_SAMPLE).copied().collect();
            friends.sort_by_cached_key(|&friend| self.data.user_key(friend));
            spread(&friends, CONSULTED_FRIENDS).copied().collect()
        })
    }

    /// The consulted friends' ratings of an item.
    pub(super) fn votes(&self, item: Item) -> Tally {
        votes::on(self.data, self.consulted(), item)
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
        if model.has_ratings_of(row) {
            return expected;
        }
        let tally = self.data.tally(item);
        (tally.likes as f32 + PULL * expected) / (tally.total() as f32 + PULL)
    }

    #[inline(always)]
    pub(super) fn facts(&self, item: Item, circle: Lanes, votes: Tally) -> Facts {
        Facts {
            row: self.model.row(item),
            tally: self.data.tally(item),
            is_new: !self.model.has_ratings_of(self.model.row(item)),
            expected: self.expected(item),
            own: self.factors,
            ratings: self.opinion_count(),
            circle,
            friends: self.friends.len(),
            votes,
        }
    }
}

/// The probabilities of some items, given the friends' votes on each.
#[cfg_attr(not(debug_assertions), multiversion::multiversion(targets = "simd"))]
fn probabilities<D: Data>(
    taste: &Taste<D>,
    friends: &[User],
    voted: &[(Item, Tally)],
    out: &mut [f32],
) {
    let blend = taste.model.blend.as_ref();
    let social = blend.filter(|blend| blend.weights.social);
    let circle = social.map_or(Lanes::ZERO, |blend| blend.factors.mean_of(friends));
    for (out, &(item, votes)) in out.iter_mut().zip(voted) {
        let probability = match blend {
            Some(Blend { factors, weights }) => {
                sigmoid(weights.network.output(&taste.facts(item, circle, votes).features(factors)))
            }
            None => taste.expected(item),
        };
        *out = larger(probability, DOUBT).min(1.0 - DOUBT);
    }
}
