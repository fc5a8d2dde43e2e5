// seamjit._core: the library as the Python package sees it.
#include "interp/python.h"

#include <pybind11/stl.h>

#include <utility>

#include "exec/codegen/machine_code.h"
#include "exec/compiler_turn.h"
#include "exec/diversion.h"
#include "exec/executor/executor.h"
#include "exec/faults.h"
#include "exec/foreign/scipy_callbacks.h"
#include "exec/jit_function.h"
#include "exec/known_callables.h"
#include "exec/report/facts.h"
#include "exec/report/stages.h"
#include "exec/settings.h"
#include "exec/specialize/calls/lowering_table.h"
#include "exec/threads.h"
#include "interp/frontend.h"
#include "interp/frontend/source.h"
#include "interp/layout/known_python.h"
#include "interp/record_dtype.h"
#include "ir/skipped_passes.h"

namespace seamjit {
namespace {

const exec::JitFunction& Jitted(py::handle function) {
  if (!exec::IsJitFunction(function.ptr()) ||
      exec::AsJitFunction(function.ptr())->program == nullptr) {
    throw py::type_error("expected a jitted function");
  }
  return *exec::AsJitFunction(function.ptr());
}

void CompileAhead(py::handle function, const py::tuple& arguments, const py::tuple& keywords) {
  const exec::JitFunction& self = Jitted(function);
  if (self.unit == nullptr || self.unit->code.ptr() != PyFunction_GET_CODE(self.original)) return;
  exec::CompileForCall(*self.unit, self.original,
                       {PySequence_Fast_ITEMS(arguments.ptr()), arguments.size()},
                       keywords.empty() ? nullptr : keywords.ptr());
}

py::tuple Counters(py::handle function) {
  const exec::Stats& stats = Jitted(function).program->stats;
  return py::make_tuple(stats.calls, stats.compilations, stats.native_entries, stats.exits,
                        stats.fallback_calls);
}

py::list TrustedLines(py::handle code, const py::dict& globals) try {
  if (!PyCode_Check(code.ptr())) throw py::type_error("expected a code object");
  return interp::kIsPythonKnown ? interp::FindTrustedSource(code, globals).lines : py::list();
} catch (const interp::Unsupported&) {
  return py::list();
}

py::dict Facts(py::handle function) {
  py::dict facts;
  exec::WithRoomToCompile([&] { facts = exec::FactsOf(Jitted(function)); });
  return facts;
}

std::string PrintStage(py::handle function, const std::string& stage) {
  std::string text;
  exec::WithRoomToCompile([&] { text = exec::PrintStage(Jitted(function), stage); });
  return text;
}

void SetInterceptor(py::handle function) {
  Py_XSETREF(exec::call_interceptor, function.is_none() ? nullptr : Py_NewRef(function.ptr()));
}

}  // namespace
}  // namespace seamjit

// Without a GIL, every function is only forwarded to its original.
PYBIND11_MODULE(_core, module, pybind11::mod_gil_not_used()) {
  using namespace seamjit;
  interp::Initialise();
  exec::LoadKnownCallables();
  if (interp::kIsPythonKnown) exec::AwaitTurnsAtForkAndExit();
  module.attr("Callable") = py::handle(reinterpret_cast<PyObject*>(exec::JitFunctionType()));
  module.attr("IS_PYTHON_KNOWN") = interp::kIsPythonKnown;
  module.def("counters", Counters);
  module.def("facts", Facts);
  module.def("make_eager", [](py::handle function) { Jitted(function).program->is_eager = true; });
  module.def("count_call", [](py::handle function) { ++Jitted(function).program->stats.calls; });
  module.def("last_fault",
             [](py::handle function) { return Jitted(function).program->last_fault; });
  module.def("compile_ahead", CompileAhead);
  module.def("add_profilers", [](int count) { exec::profilers += count; });
  module.def("load_llvm", exec::LoadLlvm);
  module.def("get_num_threads", exec::NumThreads);
  module.def("set_num_threads", exec::SetNumThreads);
  module.def("new_integrand", [](const py::object& function, const py::object& carrier_of) {
    Jitted(function);
    return exec::NewIntegrand(function, carrier_of);
  });
  module.def("new_window_filter", [](const py::object& function) {
    Jitted(function);
    return exec::NewWindowFilter(function);
  });
  module.def("record_dtype", interp::NewRecordDtype);
  module.def("trusted_lines", TrustedLines);
  module.def("set_interceptor", SetInterceptor);
  module.def("set_diverts", exec::SetDiverts);
  module.def("lowering_names", exec::specialize::LoweringNames);
  module.def("stage_names", exec::StageNames);
  module.def("optional_pass_names", ir::OptionalPassNames);
  module.def("skip_passes", ir::SkipPasses);
  module.def("print_stage", PrintStage);
  module.def("set_warmup", [](int64_t work) { return std::exchange(exec::settings.warmup, work); });
  module.def("set_always_vectorises",
             [](bool on) { return std::exchange(exec::settings.always_vectorises, on); });
  module.def("set_forces_threads",
             [](bool on) { return std::exchange(exec::settings.forces_threads, on); });
  module.def("shared_jobs", exec::SharedJobs);
  module.def("set_patience_with_drafts", [](double factor) {
    return std::exchange(exec::settings.patience_with_drafts, factor);
  });
  module.def("set_optimises", [](bool on) { return std::exchange(exec::settings.optimises, on); });
  module.def("set_max_compilations",
             [](int64_t count) { return std::exchange(exec::settings.max_compilations, count); });
  module.def("set_max_code_bytes",
             [](int64_t bytes) { return std::exchange(exec::settings.max_code_bytes, bytes); });
  module.def("force_exit",
             [](int64_t check) { return std::exchange(exec::settings.checks_until_exit, check); });
  module.def("set_testing", [](bool on) { return std::exchange(exec::settings.testing, on); });
}
