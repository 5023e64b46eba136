//! The layout of `--help`: the commands by job, and each command's examples before its flags.

use clap::Command;

const JOBS: [(&str, &[&str]); 5] = [
    ("Shrink", &["shrink", "stats"]),
    (
        "Store",
        &[
            "pack",
            "unpack",
            "list",
            "verify",
            "compress",
            "decompress",
            "cache",
        ],
    ),
    ("Compare", &["diff", "hash", "dedupe"]),
    ("Try it, and find a fault", &["run", "extract", "reduce"]),
    ("Set up a shell", &["completions", "man"]),
];

const NAME_WIDTH: usize = 13;

const COMMAND_TEMPLATE: &str =
    "{about}\n\n{before-help}{usage-heading} {usage}\n\n{all-args}{after-help}";

pub fn lay_out(program: Command) -> Command {
    let template = program_template(&program);
    program
        .help_template(template)
        .mut_subcommands(put_examples_first)
}

fn put_examples_first(command: Command) -> Command {
    command
        .help_template(COMMAND_TEMPLATE)
        .mut_subcommands(put_examples_first)
}

/// clap has one heading for all commands, so the template lists them itself.
fn program_template(program: &Command) -> String {
    let header = program.get_styles().get_header();
    let literal = program.get_styles().get_literal();

    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (job, names) in JOBS {
        template += &format!("\n{header}{job}:{header:#}\n");
        for &name in names {
            let command = program.find_subcommand(name);
            let about = command
                .and_then(Command::get_about)
                .cloned()
                .unwrap_or_default();
            template += &format!("  {literal}{name:NAME_WIDTH$}{literal:#}{about}\n");
        }
    }
    template + &format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}")
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::JOBS;
    use crate::cli::Arguments;

    #[test]
    fn every_command_has_one_job() {
        let program = Arguments::command();
        let mut commands: Vec<&str> = program
            .get_subcommands()
            .map(|one| one.get_name())
            .collect();
        let mut listed: Vec<&str> = JOBS.iter().flat_map(|(_, names)| *names).copied().collect();
        commands.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, commands);
    }
}
