//! The theorems, the generators, and the commands that are built on them.

#[cfg(feature = "server")]
mod commands;
#[cfg(feature = "server")]
mod demo;
mod generators;
mod plan;
mod sufficiency;
