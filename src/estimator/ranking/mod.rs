//! Lists. R̂ says whether a person would like an item if they met it; a list also needs whether
//! they would pick it.
//!
//! Cheap *signals* give every item a rough score and pick a shortlist, which a learnt network then
//! orders. The shortlist depends on neither filter nor limit, and scores above everything else.

mod clues;
mod explain;
mod head;
mod ledger;
mod link;
mod recipe;
mod scored;
mod similar;
mod walks;

use serde::{Deserialize, Serialize};

use self::clues::{Clues, gather};
pub use self::explain::Reasons;
use self::head::Head;
use self::link::{Link, Rival};
use self::recipe::{CIRCLES, HEAD};
pub(super) use self::recipe::{Case, Recipe, Recipes};
pub use self::scored::Scored;
use super::clusters::Clusters;
use super::lanes::{LANES, Lanes, exp, larger, ln};
use super::rows::Rows;
use super::{Data, Dataset, Item, Method, Tally, Taste};

/// Items that are kept for each cluster, as candidates for its members.
const FAVOURITES: usize = 128;
/// A candidate with less than this share of the likeliest one's R̂ is marked down.
const LIKELY_ENOUGH: f32 = 0.5;
/// Under `paper`, what the log of a cluster's ratings of an item adds to R̂, to break ties.
const TIE_BREAK: f32 = 1e-4;

/// What a model holds for making lists.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Ranker {
    /// All likes at the fit.
    likes: f32,
    /// For each cluster, the items that it likes most, weighted by their share of its likes.
    favourites: Rows<Link>,
    pub related: Related,
    recipes: Recipes,
}

/// What an item that someone rated, or a friend that they have, says about other items.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Related {
    /// By slot.
    neighbours: Rows<Link>,
    head: Head,
    /// By user.
    circles: Rows<Link>,
}

impl Related {
    /// The tables that these recipes read, and in any case the neighbours, for similar items.
    pub fn find(data: &Dataset, recipes: &Recipes) -> Self {
        let head = || if recipes.uses(HEAD) { Head::fit(data) } else { Head::default() };
        let circles = || if recipes.uses(CIRCLES) { walks::circles(data) } else { Rows::default() };
        let (head, (circles, neighbours)) =
            rayon::join(head, || (circles(), walks::neighbours(data)));
        Self { neighbours, head, circles }
    }

    /// The same, with each user's row taken from where `source` says.
    pub fn with_users(&self, users: usize, source: impl Fn(usize) -> Option<usize> + Sync) -> Self {
        Self {
            neighbours: self.neighbours.clone(),
            head: self.head.clone(),
            circles: self.circles.picked(users, source),
        }
    }
}

impl Ranker {
    pub fn new(data: &Dataset, clusters: &Clusters, related: Related) -> Self {
        let likes = data.tallies().iter().map(|tally| f64::from(tally.likes)).sum::<f64>() as f32;
        let favourites = Rows::build(clusters.count(), |cluster, out| {
            let (block, lane) = (cluster / LANES, cluster % LANES);
            let rival = |(slot, &tally): (usize, &Tally)| {
                let cells = clusters.cells.at(slot, block);
                let (preference, audience) =
                    (cells.preferences()[lane], cells.audience.get()[lane]);
                let raters = audience * tally.total() as f32;
                Rival::new(
                    slot,
                    match clusters.volumes.get(block) {
                        Some(volumes) => preference * raters / volumes[lane] / (likes + 1.0),
                        None => papers_score(preference, raters),
                    },
                )
            };
            let mut rivals =
                data.tallies().iter().take(Link::SLOTS).enumerate().map(rival).collect();
            Rival::keep_best(&mut rivals, FAVOURITES);
            rivals.sort_unstable();
            out.extend(rivals.iter().map(|rival| Link::new(rival.slot(), rival.score())));
        });
        Self { likes, favourites, related, recipes: Recipes::default() }
    }

    pub fn recipes(&self) -> &Recipes {
        &self.recipes
    }

