#include <doctest/doctest.h>
#include <malloc.h>
#include <seamjit/host.h>

#include <string>

#include "errors.h"
#include "isolation.h"

using namespace seamjit::testing;
using seamjit::Error;
using seamjit::Host;

namespace {

std::string Printed(const auto& action) {
  const seamjit::OutputCapture capture;
  action();
  return capture.out();
}

}  // namespace

TEST_CASE("each script has its own globals, and is not the main module") {
  const Host host;
  const auto first = host.load_string("x = 1");
  CHECK(Printed([&] { host.load_string("print('x' in globals(), __name__ == '__main__')"); }) ==
        "False False\n");
}

TEST_CASE("a script imports packages and its neighbours, and hides no module") {
  const TemporaryFolder folder;
  folder.Write("neighbour.py", "answer = 42");
  const auto path = folder.Write(
      "json.py", "import host, json, numpy, neighbour\nprint(json.dumps([neighbour.answer]))");
  const Host host;
  CHECK(Printed([&] { CHECK(host.load(path).name() == path.string()); }) == "[42]\n");
}

TEST_CASE("a script's classes work with dataclasses and pickle") {
  CHECK(Printed([] {
          Host().load_string(R"(
from __future__ import annotations
import dataclasses, pickle
@dataclasses.dataclass
class Gain:
    value: float
print(pickle.loads(pickle.dumps(Gain(2.0))))
)");
        }) == "Gain(value=2.0)\n");
}

TEST_CASE("a BOM, CRLF or a coding line loads as in Python") {
  const TemporaryFolder folder;
  const Host host;
  const std::string rest =
      "import seamjit\r\ndef f(): return word\r\nprint(word, 'return' in "
      "seamjit.jit(f).graph())\r\n";
  for (const char* start :
       {"\xEF\xBB\xBFword = 'caf\xC3\xA9'\r\n", "# coding: latin-1\nword = 'caf\xE9'\n",
        "# \f\rword = 'caf\xC3\xA9'\r"}) {
    CHECK(Printed([&] { host.load(folder.Write("saved.py", start + rest)); }) ==
          "caf\xC3\xA9 True\n");
    CHECK(Printed([&] { host.load_string(start + rest); }) == "caf\xC3\xA9 True\n");
  }
}

TEST_CASE("a script that cannot be read or parsed names the cause") {
  const TemporaryFolder folder;
  const Host host;
  const Error missing = ErrorOf([&] { host.load(folder.path() / "absent.py"); });
  CHECK(missing.type() == "FileNotFoundError");
  CHECK(Mentions(missing.message(), "absent.py"));
  CHECK(ErrorOf([&] { host.load(folder.path()); }).type() == "IsADirectoryError");

  const Error syntax = ErrorOf([&] { host.load(folder.Write("bad.py", "x = 1\ndef f(:\n")); });
  CHECK(syntax.type() == "SyntaxError");
  CHECK(Mentions(syntax.message(), "bad.py, line 2"));
  CHECK(Mentions(syntax.traceback(), "def f(:"));
  CHECK(ErrorOf([&] { host.load_string("x = '\xFF'"); }).type() == "SyntaxError");
  CHECK(Mentions(ErrorOf([&] { host.load_string("# coding: klingon\n"); }).message(), "klingon"));
  CHECK(
      Mentions(ErrorOf([&] { host.load_string(std::string("x\0", 2)); }).message(), "null bytes"));
}

TEST_CASE("an Error has the type, message and traceback of the exception") {
  const Error error =
      ErrorOf([] { Host().load_string("def f():\n    raise KeyError('gain')\nf()", "law"); });
  CHECK(error.type() == "KeyError");
  CHECK(error.message() == "'gain'");
  CHECK(std::string(error.what()) == "KeyError: 'gain'");
  CHECK(error.traceback().starts_with(
      "Traceback (most recent call last):\n  File \"<law>\", line 3"));
  CHECK(Mentions(error.traceback(), "line 2, in f\n    raise KeyError('gain')"));
}

TEST_CASE("an exception that cannot be printed is still an Error") {
  const Host host;
  CHECK(ErrorOf([&] {
          host.load_string("class Odd(Exception):\n  __str__ = None\nraise Odd");
        }).type() == "Odd");
  CHECK(ErrorOf([&] { host.load_string("raise ValueError('\\udc80')"); }).message() == "\\udc80");
}

TEST_CASE("sys.exit does not end the application") {
  const Error error = ErrorOf([] { Host().load_string("import sys; sys.exit(3)"); });
  CHECK(error.type() == "SystemExit");
  CHECK(error.message() == "3");
}

TEST_CASE("a reload runs the file as it is now, in fresh globals") {
  const TemporaryFolder folder;
  const auto script = Host().load(folder.Write("law.py", "old = 1"));
  folder.Write("law.py", "print('old' in globals())");
  CHECK(Printed([&] { script.reload(); }) == "False\n");
}

TEST_CASE("a failed reload keeps the source of a string") {
  const auto script = Host().load_string("pass");
  CHECK(Printed([&] { script.reload_string("print(2)"); }) == "2\n");
  CHECK(ErrorOf([&] { script.reload_string("1 / 0"); }).type() == "ZeroDivisionError");
  CHECK(Printed([&] { script.reload(); }) == "2\n");
}

TEST_CASE("a thousand scripts leave nothing behind") {
  const Host host;
  const auto load = [&](int count) {
    for (int i = 0; i < count; ++i) {
      const std::string name = "script" + std::to_string(i);
      host.load_string("def f(): pass\n#" + std::string(10'000, 'x'), name).reload();
      ErrorOf([&] { host.load_string("1 / 0\n#" + std::string(10'000, 'x'), name); });
    }
    host.load_string("import gc; gc.collect()");
    return mallinfo2().uordblks;
  };
  const size_t before = load(10);
  CHECK(load(1000) < before + 500'000);
}
