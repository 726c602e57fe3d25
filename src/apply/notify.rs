//! `[policy] notify` runs outside the sandbox, so the agent must have no say in what it runs.

use std::env;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::vault::{Project, find_program};

/// Replaces the program's name by its path, and refuses a program or a file argument that the agent may write.
pub fn pin_program(config: &mut Config, project: &Project) -> Result<()> {
    let Some((name, arguments)) = config.policy.notify.split_first() else { return Ok(()) };
    let root = &project.root;
    let program = find_program(name, root, &env::var_os("PATH").unwrap_or_default()).ok_or_else(|| {
        Error::usage(format!("the `notify` program {name} was not found")).help("install it, or give its full path")
    })?;
    let names_file = |argument: &&String| {
        ["/", "./", "../", "~/"].iter().any(|start| argument.starts_with(start)) || root.join(argument).is_file()
    };
    let files = arguments.iter().filter(names_file).map(|argument| root.join(argument));
    for path in files.chain([program.clone()]) {
        if project.agent_may_write(config, &path) {
            return Err(Error::usage(format!("`notify` would run {}, which the agent may write", path.display()))
                .help("move it out of the project and of `[exec] writable`, to ~/.local/bin for example"));
        }
    }
    config.policy.notify[0] = program.to_string_lossy().into_owned();
    Ok(())
}
