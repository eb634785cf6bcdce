//! One process's copy of the data and the model, kept in step with Postgres.

mod follower;
mod writer;

use std::sync::Arc;
use std::time::Instant;

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use parking_lot::{MappedRwLockReadGuard, Mutex, RwLock, RwLockReadGuard};
use tokio::sync::{Mutex as AsyncMutex, MutexGuard, watch};
use tokio::task::spawn_blocking;

pub use self::writer::{SMALL_WRITE_ROWS, Writer};
use crate::estimator::{DecodeError, Model};
use crate::live::Change;
use crate::serving::View;
use crate::store::{Error, ModelId, ModelStamp, Position, Result, Store};

/// A larger change is applied to a copy, so that reads do not wait for it.
const IN_PLACE_ROWS: usize = 512;

pub struct Replica {
    pub store: Store,
    memory: RwLock<Memory>,
    /// Held by whoever changes `memory`.
    editing: AsyncMutex<()>,
    /// Held while a model loads. It names the last one tried, so a bad one is not read for ever.
    tried_model: AsyncMutex<Option<ModelStamp>>,
    outage: watch::Sender<Option<Error>>,
    /// When memory was last known to hold every commit.
    in_step_at: Mutex<Instant>,
}

#[derive(Clone, Default)]
pub struct Memory {
    pub view: View,
    pub position: Position,
    pub model_created_at: Option<DateTime<Utc>>,
}

impl Memory {
    fn set_model(&mut self, fitted: Option<Fitted>) {
        self.model_created_at = fitted.as_ref().map(|fitted| fitted.stamp.created_at);
        match fitted {
            Some(Fitted { stamp, model }) => self.view.set_model(stamp.id, model),
            None => {
                let live = std::mem::take(&mut self.view).live().clone();
                self.view.set_live(live);
            }
        }
    }
}

/// A model, as stored.
pub struct Fitted {
    pub stamp: ModelStamp,
    pub model: Model,
}

impl Replica {
    /// Loads what is stored, and then follows it for as long as the runtime lasts.
    pub async fn start(store: Store) -> Result<Arc<Self>> {
        let replica = Arc::new(Self {
            store,
            memory: RwLock::default(),
            editing: AsyncMutex::default(),
            tried_model: AsyncMutex::default(),
            outage: watch::Sender::new(None),
            in_step_at: Mutex::new(Instant::now()),
        });
        tokio::try_join!(replica.catch_up(), replica.follow_model(None))?;
        tokio::spawn(follower::run(Arc::clone(&replica)));
        Ok(replica)
    }

