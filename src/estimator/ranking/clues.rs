//! What a person's ratings, friends and clusters say about each item.

use std::cell::RefCell;

use multiversion::multiversion;

use super::head::interest;
use super::neighbours::Rival;
use super::recipe::{
    CIRCLE, CLUSTER, FEATURES, FRIENDS, HEAD, NEIGHBOURS, POPULAR, Recipe, SIGNALS,
};
use crate::estimator::auto::traits;
use crate::estimator::lanes::{LANES, Lanes, flat, larger};
use crate::estimator::rows::spread;
use crate::estimator::stages::likelihood::{NOTHING, PerCluster};
use crate::estimator::{Data, Item, Opinion, Rating, Taste};

/// Items that the network orders.
const SHORTLIST: usize = 96;
/// A person's own ratings whose related items are read.
const SOURCES: usize = 256;
/// A friend with more ratings than this says little by any one of them, and is passed over.
const FRIENDS_RATINGS: usize = 2048;
/// A person's ratings that are kept off the shortlist. Any others are removed from the list later.
const EXCLUDED: usize = 8192;
/// The membership from which a cluster's favourites are candidates.
const LEAST_MEMBERSHIP: f32 = 0.03;

/// Sums for one item. The first are indexed by signal, and these follow them.
type Sums = [f32; 8];
const SOURCES_AGREEING: usize = POPULAR;
const FRIENDS_RATING: usize = 6;
const KINDRED_FRIENDS: usize = 7;

/// Sums for the few items that have any. It is reused, since clearing it is cheaper than making it.
#[derive(Default)]
struct Ledger {
    /// Each slot's place in `slots` and `sums`. Place 0 is for those without one, and stays zero.
    places: Vec<u32>,
    slots: Vec<u32>,
    sums: Vec<Sums>,
    used: usize,
    /// The scores of the head's items.
    head: Vec<f32>,
}

thread_local! {
    static SPARE: RefCell<Ledger> = RefCell::default();
}

impl Ledger {
    fn open(slots: usize) -> Self {
        let mut ledger = SPARE.take();
        ledger.places.resize(slots.max(ledger.places.len()), 0);
        ledger.used = 1;
        ledger.reserve(0);
        ledger
    }

    #[inline(always)]
    fn reserve(&mut self, more: usize) {
        if self.slots.len() <= self.used + more {
            self.slots.resize(2 * (self.used + more), 0);
            self.sums.resize(self.slots.len(), Sums::default());
        }
    }

    /// Runs `add` on the sums of each entry's slot.
    #[inline(always)]
    fn post<T>(
        &mut self,
        entries: impl ExactSizeIterator<Item = (usize, T)>,
        mut add: impl FnMut(&mut Sums, T),
    ) {
        self.reserve(entries.len());
        let (places, slots, sums, mut used) =
            (&mut self.places[..], &mut self.slots[..], &mut self.sums[..], self.used);
        for (slot, entry) in entries {
            let Some(place) = places.get_mut(slot) else { continue };
            // No branch on whether the slot is new: it could not be predicted.
            let new = *place == 0;
            *place = std::hint::select_unpredictable(new, used as u32, *place);
            slots[used] = slot as u32;
            used += usize::from(new);
            add(&mut sums[*place as usize], entry);
        }
        self.used = used;
    }

    #[inline(always)]
    fn place(&self, slot: usize) -> usize {
        self.places.get(slot).map_or(0, |&place| place as usize)
    }
}

pub struct Clues {
    ledger: Ledger,
    /// The places below this one are of items that the person has rated.
    unrated: usize,
    /// What makes each signal add up to 1 over all items.
    scales: [f32; SIGNALS],
    /// The membership over each cluster's share of all ratings.
    reach: PerCluster,
    traits: Lanes,
    circle_traits: Lanes,
}

