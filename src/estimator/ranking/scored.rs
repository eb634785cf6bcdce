//! Items with scores, and the best of them.

use crate::best::best;
use crate::estimator::Item;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scored {
    pub item: Item,
    pub score: f32,
}

impl Scored {
    /// The best `limit`, by score and then by item.
    pub(crate) fn best(all: Vec<Self>, limit: usize) -> Vec<Self> {
        best(all, limit, |scored| (scored.score, scored.item))
    }

    /// The same for the allowed ones of many items. No score may exceed its item's `ceiling`,
    /// which is cheap, and spares most of a large catalogue the other two questions.
    #[inline(always)]
    pub(crate) fn search(
        items: impl Iterator<Item = Item>,
        limit: usize,
        ceiling: impl Fn(Item) -> f32,
        allow: impl Fn(Item) -> bool,
        score: impl Fn(Item) -> f32,
    ) -> Vec<Self> {
        let (mut kept, mut bar) = (Vec::new(), f32::NEG_INFINITY);
        for item in items {
            if ceiling(item) < bar || !allow(item) {
                continue;
            }
            let score = score(item);
            if score >= bar {
                kept.push(Self { item, score });
            }
            if kept.len() / 2 > limit {
                kept = Self::best(kept, limit);
                bar = kept.last().map_or(f32::INFINITY, |worst| worst.score);
            }
        }
        Self::best(kept, limit)
    }
}
