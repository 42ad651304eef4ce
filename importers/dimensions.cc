#include "omlite/importers/dimensions.h"

#include <algorithm>

#include "omlite/importers/refusal.h"

namespace omlite::importer {
namespace {

/// A guard as a condition on one of its variables.
class Condition {
 public:
  Condition(const Guard& guard, Dim variable)
      : equal_(guard.kind == Guard::Kind::kEqual),
        difference_(guard.right - guard.left),
        variable_(std::move(variable)) {}

  /// The first value from `end` towards `other` at which it may hold. All before that one are proved to break
  /// it.
  int64_t FirstFrom(int64_t end, int64_t other) const {
    if (!IsBroken(end, end) || IsBroken(end, other)) return end;
    int64_t broken = end;
    while (std::abs(other - broken) > 1) {
      const int64_t middle = broken + ((other - broken) / 2);
      (IsBroken(end, middle) ? broken : other) = middle;
    }
    return other;
  }

  /// Whether that is proved for all values between these.
  bool IsBroken(int64_t from, int64_t to) const {
    Substitution part;
    part.Set(variable_, Dim::Of({variable_.variable()->name, std::min(from, to), std::max(from, to)}));
    const Dim difference = part(difference_);
    return difference.high() < 0 || (equal_ && difference.low() > 0);
  }

