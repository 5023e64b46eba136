//! Running a subject before and after shrinking, and comparing what it writes.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use spvmin::{MapEntry, Options, Shrinker, Specialization};

use crate::inputs::{self, Inputs, Integers};
use crate::literal::taken_literally;
use crate::reflect::{EntryPoint, Interface, Type, model, storage};
use crate::settings::{self, Coverage};
use crate::support::tools::validate;
use crate::support::words::to_bytes;
use crate::vulkan::{self, BACKGROUND, Job, Output, Place};

/// Sets of data for each pipeline. Running costs little beside compiling.
const ROUNDS: u64 = 4;

/// The words of each stage: compute, or vertex and fragment.
pub type Modules = Vec<Vec<u32>>;

pub struct Subject {
    /// Also the name of a folder.
    pub name: String,
    /// The target of `spirv-val`.
    pub env: String,
    pub modules: Modules,
    /// Which entry point of the last module runs.
    pub entry_point: usize,
    pub glsl: Option<String>,
    pub seed: u64,
    pub integers: Integers,
    pub workgroups: u32,
    /// The original must write this many different words to buffers, or different finite colours.
    pub min_variety: usize,
}

impl Subject {
    pub fn new(name: impl Into<String>, modules: Modules) -> Self {
        Self {
            name: name.into(),
            env: "vulkan1.2".into(),
            modules,
            entry_point: 0,
            glsl: None,
            seed: 0,
            integers: Integers::Below(3),
            workgroups: 1,
            min_variety: 500,
        }
    }

    fn validate(&self, modules: &Modules) -> Result<(), String> {
        modules
            .iter()
            .try_for_each(|words| validate(words, &self.env))
            .map_err(|why| format!("invalid: {why}"))
    }
}

/// Checks a subject under the settings that `coverage` selects. A failure leaves its files in a folder that it names.
pub fn check(subject: &Subject, coverage: Coverage) -> Result<(), String> {
    // Written ahead, so that they are also there after a crash in the driver.
    let evidence = Evidence::new(subject);
    let outcome = check_settings(subject, coverage, &evidence);
    outcome.map_err(|failure| {
        format!(
            "{}: {failure}\n  see {}",
            subject.name,
            evidence.0.display()
        )
    })?;
    std::fs::remove_dir_all(evidence.0).unwrap();
    Ok(())
}

#[track_caller]
pub fn assert_all_pass(outcomes: Vec<Result<(), String>>) {
    let failures: Vec<&str> = outcomes
        .iter()
        .filter_map(|outcome| outcome.as_ref().err())
        .map(String::as_str)
        .collect();
    assert!(
        failures.is_empty(),
        "{} of {} fail:\n{}",
        failures.len(),
        outcomes.len(),
        failures.join("\n")
    );
}

fn check_settings(
    subject: &Subject,
    coverage: Coverage,
    evidence: &Evidence,
) -> Result<(), String> {
    let mut settings = settings::all();
    let (wanted, constants): (usize, &[Constants]) = match coverage {
        Coverage::Full => (settings.len(), &[Constants::Changed, Constants::Default]),
        Coverage::Turn(turn) => {
            let others = settings.len() as u64 - 1;
            settings[1..].rotate_left((turn % others) as usize);
            // Only changed values expose a pass that assumes the defaults, so they get most turns.
            (
                2,
                if turn.is_multiple_of(5) {
                    &[Constants::Default]
                } else {
                    &[Constants::Changed]
                },
            )
        }
    };
    subject
        .validate(&subject.modules)
        .map_err(|failure| format!("the original is {failure}"))?;
    let baseline = Baseline::new(subject, constants)?;
    let mut seen = HashSet::from([subject.modules.clone()]);
    for (position, setting) in settings.iter().enumerate() {
        let mut check_setting = || {
            let shrunk = shrink(&subject.modules, &setting.options)?;
            if !seen.insert(shrunk.clone()) {
                return Ok(());
            }
            evidence.save(&setting.name, &shrunk);
            subject.validate(&shrunk)?;
            baseline.compare(
                &shrunk,
                if position == 0 {
                    constants
                } else {
                    &constants[..1]
                },
            )?;
            if setting.options == Options::default() {
                let again = shrink(&shrunk, &setting.options)?;
                if again != shrunk {
                    evidence.save("twice", &again);
                    return Err("shrinking again changes it".to_owned());
                }
            }
            Ok(())
        };
        check_setting().map_err(|failure| format!("setting {}: {failure}", setting.name))?;
        if seen.len() > wanted {
            break;
        }
    }
    let specializes =
        !baseline.changed.is_empty() && !matches!(coverage, Coverage::Turn(turn) if turn % 3 != 0);
    if specializes {
        check_specialized(subject, &baseline, constants[0], evidence)
    } else {
        Ok(())
    }
}

