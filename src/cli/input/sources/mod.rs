//! The modules that files hold. A file's kind is told from its content.

mod containers;

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::archive;
use super::file::{CHANGED, Input, START_BYTES, is_stream};
use super::kind::{Kind, first_bytes, text_of};
use crate::cache::is_cache;
use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{About, Failure, Outcome};
use crate::formats::c_array::read_arrays;
use crate::formats::fossilize::Entries;
use crate::limits::{MAX_MODULE_BYTES, MAX_TEXT_BYTES};
use crate::pack::Reader;
use crate::spvz;

/// Where a module's bytes are to be had.
#[derive(Clone)]
enum Content {
    File,
    /// The only array in the file, which is read again so that a batch is never all in memory.
    OnlyArray,
    Held(Vec<u8>),
    FossilizeEntry {
        offset: u64,
    },
    ArchiveEntry {
        archive: Arc<OpenArchive>,
        index: usize,
    },
}

/// An archive, or a cache's entries as one.
struct OpenArchive {
    reader: Reader<'static>,
    stored_size: u64,
    is_cache: bool,
}

/// A module, or a container that a command takes whole.
#[derive(Clone)]
pub struct Source {
    pub input: Input,
    /// The kind of the file that it is, or is in.
    pub kind: Kind,
    /// Which of the file's modules it is, if there can be several.
    part: Option<String>,
    content: Content,
    /// The name of the C array that it is, if that has one.
    array: Option<String>,
    /// Whether it takes its name from the array, and not from the file.
    goes_by_array: bool,
}

impl Source {
    pub fn file(input: Input, kind: Kind) -> Self {
        Self {
            input,
            kind,
            part: None,
            content: Content::File,
            array: None,
            goes_by_array: false,
        }
    }

    fn is_array(&self) -> bool {
        self.kind == Kind::Text && matches!(self.content, Content::OnlyArray | Content::Held(_))
    }

    /// How messages refer to it.
    pub fn label(&self) -> PathBuf {
        self.within(self.input.label())
    }

    /// How reports refer to it.
    pub fn address(&self) -> PathBuf {
        self.within(&self.input.path)
    }

    /// Its address, if its file is reached by this path.
    pub fn within(&self, file: &Path) -> PathBuf {
        let mut address = file.as_os_str().to_owned();
        if let Some(part) = &self.part {
            address.push(":");
            address.push(part);
        }
        address.into()
    }

    pub fn name_by_array(&mut self) {
        self.goes_by_array = true;
    }

    /// Its relative path as a file of its own.
    pub fn name(&self) -> PathBuf {
        let name = &self.input.name;
        if self.goes_by_array
            && let Some(array) = &self.array
        {
            return name.with_file_name(format!("{array}.spv"));
        }
        match &self.part {
            Some(part) if self.kind == Kind::Archive => part.into(),
            Some(part) => name.with_extension(format!("{part}.spv")),
            None if self.kind == Kind::Compressed && self.kind.suits_name(name) => {
                name.with_extension("spv")
            }
            None if self.is_array() => module_name_for_header(name),
            None => name.clone(),
        }
    }

    /// Whether it shares its file with anything else, which writing it back would destroy.
    pub fn is_embedded(&self) -> bool {
        self.is_array() || self.part.is_some()
    }

    /// Whether it is a whole container of this kind.
    pub fn is_whole(&self, kind: Kind) -> bool {
        self.kind == kind && !self.is_embedded()
    }

    /// Which of its file's modules it is, if there can be several.
    pub fn part(&self) -> Option<&str> {
        self.part.as_deref()
    }

    /// Replaces `bytes` with the module.
    pub fn read(&self, bytes: &mut Vec<u8>) -> Outcome {
        if self.kind == Kind::Compressed {
            self.read_compressed(bytes)?;
            return Ok(());
        }
        match &self.content {
            Content::File => self.input.read(bytes, MAX_MODULE_BYTES)?,
            Content::Held(held) => held.clone_into(bytes),
            Content::OnlyArray => self.read_only_array(bytes)?,
            Content::FossilizeEntry { offset } => *bytes = self.read_fossilize_entry(*offset)?,
            Content::ArchiveEntry { archive, index } => match archive.reader.get(*index) {
                Some(entry) => *bytes = entry.to_vec().about(&self.label())?,
                None => bytes.clear(),
            },
        }
        Ok(())
    }

    fn read_only_array(&self, bytes: &mut Vec<u8>) -> Outcome {
        self.input.read(bytes, MAX_TEXT_BYTES)?;
        let mut arrays = read_arrays(&text_of(bytes)).about(&self.label())?;
        let array = arrays.pop().ok_or_else(|| self.file_changed())?;
        *bytes = array.bytes;
        Ok(())
    }

    fn read_fossilize_entry(&self, offset: u64) -> Outcome<Vec<u8>> {
        let label = self.label();
        let mut file = File::open(&self.input.path).about(&label)?;
        file.seek(SeekFrom::Start(offset)).about(&label)?;

        let Some(entry) = Entries::resume(file, offset).next() else {
            return Err(self.file_changed());
        };
        let entry = entry.about(&label)?;
        match entry.module().about(&label)? {
            Some(payload) => Ok(payload.module),
            None => Err(self.file_changed()),
        }
    }

