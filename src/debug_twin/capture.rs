//! Collects names, sources and lines, from the core instructions and from the debug-info sets alike.

use super::{DebugInfo, Line, Source};
use crate::hash::Map;
use crate::spirv::{Id, Inst, Module, Op};

// The numbers of the extended instructions, which the debug-info sets share.

const DEBUG_SOURCE: u32 = 35;
const DEBUG_SOURCE_CONTINUED: u32 = 102;
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

struct Reader<'a> {
    module: &'a Module,
    info: DebugInfo,
    /// For each `OpString` that names a file, its index in `DebugInfo::files`.
    files: Map<Id, usize>,
    /// The line in effect.
    line: Option<Line>,
}

impl DebugInfo {
    /// For a module as it was read.
    pub fn capture(module: &Module) -> Self {
        let mut reader = Reader {
            module,
            info: Self::default(),
            files: Map::default(),
            line: None,
        };
        module.ids().for_each(|id| reader.visit(id));
        reader.info
    }
}

impl Reader<'_> {
    fn file(&mut self, string: Id) -> usize {
        *self.files.entry(string).or_insert_with(|| {
            self.info.files.push(self.module.get(string).text(0));
            self.info.files.len() - 1
        })
    }

    fn continue_source(&mut self, text: Vec<u8>) {
        self.info
            .sources
            .last_mut()
            .into_iter()
            .for_each(|source| source.text.extend(&text));
    }

    fn visit(&mut self, id: Id) {
        let inst = self.module.get(id);
        let first_id = || inst.ids_from(0).next();
        match (inst.op, inst.operands()) {
            (Op::Name, _) => {
                _ = self
                    .info
                    .names
                    .entry(inst.target())
                    .or_insert_with(|| inst.text(1))
            }
            (Op::MemberName, &[_, member, ..]) => self
                .info
                .member_names
                .entry(inst.target())
                .or_default()
                .push((member, inst.text(2))),
            (Op::Source, &[language, version, ..]) => {
                let file = first_id().map(|string| self.file(string));
                self.info.sources.push(Source {
                    language,
                    version,
                    file,
                    text: inst.text(3),
                });
            }
            (Op::SourceContinued, _) => self.continue_source(inst.text(0)),
            (Op::Line, &[_, line, column]) => {
                self.line = first_id().map(|string| Line {
                    file: self.file(string),
                    line,
                    column,
                })
            }
            (Op::NoLine, _) => self.line = None,
            _ if self.module.set_of(inst).is_some_and(|set| set.debug_info) => {
                self.visit_extended(inst)
            }
            (op, _) => {
                self.info.lines[id] = self.line;
                // By the specification a line lasts to the end of its block. A declaration's does not describe code.
                self.line.take_if(|_| {
                    op.ends_block() || (op.is_variable() && self.module.is_global_variable(id))
                });
            }
        }
    }

    fn visit_extended(&mut self, inst: Inst<'_>) {
        let module = self.module;
        let number = |constant: Id| module.get(constant).value() as u32;
        match (
            inst.instruction_number(),
            &Vec::from_iter(inst.ids_from(2))[..],
        ) {
            (DEBUG_SOURCE, &[file, ref text @ ..]) => {
                let (file, text) = (
                    Some(self.file(file)),
                    text.iter()
                        .flat_map(|&text| module.get(text).text(0))
                        .collect(),
                );
                // These sets give no version, and SPIRV-Cross refuses a known language without one.
                self.info.sources.push(Source {
                    file,
                    text,
                    ..Source::default()
                });
            }
            (DEBUG_SOURCE_CONTINUED, &[text]) => self.continue_source(module.get(text).text(0)),
            (DEBUG_LINE, &[source, line, _, column, _]) => {
                let file = self.file(module.get(source).first_argument());
                self.line = Some(Line {
                    file,
                    line: number(line),
                    column: number(column),
                });
            }
            (DEBUG_NO_LINE, _) => self.line = None,
            _ => {}
        }
    }
}
