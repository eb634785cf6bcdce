use kith::theory::{Plan, PlanError, Term};
use proptest::prelude::*;

pub fn section_6_5() -> Plan {
    Plan {
        users: 10_000,
        items: 5_000,
        cluster_sizes: vec![1.0, 1.0],
        alpha: 0.26,
        beta: 0.23,
        gamma: 0.25,
        levels: vec![0.2, 0.5, 0.7],
    }
}

/// Theorem 2 as printed, over all pairs of clusters.
fn theorem_2(plan: &Plan) -> f64 {
    let affinity = |p: f64, q: f64| (p * q).sqrt() + ((1.0 - p) * (1.0 - q)).sqrt();
    let pairs = |count: usize| (0..count).flat_map(|a| (0..a).map(move |b| (a, b)));
    let (n, m, sizes) = (plan.users as f64, plan.items as f64, plan.users_by_cluster());
    let information = -2.0 * affinity(plan.alpha, plan.beta).ln();
    let distance = pairs(plan.levels.len())
        .map(|(a, b)| 1.0 - affinity(plan.levels[a], plan.levels[b]))
        .fold(1.0, f64::min);
    let clusters = pairs(sizes.len())
        .map(|(a, b)| (n.ln() - (sizes[a] + sizes[b]) / 2.0 * information) / (plan.gamma * m));
    clusters.chain(sizes.iter().map(|size| m.ln() / size)).fold(0.0, f64::max) / distance
}

#[test]
fn thresholds_are_those_that_the_paper_prints() {
    for (alpha, gamma, rate, binding) in [
        (0.26, 0.25, "0.1184", Term::Clusters),
        (0.27, 0.25, "0.0808", Term::Levels),
        (0.26, 0.5, "0.0808", Term::Levels),
    ] {
        let threshold = Plan { alpha, gamma, ..section_6_5() }.threshold().unwrap();
        assert_eq!(format!("{:.4}", threshold.observation_rate), rate);
        assert_eq!(threshold.binding, binding);
        assert_eq!(threshold.ratings, (threshold.observation_rate * 5e7).ceil());
    }
}

#[test]
fn a_perfect_graph_leaves_only_the_levels_to_settle() {
    let threshold = Plan { alpha: 1.0, beta: 0.0, ..section_6_5() }.threshold().unwrap();
    assert_eq!((threshold.clusters_rate, threshold.binding), (0.0, Term::Levels));
    assert!(threshold.graph_information.is_finite());
}

#[test]
fn each_bad_number_is_named() {
    let refusal = |change: fn(&mut Plan)| {
        let mut plan = section_6_5();
        change(&mut plan);
        plan.threshold().unwrap_err()
    };
    assert_eq!(refusal(|plan| plan.users = 1), PlanError::TooFew("users"));
    assert_eq!(refusal(|plan| plan.items = 0), PlanError::TooFew("items"));
    assert_eq!(refusal(|plan| plan.alpha = 26.0), PlanError::NotAProbability("alpha", 26.0));
    assert!(matches!(refusal(|plan| plan.beta = f64::NAN), PlanError::NotAProbability("beta", _)));
    assert!(matches!(refusal(|plan| plan.beta = 0.5), PlanError::AlphaBelowBeta { .. }));
    assert_eq!(refusal(|plan| plan.gamma = 0.0), PlanError::Gamma(0.0));
    assert_eq!(refusal(|plan| plan.levels = vec![0.5, 1.0]), PlanError::Level(1.0));
    assert_eq!(refusal(|plan| plan.levels = vec![0.5, 0.5]), PlanError::OneLevel);
    assert_eq!(refusal(|plan| plan.cluster_sizes.clear()), PlanError::ClusterSizes);
    assert_eq!(refusal(|plan| plan.cluster_sizes[0] = -1.0), PlanError::ClusterSizes);
    assert_eq!(refusal(|plan| plan.cluster_sizes[0] = 1e9), PlanError::EmptyCluster(10_000));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_plan_follows_theorem_2_with_and_without_its_graph(
        (users, items) in (1_000..1_000_000_u64, 100..100_000_u64),
        cluster_sizes in prop::collection::vec(1.0..20.0, 1..6),
        (beta, contrast, gamma) in (0.0..0.01, 0.0..0.002, 0.01..1.0),
        percents in prop::collection::btree_set(1..100, 2..6),
    ) {
        let levels = percents.iter().rev().map(|&percent| f64::from(percent) / 100.0).collect();
        let plan = Plan { users, items, cluster_sizes, alpha: beta + contrast, beta, gamma, levels };
        let threshold = plan.threshold().unwrap();
        prop_assert!((threshold.observation_rate / theorem_2(&plan) - 1.0).abs() < 1e-6);
        let without_graph = theorem_2(&Plan { alpha: beta, ..plan });
        prop_assert!((threshold.observation_rate_without_graph / without_graph - 1.0).abs() < 1e-6);
    }
}
