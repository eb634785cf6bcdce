//! Items that are like a given one.

use super::Scored;
use crate::estimator::lanes::{Lanes, larger};
use crate::estimator::{Data, Item, Model};

impl Model {
    /// The best `limit` allowed items other than this one. Those that its raters like come first,
    /// with scores above 0. The rest follow, by how alike the clusters treat them.
    pub fn similar(
        &self,
        data: &impl Data,
        item: Item,
        limit: usize,
        allow: impl Fn(Item) -> bool,
    ) -> Vec<Scored> {
        let eligible = |other: Item| other != item && other.index() < data.items() && allow(other);
        let links = self.ranker.related.neighbours.row(self.slots.slot(item)).iter();
        let mut all: Vec<_> = links
            .map(|link| {
                let other = self.slots.item(link.slot());
                // As in a cosine, so that popular items are not like everything.
                Scored {
                    item: other,
                    score: link.weight() * (self.tally(other).likes as f32 + 1.0).powf(-0.5),
                }
            })
            .filter(|scored| eligible(scored.item))
            .collect();
        if all.len() < limit {
            let mut linked: Vec<_> = all.iter().map(|scored| scored.item).collect();
            linked.sort_unstable();
            let open = |other| eligible(other) && linked.binary_search(&other).is_err();
            all.extend(alike_to_the_clusters(self, data, item, limit - linked.len(), open));
        }
        Scored::best(all, limit)
    }
}

/// A score is minus the mean squared gap between the clusters' preferences and the audiences. An
/// item with few ratings only looks average, so it is put further off.
#[cfg_attr(not(debug_assertions), multiversion::multiversion(targets = "simd"))]
fn alike_to_the_clusters<D: Data, A: Fn(Item) -> bool>(
    model: &Model,
    data: &D,
    item: Item,
    limit: usize,
    allow: A,
) -> Vec<Scored> {
    let ceiling = |other| -0.25 / (data.tally(other).likes as f32 + 1.0);
    let score = |other| {
        let mut gap = Lanes::ZERO;
        if let Some(clusters) = &model.clusters {
            let cells = |item| clusters.cells.row(model.row(item));
            for (a, b) in cells(item).iter().zip(cells(other)) {
                let (ours, theirs) = (a.audience.get(), b.audience.get());
                let (opinion, audience) = (
                    a.preferences() - b.preferences(),
                    ours.map(f32::sqrt) - theirs.map(f32::sqrt),
                );
                gap += opinion * opinion * (ours + theirs) + audience * audience;
            }
        }
        ceiling(other) - larger(gap.sum(), 0.0)
    };
    Scored::search((0..data.items() as u32).map(Item), limit, ceiling, allow, score)
}
