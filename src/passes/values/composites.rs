//! Folds extracts, and puts composites together again in the way that takes the fewest words.

use super::Folder;
use super::parts::{Dissection, Part, UNDEFINED_LANE};
use crate::spirv::{Id, Module, Op};

/// How many instructions an extract looks through. One that needs more stays as it is, so the work stays linear.
const MAX_LOOK_BACK: usize = 256;
pub const EXTRACT_WORDS: isize = 5;
const NULL_WORDS: isize = 3;

/// A way to make a composite.
pub enum Recipe {
    Existing(Id),
    Constant(Vec<u32>),
    Shuffle(Vec<u32>),
    /// A part without a value is extracted from its source, unless it can be null.
    Construct(Vec<Part>),
    /// The instruction `model`, on vectors. Each operand comes with the type of its lanes.
    Lanewise {
        model: Id,
        op: Op,
        operands: Vec<(Recipe, Id)>,
    },
}

/// A recipe, and its words less those of the extracts and scalar instructions that it makes needless.
pub type Priced = (Recipe, isize);

fn is_blank(module: &Module, value: Id) -> bool {
    matches!(module.op(value), Op::Undef | Op::ConstantNull)
}

impl Folder<'_, '_> {
    pub(super) fn fold_extract(&mut self, id: Id) {
        let (module, inst) = (&*self.cx.module, self.cx.module.get(id));
        let (mut source, mut path) = (inst.id(0), inst.operands()[1..].to_vec());
        for steps in 0.. {
            match self.look_through(source, &mut path, source == inst.id(0)) {
                Some(_) if steps == MAX_LOOK_BACK => return,
                Some(inner) => source = inner,
                None => break,
            }
        }
        let ty = inst.result_type();
        if path.is_empty() && module.type_of(source) == ty {
            self.forward(id, source);
        } else if is_blank(module, source) && self.cx.types.is_nullable(ty) {
            let constant = self.cx.constants.null(self.cx.module, ty);
            self.forward(id, constant);
        } else if source != inst.id(0) && !path.is_empty() {
            self.rewrite(id, Op::CompositeExtract, &[&[source.word()], &path[..]].concat());
        }
    }

    /// An operand of `source` that holds what lies at `path`, which is changed to suit.
    fn look_through(&self, source: Id, path: &mut Vec<u32>, is_direct: bool) -> Option<Id> {
        let (module, inst) = (&*self.cx.module, self.cx.module.get(source));
        let first = *path.first().filter(|_| self.cx.decorations.allow_replacing(source))?;
        let lanes = |value: Id| module.member_count(module.type_of(value));
        match inst.op {
            Op::CompositeInsert => {
                let written = &inst.operands()[2..];
                if path.iter().zip(written).any(|(read, written)| read != written) {
                    return Some(inst.id(1));
                }
                (written.len() <= path.len()).then(|| path.drain(..written.len())).map(|_| inst.id(0))
            }
            Op::CompositeConstruct if module.op(inst.result_type()) == Op::TypeVector => {
                let mut lane = first;
                for operand in inst.ids_from(0) {
                    let count = if module.is_scalar_type(module.type_of(operand)) { 1 } else { lanes(operand)? };
                    match lane.checked_sub(count) {
                        Some(rest) => lane = rest,
                        None => {
                            *path = Vec::from_iter(lanes(operand).map(|_| lane));
                            return Some(operand);
                        }
                    }
                }
                None
            }
            Op::CompositeConstruct | Op::ConstantComposite if lanes(source) == Some(inst.operands().len() as u32) => {
                inst.id(first as usize).some().inspect(|_| _ = path.remove(0))
            }
            Op::VectorShuffle => {
                let (lane, split) =
                    (*inst.operands().get(2 + first as usize).filter(|&&lane| lane != u32::MAX)?, lanes(inst.id(0))?);
                path[0] = if lane < split { lane } else { lane - split };
                Some(inst.id((lane >= split).into()))
            }
            // The path grows, so this pays only if the other extract goes.
            Op::CompositeExtract if is_direct && self.cx.uses.of(source) == 1 && self.is_in_this_block(source) => {
                let is_whole =
                    self.cx.types.is_computable(module.type_of(inst.id(0))) && path.len() + inst.operands().len() < 200;
                is_whole.then(|| path.splice(..0, inst.operands()[1..].iter().copied())).map(|_| inst.id(0))
            }
            _ => None,
        }
    }

