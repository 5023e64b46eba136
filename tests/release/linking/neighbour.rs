//! Another Rust static library, with a runtime of its own that has to keep working.

#[unsafe(no_mangle)]
pub extern "C" fn neighbour_catches_panic() -> i32 {
    std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(()))).is_err().into()
}
