//! Makes the built-in tables from corpora of shaders. They hold counts, and no piece of any shader.
//!
//! Each step codes all the modules with the tables so far, and counts what the next part of the tables needs: first the
//! shapes, then each context's followers, and last the symbols.

mod counts;

use std::hash::Hash;

use super::Input;
use super::ans::PRECISION;
use super::coder::ESCAPE;
use super::contexts::{DISTRIBUTIONS, FOLLOWERS, OWN_SITES};
use super::shape::{Form, Kind, Shape};
use super::tables::{BUILT_IN_SHAPES, Tables};
use crate::hash::Map;
use counts::{Counter, Counts};

/// The least share of a distribution that a symbol gets, in 2^15ths.
const LEAST_SHARE: f64 = 24.0;

/// Modules of one origin. Each corpus has the same say, whatever its size.
pub struct Corpus(Vec<Input>);

impl std::fmt::Debug for Corpus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Corpus")
            .field("modules", &self.0.len())
            .finish_non_exhaustive()
    }
}

impl Corpus {
    /// Takes the contents of `.spv` files.
    pub fn new(files: &[Vec<u8>]) -> crate::Result<Self> {
        files
            .iter()
            .map(|file| Input::new(file))
            .collect::<crate::Result<_>>()
            .map(Self)
    }

    /// The size of all its modules as `.spvz` files, had the format these tables.
    pub fn size_with(&mut self, tables: &[u8]) -> usize {
        let tables = Tables::read(tables);
        self.0
            .iter_mut()
            .map(|input| input.encode(&tables).len())
            .sum()
    }
}

/// The tables, in the layout of `tables-v1.bin`. With no corpus they know nothing: no shape, and every symbol alike.
pub fn train(corpora: &mut [&mut Corpus]) -> Vec<u8> {
    let nothing = Counts::default();
    let shapes = commonest(&count(corpora, &write(&[], &nothing, &nothing)).shapes);
    let followers = count(corpora, &write(&shapes, &nothing, &nothing));
    let symbols = count(corpora, &write(&shapes, &followers, &nothing));
    write(&shapes, &followers, &symbols)
}

/// The same tables, as `c/spvz.c` declares them.
pub fn to_c(tables: &[u8]) -> String {
    let numbers: Vec<u16> = tables
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| u16::from_le_bytes(bytes))
        .collect();
    let list = |numbers: &[u16], per_row: usize| {
        let row = |row: &[u16]| {
            row.iter()
                .map(|number| format!("{number},"))
                .collect::<String>()
        };
        format!(
            "{{\n{}\n}}",
            numbers
                .chunks(per_row)
                .map(row)
                .collect::<Vec<_>>()
                .join("\n")
        )
    };
    let (shapes, rest) = numbers.split_at(5 * BUILT_IN_SHAPES);
    let (starts, rest) = rest.split_at(16 * DISTRIBUTIONS);
    let (followers, flags) = rest.split_at(16 * FOLLOWERS);
    let (shapes, statistics) = (
        list(shapes, 20),
        [starts, followers, flags]
            .map(|part| list(part, 16))
            .join(", "),
    );
    format!(
        "static const uint16_t SHAPES[5 * BUILT_IN_SHAPES] = {shapes};\n\
         static const spvz_statistics STATISTICS = {{{statistics}}};\n"
    )
}

fn count(corpora: &mut [&mut Corpus], tables: &[u8]) -> Counts {
    let (tables, mut counts) = (Tables::read(tables), Counts::default());
    for corpus in corpora {
        let share = 1.0
            / corpus
                .0
                .iter()
                .map(|input| input.words.len())
                .sum::<usize>() as f64;
        for input in &mut corpus.0 {
            input.code(Counter::new(&tables, &mut counts, share), &tables);
        }
    }
    counts
}

/// The keys from the highest count down.
fn commonest<K: Copy + Ord + Hash>(counts: &Map<K, f64>) -> Vec<K> {
    let mut keys: Vec<K> = counts.keys().copied().collect();
    keys.sort_by(|a, b| counts[b].total_cmp(&counts[a]).then(a.cmp(b)));
    keys
}

/// How many contexts a shape's operands and result type take.
fn contexts_of(shape: Shape) -> usize {
    let kinds = (0..u32::BITS)
        .step_by(Kind::BITS as usize)
        .map(|shift| Kind::from_code(shape.kinds() >> shift));
    kinds.map(Kind::contexts).sum::<usize>()
        + if shape.form() == Form::CodedType {
            2
        } else {
            0
        }
}

/// The inverse of `Tables::read`.
fn write(shapes: &[Shape], followers: &Counts, symbols: &Counts) -> Vec<u8> {
    let (mut numbers, mut site) = (Vec::new(), OWN_SITES);
    for &shape in shapes
        .iter()
        .chain(&[Shape::PADDING; BUILT_IN_SHAPES])
        .take(BUILT_IN_SHAPES)
    {
        let (own, fits) = (site as u16, site + contexts_of(shape) <= DISTRIBUTIONS);
        site += if fits { contexts_of(shape) } else { 0 };
        numbers.extend(
            [0, 16, 32, 48]
                .map(|shift| (shape.0 >> shift) as u16)
                .into_iter()
                .chain([own * u16::from(fits)]),
        );
    }
    numbers.extend(symbols.symbols.iter().flat_map(starts));
    for counts in &followers.followers {
        numbers.extend(
            commonest(counts)
                .into_iter()
                .chain([0; 16])
                .take(ESCAPE as usize)
                .chain([0]),
        );
    }
    numbers.extend(
        symbols
            .flags
            .iter()
            .map(|&[clear, set]| starts(&[set, clear])[1]),
    );
    numbers.into_iter().flat_map(u16::to_le_bytes).collect()
}

/// Where each symbol's interval starts. A context that was seldom seen stays close to even.
fn starts<const N: usize>(counts: &[f64; N]) -> [u16; N] {
    const CAUTION: f64 = 1e-6;
    let (total, mut before) = (counts.iter().sum::<f64>() + CAUTION * N as f64, 0.0);
    let room = f64::from(1 << PRECISION) - LEAST_SHARE * N as f64;
    counts.map(|count| {
        let start = before;
        before += LEAST_SHARE + room * (count + CAUTION) / total;
        start as u16
    })
}
