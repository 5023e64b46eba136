//! All integration tests, in one program so that they link once.
//!
//! | A test that needs | Is marked | And runs in |
//! |---|---|---|
//! | Only Rust, `cc` and a shell | | `cargo test` |
//! | Any other program, or many seconds | `#[ignore = "needs spirv-tools"]` | `tests/run` |
//! | A cross compiler, valgrind or a build system | Likewise, inside `mod tier3` | `tests/run --all` |
//! | Wine | Likewise, in `cli_windows.rs` | `tests/windows` |
//!
//! See `docs/reference/testing.md`.

mod archive;
mod bad_input;
mod binaries;
#[cfg(target_os = "linux")]
mod c_api;
mod c_arrays;
#[cfg(target_os = "linux")]
mod c_decoders;
mod cache;
mod cases;
mod cli_archive;
mod cli_argument_files;
mod cli_build;
mod cli_cache;
mod cli_dedupe;
mod cli_diff;
mod cli_extract;
mod cli_habits;
mod cli_inputs;
mod cli_json;
mod cli_migrate;
mod cli_plan;
#[cfg(target_os = "linux")]
mod cli_reduce;
mod cli_remap;
mod cli_shrink;
mod cli_sizes;
mod cli_update;
#[cfg(target_os = "linux")]
mod cli_windows;
mod consumers;
mod debug_twins;
#[cfg(target_os = "linux")]
mod depfiles;
mod diff_details;
#[cfg(target_os = "linux")]
mod faults;
mod fingerprints;
mod foreign_locals;
mod forms;
mod fossilize;
mod growth;
mod hazards;
mod keys;
mod library;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(target_os = "linux")]
mod manual;
mod mutations;
mod passes;
mod pins;
#[cfg(target_os = "linux")]
mod power_cuts;
mod precision;
mod properties;
mod reflection;
mod released;
mod released_cache;
#[cfg(target_os = "linux")]
mod run;
#[cfg(target_os = "linux")]
mod run_vulkan;
mod source_arrays;
mod specialize;
mod specialize_edges;
mod specialize_features;
mod spvz;
mod support;
mod unknown;
mod updates;
mod workarounds;
