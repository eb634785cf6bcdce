//! `kith simulate data` and `skewed`: a draw, streamed into CSV files.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use indicatif::HumanCount;
use serde::Serialize;

use crate::cli::plan::ModelArgs;
use crate::cli::progress;
use crate::estimator::{Item, MAX_CLUSTERS, Opinion, User};
use crate::simulation::{BlockModel, Planted, Skewed};
use crate::theory::Plan;

/// Of users, and of pairs of a cluster and an item: the truth is held in memory.
const MAX_SIZE: u64 = 200_000_000;
/// Of a user's mean number of ratings or friends.
const MAX_ROW: i64 = 100_000;

#[derive(clap::Args)]
pub struct DataArgs {
    /// Where to write ratings.csv, friendships.csv and the true clusters.csv
    folder: PathBuf,
    #[command(flatten)]
    model: ModelArgs,
    /// The probability that a user has rated an item
    #[arg(long, value_name = "P", value_parser = probability)]
    rate: f64,
    /// Move each pair's probability of friendship by a uniform draw from −θ to θ
    #[arg(long, value_name = "θ", default_value_t = 0.0, value_parser = probability)]
    noise: f64,
}

#[derive(clap::Args)]
pub struct SkewedArgs {
    /// Where to write ratings.csv, friendships.csv and the true clusters.csv
    folder: PathBuf,
    /// The number of users
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    users: u64,
    /// The number of items [default: a tenth of the users]
    #[arg(long, value_name = "M", value_parser = clap::value_parser!(u64).range(1..))]
    items: Option<u64>,
    /// The number of clusters, which are unequal
    #[arg(long, value_name = "K", default_value_t = 16)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MAX_CLUSTERS as i64))]
    clusters: u16,
    /// The average user's number of ratings
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(..=MAX_ROW))]
    ratings: u32,
    /// The average user's number of friends
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(..=MAX_ROW))]
    friends: u32,
}

fn probability(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|p| (0.0..=1.0).contains(p)).ok_or("give a number from 0 to 1")
}

pub fn planted(args: DataArgs, seed: u64) -> anyhow::Result<()> {
    let plan = Plan::from(args.model);
    let threshold = plan.threshold()?;
    check_size(plan.users, plan.items, plan.cluster_sizes.len())?;
    let planted = Planted::random(&plan, seed);
    let graph = BlockModel { alpha: plan.alpha, beta: plan.beta, noise: args.noise };
    let (ratings, friendships) =
        (planted.ratings(args.rate, seed), planted.friendships(graph, seed));
    write(&args.folder, &planted, ratings, friendships)?;
    eprintln!("The rate is {:.2} times the threshold p*.", args.rate / threshold.observation_rate);
    Ok(())
}

pub fn skewed(args: SkewedArgs, seed: u64) -> anyhow::Result<()> {
    let items = args.items.unwrap_or(args.users.div_ceil(10));
    check_size(args.users, items, args.clusters.into())?;
    let skewed = Skewed::random(args.users as usize, items as usize, args.clusters.into(), seed);
    let friendships = skewed.friendships(args.friends.into());
    write(&args.folder, &skewed.planted, skewed.ratings(args.ratings.into()), friendships)
}

fn check_size(users: u64, items: u64, clusters: usize) -> anyhow::Result<()> {
    ensure!(clusters <= MAX_CLUSTERS, "at most {MAX_CLUSTERS} clusters can be drawn");
    ensure!(
        users.max(items.saturating_mul(clusters as u64)) <= MAX_SIZE,
        "neither the users, nor the items times the clusters, may be more than {}",
        HumanCount(MAX_SIZE)
    );
    Ok(())
}

fn write(
    folder: &Path,
    planted: &Planted,
    ratings: impl Iterator<Item = (User, Item, Opinion)>,
    friendships: impl Iterator<Item = (User, User)>,
) -> anyhow::Result<()> {
    let paths = ["ratings.csv", "friendships.csv", "clusters.csv"].map(|name| folder.join(name));
    for path in &paths {
        // Files of these names may well be real data.
        ensure!(!path.exists(), "{} exists: remove it, or name another folder", path.display());
    }
    fs::create_dir_all(folder).with_context(|| format!("can't create {}", folder.display()))?;
    let ratings = ratings.map(|(u, item, opinion)| (u, (item, u8::from(opinion == Opinion::Like))));
    let clusters = (0..).map(User).zip(&planted.clusters);
    let users = planted.users();
    write_table(&paths[0], &["user", "item", "liked"], users, ratings)?;
    write_table(&paths[1], &["user", "friend"], users, friendships)?;
    write_table(&paths[2], &["user", "cluster"], users, clusters)
}

/// The rows come in the order of their users.
fn write_table(
    path: &Path,
    header: &[&str],
    users: usize,
    rows: impl Iterator<Item = (User, impl Serialize)>,
) -> anyhow::Result<()> {
    let bar = progress::count(format!("Writing {}", path.display()), Some(users as u64));
    let write_rows = || -> anyhow::Result<u64> {
        let mut table = csv::Writer::from_writer(File::create_new(path)?);
        table.write_record(header)?;
        let mut count = 0;
        for row in rows {
            if u64::from(row.0.0) > bar.position() {
                bar.set_position(row.0.0.into());
            }
            table.serialize(row)?;
            count += 1;
        }
        table.flush()?;
        Ok(count)
    };
    let count = write_rows().with_context(|| format!("can't write {}", path.display()))?;
    drop(bar);
    eprintln!("Wrote {} rows to {}.", HumanCount(count), path.display());
    Ok(())
}
