//! A folder in memory that can fail, fill up, and lose what was not synced.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::cache::storage::{Access, File, Folder};

const SECTOR_BYTES: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// One operation fails, and the later ones work.
    Once,
    /// The process ends: no operation works from then on.
    Stop,
}

#[derive(Clone, Default)]
struct Inode {
    bytes: Vec<u8>,
    durable: Vec<u8>,
    /// The handle that holds the lock.
    lock: Option<usize>,
}

#[derive(Clone)]
enum NameChange {
    Create(String, usize),
    Rename(String, String),
    Remove(String),
}

type Names = BTreeMap<String, usize>;
type Hook = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct State {
    inodes: Vec<Inode>,
    names: Names,
    durable_names: Names,
    unsynced_names: Vec<NameChange>,
    handle_count: usize,
    operation_count: usize,
    bytes_moved: usize,
    fault: Option<(usize, Fault)>,
    capacity: Option<usize>,
    is_read_only: bool,
    refuses_removal: bool,
    on_draft: Option<Hook>,
}

#[derive(Clone, Default)]
pub struct Disk(Arc<Mutex<State>>);

impl Disk {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// Counts an operation, and fails it if its turn has come.
    fn operation(&self) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.state();
        let number = state.operation_count;
        state.operation_count += 1;
        match state.fault {
            Some((at, Fault::Once)) if number == at => Err(io::Error::other("a fault")),
            Some((at, Fault::Stop)) if number >= at => Err(io::Error::other("stopped")),
            _ => Ok(state),
        }
    }

    pub fn with_files(files: &BTreeMap<String, Vec<u8>>) -> Self {
        let disk = Self::default();
        for (name, bytes) in files {
            let file = disk.open(name, Access::Create).unwrap();
            file.write(bytes, 0).unwrap();
            file.sync().unwrap();
        }
        disk.sync().unwrap();
        disk
    }

    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let state = self.state();
        let file =
            |(name, &inode): (&String, &usize)| (name.clone(), state.inodes[inode].bytes.clone());
        state.names.iter().map(file).collect()
    }

    pub fn size(&self) -> usize {
        self.state().size()
    }

    pub fn operation_count(&self) -> usize {
        self.state().operation_count
    }

    /// The bytes that have been read or written.
    pub fn bytes_moved(&self) -> usize {
        self.state().bytes_moved
    }

    pub fn plan_fault(&self, operation: usize, fault: Fault) {
        self.state().fault = Some((operation, fault));
    }

    pub fn set_capacity(&self, bytes: Option<usize>) {
        self.state().capacity = bytes;
    }

    pub fn make_read_only(&self) {
        self.state().is_read_only = true;
    }

    /// As Windows does while a virus scanner has a file open.
    pub fn refuse_removal(&self, refuses: bool) {
        self.state().refuses_removal = refuses;
    }

    /// Runs `hook` in the middle of the next merge, after it has read its inputs.
    pub fn on_next_draft(&self, hook: impl FnOnce() + Send + 'static) {
        self.state().on_draft = Some(Box::new(hook));
    }

    /// What a restart finds: all that was synced, and of the rest each sector and each change of
    /// name with the probability `luck`.
    pub fn after_power_loss(&self, luck: f64, random: &mut ChaCha8Rng) -> Self {
        let state = self.state();
        let mut names = state.durable_names.clone();
        for change in &state.unsynced_names {
            if random.random_bool(luck) {
                change.apply(&mut names);
            }
        }
        let survivor =
            |(name, inode): (String, usize)| (name, state.inodes[inode].survivor(luck, random));
        Self::with_files(&names.into_iter().map(survivor).collect())
    }
}

impl State {
    fn size(&self) -> usize {
        self.names
            .values()
            .map(|&inode| self.inodes[inode].bytes.len())
            .sum()
    }

    fn change_name(&mut self, change: NameChange) {
        change.apply(&mut self.names);
        self.unsynced_names.push(change);
    }
}

impl NameChange {
    fn apply(&self, names: &mut Names) {
        match self {
            Self::Create(name, inode) => {
                names.insert(name.clone(), *inode);
            }
            Self::Rename(from, to) => {
                if let Some(inode) = names.remove(from) {
                    names.insert(to.clone(), inode);
                }
            }
            Self::Remove(name) => {
                names.remove(name);
            }
        }
    }
}

impl Inode {
    fn survivor(&self, luck: f64, random: &mut ChaCha8Rng) -> Vec<u8> {
        let mut bytes = self.durable.clone();
        if random.random_bool(luck) {
            bytes.resize(self.bytes.len(), 0);
        }
        let sectors = bytes
            .chunks_mut(SECTOR_BYTES)
            .zip(self.bytes.chunks(SECTOR_BYTES));
        for (old, new) in sectors {
            if random.random_bool(luck) {
                let length = old.len().min(new.len());
                old[..length].copy_from_slice(&new[..length]);
            }
        }
        bytes
    }
}