    /// Takes up these recipes, and lets go of the tables that they do not read.
    pub fn follow(&mut self, recipes: Recipes) {
        self.recipes = recipes;
        if !self.recipes.uses(CIRCLES) {
            self.related.circles = Rows::default();
        }
        if !self.recipes.uses(HEAD) {
            self.related.head = Head::default();
        }
    }

    pub fn is_valid(&self, items: usize, slots: usize) -> bool {
        let tables = [&self.favourites, &self.related.neighbours, &self.related.circles];
        let mut links = tables.into_iter().flat_map(Rows::values);
        links.all(|link| link.slot() < slots)
            && self.related.head.is_valid(items)
            && self.recipes.is_valid()
    }
}

#[inline(always)]
fn papers_score(preference: f32, raters: f32) -> f32 {
    preference + TIE_BREAK * ln(1.0 + raters)
}

/// One person's order of all items.
pub struct Ranking<'a, D> {
    taste: &'a Taste<'a, D>,
    clues: Clues,
    /// Their scores are positive, and those of all other items negative.
    shortlist: Vec<Scored>,
}

impl<D: Data> Taste<'_, D> {
    /// `rising` are a few items that have gained most likes since the fit. They are candidates too.
    pub fn ranking(&self, rising: &[Item]) -> Ranking<'_, D> {
        let clues = gather(self, self.recipe(), self.ratings, rising);
        Ranking { taste: self, shortlist: shortlist(self, &clues), clues }
    }

    fn recipe(&self) -> &Recipe {
        self.model.ranker.recipes.of(self.basis())
    }

    fn follows_paper(&self) -> bool {
        self.model.summary.method == Method::Paper
    }

    #[inline(always)]
    fn papers_score(&self, item: Item) -> f32 {
        let cells = self
            .model
            .clusters
            .as_ref()
            .map(|c| c.cells.at(self.model.row(item), self.cluster / LANES));
        let audience =
            cells.map_or(Lanes::ZERO, |cells| cells.audience.get())[self.cluster % LANES];
        papers_score(self.expected(item), audience * self.model.tally(item).total() as f32)
    }
}

#[cfg_attr(not(debug_assertions), multiversion::multiversion(targets = "simd"))]
fn shortlist<D: Data>(taste: &Taste<D>, clues: &Clues) -> Vec<Scored> {
    let (model, recipe) = (taste.model, taste.recipe());
    let slots = clues.shortlist(taste, recipe);
    let mut scored: Vec<_> =
        slots.iter().map(|&slot| Scored { item: model.slots.item(slot), score: 0.0 }).collect();
    let Some(network) = &recipe.network else {
        for scored in &mut scored {
            scored.score = plain_score(taste, clues, recipe, scored.item);
        }
        return scored;
    };
    let (mut known, mut new) = (Vec::with_capacity(slots.len()), Vec::new());
    for ((scored, features), slot) in
        scored.into_iter().zip(clues.features(taste, recipe, &slots)).zip(slots)
    {
        let group = if model.has_ratings_of(slot) { &mut known } else { &mut new };
        group.push(Scored { score: network.output(&features), ..scored });
    }
    if !new.is_empty() {
        score_new_items(taste, clues, &known, &mut new);
    }
    mark_down_likely_dislikes(taste, &mut known);
    known.append(&mut new);
    known
}

/// Turns the network's outputs into scores of at most 1. A network that had little to learn from
/// must not put a likely dislike on top.
#[inline(always)]
fn mark_down_likely_dislikes<D: Data>(taste: &Taste<D>, known: &mut [Scored]) {
    let (mut peak, mut likeliest, mut chances) = (f32::MIN, 0.0, Vec::with_capacity(known.len()));
    for scored in &*known {
        let chance = taste.expected(scored.item);
        (peak, likeliest) = (larger(scored.score, peak), larger(chance, likeliest));
        chances.push(chance);
    }
    for (scored, chance) in known.iter_mut().zip(chances) {
        let mark = (chance / (LIKELY_ENOUGH * likeliest)).min(1.0).powi(2);
        scored.score = exp(scored.score - peak) * mark;
    }
}

