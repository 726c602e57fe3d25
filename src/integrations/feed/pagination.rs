//! Whether a page has a successor, and how to request it.

use http::HeaderMap;
use http::header::LINK;

use super::pages::{Page, PageRequest, append_segment};
use crate::config::Feed;
use crate::error::{Cause, Result};
use crate::integrations::json::Json;

// Member names, in lowercase and without punctuation.
const PAGING_OBJECTS: &str = "cursor cursors links meta metadata next nextpage page pageinfo pages pagination paging \
                              responsemetadata";
const MORE_FLAGS: &str = "hasmore hasmoreitems hasmorepages hasmoreresults hasnext hasnextpage istruncated more \
                          moreitems moreresults";
const LAST_FLAGS: &str = "islast islastpage";
const NEXT_LINKS: &str = "next nextlink nextpage nextpagelink nextpageuri nextpageurl nextrecordsurl nexturi nexturl \
                          odatanextlink";
const NEXT_CURSORS: &str = "continuationtoken nextcontinuationtoken nextcursor nextmarker nextoffset nextpagecursor \
                            nextpagestart nextpagetoken nexttoken";
/// Present on the last page too, so they only serve as suggestions.
const END_CURSORS: &str = "after cursor endcursor lastid";
const ITEM_TOTALS: &str = "totalcount totalelements totalitems totalresults";
const PAGE_SIZES: &str = "limit maxresults offset pagesize perpage startat";
/// The cursors whose parameter is the same at every service that has them.
const CONVENTIONS: [(&str, &str); 3] =
    [("/nextPageToken", "pageToken"), ("/next_page_token", "page_token"), ("/response_metadata/next_cursor", "cursor")];
const MAX_PAGING_DEPTH: usize = 3;
const MAX_FIELDS: usize = 1000;

pub enum Next {
    End,
    /// By `next` or by the `Link` header.
    Stated(PageRequest),
    /// From the response's own fields. The text says which key would state it.
    Inferred(PageRequest, String),
    /// There is one. The text says which key to set.
    Unresolved(String),
}

/// A member beside the list, beside one of its ancestors, or in a paging object of theirs.
struct Field<'a> {
    pointer: String,
    name: String,
    value: Json<'a>,
}

impl Field<'_> {
    fn is_one_of(&self, names: &str) -> bool {
        names.split(' ').any(|name| name == self.name)
    }

    fn has_value(&self) -> bool {
        self.value.decode_scalar().is_some_and(|text| !["0", "-1"].contains(&&*text))
    }

    fn parse_flag(&self) -> Option<bool> {
        match &*self.value.as_str().trim_matches('"').to_ascii_lowercase() {
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => None,
        }
    }

    fn parse_link(&self) -> Option<String> {
        let is_link = |text: &str| ["https://", "http://", "/", "?"].iter().any(|start| text.starts_with(start));
        self.value.decode_string().filter(|text| self.is_one_of(NEXT_LINKS) && is_link(text)).map(String::from)
    }
}

/// `first_page_items` is the number of items on `page`, if the totals that it states can be compared with that.
pub fn find_next(feed: &Feed, request: &PageRequest, page: &Page, first_page_items: Option<usize>) -> Result<Next> {
    let fields = collect_fields(page.json(), &feed.items);
    let flag = find_flag(feed, &fields);
    let is_last = matches!(flag, Some((_, false)));
    let follow = |link: &str| {
        let url = page.url.follow(link).cause(|| "can't follow the link to the next page");
        url.map(|url| PageRequest { url, ..request.clone() })
    };
    let stated = feed.next.as_ref().and_then(|pointer| page.json().resolve(pointer));
    // OpenAI, Anthropic and GraphQL give a cursor with the last page too.
    if feed.next.is_some() && is_last {
        return Ok(Next::End);
    }
    if let Some((value, text)) = stated.zip(stated.and_then(Json::decode_scalar)) {
        return Ok(Next::Stated(match &feed.next_param {
            Some(parameter) => request.with_cursor(parameter, value)?,
            None => follow(&text)?,
        }));
    }
    if let Some(link) = next_link(&page.headers) {
        return follow(&link).map(Next::Stated);
    }
    if is_last {
        return Ok(Next::End);
    }

    let is_next = |field: &&Field| (field.is_one_of(NEXT_LINKS) || field.is_one_of(NEXT_CURSORS)) && field.has_value();
    let candidates: Vec<_> = fields.iter().filter(is_next).collect();
    let evidence = (flag.map(|(field, _)| field).or(candidates.first().copied()))
        .or_else(|| find_unmet_total(&fields, first_page_items));
    let Some(evidence) = evidence else { return Ok(Next::End) };
    let mut links: Vec<_> = candidates.iter().filter_map(|field| field.parse_link()).collect();
    links.dedup();
    let suggestion = (candidates.iter().find(|field| field.parse_link().is_some()).or(candidates.first()).copied())
        .or_else(|| fields.iter().find(|field| field.is_one_of(END_CURSORS) && field.has_value()));
    let explanation = explain_next(feed, evidence, suggestion);
    let convention = |field: &Field| CONVENTIONS.iter().find(|(pointer, _)| *pointer == field.pointer);
    let inferred = match (&links[..], &candidates[..]) {
        ([link], _) => follow(link).ok(),
        ([], [cursor]) if let Some((_, parameter)) = convention(cursor) => {
            request.with_cursor(feed.next_param.as_deref().unwrap_or(parameter), cursor.value).ok()
        }
        _ => None,
    };
    Ok(match inferred {
        // A list that can be tailed links its empty last page to itself.
        Some(next) if next == *request && flag.is_none() && page.iter_items(feed)?.next().is_none() => Next::End,
        Some(next) => Next::Inferred(next, explanation),
        None => Next::Unresolved(explanation),
    })
}

