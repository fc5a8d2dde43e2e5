#include "exec/runtime/tables.h"

#include <array>

#include "exec/regions/activation.h"
#include "exec/runtime/release.h"
#include "exec/runtime/table_keys.h"
#include "interp/layout/table_layout.h"

namespace seamjit::exec {
namespace {

using interp::DictKeys;

// NOLINTNEXTLINE(performance-no-int-to-ptr)
void* Refusal() { return reinterpret_cast<void*>(kSearchRefused); }

Py_hash_t StoredHash(const DictKeys::Entry& entry) { return entry.hash; }
Py_hash_t StoredHash(const DictKeys::StringEntry& entry) { return interp::CachedHashOf(entry.key); }

template <typename Key>
[[gnu::always_inline]] inline void* EntryIfMatching(PyObject*& stored, const Key& key) {
  const KeyMatch match = key.Match(stored);
  if (match == KeyMatch::kYes) return static_cast<void*>(&stored);
  return match == KeyMatch::kNo ? nullptr : Refusal();
}

template <typename Entry, typename Key>
[[gnu::always_inline]] inline void* ProbeDict(DictKeys& keys, const Key& key, Py_hash_t hash) {
  const size_t mask = keys.Mask();
  auto perturb = static_cast<size_t>(hash);
  for (size_t bucket = perturb & mask;; bucket = ((bucket * 5) + perturb + 1) & mask) {
    const int64_t index = keys.IndexAt(bucket);
    if (index == DictKeys::kEmpty) return nullptr;
    if (index >= 0 && StoredHash(keys.Entries<Entry>()[index]) == hash) {
      if (void* entry = EntryIfMatching(keys.Entries<Entry>()[index].key, key)) return entry;
    }
    perturb >>= interp::kPerturbShift;
  }
}

// A deleted entry has a hash of -1, which no key has.
template <typename Key>
[[gnu::always_inline]] inline void* ProbeSet(PySetObject& set, const Key& key, Py_hash_t hash) {
  const auto mask = static_cast<size_t>(set.mask);
  auto perturb = static_cast<size_t>(hash);
  for (size_t bucket = perturb & mask;; bucket = ((bucket * 5) + perturb + 1) & mask) {
    const size_t run = bucket + interp::kLinearSetProbes <= mask ? interp::kLinearSetProbes : 0;
    for (setentry& candidate : std::span(set.table + bucket, run + 1)) {
      if (candidate.key == nullptr) return nullptr;
      if (candidate.hash != hash) continue;
      if (void* entry = EntryIfMatching(candidate.key, key)) return entry;
    }
    perturb >>= interp::kPerturbShift;
  }
}

template <typename Key>
[[gnu::always_inline]] inline void* Probe(PyObject* table, const Key& key) {
  const Py_hash_t hash = key.Hash();
  if (hash == kUnknownHash) return Refusal();
  if (!PyDict_Check(table)) return ProbeSet(*reinterpret_cast<PySetObject*>(table), key, hash);
  if (interp::IsSplit(table)) return Refusal();
  DictKeys& keys = DictKeys::Of(table);
  return keys.HasOnlyStrings() ? ProbeDict<DictKeys::StringEntry>(keys, key, hash)
                               : ProbeDict<DictKeys::Entry>(keys, key, hash);
}

// Knows only the commonest match. A search for it calls nothing, and so saves no registers.
template <typename Key>
struct Hasty {
  [[nodiscard]] Py_hash_t Hash() const { return hash; }
  [[nodiscard]] KeyMatch Match(PyObject* stored) const {
    return key.IsPlainly(stored) ? KeyMatch::kYes : KeyMatch::kUnknown;
  }

