//! The `kith` program: a file per command.

mod client;
mod export;
mod import;
pub mod input;
mod progress;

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
enum Command {
    /// Checks a whole file, then sends it to a running service
    Import(import::Args),
    /// Writes a running service's data as NDJSON, which `import` reads back exactly
    Export(export::Args),
}

pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Import(args) => import::run(args),
        Command::Export(args) => export::run(args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("kith: {error:#}");
            ExitCode::FAILURE
        }
    }
}
