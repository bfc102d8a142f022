#include "graphs/c/parser.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "graphs/c/brackets.h"
#include "graphs/c/function_parser.h"
#include "graphs/c/functions.h"
#include "graphs/c/grammars.h"
#include "graphs/c/oddities.h"
#include "graphs/c/words.h"
#include "graphs/oversized.h"

namespace magnet::c {
namespace {

// The compiler of semantic graphs gets the tree's text, and often lacks the header that defines
// the macro in `class API Name {`.
void blank_export_macros(const Tokens& tokens, std::string& text) {
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token& macro = tokens[at + 1];
    if (tokens[at].is("class", "struct") && !tokens[at].hidden && tokens[at].instead == nullptr &&
        macro.hidden && looks_like_macro(macro) && is_name(tokens[at + 2])) {
      text.replace(macro.begin, macro.text.size(), macro.text.size(), ' ');
    }
  }
}

// Whether these are rows that another file includes: values, names or calls of a macro.
bool is_list_of_rows(const Tokens& tokens) {
  size_t rows = 0;
  for (size_t at = 0; at < tokens.size();
       at = tokens[at].is_word() ? tokens.past_call(at) : tokens.past(at)) {
    const Token& token = tokens[at];
    if (token.is(",", "-") || token.is_directive()) continue;
    const bool is_row =
        token.is_word()
            ? is_name(token) &&
                  (tokens.opens(at + 1, "(") ||
                   (token.starts_line && (tokens[at + 1].is(",") || tokens[at - 1].is(","))))
            : token.kind == Token::Kind::literal || tokens.opens(at, "{");
    if (!is_row) return false;
    ++rows;
  }
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].is(";")) return false;
  }
  return rows > 1;
}

class FileParser {
 public:
  FileParser(SourceText source, Language language, size_t max_nodes)
      : text_(std::make_unique<std::string>(std::move(source.text))),
        line_starts_(std::move(source.line_starts)),
        language_(language),
        max_nodes_(max_nodes) {}

  SyntaxTree parse() {
    join_spliced_tokens(*text_);
    Readings readings = resolve_conditionals(lex(*text_, line_starts_));
    Tokens& tokens = readings.all.front().tokens;
    const uint32_t unbalanced_line = balance_braces(tokens, readings.macros);
    note_damage({{}, unbalanced_line > 0 ? 1U : 0U, unbalanced_line});
    match_brackets(tokens);

    const bool is_list = is_list_of_rows(tokens);
    const Outline outline = read_outline(tokens, readings.macros);
    parse_functions(tokens, outline);
    for (size_t index = 1; index < readings.all.size(); ++index) {
      read_other_branch(readings.all[index], readings.macros);
    }
    assemble(try_to_parse_rest(tokens, outline));
    if (count_named_nodes(tree_.root()) > max_nodes_) throw Oversized(max_nodes_, "syntax nodes");
    reconcile();
    const bool declares =
        !outline.has_statements &&
        (outline.has_declarations || outline.has_scopes || readings.has_directives);
    tree_.only_declares = bodies_.empty() && tree_.lost.empty() && (declares || is_list);
    blank_export_macros(tokens, *text_);
    tree_.text = std::move(text_);
    return std::move(tree_);
  }

 private:
  struct Body {
    LostFunction function;  // what to report if the tree lacks it
    bool is_found = false;
  };

  size_t offset_of(const SyntaxNode& node) const { return node.text.data() - text_->data(); }

  void note_damage(const Piece& piece) {
    const uint32_t line = piece.first_error_line;
    tree_.damage += piece.damage;
    if (line > 0 && (tree_.first_error_line == 0 || line < tree_.first_error_line)) {
      tree_.first_error_line = line;
    }
  }

  Outline read_outline(Tokens& tokens, const Macros& macros) {
    Tokens unedited = tokens;
    Outline outline = outline_of(tokens, 0, macros);
    const bool only_calls_macros = outline.has_scopes && outline.nameless.empty();
    if (!outline.functions.empty() || !outline.has_statements || only_calls_macros) {
      outline.has_statements = !outline.nameless.empty();
      for (const size_t at : outline.nameless) tree_.lost.push_back({{}, tokens[at].line});
      return outline;
    }
    tokens = std::move(unedited);
    return outline_of_bare_statements(tokens, macros);
  }

  void parse_functions(Tokens& tokens, const Outline& outline) {
    for (const FunctionRange& function : outline.functions) {
      const Token& name = tokens[function.head.name];
      const uint32_t end = tokens[function.end - 1].end;
      bodies_[tokens[function.body].begin].function = {as_token(name.text), name.line};
      if (function.is_local) continue;
      body_ends_[tokens[function.body].begin] = end;
      if (std::optional<Piece> piece = try_to_parse(tokens, function)) {
        note_damage(*piece);
        nodes_ += count_named_nodes(piece->nodes.front());
        if (nodes_ > max_nodes_) throw Oversized(max_nodes_, "syntax nodes");
        pieces_[tokens[function.begin].begin] = std::move(piece->nodes);
      }
    }
  }

