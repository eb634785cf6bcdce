//! The paper's experiments, with the matrices and sizes of its Appendix C.

use super::experiment::{Axis, Experiment, Graph, Measure, Scene, Sweep};
use super::{BlockModel, Contender, Planted};
use crate::estimator::User;
use crate::theory::{Plan, Threshold};

/// The users and items of Sections 6.1 and 6.5, and of Sections 6.2 and 6.3.
const LARGE: (usize, usize) = (10_000, 5_000);
const SMALL: (usize, usize) = (2_000, 1_000);
const LEVELS: [f64; 3] = [0.2, 0.5, 0.7];
const CLEAR_GRAPH: BlockModel = BlockModel::new(0.7, 0.3);

/// Two equal clusters, each with a level for each quarter of the items.
#[derive(Clone, Copy)]
struct Halves {
    size: (usize, usize),
    rows: [[f64; 4]; 2],
}

impl Halves {
    fn differing_on_a_half(size: (usize, usize)) -> Self {
        Self { size, rows: [[0.2, 0.5, 0.5, 0.7], [0.2, 0.5, 0.7, 0.5]] }
    }

    fn differing_on_a_quarter(size: (usize, usize)) -> Self {
        Self { size, rows: [[0.2, 0.5, 0.5, 0.7], [0.2, 0.5, 0.5, 0.5]] }
    }

    fn of_two_levels(high: f64) -> Self {
        Self { size: SMALL, rows: [[0.3; 4], [0.3, 0.3, 0.3, high]] }
    }

    fn planted(self) -> Planted {
        let (users, items) = self.size;
        Planted::blocks(&[users / 2; 2], items, &[&self.rows[0], &self.rows[1]])
    }

    fn gamma(self) -> f64 {
        (0..4).filter(|&quarter| self.rows[0][quarter] != self.rows[1][quarter]).count() as f64
            / 4.0
    }

    fn threshold(self, graph: BlockModel) -> Threshold {
        let plan = Plan {
            users: self.size.0 as u64,
            items: self.size.1 as u64,
            cluster_sizes: vec![1.0; 2],
            alpha: graph.alpha,
            beta: graph.beta,
            gamma: self.gamma(),
            levels: self.rows.concat(),
        };
        plan.threshold().expect("the paper's settings are valid")
    }

    fn sweep(self, graph: BlockModel, rates: &[f64], contenders: Vec<(&str, Contender)>) -> Sweep {
        Sweep {
            planted: self.planted(),
            scenes: at_rates(rates, &Graph::Drawn(graph)),
            contenders: named(contenders),
            threshold: Some(self.threshold(graph).observation_rate),
        }
    }
}

fn at_rates(rates: &[f64], graph: &Graph) -> Vec<Scene> {
    rates.iter().map(|&rate| Scene { x: rate, rate, graph: graph.clone() }).collect()
}

fn named(contenders: Vec<(&str, Contender)>) -> Vec<(String, Contender)> {
    contenders.into_iter().map(|(label, contender)| (label.to_owned(), contender)).collect()
}

/// Fig. 3(a): exact recovery, a sweep for each quality of graph. The paper gives no α and β here,
/// so these are sparse, as Theorem 3 assumes, and evenly spaced in Iₛ.
pub fn phase_transition() -> Experiment {
    const BETA: f64 = 0.001;
    let halves = Halves::differing_on_a_half(LARGE);
    let rates = [0.04, 0.06, 0.08, 0.1, 0.12, 0.14, 0.16, 0.18];
    let sweep = |information: f64| {
        let graph = BlockModel::new((BETA.sqrt() + information.sqrt()).powi(2), BETA);
        let label = format!("{:.4}", halves.threshold(graph).graph_information);
        halves.sweep(graph, &rates, vec![(&label, Contender::knowing(2, &LEVELS))])
    };
    Experiment {
        title: "Exact recovery with known levels".into(),
        axis: Axis::Rate,
        measure: Measure::Failures,
        sweeps: [0.0003, 0.0006, 0.0009, 0.0012, 0.0015].map(sweep).into(),
    }
}

/// Figs. 3(b), 1(a) and 3(c), for a `high` level of 0.7, 0.62 and 0.55.
pub fn two_levels(high: f64) -> Experiment {
    let contenders = vec![
        ("paper", Contender::paper(2, 2, 1)),
        ("auto", Contender::auto()),
        ("Ahn et al.", Contender::symmetric(2)),
    ];
    let rates = [0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4];
    Experiment {
        title: format!("Levels 0.3 and {high}"),
        axis: Axis::Rate,
        measure: Measure::Max,
        sweeps: vec![Halves::of_two_levels(high).sweep(CLEAR_GRAPH, &rates, contenders)],
    }
}

