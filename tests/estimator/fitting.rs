//! What every method's fit must satisfy.

use kith::estimator::{
    Data, Dataset, FitError, Item, LevelRule, MAX_CLUSTERS, MAX_LEVELS, Opinion, Params, Person,
    Rating, Start, Tally, User, fit,
};
use kith::simulation::{BlockModel, Planted};
use proptest::prelude::*;

use crate::world::{METHODS, TOWN, World, assert_sound, fresh, items, params, top, users};

fn assert_fits(world: &World, params: &Params) {
    let data = world.data();
    let model = fresh(&data, params);
    let summary = model.summary();
    assert!(
        summary.levels.is_sorted() && summary.levels.iter().all(|&p| p > 0.0 && p < 1.0),
        "{summary:?}"
    );
    assert!([summary.alpha, summary.beta].iter().all(|p| (0.0..=1.0).contains(p)), "{summary:?}");
    let has_opinion = |user| data.ratings(user).iter().any(|r| r.opinion() != Opinion::Seen);
    let present = users(&data).filter(|&user| has_opinion(user) || !data.friends(user).is_empty());
    assert_eq!(summary.cluster_sizes.iter().sum::<usize>(), present.count());
    for user in users(&data).take(8).chain([User(99_999)]) {
        assert_sound(&model, &data, Person::User(user));
        let total: f32 = model.taste(&data, Person::User(user)).membership().iter().sum();
        assert!((total - 1.0).abs() < 1e-3, "{total}");
    }
    assert_eq!(kith::estimator::Model::decode(&model.encode()).unwrap().encode(), model.encode());
}

