#include "omlite/compiler/states.h"

#include <algorithm>
#include <unordered_map>

#include "omlite/base/error.h"
#include "omlite/base/limits.h"
#include "omlite/base/text.h"
#include "omlite/importers/state_pairs.h"

namespace omlite::compiler {
namespace {

using schedule::Feedback;
using schedule::Growth;

Result<size_t> FindPort(std::string_view kind, const std::vector<std::string>& names,
                        const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<size_t>(found - names.begin());
  constexpr size_t kMostListed = 12;
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), kMostListed); ++i)
    list += (i == 0 ? "" : ", ") + Quote(names[i]);
  if (names.size() > kMostListed) list += fmt::format(" and {} more", names.size() - kMostListed);
  return Error(Code::kInvalidArgument, "the model has no {0} {1}; its {0}s are {2}", kind, Quote(name), list);
}

/// Nothing if the types are equal.
Result<std::optional<Growth>> GrowthBetween(const ValueType& taken, const ValueType& given) {
  if (given == taken) return std::optional<Growth>();
  const size_t axis = std::ranges::mismatch(taken.shape, given.shape).in1 - taken.shape.begin();
  ValueType grown = taken;
  const bool has_axis = axis < std::min(taken.shape.size(), given.shape.size());
  if (has_axis) grown.shape[axis] = given.shape[axis];
  if (!has_axis || grown != given || given.shape[axis].depends_on_data())
    return Error(Code::kInvalidArgument, "the output is {} but the input is {}", ToString(given),
                 ToString(taken));
  const Dim& length = taken.shape[axis];
  const Dim& next = given.shape[axis];
  if (length.variable() == nullptr || length.low() != 0) {
    return Error(Code::kInvalidArgument,
                 "the output is {} but the input is {}; for a state to grow, the model must take it empty, "
                 "and axis {} needs a range of its own from 0",
                 ToString(given), ToString(taken), axis);
  }
  // Where the model itself ends the range, its last run adds to the longest state that it takes.
  const int64_t beyond = length.variable()->high_is_chosen ? 0 : std::max<int64_t>((next - length).low(), 0);
  return std::optional(Growth{axis, next, length.high() + beyond});
}

/// States that share a length must all go on to one length, and nothing else in their shapes may follow it.
Status CheckLengthsAgree(const Graph& graph, const std::vector<Feedback>& states) {
  std::unordered_map<Dim, Dim, DimHash> next;
  for (const auto& [output, input, growth] : states) {
    if (growth) next.emplace(graph.type(graph.inputs()[input]).shape[growth->axis], growth->next);
  }
  if (next.size() > kMaxGrowingLengths)
    return Error(Code::kLimitExceeded, "--state: the states grow to {} different lengths; the limit is {}",
                 next.size(), kMaxGrowingLengths);
  for (const auto& [output, input, growth] : states) {
    const ValueInfo& state = graph.info(graph.inputs()[input]);
    for (size_t axis = 0; axis < state.type.shape.size(); ++axis) {
      std::vector<Dim> variables;
      CollectVariables(state.type.shape[axis], variables);
      for (const Dim& variable : variables) {
        const auto found = next.find(variable);
        if (found == next.end() || (growth && growth->axis == axis && growth->next == found->second))
          continue;
        return Error(Code::kInvalidArgument,
                     "--state: {} grows to {} in another state, but not on axis {} of {}; give that its own "
                     "range with --dim {}=0~{}",
                     Escape(ToString(variable)), Escape(ToString(found->second)), axis, Quote(state.name),
                     ShellWord(fmt::format("{}:{}", state.name, axis)), variable.high());
      }
    }
  }
  return Ok();
}

}  // namespace

Result<std::vector<Feedback>> FindFeedbacks(const Graph& graph, const std::vector<StatePair>& pairs) {
  const PortNames names = PortNamesOf(graph);
  const std::vector<StatePair> expanded = ExpandStates(pairs, names);
  std::vector<Feedback> found;
  const auto add = [&](const StatePair& pair) -> Status {
    if (std::ranges::count(expanded, pair.input, &StatePair::input) > 1 ||
        std::ranges::count(expanded, pair.output, &StatePair::output) > 1)
      return Error(Code::kInvalidArgument, "an input or output can be in only one pair");
    OMLITE_ASSIGN(const size_t output, FindPort("output", names.outputs, pair.output));
    OMLITE_ASSIGN(const size_t input, FindPort("input", names.inputs, pair.input));
    OMLITE_ASSIGN(const auto growth, GrowthBetween(graph.type(graph.inputs()[input]),
                                                   graph.type(graph.outputs()[output].value)));
    found.push_back({output, input, growth});
    return Ok();
  };
  for (const StatePair& pair : expanded)
    OMLITE_TRY(At(Escape(fmt::format("--state={}:{}", pair.output, pair.input)), add(pair)));
  OMLITE_TRY(CheckLengthsAgree(graph, found));
  return found;
}

}  // namespace omlite::compiler
