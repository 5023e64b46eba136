//! The library's entry points.

use std::collections::HashSet;
use std::fmt;

use crate::canon::{Digests, dense_numbering, input_numbering, put_in_order, stable_numbering};
use crate::debug_twin::DebugInfo;
use crate::editor::Editor;
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::formats::bytes;
use crate::options::{Ids, Options, Pass};
use crate::passes::specialize;
use crate::pipeline::{self, schedule};
use crate::spirv::{MAGIC, Module, Numbering};
use crate::trace::Trace;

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
    /// With [`Options::debug_twin`]: the same instructions and ids as `words`, with the names,
    /// sources and lines that still apply. It is in the host's byte order.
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
    /// The input less its debug info, if some of that was unknown.
    stripped: Vec<u32>,
    trace: Trace,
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

    /// For this crate's tests: with debug assertions, it panics at the first step that breaks a
    /// valid module.
    #[doc(hidden)]
    pub fn for_valid_modules() -> Self {
        Self {
            assumes_valid: true,
            ..Self::default()
        }
    }

    /// Makes a shrinker that keeps a trace of all its work.
    #[cfg(feature = "cli")]
    pub(crate) fn tracing() -> Self {
        Self {
            trace: Trace::switched_on(),
            ..Self::default()
        }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn trace(&self) -> &Trace {
        &self.trace
    }

    /// Like [`shrink_bytes`]. The result is valid until the next call.
    pub fn shrink_bytes(&mut self, bytes: &[u8], options: &Options) -> Result<&Shrunk> {
        self.shrink(&bytes::words(bytes)?, options)
    }

    /// Like [`shrink`]. The result is valid until the next call.
    pub fn shrink(&mut self, words: &[u32], options: &Options) -> Result<&Shrunk> {
        self.trace.start_module(words);
        let mut debug_info = self.read_and_strip(words, options)?;

        if let Some(warning) = self.output.warnings.first() {
            let needs_edits = options.entry_point.is_some() || !options.specialization.is_empty();
            if needs_edits {
                let kind = ErrorKind::Uneditable(warning.unknown);
                return Err(Error::at(warning.offset, kind));
            }
            // Only debug info has gone, so the input is the twin.
            self.output.debug_twin = options.debug_twin.then(|| in_host_order(words));
            return Ok(&self.output);
        }

        let stripped = std::mem::take(&mut self.stripped);
        let read_input = || read_again(words, &stripped, options);
        let mut editor = Editor::new(&mut self.module, options)
            .assuming_valid(self.assumes_valid)
            .tracking(debug_info.as_mut())
            .comparing_with(&read_input);
        pipeline::run(schedule::OPTIMISE, &mut editor, &mut self.trace)?;
        pipeline::run(schedule::FINISH, &mut editor, &mut self.trace)?;
        self.output.specialized = specialize::take_frozen(&mut editor);
        let numbering = write(editor, &mut self.output.words, &mut self.trace);

        let shrunk = &self.output.words;
        self.output.debug_twin = match debug_info {
            Some(info) => Some(info.twin(&self.module, &numbering, shrunk)),
            // Nothing has been stripped, so the module is its own twin.
            None if options.debug_twin => Some(shrunk.clone()),
            None => None,
        };
        Ok(&self.output)
    }

    /// Returns the debug info that has been stripped, if a twin needs it.
    ///
    /// If anything unknown is left, no more can be done, so this also writes the output and its
    /// warnings.
    fn read_and_strip(&mut self, words: &[u32], options: &Options) -> Result<Option<DebugInfo>> {
        let Self {
            module,
            output,
            trace,
            ..
        } = self;
        output.warnings.clear();
        output.specialized.clear();

        read_for(module, words, options)?;
        let needs_debug_info = options.debug_twin && options.passes.contains(Pass::Strip);
        let mut debug_info = needs_debug_info.then(|| DebugInfo::capture(module));
        trace.record("read", module, false);

        let mut editor = Editor::new(module, options);
        pipeline::run(schedule::STRIP, &mut editor, trace)?;
        if editor.opaque.is_empty() {
            return Ok(debug_info);
        }

        output.warnings = remaining_warnings(&editor);
        pipeline::run(schedule::LEFTOVERS, &mut editor, trace)?;
        module.write(&input_numbering(module), &mut output.words);

        if output.warnings.is_empty() {
            // All that was unknown was debug info, so the stripped module can be read in full.
            self.stripped.clone_from(&output.words);
            let old_ids = module.sections.tail.clone();
            module.read(&output.words)?;
            if let Some(info) = &mut debug_info {
                info.renumber(old_ids.into_iter().zip(module.ids()));
            }
        }
        Ok(debug_info)
    }
}

/// Reads a module, leaving out its names if `options` have no use for them.
fn read_for(module: &mut Module, words: &[u32], options: &Options) -> Result<()> {
    let strips = options.passes.contains(Pass::Strip);
    if strips && !options.keeps_some_names() && !options.debug_twin {
        module.read_to_strip(words)
    } else {
        module.read(words)
    }
}

/// The module as it was before the passes. If `input` has unknown debug info, that is `stripped`.
fn read_again(input: &[u32], stripped: &[u32], options: &Options) -> Module {
    let mut module = Module::default();
    // Each has been read once already, so neither read can fail.
    if read_for(&mut module, input, options).is_ok() && !module.opaque.is_empty() {
        let _ = module.read(stripped);
    }
    module
}

/// One warning for each unknown thing that stripping has not removed.
fn remaining_warnings(module: &Module) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let mut seen = HashSet::new();
    for opaque in &module.opaque {
        // An unknown version is in no instruction, and so has no id.
        let is_removed = opaque.id.is_some() && module.is_removed(opaque.id);
        if !is_removed && seen.insert(opaque.warning.unknown) {
            warnings.push(opaque.warning.clone());
        }
    }
    warnings
}

/// A copy of a module that has been read, whose first word is thus the magic number in some order.
fn in_host_order(words: &[u32]) -> Vec<u32> {
    if words[0] == MAGIC {
        words.to_vec()
    } else {
        words.iter().map(|word| word.swap_bytes()).collect()
    }
}

/// Orders, numbers and writes the edited module.
fn write(editor: Editor<'_>, output: &mut Vec<u32>, trace: &mut Trace) -> Numbering {
    let options = editor.options();
    let (module, decorations, refs) = editor.finish();
    let digests = Digests::new(module, &decorations);
    if options.passes.contains(Pass::Order) {
        put_in_order(module, &decorations, &refs, &digests);
        trace.record("order", module, false);
    }

    let numbering = match options.ids {
        Ids::Stable => stable_numbering(module, &digests, options.stable_ids),
        Ids::Dense => dense_numbering(module),
        Ids::Keep => input_numbering(module),
    };
    trace.record("number", module, false);

    module.write(&numbering, output);
    // Ordering drops repeated instructions from the lists, which shows only here.
    trace.record_size("write", output.len(), false);
    numbering
}
