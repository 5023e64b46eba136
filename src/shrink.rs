//! The library's entry points.

use std::collections::HashSet;
use std::fmt;

use crate::canon::{Digests, dense_numbering, input_numbering, put_in_order, stable_numbering};
use crate::debug_twin::DebugInfo;
use crate::editor::Editor;
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::formats::bytes;
use crate::options::{Ids, Options, Pass};
use crate::pipeline;
use crate::spirv::{MAGIC, Module, Numbering};

/// A shrunk module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shrunk {
    /// The module, in the host's byte order.
    pub words: Vec<u32>,
    /// What kept the passes from doing all that was asked. Each cause is listed once.
    pub warnings: Vec<Warning>,
    /// The ids of the specialization constants that were frozen, in ascending order.
    pub specialized: Vec<u32>,
    /// With [`Options::debug_twin`]: the same instructions and ids as `words`, with the names, sources and lines that
    /// still apply. It is in the host's byte order.
    pub debug_twin: Option<Vec<u32>>,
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
        Self {
            assumes_valid: true,
            ..Self::default()
        }
    }

    /// Like [`shrink_bytes`]. The result is valid until the next call.
    pub fn shrink_bytes(&mut self, bytes: &[u8], options: &Options) -> Result<&Shrunk> {
        self.shrink(&bytes::words(bytes)?, options)
    }

    /// Like [`shrink`]. The result is valid until the next call.
    pub fn shrink(&mut self, words: &[u32], options: &Options) -> Result<&Shrunk> {
        let mut debug_info = self.read(words, options)?;
        let Self {
            module,
            output,
            assumes_valid,
        } = self;
        if let Some(warning) = output.warnings.first() {
            if options.entry_point.is_some() || !options.specialization.is_empty() {
                return Err(Error::at(
                    warning.offset,
                    ErrorKind::Uneditable(warning.unknown),
                ));
            }
            // Only debug info has gone, so the input is the twin.
            let in_host_order = |&word: &u32| {
                if words[0] == MAGIC {
                    word
                } else {
                    word.swap_bytes()
                }
            };
            output.debug_twin = options
                .debug_twin
                .then(|| words.iter().map(in_host_order).collect());
            return Ok(output);
        }
        let mut editor = Editor::new(module, options)
            .assuming_valid(*assumes_valid)
            .tracking(debug_info.as_mut());
        let read_input = || {
            let mut input = Module::default();
            // It has been read before, so this cannot fail. With unknown debug info, that was as the stripped output.
            if read_for(&mut input, words, options).is_ok() && !input.opaque.is_empty() {
                _ = input.read(&output.words);
            }
            input
        };
        output.specialized = pipeline::optimise(&mut editor, &read_input)?;
        let numbering = write(editor, &mut output.words);
        // Without debug info of its own, the twin is the module, which then has not been stripped.
        let twin = || {
            debug_info.map_or_else(
                || output.words.clone(),
                |info| info.twin(module, &numbering, &output.words),
            )
        };
        output.debug_twin = options.debug_twin.then(twin);
        Ok(output)
    }

    /// Reads and strips a module. If anything unknown is left, no more can be done, so this also writes the output.
    /// Returns the debug info that has been stripped, if a twin needs it.
    fn read(&mut self, words: &[u32], options: &Options) -> Result<Option<DebugInfo>> {
        let Self { module, output, .. } = self;
        output.warnings.clear();
        output.specialized.clear();
        read_for(module, words, options)?;
        let mut debug_info = (options.passes.contains(Pass::Strip) && options.debug_twin)
            .then(|| DebugInfo::capture(module));
        let mut editor = Editor::new(module, options);
        pipeline::prepare(&mut editor);
        if editor.opaque.is_empty() {
            return Ok(debug_info);
        }
        let mut seen = HashSet::new();
        let left = editor
            .opaque
            .iter()
            .filter(|opaque| !opaque.id.is_some() || !editor.is_removed(opaque.id));
        output.warnings.extend(
            left.map(|opaque| opaque.warning.clone())
                .filter(|warning| seen.insert(warning.unknown)),
        );
        pipeline::finish_opaque(&mut editor);
        module.write(&input_numbering(module), &mut output.words);
        if output.warnings.is_empty() {
            // All that was unknown was debug info, so the stripped module can be read in full.
            let old_ids = module.sections.tail.clone();
            module.read(&output.words)?;
            debug_info
                .iter_mut()
                .for_each(|info| info.renumber(old_ids.iter().copied().zip(module.ids())));
        }
        Ok(debug_info)
    }
}

fn read_for(module: &mut Module, words: &[u32], options: &Options) -> Result<()> {
    let needs_names =
        !options.passes.contains(Pass::Strip) || options.keeps_some_names() || options.debug_twin;
    if needs_names {
        module.read(words)
    } else {
        module.read_to_strip(words)
    }
}

fn write(editor: Editor<'_>, output: &mut Vec<u32>) -> Numbering {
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
    numbering
}
