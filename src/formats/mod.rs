//! The forms in which modules are stored.

pub mod bytes;
