//! Functions, each as a shape and the constants and variables that fill it.
//!
//! Two builds of one source give equal shapes, whatever their numbering and debug info. So do two
//! sources that differ only in a constant or a binding, which can then be named.

use std::sync::Arc;

use super::{Context, annotations, globals};
use crate::hash::{Digest, Map};
use crate::spirv::{Decoration, Id, IdMap, Inst, Op};

pub struct Function {
    pub id: Id,
    /// Its debug name, or else that of its entry point.
    pub name: Option<String>,
    /// Counts from 1.
    pub position: usize,
    /// In bytes, without debug info.
    pub size: u64,
    /// A hash of its type.
    pub signature: u64,
    /// A hash of its code, without the values of constants and the slots of variables.
    pub shape: u64,
    /// One for each use, in order.
    pub constants: Vec<Constant>,
    /// The global variables, specialization constants and callees, in order of first use.
    pub globals: Vec<Id>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Constant {
    /// Tells apart long constants whose texts are cut short.
    pub digest: u64,
    pub text: Arc<str>,
}

impl Function {
    /// Its name as it was in the source, to which glslang adds the parameters' types.
    pub fn label(&self) -> String {
        match &self.name {
            Some(name) => name.split('(').next().unwrap_or(name).into(),
            None => format!("#{}", self.position),
        }
    }
}

pub fn find(context: &Context<'_>) -> Vec<Function> {
    let module = context.module;
    let mut entry_names: Map<Id, String> = Map::default();
    for (_, inst) in globals(module).filter(|(_, inst)| inst.op == Op::EntryPoint) {
        let name = String::from_utf8_lossy(&inst.entry_name()).into();
        entry_names.entry(inst.entry_function()).or_insert(name);
    }

    let mut functions = Vec::new();
    let mut numbers = IdMap::new(module.id_count());
    let mut ids = module.ids().filter(|&id| !context.debug_info.contains(id));
    while let Some(id) = ids.find(|&id| module.op(id) == Op::Function) {
        let name = context.annotations.name(id);
        let name = name.or_else(|| entry_names.remove(&id));
        let mut walk = Walk::new(context, &mut numbers, id);
        walk.function.name = name;
        walk.function.position = functions.len() + 1;
        walk.add(id);
        for id in ids.by_ref() {
            walk.add(id);
            if module.op(id) == Op::FunctionEnd {
                break;
            }
        }
        functions.push(walk.function);
    }
    functions
}

/// An id's place among those of one function, in order of first mention.
#[derive(Clone, Copy, Default)]
struct Number {
    function: Id,
    value: u32,
}

struct Walk<'a> {
    context: &'a Context<'a>,
    numbers: &'a mut IdMap<Number>,
    next_number: u32,
    function: Function,
}

impl<'a> Walk<'a> {
    fn new(context: &'a Context<'a>, numbers: &'a mut IdMap<Number>, id: Id) -> Self {
        let function_type = context.module.get(id).function_type();
        Self {
            context,
            numbers,
            next_number: 0,
            function: Function {
                id,
                name: None,
                position: 0,
                size: 0,
                signature: context.declarations.get(function_type).digest,
                shape: 0,
                constants: Vec::new(),
                globals: Vec::new(),
            },
        }
    }

    fn add(&mut self, id: Id) {
        let context = self.context;
        let inst = context.module.get(id);
        self.function.size += context.size_of(id);
        // The order of variables means nothing, so each counts where it is first used.
        if inst.op.is_variable() {
            return;
        }

        let mut shape = Digest::of(self.function.shape).with(inst.op.0);
        if inst.has_result() {
            let decorations = context.annotations.decorations(id).iter().copied();
            shape = shape
                .with(self.number(id))
                .with(context.declarations.get(inst.result_type()).digest)
                .with(annotations::digest(decorations));
        }
        shape = shape.with_all(inst.operands_with(0, |used| {
            // A member's index is no constant that the author has written.
            if inst.op.is_access_chain() && context.module.is_fixed_constant(used) {
                return context.declarations.get(used).digest;
            }
            self.operand(used)
        }));
        self.function.shape = shape.finish();
    }

    /// What an operand adds to the shape.
    fn operand(&mut self, id: Id) -> u64 {
        let context = self.context;
        let inst = context.module.get(id);
        let declaration = context.declarations.get(id);
        let type_digest = context.declarations.get(inst.result_type()).digest;

        if context.module.is_fixed_constant(id) || inst.op == Op::String {
            self.function.constants.push(Constant {
                digest: declaration.digest,
                text: Arc::clone(&declaration.text),
            });
            return type_digest;
        }
        if inst.op.is_variable() || is_scalar_spec_constant(inst.op) {
            return self.variable(id, inst).with(type_digest).finish();
        }
        if inst.op == Op::Function {
            if !self.is_numbered(id) {
                self.function.globals.push(id);
            }
        } else if id < self.function.id {
            return declaration.digest;
        }
        self.number(id).into()
    }

    fn variable(&mut self, id: Id, inst: Inst<'_>) -> Digest {
        let is_first_use = !self.is_numbered(id);
        let digest = Digest::of(self.number(id));
        if !is_first_use {
            return digest;
        }

        if id < self.function.id {
            self.function.globals.push(id);
        }
        // An initializer that is itself a variable is not followed, which bounds the recursion.
        let initializer = inst.initializer();
        let has_constant = self.context.module.is_fixed_constant(initializer);
        digest
            .with_all(has_constant.then(|| self.operand(initializer)))
            .with_all(self.context.annotations.number(id, Decoration::BuiltIn))
    }

    fn is_numbered(&self, id: Id) -> bool {
        self.numbers[id].function == self.function.id
    }

    fn number(&mut self, id: Id) -> u32 {
        let number = &mut self.numbers[id];
        if number.function != self.function.id {
            number.function = self.function.id;
            number.value = self.next_number;
            self.next_number += 1;
        }
        number.value
    }
}

fn is_scalar_spec_constant(op: Op) -> bool {
    matches!(
        op,
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse
    )
}