/// Fig. 3(d).
pub fn noisy_graph() -> Experiment {
    let rates = [0.1, 0.2, 0.3, 0.4, 0.6, 0.8];
    let sweep = |noise: f64, method: &str, contender| {
        let label = format!("{method}, θ = {noise}");
        let contenders = vec![(label.as_str(), contender)];
        Halves::differing_on_a_quarter(SMALL).sweep(
            BlockModel { noise, ..CLEAR_GRAPH },
            &rates,
            contenders,
        )
    };
    let paper = |noise| sweep(noise, "paper", Contender::paper(2, 3, 1));
    Experiment {
        title: "A noisy block model".into(),
        axis: Axis::Rate,
        measure: Measure::Max,
        sweeps: vec![paper(0.0), sweep(0.3, "auto", Contender::auto()), paper(0.15), paper(0.3)],
    }
}

/// Figs. 4(b) and 4(c), which share a curve.
pub fn gamma_and_alpha() -> Experiment {
    let rates = [0.02, 0.04, 0.05, 0.06, 0.07, 0.08, 0.12];
    let sweep = |halves: Halves, alpha: f64, also: Option<(&str, Contender)>| {
        let setting = format!("γ = {}, α = {alpha}", halves.gamma());
        let contenders = [("paper", Contender::paper(2, 3, 1))].into_iter().chain(also);
        let mut sweep = halves.sweep(BlockModel::new(alpha, 0.23), &rates, contenders.collect());
        sweep.contenders.iter_mut().for_each(|(label, _)| *label = format!("{label}, {setting}"));
        sweep
    };
    Experiment {
        title: "More different tastes, or a clearer graph".into(),
        axis: Axis::Rate,
        measure: Measure::Max,
        sweeps: vec![
            sweep(Halves::differing_on_a_quarter(LARGE), 0.26, Some(("auto", Contender::auto()))),
            sweep(Halves::differing_on_a_half(LARGE), 0.26, None),
            sweep(Halves::differing_on_a_quarter(LARGE), 0.27, None),
        ],
    }
}

/// Remark 12, which the paper does not plot: Algorithm 2 as the graph fades. The rate is just above
/// the threshold without a graph.
pub fn fading_graph() -> Experiment {
    let scene = |contrast: f64| Scene {
        x: contrast,
        rate: 0.6,
        graph: Graph::Drawn(BlockModel::new(CLEAR_GRAPH.beta + contrast, CLEAR_GRAPH.beta)),
    };
    let sweep = Sweep {
        planted: Halves::of_two_levels(0.62).planted(),
        scenes: [0.0, 0.01, 0.02, 0.03, 0.04, 0.06, 0.08].map(scene).into(),
        contenders: named(vec![
            ("Algorithm 1", Contender::paper(2, 2, 1)),
            ("auto", Contender::auto()),
            ("Algorithm 2", Contender::joint(2, 2)),
        ]),
        threshold: None,
    };
    Experiment {
        title: "A fading graph".into(),
        axis: Axis::Contrast,
        measure: Measure::Max,
        sweeps: vec![sweep],
    }
}

/// The number of clusters that [`real_graph`] has preferences for.
pub const REAL_GRAPH_CLUSTERS: usize = 3;

/// Figs. 1(b) and 4(a): ratings planted on a real graph whose users' `clusters` are known.
pub fn real_graph(clusters: Vec<usize>, friendships: Vec<(User, User)>) -> Experiment {
    let rows: [&[f64]; REAL_GRAPH_CLUSTERS] =
        [&[0.05, 0.05, 0.5, 0.95, 0.95], &[0.05, 0.95, 0.05, 0.05, 0.05], &[0.95]];
    let sweep = Sweep {
        planted: Planted { clusters, ..Planted::blocks(&[0; REAL_GRAPH_CLUSTERS], 1_000, &rows) },
        scenes: at_rates(&[0.004, 0.008, 0.016, 0.032, 0.064], &Graph::Given(friendships)),
        contenders: named(vec![
            ("paper, two rounds", Contender::paper(3, 3, 2)),
            ("auto", Contender::auto()),
            ("Ahn et al.", Contender::symmetric(3)),
            ("paper, one round", Contender::paper(3, 3, 1)),
            ("item average", Contender::ItemAverage),
            ("user average", Contender::UserAverage),
        ]),
        threshold: None,
    };
    Experiment {
        title: "Planted ratings on a real graph".into(),
        axis: Axis::Rate,
        measure: Measure::Mae,
        sweeps: vec![sweep],
    }
}
