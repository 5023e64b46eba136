//! The forms that inlining and promotion may not bring into a module, because drivers and translators mishandle them.

use spvmin::{Options, Pass};

use crate::support::shrunk;
use crate::support::tools::{compile, disassemble, validate};

const PRELUDE: &str = "#version 450
    layout(binding = 0) buffer Data { uint v[]; };";

const CALL_IN_LOOP: &str = "void main() { for (uint i = 0u; i < v[0]; i++) v[i] = f(v[i], i); }";
const PLAIN_CALL: &str = "void main() { v[0] = f(v[1], v[2]); }";

const NEEDS_A_SWITCH: &str =
    "uint f(uint a, uint b) { if (a > 3u) { if (b > 5u) return b; v[1] = a; } return a * b; }";

fn shrunk_text(code: &[&str], options: &Options) -> String {
    let output = shrunk(
        &compile(&format!("{PRELUDE}\n{}", code.join("\n"))),
        options,
    );
    validate(&output, "vulkan1.2").unwrap();
    disassemble(&output)
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn returns_meet_through_the_callees_own_selections() {
    let bodies = [
        "if (a > 3u) { v[1] = a; return b; } else { v[2] = b; return a; }",
        "if (a > 3u) return b; v[1] = a; return a * b;",
        "if (a > 3u) { v[1] = a; } else { return b; } v[2] = b; return a;",
        "if (a > 3u) { if (b > 5u) return b; v[1] = a; } else { return 7u; } v[2] = b; return a;",
        "if (a > 3u) return b; for (uint n = 0u; n < a; n++) v[n] = b; return a;",
    ];
    for body in bodies {
        let text = shrunk_text(
            &[
                &format!("uint f(uint a, uint b) {{ {body} }}"),
                CALL_IN_LOOP,
            ],
            &Options::default(),
        );
        for form in ["OpFunctionCall", "OpSwitch", "OpUnreachable"] {
            assert!(!text.contains(form), "{form} for {body}:\n{text}");
        }
    }
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn returns_meet_through_the_callees_own_switch() {
    let callee = "uint f(uint a, uint b) { switch (a) { case 0u: return b; case 1u: return 9u; } v[1] = a; return a; }";
    let text = shrunk_text(&[callee, CALL_IN_LOOP], &Options::default());
    assert!(!text.contains("OpFunctionCall"), "{text}");
    assert_eq!(text.matches("OpSwitch").count(), 1, "{text}");
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn arms_that_go_on_only_to_return_need_no_switch() {
    let callee = "void f(uint a, uint b) { if (a > 3u) { if (b > 5u) return; v[1] = a; } else { v[2] = b; } }";
    let text = shrunk_text(
        &[callee, "void main() { f(v[3], v[4]); v[5] = 1u; }"],
        &Options::default(),
    );
    assert!(
        !text.contains("OpFunctionCall") && !text.contains("OpSwitch"),
        "{text}"
    );
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn the_switch_around_a_callee_can_be_skipped_alone() {
    let simple = "uint g(uint a) { if (a > 1u) return a; v[3] = a; return 2u; }";
    let code = [
        NEEDS_A_SWITCH,
        simple,
        "void main() { v[0] = f(v[1], g(v[2])); }",
    ];
    let calls_and_switches = |options: &Options| {
        let text = shrunk_text(&code, options);
        ["OpFunctionCall", "OpSwitch"].map(|form| text.matches(form).count())
    };
    assert_eq!(calls_and_switches(&Options::default()), [0, 1]);
    assert_eq!(
        calls_and_switches(&Options::default().without_pass(Pass::InlineSwitch)),
        [1, 0]
    );
    assert_eq!(
        calls_and_switches(&Options::default().without_pass(Pass::Inline)),
        [2, 0]
    );
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn a_dead_end_is_inlined_only_outside_loops() {
    let callee = "uint f(uint a, uint b) {
        if (a > 3u) { v[1] = b; if (b > 9u) { if (b > a) return b; else return a; } }
        return a * b;
    }";
    assert!(shrunk_text(&[callee, CALL_IN_LOOP], &Options::default()).contains("OpFunctionCall"));
    assert!(!shrunk_text(&[callee, PLAIN_CALL], &Options::default()).contains("OpFunctionCall"));
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn a_large_array_with_constant_indices_goes_altogether() {
    let mains = [
        "uvec2 a[20]; a[5].x = v[0]; a[5].y = v[1]; uvec2 r = a[5] * v[2]; v[3] = r.x + r.y;",
        "uint a[20]; a[5] = v[0]; if (v[1] > 2u) a[5] = v[2]; v[3] = a[5];",
        "uint a[20]; a[5] = 0u; a[6] = 1u; for (uint i = 0u; i < v[0]; i++) a[5] += a[6] * v[i]; v[3] = a[5];",
        "struct S { uint n; uvec2 a[20]; } s; s.n = v[0]; s.a[5].y = 1u; if (v[1] > 2u) s.a[5].y = s.n; v[3] = s.a[5].y;",
    ];
    for main in mains {
        let text = shrunk_text(&[&format!("void main() {{ {main} }}")], &Options::default());
        assert!(!text.contains("OpTypeArray"), "{main}:\n{text}");
    }
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn a_large_array_is_written_in_memory_unless_all_of_it_is() {
    let in_part = "void main() { uint a[6]; a[1] = v[0]; a[2] = v[1]; a[4] = v[2]; a[5] = v[4]; v[3] = a[v[5]]; }";
    let text = shrunk_text(&[in_part], &Options::default());
    assert!(
        !text.contains("OpCompositeInsert") && !text.contains("OpConstantNull"),
        "{text}"
    );

    let fill: String = (0..12)
        .map(|element| format!("a[{element}] = i + {element}u; "))
        .collect();
    let filled = format!(
        "void main() {{ for (uint i = 0u; i < v[0]; i++) {{ uint a[12]; {fill} v[i] = a[v[i]]; }} }}"
    );
    let text = shrunk_text(&[&filled], &Options::default());
    assert!(
        text.contains("OpCompositeConstruct") && !text.contains("OpCompositeInsert"),
        "{text}"
    );
}
