use kith::demo::{NEWCOMER, files};
use kith::ingest::{self, Format, Rows};

#[test]
fn the_demo_loads_with_tags_and_a_newcomer_who_has_only_friends() {
    let [items, friendships, ratings] =
        files().map(|(kind, text)| ingest::read(kind, Format::Csv, None, text.as_bytes()).unwrap());
    let Rows::Items(goods) = &items.rows else { panic!("the items come first") };
    assert_eq!(goods.len(), items.items.count(), "an item is listed twice");
    assert!(goods.iter().all(|good| good.tags.as_ref().is_some_and(|tags| !tags.is_empty())));
    assert_eq!(ratings.items.count(), goods.len());
    assert!(friendships.users.iter().any(|user| user == NEWCOMER));
    assert!(ratings.users.iter().all(|user| user != NEWCOMER));
}
