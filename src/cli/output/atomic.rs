//! Replacing a file in one step, so that no failure and no other run leaves half of one.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::cli::windows::is_device;

/// The file that a link leads to, or the link itself if that is missing.
pub fn link_target(link: &Path) -> io::Result<PathBuf> {
    link.canonicalize().or_else(|cause| if cause.kind() == ErrorKind::NotFound { Ok(link.into()) } else { Err(cause) })
}

/// Creates the folder if need be, writes through a link, and keeps the old file's permissions. `fill` is told whether
/// it writes straight to a device, and says whether what it wrote is wanted.
pub fn replace(path: &Path, fill: impl FnOnce(&mut File, bool) -> io::Result<bool>) -> io::Result<()> {
    let (path, old) = match fs::symlink_metadata(path) {
        Ok(link) if link.is_symlink() => (&*link_target(path)?, fs::metadata(path).ok()),
        old => (path, old.ok()),
    };
    if is_device(path) || old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a pipe, such as /dev/null, must not be renamed over.
        return fill(&mut File::options().write(true).open(path)?, true).map(drop);
    }
    let folder = folder_of(path);
    let mut draft = match Draft::create(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder).and_then(|()| Draft::create(folder))
        }
        created => created,
    }?;
    #[cfg(unix)]
    old.iter().try_for_each(|old| inherit(draft.file(), old))?;
    if fill(draft.file(), false)? { draft.publish(folder, path, old.as_ref()) } else { Ok(()) }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(unix)]
fn inherit(file: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    // Only root may give a file away, and others only to a group of their own.
    let _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
    file.set_permissions(old.permissions())
}

/// Not `TempPath::persist`, which on Windows fails on a long path, and on a file that another program reads.
fn rename(mut draft: TempPath, path: &Path, old: Option<&Metadata>) -> io::Result<()> {
    // Windows replaces no read-only file, so the mark comes off for a moment.
    let read_only = old.map(Metadata::permissions).filter(|old| cfg!(windows) && old.readonly());
    if let Some(mut writable) = read_only.clone() {
        #[expect(clippy::permissions_set_readonly_false, reason = "the lint is about Unix")]
        writable.set_readonly(false);
        fs::set_permissions(path, writable)?;
    }
    let renamed = fs::rename(&draft, path);
    draft.disable_cleanup(renamed.is_ok());
    renamed.and(read_only.map_or(Ok(()), |read_only| fs::set_permissions(path, read_only)))
}

fn hidden<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".spvmin-").suffix(".tmp").make_in(folder, make)
}

/// A file that is being written. Its mode is left to the umask, as for any new file.
enum Draft {
    /// It vanishes with the process, however that ends.
    #[cfg(target_os = "linux")]
    Nameless(File),
    Hidden(NamedTempFile),
}

impl Draft {
    fn create(folder: &Path) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Ok(file) = nameless::create(folder) {
            return Ok(Self::Nameless(file));
        }
        hidden(folder, |path| File::create_new(path)).map(Self::Hidden)
    }

    fn file(&mut self) -> &mut File {
        match self {
            #[cfg(target_os = "linux")]
            Self::Nameless(file) => file,
            Self::Hidden(file) => file.as_file_mut(),
        }
    }

    #[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
    fn publish(self, folder: &Path, path: &Path, old: Option<&Metadata>) -> io::Result<()> {
        let rename = |named| rename(named, path, old);
        match self {
            #[cfg(target_os = "linux")]
            Self::Nameless(file) if old.is_none() && nameless::link(&file, path).is_ok() => Ok(()),
            // A link cannot replace a file, so for a moment the draft needs a name.
            #[cfg(target_os = "linux")]
            Self::Nameless(file) => super::interrupts::deferred_during(|| {
                rename(hidden(folder, |name| nameless::link(&file, name))?.into_temp_path())
            }),
            Self::Hidden(file) => {
                // On Linux this is likely a network file system, which may report a full disk no sooner.
                if cfg!(target_os = "linux") && old.is_some() {
                    file.as_file().sync_data()?;
                }
                rename(file.into_temp_path())
            }
        }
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
        Ok(open(folder, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::from_raw_mode(0o666))?.into())
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        let through_proc =
            || linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, path, AtFlags::SYMLINK_FOLLOW);
        match linkat(file, "", CWD, path, AtFlags::EMPTY_PATH) {
            Err(Errno::NOENT | Errno::PERM | Errno::INVAL) => Ok(through_proc()?),
            linked => Ok(linked?),
        }
    }
}
