//! Files named on the command line.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::Context;

use super::progress;
use crate::estimator::Dataset;
use crate::ingest::{self, Batch, Kind, Thresholds};

/// The flags that turn stars into likes and dislikes.
#[derive(clap::Args)]
pub struct Stars {
    /// This many stars or more are a like
    #[arg(long, env = "KITH_LIKE_FROM", value_name = "STARS", allow_negative_numbers = true)]
    like_from: Option<f64>,
    /// This many stars or fewer are a dislike; those in between are "seen, no opinion"
    #[arg(long, env = "KITH_DISLIKE_TO", value_name = "STARS", allow_negative_numbers = true)]
    dislike_to: Option<f64>,
}

impl Stars {
    pub fn thresholds(&self) -> Result<Option<Thresholds>, ingest::Error> {
        Thresholds::new(self.like_from, self.dislike_to)
    }
}

/// A whole file of any size and format.
pub fn load(path: &Path, kind: Kind, thresholds: Option<Thresholds>) -> anyhow::Result<Batch> {
    read(path, |source| ingest::read_file(kind, thresholds, source))
}

/// A file of ratings and one of friendships, for the estimator.
pub fn dataset(
    ratings: &Path,
    friendships: Option<&Path>,
    thresholds: Option<Thresholds>,
) -> anyhow::Result<Dataset> {
    let rated = load(ratings, Kind::Ratings, thresholds)?;
    let linked = match friendships {
        Some(path) => load(path, Kind::Friendships, None)?,
        None => ingest::read_file(Kind::Friendships, None, std::io::empty())?,
    };
    Ok(ingest::dataset(&rated, &linked))
}

/// Runs `reader` on a file, or on standard input for `-`, with a progress bar.
pub fn read<T>(
    path: &Path,
    reader: impl FnOnce(&mut dyn Read) -> Result<T, ingest::Error>,
) -> anyhow::Result<T> {
    let (name, source, size): (_, Box<dyn Read>, _) = if path == "-" {
        ("standard input".to_owned(), Box::new(io::stdin()), None)
    } else {
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("can't open {name}"))?;
        let about = file.metadata()?;
        anyhow::ensure!(!about.is_dir(), "{name} is a folder, not a file");
        (name, Box::new(file), about.is_file().then_some(about.len()))
    };
    let bar = progress::bytes(format!("Reading {name}"), size);
    reader(&mut bar.wrap_read(source)).context(name)
}
