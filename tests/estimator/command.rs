//! `kith evaluate`.

use std::fs;
use std::process::{Command, Output};

use kith::estimator::Opinion;

use crate::world::World;

fn evaluate(flags: &str) -> Output {
    let (folder, world) = (tempfile::tempdir().unwrap(), World::lifelike(500, 150, 4));
    let stars = |opinion| if opinion == Opinion::Like { 5 } else { 1 };
    let ratings = world
        .ratings
        .iter()
        .map(|&(user, item, opinion)| format!("u{},{},{}\n", user.0, item.0, stars(opinion)));
    let friendships = world.friendships.iter().map(|(a, b)| format!("u{},u{}\n", a.0, b.0));
    fs::write(
        folder.path().join("r.csv"),
        format!("user,item,stars\n{}", ratings.collect::<String>()),
    )
    .unwrap();
    fs::write(
        folder.path().join("f.csv"),
        format!("user,friend\n{}", friendships.collect::<String>()),
    )
    .unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_kith"));
    command.current_dir(&folder).arg("evaluate").args(flags.split_whitespace()).output().unwrap()
}

#[test]
fn json_has_every_method_with_friends_matched_by_id() {
    let output = evaluate("r.csv f.csv --like-from 4 --dislike-to 2 --json");
    let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let figure =
        |method: &str, users: &str, name: &str| json[method][users][name].as_f64().unwrap();
    assert!(figure("auto", "warm", "log_loss") < figure("item_average", "warm", "log_loss"));
    assert!(figure("auto", "warm", "ndcg") > figure("paper", "warm", "ndcg"));
    assert!(figure("auto", "cold", "ndcg") > figure("auto_without_graph", "cold", "ndcg"));
}

#[test]
fn the_table_needs_no_friendships_and_says_what_that_means() {
    let text = String::from_utf8(evaluate("r.csv --like-from 4 --dislike-to 2").stdout).unwrap();
    for part in ["\nauto   ", "\npaper ", "\nitem average ", "\nmost liked ", "no friendships, so"]
    {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn stars_without_thresholds_are_refused() {
    let output = evaluate("r.csv f.csv");
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("like"));
}
