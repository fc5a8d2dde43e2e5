// Reads Python objects into machine words.
#pragma once

#include <vector>

#include "interp/value_type.h"
#include "interp/word.h"

namespace seamjit::interp {

// The narrowest type of `object`. With `sole_owner`, the caller's is the only reference that may
// exist, so an iterator can be taken apart.
ValueType TypeOf(PyObject* object, bool sole_owner = false);

// Whether dropping this reference early could not be noticed: the object is a number, a str, an
// unshared view, or a tuple of those.
bool IsDisposable(PyObject* object);

// Writes values to consecutive words: each one's parts, then its items. Until Commit, the objects
// in those words are borrowed.
class Unboxer {
 public:
  explicit Unboxer(Word* words) : next_(words) {}

  void MoveTo(Word* words) { next_ = words; }
  // False if `object` is not of `type`. For `is_stored`, see nan_identity.h.
  bool Read(const ValueType& type, PyObject* object, bool is_stored = false);
  // Makes every object that was written a new reference.
  void Commit();

 private:
  bool ReadScalar(Kinds kinds, PyObject* object, bool is_stored);
  bool ReadArray(const TypeHead& type, PyObject* object);
  bool ReadRecords(const TypeHead& type, PyObject* object);
  bool ReadIterator(const ValueType& type, PyObject* object);
  void PutObject(PyObject* object);
  void Put(int64_t integer) { (next_++)->integer = integer; }

  static constexpr size_t kInlineObjects = 16;
  Word* next_;
  size_t object_count_ = 0;
  PyObject* objects_[kInlineObjects];
  std::vector<PyObject*> more_objects_;
};

// Whether it is the type of a NaN that stays an object. No other number matches it.
bool IsNanObject(const TypeHead& type);
bool Matches(const ValueType& type, PyObject* object, bool is_stored = false);
int TotalWords(const ValueType& type);

}  // namespace seamjit::interp
