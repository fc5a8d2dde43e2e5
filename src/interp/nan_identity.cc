#include "interp/nan_identity.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "interp/layout/object_layout.h"

namespace seamjit::interp {
namespace {

std::array<PyObject*, kLastNamedNan - kFirstNamedNan + 1> named_nans;

template <typename Real>
bool HasNanPart(PyObject* number, Kind kind) {
  std::array<Real, 2> parts = {};
  std::memcpy(parts.data(), reinterpret_cast<char*>(number) + offsets::kNumber,
              In(kind, kComplexes) ? sizeof(parts) : sizeof(Real));
  return std::isunordered(parts[0], parts[1]);
}

bool IsNanOfKind(PyObject* object, Kind kind) {
  if (!In(kind, kInexactKinds)) return false;
  return In(kind, kSingles) ? HasNanPart<float>(object, kind) : HasNanPart<double>(object, kind);
}

}  // namespace

bool HoldsNan(PyObject* object) { return IsNanOfKind(object, KindOf(object)); }

void NameNan(PyObject* object) {
  if (!PyFloat_CheckExact(object) || !HoldsNan(object) || NameOfNan(object) != kOtherKind) return;
  const auto unused = std::ranges::find(named_nans, nullptr);
  if (unused != named_nans.end()) *unused = Py_NewRef(object);
}

Kind NameOfNan(PyObject* object) {
  static_assert(kLastNamedNan + 1 == kOtherKind);
  return static_cast<Kind>(kFirstNamedNan +
                           (std::ranges::find(named_nans, object) - named_nans.begin()));
}

PyObject* NanNamed(Kind name) { return named_nans[name - kFirstNamedNan]; }

Kinds UnboxedKindsOf(PyObject* object, bool is_stored) {
  const Kind kind = KindOf(object);
  if (kind == kOtherKind) return 0;
  if (!IsNanOfKind(object, kind) || (!is_stored && Py_REFCNT(object) == 1)) return Only(kind);
  const Kind name = NameOfNan(object);
  return name != kOtherKind ? Only(kFloat) | Only(name) : 0;
}

}  // namespace seamjit::interp
