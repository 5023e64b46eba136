//! Makes the tables of the `.spvz` format from folders of modules, each taken as it is and shrunk.
//!
//! `spvz-train FOLDER...` prints what the tables are worth: each folder's size with tables from all
//! the folders, with tables from all the others, and with none. With `--write` first, it also puts
//! them in the checkout that it runs in.

use std::error::Error;
use std::path::Path;
use std::{fs, io};

use spvmin::spvz::training::{Corpus, to_c, train};
use spvmin::{Ids, Options, shrink_bytes};

const RUST_TABLES: &str = "src/spvz/tables-v1.bin";
const C_DECODER: &str = "c/spvz.c";
// The C decoder's tables lie between these two marks.
const C_START_MARK: &str = "the tables of format version 1. */\n";
const C_END_MARK: &str = "/* End of the generated tables. */";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Folder {
    name: String,
    original: Corpus,
    shrunk: Corpus,
}

impl Folder {
    fn load(folder: &Path) -> Result<Self> {
        let files = read_modules(folder)?;
        let original = Corpus::new(&files)?;

        let mut options = Options::default();
        options.ids = Ids::Dense;
        let mut shrunk_files = Vec::new();
        for file in &files {
            shrunk_files.push(shrink_bytes(file, &options)?.bytes().into_owned());
        }

        let name = folder.file_name().unwrap_or_default();
        Ok(Self {
            name: name.display().to_string(),
            original,
            shrunk: Corpus::new(&shrunk_files)?,
        })
    }
}

/// The contents of a folder's `.spv` files, in order of name.
fn read_modules(folder: &Path) -> io::Result<Vec<Vec<u8>>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "spv") {
            paths.push(path);
        }
    }
    paths.sort();
    paths.iter().map(fs::read).collect()
}

fn train_on<'a>(folders: impl IntoIterator<Item = &'a mut Folder>) -> Vec<u8> {
    let mut corpora = Vec::new();
    for folder in folders {
        corpora.push(&mut folder.original);
        corpora.push(&mut folder.shrunk);
    }
    train(&mut corpora)
}

fn write_tables(tables: &[u8]) -> Result<()> {
    let source = fs::read_to_string(C_DECODER)?;
    let lacks_marks = || format!("{C_DECODER} lacks the marks around its tables");
    let start = source.find(C_START_MARK).ok_or_else(lacks_marks)?;
    let end = source.find(C_END_MARK).ok_or_else(lacks_marks)?;

    let new_source = [
        &source[..start],
        C_START_MARK,
        &to_c(tables),
        &source[end..],
    ]
    .concat();
    fs::write(C_DECODER, new_source)?;
    fs::write(RUST_TABLES, tables)?;
    Ok(())
}

fn print_sizes(folders: &mut [Folder], from_all: &[u8]) {
    let untrained = train(&mut []);
    println!("| Corpus | Tables from all | From the others | None |");
    println!("|---|--:|--:|--:|");
    for index in 0..folders.len() {
        let (before, rest) = folders.split_at_mut(index);
        let from_others = train_on(before.iter_mut().chain(&mut rest[1..]));
        let print_row = |label: &str, corpus: &mut Corpus| {
            let all = corpus.size_with(from_all);
            let others = corpus.size_with(&from_others);
            let none = corpus.size_with(&untrained);
            println!("| {label} | {all} | {others} | {none} |");
        };

        let folder = &mut folders[index];
        print_row(&folder.name, &mut folder.original);
        print_row(&format!("{}, shrunk", folder.name), &mut folder.shrunk);
    }
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1).peekable();
    let writes = arguments.next_if_eq("--write").is_some();
    let mut folders = Vec::new();
    for path in arguments {
        let folder = Folder::load(path.as_ref()).map_err(|cause| format!("{path}: {cause}"))?;
        folders.push(folder);
    }
    if folders.is_empty() {
        return Err("usage: spvz-train [--write] FOLDER...".into());
    }

    let tables = train_on(&mut folders);
    if writes {
        write_tables(&tables)?;
    }
    print_sizes(&mut folders, &tables);
    Ok(())
}
