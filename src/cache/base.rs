//! The caches and archives that are searched behind a cache.

use std::path::{Path, PathBuf};

use super::damage::Damage;
use super::entry_names::candidate_names;
use super::error::unless_damaged;
use super::file_names::{PartNumber, Tag};
use super::{Cache, Error, Options, Result};
use crate::pack::{self, Reader};

pub enum Base {
    Cache(Box<Cache>),
    Archive(Box<Archive>),
}

pub struct Archive {
    path: PathBuf,
    reader: Reader<'static>,
    damage: Damage,
}

impl Base {
    pub fn open(path: &Path, tag: Tag) -> Result<Self> {
        if path.is_dir() {
            let options = Options::default().with_hashed_tag(tag).with_read_only(true);
            return Ok(Self::Cache(Box::new(Cache::open(path, &options)?)));
        }
        let bytes = std::fs::read(path).map_err(|cause| Error::io(path, cause))?;
        let path = path.to_owned();
        match Reader::open_owned(bytes) {
            Ok(reader) => {
                let damage = Damage::default();
                Ok(Self::Archive(Box::new(Archive {
                    path,
                    reader,
                    damage,
                })))
            }
            Err(cause) => Err(Error::Base { path, cause }),
        }
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Cache(cache) => cache.get(key),
            Self::Archive(archive) => archive.get(key),
        }
    }

    pub fn contains(&self, key: &[u8]) -> Result<bool> {
        match self {
            Self::Cache(cache) => cache.contains(key),
            Self::Archive(archive) => Ok(archive.find(key).is_some()),
        }
    }

    /// An archive has only names, and each of them works as a key.
    pub fn keys(&self) -> Result<Vec<Vec<u8>>> {
        match self {
            Self::Cache(cache) => cache.keys(),
            Self::Archive(archive) => {
                let entries = archive.reader.entries_as_stored();
                Ok(entries.iter().map(|entry| entry.name().to_vec()).collect())
            }
        }
    }

    pub fn damaged(&self) -> u64 {
        match self {
            Self::Cache(cache) => cache.damaged(),
            Self::Archive(archive) => archive.damage.lost_entries(),
        }
    }
}

impl Archive {
    fn find(&self, key: &[u8]) -> Option<pack::Entry<'_>> {
        let mut names = candidate_names(key).into_iter();
        names.find_map(|name| self.reader.find(name))
    }

    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let Some(entry) = self.find(key) else {
            return Ok(None);
        };
        let value = unless_damaged(entry.to_vec()).map_err(|cause| Error::io(&self.path, cause))?;
        if value.is_none() {
            self.damage
                .note(PartNumber::default(), [entry.index() as u32]);
        }
        Ok(value)
    }
}
