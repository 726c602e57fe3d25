//! Git LFS's own hooks and filter. They run only git-lfs, and without them a push would omit its large files.

use std::path::Path;

const HOOKS: [&str; 4] = ["pre-push", "post-checkout", "post-commit", "post-merge"];
const MESSAGE_COMMANDS: [&str; 2] = [r#"printf >&2 "\n%s\n\n" ""#, r#"echo >&2 ""#];
const SETTINGS: [(&str, &str); 4] = [
    ("filter.lfs.clean", "git-lfs clean -- %f"),
    ("filter.lfs.process", "git-lfs filter-process"),
    ("filter.lfs.required", "true"),
    ("filter.lfs.smudge", "git-lfs smudge -- %f"),
];

pub fn is_lfs_setting(key: &str, value: &[u8]) -> bool {
    SETTINGS.iter().any(|setting| (setting.0, setting.1.as_bytes()) == (key, value))
}

/// `relative_path` starts at the git directory. Only the hook's error message differs between versions.
pub fn is_lfs_hook(relative_path: &Path, contents: &[u8]) -> bool {
    let parse_message = || {
        let name = HOOKS.iter().find(|name| relative_path == Path::new("hooks").join(name))?;
        let script =
            str::from_utf8(contents).ok()?.strip_prefix("#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { ")?;
        let command = script.strip_suffix(&format!("\"; exit 2; }}\ngit lfs {name} \"$@\"\n"))?;
        MESSAGE_COMMANDS.iter().find_map(|start| command.strip_prefix(start))
    };
    parse_message().is_some_and(|message| !message.replace("\\n", "").contains(['"', '$', '`', '\\']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_with_a_command_in_its_message_is_not_git_lfs_own() {
        for (message, expected) in [("\\nnot found\\n", true), ("$(id)", false), ("`id`", false), ("\"; id; \"", false)]
        {
            let start = "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { echo >&2";
            let hook = format!("{start} \"{message}\"; exit 2; }}\ngit lfs pre-push \"$@\"\n");
            assert_eq!(is_lfs_hook(Path::new("hooks/pre-push"), hook.as_bytes()), expected, "{message}");
        }
    }
}
