//! The files that `pack` writes: the archive, and the entries header, depfile and twins beside it.

use std::borrow::Cow;
use std::path::Path;

use super::{Mode, Pack, Twins};
use crate::cli::console::{About, Failure, Outcome};
use crate::cli::input::archive::{is_fossilize_part, name_of};
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::Source;
use crate::cli::output::{
    self, Durability, Emit, Group, Output, Product, Request, depfile, refuse_misleading_name,
};
use crate::formats::c_array::{Identifier, byte_header, entries_header};
use crate::hash::Map;
use crate::pack::{Entry, Reader};

pub struct Outputs {
    archive: Output,
    entries_header: Option<Output>,
    depfile: Option<Output>,
    twins: Twins,
}

impl Outputs {
    /// Checks all the outputs, before any is written.
    pub fn plan(command: &Pack, mode: Mode, sources: &[Source]) -> Outcome<Self> {
        let mut requests = requests_without_twins(command, sources)?;
        let twins_start = requests.len();
        let twin_names = sources.iter().map(|source| (source, source.name()));
        requests.extend(command.debug_out.requests(twin_names)?);

        // An archive may be merged into itself, since nothing of it is lost.
        let protected_inputs: Vec<&Path> = sources
            .iter()
            .filter(|source| source.kind != Kind::Archive)
            .map(|source| source.input.path.as_path())
            .collect();
        let mut outputs = output::plan(&protected_inputs, &requests)?;
        let extends_old_archive = mode.keeps_old_entries() && command.output.exists();
        if command.emit == Emit::Binary && !extends_old_archive {
            refuse_misleading_name(&command.output, Kind::Archive, Kind::Module)?;
        }

        let mut twins = twins_by_entry(sources, outputs.split_off(twins_start));
        let mut outputs = outputs.into_iter().flatten();
        let mut archive = outputs.next().ok_or(Failure::Reported)?;
        let mut entries_header = match command.entries_header {
            Some(_) => outputs.next(),
            None => None,
        };
        let depfile = outputs.next();

        let is_only_copy = replaces_what_it_reads(command, mode);
        let contents = std::iter::once(&mut archive)
            .chain(&mut entries_header)
            .chain(twins.values_mut());
        for output in contents {
            command.build.apply_if_changed(output);
            if is_only_copy {
                output.require(Durability::Whole);
            }
        }

        Ok(Self {
            archive,
            entries_header,
            depfile,
            twins: Twins::new(twins),
        })
    }

    pub fn twins(&self) -> &Twins {
        &self.twins
    }

    /// Writes the archive `packed`, which `reader` has open, and all that goes with it.
    pub fn write(
        self,
        command: &Pack,
        reader: &Reader<'_>,
        packed: &[u8],
        sources: &[Source],
    ) -> Outcome {
        let symbol = symbol(command);
        // The constants can be refused, so they are made before anything goes to standard output.
        let mut constants = String::new();
        if let Some(header) = &self.entries_header {
            let names = reader.entries().map(constant_name);
            constants = entries_header(&symbol, names).about(header.label())?;
        }

        let mut group = Group::default();
        match command.emit {
            Emit::Binary => group.add(&self.archive, packed)?,
            Emit::CHeader => group.add_text(&self.archive, &byte_header(&symbol, packed))?,
        }
        if let Some(header) = &self.entries_header {
            group.add_text(header, &constants)?;
        }
        self.twins.add_to(&mut group)?;
        group.publish()?;

        let Some(depfile) = &self.depfile else {
            return Ok(());
        };
        let mut targets = vec![self.archive.path()];
        if let Some(header) = &self.entries_header {
            targets.push(header.path());
        }
        let files: Vec<&Path> = files_read(command, sources).collect();
        depfile::write(depfile, &targets, &command.inputs, &files)
    }
}

/// The request for the archive, and then those for the entries header and the depfile, if any.
fn requests_without_twins<'a>(command: &Pack, sources: &[Source]) -> Outcome<Vec<Request<'a>>> {
    let product = match command.emit {
        Emit::Binary => Product::Of(Kind::Archive),
        Emit::CHeader => Product::Header,
    };
    let mut requests = vec![Request {
        path: command.output.clone(),
        product,
        source: None,
    }];
    if let Some(path) = &command.entries_header {
        requests.push(Request {
            path: path.clone(),
            product: Product::Header,
            source: None,
        });
    }

    let targets = requests.iter().map(|request| request.path.as_path());
    let files = files_read(command, sources);
    if let Some(depfile) = command
        .build
        .depfile_request(targets, &command.inputs, files)?
    {
        requests.push(depfile);
    }
    Ok(requests)
}

fn files_read<'a>(command: &'a Pack, sources: &'a [Source]) -> impl Iterator<Item = &'a Path> {
    sources
        .iter()
        .map(|source| source.input.path.as_path())
        .chain(command.base.as_deref())
}

fn twins_by_entry(sources: &[Source], twins: Vec<Option<Output>>) -> Map<Vec<u8>, Output> {
    let mut by_entry = Map::default();
    for (source, twin) in sources.iter().zip(twins) {
        if let Some(twin) = twin {
            by_entry.insert(name_of(&source.name()), twin);
        }
    }
    by_entry
}

/// Whether the new archive takes the place of one that it is made from.
fn replaces_what_it_reads(command: &Pack, mode: Mode) -> bool {
    let base = command.base.as_deref();
    mode.keeps_old_entries() || base.is_some_and(|base| command.is_the_output(base))
}

/// The name of the archive's array, and the prefix of the entries' constants.
fn symbol(command: &Pack) -> Identifier {
    if let Some(symbol) = &command.build.symbol {
        return symbol.clone();
    }
    let stem = command.output.file_stem().unwrap_or_default();
    Identifier::new(&stem.to_string_lossy(), "spvpack")
}

/// What an entry's constant is named after. The parts of a Fossilize archive get no constant.
fn constant_name(entry: Entry<'_>) -> Option<Cow<'_, str>> {
    if is_fossilize_part(entry.name()) {
        return None;
    }
    Some(String::from_utf8_lossy(entry.name()))
}
