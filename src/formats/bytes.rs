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
    } else if bytes.len() > MAX_MODULE_BYTES {
        return Err(Error::new(ErrorKind::TooLarge));
    } else if !bytes.len().is_multiple_of(4) {
        return Err(Error::new(ErrorKind::UnevenSize(bytes.len())));
    }
    Ok(bytemuck::try_cast_slice(bytes).map_or_else(
        |_| Cow::Owned(bytemuck::pod_collect_to_vec(bytes)),
        Cow::Borrowed,
    ))
}

pub fn little_endian(words: &[u32]) -> Cow<'_, [u8]> {
    if cfg!(target_endian = "little") {
        Cow::Borrowed(bytemuck::cast_slice(words))
    } else {
        Cow::Owned(words.iter().flat_map(|word| word.to_le_bytes()).collect())
    }
}

fn diagnose(bytes: &[u8]) -> ErrorKind {
    let head = &bytes[..bytes.len().min(4096)];
    // Without its zero bytes, UTF-16 reads well enough.
    let text = String::from_utf8_lossy(head).replace('\0', "");
    let mentions = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
    ErrorKind::OtherFormat(match bytes {
        [] => return ErrorKind::Empty,
        [0x89, b'S', b'Z', ..] => "a .spvz file; turn it back with `spvmin decompress`",
        [b'D', b'X', b'B', b'C', ..] | [b'B', b'C', 0xC0, 0xDE, ..] => {
            "DXIL, DXBC or LLVM bitcode; have dxc write SPIR-V with -spirv"
        }
        _ if is_smol_v(bytes) => SMOL_V,
        _ if is_bgfx(bytes) => {
            "a bgfx shader, which is read only as the C header that `shaderc --bin2c` writes"
        }
        _ if text.starts_with("version https://git-lfs") => {
            "a Git LFS pointer; fetch the file with `git lfs pull`"
        }
        _ if mentions(&["; SPIR-V", "OpCapability", "OpMemoryModel"]) => {
            "SPIR-V assembly text; assemble it with spirv-as"
        }
        _ if mentions(&["#version", "void main", "layout(", "layout (", "SV_"]) => {
            "GLSL or HLSL source text; compile it first"
        }
        _ if mentions(&["#include", "#pragma", "#define", "static const"]) => {
            "C source, with no SPIR-V array in it"
        }
        _ if mentions(&["const ", "= [", "= {", "[] "]) => {
            "source text, with no SPIR-V array in it"
        }
        [a, b, c, d, ..] => return ErrorKind::WrongMagic(u32::from_le_bytes([*a, *b, *c, *d])),
        _ => return ErrorKind::Truncated("the header"),
    })
}
