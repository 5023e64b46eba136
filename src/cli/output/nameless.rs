//! Files that get a name only once they are written. Only Linux has them.

#[cfg(target_os = "linux")]
pub use linux::{create, link};
#[cfg(not(target_os = "linux"))]
pub use unsupported::{create, link};

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;
    use std::sync::LazyLock;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};
    use rustix::io::Errno;

    /// Before Linux 6.10, only root can give such a file a name without `/proc`.
    static HAS_PROC: LazyLock<bool> = LazyLock::new(|| Path::new("/proc/self/fd").is_dir());

    pub fn create(folder: &Path) -> io::Result<File> {
        if !*HAS_PROC {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let descriptor = open(folder, flags, Mode::from_raw_mode(0o666))?;
        Ok(File::from(descriptor))
    }

    /// Gives the file a name, which must be free.
    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        match linkat(file, "", CWD, path, AtFlags::EMPTY_PATH) {
            Ok(()) => Ok(()),
            Err(Errno::NOENT | Errno::PERM | Errno::INVAL) => link_through_proc(file, path),
            Err(cause) => Err(cause.into()),
        }
    }

    fn link_through_proc(file: &File, path: &Path) -> io::Result<()> {
        let in_proc = format!("/proc/self/fd/{}", file.as_raw_fd());
        linkat(CWD, in_proc, CWD, path, AtFlags::SYMLINK_FOLLOW)?;
        Ok(())
    }
}

#[cfg(not(target_os = "linux"))]
mod unsupported {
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
