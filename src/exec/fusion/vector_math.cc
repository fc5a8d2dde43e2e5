#include "exec/fusion/vector_math.h"

#include <bit>

namespace seamjit::exec::fusion {
namespace {

Vector CallByRegister(VectorWriter& writer, const std::string& name,
                      const std::vector<Vector>& operands) {
  const Kind dtype = operands[0].dtype;
  int width = RegisterBytes() / InfoOf(dtype).size;
  const std::string type = Concat("<", width, " x ", VectorWriter::Element(dtype), ">");
  writer.Declare(
      name, Concat("declare ", type, " @", name, "(", type, operands.size() == 2 ? ", " + type : "",
                   ") nounwind nonlazybind memory(none)"));
  std::vector<Vector> pieces;
  for (int first = 0; first < writer.lanes; first += width) {
    std::string arguments;
    for (const Vector& operand : operands) {
      arguments += Concat(arguments.empty() ? "" : ", ", type, " ",
                          writer.Lanes(operand, writer.lanes, first, width).name);
    }
    pieces.push_back({writer.Compute("call ", type, " @", name, "(", arguments, ")"), dtype});
  }
  pieces.resize(std::bit_ceil(pieces.size()), Vector{"poison", dtype});
  for (; pieces.size() > 1; width *= 2) {
    for (size_t i = 0; i < pieces.size(); i += 2)
      pieces[i / 2] = writer.Concatenate(pieces[i], pieces[i + 1], width);
    pieces.resize(pieces.size() / 2);
  }
  return writer.Lanes(pieces[0], width, 0, writer.lanes);
}

}  // namespace

Vector CallVectorMath(VectorWriter& writer, const std::string& ufunc,
                      std::vector<Vector> operands) {
  const Kind dtype = operands[0].dtype;
  if (ufunc != "exp") return CallByRegister(writer, VectorFunctionFor(ufunc, dtype), operands);
  // The library is slow where the result is 0, which it is for every masked score of a softmax.
  const Vector zero = VectorWriter::Real(dtype, 0);
  const Vector vanishes = writer.Compare(
      "lt", operands[0], VectorWriter::Real(dtype, dtype == interp::kFloat32 ? -104 : -746));
  operands[0] = writer.Select(vanishes, zero, operands[0]);
  return writer.Select(vanishes, zero,
                       CallByRegister(writer, VectorFunctionFor(ufunc, dtype), operands));
}

}  // namespace seamjit::exec::fusion
