//! Statements other than loops.

use rand::seq::SliceRandom;

use super::expressions::{COMPARISONS, TOTAL_OPERATORS};
use super::types::{BOOL, FLOAT, Scalar, Type, UINT};
use super::{Context, Generator, SLOTS, result_slot};

const MAX_NESTING: usize = 3;

impl Generator {
    pub fn spend(&mut self, statements: usize) {
        self.spent += statements * (self.context.repeats + 1);
    }

    /// At least one statement, and up to `count` while the budget lasts.
    pub fn statements(&mut self, count: usize) {
        for _ in 0..count {
            self.statement();
            if self.spent >= self.context.budget {
                break;
            }
        }
    }

    /// The contents of a pair of braces.
    pub fn body(&mut self) {
        let (first, count) = (self.variables.len(), self.between(1..=3));
        self.statements(count);
        self.observe_from(first);
    }

    fn statement(&mut self) {
        self.spend(1);
        let may_nest = self.context.nesting < MAX_NESTING && self.spent < self.context.budget;
        match self.below(if may_nest { 30 } else { 19 }) {
            0..=2 => {
                let ty = self.any_type(16);
                self.declare(&ty);
            }
            3..=7 => self.assignment(),
            8 | 9 => self.update(),
            10 => self.float_arithmetic(),
            11 => self.hidden_constants(),
            12 | 13 => self.any_call_statement(),
            14 => self.record(),
            15 | 16 => self.jump(),
            17 | 18 => self.lane_statement(),
            19..=22 => self.branch(),
            23 => self.switch(),
            _ => self.any_loop(),
        }
    }

    pub fn define_variable(&mut self, ty: &Type, value: &str) -> String {
        let name = self.fresh("v");
        self.line(format!("{ty} {name} = {value};"));
        self.add_variable(&name, ty, true);
        name
    }

    pub fn declare(&mut self, ty: &Type) -> String {
        if self.one_in(4) {
            let name = self.fresh("v");
            self.line(format!("{ty} {name};"));
            self.initialise(&name, ty);
            self.add_variable(&name, ty, true);
            return name;
        }
        let value = self.value(ty, 2);
        self.define_variable(ty, &value)
    }

    /// Writes all of `name`: at once, part by part, or in both arms of a branch.
    pub fn initialise(&mut self, name: &str, ty: &Type) {
        let mut parts = ty.parts();
        if self.one_in(4) {
            let (condition, first, second) =
                (self.condition(0), self.value(ty, 0), self.value(ty, 0));
            self.line(format!(
                "if ({condition}) {name} = {first}; else {name} = {second};"
            ));
        } else if parts.is_empty() || self.one_in(4) {
            let value = self.value(ty, 1);
            self.line(format!("{name} = {value};"));
        } else {
            parts.shuffle(&mut self.rng);
            for (selector, part, _) in parts {
                let value = self.value(&part, 0);
                self.line(format!("{name}{selector} = {value};"));
            }
        }
    }

    /// Somewhere to store a value, which is declared if need be.
    pub fn destination(&mut self, ty: &Type) -> String {
        self.place(ty, true).unwrap_or_else(|| self.declare(ty))
    }

    fn assignment(&mut self) {
        let writable = self
            .variables
            .iter()
            .filter(|variable| variable.is_writable);
        let types: Vec<Type> = writable
            .map(|variable| variable.ty.clone())
            .chain([UINT])
            .collect();
        let mut ty = self.pick(&types);
        while !ty.parts().is_empty() && !self.one_in(3) {
            ty = self.pick(&ty.parts()).1;
        }
        let (destination, value) = (self.destination(&ty), self.value(&ty, 2));
        self.line(format!("{destination} = {value};"));
    }

    fn update(&mut self) {
        let ty = Type::Scalar(self.integer_type());
        let destination = self.destination(&ty);
        let change = match self.below(5) {
            0 => self.pick(&["++", "--"]).into(),
            _ => format!(" {}= {}", self.pick(&TOTAL_OPERATORS), self.value(&ty, 1)),
        };
        self.line(format!("{destination}{change};"));
    }

    /// A chain of operations whose rounding depends on their order.
    fn float_arithmetic(&mut self) {
        let ty = if self.one_in(3) {
            Type::Vector(Scalar::Float, self.between(2..=4))
        } else {
            FLOAT
        };
        let mut chain = self.value(&ty, 0);
        for _ in 0..self.between(1..=3) {
            let (operator, operand) = (self.pick(&["+", "-", "*"]), self.value(&ty, 0));
            chain = if self.one_in(2) {
                format!("({chain} {operator} {operand})")
            } else {
                format!("({operand} {operator} {chain})")
            };
        }
        self.store_float(&ty, &chain);
    }

    /// Evaluates `arithmetic` precisely, and stores it once it is back in the range of all floats here.
    pub fn store_float(&mut self, ty: &Type, arithmetic: &str) {
        let (destination, name) = (self.destination(ty), self.fresh("t"));
        self.line(format!(
            "precise {ty} {name} = fract(abs({arithmetic})) + 0.5;"
        ));
        self.line(format!("{destination} = {name};"));
    }

