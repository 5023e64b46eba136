//! Removes debug info: names, sources, lines, the debug-info sets, and whatever only they needed.
//!
//! None of it has semantics, so this pass also runs on a module with unknown instructions. There,
//! anything that such an instruction might name is kept.

use super::keep::KeptNames;
use crate::editor::Editor;
use crate::options::Options;
use crate::spirv::grammar::ExtendedSet;
use crate::spirv::{Decoration, Id, IdSet, Inst, Module, Op};

/// Removes all but the strings and extensions, which `strip_leftovers` takes once dead code is gone
/// too.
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
    let may_be_in_code = has_debug_set || editor.may_contain_any(&[Op::Line, Op::NoLine]);
    let lists = if may_be_in_code {
        sections.lists().collect()
    } else {
        vec![&sections.debug, &sections.tail]
    };
    let mut debug_info = IdSet::default();
    let mut found = Vec::new();
    for &id in lists.into_iter().flatten() {
        if is_debug_info(editor, id, &debug_info, &names, options) {
            debug_info.insert(id);
            found.push(id);
        }
    }

    if has_debug_set {
        let needed = needed_by_others(editor, &debug_info);
        found.retain(|&id| !needed.contains(id));
    }
    remove_all(editor, found);
}

/// Removes the names that were kept for the sake of an interface variable that has gone since.
pub fn strip_stale_names(editor: &mut Editor<'_>) {
    if !editor.options().keep.interface_names {
        return;
    }
    let names = KeptNames::new(editor, editor.options());
    let mut stale = editor.sections.debug.clone();
    stale.retain(|&id| editor.op(id).has_target() && !names.includes(editor, id));
    remove_all(editor, stale);
}

fn remove_all(editor: &mut Editor<'_>, ids: Vec<Id>) {
    for id in ids {
        editor.remove(id);
    }
}

/// `debug_info` holds what has been found before `id`.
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
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
            let inst = module.get(id);
            debug_info.contains(inst.import()) || annotates_debug_info(module, inst, debug_info)
        }
        _ => false,
    }
}

/// An instruction of another non-semantic set goes too if it names debug info, which it would keep
/// alive.
fn annotates_debug_info(module: &Module, inst: Inst<'_>, debug_info: &IdSet) -> bool {
    let is_non_semantic = module.set_of(inst).is_some_and(|set| set.non_semantic);
    let is_in_debug_set = |id| {
        module
            .set_of(module.get(id))
            .is_some_and(|set| set.debug_info)
    };
    is_non_semantic
        && inst
            .uses()
            .any(|used| debug_info.contains(used) || is_in_debug_set(used))
}

fn is_stripped(set: ExtendedSet, options: &Options) -> bool {
    set.debug_info || (set.non_semantic && options.strip_non_semantic)
}

/// Cuts each `OpSource` down to its language and version.
fn keep_only_the_language(editor: &mut Editor<'_>) {
    let is_source = |&id: &Id| editor.op(id) == Op::Source;
    let sources: Vec<Id> = editor.sections.all().filter(is_source).collect();
    for id in sources {
        let operands = editor.get(id).operands();
        let language_and_version: Vec<u32> = operands.iter().copied().take(2).collect();
        editor.rewrite(id, Op::Source, Id::NONE, &language_and_version);
    }
}

fn strip_hlsl_reflection(editor: &mut Editor<'_>) {
    let module = editor.module();
    let has_other_strings = module.sections.all().any(|id| {
        let is_string = matches!(module.op(id), Op::DecorateString | Op::MemberDecorateString);
        is_string && !is_hlsl_reflection(module.get(id))
    });
    let is_unwanted = |&id: &Id| {
        let inst = module.get(id);
        if inst.op != Op::Extension {
            return is_hlsl_reflection(inst);
        }
        match &inst.text(0)[..] {
            b"SPV_GOOGLE_user_type" => true,
            b"SPV_GOOGLE_hlsl_functionality1" | b"SPV_GOOGLE_decorate_string" => !has_other_strings,
            _ => false,
        }
    };
    let unwanted = module.sections.all().filter(is_unwanted).collect();
    remove_all(editor, unwanted);
}

fn is_hlsl_reflection(inst: Inst<'_>) -> bool {
    let Some((decoration, _)) = inst.decoration() else {
        return false;
    };
    matches!(
        decoration,
        Decoration::UserSemantic | Decoration::UserTypeGOOGLE | Decoration::CounterBuffer
    )
}

/// The debug info that a surviving instruction refers to, or might.
fn needed_by_others(module: &Module, debug_info: &IdSet) -> IdSet {
    let survivors = module.sections.all().filter(|&id| !debug_info.contains(id));
    let mut pending: Vec<Id> = survivors
        .flat_map(|id| kept_alive_by(module.get(id)))
        .collect();
    for opaque in &module.opaque {
        if !debug_info.contains(opaque.id) && !module.is_removed(opaque.id) {
            pending.extend(&opaque.may_use);
        }
    }

    let mut needed = IdSet::default();
    while let Some(id) = pending.pop() {
        if debug_info.contains(id) && needed.insert(id) {
            pending.extend(module.get(id).uses());
        }
    }
    needed
}

/// All that an instruction refers to, but for the target of a name or decoration.
fn kept_alive_by(inst: Inst<'_>) -> impl Iterator<Item = Id> {
    inst.uses().skip(usize::from(inst.op.has_target()))
}

/// Removes the strings, and the extensions for non-semantic sets, that nothing needs any more.
pub fn strip_leftovers(editor: &mut Editor<'_>) {
    let module = editor.module();
    let sections = &module.sections;
    let mut candidates: Vec<Id> = [&sections.preamble, &sections.debug, &sections.tail]
        .into_iter()
        .flatten()
        .copied()
        .filter(|&id| matches!(module.op(id), Op::String | Op::Extension))
        .collect();

    let has_strings = candidates.iter().any(|&id| module.op(id) == Op::String);
    let used = if has_strings {
        possibly_used(module)
    } else {
        IdSet::default()
    };
    candidates.retain(|&id| match module.op(id) {
        Op::String => !used.contains(id),
        _ => is_unused_extension(module, id),
    });
    remove_all(editor, candidates);
}

/// What some instruction keeps alive, or an opaque one might.
fn possibly_used(module: &Module) -> IdSet {
    let known = module
        .sections
        .all()
        .flat_map(|id| kept_alive_by(module.get(id)));
    let suspected = module
        .opaque
        .iter()
        .filter(|opaque| !module.is_removed(opaque.id))
        .flat_map(|opaque| opaque.may_use.iter().copied());
    known.chain(suspected).collect()
}

fn is_unused_extension(module: &Module, extension: Id) -> bool {
    match &module.get(extension).text(0)[..] {
        b"SPV_KHR_non_semantic_info" => !module.imports().any(|(_, set)| set.non_semantic),
        b"SPV_KHR_relaxed_extended_instruction" => {
            let refers_forward = |id| module.op(id) == Op::ExtInstWithForwardRefsKHR;
            !module.sections.all().any(refers_forward)
        }
        _ => false,
    }
}
