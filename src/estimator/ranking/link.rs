//! Weighted slots, for storing and for competing.

use bytemuck::{Pod, Zeroable};

use crate::estimator::lanes::{exp, ln};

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