/// The network has met no item that is newer than the fit, and most signals know none. So one is
/// held against the best of all candidates, by its plain score or else by its likes.
fn score_new_items<D: Data>(taste: &Taste<D>, clues: &Clues, known: &[Scored], new: &mut [Scored]) {
    let plain = |scored: &Scored| plain_score(taste, clues, taste.recipe(), scored.item);
    let likes = |scored: &Scored| taste.data.tally(scored.item).likes as f32 + 0.1;
    let all = known.iter().chain(&*new);
    let plain_peak = all.clone().map(plain).fold(0.0, larger);
    let most_likes = all.map(likes).fold(0.0, larger);
    for scored in new {
        let by_likes = likes(scored) / most_likes * taste.expected(scored.item);
        scored.score = larger(plain(scored) / plain_peak, by_likes);
    }
}

/// A positive score that needs no network.
#[inline(always)]
fn plain_score<D: Data>(taste: &Taste<D>, clues: &Clues, recipe: &Recipe, item: Item) -> f32 {
    let score = if taste.follows_paper() {
        taste.papers_score(item)
    } else {
        recipe.mix(clues.signals(taste, item))
    };
    larger(score, 1e-20).min(1e20)
}

/// For an item that is not on the shortlist: the order of the plain scores, below zero.
#[inline(always)]
fn below_zero(plain: f32) -> f32 {
    -ln(1.0 + 2.0 / plain.min(2.0))
}

#[cfg_attr(not(debug_assertions), multiversion::multiversion(targets = "simd"))]
fn best_of_the_rest<D: Data, I: Iterator<Item = Item>, A: Fn(Item) -> bool>(
    taste: &Taste<D>,
    clues: &Clues,
    items: I,
    limit: usize,
    allow: A,
) -> Vec<Scored> {
    let (recipe, bounded) = (taste.recipe(), !taste.follows_paper());
    let ceiling =
        |item| if bounded { below_zero(recipe.mix(clues.ceilings(taste, item))) } else { 0.0 };
    let score = |item| below_zero(plain_score(taste, clues, recipe, item));
    Scored::search(items, limit, ceiling, allow, score)
}

impl<D: Data> Ranking<'_, D> {
    /// Finite for any item. Only the order of one person's scores has a meaning.
    pub fn score(&self, item: Item) -> f32 {
        let plain = || plain_score(self.taste, &self.clues, self.taste.recipe(), item);
        let shortlisted = self.shortlist.iter().find(|scored| scored.item == item);
        shortlisted.map_or_else(|| below_zero(plain()), |scored| scored.score)
    }

    /// Exactly the best `limit` allowed, unrated items, by score and then by item.
    pub fn top(&self, limit: usize, allow: impl Fn(Item) -> bool) -> Vec<Scored> {
        self.top_among((0..self.taste.data.items() as u32).map(Item), limit, allow)
    }

    /// The same, and faster, given a `pool` that has each allowed item once.
    pub fn top_among(
        &self,
        pool: impl Iterator<Item = Item>,
        limit: usize,
        allow: impl Fn(Item) -> bool,
    ) -> Vec<Scored> {
        let items = self.taste.data.items();
        let eligible =
            |item: Item| item.index() < items && allow(item) && !item.is_among(self.taste.ratings);
        let best_shortlisted = |tried| -> Vec<_> {
            let best = Scored::best(self.shortlist.clone(), tried).into_iter();
            best.filter(|scored| eligible(scored.item)).take(limit).collect()
        };
        // Few are turned down as a rule, so a little more than `limit` is tried first.
        let mut top = best_shortlisted(limit.saturating_add(4));
        if top.len() < limit {
            top = best_shortlisted(usize::MAX);
        }
        if top.len() < limit {
            let mut taken: Vec<_> = top.iter().map(|scored| scored.item).collect();
            taken.sort_unstable();
            let open = |item| eligible(item) && taken.binary_search(&item).is_err();
            top.extend(best_of_the_rest(self.taste, &self.clues, pool, limit - top.len(), open));
        }
        top
    }
}
