#include "exec/runtime/array_runtime.h"

#include "exec/fusion/launch.h"
#include "exec/fusion/quick_launch.h"
#include "exec/runtime/array_pool.h"
#include "interp/interrupts.h"
#include "interp/raised.h"

namespace seamjit::exec {
namespace {

PyObject* GiveFloatErrors(PyObject* /*self*/, PyObject* arguments) {
  const char* name = nullptr;
  int errors = 0;
  if (PyArg_ParseTuple(arguments, "si", &name, &errors) == 0 ||
      PyUFunc_GiveFloatingpointErrors(name, errors) < 0)
    return nullptr;
  Py_RETURN_NONE;
}

// Has NumPy warn as it would have, from the user's line. No filter turns the warning into an error.
void Warn(Activation& activation, const Site& site, const fusion::Node& node, int errors) {
  static PyMethodDef definition = {"give_errors", GiveFloatErrors, METH_VARARGS, nullptr};
  const py::object give = Steal(PyCFunction_New(&definition, nullptr));
  PyObject* frame = give ? site.unit->runtime.FrameAt(site.step().op) : nullptr;
  if (frame == nullptr ||
      !Steal(PyObject_CallFunction(frame, "Osi", give.ptr(), node.operation.c_str(), errors))) {
    // Such as what a signal handler raised. The next kernel then serves interrupts.
    interp::RaiseLater(interp::TakeException());
    activation.array_work += kArrayWorkPerSafepoint;
  }
}

bool ReadsChangeableHeap(const RegionSpec& spec) {
  return std::ranges::any_of(spec.graphs, [](const ir::Graph& graph) {
    return std::ranges::any_of(graph.ops, [](const ir::Op& op) {
      return ir::HasEffect(op, ir::Reads(ir::kHeap)) && !op.keys.empty();
    });
  });
}

bool LaunchAndReport(Activation* activation, fusion::FusedLoop& loop, Word* words) {
  if (const int64_t work = fusion::TryQuickLaunch(loop, words)) {
    activation->array_work += work;
    return true;
  }
  const RegionSpec& spec = activation->spec;
  fusion::Outcome outcome;
  fusion::Launch(loop, words, outcome);
  activation->array_work += outcome.work;
  spec.sites.front().unit->program.NoteFault(std::move(outcome.fault));
  for (size_t i = 0; outcome.has_errors && i <= loop.nodes.size(); ++i) {
    if (outcome.errors[i] == 0) continue;
    const Site& site = spec.sites[i < loop.nodes.size() ? loop.nodes[i].site : loop.site];
    if (outcome.done) {
      Warn(*activation, site, loop.nodes[i], outcome.errors[i]);
    } else {
      site.feedback().Blame(ir::Reason::kDomain);
    }
  }
  return outcome.done;
}

}  // namespace

PyObject* NewArray(Activation* activation, int64_t type_number) {
  const interp::ValueType& type = activation->spec.types[type_number];
  const auto* extents = reinterpret_cast<const npy_intp*>(activation->words + 1);
  return TakeArray(type.dtype(), type.rank(), extents, extents + type.rank(),
                   activation->words[0].integer != 0);
}

bool RunKernel(Activation* activation, int64_t kernel_number) try {
  const ArrayKernel& kernel = activation->spec.kernels[kernel_number];
  // The passes let what was read from the heap outlive these two, so Python must not run unseen.
  const bool only_moves = kernel.run == CopyKernel || kernel.run == FillKernel;
  if (only_moves && activation->array_work >= kArrayWorkPerSafepoint)
    activation->stale |= ReadsChangeableHeap(activation->spec);
  if (!activation->ServeIfDue(kernel.site)) return false;
  const Stopwatch watch(
      [&]() -> Account& { return ProfileOf(activation->spec, kernel.site).as_kernel; });
  const int64_t work = kernel.run(activation->words);
  activation->array_work += std::max<int64_t>(work, 0);
  return work != kKernelFailed;
} catch (const std::bad_alloc&) {
  return false;
}

bool RunFused(Activation* activation, int64_t loop_number) try {
  fusion::FusedLoop& loop = *activation->spec.fused_loops[loop_number];
  if (!activation->ServeIfDue(loop.site)) return false;
  const Stopwatch watch([&]() -> Account& {
    return ProfileOf(activation->spec, fusion::SiteToShow(loop)).as_kernel;
  });
  if (fusion::Outcome all;
      !loop.companions.empty() && fusion::TryLaunchSideBySide(loop, activation->words, all)) {
    activation->array_work += all.work;
    return true;
  }
  Word* words = activation->words;
  if (!LaunchAndReport(activation, loop, words)) return false;
  words += loop.word_count;
  return std::ranges::all_of(loop.companions, [&](const auto& companion) {
    return LaunchAndReport(activation, *companion,
                           std::exchange(words, words + companion->word_count));
  });
} catch (const std::bad_alloc&) {
  return false;
}

}  // namespace seamjit::exec
