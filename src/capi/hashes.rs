//! A module's fingerprint and key.

use super::pointers::{required, slice};
use super::status::{Failure, Status, guarded};
use crate::Fingerprint;

/// `spvmin_fingerprint_t`.
#[repr(C)]
pub struct CFingerprint {
    scheme: u32,
    hash: [u8; 32],
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_fingerprint(
    words: *const u32,
    count: usize,
    result: Option<&mut CFingerprint>,
) -> Status {
    guarded(|| {
        // SAFETY: the header asks for `count` readable words.
        let words = unsafe { slice(words, count) }?;
        let fingerprint = crate::fingerprint(words).map_err(Failure::bad_module)?;
        *required(result)? = CFingerprint {
            scheme: Fingerprint::SCHEME,
            hash: *fingerprint.as_bytes(),
        };
        Ok(())
    })
}

/// `spvmin_key_t`.
#[repr(C)]
pub struct CKey {
    hash: [u8; 32],
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_key(
    words: *const u32,
    count: usize,
    result: Option<&mut CKey>,
) -> Status {
    guarded(|| {
        // SAFETY: the header asks for `count` readable words.
        let words = unsafe { slice(words, count) }?;
        let key = crate::key(words).map_err(Failure::bad_module)?;
        *required(result)? = CKey {
            hash: *key.as_bytes(),
        };
        Ok(())
    })
}
