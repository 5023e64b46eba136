//! From the option bits and `spvmin_options` to `Options`.

use std::ffi::c_char;

use super::pointers::{c_string, read_options, slice};
use super::status::{Failure, Outcome};
use crate::passes::name_pattern::NamePattern;
use crate::{Ids, MapEntry, Options, Pass, Passes, Specialization};

/// The bits of glslang's `spirvbin_t::Options`, its experimental one included.
const GLSLANG_BITS: u32 = 0x1FF;

const DEEP: u32 = 1 << 16;
const DENSE_IDS: u32 = 1 << 17;
const KEEP_REFLECTION: u32 = 1 << 18;
const KEEP_IDS: u32 = 1 << 19;
const KEEP_INTERFACE_NAMES: u32 = 1 << 20;
const KEEP_BINDINGS: u32 = 1 << 21;
const DEAD_BLOCK_MEMBERS: u32 = 1 << 22;
const STRIP_NON_SEMANTIC: u32 = 1 << 23;
const STRIP_HLSL_REFLECTION: u32 = 1 << 24;
const SPECIALIZE_DEFAULTS: u32 = 1 << 25;
const DEBUG_TWIN: u32 = 1 << 26;

const KNOWN_BITS: u32 = GLSLANG_BITS
    | DEEP
    | DENSE_IDS
    | KEEP_REFLECTION
    | KEEP_IDS
    | KEEP_INTERFACE_NAMES
    | KEEP_BINDINGS
    | DEAD_BLOCK_MEMBERS
    | STRIP_NON_SEMANTIC
    | STRIP_HLSL_REFLECTION
    | SPECIALIZE_DEFAULTS
    | DEBUG_TWIN;

pub fn from_bits(bits: u32) -> Outcome<Options> {
    let has = |bit: u32| bits & bit != 0;
    let unknown_bits = bits & !KNOWN_BITS;
    if unknown_bits != 0 {
        return Err(Failure::bad_argument("an option bit is unknown"));
    }
    if has(DENSE_IDS) && has(KEEP_IDS) {
        return Err(Failure::bad_argument(
            "SPVMIN_DENSE_IDS and SPVMIN_KEEP_IDS exclude each other",
        ));
    }

    let mut options = Options::from_remap_bits(bits);
    if has(DEEP) {
        options.passes = options.passes.union(Passes::deep());
    }
    if has(DENSE_IDS) {
        options.ids = Ids::Dense;
    } else if has(KEEP_IDS) {
        options.ids = Ids::Keep;
    }
    options.keep.interface_names = has(KEEP_REFLECTION) || has(KEEP_INTERFACE_NAMES);
    options.keep.bindings = has(KEEP_REFLECTION) || has(KEEP_BINDINGS);
    options.keep.members = has(KEEP_REFLECTION);
    options.dead_block_members = has(DEAD_BLOCK_MEMBERS);
    options.strip_non_semantic = has(STRIP_NON_SEMANTIC);
    options.strip_hlsl_reflection = has(STRIP_HLSL_REFLECTION);
    options.specialization.uses_defaults = has(SPECIALIZE_DEFAULTS);
    options.debug_twin = has(DEBUG_TWIN);
    Ok(options)
}

/// `spvmin_options`. Later releases add fields at the end, whose zero keeps the old behaviour.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct COptions {
    size: usize,
    bits: u32,
    only_passes: CStrings,
    skipped_passes: CStrings,
    names_containing: CStrings,
    names_matching: CStrings,
    specialization: *const CSpecialization,
    entry_point: *const c_char,
}

/// # Safety
///
/// `given` is null, or points at as many bytes as its `size` says. Each pointer in it is null, or
/// leads to what the header describes.
pub unsafe fn from_struct(given: *const COptions) -> Outcome<Options> {
    if given.is_null() {
        return Ok(Options::default());
    }

    // SAFETY: the caller promises the struct.
    let given = unsafe { read_options(given) }?;
    // SAFETY: the caller promises the pointers in it.
    unsafe { given.read() }
}

