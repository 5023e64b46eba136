//! The two programs. Not part of the library's interface.

mod arguments;
mod batch;
mod commands;
mod console;
mod fossilize;
mod input;
mod json;
mod output;
mod repeats;
mod specialization;
mod windows;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

pub use commands::remap::remap_main;
use commands::{compress, dedupe, hash, list, pack, reduce, shrink, stats, unpack, verify};
use console::{About, Failure, Outcome};
use input::wildcards;

/// Shrinks SPIR-V shaders without changing what they do.
#[derive(Parser)]
#[command(name = "spvmin", version, after_help = EXIT_STATUS)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: all cores]
    #[arg(short, long, global = true, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
    /// Print only results and errors
    #[arg(short, long, global = true)]
    quiet: bool,
}

const EXIT_STATUS: &str = "@FILE stands for the arguments in FILE, one to a line.
Exit status: 0 on success, 1 if an input or output failed, 2 for a wrong command line.";

#[derive(Subcommand)]
enum Command {
    Shrink(shrink::Shrink),
    Compress(compress::Compress),
    Decompress(compress::Decompress),
    Hash(hash::Hash),
    Dedupe(dedupe::Dedupe),
    Pack(pack::Pack),
    Unpack(unpack::Unpack),
    List(list::List),
    Verify(verify::Verify),
    Stats(stats::Stats),
    Reduce(reduce::Reduce),
    /// Print a completion script
    #[command(after_help = "Example:\n  source <(spvmin completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    #[command(after_help = "Example:\n  spvmin man >spvmin.1")]
    Man,
}

pub fn spvmin_main() -> ExitCode {
    output::interrupts::survive_size_limit();
    let outcome = arguments::expanded()
        .and_then(|arguments| run(Arguments::try_parse_from(arguments).map_err(usage)?));
    let Err(failure) = outcome.inspect(|()| specialization::warn_of_unseen_ids()) else {
        return ExitCode::SUCCESS;
    };
    console::error(&failure);
    ExitCode::from(if matches!(failure, Failure::Usage(_)) {
        2
    } else {
        1
    })
}

/// clap would echo an argument's control characters, so only its other messages are left to it.
fn usage(error: clap::Error) -> Failure {
    let text = error.render().to_string();
    if !std::env::args_os().any(|argument| argument.to_string_lossy().contains(char::is_control))
        || !error.use_stderr()
    {
        error.exit();
    }
    Failure::Usage(
        text.trim_start_matches("error: ")
            .lines()
            .map(console::printable)
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

fn expand_wildcards(command: &mut Command) -> Outcome {
    match command {
        Command::Shrink(command) => wildcards::expand(&mut command.inputs),
        Command::Compress(command) => wildcards::expand(&mut command.inputs),
        Command::Decompress(command) => wildcards::expand(&mut command.inputs),
        Command::Hash(command) => wildcards::expand(&mut command.inputs),
        Command::Dedupe(command) => wildcards::expand(&mut command.inputs),
        Command::Pack(command) => wildcards::expand(&mut command.inputs),
        Command::Stats(command) => wildcards::expand(&mut command.inputs),
        Command::Unpack(command) => wildcards::expand_one(&mut command.archive),
        Command::List(command) => wildcards::expand_one(&mut command.archive),
        Command::Verify(command) => wildcards::expand_one(&mut command.archive),
        Command::Reduce(command) => wildcards::expand_one(&mut command.input),
        Command::Completions { .. } | Command::Man => Ok(()),
    }
}

fn run(mut arguments: Arguments) -> Outcome {
    expand_wildcards(&mut arguments.command)?;
    arguments.jobs.into_iter().for_each(batch::use_threads);
    console::set_quiet(arguments.quiet);
    match arguments.command {
        Command::Shrink(command) => command.run(),
        Command::Compress(command) => command.run(),
        Command::Decompress(command) => command.run(),
        Command::Hash(command) => command.run(),
        Command::Dedupe(command) => command.run(),
        Command::Pack(command) => command.run(),
        Command::Unpack(command) => command.run(),
        Command::List(command) => command.run(),
        Command::Verify(command) => command.run(),
        Command::Stats(command) => command.run(),
        Command::Reduce(command) => command.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "spvmin", &mut script);
            console::print(script)
        }
        Command::Man => manual(&mut console::Stdout).about(Path::new("standard output")),
    }
}

/// One page, with a section for each command.
fn manual(output: &mut dyn Write) -> std::io::Result<()> {
    let program = Arguments::command();
    clap_mangen::Man::new(program.clone()).render(output)?;
    for command in program.get_subcommands() {
        let mut options = Vec::new();
        clap_mangen::Man::new(command.clone()).render_options_section(&mut options)?;
        writeln!(output, ".SH SPVMIN {}", command.get_name().to_uppercase())?;
        output.write_all(
            String::from_utf8_lossy(&options)
                .replace(".SH ", ".SS ")
                .as_bytes(),
        )?;
    }
    Ok(())
}
