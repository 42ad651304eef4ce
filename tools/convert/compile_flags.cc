#include "omlite/tools/convert/compile_flags.h"

#include <algorithm>

#include "omlite/base/error.h"
#include "omlite/compiler/plugin.h"
#include "omlite/graph/passes/pipeline.h"
#include "omlite/importers/aipp.h"
#include "omlite/tools/cli/values.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::tools {
namespace {

std::vector<std::string> SplitAll(const std::vector<std::string>& lists, char separator) {
  std::vector<std::string> items;
  for (const std::string& list : lists)
    for (std::string& item : Split(list, separator)) items.push_back(std::move(item));
  return items;
}

Result<InputValue> LoadInputValue(const std::string& assignment) {
  const size_t equals = assignment.find('=');
  std::string name = assignment.substr(0, equals);
  std::string value = assignment.substr(equals + 1);
  if (IsRawFile(value))
    return Error(Code::kInvalidArgument, "--input_value: '{}' has no type or shape; use a .npy or .pb file",
                 value);
  if (ExtensionOf(value) != "npy" && ExtensionOf(value) != "pb")
    return InputValue{std::move(name), std::move(value)};
  OMLITE_ASSIGN(Tensor tensor, ReadTensorFile(value));
  return InputValue{std::move(name), std::move(tensor)};
}

/// Splits "OUT:IN". Where names hold colons, the model says which one parts them; failing that the last does,
/// and the compiler says what it cannot find.
Result<StatePair> SplitStatePair(const std::string& pair, const std::string& model_path) {
  size_t colon = pair.rfind(':');
  if (pair.find(':') != colon) {
    OMLITE_ASSIGN(const OnnxModel model, OnnxModel::Open(model_path));
    for (const OnnxDescription::Port& input : model.Describe().inputs)
      if (pair.ends_with(':' + input.name)) colon = std::min(colon, pair.size() - input.name.size() - 1);
  }
  return StatePair{std::string(Trim(pair.substr(0, colon))), std::string(Trim(pair.substr(colon + 1)))};
}

}  // namespace

Result<std::vector<CustomOperator>> LoadPlugins(const std::vector<std::string>& paths) {
  std::vector<CustomOperator> operators;
  for (const std::string& path : paths) {
    OMLITE_ASSIGN(const auto more, LoadPlugin(path));
    operators.insert(operators.end(), more.begin(), more.end());
  }
  return operators;
}

std::vector<Option> CompileFlags::Options() {
  std::vector<Option> options = {
      {"--soc_version", &options_.soc_version, "NAME", "A profile, a chip or a .toml file (default: host)"},
      {"--dim", &dimensions_, "NAME=LOW~HIGH", "The range of an open dimension, or with NAME=N its one size"},
      {"--input_shape", &input_shape_, "SHAPES",
       "Sizes and ranges by position: \"a:1,3,32~960,-1;b:\"; -1 stays open, or is for gears"},
      {"--input_shape_range", &input_shape_range_, "SHAPES",
       "The same, as older atc spells it: \"a:[1,3,32~960,-1]\""},
      {"--input_value", &input_values_, "NAME=VALUE",
       "Makes an input a constant: numbers, or a .npy or .pb file"},
      {"--out_nodes", &out_nodes_, "NAMES", "Cuts the graph at these tensors or nodes: \"a;node:0\""},
      {"--dynamic_batch_size", &batch_sizes_, "SIZES", "Gears by batch size: \"1,2,4\""},
      {"--dynamic_image_size", &image_sizes_, "SIZES", "Gears by height and width: \"416,416;832,832\""},
      {"--dynamic_dims", &dims_, "SIZES", "Gears with a value for each -1: \"1,32;4,64\""},
      {"--insert_op_conf", &aipp_path_, "FILE", "Builds image preprocessing (AIPP) into the model"},
      {"--state", &states_, "OUT:IN",
       "Carries an output to an input between runs; 'present.*:past.*' pairs many"},
      {"--last_position", &last_position_, "OUTPUTS", "Computes these only for the last token: logits"},
      {.name = "--default_bound",
       .target = &default_bound_,
       .value_name = "N",
       .help = "The greatest open dimension or size from data that nothing else bounds (default: 1024, "
               "adjusted to the model)",
       .least = 1,
       .most = kMaxBytes},
      {"--op_plugin", &plugins_, "LIBRARY", "Adds the ONNX operators of a plug-in"},
      {"--no_fallback", &options_.no_fallback, "", "Fail rather than run a node on the AI CPU"},
      {"--disable_pass", &disabled_passes_, "NAMES",
       "Switches passes off: names with commas between them, or all"},
  };
  for (Option& option : precision_.Options()) options.push_back(std::move(option));
  return options;
}

