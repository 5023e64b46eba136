//! What can be done while the cache is locked. All of it is short, since readers wait for it.

use std::io;
use std::ops::Deref;
use std::sync::Arc;

use super::{Snapshot, Store};
use crate::cache::file_names::{self, PartKind, PartName, PartNumber};
use crate::cache::journal::{Encoded, Journal, JournalFile};
use crate::cache::location::Location;
use crate::cache::segment::Segment;
use crate::cache::state::State;
use crate::cache::storage::Access;

pub struct Locked<'a>(&'a mut Store);

impl Deref for Locked<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.0
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        if let Some(lock) = &self.0.lock {
            // Nothing better can be done about a failure. Closing the file unlocks it too.
            lock.unlock().ok();
        }
    }
}

impl<'a> Locked<'a> {
    pub(super) fn new(store: &'a mut Store) -> io::Result<Self> {
        match &store.lock {
            Some(lock) if store.setup.is_writable => lock.lock()?,
            Some(lock) => lock.lock_shared()?,
            None => {}
        }
        Ok(Self(store))
    }

    /// Lists the folder, and reads what is new in it.
    pub fn reload(&mut self) -> io::Result<()> {
        self.0.is_outdated = true;
        let torn = self.0.list_and_read()?;
        for journal in &mut self.0.journals {
            if torn.contains(&journal.number()) {
                journal.give_up_torn_tail(self.0.setup.is_writable)?;
            }
        }
        self.0.is_outdated = false;
        Ok(())
    }

    /// The key's entry, unless it has been retired.
    pub fn find(&self, key: &[u8]) -> io::Result<Option<Location>> {
        if let Some((journal, latest)) = self.latest(key) {
            return match latest.stored() {
                Some(stored) => if_live(Location::InJournal(journal.file.clone(), stored)),
                None => Ok(None),
            };
        }
        for segment in &self.segments {
            if let Some(row) = segment.find(key)?
                && let Some(live) = if_live(Location::InSegment(segment.clone(), row))?
            {
                return Ok(Some(live));
            }
        }
        Ok(None)
    }

    /// Like `find`, and records the use at once, since a program may end without closing.
    pub fn find_and_touch(&mut self, key: &[u8]) -> io::Result<Option<Location>> {
        let found = self.find(key)?;
        if self.setup.is_writable
            && let Some(location) = &found
        {
            // A full disk must not fail a get. It only blurs the order of eviction.
            self.touch(location).ok();
        }
        Ok(found)
    }

    fn touch(&mut self, location: &Location) -> io::Result<()> {
        if !self.has_advanced_time {
            self.give_notice()?;
            self.0.has_advanced_time = true;
        }
        let used_now = State::LastUsed(self.time());
        if location.state()? != used_now {
            location.set_state(used_now)?;
        }
        Ok(())
    }

    pub fn put(&mut self, key: &[u8], value: &Encoded<'_>) -> io::Result<()> {
        let predecessor = self.find(key)?;
        let time = self.time().next();
        self.journal_with_room()?.put(key, value, time)?;
        match predecessor {
            Some(predecessor) => predecessor.set_state(State::Retired),
            None => Ok(()),
        }
    }

    pub fn remove(&mut self, key: &[u8]) -> io::Result<bool> {
        let Some(predecessor) = self.find(key)? else {
            return Ok(false);
        };
        let time = self.time().next();
        self.journal_with_room()?.remove(key, time)?;
        predecessor.set_state(State::Retired)?;
        Ok(true)
    }

    pub fn journal_files(&self) -> Vec<Arc<JournalFile>> {
        let files = self.journals.iter().map(|journal| journal.file.clone());
        files.collect()
    }

    pub fn snapshot(&self) -> io::Result<Snapshot> {
        Snapshot::new(self)
    }

    pub fn states_of(&self, segment: &Segment) -> io::Result<Vec<State>> {
        segment.states()
    }

    pub fn retire(&self, segment: &Segment, slot: u32) -> io::Result<()> {
        if segment.state(slot)? == State::Retired {
            return Ok(());
        }
        segment.set_state(slot, State::Retired)
    }

    /// From now on, nobody appends to the journals that there were.
    pub fn start_journal(&mut self) -> io::Result<()> {
        let name = self.announce_part(PartKind::Journal)?;
        self.setup.folder.open(&name.to_string(), Access::Create)?;
        self.reload()?;
        self.give_notice()
    }

    /// Makes the draft a segment, which replaces other parts in the same stroke.
    pub fn publish_draft(&mut self) -> io::Result<PartNumber> {
        let name = self.announce_part(PartKind::Segment)?;
        let folder = &self.setup.folder;
        folder.rename(file_names::DRAFT, &name.to_string())?;
        self.reload()?;
        Ok(name.number)
    }

    /// Names a new file, and sees to it that every handle will look for that.
    fn announce_part(&mut self, kind: PartKind) -> io::Result<PartName> {
        // Another tag's files take numbers too, and come without notice.
        self.reload()?;
        let number = self.highest_number.0.checked_add(1);
        let number = number.ok_or_else(|| io::Error::other("no number is left for a new file"))?;
        self.give_notice()?;
        self.0.is_outdated = true;
        Ok(PartName {
            tag: self.setup.tag,
            number: PartNumber(number),
            kind,
        })
    }

    /// Without a journal this does nothing, since then everybody lists the folder anyway.
    fn give_notice(&mut self) -> io::Result<()> {
        let time = self.time().next();
        match self.0.journals.last_mut() {
            Some(newest) => newest.give_notice(time),
            None => Ok(()),
        }
    }

    fn journal_with_room(&mut self) -> io::Result<&mut Journal> {
        let max_weight = self.setup.max_journal_weight();
        let newest = self.journals.last();
        let has_room = newest.is_some_and(|newest| !newest.is_full(max_weight));
        // The commands take the newest part's tag for the cache's, and compact the others away.
        let must_claim_folder = !self.has_claimed_folder && self.is_newest_part_unusable();
        if !has_room || must_claim_folder {
            self.start_journal()?;
        }
        self.0.has_claimed_folder = true;
        let newest = self.0.journals.last_mut();
        newest.ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn is_newest_part_unusable(&self) -> bool {
        let mut unusable = self.leftovers.unusable.iter();
        unusable.any(|name| name.number == self.highest_number)
    }
}

fn if_live(location: Location) -> io::Result<Option<Location>> {
    match location.state()? {
        State::Retired => Ok(None),
        State::LastUsed(_) => Ok(Some(location)),
    }
}
