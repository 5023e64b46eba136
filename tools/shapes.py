#!/usr/bin/env python3
"""Modules that are extreme in one way each, as assembly text of any size.

usage: shapes.py              lists the shapes
       shapes.py SHAPE N      prints one, with N repeats of whatever it repeats

In a pattern, `{i}` counts the repeats from 0, and `{j}` is `{i}` + 1. `%x0` is a number that is only known at run time,
and `%maybe` such a condition.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Parts:
    """What a shape adds to each section of the frame. `;` parts instructions."""

    code: str = ""
    locals: str = ""
    declarations: str = ""
    functions: str = ""
    annotations: str = ""
    entries: str = ""
    result: str = "%x0"


FRAME = """OpCapability Shader; OpMemoryModel Logical GLSL450; {entries}
OpEntryPoint GLCompute %main "main"; OpExecutionMode %main LocalSize 1 1 1; {annotations}
OpDecorate %Data Block; OpMemberDecorate %Data 0 Offset 0; OpDecorate %data DescriptorSet 0; OpDecorate %data Binding 0
%void = OpTypeVoid; %bool = OpTypeBool; %uint = OpTypeInt 32 0; %true = OpConstantTrue %bool
%zero = OpConstant %uint 0; %one = OpConstant %uint 1; %two = OpConstant %uint 2
%Local = OpTypePointer Function %uint; %Shared = OpTypePointer StorageBuffer %uint; %Action = OpTypeFunction %void
%ByValue = OpTypeFunction %uint %uint; %ByPointer = OpTypeFunction %uint %Local
%Data = OpTypeStruct %uint; %Buffer = OpTypePointer StorageBuffer %Data; %data = OpVariable %Buffer StorageBuffer
{declarations}
%main = OpFunction %void None %Action; %entry = OpLabel; %v = OpVariable %Local Function; {locals}
%cell = OpAccessChain %Shared %data %zero; %x0 = OpLoad %uint %cell; %maybe = OpULessThan %bool %x0 %two
OpStore %v %x0; {code}
%last = OpLoad %uint %v; %sum = OpIAdd %uint %last {result}; OpStore %cell %sum; OpReturn; OpFunctionEnd
{functions}"""

LOCAL = "%v{i} = OpVariable %Local Function"
CONSTANT = "%k{i} = OpConstant %uint {j}"
BUMP = "%old{i} = OpLoad %uint %v; %new{i} = OpIMul %uint %old{i} %x0; OpStore %v %new{i}"
IF = "OpSelectionMerge %end{i} None; OpBranchConditional %maybe %then{i} %end{i}; %then{i} = OpLabel"
END_IF = "OpBranch %end{i}; %end{i} = OpLabel"
FOR = """OpStore %v{i} %zero; OpBranch %head{i}; %head{i} = OpLabel; %n{i} = OpLoad %uint %v{i}
%go{i} = OpULessThan %bool %n{i} %x0; OpLoopMerge %exit{i} %next{i} None
OpBranchConditional %go{i} %body{i} %exit{i}; %body{i} = OpLabel"""
END_FOR = """OpBranch %next{i}; %next{i} = OpLabel; %m{i} = OpIAdd %uint %n{i} %one; OpStore %v{i} %m{i}
OpBranch %head{i}; %exit{i} = OpLabel"""
FUNCTION = "%f{i} = OpFunction %uint None %ByValue; %p{i} = OpFunctionParameter %uint; %start{i} = OpLabel"
BY_POINTER = "%f{i} = OpFunction %uint None %ByPointer; %p{i} = OpFunctionParameter %Local; %start{i} = OpLabel"
RETURN = "OpReturnValue %r{i}; OpFunctionEnd"
CALL = "%x{j} = OpFunctionCall %uint %f{i} %x{i}"

SHAPES: dict[str, Callable[[int], Parts]] = {}


def shape(make: Callable[[int], Parts]) -> Callable[[int], Parts]:
    SHAPES[make.__name__.replace("_", "-")] = make
    return make


def at(i: int, *patterns: str) -> str:
    return "\n".join(patterns).format(i=i, j=i + 1) + "\n"


def each(n: int, *patterns: str) -> str:
    return "".join(at(i, *patterns) for i in range(n))


def nested(n: int, opening: str, middle: str, closing: str) -> str:
    return each(n, opening) + at(0, middle) + "".join(at(i, closing) for i in reversed(range(n)))


@shape
def straight_code(n: int) -> Parts:
    code = each(n, "%y{i} = OpIMul %uint %x{i} %k{i}; OpStore %cell %y{i}; %x{j} = OpLoad %uint %cell")
    return Parts(code, declarations=each(n, CONSTANT))


@shape
def repetitive_code(n: int) -> Parts:
    return Parts(each(n, BUMP))


@shape
def many_ifs(n: int) -> Parts:
    own = "%z{i} = OpLoad %uint %v{i}; OpStore %cell %z{i}"
    return Parts(each(n, "OpStore %v{i} %one", IF, BUMP, "OpStore %v{i} %x0", END_IF, own), each(n, LOCAL))


@shape
def many_loops(n: int) -> Parts:
    return Parts(each(n, FOR, BUMP, END_FOR), each(n, LOCAL))


@shape
def many_short_loops(n: int) -> Parts:
    return Parts(each(n, FOR.replace("%x0", "%two"), BUMP, END_FOR), each(n, LOCAL))


@shape
def many_breaks(n: int) -> Parts:
    exits = each(n, BUMP, f"OpBranchConditional %maybe %exit{n} %stay{{i}}; %stay{{i}} = OpLabel")
    return Parts(at(n, FOR) + exits + at(n, END_FOR), at(n, LOCAL))


@shape
def many_breaks_and_locals(n: int) -> Parts:
    own = "%z{i} = OpLoad %uint %v{i}; OpStore %cell %z{i}; OpStore %v{i} %x0"
    exits = each(n, own, f"OpBranchConditional %maybe %exit{n} %stay{{i}}; %stay{{i}} = OpLabel")
    return Parts(at(n, FOR) + exits + at(n, END_FOR), each(n + 1, LOCAL))


@shape
def many_cases(n: int) -> Parts:
    """A quarter as many, since one instruction lists them all."""
    cases = "".join(f" {i} %case{i}" for i in range(n // 4))
    arms = each(n // 4, "%case{i} = OpLabel", BUMP, "OpBranch %end")
    return Parts(f"OpSelectionMerge %end None; OpSwitch %x0 %end {cases}; {arms} %end = OpLabel")


@shape
def many_functions(n: int) -> Parts:
    functions = each(n, FUNCTION, "%r{i} = OpIMul %uint %p{i} %k{i}", RETURN)
    return Parts(each(n, CALL), declarations=each(n, CONSTANT), functions=functions, result=f"%x{n}")


@shape
def equal_functions(n: int) -> Parts:
    functions = each(n, BY_POINTER, "%r{i} = OpLoad %uint %p{i}", RETURN)
    calls = each(n, "OpStore %v{i} %x{i}; %x{j} = OpFunctionCall %uint %f{i} %v{i}")
    return Parts(calls, each(n, LOCAL), functions=functions, result=f"%x{n}")


@shape
def many_entry_points(n: int) -> Parts:
    return Parts(
        entries=each(n, 'OpEntryPoint Vertex %f{i} "main{i}"'),
        declarations="%Own = OpTypePointer Private %uint;" + each(n, "%v{i} = OpVariable %Own Private"),
        functions=each(
            n, "%f{i} = OpFunction %void None %Action; %b{i} = OpLabel; OpStore %v{i} %one; OpReturn; OpFunctionEnd"
        ),
    )


@shape
def nested_ifs(n: int) -> Parts:
    return Parts(nested(n, f"{IF}; {BUMP}", "", END_IF))


@shape
def nested_empty_ifs(n: int) -> Parts:
    return Parts(nested(n, IF, "", END_IF))


@shape
def nested_constant_ifs(n: int) -> Parts:
    return Parts(nested(n, f"{IF.replace('%maybe', '%true')}; {BUMP}", "", END_IF))


@shape
def nested_ifs_and_locals(n: int) -> Parts:
    reads = each(n, "%z{i} = OpLoad %uint %v{i}; OpStore %cell %z{i}")
    code = each(n, "OpStore %v{i} %one") + nested(n, IF + "; OpStore %v{i} %x0", "", END_IF) + reads
    return Parts(code, each(n, LOCAL))


@shape
def nested_loops(n: int) -> Parts:
    return Parts(nested(n, FOR, BUMP, END_FOR), each(n, LOCAL))


@shape
def nested_short_loops(n: int) -> Parts:
    return Parts(nested(n, FOR.replace("%x0", "%one"), BUMP, END_FOR), each(n, LOCAL))


@shape
def nested_do_loops(n: int) -> Parts:
    do = "OpBranch %head{i}; %head{i} = OpLabel; OpLoopMerge %exit{i} %next{i} None; OpBranch %b{i}; %b{i} = OpLabel"
    end = "OpBranch %next{i}; %next{i} = OpLabel; OpBranchConditional %maybe %head{i} %exit{i}; %exit{i} = OpLabel"
    return Parts(nested(n, f"{do}; {BUMP}", "", end))


@shape
def type_chain(n: int) -> Parts:
    types = each(n, "%t{j} = OpTypeStruct %t{i} %uint; %c{j} = OpConstantComposite %t{j} %c{i} %one")
    code = f"%y{n} = OpCopyObject %t{n} %c{n};" + "".join(
        at(i, "%y{i} = OpCompositeExtract %t{i} %y{j} 0") for i in reversed(range(n))
    )
    return Parts(code, declarations="%t0 = OpTypeStruct %uint; %c0 = OpConstantComposite %t0 %one;" + types)


@shape
def pointer_chain(n: int) -> Parts:
    types = each(n, "%t{j} = OpTypeArray %t{i} %one; %P{j} = OpTypePointer Function %t{j}")
    chain = "".join(at(i, "%y{i} = OpAccessChain %P{i} %y{j} %zero") for i in reversed(range(n)))
    return Parts(
        chain + "%p = OpAccessChain %Local %y0 %x0; OpStore %p %x0; %z = OpLoad %uint %p",
        f"%y{n} = OpVariable %P{n} Function",
        "%t0 = OpTypeArray %uint %two; %P0 = OpTypePointer Function %t0;" + types,
        result="%z",
    )


@shape
def call_chain(n: int) -> Parts:
    links = each(n, FUNCTION, "%y{i} = OpFunctionCall %uint %f{j} %p{i}; %r{i} = OpIMul %uint %y{i} %p{i}", RETURN)
    end = at(n, FUNCTION, "%r{i} = OpNot %uint %p{i}", RETURN)
    return Parts(at(0, CALL), functions=links + end, result="%x1")


@shape
def equal_call_chains(n: int) -> Parts:
    """Two of them, each with its callees first."""
    link = FUNCTION + "; %y{i} = OpFunctionCall %uint %f{j} %p{i}; %r{i} = OpNot %uint %y{i};" + RETURN
    end = FUNCTION + "; %r{i} = OpNot %uint %p{i};" + RETURN
    functions = "".join(at(i, end if i % (n + 1) == n else link) for i in reversed(range(2 * n + 2)))
    return Parts(
        f"%x1 = OpFunctionCall %uint %f0 %x0; %x2 = OpFunctionCall %uint %f{n + 1} %x1",
        functions=functions,
        result="%x2",
    )


@shape
def unused_parameter_chain(n: int) -> Parts:
    links = each(n, FUNCTION, "%r{i} = OpFunctionCall %uint %f{j} %p{i}", RETURN)
    end = at(n, FUNCTION, "%r{i} = OpNot %uint %one", RETURN)
    return Parts(at(0, CALL), functions=links + end, result="%x1")


@shape
def early_return_chain(n: int) -> Parts:
    """Each is inlined into the one before, inside a switch, as far as the limit on nesting."""
    function = "%f{i} = OpFunction %uint None %Three; %p{i} = OpFunctionParameter %uint"
    others = "%q{i} = OpFunctionParameter %uint; %c{i} = OpFunctionParameter %bool; %start{i} = OpLabel"
    leave = IF.replace("%maybe", "%c{i}") + "; OpReturnValue %q{i}; %end{i} = OpLabel"
    links = each(n, function, others, leave, "%r{i} = OpFunctionCall %uint %f{j} %q{i} %p{i} %c{i}", RETURN)
    end = at(n, function, others, "%r{i} = OpISub %uint %p{i} %q{i}", RETURN)
    call, three = "%x1 = OpFunctionCall %uint %f0 %x0 %one %maybe", "%Three = OpTypeFunction %uint %uint %uint %bool"
    return Parts(call, declarations=three, functions=links + end, result="%x1")


@shape
def many_calls(n: int) -> Parts:
    calls = each(n, "%x{j} = OpFunctionCall %uint %f0 %x{i}")
    return Parts(calls, functions=at(0, FUNCTION, "%r{i} = OpIMul %uint %p{i} %p{i}", RETURN), result=f"%x{n}")


@shape
def overwritten_stores(n: int) -> Parts:
    stores = each(n, "%a{i} = OpAccessChain %Local %cells %k{i}; OpStore %a{i} %x0", IF, "OpStore %a{i} %one", END_IF)
    again = each(n, "OpStore %a{i} %two") + "%any = OpAccessChain %Local %cells %x0; %z = OpLoad %uint %any"
    types = f"%Cells = OpTypeArray %uint %k{n}; %ToCells = OpTypePointer Function %Cells"
    return Parts(stores + again, "%cells = OpVariable %ToCells Function", each(n + 1, CONSTANT) + types, result="%z")


@shape
def forwarding_chain(n: int) -> Parts:
    return Parts(each(n, "OpStore %v{i} %x{i}; %x{j} = OpLoad %uint %v{i}"), each(n, LOCAL), result=f"%x{n}")


@shape
def block_chain(n: int) -> Parts:
    links = each(n, "OpBranch %b{j}; %b{j} = OpLabel; %x{j} = OpPhi %uint %x{i} %b{i}; OpStore %cell %x{j}")
    return Parts("OpBranch %b0; %b0 = OpLabel;" + links)


@shape
def insert_chain(n: int) -> Parts:
    links = each(
        n,
        "%y{j} = OpCompositeInsert %Pair %x{i} %y{i} 0; %z{i} = OpCompositeExtract %uint %y{j} 1",
        "%x{j} = OpIMul %uint %x{i} %z{i}",
    )
    first = "%y0 = OpCompositeConstruct %Pair %x0 %x0;"
    return Parts(first + links, declarations="%Pair = OpTypeVector %uint 2", result=f"%x{n}")


@shape
def inserts_then_extracts(n: int) -> Parts:
    inserts = each(n, "%y{j} = OpCompositeInsert %Row %x0 %y{i} {i}")
    extracts = each(n, f"%z{{i}} = OpCompositeExtract %uint %y{n} {{i}}; OpStore %cell %z{{i}}")
    row = f"%length = OpConstant %uint {n}; %Row = OpTypeArray %uint %length; %y0 = OpConstantNull %Row"
    return Parts(inserts + extracts, declarations=row)


@shape
def struct_filled_by_member(n: int) -> Parts:
    members = min(n, 16_000)  # the most that a struct may have is 16,383
    store = "%y{i} = OpLoad %uint %cell; OpStore %to{i} %y{i}"
    fill = each(members, "%to{i} = OpAccessChain %Local %record %k{i}", store)
    read = each(members, "%z{i} = OpLoad %uint %to{i}; OpStore %cell %z{i}")
    record = f"%Record = OpTypeStruct {'%uint ' * members}; %ToRecord = OpTypePointer Function %Record;"
    indices = each(members, "%k{i} = OpConstant %uint {i}")
    return Parts(fill + read, "%record = OpVariable %ToRecord Function", record + indices)


@shape
def chained_lanes(n: int) -> Parts:
    """A loop fills many vectors lane by lane, each from a chain of copies that goes on from the last one's."""
    link = "%w{i} = OpVectorInsertDynamic %Pair %pair %s{i} %lane; %s{j} = OpVectorExtractDynamic %uint %w{i} %lane"
    ends = range(0, n, 10)
    phis = "".join(at(i, "%p{i} = OpPhi %Pair %pair %entry %q{i} %body") for i in ends)
    fills = "".join(at(i, "%q{i} = OpVectorInsertDynamic %Pair %p{i} %s{j} %lane") for i in ends)
    uses = "".join(at(i, "%z{i} = OpCompositeExtract %uint %p{i} 1; OpStore %cell %z{i}") for i in ends)
    code = f"""%pair = OpCompositeConstruct %Pair %x0 %one; OpBranch %head; %head = OpLabel
%lane = OpPhi %uint %zero %entry %next %body; {phis} %go = OpULessThan %bool %lane %two
OpLoopMerge %exit %body None; OpBranchConditional %go %body %exit; %body = OpLabel
%s0 = OpVectorExtractDynamic %uint %pair %lane; {each(n, link)} {fills}
%next = OpIAdd %uint %lane %one; OpBranch %head; %exit = OpLabel; {uses}"""
    return Parts(code, declarations="%Pair = OpTypeVector %uint 2")


@shape
def equal_declarations(n: int) -> Parts:
    twins = "%t{i} = OpTypeStruct %uint; %k{i} = OpConstant %uint 7; %c{i} = OpConstantComposite %t{i} %k{i}"
    code = each(n, "%y{i} = OpCompositeExtract %uint %c{i} 0; OpStore %cell %y{i}")
    return Parts(code, declarations=each(n, twins), annotations=each(n, 'OpName %t{i} "same"'))


def text(name: str, n: int) -> str:
    return FRAME.format(**vars(SHAPES[name](n))).replace(";", "\n")


if __name__ == "__main__":
    print(text(sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else "\n".join(SHAPES))