impl Drop for Clues {
    fn drop(&mut self) {
        let mut ledger = std::mem::take(&mut self.ledger);
        ledger.slots[1..ledger.used].iter().for_each(|&slot| ledger.places[slot as usize] = 0);
        ledger.sums[..ledger.used].fill(Sums::default());
        ledger.head.clear();
        SPARE.set(ledger);
    }
}

#[multiversion(targets = "simd")]
fn gather<D: Data>(taste: &Taste<D>, recipe: &Recipe, rising: &[Item]) -> Clues {
    let (model, data) = (taste.model, taste.data);
    let mut ledger = Ledger::open(data.items().max(model.slots.len()));
    ledger.post(
        spread(taste.ratings, EXCLUDED).map(|r| (model.slots.slot(r.item()), ())),
        |_, ()| {},
    );
    let (scales, traits) = ([0.0; SIGNALS], Lanes::ZERO);
    let mut clues = Clues {
        unrated: ledger.used,
        ledger,
        scales,
        reach: NOTHING,
        traits,
        circle_traits: traits,
    };
    clues.add_favourites(taste, rising);
    if !taste.follows_paper() {
        let opinions = taste.opinions();
        clues.traits = traits::of_user(&model.traits, &opinions);
        clues.add_related(taste, recipe, &opinions);
        if recipe.uses(FRIENDS) {
            clues.add_friends(taste);
        }
    }
    clues
}

impl Clues {
    pub fn gather<D: Data>(taste: &Taste<D>, recipe: &Recipe, rising: &[Item]) -> Self {
        gather(taste, recipe, rising)
    }

    #[inline(always)]
    fn add_favourites<D: Data>(&mut self, taste: &Taste<D>, rising: &[Item]) {
        let model = taste.model;
        for (cluster, &share) in flat(&taste.membership).iter().enumerate() {
            if cluster == taste.cluster || share > LEAST_MEMBERSHIP && !taste.follows_paper() {
                let links = model
                    .ranker
                    .favourites
                    .row(cluster)
                    .iter()
                    .map(|link| (link.slot(), link.weight()));
                self.ledger.post(links, |sums, weight| sums[CLUSTER] += share * weight);
            }
        }
        let volumes = model.clusters.iter().flat_map(|clusters| &clusters.volumes);
        for ((reach, &shares), &volumes) in
            self.reach.iter_mut().zip(&taste.membership).zip(volumes)
        {
            *reach = shares / (volumes + 1e-5);
        }
        let likes = |item: &Item| taste.data.tally(*item).likes as f32;
        let scale = 1.0 / (larger(model.ranker.likes, rising.iter().map(likes).sum()) + 1.0);
        (self.scales[POPULAR], self.scales[CLUSTER]) = (scale, 1.0);
        if !taste.follows_paper() {
            let rising = rising.iter().map(|item| (model.slots.slot(*item), likes(item) * scale));
            self.ledger.post(rising, |sums, share| sums[CLUSTER] = larger(share, sums[CLUSTER]));
        }
    }

    #[inline(always)]
    fn add_related<D: Data>(&mut self, taste: &Taste<D>, recipe: &Recipe, opinions: &[Rating]) {
        let related = &taste.model.ranker.related;
        if recipe.uses(NEIGHBOURS) {
            let mut total = 0.0;
            for &rating in spread(opinions, SOURCES) {
                let links = related.neighbours.row(rating.item().index()).iter();
                self.ledger.post(
                    links.map(|link| (link.slot(), link.weight() * interest(rating))),
                    |sums, weight| {
                        sums[NEIGHBOURS] += weight;
                        sums[SOURCES_AGREEING] += 1.0;
                    },
                );
            }
            for sums in &self.ledger.sums[self.unrated..self.ledger.used] {
                total += sums[NEIGHBOURS];
            }
            self.scales[NEIGHBOURS] = inverse(total);
        }
        let in_head =
            &opinions[..opinions.partition_point(|r| r.item().index() < related.head.len())];
        if recipe.uses(HEAD) && !in_head.is_empty() {
            let mut head = std::mem::take(&mut self.ledger.head);
            head.resize(related.head.len().next_multiple_of(LANES), 0.0);
            for &rating in spread(in_head, SOURCES) {
                related.head.add(rating, &mut head);
            }
            for rating in in_head {
                head[rating.item().index()] = 0.0;
            }
            let (mut peak, mut total) = (Lanes::ZERO, Lanes::ZERO);
            for &scores in head.as_chunks().0 {
                peak = peak.max(Lanes(scores));
                total += Lanes(scores).max(Lanes::ZERO);
            }
            let floor = peak.largest() * 0.2;
            let strong: Vec<_> = (0..related.head.len())
                .filter(|&slot| head[slot] > floor)
                .map(|slot| (slot, ()))
                .collect();
            self.ledger.post(strong.into_iter(), |_, ()| {});
            (self.ledger.head, self.scales[HEAD]) = (head, inverse(total.sum()));
        }
    }

