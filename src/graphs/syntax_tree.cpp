#include "graphs/syntax_tree.h"

#include <tree_sitter/api.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <stdexcept>

#include "graphs/oversized.h"

namespace magnet {
namespace {

constexpr size_t kMaxTokenBytes = 128;

using Tree = std::unique_ptr<TSTree, decltype(&ts_tree_delete)>;

thread_local size_t bytes_allocated = 0;  // by tree-sitter, ever

void* counted(void* block, size_t bytes) {
  if (block == nullptr && bytes > 0) std::abort();  // as tree-sitter's own allocator does
  bytes_allocated += bytes;
  return block;
}

void count_allocations() {
  ts_set_allocator(
      [](size_t bytes) { return counted(std::malloc(bytes), bytes); },
      [](size_t count, size_t bytes) { return counted(std::calloc(count, bytes), count * bytes); },
      [](void* old, size_t bytes) { return counted(std::realloc(old, bytes), bytes); }, std::free);
}

// Error recovery can scan the same text, or copy the same nodes, again and again. Counting what the
// lexer reads and the parser allocates bounds that and, unlike a timeout, gives the same verdict
// however busy the machine is.
class MeteredInput {
 public:
  static constexpr size_t kMaxPasses = 64;

  explicit MeteredInput(std::string_view text)
      : text_(text),
        reads_left_(kMaxPasses * (text.size() / kChunkBytes + 64)),
        most_allocated_(bytes_allocated +
                        kMaxPasses * kBytesPerPass * (text.size() + kChunkBytes)) {}

  bool exhausted() const { return reads_left_ == 0 || bytes_allocated > most_allocated_; }

  static bool should_stop(TSParseState* state) {
    return static_cast<const MeteredInput*>(state->payload)->exhausted();
  }

  static const char* read(void* self, uint32_t offset, TSPoint, uint32_t* length) {
    auto& input = *static_cast<MeteredInput*>(self);
    *length = 0;
    if (input.exhausted() || offset >= input.text_.size()) return "";
    --input.reads_left_;
    *length = std::min(kChunkBytes, input.text_.size() - offset);
    return input.text_.data() + offset;
  }

 private:
  static constexpr size_t kChunkBytes = 1024;
  static constexpr size_t kBytesPerPass = 32;  // that ordinary code allocates, for each of its own

  std::string_view text_;
  size_t reads_left_;
  size_t most_allocated_;
};

Tree run_parser(const TSLanguage* language, std::string_view text) {
  thread_local const std::unique_ptr<TSParser, decltype(&ts_parser_delete)> parser(
      ts_parser_new(), ts_parser_delete);
  if (!ts_parser_set_language(parser.get(), language)) {
    throw std::runtime_error("the tree-sitter library cannot load this version of the grammar");
  }
  MeteredInput metered(text);
  TSInput input{};
  input.payload = &metered;
  input.read = MeteredInput::read;
  input.encoding = TSInputEncodingUTF8;
  Tree tree(ts_parser_parse_with_options(parser.get(), nullptr, input,
                                         {&metered, MeteredInput::should_stop}),
            ts_tree_delete);
  if (metered.exhausted()) {
    ts_parser_reset(parser.get());  // or it would go on where it stopped
    throw Oversized(MeteredInput::kMaxPasses, "passes of the parser");
  }
  return tree;
}

class Cursor {
 public:
  explicit Cursor(TSNode root) : cursor_(ts_tree_cursor_new(root)) {}
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor() { ts_tree_cursor_delete(&cursor_); }

  TSTreeCursor* get() { return &cursor_; }

