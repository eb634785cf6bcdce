use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::thread;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::harness::{Database, TestApp, eventually, table};

/// A client that says what it likes, when it likes.
struct RawClient(BufReader<TcpStream>);

impl RawClient {
    fn sending(app: &TestApp, text: &str) -> Self {
        let stream = TcpStream::connect(app.address()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let client = Self(BufReader::new(stream));
        client.send(text);
        client
    }

    /// Announces a body of `length` bytes.
    fn posting(app: &TestApp, path: &str, length: usize) -> Self {
        let headers = format!("content-type: application/json\r\ncontent-length: {length}");
        Self::sending(app, &format!("POST {path} HTTP/1.1\r\n{headers}\r\n\r\n"))
    }

    /// False once the service has hung up.
    fn send(&self, text: &str) -> bool {
        self.0.get_ref().write_all(text.as_bytes()).is_ok()
    }

    fn trickle_until_dropped(&self, text: &str) {
        eventually("the service hangs up", || {
            thread::sleep(Duration::from_millis(200));
            (!self.send(text)).then_some(())
        });
    }

    fn status(&mut self) -> u16 {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        line.split(' ').nth(1).unwrap().parse().unwrap()
    }
}

#[test]
fn what_is_too_large_is_refused_and_nothing_of_it_is_stored() {
    let app = TestApp::start();
    assert_eq!(RawClient::posting(&app, "/v1/ratings", (256 << 20) + 1).status(), 413);
    assert_eq!(RawClient::posting(&app, "/v1/predictions", (16 << 20) + 1).status(), 413);
    let head = format!("GET /v1/stats HTTP/1.1\r\nlong: {}", "x".repeat(128 << 10));
    assert_eq!(RawClient::sending(&app, &head).status(), 431);

    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    writeln!(packed, "{{\"item\":\"i\",\"other\":\"{}\"}}", "x".repeat(1 << 19)).unwrap();
    let bomb = packed.finish().unwrap().repeat(513);
    app.upload("/v1/items", "application/x-ndjson", bomb).problem(413, "body_too_large");
    let rows = format!("item\n{}", "i\n".repeat(5_000_001));
    app.upload("/v1/items", "text/csv", rows).problem(413, "too_many_rows");

    let pairs = Value::from(vec![json!({"user": 1, "item": 1}); 10_001]);
    app.try_post("/v1/predictions", pairs).problem(413, "too_many_rows");
    let exclude = json!({"exclude": vec![1; 100_001]});
    app.try_post("/v1/recommendations", exclude).problem(400, "invalid_parameter");
    let nested = format!("[{{\"user\":1,\"item\":{}}}]", "[".repeat(100_000));
    app.upload("/v1/predictions", "application/json", nested).problem(400, "invalid_body");
    app.try_get(&format!("/v1/users/{}", "x".repeat(257))).problem(400, "invalid_parameter");
    assert_eq!(app.get("/v1/stats")["items"], 0);
}

#[test]
fn uploads_past_their_number_or_their_room_are_told_to_retry_and_small_writes_pass() {
    let app = TestApp::start();
    let large = table("item", 50_000, |n| format!("{n:>90}"));
    let upload = || app.upload("/v1/items", "text/csv", format!("{large}a,b\n"));
    for (clients, kib) in [(256, 65), (2, 191 << 10)] {
        let spaces = " ".repeat(kib << 10);
        let unfinished: Vec<_> =
            (0..clients).map(|_| RawClient::posting(&app, "/v1/items", 256 << 20)).collect();
        assert!(unfinished.iter().all(|client| client.send(&spaces)));
        // Time for the service to read it all, or the next upload could take another's room.
        thread::sleep(Duration::from_secs(1));
        let refused = upload();
        refused.problem(429, "busy");
        assert!(refused.headers.contains_key("retry-after"));
        app.rate("u", "i", true);
        drop(unfinished);
        eventually("there is room again", || (upload().status == 400).then_some(()));
    }
}

#[test]
fn of_uploads_that_together_overflow_the_room_one_gets_through() {
    let app = TestApp::start();
    let (spaces, blocks) = (" ".repeat(1 << 20), 140);
    let statuses = thread::scope(|scope| {
        let upload = || {
            let mut client = RawClient::posting(&app, "/v1/items", blocks * spaces.len() + 2);
            (0..blocks).map(|_| &*spaces).chain(["[]"]).all(|text| client.send(text));
            client.status()
        };
        [(); 4].map(|()| scope.spawn(upload)).map(|upload| upload.join().unwrap())
    });
    assert!(statuses.contains(&200) && statuses.iter().all(|status| [200, 429].contains(status)));
}

#[test]
fn the_queue_of_refits_is_bounded() {
    let app = TestApp::on(&Database::start(), &["--no-fit"]);
    for _ in 0..100 {
        app.ask_for_refit(json!({}));
    }
    app.try_post("/v1/admin/refits", json!({})).problem(429, "busy");
}

#[test]
fn clients_that_trickle_idle_or_never_read_are_dropped() {
    let app = TestApp::start();
    let long_id = "x".repeat(200);
    app.csv("ratings", &table("user,item,liked", 80_000, |n| format!("{long_id},{n},1")));
    thread::scope(|scope| {
        scope.spawn(|| {
            let client = RawClient::sending(&app, "GET /v1/stats HTTP/1.1\r\nslow: ");
            client.trickle_until_dropped("x");
        });
        scope.spawn(|| {
            let client = RawClient::posting(&app, "/v1/ratings", 8 << 20);
            client.send(&" ".repeat(4 << 20));
            client.trickle_until_dropped(" ");
        });
        scope.spawn(|| assert_eq!(RawClient::posting(&app, "/v1/ratings", 9).status(), 408));
        scope.spawn(|| assert!(RawClient::sending(&app, "").0.fill_buf().unwrap().is_empty()));
        scope.spawn(|| {
            let requests = "GET /docs/swagger-ui-bundle.js HTTP/1.1\r\n\r\n".repeat(50);
            RawClient::sending(&app, &requests).trickle_until_dropped("\r\n");
        });

        let export = "/v1/admin/export/ratings";
        let _unread = [(); 3].map(|()| {
            let mut client = RawClient::sending(&app, &format!("GET {export} HTTP/1.1\r\n\r\n"));
            assert_eq!(client.status(), 200);
            client
        });
        app.try_get(export).problem(429, "busy");
        eventually("an export's turn is free", || {
            thread::sleep(Duration::from_millis(200));
            (app.try_get("/v1/admin/export/items").status == 200).then_some(())
        });
    });
}

#[test]
fn clients_cannot_take_the_open_files_that_reaching_postgres_needs() {
    let database = Database::start();
    let app = TestApp::with(|command| {
        // SAFETY: between fork and exec, this makes one plain system call.
        unsafe { command.pre_exec(|| rlimit::Resource::NOFILE.set(32, 100)) }
            .env("DATABASE_URL", database.url())
    });
    assert!(app.log().contains("only 36 connections"));
    let rating = r#"{"user": "u", "item": "i", "liked": true}"#;
    let clients = [(); 120].map(|()| RawClient::posting(&app, "/v1/ratings", rating.len()));
    database.stop();
    eventually("it notices", || app.log().contains("writes are refused").then_some(()));
    database.start_again();
    eventually("it reconnects", || app.log().contains("the database is back").then_some(()));
    for mut client in clients {
        client.send(rating);
        assert_eq!(client.status(), 200);
    }
}
