#include "exec/regions/entry_reader.h"

#include "interp/layout/object_layout.h"

namespace seamjit::exec {
namespace {

bool ReadsClass(const Path& path) {
  return path.source == Source::kClassAttribute || path.source == Source::kIsPlainData;
}

}  // namespace

EntryReader::EntryReader(const RegionSpec& spec) {
  int word = 0;
  for (size_t held = 0; held < spec.entry_types.size(); ++held) {
    const interp::ValueType& type = spec.entry_types[held];
    if (type.form == interp::Form::kUntouched) continue;
    Add({static_cast<Register>(held), word, &type});
    word += interp::TotalWords(type);
  }
  for (const Input& input : spec.inputs) {
    const size_t number = constants_.size();
    // Such an input is only there to be the parent of others.
    if (input.path.source == Source::kFixed && input.type == interp::ValueType{}) {
      constants_.push_back(input.path.name);
      continue;
    }
    const bool is_constant = input.type.form == interp::Form::kConstant;
    constants_.push_back(is_constant ? input.type.constant : nullptr);
    if (!is_constant) variable_inputs_.push_back(number);
    if (!is_constant || !TryStamping(input)) unstamped_.push_back({&input, number});
  }
}

void EntryReader::Add(const Passed& passed) {
  const interp::ValueType& type = *passed.type;
  if (type.form == interp::Form::kScalar && (type.kinds == interp::Only(interp::kFloat) ||
                                             type.kinds == interp::Only(interp::kFloat64))) {
    floats_.push_back({passed.held, passed.first_word, InfoOf(type.dtype()).type});
  } else if (type.form == interp::Form::kObject && !type.maybe_unbound && !IsNanObject(type)) {
    objects_.push_back(passed);
    owned_.push_back(passed.held);
  } else if (type.form == interp::Form::kArray) {
    owned_.push_back(passed.held);
    const interp::KindInfo& info = InfoOf(type.dtype());
    const bool is_dense = type.layout == interp::Layout::kC && type.paces.empty();
    const unsigned flags = NPY_ARRAY_ALIGNED | (type.writable ? NPY_ARRAY_WRITEABLE : 0);
    arrays_.push_back({passed, is_dense ? info.dtype : nullptr, type.rank(), info.size, flags,
                       flags | interp::kArrayWarnsOnWrite, type.extents.data()});
  } else {
    rest_.push_back(passed);
  }
}

bool EntryReader::TryStamping(const Input& input) {
  const Path& path = input.path;
  PyObject* parent = path.parent != ir::kNone ? constants_[path.parent] : nullptr;
  std::vector<const void*> addresses;
  if (path.source == Source::kGlobal) {
    addresses = {interp::VersionAddress(path.dict), interp::VersionAddress(path.builtins)};
  } else if (path.source == Source::kModuleItem && parent != nullptr) {
    addresses = {interp::VersionAddress(path.dict), static_cast<const void*>(&parent->ob_type)};
  } else if (ReadsClass(path) && parent != nullptr && CanTrustStamps(input)) {
    addresses = {interp::ClassVersionAddress(reinterpret_cast<PyTypeObject*>(parent))};
  }
  if (addresses.empty() || std::ranges::count(addresses, nullptr) != 0) return false;
  for (const void* address : addresses) {
    const auto* word = static_cast<const uint64_t*>(address);
    if (std::ranges::count(stamps_, word, &Stamp::address) == 0) stamps_.push_back({word, 0});
  }
  stamped_.push_back(&input);
  return true;
}

// A class may be without a version, and its attribute can become a descriptor with no change to it.
bool EntryReader::CanTrustStamps(const Input& input) const {
  if (!ReadsClass(input.path)) return true;
  auto* type = reinterpret_cast<PyTypeObject*>(constants_[input.path.parent]);
  return interp::ClassVersionAddress(type) != nullptr &&
         (input.path.source == Source::kClassAttribute ||
          _PyType_Lookup(type, input.path.name) == nullptr);
}

bool EntryReader::CheckStampedInputs() const {
  are_stamps_valid_ = false;
  bool can_trust = true;
  for (Stamp& stamp : stamps_) stamp.value = *stamp.address;
  for (const Input* input : stamped_) {
    can_trust &= CanTrustStamps(*input);
    if (input->Follow(constants_.data()) != input->type.constant) return false;
  }
  are_stamps_valid_ = can_trust;
  return true;
}

bool EntryReader::ReadOne(const interp::ValueType& type, PyObject* value, Word* words) {
  return interp::Unboxer(words).Read(type, value, /*is_stored=*/true);
}

bool EntryReader::ReadRest(PyObject* const* registers, Word* words,
                           interp::Unboxer& unboxer) const {
  return std::ranges::all_of(rest_, [&](const Passed& passed) {
    PyObject* value = registers[passed.held];
    unboxer.MoveTo(words + passed.first_word);
    return unboxer.Read(*passed.type, value != nullptr ? value : interp::Unbound());
  });
}

}  // namespace seamjit::exec
