//! GraphQL: one operation for each top-level field of what would run.

use std::collections::{HashMap, HashSet};

use apollo_parser::Parser;
use apollo_parser::cst::{self, CstNode, Definition, Selection};
use http::Method;
use http::header::CONTENT_ENCODING;
use memchr::memmem;
use percent_encoding::percent_decode;
use serde_json::value::RawValue;

use super::content::form;
use super::field_tree::TreeBuilder;
use super::format::Format;
use super::json::{parse_json_members, parse_scalar};
use super::operation::{Operation, create_unknown_fields};
use super::request::{Body, Request, is_safe_method, is_upgrade, matches_all_forms};
use super::response_secrets::list_secret_fields;
use crate::catalog::Class;
use crate::pattern::{FieldValue, Fields, Member, Pattern};

const MAX_DEPTH: usize = 100;
const MAX_TOKENS: usize = 200_000;
const MAX_FIELDS: usize = 1000;
const MAX_BATCH: usize = 100;
/// Of each argument's value, since many fields can share one large variable.
const MAX_VALUE: usize = 4096;
const MAX_ARGUMENTS: usize = 64;
/// The arguments of a request's later fields are unknown to conditions.
const MAX_WITH_ARGUMENTS: usize = 100;

/// A top-level field that would run.
#[derive(Debug)]
pub struct RootField {
    pub name: String,
    pub mutates: bool,
    /// Its arguments, and the members of those that are objects.
    pub arguments: Fields,
}

type Variables = HashMap<String, FieldValue>;

pub(super) fn list_operations(request: &Request, body: Body) -> Vec<Operation> {
    let operation = |field: RootField| {
        let mut operation = Operation::named(request, format!("graphql:{}", field.name), Class::Write);
        operation.fields = field.arguments;
        let is_listed = |rule: &Pattern| rule.is_named() && rule.matches_all_forms(&operation.subject());
        // With another method or spelling of the path, a server may do something else than run the document.
        let is_run = (is_safe_method(request.method) || request.method == Method::POST)
            && matches_all_forms(&request.connector.policy.graphql, &operation.subject());
        operation.class =
            Class::read_if(is_run && (!field.mutates || request.connector.policy.reads.iter().any(is_listed)));
        operation
    };
    match fields_of(request, body).filter(|fields| !fields.is_empty()) {
        Some(mut fields) => {
            for name in list_secret_fields(request, body) {
                if !fields.iter().any(|field| field.name == name) {
                    fields.push(RootField { name: name.into(), mutates: false, arguments: create_unknown_fields() });
                }
            }
            fields.into_iter().map(operation).collect()
        }
        // GitHub answers a bare GET with its schema.
        None if is_safe_method(request.method)
            && request.url.query().is_none()
            && body.is_empty()
            && !is_upgrade(request) =>
        {
            vec![Operation { class: Class::Read, ..Operation::new(request) }]
        }
        None => vec![Operation::opaque(request)],
    }
}

/// Whether a server could find a field that mints in a request that muse doesn't understand.
pub(super) fn may_mint(request: &Request, body: Body) -> bool {
    let sent = [request.url.query().unwrap_or_default().as_bytes(), body.bytes];
    // UTF-16 puts a NUL beside each letter.
    let mut text: Vec<u8> = sent.into_iter().flat_map(percent_decode).filter(|byte| *byte != 0).collect();
    let escapes_a_letter = memmem::find_iter(&text, br"\u00").any(|at| matches!(text.get(at + 4), Some(b'4'..=b'7')));
    let is_legible = body.complete
        && matches!(Format::of_request(request), Format::Json | Format::Form | Format::Other)
        && !request.headers.contains_key(CONTENT_ENCODING)
        && !escapes_a_letter;
    // Lenient parsers drop a needless backslash.
    text.retain(|byte| *byte != b'\\');
    let mut rules = request.connector.kind.mints.iter().map(Pattern::to_string);
    rules.any(|rule| {
        rule.strip_prefix("graphql:").is_some_and(|name| !is_legible || memmem::find(&text, name.as_bytes()).is_some())
    })
}

