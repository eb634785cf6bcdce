//! Input at and past each limit.

use std::io::{self, Read};

use kith::ingest::{MAX_ID_BYTES, MAX_ROW_BYTES, MAX_ROWS, MAX_TAGS, check_id};

use super::*;

#[test]
fn endless_input_is_refused_as_too_large() {
    for (format, start, filler, code) in [
        (Format::Csv, "", b'a', "row_too_long"),
        (Format::Csv, "user,item,liked\n\"", b'\n', "row_too_long"),
        (Format::Csv, "user,item,liked\n", b',', "row_too_long"),
        (Format::Json, "[{\"user\":", b'[', "row_too_long"),
        (Format::Ndjson, "", b'\n', "body_too_large"),
    ] {
        let endless = start.as_bytes().chain(io::repeat(filler));
        let error = ingest::read(Kind::Ratings, format, None, endless).unwrap_err();
        assert!(error.code == code && error.is_too_large(), "{error}");
    }
}

#[test]
fn the_size_limit_is_on_unpacked_bytes() {
    let bomb = gzip(vec![b' '; 1 << 20]).repeat(257);
    assert_eq!(fault(read(Kind::Items, Format::Json, bomb)).0, "body_too_large");
}

#[test]
fn a_request_has_a_limit_on_rows_and_a_file_has_none() {
    let table = format!("user,friend\n{}", "a,b\n".repeat(MAX_ROWS + 1));
    let past = Some(MAX_ROWS as u64 + 2);
    assert_eq!(fault(read(Kind::Friendships, Format::Csv, &table)), ("too_many_rows", past));
    let file = ingest::read_file(Kind::Friendships, None, table.as_bytes()).unwrap();
    assert_eq!(file.rows.count(), MAX_ROWS + 1);
}

#[test]
fn the_longest_rows_are_read_wherever_they_fall() {
    let note = "é".repeat(MAX_ROW_BYTES / 2 - 20);
    let table = format!("item,note\n{}", format!("a,\"{note}\"\n").repeat(9));
    assert_eq!(read(Kind::Items, Format::Csv, table).unwrap().len(), 9);
    let array = format!("[{}]", vec![format!(r#"{{"item":1,"note":"{note}"}}"#); 9].join(","));
    assert_eq!(read(Kind::Items, Format::Json, array).unwrap().len(), 9);
}

#[test]
fn ids_tags_and_nesting_are_limited() {
    let longest = "é".repeat(MAX_ID_BYTES / 2);
    assert_eq!(check_id(&longest), Ok(()));
    assert_eq!(check_id(&format!("{longest}a")).unwrap_err().code, "invalid_id");

    let item = |field: String| read(Kind::Items, Format::Json, format!(r#"{{"item":1,{field}}}"#));
    let tags = |count| format!(r#""tags":{:?}"#, Vec::from_iter(0..count));
    assert!(item(tags(MAX_TAGS)).is_ok());
    assert_eq!(fault(item(tags(MAX_TAGS + 1))).0, "invalid_tags");
    assert_eq!(fault(item(format!(r#""tags":["{longest}a"]"#))).0, "invalid_tags");

    let nested = |depth| format!(r#""extra":{}{}"#, "[".repeat(depth), "]".repeat(depth));
    assert!(item(nested(127)).is_ok());
    assert_eq!(fault(item(nested(128))).0, "invalid_json");
    assert_eq!(fault(item(nested(100_000))).0, "invalid_json");
}
