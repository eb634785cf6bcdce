//! `kith import`: checks a whole file, then sends it in parts.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;

use anyhow::Context;
use flate2::Compression;
use flate2::write::GzEncoder;
use indicatif::HumanCount;
use reqwest::Method;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE};
use serde::Deserialize;

use super::client::{ADMIN_KEY, API_KEY, Client, Service};
use super::input::{self, Stars};
use super::progress;
use crate::ingest::{self, Kind, Row};

const PART_ROWS: u64 = 1_000_000;
/// Unpacked. It also keeps a part under the limit on tags, as a tag takes four bytes or more.
const PART_BYTES: usize = 64 << 20;

#[derive(clap::Args)]
#[command(
    after_help = "The key, if the service has one, is read from KITH_API_KEY or KITH_ADMIN_KEY."
)]
pub struct Args {
    /// What the file holds
    kind: Kind,
    /// CSV, JSON or NDJSON, gzipped or not; `-` for standard input
    file: PathBuf,
    #[command(flatten)]
    stars: Stars,
    #[command(flatten)]
    service: Service,
}

#[derive(Default, Deserialize)]
struct Counts {
    written: u64,
    skipped: u64,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let (kind, thresholds) = (args.kind, args.stars.thresholds()?);
    let client = Client::new(&args.service, [API_KEY, ADMIN_KEY])?;
    let mut spool = Spool::new().context(NO_ROOM)?;
    input::read(&args.file, |source| {
        ingest::scan_file(kind, thresholds, source, |row| {
            spool
                .push(&row)
                .map_err(|error| ingest::Error::new("spool", format!("{NO_ROOM}: {error}")))
        })
    })
    .context("nothing was sent")?;
    let (mut file, parts) = spool.finish().context(NO_ROOM)?;

    let rows = parts.iter().map(|part| part.rows).sum();
    let bar = progress::count(format!("Sending {kind}"), Some(rows));
    let (mut total, mut sent) = (Counts::default(), 0);
    for part in parts {
        let mut body = vec![0; part.bytes];
        file.read_exact(&mut body)?;
        let counts = send(&client, kind, body).with_context(|| {
            let (sent, rows) = (HumanCount(sent), HumanCount(rows));
            format!(
                "the import was cut short after {sent} of {rows} rows (running it again completes it)"
            )
        })?;
        total.written += counts.written;
        total.skipped += counts.skipped;
        sent += part.rows;
        bar.set_position(sent);
    }
    drop(bar);
    // The rows are stored, whether or not anybody reads this.
    writeln!(io::stdout(), "{kind}: {} written, {} skipped", total.written, total.skipped).ok();
    Ok(())
}

fn send(client: &Client, kind: Kind, body: Vec<u8>) -> anyhow::Result<Counts> {
    let request = (client.request(Method::POST, &format!("/v1/{kind}")))
        .header(CONTENT_TYPE, "application/x-ndjson")
        .header(CONTENT_ENCODING, "gzip")
        .body(body);
    client
        .send(&request)?
        .json()
        .map_err(reqwest::Error::without_url)
        .context("the answer is not Kith's")
}

const NO_ROOM: &str = "can't keep the checked rows in a temporary file (see TMPDIR)";

/// Checked rows, kept on disk as the requests' bodies. So the input is read only once: it may be a
/// pipe, and what is sent is what was checked.
struct Spool {
    file: File,
    parts: Vec<Part>,
    /// The part that is being filled.
    ndjson: Vec<u8>,
    rows: u64,
}

struct Part {
    rows: u64,
    bytes: usize,
}

impl Spool {
    fn new() -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile()?, parts: Vec::new(), ndjson: Vec::new(), rows: 0 })
    }

    fn push(&mut self, row: &Row<'_>) -> io::Result<()> {
        if self.rows == PART_ROWS || self.ndjson.len() >= PART_BYTES {
            self.close_part()?;
        }
        serde_json::to_writer(&mut self.ndjson, row)?;
        self.ndjson.push(b'\n');
        self.rows += 1;
        Ok(())
    }

    fn close_part(&mut self) -> io::Result<()> {
        let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
        packer.write_all(&self.ndjson)?;
        let body = packer.finish()?;
        self.file.write_all(&body)?;
        self.parts.push(Part { rows: self.rows, bytes: body.len() });
        self.ndjson.clear();
        self.rows = 0;
        Ok(())
    }

    /// The bodies, one after another. There is always one, so an empty file still tries the service.
    fn finish(mut self) -> io::Result<(File, Vec<Part>)> {
        self.close_part()?;
        self.file.rewind()?;
        Ok((self.file, self.parts))
    }
}
