//! Makes the built-in tables from corpora of shaders. They hold counts, and no piece of any shader.
//!
//! Each step codes all the modules with the tables so far, and counts what the next part of the
//! tables needs: first the shapes, then each context's followers, and last the symbols.

mod counts;

use std::hash::Hash;

use super::Input;
use super::ans::PRECISION;
use super::contexts::{DISTRIBUTIONS, FOLLOWERS, OWN_SITES};
use super::shape::{Form, Kind, Shape};
use super::tables::{BUILT_IN_SHAPES, FOLLOWER_COUNT, NO_SITE, Tables};
use crate::hash::Map;
use counts::{Counter, Counts};

/// The least share of a distribution that a symbol gets, in 2^15ths.
const LEAST_SHARE: f64 = 24.0;
/// What every symbol counts for before it is seen, so that a rare context stays close to even.
const PRIOR_COUNT: f64 = 1e-6;

/// Modules of one origin. Each corpus has the same say, whatever its size.
pub struct Corpus {
    modules: Vec<Input>,
}

impl std::fmt::Debug for Corpus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Corpus")
            .field("modules", &self.modules.len())
            .finish_non_exhaustive()
    }
}

impl Corpus {
    /// Takes the contents of `.spv` files.
    pub fn new(files: &[Vec<u8>]) -> crate::Result<Self> {
        let modules = files
            .iter()
            .map(|file| Input::new(file))
            .collect::<crate::Result<_>>()?;
        Ok(Self { modules })
    }

    /// The size of all its modules as `.spvz` files, had the format these tables.
    pub fn size_with(&mut self, tables: &[u8]) -> usize {
        let tables = Tables::read(tables);
        self.modules
            .iter_mut()
            .map(|input| input.encode(&tables).len())
            .sum()
    }
}

/// The tables, in the layout of `tables-v1.bin`. With no corpus they know nothing: no shape, and
/// every symbol alike.
pub fn train(corpora: &mut [&mut Corpus]) -> Vec<u8> {
    let nothing = Counts::default();
    let shape_counts = count(corpora, &write(&[], &nothing, &nothing));
    let shapes = commonest(&shape_counts.shapes);
    let follower_counts = count(corpora, &write(&shapes, &nothing, &nothing));
    let symbol_counts = count(corpora, &write(&shapes, &follower_counts, &nothing));
    write(&shapes, &follower_counts, &symbol_counts)
}

/// The same tables, as `c/spvz.c` declares them.
pub fn to_c(tables: &[u8]) -> String {
    let (pairs, _) = tables.as_chunks();
    let numbers: Vec<u16> = pairs
        .iter()
        .map(|&bytes| u16::from_le_bytes(bytes))
        .collect();
    let (shapes, rest) = numbers.split_at(5 * BUILT_IN_SHAPES);
    let (starts, rest) = rest.split_at(16 * DISTRIBUTIONS);
    let (followers, flags) = rest.split_at(16 * FOLLOWERS);

    let shapes = c_initializer(shapes, 20);
    let starts = c_initializer(starts, 16);
    let followers = c_initializer(followers, 16);
    let flags = c_initializer(flags, 16);
    format!(
        "static const uint16_t SHAPES[5 * BUILT_IN_SHAPES] = {shapes};\n\
         static const spvz_statistics STATISTICS = {{{starts}, {followers}, {flags}}};\n"
    )
}

fn c_initializer(numbers: &[u16], per_row: usize) -> String {
    let rows: Vec<String> = numbers
        .chunks(per_row)
        .map(|row| row.iter().map(|number| format!("{number},")).collect())
        .collect();
    format!("{{\n{}\n}}", rows.join("\n"))
}

/// Codes all the modules with these tables.
fn count(corpora: &mut [&mut Corpus], tables: &[u8]) -> Counts {
    let tables = Tables::read(tables);
    let mut counts = Counts::default();
    for corpus in corpora {
        let word_count: usize = corpus
            .modules
            .iter()
            .map(|input| input.header.word_count)
            .sum();
        let share = 1.0 / word_count as f64;
        for input in &mut corpus.modules {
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
    let operand_contexts: usize = kinds.map(Kind::contexts).sum();
    let type_contexts = if shape.form() == Form::CodedType {
        2
    } else {
        0
    };
    operand_contexts + type_contexts
}

/// The inverse of `Tables::read`.
fn write(shapes: &[Shape], follower_counts: &Counts, symbol_counts: &Counts) -> Vec<u8> {
    let mut numbers = Vec::new();
    write_shapes(shapes, &mut numbers);
    for counts in &symbol_counts.symbols {
        numbers.extend(starts(counts));
    }
    for counts in &follower_counts.followers {
        let mut followers = commonest(counts);
        followers.resize(FOLLOWER_COUNT, 0);
        numbers.extend(followers);
        // No newcomer has come yet.
        numbers.push(0);
    }
    for &[clear, set] in &symbol_counts.flags {
        let [_, chance] = starts(&[set, clear]);
        numbers.push(chance);
    }
    numbers.into_iter().flat_map(u16::to_le_bytes).collect()
}

/// Shapes get contexts of their own in order, as far as those last.
fn write_shapes(shapes: &[Shape], numbers: &mut Vec<u16>) {
    let mut next_site = OWN_SITES;
    for number in 0..BUILT_IN_SHAPES {
        let shape = shapes.get(number).copied().unwrap_or(Shape::PADDING);
        for shift in [0, 16, 32, 48] {
            numbers.push((shape.0 >> shift) as u16);
        }

        let end = next_site + contexts_of(shape);
        if end <= DISTRIBUTIONS {
            numbers.push(next_site as u16);
            next_site = end;
        } else {
            numbers.push(NO_SITE as u16);
        }
    }
}

/// Where each symbol's interval starts.
fn starts<const N: usize>(counts: &[f64; N]) -> [u16; N] {
    let total = counts.iter().sum::<f64>() + PRIOR_COUNT * N as f64;
    let room = f64::from(1 << PRECISION) - LEAST_SHARE * N as f64;
    let mut starts = [0; N];
    let mut position = 0.0;
    for (start, count) in starts.iter_mut().zip(counts) {
        *start = position as u16;
        position += LEAST_SHARE + room * (count + PRIOR_COUNT) / total;
    }
    starts
}
