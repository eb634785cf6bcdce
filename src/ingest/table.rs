//! CSV and its relatives: finds the header and the separator, then reads the rows.

use super::cell::{Cell, number};
use super::columns::{Layout, required};
use super::error::quote;
use super::record::{COLONS, Record};
use super::row::Checker;
use super::text::Text;
use super::{Error, Kind, Sink};

const SEPARATORS: [&str; 5] = [",", ";", "\t", "|", COLONS];
/// How many lines of titles and notes may stand above the header.
const MAX_TITLE_LINES: usize = 50;
/// As many as a spreadsheet has. A wider line is no header, and is not searched for names.
const MAX_COLUMNS: usize = 16_384;

pub fn read(text: &mut Text<'_>, checker: &mut Checker, sink: &mut Sink<'_>) -> Result<(), Error> {
    let Header { layout, mut record, line } = find_header(text, checker.kind)?;
    let mut read_row = |text: &Text<'_>| {
        let (ahead, length) = (text.ahead(), record.cut(text)?);
        if record.filled() > 0 {
            check_width(&record, &layout)?;
            if ahead[..length].trim_start_matches('\u{feff}') == line {
                return Err(Error::new("repeated_header", "the header is here again; remove it"));
            }
            sink(checker.row(&layout, |position| record.cell(ahead, position))?)?;
        }
        Ok(length)
    };
    while text.skip(is_line_end)?.is_some() {
        let length = read_row(text).map_err(|error| error.on_line(text.line()))?;
        text.advance(length)?;
    }
    text.check_end().map_err(|error| error.on_line(text.line()))
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Some programs drop a row's last cells when they are empty, but a lone cell is a note or a total.
fn check_width(record: &Record, layout: &Layout) -> Result<(), Error> {
    let (cells, columns) = (record.width(), layout.names().len());
    let fault = if record.filled() > columns {
        format!("{cells} cells under {columns} columns; put quotes around a cell with a separator")
    } else if cells == 1 && columns > 1 {
        format!("one cell under {columns} columns; use the header's separator, or remove the line")
    } else {
        return Ok(());
    };
    Err(Error::new("ragged_row", fault))
}

struct Header {
    layout: Layout,
    record: Record,
    /// As it is written. Empty where the file has none.
    line: String,
}

/// Leaves `text` after the header: the first line that names the columns which `kind` needs.
fn find_header(text: &mut Text<'_>, kind: Kind) -> Result<Header, Error> {
    let refusal = |fault: &str| {
        Error::new(
            "missing_column",
            format!("{fault}; {kind} need a header with {}", required(kind)),
        )
    };
    // For each line passed: how many columns it names, and the error if it was meant as the header.
    let mut passed = Vec::new();
    text.skip(is_line_end)?;
    if let Some(header) = movielens(text, kind) {
        return Ok(header);
    }
    for _ in 0..=MAX_TITLE_LINES {
        let number = text.line();
        let length = line_length(text).map_err(|error| error.on_line(number))?;
        if length == 0 {
            break;
        }
        // Reversed, as the last of equals wins and a comma is the likeliest.
        let readings =
            SEPARATORS.iter().rev().filter_map(|separator| header(text, kind, separator));
        if let Some(header) = readings.max_by_key(|header| header.layout.recognised()) {
            let Some(missing) = header.layout.missing() else {
                let layout = header.layout.check().map_err(|error| error.on_line(number))?;
                text.advance(header.line.len())?;
                return Ok(Header { layout, ..header });
            };
            let fault = format!("{} has no column `{missing}`", quote(&header.line));
            passed.push((header.layout.recognised(), refusal(&fault).on_line(number)));
        }
        text.advance(length)?;
        text.skip(is_line_end)?;
    }
    let nearest = passed.into_iter().rev().max_by_key(|(recognised, _)| *recognised);
    Err(nearest.map_or_else(|| refusal("there is no header"), |(_, error)| error))
}

fn line_length(text: &Text<'_>) -> Result<usize, Error> {
    let ahead = text.ahead();
    let length = match ahead.find(['\n', '\r']) {
        Some(length) => length,
        None => text.check_end().map(|()| ahead.len())?,
    };
    // As in UTF-16 without its mark.
    if ahead[..length].contains('\0') { Err(Error::not_text()) } else { Ok(length) }
}

fn header(text: &Text<'_>, kind: Kind, separator: &'static str) -> Option<Header> {
    let (ahead, mut record) = (text.ahead(), Record::new(separator));
    let length = record.cut(text).ok().filter(|_| record.width() <= MAX_COLUMNS)?;
    let name = |position| Some(record.cell(ahead, position)?.text().ok()?.into_owned());
    let names = (0..record.width()).map(name).collect::<Option<_>>()?;
    Some(Header { layout: Layout::new(kind, names), record, line: ahead[..length].to_owned() })
}

/// MovieLens's `u.data`, `ratings.dat` and `movies.dat` have no header, and are known by their shape.
fn movielens(text: &Text<'_>, kind: Kind) -> Option<Header> {
    let (separators, names, numbers): (&[_], &[_], _) = match kind {
        Kind::Ratings => (&["\t", COLONS], &["user", "item", "stars", "at"], 4),
        Kind::Items => (&[COLONS], &["item", "title", "tags"], 1),
        Kind::Friendships => return None,
    };
    separators.iter().find_map(|separator| {
        let mut record = Record::new(separator);
        record.cut(text).ok()?;
        let is_number = |position| {
            matches!(record.cell(text.ahead(), position), Some(Cell::Plain(cell)) if number(cell).is_some())
        };
        let fits = record.width() == names.len() && (0..numbers).all(is_number);
        let layout = Layout::new(kind, names.iter().map(|&name| name.to_owned()).collect());
        fits.then_some(Header { layout, record, line: String::new() })
    })
}
