#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/encoding.h"
#include "base/progress.h"
#include "data/sources/corpus.h"
#include "data/splits.h"
#include "data/stages/signature_store.h"
#include "data/stages/workers.h"
#include "data/store/output_folder.h"
#include "data/store/shards.h"
#include "graphs/semantic/compiler.h"

namespace magnet {

// Turns a source's fragments into the graph shards, the index and the reports on fragments.
// Fragments go by their numbers in the source.
class GraphStage {
 public:
  // Collective. Reads all the code, and writes nothing. Every fragment must have its language.
  GraphStage(const Corpus& corpus, const GraphOptions& options, std::string encoding,
             const CompilerOptions& compiler, Workers workers);

  // A hash of the code, the options and the program.
  uint64_t recipe() const;

  // Collective. The methods below it are for afterwards, and only `to_type` then have signatures.
  void write(const OutputFolder& out, const std::vector<PlannedSplit>& splits,
             const std::vector<bool>& to_type, Manifest& manifest);

  bool is_stored(uint32_t fragment) const { return has_graphs(statuses_[fragment]); }
  uint32_t stored_as(uint32_t fragment) const { return stored_as_[fragment]; }
  std::string_view status(uint32_t fragment) const;
  CloneSignature signature(uint32_t fragment) const { return signatures_[fragment]; }

 private:
  struct Reports {
    std::string recovered, skipped, without_semantic_graph;
  };

  GraphOptions options_for(size_t fragment) const;
  void report(uint32_t fragment, const FragmentOutcome& outcome, Reports& reports) const;
  size_t start_of(size_t shard) const;
  Decoded code_of(size_t fragment) const;
  bool is_text(size_t fragment, const std::string& code) const;
  void warn_of_encoding(std::vector<uint64_t> not_utf8) const;
  ParsedFragment parse(size_t fragment, const Decoded& code) const;
  uint64_t add_to_recipe(size_t fragment, const Decoded& code, uint64_t recipe) const;
  FileEntry build_shard(const OutputFolder& out, size_t shard, Progress& progress) const;
  void collect_outcomes(const OutputFolder& out, const std::vector<bool>& to_type,
                        Manifest& manifest);
  void write_index(const OutputFolder& out, const std::vector<PlannedSplit>& splits,
                   Manifest& manifest) const;

  const FragmentTable& fragments_;
  bool is_cut_out_;
  GraphOptions options_;
  std::string encoding_;
  Compiler compiler_;
  Workers workers_;
  uint64_t settings_hash_;
  std::vector<uint64_t> recipes_;  // [shards]
  std::vector<size_t> my_shards_;
  SignatureStore signatures_;
  std::vector<ParseStatus> statuses_;  // [fragments]
  std::vector<uint32_t> stored_as_;    // [fragments] index in the data set
};

}  // namespace magnet
