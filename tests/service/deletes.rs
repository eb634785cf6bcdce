use serde_json::json;

use crate::harness::{TestApp, eventually};

const ERASED: &str = "erase-me";

#[track_caller]
fn assert_gone(app: &TestApp) {
    app.try_get(&format!("/v1/users/{ERASED}")).problem(404, "not_found");
    assert_eq!(app.get(&format!("/v1/users/{ERASED}/recommendations"))["basis"], "population");
    assert_eq!(app.probability(ERASED, "x1"), app.probability("stranger", "x1"));
    assert_eq!(app.probability("a0", "x0"), app.probability("a0", "unknown"));
    for path in [
        "/v1/users/stranger/recommendations?limit=1000&explain=true",
        "/v1/users/a1/recommendations?limit=1000&explain=true&order=probability",
        "/v1/users/a1/ratings",
        "/v1/users/a1/friends",
        "/v1/items/x1/similar?limit=1000",
        "/v1/items/x9/audience?limit=1000",
        "/v1/admin/sufficiency",
        "/v1/admin/models/current/map?limit=1000",
    ] {
        let answer = app.get(path).to_string();
        assert!(!answer.contains(ERASED) && !answer.contains("\"x0\""), "{path}: {answer}");
    }
    app.assert_agrees_with_database();
}

#[test]
fn what_is_deleted_stays_gone_through_a_running_refit_a_restart_and_an_older_model() {
    let mut app = TestApp::start().with_two_camps();
    app.csv("ratings", &format!("user,item,liked\n{ERASED},x1,1\n{ERASED},x2,1\na1,x0,1\n"));
    app.csv("friendships", &format!("user,friend\n{ERASED},a1\n"));
    app.post("/v1/items", json!({"item": "x3", "author": ERASED}));
    let older = app.refit(json!({}));

    let database = app.database().clone();
    let mut holder = database.session();
    holder.sql("begin; lock table model_parts");
    let refit = app.post("/v1/admin/refits", json!({"fresh": true}))["id"].take();
    eventually("the fit is being stored", || {
        database.sql("select 1 from pg_locks where not granted").pop()
    });
    for path in [&format!("/v1/users/{ERASED}"), "/v1/items/x0"] {
        app.delete(path);
        app.delete(path);
    }
    assert_gone(&app);
    holder.sql("commit");
    eventually("the refit ends", || {
        (app.get(&format!("/v1/admin/refits/{refit}"))["status"] == "succeeded").then_some(())
    });
    assert_gone(&app);
    app.restart();
    assert_gone(&app);
    app.post(&format!("/v1/admin/models/{older}/activate"), json!({}));
    assert_gone(&app);

    let in_hex: String = ERASED.bytes().map(|byte| format!("{byte:02x}")).collect();
    for table in database.sql("select tablename from pg_tables where schemaname = 'public'") {
        let dump = database.sql(&format!("select row::text from {table} as row")).concat();
        assert!(!dump.contains(ERASED) && !dump.contains(&in_hex), "the id is still in {table}");
    }
}

#[test]
fn an_id_that_is_used_again_starts_afresh() {
    let app = TestApp::start().with_two_camps();
    app.refit(json!({}));
    app.delete("/v1/users/a0");
    app.csv("ratings", "user,item,liked\na0,y1,1\nnew,y1,1\n");
    assert_eq!(app.get("/v1/users/a0")["membership"], app.get("/v1/users/new")["membership"]);
    assert_eq!(app.get("/v1/users/a0")["friends"], 0);
}

#[test]
fn a_deleted_rating_or_friendship_counts_no_longer() {
    let app = TestApp::start().with_two_camps();
    app.csv("ratings", "user,item,liked\nme,x0,1\n");
    app.csv("friendships", "user,friend\nme,a0\n");
    app.refit(json!({}));
    app.delete("/v1/users/me/ratings/x0");
    assert_eq!(app.get("/v1/users/me/recommendations")["basis"], "friends");
    assert!(app.list("me", "limit=1000").contains(&"x0".into()));
    app.delete("/v1/users/a0/friends/me");
    assert_eq!(
        app.get("/v1/users/me/recommendations")["items"],
        app.get("/v1/users/stranger/recommendations")["items"]
    );
    app.assert_agrees_with_database();
}
