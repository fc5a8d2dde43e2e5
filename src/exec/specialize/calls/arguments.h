// The arguments of a call to a known function, by position or by name.
#pragma once

#include <algorithm>
#include <string_view>

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

struct Arguments {
  // The current call's, with a method's object first.
  Arguments(const Tracer& t, const std::vector<std::string>& keywords)
      : values(t.state.operands.begin() + 1, t.state.operands.end()), keywords(keywords) {
    const Value& callee = *t.state.operands[0];
    if (callee.Is(Form::kMethod)) values.insert(values.begin(), callee.items[0]);
  }

  [[nodiscard]] bool ArePositional(size_t least, size_t most) const {
    return keywords.empty() && values.size() >= least && values.size() <= most;
  }

  // One value for each name, null if it is absent. An empty name takes no keyword. Nothing if one
  // of the first `required` is missing, or if anything else was passed.
  [[nodiscard]] std::optional<Refs> Bind(const std::vector<std::string_view>& names,
                                         size_t required) const {
    const size_t positional = values.size() - keywords.size();
    if (positional > names.size()) return std::nullopt;
    Refs bound(names.size());
    std::copy_n(values.begin(), positional, bound.begin());
    for (size_t i = 0; i < keywords.size(); ++i) {
      const size_t index = std::ranges::find(names, keywords[i]) - names.begin();
      if (index == names.size() || bound[index]) return std::nullopt;
      bound[index] = values[positional + i];
    }
    for (size_t i = 0; i < required; ++i) {
      if (!bound[i]) return std::nullopt;
    }
    return bound;
  }

  Refs values;
  const std::vector<std::string>& keywords;
};

// Gives the result, or null where CPython must make the call.
using Lowering = std::function<Ref(Tracer&, const Arguments&)>;
// By the names that NameOfCallable gives. A method's name starts with a dot.
using LoweringTable = std::map<std::string, Lowering, std::less<>>;

// Puts a form ahead of the one that the name may have already.
inline void TryFirst(LoweringTable& table, const std::string& name, const Lowering& first) {
  table[name] = [first, second = table[name]](Tracer& t, const Arguments& arguments) {
    Ref result = first(t, arguments);
    return result || !second ? result : second(t, arguments);
  };
}

}  // namespace seamjit::exec::specialize
