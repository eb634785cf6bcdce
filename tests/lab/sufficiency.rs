use kith::estimator::{Dataset, Item, Method, Model, Opinion, Params, User, fit};
use kith::simulation::{BlockModel, Planted};
use kith::theory::{Plan, Sufficiency, sufficiency};

const GRAPH: BlockModel = BlockModel::new(0.03, 0.01);

fn planted() -> Planted {
    Planted::blocks(&[600, 400], 200, &[&[0.2, 0.8], &[0.2]])
}

fn fitted(data: &Dataset, method: Method, clusters: usize, levels: usize) -> Model {
    let params =
        Params { method, clusters: Some(clusters), levels: Some(levels), ..Params::default() };
    fit(data, &params, None, &|_| ()).unwrap()
}

fn survey(model: &Model, data: &Dataset) -> Sufficiency {
    sufficiency(model, data, |_| true, |_| true)
}

#[test]
fn a_recovered_model_has_the_threshold_of_its_truth_also_with_spare_levels() {
    let data = planted().dataset(0.3, GRAPH, 1);
    let plan = Plan {
        users: 1_000,
        items: 200,
        cluster_sizes: vec![6.0, 4.0],
        alpha: GRAPH.alpha,
        beta: GRAPH.beta,
        gamma: 0.5,
        levels: vec![0.2, 0.8],
    };
    let expected = plan.threshold().unwrap();
    let is_near = |found: f64, expected: f64| (found / expected - 1.0).abs() < 0.1;
    for (method, levels) in [(Method::Paper, 2), (Method::Auto, 8)] {
        let found = survey(&fitted(&data, method, 2, levels), &data);
        assert_eq!(found.levels.len(), 2, "{found:?}");
        let threshold = found.threshold.unwrap();
        assert!(is_near(threshold.observation_rate, expected.observation_rate), "{threshold:?}");
        assert!(is_near(threshold.ratings_without_graph, expected.ratings_without_graph));
        assert_eq!(threshold.binding, expected.binding);
        assert!(is_near(found.observation_rate, 0.3));
        assert!(found.certain_users > 0.99 && found.certain_items > 0.99);
    }
}

#[test]
fn those_without_evidence_are_the_ones_in_doubt_unless_they_are_deleted() {
    let planted = planted();
    let (loner, unrated) = (User(7), Item(150));
    let ratings = planted.ratings(0.3, 2).filter(|row| row.0 != loner && row.1 != unrated);
    let links = planted.friendships(GRAPH, 2).filter(|link| link.0 != loner && link.1 != loner);
    let data = Dataset::new(1_000, 200, ratings, links);
    for method in [Method::Paper, Method::Auto] {
        let model = fitted(&data, method, 2, 2);
        let found = survey(&model, &data);
        assert_eq!(found.doubtful_items.iter().map(|it| it.0).collect::<Vec<_>>(), [unrated]);
        assert_eq!(found.certain_items, 199.0 / 200.0);
        assert_eq!(found.doubtful_users.iter().map(|it| it.0).collect::<Vec<_>>(), [loner]);

        let found = sufficiency(&model, &data, |user| user != loner, |item| item != unrated);
        assert_eq!((found.certain_users, found.certain_items), (1.0, 1.0));
        assert_eq!(found.observation_rate, found.ratings as f64 / (999.0 * 199.0));
    }
}

#[test]
fn scarce_ratings_leave_twenty_of_each_to_ask_about() {
    let data = planted().dataset(0.005, BlockModel::new(0.008, 0.002), 3);
    let found = survey(&fitted(&data, Method::Auto, 2, 2), &data);
    assert!(found.certain_items < 0.9);
    assert_eq!(found.doubtful_items.len(), 20);
    assert!(found.doubtful_items.iter().all(|&(_, certainty)| (0.0..0.9).contains(&certainty)));
}

#[test]
fn degenerate_models_give_finite_numbers() {
    let one_like = Dataset::new(1, 1, [(User(0), Item(0), Opinion::Like)], []);
    let no_graph = Planted::blocks(&[30, 20], 20, &[&[0.2, 0.8], &[0.2]]).dataset_on(0.5, [], 4);
    let mut surveys = vec![survey(&Model::default(), &Dataset::new(0, 0, [], []))];
    for data in [&one_like, &no_graph] {
        surveys.push(survey(&Model::default(), data));
        for (clusters, levels) in [(1, 1), (1, 2), (3, 1), (5, 4)] {
            for method in [Method::Paper, Method::Auto] {
                let model = fitted(data, method, clusters, levels);
                assert!(levels > 1 || survey(&model, data).threshold.is_none());
                surveys.push(survey(&model, data));
                surveys.push(sufficiency(&model, data, |_| false, |_| false));
            }
        }
    }
    for text in surveys.iter().map(|survey| format!("{survey:?}")) {
        assert!(!text.contains("NaN") && !text.contains(": inf"), "{text}");
    }
}
