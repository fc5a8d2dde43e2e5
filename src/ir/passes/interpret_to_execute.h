// Gives each script the values of just the names that it uses, in place of two dicts.
//
//   before                                        after
//   %g: scope = scope {f, x} %f, %gx              %r: object = py.execute "f(x)" {f, x} %f, %x
//   %l: scope = scope {x, y} %x, %y               fallback %r "the script's reason"
//   %r: object = py.interpret "f(x)" {f, x} %g, %l
//
// A local wins over a global, and a name in neither dict stays a lookup inside the script. The
// scopes go, with the peeks that only they used. An unused global.load stays, since it may raise.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void InterpretToExecute(Graph& graph);

}  // namespace seamjit::ir
