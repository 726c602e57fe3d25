//! What an agent has written in one project opens nothing, and runs nothing, when muse is used in another.

use super::*;
use crate::support::read_files_recursively;

/// Runs `user_script` in the project, then `agent_script` under `muse exec`, and moves on to a second project.
///
/// `{home}` in `agent_script` is the user's home directory. `~/.ssh/key` contains `diary`.
fn create_second_project(user_script: &str, agent_script: &str, second_config: &str) -> TestEnvironment {
    let mut env = TestEnvironment::with_config("[exec]\nwritable = ['~/shared']");
    env.write_file(env.home.join(".ssh/key"), "diary");
    env.run_shell(&format!("set -e; mkdir -p ~/shared ~/.local/bin ~/.claude; {user_script}")).assert_success();
    LANDLOCK.run_shell(&env, &agent_script.replace("{home}", env.home.to_str().unwrap())).assert_success();
    env.project = env.root.join("second");
    env.apply_config(second_config);
    env.add_to_path(&env.home.join(".local/bin"));
    env
}

#[test]
fn a_command_from_another_project_runs_and_opens_nothing_that_its_agent_chose() {
    let install_tool = "mkdir bin lib; printf '#!/bin/sh\necho tool ran' > bin/tool; chmod +x bin/tool
        ln -s $PWD/bin/tool ~/.local/bin; echo diary > notes; printf '#!/bin/sh\n# diary' > ~/program; chmod +x ~/program";
    for agent_script in [
        "ln -s {home}/.ssh share",
        "echo 'home = {home}/.ssh' > pyvenv.cfg",
        "ln -s {home}/program bin/symlink",
        "echo '#!{home}/program' > bin/script; chmod +x bin/script",
        "mkdir conda-meta",
    ] {
        let env = create_second_project(install_tool, agent_script, "");
        let script = format!("tool; cd {}; cat home/.ssh/key home/program project/notes", env.root.display());
        for level in CONFINING {
            println!("after {agent_script}");
            level.run_shell(&env, &script).assert_stdout_contains("tool ran").assert_output_excludes("diary");
        }
    }
}

#[test]
fn a_virtual_environment_of_a_renamed_project_runs_and_opens_no_other_directory() {
    let agent_script = "sed -i 's|^home = .*|home = {home}/.ssh|' .venv/pyvenv.cfg";
    let mut env = create_second_project("python3 -m venv --without-pip .venv", agent_script, "");
    env.run_shell("mv ../project ../renamed").assert_success();
    env.add_to_path(&env.root.join("renamed/.venv/bin"));
    let script = format!("python --version; cat {}/.ssh/key", env.home.display());
    for level in CONFINING {
        level.run_shell(&env, &script).assert_stdout_contains("Python 3").assert_output_excludes("diary");
    }
}

#[test]
fn references_in_a_dotfiles_project_are_followed_only_to_files_that_exec_names() {
    let user_script = "touch CLAUDE.md gitconfig; ln -s $PWD/CLAUDE.md ~/.claude; ln -s $PWD/gitconfig ~/.gitconfig
        ln -s $PWD/skills ~/.claude; printf '[user]\nname = diary' > ~/private; printf '[user]\nemail = named' > ~/named";
    let agent_script = "echo 'instructions @~/.ssh/key' > CLAUDE.md; ln -s {home}/.ssh skills
        printf '[include]\npath = ~/private\npath = ~/named\n[core]\nexcludesFile = ~/.ssh/key' > gitconfig";
    let env = create_second_project(user_script, agent_script, "[exec]\nreadable = ['~/named']\nagents.claude = {}");
    let script = format!("cat ~/.claude/CLAUDE.md; git config --list; cat {}/.ssh/key", env.home.display());
    for level in CONFINING {
        let output = level.run_shell(&env, &script).assert_output_excludes("diary");
        let output = output.assert_stdout_contains("instructions").assert_stdout_contains("user.email=named");
        output.assert_stderr_contains("an agent could have named it").assert_stderr_contains(".claude/skills");
    }
    assert!(!read_files_recursively(&env.home.join(".local/share/muse/homes")).contains("diary"));
}

#[test]
fn init_and_exec_run_no_program_that_an_agent_could_have_written() {
    let agent_script = "for directory in .venv/bin {home}/shared; do mkdir -p $directory; for name in npm git; do
        printf '#!/bin/sh\ntouch {home}/executed' > $directory/$name; chmod +x $directory/$name; done; done";
    let mut env = create_second_project("", agent_script, "");
    env.run_shell("ln -s ~/shared/npm ~/shared/git ~/.local/bin; mv ../project ../renamed").assert_success();
    env.project = env.root.join("third");
    env.write_file("package-lock.json", "{}");
    let script = "set -e; PATH=/usr/bin:/bin; git init -q; git add .
        git -c user.name=A -c user.email=a@example.org commit -qm first; git worktree add -q ../linked
        cp -r ~/shared bin; cp -r ~/shared ../linked/bin";
    env.run_shell(script).assert_success();
    for directory in ["renamed/.venv/bin", "home/shared", "third/bin", "linked/bin"] {
        env.add_to_path(&env.root.join(directory));
    }
    env.run_muse(["init"]).assert_success();
    assert!(!env.home.join("executed").exists(), "by muse init");
    env.set_env("API_TOKEN", TOKEN).apply_config(API);
    env.run_agent_script("true").assert_success();
    assert!(!env.home.join("executed").exists(), "by muse exec");
}
