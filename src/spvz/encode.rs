//! Leads the model through a module, for encoding and for training.

use super::adaptive::Encoder;
use super::ans;
use super::coder::Coder;
use super::describe::Description;
use super::header::{Header, LEAST_ID_BITS, MOST_ID_BITS};
use super::model::Model;
use super::shape::Shape;
use super::tables::Tables;
use crate::formats::bytes;
use crate::spirv::{BOUND_WORD, MAGIC, Module};

/// The table of ids is cleared for each module, so it must not be far larger than the module.
const MAX_IDS_PER_WORD: u32 = 16;

/// A module that has been checked, ready to be coded.
pub struct Input {
    pub header: Header,
    module: Module,
    /// As numbers, whatever the file's byte order.
    words: Vec<u32>,
}

impl Input {
    pub fn new(file: &[u8]) -> crate::Result<Self> {
        let mut words = bytes::words(file)?.into_owned();
        let mut module = Module::default();
        module.read_as_is(&words)?;
        if words[0] != MAGIC {
            super::swap_bytes(&mut words);
        }

        let header = Header {
            id_bits: id_bits(&words),
            is_dense: is_dense(&module),
            is_big_endian: file.starts_with(&MAGIC.to_be_bytes()),
            word_count: words.len(),
        };
        Ok(Self {
            header,
            module,
            words,
        })
    }

    /// The `.spvz` file.
    pub fn encode(&mut self, tables: &Tables) -> Vec<u8> {
        let mut file = Vec::with_capacity(self.words.len());
        self.header.write(&mut file);

        let encoder = Encoder::new(tables.statistics.clone(), self.words.len());
        let encoder = self.code(encoder, tables);
        let checksum = self.header.checksum_of(&self.words);
        ans::encode(&encoder.intervals, checksum, &mut file);
        file
    }

    /// Passes the whole module to `coder`.
    pub fn code<C: Coder>(&mut self, coder: C, tables: &Tables) -> C {
        let mut model = Model::new(coder, tables, &self.header, &mut self.words);
        let mut description = Description::default();
        let mut ids = self.module.ids();
        while !model.rest().is_empty() {
            if let Some(id) = ids.next() {
                let words = &model.rest()[..self.module.word_count(id)];
                description.fill(&self.module, id, words);
            } else {
                description.shape = Shape::PADDING;
            }
            // The model refuses only an instruction that does not fit, and so did the parser.
            let coded = model.instruction(&description);
            debug_assert!(coded.is_some());
        }
        model.finish()
    }
}

fn id_bits(words: &[u32]) -> u32 {
    let id_count = words[BOUND_WORD].min(MAX_IDS_PER_WORD * words.len() as u32);
    let bits = id_count.next_power_of_two().ilog2();
    bits.clamp(LEAST_ID_BITS, MOST_ID_BITS)
}

fn is_dense(module: &Module) -> bool {
    let results = module.ids().filter(|&id| module.has_result(id));
    results
        .zip(1..)
        .all(|(id, number)| module.input_number(id) == Some(number))
}
