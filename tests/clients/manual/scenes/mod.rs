//! A scene for each page that has commands: it sets the stage, runs them all and checks what they do.

mod credentials;
mod inbound;
mod outbound;
mod start;
mod state;

use super::machine::Machine;
use super::reader::{NOT_RUN, Reader};
use super::{get_repository_root, pages};

const GITHUB: &str = "[connectors.github]\ncredential = 'env:GITHUB_TOKEN'\n";
const SLACK: &str = "[connectors.slack]\ncredential = 'env:SLACK_BOT_TOKEN'\n";
const PAPERS: &str = "[integrations.papers]\nkind = 'folder'\npath = 'research'\n";

/// Lines for stand-in agents, and the request that the second makes.
const READ_GITHUB: &str = r#"curl -fsS -H "Authorization: Bearer $GITHUB_TOKEN" https://api.github.com/user"#;

const POST_TO: &str =
    r#"curl -sS -H "Authorization: Bearer $SLACK_BOT_TOKEN" https://slack.com/api/chat.postMessage -d channel="#;

const POSTED: &str = "POST slack.com/api/chat.postMessage";

macro_rules! scenes {
    ($($page:literal => $module:ident::$fixture:ident,)*) => {
        const STAGED: &[&str] = &[$($page),*];
        $(#[test]
        fn $fixture() {
            let (mut machine, mut reader) = (Machine::new(), Reader::of(get_repository_root().join($page)));
            $module::$fixture(&mut machine, &mut reader);
            reader.assert_finished();
        })*
    };
}

scenes! {
    "README.md" => start::readme,
    "docs/agents.md" => inbound::agents,
    "docs/approvals.md" => outbound::approvals,
    "docs/audit.md" => outbound::audit,
    "docs/automation.md" => inbound::automation,
    "docs/boundary.md" => outbound::boundary,
    "docs/coding-agents.md" => outbound::coding_agents,
    "docs/concepts.md" => start::concepts,
    "docs/config.md" => credentials::config,
    "docs/connectors.md" => outbound::connectors,
    "docs/integrations.md" => inbound::integrations,
    "docs/kinds.md" => outbound::kinds,
    "docs/login.md" => credentials::login,
    "docs/sandbox.md" => outbound::sandbox,
    "docs/state.md" => state::state,
    "docs/webhooks.md" => inbound::webhooks,
}

#[test]
fn a_page_without_a_scene_has_nothing_to_run() {
    let unstaged = pages::list_pages()
        .into_iter()
        .filter(|page| !STAGED.iter().any(|name| *page == get_repository_root().join(name)));
    unstaged.for_each(|page| Reader::of(page).assert_finished());
}

#[test]
fn every_command_that_is_excused_is_still_in_the_manual() {
    let commands: Vec<_> = pages::list_pages().iter().flat_map(|page| pages::list_commands(page)).collect();
    assert_eq!(NOT_RUN.iter().find(|(start, _)| !commands.iter().any(|command| command.starts_with(start))), None);
}
