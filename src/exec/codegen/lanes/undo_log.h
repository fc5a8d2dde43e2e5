// What a block of lanes has overwritten, so that it can still give up after it has stored.
#pragma once

#include <cstdint>
#include <string>

#include "exec/codegen/lanes/lane_values.h"

namespace seamjit::exec {

// Each method writes lines of LLVM text. If nothing reaches Undo, LLVM drops the whole log.
class UndoLog {
 public:
  explicit UndoLog(const LaneContext& context);

  // Gives whether there is room for all that one block can store. If so, Free must follow.
  std::string Reserve(LaneValues& first);
  void Free();
  void Clear();
  // `address` is the first lane's, `second` the next one's, `lanes` an i64 with a bit for each lane
  // that stores, and `old` a typed vector of what they overwrite.
  void Record(const ir::Op& store, const std::string& address, const std::string& second,
              const std::string& lanes, const std::string& old);
  void Undo();

 private:
  LaneContext context_;
  int64_t entry_bytes_;
  std::string memory_;
  std::string used_;  // A variable, in bytes.
};

}  // namespace seamjit::exec
