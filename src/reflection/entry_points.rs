//! Entry points and their execution modes.

use super::{Context, globals, spelling};
use crate::hash::Map;
use crate::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Id, Inst, Op};

/// Entry points can share a function and its modes. This keeps the work linear.
const MAX_MODES: usize = 64;

pub struct EntryPoint {
    pub model: ExecutionModel,
    pub name: String,
    /// Sorted, such as `DepthReplacing`.
    pub modes: Vec<String>,
    /// Such as `64, SpecId 1, 1`, however the module states it.
    pub workgroup_size: Option<String>,
    /// The variables that it lists.
    pub interface: Vec<Id>,
}

pub fn find(context: &Context<'_>) -> Vec<EntryPoint> {
    let module = context.module;
    let mut modes: Map<Id, Vec<Inst<'_>>> = Map::default();
    for (_, inst) in globals(module) {
        if matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId) {
            modes.entry(inst.target()).or_default().push(inst);
        }
    }
    let built_in_size = built_in_workgroup_size(context);

    let mut entry_points = Vec::new();
    for (_, inst) in globals(module).filter(|(_, inst)| inst.op == Op::EntryPoint) {
        let mut entry_point = EntryPoint {
            model: inst.execution_model(),
            name: String::from_utf8_lossy(&inst.entry_name()).into(),
            modes: Vec::new(),
            workgroup_size: None,
            interface: inst.interface().collect(),
        };
        let own_modes = modes.get(&inst.entry_function()).into_iter().flatten();
        for &mode in own_modes.take(MAX_MODES) {
            entry_point.add_mode(context, mode);
        }
        entry_point.modes.sort();
        if built_in_size.is_some() {
            entry_point.workgroup_size.clone_from(&built_in_size);
        }
        entry_points.push(entry_point);
    }
    entry_points
}

impl EntryPoint {
    fn add_mode(&mut self, context: &Context<'_>, inst: Inst<'_>) {
        let parameters = parameters(context, inst);
        match inst.execution_mode() {
            ExecutionMode::LocalSize | ExecutionMode::LocalSizeId => {
                self.workgroup_size = Some(parameters);
            }
            mode if parameters.is_empty() => self.modes.push(mode.to_string()),
            mode => self.modes.push(format!("{mode} {parameters}")),
        }
    }
}

fn parameters(context: &Context<'_>, mode: Inst<'_>) -> String {
    const FIRST_PARAMETER: usize = 2;

    if mode.op == Op::ExecutionModeId {
        return spelling::list(&context.declarations, mode.ids_from(FIRST_PARAMETER));
    }
    let literals = mode.operands().iter().skip(FIRST_PARAMETER);
    let texts: Vec<String> = literals.map(u32::to_string).collect();
    texts.join(", ")
}

/// The `WorkgroupSize` constant overrides the execution modes.
fn built_in_workgroup_size(context: &Context<'_>) -> Option<String> {
    let (_, constant) = globals(context.module).find(|&(id, inst)| {
        let built_in = context.annotations.number(id, Decoration::BuiltIn);
        built_in == Some(BuiltIn::WorkgroupSize.0) && !inst.op.is_variable()
    })?;
    Some(spelling::list(&context.declarations, constant.ids_from(0)))
}
