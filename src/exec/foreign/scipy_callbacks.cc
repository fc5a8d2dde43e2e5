#include "exec/foreign/scipy_callbacks.h"

#include <memory>
#include <utility>
#include <vector>

#include "exec/foreign/direct_function.h"
#include "interp/kinds.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec {
namespace {

// A function from numbers and arrays to one double. It is only called under the GIL.
class RealValuedFunction {
 public:
  RealValuedFunction(py::object jitted, const std::vector<ForeignType>& parameters)
      : parameters_(TupleOf(parameters)),
        function_(std::move(jitted), {parameters_, {.shape = Shape::kNumber, .words = 1}}),
        stats_(function_.stats()) {}

  // False with an exception set.
  bool Call(PyThreadState* thread, const Word* arguments, double* result) {
    ++stats_.calls;
    if (is_busy_) return CallWhileBusy(thread, arguments, result);
    if (std::exchange(last_thread_, thread) != thread) shortcut_.witnesses.Dismiss();
    DirectFunction::BareWords words;
    if (const Word* computed = function_.TryBare(shortcut_, *thread, arguments, words)) {
      *result = computed->real;
      ++stats_.native_entries;
      shortcut_.entries.store(0, std::memory_order_relaxed);
      return true;
    }
    is_busy_ = true;
    const bool returned = CallBy(shortcut_, thread, arguments, result);
    is_busy_ = false;
    return returned;
  }

  int Traverse(visitproc visit, void* arg) const {
    return function_.Traverse(shortcut_, visit, arg);
  }

 private:
  static ForeignType TupleOf(const std::vector<ForeignType>& items) {
    ForeignType tuple{.shape = Shape::kTuple, .items = items};
    for (const ForeignType& item : items) tuple.words += item.words;
    return tuple;
  }

  [[gnu::noinline]] bool CallWhileBusy(PyThreadState* thread, const Word* arguments,
                                       double* result) {
    DirectFunction::Shortcut passing;
    return CallBy(passing, thread, arguments, result);
  }

  [[gnu::noinline]] bool CallBy(DirectFunction::Shortcut& shortcut, PyThreadState* thread,
                                const Word* arguments, double* result) {
    const auto receive = [](void* target, const Word* words) {
      *static_cast<double*>(target) = words->real;
    };
    bool returned = false;
    try {
      DirectCall call(thread, arguments, {receive, result});
      const DirectOutcome outcome = function_.TryShortcut(shortcut, call);
      returned = outcome == DirectOutcome::kReceived || Finish(shortcut, call, outcome, result);
    } catch (py::error_already_set& error) {
      error.restore();
    } catch (const std::bad_alloc&) {
      PyErr_NoMemory();
    }
    stats_.native_entries += shortcut.entries.load(std::memory_order_relaxed);
    shortcut.entries.store(0, std::memory_order_relaxed);
    return returned;
  }

  [[gnu::noinline]] bool Finish(DirectFunction::Shortcut& shortcut, DirectCall& call,
                                DirectOutcome outcome, double* result) {
    if (outcome == DirectOutcome::kNotRun) outcome = function_.TryMachineCode(shortcut, call);
    if (outcome == DirectOutcome::kReceived) return true;
    if (outcome == DirectOutcome::kNotRun) function_.CallBoxed(call, BoxArguments(call));
    if (!call.result) throw py::error_already_set();
    *result = PyFloat_AsDouble(call.result.ptr());
    if (PyErr_Occurred() != nullptr) throw py::error_already_set();
    return true;
  }

  py::tuple BoxArguments(DirectCall& call) const {
    Loans& loans = call.loans.emplace(parameters_, call.arguments, ThisThread());
    py::list boxed;
    size_t loan = 0;
    ForEachLeaf(parameters_, call.arguments, [&](const ForeignType& type, const Word* words) {
      boxed.append(type.shape == Shape::kArray ? loans.Copy(loan++)
                                               : py::object(py::float_(words->real)));
      return true;
    });
    return {boxed};
  }

  const ForeignType parameters_;
  DirectFunction function_;
  Stats& stats_;
  DirectFunction::Shortcut shortcut_;
  PyThreadState* last_thread_ = nullptr;
  bool is_busy_ = false;  // Another thread, or an outer call, has the shortcut.
};

struct Integrand {
  py::object jitted;
  py::object carrier_of;
  std::vector<std::unique_ptr<RealValuedFunction>> by_arity = {};

  int Traverse(visitproc visit, void* arg) const {
    Py_VISIT(jitted.ptr());
    Py_VISIT(carrier_of.ptr());
    for (const auto& function : by_arity) {
      if (const int result = function ? function->Traverse(visit, arg) : 0) return result;
    }
    return 0;
  }

