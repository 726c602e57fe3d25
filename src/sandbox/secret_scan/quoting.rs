//! Shell quoting of the paths in suggested commands.

use std::borrow::Cow;
use std::path::Path;

use crate::text::visible;

/// `path` as one argument of a shell command that a message suggests.
pub fn quote_path(path: &Path) -> String {
    let text = path.to_string_lossy();
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "/._-+@".contains(c));
    visible(&if is_plain { text } else { Cow::from(format!("'{}'", text.replace('\'', r"'\''"))) }).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_with_shell_syntax_are_quoted() {
        assert_eq!(quote_path("a/.env".as_ref()), "a/.env");
        assert_eq!(quote_path("it's here".as_ref()), r"'it'\''s here'");
    }
}
