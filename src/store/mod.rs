//! Everything that touches Postgres.

pub mod embedded;
