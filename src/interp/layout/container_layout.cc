#include "interp/layout/container_layout.h"

#include <stdexcept>

namespace seamjit::interp {
namespace {

PyTypeObject* TypeKeptAlive(py::handle object) {
  return reinterpret_cast<PyTypeObject*>(py::type::handle_of(object).inc_ref().ptr());
}

py::object AfterOneStep(py::object iterator) {
  iterator.attr("__next__")();
  return iterator;
}

bool StandsAt(const py::object& iterator, py::handle sequence, Py_ssize_t index) {
  const auto& fields = LaidOutAs<IndexIteratorObject>(iterator.ptr());
  return fields.index == index && fields.sequence == sequence.ptr();
}

void CheckDeque(const py::tuple& three) {
  constexpr Py_ssize_t kMaxlen = 500;
  const py::object deque = py::module_::import("_collections").attr("deque")(three, kMaxlen);
  const auto& fields = LaidOutAs<DequeObject>(deque.ptr());
  const size_t state = fields.state;
  for (Py_ssize_t i = 0; i < kDequeBlockLength; ++i) deque.attr("append")(py::none());
  const py::object iterator = AfterOneStep(py::iter(deque));
  const auto& cursor = LaidOutAs<DequeIteratorObject>(iterator.ptr());
  if (fields.maxlen == kMaxlen && fields.state == state + kDequeBlockLength &&
      fields.right_index == fields.left_index + 2 && cursor.block == fields.left_block &&
      cursor.index == fields.left_index + 1 && cursor.deque == deque.ptr() &&
      cursor.state == fields.state && cursor.left == Py_SIZE(deque.ptr()) - 1 &&
      fields.left_block->items[fields.left_index] == PyTuple_GET_ITEM(three.ptr(), 0) &&
      fields.left_block->right == fields.right_block &&
      fields.right_block->left == fields.left_block) {
    container_types.deque = TypeKeptAlive(deque);
    container_types.deque_iterator = TypeKeptAlive(iterator);
  }
}

void CheckTypedArray(const py::tuple& three) {
  const py::object array = py::module_::import("array").attr("array")("h", three);
  const py::buffer_info view = py::buffer(array).request();
  const py::object iterator = AfterOneStep(py::iter(array));
  const auto& fields = LaidOutAs<TypedArrayObject>(array.ptr());
  if (fields.data == view.ptr && fields.exports == 1 && fields.allocated == view.size &&
      fields.format->code == 'h' && fields.format->item_size == view.itemsize &&
      StandsAt(iterator, array, 1)) {
    container_types.typed_array = TypeKeptAlive(array);
    container_types.typed_array_iterator = TypeKeptAlive(iterator);
  }
}

}  // namespace

void CheckContainerLayouts() {
  const py::tuple three = py::make_tuple(1, 2, 3);
  CheckDeque(three);
  CheckTypedArray(three);
  const py::handle reversed = reinterpret_cast<PyObject*>(&PyReversed_Type);
  for (PyTypeObject* type : {&PyList_Type, &PyTuple_Type, &PyBytes_Type, &PyByteArray_Type}) {
    const py::object sequence = py::handle(reinterpret_cast<PyObject*>(type))(three);
    if (!StandsAt(AfterOneStep(py::iter(sequence)), sequence, 1) ||
        !StandsAt(reversed(sequence), sequence, 2)) {
      throw std::runtime_error(
          "this Python lays out its iterators in a way that seamjit does not know");
    }
  }
}

}  // namespace seamjit::interp