impl Folder for Disk {
    fn list(&self) -> io::Result<Vec<String>> {
        Ok(self.operation()?.names.keys().cloned().collect())
    }

    fn open(&self, name: &str, access: Access) -> io::Result<Box<dyn File>> {
        if name == crate::cache::file_names::DRAFT {
            let hook = self.state().on_draft.take();
            if let Some(hook) = hook {
                hook();
            }
        }
        let mut state = self.operation()?;
        if state.is_read_only && access != Access::Read {
            return Err(io::ErrorKind::ReadOnlyFilesystem.into());
        }
        if access == Access::Create && !state.names.contains_key(name) {
            let inode = state.inodes.len();
            state.inodes.push(Inode::default());
            state.change_name(NameChange::Create(name.into(), inode));
        }
        let inode = *state.names.get(name).ok_or(io::ErrorKind::NotFound)?;
        state.handle_count += 1;
        Ok(Box::new(Handle {
            disk: self.clone(),
            inode,
            number: state.handle_count,
            access,
        }))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let mut state = self.operation()?;
        assert!(
            !state.names.contains_key(to),
            "Windows could refuse to replace {to}"
        );
        state.change_name(NameChange::Rename(from.into(), to.into()));
        Ok(())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        let mut state = self.operation()?;
        if state.refuses_removal {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        state.change_name(NameChange::Remove(name.into()));
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let mut state = self.operation()?;
        state.durable_names = state.names.clone();
        state.unsynced_names.clear();
        Ok(())
    }
}

struct Handle {
    disk: Disk,
    inode: usize,
    number: usize,
    access: Access,
}

impl Handle {
    fn write_unchecked(&self, state: &mut State, bytes: &[u8], offset: usize) {
        let stored = &mut state.inodes[self.inode].bytes;
        stored.resize(stored.len().max(offset + bytes.len()), 0);
        stored[offset..][..bytes.len()].copy_from_slice(bytes);
        state.bytes_moved += bytes.len();
    }
}

impl File for Handle {
    fn size(&self) -> io::Result<u64> {
        Ok(self.disk.operation()?.inodes[self.inode].bytes.len() as u64)
    }

    fn read_some(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut state = self.disk.operation()?;
        let rest = state.inodes[self.inode]
            .bytes
            .get(offset as usize..)
            .unwrap_or_default();
        let length = rest.len().min(buffer.len());
        buffer[..length].copy_from_slice(&rest[..length]);
        state.bytes_moved += length;
        Ok(length)
    }

    /// An append that fails gets half way.
    fn write(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        assert!(self.access != Access::Read);
        let offset = offset as usize;
        let outcome = self.disk.operation().map(drop);
        let mut state = self.disk.state();
        let is_append = offset >= state.inodes[self.inode].bytes.len();
        if let Err(error) = outcome {
            let is_first_failure = state
                .fault
                .is_some_and(|(at, _)| at + 1 == state.operation_count);
            if is_append && is_first_failure {
                self.write_unchecked(&mut state, &bytes[..bytes.len() / 2], offset);
            }
            return Err(error);
        }
        let room = state
            .capacity
            .map(|capacity| capacity.saturating_sub(state.size()));
        if let Some(room) = room.filter(|&room| is_append && room < bytes.len()) {
            self.write_unchecked(&mut state, &bytes[..room], offset);
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.write_unchecked(&mut state, bytes, offset);
        Ok(())
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        assert!(self.access != Access::Read);
        self.disk.operation()?.inodes[self.inode]
            .bytes
            .resize(size as usize, 0);
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let inode = &mut self.disk.operation()?.inodes[self.inode];
        inode.durable = inode.bytes.clone();
        Ok(())
    }

    /// These tests have one thread, so waiting for a lock would never end.
    fn lock(&self) -> io::Result<()> {
        assert!(self.access != Access::Read, "NFS would refuse this");
        self.lock_shared()
    }

    fn lock_shared(&self) -> io::Result<()> {
        assert!(self.try_lock()?, "this would wait for a lock");
        Ok(())
    }

    fn try_lock(&self) -> io::Result<bool> {
        let lock = &mut self.disk.operation()?.inodes[self.inode].lock;
        Ok(*lock.get_or_insert(self.number) == self.number)
    }

    fn unlock(&self) -> io::Result<()> {
        let lock = &mut self.disk.state().inodes[self.inode].lock;
        lock.take_if(|holder| *holder == self.number);
        Ok(())
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if !self.disk.0.is_poisoned() {
            self.unlock().unwrap();
        }
    }
}
