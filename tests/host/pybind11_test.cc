// An application that uses pybind11 itself.
#include <doctest/doctest.h>
#include <pybind11/embed.h>
#include <seamjit/host.h>

#include <optional>
#include <stdexcept>
#include <thread>

#include "errors.h"
#include "isolation.h"

namespace py = pybind11;
using namespace seamjit::testing;
using seamjit::Host;

PYBIND11_EMBEDDED_MODULE(engine, module) {
  module.def("thrust", [](double throttle) {
    if (throttle > 1) throw std::domain_error("throttle is above 1");
    return 40 * throttle;
  });
}

namespace {

py::scoped_interpreter StartOwnInterpreter() {
  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  PyConfig_SetBytesString(&config, &config.program_name, SEAMJIT_PYTHON_EXECUTABLE);
  return py::scoped_interpreter(&config);
}

}  // namespace

TEST_CASE("scripts import the application's pybind11 module") {
  const Host host;
  CHECK_NOTHROW(host.load_string("import engine; assert engine.thrust(0.5) == 20"));
  CHECK_THROWS_WITH(host.load_string("import engine; engine.thrust(2)"),
                    "ValueError: throttle is above 1");
  CHECK(PyGILState_Check() == 0);
}

TEST_CASE("the host works inside and after a thread's own use of the GIL") {
  const Host host;
  std::thread([&] {
    {
      const py::gil_scoped_acquire held;
      CHECK_NOTHROW(host.load_string("pass"));
      const py::gil_scoped_release released;
      CHECK_NOTHROW(host.load_string("pass"));
    }
    CHECK_NOTHROW(host.load_string("pass"));
  }).join();
}

TEST_CASE("a thread's Python state ends with it") {
  const Host host;
  const auto count_states = [] {
    const py::gil_scoped_acquire held;
    int count = 0;
    for (PyThreadState* state = PyInterpreterState_ThreadHead(PyInterpreterState_Get());
         state != nullptr; state = PyThreadState_Next(state)) {
      ++count;
    }
    return count;
  };
  const int before = count_states();
  for (int i = 0; i < 20; ++i) std::thread([&] { host.load_string("pass"); }).join();
  CHECK(count_states() == before);
}

TEST_CASE("the host joins a running interpreter and survives its shutdown") {
  if (!InFreshProcess()) return;
  std::optional<seamjit::Script> script;
  std::optional<seamjit::Function<int(int)>> twice;
  std::optional<seamjit::Error> error;
  {
    const py::scoped_interpreter interpreter = StartOwnInterpreter();
    py::module_::import("sys").attr("marker") = 7;
    const Host host;
    CHECK(PyGILState_Check() == 1);
    script = host.load_string("import sys; assert sys.marker == 7\ndef twice(n): return 2 * n");
    twice = script->function<int(int)>("twice");
    twice->compile(1);
    CHECK((*twice)(4) == 8);
    CHECK(PyGILState_Check() == 1);
    error = ErrorOf([&] { host.load_string("1 / 0"); });
    const seamjit::Deadline deadline(std::chrono::milliseconds(5));
    CHECK(ErrorOf([&] { host.load_string("while True: pass"); }).type() == "DeadlineExceeded");
  }
  CHECK(error->type() == "ZeroDivisionError");
  CHECK(Mentions(ErrorOf([&] { script->reload(); }).message(), "shut down"));
  CHECK(Mentions(ErrorOf([&] { (*twice)(4); }).message(), "shut down"));
  CHECK(Mentions(ErrorOf([] { Host(); }).message(), "shut down"));
}
