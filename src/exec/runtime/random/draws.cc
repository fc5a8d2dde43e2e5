#include "exec/runtime/random/draws.h"

#include "exec/regions/activation.h"
#include "exec/runtime/random/numpy_draws.h"
#include "exec/runtime/random/python_draws.h"

namespace seamjit::exec {
namespace {

std::vector<Draw>* MakeDraws() {
  auto* draws = new std::vector<Draw>();
  AddNumPyDraws(*draws);
  AddPythonDraws(*draws);
  return draws;
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it only allocates.
std::vector<Draw>& all_draws = *MakeDraws();

// What a method is bound to, or null.
PyObject* ReceiverOfDraw(PyObject* callable) {
  if (PyMethod_Check(callable)) return PyMethod_GET_SELF(callable);
  return PyCFunction_Check(callable) ? PyCFunction_GET_SELF(callable) : nullptr;
}

bool BindsDraw(PyObject* callable, const Draw& draw) {
  PyObject* receiver = ReceiverOfDraw(callable);
  if (receiver == nullptr || Py_TYPE(receiver) != draw.type || draw.method == nullptr) return false;
  if (PyMethod_Check(callable)) return PyMethod_GET_FUNCTION(callable) == draw.method;
  return Py_IS_TYPE(draw.method, &PyMethodDescr_Type) &&
         reinterpret_cast<PyMethodDescrObject*>(draw.method)->d_method ==
             reinterpret_cast<PyCFunctionObject*>(callable)->m_ml;
}

// Whether it is a class of generators.
bool FindDrawMethods(PyTypeObject* type) {
  const std::optional<DrawLibrary> library =
      IsRandomClass(type) ? DrawLibrary::kRandom : NumPyLibraryOf(type);
  if (!library) return false;
  for (Draw& draw : all_draws) {
    if (draw.library != library || draw.type != nullptr) continue;
    const py::object name = Steal(PyUnicode_InternFromString(draw.name));
    if (!name) {
      PyErr_Clear();
      return false;
    }
    draw.method = Py_XNewRef(_PyType_Lookup(type, name.ptr()));
    draw.type = reinterpret_cast<PyTypeObject*>(Py_NewRef(type));
  }
  return true;
}

template <typename Test>
int FirstDraw(const Test& test) {
  const auto found = std::ranges::find_if(all_draws, test);
  return found != all_draws.end() ? static_cast<int>(found - all_draws.begin()) : ir::kNone;
}

bool SampleHeld(PyObject* holder, int64_t number, const DrawWords& parameters, int64_t count,
                Word* results) {
  const Draw& draw = all_draws[number];
  return Sample(draw, Py_TYPE(holder) == draw.type ? holder : ReceiverOfDraw(holder), parameters,
                count, results);
}

}  // namespace

int DrawBoundAs(PyObject* callable) {
  PyObject* receiver = ReceiverOfDraw(callable);
  if (receiver == nullptr || !FindDrawMethods(Py_TYPE(receiver))) return ir::kNone;
  return FirstDraw([&](const Draw& draw) { return BindsDraw(callable, draw); });
}

int DrawNamed(PyTypeObject* type, std::string_view name) {
  if (!FindDrawMethods(type)) return ir::kNone;
  return FirstDraw([&](const Draw& draw) { return draw.type == type && draw.name == name; });
}

int DrawDefinedAs(PyObject* method) {
  return FirstDraw([&](const Draw& draw) { return draw.method == method; });
}

Draw& DrawNumbered(int64_t number) { return all_draws[number]; }

bool Sample(const Draw& draw, PyObject* generator, const DrawWords& parameters, int64_t count,
            Word* results) {
  DrawSource source = {generator, draw.function};
  return (!draw.is_numpy() || OpenNumPyGenerator(draw.library, source)) &&
         draw.sampler(source, parameters.data(), count, results);
}

bool HasDraws(PyObject* generator, int64_t number) {
  const Draw& draw = all_draws[number];
  return Py_TYPE(generator) == draw.type && (draw.is_numpy() || IsUnpatchedRandom(generator));
}

bool IsBoundDraw(PyObject* callable, int64_t number) {
  return BindsDraw(callable, all_draws[number]) && HasDraws(ReceiverOfDraw(callable), number);
}

bool DrawOne(Activation* activation, PyObject* holder, int64_t number, int64_t first,
             int64_t second, int64_t third) {
  const DrawWords parameters = {{{.integer = first}, {.integer = second}, {.integer = third}}};
  return SampleHeld(holder, number, parameters, 1, activation->words);
}

bool DrawMany(Activation* activation, PyObject* holder, int64_t number, int64_t first,
              int64_t second, int64_t third, PyObject* array) {
  // NumPy lets other threads run while it fills a larger one.
  constexpr int64_t kMostWithGil = int64_t{1} << 18;
  constexpr int64_t kFuelPerDraw = 8;
  auto* filled = reinterpret_cast<PyArrayObject*>(array);
  const int64_t count = PyArray_SIZE(filled);
  if (count > kMostWithGil) return false;
  activation->array_work += kFuelPerDraw * count;
  const DrawWords parameters = {{{.integer = first}, {.integer = second}, {.integer = third}}};
  return SampleHeld(holder, number, parameters, count, static_cast<Word*>(PyArray_DATA(filled)));
}

bool DrawOrder(PyObject* holder, int64_t number, PyObject* list) {
  Word unused = {};
  return SampleHeld(holder, number, {{{.pointer = list}}}, 1, &unused);
}

}  // namespace seamjit::exec
