// The methods of NumPy's generators and of random.Random that machine code does without Python,
// with the same results and the same state afterwards.
#pragma once

#include "interp/python.h"

#include <numpy/random/bitgen.h>

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "interp/kinds.h"
#include "interp/word.h"

namespace seamjit::exec {

struct Activation;

enum class DrawLibrary : uint8_t { kGenerator, kRandomState, kRandom };

// The values of a parameter that are drawn natively. No arithmetic on them overflows.
enum class DrawDomain : uint8_t { kReal, kScale, kPositive, kProbability, kCount, kInteger };
constexpr double kLargestDrawReal = 1e100;
constexpr int64_t kLargestDrawInteger = int64_t{1} << 61;

struct DrawParameter {
  const char* name;  // Empty if it takes no keyword.
  DrawDomain domain;
  std::optional<int> absent = std::nullopt;

  [[nodiscard]] bool is_integer() const { return domain >= DrawDomain::kCount; }
};

// How a method's arguments become the parameters.
enum class DrawStyle : uint8_t {
  kPlain,    // In order. NumPy's methods then take `size`.
  kRange,    // The same, but a lone argument is the end of a range from 0.
  kExtents,  // The arguments are the size.
  kBits,     // As kPlain, with an unsigned result.
  kChoice,   // The parameter is the length of the argument, and the result an index into it.
  kShuffle,  // The parameter is a list.
};

// The normal deviate that RandomState keeps from each pair.
struct SpareNormal {
  bitgen_t* bits;
  int is_present;
  double value;
};

// What a sampler draws from.
struct DrawSource {
  PyObject* generator = nullptr;
  void* function = nullptr;  // The draw's `symbol`.
  bitgen_t* bits = nullptr;
  SpareNormal* spare = nullptr;
};

// False, with nothing drawn, if the library must do it.
using Sampler = bool (*)(const DrawSource&, const interp::Word* parameters, int64_t count,
                         interp::Word* results);

// The sampler that repeats `Sample(source, parameters)`, if `Accepts(parameters)`.
template <typename Sample, typename Accepts = std::nullptr_t>
Sampler EachBy(Sample /*unused*/, Accepts /*unused*/ = {}) {
  return [](const DrawSource& source, const interp::Word* parameters, int64_t count,
            interp::Word* results) {
    if constexpr (!std::is_null_pointer_v<Accepts>) {
      if (!Accepts{}(parameters)) return false;
    }
    for (int64_t i = 0; i < count; ++i) {
      const auto result = Sample{}(source, parameters);
      if constexpr (std::is_floating_point_v<decltype(result)>) {
        results[i].real = result;
      } else {
        results[i].integer = static_cast<int64_t>(result);
      }
    }
    return true;
  };
}

struct Draw {
  DrawLibrary library;
  const char* name;
  std::vector<DrawParameter> parameters;
  Sampler sampler;
  const char* symbol = nullptr;  // The function of NumPy's that the sampler calls.
  DrawStyle style = DrawStyle::kPlain;

  // Known once a generator of the library has been seen.
  PyTypeObject* type = nullptr;
  PyObject* method = nullptr;
  // Known once it has been compared with the library. kOtherKind if they differ.
  void* function = nullptr;
  std::optional<interp::Kind> result = std::nullopt;

  [[nodiscard]] bool is_numpy() const { return library != DrawLibrary::kRandom; }
};
using DrawWords = std::array<interp::Word, 3>;

// Draws are known by number. These give ir::kNone for any other object, and run no Python.
int DrawBoundAs(PyObject* callable);
int DrawNamed(PyTypeObject* type, std::string_view name);
int DrawDefinedAs(PyObject* method);
Draw& DrawNumbered(int64_t number);
bool Sample(const Draw& draw, PyObject* generator, const DrawWords& parameters, int64_t count,
            interp::Word* results);

// Machine code calls the rest. A `holder` is a generator, or its bound method, that passed one of
// the first two.
bool HasDraws(PyObject* generator, int64_t number);
bool IsBoundDraw(PyObject* callable, int64_t number);
// Leaves its result in the first word.
bool DrawOne(Activation* activation, PyObject* holder, int64_t number, int64_t first,
             int64_t second, int64_t third);
bool DrawMany(Activation* activation, PyObject* holder, int64_t number, int64_t first,
              int64_t second, int64_t third, PyObject* array);
bool DrawOrder(PyObject* holder, int64_t number, PyObject* list);

}  // namespace seamjit::exec
