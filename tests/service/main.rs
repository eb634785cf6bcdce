//! The service as its users meet it: real `kith serve` processes on a real Postgres.
#![cfg(feature = "server")]

mod access;
mod deletes;
mod harness;
mod lists;
mod live;
mod refits;
mod spec;
mod transfer;
mod writes;
