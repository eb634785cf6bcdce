//! From data to a model: fresh, or by going on from the last one.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::chance::Chance;
use super::clusters::Clusters;
use super::numbering::{Roster, Slots};
use super::ranking::{Ranker, Related};
use super::stages::likelihood::Census;
use super::{Data, Dataset, FitError, Item, Method, Model, Params, Summary, User, auto, paper};

/// The share of the data that may change before K, the weights and the report are out of date.
const LARGE_CHANGE: f32 = 0.1;

/// Is told the name of each stage as it begins.
pub type Progress<'a> = &'a (dyn Fn(&'static str) + Sync);

/// What tells whether a later fit may go on from a model.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lineage {
    params: Params,
    friendships: usize,
    /// The share of the data that has changed since the last fresh fit, and since the last fit
    /// that swept over everybody.
    since_fresh: f32,
    since_thorough: f32,
}

/// Fits a model in the current rayon pool.
///
/// Under `auto` the fit goes on from `previous` if that had the same parameters, and less than a
/// tenth of the data has changed since the last fresh fit. A fresh model depends only on the data
/// and the parameters: not on the numbering, nor on the number of threads.
pub fn fit(
    data: &impl Data,
    params: &Params,
    previous: Option<&Model>,
    progress: Progress,
) -> Result<Model, FitError> {
    params.check()?;
    progress("reading");
    let warm =
        previous.and_then(|previous| Some((previous, lineage_after(previous, data, params)?)));
    let (slots, items) = match &warm {
        Some((previous, _)) => previous.slots.extended(previous.tallies.len(), data),
        None => Slots::default().extended(0, data),
    };
    let roster = Roster::new(data);
    let sample = roster.copy(data, &slots, items);
    if sample.rating_count() == 0 {
        return Err(FitError::NoRatings);
    }

    let mut model = match (params.method, warm) {
        (Method::Paper, _) => {
            Model::new(&sample, paper::fit(&sample, params, progress), Related::default())
        }
        (Method::Auto, None) => auto::fresh(&sample, params, progress),
        (Method::Auto, Some((previous, mut lineage))) => {
            progress("updating");
            let thorough = lineage.since_thorough > auto::SMALL_CHANGE;
            if thorough {
                lineage.since_thorough = 0.0;
            }
            let model = auto::warm(
                previous,
                data,
                &roster.users,
                &sample,
                thorough,
                Chance::new(params.seed),
            );
            let summary =
                Summary { warm: true, report: previous.summary.report.clone(), ..model.summary };
            Model { summary, lineage, ..model }
        }
    };
    model.summary.seed = params.seed;
    model.lineage =
        Lineage { params: params.clone(), friendships: sample.friendship_count(), ..model.lineage };
    model.slots = slots;
    model.remember(data);
    model.ranker.related =
        model.ranker.related.with_users(data.users(), |user| roster.position(user));
    model.clusters.iter_mut().for_each(|clusters| clusters.renumber(&roster, data.users()));
    if let Some(blend) = &mut model.blend {
        blend.factors.users =
            blend.factors.users.picked(data.users(), |user| roster.position(user));
    }
    Ok(model)
}

/// The lineage of a warm fit from `previous`, if one will do.
fn lineage_after(previous: &Model, data: &impl Data, params: &Params) -> Option<Lineage> {
    previous.clusters.as_ref()?.habits.as_ref().filter(|_| previous.lineage.params == *params)?;
    let (mut ratings, mut changed_ratings) = (0.0, 0.0);
    for item in (0..data.items().max(previous.slots.len()) as u32).map(Item) {
        let (old, new) = (previous.tally(item), data.tally(item));
        ratings += f64::from(old.total());
        changed_ratings += f64::from(old.likes.abs_diff(new.likes))
            + f64::from(old.dislikes.abs_diff(new.dislikes));
    }
    let users = (0..data.users() as u32).into_par_iter().map(User);
    let (ends, changed_users) = users
        .map(|user| (data.friends(user).len(), usize::from(!previous.knows(data, user))))
        .reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
    let friendships = previous.lineage.friendships;
    // Changes that cancel out in the counts still show in the fingerprints.
    let change = (changed_ratings / ratings)
        .max(friendships.abs_diff(ends / 2) as f64 / friendships.max(1) as f64)
        .max(changed_users as f64 / (ratings + 2.0 * friendships as f64)) as f32;
    let lineage = Lineage {
        since_fresh: previous.lineage.since_fresh + change,
        since_thorough: previous.lineage.since_thorough + change,
        ..previous.lineage.clone()
    };
    (lineage.since_fresh < LARGE_CHANGE).then_some(lineage)
}

impl Model {
    /// A model in the numbering of `data`.
    pub(super) fn new(data: &Dataset, clusters: Clusters, related: Related) -> Self {
        let census = Census::new(data, &clusters.labels, clusters.count());
        let (alpha, beta) = census.densities();
        let summary = Summary {
            method: if clusters.habits.is_some() { Method::Auto } else { Method::Paper },
            levels: clusters.levels.clone(),
            alpha,
            beta,
            links: census.links(),
            cluster_sizes: census.sizes,
            ..Summary::default()
        };
        Self {
            summary,
            tallies: data.tallies().to_vec(),
            ranker: Ranker::new(data, &clusters, related),
            clusters: Some(clusters),
            ..Self::default()
        }
    }

    /// Notes each user as they are now, to see later who has changed.
    pub(super) fn remember(&mut self, data: &impl Data) {
        let users = (0..data.users() as u32).into_par_iter().map(User);
        self.fingerprints = users.map(|user| data.fingerprint(user)).collect();
    }
}
