//! Receives request bodies, within limits on their size, their speed and their number.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use futures_util::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout, timeout_at};

use super::extract::Answer;
use super::{Code, Problem};

/// A body of up to this size counts against no limit but that on connections.
const SMALL_BYTES: usize = 64 << 10;
const MAX_UPLOADS: usize = 256;
/// For all larger bodies together.
const BUDGET_BYTES: usize = 384 << 20;
/// How long the upload that has precedence waits for others to give up their room.
const ROOM_PATIENCE: Duration = Duration::from_secs(1);
const BLOCK_BYTES: usize = 1 << 20;
/// How long a client may be silent, or fall behind the slowest rate.
const PATIENCE: Duration = Duration::from_secs(15);
const SLOWEST_BYTES_A_SECOND: f64 = 16_384.0;

pub struct Uploads {
    count: Semaphore,
    budget: Semaphore,
    /// The first upload to find the budget spent may wait, or all could be refused together.
    precedence: Semaphore,
    /// Rows take several times the memory of their text, so only two large bodies become rows
    /// at once: one being written and the next.
    pub parsed: Semaphore,
    /// The same for small gzipped bodies and large queries, which must not wait behind an import.
    pub unpacked: Semaphore,
}

/// A whole body. Reading it frees it, block by block.
#[derive(Default)]
pub struct Upload {
    /// One growing buffer would take up to three times the body's size.
    blocks: VecDeque<VecDeque<u8>>,
    size: usize,
    /// Its place among the large uploads, and its part of their budget.
    held: Option<(SemaphorePermit<'static>, SemaphorePermit<'static>)>,
}

impl Upload {
    pub fn is_small(&self) -> bool {
        self.held.is_none()
    }

    /// All of a small body, and the first block of a large one.
    pub fn start(&self) -> &[u8] {
        self.blocks.front().map_or(&[], |block| block.as_slices().0)
    }

    fn push(&mut self, chunk: &[u8]) {
        self.size += chunk.len();
        match self.blocks.back_mut() {
            Some(block) if block.len() + chunk.len() <= BLOCK_BYTES => block.extend(chunk),
            last => {
                let room = if last.is_some() { BLOCK_BYTES } else { chunk.len() };
                self.blocks.push_back_mut(VecDeque::with_capacity(room)).extend(chunk);
            }
        }
    }
}

impl Read for Upload {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.blocks.pop_front_if(|block| block.is_empty());
        self.blocks.front_mut().map_or(Ok(0), |block| block.read(buffer))
    }
}

impl Uploads {
    pub fn new() -> Self {
        Self {
            count: Semaphore::new(MAX_UPLOADS),
            budget: Semaphore::new(BUDGET_BYTES),
            precedence: Semaphore::new(1),
            parsed: Semaphore::new(2),
            unpacked: Semaphore::new(2),
        }
    }

    pub async fn receive(&'static self, body: Body, max_bytes: usize) -> Answer<Upload> {
        let too_large = || {
            let detail = format!("the body is over {} MiB; send it in parts", max_bytes >> 20);
            Problem::new(Code::BodyTooLarge, detail)
        };
        if body.size_hint().lower() > max_bytes as u64 {
            return Err(too_large());
        }
        let (mut upload, mut precedence) = (Upload::default(), None);
        let mut chunks = body.into_data_stream();
        let mut deadline = Instant::now() + PATIENCE;
        loop {
            let chunk = match timeout_at(deadline, chunks.next()).await {
                Ok(None) => return Ok(upload),
                Ok(Some(Ok(chunk))) => chunk,
                Ok(Some(Err(_))) => {
                    return Err(Problem::new(Code::InvalidBody, "the body was cut short"));
                }
                Err(_) => return Err(Problem::new(Code::TooSlow, "the body arrives too slowly")),
            };
            upload.push(&chunk);
            if upload.size > max_bytes {
                return Err(too_large());
            }
            if upload.size > SMALL_BYTES
                && self.charge(&mut upload, &mut precedence).await.is_none()
            {
                return Err(Problem::new(Code::Busy, "too many large uploads are under way"));
            }
            // Capped, so that a fast start does not pay for hours of trickling.
            let earned = Duration::from_secs_f64(chunk.len() as f64 / SLOWEST_BYTES_A_SECOND);
            deadline = (deadline + earned).min(Instant::now() + PATIENCE);
        }
    }

    /// Charges what has arrived, so that a client cannot hold room by announcing a size.
    async fn charge(
        &'static self,
        upload: &mut Upload,
        precedence: &mut Option<SemaphorePermit<'static>>,
    ) -> Option<()> {
        let charged = upload.held.as_ref().map_or(0, |(_, bytes)| bytes.num_permits());
        let owed = (upload.size - charged) as u32;
        let more = match self.budget.try_acquire_many(owed) {
            Ok(more) => more,
            Err(_) => {
                if precedence.is_none() {
                    *precedence = Some(self.precedence.try_acquire().ok()?);
                }
                timeout(ROOM_PATIENCE, self.budget.acquire_many(owed)).await.ok()?.ok()?
            }
        };
        match &mut upload.held {
            Some((_, bytes)) => bytes.merge(more),
            None => upload.held = Some((self.count.try_acquire().ok()?, more)),
        }
        Some(())
    }
}

/// In lower case, and without parameters.
pub fn media_type(headers: &HeaderMap) -> Option<String> {
    let value = headers.get(CONTENT_TYPE)?.to_str().ok()?;
    Some(value.split(';').next()?.trim().to_ascii_lowercase())
}
