//! Writes the twin: the shrunk module's very words, with debug instructions between them.

use super::{DebugInfo, Line, Source};
use crate::hash::Set;
use crate::spirv::{BOUND_WORD, HEADER_WORDS, Id, Module, Numbering, Op};

/// An instruction has at most 65,535 words, of which an `OpSource` needs five for other things.
const MAX_TEXT_BYTES: usize = 4 * 65_530;

struct Writer<'a> {
    info: &'a DebugInfo,
    module: &'a Module,
    numbering: &'a Numbering,
    /// The shrunk module's words that are yet to be copied.
    rest: &'a [u32],
    twin: Vec<u32>,
}

impl DebugInfo {
    /// `shrunk` is `module` as it was written with `numbering`. The files' strings take the ids from its bound on.
    pub fn twin(&self, module: &Module, numbering: &Numbering, shrunk: &[u32]) -> Vec<u32> {
        let (header, rest) = shrunk.split_at(HEADER_WORDS);
        let (mut writer, sections) = (
            Writer {
                info: self,
                module,
                numbering,
                rest,
                twin: header.to_vec(),
            },
            &module.sections,
        );
        writer.twin[BOUND_WORD] = numbering.bound.saturating_add(self.files.len() as u32);
        writer.copy(&sections.preamble);
        // Strings and sources come before names. Stripping has left nothing that comes after those.
        let (strings, names) = sections.debug.split_at(
            sections
                .debug
                .partition_point(|&id| !module.op(id).has_target()),
        );
        writer.copy(strings);
        writer.files_and_sources(strings);
        writer.copy(names);
        writer.names(names);
        writer.copy(&sections.annotations);
        writer.copy(&sections.declarations);
        for function in &sections.functions {
            writer.copy(&function.prelude);
            writer.code(&function.body);
        }
        writer.copy(&sections.tail);
        writer.twin
    }
}

impl Writer<'_> {
    fn copy(&mut self, list: &[Id]) {
        let length: usize = list.iter().map(|&id| self.module.word_count(id)).sum();
        self.twin
            .extend(self.rest.split_off(..length).unwrap_or_default());
    }

    fn emit(&mut self, op: Op, operands: &[u32], text: Option<&[u8]>) {
        let start = self.twin.len();
        self.twin.push(0);
        self.twin.extend(operands);
        if let Some((words, last)) = text.map(<[u8]>::as_chunks::<4>) {
            self.twin
                .extend(words.iter().map(|&bytes| u32::from_le_bytes(bytes)));
            self.twin.push(
                last.iter()
                    .rfold(0, |word, &byte| word << 8 | u32::from(byte)),
            );
        }
        self.twin[start] = ((self.twin.len() - start) as u32) << 16 | u32::from(op.0);
    }

    fn file_number(&self, file: usize) -> u32 {
        self.numbering.bound.saturating_add(file as u32)
    }

    /// `kept` lists the strings and sources that the shrunk module has itself.
    fn files_and_sources(&mut self, kept: &[Id]) {
        for (file, name) in self.info.files.iter().enumerate() {
            self.emit(Op::String, &[self.file_number(file)], Some(name));
        }
        for &Source {
            language,
            version,
            file,
            ref text,
        } in &self.info.sources
        {
            let mut rest = &text[..];
            if let Some(file) = file {
                self.emit(
                    Op::Source,
                    &[language, version, self.file_number(file)],
                    next_piece(&mut rest),
                );
            } else {
                let is_kept = self
                    .module
                    .with_op(kept, Op::Source)
                    .any(|(_, it)| it.operands() == [language, version]);
                if is_kept && text.is_empty() {
                    continue;
                }
                // Text can only follow a file, so here all of it goes into continuations.
                self.emit(Op::Source, &[language, version], None);
            }
            while let Some(piece) = next_piece(&mut rest) {
                self.emit(Op::SourceContinued, &[], Some(piece));
            }
        }
    }

    /// `kept` lists the names that the shrunk module has itself.
    fn names(&mut self, kept: &[Id]) {
        let (module, info) = (self.module, self.info);
        let kept: Set<(Id, Option<u32>)> = kept
            .iter()
            .map(|&id| (module.get(id).target(), module.get(id).member()))
            .collect();
        for id in module.sections.all().filter(|&id| module.has_result(id)) {
            let number = self.numbering.numbers[id];
            if let Some(name) = info.names.get(&id).filter(|_| !kept.contains(&(id, None))) {
                self.emit(Op::Name, &[number], Some(name));
            }
            let members = info.member_names.get(&id).into_iter().flatten();
            for (member, name) in members.filter(|(member, _)| !kept.contains(&(id, Some(*member))))
            {
                self.emit(Op::MemberName, &[number, *member], Some(name));
            }
        }
    }

    fn code(&mut self, body: &[Id]) {
        let mut current = None;
        for (position, &id) in body.iter().enumerate() {
            let op = self.module.op(id);
            // Nothing may stand between a merge instruction and its branch, so the branch's line goes before both.
            let line = self.info.lines[if op.is_merge() {
                body[position + 1]
            } else {
                id
            }];
            let follows_merge = position > 0 && self.module.op(body[position - 1]).is_merge();
            if line != current
                && !follows_merge
                && !matches!(op, Op::Label | Op::FunctionParameter | Op::FunctionEnd)
            {
                match line {
                    Some(Line { file, line, column }) => {
                        self.emit(Op::Line, &[self.file_number(file), line, column], None)
                    }
                    None => self.emit(Op::NoLine, &[], None),
                }
                current = line;
            }
            current.take_if(|_| op.ends_block());
            self.copy(&[id]);
        }
    }
}

/// Takes as much text as one instruction holds, without cutting a character in two.
fn next_piece<'a>(text: &mut &'a [u8]) -> Option<&'a [u8]> {
    let starts_character = |&end: &usize| text.get(end).is_none_or(|byte| byte & 0xC0 != 0x80);
    let longest = text.len().min(MAX_TEXT_BYTES);
    let end = (longest.saturating_sub(3)..=longest)
        .rfind(starts_character)
        .filter(|&end| end > 0)
        .unwrap_or(longest);
    text.split_off(..end).filter(|piece| !piece.is_empty())
}
