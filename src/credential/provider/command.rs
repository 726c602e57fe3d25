//! `cmd:PROGRAM ARGUMENTS` and `op://VAULT/ITEM/FIELD`: what a program prints.

use std::fmt::{self, Display};
use std::str::FromStr;

use super::env::is_variable_name;
use super::{Description, Provider, Resolution, ResolveContext};
use crate::error::Error;
use crate::secret::Secret;

const SHELL_OPERATORS: [&str; 10] = ["|", "||", "&", "&&", ";", "<", ">", ">>", "2>&1", "2>/dev/null"];

/// A program and its arguments, with a shell's quoting and none of its expansions.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct CommandLine {
    text: String,
    /// Not empty.
    words: Vec<String>,
}

impl CommandLine {
    pub fn get_words(&self) -> &[String] {
        &self.words
    }
}

impl FromStr for CommandLine {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace()) {
            return Err("a command can't contain a control character");
        }
        let words = shlex::split(text).ok_or("the command has an unclosed quote, or ends with a backslash")?;
        let program = words.first().filter(|program| !program.is_empty());
        let program = program.ok_or("write a program and its arguments, as in `cmd:gh auth token`")?;
        if program.split_once('=').is_some_and(|(name, _)| is_variable_name(name)) {
            return Err("no shell runs the command; to set a variable, write `env NAME=value PROGRAM`");
        }
        if words.iter().any(|word| SHELL_OPERATORS.contains(&word.as_str())) {
            return Err("no shell runs the command; for a pipe or a redirection, write `sh -c '…'`");
        }
        Ok(Self { text: text.to_owned(), words })
    }
}

impl Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

pub struct CommandProvider {
    pub label: String,
}

impl Provider for CommandProvider {
    fn describe_reference(&self) -> Description {
        Description { label: self.label.clone(), has_side_effects: true }
    }

    fn resolve_secret(&self, context: &ResolveContext) -> Resolution<Secret> {
        match context.run_command.map(|run_command| run_command()) {
            Some(Ok(output)) => Resolution::from_value(output),
            Some(Err(failure)) => Resolution::Failed(
                Error::failed(format!("{} {failure}", self.label))
                    .help("unlock or log in to the secret manager, or correct the command, then run `muse apply`"),
            ),
            None => Resolution::Unavailable(Error::usage(format!("only `muse apply` runs {}", self.label))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_words_and_nothing_is_expanded() {
        let line: CommandLine = r#"sops decrypt --extract '["a b"]' $HOME/*.yaml"#.parse().unwrap();
        assert_eq!(line.get_words(), ["sops", "decrypt", "--extract", r#"["a b"]"#, "$HOME/*.yaml"]);
    }

    #[test]
    fn shell_syntax_and_empty_commands_are_rejected() {
        for text in [" ", "''", "pass show x | head", "A=b gh auth token", "echo 'x", "echo \u{1b}[2K"] {
            assert!(text.parse::<CommandLine>().is_err(), "{text:?}");
        }
        assert!("sh -c 'pass show x | head -n 1'".parse::<CommandLine>().is_ok());
    }
}
