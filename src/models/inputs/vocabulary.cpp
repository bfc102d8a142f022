#include "models/inputs/vocabulary.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "base/hash.h"
#include "data/semantic_variant.h"
#include "models/inputs/sub_tokens.h"

namespace magnet {
namespace {

constexpr uint32_t kNever = std::numeric_limits<uint32_t>::max();

std::vector<std::string> pieces_of(const std::string& token, const InputOptions& options) {
  return options.sub_tokens ? split_sub_tokens(token) : std::vector{token};
}

// In how many fragments each string occurs. A name that one fragment repeats is still rare.
class FragmentCounts {
 public:
  void add(const std::string& text, uint32_t fragment) {
    Count& count = counts_[text];
    if (std::exchange(count.last_fragment, fragment) != fragment) ++count.fragments;
  }

  std::vector<std::string> most_frequent(int64_t min_count, size_t limit) const {
    std::vector<std::pair<int64_t, std::string_view>> ranked;
    for (const auto& [text, count] : counts_) {
      if (count.fragments >= min_count) ranked.emplace_back(-count.fragments, text);
    }
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), limit));
    std::vector<std::string> texts;
    texts.reserve(ranked.size());
    for (const auto& entry : ranked) texts.emplace_back(entry.second);
    return texts;
  }

 private:
  struct Count {
    int64_t fragments = 0;
    uint32_t last_fragment = kNever;
  };
  std::unordered_map<std::string, Count> counts_;
};

// Tokens are bytes in any encoding, and JSON holds Unicode. Each byte becomes the code point of its
// value, which is Latin-1.
std::vector<std::string> bytes_to_text(const std::vector<std::string>& strings) {
  std::vector<std::string> texts;
  for (const std::string& bytes : strings) {
    std::string& text = texts.emplace_back();
    for (const unsigned char byte : bytes) {
      if (byte >= 0x80) text += static_cast<char>(0xc0 | byte >> 6);
      text += static_cast<char>(byte >= 0x80 ? byte & 0xbf : byte);
    }
  }
  return texts;
}

std::vector<std::string> text_to_bytes(const std::vector<std::string>& texts) {
  std::vector<std::string> strings;
  for (const std::string& text : texts) {
    std::string& bytes = strings.emplace_back();
    for (size_t at = 0; at < text.size(); ++at) {
      const auto lead = static_cast<unsigned char>(text[at]);
      bytes += static_cast<char>(lead < 0x80 ? lead : lead << 6 | (text[++at] & 0x3f));
    }
  }
  return strings;
}

std::unordered_map<std::string_view, int32_t> number_from(int32_t first,
                                                          const std::vector<std::string>& texts) {
  std::unordered_map<std::string_view, int32_t> rows;
  for (const std::string& text : texts) rows.emplace(text, first++);
  return rows;
}

}  // namespace

std::string Vocabulary::to_json() const {
  return nlohmann::json{{"kinds", bytes_to_text(kinds)}, {"tokens", bytes_to_text(tokens)}}.dump();
}

Vocabulary Vocabulary::from_json(const std::string& text) {
  const auto json = nlohmann::json::parse(text);
  return {text_to_bytes(json.at("kinds")), text_to_bytes(json.at("tokens"))};
}

std::shared_ptr<const StoredGraph> input_graph(const Dataset& data, uint32_t fragment, View view,
                                               const InputOptions& options) {
  const auto stored = data.fragment(fragment);
  const StoredGraph& graph = (*stored)[static_cast<size_t>(view)];
  if (view != View::semantic) return {stored, &graph};
  return std::make_shared<StoredGraph>(variant_graph(data, fragment, options.variant));
}

Vocabulary build_vocabulary(const Dataset& data, const std::string& split,
                            const InputOptions& options) {
  const std::vector<std::string>& strings = data.strings();
  FragmentCounts kinds;
  FragmentCounts tokens;
  // A string is looked at once a fragment, however often it occurs there.
  std::vector<uint32_t> kind_seen_in(strings.size(), kNever);
  std::vector<uint32_t> token_seen_in(strings.size(), kNever);
  for (const uint32_t index : data.fragments_of(split)) {
    for (const View view : options.views) {
      const auto input = input_graph(data, index, view, options);
      const StoredGraph& graph = *input;
      for (const uint32_t kind : graph.kinds) {
        if (std::exchange(kind_seen_in[kind], index) != index) kinds.add(strings[kind], index);
      }
      if (!options.reads_tokens(view)) continue;
      for (const uint32_t token : graph.tokens) {
        if (std::exchange(token_seen_in[token], index) == index) continue;
        for (const std::string& piece : pieces_of(strings[token], options))
          tokens.add(piece, index);
      }
    }
  }
  return {kinds.most_frequent(1, strings.size()),
          tokens.most_frequent(options.min_count, options.max_tokens)};
}

StringRows::StringRows(const std::vector<std::string>& strings, const Vocabulary& vocabulary,
                       const InputOptions& options) {
  const auto first_token = static_cast<int32_t>(1 + vocabulary.kinds.size());
  const auto first_bucket = first_token + static_cast<int32_t>(vocabulary.tokens.size());
  const auto kinds = number_from(1, vocabulary.kinds);
  const auto tokens = number_from(first_token, vocabulary.tokens);
  for (const std::string& text : strings) {
    const auto kind = kinds.find(text);
    kind_rows_.push_back(kind == kinds.end() ? 0 : kind->second);
    for (const std::string& piece : pieces_of(text, options)) {
      const auto token = tokens.find(piece);
      token_rows_.push_back(token != tokens.end()
                                ? token->second
                                : first_bucket + hash_bytes(piece) % options.hash_buckets);
    }
    token_offsets_.push_back(token_rows_.size());
  }
}

}  // namespace magnet
