//! What reflection needs to find in a shrunk module.

use super::name_pattern::NamePattern;
use crate::options::Options;
use crate::spirv::{Id, IdSet, Module, Op, StorageClass};

/// Whether a global variable is something that the application or another stage provides or receives.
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
        let mut interface = IdSet::default();
        if options.keep.interface_names {
            let is_root = |&id: &Id| match module.op(id) {
                Op::Variable | Op::UntypedVariableKHR => {
                    is_interface(module.get(id).storage_class())
                }
                op => matches!(
                    op,
                    Op::SpecConstant
                        | Op::SpecConstantTrue
                        | Op::SpecConstantFalse
                        | Op::SpecConstantComposite
                ),
            };
            let mut pending: Vec<Id> = module.sections.all().filter(is_root).collect();
            while let Some(id) = pending.pop() {
                if interface.insert(id) {
                    pending.extend(
                        module
                            .get(id)
                            .uses()
                            .filter(|&used| module.op(used).is_type()),
                    );
                }
            }
        }
        // What is not a well-formed pattern stands for itself.
        let pattern =
            |text: &String| NamePattern::parse(text).unwrap_or_else(|| NamePattern::literal(text));
        Self {
            options,
            patterns: options.keep_names_matching.iter().map(pattern).collect(),
            interface,
        }
    }

    /// For an `OpName` or `OpMemberName`.
    #[inline]
    pub fn includes(&self, module: &Module, name: Id) -> bool {
        let (inst, parts) = (module.get(name), &self.options.keep_names_containing);
        let is_listed = || {
            let text = inst.text(if inst.op == Op::Name { 1 } else { 2 });
            let text = String::from_utf8_lossy(&text);
            parts.iter().any(|part| text.contains(part))
                || self.patterns.iter().any(|pattern| pattern.matches(&text))
        };
        self.interface.contains(inst.target())
            || (!(parts.is_empty() && self.patterns.is_empty()) && is_listed())
    }
}
