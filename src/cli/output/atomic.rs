//! Replacing a file in one step, so that no failure and no other run leaves half of one.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::interrupts::Deferral;
use super::{NOT_TO_A_TERMINAL, Verdict, nameless};
use crate::cli::console::{About, Outcome};
use crate::cli::windows::is_device;

/// The file that a link leads to, or the link itself if that is missing.
pub fn link_target(link: &Path) -> io::Result<PathBuf> {
    match link.canonicalize() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(link.into()),
        target => target,
    }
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

/// What an output's path leads to.
struct Target {
    path: PathBuf,
    /// What is there now.
    old: Option<Metadata>,
}

impl Target {
    /// Follows a link.
    fn of(path: &Path) -> io::Result<Self> {
        let old = fs::symlink_metadata(path).ok();
        if old.as_ref().is_some_and(Metadata::is_symlink) {
            return Ok(Self {
                path: link_target(path)?,
                old: fs::metadata(path).ok(),
            });
        }
        Ok(Self {
            path: path.into(),
            old,
        })
    }

    fn folder(&self) -> &Path {
        folder_of(&self.path)
    }

    /// A device or a pipe, such as /dev/null, must not be renamed over.
    fn is_special(&self) -> bool {
        is_device(&self.path) || self.old.as_ref().is_some_and(|old| !old.is_file())
    }

    fn open_special(&self) -> io::Result<File> {
        let file = File::options().write(true).open(&self.path)?;
        if file.is_terminal() {
            return Err(io::Error::other(NOT_TO_A_TERMINAL));
        }
        Ok(file)
    }
}

/// A file that is written in full, and has yet to take its name.
pub struct Replacement {
    draft: Draft,
    target: Target,
    durability: Durability,
}

impl Replacement {
    /// Creates the folder if need be, writes through a link, and keeps the old file's permissions.
    /// A device is written at once. `None` if nothing is left to do.
    pub fn prepare(
        path: &Path,
        durability: Durability,
        fill: impl FnOnce(&mut dyn Write) -> Outcome<Verdict>,
    ) -> Outcome<Option<Self>> {
        let target = Target::of(path).about(path)?;
        if target.is_special() {
            let mut file = target.open_special().about(path)?;
            fill(&mut file)?;
            return Ok(None);
        }

        let (mut file, name) = create_draft_and_folder(target.folder()).about(path)?;
        #[cfg(unix)]
        if let Some(old) = &target.old {
            inherit_owner_and_mode(&file, old).about(path)?;
        }
        if fill(&mut file)? == Verdict::Discard {
            return Ok(None);
        }

        // On Linux a draft with a name is likely on a network file system, which may report a full
        // disk only when the file is synced.
        let may_fail_late = cfg!(target_os = "linux") && name.is_some() && target.old.is_some();
        if durability >= Durability::Whole || may_fail_late {
            file.sync_all().about(path)?;
        }

        let draft = match name {
            Some(name) => Draft::Hidden(name),
            None => Draft::Nameless(file),
        };
        Ok(Some(Self {
            draft,
            target,
            durability,
        }))
    }

    /// Frees its file descriptor, for which it needs a temporary name.
    pub fn close(self, deferral: &mut Deferral) -> io::Result<Self> {
        let name = self.draft.into_hidden(self.target.folder(), deferral)?;
        Ok(Self {
            draft: Draft::Hidden(name),
            ..self
        })
    }

    pub fn publish(self, deferral: &mut Deferral) -> io::Result<()> {
        let target = &self.target;
        let is_linked = match &self.draft {
            Draft::Nameless(file) if target.old.is_none() => {
                nameless::link(file, &target.path).is_ok()
            }
            _ => false,
        };
        if !is_linked {
            // A link cannot replace a file, so for a moment the draft needs a name.
            let name = self.draft.into_hidden(target.folder(), deferral)?;
            rename(name, target)?;
        }

        if self.durability == Durability::Lasting {
            sync_folder(target.folder())?;
        }
        Ok(())
    }
}

pub fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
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
fn inherit_owner_and_mode(file: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    // Only root may give a file away, and others only to a group of their own.
    if fchown(file, Some(old.uid()), Some(old.gid())).is_err() {
        let _ = fchown(file, None, Some(old.gid()));
    }
    file.set_permissions(old.permissions())
}

/// Windows replaces no read-only file, so there the mark comes off for a moment.
fn rename(draft: TempPath, target: &Target) -> io::Result<()> {
    let read_only = match &target.old {
        Some(old) if cfg!(windows) && old.permissions().readonly() => old.permissions(),
        _ => return persist(draft, &target.path),
    };

    let mut writable = read_only.clone();
    #[expect(
        clippy::permissions_set_readonly_false,
        reason = "the lint is about Unix"
    )]
    writable.set_readonly(false);
    fs::set_permissions(&target.path, writable)?;

    let renamed = persist(draft, &target.path);
    let restored = fs::set_permissions(&target.path, read_only);
    renamed.and(restored)
}

/// Not `TempPath::persist`, which on Windows fails on a long path, and on a file that another
/// program reads.
fn persist(mut draft: TempPath, path: &Path) -> io::Result<()> {
    fs::rename(&draft, path)?;
    draft.disable_cleanup(true);
    Ok(())
}

/// Makes files whose names are hidden, and tell where they come from.
pub fn temporary_files() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".spvmin-").suffix(".tmp");
    builder
}

fn create_draft_and_folder(folder: &Path) -> io::Result<(File, Option<TempPath>)> {
    match create_draft(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder)?;
            create_draft(folder)
        }
        created => created,
    }
}

/// An empty file, with a temporary name if it needs one. Its mode is left to the umask, as for any
/// new file.
fn create_draft(folder: &Path) -> io::Result<(File, Option<TempPath>)> {
    if let Ok(file) = nameless::create(folder) {
        return Ok((file, None));
    }
    let hidden = temporary_files().make_in(folder, |path| File::create_new(path))?;
    let (file, name) = hidden.into_parts();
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
                let link = |name: &Path| nameless::link(&file, name);
                let hidden = temporary_files().make_in(folder, link)?;
                Ok(hidden.into_temp_path())
            }
            Self::Hidden(name) => Ok(name),
        }
    }
}
