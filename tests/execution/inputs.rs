//! Seeded contents for everything that a pipeline reads.

use std::collections::BTreeMap;

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::reflect::{Interface, SpecConstant, Type, model, storage};
use crate::support::seeded;

pub const VERTICES: u32 = 3 * 24;
pub const TEXTURE_SIDE: u32 = 8;
pub const TEXTURE_LEVELS: u32 = 4;
const RUNTIME_ARRAY_LENGTH: u32 = 256;

/// The integers that go into buffers.
#[derive(Clone, Copy)]
pub enum Integers {
    /// For shaders that take them as counts, indices or enumerations.
    Below(u32),
    Any,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Uniform,
    Storage,
    /// RGBA floats, level after level, each with all its faces.
    Texture {
        cube: bool,
    },
}

pub struct Resource {
    pub kind: Kind,
    pub words: Vec<u32>,
}

/// Four lanes for each vertex, of which the shader may read fewer.
pub struct Attribute {
    pub location: u32,
    pub is_float: bool,
    pub words: Vec<u32>,
}

/// The data for one dispatch or draw.
#[derive(Default)]
pub struct Inputs {
    /// By set and binding.
    pub resources: BTreeMap<(u32, u32), Resource>,
    pub push_constants: Vec<u32>,
    pub attributes: Vec<Attribute>,
}

impl Inputs {
    pub fn seeded(stages: &[Interface], integers: Integers, seed: u64) -> Self {
        let mut filler = Filler {
            rng: seeded(seed),
            integers,
            is_opaque: seed.is_multiple_of(2),
        };
        let mut inputs = Self::default();
        for variable in stages.iter().flat_map(|stage| &stage.variables) {
            if variable.storage == storage::PUSH_CONSTANT {
                filler.fill(&mut inputs.push_constants, &variable.ty, 0, 0);
            }
            let Some(slot) = variable.slot else { continue };
            let kind = match (&variable.ty, variable.storage) {
                (&Type::Texture { cube }, _) => Kind::Texture { cube },
                (Type::Struct(_), storage::UNIFORM) => Kind::Uniform,
                (Type::Struct(_), storage::STORAGE_BUFFER) => Kind::Storage,
                (other, _) => panic!("the runner has no descriptor for {other:?}"),
            };
            let resource = inputs.resources.entry(slot).or_insert(Resource {
                kind,
                words: Vec::new(),
            });
            assert!(
                resource.kind == kind,
                "two kinds of descriptor share {slot:?}"
            );
            filler.fill(&mut resource.words, &variable.ty, 0, 0);
        }
        if stages[0].entry_points[0].model == model::VERTEX {
            let attributes = stages[0].located(storage::INPUT);
            inputs.attributes = attributes
                .map(|(location, input)| filler.attribute(location, &input.ty))
                .collect();
        }
        inputs
    }
}

/// A value other than the default for every specialization constant, by its `SpecId`.
pub fn specialization(stages: &[Interface], seed: u64) -> BTreeMap<u32, u32> {
    let mut rng = seeded(seed);
    let other_value = |constant: &SpecConstant| {
        let value = match constant.ty {
            Type::Bool => constant.default ^ 1,
            // Small and positive, because it may be a loop bound or a size.
            Type::Integer { bits: 32 } => std::iter::repeat_with(|| rng.random_range(1..=5))
                .find(|&value| value != constant.default)
                .unwrap(),
            Type::Float { bits: 32 } => {
                (f32::from_bits(constant.default) + rng.random_range(0.1..0.4)).to_bits()
            }
            ref other => panic!("the runner cannot specialize {other:?}"),
        };
        (constant.spec_id, value)
    };
    stages
        .iter()
        .flat_map(|stage| &stage.spec_constants)
        .map(other_value)
        .collect()
}

struct Filler {
    rng: ChaCha8Rng,
    integers: Integers,
    /// Whether the fourth lane of every colour is 1. Otherwise an alpha test may discard a whole image.
    is_opaque: bool,
}

