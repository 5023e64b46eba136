//! The two programs. Not part of the library's interface.

mod arguments;
mod batch;
mod commands;
mod console;
mod ending;
mod fossilize;
mod help;
mod input;
mod json;
mod output;
mod repeats;
mod specialization;
mod trial;
mod windows;

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

pub use commands::remap::remap_main;
use commands::{
    cache, compress, dedupe, diff, extract, hash, list, pack, reduce, run, shrink, stats, unpack,
    verify,
};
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
    jobs: Option<NonZeroUsize>,
    /// Print only results and errors
    #[arg(short, long, global = true)]
    quiet: bool,
    /// Print the results and the failures as one JSON object
    #[arg(long, global = true)]
    json: bool,
}

const EXIT_STATUS: &str = "`spvmin COMMAND --help` has examples and flags.
@FILE stands for the arguments in FILE, one to a line.
Exit status: 0 on success, 1 if an input or output failed, 2 for a wrong command line.";

#[derive(Subcommand)]
enum Command {
    Shrink(shrink::Shrink),
    Compress(compress::Compress),
    Decompress(compress::Decompress),
    Extract(extract::Extract),
    Hash(hash::Hash),
    Dedupe(dedupe::Dedupe),
    Diff(diff::Diff),
    Pack(pack::Pack),
    Unpack(unpack::Unpack),
    List(list::List),
    Verify(verify::Verify),
    Stats(stats::Stats),
    Cache(cache::CacheCommand),
    Run(run::Run),
    Reduce(reduce::Reduce),
    /// Print a completion script
    #[command(before_help = "Example:\n  source <(spvmin completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    #[command(before_help = "Example:\n  spvmin man >spvmin.1")]
    Man,
}

impl Command {
    /// Whether status 1 stands for a difference, so that a failure needs another.
    fn is_check(&self) -> bool {
        match self {
            Self::Shrink(command) => command.check,
            Self::Diff(command) => command.exit_code,
            _ => false,
        }
    }
}

pub fn spvmin_main() -> ExitCode {
    output::interrupts::survive_size_limit();
    let arguments = parse_arguments();
    let is_check = arguments
        .as_ref()
        .is_ok_and(|arguments| arguments.command.is_check());
    let outcome = arguments.and_then(run);
    match &outcome {
        Ok(()) => specialization::warn_of_unseen_ids(),
        Err(failure) => console::error(failure),
    }

    let is_usage_error = matches!(outcome, Err(Failure::Usage(_)));
    if !is_usage_error && let Err(failure) = json::print() {
        console::error(&failure);
        return ExitCode::from(if is_check { 2 } else { 1 });
    }
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Work(_) | Failure::File { .. } | Failure::Reported) => ExitCode::from(1),
        Err(Failure::Usage(_) | Failure::Trouble(_)) => ExitCode::from(2),
        Err(Failure::Ended(ending)) => ending.repeat(),
    }
}

fn parse_arguments() -> Outcome<Arguments> {
    let program = help::lay_out(Arguments::command());
    let matches = program.try_get_matches_from(arguments::expanded()?);
    let error = match matches.and_then(|mut matches| Arguments::from_arg_matches_mut(&mut matches))
    {
        Ok(arguments) => return Ok(arguments),
        Err(error) => error,
    };

    // clap would echo an argument's control characters, so only its other messages are left to it.
    if !error.use_stderr() || !arguments_have_control_characters() {
        error.exit();
    }
    let message = error.render().to_string();
    let lines = message.trim_start_matches("error: ").lines();
    let lines: Vec<String> = lines.map(console::printable).collect();
    Err(Failure::Usage(lines.join("\n")))
}

fn arguments_have_control_characters() -> bool {
    std::env::args_os().any(|argument| argument.to_string_lossy().contains(char::is_control))
}

