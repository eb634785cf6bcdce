//! The paper's model as fitted: who is in which cluster, and what each cluster makes of each item.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::auto::Habits;
use super::lanes::{LANES, Lanes, blocks, ln, softmax};
use super::numbering::Roster;
use super::rows::{Table, raw, spread};
use super::stages::likelihood::{Affinity, IMPOSSIBLE, NOTHING, PerCluster};
use super::{MAX_CLUSTERS, MAX_LEVELS, Rating, User};

/// Ratings, and friends, that are read to fold a user in. Long before this the cluster is certain.
pub const FOLD_IN_LIMIT: usize = 1024;

/// Sixteen shares in a byte each. The root is stored, so that small ones keep their precision.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Shares([u8; LANES]);

impl Shares {
    #[inline(always)]
    pub fn new(shares: Lanes) -> Self {
        Self(
            (shares.map(f32::sqrt) * 255.0)
                .min(Lanes::splat(255.0))
                .rounded()
                .map(|root| root as u8),
        )
    }

    #[inline(always)]
    pub fn get(self) -> Lanes {
        let roots = Lanes::from_fn(|lane| self.0[lane].into()) * (1.0 / 255.0);
        roots * roots
    }

    pub fn likeliest(blocks: &[Self]) -> u8 {
        let roots: &[u8] = bytemuck::cast_slice(blocks);
        let peak = roots.iter().max();
        roots.iter().position(|root| Some(root) == peak).unwrap_or(0) as u8
    }
}

/// What sixteen clusters make of one item.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Cells {
    preferences: [u16; LANES],
    /// Each cluster's share of the item's raters.
    pub audience: Shares,
}

impl Cells {
    const STEPS: f32 = 65_536.0;

    #[inline(always)]
    pub fn new(preferences: Lanes, audience: Lanes) -> Self {
        let steps = (preferences * Self::STEPS - 0.5).min(Lanes::splat(u16::MAX.into()));
        let preferences = steps.rounded().map(|steps| steps as u16);
        Self { preferences, audience: Shares::new(audience) }
    }

    /// ûₖ for the item, strictly between 0 and 1.
    #[inline(always)]
    pub fn preferences(&self) -> Lanes {
        (Lanes::from_fn(|lane| self.preferences[lane].into()) + 0.5) * (1.0 / Self::STEPS)
    }
}

/// A cluster's likeliest level for an item, and its posterior probability in 255ths.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Verdict {
    pub level: u8,
    pub certainty: u8,
}

/// The best level so far for each of sixteen clusters.
pub struct BestLevels {
    pub levels: [u32; LANES],
    pub scores: Lanes,
}

impl BestLevels {
    pub const NONE: Self = Self { levels: [0; LANES], scores: Lanes::splat(f32::MIN) };

    /// Of equal scores, the first that was offered stays.
    #[inline(always)]
    pub fn offer(&mut self, level: usize, scores: Lanes) {
        for (lane, best) in self.levels.iter_mut().enumerate() {
            *best = if scores[lane] > self.scores[lane] { level as u32 } else { *best };
        }
        self.scores = self.scores.max(scores);
    }

