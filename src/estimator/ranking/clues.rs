//! What a person's ratings, friends and clusters say about each item.

use super::ledger::{Ledger, Sums};
use super::link::Rival;
use super::recipe::{
    CIRCLES, CLUSTER, FEATURES, FRIENDS, HEAD, NEIGHBOURS, POPULAR, Recipe, SIGNALS,
};
use super::walks::{discount, interest, telling};
use crate::estimator::auto::{Blend, traits};
use crate::estimator::lanes::{LANES, Lanes, flat, larger, ln};
use crate::estimator::rows::spread;
use crate::estimator::stages::likelihood::{NOTHING, PerCluster};
use crate::estimator::{Data, Item, Rating, Taste};

/// Items that the network orders.
const SHORTLIST: usize = 96;
/// A person's own ratings whose related items are read.
const SOURCES: usize = 256;
/// A person's ratings that are kept off the shortlist. Any others are taken off the list later.
const EXCLUDED: usize = 8192;
/// The membership from which a cluster's favourites are candidates.
const LEAST_MEMBERSHIP: f32 = 0.05;
/// The share of the head's best score from which an item of the head is a candidate.
const LEAST_HEAD_SCORE: f32 = 0.2;

pub struct Clues {
    ledger: Ledger,
    /// The scores of the head's items.
    head: Vec<Lanes>,
    /// What makes each signal add up to 1 over all items.
    scales: [f32; SIGNALS],
    /// The membership over each cluster's share of all ratings.
    reach: PerCluster,
    /// The largest of them, or 1 if that is more.
    greatest_lift: f32,
    traits: Lanes,
}

/// Reads the signals that the recipe uses. The items of `excluded` are not candidates.
#[cfg_attr(not(debug_assertions), multiversion::multiversion(targets = "simd"))]
pub fn gather<D: Data>(
    taste: &Taste<D>,
    recipe: &Recipe,
    excluded: &[Rating],
    rising: &[Item],
) -> Clues {
    let model = taste.model;
    let excluded = spread(excluded, EXCLUDED).map(|rating| model.slots.slot(rating.item()));
    let ledger = Ledger::open(taste.data.items().max(model.slots.len()), excluded);
    let mut clues = Clues {
        ledger,
        head: Vec::new(),
        scales: [0.0; SIGNALS],
        reach: NOTHING,
        greatest_lift: 1.0,
        traits: Lanes::ZERO,
    };
    if taste.follows_paper() {
        clues.add_favourites(taste, taste.cluster, 1.0);
        return clues;
    }
    clues.add_clusters(taste, rising);
    if recipe.uses(NEIGHBOURS) || recipe.uses(HEAD) || !model.traits.is_empty() {
        let opinions = taste.opinions();
        clues.traits = traits::of_user(&model.traits, &opinions);
        if recipe.uses(NEIGHBOURS) {
            clues.add_neighbours(taste, &opinions);
        }
        if recipe.uses(HEAD) {
            clues.add_head(taste, &opinions);
        }
    }
    if recipe.uses(FRIENDS) {
        clues.add_friends(taste);
    }
    if recipe.uses(CIRCLES) {
        clues.add_circles(taste);
    }
    let mut totals = [1e-20; 3];
    for (_, sums) in clues.ledger.candidates() {
        totals = [totals[0] + sums.neighbours, totals[1] + sums.friends, totals[2] + sums.circles];
    }
    [clues.scales[NEIGHBOURS], clues.scales[FRIENDS], clues.scales[CIRCLES]] =
        totals.map(f32::recip);
    clues
}

impl Clues {
    #[inline(always)]
    fn add_favourites<D: Data>(&mut self, taste: &Taste<D>, cluster: usize, share: f32) {
        let links = taste.model.ranker.favourites.row(cluster).iter();
        self.ledger.post(links.map(|link| (link.slot(), link.weight())), |sums, weight| {
            sums.favourite += share * weight
        });
    }

    #[inline(always)]
    fn add_clusters<D: Data>(&mut self, taste: &Taste<D>, rising: &[Item]) {
        let model = taste.model;
        let clusters = model.clusters.as_ref().map_or(0, |clusters| clusters.count());
        for (cluster, &share) in flat(&taste.membership)[..clusters].iter().enumerate() {
            if cluster == taste.cluster || share > LEAST_MEMBERSHIP {
                self.add_favourites(taste, cluster, share);
            }
        }
        let volumes = model.clusters.iter().flat_map(|clusters| &clusters.volumes);
        for ((reach, &shares), &volumes) in
            self.reach.iter_mut().zip(&taste.membership).zip(volumes)
        {
            *reach = shares / (volumes + 1e-5);
            self.greatest_lift = larger(reach.largest(), self.greatest_lift);
        }
        let likes = |item: &Item| taste.data.tally(*item).likes as f32;
        let scale = 1.0 / (larger(model.ranker.likes, rising.iter().map(likes).sum()) + 1.0);
        (self.scales[POPULAR], self.scales[CLUSTER]) = (scale, 1.0);
        let rising = rising.iter().map(|item| (model.slots.slot(*item), likes(item) * scale));
        self.ledger.post(rising, |sums, share| sums.favourite = larger(share, sums.favourite));
    }

