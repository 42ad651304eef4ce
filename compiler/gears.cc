#include "omlite/compiler/gears.h"

#include <algorithm>

#include "omlite/base/error.h"
#include "omlite/base/limits.h"
#include "omlite/base/text.h"
#include "omlite/models/properties.h"

namespace omlite::compiler {
namespace {

constexpr int64_t kOpen = -1;

std::string_view FlagOf(Gears::Kind kind) {
  if (kind == Gears::Kind::kBatchSize) return "--dynamic_batch_size";
  return kind == Gears::Kind::kImageSize ? "--dynamic_image_size" : "--dynamic_dims";
}

Status CheckOpenDimensions(const InputShape& input, Gears::Kind kind) {
  const int64_t open = std::ranges::count(input.shape, kOpen);
  std::string_view remedy;
  if (open == 0) return Ok();
  if (kind == Gears::Kind::kBatchSize && (open != 1 || input.shape[0] != kOpen)) {
    remedy = "--dynamic_batch_size fills only the first dimension; try --dynamic_dims";
  } else if (kind == Gears::Kind::kImageSize && open != 2) {
    remedy = "--dynamic_image_size fills two, the height and the width; try --dynamic_dims";
  } else {
    return Ok();
  }
  return Error(Code::kInvalidArgument, "input '{}': the shape {} has a dimension of -1; {}", input.name,
               ToString(input.shape), remedy);
}

Status CheckValues(const Gears& gears, size_t open) {
  if (open == 0) {
    return Error(Code::kInvalidArgument,
                 "no dimension is -1; mark those that vary, as in --input_shape=\"x:-1,3\"");
  }
  if (gears.values.size() < 2 || gears.values.size() > kMaxGears) {
    return Error(Code::kInvalidArgument, "it takes 2 to {} gears, not {}", kMaxGears, gears.values.size());
  }
  size_t wanted = open;
  if (gears.kind != Gears::Kind::kDims) wanted = gears.kind == Gears::Kind::kBatchSize ? 1 : 2;
  for (const Ints& gear : gears.values) {
    std::string fault;
    if (gear.size() != wanted) fault = fmt::format("must have {} value{}", wanted, wanted == 1 ? "" : "s");
    if (std::ranges::any_of(gear, [](int64_t size) { return size < 1; })) fault = "must have positive sizes";
    if (std::ranges::count(gears.values, gear) > 1) fault = "is listed twice";
    if (!fault.empty()) return Error(Code::kInvalidArgument, "the gear {} {}", ToString(gear), fault);
  }
  return Ok();
}

}  // namespace

Result<std::vector<std::vector<InputShape>>> ShapesOfGears(const std::vector<InputShape>& shapes,
                                                           const Gears& gears) {
  size_t open = 0;
  for (const InputShape& input : shapes) {
    OMLITE_TRY(CheckOpenDimensions(input, gears.kind));
    open += std::ranges::count(input.shape, kOpen);
  }
  if (gears.kind == Gears::Kind::kNone) {
    if (!gears.values.empty()) return Error(Code::kInvalidArgument, "the gears have values but no kind");
    return std::vector<std::vector<InputShape>>{shapes};
  }
  OMLITE_TRY(At(FlagOf(gears.kind), CheckValues(gears, open)));

  std::vector<std::vector<InputShape>> all;
  for (const Ints& gear : gears.values) {
    size_t next = 0;
    for (InputShape& input : all.emplace_back(shapes)) {
      for (int64_t& size : input.shape) {
        if (size == kOpen) size = gear[next++ % gear.size()];
      }
    }
  }
  return all;
}

Status CheckGearIsFixed(const Gears& gears, std::span<const OpenDimension> dimensions) {
  if (gears.kind == Gears::Kind::kNone) return Ok();
  std::string flags;
  for (const OpenDimension& dimension : dimensions) {
    if (dimension.range.low != dimension.range.high)
      flags += fmt::format(" --dim={}=N", ShellWord(dimension.range.name));
  }
  if (flags.empty()) return Ok();
  return Error(Code::kInvalidArgument,
               "each gear has fixed shapes, but some dimensions are still open; give each a size with{0}, or "
               "drop {1} and give ranges alone",
               flags, FlagOf(gears.kind));
}

std::vector<om::Property> GearProperties(const CompileOptions& options, const om::Plan& plan) {
  const Gears::Kind kind = options.gears.kind;
  if (kind == Gears::Kind::kNone) return {};
  std::string values;
  for (const Ints& gear : options.gears.values)
    for (const int64_t value : gear) values += fmt::format("{} ", value);
  std::string inputs;
  for (const InputShape& input : options.onnx.input_shapes) {
    const auto port = std::ranges::find(plan.inputs, input.name, &om::Port::name);
    if (port != plan.inputs.end()) inputs += fmt::format("{} ", port - plan.inputs.begin());
  }
  const char* name = kind == Gears::Kind::kBatchSize   ? "batch"
                     : kind == Gears::Kind::kImageSize ? "image"
                                                       : "dims";
  return {{std::string(om::kGearKindKey), name},
          {std::string(om::kGearValuesKey), values},
          {std::string(om::kGearInputsKey), inputs}};
}

}  // namespace omlite::compiler
