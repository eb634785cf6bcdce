//! A row's cells to a checked row, whatever format they came in.

use std::borrow::Cow;

use chrono::DateTime;
use serde::{Serialize, Serializer};

use super::cell::Cell;
use super::columns::{Column, Layout};
use super::opinion::{Labels, thresholds_needed};
use super::time::Times;
use super::{Error, Kind, Micros, Thresholds};
use crate::estimator::Opinion;

/// A checked row that still has its ids as text. The fields are as in [`super::Rows`].
///
/// As JSON it reads back as itself.
#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Row<'a> {
    Rating {
        user: Cow<'a, str>,
        item: Cow<'a, str>,
        #[serde(rename = "liked", serialize_with = "as_liked")]
        opinion: Opinion,
        #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_time")]
        at: Option<Micros>,
    },
    Friendship {
        user: Cow<'a, str>,
        friend: Cow<'a, str>,
    },
    Item {
        item: Cow<'a, str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        tags: Option<Vec<String>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        hidden: Option<bool>,
        #[serde(skip_serializing_if = "Option::is_none")]
        author: Option<Option<Cow<'a, str>>>,
    },
}

fn as_liked<S: Serializer>(opinion: &Opinion, serializer: S) -> Result<S::Ok, S::Error> {
    opinion.liked().serialize(serializer)
}

fn as_time<S: Serializer>(at: &Option<Micros>, serializer: S) -> Result<S::Ok, S::Error> {
    at.and_then(DateTime::from_timestamp_micros).serialize(serializer)
}

impl Row<'_> {
    pub(super) fn tag_count(&self) -> usize {
        match self {
            Self::Item { tags: Some(tags), .. } => tags.len(),
            _ => 0,
        }
    }
}

pub struct Checker {
    pub kind: Kind,
    thresholds: Option<Thresholds>,
    labels: Labels,
    times: Times,
}

impl Checker {
    pub fn new(kind: Kind, thresholds: Option<Thresholds>) -> Self {
        Self { kind, thresholds, labels: Labels::default(), times: Times::new() }
    }

    /// Checks the row that has `cell(position)` at each position.
    pub fn row<'a>(
        &mut self,
        layout: &Layout,
        cell: impl Fn(usize) -> Option<Cell<'a>>,
    ) -> Result<Row<'a>, Error> {
        let fields = Fields { layout, cell };
        Ok(match self.kind {
            Kind::Ratings => Row::Rating {
                user: fields.required(Column::User, Cell::id)?,
                item: fields.required(Column::Item, Cell::id)?,
                opinion: self.opinion(&fields)?,
                at: fields.filled(Column::At, |cell| self.times.read(cell))?,
            },
            Kind::Friendships => Row::Friendship {
                user: fields.required(Column::User, Cell::id)?,
                friend: fields.required(Column::Friend, Cell::id)?,
            },
            Kind::Items => Row::Item {
                item: fields.required(Column::Item, Cell::id)?,
                tags: fields
                    .optional(Column::Tags, |cell| unless(cell.is_null(), || cell.tags()))?
                    .flatten(),
                hidden: fields.filled(Column::Hidden, Cell::flag)?,
                author: fields
                    .optional(Column::Author, |cell| unless(cell.is_empty(), || cell.id()))?,
            },
        })
    }

    /// Refuses what only the whole input shows to be ambiguous.
    pub fn finish(&self) -> Result<(), Error> {
        self.labels.finish().and(self.times.finish())
    }

    fn opinion<'a>(
        &mut self,
        fields: &Fields<'_, impl Fn(usize) -> Option<Cell<'a>>>,
    ) -> Result<Opinion, Error> {
        let has = |column: &Column| fields.layout.position(*column).is_some();
        let stars = [Column::Stars, Column::Rating].into_iter().find(has);
        match (stars, self.thresholds) {
            (Some(column), Some(thresholds)) => {
                fields.required(column, |cell| thresholds.opinion(cell))
            }
            _ if has(&Column::Liked) => {
                fields.required(Column::Liked, |cell| self.labels.opinion(cell, false))
            }
            (Some(Column::Rating), None) => {
                fields.required(Column::Rating, |cell| self.labels.opinion(cell, true))
            }
            _ => {
                fields.required(Column::Stars, |_| Err(thresholds_needed("stars need thresholds")))
            }
        }
    }
}

/// A row's cells by column. Its errors name the column as the file does.
struct Fields<'l, F> {
    layout: &'l Layout,
    cell: F,
}

impl<'a, F: Fn(usize) -> Option<Cell<'a>>> Fields<'_, F> {
    fn optional<T>(
        &self,
        column: Column,
        read: impl FnOnce(Cell<'a>) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let cell = self.layout.position(column).and_then(&self.cell);
        cell.map(read).transpose().map_err(|error| self.name(column, error))
    }

    /// An empty cell counts as left out.
    fn filled<T>(
        &self,
        column: Column,
        read: impl FnOnce(Cell<'a>) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        Ok(self.optional(column, |cell| unless(cell.is_empty(), || read(cell)))?.flatten())
    }

    fn required<T>(
        &self,
        column: Column,
        read: impl FnOnce(Cell<'a>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let absent = || Error::new("ragged_row", "the row ends before this column");
        self.optional(column, read)?.ok_or_else(|| self.name(column, absent()))
    }

    #[cold]
    fn name(&self, column: Column, error: Error) -> Error {
        match self.layout.position(column) {
            Some(position) => error.in_column(&self.layout.names()[position]),
            None => error,
        }
    }
}

fn unless<T>(absent: bool, read: impl FnOnce() -> Result<T, Error>) -> Result<Option<T>, Error> {
    (!absent).then(read).transpose()
}
