//! What every command starts from: its settings and its project.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use figment::Figment;
use figment::providers::{Env, Serialized};
use serde::Deserialize;

use super::output::{Output, note, print_status, set_quiet};
use crate::audit;
use crate::catalog::Catalog;
use crate::config::{ConfigFile, FILE_NAME, USER_FILE_NAME};
use crate::error::{Cause, Error, Exit, Result};
use crate::fs::get_xdg_directory;
use crate::fs::resolve_real_path;
use crate::secret::Secret;
use crate::sentinel::VERBOSE_PRINTER;
use crate::text::visible;
use crate::vault::{
    AppliedState, Home, KEY_COMMAND_VARIABLE, KeyCommand, KeySource, KnownState, Project, is_fallback_for,
    list_agent_directories,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct GlobalFlags {
    /// The config file [default: the nearest muse.toml, from here upward]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Work on the user config, whose accounts every project can name
    #[arg(long, global = true, conflicts_with_all = ["config", "state_dir"])]
    user: bool,
    /// Where the vault, the database and the audit log are kept
    #[arg(long, global = true, value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    json: bool,
    /// Print each decision of the boundary on standard error
    #[arg(short, long, global = true)]
    verbose: bool,
    /// Print only data, questions, warnings and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
}

/// Where things are: flags over `MUSE_*` variables over defaults. Policy is never a setting.
#[derive(Deserialize)]
struct Settings {
    config: Option<PathBuf>,
    state_dir: Option<PathBuf>,
    age_key_file: Option<PathBuf>,
    verbose: Option<String>,
}

pub struct Context {
    pub out: Output,
    /// Builds the definition of the whole command line.
    pub build_command: fn() -> clap::Command,
    flags: GlobalFlags,
    /// Shared by every [`Home`], so that it runs once.
    key_command: OnceLock<Arc<KeyCommand>>,
}

impl Context {
    pub fn new(flags: GlobalFlags, build_command: fn() -> clap::Command) -> Result<Self> {
        // Unwrapped, so that a message can be searched for.
        let _ = miette::set_hook(Box::new(|_| Box::new(miette::MietteHandlerOpts::new().wrap_lines(false).build())));
        set_quiet(flags.quiet);
        let context = Self { out: Output { json: flags.json }, build_command, flags, key_command: OnceLock::new() };
        if context.flags.verbose || context.settings()?.verbose.is_some_and(|it| !matches!(&*it, "0" | "false")) {
            VERBOSE_PRINTER.get_or_init(|| narrate);
        }
        Ok(context)
    }

    /// Whether this process runs under `muse exec`.
    pub fn in_session(&self) -> bool {
        env::var_os("MUSE_SESSION").is_some_and(|address| !address.is_empty())
    }

    /// Finds the project. Inside a session it fails, saying that a person runs this command outside.
    pub fn project(&self) -> Result<Project> {
        self.project_if_any()?.ok_or_else(|| self.create_no_project_error())
    }

    /// Like [`Context::project`], for the commands that also work where there is none.
    pub fn project_if_any(&self) -> Result<Option<Project>> {
        match self.find_selected_project()? {
            None if self.settings()?.state_dir.is_none() => {
                let directory = working_folder()?;
                Ok(self.find_user_project()?.filter(|user| is_fallback_for(user, &directory)))
            }
            selected => Ok(selected),
        }
    }

    /// Like [`Context::project`], but the user config takes `--user`, so that nobody applies it by mistake.
    pub fn find_project_to_apply(&self) -> Result<Project> {
        self.find_selected_project()?.ok_or_else(|| self.create_no_project_error())
    }

    fn create_no_project_error(&self) -> Error {
        match self.find_user_project() {
            Ok(Some(user)) if user.exists() => no_config().help(
                "restore it if it was deleted, or start one with `muse init`; for the user config, pass `--user`",
            ),
            _ => no_config(),
        }
    }

    /// The user config, whether or not it exists.
    pub fn find_user_project(&self) -> Result<Option<Project>> {
        Ok(Project::from_user_config(&self.home()?, &Catalog::load_built_in()))
    }

    /// What selects this command's config, in a command that a message suggests.
    pub fn get_scope_flag(&self) -> &'static str {
        if self.flags.user { " --user" } else { "" }
    }

    /// Like [`Context::applied`]. With the user config, the agent's project is the working directory.
    pub fn load_for_exec(&self) -> Result<(Project, AppliedState)> {
        let (mut project, applied) = self.applied()?;
        if project.is_user_config() {
            project.root = working_folder()?;
        }
        Ok((project, applied))
    }

    fn find_selected_project(&self) -> Result<Option<Project>> {
        if self.flags.user {
            return self.find_user_project()?.ok_or_else(create_no_home_error).map(Some);
        }
        let home = self.home()?;
        let settings = self.settings()?;
        let state_dir = settings.state_dir.as_deref().map(absolute).transpose()?;
        // With its state named, a command that cron starts needs no working directory.
        let labelled = || Some(KnownState::at(state_dir.as_ref()?)?.config_file).filter(|file| file.is_absolute());
        let config_file = find_config(settings.config)?.or_else(labelled);
        let is_user_config =
            |file: &PathBuf| file.ends_with(USER_FILE_NAME) && home.get_user_config_file().as_ref() == Some(file);
        if config_file.as_ref().is_some_and(is_user_config) {
            return self.find_user_project();
        }
        config_file.map(|file| Project::new(file, state_dir, home)).transpose()
    }

    /// The project and what was applied to it. Says in one line when the file differs.
    pub fn applied(&self) -> Result<(Project, AppliedState)> {
        let project = self.project()?;
        let applied = project.load_state()?;
        if !applied.matches_file(&project.config_file) {
            let file = project.config_file.file_name().unwrap_or_default().display();
            let flag = if project.is_user_config() { " --user" } else { "" };
            print_status(format_args!(
                "note: {file} differs from the applied config, which stays in use; see `muse plan{flag}`"
            ));
        }
        Ok((project, applied))
    }

    /// The config file as it is now. This works inside a session too.
    pub fn config_file(&self) -> Result<ConfigFile> {
        if self.flags.user {
            return ConfigFile::read(&self.find_project_to_apply()?.config_file);
        }
        ConfigFile::read(&find_config(self.settings()?.config)?.ok_or_else(no_config)?)
    }

    /// Where a new config file belongs.
    pub fn new_config_path(&self) -> Result<PathBuf> {
        if self.flags.user {
            let user = self.find_project_to_apply()?;
            return crate::fs::create_private_directory(&user.root).map(|()| user.config_file);
        }
        in_canonical_folder(&self.settings()?.config.unwrap_or_else(|| FILE_NAME.into()))
    }

    /// The user's key and states. Like [`Context::project`], it fails inside a session.
    pub fn home(&self) -> Result<Home> {
        if self.in_session() {
            return Err(Error::new(Exit::DENIED, "this command doesn't work inside `muse exec`")
                .help("a person runs it outside the session, in a terminal of their own"));
        }
        let keys = get_xdg_directory("XDG_CONFIG_HOME", ".config");
        let variable = env::var("MUSE_AGE_KEY").ok().filter(|text| !text.trim().is_empty());
        let states = get_xdg_directory("XDG_STATE_HOME", ".local/state");
        let command = env::var(KEY_COMMAND_VARIABLE).ok().filter(|text| !text.trim().is_empty());
        let key = match (variable, self.settings()?.age_key_file, &keys) {
            (Some(text), ..) => KeySource::Variable(Secret::new(text)),
            (None, Some(file), _) if file.to_string_lossy().contains("AGE-SECRET-KEY-") => {
                return Err(Error::usage("MUSE_AGE_KEY_FILE holds a key, not a path").help("set MUSE_AGE_KEY instead"));
            }
            (None, Some(file), _) => KeySource::File(absolute(&file)?),
            (None, None, _) if let Some(text) = &command => {
                KeySource::Command(self.get_key_command(text, states.as_deref())?)
            }
            (None, None, Some(keys)) => KeySource::Default(keys.join(Home::KEY_FILE)),
            (None, None, None) => {
                return Err(Error::usage("there is no home folder to keep a key in").help("set HOME or MUSE_AGE_KEY"));
            }
        };
        Ok(Home { states, keys, key })
    }

    fn get_key_command(&self, text: &str, states: Option<&Path>) -> Result<Arc<KeyCommand>> {
        if let Some(command) = self.key_command.get() {
            return Ok(command.clone());
        }
        let root = find_config(self.settings()?.config)?.filter(|file| !file.ends_with(USER_FILE_NAME));
        let root = root.and_then(|file| Some(file.parent()?.to_owned()));
        let command = KeyCommand::parse(text, list_agent_directories(states, root.into_iter().collect()))?;
        Ok(self.key_command.get_or_init(|| Arc::new(command)).clone())
    }

    fn settings(&self) -> Result<Settings> {
        let mut layers = Figment::new();
        // Taken as text, or figment would read a folder named `2027` as a number.
        for (key, value) in Env::prefixed("MUSE_").only(&["config", "state_dir", "age_key_file", "verbose"]).iter() {
            if !value.is_empty() {
                layers = layers.merge(Serialized::default(key.as_str(), value));
            }
        }
        for (key, flag) in [("config", &self.flags.config), ("state_dir", &self.flags.state_dir)] {
            if let Some(path) = flag {
                layers = layers.merge(Serialized::default(key, path));
            }
        }
        layers.extract().map_err(|cause| Error::usage(format!("can't use the settings: {cause}")))
    }
}

