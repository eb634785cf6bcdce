//! The `kith` program: a file per command.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Recommendations from likes, dislikes and friendships.
#[derive(Parser)]
#[command(name = "kith", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {}

pub fn main() -> ExitCode {
    let outcome: anyhow::Result<()> = Cli::try_parse().map(|_| ()).map_err(Into::into);
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("kith: {error:#}");
            ExitCode::FAILURE
        }
    }
}
