//! Every user's friends.

use super::rows::{Edit, Entry, UserRows};
use super::sort_by_key;
use crate::estimator::User;

/// Each friendship is in both users' rows.
#[derive(Clone, Default)]
pub struct Graph {
    pub(super) rows: UserRows<User, ()>,
}

impl Entry for User {
    fn key(self) -> u32 {
        self.0
    }
}

impl Graph {
    pub fn count(&self) -> usize {
        self.rows.entries() / 2
    }

    pub fn of(&self, user: User) -> &[User] {
        self.rows.of(user)
    }

    pub fn has(&self, user: User, friend: User) -> bool {
        self.of(user).binary_search(&friend).is_ok()
    }

    pub(super) fn set(&mut self, mut pairs: Vec<(User, User)>, are_friends: bool) {
        let given = pairs.len();
        pairs.extend_from_within(..);
        pairs[given..].iter_mut().for_each(|pair| *pair = (pair.1, pair.0));
        sort_by_key(&mut pairs, |pair| u64::from(pair.0.0) << 32 | u64::from(pair.1.0));
        let edit = |(user, friend): (User, User)| Edit {
            user,
            key: friend.key(),
            put: are_friends.then_some((friend, ())),
        };
        self.rows.edit(pairs.into_iter().map(edit), |_| {});
    }
}
