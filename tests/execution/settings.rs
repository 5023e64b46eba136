//! The ways in which a module is shrunk.

use spvmin::{Options, Pass};

pub struct Setting {
    /// Also part of a file name.
    pub name: String,
    pub options: Options,
}

/// Every setting. The first is all passes together.
pub fn all() -> Vec<Setting> {
    let mut settings = vec![Setting {
        name: "all".into(),
        options: Options::default(),
    }];
    let mut blocks_too = Options::default();
    blocks_too.dead_block_members = true;
    settings.push(Setting {
        name: "block-members".into(),
        options: blocks_too,
    });
    for (position, &pass) in Pass::ALL.iter().enumerate() {
        settings.push(Setting {
            name: format!("only-{}", pass.name()),
            options: Options::only([pass]),
        });
        if position > 0 {
            let so_far = Pass::ALL[..=position].iter().copied();
            settings.push(Setting {
                name: format!("up-to-{}", pass.name()),
                options: Options::only(so_far),
            });
        }
    }
    settings
}

/// How much of the work one subject gets.
#[derive(Clone, Copy)]
pub enum Coverage {
    /// Every setting.
    Full,
    /// The first setting and one other. Consecutive turns go round the others.
    Turn(u64),
}