    #[inline(always)]
    fn add_friends<D: Data>(&mut self, taste: &Taste<D>) {
        let (model, mut total, mut slots) = (taste.model, 0.0, Vec::new());
        let (fp, fd) = (0.5, 0.0);
        for &friend in &taste.circle().friends {
            let ratings = taste.data.ratings(friend);
            if ratings.len() > FRIENDS_RATINGS {
                continue;
            }
            slots.clear();
            slots.extend(ratings.iter().map(|r| (model.slots.slot(r.item()), r.opinion())));
            let shared = slots
                .iter()
                .filter(|entry| self.ledger.place(entry.0).wrapping_sub(1) < self.unrated - 1)
                .count();
            let weight = (ratings.len() as f32 + 5.0).powf(-fp)
                * (taste.data.friends(friend).len() as f32 + 5.0).powf(-fd);
            let kinship = (shared as f32 + 0.1) / (ratings.len() as f32 + 5.0).sqrt();
            self.ledger.post(slots.iter().copied(), |sums, opinion| {
                let weight = weight * [0.4, 1.0, 0.4][opinion as usize];
                sums[FRIENDS] += weight;
                sums[FRIENDS_RATING] += f32::from(u8::from(opinion == Opinion::Like));
                sums[KINDRED_FRIENDS] += weight * kinship;
                total += weight;
            });
            let mut sum = Lanes::ZERO;
            if taste.ratings.is_empty() {
                for entry in &slots {
                    sum += traits::of_item(&model.traits, entry.0);
                }
            }
            self.circle_traits +=
                sum / (slots.len() as f32 + 3.0) / (taste.circle().friends.len() as f32 + 1.0);
        }
        self.scales[FRIENDS] = inverse(total);
    }

    /// The signals as far as the ledger has them, which is only roughly for the clusters'.
    #[inline(always)]
    fn recorded(&self, sums: &Sums, slot: usize, likes: u32) -> [f32; SIGNALS] {
        let mut signals: [f32; SIGNALS] = std::array::from_fn(|signal| sums[signal]);
        signals[POPULAR] = likes as f32 + 0.1;
        signals[HEAD] = larger(self.ledger.head.get(slot).copied().unwrap_or(0.0), 0.0);
        std::array::from_fn(|signal| signals[signal] * self.scales[signal])
    }

    /// How much more than others the person's clusters pick an item, and pick and like it.
    #[inline(always)]
    fn lifts<D: Data>(&self, taste: &Taste<D>, slot: usize) -> Option<(f32, f32)> {
        let clusters =
            taste.model.clusters.as_ref().filter(|_| slot < taste.model.tallies.len())?;
        let (mut picks, mut likes) = (Lanes::ZERO, Lanes::ZERO);
        for (cells, &reach) in clusters.cells.row(slot).iter().zip(&self.reach) {
            let share = cells.audience.get() * reach;
            picks += share;
            likes += share * cells.preferences();
        }
        Some((picks.sum(), likes.sum()))
    }