 private:
  bool equal_;
  Dim difference_;
  Dim variable_;
};

bool Mentions(const Dim& size, const Dim& variable) {
  std::vector<Dim> variables;
  CollectVariables(size, variables);
  return std::ranges::count(variables, variable) > 0;
}

}  // namespace

std::string FlagOf(const DimensionRange& range) {
  return fmt::format("--dim {}={}{}", ShellWord(range.name), range.low,
                     range.low == range.high ? "" : fmt::format("~{}", range.high));
}

Dimensions::Dimensions(NamedDimensions named, std::optional<int64_t> default_bound)
    : default_bound_(default_bound),
      inputs_(std::move(named.inputs)),
      open_inputs_(std::move(named.open_inputs)),
      capacities_(std::move(named.capacities)) {
  for (const auto& [name, range] : named.ranges) {
    variables_[name] = {{name, range.low, range.high, false, true, true},
                        named.given.contains(name) ? std::optional(range.high) : std::nullopt};
  }
}

Dim Dimensions::Current(const std::string& name) const {
  const Variable& variable = variables_.at(name);
  return variable.tie ? Current(*variable.tie) : Dim::Of(variable.range);
}

Dim Dimensions::Current(const Dim& earlier) const {
  std::vector<Dim> variables;
  CollectVariables(earlier, variables);
  Substitution now;
  for (const Dim& variable : variables) now.Set(variable, Current(variable.variable()->name));
  return now(earlier);
}

std::optional<Dims> Dimensions::ShapeOf(const std::string& input) const {
  const auto found = std::ranges::find(inputs_, input, &decltype(inputs_)::value_type::first);
  if (found == inputs_.end()) return std::nullopt;
  Dims shape;
  for (const NamedDimensions::Axis& axis : found->second) {
    const auto* name = std::get_if<std::string>(&axis);
    shape.push_back(name != nullptr ? Current(*name) : std::get<int64_t>(axis));
  }
  return shape;
}

int64_t Dimensions::data_bound() const {
  // Speech has several frames for each phoneme.
  constexpr int64_t kFramesPerStep = 8;
  constexpr int64_t kMostFrames = 16384;
  if (default_bound_) return *default_bound_;
  int64_t bound = kDefaultBound;
  for (const std::string& name : open_inputs_) {
    const Dims shape = ShapeOf(name).value_or(Dims{});
    const auto is_long = [](const Dim& size) { return size.high() > kDefaultBound / kFramesPerStep; };
    const int64_t growth = std::ranges::count_if(shape, is_long) == 1 ? kFramesPerStep : 1;
    for (const Dim& size : shape) {
      if (is_long(size)) bound = std::max({bound, size.high(), std::min(size.high() * growth, kMostFrames)});
    }
  }
  return bound;
}

std::string Dimensions::UnusedName(const std::string& name) {
  const int64_t uses = ++names_used_[name];
  return uses == 1 && !variables_.contains(name) ? name : UnusedName(fmt::format("{}~{}", name, uses));
}

Dim Dimensions::FromData(SizeVariable variable) {
  variable.name = UnusedName(variable.name);
  variable.from_data = true;
  if (variable.low == 0 && variable.high > 1 && never_zero_.contains(variable.name)) variable.low = 1;
  return Dim::Of(std::move(variable));
}

/// Kernels are simpler for an axis that cannot be empty.
bool Dimensions::RuleOutZero(const Guard& guard) {
  std::vector<Dim> variables;
  CollectVariables(guard.right - guard.left, variables);
  bool learned = false;
  for (const Dim& variable : variables) {
    const std::string& name = variable.variable()->name;
    // Where a node has several, their numbers may change from one translation to the next.
    const bool is_alone =
        variable.depends_on_data() && name.find('~') == std::string::npos && names_used_.at(name) == 1;
    if (is_alone && variable.low() == 0 && Condition(guard, variable).IsBroken(0, 0))
      learned |= never_zero_.insert(name).second;
  }
  return learned;
}

bool Dimensions::Learn(const std::vector<Guard>& guards) {
  bool learned = false;
  for (Guard guard : guards) {
    if (guard.left.depends_on_data() || guard.right.depends_on_data()) {
      learned |= RuleOutZero(guard);
      continue;
    }
    guard.left = Current(guard.left);
    guard.right = Current(guard.right);
    std::vector<Dim> variables;
    CollectVariables(guard.right - guard.left, variables);
    if (variables.size() == 1) learned |= Narrow(variables[0], guard);
    if (variables.size() > 1 && guard.kind == Guard::Kind::kEqual) learned |= Tie(variables, guard);
  }
  return learned;
}

bool Dimensions::Narrow(const Dim& variable, const Guard& guard) {
  Variable& known = variables_.at(variable.variable()->name);
  SizeVariable& range = known.range;
  const Condition condition(guard, variable);
  const int64_t low = condition.FirstFrom(range.low, range.high);
  const int64_t high = condition.FirstFrom(range.high, low);
  if (high < range.high) known.limit = guard.origin;
  range.low_is_chosen &= low == range.low;
  range.high_is_chosen &= high == range.high;
  const bool narrows = low != range.low || high != range.high;
  range.low = low;
  range.high = high;
  return narrows;
}

bool Dimensions::Tie(const std::vector<Dim>& variables, const Guard& guard) {
  struct Solution {
    std::tuple<bool, bool, size_t> rank;
    Variable* variable;
    Dim value;
  };
  const Dim difference = guard.right - guard.left;
  std::vector<Solution> solutions;
  for (const Dim& variable : variables) {
    const std::string& name = variable.variable()->name;
    Variable& known = variables_.at(name);
    const auto has_it = [&](const auto& input) {
      return std::ranges::count(input.second, NamedDimensions::Axis(name)) > 0;
    };
    for (const Dim& value : {variable - difference, variable + difference}) {
      if (Mentions(value, variable)) continue;
      // A range from the options gives way only to another one.
      const bool may_yield = !known.given_high || (value.variable() != nullptr &&
                                                   variables_.at(value.variable()->name).given_high);
      if (may_yield)
        solutions.push_back(
            {{!known.given_high, value.low() >= 0, std::ranges::find_if(inputs_, has_it) - inputs_.begin()},
             &known,
             value});
    }
  }
  if (solutions.empty()) return false;
  const auto& [rank, follower, value] = *std::ranges::max_element(solutions, {}, &Solution::rank);
  if (!std::get<1>(rank)) return false;
  if (value.variable() != nullptr) {
    Variable& leader = variables_.at(value.variable()->name);
    if (follower->given_high || !leader.given_high) {
      if (leader.range.low_is_chosen) leader.range.low = std::min(leader.range.low, follower->range.low);
      if (leader.range.high_is_chosen) leader.range.high = std::max(leader.range.high, follower->range.high);
    }
    if (follower->given_high) leader.given_high = std::max(leader.given_high, follower->given_high);
  }
  follower->tie = value;
  return true;
}

void Dimensions::CheckGivenRanges() const {
  for (const auto& [name, variable] : variables_) {
    const SizeVariable& range = variable.range;
    if (variable.tie || capacities_.contains(name) || variable.given_high.value_or(0) <= range.high) continue;
    Refuse(Code::kInvalidArgument,
           "dimension {} is given sizes up to {}, but the model allows at most {}, at node {}; use {} in "
           "place of "
           "that range",
           Quote(name), *variable.given_high, range.high, Quote(variable.limit),
           FlagOf({name, range.low, range.high}));
  }
}

std::vector<OpenDimension> Dimensions::Describe() const {
  std::vector<OpenDimension> described;
  for (const auto& [input, axes] : inputs_) {
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      const auto* name = std::get_if<std::string>(&axes[axis]);
      const Variable* variable = name != nullptr ? &variables_.at(*name) : nullptr;
      while (variable != nullptr && variable->tie)
        variable =
            variable->tie->variable() != nullptr ? &variables_.at(variable->tie->variable()->name) : nullptr;
      if (variable == nullptr) continue;
      const SizeVariable& range = variable->range;
      auto known = std::ranges::find_if(
          described, [&](const OpenDimension& other) { return other.range.name == range.name; });
      if (known == described.end())
        known = described.insert(
            known, {{range.name, range.low, range.high}, range.low_is_chosen, range.high_is_chosen});
      known->axes.push_back({input, axis});
    }
  }
  return described;
}

}  // namespace omlite::importer
