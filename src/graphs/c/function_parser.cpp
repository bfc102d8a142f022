#include "graphs/c/function_parser.h"

#include <algorithm>
#include <utility>

#include "graphs/c/expressions.h"
#include "graphs/c/functions.h"
#include "graphs/c/grammars.h"
#include "graphs/c/oddities.h"
#include "graphs/c/words.h"

namespace magnet::c {
namespace {

class FunctionParser {
 public:
  FunctionParser(std::string_view source, Tokens& tokens, const FunctionRange& function,
                 Language language, size_t max_nodes)
      : source_(source),
        tokens_(tokens),
        function_(function),
        head_(function.head),
        language_(function.is_member ? Language::cpp : language),
        max_nodes_(max_nodes),
        has_type_(shows_type()) {}

  std::optional<Piece> parse() {
    // Only the C grammar knows K&R, and only that of C++ a function with no type.
    const Language likely = function_.is_old_style ? Language::c
                            : has_type_            ? language_
                                                   : Language::cpp;
    std::optional<Piece> piece = parse_up_to(function_.end, likely);
    if (!piece) {
      piece = parse_head();
      if (!piece) return std::nullopt;
      attach_body(*piece);
    }
    stretch(*piece);
    return piece;
  }

 private:
  // Each step gives up more of the head.
  enum class Step : uint8_t {
    none,
    template_heads,
    specifiers,
    name,
    each_parameter,
    tail,
    parameters
  };

  size_t offset_of(const SyntaxNode& node) const { return node.text.data() - source_.data(); }

  bool shows_type() const {
    for (size_t at = head_.specifiers; at < head_.qualifier; ++at) {
      const Keyword keyword = keyword_of(tokens_[at]);
      if (!tokens_[at].hidden && tokens_[at].is_word() && keyword != Keyword::specifier)
        return true;
    }
    return false;
  }

  // All of the function, or its head with an empty body. Nothing unless it parses with no error.
  std::optional<Piece> parse_up_to(size_t end, Language language) const {
    const bool in_class =
        function_.is_member && head_.qualifier == head_.name && language != Language::c;
    Draft draft(source_);
    if (in_class) draft.insert("struct _{");
    if ((function_.is_old_style && !has_type_) || needs_type_) draft.insert("int");
    draft.add(tokens_, function_.begin, end);
    if (end == function_.body) draft.insert("{}");
    if (in_class) draft.insert("};");
    Piece piece = draft.parse(grammar_of(language), max_nodes_);
    const auto found = std::ranges::find(piece.nodes, "function_definition", &SyntaxNode::kind);
    if (piece.damage > 0 || found == piece.nodes.end() || !is_this_function(*found, end)) {
      return std::nullopt;
    }
    auto top = found;
    for (auto node = found;
         node != piece.nodes.begin() && (--node)->kind != "field_declaration_list";) {
      if (node->is("template_declaration", "friend_declaration", "linkage_specification") &&
          node->end() == found->end()) {
        top = node;
      }
    }
    piece.nodes = std::vector(top, top + top->size);
    piece.nodes.front().field = {};
    return piece;
  }

  bool is_this_function(const SyntaxNode& definition, size_t end) const {
    const SyntaxNode* name = Declarator(definition.child("declarator")).name;
    const SyntaxNode* body = body_of(definition);
    if (name == nullptr || body == nullptr) return false;
    const size_t name_at = tokens_[head_.name].begin;
    return offset_of(*name) >= tokens_[head_.qualifier].begin && offset_of(*name) <= name_at &&
           name_at < offset_of(*name) + name->text.size() &&
           (end == function_.body || offset_of(*body) + body->text.size() == tokens_[end - 1].end);
  }

  std::optional<Piece> parse_head() {
    for (size_t at = head_.tail; at < function_.body; ++at) {
      if (tokens_[at].is("try")) tokens_.hide(at, at + 1);
    }
    smooth_oddities(tokens_, head_.parameters + 1, tokens_.past(head_.parameters));
    smooth_oddities(tokens_, head_.tail, function_.is_old_style ? 0 : function_.body);
    for (const Step step : {Step::none, Step::template_heads, Step::specifiers,
                            Step::each_parameter, Step::name, Step::tail, Step::parameters}) {
      if (!simplify(step)) continue;
      for (const Language language : {language_, other_dialect(language_)}) {
        std::optional<Piece> piece = parse_up_to(function_.body, language);
        if (!piece) continue;
        if (step >= Step::tail && !looks_like_macro(tokens_[head_.name])) {
          piece->damage = 1;
          piece->first_error_line = tokens_[head_.name].line;
        }
        return piece;
      }
    }
    return std::nullopt;
  }

