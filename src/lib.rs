//! Kith recommends items from likes, dislikes and friendships.

pub mod estimator;

#[cfg(feature = "server")]
pub mod cli;
#[cfg(feature = "server")]
pub mod ingest;
#[cfg(feature = "server")]
pub mod store;
