#include <doctest/doctest.h>

#include <stdexcept>
#include <string>

#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/verifier.h"

namespace seamjit::ir {
namespace {

// The body starts on line 3.
Graph WithBody(const std::string& body) {
  return Parse("func @f {\nb0(%i: i64, %b: bool, %o: object):\n" + body + "\n}");
}

TEST_CASE("every attribute survives parsing and printing") {
  const std::string text = R"(func @"f.<locals>.g" locals(a, "é") {
b0(%0: object) handler b2:
  %1: f64 = const -0
  %2: f64 = const 1e+300
  %3: f32 = const -inf
  %4: f64 = const #9221120237041090561
  %5: i64 = const -9223372036854775808
  %6: bool = const true
  %7: object = py.execute #1 "say(\"a\\b\")\nx" {a} %0 at 3:4-5:6
  guard %6 exit @s2(%0, %5) bounds site 7 pinned releases(%7) at 1:0-9
  switch #2 %6 -> b1(%5), b1(%5)
b1(%8: i64):
  exit @s0() loop-done
b2(%9: object):
  reraise %9
script #0 ""
script #1 "a lambda"
fallback %7 "a lambda" effects 4 at 3:4-5:6
}
)";
  CHECK(Print(Parse(text)) == text);
}

TEST_CASE("a parse error names its line") {
  const auto rejects = [](const std::string& body, const char* message) {
    CHECK_THROWS_WITH_AS(WithBody(body), message, std::invalid_argument);
  };
  rejects("frobnicate", "line 3: unknown op 'frobnicate'");
  rejects("\n%x: i7 = const 1", "line 4: unknown type 'i7'");
  rejects("return %x", "line 3: %x is never defined");
  rejects("jump -> nowhere", "line 3: nowhere is never defined");
  rejects("%i: i64 = const 1", "line 3: %i is defined twice");
  rejects("%x: i64 = const one", "line 3: expected a number, not 'one'");
  rejects("return %i %i", "line 3: expected the end of the line, not '%i'");
  rejects("%x: object = object \"open", "line 3: a string is not closed");
  rejects("exit @s0() whim", "line 3: unknown reason 'whim'");
  rejects("guard %b exit @s0(%i) type\nexit @s0() type", "line 4: @s0 had other values before");
  CHECK_THROWS_WITH(Parse("func @f {\nb0:"), "line 2: the graph is not closed with '}'");
}

TEST_CASE("the verifier names the rule that is broken") {
  const auto rejects = [](const std::string& body, const char* fault) {
    INFO(body);
    CHECK_THROWS_WITH_AS(Verify(WithBody(body)), doctest::Contains(fault), std::logic_error);
  };
  rejects("", "the block is empty");
  rejects("keep %o", "must be a terminator");
  rejects("return\nreturn", "must be a terminator");
  rejects("keep %o, %o\nreturn", "wrong number of operands");
  rejects("%x: object = py.call\nreturn", "wrong number of operands");
  rejects("keep %i\nreturn", "an operand has the wrong type");
  rejects("%x: i64 = int.add %i, %b\nreturn", "the operands differ in type");
  rejects("%x: i64 = int.lt %i, %i\nreturn", "the result has the wrong type");
  rejects("%x: i64 = select %b, %i, %o\nreturn", "the choices differ in type");
  rejects("%x: i64 = int.add %x, %i\nreturn", "does not dominate");
  rejects("switch %b -> l, r\nl:\n%x: i64 = const 1\njump -> r\nr:\nexit @s0(%x) type",
          "does not dominate");
  rejects("guard %b\nreturn", "an exit has no snapshot");
  rejects("switch %b -> l\nl:\nreturn", "wrong number of arms");
  rejects("switch %i -> l, l\nl:\nreturn", "the selector has the wrong type");
  rejects("jump -> l(%b)\nl(%x: i64):\nreturn", "do not match");
  rejects("switch %b -> l, r\nl:\njump -> r\nr:\njump -> l", "a loop has a second entry");
  rejects("jump -> l\nl handler h:\nreturn\nh:\nreturn", "one parameter");
  rejects("%x: object = local.load\nreturn", "no such local");
  rejects("%s: scope = scope {a} %o, %o\nreturn", "keys and operands differ");
  rejects("%s: scope = scope {a, a} %o, %o\nreturn", "a key appears twice");
  rejects(
      "%s: scope = scope\njump -> l(%s)\nl(%t: scope):\n%x: object = py.interpret %s, %t\nreturn",
      "not a scope op");
}

}  // namespace
}  // namespace seamjit::ir
