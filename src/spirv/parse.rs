//! Reading words into a `Module`. Its structure is checked here, once, in these steps:
//!
//! 1. The header is checked, and the words are copied.
//! 2. `split.rs` finds the instructions, and which of their words are ids.
//! 3. `resolve_ids.rs` turns the numbers in those words into `Id`s.
//! 4. `structure.rs` sorts the instructions into sections, functions and blocks.
//! 5. `locals.rs` checks that no function uses another's locals.

use super::module::Opaque;
use super::op_set::OpSet;
use super::resolve_ids::{Definitions, Use};
use super::slot::Slot;
use super::split::Names;
use super::{BOUND_WORD, Id, MAGIC, Module};
use crate::error::{Error, ErrorKind, Result, Unknown, Warning};
use crate::limits::MAX_MODULE_BYTES;

/// Where the header holds the version.
const VERSION_WORD: usize = 1;
const NEWEST_VERSION: u32 = 0x0001_0600;

impl Module {
    /// Replaces this module with `input`, in either byte order, keeping the buffers.
    pub fn read(&mut self, input: &[u32]) -> Result<()> {
        self.read_to_edit(input, Names::Keep)
    }

    /// Reads a module that is only stored or hashed. A function may then use another's locals,
    /// which harms only edits.
    #[cfg(any(feature = "fingerprint", feature = "spvz", feature = "writer"))]
    pub fn read_as_is(&mut self, input: &[u32]) -> Result<()> {
        self.read_structure(input, Names::Keep)?;
        Ok(())
    }

    /// Like `read`, but leaves most names out after checking them. They are a sixth of an
    /// unstripped module, and this is much quicker than removing them.
    pub fn read_to_strip(&mut self, input: &[u32]) -> Result<()> {
        self.read_to_edit(input, Names::Skip)
    }

    fn read_to_edit(&mut self, input: &[u32], names: Names) -> Result<()> {
        let unusual_uses = self.read_structure(input, names)?;
        self.has_unreachable_foreign_uses = self.check_locals(&unusual_uses)?;
        Ok(())
    }

    /// Returns the uses that may refer forward or into an earlier function.
    fn read_structure(&mut self, input: &[u32], names: Names) -> Result<Vec<Use>> {
        self.copy_words(input)?;
        self.clear_tables();
        self.check_version()?;

        let mut definitions = Definitions::new(self.header[BOUND_WORD], input.len());
        let deferred = self.split_instructions(&mut definitions, names)?;
        self.check_skipped_names(&deferred.skipped_names, &definitions)?;
        let unusual_uses = self.resolve_ids(&definitions, &deferred.long_instructions)?;
        self.arrange_sections()?;
        Ok(unusual_uses)
    }

    /// Sets `words` and `header`, in the host's byte order.
    fn copy_words(&mut self, input: &[u32]) -> Result<()> {
        if size_of_val(input) > MAX_MODULE_BYTES {
            return Err(Error::new(ErrorKind::TooLarge));
        }
        let Some(&magic) = input.first() else {
            return Err(Error::new(ErrorKind::Empty));
        };

        self.words.clear();
        if magic == MAGIC {
            self.words.extend_from_slice(input);
        } else if magic.swap_bytes() == MAGIC {
            let swapped = input.iter().map(|word| word.swap_bytes());
            self.words.extend(swapped);
        } else {
            return Err(Error::at(0, ErrorKind::WrongMagic(magic)));
        }

        let Some(&header) = self.words.first_chunk() else {
            return Err(Error::at(input.len(), ErrorKind::Truncated("the header")));
        };
        self.header = header;
        self.words.extend([0; Slot::WINDOW]);
        Ok(())
    }

    fn clear_tables(&mut self) {
        self.slots.clear();
        // The first slot is that of `Id::NONE`.
        self.slots.push(Slot::REMOVED);
        self.late_ids.clear();
        self.opcodes_seen = OpSet::default();
        self.has_unreachable_foreign_uses = false;
        self.imports.clear();
        self.opaque.clear();
    }

    fn check_version(&mut self) -> Result<()> {
        let version = self.header[VERSION_WORD];
        let [0, 1, _minor, 0] = version.to_be_bytes() else {
            return Err(Error::at(VERSION_WORD, ErrorKind::Version(version)));
        };
        if version > NEWEST_VERSION {
            self.opaque.push(Opaque {
                id: Id::NONE,
                warning: Warning {
                    offset: VERSION_WORD,
                    unknown: Unknown::Version(version),
                },
                may_use: Vec::new(),
            });
        }
        Ok(())
    }

    /// Checks that the target of each name at these offsets is defined.
    fn check_skipped_names(&self, offsets: &[u32], definitions: &Definitions) -> Result<()> {
        // An unknown instruction may define any number.
        if !self.opaque.is_empty() {
            return Ok(());
        }
        for &offset in offsets {
            let offset = offset as usize;
            let target = self.words[offset + 1];
            if definitions.get(target).is_none() {
                return Err(Error::at(offset, ErrorKind::UndefinedId(target)));
            }
        }
        Ok(())
    }
}
