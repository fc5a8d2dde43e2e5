#include "exec/specialize/numbers/draw_trials.h"

#include <cstring>

#include "exec/runtime/random/numpy_draws.h"
#include "exec/runtime/random/python_draws.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/value.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec::specialize {
namespace {

constexpr int64_t kDrawsPerTrial = 48;

// Two generators that start alike. The library draws from one, and the sampler from the other.
class DrawTrial {
 public:
  explicit DrawTrial(const Draw& draw)
      : draw_(draw), theirs_(NewGenerator()), ours_(NewGenerator()) {}

  Kind Run() {
    // Distributions change their method with the size of a parameter.
    constexpr std::array<double, 4> kReals = {0.3, 1, 2.5, 40};
    constexpr std::array<double, 4> kProbabilities = {0.9, 0.5, 0.1, 0.3};
    constexpr std::array<int64_t, 4> kWholes = {1, 7, 45, 1'000'000'000'000};
    constexpr std::array<int64_t, 3> kFactors = {1, 9, 2};
    if (draw_.style == DrawStyle::kShuffle) return ShufflesAlike() ? kNoneKind : kOtherKind;
    for (size_t trial = 0; trial < kReals.size(); ++trial) {
      DrawWords words = {};
      py::list arguments;
      for (size_t i = 0; i < draw_.parameters.size(); ++i) {
        const DrawParameter& parameter = draw_.parameters[i];
        if (parameter.is_integer()) {
          arguments.append(words[i].integer = kWholes[trial] * kFactors[i]);
        } else if (parameter.domain == DrawDomain::kProbability) {
          arguments.append(words[i].real = kProbabilities[trial]);
        } else {
          arguments.append(words[i].real = kReals[trial] * static_cast<double>(i + 1));
        }
      }
      if (draw_.style == DrawStyle::kChoice && !draw_.is_numpy()) {
        arguments[0] = py::module_::import("builtins").attr("range")(words[0].integer);
      }
      if (!ScalarsAreAlike(words, arguments) || !ArraysAreAlike(words, arguments))
        return kOtherKind;
    }
    return StatesAreAlike() ? kind_ : kOtherKind;
  }

 private:
  [[nodiscard]] py::object NewGenerator() const {
    return draw_.is_numpy() ? NewNumPyGenerator(draw_)
                            : py::handle(reinterpret_cast<PyObject*>(draw_.type))(1);
  }

  bool ScalarsAreAlike(const DrawWords& words, const py::list& arguments) {
    for (int64_t i = 0; i < kDrawsPerTrial; ++i) {
      Word ours = {};
      if (!Sample(draw_, ours_.ptr(), words, 1, &ours)) return true;
      const py::object theirs = theirs_.attr(draw_.name)(*arguments);
      if (kind_ == kOtherKind) kind_ = KindOf(theirs.ptr());
      if (KindOf(theirs.ptr()) != kind_ || (kind_ != kFloat && kind_ != kInt && kind_ != kInt64) ||
          !theirs.equal(kind_ == kFloat ? py::cast(ours.real) : py::cast(ours.integer))) {
        return false;
      }
    }
    return true;
  }

  bool ArraysAreAlike(const DrawWords& words, const py::list& arguments) {
    std::array<Word, kDrawsPerTrial> ours = {};
    if (!draw_.is_numpy() || !Sample(draw_, ours_.ptr(), words, kDrawsPerTrial, ours.data())) {
      return true;
    }
    const py::object method = theirs_.attr(draw_.name);
    const py::object theirs = draw_.style == DrawStyle::kExtents
                                  ? method(kDrawsPerTrial)
                                  : method(*arguments, py::arg("size") = kDrawsPerTrial);
    return theirs.attr("dtype").ptr() == DtypeObject(kind_) &&
           theirs.attr("tobytes")().equal(
               py::bytes(reinterpret_cast<const char*>(ours.data()), sizeof(ours)));
  }

  bool ShufflesAlike() {
    const py::object items = py::module_::import("builtins").attr("range")(kDrawsPerTrial);
    const py::list theirs(items);
    const py::list ours(items);
    theirs_.attr(draw_.name)(theirs);
    return Sample(draw_, ours_.ptr(), {{{.pointer = ours.ptr()}}}, 1, nullptr) &&
           ours.equal(theirs) && StatesAreAlike();
  }

  [[nodiscard]] bool StatesAreAlike() const {
    const auto state = [&](const py::object& generator) -> py::object {
      if (!draw_.is_numpy()) return generator.attr("getstate")();
      if (draw_.library == DrawLibrary::kRandomState) return generator.attr("get_state")(false);
      return generator.attr("bit_generator").attr("state");
    };
    return state(ours_).equal(state(theirs_));
  }

  const Draw& draw_;
  const py::object theirs_;
  const py::object ours_;
  Kind kind_ = kOtherKind;
};

// A trial must not run a program's own code.
bool IsRandomReadyForTrial(const Draw& draw) {
  const py::object blank = Steal(PyType_GenericAlloc(draw.type, 0));
  if (!blank || PyObject_GenericSetAttr(blank.ptr(), SpareGaussName(), Py_None) < 0) {
    throw py::error_already_set();
  }
  return draw.type->tp_base->tp_basicsize == sizeof(MersenneTwister) &&
         IsUnpatchedRandom(blank.ptr());
}

}  // namespace

Kind TriedResultOf(Draw& draw) try {
  if (!draw.result && (draw.is_numpy() ? PrepareNumPyDraw(draw) : IsRandomReadyForTrial(draw))) {
    draw.result = DrawTrial(draw).Run();
  }
  return draw.result.value_or(kOtherKind);
} catch (py::error_already_set& error) {
  if (!error.matches(PyExc_Exception)) throw;
  return *(draw.result = kOtherKind);
}

}  // namespace seamjit::exec::specialize
