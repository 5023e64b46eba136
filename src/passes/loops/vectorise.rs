//! Turns what iteration n of a loop computes into lane n of a vector.

use super::count::Induction;
use super::shape::Loop;
use crate::analyses::Traits;
use crate::editor::{Editor, Origin};
use crate::hash::{Map, Set};
use crate::passes::values::lanes::{LANES, first_lane_operand};
use crate::spirv::sizes::{CONSTANT_WORDS, CONSTRUCT_WORDS, VECTOR_TYPE_WORDS};
use crate::spirv::{Id, Op};

/// How far a lane's operands are followed.
const MAX_DEPTH: usize = 32;

pub struct Vectoriser<'a> {
    found: &'a Loop<'a>,
    /// How many iterations the loop completes, which has to be the number of lanes.
    count: u64,
    /// The scalars whose vectors `words` includes.
    priced: Set<Id>,
    words: isize,
    /// The vector for each scalar.
    built: Map<Id, Id>,
}

/// Where a scalar's vector comes from.
enum Source {
    /// In iteration n, the scalar is lane n of this vector.
    Vector(Id),
    /// The scalar equals this other one.
    SameAs(Id),
    /// The scalar is the same in every iteration.
    Splat,
    /// In iteration n, the scalar is n.
    Counter,
    /// The scalar's own operation, on the vectors of its operands from `first` on.
    Operation { first: usize },
}

/// A phi of a vector that gets lane n in iteration n.
struct FilledVector {
    /// Its value before the loop.
    start: Id,
    /// The scalar that is put in.
    lane: Id,
}

impl<'a> Vectoriser<'a> {
    pub fn new(found: &'a Loop<'a>, count: u64) -> Self {
        Self {
            found,
            count,
            priced: Set::default(),
            words: 0,
            built: Map::default(),
        }
    }

    /// If the loop fills `phi` lane by lane, with a scalar that `build` can take, gives that
    /// scalar.
    pub fn accept(&mut self, editor: &Editor<'_>, phi: Id) -> Option<Id> {
        let lane = self.filled_vector(editor, phi)?.lane;
        self.price(editor, lane, 0).then_some(lane)
    }

    /// What the accepted vectors would take.
    pub fn words(&self) -> isize {
        self.words
    }

    /// Adds the words of a scalar's vector to the total. Returns false if it can have none.
    fn price(&mut self, editor: &Editor<'_>, scalar: Id, depth: usize) -> bool {
        if self.priced.contains(&scalar) {
            return true;
        }
        if depth >= MAX_DEPTH {
            return false;
        }
        let Some(source) = self.source(editor, scalar) else {
            return false;
        };

        let lanes = self.count as usize;
        let words = match source {
            Source::Vector(_) => 0,
            Source::SameAs(other) => {
                if !self.price(editor, other, depth + 1) {
                    return false;
                }
                0
            }
            Source::Splat => CONSTRUCT_WORDS + lanes,
            Source::Counter => CONSTRUCT_WORDS + lanes + CONSTANT_WORDS * lanes + VECTOR_TYPE_WORDS,
            Source::Operation { first } => {
                for operand in editor.get(scalar).ids_from(first) {
                    if !self.price(editor, operand, depth + 1) {
                        return false;
                    }
                }
                operation_words(editor, scalar, first)
            }
        };
        self.words += words as isize;
        self.priced.insert(scalar);
        true
    }

    /// Makes the vector for a scalar that `accept` has given, where the loop starts.
    ///
    /// It remembers every scalar that `price` does. So if the scalars come in the order in which
    /// they were accepted, it recurses no deeper.
    pub fn build(&mut self, editor: &mut Editor<'_>, scalar: Id) -> Id {
        if let Some(&vector) = self.built.get(&scalar) {
            return vector;
        }
        let vector = match self.source(editor, scalar) {
            Some(Source::Vector(vector)) => vector,
            Some(Source::SameAs(other)) => self.build(editor, other),
            Some(Source::Counter) => {
                let ty = editor.type_of(scalar);
                let numbers = (0..self.count).map(|n| editor.scalar(ty, n).word());
                let numbers: Vec<u32> = numbers.collect();
                self.construct(editor, scalar, &numbers)
            }
            Some(Source::Operation { first }) => self.build_operation(editor, scalar, first),
            Some(Source::Splat) | None => {
                let copies = vec![scalar.word(); self.count as usize];
                self.construct(editor, scalar, &copies)
            }
        };
        self.built.insert(scalar, vector);
        vector
    }

