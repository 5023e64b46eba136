//! `spvmin run` and its layer, on `tests/c/vulkan_host.c` and a driver that has every way in.

mod pinned_tools {
    use std::collections::BTreeSet;
    use std::process::Command;

    use crate::c_api::library;
    use crate::run::run_command;
    use crate::support::corpus::path;
    use crate::support::programs::{Ran, SPVMIN, Sandbox};
    use crate::support::tools::compile_with;
    use crate::support::words::to_bytes;

    const WAYS: [(&str, &str); 6] = [
        ("module", "comp"),
        ("compute", "comp"),
        ("object", "comp"),
        ("graphics", "vert"),
        ("library", "vert"),
        ("rays", "rgen"),
    ];

    /// Each shader writes its tag plus the constant, which is 1 unless it is specialized.
    const SHADER: &str = "#version 460
        #extension GL_EXT_buffer_reference : require
        layout(constant_id = 0) const uint constant = 1;
        layout(buffer_reference) buffer Result { uint value; };
        layout(push_constant) uniform Arguments { Result result; };
        layout(binding = 0) uniform Unused { uint unused; };
        uint sum(uint left, uint right) { return left + right; }
        void main() {
            uint dead = 0xdead0000u + TAG;
            result.value = sum(TAG, constant);
        }";
    const DEAD: u32 = 0xdead_0000;

    fn tag(index: usize) -> u32 {
        1000 * (index as u32 + 1)
    }

    /// Where `tests/run` has installed the driver, the loader and the validation layer.
    fn vulkan(part: &str) -> String {
        let prefix = std::env::var("SPVMIN_VULKAN").expect("`tests/run` sets SPVMIN_VULKAN");
        format!("{prefix}/{part}")
    }

    fn build(sandbox: &Sandbox, source: &str, flags: &[&str]) {
        let source = path(source).display().to_string();
        let include = format!("-I{}", vulkan("include"));
        let strict = ["-std=c99", "-Wall", "-Wextra", "-Werror", &include, &source];
        sandbox
            .run("cc", strict.iter().chain(flags), &[])
            .succeeds();
    }

    /// Holds the host, the faulty layer, and a shader `N.spv` for each way.
    fn prepared() -> Sandbox {
        let sandbox = Sandbox::new();
        let loader = vulkan("lib/libvulkan.so");
        build(
            &sandbox,
            "tests/c/vulkan_host.c",
            &["-pthread", &loader, "-o", "host"],
        );
        let shared = ["-shared", "-fPIC", "-o", "faulty_layer.so"];
        build(&sandbox, "tests/c/faulty_layer.c", &shared);
        let manifest = std::fs::read(path("tests/c/faulty_layer.json")).unwrap();
        sandbox.write("faulty_layer.json", manifest);

        for (index, (_, stage)) in WAYS.iter().enumerate() {
            let source = SHADER.replace("TAG", &format!("{}u", tag(index)));
            let module = compile_with(&source, &["-S", stage, "--target-env", "vulkan1.2"]);
            sandbox.write(&format!("{index}.spv"), to_bytes(&module));
        }
        sandbox
    }

    fn every_way(threads: usize) -> String {
        let mut script = format!("./host {threads}");
        for (index, (way, _)) in WAYS.iter().enumerate() {
            script += &format!(" {way} {index}.spv");
        }
        script
    }

    fn on_lavapipe(sandbox: &Sandbox, command: &mut Command) -> Ran {
        let layers = [
            vulkan("share/vulkan/explicit_layer.d"),
            sandbox.path("").display().to_string(),
        ];
        command
            .current_dir(sandbox.path(""))
            .env("LD_LIBRARY_PATH", vulkan("lib"))
            .env("VK_DRIVER_FILES", vulkan("share/vulkan/icd.d"))
            .env("VK_ADD_LAYER_PATH", layers.join(":"));
        command.output().unwrap().into()
    }

    fn run(sandbox: &Sandbox, flags: &str, script: &str, variables: &[(&str, &str)]) -> Ran {
        let mut command = run_command(sandbox, flags, &["sh", "-c", script]);
        on_lavapipe(sandbox, command.envs(variables.iter().copied()))
    }

    /// The distinct lines that the host prints if the constant has this value.
    fn results(constant: u32) -> BTreeSet<String> {
        let line = |(index, (way, _))| format!("{way} {}", tag(index) + constant);
        WAYS.into_iter().enumerate().map(line).collect()
    }

