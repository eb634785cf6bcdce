//! Every other route and command, one request at a time.

use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::harness::{TestApp, kith, table};
use crate::load::{output, while_repeating};
use crate::tables::{FRIENDSHIPS, RATINGS, Tables, csv, file};
use crate::{ROWS_A_REQUEST, seconds, show};

const REPEATS: usize = 21;
const HEAVY: usize = 100_000;
const WAITING: usize = 32;

pub fn time_all(app: &TestApp, tables: &Tables) {
    let timer = Timer { users: tables.users, items: tables.items };
    app.csv(
        "items",
        &table("item,tags", tables.items, |n| format!("{n},half{}|thousandth{}", n % 2, n % 1000)),
    );
    reads(app, &timer);
    heavy_users(app, &timer);
    timer.median("delete a rating", |user, item| {
        app.rate(&user.to_string(), &item.to_string(), true);
        seconds(|| app.delete(&format!("/v1/users/{user}/ratings/{item}")))
    });
    timer.each("erase a user", |user, _| app.delete(&format!("/v1/users/{user}")));
    timer.each("erase an item", |_, item| app.delete(&format!("/v1/items/{item}")));
    bulk(app, tables, &timer);
}

fn reads(app: &TestApp, timer: &Timer) {
    for query in [
        "limit=10",
        "explain=true",
        "limit=1000",
        "tag=half0",
        "tag=thousandth0",
        "min_probability=0.9",
        "order=probability",
    ] {
        timer.each(&format!("list, {query}"), |user, _| {
            app.try_get(&format!("/v1/users/{user}/recommendations?{query}"))
        });
    }
    timer.median("list, the page after 1,000 items", |user, _| {
        let path = format!("/v1/users/{user}/recommendations");
        let next = app.get(&format!("{path}?limit=1000"))["next"].take();
        seconds(|| app.get(&format!("{path}?cursor={}", next.as_str().unwrap_or_default())))
    });
    let some = |first: usize, count: usize, of: usize| {
        Vec::from_iter((0..count).map(|n| (first + n * 7_919) % of))
    };
    let post = |path: &str, body: Value| {
        let body = body.to_string();
        seconds(|| assert_eq!(app.upload(path, "application/json", body).status, 200))
    };
    timer.median("list, 500 candidates", |user, item| {
        post(
            "/v1/recommendations",
            json!({"user": user, "candidates": some(item, 500, timer.items)}),
        )
    });
    timer.median("list, a visitor", |user, item| {
        let ratings = some(item, 10, timer.items)
            .into_iter()
            .map(|item| json!({"item": item, "liked": true}));
        post(
            "/v1/recommendations",
            json!({"ratings": Value::from_iter(ratings), "friends": some(user, 10, timer.users)}),
        )
    });
    timer.median("10,000 predictions", |user, item| {
        let pairs =
            some(user, 10_000, timer.users).into_iter().zip(some(item, 10_000, timer.items));
        post(
            "/v1/predictions",
            pairs.map(|(user, item)| json!({"user": user, "item": item})).collect(),
        )
    });
    timer.each("similar", |_, item| app.get(&format!("/v1/items/{item}/similar")));
    timer.each("audience", |_, item| app.get(&format!("/v1/items/{item}/audience")));
    timer.each("sufficiency", |_, _| app.get("/v1/admin/sufficiency"));
}

fn heavy_users(app: &TestApp, timer: &Timer) {
    app.csv("ratings", &table(RATINGS, HEAVY, |n| format!("critic,{n},{}", n % 2)));
    app.csv("friendships", &table(FRIENDSHIPS, HEAVY, |n| format!("star,{n}")));
    for (user, what) in [("critic", "100,000 ratings"), ("star", "100,000 friends")] {
        timer.each(&format!("{what}: list"), |_, _| app.list(user, "explain=true"));
        timer.each(&format!("{what}: prediction"), |_, item| {
            app.probability(user, &item.to_string())
        });
        timer.each(&format!("{what}: one more"), |friend, item| match user {
            "critic" => app.csv("ratings", &format!("{RATINGS}\n{user},{item},seen")),
            _ => app.csv("friendships", &format!("{FRIENDSHIPS}\n{user},other{friend}")),
        });
        show(
            &format!("{what}: erase, ms"),
            1e3 * seconds(|| app.delete(&format!("/v1/users/{user}"))),
        );
    }
}

