//! Removes debug info: names, sources, lines, the debug-info sets, and whatever only they needed.
//!
//! None of it has semantics, so this pass also runs on a module with unknown instructions. There, anything that such
//! an instruction might name is kept.

use super::keep::KeptNames;
use crate::editor::Editor;
use crate::options::Options;
use crate::spirv::grammar::ExtendedSet;
use crate::spirv::{Decoration, Id, IdSet, Inst, Module, Op};

/// Removes all but the strings and extensions, which `strip_leftovers` takes once dead code is gone too.
pub fn strip(editor: &mut Editor<'_>) {
    let options = editor.options();
    let names = KeptNames::new(editor, options);
    let has_debug_set = editor.imports().any(|(_, set)| is_stripped(set, options));
    if options.strip_hlsl_reflection {
        strip_hlsl_reflection(editor);
    }
    if options.keep.interface_names {
        keep_only_the_language(editor);
    }
    let sections = &editor.sections;
    let is_in_code = has_debug_set || editor.may_contain_any(&[Op::Line, Op::NoLine]);
    let lists = if is_in_code {
        sections.lists().collect()
    } else {
        vec![&sections.debug, &sections.tail]
    };
    let (mut debug_info, mut found) = (IdSet::default(), Vec::new());
    for &id in lists.into_iter().flatten() {
        if is_debug_info(editor, id, &debug_info, &names, options) {
            debug_info.insert(id);
            found.push(id);
        }
    }
    let needed = if has_debug_set {
        needed_by_others(editor, &debug_info)
    } else {
        IdSet::default()
    };
    found
        .into_iter()
        .filter(|&id| !needed.contains(id))
        .for_each(|id| editor.remove(id));
}

/// Removes the names that were kept for the sake of an interface variable that has gone since.
pub fn strip_stale_names(editor: &mut Editor<'_>) {
    if editor.options().keep.interface_names {
        let (names, mut stale) = (
            KeptNames::new(editor, editor.options()),
            editor.sections.debug.clone(),
        );
        stale.retain(|&id| editor.op(id).has_target() && !names.includes(editor, id));
        stale.into_iter().for_each(|id| editor.remove(id));
    }
}

#[inline]
fn is_debug_info(
    module: &Module,
    id: Id,
    debug_info: &IdSet,
    names: &KeptNames<'_>,
    options: &Options,
) -> bool {
    match module.op(id) {
        Op::Source => !options.keep.interface_names,
        Op::SourceContinued | Op::SourceExtension | Op::Line | Op::NoLine | Op::ModuleProcessed => {
            true
        }
        Op::Name | Op::MemberName => !names.includes(module, id),
        Op::ExtInstImport => module
            .imported_set(id)
            .is_some_and(|set| is_stripped(set, options)),
        // An instruction of another non-semantic set goes too if it names debug info, which it would keep alive.
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
            let inst = module.get(id);
            let is_debug = |used| {
                debug_info.contains(used)
                    || module
                        .set_of(module.get(used))
                        .is_some_and(|set| set.debug_info)
            };
            let is_non_semantic = || module.set_of(inst).is_some_and(|set| set.non_semantic);
            debug_info.contains(inst.import()) || (is_non_semantic() && inst.uses().any(is_debug))
        }
        _ => false,
    }
}

fn is_stripped(set: ExtendedSet, options: &Options) -> bool {
    set.debug_info || (set.non_semantic && options.strip_non_semantic)
}

fn keep_only_the_language(editor: &mut Editor<'_>) {
    for id in editor
        .sections
        .all()
        .filter(|&id| editor.op(id) == Op::Source)
        .collect::<Vec<Id>>()
    {
        let language_and_version =
            Vec::from_iter(editor.get(id).operands().iter().copied().take(2));
        editor.rewrite(id, Op::Source, Id::NONE, &language_and_version);
    }
}

fn strip_hlsl_reflection(editor: &mut Editor<'_>) {
    let module = editor.module();
    let is_reflection = |id: Id| {
        let decoration = module
            .get(id)
            .decoration()
            .map(|(decoration, _)| decoration);
        matches!(
            decoration,
            Some(Decoration::UserSemantic | Decoration::UserTypeGOOGLE | Decoration::CounterBuffer)
        )
    };
    let has_other_strings = module.sections.all().any(|id| {
        matches!(module.op(id), Op::DecorateString | Op::MemberDecorateString) && !is_reflection(id)
    });
    let is_unused = |id: Id| match &module.get(id).text(0)[..] {
        b"SPV_GOOGLE_user_type" => true,
        b"SPV_GOOGLE_hlsl_functionality1" | b"SPV_GOOGLE_decorate_string" => !has_other_strings,
        _ => false,
    };
    let unwanted = module
        .sections
        .all()
        .filter(|&id| is_reflection(id) || (module.op(id) == Op::Extension && is_unused(id)));
    unwanted
        .collect::<Vec<Id>>()
        .into_iter()
        .for_each(|id| editor.remove(id));
}

/// The debug info that a surviving one refers to, or might.
fn needed_by_others(module: &Module, debug_info: &IdSet) -> IdSet {
    let mut needed = IdSet::default();
    let survivors = module.sections.all().filter(|&id| !debug_info.contains(id));
    let mut pending: Vec<Id> = survivors
        .flat_map(|id| kept_alive_by(module.get(id)))
        .collect();
    pending.extend(
        module
            .opaque
            .iter()
            .filter(|opaque| !debug_info.contains(opaque.id) && !module.is_removed(opaque.id))
            .flat_map(|opaque| &opaque.may_use),
    );
    while let Some(id) = pending.pop() {
        if debug_info.contains(id) && needed.insert(id) {
            pending.extend(module.get(id).uses());
        }
    }
    needed
}

fn kept_alive_by(inst: Inst<'_>) -> impl Iterator<Item = Id> {
    inst.uses().skip(usize::from(inst.op.has_target()))
}

/// Removes the strings, and the extensions for non-semantic sets, that nothing needs any more.
pub fn strip_leftovers(editor: &mut Editor<'_>) {
    let (module, sections) = (editor.module(), &editor.sections);
    let candidates = sections
        .preamble
        .iter()
        .chain(&sections.debug)
        .chain(&sections.tail)
        .copied();
    let mut candidates: Vec<Id> = candidates
        .filter(|&id| matches!(module.op(id), Op::String | Op::Extension))
        .collect();
    let mut used = IdSet::default();
    if candidates.iter().any(|&id| module.op(id) == Op::String) {
        let maybe = module
            .opaque
            .iter()
            .filter(|opaque| !module.is_removed(opaque.id))
            .flat_map(|opaque| &opaque.may_use);
        for id in sections
            .all()
            .flat_map(|id| kept_alive_by(module.get(id)))
            .chain(maybe.copied())
        {
            used.insert(id);
        }
    }
    candidates.retain(|&id| {
        if module.op(id) == Op::String {
            !used.contains(id)
        } else {
            is_unused_extension(module, id)
        }
    });
    candidates.into_iter().for_each(|id| editor.remove(id));
}

fn is_unused_extension(module: &Module, extension: Id) -> bool {
    match &module.get(extension).text(0)[..] {
        b"SPV_KHR_non_semantic_info" => !module.imports().any(|(_, set)| set.non_semantic),
        b"SPV_KHR_relaxed_extended_instruction" => !module
            .sections
            .all()
            .any(|id| module.op(id) == Op::ExtInstWithForwardRefsKHR),
        _ => false,
    }
}