  // Where a whole file has no limit on its size, one function that defeats the parser is lost
  // alone.
  std::optional<Piece> try_to_parse(Tokens& tokens, const FunctionRange& function) const try {
    return parse_function(*text_, tokens, function, language_, max_nodes_);
  } catch (const Oversized&) {
    if (max_nodes_ != SIZE_MAX) throw;
    return std::nullopt;
  }

  // Takes the whole functions from a branch of `#if` that the file's own reading left out.
  void read_other_branch(Reading& reading, const Macros& macros) {
    Tokens& tokens = reading.tokens;
    match_brackets(tokens);
    size_t begin = 0;
    const auto next = body_ends_.upper_bound(reading.fork);
    if (next != body_ends_.begin() && std::prev(next)->second > reading.fork) {
      // It begins among statements, which last until it closes their function.
      begin = tokens.size();
      for (size_t at = 0; at < tokens.size(); at = tokens.past_in_code(at)) {
        if (tokens[at].is("}") && tokens[at].indent == 0) begin = at + 1;
      }
    }
    parse_functions(tokens, outline_of(tokens, begin, macros));
  }

  Piece parse_rest(Tokens& tokens, const Outline& outline) {
    for (const FunctionRange& function : outline.functions) {
      if (!function.is_local) tokens.collapse(function.begin, function.end, kPlaceholder);
    }
    for (const auto& [begin, end] : outline.macros) tokens.collapse(begin, end, kPlaceholder);
    Piece rest =
        Draft(*text_).add(tokens, 0, tokens.size()).parse(grammar_of(language_), max_nodes_);
    if (rest.damage > 0) {
      smooth_oddities(tokens, 0, tokens.size());
      // Outside a block, the grammar lacks statements such as `a << b;`.
      const bool is_block = outline.functions.empty() && outline.has_statements;
      Draft draft(*text_);
      draft.insert(is_block ? "{" : "").add(tokens, 0, tokens.size()).insert(is_block ? "}" : "");
      rest = parse_as_either(draft, language_, max_nodes_);
    }
    note_damage(rest);
    return rest;
  }

  // Nor does what stands between the functions take them with it.
  Piece try_to_parse_rest(Tokens& tokens, const Outline& outline) try {
    return parse_rest(tokens, outline);
  } catch (const Oversized&) {
    if (max_nodes_ != SIZE_MAX || pieces_.empty()) throw;
    ++tree_.damage;
    return Draft(*text_).parse(grammar_of(language_), max_nodes_);
  }

  // Puts each function where its placeholder is. One that has none goes before the next.
  void assemble(const Piece& rest) {
    struct Open {
      const SyntaxNode* end;
      size_t index;
    };
    std::vector<SyntaxNode>& nodes = tree_.nodes;
    std::vector<Open> open;
    const auto close_before = [&](const SyntaxNode* node) {
      for (; !open.empty() && open.back().end <= node; open.pop_back()) {
        nodes[open.back().index].size = nodes.size() - open.back().index;
      }
    };
    const auto place_up_to = [&](size_t offset) {
      while (!pieces_.empty() && pieces_.begin()->first <= offset) {
        const auto piece = pieces_.extract(pieces_.begin());
        nodes.insert(nodes.end(), piece.mapped().begin(), piece.mapped().end());
      }
    };
    const SyntaxNode& root = rest.nodes.front();
    nodes.push_back(root);
    for (const SyntaxNode* node = &root + 1; node != root.end(); ++node) {
      close_before(node);
      if (node->is("preproc_call", "preproc_directive") && pieces_.contains(offset_of(*node))) {
        place_up_to(offset_of(*node));
        node = node->end() - 1;
      } else {
        open.push_back({node->end(), nodes.size()});
        nodes.push_back(*node);
      }
    }
    close_before(root.end());
    place_up_to(SIZE_MAX);
    nodes.front().size = nodes.size();
  }

  // The outline says what is a function. Around macros, the grammar sees others, and misses some.
  void reconcile() {
    for (SyntaxNode& node : tree_.nodes) {
      const SyntaxNode* body = body_of(node);
      if (body == nullptr) continue;
      const SyntaxNode* block = body->is("try_statement") ? body->child("body") : body;
      const auto known = bodies_.find(offset_of(block != nullptr ? *block : *body));
      if (known != bodies_.end()) {
        known->second.is_found = true;
      } else {
        node.kind = "ERROR";
        (&node)[body - &node].field = {};
        note_damage({{}, 1, node.line});
      }
    }
    for (auto& [offset, body] : bodies_) {
      if (!body.is_found) tree_.lost.push_back(std::move(body.function));
    }
    std::ranges::stable_sort(tree_.lost, {}, &LostFunction::line);
    if (!tree_.lost.empty()) note_damage({{}, 1, tree_.lost.front().line});
  }

  std::unique_ptr<std::string> text_;
  std::vector<uint32_t> line_starts_;
  Language language_;
  size_t max_nodes_;
  size_t nodes_ = 0;
  SyntaxTree tree_;
  // These three are by offset in the source.
  std::map<size_t, std::vector<SyntaxNode>> pieces_;
  std::map<size_t, Body> bodies_;
  std::map<size_t, size_t> body_ends_;
};

}  // namespace

SyntaxTree parse(std::string_view source, Language language, size_t max_nodes) {
  return FileParser(prepare_source(source), language, max_nodes).parse();
}

}  // namespace magnet::c
