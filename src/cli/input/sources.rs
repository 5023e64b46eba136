//! The modules that files hold. A file's kind is told from its content.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::archive;
use super::file::{CHANGED, Input, START_BYTES, is_stream};
use super::kind::{Kind, first_bytes, text_of};
use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{About, Failure, Outcome, shown, warn_of_loss};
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
        reader: Arc<Reader<'static>>,
        index: usize,
    },
}

/// A module, or a container that a command takes whole.
#[derive(Clone)]
pub struct Source {
    pub input: Input,
    /// Of the file that it is or is in.
    pub kind: Kind,
    /// Which of the file's modules it is, if there can be several.
    part: Option<String>,
    content: Content,
    /// The name of the C array that it is, if that has one; and whether it goes by that name.
    array: Option<String>,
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
        let mut label = file.as_os_str().to_owned();
        self.part
            .iter()
            .for_each(|part| label.push(format!(":{part}")));
        label.into()
    }

    pub fn name_by_array(&mut self) {
        self.goes_by_array = true;
    }

    /// Its relative path as a file of its own.
    pub fn name(&self) -> PathBuf {
        let name = &self.input.name;
        if let Some(array) = self.array.as_ref().filter(|_| self.goes_by_array) {
            return name.with_file_name(format!("{array}.spv"));
        }
        match &self.part {
            Some(part) if self.kind == Kind::Archive => part.into(),
            Some(part) => name.with_extension(format!("{part}.spv")),
            None if self.kind == Kind::Compressed && self.kind.suits_name(name) => {
                name.with_extension("spv")
            }
            None if !self.is_array() => name.clone(),
            None if name
                .with_extension("")
                .extension()
                .is_some_and(|inner| inner == "spv") =>
            {
                name.with_extension("")
            }
            None => name.with_extension("spv"),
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
        let vanished = || Failure::of(&self.label(), CHANGED);
        match &self.content {
            _ if self.kind == Kind::Compressed => _ = self.read_compressed(bytes)?,
            Content::File => return self.input.read(bytes, MAX_MODULE_BYTES),
            Content::Held(held) => held.clone_into(bytes),
            Content::OnlyArray => {
                self.input.read(bytes, MAX_TEXT_BYTES)?;
                *bytes = read_arrays(&text_of(bytes))
                    .about(&self.label())?
                    .pop()
                    .ok_or_else(vanished)?
                    .bytes;
            }
            &Content::FossilizeEntry { offset } => {
                let file = File::open(&self.input.path)
                    .and_then(|mut file| file.seek(SeekFrom::Start(offset)).map(|_| file));
                let entry = Entries::resume(file.about(&self.label())?, offset)
                    .next()
                    .ok_or_else(vanished)?;
                *bytes = entry
                    .and_then(|entry| entry.module())
                    .about(&self.label())?
                    .ok_or_else(vanished)?
                    .module;
            }
            Content::ArchiveEntry { reader, index } => {
                *bytes = reader
                    .get(*index)
                    .map_or(Ok(Vec::new()), |entry| entry.to_vec())
                    .about(&self.label())?
            }
        }
        Ok(())
    }

    /// Like `read`, for a `.spvz` file. Gives that file's size.
    pub fn read_compressed(&self, bytes: &mut Vec<u8>) -> Outcome<u64> {
        match &self.content {
            Content::Held(held) => held.clone_into(bytes),
            _ => self.input.read(bytes, MAX_TEXT_BYTES)?,
        }
        let module = spvz::to_vec(bytes).about(&self.label())?;
        Ok(std::mem::replace(bytes, module).len() as u64)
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
            Kind::Fossilize => fossilize_modules(self),
            Kind::Archive => archive_entries(self),
            _ => Ok(vec![Ok(self.clone())]),
        };
        modules.unwrap_or_else(|failure| vec![Err(failure)])
    }

    /// The whole file, as a stream.
    pub fn open(&self) -> Outcome<Box<dyn Read + '_>> {
        Ok(match &self.content {
            Content::Held(held) => Box::new(&held[..]),
            _ => Box::new(BufReader::new(
                File::open(&self.input.path).about(&self.label())?,
            )),
        })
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

