#include "exec/foreign/foreign_runtime.h"

namespace seamjit::exec {
namespace {

// From the script's line.
void RaiseAt(const Site& site, const ForeignFunction& function,
             const std::exception_ptr& thrown) try {
  const py::handle frame = site.unit->runtime.FrameAt(site.step().op);
  if (!frame) return;
  frame(py::cpp_function([&] {
    function.set_python_error(thrown);
    throw py::error_already_set();
  }));
} catch (py::error_already_set& error) {
  error.restore();
}

}  // namespace

bool AfterForeignCall(Activation* activation, int64_t call_number, bool returned) try {
  const auto [function, site, holds_arrays] = activation->spec.foreign_calls[call_number];
  const bool is_pure = function->effects == Effects::kPure;
  const bool ran_python = activation->known_reentries != *activation->reentries;
  activation->known_reentries = *activation->reentries;
  activation->gil.Hold();
  activation->CheckInputs(true);
  if (ran_python && holds_arrays) {
    activation->stale = true;
    activation->spec.sites[site].feedback().Blame(ir::Reason::kChanged);
  }
  activation->CheckHeldArrays();
  if (returned) return !activation->stale;
  const std::exception_ptr thrown = ForeignFunction::TakeThrown(activation->words);
  // CPython repeats a pure call.
  if (!is_pure) RaiseAt(activation->spec.sites[site], *function, thrown);
  return false;
} catch (const std::bad_alloc&) {
  PyErr_NoMemory();
  return false;
}

}  // namespace seamjit::exec
