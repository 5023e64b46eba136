//! The flags that choose what shrinking does.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::{Options, Pass, Passes};

#[derive(clap::Args)]
#[command(next_help_heading = "Shrinking")]
#[group(id = "shrinking")]
pub struct ShrinkFlags {
    /// Run only these passes
    #[arg(long, visible_alias = "only", value_name = "PASS,...", value_delimiter = ',', value_parser = pass_names())]
    passes: Option<Vec<Pass>>,
    /// Leave out these passes
    #[arg(long, value_name = "PASS,...", value_delimiter = ',', value_parser = pass_names(), hide_possible_values = true)]
    skip: Vec<Pass>,
    /// Also remove unused members of uniform and push-constant blocks; the others keep their offsets
    #[arg(long)]
    dead_block_members: bool,
}

fn pass_names() -> impl TypedValueParser<Value = Pass> {
    let find = |name: String| Pass::ALL.iter().copied().find(|pass| pass.name() == name).ok_or("no such pass");
    PossibleValuesParser::new(Pass::ALL.iter().map(|pass| pass.name())).try_map(find)
}

impl ShrinkFlags {
    pub fn options(&self) -> Options {
        let chosen = self.passes.as_ref().map_or_else(Passes::all, |passes| passes.iter().copied().collect());
        Options {
            passes: self.skip.iter().copied().fold(chosen, Passes::without),
            dead_block_members: self.dead_block_members,
            ..Options::default()
        }
    }
}
