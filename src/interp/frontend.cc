#include "interp/frontend.h"

#include <vector>

#include "interp/code_objects.h"
#include "interp/frontend/frame_use.h"
#include "interp/frontend/lowering.h"
#include "interp/frontend/names.h"
#include "interp/frontend/source.h"

namespace seamjit::interp {
namespace {

// A loader or a file may fail in any way. An error after this point is a fault of ours.
TrustedSource ReadSource(py::handle code, py::handle globals) try {
  return FindTrustedSource(code, globals);
} catch (const py::error_already_set& error) {
  if (!error.matches(PyExc_Exception) || error.matches(PyExc_MemoryError) ||
      error.matches(PyExc_RecursionError))
    throw;
  throw Unsupported("reading its source raised " +
                    error.type().attr("__name__").cast<std::string>());
}

Lowered LowerCode(py::handle code, py::handle globals) {
  const int flags = AsCode(code)->co_flags;
  if ((flags & (CO_COROUTINE | CO_ASYNC_GENERATOR)) != 0) throw Unsupported("it is asynchronous");
  if ((flags & CO_GENERATOR) != 0) throw Unsupported("it is a generator");

  const TrustedSource source = ReadSource(code, globals);
  const std::vector<Node> body = source.definition.Body();
  const Variables variables(code, FindNameUses(body, source.class_name));
  RejectFrameUse(body, variables);

  Lowered lowered;
  Lowering(code, globals, source, variables, lowered).Function();
  return lowered;
}

}  // namespace

Lowered Lower(py::handle function) {
  if (!PyFunction_Check(function.ptr())) throw Unsupported("it is not written in Python");
  return LowerCode(function.attr("__code__"), function.attr("__globals__"));
}

}  // namespace seamjit::interp
