//! `--json`: one object on standard output when the command has ended, whether or not it has
//! failed. It has the command's own fields, and then `failed` and `failures`.

mod comparison;
mod shapes;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde_json::Value;

pub use comparison::*;
pub use shapes::*;

use crate::cli::console::{self, About, Outcome};

#[derive(Serialize)]
struct Document {
    #[serde(flatten)]
    results: Value,
    failed: usize,
    failures: Vec<ListedFailure>,
}

#[derive(Serialize)]
struct ListedFailure {
    path: Option<String>,
    message: String,
}

/// `None` without `--json`.
static DOCUMENT: Mutex<Option<Document>> = Mutex::new(None);

fn document() -> MutexGuard<'static, Option<Document>> {
    DOCUMENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts with empty results, so that a command that fails early prints the same fields.
pub fn begin<Results: Default + Serialize>() {
    *document() = Some(Document {
        results: Value::Null,
        failed: 0,
        failures: Vec::new(),
    });
    set_results(&Results::default());
}

pub fn is_wanted() -> bool {
    document().is_some()
}

/// Does nothing without `--json`.
pub fn set_results(results: &impl Serialize) {
    if let Some(document) = document().as_mut() {
        // Only a map whose keys are not strings could fail, and no shape has one.
        document.results = serde_json::to_value(results).unwrap_or_default();
    }
}

pub fn add_failure(path: Option<&Path>, message: &str) {
    if let Some(document) = document().as_mut() {
        document.failed += 1;
        document.failures.push(ListedFailure {
            path: path.map(|path| path.to_string_lossy().into()),
            message: message.into(),
        });
    }
}

/// Does nothing without `--json`.
pub fn print() -> Outcome {
    let Some(document) = document().take() else {
        return Ok(());
    };
    let text = serde_json::to_string_pretty(&document).about(Path::new("standard output"))?;
    console::print(text + "\n")
}
