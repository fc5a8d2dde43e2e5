// What the copies of a Script, and its handles, share.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "host/gil.h"

namespace seamjit::host {

struct ScriptState {
  std::string name;
  SharedObject loader;    // A seamjit._scripts.Loader.
  SharedObject globals;   // The current version's dict.
  SharedObject provided;  // A dict of what C++ has set, with which each version's globals begin.
  // Goes up, with the GIL held, once `globals` has been replaced.
  std::atomic<uint64_t> generation = 0;
};

}  // namespace seamjit::host
