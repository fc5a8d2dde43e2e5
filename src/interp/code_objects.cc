#include "interp/code_objects.h"

#include "interp/spare_frames.h"

#include <marshal.h>

namespace seamjit::interp {
namespace {

// Unlike ==, this tells 1 from 1.0 and 0.0 from -0.0.
std::string Marshalled(py::handle constant) {
  constexpr int kFormatWithoutSharing = 2;
  PyObject* bytes = PyMarshal_WriteObjectToString(constant.ptr(), kFormatWithoutSharing);
  if (bytes == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::bytes>(bytes);
}

// From Python 3.14 a constant may hold slices, which that format lacks and no literal has.
bool HoldsSlice(py::handle constant) {
  if (!PyTuple_Check(constant.ptr())) return PySlice_Check(constant.ptr());
  for (const py::handle item : constant) {
    if (HoldsSlice(item)) return true;
  }
  return false;
}

py::list ActiveFilters() {
  const py::module_ warnings = py::module_::import("warnings");
  // From Python 3.14, each context may have its own.
  if (py::hasattr(warnings, "_get_filters")) return warnings.attr("_get_filters")();
  return warnings.attr("filters");
}

}  // namespace

QuietWarnings::QuietWarnings(const char* action)
    : filters_(ActiveFilters()),
      filter_(py::make_tuple(action, py::none(), py::handle(PyExc_Warning), kQuietFile, 0)) {
  filters_.insert(0, filter_);
}

QuietWarnings::~QuietWarnings() {
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(filters_.ptr()); ++i) {
    if (PyList_GET_ITEM(filters_.ptr(), i) != filter_.ptr()) continue;
    if (PySequence_DelItem(filters_.ptr(), i) < 0) PyErr_Clear();
    return;
  }
}

py::object Compile(py::handle source, int flags) {
  const SpareFrames frames;
  const QuietWarnings quiet;
  return py::module_::import("builtins")
      .attr("compile")(source, kQuietFile, "exec", flags, /*dont_inherit=*/true);
}

std::vector<py::object> NestedCode(py::handle code) {
  std::vector<py::object> nested;
  for (const py::handle constant : py::handle(AsCode(code)->co_consts)) {
    if (PyCode_Check(constant.ptr())) nested.push_back(Borrow(constant.ptr()));
  }
  return nested;
}

std::vector<std::string> VariableNames(py::handle code, const char* field) {
  std::vector<std::string> names;
  for (const py::handle name : code.attr(field)) names.push_back(name.cast<std::string>());
  return names;
}

std::vector<ir::Span> InstructionSpans(py::handle code) {
  std::vector<ir::Span> spans;
  for (const py::handle position : code.attr("co_positions")()) {
    const auto part = [&](int index) {
      const py::handle value = PyTuple_GET_ITEM(position.ptr(), index);
      return value.is_none() ? 0 : value.cast<int>();
    };
    const ir::Span span = {part(0), part(2), part(1), part(3)};
    if (span.column != 0 || span.end_column != 0) spans.push_back(span);
  }
  return spans;
}

OwnConstants::OwnConstants(py::handle code) {
  for (const py::handle constant : py::handle(AsCode(code)->co_consts)) {
    if (PyCode_Check(constant.ptr()) || HoldsSlice(constant)) continue;
    by_bytes_.emplace(Marshalled(constant), Borrow(constant.ptr()));
  }
}

py::object OwnConstants::Prefer(py::handle value) const {
  const auto found = by_bytes_.find(Marshalled(value));
  return found == by_bytes_.end() ? Borrow(value.ptr()) : found->second;
}

}  // namespace seamjit::interp
