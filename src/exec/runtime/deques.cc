#include "exec/runtime/deques.h"

#include <string_view>

#include "exec/runtime/release.h"
#include "interp/layout/container_layout.h"

namespace seamjit::exec {
namespace {

using interp::DequeObject;
using interp::kDequeBlockLength;

PyCFunction DequeMethod(std::string_view name) {
  const PyMethodDef* method = interp::container_types.deque->tp_methods;
  while (method->ml_name != name) ++method;
  return method->ml_meth;
}

PyObject* ItemAtEnd(const DequeObject& deque, bool left) {
  return left ? deque.left_block->items[deque.left_index]
              : deque.right_block->items[deque.right_index];
}

}  // namespace

void* DequeSlot(PyObject* deque, int64_t index) {
  const auto& fields = interp::LaidOutAs<DequeObject>(deque);
  const bool from_left = index < Py_SIZE(deque) / 2;
  interp::DequeBlock* block = from_left ? fields.left_block : fields.right_block;
  index += from_left ? fields.left_index : fields.right_index + 1 - Py_SIZE(deque);
  for (; index >= kDequeBlockLength; index -= kDequeBlockLength) block = block->right;
  for (; index < 0; index += kDequeBlockLength) block = block->left;
  return static_cast<void*>(block->items + index);
}

bool DequePush(PyObject* deque, PyObject* item, bool left) {
  static const PyCFunction append = DequeMethod("append");
  static const PyCFunction append_left = DequeMethod("appendleft");
  const auto& fields = interp::LaidOutAs<DequeObject>(deque);
  const bool is_full = fields.maxlen > 0 && Py_SIZE(deque) == fields.maxlen;
  PyObject* evicted = is_full ? Py_NewRef(ItemAtEnd(fields, !left)) : nullptr;
  const py::object done = Steal(OrNoError((left ? append_left : append)(deque, item)));
  DropReference(evicted);
  return static_cast<bool>(done);
}

bool DequeRemoveEnd(PyObject* deque, bool left) {
  static const PyCFunction pop = DequeMethod("pop");
  static const PyCFunction pop_left = DequeMethod("popleft");
  PyObject* item = OrNoError((left ? pop_left : pop)(deque, nullptr));
  DropReference(item);
  return item != nullptr;
}

}  // namespace seamjit::exec