    /// For a read of microseconds: a write waits for it. A longer one takes a [`Self::snapshot`].
    pub fn view(&self) -> MappedRwLockReadGuard<'_, View> {
        RwLockReadGuard::map(self.memory.read(), |memory| &memory.view)
    }

    pub fn snapshot(&self) -> Memory {
        self.memory.read().clone()
    }

    pub fn position(&self) -> Position {
        self.memory.read().position
    }

    pub fn lag_seconds(&self) -> f64 {
        self.in_step_at.lock().elapsed().as_secs_f64()
    }

    pub fn reaches_database(&self) -> bool {
        self.outage.borrow().is_none()
    }

    /// Gives `work` up as soon as Postgres is seen to be down, which a hung socket never shows.
    pub async fn unless_down<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut outage = self.outage.subscribe();
        tokio::select! {
            biased;
            Ok(error) = outage.wait_for(Option::is_some) => Err(error.clone().expect("waited for")),
            result = work => result,
        }
    }

    /// Brings memory up to every commit so far. It goes on if the caller stops waiting.
    pub async fn catch_up(self: &Arc<Self>) -> Result<()> {
        let replica = Arc::clone(self);
        tokio::spawn(async move {
            let _editing = replica.editing.lock().await;
            match replica.unless_down(replica.replay()).await {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                Err(Error::Internal(cause)) => tracing::warn!(cause, "cannot replay the log"),
                Err(error) => return Err(error),
            }
            replica.reload().await
        })
        .await?
    }

    /// False if the log does not lead on from where memory is.
    async fn replay(&self) -> Result<bool> {
        if !self.store.log_holds(self.position()).await? {
            return Ok(false);
        }
        let mut changes = self.store.changes_after(self.position());
        while let Some((position, change)) = changes.try_next().await? {
            if position.seq != self.position().seq + 1 {
                return Ok(false);
            }
            self.apply(position, change).await?;
        }
        Ok(true)
    }

    async fn reload(self: &Arc<Self>) -> Result<()> {
        // It fails on tables that are half restored, which would pass for whole ones.
        self.unless_down(self.store.head()).await?;
        let replica = Arc::clone(self);
        let (position, live) =
            on_own_thread(async move { replica.unless_down(replica.store.load()).await }).await?;
        let (users, ratings) = (live.users.count(), live.ratings.count());
        tracing::info!(users, ratings, friendships = live.graph.count(), "loaded the data");
        self.edit_copy(move |memory| {
            memory.view.set_live(live);
            memory.position = position;
        })
        .await
    }

    async fn reach(self: &Arc<Self>, position: Position) -> Result<()> {
        if position == self.position() { Ok(()) } else { self.catch_up().await }
    }

    /// Takes a change that this process committed, which saves reading it back from the log.
    async fn absorb(
        self: &Arc<Self>,
        editing: MutexGuard<'_, ()>,
        committed: Option<(Position, Change)>,
    ) -> Result<()> {
        let Some((position, change)) = committed else { return Ok(()) };
        match position.seq - self.position().seq {
            ..=0 => Ok(()),
            1 => self.apply(position, change).await,
            _ => {
                drop((editing, change));
                self.catch_up().await
            }
        }
    }

    async fn apply(&self, position: Position, change: Change) -> Result<()> {
        let small = change.rows() <= IN_PLACE_ROWS;
        let edit = move |memory: &mut Memory| {
            memory.view.apply(change);
            memory.position = position;
        };
        if small {
            edit(&mut self.memory.write());
            return Ok(());
        }
        self.edit_copy(edit).await
    }

    /// The caller holds `editing`, or the swap could undo another's edit.
    async fn edit_copy(&self, edit: impl FnOnce(&mut Memory) + Send + 'static) -> Result<()> {
        let mut copy = self.snapshot();
        let edited = spawn_blocking(move || {
            edit(&mut copy);
            copy
        });
        let edited = edited.await?;
        let old = std::mem::replace(&mut *self.memory.write(), edited);
        spawn_blocking(|| {
            drop(old);
            // Or the allocator would wait for more work before it gave any of it back.
            mimalloc::collect(true);
        });
        Ok(())
    }

    /// Serves the model that Postgres names. `fitted` saves reading back one that was fitted here.
    pub async fn follow_model(&self, fitted: Option<Fitted>) -> Result<()> {
        let mut tried = self.tried_model.lock().await;
        let wanted = self.store.head().await?.model;
        if wanted == *tried {
            return Ok(());
        }
        let fitted = match (wanted, fitted) {
            (_, Some(fitted)) if Some(fitted.stamp) == wanted => Some(fitted),
            (Some(wanted), _) => match self.read_model(wanted.id).await? {
                Some(Ok(fitted)) => Some(fitted),
                Some(Err(cause)) => {
                    tracing::warn!(model = wanted.id, %cause, "the stored model is unreadable");
                    if self.view().model_id().is_none() {
                        self.store.queue_replacement().await?;
                    }
                    *tried = Some(wanted);
                    return Ok(());
                }
                // Replaced and pruned in the meantime.
                None => return Ok(()),
            },
            // Restored to before the first fit.
            (None, _) => None,
        };
        let _editing = self.editing.lock().await;
        self.edit_copy(move |memory| memory.set_model(fitted)).await?;
        tracing::info!(model = wanted.map(|stamp| stamp.id), "serving a new model");
        *tried = wanted;
        Ok(())
    }

    /// `None` if the model is not kept, and the cause if it is unreadable.
    pub async fn read_model(&self, id: ModelId) -> Result<Option<Result<Fitted, DecodeError>>> {
        let Some((stamp, bytes)) = self.store.model_bytes(id).await? else { return Ok(None) };
        let model = spawn_blocking(move || Model::decode(&bytes)).await?;
        Ok(Some(model.map(|model| Fitted { stamp, model })))
    }
}

/// Runs a future that computes for long between its awaits, away from the threads that serve.
pub async fn on_own_thread<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let runtime = tokio::runtime::Handle::current();
    spawn_blocking(move || runtime.block_on(work)).await?
}
