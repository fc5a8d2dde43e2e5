#include "exec/program.h"

#include "exec/codegen/machine_code.h"
#include "exec/compiler_turn.h"
#include "exec/faults.h"
#include "exec/regions/region.h"
#include "exec/settings.h"
#include "interp/folding.h"
#include "interp/layout/known_python.h"

namespace seamjit::exec {
namespace {

constexpr size_t kMaxFunctions = 1024;

std::string PackageOf(py::handle globals) {
  PyObject* name = PyDict_GetItemString(globals.ptr(), "__name__");
  const std::string module = name != nullptr && PyUnicode_Check(name) ? py::str(name) : py::str();
  return module.substr(0, module.find('.'));
}

bool IsLibraryCode(py::handle function, const Unit& caller) {
  const std::string package = PackageOf(function.attr("__globals__"));
  if (package == PackageOf(caller.globals)) return false;
  const py::object file = function.attr("__code__").attr("co_filename");
  return file.contains("site-packages") || file.contains("dist-packages") ||
         py::module_::import("sys").attr("stdlib_module_names").contains(package);
}

}  // namespace

interp::Lowered BuildGraph(py::handle function, ir::PassContext context) {
  interp::Lowered lowered = interp::Lower(function);
  if (context.observe) context.observe("frontend", lowered.graph);
  context.verify = settings.testing;
  interp::ConstantEvaluator evaluator(lowered.constants);
  context.evaluator = &evaluator;
  ir::RunPipeline(ir::Level::kGeneric, lowered.graph, context);
  return lowered;
}

Unit::Unit(Program& program, py::handle function, interp::Lowered lowered_function)
    : program(program),
      code(function.attr("__code__")),
      globals(function.attr("__globals__")),
      builtins(function.attr("__builtins__")),
      signature(code),
      lowered(std::move(lowered_function)),
      plan(lowered.graph),
      runtime(lowered, function),
      feedback(lowered.graph.ops.size()) {
  for (const ir::Loop& loop : plan.cfg.loops) {
    EntryPoint entry;
    entry.block = loop.header;
    entry.loop = static_cast<int>(loop_entries.size());
    loop_entries.push_back(std::move(entry));
  }
}

int Unit::Traverse(visitproc visit, void* arg) const {
  for (const py::handle held :
       std::initializer_list<py::handle>{globals, builtins, lowered.constants, lowered.scripts}) {
    Py_VISIT(held.ptr());
  }
  for (const auto& region : function_entry.versions) Py_VISIT(region->spec().kept_alive.ptr());
  for (const EntryPoint& entry : loop_entries) {
    for (const auto& region : entry.versions) Py_VISIT(region->spec().kept_alive.ptr());
  }
  for (const Feedback& seen : feedback) {
    if (const int result = seen.Traverse(visit, arg)) return result;
  }
  return runtime.Traverse(visit, arg);
}

Program::Key Program::KeyOf(PyObject* function) {
  return {PyFunction_GET_CODE(function), PyFunction_GET_GLOBALS(function)};
}

Unit* Program::Add(PyObject* function, const char* refusal) try {
  const CompilerTurn turn;
  const Stopwatch watch(CompilerAccount);
  const Key key = KeyOf(function);
  Slot slot{Borrow(key.first), nullptr, refusal};
  if (slot.why_not.empty()) {
    slot.why_not = AttemptToCompile([&] {
      RequireMachineCode();
      if (!PyDict_CheckExact(key.second) ||
          !PyDict_CheckExact(py::handle(function).attr("__builtins__").ptr())) {
        throw interp::Unsupported("its globals are not a plain dict");
      }
      slot.unit = std::make_unique<Unit>(*this, function, BuildGraph(function, {}));
    });
    if (!slot.unit && !IsLasting(slot.why_not)) return nullptr;
  }
  // Another thread may have got there first, or replaced the function's code.
  if (KeyOf(function) != key) return nullptr;
  units_.reserve(units_.size() + 1);
  const auto [found, added] = slots_.try_emplace(key, std::move(slot));
  if (added && found->second.unit) units_.push_back(found->second.unit.get());
  return found->second.unit.get();
} catch (const std::bad_alloc&) {
  return nullptr;
}

Unit* Program::UnitFor(PyObject* function) {
  if (!interp::kIsPythonKnown) return nullptr;
  const auto found = slots_.find(KeyOf(function));
  if (found != slots_.end()) return found->second.unit.get();
  return slots_.size() < kMaxFunctions ? Add(function, "") : nullptr;
}

Unit* Program::HelperUnitFor(PyObject* function, const Unit& caller) {
  const auto found = slots_.find(KeyOf(function));
  if (found != slots_.end()) return found->second.unit.get();
  if (slots_.size() >= kMaxFunctions) return nullptr;
  bool library = true;
  Attempt([&] { library = IsLibraryCode(function, caller); });
  return Add(function, library ? "it belongs to a library" : "");
}

std::string Program::WhyNot(PyObject* function) const {
  if (const char* reason = interp::kWhyPythonIsUnknown) return reason;
  if (!PyFunction_Check(function)) return "it is not a Python function";
  const auto found = slots_.find(KeyOf(function));
  if (found != slots_.end()) return found->second.why_not;
  return slots_.size() < kMaxFunctions ? kTooLittleStack : "it calls too many different functions";
}

std::vector<std::pair<py::object, std::string>> Program::Refusals() const {
  std::vector<std::pair<py::object, std::string>> refusals;
  for (const auto& [key, slot] : slots_) {
    if (!slot.unit) refusals.emplace_back(slot.code, slot.why_not);
  }
  return refusals;
}

int Program::Traverse(visitproc visit, void* arg) const {
  for (const Unit* unit : units_) {
    if (const int result = unit->Traverse(visit, arg)) return result;
  }
  return 0;
}

}  // namespace seamjit::exec
