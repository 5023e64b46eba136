//! What reflection needs to find in a shrunk module.

use super::name_pattern::NamePattern;
use crate::options::Options;
use crate::spirv::{Id, IdSet, Module, Op, StorageClass};

/// Whether a global variable is something that the application or another stage provides or
/// receives.
pub fn is_interface(storage: StorageClass) -> bool {
    !matches!(
        storage,
        StorageClass::Private | StorageClass::Function | StorageClass::Workgroup
    )
}

/// Decides which names survive stripping.
pub struct KeptNames<'a> {
    options: &'a Options,
    patterns: Vec<NamePattern>,
    /// Interface variables with every type that they lead to, and specialization constants.
    interface: IdSet,
}

impl<'a> KeptNames<'a> {
    pub fn new(module: &Module, options: &'a Options) -> Self {
        let interface = if options.keep.interface_names {
            interface_with_types(module)
        } else {
            IdSet::default()
        };
        // What is not a well-formed pattern stands for itself.
        let patterns = options
            .keep_names_matching
            .iter()
            .map(|text| NamePattern::parse(text).unwrap_or_else(|| NamePattern::literal(text)))
            .collect();
        Self {
            options,
            patterns,
            interface,
        }
    }

    /// For an `OpName` or `OpMemberName`.
    #[inline]
    pub fn includes(&self, module: &Module, name: Id) -> bool {
        let inst = module.get(name);
        if self.interface.contains(inst.target()) {
            return true;
        }
        let substrings = &self.options.keep_names_containing;
        if substrings.is_empty() && self.patterns.is_empty() {
            return false;
        }

        let text_operand = if inst.op == Op::Name { 1 } else { 2 };
        let bytes = inst.text(text_operand);
        let text = String::from_utf8_lossy(&bytes);
        substrings.iter().any(|substring| text.contains(substring))
            || self.patterns.iter().any(|pattern| pattern.matches(&text))
    }
}

fn interface_with_types(module: &Module) -> IdSet {
    let mut interface = IdSet::default();
    let mut pending: Vec<Id> = module
        .sections
        .all()
        .filter(|&id| is_reflected(module, id))
        .collect();
    while let Some(id) = pending.pop() {
        if interface.insert(id) {
            let uses = module.get(id).uses();
            pending.extend(uses.filter(|&used| module.op(used).is_type()));
        }
    }
    interface
}

/// Whether `id` is an interface variable or a specialization constant.
fn is_reflected(module: &Module, id: Id) -> bool {
    match module.op(id) {
        Op::Variable | Op::UntypedVariableKHR => is_interface(module.get(id).storage_class()),
        Op::SpecConstant
        | Op::SpecConstantTrue
        | Op::SpecConstantFalse
        | Op::SpecConstantComposite => true,
        _ => false,
    }
}
