//! Why an item scored as it did.

use super::Scored;
use super::recipe::{HEAD, NEIGHBOURS};
use crate::estimator::lanes::Lanes;
use crate::estimator::{Data, Item, Opinion, Rating, Taste};

const NAMED_LIKES: usize = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reasons {
    /// At most three of the person's own likes, the strongest reason first.
    pub because_you_liked: Vec<Item>,
    /// R̂ from the person's clusters alone.
    pub cluster_probability: Option<f32>,
}

impl<D: Data> Taste<'_, D> {
    pub fn explain(&self, item: Item) -> Reasons {
        let (model, target) = (self.model, self.model.row(item));
        let mut likes = self.opinions();
        likes.retain(|like| {
            like.is_like() && ![target, model.tallies.len()].contains(&like.item().index())
        });
        let strongest = |strength: &dyn Fn(Rating) -> f32| {
            let scored = likes.iter().map(|&like| Scored {
                item: model.slots.item(like.item().index()),
                score: strength(like),
            });
            let best = Scored::best(scored.filter(|like| like.score > 0.0).collect(), NAMED_LIKES);
            best.iter().map(|like| like.item).collect::<Vec<_>>()
        };
        let mut because_you_liked =
            strongest(&|like| self.direct_support(like.item().index(), target));
        if because_you_liked.is_empty() {
            because_you_liked = strongest(&|like| self.support_through_clusters(like, target));
        }
        Reasons {
            because_you_liked,
            cluster_probability: model.clusters.is_some().then(|| self.expected(item)),
        }
    }

    /// What a like adds to an item's signals from related items.
    fn direct_support(&self, source: usize, target: usize) -> f32 {
        let (related, recipe) = (&self.model.ranker.related, self.recipe());
        let link = related.neighbours.row(source).iter().find(|link| link.slot() == target);
        let mut signals = [0.0; _];
        signals[NEIGHBOURS] = link.map_or(0.0, |link| link.weight());
        signals[HEAD] = related.head.weight(source, target);
        recipe.mix(signals)
    }

    /// How much a like moves anyone toward the clusters that like an item, as a ratio less 1.
    fn support_through_clusters(&self, like: Rating, target: usize) -> f32 {
        let Some(clusters) = &self.model.clusters else { return 0.0 };
        let target = Rating::new(Item(target as u32), Opinion::Like);
        let mut sums = [Lanes::ZERO; 4];
        for block in 0..clusters.width() {
            let sizes = clusters.sizes_in(block);
            let (source, target) =
                (clusters.likelihood(like, block), clusters.likelihood(target, block));
            for (sum, term) in sums.iter_mut().zip([
                sizes,
                sizes * source,
                sizes * target,
                sizes * source * target,
            ]) {
                *sum += term;
            }
        }
        let [all, source, target, both] = sums.map(Lanes::sum);
        // Rounding alone must not make a reason.
        both * all / (source * target) - 1.001
    }
}
