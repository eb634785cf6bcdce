//! `kith plan`: how many ratings are enough, with and without the graph.

use std::io::Write;

use indicatif::HumanFloatCount;

use crate::estimator::MAX_CLUSTERS;
use crate::theory::{Plan, Term, Threshold};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The paper's model, as flags.
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct ModelArgs {
    /// The number of users
    #[arg(long, value_name = "N")]
    users: u64,
    /// The number of items
    #[arg(long, value_name = "M")]
    items: u64,
    /// The probability that two users of one cluster are friends
    #[arg(long, value_name = "A")]
    alpha: f64,
    /// The probability that two users of different clusters are friends
    #[arg(long, value_name = "B")]
    beta: f64,
    /// The share of the items on which two clusters differ
    #[arg(long, value_name = "G")]
    gamma: f64,
    /// The probabilities of a like that occur, such as 0.2,0.5,0.7
    #[arg(long, value_name = "P1,P2,…", value_delimiter = ',', required = true)]
    levels: Vec<f64>,
    /// The number of equal clusters
    #[arg(long, value_name = "K", default_value_t = 2)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MAX_CLUSTERS as i64))]
    clusters: u16,
    /// The relative sizes of unequal clusters, such as 5,3,2
    #[arg(long, value_name = "C1,C2,…", value_delimiter = ',', conflicts_with = "clusters")]
    cluster_sizes: Option<Vec<f64>>,
}

impl From<ModelArgs> for Plan {
    fn from(args: ModelArgs) -> Self {
        let ModelArgs { users, items, alpha, beta, gamma, levels, clusters, cluster_sizes } = args;
        let cluster_sizes = cluster_sizes.unwrap_or_else(|| vec![1.0; clusters.into()]);
        Self { users, items, cluster_sizes, alpha, beta, gamma, levels }
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let plan = Plan::from(args.model);
    let threshold = plan.threshold()?;
    let text = match args.json {
        true => serde_json::to_string_pretty(&threshold)?,
        false => format!("{}\n\n{}", table(&threshold, plan.users), advice(&threshold)),
    };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

fn table(threshold: &Threshold, users: u64) -> String {
    let rates = [threshold.observation_rate, threshold.observation_rate_without_graph];
    let ratings = [threshold.ratings, threshold.ratings_without_graph];
    let count = |count: f64| HumanFloatCount(count.ceil()).to_string();
    let term = |term| match term {
        Term::Clusters => "users' clusters".to_owned(),
        Term::Levels => "items' levels".to_owned(),
    };
    let rows = [
        ("", ["with the graph", "without it"].map(str::to_owned)),
        ("observation rate p*", rates.map(four_digits)),
        ("ratings", ratings.map(count)),
        ("ratings a user", ratings.map(|ratings| count(ratings / users as f64))),
        ("hardest to settle", [threshold.binding, threshold.binding_without_graph].map(term)),
    ];
    rows.map(|(name, [with, without])| format!("{name:<19} {with:>18} {without:>18}")).join("\n")
}

fn four_digits(rate: f64) -> String {
    let decimals = (3.0 - rate.log10().floor()) as usize;
    format!("{rate:.decimals$}")
}

fn advice(threshold: &Threshold) -> String {
    let saved = 100.0 * (1.0 - threshold.ratings / threshold.ratings_without_graph);
    let mut advice = match (threshold.binding, threshold.binding_without_graph) {
        (Term::Clusters, _) => {
            format!("The graph saves {saved:.0}% of the ratings. A clearer one would save more.")
        }
        (Term::Levels, Term::Clusters) => {
            format!("The graph saves {saved:.0}% of the ratings, which is all that a graph can.")
        }
        (Term::Levels, Term::Levels) => {
            "The graph saves nothing: ratings that settle the items settle the users too.".into()
        }
    };
    if threshold.observation_rate > 1.0 {
        advice += "\nA rate above 1 cannot be reached: at this size some preferences stay unknown.";
    }
    advice
}
