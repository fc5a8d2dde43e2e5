// A Python value while its function is being specialised: a type, and the ops that hold its parts.
#pragma once

#include <memory>
#include <optional>

#include "exec/regions/inputs.h"
#include "exec/specialize/builder.h"
#include "interp/value_type.h"

namespace seamjit::exec::specialize {

using namespace interp;  // NOLINT(google-build-using-namespace): kinds and forms are on every line.

struct Value;
// Values never change. Two references to one Value are one Python object.
using Ref = std::shared_ptr<const Value>;
using Refs = std::vector<Ref>;

constexpr int kAnyBits = 128;

struct Value : TypeHead {
  Ids parts = {};  // As PartTypes lists them, with kNone for those that are absent.
  Refs items = {};

  // The rest is extra knowledge, which is lost where paths merge.
  PyObject* literal = nullptr;       // The value itself, which is immutable.
  std::optional<Path> path = {};     // Where the region can find this object on entry.
  PyObject* sample = nullptr;        // What is at that path right now.
  int bits = kAnyBits;               // An integer below kAnyBits is in [0, 2**bits).
  Id rounded = kNone;                // The float that an integer was rounded from.
  std::vector<int> wrapped_at = {};  // Sites that kept only this integer's low 64 bits.
  int loaded_under = kNone;          // The checkpoint while which the heap holds this object too.
  Id low128 =
      kNone;  // The low 128 bits of a wrapped integer, or all of a big one that is unsigned.
  Refs product = {};  // Of a wrapped integer that outgrows 64 bits: two factors, and any addend.
  int serial = 0;     // Of a pending array, in order of making.
  int site = kNone;   // That made it.
  std::string operation = {};  // That a pending array applies to its items.

  [[nodiscard]] bool Is(Form other) const { return form == other; }
  [[nodiscard]] bool IsScalar(Kinds allowed) const {
    return form == Form::kScalar && Within(kinds, allowed);
  }
  [[nodiscard]] bool IsArray() const { return form == Form::kArray || form == Form::kPending; }
  [[nodiscard]] bool IsExactly(const PyTypeObject& type) const {
    return form == Form::kObject && constant == reinterpret_cast<const PyObject*>(&type);
  }
  [[nodiscard]] Id object() const { return parts[0]; }
  [[nodiscard]] Id extent(int axis) const { return parts[kFirstExtent + axis]; }
  [[nodiscard]] Id stride(int axis) const { return parts[kFirstExtent + rank() + axis]; }
  [[nodiscard]] Ids shape() const {
    return {parts.begin() + kFirstExtent, parts.begin() + kFirstExtent + rank()};
  }
  [[nodiscard]] Ids strides() const { return {parts.end() - rank(), parts.end()}; }
};

inline bool IsAbsentOrNone(const Ref& argument) {
  return !argument || argument->IsScalar(Only(kNoneKind));
}

// Throws Unsupported for a value that is nested too deeply.
Ref Make(Value value);
Ref MakeObject(Id object, PyObject* exact_type = nullptr);
Ref MakeGroup(Form form, Refs items, PyObject* name = nullptr);  // A tuple, slice or method.
// A scalar of one kind. An integer may be given as a bool.
Ref MakeScalar(Builder& builder, Kind kind, Id value = kNone, Id imaginary = kNone);
// The array in `base`'s memory with this header. Its layout is worked out from the strides.
Ref MakeView(Builder& builder, const Value& base, Id data, const Ids& shape, const Ids& strides);
// The same, keeping what is known of the order of the axes in memory.
struct Axis {
  Id extent;
  Id stride;
  int64_t pace;  // Any size that ranks as the stride does. Negative if that is not known.
};
using Axes = std::vector<Axis>;
Axes AxesOf(const Value& array);
Ref MakeView(Builder& builder, const Value& base, Id data, const Axes& axes);
int64_t FixedExtent(const Builder& builder, Id extent);
const Ref& Dead();
const Ref& Untouched();

Ids ContiguousStrides(Builder& builder, const Ids& shape, Kind dtype, Layout layout);

ValueType TypeOf(const Value& value);
// A value of `type`, whose parts `next` gives in the order of their words.
Ref Assemble(Builder& builder, const ValueType& type, const std::function<Id(Type)>& next);
void Flatten(const Value& value, Ids& parts);

// Whether machine code holds the value with no Python object, though it has an identity.
bool IsVirtual(const Value& value);
// Calls `visit` on a value and on all that it holds, but for the operands of pending arrays.
void Walk(const Ref& value, const std::function<void(const Ref&)>& visit);

}  // namespace seamjit::exec::specialize
