//! Puts composites together again in the way that takes the fewest words.

use super::Folder;
use super::parts::{Decomposition, Part, UNDEFINED_LANE, is_blank};
use super::recipe::{EXTRACT_WORDS, Priced, Recipe};
use crate::spirv::{Id, Op};

const NULL_WORDS: isize = 3;

impl Folder<'_, '_> {
    pub(super) fn rebuild(&mut self, id: Id) -> Option<()> {
        let (ty, mut decomposition) = (
            self.editor.type_of(id),
            Decomposition::new(self.editor, &self.tables.uses),
        );
        let parts = decomposition.take_apart(id)?;
        let lane_type =
            (self.editor.op(ty) == Op::TypeVector).then(|| self.editor.member_type(ty, 0));
        let (recipe, words) = self.cheapest(&parts, Some(ty), lane_type, 1, 0);
        // A constant is no smaller, but it can be shared and folded.
        let gain = decomposition.words as isize - words
            + isize::from(matches!(recipe, Recipe::Constant(_)));
        let is_in_place = matches!(recipe, Recipe::Shuffle(_) | Recipe::Construct(_));
        let is_wanted = self.scope.values || matches!(recipe, Recipe::Lanewise { .. });
        if gain > 0 && is_wanted && (is_in_place || self.editor.decorations().allow_replacing(id)) {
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
        let module = self.editor.module();
        let count = parts.len() as isize;
        let is_vector = |source: Id| module.op(module.type_of(source)) == Op::TypeVector;
        let lanes = |source: Id| module.member_count(module.type_of(source)).unwrap_or(0);
        // Counts the words of the extracts that only `run` needs.
        let freed = |run: &[Part]| {
            let is_freed = |(at, part): &(usize, &Part)| {
                let is_first = !run[..*at].contains(part);
                let is_ours = || {
                    self.tables.uses.of(part.value)
                        == uses * run.iter().filter(|other| other == part).count()
                };
                module.op(part.value) == Op::CompositeExtract && is_first && is_ours()
            };
            EXTRACT_WORDS * run.iter().enumerate().filter(is_freed).count() as isize
        };
        let whole_source = |run: &[Part]| {
            let source = run.first()?.source.some()?;
            let is_in_order = run
                .iter()
                .zip(0..)
                .all(|(part, index)| (part.source, part.index) == (source, index));
            (is_in_order && lanes(source) as usize == run.len()).then_some(source)
        };
        let has_our_type =
            |&source: &Id| ty.map_or(is_vector(source), |ty| module.type_of(source) == ty);
        if let Some(source) = whole_source(parts).filter(has_our_type) {
            return (Recipe::Existing(source), -freed(parts));
        } else if parts
            .iter()
            .all(|part| module.is_fixed_constant(part.value))
        {
            return (
                Recipe::Constant(parts.iter().map(|part| part.value.word()).collect()),
                3 + count,
            );
        }

        let (mut operands, mut words, mut rest) = (
            Vec::new(),
            3 + NULL_WORDS * isize::from(parts.iter().any(|&part| self.can_be_null(part))),
            parts,
        );
        while let Some(&first) = rest.first() {
            let run = rest
                .get(..lanes(first.source) as usize)
                .filter(|_| lane_type.is_some() && is_vector(first.source));
            let (part, length) = match run.and_then(|run| Some((run, whole_source(run)?))) {
                Some((run, source)) => {
                    words -= freed(run);
                    (
                        Part {
                            value: source,
                            ..Part::default()
                        },
                        run.len(),
                    )
                }
                None => (first, 1),
            };
            words += 1 + if part.value.is_some() || self.can_be_null(part) {
                0
            } else {
                EXTRACT_WORDS
            };
            operands.push(part);
            rest = &rest[length..];
        }
        let mut best = (Recipe::Construct(operands), words);

        let mut sources = parts
            .iter()
            .filter(|part| !part.is_undefined())
            .map(|part| part.source);
        if let Some(first) = sources.next().filter(|_| lane_type.is_some()) {
            let second = sources
                .clone()
                .find(|&source| source != first)
                .unwrap_or(first);
            if is_vector(first)
                && is_vector(second)
                && sources.all(|source| source == first || source == second)
            {
                let lane = |part: &Part| match part.source {
                    _ if part.is_undefined() => UNDEFINED_LANE,
                    source if source == first => part.index,
                    _ => part.index.saturating_add(lanes(first)),
                };
                let words = 5 + count - freed(parts);
                if words < best.1 {
                    let operands = [first.word(), second.word()]
                        .into_iter()
                        .chain(parts.iter().map(lane))
                        .collect();
                    best = (Recipe::Shuffle(operands), words);
                }
            }
        }
        let lanewise = lane_type.and_then(|lane_type| self.lanewise(parts, lane_type, uses, depth));
        lanewise
            .filter(|lanewise| lanewise.1 < best.1)
            .unwrap_or(best)
    }

    /// Whether a part without a value of its own is null, or undefined and so free to be null.
    fn can_be_null(&self, part: Part) -> bool {
        let module = self.editor.module();
        let is_blank = is_blank(module, part.source)
            && self.editor.types().is_nullable(module.type_of(part.source));
        part.is_undefined() || (!part.value.is_some() && is_blank)
    }

    /// Makes a recipe's operands. Gives its value if it has one already, or else its model, opcode and operands.
    fn prepare(&mut self, recipe: Recipe, ty: Id) -> Result<Id, (Option<Id>, Op, Vec<u32>)> {
        match recipe {
            Recipe::Existing(value) => Ok(value),
            Recipe::Constant(members) => {
                Ok(self.editor.declaration(Op::ConstantComposite, ty, &members))
            }
            Recipe::Shuffle(operands) => Err((None, Op::VectorShuffle, operands)),
            Recipe::Construct(parts) => {
                let operand = |(part, index): (Part, u32)| {
                    let member_type = self.editor.member_type(ty, index);
                    match part.value.some() {
                        Some(value) => value,
                        None if self.can_be_null(part) => self.editor.null(member_type),
                        None => self.emit(
                            None,
                            Op::CompositeExtract,
                            member_type,
                            &[part.source.word(), part.index],
                        ),
                    }
                };
                Err((
                    None,
                    Op::CompositeConstruct,
                    parts
                        .into_iter()
                        .zip(0..)
                        .map(operand)
                        .map(Id::word)
                        .collect(),
                ))
            }
            Recipe::Lanewise {
                model,
                op,
                leading: mut words,
                operands,
            } => {
                let lanes = self.editor.member_count(ty).unwrap_or(0) as usize;

                words.extend(
                    operands.into_iter().map(|(recipe, lane_type)| {
                        self.make_vector(recipe, lane_type, lanes).word()
                    }),
                );
                Err((Some(model), op, words))
            }
        }
    }

    pub(super) fn make_vector(&mut self, recipe: Recipe, lane_type: Id, lanes: usize) -> Id {
        if let Recipe::Existing(value) = recipe {
            return value;
        }
        let ty = self.editor.vector_type(lane_type, lanes);
        self.prepare(recipe, ty)
            .unwrap_or_else(|(model, op, operands)| self.emit(model, op, ty, &operands))
    }
}
