//! The decoders in `c/`.

mod spvpack;
mod spvz;
mod toolchain;
