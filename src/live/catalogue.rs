//! Items' tags, authors and visibility.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::change::ItemRecord;
use super::paged::Paged;
use crate::estimator::{Item, User};

#[derive(Clone, Default)]
pub struct Catalogue {
    entries: Paged<Entry>,
    by_tag: Arc<HashMap<Arc<str>, Arc<BTreeSet<Item>>>>,
}

#[derive(Clone, Default)]
struct Entry {
    /// Exists and is not hidden.
    visible: bool,
    author: Option<User>,
    tags: Arc<[Arc<str>]>,
}

impl Catalogue {
    /// Whether a list for `user` may hold `item`, ratings apart.
    pub fn offers(&self, item: Item, user: Option<User>) -> bool {
        let entry = self.entries.get(item.index());
        entry.is_some_and(|entry| entry.visible && (user.is_none() || entry.author != user))
    }

    pub fn author(&self, item: Item) -> Option<User> {
        self.entries.get(item.index())?.author
    }

    pub fn tags(&self, item: Item) -> &[Arc<str>] {
        self.entries.get(item.index()).map_or(&[], |entry| &entry.tags)
    }

    pub fn tagged(&self, tag: &str) -> &BTreeSet<Item> {
        static NONE: BTreeSet<Item> = BTreeSet::new();
        self.by_tag.get(tag).map_or(&NONE, |items| items)
    }

    pub(super) fn put(&mut self, record: &ItemRecord) {
        self.remove(record.item);
        let tags = record.tags.iter().map(|tag| {
            let known = self.by_tag.get_key_value(tag.as_str());
            let tag = known.map_or_else(|| tag.as_str().into(), |(tag, _)| Arc::clone(tag));
            let items = Arc::make_mut(&mut self.by_tag).entry(Arc::clone(&tag)).or_default();
            Arc::make_mut(items).insert(record.item);
            tag
        });
        let entry = Entry { visible: !record.hidden, author: record.author, tags: tags.collect() };
        *self.entries.edit(record.item.index()) = entry;
    }

    pub(super) fn remove(&mut self, item: Item) {
        for tag in std::mem::take(self.entries.edit(item.index())).tags.iter() {
            let by_tag = Arc::make_mut(&mut self.by_tag);
            let Some(items) = by_tag.get_mut(tag) else { continue };
            Arc::make_mut(items).remove(&item);
            if items.is_empty() {
                by_tag.remove(tag);
            }
        }
    }
}
