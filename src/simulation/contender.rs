//! The estimators that the paper compares.

use crate::estimator::{
    Data, Dataset, FitError, Item, LevelRule, Method, Params, Person, Start, Tally, User, fit,
};

/// Gives a user's row of R̂.
pub type Estimate<'a> = Box<dyn Fn(User) -> Vec<f32> + Sync + 'a>;

#[derive(Clone)]
pub enum Contender {
    Fit(Params),
    ItemAverage,
    UserAverage,
}

impl Contender {
    /// The default method, told neither K nor d.
    pub fn auto() -> Self {
        Self::Fit(Params { method: Method::Auto, ..Params::default() })
    }

    /// Algorithm 1.
    pub fn paper(clusters: usize, levels: usize, rounds: usize) -> Self {
        Self::Fit(paper_params(clusters, levels, rounds))
    }

    /// Algorithm 1, told the levels as in Section 6.1.
    pub fn knowing(clusters: usize, levels: &[f64]) -> Self {
        let level_rule = LevelRule::Known(levels.to_vec());
        Self::Fit(Params { level_rule, ..paper_params(clusters, levels.len(), 1) })
    }

    /// Algorithm 2.
    pub fn joint(clusters: usize, levels: usize) -> Self {
        Self::Fit(Params { start: Some(Start::Joint), ..paper_params(clusters, levels, 1) })
    }

    /// Ahn et al.'s estimator, whose levels are θ and 1 − θ.
    pub fn symmetric(clusters: usize) -> Self {
        Self::Fit(Params { level_rule: LevelRule::Symmetric, ..paper_params(clusters, 2, 1) })
    }

    pub fn estimate<'a>(&self, data: &'a Dataset, seed: u64) -> Result<Estimate<'a>, FitError> {
        let tallies = || (0..data.items() as u32).map(|item| data.tally(Item(item)));
        let all = |count: fn(Tally) -> u32| tallies().map(|tally| count(tally) as f32).sum::<f32>();
        let overall = share(all(|tally| tally.likes), all(|tally| tally.dislikes), 0.5);
        Ok(match self {
            Self::Fit(params) => {
                let model = fit(data, &Params { seed, ..params.clone() }, None, &|_| ())?;
                Box::new(move |user| model.taste(data, Person::User(user)).probabilities())
            }
            Self::ItemAverage => {
                let average = |t: Tally| share(t.likes as f32, t.dislikes as f32, overall);
                let averages: Vec<f32> = tallies().map(average).collect();
                Box::new(move |_| averages.clone())
            }
            Self::UserAverage => Box::new(move |user| {
                let opinions = data.ratings(user).iter().filter_map(|r| r.opinion().liked());
                let count = |liked| opinions.clone().filter(|&it| it == liked).count() as f32;
                vec![share(count(true), count(false), overall); data.items()]
            }),
        })
    }
}

pub(super) fn paper_params(clusters: usize, levels: usize, rounds: usize) -> Params {
    Params {
        method: Method::Paper,
        clusters: Some(clusters),
        levels: Some(levels),
        rounds: Some(rounds),
        start: Some(Start::Graph),
        ..Params::default()
    }
}

fn share(likes: f32, dislikes: f32, unrated: f32) -> f32 {
    if likes + dislikes > 0.0 { likes / (likes + dislikes) } else { unrated }
}
