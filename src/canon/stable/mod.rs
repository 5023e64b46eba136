//! The numbering in which like code gets like ids across modules.
//!
//! The commonest declarations have fixed numbers, and the others a hash of their content. Code is cut into short runs
//! at places that the code itself decides. A run's first number is a hash of its first instructions and the rest count
//! upward, so an edit disturbs one run, and neighbours share their high byte. Runs that start alike queue up behind
//! the same number.
//!
//! Every constant here was tuned for size under `tools/bench/run filter`. The hashes are shallow on purpose: whatever
//! they take in is one more thing whose change renumbers.

mod pool;

use std::hint::select_unpredictable;
use std::ops::Range;

use super::Digests;
use crate::hash::{Digest, Map};
use crate::options::StableIds;
use crate::spirv::{Id, IdMap, Module, Numbering, Op, StorageClass};
use pool::Pool;

const GLOBAL_NUMBERS: Range<u32> = 72..8072;
const CODE_NUMBERS: Range<u32> = GLOBAL_NUMBERS.end..60_000;
const RUN_ALIGNMENT: u32 = 4;
/// Less code than this is one run. Small modules resemble each other by chance, which a common start makes likelier.
const SMALL_MODULE_INSTRUCTIONS: usize = 128;

pub fn stable_numbering(module: &Module, digests: &Digests, scope: StableIds) -> Numbering {
    let (numbers, seeds) = (
        IdMap::new(module.id_count()),
        IdMap::new(module.global_id_count()),
    );
    let mut numberer = Numberer {
        module,
        numbers,
        seeds,
        pool: Pool::new(),
    };
    let mut globals = Vec::with_capacity(module.sections.declarations.len() + 8);
    module
        .sections
        .globals()
        .filter(|&id| module.has_result(id))
        .for_each(|id| globals.push(id));
    numberer.seed_globals(&globals, digests);
    if scope.names {
        numberer.number_named_ids();
    }
    if scope.declarations {
        numberer.number_globals(&globals);
    }
    if scope.functions {
        numberer.number_code();
    }
    let Numberer {
        mut numbers,
        ref mut pool,
        ..
    } = numberer;
    let is_complete = |list: &&Vec<Id>| {
        scope.functions
            && list
                .first()
                .is_some_and(|&id| module.op(id) == Op::Function)
    };
    for list in module.sections.lists().filter(|list| !is_complete(list)) {
        for &id in list {
            if numbers[id] == 0 && module.has_result(id) {
                numbers[id] = pool.take_lowest();
            }
        }
    }
    Numbering {
        numbers,
        bound: pool.bound(),
    }
}

fn within(range: Range<u32>, hash: u64) -> u32 {
    range.start + (((hash >> 32) * u64::from(range.end - range.start)) >> 32) as u32
}

struct Numberer<'a> {
    module: &'a Module,
    numbers: IdMap<u32>,
    /// A hash of each global, blind to the parts that differ most between permutations.
    seeds: IdMap<u64>,
    pool: Pool,
}

