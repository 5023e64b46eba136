//! Counts a module's results, and chooses those that get a tag.
//!
//! The distance to a far definition changes with every edit in between, and a tag does not. Nothing
//! here is part of the format: any choice decodes.

use crate::analyses::Decorations;
use crate::hash::{Digest, Map};
use crate::spirv::{Id, IdMap, IdSet, Module, Op};

// The distances are tuned for size under `tools/bench/run archive`.
/// How many results away a definition in code may be before it needs a tag.
const NEAR_IN_CODE: u32 = 100;
const NEAR_IN_DECLARATIONS: u32 = 2;
/// Beyond this distance, a tag that is there anyway is the better choice.
pub const NEAR_IF_TAGGED: u32 = 4;

/// What the encoder knows about a module's results.
pub struct Outline {
    /// Each result's place among the results, from 1. Other instructions have 0.
    pub ordinals: IdMap<u32>,
    first_function: Id,
    /// In order of definition.
    pub tag_requests: Vec<TagRequest>,
}

/// A result that needs a tag.
pub struct TagRequest {
    pub id: Id,
    /// Tells the result from the others in its module. Its counterpart in a similar module has the
    /// same key.
    pub key: u64,
}

impl Outline {
    pub fn new(module: &Module) -> Self {
        let mut ordinals = IdMap::new(module.id_count());
        let results = module.ids().filter(|&id| is_coded_as_result(module, id));
        for (id, ordinal) in results.zip(1..) {
            ordinals[id] = ordinal;
        }
        let first_function = module
            .ids()
            .find(|&id| module.op(id) == Op::Function)
            .unwrap_or(module.next_id());

        let mut outline = Self {
            ordinals,
            first_function,
            tag_requests: Vec::new(),
        };
        let needs_tag = outline.results_that_need_tags(module);
        outline.tag_requests = outline.requests_for(module, &needs_tag);
        outline
    }

    pub fn is_result(&self, id: Id) -> bool {
        self.ordinals[id] != 0
    }

    /// Whether the instruction comes before the first function.
    pub fn is_global(&self, id: Id) -> bool {
        id < self.first_function
    }

    /// Whether `user` should name `used` by a tag. `latest` is the ordinal of the last result
    /// before `user`.
    pub fn prefers_tag(&self, module: &Module, user: Id, latest: u32, used: Id) -> bool {
        if !self.is_result(used) || module.op(user).precedes_declarations() {
            return false;
        }
        let distance = latest.abs_diff(self.ordinals[used]);
        match module.op(used) {
            Op::Label => false,
            Op::Function | Op::TypeInt | Op::TypeFloat | Op::TypeVector => true,
            _ if self.is_global(user) => distance > NEAR_IN_DECLARATIONS || used > user,
            Op::Variable | Op::FunctionParameter => true,
            _ => self.is_global(used) || distance > NEAR_IN_CODE,
        }
    }

    fn results_that_need_tags(&self, module: &Module) -> IdSet {
        let mut needs_tag = IdSet::new(module.id_count());
        let mut latest = 0;
        for user in module.ids() {
            module.get(user).for_each_use(|used| {
                if !needs_tag.contains(used) && self.prefers_tag(module, user, latest, used) {
                    needs_tag.insert(used);
                }
            });
            latest = latest.max(self.ordinals[user]);
        }
        needs_tag
    }

    /// A key is made of the result's signature, and of how many earlier requests have that too.
    fn requests_for(&self, module: &Module, needs_tag: &IdSet) -> Vec<TagRequest> {
        let mut signatures = Signatures::new(module, self);
        let mut occurrences: Map<u64, u32> = Map::default();
        let mut requests = Vec::new();
        for id in module.ids().filter(|&id| self.is_result(id)) {
            let signature = signatures.add(id);
            if needs_tag.contains(id) {
                let earlier = occurrences.entry(signature).or_default();
                let key = Digest::of(signature).with(*earlier).finish();
                *earlier += 1;
                requests.push(TagRequest { id, key });
            }
        }
        requests
    }
}

/// A result whose type an unknown instruction defines is coded as plain words instead.
fn is_coded_as_result(module: &Module, id: Id) -> bool {
    module.has_result(id) && module.type_of(id).is_some() == module.has_type(id)
}

/// Hashes of what results look like. They are coarse, so that a small edit changes few of them.
struct Signatures<'a> {
    module: &'a Module,
    outline: &'a Outline,
    decorations: Decorations,
    by_id: IdMap<u64>,
    current_function: u64,
}

impl<'a> Signatures<'a> {
    fn new(module: &'a Module, outline: &'a Outline) -> Self {
        Self {
            module,
            outline,
            decorations: Decorations::new(module),
            by_id: IdMap::new(module.id_count()),
            current_function: 0,
        }
    }

    /// Computes a result's signature. Results must come in order of definition.
    fn add(&mut self, id: Id) -> u64 {
        let signature = self.digest(id).finish();
        self.by_id[id] = signature;
        if self.module.op(id) == Op::Function {
            self.current_function = signature;
        }
        signature
    }

    fn digest(&self, id: Id) -> Digest {
        let inst = self.module.get(id);
        let is_global = self.outline.is_global(id);
        let digest = Digest::of(inst.op.0);
        match inst.op {
            Op::Variable if is_global && self.decorations.digest(id) != 0 => digest
                .with(inst.storage_class().0)
                .with(self.decorations.digest(id)),
            Op::TypeStruct | Op::TypeArray => digest.with(self.by_id[inst.element_type()]),
            _ if is_global || inst.op == Op::Function => digest
                .with(self.by_id[inst.result_type()])
                .with_all(inst.operands_with(0, |used| self.by_id[used]))
                .with(self.decorations.digest(id)),
            _ => digest
                .with(self.by_id[inst.result_type()])
                .with_all(inst.operands_with(0, |used| self.operand_in_code(used)))
                .with(self.current_function),
        }
    }

    /// A local operand counts only by its opcode, so that an edit does not spread along the uses.
    fn operand_in_code(&self, used: Id) -> u64 {
        if self.outline.is_global(used) {
            self.by_id[used]
        } else {
            self.module.op(used).0.into()
        }
    }
}
