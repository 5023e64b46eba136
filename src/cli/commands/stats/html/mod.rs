//! `stats --html`: one page, with its style, scripts and data inside.

mod anatomy;
mod shares;

use std::collections::HashMap;

use serde::Serialize;

use super::measure::Measured;
use crate::cli::batch::{self, Progress};
use crate::cli::console::{Failure, Outcome};
use crate::cli::json::Statistics;
use anatomy::Anatomy;

/// How every report starts. A file that starts otherwise is not replaced.
pub const MARK: &str = "<!doctype html><!-- spvmin stats -->";

const HEAD: &str = include_str!("page/head.html");
const STYLE: &str = include_str!("page/style.css");
const BODY: &str = include_str!("page/body.html");
const LIBRARY_LICENCE: &str = include_str!("vendor/d3-hierarchy.LICENSE");
const LIBRARY: &str = include_str!("vendor/d3-hierarchy.min.js");
/// They share one scope, and the last one starts the page.
const SCRIPTS: [&str; 7] = [
    include_str!("page/elements.js"),
    include_str!("page/tree.js"),
    include_str!("page/treemap.js"),
    include_str!("page/module.js"),
    include_str!("page/explorer.js"),
    include_str!("page/overview.js"),
    include_str!("page/main.js"),
];

/// `page/data.d.ts` declares the same for the scripts.
#[derive(Serialize)]
struct Data<'a> {
    statistics: &'a Statistics,
    failed: usize,
    /// Thousands of modules have the same few parts and passes, so they refer to these by index.
    labels: Vec<String>,
    modules: Vec<ModuleData>,
}

#[derive(Serialize)]
struct ModuleData {
    path: String,
    raw: u64,
    shrunk: u64,
    packed: u64,
    /// A number that the modules with one fingerprint share.
    group: usize,
    parts: Vec<(usize, i64)>,
    passes: Vec<(usize, i64)>,
}

/// `archive` is what `pack --shrink` makes of the modules.
pub fn render(
    statistics: &Statistics,
    modules: &[Measured<'_>],
    archive: &[u8],
    failed: usize,
) -> Outcome<String> {
    let mut labels = Labels::default();
    let modules = describe(modules, archive, &mut labels)?;
    let data = Data {
        statistics,
        failed,
        labels: labels.texts,
        modules,
    };
    let json = serde_json::to_string(&data).map_err(|cause| Failure::Work(cause.to_string()))?;
    // In JSON, `<` occurs only within strings. Without it, no name can end the script element.
    let json = json.replace('<', "\\u003c");

    let scripts = SCRIPTS.join("\n");
    Ok(format!(
        "{MARK}\n{HEAD}<style>\n{STYLE}</style>\n{BODY}\
         <script id=\"data\" type=\"application/json\">{json}</script>\n\
         <script>\n/* d3-hierarchy\n\n{LIBRARY_LICENCE}*/\n{LIBRARY}</script>\n\
         <script>\n\"use strict\";\n{scripts}</script>\n"
    ))
}

fn describe(
    modules: &[Measured<'_>],
    archive: &[u8],
    labels: &mut Labels,
) -> Outcome<Vec<ModuleData>> {
    let packed_sizes =
        shares::share_out(archive, modules).map_err(|cause| Failure::Work(cause.to_string()))?;
    let anatomies = batch::map(modules, Progress::OnATerminal, |workspace, module| {
        Anatomy::of(module.source, &mut workspace.bytes)
    });

    let mut groups = HashMap::new();
    let mut described = Vec::new();
    for ((module, anatomy), packed) in modules.iter().zip(anatomies).zip(packed_sizes) {
        let anatomy = anatomy?;
        let next_group = groups.len();
        described.push(ModuleData {
            path: path_in_tree(module),
            raw: module.size,
            shrunk: module.shrunk,
            packed,
            group: *groups.entry(module.fingerprint).or_insert(next_group),
            parts: labels.number_all(anatomy.parts),
            passes: labels.number_all(anatomy.passes),
        });
    }
    Ok(described)
}

/// A file of several modules appears as a folder.
fn path_in_tree(module: &Measured<'_>) -> String {
    let file = module.source.input.label().to_string_lossy();
    match module.source.part() {
        Some(part) => format!("{file}/{part}"),
        None => file.into(),
    }
}

#[derive(Default)]
struct Labels {
    texts: Vec<String>,
    indices: HashMap<String, usize>,
}

impl Labels {
    fn number_all(&mut self, rows: Vec<(String, i64)>) -> Vec<(usize, i64)> {
        let rows = rows.into_iter();
        rows.map(|(text, bytes)| (self.index_of(text), bytes))
            .collect()
    }

    fn index_of(&mut self, text: String) -> usize {
        *self.indices.entry(text).or_insert_with_key(|text| {
            self.texts.push(text.clone());
            self.texts.len() - 1
        })
    }
}
