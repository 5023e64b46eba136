//! A client that uses every item of the first released interface, with its types and traits spelled out.
//!
//! If this stops compiling, so do users' programs. Add to it at each release, and never change what is there.

use std::borrow::Cow;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::num::NonZeroUsize;
use std::panic::{RefUnwindSafe, UnwindSafe};

use spvmin::pack::{self, Entry, Prepared, Reader, Writer};
use spvmin::{
    Error, ErrorKind, Fingerprint, Ids, Keep, Options, Pass, Passes, Result, Shrinker, Shrunk,
    StableIds, Unknown, Warning,
};

use crate::support::corpus::module;
use crate::support::words::to_bytes;

fn has_auto_traits<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
fn is_data<T: Clone + Debug + Eq + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
fn is_value<T: Copy + Debug + Eq + Hash + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
fn is_error<
    T: std::error::Error + Clone + Eq + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static,
>() {
}
fn has_default<T: Default>() {}
fn is_displayed<T: Display>() {}
fn is_ordered<T: Ord>() {}

#[allow(dead_code, reason = "it only has to compile")]
const TRAITS: &[fn()] = &[
    has_auto_traits::<(Shrinker, Reader<'static>, Entry<'static>, Writer, Prepared)>,
    is_data::<(Options, Shrunk, Warning)>,
    is_value::<(Ids, StableIds, Keep, Pass, Passes, Fingerprint, Unknown)>,
    is_error::<Error>,
    is_error::<ErrorKind>,
    is_error::<Unknown>,
    is_error::<pack::Error>,
    has_default::<(Options, Ids, Keep, Shrunk, Shrinker, Writer)>,
    is_displayed::<Warning>,
    is_displayed::<Fingerprint>,
    is_ordered::<Fingerprint>,
];

#[test]
fn the_options() {
    use Pass::*;
    let first = [
        Strip,
        DeadFunctions,
        DeadVariables,
        DeadTypes,
        Merge,
        Forward,
        Memory,
        Parameters,
    ];
    let passes = [
        &first[..],
        &[
            Values,
            Vectorise,
            Branches,
            Loops,
            DeadMembers,
            MergeFunctions,
            Order,
        ],
    ]
    .concat();
    let all: &'static [Pass] = Pass::ALL;
    assert!(
        all.starts_with(&passes)
            && passes
                .iter()
                .zip(0..)
                .all(|(&pass, number)| pass as u32 == number)
    );
    let names: Vec<&'static str> = passes.iter().map(|pass| pass.name()).collect();
    assert_eq!(
        names.join(" "),
        "strip dead-functions dead-variables dead-types merge forward memory parameters values vectorise branches loops \
         dead-members merge-functions order"
    );
    const HAS_STRIP: bool = Passes::none().with(Strip).without(Order).contains(Strip);
    assert_eq!(HAS_STRIP, Passes::all().contains(Strip));

    let mut options: Options = Options::only([Strip]);
    options.passes = Passes::from_iter([Strip]);
    options.ids = [Ids::Stable, Ids::Dense, Ids::Keep][2];
    options.stable_ids = StableIds {
        declarations: false,
        names: false,
        functions: false,
    };
    (options.keep_names_containing, options.keep_names_matching) =
        (Vec::<String>::new(), Vec::<String>::new());
    [
        options.dead_block_members,
        options.strip_non_semantic,
        options.strip_hlsl_reflection,
    ] = [false; 3];
    options.keep = Keep::reflection();
    [
        options.keep.interface_names,
        options.keep.bindings,
        options.keep.members,
    ] = [false; 3];
    assert_eq!(options, Options::from_remap_bits(1u32));
}