    pub(super) fn is_in_this_block(&self, value: Id) -> bool {
        self.tables.homes[value].is_some_and(|home| home.block == self.here.block)
    }

    pub(super) fn fold_dynamic_lane(&mut self, id: Id) -> Option<()> {
        let (module, inst) = (&*self.cx.module, self.cx.module.get(id));
        let (vector, index) = (inst.id(0), inst.ids_from(0).last()?);
        let lane = module.constant_index(module.type_of(vector), index)?;
        if inst.op == Op::VectorExtractDynamic {
            self.rewrite(id, Op::CompositeExtract, &[vector.word(), lane]);
            self.fold_extract(id);
        } else {
            self.rewrite(id, Op::CompositeInsert, &[inst.id(1).word(), vector.word(), lane]);
        }
        Some(())
    }

    pub(super) fn rebuild(&mut self, id: Id) -> Option<()> {
        let (ty, mut dissection) = (self.cx.module.type_of(id), Dissection::new(self.cx));
        let parts = dissection.take_apart(id)?;
        let lane_type = (self.cx.module.op(ty) == Op::TypeVector).then(|| self.cx.module.member_type(ty, 0));
        let (recipe, words) = self.cheapest(&parts, Some(ty), lane_type, 1, 0);
        // A constant is no smaller, but it can be shared and folded.
        let gain = dissection.words as isize - words + isize::from(matches!(recipe, Recipe::Constant(_)));
        let is_in_place = matches!(recipe, Recipe::Shuffle(_) | Recipe::Construct(_));
        let is_wanted = self.scope.values || matches!(recipe, Recipe::Lanewise { .. });
        if gain > 0 && is_wanted && (is_in_place || self.cx.decorations.allow_replacing(id)) {
            match self.prepare(recipe, ty) {
                Ok(value) => self.replace(id, value),
                Err((_, op, operands)) if is_in_place => self.rewrite(id, op, &operands),
                Err((model, op, operands)) => {
                    let value = self.emit(model, op, ty, &operands);
                    self.replace(id, value);
                }
            }
        }
        Some(())
    }

    /// `lane_type` is for a vector, whose type need not be declared yet. Each part loses `uses` uses to the recipe.
    pub(super) fn cheapest(
        &self,
        parts: &[Part],
        ty: Option<Id>,
        lane_type: Option<Id>,
        uses: usize,
        depth: usize,
    ) -> Priced {
        let module = &*self.cx.module;
        let count = parts.len() as isize;
        let is_vector = |source: Id| module.op(module.type_of(source)) == Op::TypeVector;
        let lanes = |source: Id| module.member_count(module.type_of(source)).unwrap_or(0);
        // The extracts that only `run` needs.
        let freed = |run: &[Part]| {
            let is_freed = |(at, part): &(usize, &Part)| {
                let is_first = !run[..*at].contains(part);
                let is_ours = || self.cx.uses.of(part.value) == uses * run.iter().filter(|other| other == part).count();
                module.op(part.value) == Op::CompositeExtract && is_first && is_ours()
            };
            EXTRACT_WORDS * run.iter().enumerate().filter(is_freed).count() as isize
        };
        let whole_source = |run: &[Part]| {
            let source = run.first()?.source.some()?;
            let is_in_order = run.iter().zip(0..).all(|(part, index)| (part.source, part.index) == (source, index));
            (is_in_order && lanes(source) as usize == run.len()).then_some(source)
        };
        let has_our_type = |&source: &Id| ty.map_or(is_vector(source), |ty| module.type_of(source) == ty);
        if let Some(source) = whole_source(parts).filter(has_our_type) {
            return (Recipe::Existing(source), -freed(parts));
        } else if parts.iter().all(|part| module.is_fixed(part.value)) {
            return (Recipe::Constant(parts.iter().map(|part| part.value.word()).collect()), 3 + count);
        }

        let (mut operands, mut words, mut rest) =
            (Vec::new(), 3 + NULL_WORDS * isize::from(parts.iter().any(|&part| self.can_be_null(part))), parts);
        while let Some(&first) = rest.first() {
            let run =
                rest.get(..lanes(first.source) as usize).filter(|_| lane_type.is_some() && is_vector(first.source));
            let (part, length) = match run.and_then(|run| Some((run, whole_source(run)?))) {
                Some((run, source)) => {
                    words -= freed(run);
                    (Part { value: source, ..Part::default() }, run.len())
                }
                None => (first, 1),
            };
            words += 1 + if part.value.is_some() || self.can_be_null(part) { 0 } else { EXTRACT_WORDS };
            operands.push(part);
            rest = &rest[length..];
        }
        let mut options = vec![(Recipe::Construct(operands), words)];

        let mut sources = parts.iter().filter(|part| !part.is_undefined()).map(|part| part.source);
        if let Some(first) = sources.next().filter(|_| lane_type.is_some()) {
            let second = sources.clone().find(|&source| source != first).unwrap_or(first);
            if is_vector(first) && is_vector(second) && sources.all(|source| source == first || source == second) {
                let lane = |part: &Part| match part.source {
                    _ if part.is_undefined() => UNDEFINED_LANE,
                    source if source == first => part.index,
                    _ => part.index + lanes(first),
                };
                let operands = [first.word(), second.word()].into_iter().chain(parts.iter().map(lane)).collect();
                options.push((Recipe::Shuffle(operands), 5 + count - freed(parts)));
            }
        }
        options.extend(lane_type.and_then(|lane_type| self.lanewise(parts, lane_type, uses, depth)));
        options.into_iter().min_by_key(|option| option.1).unwrap_or((Recipe::Existing(Id::NONE), isize::MAX))
    }

