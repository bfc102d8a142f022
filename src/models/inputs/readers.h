#pragma once

// How a model reads a data set, where the stored graphs and a row for each node are not what it
// wants. Any thread may call these.

#include <memory>
#include <optional>

#include "data/dataset.h"
#include "models/inputs/instance.h"

namespace magnet {

// Gives the graphs as they are stored.
class GraphReader {
 public:
  explicit GraphReader(const Dataset& data) : data_(data) {}
  GraphReader(const GraphReader&) = delete;
  GraphReader& operator=(const GraphReader&) = delete;
  virtual ~GraphReader() = default;

  // Without reading the graph.
  virtual int64_t node_count(uint32_t fragment, View view) const {
    return data_.node_count(fragment, view);
  }

  virtual std::shared_ptr<const StoredGraph> graph(uint32_t fragment, View view) const {
    const auto stored = data_.fragment(fragment);
    return {stored, &(*stored)[static_cast<size_t>(view)]};
  }

  // For Edges::typed. An edge's reverse has the next type after all of these.
  virtual int32_t edge_types() const { return 1; }
  virtual int32_t edge_type(const StoredGraph& /*graph*/, Edge /*edge*/) const { return 0; }

 protected:
  const Dataset& data() const { return data_; }

 private:
  const Dataset& data_;
};

struct PackedGraphs;

// Turns a whole fragment into one node. Its model lists a single view.
class Featuriser {
 public:
  Featuriser() = default;
  Featuriser(const Featuriser&) = delete;
  Featuriser& operator=(const Featuriser&) = delete;
  virtual ~Featuriser() = default;

  // About how many nodes the model works on for this one. Known without reading the graph.
  virtual int64_t work(const Instance& /*instance*/) const { return 1; }

  // Appends one row to the features, and perhaps what lies behind it to the interior. Training
  // gives a seed.
  virtual void add(const Instance& instance, std::optional<uint64_t> dropout_seed,
                   PackedGraphs& packed) const = 0;
};

}  // namespace magnet
