//! The translators that read SPIR-V after us: naga, which is behind wgpu, and SPIRV-Cross, which is behind MoltenVK.

use rayon::prelude::*;

use super::programs::Sandbox;
use super::words::{instructions, to_bytes};

/// Ends a translator that would run for hours. Each takes milliseconds for the modules here.
const RUNAWAY_LIMIT: &str = "ulimit -t 10";

const OP_ENTRY_POINT: u32 = 15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Consumer {
    Naga,
    /// SPIRV-Cross's back ends.
    Msl,
    Hlsl,
    /// The GLSL must also compile, which takes longer than all the others together.
    Glsl,
    /// GLSL ES, which has precision qualifiers.
    Essl,
}

impl Consumer {
    fn command(self, file: &str, stage: &str) -> String {
        match self {
            Self::Naga => format!("RUST_LOG=error naga {file} out.wgsl"),
            Self::Msl => format!("spirv-cross {file} --msl --msl-version 20300"),
            Self::Hlsl => format!("spirv-cross {file} --hlsl --shader-model 60"),
            Self::Glsl => format!(
                "spirv-cross {file} -V --version 460 --no-es --output out.{stage} \
                 && glslangValidator --target-env vulkan1.2 out.{stage}"
            ),
            Self::Essl => format!(
                "spirv-cross {file} -V --version 310 --es --output out.{stage} \
                 && glslangValidator --target-env vulkan1.2 out.{stage}"
            ),
        }
    }
}

/// Whatever a consumer accepts of the named `modules`, it must accept after either program. Each consumer comes with
/// the percentage of the originals that it must accept, so that a tool that refuses everything cannot pass.
#[track_caller]
pub fn assert_still_accepted(modules: &[(String, Vec<u32>)], consumers: &[(Consumer, usize)]) {
    assert!(!modules.is_empty());
    let subjects: Vec<Subject> = modules
        .par_iter()
        .map(|(name, words)| Subject::new(name, words))
        .collect();
    let mut failures = Vec::new();
    for &(consumer, percentage) in consumers {
        let (accepted, refused): (Vec<&Subject>, Vec<&Subject>) = subjects
            .par_iter()
            .partition(|subject| subject.translate(consumer, "original.spv").is_ok());
        let tally = format!(
            "{consumer:?} accepts {} of {} originals",
            accepted.len(),
            subjects.len()
        );
        println!("{tally}");
        if accepted.len() * 100 < subjects.len() * percentage {
            let names: Vec<&str> = refused.iter().map(|subject| subject.name).collect();
            failures.push(format!(
                "{tally}, which proves too little; it refuses {names:?}"
            ));
        }
        failures.par_extend(
            accepted
                .par_iter()
                .flat_map_iter(|subject| subject.refusals(consumer)),
        );
    }
    assert!(
        failures.is_empty(),
        "{} failures:\n{}",
        failures.len(),
        failures.join("\n")
    );
}

/// A folder with a module and each program's output for it.
struct Subject<'a> {
    name: &'a str,
    stage: &'static str,
    sandbox: Sandbox,
}

impl<'a> Subject<'a> {
    fn new(name: &'a str, words: &[u32]) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("original.spv", to_bytes(words));
        sandbox
            .spvmin("shrink original.spv -o shrink.spv")
            .succeeds();
        sandbox
            .remap("--do-everything -i original.spv -o remap.spv")
            .succeeds();
        Self {
            name,
            stage: stage(words),
            sandbox,
        }
    }

    fn translate(&self, consumer: Consumer, file: &str) -> Result<(), String> {
        let script = format!("{RUNAWAY_LIMIT} && {}", consumer.command(file, self.stage));
        let ran = self.sandbox.run("bash", ["-c", &script], &[]);
        assert_ne!(
            ran.status,
            Some(127),
            "{}; `tests/run` installs the tools",
            ran.stderr
        );
        match ran.status {
            Some(0) => Ok(()),
            Some(_) => Err(format!("{}{}", ran.stderr, ran.text())),
            None => Err(format!(
                "killed, perhaps by `{RUNAWAY_LIMIT}` {}",
                ran.stderr
            )),
        }
    }

    fn refusals(&self, consumer: Consumer) -> impl Iterator<Item = String> {
        ["shrink.spv", "remap.spv"]
            .into_iter()
            .filter_map(move |output| {
                let complaint = self.translate(consumer, output).err()?;
                let gist: Vec<&str> = complaint.split_whitespace().take(40).collect();
                Some(format!(
                    "{}: {consumer:?} refuses {output}: {}",
                    self.name,
                    gist.join(" ")
                ))
            })
    }
}

/// glslang's file extension for the first entry point's execution model.
fn stage(words: &[u32]) -> &'static str {
    let entry_point =
        instructions(words).find(|instruction| instruction[0] & 0xffff == OP_ENTRY_POINT);
    match entry_point.map(|instruction| instruction[1] as usize) {
        Some(model @ 0..=4) => ["vert", "tesc", "tese", "geom", "frag"][model],
        Some(model @ 5313..=5318) => {
            ["rgen", "rint", "rahit", "rchit", "rmiss", "rcall"][model - 5313]
        }
        Some(model @ 5364..=5365) => ["task", "mesh"][model - 5364],
        _ => "comp",
    }
}
