//! The checked-in completions and man pages. `just generate` writes them again.

use std::collections::BTreeMap;

use clap::CommandFactory;

use super::*;
use crate::support::TestEnvironment;

fn contents(folder: &Path) -> BTreeMap<PathBuf, String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.file_name().unwrap().into(), read_text(&path))).collect()
}

fn assert_current(folder: &str, fresh: &Path) {
    let (folder, fresh) = (get_repository_root().join(folder), contents(fresh));
    if std::env::var_os("MUSE_REGENERATE").is_some() {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        fresh.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    }
    assert!(contents(&folder) == fresh, "{} is out of date: run `just generate`", folder.display());
}

#[test]
fn the_completions_are_current_and_bash_can_use_them() {
    let env = TestEnvironment::new();
    for (shell, file) in [("bash", "muse.bash"), ("zsh", "_muse"), ("fish", "muse.fish")] {
        env.write_file(Path::new("fresh").join(file), env.run_muse(["completions", shell]).assert_success().stdout);
    }
    assert_current("completions", &env.project.join("fresh"));
    let complete =
        ". fresh/muse.bash; COMP_WORDS=(muse appl); COMP_CWORD=1; _muse muse appl muse; echo ${COMPREPLY[*]}";
    assert_eq!(env.build_command("bash").args(["-c", complete]).output().unwrap().stdout, b"apply\n");
}

#[test]
fn the_man_pages_are_current() {
    let fresh = tempfile::tempdir().unwrap();
    clap_mangen::generate_to(muse::cli::Cli::command(), &fresh).unwrap();
    assert_current("docs/man", fresh.path());
}
