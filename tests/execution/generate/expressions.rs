//! Expressions. `depth` limits how far each may nest.

use rand::Rng;

use super::Generator;
use super::types::{BOOL, LANES, Scalar, Type, UINT};

pub const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];
/// Defined for all integers.
pub const TOTAL_OPERATORS: [&str; 8] = ["+", "+", "-", "*", "^", "^", "&", "|"];

impl Generator {
    pub fn bits(&mut self) -> u32 {
        match self.below(8) {
            0 => self.rng.random(),
            1 => self.pick(&[
                0x7fff_ffff,
                0x8000_0000,
                u32::MAX,
                u32::MAX - 6,
                0xffff,
                31,
                32,
            ]),
            _ => self.below(10) as u32,
        }
    }

    pub fn literal(&mut self, ty: &Type) -> String {
        match ty {
            Type::Scalar(Scalar::Bool) => self.one_in(2).to_string(),
            Type::Scalar(Scalar::Float) => format!("{:.2}", self.between(50..=149) as f32 / 100.0),
            Type::Scalar(integer) => integer.literal(self.bits()),
            _ => self.construct(ty, Self::literal),
        }
    }

    fn construct(&mut self, ty: &Type, mut part: impl FnMut(&mut Self, &Type) -> String) -> String {
        let parts: Vec<String> = ty.parts().iter().map(|(_, ty, _)| part(self, ty)).collect();
        format!("{ty}({})", parts.join(", "))
    }

    /// A word that differs between invocations.
    pub fn input(&mut self) -> String {
        let choice = self.below(8);
        format!(
            "table.rows[gl_GlobalInvocationID.x + {}u].{}",
            16 * (choice / 4),
            LANES[choice % 4]
        )
    }

    /// A variable or a part of one, if there is any of this type.
    pub fn place(&mut self, wanted: &Type, writing: bool) -> Option<String> {
        let usable = self
            .variables
            .iter()
            .filter(|variable| variable.is_writable || !writing);
        let candidates: Vec<_> = usable
            .filter(|variable| variable.ty.contains(wanted, writing))
            .cloned()
            .collect();
        if candidates.is_empty() {
            return None;
        }
        // The later of two draws, to favour what was declared nearby.
        let variable = &candidates[self
            .below(candidates.len())
            .max(self.below(candidates.len()))];
        let (mut text, mut ty) = (variable.name.clone(), variable.ty.clone());
        while ty != *wanted {
            let mut parts = ty.parts();
            let length = parts.len();
            parts.retain(|(_, part, is_read)| {
                (*is_read || writing) && part.contains(wanted, writing)
            });
            let (selector, part, _) = self.pick(&parts);
            let is_dynamic = match ty {
                Type::Array(..) => self.one_in(3),
                Type::Vector(..) => self.one_in(10),
                _ => false,
            };
            text += &if is_dynamic {
                format!("[{} % {length}u]", self.index())
            } else {
                selector
            };
            ty = part;
        }
        Some(text)
    }

    fn index(&mut self) -> String {
        let is_integer = |ty: &Type| matches!(ty, Type::Scalar(Scalar::Int | Scalar::Uint));
        let integers = self
            .variables
            .iter()
            .filter(|variable| is_integer(&variable.ty));
        let names: Vec<_> = integers
            .map(|variable| format!("uint({})", variable.name))
            .chain(["sum".into()])
            .collect();
        self.pick(&names)
    }

    pub fn value(&mut self, ty: &Type, depth: usize) -> String {
        let Some(inner) = depth.checked_sub(1) else {
            return self.leaf(ty);
        };
        match (self.below(14), ty) {
            (0, _) => {
                let mut condition = self.value(&BOOL, inner);
                if !matches!(ty, Type::Scalar(_)) {
                    // Lavapipe crashes on an OpSpecConstantOp that selects between aggregates.
                    condition = format!("({condition} != (sum < 0x40000000u))");
                }
                format!(
                    "({condition} ? {} : {})",
                    self.value(ty, inner),
                    self.value(ty, inner)
                )
            }
            (1 | 2, _) => self.call_returning(ty).unwrap_or_else(|| self.leaf(ty)),
            (3, _) | (_, Type::Scalar(Scalar::Float)) => self.leaf(ty),
            (_, Type::Scalar(Scalar::Bool)) => self.condition(inner),
            (_, &Type::Scalar(integer)) => self.repeatable_integer(integer, inner),
            (4..=10, &Type::Vector(lane, lanes)) => self.vector(lane, lanes, inner),
            (4..=7, _) => self.leaf(ty),
            _ => self.construct(ty, |this, part| {
                this.value(part, inner.min(usize::from(ty.size() < 5)))
            }),
        }
    }

