"""Which capabilities a module may lose, and what in the Khronos grammar needs each of them."""

from typing import Any

Json = dict[str, Any]
# A kind of operand with one of its enumerants, or `Opcode` or `Glsl` with an instruction's name.
Feature = tuple[str, str]


def opcodes(names: str) -> list[Feature]:
    return [("Opcode", f"Op{name}") for name in names.split()]


ATOMICS = opcodes(
    """AtomicLoad AtomicStore AtomicExchange AtomicCompareExchange AtomicCompareExchangeWeak AtomicIIncrement
    AtomicIDecrement AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor"""
)
DOT_PRODUCTS = opcodes("SDot UDot SUDot SDotAccSat UDotAccSat SUDotAccSat")
COOPERATIVE_MATRIX = opcodes("TypeCooperativeMatrixKHR")
BFLOAT16 = [("FPEncoding", "BFloat16KHR")]
FLOAT8 = [("FPEncoding", "Float8E4M3EXT"), ("FPEncoding", "Float8E5M2EXT")]
TESSELLATION_STAGES = [("ExecutionModel", "TessellationControl"), ("ExecutionModel", "TessellationEvaluation")]
RAY_STAGES = ["RayGeneration", "Intersection", "AnyHit", "ClosestHit", "Miss", "Callable"]
RAYS = opcodes("TypeRayQueryKHR") + [("ExecutionModel", f"{stage}KHR") for stage in RAY_STAGES]

# Each of these only allows something, so a driver behaves the same without it. Where the specification has a rule
# that the grammar does not record, the list has features of which a module must have one for that rule to apply.
OPTIONAL: dict[str, list[Feature]] = {
    "Geometry": [],
    "GeometryPointSize": [("ExecutionModel", "Geometry")],
    "GeometryStreams": [("ExecutionModel", "Geometry")],
    "Tessellation": [],
    "TessellationPointSize": TESSELLATION_STAGES,
    "MeshShadingEXT": [],
    "MeshShadingNV": [],
    "RayTracingKHR": [],
    "RayTracingNV": [],
    "RayQueryKHR": [],
    "RayTraversalPrimitiveCullingKHR": RAYS,
    "RayCullMaskKHR": [],
    "RayTracingPositionFetchKHR": [],
    "RayQueryPositionFetchKHR": [],
    "GroupNonUniformVote": [],
    "GroupNonUniformArithmetic": [],
    "GroupNonUniformBallot": [],
    "GroupNonUniformShuffle": [],
    "GroupNonUniformShuffleRelative": [],
    "GroupNonUniformClustered": [],
    "GroupNonUniformQuad": [],
    "GroupNonUniformRotateKHR": [],
    "GroupNonUniformPartitionedEXT": [],
    "Int64Atomics": ATOMICS,
    "AtomicFloat16AddEXT": [],
    "AtomicFloat32AddEXT": [],
    "AtomicFloat64AddEXT": [],
    "AtomicFloat16MinMaxEXT": [],
    "AtomicFloat32MinMaxEXT": [],
    "AtomicFloat64MinMaxEXT": [],
    "DotProduct": [],
    "DotProductInputAll": DOT_PRODUCTS,
    "DotProductInput4x8Bit": DOT_PRODUCTS,
    "DotProductInput4x8BitPacked": DOT_PRODUCTS,
    "CooperativeMatrixNV": [],
    "CooperativeMatrixKHR": [],
    "CooperativeMatrixReductionsNV": [],
    "CooperativeMatrixConversionsNV": COOPERATIVE_MATRIX,
    "CooperativeMatrixPerElementOperationsNV": [],
    "CooperativeMatrixTensorAddressingNV": [],
    "CooperativeMatrixBlockLoadsNV": opcodes("CooperativeMatrixLoadTensorNV CooperativeMatrixStoreTensorNV"),
    "TensorAddressingNV": [],
    "CooperativeVectorNV": [],
    "CooperativeVectorTrainingNV": [],
    "BFloat16TypeKHR": [],
    "BFloat16DotProductKHR": BFLOAT16,
    "BFloat16CooperativeMatrixKHR": BFLOAT16,
    "Float8EXT": [],
    "Float8CooperativeMatrixEXT": FLOAT8,
    "FMAKHR": [],
    "ExpectAssumeKHR": [],
    "ShaderClockKHR": [],
    "SparseResidency": [],
    "MinLod": [],
    "InterpolationFunction": [],
    "DemoteToHelperInvocation": [],
    "DrawParameters": [],
    "FragmentBarycentricKHR": [],
    "FragmentShadingRateKHR": [],
    "FragmentShaderSampleInterlockEXT": [],
    "FragmentShaderPixelInterlockEXT": [],
    "FragmentShaderShadingRateInterlockEXT": [],
    "StencilExportEXT": [],
}

# These kinds need no scan. Only instructions and stages that need an optional capability themselves can have the
# enumerants that need it, or its extension.
IMPLIED_KINDS = {
    "Capability",
    "Scope",
    "RayFlags",
    "RayQueryIntersection",
    "RayQueryCommittedIntersectionType",
    "RayQueryCandidateIntersectionType",
    "FragmentShadingRate",
    "TensorAddressingOperands",
    "PackedVectorFormat",
}
ONE_WORD_KINDS = {"IdRef", "IdScope", "IdMemorySemantics", "LiteralInteger"}


def number(entry: Json) -> int:
    return int(str(entry.get("opcode", entry.get("value"))), 0)


def names_of(entry: Json) -> list[str]:
    return [entry.get("opname", entry.get("enumerant")), *entry.get("aliases", [])]


