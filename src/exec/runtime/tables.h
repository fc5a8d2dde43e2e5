// What machine code calls to read and change a table: a dict or a set.
#pragma once

#include <cstdint>

#include "interp/python.h"

namespace seamjit::exec {

struct Activation;

// An entry is the address at which the table holds a key. A dict's value comes next.
// A search gives the entry, null if there is none, or this address if CPython must search.
constexpr int64_t kSearchRefused = 1;
void* FindIntegerKey(PyObject* table, int64_t key);
void* FindCharacterKey(PyObject* table, int64_t code);
void* FindObjectKey(PyObject* table, PyObject* key);
// Each item of the tuple is its object, or its integer if that is null.
void* FindPairKey(PyObject* table, int64_t first, PyObject* first_object, int64_t second,
                  PyObject* second_object);
void* FindTripleKey(PyObject* table, int64_t first, PyObject* first_object, int64_t second,
                    PyObject* second_object, int64_t third, PyObject* third_object);

// The first entry from an iterator's position on, or null, and the position that follows it.
void* NextTableEntry(PyObject* table, int64_t position);
int64_t PositionAfterEntry(PyObject* table, void* entry);

// These follow a search for the key, which has shown that CPython's own will run no user code.
bool InsertIntoDict(PyObject* dict, PyObject* key, PyObject* value);
bool InsertIntoSet(PyObject* set, PyObject* key);
bool RemoveTableEntry(PyObject* table, void* entry);
// Comes before a value is replaced where it lies.
bool PrepareToOverwrite(PyObject* dict, bool with_container);
// Whether the region read none of its inputs from this dict.
bool HoldsNoInputs(Activation* activation, PyObject* dict);

// What a defaultdict's factory gives, if that is a built-in type of number or container.
PyObject* NewDefaultValue(PyObject* dict);
PyObject* NewEmptyTable(PyObject* type);
// `method` is dict.keys, dict.values or dict.items.
PyObject* NewDictView(PyObject* method, PyObject* dict);

}  // namespace seamjit::exec
