# Sourced by the scripts that build for another system.

# Usage: build_for TARGET ARGUMENT... Runs `cargo build` unoptimised and without debug info, which is quickest.
build_for() (
    local target=$1 rust="${SPV_CACHE:-$HOME/.cache/spv-reference}/rust"
    shift
    export CARGO_PROFILE_DEV_DEBUG=0
    if [ -d "$(rustc --print target-libdir --target "$target")" ] || rustup target add "$target"; then
        exec cargo build --locked --target "$target" "$@"
    fi
    echo "$0: no standard library for $target, so it is built from conda-forge's sources" >&2
    [ -d "$rust/lib/rustlib/src" ] || micromamba create -y -q -p "$rust" -c conda-forge rust=1.96 rust-src=1.96
    PATH="$rust/bin:$PATH" RUSTC_BOOTSTRAP=1 cargo build --locked -Zbuild-std=std,panic_abort --target "$target" "$@"
)
