#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>

int main(int count, char** arguments) {
  // A fault in the compiler is then fatal.
  setenv("SEAMJIT_TESTING", "1", /*replace=*/0);  // NOLINT(concurrency-mt-unsafe)
  return doctest::Context(count, arguments).run();
}