    fn file_changed(&self) -> Failure {
        Failure::of(&self.label(), CHANGED)
    }

    /// Like `read`, for a `.spvz` file. Gives that file's size.
    pub fn read_compressed(&self, bytes: &mut Vec<u8>) -> Outcome<u64> {
        match &self.content {
            Content::Held(held) => held.clone_into(bytes),
            _ => self.input.read(bytes, MAX_TEXT_BYTES)?,
        }
        let compressed_size = bytes.len() as u64;
        *bytes = spvz::to_vec(bytes).about(&self.label())?;
        Ok(compressed_size)
    }

    /// The file's first bytes, which tell its kind.
    pub fn start(&self) -> Outcome<Vec<u8>> {
        let mut start = Vec::new();
        self.open()?
            .take(START_BYTES as u64)
            .read_to_end(&mut start)
            .about(&self.label())?;
        Ok(start)
    }

    /// The whole file's bytes.
    pub fn load(&self) -> Outcome<archive::Loaded> {
        match &self.content {
            Content::Held(held) => Ok(archive::Loaded::Read(held.clone())),
            _ => archive::load(&self.input.path),
        }
    }

    /// The modules in a whole container, or else itself.
    pub fn modules(&self) -> Vec<Outcome<Self>> {
        let modules = match self.kind {
            Kind::Fossilize => containers::fossilize_modules(self),
            Kind::Archive => containers::archive_modules(self),
            _ => return vec![Ok(self.clone())],
        };
        modules.unwrap_or_else(|failure| vec![Err(failure)])
    }

    /// The entries of a whole archive or cache, whether or not they are modules.
    pub fn entries(&self) -> Vec<Outcome<Self>> {
        containers::archive_entries(self).unwrap_or_else(|failure| vec![Err(failure)])
    }

    /// Whether it is an archive's entry that holds the rest of a `.foz` file.
    pub fn is_fossilize_part(&self) -> bool {
        let is_named_so = |name: &str| archive::is_fossilize_part(name.as_bytes());
        self.kind == Kind::Archive && self.part().is_some_and(is_named_so)
    }

    /// The size of the archive or cache that it is an entry of.
    pub fn container_size(&self) -> Option<u64> {
        match &self.content {
            Content::ArchiveEntry { archive, .. } => Some(archive.stored_size),
            _ => None,
        }
    }

    /// The archive that it is an entry of, and its index there. A cache is no such archive.
    pub fn archive_entry(&self) -> Option<(&Reader<'static>, usize)> {
        match &self.content {
            Content::ArchiveEntry { archive, index } if !archive.is_cache => {
                Some((&archive.reader, *index))
            }
            _ => None,
        }
    }

    /// The whole file, as a stream.
    pub fn open(&self) -> Outcome<Box<dyn Read + '_>> {
        if let Content::Held(held) = &self.content {
            return Ok(Box::new(held.as_slice()));
        }
        let file = File::open(&self.input.path).about(&self.label())?;
        Ok(Box::new(BufReader::new(file)))
    }
}

/// `a.spv` for both `a.h` and `a.spv.h`.
fn module_name_for_header(header: &Path) -> PathBuf {
    let stem = header.with_extension("");
    if stem.extension().is_some_and(|inner| inner == "spv") {
        stem
    } else {
        header.with_extension("spv")
    }
}

/// One source for each module, or for each container of a kind in `whole`.
pub fn expand(inputs: &[Input], whole: &[Kind], failures: &mut Failures) -> Vec<Source> {
    let expanded = batch::map(inputs, Progress::Hidden, |workspace, input| {
        expand_one(input, whole, &mut workspace.bytes)
    });
    expanded
        .into_iter()
        .flatten()
        .filter_map(|source| failures.note(source))
        .collect()
}

fn expand_one(input: &Input, whole: &[Kind], buffer: &mut Vec<u8>) -> Vec<Outcome<Source>> {
    let source = match look_at(input) {
        Ok(source) => source,
        Err(failure) => return vec![Err(failure)],
    };
    if whole.contains(&source.kind) {
        return vec![Ok(source)];
    }
    match source.kind {
        Kind::Module | Kind::Compressed | Kind::Other => vec![Ok(source)],
        Kind::Fossilize | Kind::Archive => source.modules(),
        Kind::Text => match containers::arrays(source, buffer) {
            Ok(arrays) => arrays.into_iter().map(Ok).collect(),
            Err(failure) => vec![Err(failure)],
        },
    }
}

/// The file as a whole, with its kind.
pub fn look_at(input: &Input) -> Outcome<Source> {
    if !is_stream(&input.path) && input.path.is_file() {
        let start = first_bytes(&input.path, START_BYTES).about(&input.path)?;
        return Ok(Source::file(input.clone(), Kind::of(&start)));
    }

    if is_cache(&input.path) {
        return Ok(Source::file(input.clone(), Kind::Archive));
    }

    // A pipe can be read only once.
    let mut held = Vec::new();
    input.read_by_start(&mut held, |start| Kind::of(start).most_bytes())?;
    let mut source = Source::file(input.clone(), Kind::of(&held));
    source.content = Content::Held(held);
    Ok(source)
}
