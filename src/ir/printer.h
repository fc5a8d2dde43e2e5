// The graph as text, which parser.h reads back.
#pragma once

#include <string>

#include "ir/graph.h"

namespace seamjit::ir {

// Values and blocks are numbered afresh, in order, and unreachable blocks are left out. An op reads
//
//   %3: type = name #number "text" {keys} %1, %2 -> b1(%1), b2
//       exit @s0(%1) reason site 4 pinned releases(%2) at line:column-line:column
//
// on one line, without the parts that it lacks. `pinned` means that Exit::may_hoist is false.
std::string Print(const Graph& graph);

// The line that Print gives one op.
std::string PrintOp(const Graph& graph, ValueId op);

// Whether `c` may be part of a name that is written without quotes.
bool IsNameCharacter(char c);

}  // namespace seamjit::ir
