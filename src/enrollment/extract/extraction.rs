//! Removes stored credentials from a project file.

use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use super::rewrite::Rewrite;
use crate::audit;
use crate::credential::provider::Reference;
use crate::error::{Error, Result};
use crate::fs::PinnedFile;
use crate::sandbox::secret_scan::quote_path;
use crate::vault::{AppliedState, Project};

const MAX_FILE_BYTES: u64 = 16 << 20;

pub struct Extraction {
    pub quoted_path: String,
    /// `None` if the file contains no stored credential.
    pub rewrite: Option<Rewrite>,
    file: PinnedFile,
    original: Vec<u8>,
}

impl Extraction {
    /// Reads the file at `given_path`, and changes nothing.
    pub fn prepare(applied: &AppliedState, given_path: &Path) -> Result<Self> {
        // The argument is not echoed, since it may be the secret itself.
        let path = given_path.canonicalize().map_err(|cause| {
            Error::usage(format!("can't find the file: {cause}")).help("give the path of a file, such as .env")
        })?;
        let name = quote_path(&path);
        let add_context = |error: Error| Error { message: format!("can't extract from {name}: {error}"), ..error };
        let describe_read_error = |cause: io::Error| add_context(Error::usage(cause.to_string()));
        let file = PinnedFile::at(&path).map_err(describe_read_error)?;
        let original = read_contents(&file).map_err(describe_read_error)?;
        let file_names = [given_path, &path].map(get_file_name);
        let source = Some(Reference::File(path.clone()));
        let is_source = applied.bindings.values().any(|binding| binding.source == source);
        let planned = match Rewrite::plan(&original, &file_names, applied) {
            // `muse apply` rejects a source that exists without a credential in it.
            Err(_) | Ok(Some(Rewrite { contents: Some(_), .. })) if is_source => Err(Error::usage(
                "it is a `file:` source that contains more than the credential; nothing was changed",
            )
            .help("move it out of the project; `muse apply` keeps the stored credential while its source is missing")),
            planned => planned,
        };
        Ok(Self { rewrite: planned.map_err(add_context)?, quoted_path: name, file, original })
    }

    /// Returns the number of hard links that the file had.
    pub fn commit_rewrite(&self, rewrite: &Rewrite, project: &Project, applied: &AppliedState) -> Result<u64> {
        let Self { quoted_path: name, file, original, .. } = self;
        // The vault comes first: if the file can't be written, running the command again completes the job.
        project.update(|current| {
            if !project.load_state()?.list_secrets().eq(applied.list_secrets()) {
                return Err(Error::failed("the stored credentials changed; nothing was extracted").help("run it again"));
            }
            current.extracted_variables.extend(rewrite.variables.clone());
            Ok(())
        })?;
        let link_count = replace_contents(file, original, rewrite.contents.as_deref()).map_err(|cause| {
            Error::failed(format!("{name} was left unchanged: {cause}")).help("fix that and run it again")
        })?;
        audit::record_command_event(
            project,
            applied,
            "extract",
            "",
            &format!("stored credentials were removed from {name}"),
        )?;
        Ok(link_count)
    }
}

fn get_file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn read_contents(file: &PinnedFile) -> io::Result<Vec<u8>> {
    let mut contents = Vec::new();
    if file.open()?.take(MAX_FILE_BYTES + 1).read_to_end(&mut contents)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("it is over 16 MiB; move it out of the project, or edit it yourself"));
    }
    Ok(contents)
}

/// Replaces the file atomically, or deletes it if `contents` is `None`. Returns the number of hard links that it had.
fn replace_contents(file: &PinnedFile, original: &[u8], contents: Option<&[u8]>) -> io::Result<u64> {
    let metadata = file.open()?.metadata()?;
    if read_contents(file)? != original {
        return Err(io::Error::other("another program changed it meanwhile"));
    }
    match contents {
        None => file.remove()?,
        Some(contents) => file.replace(|mut draft| {
            draft.write_all(contents)?;
            // Fails unless this is root or the owner, and then the new owner is the user.
            let _ = fchown(draft, Some(metadata.uid()), Some(metadata.gid()));
            draft.set_permissions(metadata.permissions())
        })?,
    }
    Ok(metadata.nlink())
}
