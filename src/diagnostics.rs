//! `MUSE_LOG`: the diagnostic log on stderr.
//!
//! Events name hosts, paths, verdicts and causes, scrubbed. None has a header value, a query or a body.

use std::io::{self, Write};

use tracing_subscriber::filter::{LevelFilter, Targets, filter_fn};
use tracing_subscriber::layer::SubscriberExt;

use crate::error::{Error, Result};
use crate::text::visible;

/// Starts the log if `MUSE_LOG` is set. Without a subscriber each event costs one comparison.
pub fn initialize_logging() -> Result<()> {
    let Some(value) = std::env::var_os("MUSE_LOG").filter(|value| !value.is_empty()) else { return Ok(()) };
    let subscriber = tracing_subscriber::registry()
        .with(parse_filter(&value.to_string_lossy())?)
        // The events of dependencies hold HTTP/2 frames and MCP messages, so no filter enables them.
        .with(filter_fn(|metadata| is_own_target(metadata.target())))
        .with(tracing_subscriber::fmt::layer().with_writer(|| EscapedStderr).log_internal_errors(false));
    tracing::subscriber::set_global_default(subscriber).map_err(|cause| Error::failed(cause.to_string()))
}

/// `text` is a comma-separated list of `LEVEL`, `MODULE` and `MODULE=LEVEL`.
fn parse_filter(text: &str) -> Result<Targets> {
    // `Targets` takes a misspelled level for the name of a module.
    let is_known = |directive: &str| {
        directive.contains('=') || is_own_target(directive) || directive.parse::<LevelFilter>().is_ok()
    };
    text.parse().ok().filter(|_| text.split(',').all(is_known)).ok_or_else(|| {
        Error::usage(format!("MUSE_LOG has the invalid filter `{}`", visible(text)))
            .help("set it to off, error, warn, info, debug or trace, or to a list such as `warn,muse::sentinel=info`")
    })
}

fn is_own_target(target: &str) -> bool {
    target.split("::").next() == Some("muse")
}

/// Gets one whole event in each call of `write`, and writes it as one line without control characters.
struct EscapedStderr;

impl Write for EscapedStderr {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(escape_event(event).as_bytes()).map(|()| event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn escape_event(event: &[u8]) -> String {
    format!("{}\n", visible(String::from_utf8_lossy(event).trim_end()))
}

#[cfg(test)]
mod tests {
    use tracing::Level;

    use super::*;

    #[test]
    fn a_module_overrides_the_default_level() {
        let filter = parse_filter("warn,muse::sentinel=debug").unwrap();
        assert!(filter.would_enable("muse::sentinel::recorder", &Level::DEBUG));
        assert!(filter.would_enable("muse::boundary", &Level::WARN));
        assert!(!filter.would_enable("muse::boundary", &Level::INFO));
    }

    #[test]
    fn a_misspelled_level_is_an_error() {
        assert!(parse_filter("verbose").is_err() && parse_filter("muse=verbose").is_err());
    }

    #[test]
    fn an_event_is_one_line_without_control_characters() {
        let line = escape_event(b"a\x1b[2J\nb\n");
        assert_eq!(line.find(char::is_control), Some(line.len() - 1));
    }
}
