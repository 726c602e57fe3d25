//! The FTS5 index of observations. A search updates it, so that storing an observation costs no indexing.

use rusqlite::Connection;

use super::connection::begin_write;
use super::observation_rows::select_last_id;
use crate::error::Result;

/// Indexed in one transaction, so that a first search doesn't block the writers.
const INDEX_BATCH_SIZE: i64 = 2000;

/// Quotes every term, so that `a-b`, `NOT` or `title:` is text and not FTS5 syntax.
pub fn build_match_expression(search: &str) -> String {
    let search = search.replace('\0', " ");
    let mut expression = String::from("\"\"");
    for (index, part) in search.split('"').enumerate() {
        let is_phrase = index % 2 == 1;
        for term in part.split(|c: char| !is_phrase && c.is_whitespace()).filter(|term| !term.is_empty()) {
            expression.extend([" \"", term, if term.ends_with('*') { "\"*" } else { "\"" }]);
        }
    }
    expression
}

pub fn update_index(connection: &Connection) -> Result<()> {
    let last_id = select_last_id(connection)?;
    while select_last_indexed_id(connection)? < last_id {
        let transaction = begin_write(connection)?;
        let from = select_last_indexed_id(&transaction)?;
        let to = (from + INDEX_BATCH_SIZE).min(last_id).max(from);
        transaction.execute(
            "INSERT INTO observation_words (rowid, title, text, reference)
             SELECT id, title, text, reference FROM observations WHERE id > ? AND id <= ?",
            [from, to],
        )?;
        transaction.execute("UPDATE marks SET value = ? WHERE name = 'searchable'", [to])?;
        transaction.commit()?;
    }
    Ok(())
}

fn select_last_indexed_id(connection: &Connection) -> Result<i64> {
    Ok(connection.query_row("SELECT value FROM marks WHERE name = 'searchable'", [], |row| row.get(0))?)
}
