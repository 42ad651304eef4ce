#include "omlite/engine/sizes.h"

#include <algorithm>
#include <cinttypes>

#include "omlite/engine/lookup.h"
#include "omlite/engine/message.h"

namespace omlite::engine {
namespace {

using om::Region;

constexpr int64_t kNotAsked = -1;

Message& AddText(Message& message, std::string_view text) {
  constexpr size_t kMostLetters = 120;
  for (const char letter : text.substr(0, kMostLetters))
    message.Add("%c", letter >= ' ' && letter <= '~' ? letter : '?');
  return message.Add("%s", text.size() > kMostLetters ? "..." : "");
}

/// "input 'x' cannot be [1,9]: its dimension 'n'".
Message& AddRefusal(Message& text, const TensorInfo& input, std::span<const int64_t> shape,
                    const DimensionInfo& dimension) {
  return text.Add("input ")
      .AddName(input.name)
      .Add(" cannot be ")
      .AddShape(shape)
      .Add(": its dimension ")
      .AddName(dimension.name);
}

[[gnu::cold]] Status OutsideRange(const TensorInfo& input, std::span<const int64_t> shape,
                                  const DimensionInfo& dimension, int64_t size) {
  Message text;
  AddRefusal(text, input, shape, dimension)
      .Add(" is from %" PRId64 " to %" PRId64 ", not %" PRId64, dimension.low, dimension.high, size);
  const bool movable =
      size >= 0 && (size < dimension.low ? dimension.low_is_chosen : dimension.high_is_chosen);
  if (!movable && size == 1) {
    // It may be one that broadcasts or is squeezed, which an open size cannot be.
    text.Add("; if the model takes a size of 1 there, convert it for that alone with");
    return text.AddDimFlag({dimension.name, 1, 1}, 1).ToStatus(Code::kInvalidArgument);
  }
  return (movable ? text.Add("; convert the model again with").AddDimFlag(dimension, size)
                  : text.Add(", and the model allows no other"))
      .ToStatus(Code::kInvalidArgument);
}

[[gnu::cold]] Status StateIsFull(const DimensionInfo& dimension, int64_t length, int64_t capacity,
                                 int64_t added) {
  Message text;
  text.Add("the state is full: it holds %" PRId64 " of %" PRId64 " positions, and this run adds %" PRId64
           "; reset it or cut it back",
           length, capacity, added);
  if (dimension.high_is_chosen)
    text.Add(", or convert the model again with")
        .AddDimFlag(dimension, std::min(length, kMaxBytes) + std::max(added, dimension.high));
  return Errorf(Code::kOutOfRange, "%s", text.text());
}

}  // namespace

[[gnu::cold]] Result<Sizes> Sizes::Create(const om::Contents& contents) {
  size_t entries = 0;
  size_t variables = 0;
  size_t lengths = 0;
  for (const om::LoadedPlan& plan : contents.plans) {
    entries = std::max(entries, plan.sizes.size());
    variables = std::max(variables, plan.sizes.variables.size());
    lengths = std::max(lengths, plan.growth.size());
  }
  const size_t ports = entries == 0 ? 0
                                    : contents.plans[0].inputs.size() + contents.plans[0].outputs.size() +
                                          contents.states.size();
  Sizes sizes;
  sizes.contents_ = &contents;
  OMLITE_ASSIGN(sizes.values_, HeapArray<int64_t>::Create(entries));
  OMLITE_ASSIGN(sizes.asked_, HeapArray<int64_t>::Create(variables));
  OMLITE_ASSIGN(sizes.lengths_, HeapArray<int64_t>::Create(lengths));
  OMLITE_ASSIGN(sizes.infos_, HeapArray<TensorInfo>::Create(ports));
  OMLITE_ASSIGN(sizes.axes_, HeapArray<int64_t>::Create(ports * kMaxRank));
  return sizes;
}

void Sizes::Select(const om::LoadedPlan& plan) {
  if (plan_ == &plan) return;
  plan_ = &plan;
  ++version_;
  if (!is_open()) return;
  for (size_t i = 0; i < plan.sizes.variables.size(); ++i) values_[i] = plan.sizes.variables[i].high;
  for (size_t i = 0; i < plan.growth.size(); ++i) values_[plan.growth[i].variable] = lengths_[i] = 0;
  WorkOut(false);
  ShapePorts();
}

Status Sizes::Request(std::span<const ShapeRequest> shapes) {
  std::fill(asked_.begin(), asked_.end(), kNotAsked);
  for (const ShapeRequest& request : shapes) {
    OMLITE_ASSIGN(const size_t index, FindTensor(plan_->inputs, Region::kInput, request.input, {}));
    OMLITE_TRY(Ask(index, request.shape));
  }
  for (size_t i = 0; i < plan_->growth.size(); ++i) {
    const om::SizeEntry variable = plan_->growth[i].variable;
    asked_[variable] = std::min(lengths_[i], plan_->sizes.variables[variable].high);
  }
  bool changes = false;
  for (size_t i = 0; i < plan_->sizes.input_variables; ++i) {
    if (asked_[i] != kNotAsked) changes |= std::exchange(values_[i], asked_[i]) != asked_[i];
  }
  if (!changes) return Ok();
  WorkOut(false);
  ShapePorts();
  ++version_;
  return Ok();
}

Status Sizes::BeginRun() {
  if (plan_->growth.empty()) return Ok();
  OMLITE_TRY(Request({}));
  for (size_t i = 0; i < plan_->growth.size(); ++i) {
    const auto [capacity, variable, next] = plan_->growth[i];
    if (lengths_[i] != values_[variable] || values_[next] < 0 || values_[next] > capacity)
      return StateIsFull(plan_->sizes.variables[variable], lengths_[i], capacity,
                         std::clamp<int64_t>(values_[next], 0, kMaxBytes) - values_[variable]);
  }
  return Ok();
}

Status Sizes::Ask(size_t index, std::span<const int64_t> shape) {
  const TensorInfo& input = plan_->inputs.infos[index];
  const om::SizeEntries entries = plan_->inputs.places[index].sizes;
  for (size_t axis = 0; axis < entries.size(); ++axis) {
    if (!plan_->sizes.IsInputVariable(entries[axis])) continue;
    const DimensionInfo& dimension = plan_->sizes.variables[entries[axis]];
    if (shape[axis] < dimension.low || shape[axis] > dimension.high)
      return OutsideRange(input, shape, dimension, shape[axis]);
    const int64_t earlier = std::exchange(asked_[entries[axis]], shape[axis]);
    if (earlier == kNotAsked || earlier == shape[axis]) continue;
    Message text;
    AddRefusal(text, input, shape, dimension)
        .Add(" is also given as %" PRId64 ", and the model has it equal everywhere", earlier);
    return text.ToStatus(Code::kInvalidArgument);
  }
  return Ok();
}

Status Sizes::SetFromData(om::SizeEntry variable, int64_t value) {
  const DimensionInfo& dimension = plan_->sizes.variables[variable];
  if (value < dimension.low || value > dimension.high) {
    Message text;
    text.Add("data gives a size of %" PRId64 ", outside its bounds of %" PRId64 " to %" PRId64, value,
             dimension.low, dimension.high);
    if (value > dimension.high && dimension.high_is_chosen)
      text.Add("; convert the model again with --default_bound=%" PRId64 " or more", value);
    return Errorf(Code::kOutOfRange, "%s", text.text());
  }
  if (std::exchange(values_[variable], value) != value) WorkOut(true);
  return Ok();
}

Status Sizes::Check(std::span<const om::LoadedGuard> guards) const {
  for (const om::LoadedGuard& guard : guards) {
    const int64_t left = values_[guard.left];
    const int64_t right = values_[guard.right];
    if (guard.equal ? left == right : left <= right) continue;
    Message text;
    if (!guard.node.empty()) text.Add("node ").AddName(guard.node).Add(": ");
    AddText(text, guard.reason).Add(": ");
    AddText(text, guard.left_text).Add(guard.equal ? " must equal " : " must be at most ");
    AddText(text, guard.right_text).Add(", but they are %" PRId64 " and %" PRId64, left, right);
    return Errorf(Code::kOutOfRange, "%s", text.text());
  }
  return Ok();
}

std::span<const TensorInfo> Sizes::infos(Region region) const {
  const om::LoadedPorts& ports = region == Region::kInput    ? plan_->inputs
                                 : region == Region::kOutput ? plan_->outputs
                                                             : contents_->states;
  if (!is_open()) return ports.infos;
  const size_t first = region == Region::kInput
                           ? 0
                           : plan_->inputs.size() + (region == Region::kOutput ? 0 : plan_->outputs.size());
  return {infos_.data() + first, ports.size()};
}

void Sizes::WorkOut(bool only_from_data) {
  const om::SizeTable& table = plan_->sizes;
  size_t entry = table.variables.size();
  for (const om::SizeStep& step : table.steps) {
    if (!only_from_data || table.from_data[entry])
      values_[entry] = step.operation == SizeOperation::kConstant
                           ? step.left
                           : Apply(step.operation, values_[step.left], values_[step.right]);
    ++entry;
  }
}

void Sizes::ShapePorts() {
  size_t next = 0;
  const auto shape = [&](const TensorInfo& bound, om::SizeEntries entries, bool is_state) {
    const std::span axes(axes_.data() + (next * kMaxRank), bound.shape.size());
    bool changed = false;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      const bool follows = !entries.empty() && !plan_->sizes.from_data[entries[axis]];
      const size_t growth = follows && is_state ? plan_->GrowthOf(entries[axis]) : plan_->growth.size();
      const bool grows = growth < plan_->growth.size();
      const int64_t size = follows ? std::clamp<int64_t>(grows ? lengths_[growth] : values_[entries[axis]], 0,
                                                         bound.shape[axis])
                                   : bound.shape[axis];
      changed |= std::exchange(axes[axis], size) != size && !grows;
    }
    TensorInfo& info = infos_[next++] = bound;
    info.shape = axes;
    info.bytes = Product(axes) * SizeOf(bound.dtype);
    return changed;
  };
  for (const om::LoadedPorts* ports : {&plan_->inputs, &plan_->outputs}) {
    for (size_t i = 0; i < ports->size(); ++i) shape(ports->infos[i], ports->places[i].sizes, false);
  }
  om::SizeEntries rest = plan_->state_sizes;
  for (const TensorInfo& state : contents_->states.infos) {
    const size_t count = std::min(state.shape.size(), rest.size());
    if (shape(state, rest.first(count), true) && count > 0) ++state_version_;
    rest = rest.subspan(count);
  }
}

}  // namespace omlite::engine
