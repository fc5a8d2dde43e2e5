// Where NumPy's generators keep their state. It is private, so it is found in a specimen.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "exec/runtime/random/numpy_draws.h"

namespace seamjit::exec {
namespace {

// In words from the start of an object.
struct GeneratorLayout {
  size_t bits = 0;
  size_t spare = 0;
  size_t lock = 0;
  const PyTypeObject* lock_type = nullptr;  // Null until all of it is known.
  size_t is_locked = 0;                     // Inside the lock.
};
std::array<GeneratorLayout, 2> generator_layouts;

// Another package's bit generator might call Python.
constexpr std::array kBitGenerators = {"PCG64", "MT19937", "PCG64DXSM", "Philox", "SFC64"};
std::array<double (*)(void*), kBitGenerators.size()> numpy_bit_sources;

std::span<void*> WordsInside(py::handle object) {
  return {reinterpret_cast<void**>(object.ptr()),
          Py_TYPE(object.ptr())->tp_basicsize / sizeof(void*)};
}

// 0 if it is not there.
size_t PlaceInside(py::handle object, const void* pointer) {
  const std::span<void*> words = WordsInside(object);
  return (std::ranges::find(words, pointer) - words.begin()) % words.size();
}

py::object NewBitGenerator(const char* name) {
  return py::module_::import("numpy.random").attr(name)(1);
}

const bitgen_t& BitsOf(py::handle bit_generator) {
  return *py::capsule(bit_generator.attr("capsule")).get_pointer<bitgen_t>();
}

// A word that is zero only while the lock is free, or 0.
size_t PlaceOfLockedMark(py::handle lock) {
  const std::span<void*> words = WordsInside(lock);
  lock.attr("acquire")();
  const std::vector<void*> while_locked(words.begin(), words.end());
  lock.attr("release")();
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] == nullptr && while_locked[i] != nullptr) return i;
  }
  return 0;
}

GeneratorLayout FindGeneratorLayout(const Draw& draw) {
  for (size_t i = 0; i < kBitGenerators.size(); ++i) {
    numpy_bit_sources[i] = BitsOf(NewBitGenerator(kBitGenerators[i])).next_double;
  }
  const py::object bit_generator = NewBitGenerator("PCG64");
  const py::object generator = py::handle(reinterpret_cast<PyObject*>(draw.type))(bit_generator);
  const py::object lock = bit_generator.attr("lock");
  const bitgen_t& bits = BitsOf(bit_generator);
  GeneratorLayout layout = {.bits = PlaceInside(generator, bits.state),
                            .lock = PlaceInside(generator, lock.ptr()),
                            .is_locked = PlaceOfLockedMark(lock)};
  void* const* copy = &WordsInside(generator)[layout.bits];
  layout.spare = PlaceInside(generator, static_cast<const void*>(copy));
  const bool is_found = layout.bits != 0 && layout.lock != 0 && layout.is_locked != 0 &&
                        (layout.spare != 0 || draw.library == DrawLibrary::kGenerator) &&
                        reinterpret_cast<const bitgen_t*>(copy)->next_double == bits.next_double;
  if (is_found) layout.lock_type = Py_TYPE(lock.ptr());
  return layout;
}

// NumPy exports its distributions for the sake of cffi and Numba.
void* FindDistribution(const char* symbol) {
  const py::bytes path = py::module_::import("os").attr("fsencode")(
      py::module_::import("numpy.random._generator").attr("__file__"));
  void* library = dlopen(std::string(path).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return library != nullptr ? dlsym(library, symbol) : nullptr;
}

}  // namespace

std::optional<DrawLibrary> NumPyLibraryOf(const PyTypeObject* type) {
  if ((type->tp_flags & Py_TPFLAGS_IMMUTABLETYPE) == 0) return std::nullopt;
  const std::string_view name = type->tp_name;
  if (name == "numpy.random._generator.Generator") return DrawLibrary::kGenerator;
  if (name == "numpy.random.mtrand.RandomState") return DrawLibrary::kRandomState;
  return std::nullopt;
}

bool PrepareNumPyDraw(Draw& draw) {
  GeneratorLayout& layout = generator_layouts[static_cast<size_t>(draw.library)];
  if (layout.lock_type == nullptr) layout = FindGeneratorLayout(draw);
  if (draw.symbol != nullptr) draw.function = FindDistribution(draw.symbol);
  return layout.lock_type != nullptr && (draw.symbol == nullptr || draw.function != nullptr);
}

py::object NewNumPyGenerator(const Draw& draw) {
  return py::handle(reinterpret_cast<PyObject*>(draw.type))(NewBitGenerator("PCG64"));
}

// Whoever takes the lock needs the GIL before it draws, so a free lock need not be taken.
bool OpenNumPyGenerator(DrawLibrary library, DrawSource& source) {
  const GeneratorLayout& layout = generator_layouts[static_cast<size_t>(library)];
  auto** words = reinterpret_cast<void**>(source.generator);
  auto* lock = static_cast<PyObject*>(words[layout.lock]);
  if (lock == nullptr || Py_TYPE(lock) != layout.lock_type ||
      reinterpret_cast<void**>(lock)[layout.is_locked] != nullptr) {
    return false;
  }
  source.bits = reinterpret_cast<bitgen_t*>(words + layout.bits);
  source.spare = reinterpret_cast<SpareNormal*>(words + layout.spare);
  return std::ranges::find(numpy_bit_sources, source.bits->next_double) != numpy_bit_sources.end();
}

}  // namespace seamjit::exec