    /// Appends the verdicts of the first `clusters`.
    #[inline(always)]
    pub fn append(&self, probabilities: Lanes, clusters: usize, out: &mut Vec<Verdict>) {
        let pairs = self.levels.iter().zip((probabilities * 255.0).rounded()).take(clusters);
        out.extend(
            pairs.map(|(&level, odds)| Verdict { level: level as u8, certainty: odds as u8 }),
        );
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Clusters {
    pub levels: Vec<f64>,
    pub sizes: Vec<usize>,
    pub affinity: Affinity,
    /// A row for each slot, and a last one for any item without ratings.
    pub cells: Table<Cells>,
    /// In the same rows as `cells`.
    pub verdicts: Table<Verdict>,
    /// Each user's likeliest cluster.
    #[serde(with = "raw")]
    pub labels: Vec<u8>,
    pub memberships: Table<Shares>,
    /// Each cluster's share of all ratings. Empty under `paper`, to which the choice of items
    /// says nothing.
    pub volumes: Vec<Lanes>,
    /// What a warm fit starts from.
    pub habits: Option<Habits>,
}

impl Clusters {
    /// The label of a user who had no rating and no friend at the fit.
    pub const UNPLACED: u8 = u8::MAX;

    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.cells.width()
    }

    #[inline(always)]
    pub fn label(&self, user: User) -> Option<u8> {
        self.labels.get(user.index()).copied().filter(|&label| label != Self::UNPLACED)
    }

    #[inline(always)]
    pub fn membership(&self, user: User) -> PerCluster {
        let (mut membership, mut total) = (NOTHING, Lanes::ZERO);
        for (out, shares) in membership.iter_mut().zip(self.memberships.row(user.index())) {
            *out = shares.get();
            total += *out;
        }
        let scale = 1.0 / total.sum().max(f32::MIN_POSITIVE);
        membership.map(|block| block * scale)
    }

    /// One Stage 2-(ii) update against the fixed model. The ratings are of rated slots.
    #[inline(always)]
    pub fn fold_in(&self, ratings: &[Rating], friends: &[User]) -> PerCluster {
        let mut scores = NOTHING;
        let labels = spread(friends, FOLD_IN_LIMIT).filter_map(|&friend| self.label(friend));
        for (block, score) in scores[..self.width()].iter_mut().enumerate() {
            // To the paper, having no friends points to the smallest cluster. A newcomer has
            // just not made any yet.
            *score = if friends.is_empty() {
                self.sizes_in(block).map(|size| if size > 0.0 { ln(size) } else { IMPOSSIBLE })
            } else {
                self.affinity.prior[block]
            };
            *score += self.affinity.of_friends(labels.clone(), block);
            for rating in ratings {
                *score += self.likelihood(*rating, block).ln();
            }
        }
        softmax(&mut scores[..self.width()]);
        scores
    }

    /// How likely each cluster of a block is to give a rating, which is by row, up to a factor.
    #[inline(always)]
    pub fn likelihood(&self, rating: Rating, block: usize) -> Lanes {
        let cells = self.cells.at(rating.item().index(), block);
        let like = cells.preferences();
        let opinion = if rating.is_like() { like } else { Lanes::splat(1.0) - like };
        match self.volumes.get(block) {
            // The least share that a byte can hold stands in for none.
            Some(&volumes) => opinion * (cells.audience.get() + 1e-5) / (volumes + 1e-5),
            None => opinion,
        }
    }

    /// R̂: the chance that someone with this membership likes the item in `row`.
    #[inline(always)]
    pub fn expected(&self, membership: &PerCluster, row: usize) -> f32 {
        let mut sum = Lanes::ZERO;
        for (cells, &shares) in self.cells.row(row).iter().zip(membership) {
            sum += cells.preferences() * shares;
        }
        sum.sum()
    }

    pub fn sizes_in(&self, block: usize) -> Lanes {
        Lanes::from_fn(|lane| self.sizes.get(block * LANES + lane).map_or(0.0, |&size| size as f32))
    }

    /// Moves the users' rows from a fit's positions to the caller's numbers.
    pub fn renumber(&mut self, roster: &Roster, users: usize) {
        let label = |user| roster.position(user).map_or(Self::UNPLACED, |at| self.labels[at]);
        self.labels = (0..users).map(label).collect();
        self.memberships = self.memberships.picked(users, |user| roster.position(user));
    }

    pub fn is_valid(&self, users: usize, items: usize) -> bool {
        let (count, width) = (self.count(), blocks(self.count()));
        (1..=MAX_CLUSTERS).contains(&count)
            && (1..=MAX_LEVELS).contains(&self.levels.len())
            && self.levels.iter().all(|&level| level > 0.0 && level < 1.0)
            && self.affinity.prior.len() == width
            && self.affinity.friend.has_shape(count, width)
            && self.cells.has_shape(items + 1, width)
            && self.verdicts.has_shape(items + 1, count)
            && self.verdicts.values().iter().all(|v| usize::from(v.level) < self.levels.len())
            && self.habits.as_ref().is_none_or(|habits| habits.is_valid(count))
            && self.labels.len() == users
            && self.labels.iter().all(|&k| usize::from(k) < count || k == Self::UNPLACED)
            && self.memberships.has_shape(users, width)
    }
}