impl COptions {
    /// # Safety
    ///
    /// Each pointer is null, or leads to what the header describes.
    unsafe fn read(self) -> Outcome<Options> {
        // SAFETY: the caller promises the list.
        let only_passes = unsafe { self.only_passes.read() }?;
        let only_passes = passes_named(&only_passes)?;
        let mut options = from_bits(self.bits)?;
        if !only_passes.is_empty() {
            options.passes = only_passes.into_iter().collect();
        }

        // SAFETY: the caller promises the list.
        let skipped_passes = unsafe { self.skipped_passes.read() }?;
        for pass in passes_named(&skipped_passes)? {
            options.passes = options.passes.without(pass);
        }

        // SAFETY: the caller promises the list.
        options.keep_names_containing = unsafe { self.names_containing.read() }?;
        // SAFETY: the caller promises the list.
        options.keep_names_matching = unsafe { self.names_matching.read() }?;

        // SAFETY: the caller promises null or a valid struct.
        if let Some(specialization) = unsafe { self.specialization.as_ref() } {
            // SAFETY: the caller promises its entries and data.
            let specialization = unsafe { specialization.read() }?;
            options.specialization.values = specialization.values;
        }
        if !self.entry_point.is_null() {
            // SAFETY: the caller promises a terminated string.
            options.entry_point = Some(unsafe { read_name(self.entry_point) }?);
        }

        check_patterns(&options.keep_names_matching)?;
        Ok(options)
    }
}

fn passes_named(names: &[String]) -> Outcome<Vec<Pass>> {
    names
        .iter()
        .map(|name| name.parse().map_err(Failure::bad_argument))
        .collect()
}

fn check_patterns(patterns: &[String]) -> Outcome {
    for pattern in patterns {
        if NamePattern::parse(pattern).is_none() {
            let message = format!("{pattern:?} is not a pattern");
            return Err(Failure::bad_argument(message));
        }
    }
    Ok(())
}

/// `spvmin_strings`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CStrings {
    pub items: *const *const c_char,
    pub count: usize,
}

impl CStrings {
    /// # Safety
    ///
    /// `items` is null, or points at `count` pointers, each null or to a terminated string.
    unsafe fn read(self) -> Outcome<Vec<String>> {
        // SAFETY: the caller promises `count` pointers.
        let items = unsafe { slice(self.items, self.count) }?;
        let mut names = Vec::new();
        for &item in items {
            // SAFETY: the caller promises null or a terminated string.
            names.push(unsafe { read_name(item) }?);
        }
        Ok(names)
    }
}

/// # Safety
///
/// `name` is null, or points at a terminated string.
unsafe fn read_name(name: *const c_char) -> Outcome<String> {
    // SAFETY: the caller promises the string, and it is copied before the function returns.
    let name = unsafe { c_string(name) }?;
    match name.to_str() {
        Ok(name) => Ok(name.into()),
        Err(_) => Err(Failure::bad_argument("a name is not UTF-8")),
    }
}

/// `spvmin_specialization`.
#[repr(C)]
#[derive(Clone, Copy)]
struct CSpecialization {
    entry_count: u32,
    entries: *const MapEntry,
    data_size: usize,
    data: *const u8,
}

impl CSpecialization {
    /// # Safety
    ///
    /// Each pointer is null, or leads to as many entries or bytes as the struct says.
    unsafe fn read(self) -> Outcome<Specialization> {
        // SAFETY: the caller promises `entry_count` entries.
        let entries = unsafe { slice(self.entries, self.entry_count as usize) }?;
        // SAFETY: the caller promises `data_size` bytes.
        let data = unsafe { slice(self.data, self.data_size) }?;
        Specialization::from_info(entries, data).ok_or_else(|| {
            Failure::bad_argument("a specialization entry repeats an id or lies outside the data")
        })
    }
}
