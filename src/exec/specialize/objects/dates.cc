#include "exec/specialize/objects/dates.h"

#include <datetime.h>

#include "exec/specialize/objects/heap.h"

namespace seamjit::exec::specialize {
namespace {

// Its bytes are in big-endian order, as the macros of datetime.h read them.
struct PackedField {
  std::string_view name;
  int offset;
  int bytes;
};
constexpr auto kDateFields =
    std::to_array<PackedField>({{"year", 0, 2}, {"month", 2, 1}, {"day", 3, 1}});
constexpr auto kClockFields = std::to_array<PackedField>(
    {{"hour", 0, 1}, {"minute", 1, 1}, {"second", 2, 1}, {"microsecond", 3, 3}});

Ref LoadPacked(Tracer& t, Id object, int64_t data, std::span<const PackedField> fields,
               std::string_view name) {
  const auto field = std::ranges::find(fields, name, &PackedField::name);
  if (field == fields.end()) return nullptr;
  Id number = t.Int(0);
  for (int i = 0; i < field->bytes; ++i) {
    number = t.Add(t.Mul(number, t.Int(256)),
                   LoadFixed(t, object, object, data + field->offset + i, Type::kI64, "u8"));
  }
  return MakeScalar(t, kInt, number);
}

Ref DurationField(Tracer& t, Id object, std::string_view name) {
  const auto load = [&](int64_t offset) {
    return MakeScalar(t, kInt, LoadFixed(t, object, object, offset, Type::kI64, "i32"));
  };
  if (name == "days") return load(offsetof(PyDateTime_Delta, days));
  if (name == "seconds") return load(offsetof(PyDateTime_Delta, seconds));
  return name == "microseconds" ? load(offsetof(PyDateTime_Delta, microseconds)) : nullptr;
}

}  // namespace

Ref DateField(Tracer& t, const Value& value, const std::string& name) {
  if (!value.Is(Form::kObject) || value.constant == nullptr) return nullptr;
  if (PyDateTimeAPI == nullptr) PyDateTime_IMPORT;
  if (PyDateTimeAPI == nullptr) throw py::error_already_set();
  const Id object = value.object();
  if (value.IsExactly(*PyDateTimeAPI->DeltaType)) return DurationField(t, object, name);
  if (value.IsExactly(*PyDateTimeAPI->TimeType)) {
    return LoadPacked(t, object, offsetof(PyDateTime_Time, data), kClockFields, name);
  }
  constexpr int64_t kDate = offsetof(PyDateTime_Date, data);
  if (value.IsExactly(*PyDateTimeAPI->DateTimeType)) {
    const int64_t clock = kDate + _PyDateTime_DATE_DATASIZE;
    if (Ref field = LoadPacked(t, object, clock, kClockFields, name)) return field;
  } else if (!value.IsExactly(*PyDateTimeAPI->DateType)) {
    return nullptr;
  }
  return LoadPacked(t, object, kDate, kDateFields, name);
}

}  // namespace seamjit::exec::specialize
