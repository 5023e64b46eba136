//! Makes the tables of the `.spvz` format from folders of modules, each taken as it is and shrunk.
//!
//! `spvz-train FOLDER...` prints what the tables are worth: each folder's size with tables from all the folders, with
//! tables from all the others, and with none. With `--write` first, it also puts them in the checkout that it runs in.

use std::error::Error;
use std::fs;
use std::path::Path;

use spvmin::spvz::training::{Corpus, to_c, train};
use spvmin::{Ids, Options, shrink_bytes};

const RUST_TABLES: &str = "src/spvz/tables-v1.bin";
const C_DECODER: &str = "c/spvz.c";
const C_MARKS: [&str; 2] = [
    "the tables of format version 1. */\n",
    "/* End of the generated tables. */",
];

/// A folder's modules as they are, and shrunk.
fn load(folder: &Path) -> Result<[Corpus; 2], Box<dyn Error>> {
    let mut paths = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "spv"));
    paths.sort();
    let files = paths.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
    let mut dense = Options::default();
    dense.ids = Ids::Dense;
    let shrunk = files
        .iter()
        .map(|file| Ok(shrink_bytes(file, &dense)?.bytes().into_owned()));
    Ok([
        Corpus::new(&files)?,
        Corpus::new(&shrunk.collect::<spvmin::Result<Vec<_>>>()?)?,
    ])
}

fn write(tables: &[u8]) -> Result<(), Box<dyn Error>> {
    let source = fs::read_to_string(C_DECODER)?;
    let [Some(start), Some(end)] = C_MARKS.map(|mark| source.find(mark)) else {
        return Err(format!("{C_DECODER} lacks the marks around its tables").into());
    };
    fs::write(
        C_DECODER,
        [&source[..start], C_MARKS[0], &to_c(tables), &source[end..]].concat(),
    )?;
    Ok(fs::write(RUST_TABLES, tables)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut folders: Vec<String> = std::env::args().skip(1).collect();
    let writes = folders.first().is_some_and(|first| first == "--write");
    folders.drain(..usize::from(writes));
    if folders.is_empty() {
        return Err("usage: spvz-train [--write] FOLDER...".into());
    }
    let load =
        |folder: &String| load(folder.as_ref()).map_err(|cause| format!("{folder}: {cause}"));
    let mut corpora = folders.iter().map(load).collect::<Result<Vec<_>, _>>()?;
    let (all, none) = (
        train(&mut corpora.iter_mut().flatten().collect::<Vec<_>>()),
        train(&mut []),
    );
    if writes {
        write(&all)?;
    }
    println!("| Corpus | Tables from all | From the others | None |\n|---|--:|--:|--:|");
    for (number, folder) in folders.iter().enumerate() {
        let others = corpora
            .iter_mut()
            .enumerate()
            .filter(|(other, _)| *other != number);
        let others = train(&mut others.flat_map(|(_, forms)| forms).collect::<Vec<_>>());
        let name = Path::new(folder).file_name().unwrap_or_default().display();
        for (corpus, form) in corpora[number].iter_mut().zip(["", ", shrunk"]) {
            let [all, others, none] = [&all, &others, &none].map(|tables| corpus.size_with(tables));
            println!("| {name}{form} | {all} | {others} | {none} |");
        }
    }
    Ok(())
}
