//! Each command's own fields. Later releases may add fields, and never rename or remove one.

use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Hashes {
    /// The fingerprints' scheme, if there are any fingerprints.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scheme: Option<u32>,
    pub modules: Vec<HashedModule>,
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

#[derive(Default, Serialize)]
pub struct Migration {
    pub modules: Vec<MigratedModule>,
}

#[derive(Serialize)]
pub struct MigratedModule {
    pub path: String,
    pub old_fingerprint: String,
    pub fingerprint: String,
    pub key: Option<String>,
}

/// For `shrink`, `compress` and `decompress`.
#[derive(Default, Serialize)]
pub struct Conversion {
    pub size_before: u64,
    pub size_after: u64,
    pub files: Vec<ConvertedFile>,
}

#[derive(Serialize)]
pub struct ConvertedFile {
    pub input: String,
    /// `None` under `--check`.
    pub output: Option<String>,
    pub size_before: u64,
    pub size_after: u64,
    pub changed: bool,
    pub warnings: Vec<String>,
}

#[derive(Default, Serialize)]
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

#[derive(Default, Serialize)]
pub struct Packing {
    /// `None` if the archive was not written.
    pub output: Option<String>,
    pub entries: usize,
    /// The size of the inputs.
    pub size_before: u64,
    pub size_after: u64,
    pub dead_bytes: u64,
    pub max_size: Option<u64>,
    /// Empty unless the archive is larger than `max_size`.
    pub costliest: Vec<Share>,
}

#[derive(Default, Serialize)]
pub struct Unpacking {
    pub files: Vec<UnpackedEntry>,
}

#[derive(Serialize)]
pub struct UnpackedEntry {
    pub name: String,
    pub output: String,
}

#[derive(Default, Serialize)]
pub struct Verification {
    pub entries: usize,
    pub whole: usize,
}

/// For `cache compact` and `cache merge`.
#[derive(Default, Serialize)]
pub struct Compaction {
    pub entries: u64,
    pub size_before: u64,
    pub size_after: u64,
    /// How many keys damage has cost.
    pub damaged: u64,
}

#[derive(Default, Serialize)]
pub struct Reduction {
    pub runs: usize,
    pub size_before: u64,
    pub size_after: u64,
}

#[derive(Default, Serialize)]
pub struct Observation {
    pub size_before: u64,
    pub size_after: u64,
    pub modules: Vec<ObservedModule>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct ObservedModule {
    pub name: String,
    pub verdict: &'static str,
    pub size_before: u64,
    pub size_after: u64,
    pub cause: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Bisection {
    pub runs: usize,
    pub modules: Vec<SavedModule>,
    /// The flags that avoid the failure, if any do.
    pub flags: Option<String>,
    pub another_module_fails: bool,
}

#[derive(Serialize)]
pub struct SavedModule {
    pub name: String,
    pub before: String,
    pub after: String,
}

#[derive(Default, Serialize)]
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

#[derive(Default, Serialize)]
pub struct Extraction {
    pub modules: Vec<ExtractedModule>,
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

#[derive(Default, Serialize)]
pub struct Statistics {
    pub modules: usize,
    pub bytes: u64,
    pub waste: Vec<Share>,
    pub sections: Vec<Share>,
    pub top_opcodes: Vec<Share>,
    pub largest_modules: Vec<Share>,
    pub size_after: Vec<Share>,
    /// The name of the smallest in `size_after`.
    pub best: Option<String>,
    /// Likewise, among those that give the exact bytes back.
    pub best_lossless: Option<String>,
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
