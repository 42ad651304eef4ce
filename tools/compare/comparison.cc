#include "omlite/tools/compare/comparison.h"

#include <cmath>
#include <map>
#include <set>

#include "omlite/base/error.h"
#include "omlite/base/text.h"
#include "omlite/graph/dataflow.h"
#include "omlite/graph/elements.h"
#include "omlite/graph/evaluate.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/tools/files/tensor_file.h"
#include "omlite/tools/run/states.h"

namespace omlite::tools {
namespace {

constexpr double kLargestHalf = 65504;

Status NotTheSource(std::string_view kind, std::string_view name) {
  return Error(Code::kInvalidArgument,
               "the two files disagree on {} {}; give the ONNX file that the .om was converted from", kind,
               Quote(name));
}

std::optional<size_t> PositionOf(std::span<const TensorInfo> infos, std::string_view name) {
  const auto found = std::ranges::find(infos, name, &TensorInfo::name);
  return found == infos.end() ? std::nullopt : std::optional<size_t>(found - infos.begin());
}

/// The session's input of this name, or that one of its `states`.
Result<Tensor> CopyFed(Session& session, const ops::Tensors& states, const std::string& name) {
  if (const std::optional<size_t> state = PositionOf(session.states(), name)) return states[*state];
  const std::optional<size_t> input = PositionOf(session.inputs(), name);
  if (!input) return NotTheSource("input", name);
  const TensorInfo& info = session.inputs()[*input];
  OMLITE_ASSIGN(const auto bytes, session.InputBytes(*input));
  return CopyToTensor({info.dtype, {info.shape.begin(), info.shape.end()}}, bytes);
}

/// Whether `type` can be `actual`. Whether its open sizes agree with one another is left to the run.
bool Admits(const ValueType& type, const Shape& actual) {
  return std::ranges::equal(type.shape, actual, [](const Dim& size, int64_t number) {
    return number >= size.low() && number <= size.high();
  });
}

/// The largest finite magnitude in an f32 tensor, masks apart.
double PeakOf(const Tensor& tensor) {
  if (tensor.dtype() != DataType::kF32) return 0;
  float peak = 0;
  for (const float x : tensor.values<float>()) {
    if (std::isfinite(x) && x > kMaskValue) peak = std::max(peak, std::abs(x));
  }
  return peak;
}

/// As --output_type converts: such an output is meant to lose its fractions.
Tensor AsIntegers(const Tensor& tensor, DataType dtype) {
  const ops::Op quantize = ops::Elementwise{ops::Function::kQuantize};
  const Result<ops::Tensors> rounded = quantize.Evaluate({tensor, Tensor::Scalar(1.0F), Tensor({dtype, {}})});
  return rounded ? rounded->front() : CastTo(tensor, dtype);
}

/// Fills a Comparison while the reference runs, so that none of the reference's tensors has to be kept.
class RowFiller final : public ValueObserver {
 public:
  RowFiller(const Graph& graph, const std::vector<Recorder::Record>& records)
      : graph_(graph), records_(records), peaks_(graph.value_count()) {}

  /// Gives each record a row. Fails if the graph has no such tensor.
  Status AddRecords() {
    std::map<std::string_view, const ValueType*> types;
    for (const Node& node : graph_.nodes())
      for (const Value value : node.outputs) types[graph_.info(value).name] = &graph_.type(value);
    for (const Recorder::Record& record : records_) {
      const TensorInfo& info = record.info->tensor;
      const auto found = types.find(info.name);
      if (found == types.end()) return NotTheSource("tensor", info.name);
      const ValueType& type = *found->second;
      // Format 1 holds a tensor that data sizes at its bound, and does not say how much of it counts.
      if (!type.is_fixed() && record.info->entries.empty()) continue;
      if (type.dtype != info.dtype || !Admits(type, record.stored.shape()))
        return NotTheSource("tensor", info.name);
      positions_.emplace(info.name, result_.rows.size());
      recorded_.push_back(&record);
      result_.rows.push_back({.name = std::string(info.name),
                              .type = {info.dtype, record.stored.shape()},
                              .stored_dtype = record.stored.dtype(),
                              .task = record.info->task,
                              .nodes = {record.task->nodes.begin(), record.task->nodes.end()}});
    }
    return Ok();
  }

