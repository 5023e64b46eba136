//! Finds the calls of each function, and what is done with each parameter and local.

use super::Callee;
use crate::editor::Editor;
use crate::hash::Map;
use crate::spirv::{Id, IdMap, Module, Op};

/// What is done with a pointer, or with any parameter. A root's counts include the uses of the
/// chains into it.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// The parameter or local that it is, or that it leads into by constant indices.
    pub root: Id,
    pub uses: u32,
    pub loads: u32,
    pub stores: u32,
    /// Uses other than plain loads, stores and constant chains.
    pub escapes: u32,
}

/// Every call, sorted by callee. The two lists are parallel.
pub struct CallSites {
    callees: Vec<Id>,
    calls: Vec<Id>,
}

impl CallSites {
    pub fn of(&self, function: Id) -> &[Id] {
        let start = self.callees.partition_point(|&callee| callee < function);
        let count = self.callees[start..]
            .iter()
            .take_while(|&&callee| callee == function)
            .count();
        &self.calls[start..start + count]
    }
}

pub fn survey(editor: &Editor<'_>) -> (IdMap<Usage>, CallSites) {
    let module = editor.module();
    let mut usage = IdMap::new(module.id_count());
    let mut sites = Vec::new();
    for function in &module.sections.functions {
        let body = &function.body;
        let mut has_calls = false;
        for (id, call) in module.with_op(body, Op::FunctionCall) {
            sites.push((call.callee(), id));
            has_calls = true;
        }
        let has_parameters = !module.parameters(body).is_empty();
        if !has_parameters && !has_calls {
            continue;
        }

        find_roots(editor, body, &mut usage);
        for &id in body {
            // Arithmetic can use a parameter, but never a local.
            if has_parameters || !module.op(id).takes_no_pointer() {
                count_uses(module, id, &mut usage);
            }
        }
    }

    sites.sort_unstable();
    let (callees, calls) = sites.into_iter().unzip();
    (usage, CallSites { callees, calls })
}

fn find_roots(editor: &Editor<'_>, body: &[Id], usage: &mut IdMap<Usage>) {
    for &id in body {
        match editor.op(id) {
            Op::FunctionParameter | Op::Variable => usage[id].root = id,
            op if op.is_access_chain() => {
                let base = editor.get(id).pointer();
                if usage[base].root == base && is_plain_constant_chain(editor, id) {
                    usage[id].root = base;
                }
            }
            _ => {}
        }
    }
}

fn is_plain_constant_chain(editor: &Editor<'_>, chain: Id) -> bool {
    constant_path(editor, chain).is_some() && editor.decorations().allow_replacing(chain)
}

/// A chain's indices as literals, if it has some and they are all constant and in range.
pub fn constant_path(module: &Module, chain: Id) -> Option<Vec<u32>> {
    let chain = module.get(chain);
    let mut ty = module.pointee_of(chain.pointer());
    let mut path = Vec::new();
    for index in chain.chain_indices() {
        let member = module.constant_index(ty, index)?;
        path.push(member);
        ty = module.member_type(ty, member);
    }
    if path.is_empty() { None } else { Some(path) }
}

#[inline(always)]
fn count_uses(module: &Module, user: Id, usage: &mut IdMap<Usage>) {
    let inst = module.get(user);
    let mut visited_count = 0;
    inst.for_each_operand_id(|used| {
        let is_first_operand = visited_count == 0;
        visited_count += 1;
        let Some(root) = usage[used].root.some() else {
            return;
        };
        let user_has_root = usage[user].root.is_some();

        let counts = &mut usage[root];
        counts.uses += 1;
        match inst.op {
            Op::Load if !inst.is_special_access() => counts.loads += 1,
            Op::Store if is_first_operand && !inst.is_special_access() => counts.stores += 1,
            op if op.is_access_chain() && user_has_root => {}
            _ => counts.escapes += 1,
        }
    });
}

/// Where a parameter's arguments are: at one operand of each of these calls.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pub calls: &'a [Id],
    pub operand: usize,
}

/// A parameter that is only handed on to unused ones is unused too, however long the chain of
/// calls.
pub fn discount_unused_arguments(
    module: &Module,
    callees: &[Callee<'_>],
    usage: &mut IdMap<Usage>,
) {
    let parameters = callees.iter().flat_map(|callee| callee.parameters).copied();
    let mut unused: Vec<Id> = parameters.filter(|&id| usage[id].uses == 0).collect();
    if unused.is_empty() {
        return;
    }

    let mut by_parameter: Map<Id, Arguments<'_>> =
        Map::with_capacity_and_hasher(callees.len(), Default::default());
    for callee in callees {
        by_parameter.extend(callee.parameters_with_arguments());
    }

    while let Some(parameter) = unused.pop() {
        let arguments = by_parameter[&parameter];
        for &call in arguments.calls {
            let argument = module.get(call).id(arguments.operand);
            if !by_parameter.contains_key(&argument) {
                continue;
            }
            usage[argument].uses -= 1;
            if usage[argument].uses == 0 {
                unused.push(argument);
            }
        }
    }
}
