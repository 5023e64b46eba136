//! Finding the layer's library, and describing it to the Vulkan loader.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use crate::cli::console::{About, Failure, Outcome, shown};

pub const NAME: &str = "VK_LAYER_SPVMIN_shrink";
pub const LIBRARY_VARIABLE: &str = "SPVMIN_LAYER_LIBRARY";

/// The loader warns of a layer that is older than the program's Vulkan. This one passes on what it
/// does not know.
const API_VERSION: &str = "1.4.341";

/// Looks beside the program, where cargo leaves the layer, and where an installation has it.
pub fn find_library() -> Outcome<PathBuf> {
    if let Some(chosen) = std::env::var_os(LIBRARY_VARIABLE).filter(|path| !path.is_empty()) {
        let chosen = Path::new(&chosen);
        if !chosen.is_file() {
            let cause = format!("{LIBRARY_VARIABLE} names this, but it is no file");
            return Err(Failure::of(chosen, cause));
        }
        return std::path::absolute(chosen).about(chosen);
    }

    let mut program = std::env::current_exe().about(Path::new("spvmin"))?;
    if program.is_symlink() {
        program = program.canonicalize().about(&program)?;
    }
    let folder = program.parent().unwrap_or(&program);
    let prefix = folder.parent().unwrap_or(folder);
    let name = format!("{DLL_PREFIX}spvmin_layer{DLL_SUFFIX}");
    let places = [folder.join(&name), prefix.join("lib").join(&name)];
    if let Some(found) = places.into_iter().find(|place| place.is_file()) {
        return Ok(found);
    }
    Err(Failure::Work(format!(
        "`run` needs its Vulkan layer, {name}, which `cargo install` leaves out.\n\
         The wheel and the release archive have it. Or run `cargo build --release -p spvmin-layer` \
         in spvmin's source,\nand copy target/release/{name} to {}, or name it in \
         {LIBRARY_VARIABLE}",
        shown(folder)
    )))
}

pub fn manifest(library: &Path) -> Outcome<String> {
    let Some(library_path) = library.to_str() else {
        return Err(Failure::of(library, "the loader needs a path in UTF-8"));
    };
    let manifest = serde_json::json!({
        "file_format_version": "1.1.2",
        "layer": {
            "name": NAME,
            "type": "GLOBAL",
            "library_path": library_path,
            "api_version": API_VERSION,
            "implementation_version": "1",
            "description": "Shrinks each shader on its way to the driver",
        },
    });
    Ok(format!("{manifest:#}\n"))
}
