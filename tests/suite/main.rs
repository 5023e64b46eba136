//! All integration tests, in one program so that they link once. `tests/run` installs the tools that they call.

mod archive;
mod bad_input;
mod cli_archive;
mod cli_dedupe;
mod cli_remap;
mod cli_shrink;
mod fingerprints;
mod hazards;
mod passes;
mod properties;
mod support;
mod unknown;
