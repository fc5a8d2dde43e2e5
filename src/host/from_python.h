// Reads Python objects as C++ values. Needs the GIL.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "exec/foreign/foreign_function.h"

namespace seamjit::host {

// The words that it writes are good while it and the objects live.
class FromPython {
 public:
  // Errors say "<subject> must be ...", as in "the result of cost()".
  explicit FromPython(std::function<std::string()> subject) : subject_(std::move(subject)) {}

  void Read(const detail::Type& type, py::handle value, detail::Word* words);
  // Reads a value and shows it to the receiver.
  void Deliver(const detail::Type& type, py::handle value, detail::Receiver receiver);

 private:
  void ReadNumber(const detail::Type& type, py::handle value, detail::Word* words) const;
  void ReadItems(const detail::Type& type, py::handle value, detail::Word* words);
  void ReadArray(const detail::Type& type, py::handle value, detail::Word* words);
  [[nodiscard]] py::object Converted(const detail::Type& type, py::handle value) const;
  [[noreturn]] void Refuse(PyObject* error, const detail::Type& wanted, py::handle value) const;

  std::function<std::string()> subject_;
  std::vector<py::object> kept_;
  std::list<std::vector<detail::Word>> lists_;
};

}  // namespace seamjit::host