class Requirements:
    """The grammar's instructions and enumerants, by the capabilities that enable them."""

    def __init__(self, core: Json, glsl: Json) -> None:
        self.kinds = {kind["kind"]: kind for kind in core["operand_kinds"] if "enumerants" in kind}
        self.entries: dict[str, list[Json]] = {name: kind["enumerants"] for name, kind in self.kinds.items()}
        self.entries["Opcode"] = core["instructions"]
        self.entries["Glsl"] = glsl["instructions"]
        self.capabilities = sorted(self.entries["Capability"], key=number)
        self.main_names = {name: entry["enumerant"] for entry in self.capabilities for name in names_of(entry)}

        features = {(kind, names_of(entry)[0]) for kind, entries in self.entries.items() for entry in entries}
        wanted = {("Capability", name) for name in OPTIONAL}.union(*OPTIONAL.values())
        if unknown := wanted - features:
            raise SystemExit(f"OPTIONAL names what the grammar lacks: {sorted(unknown)}")

    def listed_capabilities(self, entry: Json) -> list[str]:
        return [self.main_names[name] for name in entry.get("capabilities", [])]

    def optional_enablers(self, kind: str, entry: Json) -> list[str]:
        listed = self.listed_capabilities(entry)
        feature = (kind, names_of(entry)[0])
        return [name for name, features in OPTIONAL.items() if name in listed or feature in features]

    def scanned_kinds(self) -> list[str]:
        kinds = [kind for kind in self.entries if kind not in IMPLIED_KINDS]
        return [kind for kind in kinds if any(self.optional_enablers(kind, entry) for entry in self.entries[kind])]

    def extensions(self) -> dict[str, set[str]]:
        """For each capability, its own extensions, and others that something it enables cannot do without.

        `""` stands for what needs no capability.
        """
        own = {entry["enumerant"]: set(entry.get("extensions", [])) for entry in self.capabilities}
        own[""] = set()
        found = {capability: set(extensions) for capability, extensions in own.items()}
        for kind, entries in self.entries.items():
            if kind in IMPLIED_KINDS:
                continue
            for entry in entries:
                alternatives = set(entry.get("extensions", []))
                for capability in self.listed_capabilities(entry) or [""]:
                    if not alternatives & own[capability]:
                        found[capability] |= alternatives
        return found

    def removable_extensions(self) -> set[str]:
        """The extensions that bring an optional capability, and nothing that works without a capability."""
        optional = [entry for entry in self.capabilities if entry["enumerant"] in OPTIONAL]
        own = {extension for entry in optional for extension in entry.get("extensions", [])}
        return own - self.extensions()[""]

    def operand_places(self, instruction: Json, scanned: set[str]) -> list[tuple[int, str]]:
        """Where an instruction has operands of the scanned kinds, counted after its result."""
        operands = [o for o in instruction.get("operands", []) if o["kind"] not in ("IdResultType", "IdResult")]
        places = []
        has_fixed_place = True
        for place, operand in enumerate(operands):
            kind = operand["kind"]
            if kind in scanned:
                if not has_fixed_place:
                    raise SystemExit(f"{instruction['opname']} has its {kind} at no fixed place")
                places.append((place, kind))
            has_fixed_place = has_fixed_place and self.is_one_word(kind) and "quantifier" not in operand
        return places

    def is_one_word(self, kind: str) -> bool:
        if kind in self.kinds:
            return not any("parameters" in entry for entry in self.entries[kind])
        return kind in ONE_WORD_KINDS


def capability_list(names: list[str]) -> str:
    return "&[" + ", ".join(f"C::{name}" for name in names) + "]"


def capability_rows(requirements: Requirements) -> str:
    extensions = requirements.extensions()
    removable = requirements.removable_extensions()
    rows = []
    for entry in requirements.capabilities:
        name = entry["enumerant"]
        constructor = "optional" if name in OPTIONAL else "fixed"
        implied = capability_list(requirements.listed_capabilities(entry))
        held = ", ".join(f'"{extension}"' for extension in sorted(extensions[name] & removable))
        rows.append(f"    {constructor}(C::{name}, {implied}, &[{held}]),\n")
    return f"pub static CAPABILITIES: [CapabilityInfo; {len(rows)}] = [\n{''.join(rows)}];\n"


def enabler_table(requirements: Requirements, kind: str, constant: str) -> str:
    is_mask = requirements.kinds.get(kind, {}).get("category") == "BitEnum"
    rows = []
    for entry in sorted(requirements.entries[kind], key=number):
        if enablers := requirements.optional_enablers(kind, entry):
            rows.append(f"    ({number(entry)}, {capability_list(enablers)}),\n")
    head = f"pub static {constant}: Enablers = Enablers {{ is_mask: {str(is_mask).lower()}, values: &[\n"
    return f"{head}{''.join(rows)}] }};\n"


def operand_rows(requirements: Requirements, constants: dict[str, str]) -> str:
    rows = []
    for instruction in sorted(requirements.entries["Opcode"], key=number):
        for place, kind in requirements.operand_places(instruction, set(constants)):
            rows.append(f"    (Op::{instruction['opname'][2:]}, {place}, &{constants[kind]}),\n")
    return f"pub static OPERANDS: [(Op, usize, &Enablers); {len(rows)}] = [\n{''.join(rows)}];\n"


def tables(requirements: Requirements, constants: dict[str, str]) -> str:
    """The Rust source. `constants` names the table of each scanned kind."""
    imports = "use crate::spirv::requirements::{CapabilityInfo, Enablers, fixed, optional};\n"
    imports += "use crate::spirv::{Capability as C, Op};\n"
    enablers = [enabler_table(requirements, kind, constant) for kind, constant in constants.items()]
    return "\n".join([imports, capability_rows(requirements), operand_rows(requirements, constants), *enablers])
