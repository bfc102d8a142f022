#include "data/dataset.h"

#include "binding/call.h"

namespace magnet::binding {
namespace {

template <class Text>
nb::list texts(size_t count, Text text_of) {
  nb::list all;
  for (size_t i = 0; i < count; ++i) all.append(to_text(text_of(i)));
  return all;
}

// Kinds, offsets into the tokens, tokens, and the edges' ends in turns.
nb::tuple graph_arrays(const Dataset& data, uint32_t index, const std::string& view) {
  const auto chosen = choice_named<size_t>("view", view, kViewNames);
  std::shared_ptr<const StoredFragment> fragment;
  {
    const nb::gil_scoped_release released;
    fragment = data.fragment(index);
  }
  const StoredGraph& graph = (*fragment)[chosen];
  std::vector<uint32_t> ends;
  for (const Edge& edge : graph.edges) ends.insert(ends.end(), {edge.from, edge.to});
  return nb::make_tuple(to_array(graph.kinds), to_array(graph.token_offsets),
                        to_array(graph.tokens), to_array(std::move(ends)));
}

// Each pair's sides, label and type in turns.
auto pair_array(const Dataset& data, const std::string& split) {
  std::vector<uint32_t> cells;
  {
    const nb::gil_scoped_release released;
    cells.reserve(4 * data.split(split).pairs);
    data.for_each_pair(split, [&](const Pair& pair) {
      cells.insert(cells.end(), {pair.a, pair.b, pair.clone, static_cast<uint32_t>(pair.type)});
    });
  }
  return to_array(std::move(cells));
}

}  // namespace

void bind_dataset(nb::module_& module) {
  const auto of_fragments = [](auto text_of) {
    return [text_of](const Dataset& data) {
      return texts(data.fragment_count(), [&](size_t i) { return (data.*text_of)(i); });
    };
  };
  module.attr("TYPE_NAMES") =
      texts(kCloneTypeNames.size(), [](size_t i) { return kCloneTypeNames[i]; });
  nb::class_<Dataset>(module, "Dataset")
      .def(nb::init<const std::filesystem::path&>(), nb::call_guard<nb::gil_scoped_release>())
      .def("ids", of_fragments(&Dataset::fragment_id))
      .def("classes", of_fragments(&Dataset::fragment_class))
      .def("strings",
           [](const Dataset& data) {
             return texts(data.strings().size(), [&](size_t i) { return data.strings()[i]; });
           })
      .def("splits",
           [](const Dataset& data) {
             return texts(data.splits().size(), [&](size_t i) { return data.splits()[i].name; });
           })
      .def("excerpt", [](const Dataset& data, uint32_t i) { return to_text(data.excerpt(i)); })
      .def("members", &Dataset::members_of, nb::call_guard<nb::gil_scoped_release>())
      .def("graph", &graph_arrays)
      .def("pairs", &pair_array);
}

}  // namespace magnet::binding