  // Returns whether the head is worth another try.
  bool simplify(Step step) {
    const size_t after = tokens_.past(head_.parameters);
    switch (step) {
      case Step::none:
        return true;
      case Step::template_heads:
        tokens_.hide(function_.begin, head_.specifiers);
        if (tokens_[head_.tail].is("requires")) tokens_.hide(head_.tail, start_of_member_values());
        return function_.begin < head_.specifiers || tokens_[head_.tail].is("requires");
      case Step::specifiers:
        if (has_type_) {
          tokens_.collapse(head_.specifiers, head_.qualifier);
        } else {
          tokens_.hide(head_.specifiers, head_.qualifier);
        }
        tokens_.hide(head_.name_end, head_.parameters);
        tokens_.hide(after, function_.is_old_style ? head_.end : start_of_member_values());
        return true;
      case Step::each_parameter:
        for_each_item(tokens_, head_.parameters,
                      [&](size_t begin, size_t end) { simplify_parameter(begin, end); });
        return true;
      case Step::name:
        tokens_.hide(head_.qualifier, head_.name);
        tokens_.collapse(head_.name, head_.name_end);
        needs_type_ = !has_type_ && !tokens_[start_of_member_values()].is(":");
        return true;
      case Step::tail:
        tokens_.hide(after, function_.body);
        return true;
      case Step::parameters:
        tokens_.hide(head_.parameters + 1, after - 1);
        return true;
    }
    return false;
  }

  size_t start_of_member_values() const {
    size_t at = head_.tail;
    while (at < function_.body && !tokens_[at].is(":")) at = tokens_.past(at);
    return at;
  }

  // A type and a name, or for a macro's argument one word.
  void simplify_parameter(size_t begin, size_t end) {
    if (begin == end) {
      tokens_.edit(end).before = "_";
      return;
    }
    size_t value = begin;
    while (value < end && !tokens_[value].is("=")) value = tokens_.past(value);
    const bool is_named =
        value > begin + 1 && is_name(tokens_[value - 1]) &&
        (tokens_[value - 2].is_word() || tokens_[value - 2].is("*", "&", "&&", ">", "...", ")"));
    if (!is_named) return tokens_.collapse(begin, end);
    tokens_.collapse(begin, value - 1);
    tokens_.hide(value, end);
  }

  // Puts the body, which is parsed under a head that cannot fail, in place of the empty one.
  void attach_body(Piece& head) const {
    smooth_oddities(tokens_, function_.body, function_.end);
    Draft draft(source_);
    draft.insert(function_.end > tokens_.past(function_.body) ? "void _() try" : "void _()");
    const Piece body =
        parse_as_either(draft.add(tokens_, function_.body, function_.end), language_, max_nodes_);
    const SyntaxNode* const end = body.nodes.data() + body.nodes.size();
    const auto parameters = std::ranges::find(body.nodes, "parameter_list", &SyntaxNode::kind);
    const SyntaxNode* first = parameters != body.nodes.end() && parameters->text.empty()
                                  ? parameters->end()
                                  : &body.nodes[1];

    constexpr size_t kEmptyBody = 3;  // nodes
    std::vector<SyntaxNode>& nodes = head.nodes;
    const size_t at = nodes.size() - kEmptyBody;
    const bool is_one =
        first != end && first->end() == end && first->is("compound_statement", "try_statement");
    nodes.resize(is_one ? at : at + 1);
    nodes.insert(nodes.end(), first, end);
    for (size_t child = at + 1; !is_one && child < nodes.size(); child += nodes[child].size) {
      nodes[child].field = {};
    }
    for (size_t node = 0; node < at; ++node) {
      if (node + nodes[node].size == at + kEmptyBody) nodes[node].size = nodes.size() - node;
    }
    nodes[at].size = nodes.size() - at;
    nodes[at].field = "body";
    if (!is_one) cover(nodes[at], function_.body);
    if (head.damage == 0) head.first_error_line = body.first_error_line;
    head.damage += body.damage;
  }

  void cover(SyntaxNode& node, size_t first) const {
    const size_t begin = tokens_[first].begin;
    node.text = source_.substr(begin, tokens_[function_.end - 1].end - begin);
    node.line = tokens_[first].line;
  }

  // The function's text includes the macros of its head, which the grammar was not shown.
  void stretch(Piece& piece) const {
    const auto definition =
        std::ranges::find(piece.nodes, "function_definition", &SyntaxNode::kind);
    if (definition != piece.nodes.begin()) cover(piece.nodes.front(), function_.begin);
    cover(*definition, head_.specifiers);
    piece.nodes.back().line = tokens_[function_.end - 1].line;  // whatever became of the brace
  }

  std::string_view source_;
  Tokens& tokens_;
  const FunctionRange& function_;
  const Head& head_;
  Language language_;
  size_t max_nodes_;
  bool has_type_;
  bool needs_type_ = false;
};

}  // namespace

std::optional<Piece> parse_function(std::string_view source, Tokens& tokens,
                                    const FunctionRange& function, Language language,
                                    size_t max_nodes) {
  return FunctionParser(source, tokens, function, language, max_nodes).parse();
}

}  // namespace magnet::c
