//! Finds the recipe that makes a composite from its parts in the fewest words.

use super::Folder;
use super::parts::{Part, UNDEFINED_LANE, is_blank};
use super::recipe::{Priced, Recipe};
use crate::spirv::sizes::{
    BASE_WORDS, CONSTRUCT_WORDS, MEMBER_EXTRACT_WORDS, NULL_WORDS, SHUFFLE_WORDS,
};
use crate::spirv::{Id, Module, Op};

/// The depth of a composite that is no operand of a lanewise instruction.
pub const OUTERMOST: usize = 0;

/// The type of the composite to be made.
#[derive(Clone, Copy)]
pub enum Wanted {
    Type(Id),
    /// A vector with this lane type. The vector's own type need not be declared yet.
    VectorOf(Id),
}

impl Wanted {
    /// Returns `None` if the composite is no vector.
    fn lane_type(self, module: &Module) -> Option<Id> {
        match self {
            Self::Type(ty) if module.op(ty) == Op::TypeVector => Some(module.lane_type(ty)),
            Self::Type(_) => None,
            Self::VectorOf(lane_type) => Some(lane_type),
        }
    }

    /// Whether a value that has the wanted members is also the wanted kind of composite.
    fn accepts(self, module: &Module, value: Id) -> bool {
        match self {
            Self::Type(ty) => module.type_of(value) == ty,
            Self::VectorOf(_) => is_vector(module, value),
        }
    }
}

impl Folder<'_, '_> {
    /// `depth` counts the lanewise instructions of which this composite is an operand.
    pub(super) fn cheapest(&self, parts: &[Part], wanted: Wanted, depth: usize) -> Priced {
        let module = self.editor.module();
        if let Some(source) = whole_source(module, parts)
            && wanted.accepts(module, source)
        {
            return Priced {
                recipe: Recipe::Existing(source),
                words: -self.freed_words(parts),
            };
        }
        if parts
            .iter()
            .all(|part| module.is_fixed_constant(part.value))
        {
            return Priced {
                recipe: Recipe::Constant(parts.iter().map(|part| part.value.word()).collect()),
                words: (BASE_WORDS + parts.len()) as isize,
            };
        }

        let mut best = self.price_construct(parts, wanted);
        let Some(lane_type) = wanted.lane_type(module) else {
            return best;
        };
        if let Some((first, second)) = shuffle_sources(module, parts) {
            let words = (SHUFFLE_WORDS + parts.len()) as isize - self.freed_words(parts);
            if words < best.words {
                let recipe = Recipe::Shuffle(shuffle_operands(module, parts, first, second));
                best = Priced { recipe, words };
            }
        }
        if let Some(lanewise) = self.price_lanewise(parts, lane_type, depth)
            && lanewise.words < best.words
        {
            best = lanewise;
        }
        best
    }

    fn price_construct(&self, parts: &[Part], wanted: Wanted) -> Priced {
        let module = self.editor.module();
        // Only the construct of a vector can take several members in one operand.
        let takes_vectors = wanted.lane_type(module).is_some();
        let mut words = CONSTRUCT_WORDS as isize;
        if parts.iter().any(|&part| self.can_be_null(part)) {
            words += NULL_WORDS as isize;
        }

        let mut operands = Vec::new();
        let mut rest = parts;
        while let Some(&first) = rest.first() {
            if takes_vectors && let Some(run) = leading_vector(module, rest) {
                words -= self.freed_words(run);
                operands.push(Part::without_source(first.source));
                rest = &rest[run.len()..];
            } else {
                if first.value.is_none() && !self.can_be_null(first) {
                    words += MEMBER_EXTRACT_WORDS as isize;
                }
                operands.push(first);
                rest = &rest[1..];
            }
        }

        words += operands.len() as isize;
        Priced {
            recipe: Recipe::Construct(operands),
            words,
        }
    }

    /// The words of the extracts that nothing but `parts` uses.
    fn freed_words(&self, parts: &[Part]) -> isize {
        let mut words = 0;
        for (index, part) in parts.iter().enumerate() {
            let is_extract = self.editor.op(part.value) == Op::CompositeExtract;
            if !is_extract || parts[..index].contains(part) {
                continue;
            }
            let occurrences = parts.iter().filter(|&other| other == part).count();
            if self.editor.uses().of(part.value) == occurrences {
                words += MEMBER_EXTRACT_WORDS as isize;
            }
        }
        words
    }

    /// Whether a part without a value of its own is null, or undefined and so free to be null.
    pub(super) fn can_be_null(&self, part: Part) -> bool {
        if part.value.is_some() {
            return false;
        }
        let module = self.editor.module();
        part.is_undefined()
            || (is_blank(module, part.source)
                && self.editor.can_make_null(module.type_of(part.source)))
    }
}

fn is_vector(module: &Module, value: Id) -> bool {
    module.op(module.type_of(value)) == Op::TypeVector
}

/// How many members a value has, which is 0 if it is no composite.
fn member_count(module: &Module, value: Id) -> u32 {
    module.member_count(module.type_of(value)).unwrap_or(0)
}

/// The composite whose members are exactly `parts`, in their order.
fn whole_source(module: &Module, parts: &[Part]) -> Option<Id> {
    let source = parts.first()?.source.some()?;
    let is_in_order = parts
        .iter()
        .zip(0..)
        .all(|(part, index)| part.source == source && part.index == index);
    (is_in_order && member_count(module, source) as usize == parts.len()).then_some(source)
}

/// The first few of `parts`, if they are all the lanes of one vector.
fn leading_vector<'a>(module: &Module, parts: &'a [Part]) -> Option<&'a [Part]> {
    let source = parts.first()?.source;
    if !is_vector(module, source) {
        return None;
    }
    let run = parts.get(..member_count(module, source) as usize)?;
    whole_source(module, run).is_some().then_some(run)
}

/// Two vectors, perhaps the same, that hold every part that is defined.
fn shuffle_sources(module: &Module, parts: &[Part]) -> Option<(Id, Id)> {
    let mut sources = parts
        .iter()
        .filter(|part| !part.is_undefined())
        .map(|part| part.source);
    let first = sources.next()?;
    let second = sources.find(|&source| source != first).unwrap_or(first);
    let are_vectors = is_vector(module, first) && is_vector(module, second);
    if !are_vectors || sources.any(|source| source != first && source != second) {
        return None;
    }
    Some((first, second))
}

fn shuffle_operands(module: &Module, parts: &[Part], first: Id, second: Id) -> Vec<u32> {
    let mut operands = Vec::with_capacity(2 + parts.len());
    operands.extend([first.word(), second.word()]);
    for part in parts {
        let component = if part.is_undefined() {
            UNDEFINED_LANE
        } else if part.source == first {
            part.index
        } else {
            part.index.saturating_add(member_count(module, first))
        };
        operands.push(component);
    }
    operands
}
