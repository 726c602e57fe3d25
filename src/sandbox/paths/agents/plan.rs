//! Applies the recipes of `[exec.agents]` to a layout.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

use super::copier::Copier;
use super::document::Table;
use super::references::{Referrer, copy_with_imports};
use super::settings::{copy_settings, read_user_values};
use super::setup::{AgentSetup, CopiedSettings};
use crate::catalog::{Location, Recipe, list_recipe_names, load_recipe};
use crate::config::Exec;
use crate::error::Result;
use crate::sandbox::paths::builder::LayoutBuilder;
use crate::sandbox::paths::layout::Layout;
use crate::sandbox::secret_detector::SecretDetector;
use crate::sandbox::untrusted_file::list_directory;

/// Runs after every other path has been opened or hidden.
pub fn plan_agents(builder: &mut LayoutBuilder, exec: &Exec, detector: &SecretDetector) -> Result<()> {
    if exec.agents.is_empty() && exec.readable.is_empty() && exec.writable.is_empty() {
        return Ok(());
    }
    let mut copier = Copier::new(builder, detector);
    // Also for the agents that the config doesn't name.
    for location in list_recipe_names().into_iter().filter_map(load_recipe).flat_map(|recipe| &recipe.locations) {
        list_directories(copier.builder, location).for_each(|directory| hide_logins(&mut copier, location, &directory));
    }
    let mut setup = AgentSetup::default();
    let agents = || exec.agents.iter().filter_map(|(name, agent)| Some((load_recipe(name)?, agent)));
    for directory in agents().flat_map(|(recipe, _)| &recipe.state_directories) {
        unlink_state_directory(&mut copier.builder.layout, directory);
    }
    for (recipe, agent) in agents() {
        setup.recipes.push(recipe);
        for location in &recipe.locations {
            let directory = list_directories(copier.builder, location).next().filter(|_| agent.settings);
            setup.settings.extend(copy_location(&mut copier, recipe, location, directory.as_deref())?);
        }
    }
    setup.files = copier.files;
    copier.builder.layout.hidden.extend(copier.exposed_originals);
    builder.layout.agents = setup;
    Ok(())
}

/// The free callback ports of the agents that have yet to log in. `uses_login` takes a connector kind.
pub fn list_login_ports(layout: &Layout, uses_login: impl Fn(&str) -> bool) -> Vec<u16> {
    let callbacks = layout.agents.recipes.iter().filter_map(|recipe| recipe.login_callback.as_ref());
    callbacks
        .filter(|callback| uses_login(&callback.kind) && !layout.agent_home.join(&callback.file).exists())
        .map(|callback| callback.port)
        .filter(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok())
        .collect()
}

/// The directory that the location's environment variable names, and then the default one.
fn list_directories(builder: &LayoutBuilder, location: &Location) -> impl Iterator<Item = PathBuf> + use<> {
    let moved = location.variable.as_ref().and_then(std::env::var_os).map(PathBuf::from);
    let default = builder.real_home.as_ref().map(|home| home.join(&location.directory));
    moved.filter(|path| path.is_absolute()).into_iter().chain(default)
}

/// Hides the location's credential files, and the settings files that hold one, unless `[exec]` names the file itself.
fn hide_logins(copier: &mut Copier, location: &Location, directory: &Path) {
    for pattern in &location.credentials {
        let paths = match pattern.split_once("/*/") {
            Some((parent, name)) => list_directory(&directory.join(parent)).map(|it| it.path().join(name)).collect(),
            None => vec![directory.join(pattern)],
        };
        paths.iter().for_each(|path| hide_login(copier.builder, path));
    }
    for rules in &location.settings {
        let real = copier.resolve_source(&directory.join(&rules.file));
        if let Some(real) = real.filter(|real| copier.builder.layout.get_access(real).is_some()) {
            // Reading it hides it, if it holds a credential.
            let _ = read_user_values(copier, rules, &real);
        }
    }
}

fn hide_login(builder: &mut LayoutBuilder, path: &Path) {
    if let Ok(real) = path.canonicalize() {
        if !builder.layout.trees.contains_key(&real) {
            builder.layout.hidden.insert(real);
        }
        return;
    }
    builder.record_if_locked(path);
    // The user may log in during the run.
    let parent = path.parent().and_then(|parent| parent.canonicalize().ok());
    let parent = parent.filter(|parent| builder.layout.get_access(parent).is_some());
    builder.layout.hidden_once_created.extend(parent.zip(path.file_name()).map(|(parent, name)| parent.join(name)));
}

/// Keeps `directory` the agent's own where `[exec]` opens the user's, or one of its ancestors.
fn unlink_state_directory(layout: &mut Layout, directory: &Path) {
    let mut ancestor = PathBuf::new();
    for component in directory {
        ancestor.push(component);
        let Some(target) = layout.home_symlinks.get_mut(&ancestor).and_then(Option::take) else { continue };
        for entry in list_directory(&target).filter(|_| ancestor != directory) {
            layout.home_symlinks.entry(ancestor.join(entry.file_name())).or_insert(Some(entry.path()));
        }
    }
}

/// Without a `directory` to copy from, the settings have only the recipe's values.
fn copy_location(
    copier: &mut Copier,
    recipe: &'static Recipe,
    location: &'static Location,
    directory: Option<&Path>,
) -> Result<Vec<CopiedSettings>> {
    if let Some(directory) = directory {
        for name in &location.link {
            copier.link_path(&directory.join(name), &location.directory.join(name));
        }
        for name in &location.copy {
            let (source, destination) = (directory.join(name), location.directory.join(name));
            copy_with_imports(copier, Referrer { source: &source, destination: &destination })?;
        }
    }
    let mut settings = Vec::new();
    for rules in &location.settings {
        let path = location.directory.join(&rules.file);
        let user_values = match directory.map(|directory| directory.join(&rules.file)) {
            Some(source) => copy_settings(copier, rules, Referrer { source: &source, destination: &path })?,
            None => Table::new(),
        };
        settings.push(CopiedSettings { path, recipe, rules, user_values });
    }
    Ok(settings)
}
