//! The numbering in which like code gets like ids across modules.
//!
//! The commonest declarations have fixed numbers, and the others a hash of their content. Code is
//! cut into short runs at places that the code itself decides. A run's first number is a hash of
//! its first instructions and the rest count upward, so an edit disturbs one run, and neighbours
//! share their high byte. Runs that start alike queue up behind the same number.
//!
//! Every constant here was tuned for size under `tools/bench/run filter`. The hashes are shallow on
//! purpose: whatever they take in is one more thing whose change renumbers.

mod fixed;
mod pool;

use std::hint::select_unpredictable;
use std::ops::Range;

use super::Digests;
use crate::hash::{Digest, Map};
use crate::options::StableIds;
use crate::spirv::{Id, IdMap, Module, Numbering, Op};
use fixed::fixed_number;
use pool::Pool;

const GLOBAL_NUMBERS: Range<u32> = fixed::END..8072;
const CODE_NUMBERS: Range<u32> = GLOBAL_NUMBERS.end..60_000;
const RUN_ALIGNMENT: u32 = 4;
/// Less code than this is one run. Small modules resemble each other by chance, which a common
/// start makes likelier.
const SMALL_MODULE_INSTRUCTIONS: usize = 128;

/// Stands for the lack of a number, since no id may have this one.
const NO_NUMBER: u32 = 0;

pub fn stable_numbering(module: &Module, digests: &Digests, scope: StableIds) -> Numbering {
    let mut globals = Vec::with_capacity(module.sections.declarations.len() + 8);
    globals.extend(
        module
            .sections
            .globals()
            .filter(|&id| module.has_result(id)),
    );

    let mut numberer = Numberer {
        module,
        numbers: IdMap::new(module.id_count()),
        seeds: seeds(module, digests, &globals),
        pool: Pool::new(),
    };
    if scope.names {
        numberer.number_named_ids();
    }
    if scope.declarations {
        numberer.number_globals(&globals);
    }
    if scope.functions {
        numberer.number_code();
    }
    numberer.number_the_rest(scope);

    Numbering {
        bound: numberer.pool.bound(),
        numbers: numberer.numbers,
    }
}

/// A hash of each global, blind to the parts that differ most between permutations.
fn seeds(module: &Module, digests: &Digests, globals: &[Id]) -> IdMap<u64> {
    let mut seeds: IdMap<u64> = IdMap::new(module.global_id_count());
    for &id in globals {
        let inst = module.get(id);
        let decorations = digests.of_decorations(id);
        let opcode = Digest::of(inst.op.0);
        let digest = match inst.op {
            Op::Variable if decorations != 0 => {
                opcode.with(inst.storage_class().0).with(decorations)
            }
            Op::TypeStruct | Op::TypeArray => opcode.with(seeds[inst.element_type()]),
            _ => opcode
                .with(seeds[inst.result_type()])
                .with_all(inst.operands_with(0, |used| seeds[used]))
                .with(decorations),
        };
        seeds[id] = digest.finish();
    }
    seeds
}

/// Scales a hash's high half to a number in `range`.
fn within(range: Range<u32>, hash: u64) -> u32 {
    let length = u64::from(range.end - range.start);
    let offset = ((hash >> 32) * length) >> 32;
    range.start + offset as u32
}

struct Numberer<'a> {
    module: &'a Module,
    numbers: IdMap<u32>,
    seeds: IdMap<u64>,
    pool: Pool,
}

