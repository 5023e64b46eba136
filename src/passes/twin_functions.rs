//! Merges functions whose instructions and decorations are the same. Only those that nothing but calls name can go.

use crate::hash::Map;
use crate::maps::{Calls, Decorations, Traits, contents};
use crate::spirv::{Function, Id, IdMap, Module};

pub fn merge_twin_functions(module: &mut Module, decorations: &Decorations) {
    // Few functions have even the type and length of another.
    let outline = |function: &Function| {
        let opening = &function.body[..module.opening_length(&function.body)];
        let locals = opening.iter().filter(|&&id| module.op(id).is_variable()).count();
        (module.get(function.id()).id(1), function.body.len() - locals)
    };
    let outlines: Vec<(Id, usize)> = module.sections.functions.iter().map(outline).collect();
    let mut lookalikes: Map<(Id, usize), usize> = Map::default();
    outlines.iter().for_each(|&outline| *lookalikes.entry(outline).or_default() += 1);
    if lookalikes.len() == outlines.len() {
        return;
    }
    let calls = Calls::new(module);
    let only_called = super::parameters::only_called(module, decorations);
    let mut functions = std::mem::take(&mut module.sections.functions);
    let (mut firsts, mut ordinals): (Map<Vec<u64>, Id>, IdMap<u64>) = Default::default();
    let revision = module.revision();
    for index in calls.callees_first() {
        let (id, function) = (functions[index].id(), &mut functions[index]);
        if lookalikes[&outlines[index]] == 1 || !only_called.contains(id) || !function.prelude.is_empty() {
            continue;
        }
        module.commit_list(&mut function.body);
        let Some(description) = describe(module, decorations, &function.body, &mut ordinals) else { continue };
        let first = *firsts.entry(description).or_insert(id);
        if first != id {
            function.body.drain(..).for_each(|inner| module.remove(inner));
            module.replace(id, first);
        }
    }
    functions.retain(|function| !function.body.is_empty());
    module.sections.functions = functions;
    if module.revision() != revision {
        module.commit();
    }
}

/// All that a function says, with its own ids as ordinals. A local is described where it is first used, so that the
/// order of their declarations does not count.
fn describe(module: &Module, decorations: &Decorations, body: &[Id], ordinals: &mut IdMap<u64>) -> Option<Vec<u64>> {
    const OWN: u64 = 1 << 32;
    const UNUSED_LOCAL: u64 = u64::MAX;
    let (locals, mut code): (Vec<Id>, Vec<Id>) = body.iter().partition(|&&id| module.op(id).is_variable());
    locals.iter().for_each(|&id| ordinals[id] = UNUSED_LOCAL);
    code.iter().zip(OWN..).for_each(|(&id, ordinal)| ordinals[id] = ordinal);
    let mut description = Vec::new();
    let mut next = 0;
    while let Some(&id) = code.get(next).filter(|&&id| !decorations.traits(id).any(Traits::GROUPED)) {
        let inst = module.get(id);
        description.extend([inst.op.0.into(), inst.result_type().word().into(), inst.operands().len() as u64]);
        description.extend(inst.operands_with(0, |used| {
            if ordinals[used] == UNUSED_LOCAL {
                ordinals[used] = OWN + code.len() as u64;
                code.push(used);
            }
            ordinals[used].max(used.word().into())
        }));
        for (op, operands) in contents(module, decorations.of(id)) {
            description.extend([OWN + u64::from(op.0), operands.len() as u64].into_iter().chain(operands));
        }
        next += 1;
    }
    body.iter().for_each(|&id| ordinals[id] = 0);
    (next == code.len()).then_some(description)
}
