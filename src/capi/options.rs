//! From the option bits and `spvmin_options` to `Options`.

use std::ffi::{CStr, c_char};

use super::{Refusal, bad_argument, required, slice};
use crate::passes::name_pattern::NamePattern;
use crate::{Ids, MapEntry, Options, ParseError, Pass, Passes, Specialization};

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
/// glslang's bits, its experimental one included, and ours.
const KNOWN_BITS: u32 = 0x1FF | (2 * DEBUG_TWIN - DEEP);

pub fn from_bits(bits: u32) -> Result<Options, Refusal> {
    let has = |bit: u32| bits & bit != 0;
    if has(!KNOWN_BITS) {
        return Err(bad_argument("an option bit is unknown"));
    } else if has(DENSE_IDS) && has(KEEP_IDS) {
        return Err(bad_argument(
            "SPVMIN_DENSE_IDS and SPVMIN_KEEP_IDS exclude each other",
        ));
    }
    let mut options = Options::from_remap_bits(bits);
    options.passes = options.passes.union(if has(DEEP) {
        Passes::deep()
    } else {
        Passes::none()
    });
    options.ids = if has(DENSE_IDS) {
        Ids::Dense
    } else if has(KEEP_IDS) {
        Ids::Keep
    } else {
        options.ids
    };
    options.keep.interface_names = has(KEEP_REFLECTION | KEEP_INTERFACE_NAMES);
    options.keep.bindings = has(KEEP_REFLECTION | KEEP_BINDINGS);
    options.keep.members = has(KEEP_REFLECTION);
    options.dead_block_members = has(DEAD_BLOCK_MEMBERS);
    options.strip_non_semantic = has(STRIP_NON_SEMANTIC);
    options.strip_hlsl_reflection = has(STRIP_HLSL_REFLECTION);
    options.specialization.uses_defaults = has(SPECIALIZE_DEFAULTS);
    options.debug_twin = has(DEBUG_TWIN);
    Ok(options)
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Strings {
    items: *const *const c_char,
    count: usize,
}

impl Strings {
    /// `items` points at `count` pointers, each null or to a terminated string.
    unsafe fn read(self) -> Result<Vec<String>, Refusal> {
        let text = |&item: &*const c_char| {
            // SAFETY: promised by the caller.
            let text = required((!item.is_null()).then(|| unsafe { CStr::from_ptr(item) }))?;
            text.to_str()
                .map(String::from)
                .map_err(|_| bad_argument("a name is not UTF-8"))
        };
        // SAFETY: promised by the caller.
        unsafe { slice(self.items, self.count) }?
            .iter()
            .map(text)
            .collect()
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
struct SpecializationInfo {
    entry_count: u32,
    entries: *const MapEntry,
    data_size: usize,
    data: *const u8,
}

impl SpecializationInfo {
    /// Its pointers lead to as many entries and bytes as it says.
    unsafe fn read(self) -> Result<Specialization, Refusal> {
        // SAFETY: promised by the caller.
        let (entries, data) = unsafe {
            (
                slice(self.entries, self.entry_count as usize)?,
                slice(self.data, self.data_size)?,
            )
        };
        Specialization::from_info(entries, data).ok_or_else(|| {
            bad_argument("a specialization entry repeats an id or lies outside the data")
        })
    }
}

/// Later releases add fields at the end, whose zero keeps the old behaviour.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct COptions {
    size: usize,
    bits: u32,
    only_passes: Strings,
    skipped_passes: Strings,
    names_containing: Strings,
    names_matching: Strings,
    specialization: *const SpecializationInfo,
    entry_point: *const c_char,
}

/// `given` is null, or points at as many bytes as its `size` says, with lists as `Strings::read` needs them.
pub unsafe fn from_struct(given: *const COptions) -> Result<Options, Refusal> {
    if given.is_null() {
        return Ok(Options::default());
    }
    // SAFETY: the struct starts with its size, and has that many bytes.
    let newer = unsafe { slice(given.cast::<u8>(), given.cast::<usize>().read_unaligned()) }?
        .get(size_of::<COptions>()..);
    if newer
        .ok_or_else(|| bad_argument("the options' size is too small"))?
        .iter()
        .any(|&byte| byte != 0)
    {
        return Err(bad_argument(
            "the options set a field that needs a newer spvmin",
        ));
    }
    // SAFETY: it is large enough, and the caller promises the lists.
    let given = unsafe { given.read_unaligned() };
    let lists = [
        given.only_passes,
        given.skipped_passes,
        given.names_containing,
        given.names_matching,
    ];
    let [only, skipped, containing, matching] = lists.map(|list| unsafe { list.read() });
    let (only, mut options) = (passes_named(only?)?, from_bits(given.bits)?);
    let chosen = if only.is_empty() {
        options.passes
    } else {
        only.into_iter().collect()
    };
    options.passes = passes_named(skipped?)?
        .into_iter()
        .fold(chosen, Passes::without);
    (options.keep_names_containing, options.keep_names_matching) = (containing?, matching?);
    // SAFETY: the caller promises that these two are null or valid.
    if let Some(info) = unsafe { given.specialization.as_ref() } {
        options.specialization.values = unsafe { info.read() }?.values;
    }
    options.entry_point = unsafe {
        Strings {
            items: &given.entry_point,
            count: (!given.entry_point.is_null()).into(),
        }
        .read()
    }?
    .pop();
    match options
        .keep_names_matching
        .iter()
        .find(|pattern| NamePattern::parse(pattern).is_none())
    {
        Some(pattern) => Err(bad_argument(&format!("{pattern:?} is not a pattern"))),
        None => Ok(options),
    }
}

fn passes_named(names: Vec<String>) -> Result<Vec<Pass>, Refusal> {
    names
        .iter()
        .map(|name| {
            name.parse()
                .map_err(|error: ParseError| bad_argument(&error.to_string()))
        })
        .collect()
}
