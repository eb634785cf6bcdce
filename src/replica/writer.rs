//! Commits writes, and answers each once memory shows it. Small ones share a commit.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::time::{Instant, timeout, timeout_at};

use super::{Replica, on_own_thread};
use crate::store::{Error, Lane, Prepared, QuickWrite, Result, Write};

/// A request of more rows is a bulk write.
pub const SMALL_WRITE_ROWS: usize = 1_000;
/// A shared commit takes no more writes once it has this many rows.
const GROUP_ROWS: usize = 2_000;
/// Only after a commit this slow is it worth lingering for more writes.
const SLOW_COMMIT: Duration = Duration::from_millis(2);
const LINGER: Duration = Duration::from_millis(1);
const QUEUED_WRITES: usize = 4_096;
/// A small write that takes longer is stuck behind somebody's lock.
const SMALL_WRITE_TIMEOUT: Duration = Duration::from_secs(8);

struct Waiting {
    write: Arc<Write>,
    answer: oneshot::Sender<Result<()>>,
}

pub struct Writer {
    replica: Arc<Replica>,
    small: mpsc::Sender<Waiting>,
    /// Postgres runs bulk writes one at a time, so the others wait here, without a connection.
    bulk: Arc<Mutex<()>>,
}

impl Writer {
    pub fn start(replica: Arc<Replica>) -> Self {
        let (small, queue) = mpsc::channel(QUEUED_WRITES);
        tokio::spawn(commit_groups(Arc::clone(&replica), queue));
        Self { replica, small, bulk: Arc::default() }
    }

    pub async fn write(&self, write: Write) -> Result<()> {
        let write = Arc::new(write);
        match *write {
            Write::EraseUser(_) | Write::EraseItem(_) => self.alone(write, Lane::Exclusive).await,
            _ if rows(&write) > SMALL_WRITE_ROWS => self.alone(write, Lane::Bulk).await,
            _ => match self.in_group(Arc::clone(&write)).await {
                Err(Error::Contended) => self.alone(write, Lane::Bulk).await,
                outcome => outcome,
            },
        }
    }

    async fn in_group(&self, write: Arc<Write>) -> Result<()> {
        let (answer, answered) = oneshot::channel();
        let stopped = || Error::Internal("the writer has stopped".into());
        self.small.send(Waiting { write, answer }).await.map_err(|_| stopped())?;
        answered.await.map_err(|_| stopped())?
    }

    async fn alone(&self, write: Arc<Write>, lane: Lane) -> Result<()> {
        let turn = Arc::clone(&self.bulk).lock_owned().await;
        let replica = Arc::clone(&self.replica);
        on_own_thread(async move {
            let _turn = turn;
            let commit = async {
                let prepared = prepare(&replica, lane, &[&write]).await?;
                replica.reach(prepared.after).await?;
                // Or a small write would get there first, and read all this back from the log.
                let editing = replica.editing.lock().await;
                Ok((editing, prepared.commit().await?))
            };
            let (editing, committed) = replica.unless_down(commit).await?;
            replica.absorb(editing, committed).await
        })
        .await
    }
}

async fn commit_groups(replica: Arc<Replica>, mut queue: mpsc::Receiver<Waiting>) {
    let mut writers = 0;
    while let Some(group) = gather(&mut queue, writers).await {
        let started = Instant::now();
        let together = commit_small(&replica, &group).await;
        writers = if started.elapsed() > SLOW_COMMIT { group.len() + queue.len() } else { 0 };
        // One write may be the cause, and it must not fail the others. Or the lock was a brief
        // one, as on a table that grows, and is no reason to queue behind a bulk write.
        let singly = matches!(together, Err(Error::Contended | Error::Internal(_)));
        for waiting in group {
            let outcome = if singly {
                commit_small(&replica, std::slice::from_ref(&waiting)).await
            } else {
                together.clone()
            };
            waiting.answer.send(outcome).ok();
        }
    }
}

/// Clients that were just answered usually write again at once. Without a moment's wait for all
/// the `expected`, they would split into two groups that take turns at the disk.
async fn gather(queue: &mut mpsc::Receiver<Waiting>, expected: usize) -> Option<Vec<Waiting>> {
    let deadline = Instant::now() + LINGER;
    let mut group = vec![queue.recv().await?];
    let mut total = rows(&group[0].write);
    while total < GROUP_ROWS {
        let next = if group.len() < expected && Instant::now() < deadline {
            timeout_at(deadline, queue.recv()).await.ok().flatten()
        } else {
            queue.try_recv().ok()
        };
        let Some(next) = next else { break };
        total += rows(&next.write);
        group.push(next);
    }
    Some(group)
}

async fn commit_small(replica: &Arc<Replica>, group: &[Waiting]) -> Result<()> {
    let writes: Vec<&Write> = group.iter().map(|waiting| &*waiting.write).collect();
    let committed = async {
        let quick = {
            let memory = replica.memory.read();
            QuickWrite::plan(&writes, memory.view.live(), memory.position)
        };
        if let Some(quick) = quick
            && let Some(committed) = replica.store.write_quickly(quick).await?
        {
            return Ok(Some(committed));
        }
        prepare(replica, Lane::Small, &writes).await?.commit().await
    };
    let committed = timeout(SMALL_WRITE_TIMEOUT, replica.unless_down(committed)).await??;
    replica.absorb(replica.editing.lock().await, committed).await
}

async fn prepare(replica: &Arc<Replica>, lane: Lane, writes: &[&Write]) -> Result<Prepared> {
    let writing = replica.store.begin_writing(lane).await?;
    replica.reach(writing.position).await?;
    let live = replica.view().shared_live();
    writing.carry_out(writes, live).await
}

fn rows(write: &Write) -> usize {
    write.batch().map_or(1, |batch| batch.rows.weight())
}