fn explain_next(feed: &Feed, evidence: &Field, suggestion: Option<&Field>) -> String {
    let problem = match &feed.next {
        Some(pointer) => format!("`next` finds nothing at {pointer:?}"),
        None => "`next` isn't set".into(),
    };
    let target = match suggestion {
        Some(field) => format!("{:?}", field.pointer),
        None => "the JSON pointer of the next page's URL or cursor".into(),
    };
    let needs_parameter = suggestion.is_none_or(|field| field.parse_link().is_none()) && feed.next_param.is_none();
    let parameter = if needs_parameter { ", and `next_param` to the parameter that takes the cursor" } else { "" };
    format!(
        "the response says at {:?} that there is more, and {problem}: set `next` to {target}{parameter}",
        evidence.pointer
    )
}

/// The field that says whether there is more, and what it says. Of two that disagree, more wins.
fn find_flag<'a>(feed: &Feed, fields: &'a [Field<'a>]) -> Option<(&'a Field<'a>, bool)> {
    let pages_backward = feed.next.as_ref().is_some_and(|pointer| pointer.ends_with("/startCursor"));
    let more_flags = if pages_backward { "haspreviouspage" } else { MORE_FLAGS };
    let flags = fields.iter().filter(|field| field.is_one_of(more_flags) || field.is_one_of(LAST_FLAGS));
    let flags = flags.filter_map(|field| Some((field, field.parse_flag()? != field.is_one_of(LAST_FLAGS))));
    flags.max_by_key(|(_, has_more)| *has_more)
}

/// A count of pages or items that the first page doesn't reach.
fn find_unmet_total<'a>(fields: &'a [Field<'a>], first_page_items: Option<usize>) -> Option<&'a Field<'a>> {
    let item_count = first_page_items.filter(|count| *count > 0)?;
    // A bare `total` can be a sum of money.
    let has_page_size = fields.iter().any(|field| field.is_one_of(PAGE_SIZES));
    fields.iter().find(|field| {
        let exceeds = |count| field.value.as_str().parse::<usize>().is_ok_and(|total| total > count);
        let counts_items = field.is_one_of(ITEM_TOTALS) || (has_page_size && field.name == "total");
        (counts_items && exceeds(item_count)) || (field.is_one_of("pagecount totalpages") && exceeds(1))
    })
}

fn collect_fields<'a>(page: Json<'a>, items_pointer: &str) -> Vec<Field<'a>> {
    let mut fields = Vec::new();
    for (end, _) in items_pointer.rmatch_indices('/') {
        if let Some(ancestor) = page.resolve(&items_pointer[..end]) {
            add_members(ancestor, &items_pointer[..end], None, MAX_PAGING_DEPTH, &mut fields);
        }
    }
    fields
}

/// Every member of an object such as `"next": {"href": …}` takes that object's name, as `inherited_name`.
fn add_members<'a>(
    object: Json<'a>,
    pointer: &str,
    inherited_name: Option<&str>,
    depth: usize,
    fields: &mut Vec<Field<'a>>,
) {
    for (key, value) in object.iter_members() {
        let Some(pointer) = append_segment(pointer, &key).filter(|_| fields.len() < MAX_FIELDS) else { continue };
        let own_name = key.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase();
        let field = Field { pointer, name: inherited_name.map_or(own_name, String::from), value };
        if !value.is_object() {
            fields.extend((!value.is_array()).then_some(field));
        } else if depth > 0 && field.is_one_of(PAGING_OBJECTS) {
            add_members(value, &field.pointer, field.is_one_of(NEXT_LINKS).then_some(&field.name), depth - 1, fields);
        }
    }
}

/// From `Link: <URL>; rel="next", …`. A URL can hold commas, but not angle brackets.
fn next_link(headers: &HeaderMap) -> Option<String> {
    let links = headers.get_all(LINK).iter().filter_map(|value| value.to_str().ok()).flat_map(|value| value.split('<'));
    let is_next = |parameter: &str| {
        let relations = parameter.trim().strip_prefix("rel=").unwrap_or_default();
        relations.split(['"', ' ']).any(|relation| relation.eq_ignore_ascii_case("next"))
    };
    let mut links = links.filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.split([';', ',']).any(is_next)).map(|(url, _)| url.to_owned())
}
