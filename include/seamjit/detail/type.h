// How a C++ value is described to the library, and laid out in words. No Eigen type crosses over,
// so an application may have its own Eigen and its own vector flags.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <typeinfo>
#include <vector>

#include "seamjit/detail/word.h"

namespace seamjit {

// What a registered function may do. The less it may do, the less a call costs.
enum class Effects : uint8_t {
  kPure,      // Only computes its result, so it may be called again with the same arguments.
  kPrivate,   // Reaches the data that a script was lent only through its own arguments.
  kAny,       // May also reach that data directly, and call scripts.
  kBlocking,  // May also wait for other threads, or use Python's API. It runs without the GIL.
};

namespace detail {

// With the words that each one takes.
enum class Shape : uint8_t {
  kNothing,  //
  kNumber,   // an int64 or a double; two doubles for a complex number
  kText,     // UTF-8 bytes, their count
  kList,     // the items' words, their count
  kTuple,    // each item
  kArray,    // data, a std::shared_ptr<const void>* that owns it or null, extents, byte strides
};
enum ArrayWord : uint8_t { kArrayData, kArrayOwner, kArrayExtents };

enum class Number : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
};

constexpr int kAny = -1;
constexpr size_t ArrayWords(size_t rank) { return kArrayExtents + (2 * rank); }

struct Type {
  Shape shape = Shape::kNothing;
  size_t words = 0;
  Number number = Number::kFloat64;  // Also of an array's elements, unless they are structs.
  std::vector<Type> items = {};

  // The rest is for arrays. One struct is an array of rank 0.
  const std::type_info* record = nullptr;
  std::vector<int64_t> extents = {};
  int unit_axis = kAny;  // Along which C++ needs the elements to be adjacent.
  int alignment = 1;
  bool writable = false;
  void* dtype = nullptr;  // The library fills this in.

  [[nodiscard]] int rank() const { return static_cast<int>(extents.size()); }
};

// A function's parameters as one tuple, and its result.
struct Signature {
  Type parameters;
  Type result;
};

// Is shown a value's words while the memory that they point to is alive.
struct Receiver {
  void (*receive)(void* target, const Word* words);
  void* target;

  void operator()(const Word* words) const { receive(target, words); }
};

// Calls a registered function with the arguments in `words`, and leaves its result there. If that
// throws, it gives false, and the first word is a new std::exception_ptr.
using Thunk = bool (*)(void* function, Word* words, const Receiver* receiver);

struct Field {
  std::string name;
  size_t offset;
  Type type;
};

}  // namespace detail
}  // namespace seamjit