fn fields_of(request: &Request, body: Body) -> Option<Vec<RootField>> {
    // Older servers split a query at a semicolon too.
    if !body.complete || is_upgrade(request) || request.url.query().is_some_and(|query| query.contains(';')) {
        return None;
    }
    if body.is_empty() {
        let query = request.url.fields().map(|(name, value)| {
            let json = if name == "variables" { value.into_owned() } else { serde_json::to_string(&value).ok()? };
            Some((name.into_owned(), RawValue::from_string(json).ok()?))
        });
        let query: Vec<_> = query.collect::<Option<_>>()?;
        return call(
            query.iter().map(|(name, value)| (name.clone(), &**value)).collect(),
            0,
            &mut TreeBuilder::new(MAX_VALUE),
        );
    }
    // A server might prefer a document in the URL, or one that it finds by reading the body as a form.
    let has_second_document = match Format::of_request(request) {
        Format::Json => false,
        Format::Form | Format::Other => form(body.bytes).skip(1).any(|(name, _)| is_protocol_key(&name)),
        Format::Multipart { .. } | Format::Doubtful => true,
    };
    if has_second_document || request.url.query().is_some() { None } else { root_fields(body.bytes) }
}

fn is_protocol_key(name: &str) -> bool {
    ["query", "operationName", "variables"].iter().any(|key| name.trim_matches([' ', '[', ']']).starts_with(key))
}

/// What a JSON body would run: one call, or an array of them.
pub fn root_fields(json: &[u8]) -> Option<Vec<RootField>> {
    let builder = &mut TreeBuilder::new(MAX_VALUE);
    let Ok(batch) = serde_json::from_slice::<Vec<&RawValue>>(json) else {
        return call(parse_json_members(json)?, 0, builder);
    };
    let mut fields = Vec::new();
    for (index, one) in batch.iter().enumerate() {
        fields.extend(call(parse_json_members(one.get().as_bytes())?, fields.len(), builder)?);
        if index >= MAX_BATCH || fields.len() > MAX_FIELDS {
            return None;
        }
    }
    Some(fields)
}

/// `earlier` counts the fields of the calls before it in a batch.
fn call(members: Vec<(String, &RawValue)>, earlier: usize, builder: &mut TreeBuilder) -> Option<Vec<RootField>> {
    let (mut document, mut requested_name, mut variables, mut seen) = (None, None, Variables::new(), HashSet::new());
    for (name, value) in members {
        match name.as_str() {
            _ if !seen.insert(name.clone()) => return None,
            _ if value.get() == "null" => {}
            "query" => document = parse_scalar(value),
            "operationName" => requested_name = Some(parse_scalar(value)?).filter(|name| !name.is_empty()),
            "variables" => variables = read_variables(value, builder)?,
            "extensions" if !value.get().contains("persistedQuery") && !value.get().contains('\\') => {}
            // Anything else might name a stored document in place of this one.
            _ => return None,
        }
    }
    let document = document?;
    let tree = Parser::new(&document).recursion_limit(MAX_DEPTH).token_limit(MAX_TOKENS).parse();
    // Lexers disagree on whether a lone CR ends a comment.
    if tree.errors().next().is_some() || document.replace("\r\n", "").contains('\r') {
        return None;
    }
    select(&tree.document(), requested_name.as_deref(), &variables, earlier, builder)
}

fn read_variables(json: &RawValue, builder: &mut TreeBuilder) -> Option<Variables> {
    // GitHub also takes the object as a string of JSON.
    let text = parse_scalar(json).unwrap_or_else(|| json.get().to_owned());
    let (mut variables, mut names) = (Variables::new(), HashSet::new());
    for (name, value) in parse_json_members(text.as_bytes())? {
        let members =
            if value.get().starts_with('{') { parse_json_members(value.get().as_bytes())? } else { Vec::new() };
        let is_small = members.len() <= MAX_ARGUMENTS && members.iter().all(|(name, _)| name.len() <= MAX_VALUE);
        let tree = builder.build_value(value, 1);
        // An object that exceeds the node budget is left out, so that conditions treat its members as unknown.
        let is_known = members.is_empty() || matches!(tree, FieldValue::Object(_));
        if !is_small || !names.insert(name.clone()) {
            return None;
        }
        variables.extend(is_known.then_some((name, tree)));
    }
    Some(variables)
}

