//! Stored models, and which of them answers.

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use sqlx::types::Json;
use sqlx::{FromRow, PgConnection, Row};

use super::transaction::BEGIN_WRITE;
use super::{Result, Store, Transaction};
use crate::estimator::Summary;

pub type ModelId = i64;

/// Beside the one that answers.
const KEPT_MODELS: i64 = 5;
const PART_BYTES: usize = 4 << 20;

/// Names a model for good: after a restore, its id alone can come round again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRow)]
pub struct ModelStamp {
    pub id: ModelId,
    pub created_at: DateTime<Utc>,
}

#[derive(FromRow)]
pub struct StoredModel {
    pub id: ModelId,
    pub created_at: DateTime<Utc>,
    pub seconds: f64,
    #[sqlx(json)]
    pub summary: Summary,
    pub current: bool,
    pub pinned: bool,
}

impl Store {
    /// Newest first. One whose summary is in a format that this Kith cannot read is left out.
    pub async fn models(&self) -> Result<Vec<StoredModel>> {
        let query = "select models.*, model is not null as current, pinned is true as pinned \
                     from models left join serving on model = id order by id desc";
        let rows = sqlx::query(query).fetch_all(&self.pool).await?;
        Ok(rows.iter().filter_map(|row| StoredModel::from_row(row).ok()).collect())
    }

    pub async fn model_bytes(&self, id: ModelId) -> Result<Option<(ModelStamp, Vec<u8>)>> {
        let query = "select created_at, bytes from models left join model_parts on model = id \
                     where id = $1 order by part";
        let mut parts = sqlx::query(query).bind(id).fetch(&self.pool);
        let (mut bytes, mut created_at) = (Vec::new(), None);
        while let Some(part) = parts.try_next().await? {
            created_at = Some(part.try_get(0)?);
            bytes.extend_from_slice(part.try_get::<Option<&[u8]>, _>(1)?.unwrap_or_default());
        }
        Ok(created_at.map(|created_at| (ModelStamp { id, created_at }, bytes)))
    }

    /// Makes a model answer until the pin is lifted. One that is not kept changes nothing.
    pub async fn pin_model(&self, id: ModelId) -> Result<()> {
        let mut db = self.begin_serving().await?;
        let query = "update serving set model = id, pinned = true from models where id = $1";
        sqlx::query(query).bind(id).execute(&mut *db).await?;
        db.commit().await
    }

    /// Goes back to the newest model.
    pub async fn unpin_model(&self) -> Result<()> {
        let mut db = self.begin_serving().await?;
        db.run("update serving set model = (select max(id) from models), pinned = false").await?;
        db.commit().await
    }

    /// Takes the row first, so that no model is pruned while it is being chosen.
    pub(super) async fn begin_serving(&self) -> Result<Transaction> {
        let begin = format!("{BEGIN_WRITE}; select from serving for update");
        Ok(Transaction::begin(self, begin).await?.0)
    }
}

/// Stores a model, makes it answer unless another is pinned, and prunes old ones.
pub(super) async fn publish(
    db: &mut PgConnection,
    summary: &Summary,
    bytes: &[u8],
    seconds: f64,
) -> Result<ModelStamp> {
    let query = "insert into models (seconds, summary) values ($1, $2) returning id, created_at";
    let stamp @ ModelStamp { id, .. } =
        sqlx::query_as(query).bind(seconds).bind(Json(summary)).fetch_one(&mut *db).await?;
    for (part, bytes) in (0_i32..).zip(bytes.chunks(PART_BYTES)) {
        let query = "insert into model_parts values ($1, $2, $3)";
        sqlx::query(query).bind(id).bind(part).bind(bytes).execute(&mut *db).await?;
    }
    let query = "update serving set model = case when pinned then model else $1 end";
    sqlx::query(query).bind(id).execute(&mut *db).await?;
    let query = "delete from models where id in ( \
                     select id from models, serving where id <> model order by id desc offset $1)";
    sqlx::query(query).bind(KEPT_MODELS).execute(db).await?;
    Ok(stamp)
}
