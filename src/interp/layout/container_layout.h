// How CPython lays out the containers whose structs are private.
#pragma once

#include "interp/python.h"

namespace seamjit::interp {

constexpr Py_ssize_t kDequeBlockLength = 64;

struct DequeBlock {
  DequeBlock* left;
  PyObject* items[kDequeBlockLength];
  DequeBlock* right;
};

struct DequeObject {
  PyVarObject head;
  DequeBlock* left_block;
  DequeBlock* right_block;
  Py_ssize_t left_index;
  Py_ssize_t right_index;
  size_t state;       // Changes whenever an item comes or goes.
  Py_ssize_t maxlen;  // Or -1.
};

struct DequeIteratorObject {
  PyObject head;
  DequeBlock* block;
  Py_ssize_t index;  // In that block.
  PyObject* deque;
  size_t state;
  Py_ssize_t left;
};

struct TypedArrayFormat {
  char code;
  int item_size;
};

// An array.array.
struct TypedArrayObject {
  PyVarObject head;
  char* data;
  Py_ssize_t allocated;
  const TypedArrayFormat* format;
  PyObject* weak_references;
  Py_ssize_t exports;
};

// The iterators of lists, tuples, bytes, bytearrays and arrays, forwards and backwards.
struct IndexIteratorObject {
  PyObject head;
  Py_ssize_t index;
  PyObject* sequence;
};

// A type stays null if its objects are not laid out as above, and CPython then does their work.
struct ContainerTypes {
  PyTypeObject* deque = nullptr;
  PyTypeObject* deque_iterator = nullptr;
  PyTypeObject* typed_array = nullptr;
  PyTypeObject* typed_array_iterator = nullptr;
};
inline ContainerTypes container_types;

// Fills that in, at import.
void CheckContainerLayouts();

template <typename Layout>
Layout& LaidOutAs(PyObject* object) {
  return *reinterpret_cast<Layout*>(object);
}

inline bool IsDeque(PyObject* object) { return Py_IS_TYPE(object, container_types.deque); }

// Bytes, a bytearray or an array.array.
inline bool IsBufferType(const PyTypeObject* type) {
  return type == &PyBytes_Type || type == &PyByteArray_Type ||
         (type != nullptr && type == container_types.typed_array);
}

// Whether machine code indexes objects of this exact type in place.
inline bool IsSequenceType(const PyTypeObject* type) {
  return type == &PyList_Type || type == &PyTuple_Type || IsBufferType(type) ||
         (type != nullptr && type == container_types.deque);
}

}  // namespace seamjit::interp
