//! Live data and a model to predictions and lists, in the ids that clients use.

mod cursor;
mod items;
mod recommend;
mod rising;
mod sufficiency;
mod users;

use std::sync::Arc;

pub use self::cursor::Cursor;
pub use self::items::{Audience, PreferenceMap, SimilarItems};
pub use self::recommend::{ListOptions, Order, Recommendations, Viewer};
use self::rising::Rising;
pub use self::sufficiency::Sufficiency;
pub use self::users::{Friends, Prediction, Profile, StoredRatings};
use crate::estimator::{Item, Model, Person};
use crate::live::{Change, Live};

/// Stands for an item that is not stored: no real one has so high a number.
const UNKNOWN_ITEM: Item = Item(u32::MAX >> 2);

/// All that an answer depends on. It changes as one value, so no answer mixes two models.
#[derive(Clone, Default)]
pub struct View {
    live: Arc<Live>,
    model: Arc<Model>,
    model_id: Option<i64>,
    rising: Rising,
}

#[derive(serde::Serialize, utoipa::ToSchema)]
#[schema(examples(json!({"users": 1200, "items": 300, "ratings": 24000, "friendships": 9000})))]
pub struct Stats {
    pub users: usize,
    pub items: usize,
    /// Likes, dislikes and "seen, no opinion".
    pub ratings: usize,
    pub friendships: usize,
}

impl View {
    pub fn stats(&self) -> Stats {
        Stats {
            users: self.live.users.count(),
            items: self.live.items.count(),
            ratings: self.live.ratings.count(),
            friendships: self.live.graph.count(),
        }
    }

    pub fn live(&self) -> &Live {
        &self.live
    }

    pub fn shared_live(&self) -> Arc<Live> {
        Arc::clone(&self.live)
    }

    /// Before the first fit, one that answers from plain counts.
    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn model_id(&self) -> Option<i64> {
        self.model_id
    }

    pub fn set_live(&mut self, live: Live) {
        self.live = Arc::new(live);
        self.rising = Rising::of(&self.live, &self.model);
    }

    pub fn set_model(&mut self, id: i64, model: Model) {
        (self.model_id, self.model) = (Some(id), Arc::new(model));
        self.rising = Rising::of(&self.live, &self.model);
    }

    pub fn apply(&mut self, change: Change) {
        let rated = change.rated.iter().map(|row| row.rating.item());
        let touched = rated.chain(change.unrated.iter().map(|row| row.1)).collect();
        Arc::make_mut(&mut self.live).apply(change);
        self.rising.update(touched, &self.live, &self.model);
    }

    fn person(&self, user: &str) -> Person<'static> {
        self.live.user(user).map_or(Person::Visitor { ratings: &[], friends: &[] }, Person::User)
    }

    fn item(&self, item: &str) -> Item {
        self.live.item(item).unwrap_or(UNKNOWN_ITEM)
    }
}
