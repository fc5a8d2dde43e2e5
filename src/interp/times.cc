#include "interp/times.h"

#include <algorithm>
#include <array>

namespace seamjit::interp {
namespace {

struct TimeUnit {
  NPY_DATETIMEUNIT unit;
  std::string_view name;
  int64_t nanoseconds;  // 0 where that varies.
};

constexpr int64_t kSecond = 1'000'000'000;
constexpr auto kTimeUnits = std::to_array<TimeUnit>({{NPY_FR_Y, "Y", 0},
                                                     {NPY_FR_M, "M", 0},
                                                     {NPY_FR_W, "W", 604'800 * kSecond},
                                                     {NPY_FR_D, "D", 86'400 * kSecond},
                                                     {NPY_FR_h, "h", 3'600 * kSecond},
                                                     {NPY_FR_m, "m", 60 * kSecond},
                                                     {NPY_FR_s, "s", kSecond},
                                                     {NPY_FR_ms, "ms", 1'000'000},
                                                     {NPY_FR_us, "us", 1'000},
                                                     {NPY_FR_ns, "ns", 1}});

const TimeUnit* FindTimeUnit(NPY_DATETIMEUNIT unit) {
  const auto* found = std::ranges::find(kTimeUnits, unit, &TimeUnit::unit);
  return found == kTimeUnits.end() ? nullptr : found;
}

std::optional<TimeType> PlainTimeType(bool is_span, const PyArray_DatetimeMetaData& meta) {
  if (meta.num != 1 || FindTimeUnit(meta.base) == nullptr) return std::nullopt;
  return TimeType{is_span, meta.base};
}

PyArray_DatetimeMetaData& TimeMetadata(PyArray_Descr* dtype) {
  return reinterpret_cast<PyArray_DatetimeDTypeMetaData*>(PyDataType_C_METADATA(dtype))->meta;
}

}  // namespace

std::optional<TimeType> TimeTypeOfDtype(PyObject* dtype) {
  auto* descr = reinterpret_cast<PyArray_Descr*>(dtype);
  if (!PyDataType_ISDATETIME(descr) || !PyArray_ISNBO(descr->byteorder) ||
      PyDataType_METADATA(descr) != nullptr || PyDataType_HASFIELDS(descr)) {
    return std::nullopt;
  }
  return PlainTimeType(descr->type_num == NPY_TIMEDELTA, TimeMetadata(descr));
}

std::optional<TimeType> TimeTypeOfScalar(PyObject* object) {
  const bool is_span = Py_IS_TYPE(object, &PyTimedeltaArrType_Type);
  if (!is_span && !Py_IS_TYPE(object, &PyDatetimeArrType_Type)) return std::nullopt;
  return PlainTimeType(is_span, reinterpret_cast<PyDatetimeScalarObject*>(object)->obmeta);
}

PyObject* TimeDtype(TimeType type) {
  static PyArray_Descr* dtypes[2][NPY_DATETIME_NUMUNITS] = {};
  PyArray_Descr*& dtype = dtypes[type.is_span ? 1 : 0][type.unit];
  if (dtype == nullptr) {
    dtype = PyArray_DescrNewFromType(type.is_span ? NPY_TIMEDELTA : NPY_DATETIME);
    if (dtype == nullptr) throw py::error_already_set();
    TimeMetadata(dtype) = {type.unit, 1};
  }
  return reinterpret_cast<PyObject*>(dtype);
}

std::optional<NPY_DATETIMEUNIT> TimeUnitNamed(std::string_view name) {
  const auto* found = std::ranges::find(kTimeUnits, name, &TimeUnit::name);
  return found == kTimeUnits.end() ? std::nullopt : std::optional(found->unit);
}

std::optional<int64_t> TicksPer(NPY_DATETIMEUNIT coarse, NPY_DATETIMEUNIT fine) {
  if (coarse == fine) return 1;
  const int64_t whole = FindTimeUnit(coarse)->nanoseconds;
  const int64_t part = FindTimeUnit(fine)->nanoseconds;
  return part != 0 && whole > part ? std::optional(whole / part) : std::nullopt;
}

PyObject* NewTimeScalar(PyObject* dtype, int64_t ticks) {
  return PyArray_Scalar(&ticks, reinterpret_cast<PyArray_Descr*>(dtype), nullptr);
}

}  // namespace seamjit::interp
