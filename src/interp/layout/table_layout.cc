#include "interp/layout/table_layout.h"

namespace seamjit::interp {
namespace {

struct DictIteratorFields {
  PyObject header;
  PyObject* table;
  Py_ssize_t size;
  Py_ssize_t position;
  PyObject* pair;
  Py_ssize_t remaining;
};

struct SetIteratorFields {
  PyObject header;
  PyObject* table;
  Py_ssize_t size;
  Py_ssize_t position;
  Py_ssize_t remaining;
};

bool knows_table_layout = false;
PyTypeObject* default_dict_type = nullptr;

template <typename Fields>
TableCursor ReadCursor(PyObject* iterator) {
  const auto& fields = *reinterpret_cast<Fields*>(iterator);
  return {fields.table, fields.position, fields.remaining, fields.size};
}

template <typename Fields>
py::object MovedTo(py::object iterator, const TableCursor& cursor) {
  auto& fields = *reinterpret_cast<Fields*>(iterator.ptr());
  fields.position = cursor.position;
  fields.remaining = cursor.remaining;
  fields.size = cursor.size;
  return iterator;
}

template <typename Fields>
bool IteratesAsExpected(py::handle table_of_three) {
  const py::object iterator = py::iter(table_of_three);
  if (Py_TYPE(iterator.ptr())->tp_basicsize != sizeof(Fields)) return false;
  iterator.attr("__next__")();
  const TableCursor cursor = ReadCursor<Fields>(iterator.ptr());
  return cursor.table == table_of_three.ptr() && cursor.position == 1 && cursor.remaining == 2 &&
         cursor.size == 3;
}

}  // namespace

std::optional<TableCursor> CursorOf(PyObject* iterator) {
  const PyTypeObject* type = Py_TYPE(iterator);
  const bool is_of_dict =
      type == &PyDictIterKey_Type || type == &PyDictIterValue_Type || type == &PyDictIterItem_Type;
  if (!knows_table_layout || (!is_of_dict && type != &PySetIter_Type)) return std::nullopt;
  const TableCursor cursor = is_of_dict ? ReadCursor<DictIteratorFields>(iterator)
                                        : ReadCursor<SetIteratorFields>(iterator);
  if (cursor.table == nullptr || (is_of_dict && IsSplit(cursor.table))) return std::nullopt;
  return cursor;
}

py::object NewTableIterator(PyObject* type, const TableCursor& cursor) {
  const auto is = [&](PyTypeObject& other) { return type == reinterpret_cast<PyObject*>(&other); };
  if (is(PySetIter_Type)) {
    py::object iterator = Steal(PySet_Type.tp_iter(cursor.table));
    if (!iterator) throw py::error_already_set();
    return MovedTo<SetIteratorFields>(std::move(iterator), cursor);
  }
  const char* view = is(PyDictIterKey_Type) ? "keys" : is(PyDictIterItem_Type) ? "items" : "values";
  const py::handle dict_type = reinterpret_cast<PyObject*>(&PyDict_Type);
  return MovedTo<DictIteratorFields>(py::iter(dict_type.attr(view)(py::handle(cursor.table))),
                                     cursor);
}

bool KnowsTableLayout() { return knows_table_layout; }

PyTypeObject* DefaultDictType() { return default_dict_type; }

void CheckTableLayout() {
  py::object type = py::module_::import("_collections").attr("defaultdict");
  const py::object dict = type(type);
  default_dict_type = reinterpret_cast<PyTypeObject*>(type.release().ptr());
  for (int key = 0; key < 3; ++key) dict[py::int_(key)] = key + 1;
  DictKeys& keys = DictKeys::Of(dict.ptr());
  knows_table_layout =
      keys.entry_count == 3 && keys.log2_size == 3 && !keys.HasOnlyStrings() &&
      keys.IndexAt(2) == 2 && keys.IndexAt(3) == DictKeys::kEmpty &&
      keys.Entries<DictKeys::Entry>()[2].value == py::int_(3).ptr() &&
      DefaultFactoryOf(dict.ptr()) == reinterpret_cast<PyObject*>(default_dict_type) &&
      IteratesAsExpected<DictIteratorFields>(dict) &&
      IteratesAsExpected<SetIteratorFields>(py::set(dict));
}

}  // namespace seamjit::interp
