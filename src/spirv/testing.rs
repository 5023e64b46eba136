//! Small modules for unit tests, which have no assembler.

use super::encoding::first_word;
use super::{Capability, ExecutionModel, MAGIC, Module, Op};

const VOID: u32 = 1;
const MAIN_TYPE: u32 = 2;
pub const INT: u32 = 3;
pub const ONE: u32 = 4;
pub const MAIN: u32 = 5;
/// The first number that a test is free to use.
pub const FREE: u32 = 10;
const BOUND: u32 = 100;

const VERSION: u32 = 0x0001_0000;
const LOGICAL_ADDRESSING: u32 = 0;
const GLSL450_MEMORY_MODEL: u32 = 1;
const EMPTY_STRING: u32 = 0;

/// An opcode, and all the words after the first.
pub type Line<'a> = (Op, &'a [u32]);

const PREAMBLE: &[Line<'_>] = &[
    (Op::Capability, &[Capability::Shader.0]),
    (Op::MemoryModel, &[LOGICAL_ADDRESSING, GLSL450_MEMORY_MODEL]),
    (
        Op::EntryPoint,
        &[ExecutionModel::GLCompute.0, MAIN, EMPTY_STRING],
    ),
];

const DECLARATIONS: &[Line<'_>] = &[
    (Op::TypeVoid, &[VOID]),
    (Op::TypeFunction, &[MAIN_TYPE, VOID]),
    (Op::TypeInt, &[INT, 32, 0]),
    (Op::Constant, &[INT, ONE, 1]),
];

/// A module with one entry point, whose function holds `code`. `INT` and `ONE` are declared.
pub fn with_code(annotations: &[Line<'_>], code: &[Line<'_>]) -> Module {
    let mut lines = [PREAMBLE, annotations, DECLARATIONS].concat();
    lines.push((Op::Function, &[VOID, MAIN, 0, MAIN_TYPE]));
    lines.extend(code);
    lines.push((Op::FunctionEnd, &[]));

    let mut words = vec![MAGIC, VERSION, 0, BOUND, 0];
    for (op, operands) in lines {
        words.push(first_word(op, 1 + operands.len()));
        words.extend(operands);
    }

    let mut module = Module::default();
    module.read(&words).unwrap();
    module
}

/// A function whose block n branches to the blocks `successors[n]`.
pub fn with_graph(successors: &[Vec<usize>]) -> Module {
    let mut code = Vec::new();
    for (block, targets) in successors.iter().enumerate() {
        code.push((Op::Label, vec![label(block)]));
        code.push(terminator(targets));
    }

    let lines: Vec<Line<'_>> = code
        .iter()
        .map(|(op, operands)| (*op, &operands[..]))
        .collect();
    with_code(&[], &lines)
}

fn label(block: usize) -> u32 {
    FREE + block as u32
}

/// A switch to these blocks, or a return if there are none.
fn terminator(targets: &[usize]) -> (Op, Vec<u32>) {
    let [default, cases @ ..] = targets else {
        return (Op::Return, Vec::new());
    };
    let mut operands = vec![ONE, label(*default)];
    for (value, &target) in (1..).zip(cases) {
        operands.extend([value, label(target)]);
    }
    (Op::Switch, operands)
}
