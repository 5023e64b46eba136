//! What the passes that work on one function at a time share.

use crate::maps::effects::{Effect, effect, reads_texels};
use crate::maps::{Blocks, Constants, Decorations, Nesting, Traits, Types, UseCounts};
use crate::spirv::{Capability, Id, IdSet, Module, Op};

pub struct Context<'a> {
    pub module: &'a mut Module,
    pub decorations: &'a mut Decorations,
    pub types: Types,
    pub constants: Constants,
    pub is_kernel: bool,
    pub has_dot_product: bool,
    /// The declarations that there were at first.
    declared: IdSet,
    // Filled by whichever pass needs them.
    pub blocks: Blocks,
    pub nesting: Nesting,
    pub uses: UseCounts,
}

impl<'a> Context<'a> {
    pub fn new(module: &'a mut Module, decorations: &'a mut Decorations) -> Self {
        let mut declared = IdSet::new(module.id_count());
        module.sections.declarations.iter().for_each(|&id| _ = declared.insert(id));
        Self {
            declared,
            has_dot_product: module.has_capability(Capability::DotProduct)
                && module.has_capability(Capability::DotProductInputAll),
            types: Types::new(module, decorations),
            constants: Constants::new(module, decorations),
            is_kernel: module.has_capability(Capability::Kernel) || module.has_capability(Capability::Addresses),
            blocks: Blocks::default(),
            nesting: Nesting::default(),
            uses: UseCounts::default(),
            module,
            decorations,
        }
    }

    /// Runs `pass` on the body of each function that has blocks. The body is out of the module meanwhile.
    pub fn edit_bodies(&mut self, mut pass: impl FnMut(&mut Self, &mut Vec<Id>)) {
        for index in 0..self.module.sections.functions.len() {
            let mut body = std::mem::take(&mut self.module.sections.functions[index].body);
            if body.iter().any(|&id| self.module.op(id) == Op::Label) {
                pass(self, &mut body);
            }
            self.module.sections.functions[index].body = body;
        }
    }

    pub fn is_global(&self, value: Id) -> bool {
        self.declared.contains(value) || self.module.is_fixed(value)
    }

    /// An instruction's effect, given that reading memory that is decorated as volatile is one.
    #[inline]
    pub fn effect(&self, id: Id) -> Effect {
        match effect(self.module, self.module.get(id)) {
            Effect::Observes if self.decorations.anywhere(Traits::UNSTEADY) && !self.reads_steadily(id) => {
                Effect::Unknown
            }
            effect => effect,
        }
    }

    /// Whether nothing but the lack of its result would show that an instruction had gone.
    pub fn is_removable(&self, id: Id) -> bool {
        self.module.op(id) == Op::GUARD || self.effect(id) != Effect::Unknown
    }

    fn reads_steadily(&self, id: Id) -> bool {
        let inst = self.module.get(id);
        match inst.op {
            Op::Load => self.is_steady(inst.pointer()),
            // An interpolation, whose pointer follows the set and the instruction's number.
            Op::ExtInst => self.is_steady(inst.id(2)),
            op => !reads_texels(op) || self.is_steady(inst.id(0)),
        }
    }

    /// Whether a pointer or an image is sure to come from a variable that no decoration makes volatile, or the like.
    fn is_steady(&self, source: Id) -> bool {
        const LONGEST_PATH: usize = 16;
        let module = &*self.module;
        let origin = |&id: &Id| {
            let is_image = matches!(module.op(module.type_of(id)), Op::TypeImage | Op::TypeSampledImage);
            let passes_on = matches!(module.op(id), Op::Load | Op::SampledImage | Op::Image | Op::CopyObject);
            (module.op(id).is_chain() || (is_image && passes_on)).then(|| module.resolve(module.get(id).id(0)))
        };
        let path = std::iter::successors(Some(source), origin).take(LONGEST_PATH);
        let traits = |id| self.decorations.traits(id) | self.types.traits(module.pointee_of(id));
        path.take_while(|&id| !traits(id).any(Traits::UNSTEADY)).any(|id| module.op(id) == Op::Variable)
    }

    /// Has `value` stand in for `id`, which becomes a copy of it if it has decorations to keep.
    pub fn forward(&mut self, id: Id, value: Id) {
        if self.decorations.allow_replacing(id) {
            self.module.replace(id, value);
        } else {
            self.module.rewrite(id, Op::CopyObject, self.module.type_of(id), &[value.word()]);
        }
    }

    /// A new instruction that is decorated like `model`.
    pub fn create_like(&mut self, model: Id, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.module.create(op, ty, operands);
        self.decorations.copy(self.module, model, id);
        id
    }
}
