//! The file operations that a cache needs. Tests put a folder in memory behind them, and fail each
//! one in turn.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// Like `Write`, but creates the file if it is missing.
    Create,
}

pub trait Folder: Send + Sync {
    fn list(&self) -> io::Result<Vec<String>>;
    fn open(&self, name: &str, access: Access) -> io::Result<Box<dyn File>>;
    /// No file is ever renamed over another, which Windows refuses while that is open.
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    fn remove(&self, name: &str) -> io::Result<()>;
    /// Makes the folder's list of names durable.
    fn sync(&self) -> io::Result<()>;
}

pub trait File: Send + Sync {
    fn size(&self) -> io::Result<u64>;
    /// Returns how many bytes it has read, which is 0 at the end of the file.
    fn read_some(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;
    fn write(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
    fn truncate(&self, size: u64) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
    /// The lock is exclusive, and belongs to this handle. It ends with the handle or the process.
    fn lock(&self) -> io::Result<()>;
    /// Keeps out only those who call `lock`. NFS has no other lock for a file that is only read.
    fn lock_shared(&self) -> io::Result<()>;
    fn try_lock(&self) -> io::Result<bool>;
    fn unlock(&self) -> io::Result<()>;
}

impl dyn File {
    /// Returns fewer than `length` bytes only at the end of the file.
    pub fn read_up_to(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        const TRUSTED_LENGTH: usize = 1 << 20;
        let mut length = length;
        if length > TRUSTED_LENGTH {
            let available = self.size()?.saturating_sub(offset);
            length = available.min(length as u64) as usize;
        }
        let mut bytes = bytemuck::allocation::try_zeroed_vec(length)
            .map_err(|()| io::ErrorKind::OutOfMemory)?;
        let mut filled = 0;
        while filled < length {
            match self.read_some(&mut bytes[filled..], offset + filled as u64) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        bytes.truncate(filled);
        Ok(bytes)
    }
}

pub struct DiskFolder(PathBuf);

impl DiskFolder {
    pub fn new(path: &Path) -> Self {
        Self(path.into())
    }

    /// Creates the folder and those above it, durably.
    pub fn create(&self) -> io::Result<()> {
        let is_missing = |folder: &&Path| !folder.exists();
        let missing_count = self.0.ancestors().take_while(is_missing).count();
        if missing_count == 0 {
            return Ok(());
        }
        fs::create_dir_all(&self.0)?;
        for parent in self.0.ancestors().skip(1).take(missing_count) {
            sync_folder(parent)?;
        }
        Ok(())
    }
}

impl Folder for DiskFolder {
    fn list(&self) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.0)? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        Ok(names)
    }

    fn open(&self, name: &str, access: Access) -> io::Result<Box<dyn File>> {
        let path = self.0.join(name);
        // A link could lead to a file that is no part of any cache.
        if access != Access::Read && path.is_symlink() {
            let cause = format!("{name} is a symbolic link");
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, cause));
        }
        let file = fs::OpenOptions::new()
            .read(true)
            .write(access != Access::Read)
            .create(access == Access::Create)
            .open(path)?;
        Ok(Box::new(DiskFile(file)))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        fs::rename(self.0.join(from), self.0.join(to))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        fs::remove_file(self.0.join(name))
    }

    fn sync(&self) -> io::Result<()> {
        sync_folder(&self.0)
    }
}

#[cfg(unix)]
fn sync_folder(path: &Path) -> io::Result<()> {
    fs::File::open(path)?.sync_all()
}

/// Windows flushes a folder through a handle that is opened for writing, with backup semantics.
#[cfg(windows)]
fn sync_folder(path: &Path) -> io::Result<()> {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
    let folder = fs::OpenOptions::new()
        .write(true)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
        .open(path);
    // Shares and some file systems refuse this, and offer no other way.
    folder.and_then(|folder| folder.sync_all()).ok();
    Ok(())
}

struct DiskFile(fs::File);

impl File for DiskFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    #[cfg(unix)]
    fn read_some(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        std::os::unix::fs::FileExt::read_at(&self.0, buffer, offset)
    }

    #[cfg(windows)]
    fn read_some(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        std::os::windows::fs::FileExt::seek_read(&self.0, buffer, offset)
    }

    #[cfg(unix)]
    fn write(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::write_all_at(&self.0, bytes, offset)
    }

    #[cfg(windows)]
    fn write(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        use std::os::windows::fs::FileExt;
        let mut written = 0;
        while written < bytes.len() {
            match self
                .0
                .seek_write(&bytes[written..], offset + written as u64)?
            {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                count => written += count,
            }
        }
        Ok(())
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.0.set_len(size)
    }

    fn sync(&self) -> io::Result<()> {
        self.0.sync_data()
    }

    fn lock(&self) -> io::Result<()> {
        despite_signals(|| fs4::FileExt::lock(&self.0))
    }

    fn lock_shared(&self) -> io::Result<()> {
        despite_signals(|| fs4::FileExt::lock_shared(&self.0))
    }

    fn try_lock(&self) -> io::Result<bool> {
        match fs4::FileExt::try_lock(&self.0) {
            Ok(()) => Ok(true),
            Err(fs4::TryLockError::WouldBlock) => Ok(false),
            Err(fs4::TryLockError::Error(error)) => Err(error),
        }
    }

    fn unlock(&self) -> io::Result<()> {
        fs4::FileExt::unlock(&self.0)
    }
}

fn despite_signals(wait: impl Fn() -> io::Result<()>) -> io::Result<()> {
    loop {
        match wait() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}
