//! A Vulkan layer that shrinks each shader on its way to the driver. `spvmin run` starts a program
//! with it, and `docs/reference/layer.md` describes both.
//!
//! The layer wraps no handle and adds no extension. It calls down with copies of the structures
//! that lead to a shader's code, and with the caller's own if anything goes wrong.

#![cfg_attr(test, allow(clippy::unwrap_used))]

mod arena;
mod chain;
mod commands;
mod dispatch;
mod loader;
mod log;
mod rewrite;
mod session;
mod settings;
#[cfg(test)]
mod tests;
