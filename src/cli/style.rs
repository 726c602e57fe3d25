//! Colour. It is added to text that has been escaped, so only muse's own sequences reach the terminal.

use std::io;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

const RED: Style = AnsiColor::Red.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
pub const DANGER: Style = RED.bold();
pub const HINT: Style = AnsiColor::Cyan.on_default();
pub const EMPHASIS: Style = Style::new().bold();

/// Whether one stream gets colour: on a terminal or with `CLICOLOR_FORCE`, and never with `NO_COLOR`.
#[derive(Clone, Copy)]
pub struct Palette {
    has_colour: bool,
}

/// Styles one line of escaped text.
pub type Highlighter = fn(Palette, &str) -> String;

impl Palette {
    pub fn for_stdout() -> Self {
        Self { has_colour: AutoStream::choice(&io::stdout()) != ColorChoice::Never }
    }

    pub fn for_stderr() -> Self {
        Self { has_colour: AutoStream::choice(&io::stderr()) != ColorChoice::Never }
    }

    pub fn paint_text(self, style: Style, text: &str) -> String {
        if self.has_colour && !style.is_plain() { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    /// `text` may be padded. Any other word than a verdict stays plain.
    pub fn paint_verdict(self, text: &str) -> String {
        let style = match text.trim() {
            "allow" => GREEN,
            "ask" => YELLOW,
            "deny" => RED,
            _ => Style::new(),
        };
        self.paint_text(style, text)
    }

    /// For a line of `muse plan`: `!` or a space, a space, and the change.
    pub fn paint_plan_line(self, line: &str) -> String {
        let style = match line.as_bytes() {
            [b'!', ..] => YELLOW.bold(),
            [b' ', b' ', b'+', ..] => GREEN,
            [b' ', b' ', b'-', ..] => RED,
            [b' ', b' ', b'~', ..] => HINT,
            _ => Style::new(),
        };
        self.paint_text(style, line)
    }
}
