//! The paper's stages, which both methods share.

pub mod kmeans;
pub mod likelihood;
pub mod spectral;
