#include <nanobind/stl/tuple.h>

#include <tuple>

#include "api/batches.h"
#include "api/default_model.h"
#include "base/stop.h"
#include "binding/call.h"
#include "scan/compare.h"

namespace magnet::binding {
namespace {

// A name for messages, the code, and its language.
using Sources = std::vector<std::tuple<std::string, nb::bytes, std::string>>;
using Sides = nb::ndarray<const uint32_t, nb::shape<-1, 2>, nb::c_contig, nb::device::cpu>;

struct OpenModel {
  OpenModel(const ModelFile& file, const RuntimeOptions& options)
      : path(absolute(file.path())), loaded(file, world, options) {}

  std::filesystem::path path;
  World world;
  LoadedModel loaded;
  Compiler compiler{CompilerOptions()};
};

std::vector<scan::Snippet> snippets_of(const Sources& sources) {
  std::vector<scan::Snippet> snippets;
  snippets.reserve(sources.size());
  for (const auto& [name, code, language] : sources) {
    snippets.push_back(
        {name, from_bytes(code), choice_named<Language>("language", language, kLanguageNames)});
  }
  return snippets;
}

// Nothing of such work needs saving, so it may end at any point.
template <class Work>
auto stoppable(const StopFlag& stop, Work work) {
  const LongCall call(stop);
  const StopScope scope(stop_signal);
  return work();
}

void open_model(OpenModel* place, const StopFlag& stop, const std::filesystem::path& path,
                const std::string& device, const std::string& precision, int64_t threads) {
  const LongCall call(stop);
  choice_named<size_t>("precision", precision, kPrecisions);
  new (place) OpenModel(ModelFile(model_or_default(path)),
                        {.device = device, .precision = precision, .threads = threads});
}

auto embed_sources(const OpenModel& model, const StopFlag& stop, const Sources& sources,
                   bool skip_unreadable, size_t max_nodes) {
  const std::vector<scan::Snippet> snippets = snippets_of(sources);
  return to_array(stoppable(stop, [&] {
    return embed_snippets(model.loaded, model.compiler, snippets,
                          {.max_nodes = max_nodes, .skip_unreadable = skip_unreadable});
  }));
}

auto score_sources(const OpenModel& model, const StopFlag& stop, const Sources& sources,
                   const Sides& sides, bool skip_unreadable, size_t max_nodes) {
  const std::vector<scan::Snippet> snippets = snippets_of(sources);
  std::vector<Pair> pairs(sides.shape(0));
  for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = {sides(i, 0), sides(i, 1)};
  return to_array(stoppable(stop, [&] {
    return score_snippets(model.loaded, model.compiler, snippets, pairs,
                          {.max_nodes = max_nodes, .skip_unreadable = skip_unreadable});
  }));
}

nb::tuple compare_sources(const OpenModel& model, const StopFlag& stop, const Sources& sources) {
  const std::vector<scan::Snippet> both = snippets_of(sources);
  const scan::Comparison found = stoppable(stop, [&] {
    return scan::compare(model.loaded, {both.at(0), both.at(1)}, model.compiler,
                         /*with_attention=*/false);
  });
  return nb::make_tuple(found.score, found.clone, to_text(name_of(found.type)));
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<OpenModel>(module, "Model")
      .def("__init__", &open_model)
      .def_ro("path", &OpenModel::path)
      .def_prop_ro("threshold", [](const OpenModel& model) { return model.loaded.threshold; })
      .def_prop_ro(
          "width",
          [](const OpenModel& model) { return model.loaded.detector.model->embedding_width(); })
      .def_prop_ro(
          "device",
          [](const OpenModel& model) { return model.loaded.runtime.placement().device.str(); })
      .def("embed", &embed_sources)
      .def("score", &score_sources)
      .def("compare", &compare_sources);
}

}  // namespace magnet::binding
