//! Bytes in any accepted format to checked rows, for HTTP, `import` and `evaluate` alike.

mod batch;

pub use batch::{Batch, FriendshipRow, ItemRow, Micros, Names, RatingRow, Rows};
