//! What is known of one user.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Cursor, View};
use crate::estimator::{Basis, Data, Person, Taste};
use crate::ingest::Id;
use crate::live::Live;

#[derive(Serialize, ToSchema)]
pub struct Prediction<'a> {
    user: &'a str,
    item: &'a str,
    /// That the user likes the item, if they meet it. Strictly between 0 and 1.
    probability: f32,
    basis: Basis,
}

#[derive(Serialize, ToSchema)]
#[schema(examples(json!({"user": "u1", "cluster": 1, "membership": [0.1, 0.9], "ratings": 12, "friends": 3})))]
pub struct Profile<'a> {
    user: &'a str,
    /// The likeliest cluster, counted from 0. Null before the first fit.
    cluster: Option<usize>,
    /// The probability of each cluster.
    membership: Vec<f32>,
    ratings: usize,
    friends: usize,
}

#[derive(Serialize, ToSchema)]
#[schema(examples(json!({
    "user": "u1", "ratings": [{"item": "i7", "liked": true, "at": "2026-05-01T12:00:00Z"}], "next": null
})))]
pub struct StoredRatings<'a> {
    user: &'a str,
    ratings: Vec<StoredRating<'a>>,
    /// The `cursor` of the next page, or null on the last.
    next: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct StoredRating<'a> {
    item: &'a str,
    /// Null: seen, no opinion.
    liked: Option<bool>,
    at: DateTime<Utc>,
}

#[derive(Serialize, ToSchema)]
#[schema(examples(json!({"user": "u1", "friends": ["u2", "u3"], "next": null})))]
pub struct Friends<'a> {
    user: &'a str,
    friends: Vec<&'a str>,
    /// The `cursor` of the next page, or null on the last.
    next: Option<String>,
}

impl View {
    pub fn predict<'a>(&self, user: &'a str, item: &'a str) -> Prediction<'a> {
        self.prediction(&self.taste(user), user, item)
    }

    /// Neighbouring pairs of one user share the work of folding them in.
    pub fn predict_all<'a>(&self, pairs: &'a [(Id, Id)]) -> Vec<Prediction<'a>> {
        let runs = pairs.chunk_by(|a, b| a.0 == b.0).flat_map(|run| {
            let taste = self.taste(&run[0].0.0);
            run.iter().map(move |(Id(user), Id(item))| self.prediction(&taste, user, item))
        });
        runs.collect()
    }

    fn taste(&self, user: &str) -> Taste<'_, Live> {
        self.model.taste(self.live(), self.person(user))
    }

    fn prediction<'a>(&self, taste: &Taste<Live>, user: &'a str, item: &'a str) -> Prediction<'a> {
        let probability = taste.probability(self.item(item));
        Prediction { user, item, probability, basis: taste.basis() }
    }

    pub fn profile<'a>(&self, name: &'a str) -> Option<Profile<'a>> {
        let user = self.live.user(name)?;
        let taste = self.model.taste(self.live(), Person::User(user));
        Some(Profile {
            user: name,
            cluster: taste.cluster(),
            membership: taste.membership(),
            ratings: self.live.ratings(user).len(),
            friends: self.live.friends(user).len(),
        })
    }

    pub fn stored_ratings<'a>(
        &'a self,
        name: &'a str,
        cursor: &Cursor,
        limit: usize,
    ) -> StoredRatings<'a> {
        let stored = &self.live.ratings;
        let (ratings, times) = self
            .live
            .user(name)
            .map(|user| (stored.of(user), stored.times(user)))
            .unwrap_or_default();
        let (range, next) = page(ratings, |rating| rating.item().0, cursor, limit);
        let ratings = range.filter_map(|position| {
            Some(StoredRating {
                item: self.live.item_name(ratings[position].item())?,
                liked: ratings[position].opinion().liked(),
                at: DateTime::from_timestamp_micros(times[position])?,
            })
        });
        StoredRatings { user: name, ratings: ratings.collect(), next }
    }

    pub fn friends<'a>(&'a self, name: &'a str, cursor: &Cursor, limit: usize) -> Friends<'a> {
        let friends = self.live.user(name).map(|user| self.live.friends(user)).unwrap_or_default();
        let (range, next) = page(friends, |friend| friend.0, cursor, limit);
        let friends = friends[range].iter().filter_map(|&friend| self.live.user_name(friend));
        Friends { user: name, friends: friends.collect(), next }
    }
}

/// A row is in the order of its numbers, so the cursor needs only the last one shown.
fn page<T>(
    row: &[T],
    number: impl Fn(&T) -> u32,
    cursor: &Cursor,
    limit: usize,
) -> (std::ops::Range<usize>, Option<String>) {
    let start = row.partition_point(|entry| Some(number(entry)) <= cursor.last());
    let end = row.len().min(start + limit);
    (start..end, (end < row.len()).then(|| Cursor::default().and([number(&row[end - 1])])))
}
