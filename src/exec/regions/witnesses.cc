#include "exec/regions/witnesses.h"

#include "interp/layout/instance_layout.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec {

namespace offsets = interp::offsets;

void Witnesses::Watch(const void* address) {
  const auto* word = static_cast<const uint64_t*>(address);
  if (std::ranges::find(witnesses_, word, &Witness::address) == witnesses_.end()) {
    witnesses_.push_back({word, *word});
  }
}

void Witnesses::WatchField(PyObject* object, int64_t offset) {
  auto* field = reinterpret_cast<PyObject**>(reinterpret_cast<char*>(object) + offset);
  Watch(static_cast<const void*>(field));
  held_.push_back(Borrow(*field));
}

void Witnesses::WatchDict(PyObject* dict) {
  const uint64_t* version = interp::VersionAddress(dict);
  are_complete_ &= version != nullptr;
  if (version != nullptr) Watch(version);
}

void Witnesses::WatchClass(PyObject* type) {
  const void* version = interp::ClassVersionAddress(reinterpret_cast<PyTypeObject*>(type));
  are_complete_ &= version != nullptr;
  if (version != nullptr) Watch(version);
}

// A header's extents are only read once the pointer to them has been found unchanged.
void Witnesses::WatchHeaders(const interp::ValueType& type, PyObject* value) {
  if (type.form == interp::Form::kTuple) {
    for (size_t i = 0; i < type.items.size(); ++i) {
      WatchHeaders(type.items[i], PyTuple_GET_ITEM(value, i));
    }
  }
  if (!interp::ViewsMemory(type.form) || !PyArray_Check(value)) return;
  for (const int64_t offset :
       {offsets::kArrayData, offsets::kArrayRank, offsets::kArrayShape, offsets::kArrayFlags}) {
    Watch(reinterpret_cast<char*>(value) + offset);
  }
  WatchField(value, offsets::kArrayDtype);
  auto* array = reinterpret_cast<PyArrayObject*>(value);
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    Watch(PyArray_DIMS(array) + axis);
    Watch(PyArray_STRIDES(array) + axis);
  }
}

void Witnesses::Take(const std::vector<Input>& inputs, PyObject* const* values) {
  // Freeing these may run Python, so it comes after the witnesses that would show that.
  const std::vector<py::object> earlier = std::exchange(held_, {});
  witnesses_.clear();
  are_complete_ = true;
  PyObject* context = PyThreadState_Get()->context;
  held_.push_back(Borrow(context));
  context_ = context;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Path& path = inputs[i].path;
    PyObject* parent = path.parent != ir::kNone ? values[path.parent] : nullptr;
    held_.push_back(Borrow(values[i]));
    switch (path.source) {
      case Source::kGlobal:
        WatchDict(path.builtins);
        [[fallthrough]];
      case Source::kModuleItem:
        WatchDict(path.dict);
        break;
      case Source::kClassAttribute:
      case Source::kSuperAttribute:
      case Source::kIsPlainData:
        WatchClass(parent);
        break;
      case Source::kLacksSharedKey:
        if (const void* count =
                interp::SharedKeyCountAddress(reinterpret_cast<PyTypeObject*>(parent)))
          Watch(count);
        break;
      case Source::kMember:
        WatchField(parent, path.index);
        break;
      case Source::kCellContent:
        WatchField(parent, offsets::kCellContent);
        break;
      case Source::kCode:
        WatchField(parent, offsets::kFunctionCode);
        break;
      case Source::kDefault:
        WatchField(parent, offsets::kFunctionDefaults);
        WatchField(parent, offsets::kFunctionKeywordDefaults);
        if (PyObject* keywords = PyFunction_GET_KW_DEFAULTS(parent)) WatchDict(keywords);
        break;
      case Source::kIgnoresErrors:
        if (context != nullptr) WatchField(context, offsets::kContextVariables);
        break;
      case Source::kRegister:
      case Source::kFixed:
      case Source::kGlobalsOf:
      case Source::kClosureCell:
      case Source::kOriginal:
        break;
      default:
        are_complete_ = false;
    }
    WatchHeaders(inputs[i].type, values[i]);
  }
}

}  // namespace seamjit::exec
