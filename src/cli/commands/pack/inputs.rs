//! Which sources go into the archive, and under which names.

use std::path::Path;

use super::Pack;
use crate::cli::batch::Failures;
use crate::cli::commands::collector::CONTAINERS;
use crate::cli::console::{About, Failure, Outcome, shown};
use crate::cli::input::file::Input;
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::{Source, look_at};

pub fn find(command: &Pack, failures: &mut Failures) -> Outcome<Vec<Source>> {
    let roots = &command.inputs;
    if roots.is_empty() {
        return Ok(Vec::new());
    }

    let skipped = output_to_skip(&command.output);
    let mut sources = command
        .search
        .sources(roots, skipped, &CONTAINERS, failures)?;
    command.debug_out.drop_twins(&mut sources, roots);
    sources.retain(|source| !is_earlier_text_output(command, source));

    if let Some(folder) = &command.relative_to {
        name_relative_to(folder, &mut sources)?;
    }
    command.build.apply_name_by_array(&mut sources);
    Ok(sources)
}

/// The output, if the search is to pass it over. One that holds shaders has to be found, so that
/// the plan refuses to replace it.
fn output_to_skip(output: &Path) -> Option<&Path> {
    if !output.is_file() {
        return None;
    }
    let kind = look_at(&Input::file(output)).ok()?.kind;
    let holds_shaders = kind != Kind::Archive && kind.has_magic();
    if holds_shaders {
        return None;
    }
    Some(output)
}

/// Whether a source is the entries header or the depfile that an earlier run has written.
fn is_earlier_text_output(command: &Pack, source: &Source) -> bool {
    if !source.is_whole(Kind::Text) {
        return false;
    }
    [&command.entries_header, &command.build.depfile]
        .into_iter()
        .flatten()
        .any(|output| same_file::is_same_file(&source.input.path, output).unwrap_or(false))
}

/// Names each source by its path within `folder`. An archive's entries keep their own names.
fn name_relative_to(folder: &Path, sources: &mut [Source]) -> Outcome {
    let absolute_folder = std::path::absolute(folder).about(folder)?;
    for source in sources {
        if source.kind == Kind::Archive {
            continue;
        }
        let path = &source.input.path;
        let absolute_path = std::path::absolute(path).about(path)?;
        let Ok(name) = absolute_path.strip_prefix(&absolute_folder) else {
            let cause = format!("does not lie in {}", shown(folder));
            return Err(Failure::of(path, cause));
        };
        source.input.name = name.into();
    }
    Ok(())
}
