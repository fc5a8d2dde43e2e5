// Between Python objects and native values, in machine code.
#pragma once

#include "exec/specialize/objects/heap.h"
#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// The value of an immutable constant. Anything without a native form is known only by identity.
Ref FromLiteral(Tracer& t, PyObject* object);

// The Python object for a value. From then on, whoever holds the value holds that object.
Id Box(Tracer& t, Ref value);
// Boxes the current op's operands.
Ids BoxOperands(Tracer& t);

// Takes an object to be of the type that the executor saw, and exits if it is not.
Ref Unbox(Tracer& t, const Ref& value, const ValueType& seen);
// The same, for the current op's result.
Ref UnboxResult(Tracer& t, const Ref& value);

// An object that `owner` keeps alive, in those parts of the heap. It may be the owner itself.
struct Borrowed {
  Id address;
  Id owner;
  HeapParts parts = {};
};
// Whether a few loads unbox this type of number, and those loads.
bool UnboxesInline(const Tracer& t, const ValueType& type);
Ref UnboxInline(Tracer& t, const Borrowed& number, Kinds kinds);
// The same where the identity of a NaN cannot matter.
Ref LoadNumber(Tracer& t, const Borrowed& number, Kinds kinds);

// The value of an int or of its subclass. Exits past two digits, which is all but the largest.
Id LoadSmallInt(Tracer& t, const Borrowed& object);

Id LoadField(Tracer& t, Id object, int64_t offset, Type type, const char* element = "ptr");
Id IsObject(Tracer& t, Id object_or_pointer, const void* expected);
Id HasType(Tracer& t, Id object, const PyTypeObject* type);

// Whether any variable or temporary holds this object, or a view of it.
bool IsHeld(const Tracer& t, Id object);
// What is left of a variable that is never read again: only what could be seen to die.
Ref Retire(Tracer& t, const Ref& value);
// Ends the life of a value that a variable held.
void Drop(Tracer& t, const Ref& value);
// The same for a temporary, whose arrays may go at their last use.
void DropObjects(Tracer& t, const Ref& value);

// The arrays whose headers the state relies on, then a null.
Ids WatchedArrays(Tracer& t);

}  // namespace seamjit::exec::specialize
