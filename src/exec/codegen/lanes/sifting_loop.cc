// The form of VectorLoop that only finds which passes have work to do.
//
//   gate:    is this pass in the window that was last sifted?  -> skip
//   block:   add a bit to the window for each lane that has work; room for more?  -> block
//   skip:    step over the passes whose bits are clear  -> scalar loop, for one pass
#include "exec/codegen/lanes/vector_loop.h"

namespace seamjit::exec {
namespace {

constexpr int kSiftedPasses = 64;
// How long the scalar loop runs alone after a window in which most passes had work.
constexpr int kUnsiftedPasses = 256;
// It gets this many more such turns, each of which ends with the loop at the latest.
constexpr int kUnsiftedTurns = 15;

}  // namespace

std::vector<std::string> VectorLoop::WriteSifting() {
  const ir::FlatLoop& loop = plan_.loop;
  const auto read = [&](const std::string& variable) {
    return text_.Compute("load i64, ptr ", variable);
  };
  const auto write = [&](const std::string& variable, const auto& value) {
    text_.Line("store i64 ", value, ", ptr ", variable);
  };
  const std::string base = text_.Variable("i64");
  const std::string bits = text_.Variable("i64");
  const std::string turns = text_.Variable("i64");
  for (const std::string& variable : {base, bits, turns}) {
    text_.variables += Concat("  store i64 0, ptr ", variable, "\n");
  }
  module_.Declare("i64", "llvm.cttz.i64", "i64, i1");
  module_.Declare("i64", "llvm.ctpop.i64", "i64");
  module_.Declare("i64", "llvm.umin.i64", "i64, i64");

  const Values given = StartGate();
  const std::string& counter = given[loop.counter];
  LaneValues first(Context(), given, "");
  const std::string bound = first.Lane(loop.bound, 0);
  const std::string offset = text_.Compute("sub i64 ", counter, ", ", read(base));
  Branch(text_.Compute("icmp ult i64 ", offset, ", ", read(window_)), "skip", "new");

  text_.Start(Name("new"));
  const std::string turns_left = text_.Compute("sub i64 ", read(turns), ", 1");
  Branch(text_.Compute("icmp slt i64 ", turns_left, ", 0"), "count", "crowded");

  text_.Start(Name("count"));
  write(window_, 0);
  write(bits, 0);
  write(base, counter);
  const std::string never = Never(bound);
  const std::string passes = text_.Compute("sub i64 ", bound, ", ", counter);
  Branch(text_.Compute("and i1 ", HasEnough(counter, bound), ", ", MayStart(first, given, passes)),
         "test", "leave");

  text_.Start(Name("test"));
  const std::string room =
      text_.Compute("call i64 @llvm.umin.i64(i64 ", passes, ", i64 ", kSiftedPasses, ")");
  const std::string last_start = text_.Compute("sub i64 ", room, ", ", plan_.lanes);
  text_.Line("br label %", Name("block"));

  text_.Start(Name("block"));
  const std::string done = read(window_);
  Values current = given;
  current[loop.counter] = text_.Compute("add i64 ", counter, ", ", done);
  const std::string busy = LaneValues(Context(), current, Name("give_up")).Sift();
  const std::string placed = text_.Compute("shl i64 ", busy, ", ", done);
  write(bits, text_.Compute("or i64 ", read(bits), ", ", placed));
  const std::string sifted = text_.Compute("add i64 ", done, ", ", plan_.lanes);
  write(window_, sifted);
  Branch(text_.Compute("icmp ule i64 ", sifted, ", ", last_start), "block", "give_up",
         module_.StaysRolled());

  text_.Start(Name("give_up"));
  const std::string hits = text_.Compute("call i64 @llvm.ctpop.i64(i64 ", read(bits), ")");
  const std::string twice = text_.Compute("shl i64 ", hits, ", 1");
  Branch(text_.Compute("icmp ult i64 ", twice, ", ", read(window_)), "skip", "crowded");

  text_.Start(Name("crowded"));
  write(turns, text_.Compute("phi i64", From(turns_left, "new"), ",",
                             From(Concat(kUnsiftedTurns), "give_up")));
  write(window_, 0);
  const std::string later = text_.Compute("add i64 ", counter, ", ", kUnsiftedPasses);
  text_.Line("br label %", Name("leave"));

  // The window's last pass is run whatever its bit, so that the scalar loop leads back here.
  text_.Start(Name("skip"));
  const std::string at = text_.Compute("phi i64", From(offset, "gate"), ",", From("0", "give_up"));
  const std::string last =
      text_.Compute("shl i64 1, ", text_.Compute("sub i64 ", read(window_), ", 1"));
  const std::string ahead =
      text_.Compute("lshr i64 ", text_.Compute("or i64 ", read(bits), ", ", last), ", ", at);
  const std::string idle = text_.Compute("call i64 @llvm.cttz.i64(i64 ", ahead, ", i1 true)");
  const Values skipped = ForEachParam([&](ir::ValueId param) {
    const int64_t step = plan_.shapes[param].step;
    if (step == 0) return given[param];
    return text_.Compute("add i64 ", given[param], ", ",
                         text_.Compute("mul i64 ", idle, ", ", step));
  });
  text_.Line("br label %", Name("leave"));

  text_.Start(Name("leave"));
  text_.Line("%", Name("resume"), " = phi i64", From(never, "count"), ",", From(later, "crowded"),
             ",", From(Concat(INT64_MIN), "skip"));
  return ForEachParam([&](ir::ValueId param) {
    return text_.Compute("phi ", LlvmType(loop[param].type), From(given[param], "count"), ",",
                         From(given[param], "crowded"), ",", From(skipped[param], "skip"));
  });
}

}  // namespace seamjit::exec
