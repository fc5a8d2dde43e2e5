#include "exec/executor/temporary_reuse.h"

#include <pybind11/eval.h>

#include <map>

#include "exec/faults.h"
#include "interp/kinds.h"

namespace seamjit::exec {
namespace {

constexpr npy_intp kLeastReusedBytes = npy_intp{256} * 1024;

struct InPlaceForm {
  const char* function;
  bool commutes;
};

const InPlaceForm* InPlaceFormOf(const ir::Op& op) {
  static const std::map<std::string, InPlaceForm> forms = {
      {"+", {"iadd", true}},      {"-", {"isub", false}},       {"*", {"imul", true}},
      {"/", {"itruediv", false}}, {"//", {"ifloordiv", false}}, {"&", {"iand", true}},
      {"|", {"ior", true}},       {"^", {"ixor", true}},        {"<<", {"ilshift", false}},
      {">>", {"irshift", false}}};
  const auto found = op.code == ir::Opcode::kPyBinary ? forms.find(op.text) : forms.end();
  return found != forms.end() ? &found->second : nullptr;
}

// It depends on how NumPy and CPython were built.
bool NumPyReusesTemporaries() {
  static int answer = -1;
  if (answer < 0) {
    Attempt([] {
      py::dict names;
      names["a"] = py::module_::import("numpy").attr("zeros")(py::make_tuple(256, 256));
      answer = py::eval("(a.T * 2 + a).flags.f_contiguous", names).cast<bool>() ? 1 : 0;
    });
  }
  return answer == 1;
}

}  // namespace

bool MayReuseOperand(const Unit& unit, const Step& step, size_t operand) {
  const ir::Op& op = unit.graph().ops[step.op];
  const InPlaceForm* form = InPlaceFormOf(op);
  // A variable's value has another holder in Python, even if it has none here.
  return form != nullptr && (operand == 0 || form->commutes) &&
         ir::HasEffect(unit.graph().ops[op.operands[operand]], ir::Writes(ir::kWorld)) &&
         NumPyReusesTemporaries();
}

int ReusedOperand(const Unit& unit, const Step& step, interp::Operands operands) {
  if (step.code != ir::Opcode::kPyBinary || !PyArray_CheckExact(operands[0]) ||
      !PyArray_CheckExact(operands[1]))
    return ir::kNone;
  for (const int side : {0, 1}) {
    auto* array = reinterpret_cast<PyArrayObject*>(operands[side]);
    auto* other = reinterpret_cast<PyArrayObject*>(operands[1 - side]);
    if (Py_REFCNT(array) != 1 || PyArray_NBYTES(array) < kLeastReusedBytes || array == other)
      continue;
    const interp::Kind dtype = interp::KindOfDtype(PyArray_DESCR(array));
    const std::string& spelling = unit.graph().ops[step.op].text;
    const bool keeps_dtype = In(dtype, spelling == "/" ? interp::kFloats | interp::kComplexes
                                                       : interp::kNumbers & ~interp::kBools) ||
                             (dtype == interp::kNpBool && spelling.find_first_of("+*&|^") == 0);
    if (keeps_dtype && PyArray_CHKFLAGS(array, NPY_ARRAY_OWNDATA | NPY_ARRAY_WRITEABLE) &&
        PyArray_SAMESHAPE(array, other) &&
        PyArray_CanCastArrayTo(other, PyArray_DESCR(array), NPY_SAFE_CASTING) != 0 &&
        MayReuseOperand(unit, step, side)) {
      return side;
    }
  }
  return ir::kNone;
}

PyObject* RunInPlace(Unit& unit, const Step& step, interp::Operands operands, int reused) {
  ++unit.program.stats.fallback_calls;
  unit.feedback[step.op].needed_frame = true;
  const py::object module = Steal(PyImport_ImportModule("_operator"));
  const py::object function =
      Steal(module ? PyObject_GetAttrString(module.ptr(),
                                            InPlaceFormOf(unit.graph().ops[step.op])->function)
                   : nullptr);
  PyObject* frame = function ? unit.runtime.FrameAt(step.op) : nullptr;
  if (frame == nullptr) return nullptr;
  return PyObject_CallFunctionObjArgs(frame, function.ptr(), operands[reused], operands[1 - reused],
                                      nullptr);
}

}  // namespace seamjit::exec
