//! From the contents of a block to its table of shapes and its streams.

use super::draft::Draft;
use super::outline::Outline;
use super::shape_table::ShapeTable;
use super::tags::Tagger;
use super::{Form, Shapes, Streams, decode_module, read_form};
use crate::formats::bytes;
use crate::pack::wire::Cursor;
use crate::spirv::{MAGIC, Module};

pub struct EncodedBlock {
    pub shape_table: Vec<u8>,
    pub contents: Vec<Streams<Vec<u8>>>,
}

/// A content that would grow, or does not decode to itself, is stored plain.
pub fn encode_block(contents: &[Vec<u8>]) -> EncodedBlock {
    let mut table = ShapeTable::default();
    let drafts = draft_all(contents, &mut table);
    let (shape_table, final_numbers) = table.finish();
    let Some(shapes) = Shapes::read(Cursor::new(&shape_table)) else {
        return EncodedBlock {
            shape_table: Vec::new(),
            contents: contents.iter().map(|content| plain(content)).collect(),
        };
    };

    let mut encoded = Vec::with_capacity(contents.len());
    for (draft, content) in drafts.into_iter().zip(contents) {
        let streams = draft
            .map(|draft| draft.finish(&final_numbers, form_of_module(content)))
            .filter(|streams| streams.total_size() <= content.len())
            .filter(|streams| decodes_to(&shapes, streams, content))
            .unwrap_or_else(|| plain(content));
        encoded.push(streams);
    }
    EncodedBlock {
        shape_table,
        contents: encoded,
    }
}

/// A draft for each content that is a module.
fn draft_all(contents: &[Vec<u8>], table: &mut ShapeTable) -> Vec<Option<Draft>> {
    let parsed: Vec<_> = contents.iter().map(|content| parse(content)).collect();
    let mut tagger = Tagger::new(parsed.iter().flatten().map(|(_, outline)| outline));
    parsed
        .into_iter()
        .map(|parsed| {
            let (module, outline) = parsed?;
            let tags = tagger.assign(&outline);
            Some(Draft::new(&module, &outline, tags, table))
        })
        .collect()
}

fn parse(content: &[u8]) -> Option<(Module, Outline)> {
    let words = bytes::words(content).ok()?;
    let mut module = Module::default();
    module.read_as_is(&words).ok()?;
    let outline = Outline::new(&module);
    Some((module, outline))
}

fn form_of_module(content: &[u8]) -> Form {
    if content.starts_with(&MAGIC.to_le_bytes()) {
        Form::LittleEndian
    } else {
        Form::BigEndian
    }
}

fn plain(content: &[u8]) -> Streams<Vec<u8>> {
    Streams {
        globals: vec![Form::Plain as u8],
        text: content.to_vec(),
        ..Streams::default()
    }
}

fn decodes_to(shapes: &Shapes, streams: &Streams<Vec<u8>>, content: &[u8]) -> bool {
    let mut cursors = Streams::from_fn(|stream| Cursor::new(streams.all()[stream]));
    let to_bytes = match read_form(&mut cursors) {
        Some(Form::BigEndian) => u32::to_be_bytes,
        _ => u32::to_le_bytes,
    };
    let mut words = vec![0; content.len() / 4];
    if decode_module(shapes, cursors, &mut words).is_none() {
        return false;
    }

    let (expected, _) = content.as_chunks();
    words
        .iter()
        .zip(expected)
        .all(|(&word, bytes)| to_bytes(word) == *bytes)
}
