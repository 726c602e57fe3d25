//! Commands, settings and the files that they name, where a dotfile manager or an installer has put them.

use super::*;
use crate::support::fixtures::sandbox::toolchains::run_outside;

fn create_home_with_commands() -> TestEnvironment {
    let mut env = TestEnvironment::with_config(API);
    env.add_to_path(&env.home.join(".local/bin"));
    run_outside(&env, "mkdir -p ~/.local/bin");
    env
}

#[test]
fn a_symlinked_command_runs_with_its_libraries_and_its_interpreter() {
    let env = create_home_with_commands();
    let print_file = |path: &str| format!("#!/bin/sh\ncat \"$(dirname \"$(realpath \"$0\")\")/{path}\"\n");
    env.write_executable(env.home.join("dotfiles/script"), "#!/bin/sh\necho script\n");
    env.write_executable(env.home.join("apps/tool-1.0/bin/tool"), print_file("../lib/data"));
    env.write_file(env.home.join("apps/tool-1.0/lib/data"), "library\n");
    env.write_executable(env.home.join("global/node_modules/cli/index"), print_file("../dependency/data"));
    env.write_file(env.home.join("global/node_modules/dependency/data"), "dependency\n");
    let shebang = format!("#!{}/venv/bin/python\nimport greeting\n", env.home.display());
    env.write_executable(env.home.join(".local/bin/entry-point"), shebang);
    run_outside(
        &env,
        "cd ~/.local/bin; ln -s tool-1.0 ~/apps/current; python3 -m venv --without-pip ~/venv
         ln -s ../../dotfiles/script ~/apps/current/bin/tool .; ln -s ~/global/node_modules/cli/index cli
         cd ~/venv/lib/*/site-packages; echo 'print(\"module\")' > greeting.py
         cd; echo diary | tee dotfiles/notes apps/tool-1.0/.env global/.env venv/.env",
    );
    for level in CONFINING {
        let output = level.run_shell(&env, "script; tool; cli; entry-point").assert_success();
        assert_eq!(output.stdout, "script\nlibrary\ndependency\nmodule\n");
        let script = format!("cd {}; cat dotfiles/notes apps/tool-1.0/.env global/.env venv/.env", env.home.display());
        level.run_shell(&env, &script).assert_exit_code(1).assert_output_excludes("diary");
    }
}

#[test]
fn a_symlink_on_the_path_opens_only_a_program_without_a_secret() {
    let env = create_home_with_commands();
    env.write_executable(env.home.join("private/executable-text"), "diary");
    env.write_file(env.home.join("private/unexecutable-script"), "#!diary");
    env.write_executable(env.home.join("private/deploy"), format!("#!/bin/sh\n# diary {TOKEN}"));
    run_outside(&env, "ln -s ~/private/* ~/private ~/.local/bin");
    for level in CONFINING {
        let output = level.run_shell(&env, &format!("cd {}/.local/bin; cat * private/*", env.home.display()));
        output.assert_output_excludes("diary").assert_stderr_contains("deploy is closed");
    }
}

#[test]
fn a_script_that_the_agent_can_write_opens_no_interpreter() {
    let mut env = TestEnvironment::new();
    let program = env.write_executable(env.home.join("private/program"), "#!/bin/sh\n# diary");
    env.write_executable(env.home.join("scripts/planted"), format!("#!{}", program.display()));
    run_outside(&env, "ln -s scripts ~/bin");
    env.add_to_path(&env.home.join("bin")).apply_config("[exec]\nwritable = ['~/scripts/planted']");
    for level in CONFINING {
        level.run_shell(&env, &format!("cat {}", program.display())).assert_exit_code(1);
    }
}

#[test]
fn a_configured_path_keeps_its_symlinked_name() {
    let env = TestEnvironment::new();
    for file in ["dotfiles/vimrc", "dotfiles/config/nvim/init.lua", "dotfiles/netrc", "dotfiles/bashrc"] {
        env.write_file(env.home.join(file), format!("{file}\n"));
    }
    run_outside(&env, "cd; for name in vimrc config netrc bashrc; do ln -s dotfiles/$name .$name; done");
    env.apply_config("[exec]\nreadable = ['~/.vimrc', '~/.config/nvim', '~/.netrc']");
    for level in CONFINING {
        let script = "cat ~/.vimrc ~/.config/nvim/init.lua ~/.netrc; touch ~/.config/own; test ! -e ~/.bashrc";
        let output = level.run_shell(&env, script).assert_success();
        assert_eq!(output.stdout, "dotfiles/vimrc\ndotfiles/config/nvim/init.lua\ndotfiles/netrc\n");
    }
}

#[test]
fn git_reads_its_global_settings_and_the_files_that_they_name() {
    let env = TestEnvironment::with_config(API);
    let settings = "[user]\nname = Default\nemail = me@example.org\n[commit]\ntemplate = ~/.message\n\
        [core]\nexcludesFile = ~/dotfiles/ignore\nhooksPath = ~/.hooks\nattributesFile = ~/with-secret\n\
        [includeIf \"gitdir:project/\"]\npath = work\n[include]\npath = ../project/agents-settings\n";
    env.write_file(env.home.join("dotfiles/gitconfig"), settings);
    env.write_file(env.home.join("work"), "[user]\nname = Work\n");
    env.write_file("agents-settings", "[diff]\norderFile = ~/private\n");
    for (file, text) in [("dotfiles/ignore", "*.log"), ("dotfiles/message", "subject"), ("private", "diary")] {
        env.write_file(env.home.join(file), text);
    }
    env.write_file(env.home.join("with-secret"), TOKEN);
    env.write_executable(env.home.join("dotfiles/hook"), "#!/bin/sh\necho hook ran\n");
    run_outside(
        &env,
        "git init -q; cd; mkdir .hooks; ln -s ../dotfiles/hook .hooks/pre-commit
         ln -s dotfiles/gitconfig .gitconfig; ln -s dotfiles/message .message",
    );
    for level in CONFINING {
        let script = "git config --global user.email; git check-ignore a.log
            GIT_EDITOR='sed -i 1s/$/-edited/' git commit -q --allow-empty; git log -1 --format='%an %s'
            git config --global user.email agent@example.org; git config user.email";
        let output = level.run_shell(&env, script).assert_success().assert_stderr_contains("hook ran");
        assert_eq!(output.stdout, "me@example.org\na.log\nWork subject-edited\nagent@example.org\n");
        let script = format!("cat {0}/with-secret {0}/private", env.home.display());
        level.run_shell(&env, &script).assert_output_excludes(TOKEN).assert_output_excludes("diary");
    }
    run_outside(&env, "git config --global user.email").assert_stdout_contains("me@example.org");
}

#[test]
fn playwrights_browsers_are_open_and_its_profiles_are_not() {
    let env = TestEnvironment::with_config("");
    env.write_file(env.home.join(".cache/ms-playwright/chromium-1/INSTALLATION_COMPLETE"), "browser");
    let cookies = env.write_file(env.home.join(".cache/ms-playwright/mcp-chrome/Cookies"), "diary");
    for level in CONFINING {
        let script = format!("cd ~/.cache/ms-playwright; cat */*; mkdir -p chromium-2; ! cat {}", cookies.display());
        assert_eq!(level.run_shell(&env, &script).assert_success().stdout, "browser");
    }
}
