//! All integration tests, in one program so that they link once. `tests/run` installs the tools that they call.

mod archive;
mod bad_input;
#[cfg(target_os = "linux")]
mod c_api;
mod c_arrays;
#[cfg(target_os = "linux")]
mod c_decoders;
mod cli_archive;
mod cli_argument_files;
mod cli_build;
mod cli_dedupe;
mod cli_habits;
#[cfg(target_os = "linux")]
mod cli_inputs;
mod cli_migrate;
mod cli_plan;
mod cli_reduce;
mod cli_remap;
mod cli_shrink;
mod cli_update;
#[cfg(target_os = "linux")]
mod cli_windows;
mod consumers;
mod debug_twins;
#[cfg(target_os = "linux")]
mod depfiles;
#[cfg(target_os = "linux")]
mod faults;
mod fingerprints;
mod foreign_locals;
mod forms;
mod fossilize;
mod growth;
mod hazards;
mod keys;
#[cfg(target_os = "linux")]
mod library;
mod limits;
mod manual;
mod mutations;
mod passes;
#[cfg(target_os = "linux")]
mod power_cuts;
mod precision;
mod properties;
mod reflection;
mod released;
mod source_arrays;
mod specialize;
mod specialize_edges;
mod specialize_features;
mod spvz;
mod support;
mod unknown;
mod updates;
