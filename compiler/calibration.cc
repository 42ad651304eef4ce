#include "omlite/compiler/calibration.h"

#include <functional>

#include "omlite/base/error.h"
#include "omlite/base/text.h"
#include "omlite/engine/session.h"

namespace omlite::compiler {
namespace {

/// `graph` with `values` as its last outputs.
Result<Model> CompileProbe(Graph graph, const Values& values, const CompileOptions& options) {
  for (const Value value : values)
    graph.AddOutput({fmt::format("calibrated value {}", static_cast<size_t>(value)), value});
  CompileOptions plain;
  plain.states = options.states;
  plain.properties = options.properties;
  OMLITE_ASSIGN(const CompiledModel compiled, Compile(std::move(graph), plain));
  OMLITE_ASSIGN(const std::vector<std::byte> bytes, compiled.Bytes());
  return Model::FromCopy(bytes);
}

Status RunSample(const Model& model, Session& session, const CalibrationData& data, size_t sample) {
  const std::span<const TensorInfo> inputs = model.inputs();
  ops::Tensors tensors(inputs.size());
  std::vector<ShapeRequest> shapes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorInfo& info = inputs[i];
    const TensorType type{info.dtype, {info.shape.begin(), info.shape.end()}};
    const Shape least(info.least_shape.begin(), info.least_shape.end());
    const bool is_open = least != type.shape;
    OMLITE_ASSIGN(tensors[i], is_open ? data.ReadInRange(sample, info.name, least, type)
                                      : data.Read(sample, info.name, type));
    if (is_open) shapes.push_back({i, tensors[i].shape()});
  }
  OMLITE_TRY(session.SetInputShapes(shapes));
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorInfo& info = session.inputs()[i];
    const TensorType type{info.dtype, {info.shape.begin(), info.shape.end()}};
    if (tensors[i].type() != type) {
      return Error(Code::kInvalidArgument, "input {} is {}, not {}", Quote(info.name), ToString(type),
                   ToString(tensors[i].type()));
    }
    OMLITE_ASSIGN(const std::span<std::byte> place, session.InputBytes(i));
    std::ranges::copy(tensors[i].bytes(), place.begin());
  }
  return session.Run();
}

}  // namespace

Result<precision::ValueRanges> Calibrate(const Graph& graph, const Values& values,
                                         const CompileOptions& options) {
  const PrecisionOptions& wanted = options.precision;
  OMLITE_ASSIGN(const Model model, CompileProbe(graph, values, options));
  OMLITE_ASSIGN(Session session, Session::Create(model));
  std::vector<std::string> inputs;
  for (const TensorInfo& input : model.inputs()) inputs.emplace_back(input.name);
  OMLITE_TRY(wanted.calibration->CheckInputs(inputs));
  const size_t first_output = session.outputs().size() - values.size();
  const size_t samples = wanted.calibration->size();
  const auto runs = static_cast<int64_t>(samples) * (wanted.method == CalibrationMethod::kMinMax ? 1 : 2);
  int64_t done = 0;
  const auto observe = [&](const std::function<Status(size_t, std::span<const float>)>& see) -> Status {
    session.ResetState();
    for (size_t sample = 0; sample < samples; ++sample) {
      Status status = RunSample(model, session, *wanted.calibration, sample);
      for (size_t i = 0; status && i < values.size(); ++i)
        status = see(i, *session.Output<float>(first_output + i));
      OMLITE_TRY(At(fmt::format("calibration sample {} of {}", sample + 1, samples), status));
      if (options.progress != nullptr) options.progress->Report("calibrating", ++done, runs);
    }
    return Ok();
  };

  precision::ValueRanges ranges;
  OMLITE_TRY(observe([&](size_t i, std::span<const float> seen) -> Status {
    if (ranges[values[i]].Include(seen)) return Ok();
    return Error(Code::kInvalidArgument,
                 "the tensor {} is infinite or NaN; check the sample, or name its readers in --keep_dtype",
                 Quote(graph.info(values[i]).name));
  }));
  if (wanted.method == CalibrationMethod::kMinMax) return ranges;

  std::vector<precision::Histogram> histograms;
  for (const Value value : values) histograms.emplace_back(ranges[value]);
  OMLITE_TRY(observe([&](size_t i, std::span<const float> seen) {
    histograms[i].Add(seen);
    return Ok();
  }));
  for (size_t i = 0; i < values.size(); ++i) {
    ranges[values[i]] = wanted.method == CalibrationMethod::kEntropy
                            ? histograms[i].LeastDivergent()
                            : histograms[i].Percentile(wanted.percentile);
  }
  return ranges;
}

}  // namespace omlite::compiler
