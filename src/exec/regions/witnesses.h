// Tells, without the GIL, that a region's inputs are still what they were. Each witness is a word
// of memory that changes whenever an input could have, such as a dict's version.
#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include "exec/regions/inputs.h"

namespace seamjit::exec {

class Witnesses {
 public:
  // Under the GIL, on the thread that will ask, with the values that the inputs have now.
  void Take(const std::vector<Input>& inputs, PyObject* const* values);

  void Dismiss() { are_complete_ = false; }
  [[nodiscard]] const std::vector<py::object>& held() const { return held_; }

  [[nodiscard]] bool Agree(const PyThreadState& thread) const {
    for (const Witness& witness : witnesses_) {
      if (__atomic_load_n(witness.address, __ATOMIC_RELAXED) != witness.value) return false;
    }
    return are_complete_ && thread.context == context_;
  }

 private:
  struct Witness {
    const uint64_t* address;
    uint64_t value;
  };

  void Watch(const void* address);
  // Holds the object that is there too, so that no other can take its address.
  void WatchField(PyObject* object, int64_t offset);
  void WatchDict(PyObject* dict);
  void WatchClass(PyObject* type);
  void WatchHeaders(const interp::ValueType& type, PyObject* value);

  std::vector<Witness> witnesses_;
  std::vector<py::object> held_;
  const PyObject* context_ = nullptr;
  bool are_complete_ = false;
};

}  // namespace seamjit::exec
