//! Data and shorthands that the tests share.

use std::sync::LazyLock;

use kith::estimator::{Data, Dataset, Item, Method, Model, Opinion, Params, Person, User, fit};
use kith::simulation::Skewed;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

pub const METHODS: [Method; 2] = [Method::Auto, Method::Paper];
pub const UNKNOWN: Item = Item(u32::MAX >> 2);

/// Data as lists, which a test can change.
#[derive(Clone, Debug, Default)]
pub struct World {
    pub ratings: Vec<(User, Item, Opinion)>,
    pub friendships: Vec<(User, User)>,
}

impl World {
    /// Clusters, and what real data has besides: uneven activity and popularity, lenient and harsh
    /// users, and friends who pass items on.
    pub fn lifelike(users: usize, items: usize, seed: u64) -> Self {
        let skewed = Skewed::random(users, items, 4, seed);
        let mut world = Self {
            ratings: skewed.ratings(16.0).collect(),
            friendships: skewed.friendships(6.0).collect(),
        };
        let (own, mut rng) = (world.data(), Pcg64Mcg::seed_from_u64(seed));
        for (user, _, opinion) in &mut world.ratings {
            if rng.random_bool(0.5) {
                *opinion = [Opinion::Like, Opinion::Dislike, *opinion][user.index() % 3];
            }
        }
        for &(user, friend) in &world.friendships {
            let passed_on =
                own.ratings(friend).iter().rev().take(2).filter(|_| rng.random_bool(0.7));
            world.ratings.extend(passed_on.map(|rating| (user, rating.item(), rating.opinion())));
        }
        world
    }

    pub fn data(&self) -> Dataset {
        Dataset::new(0, 0, self.ratings.iter().copied(), self.friendships.iter().copied())
    }
}

pub struct Fitted {
    pub world: World,
    pub data: Dataset,
    pub auto: Model,
    pub paper: Model,
    pub unfitted: Model,
}

impl Fitted {
    pub fn models(&self) -> [&Model; 3] {
        [&self.auto, &self.paper, &self.unfitted]
    }
}

pub static TOWN: LazyLock<Fitted> = LazyLock::new(|| {
    let world = World::lifelike(700, 400, 1);
    let data = world.data();
    let [auto, paper] = METHODS.map(|method| fresh(&data, &params(method)));
    Fitted { world, data, auto, paper, unfitted: Model::default() }
});

pub fn params(method: Method) -> Params {
    Params { method, ..Params::default() }
}

pub fn fresh(data: &impl Data, params: &Params) -> Model {
    fit(data, params, None, &|_| {}).unwrap()
}

pub fn users(data: &impl Data) -> impl Iterator<Item = User> + Clone {
    (0..data.users() as u32).map(User)
}

pub fn items(data: &impl Data) -> impl Iterator<Item = Item> + Clone {
    (0..data.items() as u32).map(Item)
}

pub fn top(model: &Model, data: &impl Data, person: Person, limit: usize) -> Vec<Item> {
    let list = model.taste(data, person).ranking(&[]).top(limit, |_| true);
    list.iter().map(|scored| scored.item).collect()
}

/// Asks everything about a person, and checks what must hold for any model.
pub fn assert_sound(model: &Model, data: &impl Data, person: Person) {
    let taste = model.taste(data, person);
    let ranking = taste.ranking(&[Item(0), UNKNOWN]);
    for item in items(data).take(30).chain([UNKNOWN]) {
        let probability = taste.probability(item);
        assert!(probability > 0.0 && probability < 1.0, "{probability} for {item:?}");
        assert!(ranking.score(item).is_finite(), "the score of {item:?}");
        assert!(taste.explain(item).because_you_liked.len() <= 3);
        assert!(model.similar(data, item, 3, |_| true).iter().all(|like| like.item != item));
    }
    assert_eq!(taste.membership().len(), model.summary().cluster_sizes.len());
    assert!(ranking.top(5, |_| true).iter().all(|scored| scored.item.index() < data.items()));
}
