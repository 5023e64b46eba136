//! `--specialize`: its values, and the warning about ids that no input has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::cli::console::{Failure, Outcome, warn};
use crate::{Shrunk, Specialization};

#[derive(Clone)]
pub enum Setting {
    Defaults,
    Constant(u32, String),
}

/// The ids that were given, and that no module has had so far.
fn unseen_ids() -> MutexGuard<'static, BTreeSet<u32>> {
    static UNSEEN: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());
    UNSEEN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn parse(text: &str) -> Result<Setting, &'static str> {
    if text.trim() == "defaults" {
        return Ok(Setting::Defaults);
    }
    if let Some((id, value)) = text.split_once('=')
        && let Ok(id) = id.trim().parse()
    {
        return Ok(Setting::Constant(id, value.trim().into()));
    }
    Err("write ID=VALUE with the constant's number as its ID, or `defaults`")
}

pub fn from_settings(settings: &[Setting]) -> Outcome<Specialization> {
    let mut specialization = Specialization::default();
    let mut values = BTreeMap::new();
    for setting in settings {
        match setting {
            Setting::Defaults => specialization = specialization.with_defaults(),
            Setting::Constant(id, value) => {
                let earlier = values.insert(*id, value);
                if earlier.is_some_and(|earlier| earlier != value) {
                    return Err(Failure::Usage(format!(
                        "--specialize gives constant {id} two different values"
                    )));
                }
                specialization = specialization.with_text(*id, value);
            }
        }
    }

    unseen_ids().extend(values.into_keys());
    Ok(specialization)
}

/// Records which ids of `--specialize` a module had, so that `warn_of_unseen_ids` passes them over.
pub fn mark_ids_seen(shrunk: &Shrunk) {
    if !shrunk.specialized.is_empty() {
        unseen_ids().retain(|id| !shrunk.specialized.contains(id));
    }
}

/// For a command that sees no module itself.
pub fn forget_ids() {
    unseen_ids().clear();
}

/// For the end of a run that has gone well.
pub fn warn_of_unseen_ids() {
    for id in unseen_ids().iter() {
        warn(format_args!(
            "--specialize: no input has a constant with the id {id}"
        ));
    }
}
