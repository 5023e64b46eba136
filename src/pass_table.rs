//! The table of passes. `options` makes [`Pass`](crate::Pass) from it, and `pipeline` makes the
//! schedule.
//!
//! A row gives a pass's variant, its name on the command line, its `Precondition`, and its steps.
//! Each step names the stage in which it runs; the steps of one stage run in the order of this
//! table. A row may go on with:
//! - `shares`: the passes whose steps do its work, and so run whenever it is on;
//! - `then`: the passes that clean up after it has changed something, even if they are off.
//!
//! New rows go at the end, because callers can see a variant's number.

macro_rules! pass_table {
    ($expand:ident) => {
        $expand! {
            /// Removes names, sources, lines and the debug-info instruction sets.
            Strip "strip" needs Nothing [
                Input: strip::strip,
                Leftovers: strip::strip_leftovers,
                Retry: strip::strip_stale_names
            ];
            /// Removes functions that nothing reaches.
            DeadFunctions "dead-functions" needs Nothing
                [Start: dead_code::remove_uncalled_functions]
                shares [DeadTypes];
            /// Removes variables that nothing uses.
            DeadVariables "dead-variables" needs Nothing [] shares [DeadTypes];
            /// Removes types, constants and imports that nothing uses.
            DeadTypes "dead-types" needs Nothing [DeadCode: dead_code::remove_dead_code];
            /// Merges duplicate types and constants.
            Merge "merge" needs Nothing [
                Start: merge::merge_duplicates,
                Duplicates: merge::merge_duplicates,
                Retry: merge::retry
            ];
            /// Forwards stores and loads to later loads, and removes stores that nothing reads.
            Forward "forward" needs LocalReferences [Forwarding: forward::forward_loads_and_stores];
            /// Keeps locals, and Private variables that one function has to itself, in values
            /// rather than in memory.
            Memory "memory" needs NoDebugInfo
                [Variables: memory::promote_variables, Globals: memory::remove_unread_privates];
            /// Passes read-only pointer parameters by value, and removes unused parameters.
            Parameters "parameters" needs NoDebugInfo
                [Calls: parameters::simplify_parameters]
                then [Memory];
            /// Removes unused values, reuses equal ones, and folds constants and composites.
            Values "values" needs NoDebugInfo
                [Expressions: values::simplify_values, Expressions: values::remove_dead_values];
            /// Turns the same operation on each lane of a vector into one instruction.
            Vectorise "vectorise" needs NoDebugInfo [] shares [Values, Loops];
            /// Folds constant branches, removes unreachable blocks, and merges straight-line ones.
            Branches "branches" needs NoDebugInfo [
                ControlFlow: branches::fold_branches,
                ControlFlow: branches::remove_dead_selections,
                ControlFlow: branches::skip_empty_arms,
                ControlFlow: branches::join_blocks
            ];
            /// Removes loops without effects, and unrolls those that are smaller for it.
            Loops "loops" needs NoDebugInfo [Late: loops::simplify_loops] then [Branches, Values];
            /// Removes the struct members that nothing reads.
            DeadMembers "dead-members" needs NoDebugInfo [Types: members::remove_dead_members];
            /// Merges identical functions.
            MergeFunctions "merge-functions" needs NoDebugInfo
                [Duplicates: merge_functions::merge_equal_functions];
            /// Sorts declarations, decorations and functions into a canonical order.
            // It has no step, because it is a part of writing the module.
            Order "order" needs Nothing [];
            /// Inlines the functions that are called once, and those that are smaller than their
            /// calls.
            Inline "inline" needs NoDebugInfo
                [Inlining: inline::inline_functions]
                then [Branches, Memory, Values];
            /// Splits the local structs and arrays that have to stay in memory into their members.
            Split "split" needs NoDebugInfo [Late: split::split_variables];
            /// Removes the stores that every path overwrites.
            DeadStores "dead-stores" needs NoDebugInfo [Late: dead_stores::remove_dead_stores];
            /// Turns short `if`s that only compute values into selects.
            Selects "selects" needs NoDebugInfo
                [Conditionals: selects::convert_ifs]
                then [Branches];
            /// Loads input vectors whole, rather than a component at a time.
            Inputs "inputs" needs NoDebugInfo [Variables: inputs::load_inputs_whole];
            /// Removes the capabilities and extensions that nothing needs any longer.
            Capabilities "capabilities" needs NoDebugInfo
                [Globals: capabilities::remove_unused_capabilities];
            /// Lets `inline` put a switch around a function whose early returns can only become
            /// breaks.
            // It has no step and shares none, so that it does nothing without `inline`.
            InlineSwitch "inline-switch" needs NoDebugInfo [];
        }
    };
}

pub(crate) use pass_table;