  Key key;
  Py_hash_t hash;
};

template <typename Key>
[[gnu::noinline]] void* ProbeThoroughly(PyObject* table, Key key) {
  return Probe(table, key);
}

template <typename Key>
[[gnu::always_inline]] inline void* ProbeHastilyFirst(PyObject* table, Key key, Py_hash_t hash) {
  void* entry = Probe(table, Hasty<Key>{key, hash});
  return entry != Refusal() ? entry : ProbeThoroughly(table, key);
}

template <typename Entry>
void* NextDictEntry(DictKeys& keys, int64_t position) {
  for (; position < keys.entry_count; ++position) {
    Entry& entry = keys.Entries<Entry>()[position];
    if (entry.value != nullptr) return static_cast<void*>(&entry.key);
  }
  return nullptr;
}

template <typename Entry>
int64_t PositionAfter(const Entry* entries, void* entry) {
  const auto bytes =
      static_cast<size_t>(static_cast<const char*>(entry) - reinterpret_cast<const char*>(entries));
  return static_cast<int64_t>(bytes / sizeof(Entry)) + 1;
}

PyObject* CallWithoutCollecting(PyObject* callee, PyObject* argument) {
  const NoCollection no_collection;
  return OrNoError(PyObject_Vectorcall(callee, &argument, argument != nullptr ? 1 : 0, nullptr));
}

}  // namespace

void* FindIntegerKey(PyObject* table, int64_t key) {
  return ProbeHastilyFirst(table, IntegerKey{key}, IntegerKey{key}.Hash());
}

void* FindCharacterKey(PyObject* table, int64_t code) {
  return FindObjectKey(table, PyTuple_GET_ITEM(interp::SharedCharacters(), code));
}

void* FindObjectKey(PyObject* table, PyObject* key) {
  return ProbeHastilyFirst(table, ObjectKey{key},
                           PyUnicode_CheckExact(key) ? interp::CachedHashOf(key) : kUnknownHash);
}

void* FindPairKey(PyObject* table, int64_t first, PyObject* first_object, int64_t second,
                  PyObject* second_object) {
  const std::array<TupleKey::Item, 2> items = {{{first, first_object}, {second, second_object}}};
  return Probe(table, TupleKey{items});
}

void* FindTripleKey(PyObject* table, int64_t first, PyObject* first_object, int64_t second,
                    PyObject* second_object, int64_t third, PyObject* third_object) {
  const std::array<TupleKey::Item, 3> items = {
      {{first, first_object}, {second, second_object}, {third, third_object}}};
  return Probe(table, TupleKey{items});
}

void* NextTableEntry(PyObject* table, int64_t position) {
  if (PyDict_Check(table)) {
    DictKeys& keys = DictKeys::Of(table);
    return keys.HasOnlyStrings() ? NextDictEntry<DictKeys::StringEntry>(keys, position)
                                 : NextDictEntry<DictKeys::Entry>(keys, position);
  }
  const auto& set = *reinterpret_cast<PySetObject*>(table);
  for (; position <= set.mask; ++position) {
    setentry& entry = set.table[position];
    if (entry.key != nullptr && entry.hash != -1) return static_cast<void*>(&entry.key);
  }
  return nullptr;
}

int64_t PositionAfterEntry(PyObject* table, void* entry) {
  if (!PyDict_Check(table)) {
    return PositionAfter(reinterpret_cast<PySetObject*>(table)->table, entry);
  }
  DictKeys& keys = DictKeys::Of(table);
  return keys.HasOnlyStrings() ? PositionAfter(keys.Entries<DictKeys::StringEntry>(), entry)
                               : PositionAfter(keys.Entries<DictKeys::Entry>(), entry);
}

bool InsertIntoDict(PyObject* dict, PyObject* key, PyObject* value) {
  return !interp::HasWatchers(dict) && SucceededOrNoError(PyDict_SetItem(dict, key, value));
}

bool InsertIntoSet(PyObject* set, PyObject* key) { return SucceededOrNoError(PySet_Add(set, key)); }

bool RemoveTableEntry(PyObject* table, void* entry) {
  auto* const* held = static_cast<PyObject**>(entry);
  const bool is_dict = PyDict_Check(table);
  // The key that was stored may be of another type than the one that found it.
  if ((is_dict && interp::HasWatchers(table)) || FindObjectKey(table, held[0]) != entry) {
    return false;
  }
  PyObject* key = Py_NewRef(held[0]);
  PyObject* value = is_dict ? Py_NewRef(held[1]) : nullptr;
  const int status = is_dict ? PyDict_DelItem(table, key) : PySet_Discard(table, key);
  DropReference(key);
  if (is_dict) DropReference(value);
  return SucceededOrNoError(status);
}

bool PrepareToOverwrite(PyObject* dict, bool with_container) {
  if (interp::HasWatchers(dict)) return false;
  interp::RenewVersion(dict);
  // The collector ignores a dict until it holds something that could be in a cycle.
  if (with_container && PyObject_GC_IsTracked(dict) == 0) PyObject_GC_Track(dict);
  return true;
}

bool HoldsNoInputs(Activation* activation, PyObject* dict) {
  for (const Input& input : activation->spec.inputs) {
    const Path& path = input.path;
    if (path.dict == dict || path.builtins == dict) return false;
    if (path.source != Source::kDefault) continue;
    if (PyFunction_GET_KW_DEFAULTS(activation->input_values[path.parent]) == dict) return false;
  }
  return true;
}

PyObject* NewDefaultValue(PyObject* dict) {
  PyObject* factory = interp::DefaultFactoryOf(dict);
  for (PyTypeObject* type : {&PyLong_Type, &PyFloat_Type, &PyList_Type, &PySet_Type, &PyDict_Type,
                             &PyBool_Type, &PyComplex_Type, &PyUnicode_Type}) {
    if (factory == reinterpret_cast<PyObject*>(type))
      return CallWithoutCollecting(factory, nullptr);
  }
  return nullptr;
}

PyObject* NewEmptyTable(PyObject* type) { return CallWithoutCollecting(type, nullptr); }

PyObject* NewDictView(PyObject* method, PyObject* dict) {
  return CallWithoutCollecting(method, dict);
}

}  // namespace seamjit::exec
