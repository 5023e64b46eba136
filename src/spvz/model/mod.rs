//! Codes a module's instructions. The same code encodes and decodes, so the two cannot drift apart.
//!
//! `words` holds the whole module when encoding, and fills up when decoding. `None` means a
//! malformed stream.

mod history;
mod id_operands;
mod ids;
mod literals;
mod operands;
mod results;
mod shapes;
mod text;
mod token;
mod types;

use super::coder::Coder;
use super::contexts::HEADER;
use super::describe::Description;
use super::header::Header;
use super::shape::{Form, Shape};
use super::tables::Tables;
use crate::spirv::{BOUND_WORD, HEADER_WORDS, MAGIC};
use history::History;
use ids::Ids;
use operands::Operands;

/// The multiplier of all the format's hashes: 2^32 over the golden ratio, made prime.
pub const HASH_MULTIPLIER: u32 = 0x9E37_79B1;

// The places in `Model::cursors`.
/// The latest result that moved the numbering on.
const CURSOR: usize = 0;
/// Where the cursor was before its last jump.
const OTHER_CURSOR: usize = 1;

const STEP_SLOTS: usize = 256;
const TYPE_SLOT_BITS: u32 = 9;

pub struct Model<'a, C> {
    coder: C,
    tables: &'a Tables,
    words: &'a mut [u32],
    /// The next word.
    at: usize,
    is_dense: bool,
    ids: Ids,
    history: History,
    /// The shapes that are not built in, as far as they are remembered.
    own_shapes: Vec<Shape>,
    /// The number of the latest shape.
    last_shape: u16,
    cursors: [u32; 2],
    /// A bit for each of the last two results: whether it was not the next free id.
    recent_results: usize,
    highest_id: u32,
    last_target: u32,
    /// The latest label that was named by a step.
    last_label: u32,
    /// By a hash of the shape's number and the position, the latest literal of the kind `Step`.
    steps: Box<[u32; STEP_SLOTS]>,
    /// By a hash of an instruction's shape and operands, the type that it had last.
    types: Box<[u32; 1 << TYPE_SLOT_BITS]>,
    /// For encoding: by a hash of four bytes of text, the latest places where they were.
    texts: Vec<u32>,
}

impl<'a, C: Coder> Model<'a, C> {
    /// Also codes the module's header, but for its id bound. `words` has room for that header.
    pub fn new(mut coder: C, tables: &'a Tables, header: &Header, words: &'a mut [u32]) -> Self {
        module_header(&mut coder, words);
        Self {
            coder,
            tables,
            at: HEADER_WORDS,
            is_dense: header.is_dense,
            ids: Ids::new(header.id_bits),
            history: History::new(words.len()),
            words,
            own_shapes: Vec::new(),
            last_shape: u16::MAX,
            cursors: [0; 2],
            recent_results: 0,
            highest_id: 0,
            last_target: 0,
            last_label: 0,
            steps: bytemuck::zeroed_box(),
            types: bytemuck::zeroed_box(),
            texts: Vec::new(),
        }
    }

    /// The words that are yet to be coded.
    pub fn rest(&self) -> &[u32] {
        &self.words[self.at..]
    }

    /// Codes the id bound.
    pub fn finish(mut self) -> C {
        let least = self.highest_id.wrapping_add(1);
        let spare = self.words[BOUND_WORD].wrapping_sub(least);
        let spare = self.coder.number(HEADER + 4, spare);
        self.words[BOUND_WORD] = least.wrapping_add(spare);
        self.coder
    }

    /// Codes the next instruction. A decoder ignores `description`.
    #[inline(always)]
    pub fn instruction(&mut self, description: &Description) -> Option<()> {
        if self.coder.is_overrun() {
            return None;
        }
        let (shape, site) = self.shape(description);
        let start = self.at;
        if shape.form() == Form::Padding {
            self.words[start..].fill(0);
            self.at = self.words.len();
            return Some(());
        }

        let first_operand = start + shape.form().leading_words();
        if first_operand > self.words.len() {
            return None;
        }
        self.at = first_operand;
        let mut operands = Operands::new(start, site);
        self.operands(shape, description, &mut operands)?;
        let word_count = u16::try_from(self.at - start).ok()?;
        self.words[start] = (u32::from(word_count) << 16) | u32::from(shape.op().0);

        if shape.form() == Form::Untyped {
            let id = self.result(shape, start + 1);
            self.ids.define_untyped(id, shape.op(), operands.ids[0]);
        } else if shape.form().has_type() {
            let ty = self.result_type(shape, &operands);
            let id = self.result(shape, start + 2);
            self.ids.define_value(id, shape.op(), ty);
        }
        Some(())
    }
}

/// Codes the first words of the module, but for the id bound.
#[inline(always)]
fn module_header<C: Coder>(coder: &mut C, words: &mut [u32]) {
    const VERSION_1_0: u32 = 0x0001_0000;

    // For SPIR-V 1.x this is the minor version, a small number.
    let minor_version = (words[1] ^ VERSION_1_0).rotate_right(8);
    let minor_version = coder.number(HEADER, minor_version);
    let tool = coder.number(HEADER + 1, words[2] >> 16);
    let tool_version = coder.number(HEADER + 2, words[2] & 0xFFFF);
    let schema = coder.number(HEADER + 3, words[4]);

    let version = minor_version.rotate_left(8) ^ VERSION_1_0;
    let generator = (tool << 16) ^ tool_version;
    // A decoder's bound is 0 until the end, since a string's copy may read it.
    let bound = if C::ENCODES { words[BOUND_WORD] } else { 0 };
    words[..HEADER_WORDS].copy_from_slice(&[MAGIC, version, generator, bound, schema]);
}
