//! Kith recommends items from likes, dislikes and friendships.

pub mod estimator;
pub mod simulation;
pub mod theory;

#[cfg(feature = "server")]
pub mod cli;
#[cfg(feature = "server")]
pub mod demo;
#[cfg(feature = "server")]
mod http;
#[cfg(feature = "server")]
pub mod ingest;
#[cfg(feature = "server")]
mod live;
#[cfg(feature = "server")]
mod refit;
#[cfg(feature = "server")]
mod replica;
#[cfg(feature = "server")]
mod serving;
#[cfg(feature = "server")]
pub mod store;
