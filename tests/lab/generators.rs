use std::collections::HashSet;

use kith::estimator::{Opinion, User};
use kith::simulation::{BlockModel, Planted, Skewed};
use kith::theory::Plan;

fn two_clusters() -> Planted {
    Planted::blocks(&[300, 200], 100, &[&[0.2, 0.9], &[0.5]])
}

#[track_caller]
fn assert_binomial(hits: usize, draws: usize, probability: f64) {
    let mean = draws as f64 * probability;
    let deviation = (mean * (1.0 - probability)).sqrt();
    assert!((hits as f64 - mean).abs() <= 4.0 * deviation, "{hits} of {draws} at {probability}");
}

#[test]
fn ratings_follow_the_rate_and_the_planted_levels() {
    let planted = two_clusters();
    for rate in [0.0, 0.02, 0.7, 1.0] {
        let ratings: Vec<_> = planted.ratings(rate, 1).collect();
        assert_binomial(ratings.len(), 500 * 100, rate);
        assert!(ratings.is_sorted_by(|a, b| (a.0, a.1) < (b.0, b.1)));
        for level in [0.2, 0.5, 0.9] {
            let at_level = ratings.iter().filter(|r| planted.probability(r.0, r.1) == level);
            let likes = at_level.clone().filter(|r| r.2 == Opinion::Like).count();
            assert_binomial(likes, at_level.count(), level);
        }
    }
}

#[test]
fn friendships_follow_alpha_and_beta_however_the_users_are_numbered() {
    let planted = Planted { clusters: (0..500).map(|user| user % 2).collect(), ..two_clusters() };
    // Noise around 0 is cut off below, which leaves a quarter of it on average.
    for (alpha, beta, noise, within, between) in [
        (0.1, 0.01, 0.0, 0.1, 0.01),
        (1.0, 0.0, 0.0, 1.0, 0.0),
        (0.7, 0.3, 0.3, 0.7, 0.3),
        (0.5, 0.0, 0.2, 0.5, 0.05),
    ] {
        let links: HashSet<_> = planted.friendships(BlockModel { alpha, beta, noise }, 2).collect();
        assert!(links.iter().all(|(user, friend)| user < friend));
        let inside = links.iter().filter(|(user, friend)| user.0 % 2 == friend.0 % 2).count();
        assert_binomial(inside, 250 * 249, within);
        assert_binomial(links.len() - inside, 250 * 250, between);
    }
}

#[test]
fn the_seed_decides_the_draw() {
    let planted = two_clusters();
    let draw = |seed| {
        let friendships = Vec::from_iter(planted.friendships(BlockModel::new(0.1, 0.01), seed));
        (Vec::from_iter(planted.ratings(0.1, seed)), friendships)
    };
    assert_eq!(draw(3), draw(3));
    assert!(draw(3).0 != draw(4).0 && draw(3).1 != draw(4).1);
}

#[test]
fn a_sparse_draw_does_not_visit_every_pair() {
    let planted = Planted::blocks(&[100_000; 2], 200_000, &[&[0.3], &[0.6]]);
    assert_binomial(planted.ratings(1e-6, 5).count(), 200_000 * 200_000, 1e-6);
    let links = planted.friendships(BlockModel::new(1e-6, 1e-6), 5);
    assert_binomial(links.count(), 100_000 * 199_999, 1e-6);
}

#[test]
fn two_random_clusters_differ_on_a_share_gamma_of_the_items() {
    let plan = Plan { users: 11, items: 200, ..crate::plan::section_6_5() };
    let planted = Planted::random(&plan, 6);
    assert_eq!(planted.clusters, [0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1]);
    let columns = planted.preferences.columns().into_iter();
    assert_eq!(columns.filter(|levels| levels[0] != levels[1]).count(), 50);
}

#[test]
fn errors_are_those_of_the_whole_matrix() {
    let errors = Planted::blocks(&[1, 1], 2, &[&[0.5], &[0.5, 0.9]]).errors_of(|_| vec![0.5; 2]);
    assert!((errors.max - 0.4).abs() < 1e-9 && (errors.rmse - 0.2).abs() < 1e-9);
    assert!((errors.mae - 1.0).abs() < 1e-9);
    assert!((Planted::blocks(&[1], 1, &[&[0.25]]).mae_of_truth() - 0.75).abs() < 1e-9);
}

#[test]
fn skewed_data_has_heavy_tails_and_friends_of_a_feather() {
    let skewed = Skewed::random(5_000, 2_000, 8, 7);
    let ratings: Vec<_> = skewed.ratings(20.0).collect();
    let links: Vec<(User, User)> = skewed.friendships(10.0).collect();
    assert!((85_000..105_000).contains(&ratings.len()), "{}", ratings.len());
    assert!((22_000..27_000).contains(&links.len()), "{}", links.len());
    assert!(links.is_sorted_by(|a, b| a < b) && links.iter().all(|(user, friend)| user < friend));

    let top_tenth = |count: usize, rows: Vec<usize>| {
        let mut counts = vec![0; count];
        rows.iter().for_each(|&row| counts[row] += 1);
        counts.sort_unstable();
        counts[count - count / 10..].iter().sum::<usize>() as f64 / rows.len() as f64
    };
    assert!(top_tenth(5_000, ratings.iter().map(|r| r.0.index()).collect()) > 0.3);
    assert!(top_tenth(2_000, ratings.iter().map(|r| r.1.index()).collect()) > 0.4);
    assert!(
        top_tenth(5_000, links.iter().flat_map(|l| [l.0.index(), l.1.index()]).collect()) > 0.3
    );
    let cluster = |user: User| skewed.planted.clusters[user.index()];
    let inside = links.iter().filter(|link| cluster(link.0) == cluster(link.1)).count();
    assert!(inside * 10 > links.len() * 7);
}

#[test]
fn skewed_data_may_be_tiny_or_empty() {
    let skewed = Skewed::random(1, 1, 4, 8);
    assert_eq!((skewed.ratings(1e3).count(), skewed.ratings(0.0).count()), (1, 0));
    assert_eq!(skewed.friendships(1e3).count(), 0);
}
