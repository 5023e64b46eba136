//! Functions and calls.

use std::cell::Cell;
use std::rc::Rc;

use super::types::{Type, UINT};
use super::{Context, Generator, result_slot};

/// In the units of `MAIN_BUDGET`.
const FUNCTION_BUDGET: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone)]
pub struct Function {
    name: String,
    result: Option<Type>,
    parameters: Vec<(Direction, Type)>,
    /// Whether it takes the caller's `sum` as a last parameter, or has its own.
    shares_sum: bool,
    cost: usize,
    was_called: Rc<Cell<bool>>,
}

impl Function {
    pub fn was_called(&self) -> bool {
        self.was_called.get()
    }
}

impl Generator {
    /// Defines a function, and now and then a twin that is the same or differs in one constant.
    pub fn function(&mut self) {
        let result = match self.below(5) {
            0 => None,
            1 | 2 => Some(UINT),
            _ => Some(self.any_type(12)),
        };
        let directions = [
            Direction::In,
            Direction::In,
            Direction::In,
            Direction::Out,
            Direction::InOut,
            Direction::InOut,
        ];
        let parameters = (0..self.below(4))
            .map(|_| (self.pick(&directions), self.any_type(12)))
            .collect();
        let shares_sum = result != Some(UINT) && !self.one_in(4);
        let mut function = Function {
            name: self.fresh("f"),
            result,
            parameters,
            shares_sum,
            cost: 0,
            was_called: Rc::default(),
        };

        let (start, spent) = (self.text.len(), self.spent);
        self.define(&function);
        function.cost = self.spent - spent + 1;
        self.functions.push(function.clone());
        if self.one_in(3) {
            let name = self.fresh("f");
            let mut twin = self.text[start..].replacen(&function.name, &name, 1);
            if self.one_in(3) {
                twin = twin.replacen("sum * 31u", "sum * 33u", 1);
            }
            self.text += &twin;
            self.functions.push(Function {
                name,
                was_called: Rc::default(),
                ..function
            });
        }
    }

    fn define(&mut self, function: &Function) {
        let mut list = Vec::new();
        for (index, (direction, ty)) in function.parameters.iter().enumerate() {
            let qualifier = match direction {
                Direction::In => self.pick(&["", "", "const "]),
                Direction::Out => "out ",
                Direction::InOut => "inout ",
            };
            list.push(format!("{qualifier}{ty} p{index}"));
        }
        list.extend(function.shares_sum.then(|| "inout uint sum".into()));
        let result = function
            .result
            .as_ref()
            .map_or("void".into(), Type::to_string);
        self.braces(
            &format!("{result} {}({})", function.name, list.join(", ")),
            "",
            |this| {
                let budget = this.spent + FUNCTION_BUDGET;
                this.context = Context {
                    function: Some(function.clone()),
                    may_return: true,
                    budget,
                    ..Context::default()
                };
                if !function.shares_sum {
                    let start = if this.one_in(2) {
                        this.input()
                    } else {
                        this.literal(&UINT)
                    };
                    this.line(format!("uint sum = {start};"));
                }
                let first = this.variables.len();
                for (index, (direction, ty)) in function.parameters.iter().enumerate() {
                    if *direction == Direction::Out {
                        this.initialise(&format!("p{index}"), ty);
                    }
                    this.add_variable(&format!("p{index}"), ty, !list[index].starts_with("const"));
                }
                let count = this.between(1..=4);
                this.statements(count);
                this.observe_from(first);
                this.leave();
            },
        );
    }

    /// Returns from the current function.
    pub fn leave(&mut self) {
        let statement = match self
            .context
            .function
            .as_ref()
            .map(|function| function.result.clone())
        {
            None => format!("{} = sum; return;", result_slot(0)),
            Some(None) => "return;".into(),
            Some(Some(UINT)) => format!("return sum ^ {};", self.value(&UINT, 1)),
            Some(Some(ty)) => format!("return {};", self.value(&ty, 1)),
        };
        self.line(statement);
    }

    fn affordable_functions(&self) -> Vec<Function> {
        let fits = |function: &&Function| {
            self.spent + function.cost * (self.context.repeats + 1) <= self.context.budget
        };
        self.functions.iter().filter(fits).cloned().collect()
    }

    /// Fails if no variable in scope suits an `out` or `inout` parameter.
    fn call(&mut self, function: &Function) -> Option<String> {
        let mut arguments = Vec::new();
        for (direction, ty) in &function.parameters {
            arguments.push(match direction {
                Direction::In => self.value(ty, 0),
                Direction::Out | Direction::InOut => self.place(ty, true)?,
            });
        }
        arguments.extend(function.shares_sum.then(|| "sum".into()));
        self.spend(function.cost);
        function.was_called.set(true);
        Some(format!("{}({})", function.name, arguments.join(", ")))
    }

    pub fn call_returning(&mut self, ty: &Type) -> Option<String> {
        let mut functions = self.affordable_functions();
        functions.retain(|function| function.result.as_ref() == Some(ty));
        let function = (!functions.is_empty()).then(|| self.pick(&functions))?;
        self.call(&function)
    }

    pub fn any_call_statement(&mut self) {
        let functions = self.affordable_functions();
        if !functions.is_empty() {
            let function = self.pick(&functions);
            self.call_statement(&function);
        }
    }

    /// Declares the variables that the call needs, and keeps its result.
    pub fn call_statement(&mut self, function: &Function) {
        for (direction, ty) in &function.parameters {
            if *direction != Direction::In && self.place(ty, true).is_none() {
                self.declare(ty);
            }
        }
        let call = self.call(function).unwrap();
        match &function.result {
            Some(ty) if !self.one_in(6) => drop(self.define_variable(ty, &call)),
            _ => self.line(format!("{call};")),
        }
    }
}
