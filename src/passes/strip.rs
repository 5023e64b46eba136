//! Removes debug info: names, sources, lines, the debug-info sets, and whatever only they needed.
//!
//! None of it has semantics, so this pass also runs on a module with unknown instructions. There, anything that such
//! an instruction might name is kept.

use super::keep::KeptNames;
use crate::options::Options;
use crate::spirv::grammar::ExtendedSet;
use crate::spirv::{Decoration, Id, IdSet, Inst, Module, Op};

/// Removes all but the strings and extensions, which `strip_leftovers` takes once dead code is gone too.
pub fn strip(module: &mut Module, options: &Options) {
    let names = KeptNames::new(module, options);
    let has_debug_set = module.imports().any(|(_, set)| is_stripped(set, options));
    if options.strip_hlsl_reflection {
        strip_hlsl_reflection(module);
    }
    if options.keep.interface_names {
        keep_only_the_language(module);
    }
    let touches_code = has_debug_set || module.may_contain_any(&[Op::Line, Op::NoLine]);
    let sections = std::mem::take(&mut module.sections);
    let lists = if touches_code { sections.lists().collect() } else { vec![&sections.debug, &sections.tail] };
    let (mut doomed, mut results) = (IdSet::default(), Vec::new());
    for list in lists {
        for &id in list {
            match (is_debug_info(module, id, &doomed, &names, options), module.has_result(id)) {
                (true, true) => results.extend(doomed.insert(id).then_some(id)),
                (true, false) => module.remove(id),
                (false, _) => {}
            }
        }
    }
    module.sections = sections;
    if has_debug_set {
        let needed = needed_by_others(module, &doomed);
        results.into_iter().filter(|&id| !needed.contains(id)).for_each(|id| module.remove(id));
    }
    if touches_code { module.commit_removals() } else { module.outside_functions(Module::commit_removals) }
}

/// Removes the names that were kept for the sake of an interface variable that has gone since.
pub fn strip_stale_names(module: &mut Module, options: &Options) {
    if !options.keep.interface_names {
        return;
    }
    let (names, mut stale) = (KeptNames::new(module, options), module.sections.debug.clone());
    stale.retain(|&id| module.op(id).has_target() && !names.includes(module, id));
    if !stale.is_empty() {
        stale.into_iter().for_each(|id| module.remove(id));
        module.outside_functions(Module::commit_removals);
    }
}

#[inline]
fn is_debug_info(module: &Module, id: Id, doomed: &IdSet, names: &KeptNames<'_>, options: &Options) -> bool {
    match module.op(id) {
        Op::Source => !options.keep.interface_names,
        Op::SourceContinued | Op::SourceExtension | Op::Line | Op::NoLine | Op::ModuleProcessed => true,
        Op::Name | Op::MemberName => !names.includes(module, id),
        Op::ExtInstImport => module.imported_set(id).is_some_and(|set| is_stripped(set, options)),
        // A note in another non-semantic set goes too if it is about debug info, which it would keep in.
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
            let inst = module.get(id);
            let is_doomed =
                |used| doomed.contains(used) || module.set_of(module.get(used)).is_some_and(|set| set.debug_info);
            let is_note = || module.set_of(inst).is_some_and(|set| set.non_semantic);
            doomed.contains(inst.import()) || (is_note() && inst.uses().any(is_doomed))
        }
        _ => false,
    }
}

fn is_stripped(set: ExtendedSet, options: &Options) -> bool {
    set.debug_info || (set.non_semantic && options.strip_non_semantic)
}

fn keep_only_the_language(module: &mut Module) {
    for id in module.sections.all().filter(|&id| module.op(id) == Op::Source).collect::<Vec<Id>>() {
        let (language, version) = (module.get(id).literal(0), module.get(id).literal(1));
        module.rewrite(id, Op::Source, Id::NONE, &[language, version]);
    }
}

fn strip_hlsl_reflection(module: &mut Module) {
    let is_reflection = |id: Id| {
        let decoration = module.get(id).decoration().map(|(decoration, _)| decoration);
        matches!(decoration, Some(Decoration::UserSemantic | Decoration::UserTypeGOOGLE | Decoration::CounterBuffer))
    };
    let has_other_strings = module
        .sections
        .all()
        .any(|id| matches!(module.op(id), Op::DecorateString | Op::MemberDecorateString) && !is_reflection(id));
    let is_spare = |id: Id| match &module.get(id).text(0)[..] {
        b"SPV_GOOGLE_user_type" => true,
        b"SPV_GOOGLE_hlsl_functionality1" | b"SPV_GOOGLE_decorate_string" => !has_other_strings,
        _ => false,
    };
    let doomed =
        module.sections.all().filter(|&id| is_reflection(id) || (module.op(id) == Op::Extension && is_spare(id)));
    doomed.collect::<Vec<Id>>().into_iter().for_each(|id| module.remove(id));
}

/// The doomed instructions that a surviving one refers to, or might.
fn needed_by_others(module: &Module, doomed: &IdSet) -> IdSet {
    let mut needed = IdSet::default();
    let survivors = module.sections.all().filter(|&id| !doomed.contains(id));
    let mut pending: Vec<Id> = survivors.flat_map(|id| kept_alive_by(module.get(id))).collect();
    pending.extend(
        module
            .opaque
            .iter()
            .filter(|opaque| !doomed.contains(opaque.id) && !module.is_removed(opaque.id))
            .flat_map(|opaque| &opaque.may_use),
    );
    while let Some(id) = pending.pop() {
        if doomed.contains(id) && needed.insert(id) {
            pending.extend(module.get(id).uses());
        }
    }
    needed
}

fn kept_alive_by(inst: Inst<'_>) -> impl Iterator<Item = Id> {
    inst.uses().skip(usize::from(inst.op.has_target()))
}

/// Removes the strings, and the extensions for non-semantic sets, that nothing needs any more.
pub fn strip_leftovers(module: &mut Module) {
    let sections = &module.sections;
    let candidates = sections.preamble.iter().chain(&sections.debug).chain(&sections.tail).copied();
    let mut candidates: Vec<Id> =
        candidates.filter(|&id| matches!(module.op(id), Op::String | Op::Extension)).collect();
    let mut used = IdSet::default();
    if candidates.iter().any(|&id| module.op(id) == Op::String) {
        let maybe =
            module.opaque.iter().filter(|opaque| !module.is_removed(opaque.id)).flat_map(|opaque| &opaque.may_use);
        for id in sections.all().flat_map(|id| kept_alive_by(module.get(id))).chain(maybe.copied()) {
            used.insert(id);
        }
    }
    candidates
        .retain(|&id| if module.op(id) == Op::String { !used.contains(id) } else { is_spare_extension(module, id) });
    if !candidates.is_empty() {
        candidates.into_iter().for_each(|id| module.remove(id));
        module.commit_removals();
    }
}

fn is_spare_extension(module: &Module, extension: Id) -> bool {
    match &module.get(extension).text(0)[..] {
        b"SPV_KHR_non_semantic_info" => !module.imports().any(|(_, set)| set.non_semantic),
        b"SPV_KHR_relaxed_extended_instruction" => {
            !module.sections.all().any(|id| module.op(id) == Op::ExtInstWithForwardRefsKHR)
        }
        _ => false,
    }
}
