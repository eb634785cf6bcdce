//! One record of a table, cut into cells.
//!
//! The `csv` crate never refuses input, which loses data here: a quote left open swallows the rows
//! after it, and a space before a quote makes the quotes part of an id. This follows RFC 4180, and
//! drops the spaces around a cell but not those inside its quotes.

use std::ops::Range;

use memchr::memchr;

use super::Error;
use super::cell::Cell;
use super::text::Text;

/// MovieLens's separator, which goes with no quoting.
pub const COLONS: &str = "::";

pub struct Record {
    separator: &'static str,
    /// Each cell's place in the text, and whether it has doubled quotes.
    cells: Vec<(Range<usize>, bool)>,
}

impl Record {
    pub fn new(separator: &'static str) -> Self {
        Self { separator, cells: Vec::new() }
    }

    /// The number of cells.
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// The number of cells up to the last that is not empty.
    pub fn filled(&self) -> usize {
        self.cells.iter().rposition(|(place, _)| !place.is_empty()).map_or(0, |last| last + 1)
    }

    /// A cell of the record that was last cut from `ahead`.
    pub fn cell<'a>(&self, ahead: &'a str, position: usize) -> Option<Cell<'a>> {
        let (place, escaped) = self.cells.get(position)?;
        let text = &ahead[place.clone()];
        Some(if *escaped { Cell::Escaped(text) } else { Cell::Plain(text) })
    }

    /// Cuts the record that `text` is at, and gives its length without the line's end.
    pub fn cut(&mut self, text: &Text<'_>) -> Result<usize, Error> {
        let ahead = text.ahead();
        self.cells.clear();
        let mut start = 0;
        loop {
            let mut end = self.cell_end(ahead, start);
            let cell = trim(ahead, start..end);
            if ahead.as_bytes()[cell.clone()].starts_with(b"\"") && self.separator != COLONS {
                end = self.cut_quoted(text, cell.start + 1)?;
            } else {
                self.cells.push((cell, false));
            }
            match ahead.as_bytes().get(end) {
                None => return text.check_end().map(|()| end),
                Some(b'\n' | b'\r') => return Ok(end),
                Some(_) => start = end + self.separator.len(),
            }
        }
    }

    /// Takes the cell whose text begins at `start`, and gives its end.
    fn cut_quoted(&mut self, text: &Text<'_>, start: usize) -> Result<usize, Error> {
        let (ahead, mut close, mut escaped) = (text.ahead(), start, false);
        loop {
            let Some(distance) = memchr(b'"', &ahead.as_bytes()[close..]) else {
                text.check_end()?;
                return Err(self.bad_quote("opens a quote that is never closed"));
            };
            close += distance;
            if !ahead[close + 1..].starts_with('"') {
                break;
            }
            (close, escaped) = (close + 2, true);
        }
        let end = self.cell_end(ahead, close + 1);
        if !trim(ahead, close + 1..end).is_empty() {
            return Err(self.bad_quote("goes on after its closing quote, or lacks one"));
        }
        self.cells.push((start..close, escaped));
        Ok(end)
    }

    /// The first separator or line's end from `start` on.
    fn cell_end(&self, ahead: &str, start: usize) -> usize {
        let (bytes, separator) = (ahead.as_bytes(), self.separator.as_bytes());
        let ends_cell = |&at: &usize| match bytes[at] {
            b'\n' | b'\r' => true,
            byte => {
                byte == separator[0] && (separator.len() == 1 || bytes[at..].starts_with(separator))
            }
        };
        (start..bytes.len()).find(ends_cell).unwrap_or(bytes.len())
    }

    fn bad_quote(&self, fault: &str) -> Error {
        let cell = self.cells.len() + 1;
        let detail = format!("cell {cell} {fault}; write a quote inside a quoted cell as \"\"");
        Error::new("invalid_quotes", detail)
    }
}

fn trim(ahead: &str, place: Range<usize>) -> Range<usize> {
    let bytes = &ahead.as_bytes()[place.clone()];
    if let ([first, ..], [.., last]) = (bytes, bytes)
        && first.is_ascii_graphic()
        && last.is_ascii_graphic()
    {
        return place;
    }
    let rest = ahead[place.clone()].trim_start();
    let start = place.end - rest.len();
    start..start + rest.trim_end().len()
}
