// Reading and changing Python's heap from machine code.
#pragma once

#include <type_traits>

#include "exec/specialize/tracer.h"

namespace seamjit::exec {
struct Activation;
}

namespace seamjit::exec::specialize {

// Parts of the heap that never overlap: "lists", "dicts", "cells", "field:<name>" and so on. What
// is in none of them changes only when Python runs.
using HeapParts = std::vector<std::string>;
// What of "lists" no store of a number changes: their lengths, their storage, and the items that
// are containers. Any other writer of "lists" changes this too.
constexpr const char* kListShapes = "list shapes";

// A function of exec/runtime. It never runs Python, throws, or leaves an exception set. A PyObject*
// result is a new reference or null, and any other pointer is borrowed. A first parameter of type
// Activation* is supplied.
struct RuntimeFunction {
  template <typename Result, typename... Parameters>
  RuntimeFunction(const char* name, Result (*function)(Parameters...))
      : name(name),
        address(reinterpret_cast<void*>(function)),
        result(TypeFor<Result>()),
        takes_activation((std::is_same_v<Parameters, Activation*> || ...)) {}

  template <typename T>
  static constexpr Type TypeFor() {
    if constexpr (std::is_void_v<T>) {
      return Type::kVoid;
    } else if constexpr (std::is_pointer_v<T>) {
      return std::is_same_v<T, PyObject*> ? Type::kObject : Type::kPtr;
    } else if constexpr (std::is_floating_point_v<T>) {
      return std::is_same_v<T, float> ? Type::kF32 : Type::kF64;
    } else {
      static_assert(std::is_same_v<T, bool> || sizeof(T) == 8);
      return std::is_same_v<T, bool> ? Type::kBool : Type::kI64;
    }
  }

  const char* name;
  void* address;
  Type result;
  bool takes_activation;
};
#define SEAMJIT_NATIVE(function) RuntimeFunction(#function, function)

// Its result depends only on its arguments and on `reads`, so it is shared and may leave a loop.
// An object whose address is an argument must be one too, to stay alive.
Id CallReader(Tracer& t, const RuntimeFunction& function, Ids arguments, HeapParts reads = {});
// Its result is a new object.
Id CallMaker(Tracer& t, const RuntimeFunction& function, Ids arguments, HeapParts reads = {});
// The same, but it takes over a reference to each object, and so may reuse one. No exit may go back
// past it.
Id CallRemaker(Tracer& t, const RuntimeFunction& function, Ids arguments);
// Comes after Settle. A guard that it has done its work may follow, and then NoteHeapWrite must.
Id CallWriter(Tracer& t, const RuntimeFunction& function, Ids arguments, HeapParts changes);
// `drops` says whether the writer may have called DropReference.
void NoteHeapWrite(Tracer& t, bool drops = true);

// The `element` at `offset` bytes past `address`, which is an object or lies inside `owner`.
Id LoadPart(Tracer& t, Id address, Id owner, int64_t offset, Type type, const char* element,
            HeapParts parts);
inline Id LoadFixed(Tracer& t, Id address, Id owner, int64_t offset, Type type,
                    const char* element = "ptr") {
  return LoadPart(t, address, owner, offset, type, element, {});
}

// An object that the heap holds for as long as no effect follows, so that dropping it is free.
Ref HeldByHeap(Tracer& t, Id object, PyObject* exact_type = nullptr);

// The object in a slot, as `seen` or else as the current op's results were. With `may_be_empty`,
// exits if there is none.
Ref LoadSlot(Tracer& t, Id address, Id owner, const HeapParts& parts, bool may_be_empty = false,
             const std::optional<ValueType>& seen = std::nullopt);
// A whole effect: it settles first, and notes the write. The slot may be empty.
void StoreSlot(Tracer& t, Id address, Id owner, const HeapParts& parts, Ref value);

}  // namespace seamjit::exec::specialize
