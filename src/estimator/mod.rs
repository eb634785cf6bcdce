//! Sparse ratings and a friendship graph in, a model out. No I/O, and no text ids.

mod data;

pub use data::{Data, Item, Opinion, Rating, Tally, User};
