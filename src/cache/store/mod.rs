//! One handle's view of the folder, and how it keeps up with what others do.
//!
//! A key's entry is its record in the newest journal that has one. Failing that, it is the one entry
//! among the segments that is not retired, so segments need no order.
//!
//! Whoever changes which files count first appends to the newest journal, with the cache locked. So
//! as long as that journal keeps its length, the view is current.

mod locked;
mod snapshot;

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use super::Options;
use super::damage::Damage;
use super::file_names::{self, Listing, PartKind, PartName, PartNumber, Tag, Verdict};
use super::journal::{Journal, Latest};
use super::segment::Segment;
use super::state::Time;
use super::storage::{Access, File, Folder};
pub use locked::Locked;
pub use snapshot::Snapshot;

/// A segment can take in this many full journals.
const JOURNALS_PER_SEGMENT: u64 = 4;

/// What the stores of one open cache share.
#[derive(Clone)]
pub struct Setup {
    pub folder: Arc<dyn Folder>,
    pub tag: Tag,
    pub is_writable: bool,
    pub max_segment_weight: u64,
    pub damage: Arc<Damage>,
}

impl Setup {
    pub fn new(folder: Arc<dyn Folder>, tag: Tag, options: &Options) -> Self {
        Self {
            folder,
            tag,
            is_writable: !options.is_read_only,
            max_segment_weight: options.max_segment_weight,
            damage: Arc::default(),
        }
    }

    pub fn max_journal_weight(&self) -> u64 {
        self.max_segment_weight / JOURNALS_PER_SEGMENT
    }

    /// Creating the lock file makes an empty folder a cache.
    fn open_lock(&self) -> io::Result<Option<Box<dyn File>>> {
        if !self.is_writable {
            return self.open_file(file_names::LOCK);
        }
        self.folder.open(file_names::LOCK, Access::Create).map(Some)
    }