/// Specialized by us, the modules have to write what the originals do when the driver specializes them.
fn check_specialized(
    subject: &Subject,
    baseline: &Baseline,
    constants: Constants,
    evidence: &Evidence,
) -> Result<(), String> {
    let values = baseline
        .changed
        .iter()
        .filter(|_| constants == Constants::Changed);
    let entry = |(&constant_id, index): (&u32, u32)| MapEntry {
        constant_id,
        offset: 4 * index,
        size: 4,
    };
    let entries: Vec<MapEntry> = values
        .clone()
        .map(|(id, _)| id)
        .zip(0..)
        .map(entry)
        .collect();
    let data: Vec<u8> = values.flat_map(|(_, value)| value.to_ne_bytes()).collect();
    let specialization = Specialization::from_info(&entries, &data)
        .unwrap()
        .with_defaults();
    let frozen = shrink(
        &subject.modules,
        &Options::default().with_specialization(specialization),
    )?;
    evidence.save("specialized", &frozen);
    // Were a constant left, the driver would set it and hide the fault.
    assert!(
        inputs::specialization(
            &frozen
                .iter()
                .map(|words| Interface::of(words))
                .collect::<Vec<_>>(),
            0
        )
        .is_empty()
    );
    subject
        .validate(&frozen)
        .and_then(|()| baseline.compare(&frozen, &[constants]))
        .map_err(|failure| format!("specialized: {failure}"))
}

fn shrink(modules: &Modules, options: &Options) -> Result<Modules, String> {
    let shrink_one = |words: &Vec<u32>| {
        let outcome = std::panic::catch_unwind(|| {
            Shrinker::for_valid_modules()
                .shrink(words, options)
                .cloned()
        })
        .map_err(|_| "shrink panics")?;
        let shrunk = outcome.map_err(|error| error.to_string())?;
        if shrunk.warnings.is_empty() {
            Ok(shrunk.words)
        } else {
            Err(format!("{:?}", shrunk.warnings))
        }
    };
    modules.iter().map(shrink_one).collect()
}

/// The values of the specialization constants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constants {
    Default,
    Changed,
}

/// The pipeline that the original modules ask for, and what they write in it.
pub struct Baseline {
    entry_points: Vec<EntryPoint>,
    targets: Vec<u32>,
    workgroups: u32,
    rounds: Vec<Inputs>,
    changed: BTreeMap<u32, u32>,
    expected: Vec<(Constants, Vec<Output>)>,
}

impl Baseline {
    pub fn new(subject: &Subject, constants: &[Constants]) -> Result<Self, String> {
        let stages: Vec<Interface> = subject
            .modules
            .iter()
            .map(|words| Interface::of(words))
            .collect();
        let (last, earlier) = stages.split_last().unwrap();
        let entry_points = earlier.iter().map(|stage| &stage.entry_points[0]);
        let seeds = subject.seed * ROUNDS..(subject.seed + 1) * ROUNDS;
        let mut baseline = Self {
            entry_points: entry_points
                .chain([&last.entry_points[subject.entry_point]])
                .cloned()
                .collect(),
            targets: targets(last),
            workgroups: subject.workgroups,
            rounds: seeds
                .map(|seed| Inputs::seeded(&stages, subject.integers, seed))
                .collect(),
            changed: inputs::specialization(&stages, subject.seed),
            expected: Vec::new(),
        };
        // Without specialization constants the two kinds of run are the same.
        for &constants in if baseline.changed.is_empty() {
            &constants[..1]
        } else {
            constants
        } {
            let outputs = baseline.run(&subject.modules, constants)?;
            let variety = baseline.variety(&outputs);
            if variety < subject.min_variety {
                return Err(format!(
                    "the original writes only {variety} different values, which proves too little"
                ));
            }
            baseline.expected.push((constants, outputs));
        }
        Ok(baseline)
    }

