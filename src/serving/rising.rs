//! The items that have gained most likes since the fit, which the model cannot know to offer.

use std::cmp::Reverse;

use crate::estimator::{Data, Item, Model};
use crate::live::Live;

const RISING: usize = 32;

/// A function of the data and the model alone, however it was reached, so replicas agree on it.
#[derive(Clone, Default)]
pub struct Rising {
    items: Vec<Item>,
    gains: Vec<u32>,
}

impl Rising {
    pub fn of(live: &Live, model: &Model) -> Self {
        Self::among((0..live.items() as u32).map(Item), live, model)
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// After the likes of `touched` have changed.
    pub fn update(&mut self, touched: Vec<Item>, live: &Live, model: &Model) {
        let fell =
            self.items.iter().zip(&self.gains).any(|(&item, &was)| gain(item, live, model) < was);
        *self = if fell && self.items.len() == RISING {
            Self::of(live, model)
        } else {
            Self::among(self.items.iter().copied().chain(touched), live, model)
        };
    }

    fn among(items: impl Iterator<Item = Item>, live: &Live, model: &Model) -> Self {
        let gains = items.map(|item| (Reverse(gain(item, live, model)), item));
        let mut gains: Vec<_> = gains.filter(|(gain, _)| gain.0 > 0).collect();
        gains.sort_unstable();
        gains.dedup();
        let (items, gains) =
            gains.into_iter().take(RISING).map(|(gain, item)| (item, gain.0)).unzip();
        Self { items, gains }
    }
}

fn gain(item: Item, live: &Live, model: &Model) -> u32 {
    live.tally(item).likes.saturating_sub(model.tally(item).likes)
}