    fn build_operation(&mut self, editor: &mut Editor<'_>, scalar: Id, first: usize) -> Id {
        let inst = editor.get(scalar);
        let op = inst.op;
        let mut operands = inst.operands()[..first].to_vec();
        let inputs: Vec<Id> = inst.ids_from(first).collect();
        for input in inputs {
            operands.push(self.build(editor, input).word());
        }

        let ty = self.vector_type(editor, scalar);
        let position = self.found.start_position();
        editor.insert(position, Origin::Computes(scalar), op, ty, &operands)
    }

    fn construct(&self, editor: &mut Editor<'_>, scalar: Id, lanes: &[u32]) -> Id {
        let ty = self.vector_type(editor, scalar);
        let position = self.found.start_position();
        let origin = Origin::Serves(scalar);
        editor.insert(position, origin, Op::CompositeConstruct, ty, lanes)
    }

    fn vector_type(&self, editor: &mut Editor<'_>, scalar: Id) -> Id {
        editor.vector_type(editor.type_of(scalar), self.count as usize)
    }

    fn source(&self, editor: &Editor<'_>, scalar: Id) -> Option<Source> {
        let is_computable = editor.types().is_computable(editor.type_of(scalar));
        if !is_computable || editor.decorations().traits(scalar).any(Traits::GROUPED) {
            return None;
        }

        if !self.found.defines(scalar) {
            Some(Source::Splat)
        } else if self.is_counter(editor, scalar) {
            Some(Source::Counter)
        } else if editor.op(scalar) == Op::VectorExtractDynamic {
            self.source_of_extract(editor, scalar)
        } else {
            let first = first_lane_operand(editor, scalar)?;
            Some(Source::Operation { first })
        }
    }

    fn source_of_extract(&self, editor: &Editor<'_>, extract: Id) -> Option<Source> {
        if !self.picks_own_lane(editor, extract) {
            return None;
        }
        let vector = editor.get(extract).composite();
        if !self.found.defines(vector) {
            return Some(Source::Vector(vector));
        }

        let definition = editor.get(vector);
        if definition.op == Op::VectorInsertDynamic {
            let is_same_lane = self.is_counter(editor, definition.dynamic_index());
            return is_same_lane.then_some(Source::SameAs(definition.object()));
        }
        // This iteration's lane has not been written yet.
        Some(Source::Vector(self.filled_vector(editor, vector)?.start))
    }

    fn filled_vector(&self, editor: &Editor<'_>, phi: Id) -> Option<FilledVector> {
        let carried = self.found.carried(editor, phi)?;
        let insert = editor.get(carried.next);
        let is_insert_into_phi = insert.op == Op::VectorInsertDynamic && insert.composite() == phi;
        if !is_insert_into_phi || !self.picks_own_lane(editor, carried.next) {
            return None;
        }
        Some(FilledVector {
            start: carried.start,
            lane: insert.object(),
        })
    }

    /// Whether a dynamic extract or insert works on lane n in iteration n, and can be done without.
    fn picks_own_lane(&self, editor: &Editor<'_>, id: Id) -> bool {
        let inst = editor.get(id);
        self.is_counter(editor, inst.dynamic_index())
            && self.has_lane_per_iteration(editor, inst.composite())
            && editor.decorations().allow_replacing(id)
    }

    /// Whether `value` is n in iteration n.
    fn is_counter(&self, editor: &Editor<'_>, value: Id) -> bool {
        let Some(induction) = Induction::of(editor, self.found, value) else {
            return false;
        };
        induction.phi == value && induction.step == 1 && editor.bits(induction.start) == Some(0)
    }

    fn has_lane_per_iteration(&self, editor: &Editor<'_>, vector: Id) -> bool {
        let ty = editor.get(editor.type_of(vector));
        ty.op == Op::TypeVector
            && u64::from(ty.component_count()) == self.count
            && LANES.contains(&(self.count as usize))
    }
}

/// The words of a scalar's operation on vectors, and of its type if no operand brings that along.
fn operation_words(editor: &Editor<'_>, scalar: Id, first: usize) -> usize {
    let inst = editor.get(scalar);
    let changes_type = inst
        .ids_from(first)
        .any(|operand| editor.type_of(operand) != inst.result_type());
    let type_words = if changes_type { VECTOR_TYPE_WORDS } else { 0 };
    editor.word_count(scalar) + type_words
}
