//! The two programs. Not part of the library's interface.

mod archive;
mod batch;
mod console;
mod dedupe;
mod hash;
mod inputs;
mod list;
mod output;
mod pack;
mod remap;
mod shrink;
mod shrink_flags;
mod unpack;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use console::Failure;
pub use remap::remap_main;

/// Shrinks SPIR-V shaders without changing what they do.
#[derive(Parser)]
#[command(name = "spvmin", version, after_help = EXIT_STATUS)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: all cores]
    #[arg(short, long, global = true, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
}

const EXIT_STATUS: &str = "Exit status: 0 on success, 1 if an input or output failed, 2 for a wrong command line.";

#[derive(Subcommand)]
enum Command {
    Shrink(shrink::Shrink),
    Hash(hash::Hash),
    Dedupe(dedupe::Dedupe),
    Pack(pack::Pack),
    Unpack(unpack::Unpack),
    List(list::List),
    Verify(verify::Verify),
}

pub fn spvmin_main() -> ExitCode {
    let arguments = Arguments::parse();
    arguments.jobs.into_iter().for_each(batch::use_threads);
    let outcome = match arguments.command {
        Command::Shrink(command) => command.run(),
        Command::Hash(command) => command.run(),
        Command::Dedupe(command) => command.run(),
        Command::Pack(command) => command.run(),
        Command::Unpack(command) => command.run(),
        Command::List(command) => command.run(),
        Command::Verify(command) => command.run(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            console::error(&failure);
            ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
        }
    }
}
