// What an op may read, write or otherwise do.
#pragma once

#include <cstdint>

namespace seamjit::ir {

// kLocals is split further by local, and kArrays by alias set. Alias set 0 overlaps every other.
// kWords is the buffer that machine code shares with the runtime, and the runtime's own state.
enum Resource : uint8_t { kLocals, kArrays, kHeap, kWorld, kWords, kResourceCount };

using Effects = uint32_t;

constexpr Effects Reads(Resource resource) { return 1U << resource; }
constexpr Effects Writes(Resource resource) { return 1U << (8U + resource); }

constexpr Effects kPure = 0;
constexpr Effects kReadsAny = 0xffU;
constexpr Effects kWritesAny = 0xff00U;
constexpr Effects kRaises = 1U << 16U;
constexpr Effects kExits = 1U << 17U;      // May leave machine code through Op::exit.
constexpr Effects kAllocates = 1U << 18U;  // Each result has its own identity.
constexpr Effects kGuarded = 1U << 19U;    // Safe, or cheap, only after the checks before it.
constexpr Effects kFinalises = 1U << 20U;  // May drop a last reference, and so run __del__.
constexpr Effects kTerminator = 1U << 21U;
constexpr Effects kBorrowed = 1U << 22U;  // An object result outlives the graph's run.
constexpr Effects kConsumes = 1U << 23U;  // Takes over a reference to each object operand.
constexpr Effects kCallsRuntime = 1U << 24U;
constexpr Effects kWithoutGil = 1U << 25U;  // Takes the GIL itself, if it comes to need it.

constexpr Effects kRuntime = kCallsRuntime | Writes(kWords);
// Unknown Python may touch anything that has escaped.
constexpr Effects kRunsPython = Reads(kArrays) | Writes(kArrays) | Reads(kHeap) | Writes(kHeap) |
                                Reads(kWorld) | Writes(kWorld) | kRaises;

}  // namespace seamjit::ir
