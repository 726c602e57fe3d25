//! The dependencies between a crate's source files, from their parsed paths.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Item, UseTree};

type Segments = Vec<String>;

/// What one source file declares and mentions, without its `#[cfg(test)]` modules.
#[derive(Default)]
struct SourceFile {
    /// Relative to the source directory.
    name: String,
    definitions: BTreeSet<String>,
    imports: BTreeMap<String, Segments>,
    globs: Vec<Segments>,
    mentioned_paths: BTreeSet<Segments>,
    /// The types to which it adds inherent methods.
    extended_types: Vec<Segments>,
    /// Whether an attribute names the `unsafe_code` lint, test modules included.
    has_unsafe_code_attribute: bool,
}

pub struct ImportGraph {
    /// By module path.
    files: BTreeMap<Segments, SourceFile>,
}

impl ImportGraph {
    pub fn parse(source_directory: &Path) -> Self {
        let mut graph = Self { files: BTreeMap::new() };
        graph.add_module(source_directory, Vec::new(), "lib.rs".into());
        graph
    }

    fn add_module(&mut self, source_directory: &Path, module: Segments, name: String) {
        let syntax = syn::parse_file(&fs::read_to_string(source_directory.join(&name)).unwrap()).unwrap();
        let mut file = SourceFile { name, ..SourceFile::default() };
        for item in &syntax.items {
            file.definitions.extend(get_item_name(item));
            if let Item::Mod(child) = item
                && child.content.is_none()
                && !is_test_module(child)
            {
                let child = [&module[..], &[child.ident.to_string()]].concat();
                let mut names = [".rs", "/mod.rs"].map(|suffix| child.join("/") + suffix).into_iter();
                self.add_module(source_directory, child, names.find(|it| source_directory.join(it).exists()).unwrap());
            }
        }
        file.visit_file(&syntax);
        file.has_unsafe_code_attribute = has_unsafe_code_attribute(&syntax);
        self.files.insert(module, file);
    }

    /// The module that defines what `path` names in `module`. `None` for a local name or another crate's.
    fn resolve_path(&self, module: &[String], path: &[String], depth: usize) -> Option<Segments> {
        let Some((first, rest)) = path.split_first() else { return Some(module.to_vec()) };
        // `use name;` of another crate binds a name to itself.
        let depth = depth.checked_sub(1)?;
        let (file, child) = (&self.files[module], [module, std::slice::from_ref(first)].concat());
        let resolve_prefixed = |prefix: &[String], path| self.resolve_path(module, &[prefix, path].concat(), depth);
        match first.as_str() {
            "crate" => self.resolve_path(&[], rest, depth),
            "super" => self.resolve_path(module.split_last()?.1, rest, depth),
            "self" => self.resolve_path(module, rest, depth),
            _ if rest.is_empty() && file.imports.get(first).is_some_and(|import| import.len() > 1) => {
                resolve_prefixed(&file.imports[first], rest)
            }
            _ if self.files.contains_key(&child) => self.resolve_path(&child, rest, depth),
            _ if file.definitions.contains(first) => Some(module.to_vec()),
            _ if let Some(import) = file.imports.get(first) => resolve_prefixed(import, rest),
            _ => file.globs.iter().find_map(|glob| {
                let source = resolve_prefixed(glob, &[]).filter(|source| source != module)?;
                self.resolve_path(&source, path, depth / 2)
            }),
        }
    }

    /// For each file, the files that define what it uses. A type also depends on the files that give it methods.
    pub fn list_dependencies(&self) -> BTreeMap<&str, BTreeSet<&str>> {
        let mut dependencies: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for (module, file) in &self.files {
            let find_file = |path: &Segments| {
                let defining = &self.files[&self.resolve_path(module, path, 32)?];
                (defining.name != file.name && !defining.definitions.is_empty()).then_some(defining.name.as_str())
            };
            dependencies.entry(&file.name).or_default().extend(file.mentioned_paths.iter().filter_map(find_file));
            for defining in file.extended_types.iter().filter_map(find_file) {
                dependencies.entry(defining).or_default().insert(&file.name);
            }
        }
        dependencies
    }

