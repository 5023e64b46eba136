//! The two programs. Not part of the library's interface.

mod batch;
mod console;
mod inputs;
mod output;
mod remap;
mod shrink;
mod shrink_flags;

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
}

pub fn spvmin_main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = batch::use_threads(arguments.jobs).and_then(|()| match arguments.command {
        Command::Shrink(command) => command.run(),
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            console::error(&failure);
            ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
        }
    }
}