fn select(
    document: &cst::Document,
    requested_name: Option<&str>,
    variables: &Variables,
    earlier: usize,
    builder: &mut TreeBuilder,
) -> Option<Vec<RootField>> {
    let (mut operations, mut fragments) = (Vec::new(), HashMap::new());
    for definition in document.definitions() {
        match definition {
            Definition::OperationDefinition(operation) => operations.push(operation),
            Definition::FragmentDefinition(fragment) => {
                if fragments.insert(text(fragment.fragment_name()?.name())?, fragment.selection_set()?).is_some() {
                    return None;
                }
            }
            _ => return None,
        }
    }
    operations.retain(|operation| requested_name.is_none() || text(operation.name()).as_deref() == requested_name);
    let [operation] = &operations[..] else { return None };
    let mutates = operation.operation_type().is_some_and(|kind| kind.query_token().is_none());

    let (mut fields, mut pending, mut spread) = (Vec::new(), vec![operation.selection_set()?], HashSet::new());
    while let Some(set) = pending.pop() {
        for selection in set.selections() {
            match selection {
                Selection::Field(_) if fields.len() == MAX_FIELDS => return None,
                Selection::Field(field) => {
                    let name = text(field.name())?;
                    let mutates = mutates && name != "__typename";
                    let is_read = earlier + fields.len() < MAX_WITH_ARGUMENTS;
                    let arguments =
                        if is_read { arguments(&field, variables, builder) } else { create_unknown_fields() };
                    fields.push(RootField { name, mutates, arguments });
                }
                Selection::InlineFragment(fragment) => pending.push(fragment.selection_set()?),
                Selection::FragmentSpread(fragment) => {
                    let name = text(fragment.fragment_name()?.name())?;
                    let set = fragments.get(&name)?;
                    pending.extend(spread.insert(name).then(|| set.clone()));
                }
            }
        }
    }
    Some(fields)
}

/// `addComment(input: {subjectId: "X"})` has the fields `input.subjectId` and `subjectId`, inline or in a variable.
fn arguments(field: &cst::Field, variables: &Variables, builder: &mut TreeBuilder) -> Fields {
    let (mut found, mut fields) = (Vec::new(), Fields::default());
    for argument in field.arguments().iter().flat_map(cst::Arguments::arguments) {
        let (Some(name), Some(syntax)) = (text(argument.name()), argument.value()) else { continue };
        let value = convert_value(&syntax, variables, builder, 1);
        match (&value, &syntax) {
            (FieldValue::Object(members), _) => found.extend(members.iter().cloned()),
            // Its members are unknown: a default value applies, or it exceeds the node budget.
            (FieldValue::Unknown, cst::Value::ObjectValue(_)) => fields.mark_incomplete(),
            (_, cst::Value::Variable(variable)) if find_variable(variable, variables).is_none() => {
                fields.mark_incomplete()
            }
            _ => {}
        }
        found.push(Member::new(&name, value));
        if found.len() > MAX_ARGUMENTS {
            return create_unknown_fields();
        }
    }
    fields.add_object(found);
    fields
}

fn convert_value(syntax: &cst::Value, variables: &Variables, builder: &mut TreeBuilder, depth: usize) -> FieldValue {
    match syntax {
        cst::Value::Variable(variable) => find_variable(variable, variables).cloned().unwrap_or(FieldValue::Unknown),
        cst::Value::StringValue(string) => serde_json::from_str::<String>(&string.source_string()).ok().into(),
        cst::Value::IntValue(_) | cst::Value::BooleanValue(_) | cst::Value::EnumValue(_) => {
            FieldValue::Text(syntax.source_string().trim_matches(|c: char| c.is_whitespace() || c == ',').into())
        }
        cst::Value::ObjectValue(object) if builder.reserve_nodes(object.object_fields().count(), depth) => {
            let convert_member = |member: cst::ObjectField| {
                Some(Member::new(&text(member.name())?, convert_value(&member.value()?, variables, builder, depth + 1)))
            };
            FieldValue::Object(object.object_fields().filter_map(convert_member).collect())
        }
        cst::Value::ListValue(list) if builder.reserve_nodes(list.values().count(), depth) => FieldValue::Array(
            list.values().map(|element| convert_value(&element, variables, builder, depth + 1)).collect(),
        ),
        _ => FieldValue::Unknown,
    }
}

fn find_variable<'a>(variable: &cst::Variable, variables: &'a Variables) -> Option<&'a FieldValue> {
    variables.get(&text(variable.name())?)
}

fn text(name: Option<cst::Name>) -> Option<String> {
    Some(name?.text().to_string())
}
