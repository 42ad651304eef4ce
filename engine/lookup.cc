#include "omlite/engine/lookup.h"

#include <algorithm>

#include <cinttypes>
#include <cstdio>
#include "omlite/engine/bindings.h"
#include "omlite/engine/message.h"
#include "omlite/models/properties.h"

namespace omlite::engine {
namespace {

/// ports.size() if there is none.
size_t PositionOf(const om::LoadedPorts& ports, const TensorId& id) {
  if (id.index) return std::min(*id.index, ports.size());
  const auto named = [&](const TensorInfo& info) { return info.name == id.name; };
  return std::find_if(ports.infos.begin(), ports.infos.end(), named) - ports.infos.begin();
}

[[gnu::cold]] Status NoSuchTensor(const om::LoadedPorts& ports, const char* role, const TensorId& id) {
  Message text;
  text.Add("the model has no %s ", role);
  if (id.index) {
    text.Add("%zu", *id.index);
  } else {
    text.AddName(id.name);
  }
  text.Add("; it has %zu", ports.size());
  for (size_t i = 0; i < ports.size(); ++i) text.Add(i == 0 ? ": " : ", ").AddName(ports.infos[i].name);
  return text.ToStatus(Code::kInvalidArgument);
}

const TensorInfo& InputOf(const om::LoadedPlan& plan, const ShapeRequest& request) {
  return plan.inputs.infos[PositionOf(plan.inputs, request.input)];
}

/// Whether an open axis is within its range is for Sizes to say, which has the better message.
bool GrantsAxis(const TensorInfo& input, size_t axis, int64_t size) {
  return input.shape[axis] == size || input.least_shape[axis] < input.shape[axis];
}

bool Grants(const om::LoadedPlan& plan, const ShapeRequest& request) {
  const TensorInfo& input = InputOf(plan, request);
  bool grants = input.shape.size() == request.shape.size();
  for (size_t axis = 0; grants && axis < input.shape.size(); ++axis)
    grants = GrantsAxis(input, axis, request.shape[axis]);
  return grants;
}

/// The value of om::DimensionKey, which cannot be called here since it allocates. Empty if there is none.
std::string_view FixedDimension(const om::Contents& contents, std::string_view input, size_t axis) {
  char digits[24];
  const std::string_view number(digits, std::snprintf(digits, sizeof digits, "%zu.", axis));
  for (auto [key, value] : contents.properties) {
    if (!key.starts_with(om::kDimensionKeyPrefix)) continue;
    key.remove_prefix(om::kDimensionKeyPrefix.size());
    if (key.size() == number.size() + input.size() && key.starts_with(number) && key.ends_with(input))
      return value;
  }
  return {};
}

/// For a model with one plan, which does not grant `shape`.
[[gnu::cold]] Status WrongShape(const om::Contents& contents, const TensorInfo& input,
                                std::span<const int64_t> shape) {
  Message text;
  text.Add("input ").AddName(input.name).Add(" is %s[", Name(input.dtype));
  for (size_t axis = 0; axis < input.shape.size(); ++axis) {
    text.Add("%s%" PRId64, axis == 0 ? "" : ",", input.least_shape[axis]);
    if (input.least_shape[axis] < input.shape[axis]) text.Add("~%" PRId64, input.shape[axis]);
  }
  text.Add("], not ").AddShape(shape);
  const auto at_fault = [&](size_t axis) { return !GrantsAxis(input, axis, shape[axis]); };
  const auto name = [&](size_t axis) { return FixedDimension(contents, input.name, axis); };
  bool were_open = shape.size() == input.shape.size();
  for (size_t axis = 0; were_open && axis < shape.size(); ++axis)
    were_open = !at_fault(axis) || (shape[axis] >= 0 && !name(axis).empty());
  if (!were_open)
    return text.Add("; for another shape, convert the model again with --input_shape")
        .ToStatus(Code::kInvalidArgument);
  text.Add("; convert the model again with");
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    bool is_new = at_fault(axis);
    for (size_t earlier = 0; is_new && earlier < axis; ++earlier)
      is_new = !at_fault(earlier) || name(earlier) != name(axis);
    if (is_new) text.AddDimFlag({name(axis), input.shape[axis], input.shape[axis]}, shape[axis]);
  }
  return text.ToStatus(Code::kInvalidArgument);
}

[[gnu::cold]] Status NoSuchGear(const om::Contents& contents, std::span<const ShapeRequest> shapes) {
  const om::LoadedPlan& first = contents.plans[0];
  if (contents.plans.size() == 1) {
    const ShapeRequest& wrong = *std::find_if(shapes.begin(), shapes.end(),
                                              [&](const auto& request) { return !Grants(first, request); });
    return WrongShape(contents, InputOf(first, wrong), wrong.shape);
  }
  Message text;
  text.Add("no gear has");
  for (const ShapeRequest& request : shapes)
    text.Add(" ").AddName(InputOf(first, request).name).Add(" ").AddShape(request.shape);
  text.Add("; the gears have");
  for (const om::LoadedPlan& plan : contents.plans) {
    if (&plan != &first) text.Add(",");
    for (const ShapeRequest& request : shapes) text.Add(" ").AddShape(InputOf(plan, request).shape);
  }
  return text.ToStatus(Code::kInvalidArgument);
}

}  // namespace

Result<size_t> FindTensor(const om::LoadedPorts& ports, om::Region region, const TensorId& id,
                          std::optional<DataType> dtype) {
  const size_t position = PositionOf(ports, id);
  if (position == ports.size()) return NoSuchTensor(ports, RoleOf(region), id);
  const TensorInfo& info = ports.infos[position];
  if (dtype && *dtype != info.dtype)
    return Message()
        .AddTensor(RoleOf(region), info)
        .Add(", not %s", Name(*dtype))
        .ToStatus(Code::kInvalidArgument);
  return position;
}

Result<size_t> FindGear(const om::Contents& contents, std::span<const ShapeRequest> shapes, size_t current) {
  for (const ShapeRequest& request : shapes)
    OMLITE_TRY(FindTensor(contents.plans[0].inputs, om::Region::kInput, request.input, {}).status());
  const auto fits = [&](size_t gear) {
    return std::all_of(shapes.begin(), shapes.end(),
                       [&](const ShapeRequest& request) { return Grants(contents.plans[gear], request); });
  };
  if (fits(current)) return current;
  for (size_t gear = 0; gear < contents.plans.size(); ++gear)
    if (fits(gear)) return gear;
  return NoSuchGear(contents, shapes);
}

size_t LargestGear(const om::Contents& contents) {
  const auto input_bytes = [](const om::LoadedPlan& plan) {
    size_t bytes = 0;
    for (const TensorInfo& input : plan.inputs.infos) bytes += input.bytes;
    return bytes;
  };
  const auto smaller = [&](const auto& a, const auto& b) { return input_bytes(a) < input_bytes(b); };
  return std::max_element(contents.plans.begin(), contents.plans.end(), smaller) - contents.plans.begin();
}

}  // namespace omlite::engine