    /// The chance by each signal that the person's next like is of this item.
    #[inline(always)]
    pub fn signals<D: Data>(&self, taste: &Taste<D>, item: Item) -> [f32; SIGNALS] {
        let (slot, tally) = (taste.model.slots.slot(item), taste.data.tally(item));
        let mut signals =
            self.recorded(&self.ledger.sums[self.ledger.place(slot)], slot, tally.likes);
        let likes = self
            .lifts(taste, slot)
            .map_or(tally.likes as f32, |lifts| lifts.1 * tally.total() as f32);
        signals[CLUSTER] = likes * self.scales[POPULAR];
        signals
    }

    /// The slots of the unrated candidates that have the best rough scores.
    #[inline(always)]
    pub fn shortlist<D: Data>(&self, taste: &Taste<D>, recipe: &Recipe) -> Vec<usize> {
        let places = self.unrated..self.ledger.used;
        let mut rivals = Vec::with_capacity(places.len());
        for (&slot, sums) in self.ledger.slots[places.clone()].iter().zip(&self.ledger.sums[places])
        {
            let likes = taste.model.tallies.get(slot as usize).map_or(0, |tally| tally.likes);
            rivals.push(Rival::new(
                slot as usize,
                recipe.mix(self.recorded(sums, slot as usize, likes)),
            ));
        }
        // Under `paper` these are one cluster's favourites, which no rough score may thin out.
        if !taste.follows_paper() {
            Rival::keep_best(&mut rivals, SHORTLIST);
        }
        rivals.iter().map(|rival| rival.slot()).collect()
    }

    /// What the network is told about each of these slots.
    #[inline(always)]
    pub fn features<D: Data>(
        &self,
        taste: &Taste<D>,
        recipe: &Recipe,
        slots: &[usize],
    ) -> Vec<[f32; FEATURES]> {
        let model = taste.model;
        let mut rows = Vec::with_capacity(slots.len());
        for &slot in slots {
            let (item, sums) = (model.slots.item(slot), &self.ledger.sums[self.ledger.place(slot)]);
            let tally = taste.data.tally(item);
            let signals = self.recorded(sums, slot, tally.likes);
            let (picks, likes) = self.lifts(taste, slot).unwrap_or((1.0, 0.5));
            let head = self.ledger.head.get(slot).copied().unwrap_or(0.0);
            let logs = Lanes([
                tally.likes as f32 + 1.0,
                tally.dislikes as f32 + 1.0,
                picks + 0.05,
                (likes + 1e-3) / (picks - likes + 1e-3),
                signals[NEIGHBOURS] + 3e-4,
                sums[NEIGHBOURS] + 3e-3,
                sums[SOURCES_AGREEING] + 1.0,
                signals[HEAD] + 1e-3,
                signals[FRIENDS] + 1e-3,
                sums[FRIENDS] + 0.1,
                sums[FRIENDS_RATING] + 1.0,
                sums[KINDRED_FRIENDS] + 0.01,
                signals[CIRCLE] + 3e-4,
                recipe.mix(signals) + 1e-5,
                taste.ratings.len() as f32 + 1.0,
                if recipe.uses(FRIENDS) { taste.friends.len() as f32 + 1.0 } else { 1.0 },
            ])
            .ln();
            let traits = traits::of_item(&model.traits, slot);
            let liking = model
                .blend
                .as_ref()
                .map_or(0.0, |blend| blend.factors.item_mean(model.row(item)).dot(taste.factors));
            let mut row = [0.0; FEATURES];
            row[..LANES].copy_from_slice(&logs.0);
            row[LANES..].copy_from_slice(&[
                head / (head.abs() + 0.01).sqrt(),
                liking,
                traits.dot(self.traits) / (traits.dot(traits) + 1.0).sqrt(),
                traits.dot(self.circle_traits) / (traits.dot(traits) + 1.0).sqrt(),
            ]);
            rows.push(row);
        }
        rows
    }
}

#[inline(always)]
fn inverse(total: f32) -> f32 {
    if total > 1e-20 { 1.0 / total } else { 0.0 }
}
