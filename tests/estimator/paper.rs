//! `paper` against a plain dense version of its formulas, and against its claims.

use kith::estimator::{Data, Dataset, Item, LevelRule, Method, Model, Params, Person, Start, User};
use kith::simulation::{BlockModel, Planted};

use crate::world::{fresh, items, params, top, users};

fn paper(clusters: usize, levels: usize) -> Params {
    Params { clusters: Some(clusters), levels: Some(levels), ..params(Method::Paper) }
}

/// Two clusters that differ on half of the items.
fn two_clusters(low: f64, high: f64) -> Planted {
    Planted::blocks(&[300, 300], 200, &[&[low], &[low, high]])
}

fn first_best(count: usize, score: impl Fn(usize) -> f64) -> usize {
    (0..count).fold(0, |best, next| if score(next) > score(best) + 1e-9 { next } else { best })
}

fn labels(model: &Model, data: &Dataset) -> Vec<usize> {
    users(data).map(|user| model.taste(data, Person::User(user)).cluster().unwrap()).collect()
}

/// One round of Stage 2 on dense matrices, as Section 5 writes it: û and the new clusters.
fn dense_round(
    data: &Dataset,
    mut labels: Vec<usize>,
    clusters: usize,
    levels: &[f64],
) -> (Vec<Vec<f64>>, Vec<usize>) {
    let (n, m) = (data.users(), data.items());
    let rating = |i: usize, j: usize| {
        data.ratings(User(i as u32)).iter().find(|r| r.item().index() == j).map(|r| r.is_like())
    };
    let ratings: Vec<Vec<_>> = (0..n).map(|i| (0..m).map(|j| rating(i, j)).collect()).collect();
    let graph: Vec<Vec<_>> =
        users(data).map(|a| users(data).map(|b| data.friends(a).contains(&b)).collect()).collect();
    let log = |happened: bool, p: f64| if happened { p.ln() } else { (1.0 - p).ln() };
    let of_rating = |i: usize, j: usize, p: f64| ratings[i][j].map_or(0.0, |liked| log(liked, p));

    let preference = |k, j| {
        let likelihood =
            |h: usize| (0..n).filter(|&i| labels[i] == k).map(|i| of_rating(i, j, levels[h])).sum();
        levels[first_best(levels.len(), likelihood)]
    };
    let u: Vec<Vec<_>> =
        (0..clusters).map(|k| (0..m).map(|j| preference(k, j)).collect()).collect();
    let [alpha, beta] = [true, false].map(|inside| {
        let pairs = (0..n)
            .flat_map(|a| (0..a).map(move |b| (a, b)))
            .filter(|&(a, b)| (labels[a] == labels[b]) == inside);
        pairs.clone().filter(|&(a, b)| graph[a][b]).count() as f64 / pairs.count() as f64
    });
    for _ in 0..(n as f64).log2().ceil() as usize {
        let likelihood = |i: usize, k: usize| {
            let of_graph: f64 = (0..n)
                .map(|other| log(graph[i][other], if labels[other] == k { alpha } else { beta }))
                .sum();
            of_graph + (0..m).map(|j| of_rating(i, j, u[k][j])).sum::<f64>()
        };
        labels = (0..n).map(|i| first_best(clusters, |k| likelihood(i, k))).collect();
    }
    (u, labels)
}

#[test]
fn a_round_agrees_with_the_dense_formulas() {
    let (levels, mut moved) = (vec![0.21, 0.48, 0.73], 0);
    let planted =
        Planted::blocks(&[50, 40, 30], 24, &[&[0.21, 0.73], &[0.73, 0.48, 0.21], &[0.48]]);
    for seed in 0..8 {
        // Noisy enough that the second round still moves users.
        let data = planted.dataset(0.6, BlockModel::new(0.2, 0.1), seed);
        let level_rule = LevelRule::Known(levels.clone());
        let after = |rounds| {
            fresh(
                &data,
                &Params {
                    rounds: Some(rounds),
                    level_rule: level_rule.clone(),
                    seed,
                    ..paper(3, 3)
                },
            )
        };
        let (first, second) = (labels(&after(1), &data), after(2));
        let (preferences, expected) = dense_round(&data, first.clone(), 3, &levels);
        assert_eq!(labels(&second, &data), expected, "seed {seed}");
        for (user, &cluster) in users(&data).zip(&expected) {
            let row: Vec<_> = preferences[cluster].iter().map(|&p| p as f32).collect();
            assert_eq!(second.taste(&data, Person::User(user)).probabilities(), row);
        }
        moved += first.iter().zip(expected).filter(|(a, b)| *a != b).count();
    }
    assert!(moved > 10, "{moved}");
}

#[test]
fn algorithm_1_recovers_levels_densities_and_every_entry() {
    let planted = two_clusters(0.3, 0.62);
    let data = planted.dataset(0.9, BlockModel::new(0.7, 0.3), 1);
    let model = fresh(&data, &paper(2, 2));
    let summary = model.summary();
    assert!(planted.errors(&model, &data).max < 0.03);
    assert_eq!(summary.cluster_sizes, [300, 300]);
    assert!((summary.alpha - 0.7).abs() < 0.01 && (summary.beta - 0.3).abs() < 0.01);
    let ends: usize = users(&data).map(|user| data.friends(user).len()).sum();
    assert_eq!(summary.links[0][0] + summary.links[0][1] + summary.links[1][1], ends as u64 / 2);
    assert!(items(&data).all(|item| model.level(0, item).1 > 0.9));
}

#[test]
fn algorithm_2_needs_no_graph_and_algorithm_1_does() {
    let planted = two_clusters(0.2, 0.7);
    let data = planted.dataset(0.9, BlockModel::new(0.02, 0.02), 2);
    let rmse = |data, start| {
        planted.errors(&fresh(data, &Params { start, rounds: Some(1), ..paper(2, 2) }), data).rmse
    };
    assert!(rmse(&data, Some(Start::Joint)) < 0.02);
    assert!(rmse(&data, Some(Start::Graph)) > 0.1);
    assert!(rmse(&planted.dataset_on(0.9, [], 2), None) < 0.02);
}

#[test]
fn the_symmetric_rule_is_right_only_for_symmetric_levels() {
    let error = |low, high| {
        let planted = two_clusters(low, high);
        let data = planted.dataset(0.9, BlockModel::new(0.3, 0.1), 3);
        let model = fresh(&data, &Params { level_rule: LevelRule::Symmetric, ..paper(2, 2) });
        assert!((model.summary().levels.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        planted.errors(&model, &data).max
    };
    assert!(error(0.3, 0.7) < 0.01);
    assert!(error(0.2, 0.62) > 0.1);
}

#[test]
fn a_newcomer_joins_their_friends_cluster_and_gets_its_best_level_first() {
    let data = two_clusters(0.2, 0.7).dataset(0.5, BlockModel::new(0.05, 0.005), 4);
    let model = fresh(&data, &paper(2, 2));
    let newcomer = Person::Visitor { ratings: &[], friends: &[User(400), User(401)] };
    assert!(model.taste(&data, newcomer).probability(Item(199)) > 0.6);
    assert!(top(&model, &data, newcomer, 100).iter().all(|item| item.0 >= 100));
}