    /// Returns `None` if the file is not there.
    fn open_file(&self, name: &str) -> io::Result<Option<Box<dyn File>>> {
        let access = if self.is_writable {
            Access::Write
        } else {
            Access::Read
        };
        match self.folder.open(name, access) {
            Ok(file) => Ok(Some(file)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// The files that no longer count, and that compaction is to delete.
#[derive(Clone, Default)]
pub struct Leftovers {
    /// A segment stands in for these.
    pub replaced: Vec<PartName>,
    /// These have another tag, or are damaged beyond reading.
    pub unusable: Vec<PartName>,
    pub has_draft: bool,
}

impl Leftovers {
    pub fn is_empty(&self) -> bool {
        self.replaced.is_empty() && self.unusable.is_empty() && !self.has_draft
    }
}

pub struct Store {
    pub setup: Setup,
    /// A cache that is only read may have been shipped without its lock file.
    lock: Option<Box<dyn File>>,
    /// The process that opened `lock`.
    process_id: u32,
    /// The oldest comes first. Only the last one grows.
    pub journals: Vec<Journal>,
    pub segments: Vec<Arc<Segment>>,
    pub leftovers: Leftovers,
    pub highest_number: PartNumber,
    /// Whether the folder has to be listed, whatever the newest journal's length.
    is_outdated: bool,
    /// Whether this handle has given its uses a time that is later than those of earlier runs.
    has_advanced_time: bool,
    /// Whether this handle has seen to it that the newest part has its tag.
    has_claimed_folder: bool,
}

impl Store {
    pub fn open(setup: Setup) -> io::Result<Self> {
        let mut store = Self {
            lock: setup.open_lock()?,
            process_id: std::process::id(),
            setup,
            journals: Vec::new(),
            segments: Vec::new(),
            leftovers: Leftovers::default(),
            highest_number: PartNumber::default(),
            is_outdated: true,
            has_advanced_time: false,
            has_claimed_folder: false,
        };
        // Whole records never change, so the long part of the reading can go without the lock.
        // What goes wrong because files come and go meanwhile is put right under it.
        store.list_and_read().ok();
        store.lock()?;
        Ok(store)
    }

    /// Like `open`, but settles for reading if any of the files cannot be written to.
    pub fn open_as_permitted(mut setup: Setup) -> io::Result<Self> {
        use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        match Self::open(setup.clone()) {
            Err(error) if matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem) => {
                setup.is_writable = false;
                Self::open(setup)
            }
            outcome => outcome,
        }
    }

    /// Waits for other processes, and catches up with them.
    pub fn lock(&mut self) -> io::Result<Locked<'_>> {
        // After a fork, parent and child would hold the inherited lock both at once.
        let process_id = std::process::id();
        if process_id != self.process_id {
            self.lock = self.setup.open_lock()?;
            self.process_id = process_id;
        }
        let mut locked = Locked::new(self)?;
        let is_current = match locked.journals.last() {
            Some(newest) => !locked.is_outdated && newest.is_current()?,
            None => false,
        };
        if !is_current {
            locked.reload()?;
        }
        Ok(locked)
    }

    /// The key's record in the newest journal that has one.
    pub fn latest(&self, key: &[u8]) -> Option<(&Journal, Latest)> {
        let mut newest_first = self.journals.iter().rev();
        newest_first.find_map(|journal| Some((journal, journal.latest(key)?)))
    }

    pub fn time(&self) -> Time {
        let of_journals = self.journals.iter().filter_map(Journal::time);
        let of_segments = self.segments.iter().map(|segment| segment.time());
        of_journals.chain(of_segments).fold(Time::FIRST, Time::max)
    }

    pub fn stored_bytes(&self) -> u64 {
        let of_journals = self.journals.iter().map(Journal::stored_bytes);
        let of_segments = self.segments.iter().map(|segment| segment.stored_bytes());
        of_journals.chain(of_segments).sum()
    }

    /// Brings the view up to date. Returns the numbers of the journals that end in a torn record.
    fn list_and_read(&mut self) -> io::Result<Vec<PartNumber>> {
        let listing = Listing::read(&*self.setup.folder)?;
        if let Verdict::Newer(version) = listing.verdict() {
            let cause = format!("a newer spvmin has moved the cache to format version {version}");
            return Err(io::Error::new(io::ErrorKind::Unsupported, cause));
        }
        let mut known_journals = std::mem::take(&mut self.journals);
        let known_segments = std::mem::take(&mut self.segments);
        self.leftovers = Leftovers::default();
        self.leftovers.has_draft = listing.has_draft;
        self.highest_number = listing
            .parts
            .first()
            .map(|part| part.number)
            .unwrap_or_default();

        // A segment has a higher number than the parts that it replaces, so it comes before them.
        let mut replaced = HashSet::new();
        for name in listing.parts {
            if name.tag != self.setup.tag {
                self.leftovers.unusable.push(name);
            } else if replaced.contains(&name.number) {
                self.leftovers.replaced.push(name);
            } else if name.kind == PartKind::Journal {
                self.add_journal(name, &mut known_journals)?;
            } else if let Some(segment) = self.segment_named(name, &known_segments)? {
                replaced.extend(segment.replaced().iter().copied());
                self.segments.push(segment);
            } else {
                self.leftovers.unusable.push(name);
            }
        }
        self.journals.reverse();

        let mut torn = Vec::new();
        for journal in &mut self.journals {
            if journal.catch_up()? {
                torn.push(journal.number());
            }
        }
        Ok(torn)
    }

    fn add_journal(&mut self, name: PartName, known: &mut Vec<Journal>) -> io::Result<()> {
        if let Some(at) = known.iter().position(|known| known.number() == name.number) {
            self.journals.push(known.swap_remove(at));
        } else if let Some(file) = self.setup.open_file(&name.to_string())? {
            let damage = self.setup.damage.clone();
            self.journals.push(Journal::new(name, file, damage));
        }
        Ok(())
    }

    fn segment_named(
        &self,
        name: PartName,
        known: &[Arc<Segment>],
    ) -> io::Result<Option<Arc<Segment>>> {
        if let Some(segment) = known.iter().find(|known| known.number == name.number) {
            return Ok(Some(segment.clone()));
        }
        let Some(file) = self.setup.open_file(&name.to_string())? else {
            return Ok(None);
        };
        let segment = Segment::open(name.number, file, self.setup.damage.clone())?;
        Ok(segment.map(Arc::new))
    }
}
