#include <doctest/doctest.h>
#include <seamjit/host.h>

#include <stdexcept>
#include <string>
#include <thread>

#include "errors.h"
#include "isolation.h"

using namespace seamjit::testing;
using seamjit::Host;
using seamjit::OutputCapture;

TEST_CASE("a capture keeps the two streams apart, and the latest one wins") {
  const Host host;
  const OutputCapture outer;
  {
    const OutputCapture inner;
    host.load_string("import sys\nprint('\\u03c0', 3)\nprint('oops', file=sys.stderr)");
    CHECK(inner.out() == "\xCF\x80 3\n");
    CHECK(inner.err() == "oops\n");
  }
  host.load_string("import sys; sys.stdout.writelines(['a', 'b'])");
  CHECK(outer.out() == "ab");
  CHECK(ErrorOf([&] { host.load_string("import sys; sys.stdout.write(b'')"); }).type() ==
        "TypeError");
}

TEST_CASE("a capture reaches a logger that was set up before it") {
  if (!InFreshProcess()) return;
  const Host host;
  host.load_string("import logging; logging.basicConfig(format='%(message)s')");
  const OutputCapture capture;
  host.load_string("import logging; logging.warning('low fuel')");
  CHECK(capture.err() == "low fuel\n");
}

TEST_CASE("the host's sink gets what no capture takes") {
  const Host host;
  std::string console;
  host.on_output([&](seamjit::Stream /*stream*/, std::string_view text) { console += text; });
  const OutputCapture capture;
  std::thread([&] { host.load_string("print('there')"); }).join();
  host.load_string("print('here')");
  host.on_output(nullptr);
  CHECK(console == "there\n");
  CHECK(capture.out() == "here\n");
}

TEST_CASE("a sink's exception is raised in the script") {
  const Host host;
  host.on_output([](auto... /*unused*/) { throw std::length_error("console is full"); });
  CHECK_THROWS_WITH(host.load_string("print(1)"), "ValueError: console is full");
  host.on_output(
      [&](auto... /*unused*/) { host.load_string("class Own(Exception): pass\nraise Own"); });
  CHECK(ErrorOf([&] { host.load_string("print(1)"); }).type() == "Own");
  host.on_output(nullptr);
}
