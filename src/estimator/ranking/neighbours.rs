//! For each item, the items that its raters most often like.

use bytemuck::{Pod, Zeroable};

use crate::estimator::lanes::{exp, ln};
use crate::estimator::rows::Rows;
use crate::estimator::{Data, Dataset, User};

/// Pairs of ratings that may be visited: this many for each rating, and always this many in all.
const PAIRS_PER_RATING: usize = 10;
const PAIRS: usize = 100_000_000;

/// A slot in 24 bits, and a weight of at most 1 on a log scale in the other 8.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Link(u32);

impl Link {
    pub const SLOTS: usize = 1 << 24;
    const STEPS_PER_NAT: f32 = 16.0;

    pub fn new(slot: usize, weight: f32) -> Self {
        Self((slot as u32) << 8 | u32::from((0.5 - ln(weight) * Self::STEPS_PER_NAT) as u8))
    }

    #[inline(always)]
    pub fn slot(self) -> usize {
        (self.0 >> 8) as usize
    }

    #[inline(always)]
    pub fn weight(self) -> f32 {
        const WEIGHTS: [f32; 256] = {
            let (mut weights, mut step) = ([1.0; 256], 1);
            while step < 256 {
                weights[step] = weights[step - 1] * exp(-1.0 / Link::STEPS_PER_NAT);
                step += 1;
            }
            weights
        };
        WEIGHTS[usize::from(self.0 as u8)]
    }
}

/// A slot and a score, ordered from the best. Ties fall in an arbitrary but fixed order, because
/// that of the slots would give away held-out ratings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rival(u64);

impl Rival {
    const SCRAMBLE: u32 = 0x9E37_79B1;
    const UNSCRAMBLE: u32 = 0x0E8B_2F51;

    /// The score must not be negative.
    #[inline(always)]
    pub fn new(slot: usize, score: f32) -> Self {
        Self(
            u64::from(!score.to_bits()) << 32
                | u64::from((slot as u32).wrapping_mul(Self::SCRAMBLE)),
        )
    }

    #[inline(always)]
    pub fn slot(self) -> usize {
        (self.0 as u32).wrapping_mul(Self::UNSCRAMBLE) as usize
    }

    #[inline(always)]
    pub fn score(self) -> f32 {
        f32::from_bits(!(self.0 >> 32) as u32)
    }

    /// Leaves the best `count`, in no order.
    pub fn keep_best(rivals: &mut Vec<Self>, count: usize) {
        if rivals.len() > count {
            rivals.select_nth_unstable(count);
            rivals.truncate(count);
        }
    }
}

/// A two-step walk from each item through its raters, in which active users and popular items
/// count for less.
pub fn find(data: &Dataset) -> Rows<Link> {
    let (raters, tallies) = (data.raters(), data.tallies());
    let kept = 64;
    let (up, ip, sp, dw) = (0.5, 0.3, 0.6, 0.6);
    let targets = tallies
        .iter()
        .rposition(|tally| tally.likes > 0)
        .map_or(0, |last| last + 1)
        .min(Link::SLOTS);
    let discounts: Vec<_> =
        tallies[..targets].iter().map(|t| (t.likes as f32 + 1.0).powf(-ip)).collect();
    let allowance = allowance(data);
    Rows::build_with(
        data.items(),
        || (vec![0.0_f32; targets], vec![0_u32; targets + 1], Vec::new()),
        |(sums, touched, rivals), item, out| {
            if raters.row(item).len() < 2 {
                return;
            }
            let (mut count, mut visited, mut used) = (0, 0, 0.0_f32);
            // Raters come from the least active, who are both the cheapest and the most telling.
            for vote in raters.row(item) {
                let ratings = data.ratings(User(vote.user() as u32));
                visited += ratings.len();
                if visited > allowance {
                    break;
                }
                used += 1.0;
                let weight =
                    exp(-up * ln(ratings.len() as f32 + 2.0)) * if vote.liked() { 1.0 } else { dw };
                for rating in ratings {
                    let Some(sum) = sums.get_mut(rating.item().index()) else { break };
                    touched[count] = rating.item().0;
                    count += usize::from(*sum == 0.0);
                    *sum += weight * if rating.is_like() { 1.0 } else { dw * 0.5 };
                }
            }
            rivals.clear();
            rivals.extend(touched[..count].iter().map(|&slot| slot as usize).map(|slot| {
                let sum = std::mem::take(&mut sums[slot]);
                Rival::new(slot, if slot == item { 0.0 } else { sum * discounts[slot] })
            }));
            Rival::keep_best(rivals, kept);
            rivals.sort_unstable();
            let all = raters.row(item).len() as f32;
            let scale = all / used.max(1.0) * (all + 2.0).powf(-sp) / 16.0;
            let links = rivals.iter().filter(|rival| rival.slot() != item);
            out.extend(links.map(|rival| Link::new(rival.slot(), rival.score() * scale)));
        },
    )
}

/// The most ratings that one item's walk may visit, for all walks together to stay in budget.
fn allowance(data: &Dataset) -> usize {
    let budget = PAIRS.max(PAIRS_PER_RATING * data.rating_count());
    let mut costs = vec![0; data.items()];
    for ratings in (0..data.users() as u32).map(|user| data.ratings(User(user))) {
        ratings.iter().for_each(|rating| costs[rating.item().index()] += ratings.len());
    }
    let total = |cap: usize| costs.iter().map(|&cost| cap.min(cost)).sum::<usize>();
    let caps: Vec<_> =
        (32..128).map(|quarters| (f64::from(quarters) / 4.0).exp2() as usize).collect();
    caps[caps.partition_point(|&cap| total(cap) <= budget).saturating_sub(1)]
}
