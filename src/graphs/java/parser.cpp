#include "graphs/java/parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <string>
#include <utility>

extern "C" const TSLanguage* tree_sitter_java();

namespace magnet::java {
namespace {

Role java_role(std::string_view kind) {
  const auto among = [&](std::initializer_list<std::string_view> kinds) {
    return std::ranges::find(kinds, kind) != kinds.end();
  };
  if (kind.ends_with("_comment")) return Role::comment;
  if (among({"identifier", "type_identifier", "underscore_pattern"})) return Role::name;
  if (among({"true", "false"}) || (kind.ends_with("_literal") && kind != "class_literal")) {
    return Role::literal;
  }
  if (among({"integral_type", "floating_point_type", "boolean_type", "void_type", "this", "super",
             "asterisk", "requires_modifier"})) {
    return Role::word;
  }
  if (among({"assignment_expression", "binary_expression", "unary_expression", "update_expression",
             "instanceof_expression", "ternary_expression", "modifiers"})) {
    return Role::spelled;
  }
  return Role::structure;
}

SyntaxTree parse_as_file(const SourceText& source, size_t max_nodes) {
  static const Grammar grammar(tree_sitter_java(), java_role);
  return grammar.parse(source, max_nodes);
}

// The grammar takes constructors and initialisers only inside a class, so lend them one.
std::optional<SyntaxTree> parse_as_members(SourceText source, size_t max_nodes) {
  constexpr std::string_view kOpening = "class C{";
  constexpr size_t kLentNodes = 3;
  source.text = fmt::format("{}{}\n}}", kOpening, source.text);
  for (uint32_t& start : std::span(source.line_starts).subspan(1)) start += kOpening.size();
  SyntaxTree tree = parse_as_file(source, std::max(max_nodes, max_nodes + kLentNodes));

  const SyntaxNode* lent = tree.root().child_of_kind("class_declaration");
  if (lent != &tree.root() + 1 || lent->end() != tree.root().end()) return std::nullopt;
  const SyntaxNode* body = lent->child("body");
  if (body == nullptr || body->size < 4) return std::nullopt;
  std::vector<SyntaxNode> nodes{tree.root()};
  nodes.insert(nodes.end(), body + 2, body->end() - 1);  // between the braces
  nodes[0].size = nodes.size();
  nodes[0].line = nodes[1].line;
  tree.nodes = std::move(nodes);
  return tree;
}

SyntaxTree parse_either_way(const SourceText& source, size_t max_nodes) {
  SyntaxTree tree = parse_as_file(source, max_nodes);
  if (tree.damage == 0) return tree;
  std::optional<SyntaxTree> members = parse_as_members(source, max_nodes);
  return members && members->damage < tree.damage ? std::move(*members) : std::move(tree);
}

// The length of the comment or the quoted literal that `rest` starts with, or zero.
size_t opaque_length(std::string_view rest) {
  for (const auto& [opening, closing] : {std::pair<std::string_view, std::string_view>{"//", "\n"},
                                         {"/*", "*/"},
                                         {R"(""")", R"(""")"},
                                         {"\"", "\""},
                                         {"'", "'"}}) {
    if (!rest.starts_with(opening)) continue;
    for (size_t at = opening.size(); at < rest.size(); ++at) {
      if (rest.substr(at).starts_with(closing)) return at + closing.size();
      if (opening.size() == 1 && rest[at] == '\n') return at;
      if (opening[0] != '/' && rest[at] == '\\') ++at;
    }
    return rest.size();
  }
  return 0;
}

// The length of the name, keyword or number that `rest` starts with, or zero.
size_t word_length(std::string_view rest) {
  const auto ends_word = [](unsigned char byte) {
    return byte < 0x80 && std::isalnum(byte) == 0 && byte != '_' && byte != '$';
  };
  return std::ranges::find_if(rest, ends_word) - rest.begin();
}

// Words and single symbols, without spaces, comments and quoted literals.
std::vector<std::string_view> split_into_tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    const size_t opaque = opaque_length(text);
    const size_t length = text.starts_with("...") ? 3 : std::max({opaque, word_length(text), 1UL});
    if (opaque == 0 && std::isspace(static_cast<unsigned char>(text[0])) == 0) {
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(length);
  }
  return tokens;
}

// Blanks valid Java that the grammar lacks and that no flow depends on: `final` in a pattern, the
// `Outer.` of a record pattern `Outer.Inner(...)`, and an annotation before the dots of varargs.
std::string without_grammar_gaps(std::string_view text) {
  const std::vector<std::string_view> tokens = split_into_tokens(text);
  std::string result(text);
  const auto blank = [&](size_t first, size_t end) {
    for (; first < end; ++first) {
      std::fill_n(result.begin() + (tokens[first].data() - text.data()), tokens[first].size(), ' ');
    }
  };
  bool in_pattern = false;
  size_t depth = 0;  // of brackets in the pattern
  size_t name = 0;   // where the latest dotted name starts
  for (size_t at = 1; at < tokens.size(); ++at) {
    const std::string_view token = tokens[at];
    const bool in_name = token == "." || word_length(token) > 0;
    if (token == "..." && name > 0 && tokens[name - 1] == "@") blank(name - 1, at);
    if (in_pattern && token == "(") blank(name, at - 1);
    if (in_pattern && token == "final") blank(at, at + 1);
    if (token != "." && tokens[at - 1] != ".") name = at;

    if (token == "case" || token == "instanceof") {
      in_pattern = true;
      depth = 0;
    } else if (token == "(" || token == "<") {
      ++depth;
    } else if (depth > 0 && (token == ")" || token == ">")) {
      --depth;
    } else if (token == ";" || token == ":" || token == "-" ||
               (depth == 0 && (!in_name || token == "when"))) {
      in_pattern = false;
    }
  }
  return result;
}

// Drops the unfinished statement of text that ends inside braces, and closes them. The parser's own
// recovery would give up the whole declaration, and its tokens are unreliable after an error.
std::optional<std::string> close_cut_off(std::string_view text) {
  struct Bracket {
    char opening;
    size_t outer;
  };
  std::vector<Bracket> brackets{{'\0', 0}};
  size_t open = 0;
  size_t kept = 0;
  size_t open_at_kept = 0;
  for (size_t at = 0; at < text.size(); at += std::max<size_t>(1, opaque_length(text.substr(at)))) {
    const char symbol = text[at];
    if (symbol == '{' || symbol == '(') {
      brackets.push_back({symbol, open});
      open = brackets.size() - 1;
    } else if (symbol == ')' && brackets[open].opening == '(') {
      open = brackets[open].outer;
    } else if (symbol == '}') {
      while (brackets[open].opening == '(') open = brackets[open].outer;
      open = brackets[open].outer;
    }
    if ((symbol == '{' || symbol == '}' || symbol == ';') && brackets[open].opening != '(') {
      kept = at + 1;
      open_at_kept = open;
    }
  }
  if (open_at_kept == 0) return std::nullopt;
  std::string closed(text.substr(0, kept));
  for (open = open_at_kept; open != 0; open = brackets[open].outer) {
    const bool in_block = brackets[brackets[open].outer].opening == '{';
    closed += brackets[open].opening == '{' ? "}" : in_block ? ");" : ")";
  }
  return closed;
}

}  // namespace

SyntaxTree parse(std::string_view bytes, size_t max_nodes) {
  SourceText source = prepare_source(bytes, UnicodeEscapes::translated);
  SyntaxTree tree = parse_either_way(source, max_nodes);
  if (tree.damage == 0) return tree;
  if (std::string plainer = without_grammar_gaps(source.text); plainer != source.text) {
    source.text = std::move(plainer);
    tree = parse_either_way(source, max_nodes);
    if (tree.damage == 0) return tree;
  }
  std::optional<std::string> closed = close_cut_off(source.text);
  if (!closed) return tree;

  const size_t last = source.text.find_last_not_of(" \t\n");
  const auto last_line =
      std::ranges::upper_bound(source.line_starts, last) - source.line_starts.begin();
  source.text = std::move(*closed);
  SyntaxTree repaired = parse_either_way(source, max_nodes);
  if (repaired.damage >= tree.damage) return tree;
  if (repaired.damage++ == 0) repaired.first_error_line = last_line;
  return repaired;
}

}  // namespace magnet::java
