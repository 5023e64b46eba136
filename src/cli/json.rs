//! The JSON that the commands print. Later releases may add fields, and never rename or remove
//! one.

use serde::Serialize;

#[derive(Serialize)]
pub struct Hashes {
    /// The fingerprints' scheme, if there are any fingerprints.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scheme: Option<u32>,
    pub modules: Vec<HashedModule>,
    pub failed: usize,
}

#[derive(Serialize)]
pub struct HashedModule {
    pub path: String,
    pub size: u64,
    #[serde(flatten)]
    pub hash: ModuleHash,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ModuleHash {
    Fingerprint(String),
    Key(String),
}

#[derive(Serialize)]
pub struct Shrinking {
    pub size_before: u64,
    pub size_after: u64,
    pub files: Vec<ShrunkFile>,
    pub failed: usize,
}

#[derive(Serialize)]
pub struct ShrunkFile {
    pub input: String,
    /// `None` under `--check`.
    pub output: Option<String>,
    pub size_before: u64,
    pub size_after: u64,
    pub changed: bool,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Duplicates {
    pub modules: usize,
    pub distinct: usize,
    pub wasted_bytes: u64,
    pub groups: Vec<DuplicateGroup>,
}

#[derive(Serialize)]
pub struct DuplicateGroup {
    pub fingerprint: String,
    pub kind: &'static str,
    pub wasted_bytes: u64,
    pub modules: Vec<Duplicate>,
}

#[derive(Serialize)]
pub struct Duplicate {
    pub path: String,
    pub size: u64,
    pub variant: usize,
}

#[derive(Serialize)]
pub struct Listing {
    pub size: usize,
    pub entries: Vec<ListedEntry>,
}

#[derive(Serialize)]
pub struct ListedEntry {
    pub name: String,
    pub size: usize,
    /// A number that the entries with equal bytes share.
    pub content: usize,
}

#[derive(Serialize)]
pub struct Extraction {
    pub modules: Vec<ExtractedModule>,
    pub failed: usize,
}

#[derive(Serialize)]
pub struct ExtractedModule {
    pub input: String,
    pub offset: u64,
    pub size: u64,
    /// The symbol that the module starts in.
    pub symbol: Option<String>,
    pub output: String,
}

#[derive(Serialize)]
pub struct Statistics {
    pub modules: usize,
    pub bytes: u64,
    pub waste: Vec<Share>,
    pub sections: Vec<Share>,
    pub top_opcodes: Vec<Share>,
    pub largest_modules: Vec<Share>,
    pub size_after: Vec<Share>,
    pub archives: Vec<ArchiveUse>,
}

#[derive(Serialize)]
pub struct Share {
    pub name: String,
    pub bytes: u64,
}

#[derive(Serialize)]
pub struct ArchiveUse {
    pub name: String,
    pub bytes: u64,
    pub dead_bytes: u64,
}

#[derive(Default, Serialize)]
pub struct Trace {
    pub modules: usize,
    pub size_before: u64,
    pub size_after: u64,
    /// The slowest comes first.
    pub steps: Vec<StepTrace>,
}

#[derive(Serialize)]
pub struct StepTrace {
    pub name: &'static str,
    pub runs: u64,
    pub idle_runs: u64,
    pub words_saved: i64,
    pub seconds: f64,
}
