//! What a model makes of one person.

use serde::{Deserialize, Serialize};

use super::clusters::FOLD_IN_LIMIT;
use super::lanes::{argmax, flat};
use super::rows::spread;
use super::stages::likelihood::{NOTHING, PerCluster};
use super::{Data, Item, Model, Opinion, Rating, User};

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scored {
    pub item: Item,
    pub score: f32,
}

/// Why an item scored as it did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reasons {
    /// At most three of the person's own likes, the strongest reason first.
    pub because_you_liked: Vec<Item>,
    pub friends_liked: u32,
    /// R̂ from the person's clusters alone.
    pub cluster_probability: Option<f32>,
}

pub struct Taste<'a, D> {
    model: &'a Model,
    data: &'a D,
    ratings: &'a [Rating],
    friends: &'a [User],
    membership: PerCluster,
    cluster: usize,
}

pub struct Ranking<'a, D> {
    taste: &'a Taste<'a, D>,
}

fn best(mut scored: Vec<Scored>, limit: usize) -> Vec<Scored> {
    scored.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.item.cmp(&b.item)));
    scored.truncate(limit);
    scored
}

impl Model {
    pub fn taste<'a, D: Data>(&'a self, data: &'a D, person: Person<'a>) -> Taste<'a, D> {
        let (ratings, friends, user) = match person {
            Person::User(user) => (data.ratings(user), data.friends(user), Some(user)),
            Person::Visitor { ratings, friends } => (ratings, friends, None),
        };
        let (membership, cluster) = self.clusters.as_ref().map_or((NOTHING, 0), |clusters| {
            let fitted = user
                .filter(|&user| {
                    self.fingerprints.get(user.index()) == Some(&data.fingerprint(user))
                })
                .and_then(|user| Some((clusters.membership(user), clusters.label(user)?.into())));
            fitted.unwrap_or_else(|| {
                let known: Vec<_> = spread(ratings, FOLD_IN_LIMIT)
                    .filter(|r| r.opinion() != Opinion::Seen)
                    .map(|r| r.of(Item(self.row(r.item()) as u32)))
                    .collect();
                let membership = clusters.fold_in(&known, friends);
                (membership, argmax(flat(&membership)))
            })
        });
        Taste { model: self, data, ratings, friends, membership, cluster }
    }

    pub fn similar(
        &self,
        data: &impl Data,
        item: Item,
        limit: usize,
        allow: impl Fn(Item) -> bool,
    ) -> Vec<Scored> {
        let clusters = 0..self.summary.cluster_sizes.len();
        let gap = |other, k| (self.preference(k, item) - self.preference(k, other)).abs();
        let others = (0..data.items() as u32).map(Item).filter(|&o| o != item && allow(o));
        let score = |other| -clusters.clone().map(|k| gap(other, k)).sum::<f32>();
        best(others.map(|item| Scored { item, score: score(item) }).collect(), limit)
    }
}

impl<D: Data> Taste<'_, D> {
    pub fn basis(&self) -> Basis {
        if self.ratings.iter().any(|rating| rating.opinion() != Opinion::Seen) {
            Basis::Ratings
        } else if self.friends.is_empty() {
            Basis::Population
        } else {
            Basis::Friends
        }
    }

    pub fn membership(&self) -> Vec<f32> {
        self.model.clusters.as_ref().map_or(Vec::new(), |c| c.listed(&self.membership))
    }

    pub fn probability(&self, item: Item) -> f32 {
        if self.model.clusters.is_some() {
            return self.model.preference(self.cluster, item);
        }
        let tally = self.data.tally(item);
        ((tally.likes as f32 + 1.0) / (tally.total() as f32 + 2.0)).min(0.9999)
    }

    pub fn probabilities(&self) -> Vec<f32> {
        (0..self.data.items() as u32).map(|item| self.probability(Item(item))).collect()
    }

    pub fn ranking(&self, _rising: &[Item]) -> Ranking<'_, D> {
        Ranking { taste: self }
    }

    pub fn explain(&self, item: Item) -> Reasons {
        let like = Rating::new(item, Opinion::Like);
        let friends = spread(self.friends, FOLD_IN_LIMIT);
        let liked = friends.filter(|&&f| self.data.ratings(f).binary_search(&like).is_ok());
        let clusters = self.model.clusters.as_ref();
        Reasons {
            because_you_liked: Vec::new(),
            friends_liked: liked.count() as u32,
            cluster_probability: clusters
                .map(|c| c.expected(&self.membership, self.model.row(item))),
        }
    }
}

impl<D: Data> Ranking<'_, D> {
    pub fn score(&self, item: Item) -> f32 {
        self.taste.probability(item) + 1e-4 * (self.taste.data.tally(item).likes as f32).ln_1p()
    }

    pub fn top(&self, limit: usize, allow: impl Fn(Item) -> bool) -> Vec<Scored> {
        let unrated = |item| self.taste.ratings.binary_search_by_key(&item, |r| r.item()).is_err();
        let items = (0..self.taste.data.items() as u32).map(Item);
        let items = items.filter(|&item| unrated(item) && allow(item));
        best(items.map(|item| Scored { item, score: self.score(item) }).collect(), limit)
    }
}