impl Numberer<'_> {
    /// Returns the preferred number for the next id.
    #[inline(always)]
    fn number_near(&mut self, id: Id, preferred: u32) -> u32 {
        let number = &mut self.numbers[id];
        if *number != 0 {
            return preferred;
        }
        *number = self.pool.take_near(preferred);
        *number + 1
    }

    fn seed_globals(&mut self, globals: &[Id], digests: &Digests) {
        for &id in globals {
            let (inst, decorations) = (self.module.get(id), digests.of_decorations(id));
            let digest = Digest::of(inst.op.0);
            let digest = match inst.op {
                Op::Variable if decorations != 0 => {
                    digest.with(inst.storage_class().0).with(decorations)
                }
                Op::TypeStruct | Op::TypeArray => digest.with(self.seeds[inst.element_type()]),
                _ => {
                    let operands = inst.operands_with(0, |used| self.seeds[used]);
                    digest
                        .with(self.seeds[inst.result_type()])
                        .with_all(operands)
                        .with(decorations)
                }
            };
            self.seeds[id] = digest.finish();
        }
    }

    fn number_named_ids(&mut self) {
        let mut namesakes: Map<u64, u32> = Map::default();
        for (_, name) in self.module.with_op(&self.module.sections.debug, Op::Name) {
            let digest = Digest::of(0u32).with_all(name.operands_with(1, |_| 0));
            let earlier = namesakes.entry(digest.clone().finish()).or_default();
            self.number_near(
                name.target(),
                within(CODE_NUMBERS, digest.with(*earlier).finish()),
            );
            *earlier += 1;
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
        let module = self.module;
        let size: usize = module
            .sections
            .functions
            .iter()
            .map(|function| function.body.len())
            .sum();
        let (mut next, mut run_starts) = (CODE_NUMBERS.start, Vec::with_capacity(size));
        for (index, function) in module.sections.functions.iter().enumerate() {
            run_starts.clear();
            run_starts.resize(function.body.len(), 0);
            if size >= SMALL_MODULE_INSTRUCTIONS {
                self.cut_into_runs(&function.body, index > 0, &mut run_starts);
            }
            let (mut last_local, mut after_last) = (0, next);
            for (at, (&id, &run_start)) in function.body.iter().zip(&run_starts).enumerate() {
                let inst = module.get(id);
                if inst.op == Op::Variable {
                    last_local = at;
                    continue;
                }
                next = select_unpredictable(run_start == 0, next, run_start);
                // A local is numbered where it is first used, since its declaration says little about it.
                if self.numbers[inst.pointer()] == 0 && module.op(inst.pointer()) == Op::Variable {
                    next = self.number_near(inst.pointer(), next);
                    after_last = next;
                }
                if inst.has_result() {
                    next = self.number_near(id, next);
                    after_last = next;
                }
            }
            let locals = module.with_op(&function.body[..=last_local], Op::Variable);
            next = locals.fold(after_last, |next, (left_over, _)| {
                self.number_near(left_over, next)
            });
        }
    }

    /// Gives each instruction that begins a run the number at which that starts.
    #[inline(never)]
    fn cut_into_runs(&self, body: &[Id], is_helper: bool, run_starts: &mut [u32]) {
        const MIX: u64 = 0x9E37_79B9_7F4A_7C15;
        // A helper's result type tells its runs from like ones elsewhere.
        let salt = if is_helper {
            self.seeds[self.module.type_of(body[0])]
        } else {
            0
        };
        // Sixteen bits for each of the next four instructions, the nearest on top.
        let mut ahead = 0u64;
        // The first function starts where all code does.
        for (&id, run_start) in body.iter().zip(run_starts).skip((!is_helper).into()).rev() {
            let inst = self.module.get(id);
            if inst.op != Op::Variable {
                ahead = ahead >> 16 | (self.seeds[inst.result_type()] ^ u64::from(inst.op.0)) << 48;
                let is_cut = matches!(inst.op, Op::Label | Op::Function)
                    | ((ahead >> 16).wrapping_mul(MIX) >> 63 == 0);
                let start = within(
                    CODE_NUMBERS,
                    (ahead.rotate_left(32) ^ salt).wrapping_mul(MIX),
                );
                *run_start = select_unpredictable(is_cut, start / RUN_ALIGNMENT * RUN_ALIGNMENT, 0);
            }
        }
    }
}

/// Numbers below `GLOBAL_NUMBERS` for what nearly every shader declares.
fn fixed_number(module: &Module, id: Id) -> Option<u32> {
    let scalar = |ty: Id| match (module.op(ty), module.get(ty).operands()) {
        (Op::TypeInt, &[32, signed @ (0 | 1)]) => Some(signed),
        (Op::TypeFloat, [32]) => Some(2),
        (Op::TypeBool, _) => Some(3),
        _ => None,
    };
    let scalar_or_vector = |ty: Id| match (module.op(ty), module.get(ty).component_count()) {
        (Op::TypeVector, lanes @ 2..=4) => {
            Some(scalar(module.get(ty).element_type())? * 4 + lanes - 1)
        }
        _ => Some(scalar(ty)? * 4),
    };
    let inst = module.get(id);
    match (inst.op, inst.operands()) {
        (Op::ExtInstImport, _) => Some(1),
        (Op::TypeVoid, _) => Some(2),
        (Op::TypeFunction, [_]) if inst.uses().all(|result| module.op(result) == Op::TypeVoid) => {
            Some(3)
        }
        (Op::TypePointer, _) if inst.storage_class() == StorageClass::Function => {
            Some(24 + scalar_or_vector(inst.pointee())?)
        }
        (Op::Constant, &[value @ 0..16]) => {
            Some(40 + 16 * scalar(inst.result_type()).filter(|&kind| kind < 2)? + value)
        }
        _ => Some(8 + scalar_or_vector(id)?),
    }
}