Status CompileFlags::Prepare() {
  options_.onnx.out_nodes = Split(out_nodes_, ';');
  options_.onnx.last_position = SplitAll(last_position_, ';');
  for (const std::string& assignment : input_values_) {
    if (assignment.find('=') == std::string::npos)
      return Error(Code::kInvalidArgument, "--input_value: '{}' has no '='; write it like rate=16000",
                   assignment);
  }
  states_ = SplitAll(states_, ';');
  for (const std::string& pair : states_) {
    if (pair.find(':') == std::string::npos)
      return Error(Code::kInvalidArgument, "--state: '{}' has no colon; write it as OUTPUT:INPUT", pair);
  }
  OMLITE_TRY(precision_.Prepare());
  OMLITE_TRY(ParseGears());
  OMLITE_TRY(ParseSizes());
  options_.disabled_passes = SplitAll(disabled_passes_, ',');
  return At("--disable_pass", passes::CheckPassNames(options_.disabled_passes));
}

Status CompileFlags::ParseSizes() {
  ImportOptions& onnx = options_.onnx;
  if (default_bound_ > 0) onnx.default_bound = default_bound_;
  OMLITE_ASSIGN(onnx.dims, ParseDimensions(dimensions_));
  OMLITE_ASSIGN(RangedShapes given, ParseRangedShapes("--input_shape", input_shape_));
  OMLITE_ASSIGN(const RangedShapes older, ParseRangedShapes("--input_shape_range", input_shape_range_));
  // Scripts for atc give both, with -1 in --input_shape where the other has a range.
  for (const InputShape& input : older.shapes) {
    std::erase_if(given.shapes, [&](const InputShape& other) { return other.name == input.name; });
    given.shapes.push_back(input);
  }
  given.ranges.insert(given.ranges.end(), older.ranges.begin(), older.ranges.end());
  if (!given.ranges.empty() && options_.gears.kind != Gears::Kind::kNone)
    return Error(Code::kInvalidArgument,
                 "a model has either ranges or gears; drop the gear flag, or write -1 for the gears to fill");
  onnx.input_shapes = std::move(given.shapes);
  // --dim wins, so that a flag that an error suggests can be added to the same command.
  for (DimensionRange& range : given.ranges) {
    if (std::ranges::count(onnx.dims, range.name, &DimensionRange::name) == 0)
      onnx.dims.push_back(std::move(range));
  }
  return Ok();
}

Status CompileFlags::ParseGears() {
  struct GearFlag {
    const char* name;
    const std::string& text;
    char separator;
    Gears::Kind kind;
  };
  for (const auto& [name, text, separator, kind] :
       {GearFlag{"--dynamic_batch_size", batch_sizes_, ',', Gears::Kind::kBatchSize},
        GearFlag{"--dynamic_image_size", image_sizes_, ';', Gears::Kind::kImageSize},
        GearFlag{"--dynamic_dims", dims_, ';', Gears::Kind::kDims}}) {
    if (text.empty()) continue;
    if (options_.gears.kind != Gears::Kind::kNone)
      return Error(Code::kInvalidArgument, "{} cannot be combined with another gear flag", name);
    options_.gears.kind = kind;
    for (const std::string& gear : Split(text, separator)) {
      OMLITE_ASSIGN(Ints values, ParseIntegers(name, gear));
      options_.gears.values.push_back(std::move(values));
    }
  }
  return Ok();
}

Result<CompileOptions> CompileFlags::Load(const std::string& model_path) const {
  CompileOptions options = options_;
  OMLITE_ASSIGN(options.precision, precision_.Load());
  OMLITE_ASSIGN(options.onnx.custom_operators, LoadPlugins(plugins_));
  if (!aipp_path_.empty()) {
    OMLITE_ASSIGN(options.aipp, ReadTextFile(aipp_path_));
    OMLITE_TRY(At(aipp_path_, ParseAipp(options.aipp).status()));
  }
  for (const std::string& assignment : input_values_) {
    OMLITE_ASSIGN(InputValue value, LoadInputValue(assignment));
    options.onnx.input_values.push_back(std::move(value));
  }
  for (const std::string& text : states_) {
    OMLITE_ASSIGN(StatePair pair, SplitStatePair(text, model_path));
    options.states.push_back(std::move(pair));
  }
  return options;
}

}  // namespace omlite::tools
