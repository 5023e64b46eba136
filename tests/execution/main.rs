//! Runs modules on a Vulkan driver before and after shrinking, and compares the results. See `docs/reference/proof.md`.

mod compare;
mod consumers;
mod damage;
mod generate;
mod generated;
mod glsl;
mod hazards;
mod inputs;
mod link;
mod literal;
mod reflect;
mod settings;
mod shaders;
#[allow(dead_code, reason = "the other test program uses the rest")]
#[path = "../suite/support/mod.rs"]
mod support;
#[allow(unsafe_code, reason = "every Vulkan call is unsafe")]
mod vulkan;

/// The number in an environment variable, if it is set.
fn number_from_env(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| {
        text.parse()
            .unwrap_or_else(|_| panic!("{name} must be a number"))
    })
}
