//! The top-level help: the commands in groups, each with examples.

use std::fmt::Write;

pub struct CommandGroup {
    pub heading: &'static str,
    /// The names of its subcommands.
    pub names: &'static [&'static str],
    pub examples: &'static [&'static str],
}

/// clap can list subcommands only under one heading, so the groups become part of its template.
pub fn add_grouped_help(command: clap::Command, groups: &[CommandGroup]) -> clap::Command {
    let styles = command.get_styles();
    let (header, literal, dimmed) = (styles.get_header(), styles.get_literal(), anstyle::Style::new().dimmed());
    let width = groups.iter().flat_map(|group| group.names).map(|name| name.len()).max().unwrap_or(0);
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for CommandGroup { heading, names, examples } in groups {
        let _ = writeln!(template, "\n{header}{heading}:{header:#}");
        for subcommand in names.iter().filter_map(|name| command.find_subcommand(name)).filter(|it| !it.is_hide_set()) {
            let (name, about) = (subcommand.get_name(), subcommand.get_about().unwrap_or_default());
            let _ = writeln!(template, "  {literal}{name:width$}{literal:#}  {about}");
        }
        for example in *examples {
            let _ = writeln!(template, "    {dimmed}$ {example}{dimmed:#}");
        }
    }
    let _ = write!(
        template,
        "\n{header}Global options:{header:#}\n{{options}}\n\n`muse help COMMAND` describes one command."
    );
    command.help_template(template)
}
