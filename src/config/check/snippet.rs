//! Shows a finding in its line, with whatever might be a secret masked.

use std::ops::Range;

use miette::{
    LabeledSpan, MietteDiagnostic, MietteError, MietteSpanContents, Report, SourceCode, SourceSpan, SpanContents,
};

use super::finding::Finding;
use super::secrets;
use crate::config::ConfigFile;
use crate::text::{acts_on_terminal, clip, visible};

/// How much of a long line is shown on each side of the mistake, in bytes.
const REACH: usize = 100;
/// How far a secret is followed beyond what is shown.
const MARGIN: usize = 4096;
const MAX_MESSAGE_CHARS: usize = 500;

pub fn report(file: &ConfigFile, finding: &Finding, hidden: &[Range<usize>]) -> Report {
    let text = &file.text;
    let at = text.floor_char_boundary(finding.span.start);
    let line = line_around(text, at);
    let near = |reach: usize| {
        text.ceil_char_boundary(at.saturating_sub(reach).max(line.start))
            ..text.floor_char_boundary((at + reach).min(line.end))
    };
    let (shown, searched) = (near(REACH), near(MARGIN));
    let within = |part: Range<usize>| searched.start + part.start..searched.start + part.end;
    let mut masks: Vec<_> = secrets::suspects(&text[searched.clone()]).map(within).collect();
    masks.extend(hidden.iter().filter(|part| part.start < shown.end && shown.start < part.end).cloned());
    // A comment can't be the mistake, and may hold an old key.
    masks.extend(text[searched.clone()].find('#').map(|comment| within(comment..searched.len())));

    let render = |part: Range<usize>| masked(text, part.start..part.end.max(part.start), &masks);
    let end = text.floor_char_boundary(finding.span.end.clamp(at, shown.end.max(at)));
    let (before, marked) = (render(shown.start..at), render(at..end));
    let label = LabeledSpan::new_primary_with_span(None, (before.len(), marked.len()));
    let source = Line {
        file: visible(&file.path.file_name().unwrap_or_default().to_string_lossy()).into_owned(),
        number: text[..at].matches('\n').count(),
        column: text[line.start..at].chars().count(),
        text: format!("{before}{marked}{}\n", render(end..shown.end)),
    };
    let mut diagnostic = MietteDiagnostic::new(safe(&finding.message)).with_label(label);
    diagnostic.help = finding.help.as_deref().map(safe);
    Report::new(diagnostic).with_source_code(source)
}

/// The line that holds the byte `at`, without its ending.
pub fn line_around(text: &str, at: usize) -> Range<usize> {
    let at = text.floor_char_boundary(at);
    let start = text[..at].rfind('\n').map_or(0, |before| before + 1);
    let line = text[start..].split('\n').next().unwrap_or_default();
    start..start + line.trim_end_matches('\r').len()
}

/// The `key =` with which a line starts, unless that could be a padded base64 secret.
pub fn key_of(line: &str) -> Option<&str> {
    let (key, value) = line.split_once('=')?;
    let is_key = key.trim().chars().all(|c| c.is_ascii_lowercase() || "_-.".contains(c))
        || key.trim().chars().all(|c| c.is_ascii_uppercase() || c == '_');
    (is_key && (key.ends_with(' ') || !value.trim_start_matches('=').trim().is_empty())).then(|| &line[..=key.len()])
}

/// A message may quote a key or a value.
fn safe(message: &str) -> String {
    let message = clip(message, MAX_MESSAGE_CHARS);
    masked(&message, 0..message.len(), &secrets::suspects(&message).collect::<Vec<_>>())
}

/// One character for each, so that columns stay true. Quotes and brackets stay, since they may be the mistake.
fn masked(text: &str, part: Range<usize>, masks: &[Range<usize>]) -> String {
    let shown = text[part.clone()].char_indices().map(|(offset, c)| match c {
        '\t' | ' ' => ' ',
        '"' | '\'' | '“' | '”' | '[' | ']' | '{' | '}' | '#' => c,
        _ if masks.iter().any(|mask| mask.contains(&(part.start + offset))) => '*',
        _ if acts_on_terminal(c) => char::REPLACEMENT_CHARACTER,
        _ => c,
    });
    shown.collect()
}

/// One line is all that miette gets, so it can't show a neighbour.
struct Line {
    file: String,
    number: usize,
    column: usize,
    text: String,
}

impl SourceCode for Line {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let Self { file, number, column, text } = self;
        Ok(Box::new(MietteSpanContents::new_named(
            file.clone(),
            text.as_bytes(),
            (0, text.len()).into(),
            *number,
            *column,
            1,
        )))
    }
}
