//! Work on the lanes of vectors: what could be one vector instruction, and near misses that could not.

use rand::seq::SliceRandom;

use super::Generator;
use super::expressions::{COMPARISONS, TOTAL_OPERATORS};
use super::types::{BOOL, FLOAT, LANES, Scalar, Type};

struct Operands {
    lane: Scalar,
    lanes: usize,
    left: String,
    right: String,
}

impl Generator {
    pub fn lane_statement(&mut self) {
        self.spend(2);
        let (lane, lanes) = (
            self.pick(&[Scalar::Int, Scalar::Uint, Scalar::Float]),
            self.between(2..=4),
        );
        let ty = Type::Vector(lane, lanes);
        let operands = Operands {
            lane,
            lanes,
            left: self.vector_operand(&ty),
            right: self.vector_operand(&ty),
        };
        match self.below(8) {
            0..=3 => self.each_lane(&operands),
            4 | 5 => self.lane_sum(&operands),
            6 => self.any_or_all(&operands),
            _ => {
                let mut order = LANES[..lanes].to_vec();
                order.shuffle(&mut self.rng);
                let swizzle: String = order[..2].iter().collect();
                let (destination, value) =
                    (self.destination(&ty), self.value(&Type::Vector(lane, 2), 1));
                self.line(format!("{destination}.{swizzle} = {value};"));
            }
        }
    }

    fn vector_operand(&mut self, ty: &Type) -> String {
        let existing = if self.one_in(2) {
            self.place(ty, false)
        } else {
            None
        };
        existing.unwrap_or_else(|| self.declare(ty))
    }

    fn lane_operator(&mut self, lane: Scalar) -> &'static str {
        self.pick(if lane == Scalar::Float {
            &["+", "-", "*"]
        } else {
            &TOTAL_OPERATORS
        })
    }

    fn each_lane(
        &mut self,
        &Operands {
            lane,
            lanes,
            ref left,
            ref right,
        }: &Operands,
    ) {
        let (ty, name) = (Type::Vector(lane, lanes), self.fresh("v"));
        let precise = if lane == Scalar::Float {
            "precise "
        } else {
            ""
        };
        let (operator, scalar) = (self.lane_operator(lane), self.value(&Type::Scalar(lane), 0));
        let style = self.below(8);
        let term = |index: &str, operator: &str| match style {
            0 => format!("{left}[{index}] {operator} {scalar}"),
            1 => format!(
                "{left}[{index}] {operator} {right}[{} - {index}]",
                lanes - 1
            ),
            2 => format!("({left}[{index}] {operator} {right}[{index}]) * {left}[{index}]"),
            3 => format!("max({left}[{index}], {right}[{index}])"),
            _ => format!("{left}[{index}] {operator} {right}[{index}]"),
        };
        let odd_lane = self.below(5 * lanes);
        let terms: Vec<_> = (0..lanes)
            .map(|i| term(&i.to_string(), if i == odd_lane { "-" } else { operator }))
            .collect();
        let (first, end) = self.pick(&[
            (0, lanes),
            (0, lanes),
            (0, lanes),
            (1, lanes),
            (0, lanes - 1),
        ]);
        let form = self.below(5);
        if form == 0 {
            self.line(format!(
                "{precise}{ty} {name} = {ty}({});",
                terms.join(", ")
            ));
        } else {
            self.line(format!("{precise}{ty} {name} = {right};"));
        }
        let head = format!("for (int lane = {first}; lane < {end}; ++lane)");
        match form {
            0 => {}
            1 | 2 => {
                (first..end).for_each(|i| self.line(format!("{name}.{} = {};", LANES[i], terms[i])))
            }
            // Each lane depends on the one before.
            3 if self.one_in(3) => {
                self.line(format!(
                    "{head} {name}[lane] = {left}[lane] {operator} {name}[(lane + {}) % {lanes}];",
                    lanes - 1
                ));
            }
            _ => self.line(format!("{head} {name}[lane] = {};", term("lane", operator))),
        }
        if lane == Scalar::Float {
            self.store_float(&ty, &name)
        } else {
            self.add_variable(&name, &ty, true)
        }
    }

    fn lane_sum(
        &mut self,
        &Operands {
            lane,
            lanes,
            ref left,
            ref right,
        }: &Operands,
    ) {
        let (ty, name, is_dot) = (Type::Scalar(lane), self.fresh("v"), self.one_in(2));
        let precise = if lane == Scalar::Float {
            "precise "
        } else {
            ""
        };
        let term = |index: &str| {
            if is_dot {
                format!("{left}[{index}] * {right}[{index}]")
            } else {
                format!("{left}[{index}]")
            }
        };
        if self.one_in(2) {
            let terms: Vec<_> = (0..lanes).map(|i| term(&i.to_string())).collect();
            self.line(format!("{precise}{ty} {name} = {};", terms.join(" + ")));
        } else {
            self.line(format!("{precise}{ty} {name} = {ty}(0);"));
            self.line(format!(
                "for (int lane = 0; lane < {lanes}; ++lane) {name} += {};",
                term("lane")
            ));
        }
        if lane == Scalar::Float {
            self.store_float(&FLOAT, &name)
        } else {
            self.add_variable(&name, &ty, true)
        }
    }

    fn any_or_all(
        &mut self,
        &Operands {
            lanes,
            ref left,
            ref right,
            ..
        }: &Operands,
    ) {
        let (comparison, joint) = (self.pick(&COMPARISONS), self.pick(&[" && ", " || "]));
        let used = if self.one_in(5) { lanes - 1 } else { lanes };
        let mut terms: Vec<_> = LANES
            .iter()
            .take(lanes)
            .map(|x| format!("{left}.{x} {comparison} {right}.{x}"))
            .collect();
        if self.one_in(2) {
            // glslang branches between comparisons, but joins plain variables with logical instructions.
            terms = terms
                .iter()
                .map(|term| self.define_variable(&BOOL, term))
                .collect();
        }
        self.define_variable(&BOOL, &terms[..used].join(joint));
    }
}
