//! Labels, stars and times.

use chrono::{DateTime, SecondsFormat};
use proptest::prelude::*;

use super::*;

fn column(name: &str, cells: &[&str]) -> String {
    let rows: String = cells.iter().map(|cell| format!("a;b;{cell}\n")).collect();
    format!("user;item;{name}\n{rows}")
}

fn time(cell: &str) -> Result<i64, Error> {
    let rows = ratings(format!("user;item;liked;at\na;b;1;{cell}"))?;
    Ok(rows[0].rsplit(' ').next().unwrap().parse().unwrap())
}

#[test]
fn every_spelling_of_a_label_is_understood() {
    for cells in [
        ["TRUE", "false", "seen"],
        ["1", "0", "Seen"],
        ["+1", "-1", "seen"],
        ["1.0", "0,0", "seen"],
        ["Yes", "no", "seen"],
        ["like", "Dislike", "seen"],
        ["t", "f", "seen"],
    ] {
        for name in ["liked", "rating"] {
            let rows = ratings(column(name, &cells)).unwrap();
            assert_eq!(rows, ["a/b Like", "a/b Dislike", "a/b Seen"]);
        }
    }
}

#[test]
fn ambiguous_labels_are_refused() {
    assert_eq!(fault(ratings(column("liked", &["0", "1", "-1"]))), ("ambiguous_labels", Some(4)));
    assert_eq!(fault(ratings(column("liked", &["2"]))), ("invalid_label", Some(2)));
    assert_eq!(fault(ratings(column("liked", &["null"]))), ("invalid_label", Some(2)));
    assert_eq!(fault(ratings(column("stars", &["1", "0"]))), ("thresholds_needed", Some(2)));
    assert_eq!(fault(ratings(column("rating", &["1", "5"]))), ("thresholds_needed", Some(3)));
    assert_eq!(fault(ratings(column("rating", &["1", "1"]))), ("thresholds_needed", None));
    assert_eq!(ratings(column("liked", &["1"])).unwrap(), ["a/b Like"]);
}

#[test]
fn stars_between_the_thresholds_are_seen() {
    let rows = stars(&column("stars", &["4", "3,5", "2.0", "1", "seen"])).unwrap();
    assert_eq!(rows, ["a/b Like", "a/b Seen", "a/b Dislike", "a/b Dislike", "a/b Seen"]);
    for cell in ["", "NaN", "inf", "good"] {
        assert_eq!(fault(stars(&column("stars", &[cell]))), ("invalid_stars", Some(2)));
    }
}

#[test]
fn thresholds_choose_between_labels_and_stars_where_a_table_has_both() {
    let table = "user,item,liked,stars\na,b,1,2";
    assert_eq!(ratings(table).unwrap(), ["a/b Like"]);
    assert_eq!(stars(table).unwrap(), ["a/b Dislike"]);
    assert_eq!(stars(&column("liked", &["1"])).unwrap(), ["a/b Like"]);
}

#[test]
fn thresholds_come_as_an_ordered_pair() {
    assert_eq!(Thresholds::new(None, None), Ok(None));
    for (like_from, dislike_to) in
        [(Some(4.0), None), (None, Some(2.0)), (Some(3.0), Some(3.0)), (Some(f64::NAN), Some(2.0))]
    {
        assert_eq!(Thresholds::new(like_from, dislike_to).unwrap_err().code, "invalid_thresholds");
    }
}

#[test]
fn times_are_read_in_every_unambiguous_form() {
    let (midnight, morning) = (1_706_745_600_000_000, 1_706_779_800_000_000);
    for (cell, micros) in [
        ("2024-02-01", midnight),
        ("2024/02/01", midnight),
        ("1 Feb 2024", midnight),
        ("01-Feb-2024", midnight),
        ("February 1, 2024", midnight),
        ("1706779800", morning),
        ("1.7067798e9", morning),
        ("1706779800,25", morning + 250_000),
        ("2024-02-01T09:30:00Z", morning),
        ("2024-02-01T09:30", morning),
        ("2024-02-01T09:30Z", morning),
        ("2024-02-01 9:30 AM", morning),
        ("2024-02-01 09:30:00 UTC", morning),
        ("2024-02-01 11:30:00+02", morning),
        ("2024-02-01 04:30:00.000001 -0500", morning + 1),
        ("-1.5", -1_500_000),
    ] {
        assert_eq!(time(cell), Ok(micros), "{cell}");
    }
}

#[test]
fn doubtful_times_are_refused_with_the_cause() {
    for (cell, cause) in [
        ("01/02/2024", "day or the month"),
        ("01/02/03", "day or the month"),
        ("1.2.2024 09:30", "day or the month"),
        ("20240201", "a date, or Unix seconds"),
        ("45322,5", "a date, or Unix seconds"),
        ("1706779800000", "milliseconds"),
        ("1e300", "ahead"),
        ("9999-01-01", "ahead"),
        ("-99999999999999999", "before the year 1"),
        ("0001-01-01T00:00:00+01:00", "before the year 1"),
        ("1 Feb 24", "not a time"),
        ("2024-02-30", "not a time"),
        ("2024-02-01 09:30 EST", "not a time"),
    ] {
        let error = time(cell).unwrap_err();
        assert!(error.code == "invalid_time" && error.detail.contains(cause), "{error}");
    }
}

#[test]
fn a_number_like_a_date_is_seconds_among_other_seconds() {
    let rows = ratings("user,item,liked,at\na,b,1,45322\na,b,1,7").unwrap();
    assert_eq!(rows, ["a/b Like 45322000000", "a/b Like 7000000"]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn times_keep_their_microseconds(micros in 0..1_700_000_000_000_000_i64) {
        let written = DateTime::from_timestamp_micros(micros).unwrap();
        prop_assert_eq!(time(&written.to_rfc3339_opts(SecondsFormat::Micros, true))?, micros);
        prop_assert_eq!(time(&format!("{}.{:06}", micros / 1_000_000, micros % 1_000_000))?, micros);
    }
}
