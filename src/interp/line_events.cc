#include "interp/line_events.h"

#include <cstdint>

#include "interp/layout/known_python.h"

namespace seamjit::interp {
namespace {

constexpr int kMonitoringTools = 6;
constexpr int kProfilerTool = 2;
// These versions are known to keep the tools' names side by side in the interpreter's state.
constexpr bool kToolNamesAreInState = PY_VERSION_HEX >= 0x030C0000 && kIsPythonKnown;

PyObject* const* tool_names = nullptr;

// The place is private and moves between releases, so take a free id and see where its name goes.
PyObject* const* FindToolNames(py::handle monitoring) {
  int tool = kMonitoringTools - 1;
  while (tool >= 0 && !monitoring.attr("get_tool")(tool).is_none()) --tool;
  if (tool < 0) return nullptr;
  const py::str name("seamjit probe");
  for (auto* const* slot = reinterpret_cast<PyObject* const*>(PyInterpreterState_Get());; ++slot) {
    monitoring.attr("use_tool_id")(tool, name);
    while (*slot != name.ptr()) ++slot;
    monitoring.attr("free_tool_id")(tool);
    if (*slot == nullptr) return slot - tool;
  }
}

[[gnu::noinline]] bool AskMonitoring(PyObject* function) try {
  const py::handle monitoring = PySys_GetObject("monitoring");
  if (!monitoring || !PyModule_Check(monitoring.ptr()) || !PyFunction_Check(function)) return false;
  if (kToolNamesAreInState && tool_names == nullptr) tool_names = FindToolNames(monitoring);
  const auto bit = [&](const char* event) {
    return monitoring.attr("events").attr(event).cast<int>();
  };
  const py::handle code = PyFunction_GET_CODE(function);
  for (int tool = 0; tool < kMonitoringTools; ++tool) {
    if (monitoring.attr("get_tool")(tool).is_none()) continue;
    const int events = monitoring.attr("get_events")(tool).cast<int>() |
                       monitoring.attr("get_local_events")(tool, code).cast<int>();
    // Coverage tools and debuggers ask for a function's lines only once they see it start.
    const int start = tool == kProfilerTool ? 0 : bit("PY_START");
    if ((events & (start | bit("LINE") | bit("INSTRUCTION"))) != 0) return true;
  }
  return false;
} catch (const std::exception&) {
  return true;
}

}  // namespace

bool MonitorWantsLines(PyObject* function) {
  if (tool_names == nullptr) return AskMonitoring(function);
  uintptr_t any = 0;
  for (int tool = 0; tool < kMonitoringTools; ++tool) {
    any |= reinterpret_cast<uintptr_t>(tool_names[tool]);
  }
  return any != 0 && AskMonitoring(function);
}

}  // namespace seamjit::interp
