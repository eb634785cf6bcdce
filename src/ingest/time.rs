//! When a rating was given. A time without a zone is in UTC.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};

use super::cell::{Cell, is_digits, number};
use super::error::quote;
use super::{Error, Micros};

const SECOND: Micros = 1_000_000;
/// Allows for wrong clocks and zones, and still catches milliseconds.
const DAY: Micros = 86_400 * SECOND;
/// 0001-01-01, the first day that both Postgres and RFC 3339 can write.
const EARLIEST: Micros = -719_162 * DAY;

/// Only those in which the day can't be taken for the month.
const DATES: [&str; 6] = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y"];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

/// Reads times, and remembers enough of them to tell when they are dates that pass for seconds.
pub struct Times {
    latest: Micros,
    /// The first number that could be a date, for as long as every time is such a number.
    doubtful: Option<String>,
    settled: bool,
}

impl Times {
    pub fn new() -> Self {
        Self { latest: Utc::now().timestamp_micros() + DAY, doubtful: None, settled: false }
    }

    pub fn read(&mut self, cell: Cell<'_>) -> Result<Micros, Error> {
        let text = cell.text()?;
        let text = text.trim();
        self.settled = self.settled || matches!(cell, Cell::Json(_)) || !could_be_a_date(text);
        if !self.settled {
            self.doubtful.get_or_insert_with(|| text.to_owned());
        }
        let fault = match unix(text).or_else(|| calendar(text)) {
            Some(time) if time > self.latest => {
                "is more than a day ahead; a number is read as Unix seconds, not milliseconds"
            }
            Some(time) if time < EARLIEST => "is before the year 1",
            Some(time) => return Ok(time),
            None if starts_with_day_or_month(text) => {
                "could have the day or the month first; write dates as YYYY-MM-DD"
            }
            None => "is not a time; write 2024-01-31T09:30:00Z, 2024-01-31 or Unix seconds",
        };
        Err(invalid(text, fault))
    }

    pub fn finish(&self) -> Result<(), Error> {
        let fault = "and every other time could be a date, or Unix seconds in 1970; write them as YYYY-MM-DD";
        match &self.doubtful {
            Some(text) if !self.settled => Err(invalid(text, fault)),
            _ => Ok(()),
        }
    }
}

fn invalid(text: &str, fault: &str) -> Error {
    Error::new("invalid_time", format!("{} {fault}", quote(text)))
}

fn unix(text: &str) -> Option<Micros> {
    if let Ok(seconds) = text.parse::<i64>() {
        return Some(seconds.saturating_mul(SECOND));
    }
    // Times of day are the common case, and no number has a colon.
    let seconds = if text.contains(':') { None } else { number(text) }?;
    let fraction = (seconds.fract() * SECOND as f64).round() as Micros;
    Some((seconds as Micros).saturating_mul(SECOND).saturating_add(fraction))
}

fn calendar(text: &str) -> Option<Micros> {
    // SQL databases and pandas write RFC 3339 without its zone, and this parser is the fast one.
    let in_utc = |_| DateTime::parse_from_rfc3339(&[text, "Z"].concat());
    if let Ok(time) = DateTime::parse_from_rfc3339(text).or_else(in_utc) {
        return Some(time.timestamp_micros());
    }
    let (date, rest) =
        DATES.iter().find_map(|form| NaiveDate::parse_and_remainder(text, form).ok())?;
    // Else 01/02/03 would be read as a day of the year 1.
    if !text.as_bytes().windows(4).any(|year| year.iter().all(u8::is_ascii_digit))
        || starts_with_day_or_month(text)
    {
        return None;
    }
    if rest.is_empty() {
        return Some(date.and_time(NaiveTime::MIN).and_utc().timestamp_micros());
    }
    let rest = rest.strip_prefix(['T', ' '])?;
    TIMES.iter().find_map(|form| {
        let (time, zone) = NaiveTime::parse_and_remainder(rest, form).ok()?;
        in_zone(date.and_time(time), zone.trim_start())
    })
}

fn in_zone(time: NaiveDateTime, zone: &str) -> Option<Micros> {
    let mut parsed = chrono::format::Parsed::new();
    if !matches!(zone, "" | "UTC" | "GMT") {
        chrono::format::parse(&mut parsed, zone, chrono::format::StrftimeItems::new("%#z")).ok()?;
    }
    Some(time.and_utc().timestamp_micros() - Micros::from(parsed.offset().unwrap_or(0)) * SECOND)
}

fn starts_with_day_or_month(text: &str) -> bool {
    let mut parts = text.split(['/', '.', '-']);
    let mut is_short = || parts.next().is_some_and(|part| part.len() <= 2 && is_digits(part));
    is_short() && is_short()
}

/// A day from about 1980 to 2060 as a spreadsheet counts it (45322), or without dashes (20240131).
fn could_be_a_date(text: &str) -> bool {
    matches!(number(text), Some(29_000.0..59_000.0 | 19_800_101.0..20_600_101.0))
}
