//! Reads all stored data into memory.

use futures_util::TryStreamExt;
use sqlx::Row;

use super::log::LAST_ENTRY;
use super::transaction::BEGIN_READ;
use super::write::last_entry;
use super::{Position, Result, Store, Transaction, copy};
use crate::live::{Change, Live};

impl Store {
    /// Does much of its work on the calling thread.
    pub async fn load(&self) -> Result<(Position, Live)> {
        let (mut db, last) =
            Transaction::begin(self, format!("{BEGIN_READ}; {LAST_ENTRY}")).await?;
        let (position, _) = last_entry(last)?;
        let mut live = Live::default();
        let mut users = sqlx::query("select id, name from users").fetch(&mut *db);
        while let Some(user) = users.try_next().await? {
            live.users.insert(user.try_get::<i32, _>(0)? as u32, user.try_get(1)?);
        }
        drop(users);
        let items = sqlx::query_as("select * from items").fetch_all(&mut *db).await?;
        live.apply(Change { items, ..Change::default() });
        live.apply(Change { befriended: copy::read_table(&mut db).await?, ..Change::default() });
        live.apply(Change { rated: copy::read_table(&mut db).await?, ..Change::default() });
        db.commit().await?;
        Ok((position, live))
    }
}