#[test]
fn shrinking_and_fingerprints() -> Result<()> {
    let (words, options, mut shrinker) =
        (module("skin.vert.spv"), Options::default(), Shrinker::new());
    let bytes = to_bytes(&words);
    let shrunk: Shrunk = spvmin::shrink(&words[..], &options)?;
    assert_eq!(shrunk, spvmin::shrink_bytes(&bytes[..], &options)?);
    assert_eq!(&shrunk, shrinker.shrink(&words[..], &options)?);
    assert_eq!(&shrunk, shrinker.shrink_bytes(&bytes[..], &options)?);
    let (_, _, _): (&Vec<u32>, &Vec<Warning>, Cow<'_, [u8]>) =
        (&shrunk.words, &shrunk.warnings, shrunk.bytes());

    let (print, _): (Fingerprint, &Shrunk) = shrinker.fingerprint_bytes(&bytes[..])?;
    assert_eq!(
        [
            spvmin::fingerprint(&words[..])?,
            spvmin::fingerprint_bytes(&bytes[..])?
        ],
        [print; 2]
    );
    let (_, _): (&[u8; 32], u32) = (print.as_bytes(), Fingerprint::SCHEME);
    Ok(())
}

#[test]
fn the_errors() {
    use ErrorKind::*;
    let error: Error = spvmin::shrink(&[7], &Options::default()).unwrap_err();
    assert_eq!(
        (error.kind(), error.offset()),
        (&WrongMagic(7u32), Some(0usize))
    );
    let _ = [
        Empty,
        TooLarge,
        OtherFormat(""),
        UnevenSize(0usize),
        Version(0u32),
        Truncated(""),
        Missing(""),
    ];
    let _ = [
        ZeroWordCount,
        TooFewOperands(""),
        Misplaced {
            what: "",
            place: "",
        },
        NestedTooDeeply(""),
    ];
    let _ = [
        UndefinedId(0u32),
        UsedBeforeDefinition(0u32),
        DuplicateId(0u32),
    ];
    let _ = [
        IdOutOfBound {
            id: 0u32,
            bound: 0u32,
        },
        WrongKindOfId { id: 0u32, user: "" },
    ];
    let _ = |warning: Warning| -> (usize, spvmin::Unknown) { (warning.offset, warning.unknown) };
    {
        use spvmin::Unknown::*;
        let _ = [
            Opcode(0u16),
            ExtraOperands(0u16),
            Version(0u32),
            Enumerant {
                kind: "",
                value: 0u32,
            },
        ];
        let _ = ExtendedSet {
            import: 0u32,
            instruction: 0u32,
        };
    }
    {
        use pack::Error::*;
        let _ = [
            NotAnArchive,
            NewerFormat(0u32),
            Truncated {
                found: 0u64,
                expected: 0u64,
            },
            Damaged(""),
            OutOfMemory,
        ];
        let _ = [
            BufferTooSmall {
                found: 0usize,
                needed: 0usize,
            },
            OverLimit {
                what: "",
                limit: 0usize,
            },
        ];
        let _ = [BadName, NameClash, Compression].map(|variant| variant(String::new()));
    }
}

#[test]
fn the_archive() -> pack::Result<()> {
    let filled = || -> pack::Result<Writer> {
        let mut writer = Writer::new().with_threads(NonZeroUsize::MIN);
        assert!(writer.is_empty());
        writer.add("a", b"four")?;
        writer.add_prepared(b"b", Prepared::new(b"four")?)?;
        assert!(writer.len() == 2usize && writer.contains("a"));
        Ok(writer)
    };
    let archive: Vec<u8> = filled()?.finish()?;
    assert!(
        pack::is_archive(&archive) && [1u32].iter().all(|&first| first <= pack::FORMAT_VERSION)
    );
    Reader::salvage(&archive)?.check_length()?;
    let reader: Reader<'_> = Reader::open(&archive)?.with_cache_limit(0usize);
    assert_eq!(filled()?.finish_with_base(&reader)?, archive);
    assert_eq!(
        [
            reader.len(),
            reader.entries().len(),
            reader.entries_as_stored().len()
        ],
        [2usize; 3]
    );
    assert!(!reader.is_empty() && reader.cached_bytes() == 0usize);

    let [first, second]: [Entry<'_>; 2] = [reader.get(0usize).unwrap(), reader.find("b").unwrap()];
    let (copy, name): (Entry<'_>, &[u8]) = (second, second.name());
    assert_eq!(
        (name, copy.index(), copy.size(), copy.content()),
        (&b"b"[..], 1usize, 4usize, first.content())
    );
    assert_eq!(
        [
            first.decode(&mut [0u8; 4])?,
            first.decode_words(&mut [0u32])?,
            first.to_vec()?.len()
        ],
        [4usize; 3]
    );
    let _covariant: for<'short> fn(Reader<'static>, &'short ()) -> Reader<'short> =
        |reader, _| reader;
    Ok(())
}
