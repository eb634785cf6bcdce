//! Polls Postgres for what other replicas have done, and for whether it is there at all.
//!
//! `NOTIFY` would be sooner, but it can be lost, and it does not pass a connection pooler.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::time::sleep;

use super::Replica;
use crate::store::{Head, Result};

const POLL_EVERY: Duration = Duration::from_millis(100);
const PRUNE_EVERY: Duration = Duration::from_secs(30);

/// A poll's answer, and when it was asked.
type Polled = Option<(Head, Instant)>;

/// Each part has its own loop, so that a long reload delays none of the others.
pub(super) async fn run(replica: Arc<Replica>) {
    let (heads, polled) = watch::channel(None);
    let replica = &replica;
    let data = follow(polled.clone(), "cannot follow the data", |head, asked| async move {
        if head.position != replica.position() {
            replica.catch_up().await?;
        }
        *replica.in_step_at.lock() = asked;
        Ok(())
    });
    let model = follow(polled, "cannot load the model", |head, _| async move {
        if head.model == *replica.tried_model.lock().await {
            return Ok(());
        }
        replica.unless_down(replica.follow_model(None)).await
    });
    tokio::join!(poll(replica, heads), data, model, prune(replica));
}

async fn poll(replica: &Replica, heads: watch::Sender<Polled>) {
    let mut watcher = replica.store.watcher();
    loop {
        let asked = Instant::now();
        let polled = watcher.poll().await;
        match (&polled, replica.reaches_database()) {
            (Ok(_), false) => {
                tracing::info!("the database is back");
                replica.outage.send_replace(None);
            }
            (Err(error), true) => {
                tracing::warn!(%error, "reads go on, and writes are refused");
                replica.outage.send_replace(Some(error.clone()));
            }
            _ => {}
        }
        if let Ok(head) = polled {
            heads.send_replace(Some((head, asked)));
        }
        sleep(POLL_EVERY).await;
    }
}

async fn follow<Step: Future<Output = Result<()>>>(
    mut polled: watch::Receiver<Polled>,
    failure: &str,
    step: impl Fn(Head, Instant) -> Step,
) {
    while polled.changed().await.is_ok() {
        let Some((head, asked)) = *polled.borrow_and_update() else { continue };
        if let Err(error) = step(head, asked).await {
            tracing::warn!(%error, "{failure}");
            sleep(5 * POLL_EVERY).await;
        }
    }
}

async fn prune(replica: &Replica) {
    loop {
        if let Err(error) = replica.unless_down(replica.store.prune_log()).await
            && replica.reaches_database()
        {
            tracing::warn!(%error, "cannot prune the log of changes");
        }
        sleep(PRUNE_EVERY).await;
    }
}