    fn lines(ran: &Ran) -> BTreeSet<String> {
        ran.text().lines().map(Into::into).collect()
    }

    #[test]
    #[ignore = "needs a Vulkan driver and glslang"]
    fn every_way_is_shrunk_on_all_threads_and_validation_has_nothing_to_say() {
        let sandbox = prepared();
        let validation = [("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")];
        for (flags, constant) in [("--no-shrink", 1), ("", 1), ("--specialize 0=7", 7)] {
            let ran = run(&sandbox, flags, &every_way(3), &validation).succeeds();
            assert_eq!(lines(&ran), results(constant), "{flags}");
            assert!(
                ran.stderr.contains("saw 6 modules (18 with repeats)"),
                "{}",
                ran.stderr
            );
            assert!(!ran.stderr.contains("unchanged"));
        }

        // The validation layer does speak, as of a module without `main`.
        let mut renamed = sandbox.read("0.spv");
        let name = renamed
            .windows(4)
            .position(|bytes| bytes == b"main")
            .unwrap();
        renamed[name] = b'r';
        sandbox.write("renamed.spv", renamed);
        let ran = run(&sandbox, "", "./host 1 module renamed.spv", &validation);
        assert!(ran.text().contains("VUID-"), "{ran:?}");
    }

    /// The system's loader may be years older, and not know the commands of newer extensions.
    #[test]
    #[ignore = "needs a Vulkan driver and glslang"]
    fn the_systems_own_loader_works_too() {
        let sandbox = prepared();
        let script = format!("LD_LIBRARY_PATH= {}", every_way(2));
        let ran = run(&sandbox, "--specialize 0=7", &script, &[]).succeeds();
        assert_eq!(lines(&ran), results(7));
    }

    #[test]
    #[ignore = "needs a Vulkan driver and glslang"]
    fn the_layer_does_what_shrink_does_with_the_same_flags() {
        let sandbox = prepared();
        let mut sizes = BTreeSet::new();
        for flags in [
            "--ids dense --strip non-semantic,hlsl-reflection --dead-block-members",
            "--passes strip,merge",
            "--skip inline,memory",
            "--keep debug",
            "--keep reflection",
            "--keep interface-names --entry main",
            "--keep-name ma*,n --keep-name Res*",
            "--specialize defaults",
        ] {
            let size = sandbox
                .spvmin(&format!("shrink 0.spv -o - {flags}"))
                .succeeds()
                .stdout
                .len();
            let script = "./host 1 module 0.spv && cat $SPVMIN_LAYER_LOG";
            let ran = run(&sandbox, flags, script, &[]).succeeds();
            assert!(
                ran.text().ends_with(&format!(" {size}\n")),
                "{flags}: {ran:?}"
            );
            sizes.insert(size);
        }
        assert!(sizes.len() >= 7, "{sizes:?}");
    }

    #[test]
    #[ignore = "needs a Vulkan driver and glslang"]
    fn the_record_has_each_module_of_every_process_and_outlives_a_crash() {
        let sandbox = prepared();
        let script = format!("{0} & {0}; wait; cd /; kill -SEGV $$", every_way(2));
        let ran = run(&sandbox, "--record new/record", &script, &[]);
        assert_eq!(ran.status, None);
        assert!(
            ran.stderr.contains("saw 6 modules (24 with repeats)"),
            "{}",
            ran.stderr
        );

        let recorded: BTreeSet<Vec<u8>> = sandbox.tree("new/record").into_values().collect();
        let given = (0..WAYS.len()).map(|index| sandbox.read(&format!("{index}.spv")));
        assert_eq!(recorded, given.collect());
        assert_eq!(sandbox.names("new/record").len(), WAYS.len());
        assert!(
            sandbox
                .spvmin("stats new/record")
                .succeeds()
                .text()
                .starts_with("6 modules")
        );
    }

    #[test]
    #[ignore = "needs a Vulkan driver and glslang"]
    fn a_module_that_cannot_be_shrunk_still_runs_and_is_counted() {
        let sandbox = prepared();
        let ran = run(&sandbox, "--entry other", &every_way(1), &[]);
        assert_eq!(lines(&ran), results(1));
        ran.fails(0, &["went on unchanged", "other", "(100.0%); 6 unchanged"]);
        let report = run(&sandbox, "--entry other --json", &every_way(1), &[]).json();
        assert_eq!(report["modules"][5]["verdict"], "failed");

        let ran = run(
            &sandbox,
            "--bisect --entry other",
            "./host 1 module 0.spv",
            &[],
        );
        ran.fails(1, &["went on unchanged", "with 0 modules shrunk"]);
    }

