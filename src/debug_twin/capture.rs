//! Collects names, sources and lines, from the core instructions and from the debug-info sets
//! alike.

use super::{DebugInfo, Line, MemberName, Source};
use crate::hash::Map;
use crate::spirv::{Id, Inst, Module, Op};
use crate::workarounds::spirv_cross;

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
    /// Collects the debug info of a module that has not been edited since it was read.
    pub fn capture(module: &Module) -> Self {
        let mut reader = Reader {
            module,
            info: Self::default(),
            files: Map::default(),
            line: None,
        };
        for id in module.ids() {
            reader.visit(id);
        }
        reader.info
    }
}

impl Reader<'_> {
    fn visit(&mut self, id: Id) {
        let inst = self.module.get(id);
        match (inst.op, inst.operands()) {
            (Op::Name, _) => {
                let entry = self.info.names.entry(inst.target());
                entry.or_insert_with(|| inst.text(1));
            }
            (Op::MemberName, &[_, member, ..]) => {
                let names = self.info.member_names.entry(inst.target()).or_default();
                names.push(MemberName {
                    member,
                    name: inst.text(2),
                });
            }
            (Op::Source, &[language, version, ..]) => {
                let file = self.file_named_in(inst);
                self.info.sources.push(Source {
                    language,
                    version,
                    file,
                    text: inst.text(3),
                });
            }
            (Op::SourceContinued, _) => self.continue_source(&inst.text(0)),
            (Op::Line, &[_, line, column]) => {
                let file = self.file_named_in(inst);
                self.line = file.map(|file| Line { file, line, column });
            }
            (Op::NoLine, _) => self.line = None,
            _ if self.module.set_of(inst).is_some_and(|set| set.debug_info) => {
                self.visit_extended(inst);
            }
            _ => self.record_line(id),
        }
    }

    fn visit_extended(&mut self, inst: Inst<'_>) {
        let module = self.module;
        let arguments: Vec<Id> = inst.ids_from(2).collect();
        match (inst.instruction_number(), arguments.as_slice()) {
            (DEBUG_SOURCE, &[file, ref strings @ ..]) => {
                let file = self.file_index(file);
                let text = strings
                    .iter()
                    .flat_map(|&string| module.get(string).text(0))
                    .collect();
                self.info.sources.push(Source {
                    // The debug-info sets give no version.
                    language: spirv_cross::LANGUAGE_WITHOUT_VERSION,
                    version: 0,
                    file: Some(file),
                    text,
                });
            }
            (DEBUG_SOURCE_CONTINUED, &[text]) => self.continue_source(&module.get(text).text(0)),
            (DEBUG_LINE, &[source, line, _last_line, column, _last_column]) => {
                self.line = Some(Line {
                    file: self.file_index(module.get(source).first_argument()),
                    line: module.get(line).value() as u32,
                    column: module.get(column).value() as u32,
                });
            }
            (DEBUG_NO_LINE, _) => self.line = None,
            _ => {}
        }
    }

    /// Gives an ordinary instruction the line in effect.
    fn record_line(&mut self, id: Id) {
        self.info.lines[id] = self.line;
        // By the specification a line lasts to the end of its block. A global variable's line ends
        // sooner, as it does not describe the code that follows.
        if self.module.op(id).ends_block() || self.module.is_global_variable(id) {
            self.line = None;
        }
    }

    fn continue_source(&mut self, text: &[u8]) {
        if let Some(source) = self.info.sources.last_mut() {
            source.text.extend(text);
        }
    }

    /// The file of an `OpSource` or `OpLine`, which is its only id.
    fn file_named_in(&mut self, inst: Inst<'_>) -> Option<usize> {
        let string = inst.ids_from(0).next()?;
        Some(self.file_index(string))
    }

    /// The index in `DebugInfo::files` of the file that an `OpString` names. A new one is added.
    fn file_index(&mut self, string: Id) -> usize {
        *self.files.entry(string).or_insert_with(|| {
            self.info.files.push(self.module.get(string).text(0));
            self.info.files.len() - 1
        })
    }
}
