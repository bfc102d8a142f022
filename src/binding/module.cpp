#include <exception>
#include <system_error>

#include "binding/call.h"
#include "runtime/out_of_memory.h"

namespace magnet::binding {
namespace {

// `input_error` is Python's class for an InputError.
void translate(const std::exception_ptr& thrown, void* input_error) {
  const auto raise = [](PyObject* type, const std::exception& error) {
    PyErr_SetObject(type, to_text(plain_message(error)).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise(static_cast<PyObject*>(input_error), error);
  } catch (const std::system_error& error) {
    raise(PyExc_OSError, error);
  } catch (const std::exception& error) {
    raise(exhausted_memory(error).empty() ? PyExc_RuntimeError : PyExc_MemoryError, error);
  }
}

}  // namespace
}  // namespace magnet::binding

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's macro
  using namespace magnet::binding;
  nb::set_leak_warnings(false);  // a notebook's variables outlive the module
  nb::object input_error = nb::module_::import_("magnet._errors").attr("InputError");
  nb::register_exception_translator(translate, input_error.release().ptr());
  nb::class_<StopFlag>(module, "StopFlag").def(nb::init<>()).def("set", [](StopFlag& flag) {
    flag.raised = true;
  });
  bind_dataset(module);
  bind_graphs(module);
  bind_model(module);
  bind_training(module);
}
