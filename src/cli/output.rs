//! Data goes to stdout and everything else to stderr, always as text that a terminal won't obey.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;

use super::style::{DANGER, HINT, Highlighter, Palette};
use crate::error::{Error, Exit, Result};
use crate::text::{escape_json, visible, visible_lines};

static IS_QUIET: AtomicBool = AtomicBool::new(false);

pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints items as JSON lines, or as a table whose rows `cells` makes. An empty table prints nothing.
    pub fn list<T: Serialize, const N: usize>(
        &self,
        items: impl IntoIterator<Item = T>,
        headings: [&str; N],
        cells: impl Fn(&T) -> [String; N],
    ) -> Result<()> {
        if self.json {
            return self.json_lines(items.into_iter().map(Ok));
        }
        self.table(headings, items.into_iter().map(|item| cells(&item)))
    }

    /// Streams items as JSON lines.
    pub fn json_lines<T: Serialize>(&self, items: impl IntoIterator<Item = Result<T>>) -> Result<()> {
        let on_terminal = io::stdout().is_terminal();
        let mut stdout = BufWriter::with_capacity(64 * 1024, io::stdout().lock());
        for item in items {
            let line = serde_json::to_string(&item?).map_err(|cause| stdout_error(cause.into()))?;
            writeln!(stdout, "{}", if on_terminal { escape_json(&line) } else { line }).map_err(stdout_error)?;
        }
        stdout.flush().map_err(stdout_error)
    }

    pub fn json_line(&self, item: &impl Serialize) -> Result<()> {
        self.json_lines([Ok(item)])
    }

    pub fn table<const N: usize>(
        &self,
        headings: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Result<()> {
        let shown = rows.into_iter().map(|row| row.map(|cell| visible(&cell).into_owned()));
        let rows: Vec<_> = std::iter::once(headings.map(str::to_uppercase)).chain(shown).collect();
        if rows.len() == 1 {
            return Ok(());
        }
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: [usize; N] = std::array::from_fn(width);
        let (mut text, palette) = (String::new(), Palette::for_stdout());
        for row in &rows {
            for ((cell, width), heading) in row.iter().zip(widths).zip(headings) {
                let painted = (heading == "verdict").then(|| palette.paint_verdict(cell));
                text.extend([painted.as_ref().unwrap_or(cell), " ".repeat(width + 2 - cell.chars().count()).as_str()]);
            }
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
        self.bytes(text.as_bytes())
    }

    /// Prints text and a line break.
    pub fn line(&self, text: impl Display) -> Result<()> {
        self.bytes(format!("{}\n", visible_lines(&text.to_string())).as_bytes())
    }

    /// Like [`Output::line`], in colour where stdout has that.
    pub fn print_styled_line(&self, text: impl Display, highlighter: Highlighter) -> Result<()> {
        self.print_escaped_line(&highlight_lines(text, Palette::for_stdout(), highlighter))
    }

    /// The caller has passed all but its own colour sequences through [`visible`].
    pub fn print_escaped_line(&self, text: &str) -> Result<()> {
        self.bytes(format!("{text}\n").as_bytes())
    }

    /// Prints somebody else's data: byte for byte into a pipe or a file, and as visible text on a terminal.
    pub fn data(&self, data: &[u8]) -> Result<()> {
        let mut stream = self.stream();
        stream.write(data)?;
        stream.finish()
    }

    /// [`Output::data`] in pieces.
    pub fn stream(&self) -> Stream<'_> {
        let decoder = io::stdout().is_terminal().then(|| encoding_rs::UTF_8.new_decoder());
        Stream { out: self, decoder, line_is_open: false }
    }

    fn bytes(&self, bytes: &[u8]) -> Result<()> {
        // Past the line buffer, which would search a download for line breaks and split each write at one.
        let mut rest = bytes;
        while !rest.is_empty() {
            match rustix::io::write(io::stdout(), rest) {
                Ok(written) => rest = &rest[written..],
                Err(rustix::io::Errno::INTR) => {}
                Err(cause) => return Err(stdout_error(cause.into())),
            }
        }
        Ok(())
    }
}

pub struct Stream<'a> {
    out: &'a Output,
    /// For a terminal. It keeps a character that is cut between two pieces.
    decoder: Option<encoding_rs::Decoder>,
    line_is_open: bool,
}

impl Stream<'_> {
    pub fn write(&mut self, piece: &[u8]) -> Result<()> {
        let Some(decoder) = &mut self.decoder else { return self.out.bytes(piece) };
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(piece.len()).unwrap_or_default());
        let _ = decoder.decode_to_string(piece, &mut text, false);
        self.line_is_open = text.chars().last().map_or(self.line_is_open, |last| last != '\n');
        self.out.bytes(visible_lines(&text.replace("\r\n", "\n")).as_bytes())
    }

    /// Leaves a terminal's prompt on a line of its own.
    pub fn finish(self) -> Result<()> {
        self.out.bytes(if self.line_is_open { b"\n" } else { b"" })
    }
}

/// Tells the user something, on stderr.
pub fn note(text: impl Display) {
    write_stderr(&visible_lines(&text.to_string()));
}

/// Like [`note`], for progress, success and hints, which `--quiet` leaves out.
pub fn print_status(text: impl Display) {
    if !is_quiet() {
        note(text);
    }
}

/// Like [`note`], in colour where stderr has that.
pub fn print_styled_note(text: impl Display, highlighter: Highlighter) {
    write_stderr(&highlight_lines(text, Palette::for_stderr(), highlighter));
}

/// The caller has passed all but its own colour sequences through [`visible`].
pub fn write_stderr(line: &str) {
    // There is nowhere left to report a closed stderr.
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn set_quiet(is_quiet: bool) {
    IS_QUIET.store(is_quiet, Ordering::Relaxed);
}

pub fn is_quiet() -> bool {
    IS_QUIET.load(Ordering::Relaxed)
}

fn highlight_lines(text: impl Display, palette: Palette, highlighter: Highlighter) -> String {
    let lines: Vec<_> = visible_lines(&text.to_string()).split('\n').map(|line| highlighter(palette, line)).collect();
    lines.join("\n")
}

pub fn report(error: &Error) {
    for report in &error.reports {
        let _ = writeln!(io::stderr(), "{report:?}");
    }
    let print_labelled = |style, label, text: &str| {
        write_stderr(&format!("{} {}", Palette::for_stderr().paint_text(style, label), visible_lines(text)));
    };
    if !error.message.is_empty() {
        print_labelled(DANGER, "error:", &error.message);
    }
    if let Some(help) = &error.help {
        print_labelled(HINT, " help:", &help.replace('\n', "\n       "));
    }
}

/// A reader that has had enough, as `head` has, is no failure.
pub fn stdout_error(cause: io::Error) -> Error {
    match cause.kind() {
        ErrorKind::BrokenPipe => Error::silent(Exit::DONE),
        _ => Error::failed(format!("can't write to standard output: {cause}")),
    }
}
