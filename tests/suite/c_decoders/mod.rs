//! The decoders in `c/`.

mod spvpack;
mod toolchain;
