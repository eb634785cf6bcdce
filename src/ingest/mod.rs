//! Bytes in any accepted format to checked rows, for HTTP, `import` and `evaluate` alike.
//!
//! `text` unpacks and decodes, `table` and `json` cut the text into cells, `columns` says which
//! cell is which, and `row` checks them.

mod batch;
mod cell;
mod columns;
mod dataset;
mod error;
mod json;
mod opinion;
mod record;
mod row;
mod table;
mod text;
mod time;

use std::fmt;
use std::io::Read;

use serde::{Deserialize, Serialize};

pub use batch::{Batch, FriendshipRow, ItemRow, Micros, Names, RatingRow, Rows};
pub use cell::{Id, check_id};
pub use dataset::dataset;
pub use error::Error;
pub use opinion::{Label, Thresholds};
pub use row::Row;
pub use text::GZIP_MAGIC;

use batch::Builder;
use row::Checker;
use text::Text;

/// The most that one request may hold once it is unpacked.
pub const MAX_BYTES: u64 = 256 << 20;
/// The most rows in one request.
pub const MAX_ROWS: usize = 5_000_000;
/// The most tags in one request, where a tag takes ten times the memory of its text.
pub const MAX_REQUEST_TAGS: usize = 20_000_000;
/// The longest row, with the columns that Kith ignores.
pub const MAX_ROW_BYTES: usize = 1 << 20;
/// The longest id or tag.
pub const MAX_ID_BYTES: usize = 256;
/// The most tags on one item.
pub const MAX_TAGS: usize = 256;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, utoipa::ToSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Ratings,
    Friendships,
    Items,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One object, or an array of them.
    Json,
    Ndjson,
    Csv,
}

/// Reads one request, gzipped or not, within the limits on its size.
pub fn read(
    kind: Kind,
    format: Format,
    thresholds: Option<Thresholds>,
    source: impl Read,
) -> Result<Batch, Error> {
    let text = Text::open(source, MAX_BYTES)?;
    let mut batch = Builder::new(kind);
    let (mut rows, mut tags) = (0, 0);
    parse(text, format, Checker::new(kind, thresholds), &mut |row| {
        rows += 1;
        tags += row.tag_count();
        if rows > MAX_ROWS || tags > MAX_REQUEST_TAGS {
            return Err(Error::too_many_rows());
        }
        batch.push(row);
        Ok(())
    })?;
    Ok(batch.finish())
}

/// Reads a file of any size and format into memory.
pub fn read_file(
    kind: Kind,
    thresholds: Option<Thresholds>,
    source: impl Read,
) -> Result<Batch, Error> {
    let mut batch = Builder::new(kind);
    scan_file(kind, thresholds, source, |row| {
        batch.push(row);
        Ok(())
    })?;
    Ok(batch.finish())
}

/// Hands over the rows of a file of any size and format, in a few megabytes of memory.
///
/// Some faults show only at the end of a file, so no row may be acted on before this returns.
pub fn scan_file(
    kind: Kind,
    thresholds: Option<Thresholds>,
    source: impl Read,
    mut sink: impl FnMut(Row<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let text = Text::open(source, u64::MAX)?;
    let start = text.ahead().trim_ascii_start();
    let format = match start.as_bytes() {
        [] | [b'{', ..] => Format::Ndjson,
        // A table's title may be in brackets too.
        [b'[', rest @ ..] if !rest.first().is_some_and(u8::is_ascii_alphabetic) => Format::Json,
        _ => Format::Csv,
    };
    parse(text, format, Checker::new(kind, thresholds), &mut sink)
}

type Sink<'a> = dyn FnMut(Row<'_>) -> Result<(), Error> + 'a;

fn parse(
    mut text: Text<'_>,
    format: Format,
    mut checker: Checker,
    sink: &mut Sink<'_>,
) -> Result<(), Error> {
    match format {
        Format::Json => json::read_document(&mut text, &mut checker, sink),
        Format::Ndjson => json::read_lines(&mut text, &mut checker, sink),
        Format::Csv => table::read(&mut text, &mut checker, sink),
    }?;
    checker.finish()
}
