//! The debug twins of an archive's entries, held back until the archive is ready.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use tempfile::SpooledTempFile;

use crate::cli::commands::debug_out::Successor;
use crate::cli::console::{About, Outcome};
use crate::cli::output::{Group, Output};
use crate::hash::Map;
use crate::{Options, Shrunk};

/// Beyond this many bytes, the twins wait in a temporary file.
const HELD_IN_MEMORY: usize = 64 << 20;

pub struct Twins {
    /// Where each twin goes, by its entry's name.
    outputs: Map<Vec<u8>, Output>,
    spool: Mutex<Spool>,
}

struct Spool {
    file: SpooledTempFile,
    /// By the entry's name, so that the order of writing does not depend on the threads.
    held: BTreeMap<Vec<u8>, Held>,
}

/// A `Successor` whose words are in the spool.
struct Held {
    offset: u64,
    word_count: usize,
    sets_earlier_aside: bool,
}

impl Twins {
    pub fn new(outputs: Map<Vec<u8>, Output>) -> Self {
        let spool = Spool {
            file: SpooledTempFile::new(HELD_IN_MEMORY),
            held: BTreeMap::new(),
        };
        Self {
            outputs,
            spool: Mutex::new(spool),
        }
    }

    /// Holds the twin of the entry `name`, if it is to have a new one. `shrunk` is what `options`
    /// have made of `input`.
    pub fn hold(&self, name: &[u8], input: &[u8], shrunk: &Shrunk, options: &Options) -> Outcome {
        let Some(output) = self.outputs.get(name) else {
            return Ok(());
        };
        let Some(twin) = Successor::choose(output.path(), input, shrunk, options)? else {
            return Ok(());
        };
        let mut spool = self.spool.lock().unwrap_or_else(PoisonError::into_inner);
        spool.put(name, &twin).about(&std::env::temp_dir())
    }

    pub fn add_to(self, group: &mut Group) -> Outcome {
        let Spool { mut file, held } = self
            .spool
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        for (name, held) in held {
            let twin = held.read(&mut file).about(&std::env::temp_dir())?;
            twin.add_to(group, &self.outputs[&name])?;
        }
        Ok(())
    }
}

impl Spool {
    fn put(&mut self, name: &[u8], twin: &Successor) -> io::Result<()> {
        let offset = self.file.stream_position()?;
        self.file.write_all(bytemuck::cast_slice(&twin.words))?;
        let held = Held {
            offset,
            word_count: twin.words.len(),
            sets_earlier_aside: twin.sets_earlier_aside,
        };
        self.held.insert(name.into(), held);
        Ok(())
    }
}

impl Held {
    fn read(&self, file: &mut SpooledTempFile) -> io::Result<Successor> {
        let mut words = vec![0; self.word_count];
        file.seek(SeekFrom::Start(self.offset))?;
        file.read_exact(bytemuck::cast_slice_mut(&mut words))?;
        Ok(Successor {
            words,
            sets_earlier_aside: self.sets_earlier_aside,
        })
    }
}
