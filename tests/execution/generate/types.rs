//! The types of generated programs.

use std::fmt;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    Int,
    Uint,
    Float,
    Bool,
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Scalar(Scalar),
    Vector(Scalar, usize),
    /// Never of arrays.
    Array(Rc<Type>, usize),
    Struct(Rc<Struct>),
}

pub const INT: Type = Type::Scalar(Scalar::Int);
pub const UINT: Type = Type::Scalar(Scalar::Uint);
pub const FLOAT: Type = Type::Scalar(Scalar::Float);
pub const BOOL: Type = Type::Scalar(Scalar::Bool);
pub const LANES: [char; 4] = ['x', 'y', 'z', 'w'];

#[derive(PartialEq)]
pub struct Struct {
    pub name: String,
    pub members: Vec<Member>,
}

#[derive(PartialEq)]
pub struct Member {
    pub name: String,
    pub ty: Type,
    /// If not, it is only ever written and copied.
    pub is_read: bool,
}

impl Type {
    /// Whether it is `wanted` or has a part that is. Members that are never read count only when `writing`.
    pub fn contains(&self, wanted: &Self, writing: bool) -> bool {
        self == wanted
            || match self {
                Self::Scalar(_) => false,
                Self::Vector(lane, _) => Self::Scalar(*lane) == *wanted,
                Self::Array(element, _) => element.contains(wanted, writing),
                Self::Struct(record) => record
                    .members
                    .iter()
                    .any(|member| member.contains(wanted, writing)),
            }
    }

    /// How many scalars it holds.
    pub fn size(&self) -> usize {
        match self {
            Self::Scalar(_) => 1,
            Self::Vector(_, lanes) => *lanes,
            Self::Array(element, length) => element.size() * length,
            Self::Struct(record) => record.members.iter().map(|member| member.ty.size()).sum(),
        }
    }

    /// Its direct parts: the text that selects each, its type, and whether it may be read.
    pub fn parts(&self) -> Vec<(String, Self, bool)> {
        match self {
            Self::Scalar(_) => Vec::new(),
            Self::Vector(lane, lanes) => LANES[..*lanes]
                .iter()
                .map(|name| (format!(".{name}"), Self::Scalar(*lane), true))
                .collect(),
            Self::Array(element, length) => (0..*length)
                .map(|i| (format!("[{i}]"), (**element).clone(), true))
                .collect(),
            Self::Struct(record) => record
                .members
                .iter()
                .map(|member| {
                    (
                        format!(".{}", member.name),
                        member.ty.clone(),
                        member.is_read,
                    )
                })
                .collect(),
        }
    }
}

impl Member {
    pub fn contains(&self, wanted: &Type, writing: bool) -> bool {
        (self.is_read || writing) && self.ty.contains(wanted, writing)
    }
}

impl Scalar {
    /// The literal of an integer type that has these bits.
    pub fn literal(self, bits: u32) -> String {
        match (self, bits as i32) {
            (Self::Uint, _) => format!("{bits}u"),
            (_, i32::MIN) => "int(0x80000000u)".into(),
            (_, negative @ ..0) => format!("({negative})"),
            (_, positive) => positive.to_string(),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["int", "uint", "float", "bool"][*self as usize])
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Vector(lane, lanes) => {
                write!(f, "{}vec{lanes}", ["i", "u", "", "b"][*lane as usize])
            }
            Self::Array(element, length) => write!(f, "{element}[{length}]"),
            Self::Struct(record) => f.write_str(&record.name),
        }
    }
}
