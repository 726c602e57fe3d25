//! Copies the files that settings and instructions point to.

use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use super::copier::{Copier, is_script_or_markdown};
use crate::error::Result;
use crate::sandbox::paths::layout::Access;

/// In the agent's home, for files that lie outside the user's.
const OUTSIDE_DIRECTORY: &str = ".muse/files";
const HOME_PREFIXES: [&str; 3] = ["~/", "$HOME/", "${HOME}/"];

/// The file that contains a reference.
#[derive(Clone, Copy)]
pub struct Referrer<'a> {
    pub source: &'a Path,
    /// Relative to the agent's home.
    pub destination: &'a Path,
}

/// Whether the references in `source` are the user's. In a writable file the agent could name any file of the user's.
pub fn may_follow_references(copier: &Copier, source: &Path) -> bool {
    copier.canonicalize_path(source).is_some_and(|real| copier.builder.layout.get_access(&real) != Some(Access::Write))
}

/// Copies a file or a directory, and for a Markdown file each `@path` that it imports.
pub fn copy_with_imports(copier: &mut Copier, referrer: Referrer) -> Result<()> {
    let Referrer { source, destination } = referrer;
    if copier.files.contains_key(destination) {
        return Ok(());
    }
    copier.copy_path(source, destination)?;
    let has_imports = destination.extension().is_some_and(|extension| extension == "md");
    let file = copier.files.get(destination).filter(|_| has_imports && may_follow_references(copier, source));
    let Some(text) = file.and_then(|file| String::from_utf8(file.contents.clone()).ok()) else { return Ok(()) };
    let mut rewritten = String::new();
    for word in text.split_inclusive(char::is_whitespace) {
        let reference = word.trim_start_matches('\u{feff}').strip_prefix('@').unwrap_or_default();
        let reference = reference.trim_end().trim_end_matches(['.', ',', ';', ':', ')']);
        rewritten += &word.replacen(reference, &copy_reference(copier, referrer, reference, Path::is_file)?, 1);
    }
    copier.files.entry(destination.to_owned()).and_modify(|file| file.contents = rewritten.into_bytes());
    Ok(())
}

/// Copies the scripts that `command` names, and returns the command for the sandbox.
///
/// Any other file argument may be a key, as in `ssh -i FILE`. A relative path is the project's.
pub fn copy_scripts(copier: &mut Copier, referrer: Referrer, command: &str) -> Result<String> {
    let is_script = |path: &Path| is_executable(path) || (path.is_file() && is_script_or_markdown(path));
    let is_delimiter = |character: char| character.is_whitespace() || "\"';|&()<>=".contains(character);
    let command = command.replace("\"$HOME\"/", "$HOME/");
    let mut rewritten = String::new();
    for piece in command.split_inclusive(is_delimiter) {
        let word = piece.trim_end_matches(is_delimiter);
        let is_rooted = word.starts_with('/') || HOME_PREFIXES.iter().any(|prefix| word.starts_with(prefix));
        rewritten += &if is_rooted { copy_reference(copier, referrer, word, is_script)? } else { word.to_owned() };
        rewritten += &piece[word.len()..];
    }
    Ok(rewritten)
}

/// Copies what `reference` names if `is_accepted` holds for it, and returns the reference for the sandbox.
pub fn copy_reference(
    copier: &mut Copier,
    referrer: Referrer,
    reference: &str,
    is_accepted: fn(&Path) -> bool,
) -> Result<String> {
    let located = locate_reference(copier, referrer, reference).and_then(|(source, destination)| {
        let real = copier.resolve_source(&source).filter(|real| is_accepted(real))?;
        Some((source, real, destination))
    });
    let Some((source, real, destination)) = located else { return Ok(reference.to_owned()) };
    let (layout, is_absolute) = (&mut copier.builder.layout, reference.starts_with('/'));
    let is_linked = destination.ancestors().any(|path| matches!(layout.home_symlinks.get(path), Some(Some(_))));
    let is_copied = copier.files.contains_key(&destination);
    let access = layout.get_access(&real).filter(|_| !is_copied);
    // A program such as /usr/bin/python3 needs the files around it.
    if is_linked || (is_absolute && access.is_some() && layout.get_access(&source).is_some()) {
        return Ok(reference.to_owned());
    }
    let copy = layout.agent_home.join(&destination);
    let is_moved = is_absolute || destination.starts_with(OUTSIDE_DIRECTORY);
    if access == Some(Access::Write) || (access.is_some() && source != real && is_executable(&real)) {
        layout.home_symlinks.insert(destination, Some(real));
    } else {
        copy_with_imports(copier, Referrer { source: &source, destination: &destination })?;
    }
    Ok(if is_moved { copy.to_string_lossy().into_owned() } else { reference.to_owned() })
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.mode() & 0o100 != 0)
}

/// The path outside the sandbox, and the path relative to the agent's home.
fn locate_reference(copier: &Copier, referrer: Referrer, reference: &str) -> Option<(PathBuf, PathBuf)> {
    let home = copier.builder.real_home.as_deref().filter(|_| !reference.is_empty())?;
    let (source, destination) = match HOME_PREFIXES.iter().find_map(|prefix| reference.strip_prefix(prefix)) {
        Some(relative) => (home.join(relative), normalize_relative_path(relative.as_ref())),
        None if reference.starts_with('/') => {
            (reference.into(), Path::new(reference).strip_prefix(home).ok().and_then(normalize_relative_path))
        }
        None => {
            // Where the referrer is a symlink, the file may be beside its target.
            let beside_target = || Some(copier.resolve_source(referrer.source)?.with_file_name(reference));
            let source = Some(referrer.source.with_file_name(reference)).filter(|path| path.exists());
            (source.or_else(beside_target)?, normalize_relative_path(&referrer.destination.with_file_name(reference)))
        }
    };
    let outside = || Some(Path::new(OUTSIDE_DIRECTORY).join(copier.resolve_source(&source)?.strip_prefix("/").ok()?));
    let destination = destination.or_else(outside)?;
    Some((source, destination))
}

/// Resolves `.` and `..`. `None` if `path` is absolute or leaves its base.
fn normalize_relative_path(path: &Path) -> Option<PathBuf> {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => normalized.push(name),
            Component::ParentDir if normalized.pop() => {}
            Component::CurDir => {}
            _ => return None,
        }
    }
    Some(normalized)
}
