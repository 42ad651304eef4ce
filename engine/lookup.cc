#include "omlite/engine/lookup.h"

#include <algorithm>

#include "omlite/engine/bindings.h"
#include "omlite/engine/message.h"

namespace omlite::engine {
namespace {

/// ports.size() if there is none.
size_t PositionOf(const om::LoadedPorts& ports, const TensorId& id) {
  if (id.index) return std::min(*id.index, ports.size());
  const auto named = [&](const TensorInfo& info) { return info.name == id.name; };
  return std::find_if(ports.infos.begin(), ports.infos.end(), named) - ports.infos.begin();
}

Status NoSuchTensor(const om::LoadedPorts& ports, const char* role, const TensorId& id) {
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

bool Grants(const om::LoadedPlan& plan, const ShapeRequest& request) {
  const std::span<const int64_t> shape = InputOf(plan, request).shape;
  return std::equal(shape.begin(), shape.end(), request.shape.begin(), request.shape.end());
}

Status NoSuchGear(const om::Contents& contents, std::span<const ShapeRequest> shapes) {
  const om::LoadedPlan& first = contents.plans[0];
  Message text;
  if (contents.plans.size() == 1) {
    const ShapeRequest& wrong = *std::find_if(shapes.begin(), shapes.end(),
                                              [&](const auto& request) { return !Grants(first, request); });
    text.AddTensor("input", InputOf(first, wrong)).Add(", not ").AddShape(wrong.shape);
    return text.Add("; for another shape, convert the model again with --input_shape")
        .ToStatus(Code::kInvalidArgument);
  }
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