    #[inline(always)]
    fn add_neighbours<D: Data>(&mut self, taste: &Taste<D>, opinions: &[Rating]) {
        for &rating in spread(opinions, SOURCES) {
            let links = taste.model.ranker.related.neighbours.row(rating.item().index()).iter();
            self.ledger.post(links.map(|link| (link.slot(), link.weight())), |sums, weight| {
                sums.neighbours += weight * interest(rating);
                sums.sources += 1.0;
            });
        }
    }

    #[inline(always)]
    fn add_head<D: Data>(&mut self, taste: &Taste<D>, opinions: &[Rating]) {
        self.head = taste.model.ranker.related.head.scores(opinions, SOURCES);
        let (mut peak, mut total) = (Lanes::ZERO, Lanes::splat(1e-20));
        for &scores in &self.head {
            peak = peak.max(scores);
            total += scores.max(Lanes::ZERO);
        }
        self.scales[HEAD] = 1.0 / total.sum();
        let (floor, mut count) = (peak.largest() * LEAST_HEAD_SCORE, 0);
        let mut strong = vec![0; flat(&self.head).len()];
        for (slot, &score) in (0_u16..).zip(flat(&self.head)) {
            strong[count] = slot;
            count += usize::from(score > floor);
        }
        self.ledger.post(strong[..count].iter().map(|&slot| (slot.into(), ())), |_, ()| {});
    }

    #[inline(always)]
    fn add_friends<D: Data>(&mut self, taste: &Taste<D>) {
        let mut entries = Vec::new();
        for &friend in taste.consulted() {
            let ratings = telling(taste.data, friend);
            entries.clear();
            entries.extend(
                ratings.iter().map(|&rating| (taste.model.slots.slot(rating.item()), rating)),
            );
            let voice = discount(ratings.len());
            // A close friend rates what the person rates or, failing that, has few other friends.
            let closeness = if taste.opinion_count() == 0 {
                discount(taste.data.friends(friend).len())
            } else {
                (entries.iter().filter(|entry| self.ledger.is_excluded(entry.0)).count() as f32
                    + 0.1)
                    * voice
            };
            self.ledger.post(entries.iter().copied(), |sums, rating| {
                sums.friends += voice * interest(rating);
                sums.close_friends += voice * interest(rating) * closeness;
                sums.friends_liking += f32::from(u8::from(rating.is_like()));
            });
        }
    }

    #[inline(always)]
    fn add_circles<D: Data>(&mut self, taste: &Taste<D>) {
        for friend in taste.consulted() {
            let links = taste.model.ranker.related.circles.row(friend.index()).iter();
            self.ledger.post(links.map(|link| (link.slot(), link.weight())), |sums, weight| {
                sums.circles += weight;
                sums.hubs += 1.0;
            });
        }
    }

    #[inline(always)]
    fn head(&self, slot: usize) -> f32 {
        flat(&self.head).get(slot).copied().unwrap_or(0.0)
    }

    /// The signals as far as the ledger has them, which is only roughly for the clusters'.
    #[inline(always)]
    fn recorded(&self, sums: &Sums, slot: usize, likes: u32) -> [f32; SIGNALS] {
        let mut signals = [0.0; SIGNALS];
        signals[POPULAR] = likes as f32 + 0.1;
        signals[CLUSTER] = sums.favourite;
        signals[NEIGHBOURS] = sums.neighbours;
        signals[HEAD] = larger(self.head(slot), 0.0);
        signals[FRIENDS] = sums.friends;
        signals[CIRCLES] = sums.circles;
        for signal in 0..SIGNALS {
            signals[signal] *= self.scales[signal];
        }
        signals
    }

    /// How much more than others the person's clusters pick an item, and pick and like it.
    #[inline(always)]
    fn lifts<D: Data>(&self, taste: &Taste<D>, slot: usize) -> Option<(f32, f32)> {
        let clusters =
            taste.model.clusters.as_ref().filter(|_| taste.model.has_ratings_of(slot))?;
        let (mut picks, mut likes) = (Lanes::ZERO, Lanes::ZERO);
        for (cells, &reach) in clusters.cells.row(slot).iter().zip(&self.reach) {
            let share = cells.audience.get() * reach;
            picks += share;
            likes += share * cells.preferences();
        }
        Some((picks.sum(), likes.sum()))
    }

