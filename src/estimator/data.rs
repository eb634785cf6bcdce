//! What the estimator reads: numbered users and items, ratings and friendships.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

macro_rules! index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Pod, Zeroable, Serialize, Deserialize)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        impl $name {
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

index! {
    /// A user's number.
    User
}
index! {
    /// An item's number, below 2³⁰.
    Item
}

impl Item {
    /// Where it is in a row of ratings, which is sorted.
    #[inline]
    pub(crate) fn position_in(self, ratings: &[Rating]) -> Option<usize> {
        ratings.binary_search_by_key(&self, |rating| rating.item()).ok()
    }

    #[inline]
    pub(crate) fn is_among(self, ratings: &[Rating]) -> bool {
        self.position_in(ratings).is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Opinion {
    Dislike,
    Like,
    /// Seen, no opinion: not recommended again, and evidence of neither kind.
    Seen,
}

impl Opinion {
    pub fn liked(self) -> Option<bool> {
        (self != Self::Seen).then_some(self == Self::Like)
    }
}

impl From<Option<bool>> for Opinion {
    fn from(liked: Option<bool>) -> Self {
        match liked {
            Some(false) => Self::Dislike,
            Some(true) => Self::Like,
            None => Self::Seen,
        }
    }
}

/// An item and an opinion of it, in four bytes that sort by item.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Pod,
    Zeroable,
    Serialize,
    Deserialize,
)]
#[repr(transparent)]
pub struct Rating(u32);

impl Rating {
    #[inline]
    pub fn new(item: Item, opinion: Opinion) -> Self {
        Self(item.0 << 2 | opinion as u32)
    }

    #[inline]
    pub fn item(self) -> Item {
        Item(self.0 >> 2)
    }

    #[inline]
    pub fn opinion(self) -> Opinion {
        match self.0 & 3 {
            0 => Opinion::Dislike,
            1 => Opinion::Like,
            _ => Opinion::Seen,
        }
    }

    #[inline]
    pub fn is_like(self) -> bool {
        self.0 & 1 == 1
    }

    /// The same opinion of another item.
    #[inline]
    pub(super) fn of(self, item: Item) -> Self {
        Self(item.0 << 2 | self.0 & 3)
    }
}

/// An item's likes and dislikes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Tally {
    pub likes: u32,
    pub dislikes: u32,
}

impl Tally {
    #[inline]
    pub fn total(self) -> u32 {
        self.likes.saturating_add(self.dislikes)
    }

    #[inline]
    pub(super) fn count(&mut self, opinion: Opinion) {
        self.likes += u32::from(opinion == Opinion::Like);
        self.dislikes += u32::from(opinion == Opinion::Dislike);
    }
}

/// Ratings and friendships as they stand now. A model is fitted on one state of them, and then
/// answers for later ones. Numbers may have gaps, and a number past the end has empty rows.
pub trait Data: Sync {
    /// One more than the highest user number.
    fn users(&self) -> usize;
    /// One more than the highest item number.
    fn items(&self) -> usize;
    /// Sorted by item, one for each.
    fn ratings(&self, user: User) -> &[Rating];
    /// Sorted, without the user. Each friendship is in both users' rows.
    fn friends(&self, user: User) -> &[User];
    fn tally(&self, item: Item) -> Tally;
    /// A hash of the user's ratings and friends, by which a model sees that they have changed.
    fn fingerprint(&self, user: User) -> u32;
    /// Identifies a user whatever their number, so that a fit does not depend on the numbering.
    fn user_key(&self, user: User) -> u64 {
        user.0.into()
    }
    /// As [`Data::user_key`], for an item.
    fn item_key(&self, item: Item) -> u64 {
        item.0.into()
    }
}