impl Numberer<'_> {
    /// Numbers `id`, unless it has a number. Returns the preferred number for the next id.
    #[inline(always)]
    fn number_near(&mut self, id: Id, preferred: u32) -> u32 {
        let number = &mut self.numbers[id];
        if *number != NO_NUMBER {
            return preferred;
        }
        *number = self.pool.take_near(preferred);
        *number + 1
    }

    fn number_named_ids(&mut self) {
        let module = self.module;
        let mut counts_by_name: Map<u64, u32> = Map::default();
        for (_, name) in module.with_op(&module.sections.debug, Op::Name) {
            let text = Digest::of(0u32).with_all(name.operands_with(1, |_| 0));
            let earlier_count = counts_by_name.entry(text.clone().finish()).or_default();
            let hash = text.with(*earlier_count).finish();
            *earlier_count += 1;
            self.number_near(name.target(), within(CODE_NUMBERS, hash));
        }
    }

    fn number_globals(&mut self, globals: &[Id]) {
        for &id in globals {
            let preferred = fixed_number(self.module, id)
                .unwrap_or_else(|| within(GLOBAL_NUMBERS, self.seeds[id]));
            self.number_near(id, preferred);
        }
    }

    #[inline(never)]
    fn number_code(&mut self) {
        let functions = &self.module.sections.functions;
        let code_size: usize = functions.iter().map(|function| function.body.len()).sum();

        let mut next = CODE_NUMBERS.start;
        let mut run_starts = Vec::with_capacity(code_size);
        for (index, function) in functions.iter().enumerate() {
            run_starts.clear();
            run_starts.resize(function.body.len(), NO_NUMBER);
            if code_size >= SMALL_MODULE_INSTRUCTIONS {
                self.cut_into_runs(index, &function.body, &mut run_starts);
            }
            next = self.number_body(&function.body, &run_starts, next);
        }
    }

    /// Counts upward from `next`, and from each run's start. Returns the number to go on with.
    #[inline]
    fn number_body(&mut self, body: &[Id], run_starts: &[u32], mut next: u32) -> u32 {
        let module = self.module;
        let mut last_local = 0;
        // Unlike `next`, this ignores a run that has numbered nothing.
        let mut after_last_result = next;
        for (position, (&id, &run_start)) in body.iter().zip(run_starts).enumerate() {
            let inst = module.get(id);
            if inst.op == Op::Variable {
                last_local = position;
                continue;
            }
            next = select_unpredictable(run_start == NO_NUMBER, next, run_start);

            // A local is numbered where it is first used, since its declaration says little about
            // it.
            let pointer = inst.pointer();
            if self.numbers[pointer] == NO_NUMBER && module.op(pointer) == Op::Variable {
                next = self.number_near(pointer, next);
                after_last_result = next;
            }
            if inst.has_result() {
                next = self.number_near(id, next);
                after_last_result = next;
            }
        }

        // The locals that are never used as a pointer follow the code.
        for (local, _) in module.with_op(&body[..=last_local], Op::Variable) {
            after_last_result = self.number_near(local, after_last_result);
        }
        after_last_result
    }

    /// Gives each instruction that begins a run the number at which that starts.
    #[inline(never)]
    fn cut_into_runs(&self, function_index: usize, body: &[Id], run_starts: &mut [u32]) {
        let is_first = function_index == 0;
        // A helper's result type tells its runs from like ones elsewhere.
        let salt = if is_first {
            0
        } else {
            self.seeds[self.module.type_of(body[0])]
        };
        // The first function starts where all code does, so its `OpFunction` begins no run.
        let skipped = usize::from(is_first);

        let mut ahead = Lookahead::default();
        for (&id, run_start) in body.iter().zip(run_starts).skip(skipped).rev() {
            let inst = self.module.get(id);
            if inst.op == Op::Variable {
                continue;
            }
            ahead.prepend(self.seeds[inst.result_type()] ^ u64::from(inst.op.0));

            // Cuts are as good as random, so nothing here may branch on them.
            let opens_block = matches!(inst.op, Op::Label | Op::Function);
            let is_cut = opens_block | ahead.is_cut();
            *run_start = select_unpredictable(is_cut, ahead.run_start(salt), NO_NUMBER);
        }
    }

    /// Gives the lowest free numbers to all the results that still have none.
    fn number_the_rest(&mut self, scope: StableIds) {
        let module = self.module;
        for list in module.sections.lists() {
            let is_body = list
                .first()
                .is_some_and(|&id| module.op(id) == Op::Function);
            if is_body && scope.functions {
                continue;
            }
            for &id in list {
                if self.numbers[id] == NO_NUMBER && module.has_result(id) {
                    self.numbers[id] = self.pool.take_lowest();
                }
            }
        }
    }
}

/// A hash for each of the next four instructions, the nearest in the highest bits.
#[derive(Clone, Copy, Default)]
struct Lookahead(u64);

impl Lookahead {
    const BITS_EACH: u32 = 16;
    /// The multiplier of Fibonacci hashing, which mixes every bit into the highest ones.
    const MIX: u64 = 0x9E37_79B9_7F4A_7C15;

    #[inline]
    fn prepend(&mut self, hash: u64) {
        self.0 = (self.0 >> Self::BITS_EACH) | (hash << (u64::BITS - Self::BITS_EACH));
    }

    /// A coin toss that the nearest three instructions decide.
    #[inline]
    fn is_cut(self) -> bool {
        let nearest_three = self.0 >> Self::BITS_EACH;
        let highest_bit = nearest_three.wrapping_mul(Self::MIX) >> (u64::BITS - 1);
        highest_bit == 0
    }

    /// The first number of a run that begins with these instructions.
    #[inline]
    fn run_start(self, salt: u64) -> u32 {
        let hash = (self.0.rotate_left(32) ^ salt).wrapping_mul(Self::MIX);
        within(CODE_NUMBERS, hash) / RUN_ALIGNMENT * RUN_ALIGNMENT
    }
}
