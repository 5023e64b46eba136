//! `spvmin reduce`.

use rayon::prelude::*;

use crate::support::corpus::module_bytes;
use crate::support::programs::{Ran, SPVMIN, Sandbox};
use crate::support::tools::{disassemble, validate};
use crate::support::words::from_bytes;

/// `script` gets the candidate as `$0`.
fn reduce(sandbox: &Sandbox, flags: &str, script: &str) -> Ran {
    sandbox.run(
        SPVMIN,
        "reduce in/a.spv -o small.spv"
            .split(' ')
            .chain(flags.split_whitespace())
            .chain(["--", "sh", "-c", script]),
        &[],
    )
}

/// Hunting for a different opcode in each takes the finders down different paths.
#[test]
#[ignore = "needs spirv-tools"]
fn every_candidate_is_valid_and_new_and_the_result_is_small() {
    let tasks = [
        ("material/lights4-normal_map-cutout-fog.frag.spv", "OpDPdy"),
        ("material/lights4.frag.spv", "Pow"),
        ("skin.vert.spv", "OpMatrixTimesScalar"),
        ("prefix-sum.comp.spv", "OpLoopMerge"),
        ("outline.geom.spv", "OpConvertSToF"),
        ("list-walk.comp.spv", "OpGroupNonUniformIAdd"),
        ("debug/debug-source.frag.spv", "DebugDeclare"),
    ];
    tasks.par_iter().for_each(|(name, wanted)| {
        let (sandbox, input) = (Sandbox::new(), module_bytes(name));
        sandbox.write("in/a.spv", &input);
        let script = format!(
            "cksum <$0 >>seen; spirv-val --target-env vulkan1.2 $0 2>>invalid; spirv-dis $0 | grep -q ' {wanted} '"
        );
        reduce(&sandbox, "-j 1", &script).succeeds();
        assert_eq!(String::from_utf8_lossy(&sandbox.read("invalid")), "", "{name}");
        let seen = String::from_utf8(sandbox.read("seen")).unwrap();
        assert_eq!(seen.lines().count(), seen.lines().collect::<std::collections::HashSet<_>>().len());
        let output = sandbox.read("small.spv");
        assert!(
            disassemble(&from_bytes(&output)).contains(wanted) && output.len() < input.len() / 2,
            "{name}: {}",
            output.len()
        );
    });
}

#[test]
#[ignore = "needs spirv-tools"]
fn the_result_does_not_depend_on_jobs_and_loses_interface_members() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.spv", sandbox.read("in/deep/b.spv"));
    let results = ["-j 1", "-j 3"].map(|jobs| {
        reduce(
            &sandbox,
            jobs,
            "spirv-dis $0 | grep -q 'AccessChain %_ptr_Output'",
        )
        .succeeds();
        from_bytes(sandbox.read("small.spv"))
    });
    assert_eq!(results[0], results[1]);
    validate(&results[0], "vulkan1.2").unwrap();
    assert_eq!(
        disassemble(&results[0]).matches("BuiltIn").count(),
        1,
        "only Position is left of gl_PerVertex"
    );
}

#[test]
fn a_slow_run_is_ended_with_its_children_and_an_interrupt_loses_nothing() {
    let sandbox = Sandbox::new();
    reduce(
        &sandbox,
        "--timeout 0.5",
        "sleep 600 & echo $! >child; wait",
    )
    .fails(1, &["not interesting to begin with"]);
    let child = format!(
        "/proc/{}/cmdline",
        String::from_utf8(sandbox.read("child")).unwrap().trim()
    );
    let has_ended = |_| {
        (
            std::thread::sleep(std::time::Duration::from_millis(20)),
            std::fs::read(&child).unwrap_or_default().is_empty(),
        )
            .1
    };
    assert!((0..500).any(has_ended));
    reduce(
        &sandbox,
        "-j 1",
        "[ $(wc -c <$0) -gt 1000 ] || { kill -INT $PPID; sleep 600; }",
    )
    .fails(1, &["interrupted"]);
    assert!((1000..sandbox.read("in/a.spv").len()).contains(&sandbox.read("small.spv").len()));
}

#[test]
fn the_path_replaces_braces_and_mistakes_are_named() {
    let sandbox = Sandbox::new();
    sandbox
        .spvmin("reduce in/a.spv -o small.spv -- dd if={} of=copy.spv")
        .succeeds();
    assert!(
        sandbox.read("small.spv").len() < 300
            && sandbox.read("copy.spv").starts_with(&[3, 2, 35, 7])
    );
    sandbox
        .spvmin("reduce in/a.spv -o x.spv -- ./gone")
        .fails(1, &["cannot start ./gone"]);
    sandbox
        .spvmin("reduce in/a.spv -o in/a.spv -- true")
        .fails(2, &["would overwrite the input"]);
}

#[test]
fn json_has_the_sizes() {
    let sandbox = Sandbox::new();
    let report = reduce(&sandbox, "--json", "echo noise").succeeds().json();
    assert_eq!(report["size_before"], sandbox.read("in/a.spv").len());
    assert_eq!(report["size_after"], sandbox.read("small.spv").len());
}
