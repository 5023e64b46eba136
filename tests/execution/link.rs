//! Making a vertex stage and a fragment stage fit each other.

use std::collections::HashMap;

use crate::compare::Modules;
use crate::glsl;
use crate::reflect::{Interface, Type, decoration, op, storage};
use crate::support::words::{HEADER, instructions};

/// Links stages that were compiled apart with automatic numbering, as an engine would.
///
/// Each resource gets a binding of its own, and each fragment input the location of the vertex output of its name.
pub fn by_name(vertex: &[u32], fragment: &[u32]) -> Modules {
    let (vertex_interface, fragment_interface) = (Interface::of(vertex), Interface::of(fragment));
    let mut bindings = 0..;
    let mut rebind = |interface: &Interface| -> HashMap<(u32, u32), u32> {
        let resources = interface
            .variables
            .iter()
            .filter(|variable| variable.slot.is_some());
        resources
            .map(|variable| (variable.id, decoration::BINDING))
            .zip(&mut bindings)
            .collect()
    };
    let (vertex_changes, mut fragment_changes) =
        (rebind(&vertex_interface), rebind(&fragment_interface));
    for (_, input) in fragment_interface.located(storage::INPUT) {
        let output = vertex_interface
            .located(storage::OUTPUT)
            .find(|(_, output)| output.name == input.name);
        let (location, _) =
            output.unwrap_or_else(|| panic!("the vertex stage has no {:?}", input.name));
        fragment_changes.insert((input.id, decoration::LOCATION), location);
    }
    vec![
        redecorated(vertex, &vertex_changes),
        redecorated(fragment, &fragment_changes),
    ]
}

/// `changes` holds new values by target and decoration.
fn redecorated(words: &[u32], changes: &HashMap<(u32, u32), u32>) -> Vec<u32> {
    let mut result = words[..HEADER].to_vec();
    for instruction in instructions(words) {
        match *instruction {
            [first, id, kind, value] if first & 0xffff == op::DECORATE => {
                result.extend([
                    first,
                    id,
                    kind,
                    changes.get(&(id, kind)).copied().unwrap_or(value),
                ]);
            }
            _ => result.extend(instruction),
        }
    }
    result
}

/// Pairs a fragment stage with a vertex stage that feeds each of its inputs values from -12 to 12.
pub fn with_vertex_stage(fragment: &[u32], env: &str) -> Modules {
    let mut declarations = "#version 450\nlayout(location = 0) in vec2 position;\n".to_owned();
    let mut body = "gl_Position = vec4(position, 0.0, 1.0);\n".to_owned();
    for (location, input) in Interface::of(fragment).located(storage::INPUT) {
        let (lane, lanes) = input.ty.lanes();
        assert_eq!(*lane, Type::Float { bits: 32 }, "only float inputs are fed");
        let ty = ["float", "vec2", "vec3", "vec4"][lanes as usize - 1];
        declarations += &format!(
            "layout(location = {}) in {ty} in{location};\n",
            location + 1
        );
        declarations += &format!("layout(location = {location}) out {ty} out{location};\n");
        body += &format!("out{location} = 8.0 * in{location};\n");
    }
    vec![
        glsl::compile(
            &format!("{declarations}void main() {{\n{body}}}\n"),
            "vert",
            env,
        ),
        fragment.to_vec(),
    ]
}