    /// The chance, by each signal, that the person's next like is of this item.
    #[inline(always)]
    pub fn signals<D: Data>(&self, taste: &Taste<D>, item: Item) -> [f32; SIGNALS] {
        let (slot, tally) = (taste.model.slots.slot(item), taste.data.tally(item));
        let mut signals = self.recorded(self.ledger.sums(slot), slot, tally.likes);
        let lifts = self.lifts(taste, slot);
        let likes = lifts.map_or(tally.likes as f32, |(_, likes)| likes * tally.total() as f32);
        signals[CLUSTER] = likes * self.scales[POPULAR];
        signals
    }

    /// A little more than each of [`Clues::signals`] can be. It reads none of the clusters' rows.
    #[inline(always)]
    pub fn ceilings<D: Data>(&self, taste: &Taste<D>, item: Item) -> [f32; SIGNALS] {
        /// An item's audience is stored roughly, so its shares may add up to more than 1.
        const MARGIN: f32 = 1.1;
        let (slot, tally) = (taste.model.slots.slot(item), taste.data.tally(item));
        let mut signals = self.recorded(self.ledger.sums(slot), slot, tally.likes);
        signals[CLUSTER] = self.greatest_lift * tally.total() as f32 * self.scales[POPULAR];
        signals.map(|signal| signal * MARGIN)
    }

    /// The slots of the candidates that have the best rough scores.
    #[inline(always)]
    pub fn shortlist<D: Data>(&self, taste: &Taste<D>, recipe: &Recipe) -> Vec<usize> {
        let mut rivals = Vec::with_capacity(self.ledger.candidates().len());
        for (slot, sums) in self.ledger.candidates() {
            let likes = taste.model.tallies.get(slot).map_or(0, |tally| tally.likes);
            rivals.push(Rival::new(slot, recipe.mix(self.recorded(sums, slot, likes))));
        }
        // Under `paper` these are one cluster's best by R̂, which no rough score may thin out.
        if !taste.follows_paper() {
            Rival::keep_best(&mut rivals, SHORTLIST);
        }
        rivals.iter().map(|rival| rival.slot()).collect()
    }

    /// What the network is told about each of these slots. Most are logs, and what is added to
    /// each is about the size at which it starts to matter.
    #[inline(always)]
    pub fn features<D: Data>(
        &self,
        taste: &Taste<D>,
        recipe: &Recipe,
        slots: &[usize],
    ) -> Vec<[f32; FEATURES]> {
        let model = taste.model;
        let friends = if recipe.uses(FRIENDS) { taste.friends.len() } else { 0 };
        let mut rows = vec![[0.0; FEATURES]; slots.len()];
        // The reads come first, so that their cache misses overlap.
        for (row, &slot) in rows.iter_mut().zip(slots) {
            let (sums, tally) = (self.ledger.sums(slot), taste.data.tally(model.slots.item(slot)));
            let (signals, head) = (self.recorded(sums, slot, tally.likes), self.head(slot));
            let (picks, likes) = self.lifts(taste, slot).unwrap_or((1.0, 0.5));
            let traits = traits::of_item(&model.traits, slot);
            let item = |blend: &Blend| blend.factors.item_mean(slot.min(model.tallies.len()));
            *row = [
                tally.likes as f32 + 1.0,
                tally.dislikes as f32 + 1.0,
                picks + 0.05,
                (likes + 1e-3) / (picks - likes + 1e-3),
                signals[NEIGHBOURS] + 3e-4,
                sums.neighbours + 3e-3,
                sums.sources + 1.0,
                signals[HEAD] + 1e-3,
                signals[FRIENDS] + 1e-3,
                sums.friends + 0.1,
                sums.friends_liking + 1.0,
                sums.close_friends + 0.01,
                signals[CIRCLES] + 1e-3,
                sums.circles + 0.01,
                sums.hubs + 1.0,
                recipe.mix(signals) + 1e-5,
                head / (head.abs() + 0.01).sqrt(),
                model.blend.as_ref().map_or(0.0, |blend| item(blend).dot(taste.factors)),
                traits.dot(self.traits) / (traits.dot(traits) + 1.0).sqrt(),
                ln(taste.opinion_count() as f32 + 1.0),
                ln(friends as f32 + 1.0),
            ];
        }
        for row in &mut rows {
            let logs = Lanes::from_fn(|feature| row[feature]).ln();
            row[..LANES].copy_from_slice(&logs.0);
        }
        rows
    }
}