impl Filler {
    fn integer(&mut self) -> u32 {
        match (self.integers, self.rng.random_range(0..4)) {
            (Integers::Below(limit), _) => self.rng.random_range(0..limit),
            (Integers::Any, 0) => self.rng.random_range(0..8),
            (Integers::Any, 1) => *[0, 1, 0x7fff_ffff, 0x8000_0000, u32::MAX]
                .choose(&mut self.rng)
                .unwrap(),
            (Integers::Any, _) => self.rng.random(),
        }
    }

    /// Within the range of colours, roughnesses and the like.
    fn fraction(&mut self) -> u32 {
        self.rng.random_range(0.1f32..1.0).to_bits()
    }

    fn colour_lane(&mut self, index: u32) -> u32 {
        if self.is_opaque && index % 4 == 3 {
            1f32.to_bits()
        } else {
            self.fraction()
        }
    }

    /// Padding gets noise, so that a read at the wrong offset shows.
    fn put(&mut self, words: &mut Vec<u32>, offset: u32, word: u32) {
        let index = offset as usize / 4;
        words.resize_with(words.len().max(index + 1), || self.rng.random());
        words[index] = word;
    }

    fn fill(&mut self, words: &mut Vec<u32>, ty: &Type, offset: u32, matrix_stride: u32) {
        match *ty {
            Type::Integer { bits: 32 } | Type::Float { bits: 32 } => {
                let word = if matches!(ty, Type::Float { .. }) {
                    self.fraction()
                } else {
                    self.integer()
                };
                self.put(words, offset, word);
            }
            Type::Vector { ref lane, lanes: 4 } if **lane == (Type::Float { bits: 32 }) => {
                for i in 0..4 {
                    let word = self.colour_lane(i);
                    self.put(words, offset + 4 * i, word);
                }
            }
            Type::Vector { ref lane, lanes } => {
                (0..lanes).for_each(|i| self.fill(words, lane, offset + 4 * i, 0))
            }
            // Near the identity, which keeps geometry on the screen.
            Type::Matrix { columns, rows } => {
                for (column, row) in
                    (0..columns).flat_map(|column| (0..rows).map(move |row| (column, row)))
                {
                    let value = f32::from(column == row) + self.rng.random_range(-0.1..0.1);
                    self.put(
                        words,
                        offset + column * matrix_stride + 4 * row,
                        value.to_bits(),
                    );
                }
            }
            Type::Array {
                ref element,
                length,
                stride,
            } => {
                for i in 0..length.unwrap_or(RUNTIME_ARRAY_LENGTH) {
                    self.fill(words, element, offset + i * stride, matrix_stride);
                }
            }
            Type::Struct(ref members) => {
                members.iter().for_each(|member| {
                    self.fill(
                        words,
                        &member.ty,
                        offset + member.offset,
                        member.matrix_stride,
                    )
                });
            }
            Type::Texture { cube } => {
                let texels: u32 = (0..TEXTURE_LEVELS)
                    .map(|level| (TEXTURE_SIDE >> level).pow(2))
                    .sum();
                *words = (0..4 * texels * if cube { 6 } else { 1 })
                    .map(|i| self.colour_lane(i))
                    .collect();
            }
            ref other => panic!("the runner cannot fill {other:?}"),
        }
    }

    fn attribute(&mut self, location: u32, ty: &Type) -> Attribute {
        let (lane, lanes) = ty.lanes();
        let is_float = matches!(lane, Type::Float { .. });
        let word = |i| match (is_float, lanes) {
            (false, _) => self.rng.random_range(0..16),
            // Colours and skinning weights. Negative weights would put vertices behind the eye.
            (true, 4) => self.colour_lane(i),
            (true, _) => self.rng.random_range(-1.5f32..1.5).to_bits(),
        };
        Attribute {
            location,
            is_float,
            words: (0..4 * VERTICES).map(word).collect(),
        }
    }
}
