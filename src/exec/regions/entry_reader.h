// Checks and unboxes what a region is entered with. That is much of what a small function's call
// costs, so whatever the types decide is worked out once.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "exec/regions/region_spec.h"

#include "interp/unboxing.h"

namespace seamjit::exec {

class EntryReader {
 public:
  // `spec` must outlive it.
  explicit EntryReader(const RegionSpec& spec);

  // Each of these is false if a value is not of its type. What they write is borrowed.
  [[gnu::always_inline]] bool ReadUsual(PyObject* const* registers, Word* words) const {
    for (const PassedFloat& number : floats_) {
      PyObject* value = registers[number.held];
      if (value == nullptr || !Py_IS_TYPE(value, number.type)) return false;
      const double real = reinterpret_cast<PyFloatObject*>(value)->ob_fval;
      if (std::isnan(real) && Py_REFCNT(value) != 1) [[unlikely]]
        return false;
      words[number.first_word].real = real;
    }
    for (const Passed& object : objects_) {
      PyObject* value = registers[object.held];
      if (value == nullptr || value == unbound_ ||
          (object.type->constant != nullptr &&
           object.type->constant != reinterpret_cast<PyObject*>(Py_TYPE(value))))
        return false;
      words[object.first_word].pointer = value;
    }
    for (const PassedArray& array : arrays_) {
      PyObject* value = registers[array.held];
      Word* parts = words + array.first_word;
      if (value == nullptr ||
          !(array.ReadIfDense(value, parts) || ReadOne(*array.type, value, parts)))
        return false;
    }
    return true;
  }
  bool ReadRest(PyObject* const* registers, Word* words, interp::Unboxer& unboxer) const;
  [[gnu::always_inline]] bool ReadInputs(PyObject* const* registers, Word* inputs,
                                         PyObject** values) const {
    if (constants_.empty()) return true;
    bool is_unchanged = are_stamps_valid_;
    for (const Stamp& stamp : stamps_) is_unchanged &= *stamp.address == stamp.value;
    if (!is_unchanged && !CheckStampedInputs()) return false;
    for (size_t i = 0; i < constants_.size(); ++i) values[i] = constants_[i];
    for (const auto [input, number] : unstamped_) {
      PyObject* value = input->Fetch(values, registers);
      if (input->type.form == interp::Form::kConstant) {
        if (value != input->type.constant) return false;
      } else {
        if (value == nullptr || !ReadOne(input->type, value, inputs + input->first_word))
          return false;
        values[number] = value;
      }
    }
    return true;
  }

  [[nodiscard]] bool has_rest() const { return !rest_.empty(); }

  // Machine code owns the objects that it is passed. The region already holds constant inputs.
  [[gnu::always_inline]] void Hold(PyObject* const* registers, PyObject* const* values) const {
    for (const Register held : owned_) Py_INCREF(registers[held]);
    for (const size_t number : variable_inputs_) Py_INCREF(values[number]);
  }
  [[gnu::always_inline]] void ReleaseInputs(PyObject* const* values) const {
    for (const size_t number : variable_inputs_) Py_DECREF(values[number]);
  }

 private:
  struct Passed {
    Register held;
    int first_word;
    const interp::ValueType* type;
  };
  // A float or an np.float64, which is a subclass.
  struct PassedFloat {
    Register held;
    int first_word;
    PyTypeObject* type;
  };
  struct PassedArray : Passed {
    // Only for the commonest arrays: false decides nothing.
    [[gnu::always_inline]] bool ReadIfDense(PyObject* object, Word* parts) const {
      const auto& array = *reinterpret_cast<PyArrayObject_fields*>(object);
      if (!PyArray_CheckExact(object) || array.descr != dense_dtype || array.nd != rank ||
          (static_cast<unsigned>(array.flags) & tested_flags) != needed_flags)
        return false;
      int64_t stride = item_size;
      for (int axis = rank; axis-- > 0;) {
        const int64_t extent = array.dimensions[axis];
        const int64_t fixed = fixed_extents[axis];
        if (array.strides[axis] != stride || (fixed != interp::kAnyExtent && fixed != extent))
          return false;
        parts[interp::kFirstExtent + axis].integer = extent;
        parts[interp::kFirstExtent + rank + axis].integer = stride;
        stride *= extent;
      }
      parts[interp::kOwner].pointer = object;
      parts[interp::kIsOwner].integer = 1;
      parts[interp::kData].pointer = array.data;
      return true;
    }

    const void* dense_dtype;  // Null unless the type is in C order.
    int rank;
    int item_size;
    unsigned needed_flags;
    unsigned tested_flags;
    const int64_t* fixed_extents;
  };
  // A word that changes whenever a constant input could have, such as the version of the globals.
  struct Stamp {
    const uint64_t* address;
    uint64_t value;
  };
  struct NumberedInput {
    const Input* input;
    size_t number;
  };

  static bool ReadOne(const interp::ValueType& type, PyObject* value, Word* words);
  void Add(const Passed& passed);
  bool TryStamping(const Input& input);
  [[nodiscard]] bool CanTrustStamps(const Input& input) const;
  [[nodiscard]] bool CheckStampedInputs() const;

  std::vector<PassedFloat> floats_;
  std::vector<PassedArray> arrays_;
  std::vector<Passed> objects_;
  std::vector<Passed> rest_;
  std::vector<Register> owned_;
  PyObject* unbound_ = interp::Unbound();
  std::vector<PyObject*> constants_;  // By input; null for one that is not constant.
  std::vector<size_t> variable_inputs_;
  std::vector<NumberedInput> unstamped_;
  std::vector<const Input*> stamped_;
  mutable std::vector<Stamp> stamps_;
  mutable bool are_stamps_valid_ = false;
};

}  // namespace seamjit::exec