  [[gnu::noinline]] void AddArity(size_t arity) {
    const ForeignType number{.shape = Shape::kNumber, .words = 1};
    auto function = std::make_unique<RealValuedFunction>(jitted, std::vector(arity, number));
    if (by_arity.size() <= arity) by_arity.resize(arity + 1);
    if (!by_arity[arity]) by_arity[arity] = std::move(function);
  }

  [[gnu::noinline]] void PassOnException() const {
    const py::error_already_set error;
    if (error.trace()) PyException_SetTraceback(error.value().ptr(), error.trace().ptr());
    const py::object carrier = Steal(PyObject_CallOneArg(carrier_of.ptr(), error.value().ptr()));
    if (carrier) PyThreadState_SetAsyncExc(PyThread_get_thread_ident(), carrier.ptr());
  }
};

// SciPy holds the GIL, but nothing says that it must.
template <typename Action>
auto AsPythonThread(const Action& action) {
  PyThreadState* thread = interp::RunningThread();
  if (thread != nullptr && thread == PyGILState_GetThisThreadState()) return action(thread);
  const PyGILState_STATE state = PyGILState_Ensure();
  const auto result = action(PyThreadState_Get());
  PyGILState_Release(state);
  return result;
}

double EvaluateIntegrand(int count, double* values, void* user_data) noexcept {
  return AsPythonThread([&](PyThreadState* thread) {
    // An exception is waiting for SciPy to return, which zeros make it do soon.
    if (thread->async_exc != nullptr) return 0.0;
    auto& integrand = *static_cast<Integrand*>(user_data);
    const auto arity = static_cast<size_t>(count);
    if (arity >= integrand.by_arity.size() || !integrand.by_arity[arity]) integrand.AddArity(arity);
    double result = 0;
    if (integrand.by_arity[arity]->Call(thread, reinterpret_cast<Word*>(values), &result)) {
      return result;
    }
    integrand.PassOnException();
    return 0.0;
  });
}

int FilterWindow(double* values, intptr_t count, double* result, void* user_data) noexcept {
  const Word window[] = {
      {.pointer = values}, {.pointer = nullptr}, {.integer = count}, {.integer = sizeof(double)}};
  return AsPythonThread([&](PyThreadState* thread) {
    return static_cast<RealValuedFunction*>(user_data)->Call(thread, window, result) ? 1 : 0;
  });
}

// The function's globals often hold its callback, so the collector must see what `Data` holds.
template <typename Data>
struct DataOwner {
  PyObject_HEAD Data* data;

  static DataOwner& Of(PyObject* object) { return *reinterpret_cast<DataOwner*>(object); }

  static int Traverse(PyObject* object, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(object));
    return Of(object).data != nullptr ? Of(object).data->Traverse(visit, arg) : 0;
  }

  static void Deallocate(PyObject* object) {
    PyTypeObject* type = Py_TYPE(object);
    PyObject_GC_UnTrack(object);
    const py::error_scope pending;
    delete Of(object).data;
    type->tp_free(object);
    Py_DECREF(type);
  }

  static py::object New(std::unique_ptr<Data> data) {
    static PyType_Slot slots[] = {{Py_tp_traverse, reinterpret_cast<void*>(Traverse)},
                                  {Py_tp_dealloc, reinterpret_cast<void*>(Deallocate)},
                                  {}};
    static PyType_Spec spec = {
        "seamjit._core.CallbackData", sizeof(DataOwner), 0,
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    static PyTypeObject* type = nullptr;
    if (type == nullptr) type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
    py::object owner = Steal(type != nullptr ? type->tp_alloc(type, 0) : nullptr);
    if (!owner) throw py::error_already_set();
    Of(owner.ptr()).data = data.release();
    return owner;
  }
};

template <typename Function, typename Data>
py::tuple CallbackParts(Function* function, const char* signature, std::unique_ptr<Data> data) {
  const auto address = reinterpret_cast<uintptr_t>(data.get());
  return py::make_tuple(py::capsule(reinterpret_cast<void*>(function), signature), address,
                        DataOwner<Data>::New(std::move(data)));
}

}  // namespace

py::tuple NewIntegrand(py::object jitted, py::object carrier_of) {
  return CallbackParts(
      EvaluateIntegrand, "double (int, double *, void *)",
      std::make_unique<Integrand>(Integrand{std::move(jitted), std::move(carrier_of)}));
}

py::tuple NewWindowFilter(py::object jitted) {
  const ForeignType window{.shape = Shape::kArray,
                           .words = detail::ArrayWords(1),
                           .extents = {detail::kAny},
                           .unit_axis = 0,
                           .alignment = alignof(double),
                           .writable = true,
                           .dtype = interp::InfoOf(interp::kFloat64).dtype};
  return CallbackParts(
      FilterWindow, "int (double *, intptr_t, double *, void *)",
      std::make_unique<RealValuedFunction>(std::move(jitted), std::vector{window}));
}

}  // namespace seamjit::exec