  void OnValue(Value value, const Tensor& tensor) override {
    peaks_[IndexOf(value)] = PeakOf(tensor);
    const auto found = positions_.find(graph_.info(value).name);
    if (found == positions_.end() || found->second >= recorded_.size()) return;
    result_.rows[found->second].difference =
        MeasureDifference(recorded_[found->second]->Restored(), tensor, true);
  }

  /// An output is judged by what the caller gets, in the place of the task that made it.
  Result<Tensor> AddOutput(std::string_view name, const Tensor& got, const ops::Tensors& references) {
    const auto output = std::ranges::find(graph_.outputs(), name, &GraphOutput::name);
    if (output == graph_.outputs().end()) return NotTheSource("output", name);
    Tensor reference = references[output - graph_.outputs().begin()];
    const auto [position, added] = positions_.emplace(name, result_.rows.size());
    if (added) {
      result_.rows.push_back({std::string(name), reference.type(), got.dtype()});
      if (const auto producer = graph_.info(output->value).producer)
        result_.rows.back().nodes = graph_.node(*producer).origins;
    }
    Comparison::Row& row = result_.rows[position->second];
    row.is_output = true;
    if (!IsFloat(got.dtype())) reference = AsIntegers(reference, got.dtype());
    row.difference = MeasureDifference(got, reference);
    return reference;
  }

  Comparison Finish(ops::Tensors reference_outputs) && {
    result_.reference_outputs = std::move(reference_outputs);
    for (const Node& node : graph_.nodes()) {
      double peak = 0;
      for (const Value value : node.outputs) peak = std::max(peak, peaks_[IndexOf(value)]);
      for (const Value value : node.inputs) {
        const std::optional<Tensor>& constant = graph_.info(value).constant;
        peak = std::max(peak, constant ? PeakOf(*constant) : peaks_[IndexOf(value)]);
      }
      if (peak <= kLargestHalf) continue;
      result_.largest_beyond_half = std::max(result_.largest_beyond_half, peak);
      result_.nodes_beyond_half.insert(result_.nodes_beyond_half.end(), node.origins.begin(),
                                       node.origins.end());
    }
    return std::move(result_);
  }

 private:
  const Graph& graph_;
  const std::vector<Recorder::Record>& records_;
  std::vector<const Recorder::Record*> recorded_;  ///< For each of the first rows.
  std::vector<double> peaks_;
  std::map<std::string, size_t> positions_;
  Comparison result_;
};

}  // namespace

Result<Comparison> RunSideBySide(const compiler::SourceGraph& source, Session& session, Recorder& recorder) {
  const Graph& graph = source.graph;
  OMLITE_ASSIGN(ops::Tensors states, CopyStates(session));
  ops::Tensors inputs;
  for (const Value input : graph.inputs()) {
    const ValueInfo& info = graph.info(input);
    OMLITE_ASSIGN(const Tensor fed, CopyFed(session, states, info.name));
    if (!Admits(info.type, fed.shape())) return NotTheSource("input", info.name);
    inputs.push_back(CastTo(fed, info.type.dtype));
  }
  OMLITE_TRY(recorder.Run(session));

  RowFiller filler(graph, recorder.records());
  OMLITE_TRY(filler.AddRecords());
  for (size_t i = 0; i < inputs.size(); ++i) filler.OnValue(graph.inputs()[i], inputs[i]);
  const Result<ops::Tensors> references = Evaluate(graph, inputs, &filler, recorder.seed());
  OMLITE_TRY(At("the reference", references.status()));

  ops::Tensors outputs;
  for (size_t i = 0; i < session.outputs().size(); ++i) {
    OMLITE_ASSIGN(const Tensor got, CopyOutput(session, i));
    OMLITE_ASSIGN(outputs.emplace_back(), filler.AddOutput(session.outputs()[i].name, got, *references));
  }
  OMLITE_ASSIGN(states, CopyStates(session));
  for (const StatePair& pair : source.states) {
    OMLITE_ASSIGN(const Tensor got, CopyFed(session, states, pair.input));
    OMLITE_TRY(filler.AddOutput(pair.output, got, *references).status());
  }
  return std::move(filler).Finish(std::move(outputs));
}

std::vector<std::string> NodesToKeep(const Comparison& comparison, const Comparison::Row& row) {
  std::vector<std::string> nodes;
  std::set<std::string_view> listed;
  for (const auto* list : {&row.nodes, &comparison.nodes_beyond_half}) {
    for (const std::string& node : *list)
      if (listed.insert(node).second) nodes.push_back(node);
  }
  return nodes;
}

}  // namespace omlite::tools
