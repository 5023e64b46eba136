//! Canonical order and numbering: the output depends on what a module says, not on how it was
//! written down.

mod digests;
mod numbering;
mod order;
mod stable;

pub use digests::Digests;
pub use numbering::{dense_numbering, input_numbering};
pub use order::put_in_order;
pub use stable::stable_numbering;
