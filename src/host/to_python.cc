#include "host/to_python.h"

#include "exec/foreign/loans.h"

namespace seamjit::host {
namespace {

py::object NumberToPython(detail::Number number, const detail::Word* words) {
  if (number == detail::Number::kUint64) return py::int_(static_cast<uint64_t>(words->integer));
  switch (exec::PythonKindOf(number)) {
    case interp::kBool:
      return py::bool_(words->integer != 0);
    case interp::kInt:
      return py::int_(words->integer);
    case interp::kFloat:
      return py::float_(words->real);
    default:
      return Steal(PyComplex_FromDoubles(words[0].real, words[1].real));
  }
}

}  // namespace

py::object KeepArray(const detail::Type& type, const detail::Word* words) {
  if (words[detail::kArrayOwner].pointer != nullptr) return exec::ViewOfShared(type, words);
  const py::object view = exec::ViewOfForeign(type, words, py::none());
  if (type.rank() != 0) return view.attr("copy")("K");
  return py::module_::import("numpy").attr("array")(view).attr("copy")()[py::tuple()];
}

py::object ToPython(const detail::Type& type, const detail::Word* words,
                    const ArrayMaker& make_array) {
  py::list items;
  switch (type.shape) {
    case detail::Shape::kNothing:
      return py::none();
    case detail::Shape::kNumber:
      return NumberToPython(type.number, words);
    case detail::Shape::kText:
      return py::str(static_cast<const char*>(words[0].pointer), words[1].integer);
    case detail::Shape::kArray:
      return make_array(type, words);
    case detail::Shape::kList:
      for (int64_t i = 0; i < words[1].integer; ++i) {
        const auto* first = static_cast<const detail::Word*>(words[0].pointer);
        items.append(ToPython(type.items[0], first + (i * type.items[0].words)));
      }
      return items;
    case detail::Shape::kTuple:
      for (const detail::Type& item : type.items) {
        items.append(ToPython(item, std::exchange(words, words + item.words), make_array));
      }
  }
  return py::tuple(items);
}

}  // namespace seamjit::host
