//! Changes since a fit: folding users in, and fits that go on from the last.

use kith::estimator::{Data, Dataset, Item, Method, Model, Opinion, Params, Person, User, fit};

use crate::world::{TOWN, UNKNOWN, World, assert_sound, fresh, params};

fn refit(data: &Dataset, params: &Params, previous: &Model) -> Model {
    fit(data, params, Some(previous), &|_| {}).unwrap()
}

/// The town without the ratings whose position in each hundred is below `missing`.
fn town_without(missing: usize) -> Dataset {
    let mut world = TOWN.world.clone();
    world.ratings =
        (0..).zip(world.ratings).filter(|(row, _)| row % 100 >= missing).map(|row| row.1).collect();
    world.data()
}

fn log_loss(model: &Model, data: &Dataset, test: &[(User, Item, Opinion)]) -> f32 {
    let loss = |&(user, item, opinion): &(User, Item, Opinion)| {
        let probability = model.taste(data, Person::User(user)).probability(item);
        -if opinion == Opinion::Like { probability } else { 1.0 - probability }.ln()
    };
    test.iter().map(loss).sum::<f32>() / test.len() as f32
}

#[test]
fn fits_are_warm_until_a_tenth_has_changed() {
    let mut model = fresh(&town_without(14), &Params::default());
    let report = model.summary().report.clone();
    for (missing, warm) in [(13, true), (10, true), (7, true), (3, false), (2, true)] {
        model = refit(&town_without(missing), &Params::default(), &model);
        assert_eq!(model.summary().warm, warm, "with {missing} in 100 missing");
        assert_eq!(model.summary().report == report, missing >= 7);
    }
}

#[test]
fn other_parameters_or_a_new_graph_make_a_fit_fresh() {
    assert!(!refit(&TOWN.data, &params(Method::Paper), &TOWN.auto).summary().warm);
    assert!(refit(&TOWN.data, &Params::default(), &TOWN.paper).encode() == TOWN.auto.encode());
    assert!(
        !refit(&TOWN.data, &Params { clusters: Some(2), ..Params::default() }, &TOWN.auto)
            .summary()
            .warm
    );
    let friendless = World { friendships: vec![], ..TOWN.world.clone() };
    assert!(!refit(&friendless.data(), &Params::default(), &TOWN.auto).summary().warm);
}

#[test]
fn a_warm_fit_learns_new_users_and_items_and_forgets_deleted_ones() {
    let (mut world, new) = (TOWN.world.clone(), Item(450));
    let last = Item(TOWN.data.items() as u32 - 1);
    world.ratings.retain(|&(user, item, _)| user != User(5) && item != last);
    world.ratings.extend((690..730).map(|user| (User(user), new, Opinion::Dislike)));
    let data = world.data();
    let model = refit(&data, &Params::default(), &TOWN.auto);
    assert!(model.summary().warm);
    assert_eq!((model.tally(new).dislikes, model.tally(last).total()), (40, 0));
    let taste = model.taste(&data, Person::User(User(2)));
    assert!(taste.probability(new) < taste.probability(UNKNOWN) - 0.15);
    let decoded = Model::decode(&model.encode()).unwrap();
    [5, 729]
        .map(User)
        .into_iter()
        .for_each(|user| assert_sound(&decoded, &data, Person::User(user)));
}

#[test]
fn folding_in_and_a_warm_fit_predict_about_as_well_as_a_fresh_fit() {
    let mut world = World::lifelike(1500, 300, 2);
    let mut test: Vec<_> =
        (0..).zip(&world.ratings).filter(|(row, _)| row % 4 == 0).map(|row| *row.1).collect();
    test.sort_by_key(|row| (row.0, row.1));
    world
        .ratings
        .retain(|row| test.binary_search_by_key(&(row.0, row.1), |held| (held.0, held.1)).is_err());
    let (data, is_new) = (world.data(), |user: User| user.0.is_multiple_of(14));
    world.ratings.retain(|row| !is_new(row.0));
    let before = fresh(&world.data(), &Params::default());
    let (warm, anew) =
        (refit(&data, &Params::default(), &before), fresh(&data, &Params::default()));

    assert!(warm.summary().warm);
    assert!(log_loss(&warm, &data, &test) < 1.01 * log_loss(&anew, &data, &test));
    test.retain(|row| is_new(row.0));
    assert!(log_loss(&before, &data, &test) < 1.03 * log_loss(&anew, &data, &test));
    assert!(log_loss(&before, &data, &test) < 0.95 * log_loss(&before, &world.data(), &test));
}