    fn leaf(&mut self, ty: &Type) -> String {
        match (self.below(12), ty) {
            (0 | 1, _) => self.literal(ty),
            (2, Type::Scalar(integer @ (Scalar::Int | Scalar::Uint))) => {
                format!("{integer}({})", self.input())
            }
            (3, &UINT) => "sum".into(),
            _ => self.place(ty, false).unwrap_or_else(|| match ty {
                Type::Scalar(Scalar::Bool) => format!("((sum & {}u) == 0u)", 1 << self.below(8)),
                // Exact, so it needs no `precise`.
                Type::Scalar(Scalar::Float) => {
                    "uintBitsToFloat(sum & 0xffffffu | 0x3f000000u)".into()
                }
                Type::Scalar(integer) => format!("{integer}(sum)"),
                _ => self.construct(ty, Self::leaf),
            }),
        }
    }

    /// Now and then the same text as before, whose operands may or may not have changed since.
    fn repeatable_integer(&mut self, scalar: Scalar, depth: usize) -> String {
        let earlier = self.repeatable.iter().rev().filter(|(ty, _)| *ty == scalar);
        let recent: Vec<_> = earlier.take(4).map(|(_, text)| text.clone()).collect();
        if !recent.is_empty() && self.one_in(5) {
            return self.pick(&recent);
        }
        let spent = self.spent;
        let text = self.integer(scalar, depth);
        if self.spent == spent && text.len() < 80 {
            self.repeatable.push((scalar, text.clone()));
        }
        text
    }

    fn integer(&mut self, scalar: Scalar, depth: usize) -> String {
        let ty = Type::Scalar(scalar);
        match self.below(10) {
            0 => {
                let from = Type::Scalar(self.scalar_type());
                format!("{scalar}({})", self.value(&from, depth))
            }
            1 => format!("({}{})", self.pick(&["~", "-"]), self.value(&ty, depth)),
            _ => {
                let (left, right) = (self.value(&ty, depth), self.value(&ty, depth));
                self.operation(scalar, &left, &right)
            }
        }
    }

    /// Any binary operation on integers, with its operands forced into the range where it is defined.
    pub fn operation(&mut self, scalar: Scalar, left: &str, right: &str) -> String {
        let literal = |bits| scalar.literal(bits);
        let divisor = format!(
            "({right} & {} | {})",
            literal(0xff),
            literal(1 << self.below(3))
        );
        match (self.below(12), scalar) {
            (0 | 1, _) => format!(
                "({left} {} ({right} & {}))",
                self.pick(&["<<", ">>", ">>"]),
                literal(31)
            ),
            (2, Scalar::Int) if self.one_in(2) => format!("({left} / (-1 - {divisor}))"),
            (2, _) => format!("({left} / {divisor})"),
            (3, Scalar::Int) => format!("(({left} & 0x7fffffff) % {divisor})"),
            (3, _) => format!("({left} % {divisor})"),
            (4, _) => format!("{}({left}, {right})", self.pick(&["min", "max"])),
            _ => format!("({left} {} {right})", self.pick(&TOTAL_OPERATORS)),
        }
    }

    pub fn condition(&mut self, depth: usize) -> String {
        match self.below(10) {
            0 | 1 => {
                let operator = self.pick(&["&&", "&&", "||", "||", "==", "!="]);
                format!(
                    "({} {operator} {})",
                    self.value(&BOOL, depth.max(1)),
                    self.value(&BOOL, depth)
                )
            }
            2 => format!("(!{})", self.value(&BOOL, depth)),
            3 | 4 => format!(
                "((({} + sum) & {}u) != 0u)",
                self.value(&UINT, depth),
                1 << self.below(4)
            ),
            5 => format!(
                "(({} & {}u) != 0u)",
                self.value(&UINT, depth),
                1 << self.below(4)
            ),
            _ => {
                let ty = Type::Scalar(if self.one_in(6) {
                    Scalar::Float
                } else {
                    self.integer_type()
                });
                format!(
                    "({} {} {})",
                    self.value(&ty, depth),
                    self.pick(&COMPARISONS),
                    self.value(&ty, 0)
                )
            }
        }
    }

    fn vector(&mut self, lane: Scalar, lanes: usize, depth: usize) -> String {
        let ty = Type::Vector(lane, lanes);
        match (self.below(6), lane) {
            (0, _) => format!("{ty}({})", self.value(&Type::Scalar(lane), depth)),
            (1, _) if lanes > 2 => {
                let most = self.value(&Type::Vector(lane, lanes - 1), depth);
                format!("{ty}({}, {most})", self.value(&Type::Scalar(lane), depth))
            }
            (2 | 3, Scalar::Int | Scalar::Uint) => {
                format!(
                    "({} {} {})",
                    self.value(&ty, depth),
                    self.pick(&TOTAL_OPERATORS),
                    self.value(&ty, depth)
                )
            }
            (2 | 3, Scalar::Bool) => {
                let compared = Type::Vector(self.integer_type(), lanes);
                let function = self.pick(&["lessThan", "greaterThanEqual", "notEqual"]);
                format!(
                    "{function}({}, {})",
                    self.value(&compared, depth),
                    self.value(&compared, 0)
                )
            }
            _ => {
                let width = self.between(2..=4);
                let swizzle: String = (0..lanes).map(|_| self.pick(&LANES[..width])).collect();
                format!(
                    "{}.{swizzle}",
                    self.value(&Type::Vector(lane, width), depth)
                )
            }
        }
    }
}