fn expand_wildcards(command: &mut Command) -> Outcome {
    match command {
        Command::Shrink(command) => wildcards::expand(&mut command.inputs),
        Command::Compress(command) => wildcards::expand(&mut command.inputs),
        Command::Decompress(command) => wildcards::expand(&mut command.inputs),
        Command::Extract(command) => wildcards::expand(&mut command.inputs),
        Command::Hash(command) => wildcards::expand(&mut command.inputs),
        Command::Dedupe(command) => wildcards::expand(&mut command.inputs),
        Command::Diff(command) => {
            wildcards::expand_one(&mut command.old)?;
            wildcards::expand_one(&mut command.new)
        }
        Command::Pack(command) => wildcards::expand(&mut command.inputs),
        Command::Stats(command) => wildcards::expand(&mut command.inputs),
        Command::Unpack(command) => wildcards::expand_one(&mut command.archive),
        Command::List(command) => wildcards::expand_one(&mut command.archive),
        Command::Verify(command) => wildcards::expand_one(&mut command.archive),
        Command::Reduce(command) => wildcards::expand_one(&mut command.input),
        Command::Cache(command) => command.expand_wildcards(),
        Command::Run(_) | Command::Completions { .. } | Command::Man => Ok(()),
    }
}

fn begin_json(command: &Command) -> Outcome {
    match command {
        Command::Shrink(_) | Command::Compress(_) | Command::Decompress(_) => {
            json::begin::<json::Conversion>();
        }
        Command::Extract(_) => json::begin::<json::Extraction>(),
        Command::Hash(command) if command.migrate.is_some() => json::begin::<json::Migration>(),
        Command::Hash(_) => json::begin::<json::Hashes>(),
        Command::Dedupe(_) => json::begin::<json::Duplicates>(),
        Command::Diff(_) => json::begin::<json::Comparison>(),
        Command::Pack(_) => json::begin::<json::Packing>(),
        Command::Unpack(_) => json::begin::<json::Unpacking>(),
        Command::List(_) => json::begin::<json::Listing>(),
        Command::Verify(_) => json::begin::<json::Verification>(),
        Command::Stats(command) if command.passes => json::begin::<json::Trace>(),
        Command::Stats(_) => json::begin::<json::Statistics>(),
        Command::Cache(_) => json::begin::<json::Compaction>(),
        Command::Run(command) if command.bisect => json::begin::<json::Bisection>(),
        Command::Run(command) if !command.manifest => json::begin::<json::Observation>(),
        Command::Reduce(_) => json::begin::<json::Reduction>(),
        Command::Run(_) | Command::Completions { .. } | Command::Man => {
            return Err(Failure::usage(
                "--json: this command has no results to report",
            ));
        }
    }
    Ok(())
}

fn run(mut arguments: Arguments) -> Outcome {
    if arguments.json {
        begin_json(&arguments.command)?;
    }
    expand_wildcards(&mut arguments.command)?;
    if let Some(jobs) = arguments.jobs {
        batch::use_threads(jobs);
    }
    console::set_quiet(arguments.quiet);

    match arguments.command {
        Command::Shrink(command) => command.run(),
        Command::Compress(command) => command.run(),
        Command::Decompress(command) => command.run(),
        Command::Extract(command) => command.run(),
        Command::Hash(command) => command.run(),
        Command::Dedupe(command) => command.run(),
        Command::Diff(command) => command.run(),
        Command::Pack(command) => command.run(),
        Command::Unpack(command) => command.run(),
        Command::List(command) => command.run(),
        Command::Verify(command) => command.run(),
        Command::Stats(command) => command.run(),
        Command::Cache(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Reduce(command) => command.run(),
        Command::Completions { shell } => print_completions(shell),
        Command::Man => write_manual(&mut console::Stdout).about(Path::new("standard output")),
    }
}

fn print_completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "spvmin", &mut script);
    console::print(script)
}

/// One page, with a section for each command.
fn write_manual(output: &mut dyn Write) -> std::io::Result<()> {
    let program = Arguments::command();
    clap_mangen::Man::new(program.clone()).render(output)?;

    for command in program.get_subcommands() {
        let name = command.get_name();
        write_section(name, command, output)?;
        for action in command.get_subcommands() {
            write_section(&format!("{name} {}", action.get_name()), action, output)?;
        }
    }
    Ok(())
}

fn write_section(
    name: &str,
    command: &clap::Command,
    output: &mut dyn Write,
) -> std::io::Result<()> {
    let mut options = Vec::new();
    clap_mangen::Man::new(command.clone()).render_options_section(&mut options)?;
    let subsections = String::from_utf8_lossy(&options).replace(".SH ", ".SS ");

    writeln!(output, ".SH SPVMIN {}", name.to_uppercase())?;
    output.write_all(subsections.as_bytes())
}
