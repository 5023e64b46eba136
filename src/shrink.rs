//! The library's entry points.

use std::collections::HashSet;
use std::fmt;

use crate::canon::{Digests, dense_numbering, input_numbering, put_in_order, stable_numbering};
use crate::editor::Editor;
use crate::error::{Result, Warning};
use crate::formats::bytes;
use crate::options::{Ids, Options, Pass};
use crate::pipeline;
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
    assumes_valid: bool,
}

impl fmt::Debug for Shrinker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shrinker").finish_non_exhaustive()
    }
}

impl Shrinker {
    /// Allocates nothing until it is used.
    pub fn new() -> Self {
        Self::default()
    }

    /// For this crate's tests: with debug assertions, it panics at the first step that breaks a valid module.
    #[doc(hidden)]
    pub fn for_valid_modules() -> Self {
        Self { assumes_valid: true, ..Self::default() }
    }

    /// Like [`shrink_bytes`]. The result is valid until the next call.
    pub fn shrink_bytes(&mut self, bytes: &[u8], options: &Options) -> Result<&Shrunk> {
        self.shrink(&bytes::words(bytes)?, options)
    }

    /// Like [`shrink`]. The result is valid until the next call.
    pub fn shrink(&mut self, words: &[u32], options: &Options) -> Result<&Shrunk> {
        self.read(words, options)?;
        if self.output.warnings.is_empty() {
            let mut editor = Editor::new(&mut self.module, options).assuming_valid(self.assumes_valid);
            pipeline::optimise(&mut editor);
            write(editor, &mut self.output.words);
        }
        Ok(&self.output)
    }

    /// Reads and strips a module. If anything unknown is left, no more can be done, so this also writes the output.
    fn read(&mut self, words: &[u32], options: &Options) -> Result<()> {
        let Self { module, output, .. } = self;
        output.warnings.clear();
        let skips_names = options.passes.contains(Pass::Strip) && !options.keeps_some_names();
        if skips_names { module.read_to_strip(words) } else { module.read(words) }?;
        let mut editor = Editor::new(module, options);
        pipeline::prepare(&mut editor);
        if editor.opaque.is_empty() {
            return Ok(());
        }
        let mut seen = HashSet::new();
        let left = editor.opaque.iter().filter(|opaque| !opaque.id.is_some() || !editor.is_removed(opaque.id));
        output
            .warnings
            .extend(left.map(|opaque| opaque.warning.clone()).filter(|warning| seen.insert(warning.unknown)));
        pipeline::finish_opaque(&mut editor);
        module.write(&input_numbering(module), &mut output.words);
        // If all that was unknown was debug info, the stripped module can be read in full.
        if output.warnings.is_empty() { module.read(&output.words) } else { Ok(()) }
    }
}

fn write(editor: Editor<'_>, output: &mut Vec<u32>) {
    let options = editor.options();
    let (module, decorations, refs) = editor.finish();
    let digests = Digests::new(module, &decorations);
    if options.passes.contains(Pass::Order) {
        put_in_order(module, &decorations, &refs, &digests);
    }
    let numbering = match options.ids {
        Ids::Stable => stable_numbering(module, &digests, options.stable_ids),
        Ids::Dense => dense_numbering(module),
        Ids::Keep => input_numbering(module),
    };
    module.write(&numbering, output);
}
