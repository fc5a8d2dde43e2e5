// Elementwise work on arrays of one shape, done in a single pass: an expression graph, and the
// stores and the reduction that its results go to.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "exec/codegen/machine_code.h"
#include "interp/kinds.h"
#include "ir/graph.h"

namespace seamjit::exec::fusion {

using interp::Kind;
using ir::kNone;

constexpr size_t kMaxArrays = 26;

struct Node {
  enum class Role : uint8_t { kArray, kScalar, kInteger, kOperation };

  Role role = Role::kOperation;
  Kind dtype = interp::kFloat64;
  // Which array or scalar argument it is, or a kInteger's value.
  int64_t number = 0;
  // A ufunc's name, or one of the operations in element_text.h. Operands are earlier nodes.
  std::string operation = {};
  std::vector<int> operands = {};
  int site = kNone;
};

// The first arrays of a loop are its outputs.
struct Output {
  int node = kNone;
  // The ufunc that combines the values which go to one element, since its stride is 0 there.
  std::string reduction = {};
};

// NumPy's floating-point errors, and one more: a case that NumPy itself must handle.
constexpr int kRefused = 16;

enum class Stride : uint8_t { kUnit, kZero, kAny };

// What one compiled form of a loop may assume about its innermost axis.
struct Variant {
  uint64_t strides = 0;      // Two bits for each array.
  int64_t fixed_length = 0;  // 0 if it varies.
  // Works out which error each node has. The fast form only tells whether there may be any.
  bool is_precise = false;
  bool saves_target = false;  // Copies what it overwrites to Tile::saved, densely.

  [[nodiscard]] Stride StrideOf(size_t array) const {
    return static_cast<Stride>((strides >> (2 * array)) & 3U);
  }
  auto operator<=>(const Variant&) const = default;
};

// A kernel does `rows` rows of `length` elements.
struct Tile {
  struct Array {
    char* data;
    int64_t row_stride;
    int64_t stride;
  };
  int64_t rows;
  int64_t length;
  const interp::Word* scalars;
  uint8_t* errors;  // By node, and then one for the reduction. A precise kernel adds to them.
  char* saved;
  Array arrays[kMaxArrays];
};
// False if there may have been an error.
using Kernel = bool (*)(const Tile*);

// See quick_launch.h.
struct QuickLaunch {
  Kernel kernel = nullptr;
  std::vector<int64_t> header;  // The extents, then each array's strides.
  std::vector<Tile::Array> arrays;
  int64_t rows = 0;
  int64_t length = 0;
  int64_t longest = 0;  // A loop with one axis may have any length up to this.
  bool gives_scalar = false;
};

struct FusedLoop {
  int rank = 0;
  std::vector<Node> nodes;
  std::vector<Output> outputs;  // A reduction comes first. A node that is in none is only checked.
  std::vector<Kind> arrays;
  int64_t cost = 1;  // Of one element, in additions.
  int site = kNone;
  bool stores_visibly = false;  // Its one output is the user's, and may overlap its inputs.
  bool may_warn = false;
  bool calls_scipy = false;
  bool needs_buffer = false;  // It may turn out that NumPy must do the work.
  // Instead of nodes, NumPy's own loop, from the inputs to the one output.
  PyUFuncObject* ufunc = nullptr;
  int ufunc_loop = 0;

  [[nodiscard]] bool reduces() const { return !outputs.empty() && !outputs[0].reduction.empty(); }

  // A product of floats overflows or underflows where NumPy's does only if it is taken in order.
  [[nodiscard]] bool reduces_in_order() const {
    return reduces() && outputs[0].reduction == "multiply" && In(arrays[0], interp::kFloats);
  }

  size_t word_count = 0;  // That launch it.
  // Loops that need nothing from this one or from each other, and whose words follow its own.
  std::vector<std::shared_ptr<FusedLoop>> companions;

  // What running it has needed so far.
  bool needs_precision = false;
  Variant latest_variant;
  Kernel latest_kernel = nullptr;
  Kernel latest_redo = nullptr;  // The precise form of one that saves its target.
  QuickLaunch quick;
  std::map<Variant, std::shared_ptr<MachineCode>> kernels;
  bool uses_cache = false;
  std::unique_ptr<FusedLoop> combiner;  // Reduces partial results.
};

// Where a report shows it. An expression may be computed lines after it is written.
inline int SiteToShow(const FusedLoop& loop) {
  if (loop.reduces() || loop.stores_visibly) return loop.site;
  int site = loop.site;
  for (const Node& node : loop.nodes) {
    if (node.role == Node::Role::kOperation && node.site != kNone) site = node.site;
  }
  return site;
}

// Its operations, for the graph's text.
inline std::string Summary(const FusedLoop& loop) {
  std::string text = loop.ufunc != nullptr ? std::string("loop:") + loop.ufunc->name : "";
  for (const Node& node : loop.nodes) {
    if (node.role == Node::Role::kOperation) text += (text.empty() ? "" : " ") + node.operation;
  }
  for (const auto& companion : loop.companions) text += " | " + Summary(*companion);
  return loop.reduces() ? text + (text.empty() ? "" : " ") + "reduce:" + loop.outputs[0].reduction
                        : text;
}

}  // namespace seamjit::exec::fusion
