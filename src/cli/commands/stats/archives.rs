//! The archives that `pack` would write.

use std::collections::HashMap;
use std::path::Path;

use super::measure::Measured;
use crate::cli::batch::Failures;
use crate::cli::commands::collector::{CONTAINERS, Collector};
use crate::cli::console::{self, Failure, Outcome};
use crate::cli::input::sources::Source;
use crate::{Ids, Options};

pub struct Archives {
    pub lossless_size: u64,
    /// What `pack --shrink` would write.
    pub shrunk: Vec<u8>,
}

impl Archives {
    /// `module_counts` has how many modules each of `inputs` holds, those that failed included.
    pub fn predict(
        inputs: &[Source],
        module_counts: &[usize],
        measured: &[Measured<'_>],
    ) -> Outcome<Self> {
        let sources = packable_sources(inputs, module_counts, measured);
        let dense = Options {
            ids: Ids::Dense,
            ..Options::default()
        };
        Ok(Self {
            lossless_size: pack(&sources, None)?.len() as u64,
            shrunk: pack(&sources, Some(dense))?,
        })
    }
}

/// Leaves out the inputs that `pack` would refuse. Those have been reported already.
fn pack(sources: &[Source], options: Option<Options>) -> Outcome<Vec<u8>> {
    let collector = Collector::new(options).renaming_clashes();
    console::muted(|| collector.add_all(sources, &mut Failures::default()));
    let archive = collector.into_writer().finish();
    archive.map_err(|cause| Failure::Work(cause.to_string()))
}

/// What to pack, so that the archive stands for the same modules as the other figures. A container
/// in which some modules failed is replaced by its other modules.
fn packable_sources(
    inputs: &[Source],
    module_counts: &[usize],
    measured: &[Measured<'_>],
) -> Vec<Source> {
    let mut by_file: HashMap<&Path, Vec<&Source>> = HashMap::new();
    for module in measured {
        let source = module.source;
        by_file.entry(&source.input.path).or_default().push(source);
    }

    let mut packable = Vec::new();
    for (source, &module_count) in inputs.iter().zip(module_counts) {
        let file = source.input.path.as_path();
        let modules = by_file.remove(file).unwrap_or_default();
        if CONTAINERS.contains(&source.kind) && modules.len() == module_count {
            packable.push(source.clone());
        } else {
            packable.extend(modules.into_iter().cloned());
        }
    }
    packable
}
