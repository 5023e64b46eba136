//! A module in its author's terms: entry points, resources, constants and functions, with their
//! names and sizes. `diff` compares these, and the report of `stats` shows the sizes.
//!
//! It reads instructions in the input's order and never by section, so it also works on a module
//! with unknown instructions.

mod annotations;
mod declarations;
mod entry_points;
mod functions;
mod interface;
mod members;
mod spelling;

pub use entry_points::EntryPoint;
pub use functions::{Constant, Function};
pub use interface::{Slot, Variable};
pub use members::Member;

use self::annotations::Annotations;
use self::declarations::Declarations;
use crate::error::Result;
use crate::formats::bytes;
use crate::key::debug_info;
use crate::spirv::grammar::Class;
use crate::spirv::{Id, IdSet, Inst, Module, Op};

const WORD_BYTES: u64 = size_of::<u32>() as u64;

pub struct Reflection {
    /// The header's version word.
    pub version: u32,
    pub generator: u32,
    /// Such as `capability Float16`.
    pub requirements: Vec<String>,
    pub entry_points: Vec<EntryPoint>,
    pub interface: Vec<Variable>,
    pub functions: Vec<Function>,
    pub sizes: Sizes,
    pub has_unknown_instructions: bool,
}

/// In bytes. With the functions' sizes, they add up to the module's.
#[derive(Default)]
pub struct Sizes {
    pub debug_info: u64,
    pub decorations: u64,
    /// Types, constants and global variables.
    pub declarations: u64,
    /// The header, and the instructions before the debug section.
    pub preamble: u64,
}

/// What the parts of a reflection are made from.
struct Context<'a> {
    module: &'a Module,
    annotations: Annotations<'a>,
    declarations: Declarations,
    debug_info: IdSet,
}

impl Reflection {
    pub fn of(file: &[u8]) -> Result<Self> {
        let mut module = Module::default();
        module.read_as_is(&bytes::words(file)?)?;
        let annotations = Annotations::new(&module);
        let context = Context {
            module: &module,
            declarations: Declarations::new(&module, &annotations),
            annotations,
            debug_info: debug_info::find(&module),
        };

        let functions = functions::find(&context);
        let [_magic, version, generator, ..] = module.header();
        Ok(Self {
            version,
            generator,
            requirements: requirements(&context),
            entry_points: entry_points::find(&context),
            interface: interface::find(&context),
            sizes: sizes(&context, &functions, file.len() as u64),
            functions,
            has_unknown_instructions: !module.opaque.is_empty(),
        })
    }
}

impl Context<'_> {
    fn size_of(&self, id: Id) -> u64 {
        self.module.word_count(id) as u64 * WORD_BYTES
    }
}

/// The instructions before the first function.
fn globals(module: &Module) -> impl Iterator<Item = (Id, Inst<'_>)> {
    let instructions = module.ids().map(|id| (id, module.get(id)));
    instructions.take_while(|(_, inst)| inst.op != Op::Function)
}

fn text(inst: Inst<'_>, operand: usize) -> String {
    String::from_utf8_lossy(&inst.text(operand)).into()
}

fn requirements(context: &Context<'_>) -> Vec<String> {
    let mut requirements = Vec::new();
    for (id, inst) in globals(context.module) {
        match inst.op {
            _ if context.debug_info.contains(id) => {}
            Op::Capability => requirements.push(format!("capability {}", inst.capability())),
            Op::Extension => requirements.push(format!("extension {}", text(inst, 0))),
            _ => {}
        }
    }
    requirements.sort();
    requirements.dedup();
    requirements
}

fn sizes(context: &Context<'_>, functions: &[Function], total: u64) -> Sizes {
    let module = context.module;
    let mut sizes = Sizes::default();
    for id in module.ids() {
        if context.debug_info.contains(id) || module.op(id) == Op::String {
            sizes.debug_info += context.size_of(id);
        }
    }
    for (id, inst) in globals(module) {
        let is_declaration = inst.op.is_type() || inst.result_type().is_some();
        if inst.op.class() == Class::Annotation {
            sizes.decorations += context.size_of(id);
        } else if is_declaration && !context.debug_info.contains(id) {
            sizes.declarations += context.size_of(id);
        }
    }

    let code: u64 = functions.iter().map(|function| function.size).sum();
    let counted = sizes.debug_info + sizes.decorations + sizes.declarations + code;
    sizes.preamble = total.saturating_sub(counted);
    sizes
}
