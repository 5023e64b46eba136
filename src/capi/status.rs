//! How a call reports to C: with a status, and a message that the thread keeps.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// `spvmin_status`.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum Status {
    Ok = 0,
    BadArgument = 1,
    BadModule = 2,
    #[cfg(feature = "reader")]
    BadArchive = 3,
    #[cfg(feature = "reader")]
    NotFound = 4,
    #[cfg(any(feature = "reader", feature = "spvz"))]
    BufferTooSmall = 5,
    Internal = 6,
    #[cfg(any(feature = "reader", feature = "spvz"))]
    NewerFormat = 7,
    #[cfg(any(feature = "reader", feature = "spvz"))]
    OutOfMemory = 8,
    #[cfg(feature = "cache")]
    FileError = 9,
    #[cfg(feature = "cache")]
    NotACache = 10,
    #[cfg(feature = "cache")]
    ReadOnly = 11,
}

pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a call failed.
pub struct Failure {
    status: Status,
    message: String,
}

impl Failure {
    pub fn new(status: Status, cause: impl Display) -> Self {
        Self {
            status,
            message: cause.to_string(),
        }
    }

    pub fn bad_argument(cause: impl Display) -> Self {
        Self::new(Status::BadArgument, cause)
    }

    pub fn bad_module(cause: impl Display) -> Self {
        Self::new(Status::BadModule, cause)
    }
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

pub fn set_message(message: &str) {
    let message = CString::new(message).unwrap_or_default();
    // The access fails only while the thread is ending, when nobody can ask for the message.
    let _ = MESSAGE.try_with(|cell| cell.replace(message));
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_message() -> *const c_char {
    MESSAGE
        .try_with(|cell| cell.borrow().as_ptr())
        .unwrap_or(c"".as_ptr())
}

/// Runs the body of an exported function, and turns a failure or a panic into a status and a
/// message.
pub fn guarded(body: impl FnOnce() -> Outcome) -> Status {
    set_message("");
    let failure = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return Status::Ok,
        Ok(Err(failure)) => failure,
        Err(_panic) => Failure::new(Status::Internal, "a bug in spvmin"),
    };
    set_message(&failure.message);
    failure.status
}
