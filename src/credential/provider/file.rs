//! `file:PATH`: a plaintext file.

use std::io::ErrorKind;
use std::path::Path;

use super::{Description, MAX_SECRET_BYTES, Provider, Resolution, ResolveContext};
use crate::error::Error;
use crate::fs::read_text;
use crate::secret::Secret;

pub struct FileProvider<'a> {
    pub path: &'a Path,
}

impl Provider for FileProvider<'_> {
    fn describe_reference(&self) -> Description {
        Description { label: format!("file:{}", self.path.display()), has_side_effects: false }
    }

    fn resolve_secret(&self, _: &ResolveContext) -> Resolution<Secret> {
        let cause = match read_text(self.path, MAX_SECRET_BYTES) {
            Ok(text) => return Resolution::from_value(Secret::new(text)),
            Err(cause) => cause,
        };
        let error = Error::usage(format!("can't read {}: {cause}", self.path.display()));
        match cause.kind() {
            ErrorKind::InvalidData => Resolution::Invalid(error),
            _ => Resolution::Unavailable(error.help("save the secret in that file, then run `muse apply`")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_file_is_unavailable_and_a_directory_is_invalid() {
        let directory = tempfile::tempdir().unwrap();
        let context = ResolveContext { slot_name: "api", load_key: &|| Ok(None), run_command: None };
        let resolve_path = |path: &Path| FileProvider { path }.resolve_secret(&context);
        let path = directory.path().join("token");
        assert!(matches!(resolve_path(&path), Resolution::Unavailable(_)));
        assert!(matches!(resolve_path(directory.path()), Resolution::Invalid(_)));
        std::fs::write(&path, "abc\n").unwrap();
        assert!(matches!(resolve_path(&path), Resolution::Found { value, .. } if value.expose() == "abc\n"));
    }
}
