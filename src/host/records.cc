#include "host/records.h"

#include <map>
#include <typeindex>

#include "exec/foreign/foreign_function.h"
#include "host/errors.h"
#include "host/interpreter.h"
#include "interp/record_dtype.h"
#include "seamjit/host.h"

namespace seamjit {
namespace host {
namespace {

// Never freed: handles and machine code refer to the dtypes.
std::map<std::type_index, PyObject*>& RecordDtypes() {
  static auto* dtypes = new std::map<std::type_index, PyObject*>();
  return *dtypes;
}

PyObject* ElementDtype(const detail::Type& type) {
  if (type.record == nullptr) return InfoOf(exec::DtypeKindOf(type.number)).dtype;
  const auto found = RecordDtypes().find(*type.record);
  if (found != RecordDtypes().end()) return found->second;
  std::string name = type.record->name();
  py::detail::clean_type_id(name);
  throw py::type_error(name + " is not registered: call Host::record<" + name + "> first");
}

py::object FieldFormat(const detail::Field& field) {
  const detail::Type& type = field.type;
  if (type.shape != detail::Shape::kArray) {
    throw py::type_error("field '" + field.name +
                         "' must be a number, a struct, or an array of fixed size");
  }
  if (type.unit_axis != detail::kAny && type.unit_axis != type.rank() - 1) {
    throw py::type_error("field '" + field.name +
                         "' is a column-major matrix, which scripts would see transposed: make it "
                         "Eigen::RowMajor");
  }
  py::list shape;
  for (const int64_t extent : type.extents) shape.append(extent);
  return py::make_tuple(py::handle(ElementDtype(type)), py::tuple(shape));
}

}  // namespace

detail::Type WithDtypes(detail::Type type) {
  if (type.shape == detail::Shape::kArray) type.dtype = ElementDtype(type);
  for (detail::Type& item : type.items) item = WithDtypes(std::move(item));
  return type;
}

detail::Signature WithDtypes(detail::Signature signature) {
  return {WithDtypes(std::move(signature.parameters)), WithDtypes(std::move(signature.result))};
}

}  // namespace host

void Host::AddRecord(const std::string& name, const std::type_info& type, size_t size,
                     const std::vector<detail::Field>& fields) {
  host::WithPython([&] {
    using py::literals::operator""_a;
    py::list names;
    py::list formats;
    py::list offsets;
    for (const detail::Field& field : fields) {
      names.append(field.name);
      formats.append(host::FieldFormat(field));
      offsets.append(field.offset);
    }
    const py::object plain = py::module_::import("numpy").attr("dtype")(py::dict(
        "names"_a = names, "formats"_a = formats, "offsets"_a = offsets, "itemsize"_a = size));
    py::object dtype = interp::NewRecordDtype(name, plain);
    host::HostModule().attr(name.c_str()) = dtype;
    host::RecordDtypes()[type] = dtype.release().ptr();
  });
}

}  // namespace seamjit
