//! The flags that choose what shrinking does.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::cli::console::Outcome;
use crate::cli::specialization;
use crate::{Ids, Keep, Options, Pass, Passes};

#[derive(clap::Args)]
#[command(next_help_heading = "Shrinking")]
#[group(id = "shrinking")]
pub struct ShrinkFlags {
    /// Run only these passes
    #[arg(
        long,
        visible_alias = "only",
        value_name = "PASS,...",
        value_delimiter = ',',
        value_parser = pass_names()
    )]
    passes: Option<Vec<Pass>>,
    /// Leave out these passes
    #[arg(
        long,
        value_name = "PASS,...",
        value_delimiter = ',',
        value_parser = pass_names(),
        hide_possible_values = true
    )]
    skip: Vec<Pass>,
    /// Also remove unused members of uniform and push-constant blocks; the others keep their
    /// offsets
    #[arg(long)]
    dead_block_members: bool,
    /// What to keep
    #[arg(long, value_enum, value_name = "WHAT,...", value_delimiter = ',')]
    keep: Vec<KeepFlag>,
    /// Keep the names that match this pattern
    #[arg(long, value_name = "GLOB")]
    keep_name: Vec<glob::Pattern>,
    /// What to strip besides debug info
    #[arg(long, value_enum, value_name = "WHAT,...", value_delimiter = ',')]
    strip: Vec<StripFlag>,
    /// Freeze a specialization constant at this value; `defaults` freezes all the others at theirs
    #[arg(
        long,
        visible_alias = "specialise",
        value_name = "ID=VALUE",
        value_delimiter = ',',
        value_parser = specialization::parse
    )]
    specialize: Vec<specialization::Setting>,
    /// Keep only the entry point of this name, and what it needs
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
}

fn pass_names() -> impl TypedValueParser<Value = Pass> {
    PossibleValuesParser::new(Pass::ALL.iter().map(|pass| pass.name()))
        .try_map(|name| name.parse::<Pass>())
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum KeepFlag {
    /// The names of inputs, outputs, resources, their types and members, and specialization
    /// constants
    InterfaceNames,
    /// Unused resources
    Bindings,
    /// Both of those, and every struct member
    Reflection,
    /// All debug info
    Debug,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum StripFlag {
    /// Every non-semantic instruction set, DebugPrintf too
    NonSemantic,
    /// HLSL's semantics, user types and counter buffers
    HlslReflection,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum IdsFlag {
    /// Like code gets like ids: best when modules are compressed together
    Stable,
    /// 1 to n: best when each is compressed alone
    Dense,
    /// As in the input
    Keep,
}

impl From<IdsFlag> for Ids {
    fn from(flag: IdsFlag) -> Self {
        match flag {
            IdsFlag::Stable => Self::Stable,
            IdsFlag::Dense => Self::Dense,
            IdsFlag::Keep => Self::Keep,
        }
    }
}

impl ShrinkFlags {
    pub fn options(&self) -> Outcome<Options> {
        Ok(Options {
            passes: self.chosen_passes(),
            dead_block_members: self.dead_block_members,
            keep: self.kept_reflection(),
            keep_names_matching: self.keep_name.iter().map(ToString::to_string).collect(),
            strip_non_semantic: self.strip.contains(&StripFlag::NonSemantic),
            strip_hlsl_reflection: self.strip.contains(&StripFlag::HlslReflection),
            specialization: specialization::from_settings(&self.specialize)?,
            entry_point: self.entry.clone(),
            ..Options::default()
        })
    }

    fn chosen_passes(&self) -> Passes {
        let mut passes = match &self.passes {
            Some(only) => only.iter().copied().collect(),
            None => Passes::all(),
        };
        for &pass in &self.skip {
            passes = passes.without(pass);
        }
        if self.keep.contains(&KeepFlag::Debug) {
            passes = passes.without(Pass::Strip);
        }
        passes
    }

    fn kept_reflection(&self) -> Keep {
        if self.keep.contains(&KeepFlag::Reflection) {
            return Keep::reflection();
        }
        Keep {
            interface_names: self.keep.contains(&KeepFlag::InterfaceNames),
            bindings: self.keep.contains(&KeepFlag::Bindings),
            members: false,
        }
    }
}
