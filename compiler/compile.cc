#include "omlite/compiler/compile.h"

#include "omlite/compiler/conversion.h"
#include "omlite/compiler/default_bound.h"
#include "omlite/compiler/gears.h"
#include "omlite/compiler/source_record.h"
#include "omlite/graph/passes/pipeline.h"
#include "omlite/importers/state_pairs.h"
#include "omlite/models/properties.h"

namespace omlite {
namespace {

using compiler::Conversion;
using compiler::WithoutExceptions;

void Report(const CompileOptions& options, std::string_view stage, int64_t done) {
  if (options.progress != nullptr) options.progress->Report(stage, done, 1);
}

/// Outputs that become states are not counted, as in the file.
void AddProducers(Conversion& conversion, const OnnxModel& model, const Graph& graph,
                  const CompileOptions& options) {
  const auto producers = model.ProducersOf(graph.outputs());
  const std::vector<StatePair> states = ExpandStates(options.states, PortNamesOf(graph));
  size_t position = 0;
  for (const GraphOutput& output : graph.outputs()) {
    if (std::ranges::count(states, output.name, &StatePair::output) > 0) continue;
    conversion.AddProperty({om::ProducerKey(position++), producers.at(output.name)});
  }
}

Status AddGear(Conversion& conversion, std::optional<OnnxModel>& model, bool last, const ImportOptions& gear,
               const CompileOptions& options) {
  Report(options, "importing", 0);
  std::vector<NodeVerdict> nodes;
  std::vector<OpenDimension> dimensions;
  ImportRemarks remarks;
  OMLITE_ASSIGN(Graph graph, model->Import(gear, &nodes, nullptr, &dimensions, &remarks));
  Report(options, "importing", 1);
  OMLITE_TRY(compiler::CheckGearIsFixed(options.gears, dimensions));
  if (last) {
    AddProducers(conversion, *model, graph, options);
    for (auto& [key, value] : remarks.metadata)
      conversion.AddProperty({om::MetadataKey(key), std::move(value)});
    conversion.SetNotes(std::move(remarks.notes));
    conversion.SetDimensions(std::move(dimensions));
    model.reset();  // Or it would keep every weight beside its packed form.
  }
  OMLITE_TRY(conversion.Add(std::move(graph), nodes));
  return conversion.CheckFallbacks();
}

template <typename Read>
Result<CompiledModel> CompileOnce(Read read, const CompileOptions& options) {
  OMLITE_ASSIGN(Conversion conversion, Conversion::Start(options));
  OMLITE_ASSIGN(const auto gears, compiler::ShapesOfGears(options.onnx.input_shapes, options.gears));
  OMLITE_ASSIGN(auto record, compiler::RecordSource(options, gears));
  for (om::Property& property : record) conversion.AddProperty(std::move(property));
  Report(options, "reading", 0);
  OMLITE_ASSIGN(std::optional<OnnxModel> model, read());
  Report(options, "reading", 1);

  ImportOptions gear = options.onnx;
  gear.states = options.states;
  for (size_t i = 0; i < gears.size(); ++i) {
    gear.input_shapes = gears[i];
    const Status status = AddGear(conversion, model, i + 1 == gears.size(), gear, options);
    if (!status) return gears.size() == 1 ? status : At("gear " + ToString(options.gears.values[i]), status);
  }
  for (om::Property& property : compiler::GearProperties(options, conversion.image().plans[0]))
    conversion.AddProperty(std::move(property));
  return std::move(conversion).Finish();
}

template <typename Read>
Result<CompiledModel> CompileOnnx(Read read, const CompileOptions& options) {
  return compiler::WithFittingBound(options,
                                    [&](const CompileOptions& tried) { return CompileOnce(read, tried); });
}

std::vector<OpenDimension> DimensionsOf(const Graph& graph) {
  std::vector<OpenDimension> dimensions;
  for (const Value input : graph.inputs()) {
    const ValueInfo& info = graph.info(input);
    for (size_t axis = 0; axis < info.type.shape.size(); ++axis) {
      const SizeVariable* variable = info.type.shape[axis].variable();
      if (variable == nullptr) continue;
      auto known =
          std::ranges::find(dimensions, variable->name, [](const auto& other) { return other.range.name; });
      if (known == dimensions.end()) {
        known = dimensions.insert(known, {{variable->name, variable->low, variable->high},
                                          variable->low_is_chosen,
                                          variable->high_is_chosen});
      }
      known->axes.push_back({info.name, axis});
    }
  }
  return dimensions;
}

}  // namespace

const CompileSummary& CompiledModel::summary() const { return contents_->summary; }

Status CompiledModel::Save(const std::string& path) const {
  return WithoutExceptions([&]() -> Status { return om::WriteFile(contents_->image, path).status(); });
}

Result<std::vector<std::byte>> CompiledModel::Bytes() const {
  return WithoutExceptions([&] { return om::Serialize(contents_->image); });
}

Result<CompiledModel> Compile(const std::string& onnx_path, const CompileOptions& options) {
  return WithoutExceptions([&] { return CompileOnnx([&] { return OnnxModel::Open(onnx_path); }, options); });
}

Result<CompiledModel> Compile(std::span<const std::byte> onnx_bytes, const CompileOptions& options) {
  return WithoutExceptions(
      [&] { return CompileOnnx([&] { return OnnxModel::FromBytes(onnx_bytes); }, options); });
}

Result<CompiledModel> Compile(const OnnxModel& model, const CompileOptions& options) {
  return WithoutExceptions([&] { return CompileOnnx([&] { return Result<OnnxModel>(model); }, options); });
}

Result<CompiledModel> Compile(Graph graph, const CompileOptions& options) {
  return WithoutExceptions([&]() -> Result<CompiledModel> {
    if (options.gears.kind != Gears::Kind::kNone) {
      return Error(Code::kInvalidArgument, "a graph's types are settled, so gears need an ONNX model");
    }
    OMLITE_ASSIGN(Conversion conversion, Conversion::Start(options));
    conversion.SetDimensions(DimensionsOf(graph));
    OMLITE_TRY(conversion.Add(std::move(graph)));
    OMLITE_TRY(conversion.CheckFallbacks());
    return std::move(conversion).Finish();
  });
}

std::vector<PassDescription> ListPasses() {
  std::vector<PassDescription> list;
  for (const passes::Pass* pass : passes::AllPasses()) list.push_back({pass->name, pass->summary});
  return list;
}

}  // namespace omlite
