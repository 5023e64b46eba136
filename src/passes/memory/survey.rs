//! Finds a function's candidate variables, and every access to them.

use crate::analyses::{PrivateOwners, RELAXED_WORDS, Traits};
use crate::editor::Editor;
use crate::spirv::{Id, IdMap, Module, Op, StorageClass};

/// Drivers copy an aggregate for each insert, so long arrays are written in memory.
const MAX_ELEMENTS_FOR_INSERTS: u32 = 64;
/// Extracts look through no longer a chain of inserts, so a wider struct would shed only so many members in each round.
const MAX_MEMBERS_FOR_INSERTS: u32 = 256;
const MAX_PATH: usize = 32;

/// The part of a variable that a pointer points at.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// Its index in `Survey::variables`, plus 1; or 0.
    variable: u32,
    /// The constant indices, in `Survey::paths`.
    path: (u32, u32),
    /// The type that those indices lead to.
    pub ty: Id,
    /// A last, dynamic index into that vector.
    pub lane: Id,
    /// The pointer has an index that an extract cannot express, so accesses through it stay in memory.
    is_opaque: bool,
    is_needed: bool,
    /// A store to it stays in memory, since an insert would be costly.
    avoids_inserts: bool,
}

/// The place of each pointer. It is left empty after each function.
#[derive(Default)]
pub struct Places(IdMap<Place>);

/// A variable, or a part of one that has a flow of its own.
pub struct Variable {
    pub id: Id,
    /// The index of the variable that it is a part of, or else its own. A variable's parts are promoted together.
    pub whole: usize,
    pub ty: Id,
    pub initializer: Id,
    pub is_relaxed: bool,
    pub is_usable: bool,
    /// The variable survives its promotion, so that has to gain words, or it could repeat for ever.
    pub escapes: bool,
    /// The size of all that would go, before anything comes in its place.
    pub words_saved: usize,
    pub last_user: Id,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Load,
    Store,
    /// An escape that leaves memory as it is.
    Read,
    Write,
}

pub struct Access {
    pub id: Id,
    pub position: usize,
    pub variable: usize,
    pub kind: Kind,
    pub place: Place,
}

impl Access {
    /// Makes it an access to the part that its first index picks.
    pub fn move_to_part(&mut self, part: usize) {
        self.variable = part;
        self.place.path.0 += 1;
    }
}

#[derive(Default)]
pub struct Survey {
    /// In order of first use, which the order of their declarations cannot change.
    pub variables: Vec<Variable>,
    /// In the order of the body.
    pub accesses: Vec<Access>,
    /// The chains and locals that go if their variable is chosen.
    pub removable: Vec<(usize, Id)>,
    paths: Vec<u32>,
    pointers: Vec<Id>,
}

impl Survey {
    /// Returns `None` if no variable can be promoted.
    pub fn new(editor: &Editor<'_>, body: &[Id], places: &mut Places) -> Option<Self> {
        let owners = &*editor.private_owners();
        let has_locals = body[..editor.opening_length(body)]
            .iter()
            .any(|&id| editor.op(id) == Op::Variable);
        if !has_locals && !owners.owns_any(body[0]) {
            return None;
        }
        let mut survey = Self::default();
        let mut late = Vec::new();
        for (position, &id) in body.iter().enumerate() {
            match editor.op(id) {
                op if op.takes_no_pointer() || !names_a_pointer(editor, id) => {}
                Op::Phi | Op::Variable | Op::ExtInstWithForwardRefsKHR => late.push(position),
                _ => survey.visit(editor, body, position, owners, places),
            }
        }
        late.into_iter()
            .for_each(|position| survey.visit(editor, body, position, owners, places));
        survey.find_removable(editor, body[0], owners, places);
        survey
            .accesses
            .retain(|access| survey.variables[access.variable].is_usable);
        survey
            .accesses
            .iter()
            .any(|access| matches!(access.kind, Kind::Load | Kind::Store))
            .then_some(survey)
    }

    pub fn path(&self, access: &Access) -> &[u32] {
        &self.paths[access.place.path.0 as usize..access.place.path.1 as usize]
    }

    pub fn is_whole_store(&self, access: &Access) -> bool {
        access.kind == Kind::Store && self.path(access).is_empty() && !access.place.lane.is_some()
    }

