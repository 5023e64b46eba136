//! The library's entry points.

use std::collections::HashSet;

use crate::canon::{Digests, dense_numbering, input_numbering, put_in_order, stable_numbering};
use crate::error::{Result, Warning};
use crate::formats::bytes;
use crate::maps::{Decorations, Mentions};
use crate::options::{Ids, Options, Pass};
use crate::passes::strip::{strip, strip_leftovers};
use crate::pipeline::Pipeline;
use crate::spirv::Module;

/// A shrunk module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shrunk {
    /// The module, in the host's byte order.
    pub words: Vec<u32>,
    /// What kept the passes from doing all that was asked. Each cause is listed once.
    pub warnings: Vec<Warning>,
}

impl Shrunk {
    /// The module as the bytes of a little-endian file.
    pub fn bytes(&self) -> std::borrow::Cow<'_, [u8]> {
        bytes::little_endian(&self.words)
    }
}

/// Shrinks one module, whose words may be in either byte order.
pub fn shrink(words: &[u32], options: &Options) -> Result<Shrunk> {
    let mut shrinker = Shrinker::new();
    shrinker.shrink(words, options)?;
    shrinker.output.words.shrink_to_fit();
    Ok(shrinker.output)
}

/// Shrinks the contents of a `.spv` file. They need not be aligned.
pub fn shrink_bytes(bytes: &[u8], options: &Options) -> Result<Shrunk> {
    shrink(&bytes::words(bytes)?, options)
}

/// Shrinks one module after another in the same buffers.
#[derive(Default)]
pub struct Shrinker {
    module: Module,
    output: Shrunk,
}

impl Shrinker {
    /// Allocates nothing until it is used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Like [`shrink_bytes`]. The result is valid until the next call.
    pub fn shrink_bytes(&mut self, bytes: &[u8], options: &Options) -> Result<&Shrunk> {
        self.shrink(&bytes::words(bytes)?, options)
    }

    /// Like [`shrink`]. The result is valid until the next call.
    pub fn shrink(&mut self, words: &[u32], options: &Options) -> Result<&Shrunk> {
        let Self { module, output } = self;
        output.warnings.clear();
        let skips_names = options.passes.contains(Pass::Strip) && !options.keeps_some_names();
        if skips_names { module.read_to_strip(words) } else { module.read(words) }?;
        if options.passes.contains(Pass::Strip) {
            strip(module, options);
        }
        if !module.opaque.is_empty() {
            let mut seen = HashSet::new();
            let left = module.opaque.iter().filter(|opaque| !opaque.id.is_some() || !module.is_removed(opaque.id));
            output
                .warnings
                .extend(left.map(|opaque| opaque.warning.clone()).filter(|warning| seen.insert(warning.unknown)));
            if options.passes.contains(Pass::Strip) {
                strip_leftovers(module);
            }
            module.write(&input_numbering(module), &mut output.words);
            if !output.warnings.is_empty() {
                return Ok(output);
            }
            // All that was unknown was debug info.
            module.read(&output.words)?;
        }
        let mut pipeline = Pipeline::new(module, options);
        let mentions = pipeline.run();
        write_canonically(pipeline.module, &pipeline.decorations, &mentions, options, &mut output.words);
        Ok(output)
    }
}

fn write_canonically(
    module: &mut Module,
    decorations: &Decorations,
    mentions: &Mentions,
    options: &Options,
    output: &mut Vec<u32>,
) {
    let digests = Digests::new(module, decorations);
    if options.passes.contains(Pass::Order) {
        put_in_order(module, decorations, mentions, &digests);
    }
    let numbering = match options.ids {
        Ids::Stable => stable_numbering(module, &digests, options.stable_ids),
        Ids::Dense => dense_numbering(module),
        Ids::Keep => input_numbering(module),
    };
    module.write(&numbering, output);
}
