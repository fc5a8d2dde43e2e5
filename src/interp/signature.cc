#include "interp/signature.h"

#include <algorithm>

namespace seamjit::interp {

Signature::Signature(py::handle code) : code_(reinterpret_cast<PyCodeObject*>(code.ptr())) {
  const py::tuple variables = code.attr("co_varnames");
  for (int i = 0; i < code_->co_argcount + code_->co_kwonlyargcount; ++i) {
    names_.push_back(variables[i].cast<std::string>());
    interned_names_.push_back(PyTuple_GET_ITEM(variables.ptr(), i));
  }
  if (!has_varargs() && !has_kwargs() && code_->co_kwonlyargcount == 0)
    exact_count_ = names_.size();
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
    return defaults != nullptr ? PyDict_GetItem(defaults, interned_names_[parameter]) : nullptr;
  }
  PyObject* defaults = PyFunction_GET_DEFAULTS(function);
  if (defaults == nullptr || PyTuple_GET_SIZE(defaults) < from_end) return nullptr;
  return PyTuple_GET_ITEM(defaults, PyTuple_GET_SIZE(defaults) - from_end);
}

bool Signature::Arrange(PyObject* function, PyObject* const* arguments, size_t positional,
                        PyObject* keywords, PyObject** locals) const {
  if (has_varargs() || has_kwargs() || positional > static_cast<size_t>(code_->co_argcount))
    return false;
  const size_t keyword_count = keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0;
  const auto named = [&](size_t parameter) -> PyObject* {
    if (parameter < static_cast<size_t>(code_->co_posonlyargcount)) return nullptr;
    for (size_t i = 0; i < keyword_count; ++i) {
      if (PyTuple_GET_ITEM(keywords, i) == interned_names_[parameter])
        return arguments[positional + i];
    }
    return nullptr;
  };
  size_t used = 0;
  for (size_t i = 0; i < interned_names_.size(); ++i) {
    PyObject* given = i < positional ? arguments[i] : named(i);
    used += given != nullptr ? 1 : 0;
    locals[i] = given != nullptr ? given : DefaultOf(function, i);
    if (locals[i] == nullptr) return false;
  }
  return used == positional + keyword_count;
}

bool Signature::Fill(PyObject* function, PyObject* const* arguments, size_t positional,
                     PyObject* keywords, PyObject** locals) const {
  if (Arrange(function, arguments, positional, keywords, locals)) {
    for (size_t i = 0; i < names_.size(); ++i) Py_INCREF(locals[i]);
    return true;
  }
  std::fill_n(locals, names_.size(), nullptr);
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
