//! From data to a model.

use super::numbering::{Roster, Slots};
use super::stages::likelihood::Census;
use super::{Data, FitError, Item, Method, Model, Params, Summary, User, paper};

/// Is told the name of each stage as it begins.
pub type Progress<'a> = &'a (dyn Fn(&'static str) + Sync);

/// Fits a model in the current rayon pool. `previous` allows a warm fit.
pub fn fit(
    data: &impl Data,
    params: &Params,
    _previous: Option<&Model>,
    progress: Progress,
) -> Result<Model, FitError> {
    params.check()?;
    progress("reading");
    let (slots, items) = Slots::default().extended(0, data);
    let roster = Roster::new(data);
    let sample = roster.copy(data, &slots, items);
    if sample.rating_count() == 0 {
        return Err(FitError::NoRatings);
    }
    let mut clusters = paper::fit(&sample, params, progress);
    let census = Census::new(&sample, &clusters.labels, clusters.count());
    let (alpha, beta) = census.densities();
    clusters.renumber(&roster, data.users());
    Ok(Model {
        summary: Summary {
            method: Method::Paper,
            levels: clusters.levels.clone(),
            alpha,
            beta,
            links: census.links(),
            cluster_sizes: census.sizes,
            seed: params.seed,
            warm: false,
            report: None,
        },
        slots,
        tallies: (0..items as u32).map(|slot| sample.tally(Item(slot))).collect(),
        fingerprints: (0..data.users() as u32).map(|user| data.fingerprint(User(user))).collect(),
        clusters: Some(clusters),
    })
}
