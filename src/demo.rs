//! The data of `serve --demo`: a generated hobby shop whose customers form six circles of friends.
//!
//! Everybody rates the everyday goods, so those are what a stranger is shown. Friends reveal the
//! hobby, which is what [`NEWCOMER`] is shown instead.

use ndarray::Array2;

use crate::estimator::{Opinion, User};
use crate::ingest::Kind;
use crate::simulation::{Planted, Skewed};

/// A user who has friends, all of them hikers, and no ratings.
pub const NEWCOMER: &str = "newcomer";

const NEWCOMER_FRIENDS: u32 = 6;
const RATINGS_A_USER: f64 = 16.0;
const FRIENDS_A_USER: f64 = 12.0;
const SEED: u64 = 1;

struct Circle {
    handle: &'static str,
    size: usize,
    tag: &'static str,
    gear: &'static str,
    books: &'static str,
}

/// Each circle also has some taste for the goods of the next.
const CIRCLES: [Circle; 6] = [
    Circle {
        handle: "hiker",
        size: 380,
        tag: "outdoors",
        gear: "hiking-boots trekking-poles headlamp camp-stove rain-shell two-person-tent \
               water-filter wool-socks day-pack compass sleeping-bag",
        books: "trail-maps alpine-routes knots-handbook field-guide-to-birds",
    },
    Circle {
        handle: "gardener",
        size: 240,
        tag: "garden",
        gear: "pruning-shears tomato-seeds watering-can compost-bin tulip-bulbs raised-bed \
               hand-trowel bird-feeder cold-frame herb-planter rain-barrel",
        books: "sowing-calendar soil-basics growing-roses balcony-gardens",
    },
    Circle {
        handle: "cook",
        size: 330,
        tag: "kitchen",
        gear: "cast-iron-pan chefs-knife pasta-machine spice-grinder dutch-oven carbon-steel-wok \
               baking-stone kitchen-scale whetstone proofing-basket mortar-and-pestle",
        books: "sourdough-at-home weeknight-curries pickles-and-ferments soups-of-the-world",
    },
    Circle {
        handle: "painter",
        size: 150,
        tag: "art",
        gear: "watercolour-set sketchbook table-easel sable-brushes charcoal-sticks linen-canvas \
               palette-knife oil-pastels drawing-ink lino-cutter gouache-tubes",
        books: "colour-theory figure-drawing urban-sketching perspective-made-plain",
    },
    Circle {
        handle: "musician",
        size: 190,
        tag: "music",
        gear: "guitar-strings metronome midi-keyboard studio-headphones ukulele loop-pedal \
               condenser-mic drum-sticks music-stand clip-on-tuner pocket-synth",
        books: "jazz-standards ear-training home-recording folk-songbook",
    },
    Circle {
        handle: "gamer",
        size: 310,
        tag: "games",
        gear: "dice-set game-controller mechanical-keyboard chess-clock card-sleeves arcade-stick \
               go-board dungeon-tiles puzzle-cube retro-console miniature-paints",
        books: "chess-openings game-masters-guide logic-puzzles level-design",
    },
];
const EVERYDAY: &str = "coffee-beans phone-charger water-bottle umbrella tote-bag desk-lamp \
                        dark-chocolate notebook green-tea batteries bath-towel wall-calendar";

struct Good {
    name: &'static str,
    /// The circle that it is meant for, if any.
    circle: Option<usize>,
    tags: String,
}

impl Good {
    /// How likely a circle is to like the good, and how often it comes across it. `number` varies
    /// both among goods of a kind.
    fn appeal(&self, circle: usize, number: usize) -> (f64, f32) {
        let (levels, exposure) = match self.circle {
            None => ([0.9, 0.6, 0.9, 0.6, 0.6], 7.5),
            Some(own) if own == circle => ([0.9, 0.9, 0.9, 0.6, 0.9], 18.0),
            Some(own) if own == (circle + 1) % CIRCLES.len() => ([0.6, 0.9, 0.6, 0.15, 0.6], 2.0),
            Some(_) => ([0.15, 0.15, 0.6, 0.15, 0.15], 1.2),
        };
        (levels[number % levels.len()], exposure / (2 + number % 4) as f32)
    }
}

fn catalogue() -> Vec<Good> {
    let mut goods = Vec::new();
    let mut stock = |names: &'static str, circle, tags: &str| {
        goods.extend(names.split(' ').map(|name| Good { name, circle, tags: tags.to_owned() }));
    };
    for (number, circle) in CIRCLES.iter().enumerate() {
        stock(circle.gear, Some(number), &format!("{}|gear", circle.tag));
        stock(circle.books, Some(number), &format!("{}|books", circle.tag));
    }
    stock(EVERYDAY, None, "everyday");
    goods
}

/// The demo's items, friendships and ratings as CSV, the same on every call.
pub fn files() -> [(Kind, String); 3] {
    let goods = catalogue();
    let appeal = Array2::from_shape_fn((CIRCLES.len(), goods.len()), |(circle, number)| {
        goods[number].appeal(circle, number)
    });
    let sizes = CIRCLES.map(|circle| circle.size);
    let planted = Planted::with_sizes(&sizes, appeal.mapv(|(level, _)| level));
    let shop = Skewed::new(planted, &appeal.mapv(|(_, exposure)| exposure), SEED);

    let handles: Vec<String> = (CIRCLES.iter())
        .flat_map(|circle| (1..=circle.size).map(|number| format!("{}-{number}", circle.handle)))
        .collect();
    let handle = |user: User| &handles[user.index()];
    let items = goods.iter().map(|good| format!("{},{}\n", good.name, good.tags));
    let friendships = (shop.friendships(FRIENDS_A_USER))
        .map(|(user, friend)| format!("{},{}\n", handle(user), handle(friend)))
        .chain((0..NEWCOMER_FRIENDS).map(|hiker| format!("{NEWCOMER},{}\n", handle(User(hiker)))));
    let ratings = shop.ratings(RATINGS_A_USER).map(|(user, item, opinion)| {
        format!("{},{},{}\n", handle(user), goods[item.index()].name, opinion == Opinion::Like)
    });
    [
        (Kind::Items, format!("item,tags\n{}", String::from_iter(items))),
        (Kind::Friendships, format!("user,friend\n{}", String::from_iter(friendships))),
        (Kind::Ratings, format!("user,item,liked\n{}", String::from_iter(ratings))),
    ]
}
