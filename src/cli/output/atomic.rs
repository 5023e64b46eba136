//! Replacing a file in one step, so that no failure and no other run leaves half of one.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::interrupts::Deferral;
use crate::cli::windows::is_device;

/// The file that a link leads to, or the link itself if that is missing.
pub fn link_target(link: &Path) -> io::Result<PathBuf> {
    link.canonicalize().or_else(|cause| {
        if cause.kind() == ErrorKind::NotFound {
            Ok(link.into())
        } else {
            Err(cause)
        }
    })
}

/// What a power cut may do to an output. Each step costs a wait for the disk.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Durability {
    /// Anything, since it can be made again.
    Plain,
    /// It leaves the old file or the new one. For a file that replaces the only copy.
    Whole,
    /// It leaves the new file, once that is published. For a copy whose original is replaced next.
    Lasting,
}

/// A file that is written in full, and has yet to take its name.
pub struct Replacement {
    draft: Draft,
    path: PathBuf,
    old: Option<Metadata>,
    durability: Durability,
}

impl Replacement {
    /// Creates the folder if need be, writes through a link, and keeps the old file's permissions. `fill` is told
    /// whether it writes straight to a device, and says whether what it wrote is wanted. `None` if nothing is left to do.
    pub fn prepare(
        path: &Path,
        durability: Durability,
        fill: impl FnOnce(&mut File, bool) -> io::Result<bool>,
    ) -> io::Result<Option<Self>> {
        let (path, old) = match fs::symlink_metadata(path) {
            Ok(link) if link.is_symlink() => (link_target(path)?, fs::metadata(path).ok()),
            old => (path.into(), old.ok()),
        };
        if is_device(&path) || old.as_ref().is_some_and(|old| !old.is_file()) {
            // A device or a pipe, such as /dev/null, must not be renamed over.
            fill(&mut File::options().write(true).open(path)?, true)?;
            return Ok(None);
        }
        let folder = folder_of(&path);
        let (mut file, name) = match create_draft(folder) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                fs::create_dir_all(folder)?;
                create_draft(folder)
            }
            created => created,
        }?;
        #[cfg(unix)]
        if let Some(old) = &old {
            inherit(&file, old)?;
        }
        if !fill(&mut file, false)? {
            return Ok(None);
        }
        // On Linux a draft with a name is likely on a network file system, which may report a full disk no sooner.
        let may_fail_late = cfg!(target_os = "linux") && name.is_some() && old.is_some();
        if durability >= Durability::Whole || may_fail_late {
            file.sync_all()?;
        }
        let draft = match name {
            Some(name) => Draft::Hidden(name),
            None => Draft::Nameless(file),
        };
        Ok(Some(Self {
            draft,
            path,
            old,
            durability,
        }))
    }

    /// Frees its file descriptor, for which it needs a temporary name.
    pub fn close(self, deferral: &mut Deferral) -> io::Result<Self> {
        let name = self.draft.into_hidden(folder_of(&self.path), deferral)?;
        Ok(Self {
            draft: Draft::Hidden(name),
            ..self
        })
    }

    pub fn publish(self, deferral: &mut Deferral) -> io::Result<()> {
        let folder = folder_of(&self.path);
        match self.draft {
            Draft::Nameless(ref file)
                if self.old.is_none() && nameless::link(file, &self.path).is_ok() => {}
            // A link cannot replace a file, so for a moment the draft needs a name.
            draft => rename(
                draft.into_hidden(folder, deferral)?,
                &self.path,
                self.old.as_ref(),
            )?,
        }
        if self.durability == Durability::Lasting {
            sync_folder(folder)?;
        }
        Ok(())
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Windows cannot sync a folder, nor can the file systems that answer `EINVAL`.
fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    match File::open(folder)?.sync_all() {
        Err(cause) if cause.kind() == ErrorKind::InvalidInput => Ok(()),
        synced => synced,
    }
}

#[cfg(unix)]
fn inherit(file: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    // Only root may give a file away, and others only to a group of their own.
    let _ = fchown(file, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(file, None, Some(old.gid())));
    file.set_permissions(old.permissions())
}

/// Not `TempPath::persist`, which on Windows fails on a long path, and on a file that another program reads.
fn rename(mut draft: TempPath, path: &Path, old: Option<&Metadata>) -> io::Result<()> {
    // Windows replaces no read-only file, so the mark comes off for a moment.
    let read_only = old
        .map(Metadata::permissions)
        .filter(|old| cfg!(windows) && old.readonly());
    if let Some(mut writable) = read_only.clone() {
        #[expect(
            clippy::permissions_set_readonly_false,
            reason = "the lint is about Unix"
        )]
        writable.set_readonly(false);
        fs::set_permissions(path, writable)?;
    }
    let renamed = fs::rename(&draft, path);
    draft.disable_cleanup(renamed.is_ok());
    renamed.and(read_only.map_or(Ok(()), |read_only| fs::set_permissions(path, read_only)))
}

fn hidden<T>(
    folder: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new()
        .prefix(".spvmin-")
        .suffix(".tmp")
        .make_in(folder, make)
}

/// An empty file, with a temporary name if it needs one. Its mode is left to the umask, as for any new file.
fn create_draft(folder: &Path) -> io::Result<(File, Option<TempPath>)> {
    if let Ok(file) = nameless::create(folder) {
        return Ok((file, None));
    }
    let (file, name) = hidden(folder, |path| File::create_new(path))?.into_parts();
    Ok((file, Some(name)))
}

enum Draft {
    /// It vanishes with the process, however that ends.
    Nameless(File),
    Hidden(TempPath),
}

impl Draft {
    fn into_hidden(self, folder: &Path, deferral: &mut Deferral) -> io::Result<TempPath> {
        deferral.begin();
        match self {
            Self::Nameless(file) => {
                Ok(hidden(folder, |name| nameless::link(&file, name))?.into_temp_path())
            }
            Self::Hidden(name) => Ok(name),
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_folder: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_file: &File, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;
    use std::sync::LazyLock;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};
    use rustix::io::Errno;

    /// Before Linux 6.10, only root can give such a file a name without it.
    static HAS_PROC: LazyLock<bool> = LazyLock::new(|| Path::new("/proc/self/fd").is_dir());

    pub fn create(folder: &Path) -> io::Result<File> {
        if !*HAS_PROC {
            return Err(io::ErrorKind::Unsupported.into());
        }
        Ok(open(
            folder,
            OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC,
            Mode::from_raw_mode(0o666),
        )?
        .into())
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        let through_proc = || {
            linkat(
                CWD,
                format!("/proc/self/fd/{}", file.as_raw_fd()),
                CWD,
                path,
                AtFlags::SYMLINK_FOLLOW,
            )
        };
        match linkat(file, "", CWD, path, AtFlags::EMPTY_PATH) {
            Err(Errno::NOENT | Errno::PERM | Errno::INVAL) => Ok(through_proc()?),
            linked => Ok(linked?),
        }
    }
}
