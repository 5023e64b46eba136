//! `spvmin extract`.

mod cursor;
mod host;
mod names;
mod rationed;
mod scan;
mod starts;
mod symbols;

use std::path::{Path, PathBuf};

use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{self, Failure, Outcome, count, grouped, shown};
use crate::cli::input::file::{Input, is_stream};
use crate::cli::input::identity::without_aliases;
use crate::cli::input::kind::Kind;
use crate::cli::input::search::Search;
use crate::cli::json;
use crate::cli::output::{Output, Product, Request, plan};
use crate::hash::Set;
use host::Host;
use names::Names;
use scan::Found;

const EXAMPLES: &str = "Examples:
  spvmin extract libgame.so -o shaders
  spvmin extract game.exe data -o shaders --json";

const NOTHING_FOUND: &str = "found no SPIR-V module; compressed data is not searched";

/// Copy out the modules that lie inside programs, libraries or any other files
#[derive(clap::Args)]
#[command(before_help = EXAMPLES)]
pub struct Extract {
    /// Files of any kind, or folders to search whole; - for standard input
    #[arg(value_name = "FILE", required = true)]
    pub inputs: Vec<PathBuf>,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Extract {
    pub fn run(self) -> Outcome {
        self.check_output()?;
        let mut failures = Failures::default();
        let inputs = self.files(&mut failures);
        let hosts = self.search(&inputs, &mut failures);
        let outputs = self.plan(&inputs, &hosts)?;

        let mut extracted = Vec::new();
        let mut outputs = outputs.into_iter();
        for host in &hosts {
            let own_outputs: Vec<_> = outputs.by_ref().take(host.findings.modules.len()).collect();
            extracted.extend(copy_modules(host, &own_outputs, &mut failures));
        }
        self.report(extracted, &failures)
    }

    fn check_output(&self) -> Outcome {
        if is_stream(&self.output) || self.output.is_file() {
            let output = shown(&self.output);
            return Err(Failure::Usage(format!(
                "-o {output}: extract writes a file for each module, so name a folder"
            )));
        }
        Ok(())
    }

    /// The paths on the command line, as against those found in folders.
    fn named(&self) -> Set<&PathBuf> {
        self.inputs.iter().collect()
    }

    /// A pipe or a device is read only if it is named.
    fn files(&self, failures: &mut Failures) -> Vec<Input> {
        let mut files = Search::everything().files(&self.inputs, Some(&self.output), failures);
        let named = self.named();
        files.retain(|file| named.contains(&file.path) || file.path.is_file());
        let (files, _aliases) = without_aliases(files);
        files
    }

    /// The inputs that hold modules.
    fn search<'a>(&self, inputs: &'a [Input], failures: &mut Failures) -> Vec<Host<'a>> {
        let references: Vec<&Input> = inputs.iter().collect();
        let searched = batch::map(&references, Progress::OnATerminal, |_, input| {
            Host::search(input)
        });

        let named = self.named();
        let mut hosts = Vec::new();
        for host in searched {
            let Some(host) = failures.note(host) else {
                continue;
            };
            host.print_warnings();
            if !host.findings.modules.is_empty() {
                hosts.push(host);
            } else if named.len() > 1 && named.contains(&host.input.path) {
                let label = shown(host.input.label());
                console::warn(format_args!("{label}: {NOTHING_FOUND}"));
            }
        }
        hosts
    }

    /// An output for each module, in order.
    fn plan(&self, inputs: &[Input], hosts: &[Host<'_>]) -> Outcome<Vec<Option<Output>>> {
        let mut names = Names::default();
        let mut requests = Vec::new();
        for host in hosts {
            for module in &host.findings.modules {
                requests.push(Request {
                    path: self.output.join(names.assign(host.input, module)),
                    product: Product::Of(Kind::Module),
                    source: None,
                });
            }
        }
        let paths: Vec<&Path> = inputs.iter().map(|input| input.path.as_path()).collect();
        plan(&paths, &requests)
    }

    fn report(&self, modules: Vec<json::ExtractedModule>, failures: &Failures) -> Outcome {
        let module_count = modules.len();
        let bytes = modules.iter().map(|module| module.size).sum();
        json::set_results(&json::Extraction { modules });

        if module_count == 0 {
            failures.outcome()?;
            return Err(match self.inputs.as_slice() {
                [only] => Failure::of(Input::file(only).label(), NOTHING_FOUND),
                _ => Failure::Work(NOTHING_FOUND.into()),
            });
        }
        console::summary(format_args!(
            "extracted {}: {} bytes{}",
            count(module_count, "module"),
            grouped(bytes),
            failures.suffix()
        ));
        failures.outcome()
    }
}

/// Gives the modules that were written.
fn copy_modules(
    host: &Host<'_>,
    outputs: &[Option<Output>],
    failures: &mut Failures,
) -> Vec<json::ExtractedModule> {
    let Some(file) = failures.note(host.open()) else {
        return Vec::new();
    };
    let mut written = Vec::new();
    for (module, output) in host.findings.modules.iter().zip(outputs) {
        let Some(output) = output else { continue };
        let copied = host
            .read(&file, module)
            .and_then(|bytes| write(output, &bytes));
        if failures.note(copied).is_some() {
            written.push(describe(host.input, module, output));
        }
    }
    written
}

/// The input chooses the name, so a link of that name must not lead it out of the folder.
fn write(output: &Output, bytes: &[u8]) -> Outcome {
    if output.path().is_symlink() {
        let cause = "skipped, because it is a symbolic link";
        return Err(Failure::of(output.path(), cause));
    }
    output.write(bytes)
}

fn describe(input: &Input, module: &Found, output: &Output) -> json::ExtractedModule {
    json::ExtractedModule {
        input: input.path.to_string_lossy().into(),
        offset: module.offset,
        size: module.size as u64,
        symbol: module.symbol.as_ref().map(|symbol| symbol.name.to_string()),
        output: output.path().to_string_lossy().into(),
    }
}