    fn visit(
        &mut self,
        editor: &Editor<'_>,
        body: &[Id],
        position: usize,
        owners: &PrivateOwners,
        places: &mut Places,
    ) {
        let (module, id) = (editor.module(), body[position]);
        let inst = module.get(id);
        for (nth, pointer) in inst.ids_from(0).enumerate() {
            match module.op(pointer) {
                Op::Variable
                    if places.0[pointer].variable == 0
                        && (is_local(module, pointer) || owners.owner(pointer) == body[0]) =>
                {
                    places.0[pointer] = self.add_variable(editor, pointer);
                }
                Op::Variable | Op::AccessChain | Op::InBoundsAccessChain => {}
                _ => continue,
            }
            let place = places.0[pointer];
            let Some(variable) = (place.variable as usize).checked_sub(1) else {
                continue;
            };
            let kind = match inst.op {
                Op::AccessChain | Op::InBoundsAccessChain
                    if nth == 0 && !editor.decorations().traits(id).any(Traits::VOLATILE) =>
                {
                    places.0[id] = self.follow(module, place, id);
                    self.pointers.push(id);
                    continue;
                }
                Op::Load | Op::Store if nth > 0 || inst.is_special_access() => None,
                Op::Store
                    if editor
                        .decorations()
                        .traits(inst.stored_value())
                        .any(Traits::ROUNDED) =>
                {
                    None
                }
                Op::Load => Some(if place.is_opaque {
                    Kind::Read
                } else {
                    Kind::Load
                }),
                Op::Store => Some(if place.is_opaque || place.avoids_inserts {
                    Kind::Write
                } else {
                    Kind::Store
                }),
                // With logical addressing, a pointer to our own memory cannot be kept beyond the instruction.
                Op::FunctionCall | Op::CopyMemory | Op::ExtInst | Op::CooperativeMatrixLoadKHR
                    if !editor.is_kernel() =>
                {
                    let is_non_semantic = module.set_of(inst).is_some_and(|set| set.non_semantic);
                    (module.op(inst.result_type()) != Op::TypePointer && !is_non_semantic)
                        .then_some(Kind::Write)
                }
                _ => None,
            };
            let Some(kind) = kind else {
                self.variables[variable].is_usable = false;
                continue;
            };
            if matches!(kind, Kind::Load | Kind::Store) {
                self.variables[variable].words_saved += decorated_words(editor, id);
            } else {
                places.0[pointer].is_needed = true;
                self.variables[variable].escapes = true;
            }
            let is_repeat = std::mem::replace(&mut self.variables[variable].last_user, id) == id;
            self.accesses.extend((!is_repeat).then_some(Access {
                id,
                position,
                variable,
                kind,
                place,
            }));
        }
    }

    fn add_variable(&mut self, editor: &Editor<'_>, id: Id) -> Place {
        let ty = editor.pointee_of(id);
        let is_usable = editor.types().is_computable(ty)
            && editor.decorations().allow_replacing(id)
            && !editor.types().traits(ty).any(Traits::VOLATILE);
        self.variables.push(Variable {
            id,
            whole: self.variables.len(),
            ty,
            initializer: editor.get(id).initializer(),
            is_relaxed: editor.decorations().is_relaxed(id),
            is_usable,
            escapes: false,
            words_saved: 0,
            last_user: Id::NONE,
        });
        self.pointers.push(id);
        Place {
            variable: self.variables.len() as u32,
            ty,
            ..Place::default()
        }
    }

    fn follow(&mut self, module: &Module, base: Place, chain: Id) -> Place {
        let (start, mut place) = (
            self.paths.len(),
            Place {
                is_needed: false,
                ..base
            },
        );
        self.paths
            .extend_from_within(base.path.0 as usize..base.path.1 as usize);
        for index in module.get(chain).chain_indices() {
            match module.constant_index(place.ty, index) {
                _ if place.is_opaque
                    || place.lane.is_some()
                    || self.paths.len() - start == MAX_PATH =>
                {
                    place.is_opaque = true
                }
                Some(member) => {
                    let is_array = module.op(place.ty) == Op::TypeArray;
                    let most = if is_array {
                        MAX_ELEMENTS_FOR_INSERTS
                    } else {
                        MAX_MEMBERS_FOR_INSERTS
                    };
                    // naga takes exponential time over a chain of inserts that go through a sole member.
                    let whole = self.variables[place.variable as usize - 1].ty;
                    let is_in_sole_member =
                        self.paths.len() > start && module.member_count(whole) == Some(1);
                    place.avoids_inserts |=
                        module.member_count(place.ty) > Some(most) || is_in_sole_member;
                    self.paths.push(member);
                    place.ty = module.member_type(place.ty, member);
                }
                None if module.op(place.ty) == Op::TypeVector => place.lane = index,
                None => place.is_opaque = true,
            }
        }
        Place {
            path: (start as u32, self.paths.len() as u32),
            ..place
        }
    }

    fn find_removable(
        &mut self,
        editor: &Editor<'_>,
        function: Id,
        owners: &PrivateOwners,
        places: &mut Places,
    ) {
        for &id in self.pointers.iter().rev() {
            let place = std::mem::take(&mut places.0[id]);
            let variable = place.variable as usize - 1;
            if !place.is_needed {
                self.variables[variable].words_saved += decorated_words(editor, id);
                // A Private variable may be on an entry point's list, so it is left for later.
                self.removable
                    .extend((owners.owner(id) != function).then_some((variable, id)));
            } else if editor.op(id).is_access_chain() {
                places.0[editor.get(id).pointer()].is_needed = true;
            }
        }
    }
}

fn decorated_words(editor: &Editor<'_>, id: Id) -> usize {
    editor.word_count(id)
        + if editor.decorations().is_relaxed(id) {
            RELAXED_WORDS
        } else {
            0
        }
}

#[inline(always)]
fn names_a_pointer(module: &Module, id: Id) -> bool {
    let mut found = false;
    module.get(id).for_each_operand_id(|used| {
        found |= module.op(used) == Op::Variable || module.op(used).is_access_chain()
    });
    found
}

fn is_local(module: &Module, variable: Id) -> bool {
    module.get(variable).storage_class() == StorageClass::Function
}