#[test]
fn degenerate_data_gives_a_valid_model_whatever_is_asked_for() {
    let all = |users: u32, items: u32, opinion| {
        (0..users * items).map(|n| (User(n / items), Item(n % items), opinion)).collect()
    };
    let clique = (0..36).map(|n| (User(n / 6), User(n % 6))).collect();
    for world in [
        World { ratings: all(1, 1, Opinion::Like), friendships: vec![] },
        World { ratings: all(1, 40, Opinion::Dislike), friendships: vec![] },
        World { ratings: all(40, 1, Opinion::Like), friendships: vec![(User(50), User(60))] },
        World { ratings: all(6, 6, Opinion::Like), friendships: clique },
    ] {
        for method in METHODS {
            assert_fits(&world, &params(method));
            let (clusters, levels) = (Some(MAX_CLUSTERS), Some(MAX_LEVELS));
            for start in [Start::Graph, Start::Joint].map(Some) {
                assert_fits(&world, &Params { clusters, levels, start, ..params(method) });
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_small_data_gives_a_valid_model(
        ratings in prop::collection::vec((0..25_u32, 0..15_u32, any::<Option<bool>>()), 0..120),
        friendships in prop::collection::vec((0..30_u32, 0..30_u32), 0..40),
        clusters in prop::option::of(1..20_usize),
        levels in prop::option::of(1..6_usize),
        seed: u64,
    ) {
        let ratings = ratings.into_iter().chain([(3, 3, Some(true))]);
        let world = World {
            ratings: ratings.map(|(user, item, liked)| (User(user), Item(item), liked.into())).collect(),
            friendships: friendships.into_iter().map(|(a, b)| (User(a), User(b))).collect(),
        };
        for method in METHODS {
            assert_fits(&world, &Params { clusters, levels, seed, ..params(method) });
        }
    }
}

#[test]
fn no_opinion_at_all_is_an_error() {
    let data = Dataset::new(2, 1, [(User(0), Item(0), Opinion::Seen)], [(User(0), User(1))]);
    for method in METHODS {
        assert_eq!(fit(&data, &params(method), None, &|_| {}).err(), Some(FitError::NoRatings));
        assert_eq!(
            fit(&Dataset::default(), &params(method), None, &|_| {}).err(),
            Some(FitError::NoRatings)
        );
    }
}

#[test]
fn a_parameter_out_of_range_is_named() {
    let error = |params: Params| fit(&TOWN.data, &params, None, &|_| {}).unwrap_err().to_string();
    assert_eq!(
        error(Params { clusters: Some(65), ..Params::default() }),
        "clusters must be from 1 to 64, not 65"
    );
    assert_eq!(
        error(Params { rounds: Some(0), ..Params::default() }),
        "rounds must be from 1 to 100, not 0"
    );
    let level_rule = LevelRule::Known(vec![0.5, f64::NAN]);
    assert!(error(Params { level_rule, ..Params::default() }).contains("between 0 and 1"));
}

#[test]
fn more_clusters_than_one_vector_holds_are_recovered() {
    let level = |(cluster, item): (usize, usize)| {
        [0.1, 0.9][((cluster + 1) & item).count_ones() as usize % 2]
    };
    let planted = Planted::with_sizes(&[40; 20], ndarray::Array2::from_shape_fn((20, 32), level));
    let data = planted.dataset(0.7, BlockModel::new(0.5, 0.005), 1);
    for method in METHODS {
        let model = fresh(&data, &Params { clusters: Some(20), levels: Some(2), ..params(method) });
        assert_eq!(model.summary().cluster_sizes, [40; 20], "{method:?}");
    }
}

#[test]
fn the_model_is_the_same_at_any_number_of_threads() {
    for (method, model) in METHODS.into_iter().zip(TOWN.models()) {
        for threads in [1, 5] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            assert!(pool.install(|| fresh(&TOWN.data, &params(method))).encode() == model.encode());
        }
    }
}

/// The town with its numbers reversed and a gap after each, and the old numbers as keys.
struct Renumbered(Dataset);

fn moved(number: u32) -> u32 {
    2 * (1000 - number)
}

impl Data for Renumbered {
    fn users(&self) -> usize {
        self.0.users()
    }
    fn items(&self) -> usize {
        self.0.items()
    }
    fn ratings(&self, user: User) -> &[Rating] {
        self.0.ratings(user)
    }
    fn friends(&self, user: User) -> &[User] {
        self.0.friends(user)
    }
    fn tally(&self, item: Item) -> Tally {
        self.0.tally(item)
    }
    fn fingerprint(&self, user: User) -> u32 {
        self.0.fingerprint(user)
    }
    fn user_key(&self, user: User) -> u64 {
        (1000 - user.0 / 2).into()
    }
    fn item_key(&self, item: Item) -> u64 {
        (1000 - item.0 / 2).into()
    }
}

#[test]
fn the_model_does_not_depend_on_the_numbering() {
    let World { ratings, friendships } = &TOWN.world;
    let ratings = ratings
        .iter()
        .map(|&(user, item, opinion)| (User(moved(user.0)), Item(moved(item.0)), opinion));
    let friendships = friendships.iter().map(|&(a, b)| (User(moved(a.0)), User(moved(b.0))));
    let other = Renumbered(Dataset::new(0, 0, ratings, friendships));
    for (method, ours) in METHODS.into_iter().zip(TOWN.models()) {
        let theirs = fresh(&other, &params(method));
        assert_eq!(theirs.summary(), ours.summary());
        for user in users(&TOWN.data).step_by(23) {
            let (person, twin) = (Person::User(user), Person::User(User(moved(user.0))));
            let (taste, twins) = (ours.taste(&TOWN.data, person), theirs.taste(&other, twin));
            for item in items(&TOWN.data) {
                assert!(
                    (taste.probability(item) - twins.probability(Item(moved(item.0)))).abs() < 1e-5
                );
            }
            let (best, ranking) = (top(ours, &TOWN.data, person, 1)[0], twins.ranking(&[]));
            assert!(
                (ranking.score(Item(moved(best.0))) - ranking.top(1, |_| true)[0].score).abs()
                    < 1e-4
            );
        }
    }
}
