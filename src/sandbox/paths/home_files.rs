//! The files in the agent's home that lead login shells and Chromium to the session's files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

use rustix::fs::OFlags;

use super::layout::Layout;
use crate::sandbox::info::SandboxInfo;
use crate::sandbox::untrusted_file::{SymlinkPolicy, open_regular_file};

/// The subdirectory of the session's files with the certificates that Chromium trusts.
pub const NSS_DIRECTORY: &str = "nssdb";

const PROFILE_LINE: &str = "[ -z \"${MUSE_PROFILE-}\" ] || . \"$MUSE_PROFILE\"\n";
const NSS_MODULE_PREFIX: &str = "library=libsoftokn3.so\nname=muse ";
const MAX_FILE_BYTES: u64 = 1 << 20;
/// A running agent can hold the lock for ever.
const MAX_LOCK_ATTEMPTS: usize = 50;
const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(2);

/// Runs confined, because the agent may have left anything in its home. A file that can't be edited stays as it is.
pub fn update_home_files(layout: &Layout, info: &SandboxInfo) {
    // bash reads only the first of its three files that exists, so muse creates only the last.
    for (name, is_created) in
        [(".bash_profile", false), (".bash_login", false), (".profile", true), (".zprofile", true)]
    {
        let prepend_line = |text: &str| (!text.contains(PROFILE_LINE)).then(|| format!("{PROFILE_LINE}{text}"));
        let _ = edit_file(&layout.agent_home.join(name), is_created, prepend_line);
    }
    let database = info.files_directory.join(NSS_DIRECTORY);
    if database.exists() {
        let directory = layout.agent_home.join(".pki/nssdb");
        let _ = fs::create_dir_all(&directory)
            .and_then(|()| edit_file(&directory.join("pkcs11.txt"), true, |text| add_nss_module(text, &database)));
    }
}

/// Concurrent sessions share the home, so each adds a module of its own. Those of ended sessions are removed.
fn add_nss_module(modules: &str, database: &Path) -> Option<String> {
    let is_retained = |module: &&str| match module.strip_prefix(NSS_MODULE_PREFIX) {
        Some(rest) => rest.lines().next().map(Path::new).is_some_and(|it| it != database && it.exists()),
        None => !module.is_empty(),
    };
    let others = modules.split("\n\n").map(str::trim).filter(is_retained).map(|module| format!("{module}\n\n"));
    let own = format!(
        "{NSS_MODULE_PREFIX}{0}\nparameters=configdir='sql:{0}' flags=readOnly,noKeyDB\n\n",
        database.display()
    );
    Some(others.chain([own]).collect::<String>()).filter(|updated| updated != modules)
}

/// Follows no symlink, since one may lead to a file of the user's that `[exec] writable` opens.
fn edit_file(path: &Path, is_created: bool, edit_text: impl Fn(&str) -> Option<String>) -> io::Result<()> {
    let open_file = || open_regular_file(path, OFlags::RDWR, SymlinkPolicy::RejectAll);
    let (file, metadata) = match open_file() {
        Err(error) if is_created && error.kind() == io::ErrorKind::NotFound => {
            let _ = File::create_new(path);
            open_file()?
        }
        result => result?,
    };
    if metadata.len() > MAX_FILE_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    for _ in (0..MAX_LOCK_ATTEMPTS).take_while(|_| file.try_lock().is_err()) {
        std::thread::sleep(LOCK_RETRY_INTERVAL);
    }
    let mut text = String::new();
    (&file).take(MAX_FILE_BYTES).read_to_string(&mut text)?;
    let Some(edited) = edit_text(&text) else { return Ok(()) };
    file.write_all_at(edited.as_bytes(), 0)?;
    file.set_len(edited.len() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_keeps_the_modules_of_nss_and_of_running_sessions() {
        let (running, ended) = (tempfile::tempdir().unwrap(), Path::new("/nonexistent/ended"));
        let modules = add_nss_module("library=\nname=internal\n", ended).unwrap();
        let modules = add_nss_module(&modules, running.path()).unwrap();
        let modules = add_nss_module(&modules, Path::new("/own")).unwrap();
        let names: Vec<_> = modules.lines().filter_map(|line| line.strip_prefix("name=")).collect();
        assert_eq!(names, ["internal", &format!("muse {}", running.path().display()), "muse /own"]);
        assert_eq!(add_nss_module(&modules, Path::new("/own")), None);
    }
}