 private:
  TSTreeCursor cursor_;
};

template <class Matches>
const SyntaxNode* find_child(const SyntaxNode& parent, Matches matches) {
  for (const SyntaxNode* node = &parent + 1; node != parent.end(); node = node->end()) {
    if (matches(*node)) return node;
  }
  return nullptr;
}

}  // namespace

std::string as_token(std::string_view text) {
  size_t length = std::min(text.size(), kMaxTokenBytes);
  while (length > 0 && length < text.size() && (text[length] & 0xc0) == 0x80)
    --length;  // inside a character
  return std::string(text.substr(0, length));
}

std::string SyntaxNode::token() const {
  return as_token(text);
}

std::string_view text_of(const SyntaxNode* node) {
  return node != nullptr ? node->text : std::string_view();
}

const SyntaxNode* without_parentheses(const SyntaxNode* node) {
  while (node != nullptr && node->kind == "parenthesized_expression") {
    node = node->first_named_child();
  }
  return node;
}

const SyntaxNode* SyntaxNode::first_named_child() const {
  return find_child(*this, [](const SyntaxNode& node) { return node.named(); });
}

std::vector<const SyntaxNode*> SyntaxNode::named_children() const {
  std::vector<const SyntaxNode*> children;
  for (const SyntaxNode* node = this + 1; node != end(); node = node->end()) {
    if (node->named()) children.push_back(node);
  }
  return children;
}

const SyntaxNode* SyntaxNode::child(std::string_view field_name) const {
  return find_child(*this, [&](const SyntaxNode& node) { return node.field == field_name; });
}

const SyntaxNode* SyntaxNode::child_of_kind(std::string_view kind_name) const {
  return find_child(*this, [&](const SyntaxNode& node) { return node.kind == kind_name; });
}

Grammar::Grammar(const TSLanguage* language, Role (*role_of_named)(std::string_view))
    : language_(language), fields_(1) {
  static std::once_flag once;
  std::call_once(once, count_allocations);
  for (uint32_t symbol = 0; symbol < ts_language_symbol_count(language); ++symbol) {
    const std::string_view kind = ts_language_symbol_name(language, symbol);
    const bool named = ts_language_symbol_type(language, symbol) == TSSymbolTypeRegular;
    symbols_.push_back({kind, named ? role_of_named(kind) : Role::punctuation});
  }
  for (uint32_t field = 1; field <= ts_language_field_count(language); ++field) {
    fields_.emplace_back(ts_language_field_name_for_id(language, field));
  }
}

SyntaxTree Grammar::parse(const SourceText& source, size_t max_nodes) const {
  SyntaxTree tree;
  tree.text = std::make_unique<const std::string>(source.text);
  const std::string_view text = *tree.text;
  const Tree parsed = run_parser(language_, text);
  const TSNode root = ts_tree_root_node(parsed.get());
  const bool has_errors = ts_node_has_error(root);
  tree.nodes.reserve(std::min<size_t>(ts_node_descendant_count(root), max_nodes));

  Cursor cursor(root);
  std::vector<size_t> ancestors;
  size_t named = 0;
  uint32_t line = 0;
  while (true) {
    const TSNode node = ts_tree_cursor_current_node(cursor.get());
    const TSSymbol id = ts_node_symbol(node);
    const bool is_error = id >= symbols_.size();
    auto [kind, role] = is_error ? Symbol{"ERROR", Role::structure} : symbols_[id];
    if (role != Role::comment) {
      const uint32_t start = ts_node_start_byte(node);
      while (line < source.line_starts.size() && source.line_starts[line] <= start) ++line;
      if (role == Role::punctuation && tree.nodes[ancestors.back()].role == Role::spelled) {
        role = Role::spelling;
      }
      const SyntaxNode& added = tree.nodes.emplace_back(
          SyntaxNode{.kind = kind,
                     .field = fields_[ts_tree_cursor_current_field_id(cursor.get())],
                     .text = text.substr(start, ts_node_end_byte(node) - start),
                     .line = line,
                     .role = role});
      if (added.named() && ++named > max_nodes) throw Oversized(max_nodes, "syntax nodes");
      if (has_errors && (is_error || ts_node_is_missing(node))) {
        if (tree.damage == 0) tree.first_error_line = line;
        tree.damage += ts_node_descendant_count(node);
      }
      if (role < Role::comment && ts_tree_cursor_goto_first_child(cursor.get())) {
        ancestors.push_back(tree.nodes.size() - 1);
        continue;
      }
    }
    while (!ts_tree_cursor_goto_next_sibling(cursor.get())) {
      if (!ts_tree_cursor_goto_parent(cursor.get())) {
        // The fault lies inside a literal, or is a token that the grammar hides.
        if (has_errors && tree.damage == 0) tree.damage = 1;
        return tree;
      }
      tree.nodes[ancestors.back()].size = tree.nodes.size() - ancestors.back();
      ancestors.pop_back();
    }
  }
}

size_t count_named_nodes(const SyntaxNode& root) {
  return std::ranges::count_if(root.subtree(), &SyntaxNode::named);
}

std::shared_ptr<std::vector<SyntaxNode>> copy_without(
    const SyntaxNode& root,
    const std::function<bool(const SyntaxNode& node, const SyntaxNode& parent)>& is_left_out) {
  auto copy = std::make_shared<std::vector<SyntaxNode>>(1, root);
  std::vector<std::pair<const SyntaxNode*, size_t>> ancestors = {{&root, 0}};  // and their copies
  for (const SyntaxNode* node = &root + 1; !ancestors.empty();) {
    const auto [parent, index] = ancestors.back();
    if (node == parent->end()) {
      (*copy)[index].size = copy->size() - index;
      ancestors.pop_back();
    } else if (is_left_out(*node, *parent)) {
      node = node->end();
    } else {
      ancestors.emplace_back(node, copy->size());
      copy->push_back(*node++);
    }
  }
  return copy;
}

Graph build_ast(const SyntaxNode& root) {
  struct Ancestor {
    const SyntaxNode* end;
    uint32_t index;
  };
  Graph graph;
  graph.nodes.reserve(count_named_nodes(root));
  graph.edges.reserve(graph.nodes.capacity());
  std::vector<Ancestor> ancestors;
  for (const SyntaxNode& node : root.subtree()) {
    while (!ancestors.empty() && ancestors.back().end <= &node) ancestors.pop_back();
    if (node.named()) {
      const auto index = static_cast<uint32_t>(graph.nodes.size());
      graph.nodes.push_back({.kind = std::string(node.kind), .tokens = {}, .line = node.line});
      if (!ancestors.empty()) graph.edges.push_back({ancestors.back().index, index});
      ancestors.push_back({node.end(), index});
    }
    if (node.is_token() && !node.text.empty()) {
      graph.nodes[ancestors.back().index].tokens.push_back(node.token());
    }
  }
  return graph;
}

}  // namespace magnet
