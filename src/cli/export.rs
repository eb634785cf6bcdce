//! `kith export`: a running service's data as NDJSON on standard output.

use std::io::{self, BufRead, BufReader, ErrorKind, IsTerminal, Write};

use anyhow::{Context, ensure};
use indicatif::{HumanCount, ProgressBar};
use memchr::memchr_iter;
use reqwest::Method;
use reqwest::header::CONTENT_TYPE;

use super::client::{ADMIN_KEY, API_KEY, Client, Service};
use super::progress;
use crate::ingest::Kind;

const BUFFER_BYTES: usize = 256 << 10;

#[derive(clap::Args)]
#[command(after_help = "The admin key, if the service has one, is read from KITH_ADMIN_KEY.")]
pub struct Args {
    /// What to write
    kind: Kind,
    #[command(flatten)]
    service: Service,
}

pub fn run(Args { kind, service }: Args) -> anyhow::Result<()> {
    let client = Client::new(&service, [ADMIN_KEY, API_KEY])?;
    let answer = client.send(&client.request(Method::GET, &format!("/v1/admin/export/{kind}")))?;
    let media_type = answer.headers().get(CONTENT_TYPE).map(|value| value.as_bytes());
    ensure!(
        media_type.is_some_and(|name| name.starts_with(b"application/x-ndjson")),
        "the answer is not Kith's; see --url"
    );

    let mut output = io::stdout().lock();
    let bar = if output.is_terminal() {
        ProgressBar::hidden()
    } else {
        progress::count(format!("Exporting {kind}"), None)
    };
    let cut_short = || {
        format!(
            "the export was cut short after {} rows, and is incomplete",
            HumanCount(bar.position())
        )
    };
    let (mut answer, mut row_is_whole) = (BufReader::with_capacity(BUFFER_BYTES, answer), true);
    while let bytes @ [.., last] = answer.fill_buf().with_context(cut_short)? {
        match output.write_all(bytes) {
            // The reader, such as `head`, has all that it wants.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(()),
            written => written.with_context(cut_short)?,
        }
        bar.inc(memchr_iter(b'\n', bytes).count() as u64);
        row_is_whole = *last == b'\n';
        let length = bytes.len();
        answer.consume(length);
    }
    ensure!(row_is_whole, cut_short());
    output.flush().with_context(cut_short)
}
