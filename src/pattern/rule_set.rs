//! A list of patterns, with an index that finds the few that could match a subject.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::OnceLock;

use super::{Pattern, Subject};

/// A shorter list is searched faster without the index.
const MIN_INDEXED_LENGTH: usize = 16;
const ROOT: usize = 0;

#[derive(Debug, Clone)]
pub struct RuleSet {
    patterns: Vec<Pattern>,
    has_conditions: bool,
    has_named_conditions: bool,
    /// Built on first use, since most commands evaluate no request.
    index: OnceLock<SegmentTrie>,
}

impl RuleSet {
    /// In their order, all the patterns whose target could match `subject` in some reading, and possibly others.
    pub fn list_candidates<'a>(&'a self, subject: &Subject) -> impl Iterator<Item = &'a Pattern> + use<'a> {
        // Letters outside ASCII can equal ASCII letters without regard to case, as the Kelvin sign equals `k`.
        let (unindexed, indices) = if self.len() < MIN_INDEXED_LENGTH || !subject.list_targets().all(str::is_ascii) {
            (&self.patterns[..], Vec::new())
        } else {
            (&[][..], self.index.get_or_init(|| SegmentTrie::new(&self.patterns)).find_patterns(subject))
        };
        unindexed.iter().chain(indices.into_iter().map(|index| &self.patterns[index]))
    }

    pub fn matches_all_forms(&self, subject: &Subject) -> bool {
        self.list_candidates(subject).any(|pattern| pattern.matches_all_forms(subject))
    }

    pub fn has_conditions(&self) -> bool {
        self.has_conditions
    }

    /// Whether a pattern that names an operation has conditions.
    pub fn has_named_conditions(&self) -> bool {
        self.has_named_conditions
    }
}

impl FromIterator<Pattern> for RuleSet {
    fn from_iter<T: IntoIterator<Item = Pattern>>(patterns: T) -> Self {
        let patterns = Vec::from_iter(patterns);
        let has_conditions = patterns.iter().any(Pattern::has_conditions);
        let has_named_conditions = patterns.iter().any(|pattern| pattern.is_named() && pattern.has_conditions());
        Self { patterns, has_conditions, has_named_conditions, index: OnceLock::new() }
    }
}

impl Deref for RuleSet {
    type Target = [Pattern];

    fn deref(&self) -> &[Pattern] {
        &self.patterns
    }
}

impl<'a> IntoIterator for &'a RuleSet {
    type Item = &'a Pattern;
    type IntoIter = std::slice::Iter<'a, Pattern>;

    fn into_iter(self) -> Self::IntoIter {
        self.patterns.iter()
    }
}

impl PartialEq for RuleSet {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

/// Each glob is a path of segments from the root, which ends before its first `**`.
#[derive(Debug, Clone)]
struct SegmentTrie {
    /// From a node and a segment's hash to a child. `None` stands for any segment. A collision only adds candidates.
    edges: HashMap<(usize, Option<u64>), usize>,
    /// For each node, the indices of the patterns whose path ends there.
    patterns_by_node: Vec<Vec<usize>>,
}

impl SegmentTrie {
    fn new(patterns: &[Pattern]) -> Self {
        let (mut edges, mut patterns_by_node) = (HashMap::with_capacity(patterns.len()), vec![Vec::new()]);
        for (index, pattern) in patterns.iter().enumerate() {
            for glob in pattern.list_globs() {
                let segments = glob.as_str().split('/').take_while(|segment| *segment != "**");
                let node = segments.fold(ROOT, |parent, segment| {
                    let hash = (segment.is_ascii() && !segment.contains('*')).then(|| hash_segment(segment));
                    *edges.entry((parent, hash)).or_insert_with(|| {
                        patterns_by_node.push(Vec::new());
                        patterns_by_node.len() - 1
                    })
                });
                patterns_by_node[node].push(index);
            }
        }
        Self { edges, patterns_by_node }
    }

    fn find_patterns(&self, subject: &Subject) -> Vec<usize> {
        let mut indices = Vec::new();
        for target in subject.list_targets() {
            self.collect_patterns(ROOT, target.split('/'), &mut indices);
        }
        indices.sort_unstable();
        indices.dedup();
        indices
    }

    /// Visits each node at most once.
    fn collect_patterns(&self, node: usize, mut segments: std::str::Split<char>, indices: &mut Vec<usize>) {
        indices.extend(&self.patterns_by_node[node]);
        let Some(segment) = segments.next() else { return };
        for hash in [Some(hash_segment(segment)), None] {
            if let Some(child) = self.edges.get(&(node, hash)) {
                self.collect_patterns(*child, segments.clone(), indices);
            }
        }
    }
}

/// FNV-1a, without regard to ASCII case.
fn hash_segment(segment: &str) -> u64 {
    let bytes = segment.bytes().map(|byte| u64::from(byte.to_ascii_lowercase()));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ byte).wrapping_mul(0x100_0000_01b3))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;
    use crate::pattern::{Alias, Fields};

    const GLOB: &str = r"(GET /|\* /|op:)((a|B|k|\*|\*\*|a\*|a\*\*|%61|a%2Fb|a;x|\u{212A})/){0,3}(a|b|k|\*|\*\*)";
    const TARGET: &str = "((a|A|b|B|k|ab|%61|a%2Fb|a;x|%E2%84%AA|)/){0,3}(a|b|k|\u{212A}|)";

    proptest! {
        #[test]
        fn the_index_omits_no_match(
            texts in prop::collection::vec(GLOB, 40),
            targets in prop::collection::vec(TARGET, 20),
        ) {
            let alias = Alias { of: "* /a/*/**".into(), also: "* /b/{2}/**".into(), except: None };
            let patterns = texts.iter().filter_map(|text| text.parse::<Pattern>().ok());
            let rules: RuleSet = patterns.map(|pattern| pattern.with_aliases([&alias], &BTreeMap::new())).collect();
            prop_assert!(rules.len() >= MIN_INDEXED_LENGTH);
            for target in targets {
                let (path, name, fields) = (format!("/{target}"), format!("op:{target}"), Fields::default());
                let subject = Subject::new("GET", &path, Some(&name), &fields);
                let is_match = |rule: &&Pattern| rule.concerns(&subject) || rule.matches_all_forms(&subject);
                let expected: Vec<_> = rules.iter().filter(is_match).collect();
                prop_assert_eq!(Vec::from_iter(rules.list_candidates(&subject).filter(is_match)), expected);
            }
        }
    }

    #[test]
    fn a_subject_gets_only_the_patterns_on_its_path() {
        let rules: RuleSet = (0..5000).map(|number| format!("* /teams/*/{number}/**").parse().unwrap()).collect();
        let fields = Fields::default();
        let candidates = rules.list_candidates(&Subject::new("GET", "/TEAMS/a/77/notes", None, &fields));
        assert_eq!(Vec::from_iter(candidates.map(Pattern::as_str)), ["* /teams/*/77/**"]);
    }
}
