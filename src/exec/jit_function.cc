#include "exec/jit_function.h"

#include <structmember.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "exec/diversion.h"
#include "exec/executor/executor.h"
#include "exec/report/strict.h"
#include "interp/layout/known_python.h"

namespace seamjit::exec {
namespace {

PyObject* CallStandIn(PyObject* callable, PyObject* const* arguments, size_t count,
                      PyObject* keywords) {
  const JitFunction& self = *AsJitFunction(callable);
  if (self.unit->code.ptr() != PyFunction_GET_CODE(self.original)) {
    return CallOriginal(self.original, arguments, count, keywords);
  }
  return CallGraph(*self.unit, self.original, arguments, count, keywords);
}

PyObject* Call(PyObject* callable, PyObject* const* arguments, size_t count,
               PyObject* keywords) try {
  JitFunction& self = *AsJitFunction(callable);
  if (self.program == nullptr) {
    return PyErr_Format(PyExc_ReferenceError, "this jitted function has been collected");
  }
  if (IsDiverted(self.original)) return CallDiverted(callable, arguments, count, keywords);
  // Some callers, such as defaultdict, only borrow their reference, and the call may drop the last.
  const py::object kept_alive = Borrow(callable);
  ++self.program->stats.calls;
  if (PyFunction_Check(self.original)) {
    if (self.unit == nullptr || self.unit->code.ptr() != PyFunction_GET_CODE(self.original)) {
      self.unit = self.program->UnitFor(self.original);
    }
    if (self.unit != nullptr) {
      return CallGraph(*self.unit, self.original, arguments, count, keywords);
    }
  }
  if (self.program->strict) {
    RefuseFunction(self.original, self.program->WhyNot(self.original));
    return nullptr;
  }
  return CallOriginal(self.original, arguments, count, keywords);
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

PyObject* Forward(PyObject* callable, PyObject* const* arguments, size_t count,
                  PyObject* keywords) {
  JitFunction& self = *AsJitFunction(callable);
  ++self.program->stats.calls;
  return CallOriginal(self.original, arguments, count, keywords);
}

PyObject* New(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* original = nullptr;
  int enabled = 1;
  int strict = 0;
  int fastmath = 0;
  int cache = 0;
  int mirrors = 0;
  if (PyArg_ParseTuple(arguments, "Opp|ppp", &original, &enabled, &strict, &fastmath, &cache,
                       &mirrors) == 0)
    return nullptr;
  // Before 3.12 a class written in Python does not inherit the flag.
  type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
  // `instance.method(x)` then makes no bound method. Other callables come with a class of their
  // own.
  if (PyFunction_Check(original) && type != JitFunctionType())
    type->tp_flags |= Py_TPFLAGS_METHOD_DESCRIPTOR;
  PyObject* object = type->tp_alloc(type, 0);
  if (object == nullptr) return nullptr;
  JitFunction& self = *AsJitFunction(object);
  self.vectorcall = enabled != 0 && (interp::kIsPythonKnown || strict != 0) ? Call : Forward;
  self.original = Py_NewRef(original);
  self.mirrors = mirrors != 0 && PyFunction_Check(original);
  self.program = new (std::nothrow) Program();
  if (self.program == nullptr) {
    Py_DECREF(object);
    return PyErr_NoMemory();
  }
  self.program->strict = strict != 0;
  self.program->fastmath = fastmath != 0;
  self.program->uses_cache = cache != 0;
  return object;
}

int Traverse(PyObject* object, visitproc visit, void* arg) {
  const JitFunction& self = *AsJitFunction(object);
  Py_VISIT(Py_TYPE(object));
  Py_VISIT(self.original);
  Py_VISIT(self.dict);
  return self.program != nullptr ? self.program->Traverse(visit, arg) : 0;
}

int Clear(PyObject* object) {
  JitFunction& self = *AsJitFunction(object);
  self.vectorcall = Call;
  self.unit = nullptr;
  delete std::exchange(self.program, nullptr);
  Py_CLEAR(self.dict);
  return 0;
}

void Deallocate(PyObject* object) {
  PyTypeObject* type = Py_TYPE(object);
  PyObject_GC_UnTrack(object);
  if (AsJitFunction(object)->weak_references != nullptr) PyObject_ClearWeakRefs(object);
  const py::error_scope pending;
  Clear(object);
  Py_CLEAR(AsJitFunction(object)->original);
  type->tp_free(object);
  Py_DECREF(type);
}

PyObject* Bind(PyObject* object, PyObject* instance, PyObject* /*owner*/) {
  const bool binds = Py_TYPE(AsJitFunction(object)->original)->tp_descr_get != nullptr &&
                     !PyMethod_Check(AsJitFunction(object)->original);
  if (instance == nullptr || instance == Py_None || !binds) return Py_NewRef(object);
  return PyMethod_New(object, instance);
}

bool IsNamed(PyObject* name, std::initializer_list<const char*> names) {
  return PyUnicode_Check(name) && std::ranges::any_of(names, [&](const char* each) {
           return PyUnicode_CompareWithASCIIString(name, each) == 0;
         });
}

// Whether a function's attribute wins over one of the wrapper's class.
bool HidesMember(PyObject* function, PyObject* name) {
  PyObject* attributes = reinterpret_cast<PyFunctionObject*>(function)->func_dict;
  return IsNamed(name, {"__doc__", "__module__", "__annotations__", "__annotate__", "__dict__"}) ||
         (attributes != nullptr && PyDict_GetItem(attributes, name) != nullptr);
}

// What the wrapper lacks, such as __code__, is the original's.
PyObject* GetAttribute(PyObject* object, PyObject* name) {
  const JitFunction& self = *AsJitFunction(object);
  if (self.mirrors && IsNamed(name, {"__wrapped__"})) return Py_NewRef(self.original);
  if (self.vectorcall != CallStandIn && !(self.mirrors && HidesMember(self.original, name))) {
    PyObject* own = PyObject_GenericGetAttr(object, name);
    if (own != nullptr || PyErr_ExceptionMatches(PyExc_AttributeError) == 0) return own;
    PyErr_Clear();
  }
  return PyObject_GetAttr(self.original, name);
}

int SetAttribute(PyObject* object, PyObject* name, PyObject* value) {
  const JitFunction& self = *AsJitFunction(object);
  const bool is_shared = self.mirrors
                             ? !IsNamed(name, {"__seamjit_options__"})
                             : IsNamed(name, {"__code__", "__defaults__", "__kwdefaults__"});
  return is_shared ? PyObject_SetAttr(self.original, name, value)
                   : PyObject_GenericSetAttr(object, name, value);
}

template <typename Function>
PyType_Slot Slot(int slot, Function* function) {
  return {slot, reinterpret_cast<void*>(function)};
}

PyTypeObject* MakeType() {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(JitFunction, vectorcall), READONLY, nullptr},
      {"__dictoffset__", T_PYSSIZET, offsetof(JitFunction, dict), READONLY, nullptr},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(JitFunction, weak_references), READONLY, nullptr},
      {}};
  static PyGetSetDef properties[] = {
      {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, nullptr, nullptr}, {}};
  PyType_Slot slots[] = {Slot(Py_tp_new, New),
                         Slot(Py_tp_call, PyVectorcall_Call),
                         Slot(Py_tp_traverse, Traverse),
                         Slot(Py_tp_clear, Clear),
                         Slot(Py_tp_dealloc, Deallocate),
                         Slot(Py_tp_descr_get, Bind),
                         Slot(Py_tp_getattro, GetAttribute),
                         Slot(Py_tp_setattro, SetAttribute),
                         {Py_tp_members, members},
                         {Py_tp_getset, properties},
                         {}};
  PyType_Spec spec = {"seamjit._core.Callable", sizeof(JitFunction), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC |
                          Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE,
                      slots};
  PyObject* type = PyType_FromSpec(&spec);
  if (type == nullptr) throw py::error_already_set();
  return reinterpret_cast<PyTypeObject*>(type);
}

}  // namespace

PyTypeObject* JitFunctionType() {
  static PyTypeObject* const type = MakeType();
  return type;
}

bool IsEnabled(const JitFunction& function) { return function.vectorcall != Forward; }

PyObject* NewStandIn(PyObject* function, Unit& unit) {
  PyObject* object = JitFunctionType()->tp_alloc(JitFunctionType(), 0);
  if (object == nullptr) return nullptr;
  JitFunction& self = *AsJitFunction(object);
  self.vectorcall = CallStandIn;
  self.original = Py_NewRef(function);
  self.unit = &unit;
  return object;
}

}  // namespace seamjit::exec
