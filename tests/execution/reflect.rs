//! What a module expects from its pipeline, read from the words without the library's help.

use std::collections::HashMap;

use crate::support::words::{instructions, to_bytes};

pub mod op {
    pub const NAME: u32 = 5;
    pub const ENTRY_POINT: u32 = 15;
    pub const CAPABILITY: u32 = 17;
    pub const TYPE_BOOL: u32 = 20;
    pub const TYPE_INT: u32 = 21;
    pub const TYPE_FLOAT: u32 = 22;
    pub const TYPE_VECTOR: u32 = 23;
    pub const TYPE_MATRIX: u32 = 24;
    pub const TYPE_IMAGE: u32 = 25;
    pub const TYPE_SAMPLED_IMAGE: u32 = 27;
    pub const TYPE_ARRAY: u32 = 28;
    pub const TYPE_RUNTIME_ARRAY: u32 = 29;
    pub const TYPE_STRUCT: u32 = 30;
    pub const TYPE_POINTER: u32 = 32;
    pub const CONSTANT: u32 = 43;
    pub const SPEC_CONSTANT_TRUE: u32 = 48;
    pub const SPEC_CONSTANT_FALSE: u32 = 49;
    pub const SPEC_CONSTANT: u32 = 50;
    pub const VARIABLE: u32 = 59;
    pub const DECORATE: u32 = 71;
    pub const MEMBER_DECORATE: u32 = 72;
    pub const GROUP_DECORATE: u32 = 74;
    pub const GROUP_MEMBER_DECORATE: u32 = 75;
    pub const F_ADD: u32 = 129;
    pub const F_SUB: u32 = 131;
    pub const F_MUL: u32 = 133;
    pub const VECTOR_TIMES_SCALAR: u32 = 142;
}

pub mod decoration {
    pub const SPEC_ID: u32 = 1;
    pub const BUFFER_BLOCK: u32 = 3;
    pub const ARRAY_STRIDE: u32 = 6;
    pub const MATRIX_STRIDE: u32 = 7;
    pub const LOCATION: u32 = 30;
    pub const BINDING: u32 = 33;
    pub const DESCRIPTOR_SET: u32 = 34;
    pub const OFFSET: u32 = 35;
}

pub mod storage {
    pub const INPUT: u32 = 1;
    pub const UNIFORM: u32 = 2;
    pub const OUTPUT: u32 = 3;
    pub const PUSH_CONSTANT: u32 = 9;
    pub const STORAGE_BUFFER: u32 = 12;
}

pub mod model {
    pub const VERTEX: u32 = 0;
    pub const FRAGMENT: u32 = 4;
    pub const COMPUTE: u32 = 5;
}

const DIM_2D: u32 = 1;
const DIM_CUBE: u32 = 3;

/// Strides and offsets are in bytes, and zero where the module gives none.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Bool,
    Integer {
        bits: u32,
    },
    Float {
        bits: u32,
    },
    Vector {
        lane: Box<Type>,
        lanes: u32,
    },
    Matrix {
        columns: u32,
        rows: u32,
    },
    Array {
        element: Box<Type>,
        length: Option<u32>,
        stride: u32,
    },
    Struct(Vec<Member>),
    Texture {
        cube: bool,
    },
    /// Anything that the runner cannot supply.
    Other,
}

