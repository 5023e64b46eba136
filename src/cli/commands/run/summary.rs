//! What `run` says when the program has ended.

use std::path::Path;

use super::log::{Log, Verdict};
use crate::cli::console::{self, count, grouped, printable, shown, size_change};
use crate::cli::json::{self, Observation, ObservedModule};

/// How many modules are named in the warnings of one kind.
const MAX_NAMED: usize = 5;

const NEVER_LOADED: &str = "saw no module: no Vulkan instance was made with the layer. Likely causes:
  - The program does not use Vulkan, or needs a setting to do so.
  - It opens the driver itself, without the loader. ncnn does when VK_DRIVER_FILES or VK_ICD_FILENAMES is set.
  - It clears its environment, runs in a container or a sandbox, or only asks another process to start.
  - It sets VK_INSTANCE_LAYERS or VK_LAYER_PATH anew, or VK_LOADER_LAYERS_DISABLE covers the layer.
  - It has left its work to a process in the background. Make it wait for that.
  - It runs with raised privileges, or is built for another processor than spvmin.
  - The Vulkan loader is older than 1.3.211.
VK_LOADER_DEBUG=layer shows which layers the loader finds.";

const NO_SHADERS: &str = "saw no module, though the layer was loaded. Likely causes:
  - The program ended before it made a shader.
  - It made its shaders from the driver's own binaries or from identifiers: empty its cache.
  - It makes them in a process that opens the driver itself, as ncnn does when VK_DRIVER_FILES is set.";

pub fn print(log: &Log, record: Option<&Path>) {
    let results = results(log);
    json::set_results(&results);

    for problem in &log.problems {
        console::warn_of_loss(printable(problem));
    }
    if log.modules.is_empty() {
        console::warn_of_loss(why_no_module(log));
        return;
    }
    let stripped = warn_of(log, Verdict::Stripped, "was only stripped");
    let failed = warn_of(log, Verdict::Failed, "went on unchanged");

    let mut line = format!("spvmin saw {}", count(log.modules.len(), "module"));
    if log.creations > log.modules.len() {
        line += &format!(" ({} with repeats)", grouped(log.creations as u64));
    }
    line += &format!(": {}", size_change(results.size_before, results.size_after));
    if stripped > 0 {
        line += &format!("; {stripped} only stripped");
    }
    if failed > 0 {
        line += &format!("; {failed} unchanged");
    }
    if let Some(folder) = record {
        line += &format!("; recorded in {}", shown(folder));
    }
    console::summary(line);
}

fn results(log: &Log) -> Observation {
    let mut results = Observation::default();
    results.warnings.extend(log.problems.iter().cloned());
    if log.modules.is_empty() {
        results.warnings.push(why_no_module(log).into());
    }

    for (name, module) in &log.modules {
        results.size_before += module.size_before;
        results.size_after += module.size_after;
        results.modules.push(ObservedModule {
            name: name.clone(),
            verdict: module.verdict.name(),
            size_before: module.size_before,
            size_after: module.size_after,
            cause: (!module.cause.is_empty()).then(|| module.cause.clone()),
        });
    }
    results
}

pub fn why_no_module(log: &Log) -> &'static str {
    if log.instances == 0 {
        NEVER_LOADED
    } else {
        NO_SHADERS
    }
}

/// Returns how many modules have this verdict.
pub fn warn_of(log: &Log, verdict: Verdict, what_happened: &str) -> usize {
    let modules = log.modules.iter();
    let found: Vec<_> = modules
        .filter(|(_, module)| module.verdict == verdict)
        .collect();
    for (name, module) in found.iter().take(MAX_NAMED) {
        let cause = printable(&module.cause);
        console::warn(format_args!("{name}.spv {what_happened}: {cause}"));
    }
    found.len()
}