    /// Constant expressions that glslang does not fold, because their operands are variables.
    fn hidden_constants(&mut self) {
        let scalar = self.integer_type();
        let ty = Type::Scalar(scalar);
        let mut names = Vec::new();
        for _ in 0..2 {
            let from = Type::Scalar(if self.one_in(4) {
                self.scalar_type()
            } else {
                scalar
            });
            let (name, value) = (self.fresh("k"), self.literal(&from));
            self.line(format!("{from} {name} = {value};"));
            names.push(format!("{scalar}({name})"));
        }
        let first = self.operation(scalar, &names[0], &names[1]);
        let other = self.pick(&names);
        match self.below(3) {
            0 => {
                let comparison = self.pick(&COMPARISONS);
                self.define_variable(&BOOL, &format!("{first} {comparison} {other}"))
            }
            1 => self.define_variable(&ty, &first),
            _ => {
                let second = self.operation(scalar, &other, &first);
                self.define_variable(&ty, &second)
            }
        };
    }

    /// An effect that the host sees.
    fn record(&mut self) {
        let (slot, value) = (
            result_slot(self.between(1..=SLOTS - 1)),
            self.value(&UINT, 1),
        );
        let statement = match self.below(3) {
            0 => format!("{slot} = {value};"),
            1 if self.context.function.is_none() && self.context.nesting == 0 => {
                format!("sum += {slot}; {slot} = {value}; sum ^= {slot};")
            }
            _ => format!("{slot} += {value};"),
        };
        self.line(statement);
    }

    /// Folds parts of a value into `sum`. Some are left out, so that there is dead code too.
    pub fn observe(&mut self, name: &str, ty: &Type) {
        let mut terms = Vec::new();
        scalars(name, ty, &mut terms);
        terms.shuffle(&mut self.rng);
        terms.truncate(5);
        let folded = terms.iter().fold("sum".to_owned(), |folded, term| {
            format!("({folded} * 31u + {term})")
        });
        self.line(format!("sum = {folded};"));
    }

    /// Observes most of the variables from the `first` on.
    pub fn observe_from(&mut self, first: usize) {
        let variables = self.variables[first..].to_vec();
        for variable in variables {
            if !self.one_in(6) {
                self.observe(&variable.name, &variable.ty);
            }
        }
    }

    /// Mostly a condition that varies, but also constants that glslang can and cannot see.
    pub fn branch_condition(&mut self) -> String {
        match self.below(12) {
            0 => self.literal(&BOOL),
            1 => {
                let constant = self.literal(&BOOL);
                self.define_variable(&BOOL, &constant)
            }
            2 => self.value(&BOOL, 0),
            _ => self.condition(1),
        }
    }

    pub fn jump(&mut self) {
        let Context {
            may_break,
            may_continue,
            may_return,
            ..
        } = self.context;
        let allowed = [
            ("break;", may_break),
            ("continue;", may_continue),
            ("return", may_return),
        ];
        let jumps: Vec<_> = allowed
            .iter()
            .filter(|(_, is_allowed)| *is_allowed)
            .map(|(jump, _)| *jump)
            .collect();
        if jumps.is_empty() {
            return self.assignment();
        }
        let (jump, mut condition) = (self.pick(&jumps), self.branch_condition());
        if jump == "return" && self.context.function.is_none() {
            // Most invocations should reach the end of `main`.
            condition = format!("({} & 6u) == 2u && {condition}", self.input());
        }
        self.braces(&format!("if ({condition})"), "", |this| {
            if this.one_in(2) {
                this.assignment();
            }
            if jump == "return" {
                this.leave()
            } else {
                this.line(jump)
            }
        });
    }

    fn branch(&mut self) {
        let condition = self.branch_condition();
        self.braces(&format!("if ({condition})"), "", Self::body);
        if self.one_in(2) {
            self.braces("else", "", Self::body);
        }
    }

    fn switch(&mut self) {
        let selector = match self.below(4) {
            0 => {
                let constant = format!("{}u", self.below(5));
                self.define_variable(&UINT, &constant)
            }
            _ => format!("{} % 5u", self.value(&UINT, 1)),
        };
        let mut labels = [
            "case 0u:",
            "case 1u:",
            "case 2u: case 4u:",
            "case 3u:",
            "default:",
        ];
        labels.shuffle(&mut self.rng);
        let count = self.between(1..=4);
        self.braces(&format!("switch ({selector})"), "", |this| {
            this.context.may_break = true;
            this.context.nesting -= 1;
            for label in &labels[..count] {
                let tail = this.pick(&[" break;", " break;", ""]);
                this.braces(label, tail, Self::body);
            }
        });
    }
}

/// Each scalar of `name` that may be read, as a `uint`.
fn scalars(name: &str, ty: &Type, terms: &mut Vec<String>) {
    match *ty {
        FLOAT => terms.push(format!("floatBitsToUint({name})")),
        Type::Scalar(_) => terms.push(format!("uint({name})")),
        _ => {
            for (selector, part, _) in ty.parts().iter().filter(|(_, _, is_read)| *is_read) {
                scalars(&format!("{name}{selector}"), part, terms);
            }
        }
    }
}
