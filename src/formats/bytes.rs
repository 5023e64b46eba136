//! A module as the bytes of a file, and what else such a file may turn out to be.

use std::borrow::Cow;

use crate::error::{Error, ErrorKind, Result};
use crate::limits::MAX_MODULE_BYTES;
use crate::spirv::MAGIC;

pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

/// Whether the bytes start as bgfx's container does: a stage, then a version.
pub fn is_bgfx(bytes: &[u8]) -> bool {
    matches!(bytes, [b'V' | b'F' | b'C', b'S', b'H', 1..32, ..])
}

/// What to call a file for which `is_smol_v` holds.
pub const SMOL_V: &str =
    "SMOL-V, which spvmin does not read; turn it back into SPIR-V with smolv::Decode";

/// SMOL-V's magic number spells its name, and is stored little-endian.
pub fn is_smol_v(bytes: &[u8]) -> bool {
    bytes.starts_with(b"LOMS")
}

/// The words of a file. Their byte order is left for `Module::read` to settle.
pub fn words(bytes: &[u8]) -> Result<Cow<'_, [u32]>> {
    if !has_magic(bytes) {
        return Err(Error::new(diagnose(bytes)));
    }
    if bytes.len() > MAX_MODULE_BYTES {
        return Err(Error::new(ErrorKind::TooLarge));
    }
    if !bytes.len().is_multiple_of(4) {
        return Err(Error::new(ErrorKind::UnevenSize(bytes.len())));
    }

    match bytemuck::try_cast_slice(bytes) {
        Ok(aligned) => Ok(Cow::Borrowed(aligned)),
        Err(_) => Ok(Cow::Owned(bytemuck::pod_collect_to_vec(bytes))),
    }
}

pub fn little_endian(words: &[u32]) -> Cow<'_, [u8]> {
    if cfg!(target_endian = "little") {
        Cow::Borrowed(bytemuck::cast_slice(words))
    } else {
        Cow::Owned(words.iter().flat_map(|word| word.to_le_bytes()).collect())
    }
}

/// Why a file that lacks the magic number cannot be read.
fn diagnose(bytes: &[u8]) -> ErrorKind {
    if bytes.is_empty() {
        return ErrorKind::Empty;
    }
    if let Some(format) = binary_format(bytes).or_else(|| text_format(bytes)) {
        return ErrorKind::OtherFormat(format);
    }
    match bytes.first_chunk() {
        Some(&magic) => ErrorKind::WrongMagic(u32::from_le_bytes(magic)),
        None => ErrorKind::Truncated("the header"),
    }
}

fn binary_format(bytes: &[u8]) -> Option<&'static str> {
    if bytes.starts_with(b"\x89SZ") {
        Some("a .spvz file; turn it back with `spvmin decompress`")
    } else if bytes.starts_with(b"DXBC") || bytes.starts_with(b"BC\xC0\xDE") {
        Some("DXIL, DXBC or LLVM bitcode; have dxc write SPIR-V with -spirv")
    } else if is_smol_v(bytes) {
        Some(SMOL_V)
    } else if is_bgfx(bytes) {
        Some("a bgfx shader, which is read only as the C header that `shaderc --bin2c` writes")
    } else {
        None
    }
}

fn text_format(bytes: &[u8]) -> Option<&'static str> {
    const HEAD_BYTES: usize = 4096;

    let head = &bytes[..bytes.len().min(HEAD_BYTES)];
    // A module's own strings can make the file that holds it look like source text.
    if head.windows(size_of_val(&MAGIC)).any(has_magic) {
        return None;
    }
    // Without its zero bytes, UTF-16 reads well enough.
    let text = String::from_utf8_lossy(head).replace('\0', "");
    let mentions = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));

    if text.starts_with("version https://git-lfs") {
        Some("a Git LFS pointer; fetch the file with `git lfs pull`")
    } else if mentions(&["; SPIR-V", "OpCapability", "OpMemoryModel"]) {
        Some("SPIR-V assembly text; assemble it with spirv-as")
    } else if mentions(&["#version", "void main", "layout(", "layout (", "SV_"]) {
        Some("GLSL or HLSL source text; compile it first")
    } else if mentions(&["#include", "#pragma", "#define", "static const"]) {
        Some("C source, with no SPIR-V array in it")
    } else if mentions(&["const ", "= [", "= {", "[] "]) {
        Some("source text, with no SPIR-V array in it")
    } else {
        None
    }
}
