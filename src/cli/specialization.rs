//! `--specialize`: its values, and the warning about ids that no input has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use crate::cli::console::{Failure, Outcome, warn};
use crate::{Shrunk, Specialization};

#[derive(Clone)]
pub enum Setting {
    Defaults,
    Constant(u32, String),
}

/// The ids that were given, and that no module has had so far.
static UNSEEN: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());

pub fn parse(text: &str) -> Result<Setting, &'static str> {
    match text
        .split_once('=')
        .map(|(id, value)| (id.trim().parse(), value))
    {
        None if text.trim() == "defaults" => Ok(Setting::Defaults),
        Some((Ok(id), value)) => Ok(Setting::Constant(id, value.trim().into())),
        _ => Err("write ID=VALUE with the constant's number as its ID, or `defaults`"),
    }
}

pub fn from_settings(settings: &[Setting]) -> Outcome<Specialization> {
    let (mut specialization, mut values) = (Specialization::default(), BTreeMap::new());
    for setting in settings {
        specialization = match setting {
            Setting::Defaults => specialization.with_defaults(),
            Setting::Constant(id, value) if *values.entry(*id).or_insert(value) != value => {
                return Err(Failure::Usage(format!(
                    "--specialize gives constant {id} two different values"
                )));
            }
            Setting::Constant(id, value) => specialization.with_text(*id, value),
        };
    }
    UNSEEN
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .extend(values.into_keys());
    Ok(specialization)
}

pub fn note(shrunk: &Shrunk) {
    if !shrunk.specialized.is_empty() {
        UNSEEN
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .retain(|id| !shrunk.specialized.contains(id));
    }
}

/// For the end of a run that has gone well.
pub fn warn_of_unseen_ids() {
    for id in UNSEEN.lock().unwrap_or_else(PoisonError::into_inner).iter() {
        warn(format_args!(
            "--specialize: no input has a constant with the id {id}"
        ));
    }
}
