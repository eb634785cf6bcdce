//! How many ratings are enough, and what the friendship graph is worth: Theorems 1 and 2 of
//! Jo and Lee (ICML 2021).
//!
//! [`Plan`] answers for an imagined service, and [`sufficiency`] for a fitted model.

mod levels;
mod plan;
mod sufficiency;
mod threshold;

pub use plan::{Plan, PlanError};
pub use sufficiency::{Sufficiency, sufficiency};
pub use threshold::{Term, Threshold};
