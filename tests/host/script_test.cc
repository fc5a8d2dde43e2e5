#include <doctest/doctest.h>
#include <seamjit/host.h>

TEST_CASE("a script can import packages") {
  CHECK_NOTHROW(seamjit::Host().load_string("import host, numpy\nassert numpy.ones(2).sum() == 2"));
  CHECK_THROWS_WITH(seamjit::Host().load_string("1 / 0"), "ZeroDivisionError: division by zero");
}