    /// Runs `modules` in place of the originals.
    pub fn compare(&self, modules: &Modules, constants: &[Constants]) -> Result<(), String> {
        for (constants, expected) in self
            .expected
            .iter()
            .filter(|(kind, _)| constants.contains(kind))
        {
            for (before, after) in expected.iter().zip(self.run(modules, *constants)?) {
                let differing: Vec<_> = (0..before.words.len())
                    .filter(|&i| before.words[i] != after.words[i])
                    .collect();
                if let Some(&first) = differing.first() {
                    let (count, old, new) =
                        (differing.len(), before.words[first], after.words[first]);
                    let run = format!(
                        "{:?} (round {}, {constants:?} constants)",
                        before.place, before.round
                    );
                    return Err(format!(
                        "{count} words differ in {run}: word {first} was {old:#x}, is {new:#x}"
                    ));
                }
            }
        }
        Ok(())
    }

    fn run(&self, modules: &Modules, constants: Constants) -> Result<Vec<Output>, String> {
        let modules: Modules = modules.iter().map(|words| taken_literally(words)).collect();
        let job = Job {
            stages: self
                .entry_points
                .iter()
                .zip(modules.iter().map(Vec::as_slice))
                .collect(),
            specialization: if constants == Constants::Changed {
                &self.changed
            } else {
                &BTreeMap::new()
            },
            targets: &self.targets,
            workgroups: self.workgroups,
            rounds: &self.rounds,
        };
        vulkan::run(&job).map_err(|error| format!("the driver fails: {error:?}"))
    }

    /// How many different values were written.
    fn variety(&self, outputs: &[Output]) -> usize {
        let mut written: HashSet<&[u32]> = HashSet::new();
        for output in outputs {
            match output.place {
                Place::Buffer { set, binding } => {
                    let before = &self.rounds[output.round].resources[&(set, binding)].words;
                    let pairs = output.words.chunks(1).zip(before.chunks(1));
                    written.extend(pairs.filter(|(new, old)| new != old).map(|(new, _)| new));
                }
                Place::Image { .. } => {
                    let is_finite =
                        |pixel: &&[u32]| pixel.iter().all(|&lane| f32::from_bits(lane).is_finite());
                    let drawn = output
                        .words
                        .chunks(4)
                        .filter(|pixel| pixel[0] != BACKGROUND.to_bits());
                    written.extend(drawn.filter(is_finite));
                }
            }
        }
        written.len()
    }
}

/// How many lanes a fragment stage writes at each location.
fn targets(stage: &Interface) -> Vec<u32> {
    let mut targets = Vec::new();
    if stage.entry_points[0].model == model::FRAGMENT {
        for (location, output) in stage.located(storage::OUTPUT) {
            let (lane, lanes) = output.ty.lanes();
            assert_eq!(
                *lane,
                Type::Float { bits: 32 },
                "the runner draws only floats"
            );
            targets.resize(targets.len().max(location as usize + 1), 0);
            targets[location as usize] = lanes;
        }
    }
    targets
}

/// A folder with a subject's source and modules.
struct Evidence(PathBuf);

impl Evidence {
    fn new(subject: &Subject) -> Self {
        let evidence = Self(
            Path::new(env!("CARGO_TARGET_TMPDIR"))
                .join("execution")
                .join(&subject.name),
        );
        if evidence.0.exists() {
            std::fs::remove_dir_all(&evidence.0).unwrap();
        }
        std::fs::create_dir_all(&evidence.0).unwrap();
        if let Some(glsl) = &subject.glsl {
            std::fs::write(evidence.0.join("source.comp"), glsl).unwrap();
        }
        evidence.save("original", &subject.modules);
        evidence
    }

    fn save(&self, name: &str, modules: &Modules) {
        let stages: &[&str] = if modules.len() == 1 {
            &["comp"]
        } else {
            &["vert", "frag"]
        };
        for (words, stage) in modules.iter().zip(stages) {
            std::fs::write(self.0.join(format!("{name}.{stage}.spv")), to_bytes(words)).unwrap();
        }
    }
}