    /// The shortest cycle through each file that is on one.
    pub fn find_cycles<'a>(&'a self) -> BTreeSet<Vec<&'a str>> {
        let dependencies = self.list_dependencies();
        let find_cycle = |start: &'a str| {
            let (mut paths, mut visited) = (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
            while let Some(mut path) = paths.pop_front() {
                let next = &dependencies[path[path.len() - 1]];
                if next.contains(&start) {
                    let first = (0..path.len()).min_by_key(|index| path[*index])?;
                    path.rotate_left(first);
                    return Some(path);
                }
                paths.extend(next.iter().filter(|it| visited.insert(**it)).map(|it| [&path[..], &[*it]].concat()));
            }
            None
        };
        dependencies.keys().copied().filter_map(find_cycle).collect()
    }

    /// The imports from a module that is not in a later group of `layers`.
    pub fn find_upward_imports(&self, layers: &[Vec<String>]) -> Vec<(&str, &str)> {
        let get_module = |file: &str| file.split(['/', '.']).next().unwrap().to_owned();
        let get_layer = |file| layers.iter().position(|layer| layer.contains(&get_module(file)));
        let is_upward = |(from, to): &(_, _)| match (get_layer(*from), get_layer(*to)) {
            (Some(upper), Some(lower)) => {
                upper > lower || upper == lower && upper + 1 < layers.len() && get_module(from) != get_module(to)
            }
            _ => true,
        };
        let edges =
            self.list_dependencies().into_iter().flat_map(|(from, to)| to.into_iter().map(move |to| (from, to)));
        edges.filter(is_upward).collect()
    }

    /// The `mod.rs` files that do more than declare and re-export.
    pub fn find_defining_module_roots(&self) -> Vec<&str> {
        let files = self.files.values().filter(|file| file.name.ends_with("mod.rs") && !file.definitions.is_empty());
        files.map(|file| file.name.as_str()).collect()
    }

    /// The files outside `allowed_modules` that change the level of the `unsafe_code` lint.
    pub fn find_unsafe_files(&self, allowed_modules: &[&str]) -> Vec<&str> {
        let is_allowed = |module: &Segments| module.first().is_some_and(|top| allowed_modules.contains(&top.as_str()));
        let files = self.files.iter().filter(|(module, file)| file.has_unsafe_code_attribute && !is_allowed(module));
        files.map(|(_, file)| file.name.as_str()).collect()
    }

    /// The modules that `lib.rs` declares.
    pub fn list_top_level_modules(&self) -> BTreeSet<&str> {
        self.files.keys().filter_map(|module| module.first()).map(String::as_str).collect()
    }
}

pub fn has_unsafe_code_attribute(syntax: &syn::File) -> bool {
    fn contains_lint_name(tokens: TokenStream) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(name) => name == "unsafe_code",
            TokenTree::Group(group) => contains_lint_name(group.stream()),
            _ => false,
        })
    }
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_token_stream(&mut self, tokens: &TokenStream) {
            self.0 |= contains_lint_name(tokens.clone());
        }
    }
    let mut finder = Finder(false);
    finder.visit_file(syntax);
    finder.0
}

fn get_item_name(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Macro(item) => item.ident.as_ref()?,
        Item::Mod(item) if item.content.is_some() && !is_test_module(item) => &item.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        Item::Impl(_) => return Some("impl".into()),
        _ => return None,
    };
    Some(name.to_string())
}

fn is_test_module(module: &syn::ItemMod) -> bool {
    let mut lists = module.attrs.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

fn list_segments(path: &syn::Path) -> Segments {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

impl SourceFile {
    fn add_use_tree(&mut self, prefix: &[String], tree: &UseTree) {
        let append = |name: &syn::Ident| [prefix, &[name.to_string()][..usize::from(name != "self")]].concat();
        let (alias, path) = match tree {
            UseTree::Path(inner) => return self.add_use_tree(&append(&inner.ident), &inner.tree),
            UseTree::Group(group) => return group.items.iter().for_each(|inner| self.add_use_tree(prefix, inner)),
            UseTree::Glob(_) => return self.globs.push(prefix.to_vec()),
            UseTree::Name(leaf) => (None, append(&leaf.ident)),
            UseTree::Rename(leaf) => (Some(leaf.rename.to_string()), append(&leaf.ident)),
        };
        self.imports.insert(alias.or_else(|| path.last().cloned()).unwrap(), path.clone());
        self.mentioned_paths.insert(path);
    }

    /// A macro's arguments are not parsed, so its paths are read from the tokens.
    fn add_token_paths(&mut self, tokens: TokenStream) {
        let (mut path, mut colon_count) = (Segments::new(), 0);
        for token in tokens {
            match token {
                TokenTree::Punct(punct) if punct.as_char() == ':' => colon_count += 1,
                TokenTree::Ident(name) => {
                    if std::mem::take(&mut colon_count) != 2 {
                        path.clear();
                    }
                    path.push(name.to_string());
                    self.mentioned_paths.extend((path.len() > 1).then(|| path.clone()));
                }
                TokenTree::Group(group) => self.add_token_paths(group.stream()),
                _ => path.clear(),
            }
        }
    }
}

impl Visit<'_> for SourceFile {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if !is_test_module(module) {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use_tree(&[], &item.tree);
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if let (None, syn::Type::Path(own_type)) = (&item.trait_, &*item.self_ty) {
            self.extended_types.push(list_segments(&own_type.path));
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        // A lone lower-case name is a variable, or else its `use` has been recorded.
        let segments = list_segments(path);
        if segments.len() > 1 || segments[0].starts_with(char::is_uppercase) {
            self.mentioned_paths.insert(segments);
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, invocation: &syn::Macro) {
        self.add_token_paths(invocation.tokens.clone());
    }
}
