#include "models/inputs/vocabulary.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "base/hash.h"
#include "models/inputs/sub_tokens.h"

namespace magnet {
namespace {

constexpr uint64_t kNever = std::numeric_limits<uint64_t>::max();

std::vector<std::string> pieces_of(const std::string& token, const InputOptions& options) {
  return options.sub_tokens ? split_sub_tokens(token) : std::vector{token};
}

// In how many fragments each string occurs. A name that one fragment repeats is still rare.
class FragmentCounts {
 public:
  void add(const std::string& text, uint64_t fragment) {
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
    uint64_t last_fragment = kNever;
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

int32_t bucket_row(const std::string& piece, const Vocabulary& vocabulary,
                   const InputOptions& options) {
  return vocabulary.first_bucket() + static_cast<int32_t>(hash_bytes(piece) % options.hash_buckets);
}

}  // namespace

std::string Vocabulary::to_json() const {
  return nlohmann::json{{"kinds", bytes_to_text(kinds)}, {"tokens", bytes_to_text(tokens)}}.dump();
}

Vocabulary Vocabulary::from_json(const std::string& text) {
  const auto json = nlohmann::json::parse(text);
  return {text_to_bytes(json.at("kinds")), text_to_bytes(json.at("tokens"))};
}

Vocabulary build_vocabulary(std::span<const TrainingSet> sets, const InputOptions& options) {
  FragmentCounts kinds;
  FragmentCounts tokens;
  uint64_t number = 0;  // of the fragment, over all sets
  for (const TrainingSet& set : sets) {
    const std::vector<std::string>& strings = set.data.strings();
    const std::unique_ptr<GraphReader> reader = options.reader(set.data);
    // A string is looked at once a fragment, however often it occurs there.
    std::vector<uint64_t> kind_seen_in(strings.size(), kNever);
    std::vector<uint64_t> token_seen_in(strings.size(), kNever);
    for (const uint32_t fragment : set.fragments) {
      ++number;
      for (const View view : options.views) {
        const auto graph = reader->graph(fragment, view);
        for (const uint32_t kind : graph->kinds) {
          if (std::exchange(kind_seen_in[kind], number) != number) kinds.add(strings[kind], number);
        }
        if (!options.reads_tokens(view)) continue;
        for (const uint32_t token : graph->tokens) {
          if (std::exchange(token_seen_in[token], number) == number) continue;
          for (const std::string& piece : pieces_of(strings[token], options))
            tokens.add(piece, number);
        }
      }
    }
  }
  return {kinds.most_frequent(1, kNever),
          tokens.most_frequent(options.min_count, options.max_tokens)};
}

Vocabulary build_vocabulary(const Dataset& data, const std::string& split,
                            const InputOptions& options) {
  const TrainingSet set{data, split, data.fragments_of(split)};
  return build_vocabulary({&set, 1}, options);
}

ExtendedVocabulary extend_vocabulary(const Vocabulary& known, const Vocabulary& more,
                                     const InputOptions& options) {
  Vocabulary all = known;
  std::vector<int64_t> earlier_rows;
  int64_t copied = 0;
  const auto copy_rows = [&](size_t count) {
    for (; count > 0; --count) earlier_rows.push_back(copied++);
  };
  const auto kinds = number_from(0, known.kinds), tokens = number_from(0, known.tokens);

  copy_rows(1 + known.kinds.size());
  for (const std::string& kind : more.kinds) {
    if (kinds.contains(kind)) continue;
    all.kinds.push_back(kind);
    earlier_rows.push_back(0);
  }
  copy_rows(known.tokens.size());
  for (const std::string& token : more.tokens) {
    if (tokens.contains(token) || std::ssize(all.tokens) >= options.max_tokens) continue;
    all.tokens.push_back(token);
    earlier_rows.push_back(bucket_row(token, known, options));
  }
  copy_rows(options.hash_buckets);
  return {std::move(all), std::move(earlier_rows)};
}

StringRows::StringRows(const std::vector<std::string>& strings, const Vocabulary& vocabulary,
                       const InputOptions& options)
    : first_bucket_(vocabulary.first_bucket()) {
  const auto first_token = static_cast<int32_t>(1 + vocabulary.kinds.size());
  const auto kinds = number_from(1, vocabulary.kinds);
  const auto tokens = number_from(first_token, vocabulary.tokens);
  for (const std::string& text : strings) {
    const auto kind = kinds.find(text);
    kind_rows_.push_back(kind == kinds.end() ? 0 : kind->second);
    for (const std::string& piece : pieces_of(text, options)) {
      const auto token = tokens.find(piece);
      token_rows_.push_back(token != tokens.end() ? token->second
                                                  : bucket_row(piece, vocabulary, options));
    }
    token_offsets_.push_back(token_rows_.size());
  }
}

}  // namespace magnet
