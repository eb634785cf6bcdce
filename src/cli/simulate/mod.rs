//! `kith simulate`: data whose truth is known, and the paper's experiments.

mod draw;
mod figures;
mod plot;
mod table;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    task: Task,
    /// The same seed gives the same result
    #[arg(long, global = true, default_value_t = 0)]
    seed: u64,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Draw data from the paper's model, into files that `import` reads
    Data(draw::DataArgs),
    /// The same, with the uneven activity, degrees and popularity of real data
    Skewed(draw::SkewedArgs),
    /// Rerun the paper's experiments, and plot them as SVG
    Figures(figures::Args),
    /// Run the protocol of the paper's Table 1 on real ratings and friendships
    Table(table::Args),
}

#[derive(clap::Args)]
struct Trials {
    /// How many times to repeat each measurement
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    trials: u16,
}

impl Trials {
    fn seeds(&self, first: u64) -> Vec<u64> {
        (0..self.trials).map(|trial| first.wrapping_add(trial.into())).collect()
    }
}

pub fn run(Args { task, seed }: Args) -> anyhow::Result<()> {
    match task {
        Task::Data(args) => draw::planted(args, seed),
        Task::Skewed(args) => draw::skewed(args, seed),
        Task::Figures(args) => figures::run(args, seed),
        Task::Table(args) => table::run(args, seed),
    }
}
