//! Whether there are enough ratings, and whose would help most.

use serde::Serialize;
use utoipa::ToSchema;

use super::View;
use crate::theory;

#[derive(Serialize, ToSchema)]
#[schema(as = SufficiencyReport)]
pub struct Sufficiency<'a> {
    model: i64,
    #[serde(flatten)]
    survey: theory::Sufficiency,
    /// The users whose ratings would help most, first to last.
    doubtful_users: Vec<DoubtfulUser<'a>>,
    /// The items for which ratings would help most, first to last.
    doubtful_items: Vec<DoubtfulItem<'a>>,
}

#[derive(Serialize, ToSchema)]
struct DoubtfulUser<'a> {
    user: &'a str,
    /// The probability of their likeliest cluster.
    certainty: f32,
}

#[derive(Serialize, ToSchema)]
struct DoubtfulItem<'a> {
    item: &'a str,
    /// The probability of its likeliest level, averaged over the clusters.
    certainty: f32,
}

impl View {
    /// `None` before the first fit.
    pub fn sufficiency(&self) -> Option<Sufficiency<'_>> {
        let (model, live) = (self.model_id?, self.live());
        let survey = theory::sufficiency(
            &self.model,
            live,
            |user| live.user_name(user).is_some(),
            |item| live.item_name(item).is_some(),
        );
        let user =
            |&(user, certainty)| Some(DoubtfulUser { user: live.user_name(user)?, certainty });
        let item =
            |&(item, certainty)| Some(DoubtfulItem { item: live.item_name(item)?, certainty });
        Some(Sufficiency {
            model,
            doubtful_users: survey.doubtful_users.iter().filter_map(user).collect(),
            doubtful_items: survey.doubtful_items.iter().filter_map(item).collect(),
            survey,
        })
    }
}
