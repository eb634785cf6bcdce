//! A fitted model, and how it is stored.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::auto::{Blend, Packed};
use super::clusters::Clusters;
use super::fit::Lineage;
use super::lanes::LANES;
use super::numbering::Slots;
use super::ranking::Ranker;
use super::rows::raw;
use super::{Item, Method, Report, Tally};

/// Raised whenever the stored form, or the meaning of a number in it, changes.
const FORMAT: u32 = 2;
const MAGIC: [u8; 4] = *b"KITH";

/// What a model says about itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Summary {
    pub method: Method,
    /// The preference levels, in rising order.
    pub levels: Vec<f64>,
    /// The chance that two users in one cluster are friends.
    pub alpha: f64,
    /// The chance that two users in different clusters are friends.
    pub beta: f64,
    /// Users with a like, a dislike or a friend, by their likeliest cluster.
    pub cluster_sizes: Vec<usize>,
    /// Friendships between each two clusters, and on the diagonal within each.
    pub links: Vec<Vec<u64>>,
    pub seed: u64,
    /// Whether the fit started from the model before it.
    pub warm: bool,
    /// From the last fresh fit. Null under `paper`, which holds nothing out.
    pub report: Option<Report>,
}

/// An immutable model. The default one knows nobody, and answers from tallies and friends' likes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Model {
    pub(super) summary: Summary,
    pub(super) slots: Slots,
    /// For each slot that the model has rows for.
    #[serde(with = "raw")]
    pub(super) tallies: Vec<Tally>,
    #[serde(with = "raw")]
    pub(super) fingerprints: Vec<u32>,
    pub(super) clusters: Option<Clusters>,
    #[serde(with = "raw")]
    pub(super) traits: Vec<Packed>,
    /// Absent if the clusters alone predict as well.
    pub(super) blend: Option<Blend>,
    pub(super) ranker: Ranker,
    pub(super) lineage: Lineage,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the bytes are not a Kith model")]
    NotAModel,
    #[error("the model has format {0}, and this version of Kith reads format {FORMAT}")]
    OtherFormat(u32),
    #[error("the model is damaged: its checksum is wrong")]
    Checksum,
    #[error("the model is damaged: its parts do not fit together")]
    Malformed,
}

impl Model {
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The item's likes and dislikes at the fit.
    pub fn tally(&self, item: Item) -> Tally {
        self.tallies.get(self.slots.slot(item)).copied().unwrap_or_default()
    }

    /// ûₖ for the item: a level under `paper`, and the posterior mean under `auto`.
    /// It is ½ for a cluster that the model does not have.
    pub fn preference(&self, cluster: usize, item: Item) -> f32 {
        let Some(clusters) = self.clusters_with(cluster) else { return 0.5 };
        match self.summary.method {
            Method::Paper => clusters.levels[self.level(cluster, item).0] as f32,
            Method::Auto => {
                clusters.cells.at(self.row(item), cluster / LANES).preferences()[cluster % LANES]
            }
        }
    }

    /// The position of the cluster's likeliest level for the item, and its posterior probability.
    pub fn level(&self, cluster: usize, item: Item) -> (usize, f32) {
        self.clusters_with(cluster).map_or((0, 0.0), |clusters| {
            let verdict = clusters.verdicts.at(self.row(item), cluster);
            (verdict.level.into(), f32::from(verdict.certainty) / 255.0)
        })
    }

    fn clusters_with(&self, cluster: usize) -> Option<&Clusters> {
        self.clusters.as_ref().filter(|clusters| cluster < clusters.count())
    }

    /// The item's row in the tables, whose last row stands for every item without one.
    #[inline(always)]
    pub(super) fn row(&self, item: Item) -> usize {
        self.slots.slot(item).min(self.tallies.len())
    }

    #[inline(always)]
    pub(super) fn has_ratings_of(&self, slot: usize) -> bool {
        self.tallies.get(slot).is_some_and(|tally| tally.total() > 0)
    }

    /// `KITH`, the format as four bytes, the model, and an XXH3 checksum of all that as eight.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = [MAGIC, FORMAT.to_le_bytes()].concat();
        postcard::to_io(self, &mut bytes).expect("a model is plain data, and a list takes any");
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let (sealed, checksum) = bytes.split_last_chunk().ok_or(DecodeError::NotAModel)?;
        let (format, body) = sealed
            .strip_prefix(&MAGIC)
            .and_then(|rest| rest.split_first_chunk())
            .ok_or(DecodeError::NotAModel)?;
        match u32::from_le_bytes(*format) {
            FORMAT if xxh3_64(sealed) == u64::from_le_bytes(*checksum) => {
                postcard::from_bytes(body).ok().filter(Self::is_valid).ok_or(DecodeError::Malformed)
            }
            FORMAT => Err(DecodeError::Checksum),
            other => Err(DecodeError::OtherFormat(other)),
        }
    }

    /// Whether every index that answering will follow is in range.
    fn is_valid(&self) -> bool {
        let (users, items) = (self.fingerprints.len(), self.tallies.len());
        let Summary { levels, cluster_sizes: sizes, links, .. } = &self.summary;
        let described =
            self.clusters.as_ref().map(|clusters| (&clusters.levels[..], &clusters.sizes[..]));
        described.unwrap_or_default() == (levels, sizes)
            && links.len() == sizes.len()
            && links.iter().all(|row| row.len() == sizes.len())
            && self.slots.is_valid()
            && items <= self.slots.len()
            && self.clusters.as_ref().is_none_or(|clusters| clusters.is_valid(users, items))
            && self.blend.as_ref().is_none_or(|blend| blend.is_valid(users, items))
            && self.ranker.is_valid(items, self.slots.len())
    }
}
