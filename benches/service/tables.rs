//! The data that is timed.

use kith::estimator::Opinion;
use kith::simulation::Skewed;
use rand::SeedableRng;
use rand::seq::SliceRandom;

pub const RATINGS: &str = "user,item,liked";
pub const FRIENDSHIPS: &str = "user,friend";

#[derive(clap::Args)]
pub struct Shape {
    #[arg(long, default_value_t = 500_000)]
    pub users: usize,
    #[arg(long, default_value_t = 50_000)]
    pub items: usize,
    #[arg(long, default_value_t = 16)]
    pub clusters: usize,
    /// For the average user
    #[arg(long, default_value_t = 21.0)]
    ratings: f64,
    /// For the average user
    #[arg(long, default_value_t = 20.0)]
    friends: f64,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// Lines of CSV, shuffled: sorted rows would flatter every index.
pub struct Tables {
    pub ratings: Vec<String>,
    pub friendships: Vec<String>,
}

impl Tables {
    pub fn draw(shape: &Shape) -> Self {
        let truth = Skewed::random(shape.users, shape.items, shape.clusters, shape.seed);
        let ratings = truth.ratings(shape.ratings);
        let ratings = ratings.map(|(user, item, opinion)| {
            format!("{},{},{}", user.0, item.0, u8::from(opinion == Opinion::Like))
        });
        let friendships = truth
            .friendships(shape.friends)
            .map(|(user, friend)| format!("{},{}", user.0, friend.0));
        let mut tables = Self { ratings: ratings.collect(), friendships: friendships.collect() };
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(shape.seed);
        tables.ratings.shuffle(&mut rng);
        tables.friendships.shuffle(&mut rng);
        tables
    }
}

pub fn csv(header: &str, rows: &[String]) -> String {
    format!("{header}\n{}\n", rows.join("\n"))
}

pub fn file(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}
