#include "exec/foreign/loans.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <list>
#include <numeric>

namespace seamjit::exec {
namespace {

using detail::kArrayExtents;
using interp::Word;

char token_bytes[kMaxLoans];  // A token is an empty array whose address gives its number.

struct Share {
  MemorySpan span;
  std::shared_ptr<const void> owner;
  PyObject* capsule;  // Which removes this when it is freed.
};

std::list<Share>& Shares() {
  static auto* shares = new std::list<Share>();
  return *shares;
}

size_t LoanNumber(const Word* words) {
  const void* data = PyArray_DATA(static_cast<PyArrayObject*>(words[interp::kOwner].pointer));
  return reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(token_bytes);
}

PyArray_Descr* DtypeOf(const ForeignType& type) { return static_cast<PyArray_Descr*>(type.dtype); }

MemorySpan SpanOfForeign(const ForeignType& type, const Word* words) {
  const int64_t* extents = &words[kArrayExtents].integer;
  return SpanOf(words->pointer, type.rank(), extents, extents + type.rank(),
                PyDataType_ELSIZE(DtypeOf(type)));
}

py::object NewView(const ForeignType& type, const Word* words, void* data, py::handle base) {
  static constexpr npy_intp kOne = 1;
  const npy_intp* extents = type.rank() == 0 ? &kOne : &words[kArrayExtents].integer;
  Py_INCREF(DtypeOf(type));
  py::object view = Steal(PyArray_NewFromDescr(
      &PyArray_Type, DtypeOf(type), std::max(type.rank(), 1), extents,
      type.rank() == 0 ? nullptr : extents + type.rank(), data != nullptr ? data : token_bytes,
      type.writable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (!view ||
      PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(view.ptr()), base.inc_ref().ptr()) < 0)
    throw py::error_already_set();
  return view;
}

// What the script has left alone, the application may have written meanwhile.
void WriteChanges(char* original, const char* copy, const char* lent, int64_t bytes, int64_t unit) {
  if (std::memcmp(copy, lent, bytes) == 0) return;
  const auto write = [&](auto size) {
    for (int64_t at = 0; at < bytes; at += size) {
      if (std::memcmp(copy + at, lent + at, size) != 0) std::memcpy(original + at, copy + at, size);
    }
  };
  // A constant size needs no calls.
  unit == 8 ? write(std::integral_constant<int64_t, 8>()) : write(unit);
}

py::object AsDeclared(const ForeignType& type, const py::object& array) {
  return type.rank() == 0 ? array[py::int_(0)] : array;
}

// What keeps the memory alive if the application shares it, now or from before. Otherwise null.
py::object SharedOwner(const ForeignType& type, const Word* words) {
  const MemorySpan span = SpanOfForeign(type, words);
  const auto* owner = static_cast<std::shared_ptr<const void>*>(words[detail::kArrayOwner].pointer);
  if (owner == nullptr) {
    const auto found = std::ranges::find_if(Shares(), [&](const Share& share) {
      return share.span.begin <= span.begin && span.end <= share.span.end;
    });
    return found != Shares().end() ? Borrow(found->capsule) : py::object();
  }
  Share& share = Shares().emplace_back(Share{span, *owner, nullptr});
  py::capsule capsule(&share, [](void* freed) {
    Shares().remove_if([&](const Share& other) { return &other == freed; });
  });
  share.capsule = capsule.ptr();
  return capsule;
}

}  // namespace

PyObject* LoanToken(size_t number) {
  static PyObject* tokens[kMaxLoans];
  constexpr npy_intp kEmpty = 0;
  if (tokens[number] == nullptr) {
    tokens[number] = PyArray_SimpleNewFromData(1, &kEmpty, NPY_UINT8, &token_bytes[number]);
    if (tokens[number] == nullptr) throw py::error_already_set();
  }
  return tokens[number];
}

bool IsOnLoan(const interp::TypeHead& type, const Word* words) {
  return interp::ViewsMemory(type.form) && words[interp::kIsOwner].integer == 0 &&
         PyArray_Check(static_cast<PyObject*>(words[interp::kOwner].pointer)) &&
         LoanNumber(words) < kMaxLoans;
}

py::object ViewOfForeign(const ForeignType& type, const Word* words, py::handle base) {
  return AsDeclared(type, NewView(type, words, words->pointer, base));
}

py::object ViewOfShared(const ForeignType& type, const Word* words) {
  return ViewOfForeign(type, words, SharedOwner(type, words));
}

Loans::Loans(const ForeignType& parameters, const Word* arguments, ThreadState& thread)
    : thread_(thread), outer_(thread.loans) {
  ForEachLeaf(parameters, arguments, [&](const ForeignType& type, const Word* words) {
    if (type.shape == Shape::kArray) loans_.push_back({&type, words, SpanOfForeign(type, words)});
    return true;
  });
  thread.loans = this;
}

Loans::~Loans() {
  WriteBack();
  thread_.loans = outer_;
}

// Copies keep their originals' strides and distances, so aliasing is the same. The gaps between a
// block's rows are never touched, and take no memory if they are large.
void Loans::CopyAllThatOverlap(Loan& first) {
  std::vector<Loan*> group = {&first};
  MemorySpan span = first.span;
  for (size_t size = 0; size != group.size();) {
    size = group.size();
    for (Loan& other : loans_) {
      if (other.array || std::ranges::count(group, &other) != 0 || !span.Overlaps(other.span)) {
        continue;
      }
      group.push_back(&other);
      span = {std::min(span.begin, other.span.begin), std::max(span.end, other.span.end)};
    }
  }
  py::object base;
  for (const Loan* loan : group) {
    if (const py::object owner = SharedOwner(*loan->type, loan->words);
        owner && loan->span.begin == span.begin && loan->span.end == span.end) {
      base = owner;
    }
  }
  intptr_t shift = 0;
  if (!base) {
    void* memory = std::calloc(span.end - span.begin + 1, 2);
    if (memory == nullptr) throw std::bad_alloc();
    base = py::capsule(memory, [](void* freed) { std::free(freed); });
    shift = reinterpret_cast<intptr_t>(memory) - span.begin;
  }
  for (Loan* loan : group) {
    char* data = static_cast<char*>(loan->words->pointer);
    const bool is_empty = loan->span.begin == loan->span.end;
    loan->array = NewView(*loan->type, loan->words, is_empty ? nullptr : data + shift, base);
    loan->shift = is_empty ? 0 : shift;
    loan->lent_shift = shift + (span.end - span.begin);
    Transfer(*loan, false);
  }
}

void Loans::Transfer(const Loan& loan, bool back) {
  if (loan.shift == 0) return;
  const int rank = loan.type->rank();
  const int64_t* extents = &loan.words[kArrayExtents].integer;
  const int64_t* strides = extents + rank;
  const int64_t item_size = PyDataType_ELSIZE(DtypeOf(*loan.type));
  const int64_t unit = loan.type->record != nullptr
                           ? std::gcd<int64_t, int64_t>(loan.type->alignment, 8)
                           : item_size;
  const std::function<void(char*, int, int64_t)> move = [&](char* at, int axes, int64_t bytes) {
    if (axes == 0) {
      if (back) return WriteChanges(at, at + loan.shift, at + loan.lent_shift, bytes, unit);
      std::memcpy(at + loan.shift, at, bytes);
      if (loan.type->writable) std::memcpy(at + loan.lent_shift, at + loan.shift, bytes);
      return;
    }
    for (int axis = 0; axis < rank; ++axis) {
      if ((axes & (1 << axis)) != 0 && strides[axis] == bytes) {
        return move(at, axes & ~(1 << axis), bytes * extents[axis]);
      }
    }
    const int axis = std::countr_zero(static_cast<unsigned>(axes));
    for (int64_t i = 0; i < extents[axis]; ++i) {
      move(at + (i * strides[axis]), axes & ~(1 << axis), bytes);
    }
  };
  move(static_cast<char*>(loan.words->pointer), (1 << rank) - 1, item_size);
}

void Loans::WriteBack() const {
  for (const Loan& loan : loans_) {
    if (loan.type->writable) Transfer(loan, true);
  }
}

py::object Loans::Copy(size_t number) {
  Loan& loan = loans_[number];
  if (!loan.array) CopyAllThatOverlap(loan);
  return AsDeclared(*loan.type, loan.array);
}

void Loans::MoveIntoCopy(const interp::TypeHead& type, Word* words) {
  Loan& loan = loans_[LoanNumber(words)];
  if (!loan.array) CopyAllThatOverlap(loan);
  const auto is_same = [](Word a, Word b) { return a.integer == b.integer; };
  const bool is_whole =
      loan.type->rank() != 0 && type.form != interp::Form::kRecord &&
      (type.form == interp::Form::kArray) == (loan.type->record == nullptr) &&
      WordCount(type) == interp::kFirstExtent + (2 * loan.type->rank()) &&
      words[interp::kData].pointer == loan.words->pointer &&
      (type.form != interp::Form::kArray || type.dtype() == DtypeKindOf(loan.type->number)) &&
      std::equal(words + interp::kFirstExtent, words + WordCount(type), loan.words + kArrayExtents,
                 is_same);
  words[interp::kOwner].pointer = loan.array.ptr();
  words[interp::kIsOwner].integer = is_whole ? 1 : 0;
  words[interp::kData].integer += loan.shift;
}

Loans::Recall::Recall(Loans& loans) : loans_(loans) {
  loans.WriteBack();
  loans.thread_.loans = nullptr;
}

Loans::Recall::~Recall() {
  for (const Loan& loan : loans_.loans_) Transfer(loan, false);
  loans_.thread_.loans = &loans_;
}

void* Loans::Recall::Original(void* address) const {
  for (const Loan& loan : loans_.loans_) {
    const intptr_t original = reinterpret_cast<intptr_t>(address) - loan.shift;
    if (loan.span.Overlaps({original, original + 1}))
      return static_cast<char*>(address) - loan.shift;
  }
  return address;
}

}  // namespace seamjit::exec