fn expand_one(input: &Input, whole: &[Kind], bytes: &mut Vec<u8>) -> Vec<Outcome<Source>> {
    let expanded = look_at(input).and_then(|source| match source.kind {
        kind if whole.contains(&kind) => Ok(vec![Ok(source)]),
        Kind::Module | Kind::Compressed | Kind::Other => Ok(vec![Ok(source)]),
        Kind::Fossilize | Kind::Archive => Ok(source.modules()),
        Kind::Text => arrays(source, bytes),
    });
    expanded.unwrap_or_else(|failure| vec![Err(failure)])
}

/// The file as a whole, with its kind.
pub fn look_at(input: &Input) -> Outcome<Source> {
    if !is_stream(&input.path) && input.path.is_file() {
        let start = first_bytes(&input.path, START_BYTES).about(&input.path)?;
        return Ok(Source::file(input.clone(), Kind::of(&start)));
    }
    // A pipe can be read only once.
    let mut held = Vec::new();
    input.read_by_start(&mut held, |start| Kind::of(start).most_bytes())?;
    let whole = Source::file(input.clone(), Kind::of(&held));
    Ok(Source {
        content: Content::Held(held),
        ..whole
    })
}

fn part_of(whole: &Source, part: Option<String>, content: Content) -> Outcome<Source> {
    Ok(Source {
        part,
        content,
        ..Source::file(whole.input.clone(), whole.kind)
    })
}

fn arrays(source: Source, bytes: &mut Vec<u8>) -> Outcome<Vec<Outcome<Source>>> {
    let text = if let Content::Held(held) = &source.content {
        held
    } else {
        source.input.read(bytes, MAX_TEXT_BYTES).map(|()| &*bytes)?
    };
    let arrays = read_arrays(&text_of(text)).about(&source.label())?;
    let array_of = |name: &str, part, content| {
        part_of(&source, part, content).map(|module| Source {
            array: (!name.is_empty()).then(|| name.into()),
            ..module
        })
    };
    if arrays.is_empty() {
        // Whoever reads it says what it is instead, or stores it as it is.
        return Ok(vec![Ok(source)]);
    } else if arrays.len() == 1 && matches!(source.content, Content::File) {
        return Ok(vec![array_of(&arrays[0].name, None, Content::OnlyArray)]);
    }
    let (has_several, mut names) = (arrays.len() > 1, HashSet::new());
    let parts = arrays.into_iter().zip(1..).map(|(array, number)| {
        let is_unique = !array.name.is_empty() && names.insert(array.name.clone());
        let part = if is_unique {
            array.name.clone()
        } else {
            format!("{}-{number}", array.name)
        };
        array_of(
            &array.name,
            has_several.then_some(part),
            Content::Held(array.bytes),
        )
    });
    Ok(parts.collect())
}

fn fossilize_modules(source: &Source) -> Outcome<Vec<Outcome<Source>>> {
    let (label, mut modules, mut keys) = (source.label(), Vec::new(), HashSet::new());
    let (_, mut entries) = Entries::open(source.open()?).about(&label)?;
    for entry in &mut entries {
        let entry = entry.about(&label)?;
        // As in Fossilize, the first entry with a key is the one that counts.
        let Some(key) = entry.module_key().filter(|&key| keys.insert(key)) else {
            continue;
        };
        let content = |module| {
            if let Content::File = source.content {
                Content::FossilizeEntry {
                    offset: entry.offset,
                }
            } else {
                Content::Held(module)
            }
        };
        let found = entry.module().about(&label).transpose();
        modules.extend(
            found.map(|found| part_of(source, Some(format!("{key:016x}")), content(found?.module))),
        );
    }
    entries
        .cut_off()
        .iter()
        .for_each(|cut| warn_of_loss(format_args!("{}: {cut}", shown(&label))));
    Ok(modules)
}

fn archive_entries(source: &Source) -> Outcome<Vec<Outcome<Source>>> {
    let reader = Arc::new(Reader::open_owned(source.load()?).about(&source.label())?);
    let entries = reader
        .entries_as_stored()
        .into_iter()
        .filter(|entry| !archive::is_fossilize_part(entry.name()));
    let content = |index| Content::ArchiveEntry {
        reader: Arc::clone(&reader),
        index,
    };
    Ok(entries
        .map(|entry| {
            part_of(
                source,
                Some(String::from_utf8_lossy(entry.name()).into()),
                content(entry.index()),
            )
        })
        .collect())
}
