//! Tables as NDJSON, in the rows that the write routes take.

use chrono::{DateTime, Utc};
use futures_util::{TryFutureExt, TryStreamExt};
use serde::Serialize;
use sqlx::Row;
use sqlx::postgres::PgRow;
use tokio::sync::mpsc;

use super::transaction::BEGIN_READ;
use super::{Error, Result, Store, Transaction};
use crate::ingest::Kind;

const CHUNK_BYTES: usize = 64 << 10;

#[derive(Serialize)]
#[serde(untagged)]
enum Line<'a> {
    Rating { user: &'a str, item: &'a str, liked: Option<bool>, at: DateTime<Utc> },
    Friendship { user: &'a str, friend: &'a str },
    Item { item: &'a str, tags: Vec<String>, hidden: bool, author: Option<&'a str> },
}

pub struct Export {
    db: Transaction,
    kind: Kind,
}

impl Store {
    pub async fn export(&self, kind: Kind) -> Result<Export> {
        let (db, _) = Transaction::begin(self, BEGIN_READ.into()).await?;
        Ok(Export { db, kind })
    }
}

impl Export {
    /// Sends whole lines.
    pub async fn run(mut self, chunks: mpsc::Sender<Vec<u8>>) -> Result<()> {
        let gone = |_| Error::Internal("the client stopped reading".into());
        let send = |chunk| chunks.send(chunk).map_err(gone);
        let mut chunk = Vec::new();
        let mut rows = sqlx::query(query(self.kind)).fetch(&mut *self.db);
        while let Some(row) = rows.try_next().await? {
            serde_json::to_writer(&mut chunk, &line(self.kind, &row)?)
                .map_err(|error| Error::Internal(error.to_string()))?;
            chunk.push(b'\n');
            if chunk.len() >= CHUNK_BYTES {
                send(std::mem::replace(&mut chunk, Vec::with_capacity(2 * CHUNK_BYTES))).await?;
            }
        }
        drop(rows);
        self.db.commit().await?;
        send(chunk).await
    }
}

fn query(kind: Kind) -> &'static str {
    match kind {
        Kind::Ratings => {
            "select users.name, items.name, liked, at from ratings \
             join users on users.id = user_id join items on items.id = item_id"
        }
        Kind::Friendships => {
            "select least(a.name, b.name), greatest(a.name, b.name) from friendships \
             join users a on a.id = user_id join users b on b.id = friend_id"
        }
        Kind::Items => {
            "select items.name, tags, hidden, users.name from items \
             left join users on users.id = author"
        }
    }
}

fn line(kind: Kind, row: &PgRow) -> Result<Line<'_>> {
    let first = row.try_get(0)?;
    Ok(match kind {
        Kind::Ratings => Line::Rating {
            user: first,
            item: row.try_get(1)?,
            liked: row.try_get(2)?,
            at: row.try_get(3)?,
        },
        Kind::Friendships => Line::Friendship { user: first, friend: row.try_get(1)? },
        Kind::Items => Line::Item {
            item: first,
            tags: row.try_get(1)?,
            hidden: row.try_get(2)?,
            author: row.try_get(3)?,
        },
    })
}
