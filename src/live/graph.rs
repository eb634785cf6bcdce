//! Every user's friends.

use std::sync::Arc;

use super::paged::Paged;
use super::{hash_row, sort_by_key};
use crate::estimator::User;

#[derive(Clone, Default)]
pub struct Graph {
    rows: Paged<Row>,
    /// Each friendship is two of them.
    links: usize,
}

#[derive(Clone, Default)]
struct Row {
    friends: Arc<[User]>,
    hash: u32,
}

impl Graph {
    pub fn count(&self) -> usize {
        self.links / 2
    }

    pub fn of(&self, user: User) -> &[User] {
        self.rows.get(user.index()).map_or(&[], |row| &row.friends)
    }

    pub fn has(&self, user: User, friend: User) -> bool {
        self.of(user).binary_search(&friend).is_ok()
    }

    pub(super) fn end(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn hash(&self, user: User) -> u32 {
        self.rows.get(user.index()).map_or(0, |row| row.hash)
    }

    pub(super) fn put(&mut self, friendships: Vec<(User, User)>) {
        self.edit(friendships, |friends, run| {
            friends.extend(run.iter().map(|link| link.1));
            // The stable sort merges the two sorted runs in linear time.
            friends.sort();
            friends.dedup();
        });
    }

    pub(super) fn remove(&mut self, friendships: Vec<(User, User)>) {
        self.edit(friendships, |friends, run| {
            friends.retain(|friend| run.binary_search_by_key(friend, |link| link.1).is_err());
        });
    }

    /// Calls `edit` once for each user at either end, with their sorted links.
    fn edit(
        &mut self,
        mut links: Vec<(User, User)>,
        edit: impl Fn(&mut Vec<User>, &[(User, User)]),
    ) {
        let given = links.len();
        links.extend_from_within(..);
        links[given..].iter_mut().for_each(|link| *link = (link.1, link.0));
        sort_by_key(&mut links, |link| u64::from(link.0.0) << 32 | u64::from(link.1.0));
        let mut friends = Vec::new();
        for run in links.chunk_by(|a, b| a.0 == b.0) {
            let row = self.rows.edit(run[0].0.index());
            friends.clear();
            friends.extend_from_slice(&row.friends);
            edit(&mut friends, run);
            self.links = self.links - row.friends.len() + friends.len();
            *row = Row { friends: friends.as_slice().into(), hash: hash_row(&friends) };
        }
    }
}