impl Type {
    /// The lane type and count of a vector or a scalar.
    pub fn lanes(&self) -> (&Self, u32) {
        match self {
            Self::Vector { lane, lanes } => (lane, *lanes),
            scalar => (scalar, 1),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub ty: Type,
    pub offset: u32,
    pub matrix_stride: u32,
}

pub struct Variable {
    pub id: u32,
    pub name: Option<String>,
    /// A `BufferBlock` counts as `STORAGE_BUFFER`.
    pub storage: u32,
    pub ty: Type,
    /// The set and the binding.
    pub slot: Option<(u32, u32)>,
    pub location: Option<u32>,
}

pub struct SpecConstant {
    pub spec_id: u32,
    pub ty: Type,
    /// The low word.
    pub default: u32,
}

#[derive(Clone)]
pub struct EntryPoint {
    pub model: u32,
    pub name: String,
}

#[derive(Default)]
pub struct Interface {
    pub capabilities: Vec<u32>,
    pub entry_points: Vec<EntryPoint>,
    pub variables: Vec<Variable>,
    pub spec_constants: Vec<SpecConstant>,
}

impl Interface {
    pub fn of(words: &[u32]) -> Self {
        let mut reader = Reader::default();
        instructions(words)
            .for_each(|instruction| reader.read(instruction[0] & 0xffff, &instruction[1..]));
        reader.interface
    }

    /// The inputs or outputs that have a location, each with it.
    pub fn located(&self, storage: u32) -> impl Iterator<Item = (u32, &Variable)> {
        let in_storage = self
            .variables
            .iter()
            .filter(move |variable| variable.storage == storage);
        in_storage.filter_map(|variable| Some((variable.location?, variable)))
    }
}

/// An id, and one of its members or none.
type Target = (u32, Option<u32>);

#[derive(Default)]
struct Reader {
    interface: Interface,
    names: HashMap<u32, String>,
    /// Each decoration with its first operand.
    decorations: HashMap<Target, Vec<(u32, u32)>>,
    types: HashMap<u32, Type>,
    pointees: HashMap<u32, u32>,
    constants: HashMap<u32, u32>,
}

impl Reader {
    fn read(&mut self, opcode: u32, operands: &[u32]) {
        match (opcode, operands) {
            (op::CAPABILITY, &[capability]) => self.interface.capabilities.push(capability),
            (op::ENTRY_POINT, &[model, _, ref name @ ..]) => {
                self.interface.entry_points.push(EntryPoint {
                    model,
                    name: string(name),
                });
            }
            (op::NAME, &[id, ref name @ ..]) => drop(self.names.insert(id, string(name))),
            (op::DECORATE, &[id, kind, ref values @ ..]) => self.decorate((id, None), kind, values),
            (op::MEMBER_DECORATE, &[id, member, kind, ref values @ ..]) => {
                self.decorate((id, Some(member)), kind, values);
            }
            (op::GROUP_DECORATE, &[group, ref ids @ ..]) => {
                ids.iter().for_each(|&id| self.join(group, (id, None)))
            }
            (op::GROUP_MEMBER_DECORATE, &[group, ref pairs @ ..]) => {
                pairs
                    .chunks(2)
                    .for_each(|pair| self.join(group, (pair[0], Some(pair[1]))));
            }
            (op::TYPE_POINTER, &[id, _, pointee]) => drop(self.pointees.insert(id, pointee)),
            (op::TYPE_BOOL..=op::TYPE_STRUCT, &[id, ref rest @ ..]) => {
                self.types.insert(id, self.declared_type(opcode, id, rest));
            }
            (op::CONSTANT, &[_, id, value, ..]) => drop(self.constants.insert(id, value)),
            (op::SPEC_CONSTANT_TRUE, &[ty, id]) => self.spec_constant(ty, id, 1),
            (op::SPEC_CONSTANT_FALSE, &[ty, id]) => self.spec_constant(ty, id, 0),
            (op::SPEC_CONSTANT, &[ty, id, value, ..]) => self.spec_constant(ty, id, value),
            (op::VARIABLE, &[pointer, id, storage, ..]) => self.variable(pointer, id, storage),
            _ => {}
        }
    }

    fn decorate(&mut self, target: Target, kind: u32, values: &[u32]) {
        self.decorations
            .entry(target)
            .or_default()
            .push((kind, values.first().copied().unwrap_or(0)));
    }

    fn join(&mut self, group: u32, target: Target) {
        let shared = self
            .decorations
            .get(&(group, None))
            .cloned()
            .unwrap_or_default();
        self.decorations.entry(target).or_default().extend(shared);
    }

    fn decoration(&self, target: Target, wanted: u32) -> Option<u32> {
        self.decorations
            .get(&target)?
            .iter()
            .find(|(kind, _)| *kind == wanted)
            .map(|&(_, value)| value)
    }

    fn ty(&self, id: u32) -> Type {
        self.types.get(&id).cloned().unwrap_or(Type::Other)
    }

    fn declared_type(&self, opcode: u32, id: u32, operands: &[u32]) -> Type {
        let array = |element, length| {
            let stride = self
                .decoration((id, None), decoration::ARRAY_STRIDE)
                .unwrap_or(0);
            Type::Array {
                element: Box::new(self.ty(element)),
                length,
                stride,
            }
        };
        let member = |(index, &ty)| {
            let value = |kind| self.decoration((id, Some(index)), kind).unwrap_or(0);
            let (offset, matrix_stride) =
                (value(decoration::OFFSET), value(decoration::MATRIX_STRIDE));
            Member {
                ty: self.ty(ty),
                offset,
                matrix_stride,
            }
        };
        match (opcode, operands) {
            (op::TYPE_BOOL, _) => Type::Bool,
            (op::TYPE_INT, &[bits, _]) => Type::Integer { bits },
            (op::TYPE_FLOAT, &[bits]) => Type::Float { bits },
            (op::TYPE_VECTOR, &[lane, lanes]) => Type::Vector {
                lane: Box::new(self.ty(lane)),
                lanes,
            },
            (op::TYPE_MATRIX, &[column, columns]) => Type::Matrix {
                columns,
                rows: self.ty(column).lanes().1,
            },
            // Not arrayed, not multisampled, and for use with a sampler.
            (op::TYPE_IMAGE, &[_, dim @ (DIM_2D | DIM_CUBE), _, 0, 0, 1, ..]) => Type::Texture {
                cube: dim == DIM_CUBE,
            },
            (op::TYPE_SAMPLED_IMAGE, &[image]) => self.ty(image),
            (op::TYPE_ARRAY, &[element, length]) => {
                array(element, self.constants.get(&length).copied())
            }
            (op::TYPE_RUNTIME_ARRAY, &[element]) => array(element, None),
            (op::TYPE_STRUCT, members) => Type::Struct((0..).zip(members).map(member).collect()),
            _ => Type::Other,
        }
    }

    fn spec_constant(&mut self, ty: u32, id: u32, default: u32) {
        if let Some(spec_id) = self.decoration((id, None), decoration::SPEC_ID) {
            self.interface.spec_constants.push(SpecConstant {
                spec_id,
                ty: self.ty(ty),
                default,
            });
        }
    }

    fn variable(&mut self, pointer: u32, id: u32, storage: u32) {
        let pointee = self.pointees[&pointer];
        let is_buffer_block = self
            .decoration((pointee, None), decoration::BUFFER_BLOCK)
            .is_some();
        let value = |kind| self.decoration((id, None), kind);
        let variable = Variable {
            id,
            name: self.names.get(&id).cloned(),
            storage: if is_buffer_block {
                storage::STORAGE_BUFFER
            } else {
                storage
            },
            ty: self.ty(pointee),
            slot: value(decoration::DESCRIPTOR_SET).zip(value(decoration::BINDING)),
            location: value(decoration::LOCATION),
        };
        self.interface.variables.push(variable);
    }
}

fn string(words: &[u32]) -> String {
    let bytes: Vec<u8> = to_bytes(words)
        .into_iter()
        .take_while(|&byte| byte != 0)
        .collect();
    String::from_utf8_lossy(&bytes).into()
}