    /// Whether a part without a value of its own is null, or undefined and so free to be null.
    fn can_be_null(&self, part: Part) -> bool {
        let module = &*self.cx.module;
        let is_blank = is_blank(module, part.source) && self.cx.types.is_nullable(module.type_of(part.source));
        part.is_undefined() || (!part.value.is_some() && is_blank)
    }

    /// Makes a recipe's operands. Gives its value if it has one already, or else its model, opcode and operands.
    fn prepare(&mut self, recipe: Recipe, ty: Id) -> Result<Id, (Id, Op, Vec<u32>)> {
        match recipe {
            Recipe::Existing(value) => Ok(value),
            Recipe::Constant(members) => Ok(self.cx.constants.get(self.cx.module, Op::ConstantComposite, ty, &members)),
            Recipe::Shuffle(operands) => Err((Id::NONE, Op::VectorShuffle, operands)),
            Recipe::Construct(parts) => {
                let operand = |(part, index): (Part, u32)| {
                    let member_type = self.cx.module.member_type(ty, index);
                    match part.value.some() {
                        Some(value) => value,
                        None if self.can_be_null(part) => self.cx.constants.null(self.cx.module, member_type),
                        None => {
                            self.emit(Id::NONE, Op::CompositeExtract, member_type, &[part.source.word(), part.index])
                        }
                    }
                };
                Err((Id::NONE, Op::CompositeConstruct, parts.into_iter().zip(0..).map(operand).map(Id::word).collect()))
            }
            Recipe::Lanewise { model, op, operands } => {
                let lanes = self.cx.module.member_count(ty).unwrap_or(0) as usize;
                let leading = super::lanes::first_lane_operand(self.cx.module, model).unwrap_or(0);
                let mut words = self.cx.module.get(model).operands()[..leading].to_vec();
                words.extend(
                    operands.into_iter().map(|(recipe, lane_type)| self.make_vector(recipe, lane_type, lanes).word()),
                );
                Err((model, op, words))
            }
        }
    }

    pub(super) fn make_vector(&mut self, recipe: Recipe, lane_type: Id, lanes: usize) -> Id {
        if let Recipe::Existing(value) = recipe {
            return value;
        }
        let ty = self.cx.constants.vector_type(self.cx.module, lane_type, lanes);
        self.prepare(recipe, ty).unwrap_or_else(|(model, op, operands)| self.emit(model, op, ty, &operands))
    }
}
