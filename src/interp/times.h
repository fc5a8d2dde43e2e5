// NumPy's datetime64 and timedelta64, in a plain unit such as `s` (not `10s`, and not generic).
#pragma once

#include <optional>

#include "interp/python.h"

namespace seamjit::interp {

struct TimeType {
  bool is_span = false;  // A timedelta64.
  NPY_DATETIMEUNIT unit = NPY_FR_s;
  bool operator==(const TimeType&) const = default;
};

std::optional<TimeType> TimeTypeOfDtype(PyObject* dtype);
std::optional<TimeType> TimeTypeOfScalar(PyObject* object);
// The one dtype that a TypeHead holds for this type. It is never freed.
PyObject* TimeDtype(TimeType type);
std::optional<NPY_DATETIMEUNIT> TimeUnitNamed(std::string_view name);
// How many of `fine` make one of `coarse`. Nothing unless that is a fixed whole number.
std::optional<int64_t> TicksPer(NPY_DATETIMEUNIT coarse, NPY_DATETIMEUNIT fine);

inline int64_t TicksOf(PyObject* scalar) {
  return reinterpret_cast<PyDatetimeScalarObject*>(scalar)->obval;
}

// A new reference, or null with an exception set.
PyObject* NewTimeScalar(PyObject* dtype, int64_t ticks);

}  // namespace seamjit::interp
