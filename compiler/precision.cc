#include "omlite/compiler/precision.h"

#include <algorithm>
#include <map>

#include "omlite/backend/profiles/profile.h"
#include "omlite/base/error.h"
#include "omlite/compiler/calibration.h"
#include "omlite/compiler/plan.h"
#include "omlite/graph/control_flow.h"
#include "omlite/graph/precision/retype.h"
#include "omlite/importers/operator_table.h"
#include "omlite/ops/builder/core.h"

namespace omlite::compiler {
namespace {

using precision::NodeNames;
using precision::Reason;

constexpr std::string_view kTypePrefix = "OpType::";

constexpr std::pair<Reason, const char*> kReasonTexts[] = {
    {Reason::kListed, "--keep_dtype, through the next product"},
    {Reason::kInputs, "inputs, through their first product"},
    {Reason::kIntegers, "integers and selections"},
    {Reason::kPositions, "positions, angles and what becomes an integer"},
    {Reason::kSmallValues, "what reaches a logarithm, root or divisor"},
    {Reason::kLeadUp, "linear steps that lead up to those"},
    {Reason::kConstants, "very large or small constants, and quantized arithmetic"},
    {Reason::kNorms, "norms' statistics"},
    {Reason::kInsideOperator, "steps inside one operator"},
    {Reason::kOther, "other work that is not just between two narrow products"}};

/// The operator of a node that has no name of its own, and which the importer calls "Type#N".
std::optional<std::string> TypeOfUnnamed(const std::string& name) {
  const size_t mark = name.rfind('#');
  if (mark == std::string::npos || mark + 1 == name.size() ||
      name.find_first_not_of("0123456789", mark + 1) != std::string::npos)
    return std::nullopt;
  const size_t start = name.rfind('/', mark) + 1;
  std::string type = name.substr(start, mark - start);
  return importer::FindRow(type) != nullptr ? std::optional(std::move(type)) : std::nullopt;
}

/// Whether a line of a --keep_dtype file that holds `name` means that node.
bool FitsOnLine(const std::string& name) {
  const auto is_control = [](unsigned char c) { return c < ' '; };
  return !name.empty() && name.front() != ' ' && name.back() != ' ' && name.front() != '#' &&
         !name.starts_with(kTypePrefix) && std::ranges::none_of(name, is_control);
}

Result<std::vector<DataType>> InputTypes(const Graph& graph, const std::vector<std::string>& fp16_inputs) {
  std::vector<DataType> types;
  for (const Value input : graph.inputs()) types.push_back(graph.type(input).dtype);
  for (const std::string& name : fp16_inputs) {
    const auto found =
        std::ranges::find_if(graph.inputs(), [&](Value input) { return graph.info(input).name == name; });
    if (found == graph.inputs().end())
      return Error(Code::kInvalidArgument,
                   "--input_fp16_nodes: the model has no input '{}'; `omlite inspect` lists them", name);
    DataType& type = types[found - graph.inputs().begin()];
    if (!IsFloat(type))
      return Error(Code::kInvalidArgument, "--input_fp16_nodes: the input '{}' is {}, not a float", name,
                   Name(type));
    type = DataType::kF16;
  }
  return types;
}

Result<std::vector<DataType>> OutputTypes(const Graph& graph, const CompileOptions& options) {
  const std::vector<GraphOutput>& outputs = graph.outputs();
  const std::vector<std::string>& cuts = options.onnx.out_nodes;
  std::vector<DataType> types;
  types.reserve(outputs.size());
  for (const GraphOutput& output : outputs) types.push_back(graph.type(output.value).dtype);
  for (const auto& [name, dtype] : options.precision.output_types) {
    bool found = name.empty();
    for (size_t i = 0; i < outputs.size(); ++i) {
      const bool named = name == outputs[i].name || name == outputs[i].name + ":0" ||
                         (cuts.size() == outputs.size() && name == cuts[i]);
      if (name.empty() ? IsFloat(graph.type(outputs[i].value).dtype) : named) types[i] = dtype;
      found |= named;
    }
    if (!found)
      return Error(Code::kInvalidArgument, "--output_type: '{}' is neither an output nor in --out_nodes",
                   name);
  }
  return types;
}

void CollectOrigins(const Graph& graph, NodeNames& names) {
  for (const Node& node : graph.nodes()) {
    names.insert(node.origins.begin(), node.origins.end());
    for (const Graph* body : ops::BodiesOf(node.op)) CollectOrigins(*body, names);
  }
}

Result<NodeNames> KeptNodes(const Graph& graph, std::span<const NodeVerdict> nodes,
                            const std::vector<std::string>& entries) {
  NodeNames kept;
  if (entries.empty()) return kept;
  NodeNames known;
  CollectOrigins(graph, known);
  for (const NodeVerdict& node : nodes) known.insert(node.name);
  for (const std::string& entry : entries) {
    if (entry.starts_with(kTypePrefix)) {
      const std::string type = entry.substr(kTypePrefix.size());
      // One file may serve several models, so only a type that none could have is a mistake.
      bool exists = importer::FindRow(type) != nullptr;
      for (const NodeVerdict& node : nodes) {
        if (node.type == type) kept.insert(node.name);
        exists = exists || node.type == type;
      }
      // The nodes of bodies have no verdicts.
      for (const std::string& name : known) {
        if (TypeOfUnnamed(name) == type) kept.insert(name);
      }
      if (!exists) {
        return Error(Code::kInvalidArgument,
                     "--keep_dtype: '{}' is not an ONNX operator; `omlite inspect` lists the model's", type);
      }
    } else if (known.contains(entry)) {
      kept.insert(entry);
    } else {
      return Error(
          Code::kInvalidArgument,
          "--keep_dtype: the model has no node '{}'; write a node's name, or OpType:: and an operator",
          entry);
    }
  }
  return kept;
}

Result<PrecisionMode> ModeOn(const Profile& profile, const PrecisionOptions& options) {
  if (options.half != DataType::kF16 && options.half != DataType::kBf16)
    return Error(Code::kInvalidArgument, "a reduced precision is f16 or bf16, not {}", Name(options.half));
  const bool widens = ops::CoreOf(profile).traits().widens_halves;
  if (options.mode == PrecisionMode::kDefault)
    return !widens && profile.cube_has(options.half) ? PrecisionMode::kDefault : PrecisionMode::kOrigin;
  if (options.mode != PrecisionMode::kOrigin && !widens && !profile.cube_has(options.half)) {
    return Error(Code::kUnsupported, "the Cube of {} does not multiply {}; choose another precision mode",
                 profile.name.data(), Name(options.half));
  }
  return options.mode;
}

Result<Graph> Quantized(const Graph& graph, const NodeNames& kept, const CompileOptions& options) {
  const PrecisionOptions& wanted = options.precision;
  if (wanted.quantization != Quantization::kInt8) {
    const DataType dtype = wanted.quantization == Quantization::kWeights8 ? DataType::kI8 : DataType::kI4;
    return precision::QuantizeMatMulWeights(graph, dtype, kept);
  }
  if (wanted.calibration == nullptr || wanted.calibration->size() == 0)
    return Error(Code::kInvalidArgument, "--quantize=int8 needs typical inputs; give --calibration=DIR");
  if (!(wanted.percentile > 50 && wanted.percentile <= 100))
    return Error(Code::kInvalidArgument, "the percentile is {}; it must be above 50 and at most 100",
                 wanted.percentile);
  const Values values = precision::ValuesToCalibrate(graph, kept);
  if (values.empty()) {
    return Error(
        Code::kUnsupported,
        "--quantize=int8: no convolution or matrix product with constant f32 weights is left to quantize");
  }
  OMLITE_ASSIGN(const precision::ValueRanges ranges, Calibrate(graph, values, options));
  return precision::QuantizeProducts(graph, ranges, kept);
}

}  // namespace

Result<Graph> RetypePorts(Graph graph, const CompileOptions& options) {
  if (options.precision.fp16_inputs.empty() && options.precision.output_types.empty()) return graph;
  OMLITE_ASSIGN(const auto inputs, InputTypes(graph, options.precision.fp16_inputs));
  OMLITE_ASSIGN(const auto outputs, OutputTypes(graph, options));
  return precision::WithPortTypes(graph, inputs, outputs);
}

Result<Graph> OptimizeAtPrecision(Graph graph, std::span<const NodeVerdict> nodes,
                                  const CompileOptions& options, passes::OptimizeOptions optimizing,
                                  std::optional<precision::NarrowingReport>& by_default) {
  const PrecisionOptions& wanted = options.precision;
  OMLITE_ASSIGN(const PrecisionMode mode, ModeOn(optimizing.profile, wanted));
  OMLITE_ASSIGN(const NodeNames kept, KeptNodes(graph, nodes, wanted.keep_dtype));
  if (mode == PrecisionMode::kOrigin && wanted.quantization == Quantization::kNone)
    return passes::Optimize(std::move(graph), optimizing);

  optimizing.phase = passes::Phase::kSimplify;
  OMLITE_ASSIGN(graph, passes::Optimize(std::move(graph), optimizing));
  if (wanted.quantization != Quantization::kNone) {
    OMLITE_ASSIGN(graph, Quantized(graph, kept, options));
    OMLITE_ASSIGN(graph, passes::Optimize(std::move(graph), optimizing));
  }
  if (mode != PrecisionMode::kOrigin) {
    precision::NarrowingReport report;
    OMLITE_ASSIGN(graph, precision::Narrow(graph, {optimizing.profile, mode, wanted.half, kept}, report));
    if (mode == PrecisionMode::kDefault) by_default = std::move(report);
  }
  optimizing.phase = passes::Phase::kFuse;
  return passes::Optimize(std::move(graph), optimizing);
}

void TrapOverflows(const precision::NarrowingReport& report, std::vector<om::Task>& tasks) {
  ForEachLeafTask(tasks, [&](om::Task& task) {
    if (auto* core = std::get_if<om::CoreTask>(&task.work))
      core->traps_overflow = report.MayOverflow(task.nodes);
  });
}

CompileSummary::Narrowing DescribeNarrowing(const precision::NarrowingReport& report,
                                            std::span<const NodeVerdict> nodes) {
  CompileSummary::Narrowing summary{
      .applied = true, .products = report.products, .half_products = report.half_products};
  for (const auto& [reason, text] : kReasonTexts) {
    CompileSummary::Narrowing::Kept kept{text, {}};
    for (const auto& [name, why] : report.kept) {
      if (why == reason) kept.nodes.push_back(name);
    }
    if (!kept.nodes.empty()) summary.kept.push_back(std::move(kept));
  }

  std::map<std::string_view, std::string_view> types;
  for (const NodeVerdict& node : nodes) types.emplace(node.name, node.type);
  NodeNames by_type;
  for (const auto& [name, why] : report.kept) {
    const std::optional<std::string> unnamed = TypeOfUnnamed(name);
    if (!unnamed && FitsOnLine(name)) {
      summary.keep_dtype.push_back(name);
    } else if (unnamed || types.contains(name)) {
      by_type.insert(fmt::format("{}{}", kTypePrefix, unnamed ? *unnamed : types.at(name)));
    }
  }
  summary.keep_dtype.insert(summary.keep_dtype.end(), by_type.begin(), by_type.end());
  return summary;
}

}  // namespace omlite::compiler
