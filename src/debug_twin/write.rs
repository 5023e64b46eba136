//! Writes the twin: the shrunk module's very words, with debug instructions between them.

use super::{DebugInfo, Line, MemberName, Source};
use crate::hash::Set;
use crate::spirv::encoding::first_word;
use crate::spirv::{BOUND_WORD, HEADER_WORDS, Id, Module, Numbering, Op};

/// An instruction has at most 65,535 words, of which an `OpSource` needs five for other things.
const MAX_TEXT_BYTES: usize = 4 * 65_530;
/// A UTF-8 character has at most this many bytes after its first.
const MAX_CONTINUATION_BYTES: usize = 3;

struct Writer<'a> {
    info: &'a DebugInfo,
    module: &'a Module,
    numbering: &'a Numbering,
    /// The shrunk module's words that are yet to be copied.
    rest: &'a [u32],
    twin: Vec<u32>,
}

impl DebugInfo {
    /// `shrunk` is `module` as it was written with `numbering`. The files' strings take the ids
    /// from its bound on.
    pub fn twin(&self, module: &Module, numbering: &Numbering, shrunk: &[u32]) -> Vec<u32> {
        let (header, rest) = shrunk.split_at(HEADER_WORDS);
        let mut writer = Writer {
            info: self,
            module,
            numbering,
            rest,
            twin: header.to_vec(),
        };
        writer.twin[BOUND_WORD] = writer.file_number(self.files.len());

        let sections = &module.sections;
        writer.copy(&sections.preamble);
        writer.write_debug_section(&sections.debug);
        writer.copy(&sections.annotations);
        writer.copy(&sections.declarations);
        for function in &sections.functions {
            writer.copy(&function.prelude);
            writer.copy_with_lines(&function.body);
        }
        writer.copy(&sections.tail);
        writer.twin
    }
}

impl Writer<'_> {
    /// Copies the shrunk module's next words, which are those of the instructions in `list`.
    fn copy(&mut self, list: &[Id]) {
        let length: usize = list.iter().map(|&id| self.module.word_count(id)).sum();
        let words = self.rest.split_off(..length).unwrap_or_default();
        self.twin.extend(words);
    }

    /// Adds an instruction whose last operand is `text`, if there is any.
    fn emit(&mut self, op: Op, operands: &[u32], text: Option<&[u8]>) {
        let start = self.twin.len();
        self.twin.push(0);
        self.twin.extend(operands);
        if let Some(text) = text {
            push_string(&mut self.twin, text);
        }
        self.twin[start] = first_word(op, self.twin.len() - start);
    }

    /// The result number of a file's `OpString`.
    fn file_number(&self, file: usize) -> u32 {
        self.numbering.bound.saturating_add(file as u32)
    }

    /// `kept` is the shrunk module's own debug section.
    fn write_debug_section(&mut self, kept: &[Id]) {
        // Strings and sources come before names. Stripping has left nothing that comes after those.
        let first_name = kept.partition_point(|&id| !self.module.op(id).has_target());
        let (kept_sources, kept_names) = kept.split_at(first_name);

        self.copy(kept_sources);
        for (file, name) in self.info.files.iter().enumerate() {
            self.emit(Op::String, &[self.file_number(file)], Some(name));
        }
        for source in &self.info.sources {
            if !self.is_kept(source, kept_sources) {
                self.emit_source(source);
            }
        }

        self.copy(kept_names);
        self.emit_names(kept_names);
    }

    /// Whether one of the instructions in `kept` already says all that `source` does.
    fn is_kept(&self, source: &Source, kept: &[Id]) -> bool {
        if source.file.is_some() || !source.text.is_empty() {
            return false;
        }
        self.module
            .with_op(kept, Op::Source)
            .any(|(_, inst)| inst.operands() == [source.language, source.version])
    }

    fn emit_source(&mut self, source: &Source) {
        let mut text = &source.text[..];
        if let Some(file) = source.file {
            let operands = [source.language, source.version, self.file_number(file)];
            self.emit(Op::Source, &operands, take_piece(&mut text));
        } else {
            // Text can only follow a file, so here all of it goes into continuations.
            self.emit(Op::Source, &[source.language, source.version], None);
        }
        while let Some(piece) = take_piece(&mut text) {
            self.emit(Op::SourceContinued, &[], Some(piece));
        }
    }

    /// `kept` lists the names that the shrunk module has itself.
    fn emit_names(&mut self, kept: &[Id]) {
        let module = self.module;
        let already_named: Set<(Id, Option<u32>)> = kept
            .iter()
            .map(|&id| module.get(id))
            .map(|name| (name.target(), name.member()))
            .collect();

        for id in module.sections.all().filter(|&id| module.has_result(id)) {
            let number = self.numbering.numbers[id];
            if let Some(name) = self.info.names.get(&id)
                && !already_named.contains(&(id, None))
            {
                self.emit(Op::Name, &[number], Some(name));
            }

            let Some(member_names) = self.info.member_names.get(&id) else {
                continue;
            };
            for MemberName { member, name } in member_names {
                if !already_named.contains(&(id, Some(*member))) {
                    self.emit(Op::MemberName, &[number, *member], Some(name));
                }
            }
        }
    }

    fn copy_with_lines(&mut self, body: &[Id]) {
        let mut line_in_effect = None;
        let mut follows_merge = false;
        for (position, &id) in body.iter().enumerate() {
            let op = self.module.op(id);
            // Nothing may stand between a merge instruction and its branch, so the branch's line
            // goes before both.
            let line = if op.is_merge() {
                self.info.lines[body[position + 1]]
            } else {
                self.info.lines[id]
            };
            if line != line_in_effect && !follows_merge && takes_line(op) {
                self.emit_line(line);
                line_in_effect = line;
            }
            self.copy(&[id]);

            follows_merge = op.is_merge();
            if op.ends_block() {
                line_in_effect = None;
            }
        }
    }

    fn emit_line(&mut self, line: Option<Line>) {
        match line {
            Some(Line { file, line, column }) => {
                self.emit(Op::Line, &[self.file_number(file), line, column], None);
            }
            None => self.emit(Op::NoLine, &[], None),
        }
    }
}

fn takes_line(op: Op) -> bool {
    !matches!(op, Op::Label | Op::FunctionParameter | Op::FunctionEnd)
}

/// Packs a string into words. The last word has at least one zero byte, which ends the string.
fn push_string(words: &mut Vec<u32>, text: &[u8]) {
    let (whole_words, remainder) = text.as_chunks();
    words.extend(whole_words.iter().copied().map(u32::from_le_bytes));

    let mut last_word = [0; 4];
    last_word[..remainder.len()].copy_from_slice(remainder);
    words.push(u32::from_le_bytes(last_word));
}

/// Takes as much text as one instruction holds, without cutting a character in two.
fn take_piece<'a>(text: &mut &'a [u8]) -> Option<&'a [u8]> {
    if text.is_empty() {
        return None;
    }
    if text.len() <= MAX_TEXT_BYTES {
        return Some(std::mem::take(text));
    }
    // Text that is not UTF-8 may have no character that starts nearby.
    let end = (MAX_TEXT_BYTES - MAX_CONTINUATION_BYTES..=MAX_TEXT_BYTES)
        .rfind(|&end| !is_continuation_byte(text[end]))
        .unwrap_or(MAX_TEXT_BYTES);
    text.split_off(..end)
}

fn is_continuation_byte(byte: u8) -> bool {
    byte & 0b1100_0000 == 0b1000_0000
}
