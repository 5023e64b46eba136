//! Codes a module's instructions. The same code encodes and decodes, so the two cannot drift apart.
//!
//! `words` holds the whole module when encoding, and fills up when decoding. `None` means a malformed stream.

mod history;
mod ids;
mod operands;
mod results;
mod shapes;
mod text;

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
    last_shape: u16,
    /// The latest result that moved the numbering on, and where that was before its last jump.
    cursors: [u32; 2],
    /// How the latest result was coded, in two bits.
    last_result: usize,
    highest_id: u32,
    last_target: u32,
    last_label: u32,
    /// By a hash of the shape's number and the position, the latest literal of the kind `Step`.
    steps: Box<[u32; 256]>,
    /// By a hash of an instruction's shape and operands, the type that it had last.
    types: Box<[u32; 512]>,
    /// For encoding: by a hash of four bytes of text, the latest places where they were.
    texts: Vec<u32>,
}

#[inline(always)]
fn zigzag(step: u32) -> u32 {
    step << 1 ^ ((step as i32) >> 31) as u32
}

#[inline(always)]
fn unzigzag(code: u32) -> u32 {
    code >> 1 ^ (code & 1).wrapping_neg()
}

impl<'a, C: Coder> Model<'a, C> {
    /// Also codes the module's header, but for its id bound. `words` has room for that header.
    pub fn new(mut coder: C, tables: &'a Tables, header: &Header, words: &'a mut [u32]) -> Self {
        const VERSION_1_0: u32 = 0x0001_0000;
        let version = coder
            .number(HEADER, (words[1] ^ VERSION_1_0).rotate_right(8))
            .rotate_left(8)
            ^ VERSION_1_0;
        let generator = coder.number(HEADER + 1, words[2] >> 16) << 16
            ^ coder.number(HEADER + 2, words[2] & 0xFFFF);
        let (schema, bound) = (
            coder.number(HEADER + 3, words[4]),
            if C::ENCODES { words[BOUND_WORD] } else { 0 },
        );
        words[..HEADER_WORDS].copy_from_slice(&[MAGIC, version, generator, bound, schema]);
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
            last_result: 0,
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
        let spare = self
            .coder
            .number(HEADER + 4, self.words[BOUND_WORD].wrapping_sub(least));
        self.words[BOUND_WORD] = least.wrapping_add(spare);
        self.coder
    }

    /// A decoder passes any description.
    #[inline(always)]
    pub fn instruction(&mut self, description: &Description) -> Option<()> {
        if self.coder.is_overrun() {
            return None;
        }
        let ((shape, site), start) = (self.shape(description), self.at);
        let leading = shape.form().min(Form::CodedType) as usize;
        if shape.form() == Form::Padding {
            self.words[start..].fill(0);
            self.at = self.words.len();
            return Some(());
        }
        self.at = Some(start + leading).filter(|&at| at <= self.words.len())?;
        let mut operands = Operands {
            start,
            site,
            ..Operands::default()
        };
        self.operands(shape, description, &mut operands)?;
        self.words[start] =
            u32::from(u16::try_from(self.at - start).ok()?) << 16 | u32::from(shape.op().0);
        if shape.form() == Form::Untyped {
            let id = self.result(shape, start + 1);
            self.ids.define_untyped(id, shape.op(), operands.ids[0]);
        } else if shape.form() > Form::Untyped {
            let ty = self.result_type(shape, &operands);
            let id = self.result(shape, start + 2);
            self.ids.define_value(id, shape.op(), ty);
        }
        Some(())
    }
}
