#include "interp/signature.h"

#include <algorithm>

namespace seamjit::interp {

Signature::Signature(py::handle code) : code_(reinterpret_cast<PyCodeObject*>(code.ptr())) {
  const py::tuple variables = code.attr("co_varnames");
  for (int i = 0; i < code_->co_argcount + code_->co_kwonlyargcount; ++i) {
    names_.push_back(variables[i].cast<std::string>());
  }
}

std::optional<Binding> Signature::Bind(size_t positional,
                                       std::span<const std::string_view> keywords) const {
  Binding binding{std::vector<int>(names_.size(), kFromDefault), {}, {}};
  int argument = 0;
  for (; argument < static_cast<int>(positional); ++argument) {
    if (argument < code_->co_argcount) {
      binding.sources[argument] = argument;
    } else {
      binding.extra_positional.push_back(argument);
    }
  }
  for (const std::string_view keyword : keywords) {
    const auto found = std::find(names_.begin() + code_->co_posonlyargcount, names_.end(), keyword);
    if (found == names_.end()) {
      binding.extra_keywords.push_back(argument++);
      continue;
    }
    int& source = binding.sources[found - names_.begin()];
    if (source != kFromDefault) return std::nullopt;
    source = argument++;
  }
  if ((!binding.extra_positional.empty() && !has_varargs()) ||
      (!binding.extra_keywords.empty() && !has_kwargs())) {
    return std::nullopt;
  }
  return binding;
}

PyObject* Signature::DefaultOf(PyObject* function, size_t parameter) const {
  const auto from_end = code_->co_argcount - static_cast<Py_ssize_t>(parameter);
  if (from_end <= 0) {
    PyObject* defaults = PyFunction_GET_KW_DEFAULTS(function);
    return defaults != nullptr ? PyDict_GetItemString(defaults, names_[parameter].c_str())
                               : nullptr;
  }
  PyObject* defaults = PyFunction_GET_DEFAULTS(function);
  if (defaults == nullptr || PyTuple_GET_SIZE(defaults) < from_end) return nullptr;
  return PyTuple_GET_ITEM(defaults, PyTuple_GET_SIZE(defaults) - from_end);
}

bool Signature::Fill(PyObject* function, PyObject* const* arguments, size_t positional,
                     PyObject* keywords, PyObject** locals) const {
  if (keywords == nullptr && !has_varargs() && !has_kwargs()) {
    if (positional > static_cast<size_t>(code_->co_argcount)) return false;
    for (size_t i = 0; i < names_.size(); ++i) {
      locals[i] = Py_XNewRef(i < positional ? arguments[i] : DefaultOf(function, i));
      if (locals[i] == nullptr) return false;
    }
    return true;
  }
  try {
    std::vector<std::string_view> names;
    for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_GET_SIZE(keywords); ++i) {
      const py::handle name = PyTuple_GET_ITEM(keywords, i);
      if (!PyUnicode_CheckExact(name.ptr())) return false;
      names.push_back(name.cast<std::string_view>());
    }
    const std::optional<Binding> binding = Bind(positional, names);
    if (!binding) return false;
    for (size_t i = 0; i < names_.size(); ++i) {
      const int source = binding->sources[i];
      *locals = Py_XNewRef(source == kFromDefault ? DefaultOf(function, i) : arguments[source]);
      if (*locals++ == nullptr) return false;
    }
    if (has_varargs()) {
      py::tuple rest(binding->extra_positional.size());
      for (size_t i = 0; i < rest.size(); ++i) {
        rest[i] = py::handle(arguments[binding->extra_positional[i]]);
      }
      *locals++ = rest.release().ptr();
    }
    if (has_kwargs()) {
      py::dict rest;
      for (const int argument : binding->extra_keywords) {
        rest[PyTuple_GET_ITEM(keywords, argument - positional)] = py::handle(arguments[argument]);
      }
      *locals = rest.release().ptr();
    }
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace seamjit::interp
