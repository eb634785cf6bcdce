use std::process::Command;

use serde_json::json;

use crate::harness::{Database, TestApp, eventually, refusal, run};

/// The log of a service that refuses `database`, which it must leave as it was.
fn refusal_of(database: &Database) -> String {
    let dump = || {
        let dump = run(Command::new("pg_dump").arg(database.url()));
        // These lines hold a random key.
        Vec::from_iter(dump.lines().filter(|line| !line.contains("restrict ")).map(str::to_owned))
    };
    let before = dump();
    let log = refusal(&[("DATABASE_URL", &database.url())]);
    assert_eq!(dump(), before);
    log
}

#[test]
fn a_database_from_a_newer_kith_is_left_untouched_by_a_starting_and_a_running_service() {
    let app = TestApp::start().with_two_camps();
    let list = app.list("a0", "");
    app.database().sql("insert into _sqlx_migrations values (9999, 'later', now(), true, '', 0)");
    eventually("it notices", || app.log().contains("a newer Kith").then_some(()));
    app.try_post("/v1/items", json!({"item": "new"})).problem(503, "database_unavailable");
    assert_eq!(app.list("a0", ""), list);
    assert!(refusal_of(app.database()).contains("newer Kith"));
}

#[test]
fn another_program_s_database_is_left_untouched() {
    let database = Database::start();
    database.sql("create table ratings (stars int); insert into ratings values (5)");
    assert!(refusal_of(&database).contains("database of their own"));
}

#[test]
fn a_pinned_model_in_another_format_is_replaced_once_for_all_replicas() {
    let old = TestApp::start().with_two_camps();
    let database = old.database().clone();
    old.quick_refit();
    old.post("/v1/admin/models/1/activate", json!({}));
    drop(old);
    database.sql(
        "update model_parts set bytes = set_byte(bytes, 7, 1); update models set summary = '{}'",
    );

    let serving = [(); 2].map(|()| TestApp::on(&database, &["--no-fit"]));
    assert!(serving[0].log().contains("the model has format"));
    assert_eq!((serving[0].serving(), serving[0].list("a0", "").len()), (None, 10));
    let _fitter = TestApp::on(&database, &[]);
    assert_eq!(eventually("a model answers", || serving[1].serving()), 2);
    assert_eq!(database.sql("select count(*) from refits"), ["2"]);
}
