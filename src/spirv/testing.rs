//! Small modules for unit tests, which have no assembler.

use super::{MAGIC, Module, Op};

pub const INT: u32 = 3;
pub const ONE: u32 = 4;
pub const MAIN: u32 = 5;
/// The first number that a test is free to use.
pub const FREE: u32 = 10;

pub type Line<'a> = (Op, &'a [u32]);

/// A module with one entry point, whose function holds `code`. `INT` and `ONE` are declared.
pub fn with_code(annotations: &[Line<'_>], code: &[Line<'_>]) -> Module {
    let preamble: [Line<'_>; 3] = [
        (Op::Capability, &[1]),
        (Op::MemoryModel, &[0, 1]),
        (Op::EntryPoint, &[5, MAIN, 0]),
    ];
    let declarations: [Line<'_>; 5] = [
        (Op::TypeVoid, &[1]),
        (Op::TypeFunction, &[2, 1]),
        (Op::TypeInt, &[INT, 32, 0]),
        (Op::Constant, &[INT, ONE, 1]),
        (Op::Function, &[1, MAIN, 0, 2]),
    ];
    let mut words = vec![MAGIC, 0x0001_0000, 0, 100, 0];
    for (op, operands) in [
        &preamble,
        annotations,
        &declarations,
        code,
        &[(Op::FunctionEnd, &[])],
    ]
    .concat()
    {
        words.push((operands.len() as u32 + 1) << 16 | u32::from(op.0));
        words.extend(operands);
    }
    let mut module = Module::default();
    module.read(&words).unwrap();
    module
}

/// A function whose block n branches to the blocks `successors[n]`.
pub fn with_graph(successors: &[Vec<usize>]) -> Module {
    let label = |block: usize| FREE + block as u32;
    let mut code = Vec::new();
    for (block, targets) in successors.iter().enumerate() {
        let cases = targets
            .iter()
            .zip(0..)
            .flat_map(|(&target, case)| [case, label(target)]);
        code.push((Op::Label, vec![label(block)]));
        code.push(if targets.is_empty() {
            (Op::Return, Vec::new())
        } else {
            (Op::Switch, [ONE].into_iter().chain(cases.skip(1)).collect())
        });
    }
    with_code(
        &[],
        &code
            .iter()
            .map(|(op, operands)| (*op, &operands[..]))
            .collect::<Vec<_>>(),
    )
}
