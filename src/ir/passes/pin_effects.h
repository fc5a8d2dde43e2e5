// Orders what has effects with control tokens: one chain for each resource.
//
//   before                         after
//   b1:                            b1:
//                                    merge arrays2.1(arrays2.0, arrays2.2)
//     %x = array.load #1 %p          %x = array.load #1 %p after(arrays1.0)
//     array.store #2 %q, %x          array.store #2 %q, %x after(arrays2.1) gives(arrays2.2)
//     switch %c -> b1, b2            switch %c -> b1, b2
//
// The chains are each array alias set, the heap, the world and the words. An access to alias set 0
// is on every array chain. An op comes after the latest token of each chain that it touches, and
// gives a new one for each that it writes; so a reader must also stay ahead of the token's next
// writer. A join or a loop merges only the chains that are written inside it.
//
// While a graph is pinned, a pass may share, move or drop readers, but must leave the writers and
// the edges as they are.
#pragma once

#include <span>

#include "ir/graph.h"

namespace seamjit::ir {

// Throws std::logic_error if the graph is already pinned.
void PinEffects(Graph& graph);
// Drops the tokens. The order of the ops in their blocks is then the only order.
void UnpinEffects(Graph& graph);

// Gives each call.native the reads and writes of its callee, and of all that this calls in turn.
void SummariseCalls(std::span<Graph> region);

}  // namespace seamjit::ir
