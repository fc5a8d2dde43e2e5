// What the functions of one LLVM module share: declarations, metadata and the count of words.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace seamjit::exec {

// Kinds of memory that never overlap.
enum class Memory : uint8_t { kContext, kArrays, kHeap, kCounts, kReals };

class ModuleParts {
 public:
  // The first declaration of a name stands.
  void Declare(std::string_view result, std::string_view name, std::string_view parameters,
               std::string_view attributes = "");
  // Adds a whole function, once.
  void Define(std::string_view name, std::string_view text);
  // Keeps a declaration that only a late pass of LLVM's will call.
  void KeepUnused(const std::string& name) { kept_.insert(name); }
  void UseWords(size_t count) { word_count_ = std::max(word_count_, count); }

  // Each of these is a suffix for an instruction.
  std::string Accesses(Memory memory);
  std::string AccessesAliasSet(size_t graph, int64_t set, const std::set<int64_t>& all_sets);
  std::string Invariant();
  std::string RarelyTakes(int arm);
  std::string Weighs(int first, int second);
  std::string Unpredictable();
  // For the back edge of a loop that LLVM should neither unroll nor vectorise.
  std::string StaysRolled();

  [[nodiscard]] std::string Text();
  [[nodiscard]] size_t word_count() const { return word_count_; }

 private:
  // The name of the metadata node with these fields.
  std::string Node(const std::string& fields);

  std::map<std::string, std::string, std::less<>> functions_;
  std::map<std::string, size_t> nodes_;
  std::set<std::string> kept_;
  size_t word_count_ = 0;
};

}  // namespace seamjit::exec