    /// The loader unloads the layer with the last instance, and so orphans what its statics hold.
    #[test]
    #[ignore = "needs a Vulkan driver and glslang"]
    fn a_leak_checker_finds_no_more_with_the_layer_than_without() {
        let sandbox = prepared();
        let loader = vulkan("lib/libvulkan.so");
        let flags = ["-fsanitize=leak", "-pthread", &loader, "-o", "host"];
        build(&sandbox, "tests/c/vulkan_host.c", &flags);
        let leaks = |script: &str| {
            let ran = run(&sandbox, "", script, &[]);
            assert_eq!(ran.text(), "module 1001\n");
            let summary = ran.stderr.lines().find(|line| line.starts_with("SUMMARY"));
            summary.map(str::to_owned)
        };
        let script = "MESA_SHADER_CACHE_DISABLE=true ./host 1 module 0.spv";
        assert_eq!(
            leaks(script),
            leaks(&format!("VK_INSTANCE_LAYERS= {script}"))
        );
    }

    #[test]
    #[ignore = "needs a Vulkan driver and glslang"]
    fn the_layer_works_without_spvmin() {
        let sandbox = prepared();
        let mut print = Command::new(SPVMIN);
        print.env("SPVMIN_LAYER_LIBRARY", library("libspvmin_layer.so"));
        sandbox.write(
            "ours.json",
            print.args(["run", "--manifest"]).output().unwrap().stdout,
        );

        let mut host = Command::new("sh");
        host.args(["-c", &every_way(1)])
            .env("VK_INSTANCE_LAYERS", "VK_LAYER_SPVMIN_shrink")
            .env("SPVMIN_LAYER_SPECIALIZE", " 0 = 5, defaults ")
            .env("SPVMIN_LAYER_RECORD", "record");
        assert_eq!(
            lines(&on_lavapipe(&sandbox, &mut host).succeeds()),
            results(5)
        );
        assert_eq!(sandbox.names("record").len(), WAYS.len());

        let ran = on_lavapipe(&sandbox, host.env("SPVMIN_LAYER_SKIP", "inlin"));
        assert_eq!(lines(&ran), results(1));
        ran.fails(0, &["SPVMIN_LAYER_SKIP: \"inlin\" is not a pass"]);
    }

    #[test]
    #[ignore = "needs a Vulkan driver and glslang"]
    fn bisecting_finds_the_module_and_the_flags_that_avoid_its_failure() {
        let sandbox = prepared();
        let script = "./host 1 module 0.spv module 1.spv module 2.spv";
        let has = tag(1).to_string();
        let name = u32::from_le_bytes(*b"left");
        for (lacks, remedy) in [(name, "--skip strip"), (DEAD + tag(1), "--skip dead-types")] {
            let variables = [
                ("VK_INSTANCE_LAYERS", "VK_LAYER_SPVMIN_faulty"),
                ("FAULTY_HAS", &has),
                ("FAULTY_LACKS", &lacks.to_string()),
            ];
            let ran = run(&sandbox, "--bisect -o found", script, &variables).succeeds();
            let last_line = ran.text().lines().last().unwrap();
            let flags = last_line.strip_prefix("avoid it with: ").unwrap();
            assert!(flags.starts_with(remedy), "{flags}");
            let report = run(&sandbox, "--bisect -o found --json", script, &variables).json();
            assert_eq!(report["flags"], flags);
            run(&sandbox, "", script, &variables).fails(1, &["vkCreateShaderModule"]);
            run(&sandbox, flags, script, &variables).succeeds();
            let refused = run(&sandbox, "--bisect -o 0.spv", script, &variables);
            assert!(!refused.fails(1, &["0.spv"]).stderr.contains("searching"));

            let shrunk = sandbox.spvmin("shrink 1.spv -o -").succeeds().stdout;
            let saved: Vec<Vec<u8>> = sandbox.tree("found").into_values().collect();
            assert_eq!(saved, [shrunk, sandbox.read("1.spv")]);
        }
    }
}