fn bulk(app: &TestApp, tables: &Tables, timer: &Timer) {
    let rows = &tables.ratings[..ROWS_A_REQUEST.min(tables.ratings.len())];
    let objects =
        |prefix: &str| {
            let fields = rows.iter().map(|row| Vec::from_iter(row.split(',')));
            Vec::from_iter(fields.map(|f| {
                format!(r#"{{"user":{},"item":"{prefix}{}","liked":{}}}"#, f[0], f[1], f[2])
            }))
        };
    for (name, kind, body) in [
        ("JSON import", "application/json", format!("[{}]", objects("j").join(","))),
        ("NDJSON import", "application/x-ndjson", objects("n").join("\n")),
        ("CSV import over stored rows", "text/csv", csv(RATINGS, rows)),
    ] {
        show(
            &format!("{name}, rows/s"),
            rows.len() as f64 / seconds(|| app.upload("/v1/ratings", kind, body).ok()),
        );
    }
    let command = |arguments: &[&str]| {
        seconds(|| output(kith().env("KITH_URL", &app.url).args(arguments).stdout(Stdio::null())))
    };
    let lines = file(&objects("c").join("\n"));
    show(
        "kith import, rows/s",
        rows.len() as f64 / command(&["import", "ratings", lines.path().to_str().unwrap()]),
    );
    let stored = app.get("/v1/stats")["ratings"].as_f64().unwrap();
    show("kith export, rows/s", stored / command(&["export", "ratings"]));

    during_imports(app, rows, timer);
    let [ratings, friendships] =
        [csv(RATINGS, &tables.ratings), csv(FRIENDSHIPS, &tables.friendships)]
            .map(|text| file(&text));
    show(
        "kith evaluate, s",
        command(&[
            "evaluate",
            ratings.path().to_str().unwrap(),
            friendships.path().to_str().unwrap(),
        ]),
    );
}

/// Each import brings new users. Meanwhile one client reads, and another writes.
fn during_imports(app: &TestApp, rows: &[String], timer: &Timer) {
    let round = AtomicUsize::new(0);
    let import = || {
        let round = round.fetch_add(1, Ordering::Relaxed) + 1;
        app.csv("ratings", &table(RATINGS, rows.len(), |n| format!("round{round}-{}", rows[n])))
    };
    let rate = |user: usize, item: usize| app.rate(&user.to_string(), &item.to_string(), true);
    while_repeating(import, || {
        timer.tail("during imports, a list", |user, _| app.list(&user.to_string(), ""));
        timer.tail("during imports, a rating", rate);
        // These wait, if the import has created their user first. The others must not.
        let newcomer = || {
            let (round, row) = (round.load(Ordering::Relaxed), rand::random_range(0..rows.len()));
            app.csv("ratings", &format!("{RATINGS}\nround{round}-{}", rows[row]))
        };
        let crowd =
            || thread::scope(|scope| (0..WAITING).for_each(|_| drop(scope.spawn(newcomer))));
        while_repeating(crowd, || timer.tail("the same, beside 32 that wait", rate));
    });
}

/// Times requests about users and items at random.
struct Timer {
    users: usize,
    items: usize,
}

impl Timer {
    fn each<T>(&self, name: &str, request: impl Fn(usize, usize) -> T) {
        self.median(name, |user, item| seconds(|| request(user, item)));
    }

    /// `timed` returns the seconds of the part that counts.
    fn median(&self, name: &str, timed: impl Fn(usize, usize) -> f64) {
        let mut times =
            Vec::from_iter(self.pairs(name).take(REPEATS).map(|(user, item)| timed(user, item)));
        times.sort_by(f64::total_cmp);
        show(&format!("{name}, ms"), 1e3 * times[REPEATS / 2]);
    }

    /// The 99th percentile and the slowest, over eight seconds.
    fn tail<T>(&self, name: &str, request: impl Fn(usize, usize) -> T) {
        let started = Instant::now();
        let pairs = self.pairs(name).take_while(|_| started.elapsed().as_secs() < 8);
        let mut times = Vec::from_iter(pairs.map(|(user, item)| seconds(|| request(user, item))));
        times.sort_by(f64::total_cmp);
        show(&format!("{name}, p99 ms"), 1e3 * times[times.len() * 99 / 100]);
        show(&format!("{name}, most ms"), 1e3 * times[times.len() - 1]);
    }

    /// Other pairs for each name, so that no request finds its rows in the cache.
    fn pairs(&self, name: &str) -> impl Iterator<Item = (usize, usize)> {
        let mut rng =
            rand_pcg::Pcg64Mcg::seed_from_u64(xxhash_rust::xxh3::xxh3_64(name.as_bytes()));
        std::iter::repeat_with(move || {
            (rng.random_range(0..self.users), rng.random_range(0..self.items))
        })
    }
}
