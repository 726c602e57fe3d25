//! Takes credentials out of the user's files: the stored ones exactly, and others by their shape or their name.

use std::ops::Range;

use serde_json::Value;

use super::document::Table;
use crate::config::{find_suspected_secrets, is_secret_name, secret_held_by};
use crate::sandbox::secret_detector::{SecretDetector, is_named_like_secret};

const MIN_SECRET_BYTES: usize = 8;
const MIN_DIGITLESS_TOKEN_BYTES: usize = 24;
/// Values of permission tables, whose keys are patterns such as `gh auth token`.
const PERMISSION_VALUES: [&str; 3] = ["allow", "ask", "deny"];

/// Replaces each credential with asterisks. In a file that `is_data`, an assigned value need not be quoted.
pub fn mask_credentials(contents: &[u8], is_data: bool, detector: &SecretDetector) -> Vec<u8> {
    let mut masked = contents.to_vec();
    detector.scrubber.scrub(&mut masked);
    for chunk in contents.utf8_chunks() {
        for line in chunk.valid().lines().filter(|line| may_hold_credential(line)) {
            let offset = line.as_ptr().addr() - contents.as_ptr().addr();
            let shaped = secret_held_by(line).into_iter().flat_map(|_| find_suspected_secrets(line));
            for range in shaped.chain(find_assigned_secrets(line, is_data)) {
                masked[offset..][range].fill(b'*');
            }
        }
    }
    masked
}

/// Rules out most prose in one pass: a credential is in a long word, or in a shorter one with a digit or an `@`.
fn may_hold_credential(line: &str) -> bool {
    line.as_bytes().split(u8::is_ascii_whitespace).any(|word| {
        word.len() >= MIN_DIGITLESS_TOKEN_BYTES
            || (word.len() >= MIN_SECRET_BYTES && word.iter().any(|byte| matches!(byte, b'0'..=b'9' | b'@')))
    })
}

/// Masking can't remove these: a private key, or a stored secret in UTF-16.
pub fn has_unmaskable_credential(masked: &[u8], detector: &SecretDetector) -> bool {
    let is_key_end = |index| masked[index..].splitn(2, |byte| *byte == b'\n').take(1).any(contains_key_marker);
    memchr::memmem::find_iter(masked, b"-----END ").any(is_key_end) || detector.bytes_contain_secret(masked)
}

fn contains_key_marker(line: &[u8]) -> bool {
    memchr::memmem::find(line, b"PRIVATE KEY").is_some()
}

/// The values in `API_TOKEN=value`, `"password": "value"`, `--api-key value` and `Bearer value`.
fn find_assigned_secrets(line: &str, is_data: bool) -> impl Iterator<Item = Range<usize>> {
    let is_delimiter = |character: char| character.is_whitespace() || "\"'`=:,;&?()[]\\".contains(character);
    let words = line.split(is_delimiter).filter(|word| !word.is_empty());
    words.clone().zip(words.skip(1)).filter_map(move |(name, value)| {
        let start = value.as_ptr().addr() - line.as_ptr().addr();
        let is_literal = value.len() >= MIN_SECRET_BYTES
            && value.starts_with(|character: char| character.is_ascii_alphanumeric())
            && value.contains(|character: char| character.is_ascii_digit())
            && !line[start + value.len()..].starts_with(['(', '[']);
        // In source code, an unquoted word after a lowercase name is an identifier.
        let is_assigned =
            || is_data || name.starts_with("--") || is_uppercase(name) || line[..start].ends_with(['"', '\'']);
        let is_secret = is_literal && (name == "Bearer" || (is_credential_name(name) && is_assigned()));
        is_secret.then_some(start..start + value.len())
    })
}

fn is_uppercase(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

fn is_credential_name(name: &str) -> bool {
    is_secret_name(name)
        || (is_uppercase(name) && is_named_like_secret(name))
        || ["authorization", "cookie"].iter().any(|header| name.eq_ignore_ascii_case(header))
}

/// Whether `value` names an environment variable, in the syntax of any agent.
fn is_variable_reference(value: &str) -> bool {
    let value = value.strip_prefix("Bearer ").unwrap_or(value);
    let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || matches!(byte, b'0'..=b'9' | b'_'));
    let name = ["${", "{env:", "$"].iter().find_map(|prefix| value.strip_prefix(prefix));
    name.map_or(value.contains('_') && is_name(value), |name| is_name(name.trim_end_matches('}')))
}

/// Removes or masks the credentials in a settings file.
pub struct SettingsFilter<'a> {
    pub detector: &'a SecretDetector<'a>,
    /// The dotted keys that had one.
    pub changed_keys: Vec<String>,
}

impl SettingsFilter<'_> {
    /// `prefix` is the dotted key of `table`, with a final dot.
    pub fn filter_table(&mut self, table: &mut Table, prefix: &str) {
        table.retain(|key, value| {
            let dotted_key = format!("{prefix}{key}");
            let is_literal = |text: &str| !text.is_empty() && !is_variable_reference(text);
            let is_credential = value
                .as_str()
                .is_some_and(|text| is_credential_name(key) && is_literal(text) && !PERMISSION_VALUES.contains(&text));
            if is_credential || self.detector.contains_stored_secret(key.as_bytes()) {
                self.changed_keys.push(self.detector.scrubber.scrub_text(dotted_key));
                return false;
            }
            self.filter_value(value, &dotted_key, false);
            true
        });
    }

    fn filter_value(&mut self, value: &mut Value, dotted_key: &str, follows_secret_flag: bool) {
        match value {
            Value::Object(table) => self.filter_table(table, &format!("{dotted_key}.")),
            Value::Array(items) => {
                let mut follows_secret_flag = false;
                for item in items {
                    self.filter_value(item, dotted_key, follows_secret_flag);
                    follows_secret_flag =
                        item.as_str().is_some_and(|flag| flag.starts_with("--") && is_secret_name(flag));
                }
            }
            Value::String(text) => {
                let mut masked = mask_credentials(text.as_bytes(), true, self.detector);
                if (follows_secret_flag && !is_variable_reference(text))
                    || has_unmaskable_credential(&masked, self.detector)
                {
                    masked.fill(b'*');
                }
                if masked != text.as_bytes() {
                    *text = String::from_utf8_lossy(&masked).into_owned();
                    self.changed_keys.push(dotted_key.to_owned());
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secret::Scrubber;

    fn mask_script(text: &str) -> String {
        let detector = SecretDetector { scrubber: &Scrubber::new([]), secrets: Vec::new() };
        String::from_utf8(mask_credentials(text.as_bytes(), false, &detector)).unwrap()
    }

    #[test]
    fn assigned_and_token_shaped_values_are_masked() {
        for (text, expected) in [
            ("é\r\nAPI_TOKEN=hunter2222 run", "é\r\nAPI_TOKEN=********** run"),
            ("password = 'hunter2222'", "password = '**********'"),
            ("curl -H 'Authorization: Bearer hunter2222'", "curl -H 'Authorization: Bearer **********'"),
            ("use ghp_0123456789 here", "use ************** here"),
            ("ghp_abcdefghijklmnopqrstuvwxyz", "******************************"),
            ("psql postgres://me:pw@db/app", "psql postgres://*****@db/app"),
        ] {
            assert_eq!(mask_script(text), expected);
        }
    }

    #[test]
    fn code_and_prose_about_credentials_are_unchanged() {
        for text in ["token = oauth2_token", "TOKEN = base64decode(x)", "API_KEY=$SERVICE_KEY_1", "the token expires"] {
            assert_eq!(mask_script(text), text);
        }
    }
}
