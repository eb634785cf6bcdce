//! Checked rows. Each text id is held once, and rows refer to it by position.

use crate::estimator::Opinion;

/// Microseconds since 1970, as exact as Postgres keeps a time.
pub type Micros = i64;

#[derive(Debug, PartialEq)]
pub struct Batch {
    /// The users that the rows name.
    pub users: Names,
    /// The items that the rows name.
    pub items: Names,
    /// In the order given, repeats included.
    pub rows: Rows,
    /// Links from a user to themselves, which are in neither `rows` nor `users`.
    pub skipped: usize,
}

#[derive(Debug, PartialEq)]
pub enum Rows {
    Ratings(Vec<RatingRow>),
    Friendships(Vec<FriendshipRow>),
    Items(Vec<ItemRow>),
}

impl Rows {
    pub fn count(&self) -> usize {
        match self {
            Self::Ratings(rows) => rows.len(),
            Self::Friendships(rows) => rows.len(),
            Self::Items(rows) => rows.len(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RatingRow {
    pub user: u32,
    pub item: u32,
    pub opinion: Opinion,
    /// `None` means the time of the write.
    pub at: Option<Micros>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FriendshipRow {
    pub user: u32,
    pub friend: u32,
}

/// A field that is `None` keeps its stored value.
#[derive(Clone, Debug, PartialEq)]
pub struct ItemRow {
    pub item: u32,
    pub tags: Option<Vec<String>>,
    pub hidden: Option<bool>,
    /// `Some(None)` removes the author.
    pub author: Option<Option<u32>>,
}

/// Distinct ids, in the order of their first use.
#[derive(Debug, Default, PartialEq)]
pub struct Names {
    text: String,
    ends: Vec<usize>,
}

impl Names {
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, position: u32) -> &str {
        let position = position as usize;
        let start = position.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start..self.ends[position]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.count() as u32).map(|position| self.get(position))
    }
}