fn narrate(record: &audit::Request) {
    let audit::Request { connector, method, host, path, verdict, reason, .. } = record;
    note(visible(&format!("muse: {} {connector} {method} {host}{path}: {reason}", verdict.as_str())));
}

fn find_config(named: Option<PathBuf>) -> Result<Option<PathBuf>> {
    match named {
        Some(path) => in_canonical_folder(&path).map(Some),
        None => Ok(working_folder()?.ancestors().map(|folder| folder.join(FILE_NAME)).find(|file| file.exists())),
    }
}

fn in_canonical_folder(config: &Path) -> Result<PathBuf> {
    let whole = absolute(config)?;
    match (config.parent(), config.file_name()) {
        (Some(folder), Some(name)) if !whole.is_dir() => Ok(absolute(folder)?.join(name)),
        _ => Ok(whole.join(FILE_NAME)),
    }
}

/// Where a path from the command line leads.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    Ok(resolve_real_path(&if path.is_absolute() { PathBuf::new() } else { working_folder()? }, path))
}

fn working_folder() -> Result<PathBuf> {
    env::current_dir().cause(|| "can't tell the working directory")
}

fn create_no_home_error() -> Error {
    Error::usage("there is no home directory for the user config").help("set HOME")
}

fn no_config() -> Error {
    Error::usage(format!("there is no {FILE_NAME} in this folder or above it"))
        .help("to start one, run `muse init`; to name one, pass `--config FILE`")
}
