//! `kind = "connector"`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Polling;
use crate::config::problem::{Problem, collect_problems};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Feed {
    /// The declared connector to read through.
    pub connector: String,
    /// The path and query of the list, as for `muse run`.
    pub path: String,
    /// A JSON object to POST, for a service that reads that way. Without it the request is a GET.
    pub body: Option<String>,
    /// The JSON pointer to the array of items. The default is the whole reply.
    #[serde(default)]
    pub items: String,
    /// The JSON pointer, inside an item, to what tells it from every other.
    #[serde(default = "default_id")]
    pub id: String,
    /// The JSON pointer to an item's title. The default is the first line of its text.
    pub title: Option<String>,
    /// The JSON pointer to an item's text. The default is the item as JSON.
    pub text: Option<String>,
    /// The JSON pointer to an item's link.
    pub reference: Option<String>,
    /// The path at which to read each new item, with `{id}` in it, where the list holds only ids.
    pub detail: Option<String>,
    /// The JSON pointer to the next page's URL or cursor. The default is the `Link` header.
    pub next: Option<String>,
    /// The field of the query or `body` that takes the cursor found at `next`.
    pub next_param: Option<String>,
    /// Says that new items come first, so that paging can stop at a page of known ones.
    #[serde(default)]
    pub newest_first: bool,
    /// The most pages that one run reads. If more remain, an observation says so.
    #[serde(default = "default_max_pages")]
    #[schemars(range(min = 1, max = 10_000))]
    pub max_pages: u32,
    #[serde(flatten)]
    pub polling: Polling,
}

fn default_id() -> String {
    "/id".into()
}

fn default_max_pages() -> u32 {
    100
}

impl Feed {
    pub(super) fn find_problems(&self) -> Vec<Problem> {
        let is_object = |body: &String| serde_json::from_str::<serde_json::Map<_, _>>(body).is_ok();
        let mut problems = collect_problems([
            (!self.body.iter().all(is_object), "body", r#"write a JSON object, such as '{"page_size": 100}'"#),
            (self.detail.iter().any(|path| !path.contains("{id}")), "detail", "write `{id}` where the item's id goes"),
            (self.next_param.is_some() && self.next.is_none(), "next_param", "add `next`, the pointer to the cursor"),
        ]);
        let optional =
            [("title", &self.title), ("text", &self.text), ("reference", &self.reference), ("next", &self.next)];
        let optional = optional.into_iter().filter_map(|(key, pointer)| Some((key, pointer.as_ref()?)));
        for (key, pointer) in optional.chain([("items", &self.items), ("id", &self.id)]) {
            let is_pointer = pointer.is_empty() || pointer.starts_with('/');
            problems.extend(collect_problems([(
                !is_pointer,
                key,
                "a JSON pointer starts with a slash, as in `/user/name`",
            )]));
        }
        problems
    }
}
