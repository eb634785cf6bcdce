//! JSON and NDJSON.

use kith::ingest::Id;

use super::*;

const GOOD: &str = r#"{"user":"a","item":"b","liked":true}"#;

#[test]
fn an_object_an_array_and_lines_read_alike_and_are_told_apart_in_a_file() {
    let other = r#"{"Item_ID": 7, "extra": {"a": [1]}, "rating": null, "\u0075ser": "\"\u00e9", "at": 1.5}"#;
    let rows = ["a/b Like", "\"é/7 Seen 1500000"];
    for (format, text, rows) in [
        (Format::Json, format!(" {GOOD}\n"), &rows[..1]),
        (Format::Json, format!("\u{feff}[\n{GOOD} ,\n{other}]"), &rows),
        (Format::Json, "[ ]".to_owned(), &[]),
        (Format::Ndjson, format!("{GOOD}\r\n\n{other}"), &rows),
        (Format::Ndjson, String::new(), &[]),
        (Format::Csv, "[Export]\nuser,item,liked\na,b,1".to_owned(), &rows[..1]),
    ] {
        assert_eq!(read(Kind::Ratings, format, &text).unwrap(), rows);
        let file = ingest::read_file(Kind::Ratings, None, &gzip(&text)[..]).unwrap();
        assert_eq!(describe(&file), rows);
    }
}

#[test]
fn a_bad_object_is_refused_with_its_position_or_line() {
    for (object, code) in [
        (r#"{"user":"a","item":"b"}"#, "missing_column"),
        (r#"{"user":"a","item":"b","likde":true}"#, "missing_column"),
        (r#"{"user":"a","item":"b","liked":true,"liked":false}"#, "repeated_column"),
        (r#"{"user":"a","item":"b","liked":[]}"#, "invalid_label"),
        (r#"{"user":"a","item":"b","stars":5}"#, "thresholds_needed"),
        (r#"{"user":"a","item":"b","liked":1,"at":true}"#, "invalid_time"),
        (r#"{"user":1.0,"item":"b","liked":1}"#, "invalid_id"),
        (r#"{"user":null,"item":"b","liked":1}"#, "invalid_id"),
        (r#"{"user":"\u0000","item":"b","liked":1}"#, "invalid_id"),
        (r#"{"user":"\ud800","item":"b","liked":1}"#, "invalid_text"),
        (r#"{"user":"a","item":"b","liked":1"#, "invalid_json"),
        (r#"["a","b",true]"#, "invalid_json"),
    ] {
        let array = format!("[\n{GOOD},\n\n{object},{GOOD}]");
        assert_eq!(fault(read(Kind::Ratings, Format::Json, array)), (code, Some(2)), "{object}");
        let lines = format!("{GOOD}\n\n{object}\n{GOOD}\n");
        assert_eq!(fault(read(Kind::Ratings, Format::Ndjson, lines)), (code, Some(3)), "{object}");
    }
}

#[test]
fn json_that_stops_early_or_runs_on_is_refused() {
    let whole = format!("[{GOOD},{GOOD}]");
    let cut = (0..whole.len()).map(|length| whole[..length].to_owned());
    for text in cut.chain([format!("[{GOOD},]"), format!("{whole}x"), format!("{GOOD}\n{GOOD}")]) {
        assert_eq!(fault(read(Kind::Ratings, Format::Json, &text)).0, "invalid_json", "{text}");
    }
}

#[test]
fn an_items_field_is_set_cleared_or_left_as_it_is() {
    let lines = r#"{"item":"a","tags":["x|y"," z",7,"7"],"hidden":true,"author":12}
        {"item":"b","tags":[],"hidden":false,"author":null}
        {"item":"c","title":"C"}"#;
    let rows = [
        r#"a Some(["x|y", " z", "7"]) Some(true) Some(Some("12"))"#,
        "b Some([]) Some(false) Some(None)",
        "c None None None",
    ];
    assert_eq!(read(Kind::Items, Format::Ndjson, lines).unwrap(), rows);
    for (field, code) in [
        (r#""tags":"x""#, "invalid_tags"),
        (r#""tags":[""]"#, "invalid_tags"),
        (r#""tags":[["x"]]"#, "invalid_tags"),
        (r#""hidden":2"#, "invalid_flag"),
        (r#""hiden":true"#, "misspelt_column"),
        (r#""authors":["a"]"#, "misspelt_column"),
        (r#""author":"""#, "invalid_id"),
    ] {
        let object = format!(r#"{{"item":"a",{field}}}"#);
        assert_eq!(fault(read(Kind::Items, Format::Json, object)), (code, Some(1)));
    }
}

#[test]
fn an_integer_of_any_size_is_the_id_of_its_digits() {
    let id = |json| serde_json::from_str::<Id>(json).ok().map(|id| id.0);
    for digits in ["7", "-7", "123456789012345678901234567890"] {
        assert_eq!(id(digits).as_deref(), Some(digits));
    }
    assert_eq!(id(r#"" 007""#).as_deref(), Some(" 007"));
    for json in ["7.0", "1e5", "true", "null", "[1]", r#""""#, r#""\u0085""#] {
        assert_eq!(id(json), None, "{json}");
    }
}
