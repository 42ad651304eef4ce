// AIPP as graph operators: views of the image's bytes feed one fused expression, which is one task.

#include <algorithm>
#include <map>

#include "omlite/graph/canonical.h"
#include "omlite/graph/elements.h"
#include "omlite/importers/aipp.h"
#include "omlite/importers/refusal.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::importer {
namespace {

using PixelFormat = AippConfig::Format;

/// An expression under construction, whose inputs may come in any order with its steps.
class PixelFormula {
 public:
  /// A step's number, or the complement of an input's.
  using Term = int64_t;

  Term Input(Value value) {
    inputs_.push_back(value);
    return ~(std::ssize(inputs_) - 1);
  }

  Term Apply(ops::Function function, std::vector<Term> operands, DataType to = DataType::kUndefined) {
    steps_.push_back({function, {}, to});
    operands_.push_back(std::move(operands));
    return std::ssize(steps_) - 1;
  }

  const Values& inputs() const { return inputs_; }

  ops::Fused Finish() const {
    ops::Expression expression{inputs_.size(), steps_};
    for (size_t i = 0; i < steps_.size(); ++i) {
      for (const Term term : operands_[i])
        expression.steps[i].operands.push_back(term < 0 ? ~term : std::ssize(inputs_) + term);
    }
    return {expression};
  }

 private:
  Values inputs_;
  std::vector<ops::Expression::Step> steps_;
  std::vector<std::vector<Term>> operands_;
};

/// `axis` with its sizes filled in, for a model that takes `size` pixels along it.
AippConfig::Axis FitImageAxis(const AippConfig& config, AippConfig::Axis axis, int64_t size, char letter) {
  const int64_t padding = axis.padding_before + axis.padding_after;
  if (size <= padding)
    Refuse(Code::kInvalidArgument, "padding: {} pixels leave nothing of the model's {}", padding, size);
  const bool cropped = config.crop && axis.crop_size != 0;
  if (axis.source_size == 0) axis.source_size = size - padding;
  if (!cropped) axis.crop_size = config.crop ? size - padding : axis.source_size;
  if (axis.crop_size + padding != size) {
    Refuse(Code::kInvalidArgument,
           "{}_{}: {} pixels{} are not the {} that the model takes; AIPP crops and pads, but does not resize",
           cropped ? "crop_size" : "src_image_size", letter, axis.crop_size,
           padding == 0 ? "" : fmt::format(" and {} of padding", padding), size);
  }
  if (axis.crop_start + axis.crop_size > axis.source_size) {
    Refuse(Code::kInvalidArgument, "load_start_pos_{}: {} pixels from {} pass the source's {}", letter,
           axis.crop_size, axis.crop_start, axis.source_size);
  }
  if (config.format == PixelFormat::kYuv420Sp && axis.source_size % 2 != 0) {
    Refuse(Code::kInvalidArgument,
           "src_image_size_{}: YUV420SP_U8 needs an even size, not {}; crop a larger image", letter,
           axis.source_size);
  }
  return axis;
}

/// Adds one image input and its preprocessing to a graph.
class ImagePreprocessor {
 public:
  /// `wanted` is the model's own input.
  ImagePreprocessor(Graph& graph, AippConfig config, const ValueType& wanted)
      : graph_(graph), config_(std::move(config)), dtype_(wanted.dtype) {
    const auto is_channels = [&](size_t axis) { return wanted.shape[axis] == 1 || wanted.shape[axis] == 3; };
    if (wanted.rank() != 4 || wanted.count() == 0 || !(is_channels(1) || is_channels(3))) {
      Refuse(Code::kInvalidArgument,
             "it is {}, not [N,C,H,W] or [N,H,W,C] with 1 or 3 channels; choose the image with "
             "related_input_rank",
             ToString(wanted));
    }
    channels_first_ = is_channels(1);
    batch_ = wanted.shape[0];
    channels_ = wanted.shape[channels_first_ ? 1 : 3].value();
    const Dim& height = wanted.shape[channels_first_ ? 2 : 1];
    const Dim& width = wanted.shape[channels_first_ ? 3 : 2];
    if (!height.is_fixed() || !width.is_fixed()) {
      Refuse(Code::kUnsupported,
             "it is {}, but AIPP needs a fixed height and width; give them as numbers with --input_shape",
             ToString(wanted));
    }
    config_.fields.insert({{"type", static_cast<int>(dtype_)},
                           {"channels", channels_},
                           {"channels_first", channels_first_},
                           {"height", height.value()},
                           {"width", width.value()}});
    if (config_.dynamic_bytes > 0) {
      if (dtype_ != DataType::kF32 && dtype_ != DataType::kF16)
        Refuse(Code::kUnsupported, "it is {}, but dynamic AIPP gives f32 or f16; use static AIPP",
               Name(dtype_));
      return;
    }
    config_.height = FitImageAxis(config_, config_.height, height.value(), 'h');
    config_.width = FitImageAxis(config_, config_.width, width.value(), 'w');
    config_.fields["input_format"] = static_cast<int>(config_.format) + 1;
    for (const auto& [letter, axis] : {std::pair{"h", config_.height}, {"w", config_.width}}) {
      config_.fields[fmt::format("src_image_size_{}", letter)] = axis.source_size;
      if (config_.crop) config_.fields[fmt::format("crop_size_{}", letter)] = axis.crop_size;
    }
    CheckChannels();
  }

  std::string FieldsText() const {
    std::string text;
    for (const auto& [name, value] : config_.fields) text += fmt::format("{} {} ", name, value);
    return text;
  }

  /// For static AIPP. Returns what takes the place of the model's input.
  Value Build(const std::string& name) {
    const int64_t rows = config_.height.source_size;
    const Dims shape{batch_, subsampled() ? rows / 2 * 3 : rows, config_.width.source_size, pixel_bytes()};
    Value image = Pixels(OrRefuse(graph_.AddInput(name, {DataType::kU8, shape})));
    image = Pad(Pad(image, 2, config_.width), 1, config_.height);
    return channels_first_ ? Add(ops::Transpose{{0, 3, 1, 2}}, {image}) : image;
  }

 private:
  using Term = PixelFormula::Term;
  using enum ops::Function;

  bool subsampled() const { return config_.format == PixelFormat::kYuv420Sp; }
  int64_t pixel_bytes() const {
    if (config_.format == PixelFormat::kXrgb8888) return 4;
    return config_.format == PixelFormat::kRgb888 ? 3 : 1;
  }
  bool AreAll(const AippConfig::Channels& numbers, float value) const {
    return std::count(numbers.begin(), numbers.begin() + channels_, value) == channels_;
  }

  void CheckChannels() const {
    if (config_.format == PixelFormat::kYuv400 && channels_ != 1)
      Refuse(Code::kInvalidArgument, "input_format: YUV400_U8 has 1 channel, but the model takes 3");
    if (pixel_bytes() > 1 && channels_ == 1 && !config_.conversion)
      Refuse(Code::kInvalidArgument,
             "csc_switch: the model takes 1 channel, so RGB must be converted to gray");
    const float padding = config_.padding_value;
    const bool stays_bytes = AreAll(config_.offset, 0) && AreAll(config_.scale, 1) && padding >= 0 &&
                             padding <= UINT8_MAX && padding == static_cast<float>(static_cast<int>(padding));
    if (!IsFloat(dtype_) && !(dtype_ == DataType::kU8 && stays_bytes)) {
      Refuse(Code::kUnsupported,
             "it is {}, but AIPP gives floats, or u8 with no mean_chn, min_chn or var_reci_chn and a "
             "padding_value that is a byte",
             Name(dtype_));
    }
  }

  Value Add(ops::Op op, Values inputs) {
    return OrRefuse(graph_.AddNode(std::move(op), std::move(inputs), {"aipp"}))[0];
  }
  Value Cut(Value value, Dims starts, Dims sizes) {
    return Add(ops::Slice{std::move(starts), std::move(sizes), Ints(4, 1)}, {value});
  }

  /// The cropped, converted and normalized image, channels-last.
  Value Pixels(Value bytes) {
    const int64_t rows = config_.height.crop_size;
    const int64_t columns = config_.width.crop_size;
    const int64_t block = subsampled() && (channels_ == 3 || config_.conversion) ? 2 : 1;
    const Dims computed{batch_, RoundUp(rows, block), RoundUp(columns, block), channels_};
    Term x = 0;
    if (config_.conversion || (channels_ == 3 && (pixel_bytes() != 3 || config_.swap_rb_uv))) {
      x = Mix(subsampled() ? YuvPlanes(bytes, computed) : RgbPlanes(bytes));
    } else {
      // With the constants repeated along a row, whole rows are vectors.
      repeats_ = columns;
      x = Widen(Add(ops::Reshape{{batch_, rows, columns * channels_}}, {Window(bytes, 0, channels_)}));
    }
    if (!AreAll(config_.offset, 0)) x = formula_.Apply(kSub, {x, PerChannel(config_.offset)});
    if (!AreAll(config_.scale, 1)) x = formula_.Apply(kMul, {x, PerChannel(config_.scale)});
    if (dtype_ != DataType::kF32) formula_.Apply(kCast, {x}, dtype_);
    const Value image = Add(ops::Reshape{computed}, {Add(formula_.Finish(), formula_.inputs())});
    return Cut(image, Ints(4, 0), {batch_, rows, columns, channels_});
  }

  Value Window(Value bytes, int64_t channel, int64_t count) {
    return Cut(bytes,
               {0, config_.height.crop_start, config_.width.crop_start, channel + (config_.x_first ? 1 : 0)},
               {batch_, config_.height.crop_size, config_.width.crop_size, count});
  }

  Values RgbPlanes(Value bytes) {
    Values planes{Window(bytes, 0, 1), Window(bytes, 1, 1), Window(bytes, 2, 1)};
    if (config_.swap_rb_uv) std::swap(planes[0], planes[2]);
    return planes;
  }

  /// As [N, H/2, 2, W/2, 2, 1], so that broadcasting gives each 2x2 block its U and V.
  Values YuvPlanes(Value bytes, const Dims& image) {
    const int64_t top = config_.height.crop_start;
    const int64_t left = config_.width.crop_start;
    const int64_t rows = image[1].value() / 2;
    const int64_t columns = image[2].value() / 2;
    const Value luma = Cut(bytes, {0, top, left, 0}, {batch_, image[1], image[2], 1});
    Values planes{Add(ops::Reshape{{batch_, rows, 2, columns, 2, 1}}, {luma})};
    for (const int64_t which : {0, 1}) {
      const ops::Slice chroma{{0, config_.height.source_size + (top / 2), left + which, 0},
                              {batch_, rows, columns, 1},
                              {1, 1, 2, 1}};
      planes.push_back(Add(ops::Reshape{{batch_, rows, 1, columns, 1, 1}}, {Add(chroma, {bytes})}));
    }
    if (config_.swap_rb_uv) std::swap(planes[1], planes[2]);
    return planes;
  }

  /// The colour conversion, or the planes side by side. Every sum that is not clamped is exact in f32.
  Term Mix(const Values& planes) {
    const auto& conversion = config_.conversion;
    std::optional<Term> sum;
    for (size_t plane = 0; plane < 3; ++plane) {
      AippConfig::Channels weights{};
      weights[plane] = 1;
      for (size_t row = 0; conversion && row < 3; ++row) weights[row] = conversion->matrix[row][plane] / 256;
      Term x = Widen(planes[plane]);
      if (conversion && subsampled()) x = formula_.Apply(kSub, {x, Number(conversion->bias[plane])});
      x = formula_.Apply(kMul, {x, PerChannel(weights)});
      sum = sum ? formula_.Apply(kAdd, {x, *sum}) : x;
    }
    if (!conversion) return *sum;
    Term x = formula_.Apply(kFloor, {formula_.Apply(kAdd, {*sum, Number(0.5F)})});
    if (!subsampled()) x = formula_.Apply(kAdd, {x, PerChannel(conversion->bias)});
    x = formula_.Apply(kMax, {x, Number(0)});
    return formula_.Apply(kMin, {x, Number(UINT8_MAX)});
  }

  Term Widen(Value bytes) { return formula_.Apply(kCast, {formula_.Input(bytes)}, DataType::kF32); }
  Term Number(float value) { return formula_.Input(graph_.AddConstant(Tensor::Scalar(value))); }

  Term PerChannel(const AippConfig::Channels& numbers) {
    if (AreAll(numbers, numbers[0])) return Number(numbers[0]);
    std::vector<float> row;
    for (int64_t i = 0; i < repeats_; ++i) row.insert(row.end(), numbers.begin(), numbers.end());
    return formula_.Input(graph_.AddConstant(Tensor::Of({std::ssize(row)}, row)));
  }

  Value Pad(Value image, int64_t along, const AippConfig::Axis& axis) {
    const Value filler = graph_.AddConstant(CastTo(Tensor::Scalar(config_.padding_value), dtype_));
    const auto border = [&](int64_t size) {
      Dims shape = graph_.type(image).shape;
      shape[along] = size;
      return Add(ops::Broadcast{shape}, {filler});
    };
    Values parts{image};
    if (axis.padding_before > 0) parts.insert(parts.begin(), border(axis.padding_before));
    if (axis.padding_after > 0) parts.push_back(border(axis.padding_after));
    return parts.size() == 1 ? image : Add(ops::Concat{along}, parts);
  }

  Graph& graph_;
  AippConfig config_;
  DataType dtype_;
  bool channels_first_ = true;
  Dim batch_;
  int64_t channels_ = 0;
  int64_t repeats_ = 1;
  PixelFormula formula_;
};

std::map<Value, const AippConfig*> FindImageInputs(const Graph& graph,
                                                   const std::vector<AippConfig>& configs) {
  const Values& inputs = graph.inputs();
  std::map<Value, const AippConfig*> found;
  for (const AippConfig& config : configs) {
    const auto named = [&](Value input) { return graph.info(input).name == config.input_name; };
    const int64_t rank =
        config.input_name ? std::ranges::find_if(inputs, named) - inputs.begin() : config.input_rank;
    const std::string place =
        fmt::format("line {}: related_input_{}", config.line, config.input_name ? "name" : "rank");
    if (rank >= std::ssize(inputs)) {
      std::string names;
      for (size_t i = 0; i < inputs.size(); ++i)
        names += fmt::format("{} {} is {}", i == 0 ? ";" : ",", i, Quote(graph.info(inputs[i]).name));
      Refuse(Code::kInvalidArgument, "{}: the model has no input {}{}", place,
             config.input_name ? Quote(*config.input_name) : std::to_string(rank), names);
    }
    if (!found.emplace(inputs[rank], &config).second)
      Refuse(Code::kInvalidArgument, "{}: input {} has an aipp_op already", place, rank);
  }
  return found;
}

/// A name for the preprocessed image that no other tensor has.
std::string PreprocessedName(const Graph& graph, const std::string& input) {
  std::string name = input + "_aipp";
  for (size_t index = 0; index < graph.value_count(); ++index) {
    if (graph.info(static_cast<Value>(index)).name == name) return PreprocessedName(graph, name);
  }
  return name;
}

Graph WithPreprocessing(const Graph& source, const std::vector<AippConfig>& configs,
                        std::vector<AippInput>* described) {
  const auto images = FindImageInputs(source, configs);
  Graph graph;
  std::map<Value, Value> copies;
  const auto copy_of = [&](Value value) {
    const auto [entry, added] = copies.try_emplace(value);
    if (added) {
      entry->second = graph.AddConstant(*source.info(value).constant);
      graph.SetName(entry->second, source.info(value).name);
    }
    return entry->second;
  };

  for (const Value input : source.inputs()) {
    const ValueInfo& info = source.info(input);
    if (!images.contains(input)) {
      copies[input] = OrRefuse(graph.AddInput(info.name, info.type));
      continue;
    }
    const AippConfig& config = *images.at(input);
    const bool is_dynamic = config.dynamic_bytes > 0;
    const auto image = Catching([&] {
      ImagePreprocessor preprocessor(graph, config, info.type);
      if (described != nullptr) described->push_back({info.name, is_dynamic, preprocessor.FieldsText()});
      return is_dynamic ? OrRefuse(graph.AddInput(info.name, info.type)) : preprocessor.Build(info.name);
    });
    OrRefuse(
        At(fmt::format("line {}: the aipp_op for input {}", config.line, Quote(info.name)), image.status()));
    copies[input] = *image;
    if (!is_dynamic) graph.SetName(*image, PreprocessedName(source, info.name));
  }
  for (const Guard& guard : source.guards()) graph.AddGuard(guard);
  for (const Node& node : source.nodes()) {
    Values inputs = node.inputs;
    for (Value& input : inputs) input = copy_of(input);
    const Values results = OrRefuse(graph.AddNode(node.op, std::move(inputs), node.origins));
    for (size_t i = 0; i < results.size(); ++i)
      graph.SetName(copies[node.outputs[i]] = results[i], source.info(node.outputs[i]).name);
  }
  for (GraphOutput output : source.outputs()) {
    output.value = copy_of(output.value);
    graph.AddOutput(std::move(output));
  }
  return graph;
}

}  // namespace
}  // namespace omlite::importer

namespace omlite {

Result<Graph> InsertAipp(const Graph& graph, std::string_view text, std::vector<AippInput>* inputs) {
  OMLITE_ASSIGN(const std::vector<AippConfig> configs, ParseAipp(text));
  OMLITE_ASSIGN(const Graph joined,
                importer::Catching([&] { return importer::WithPreprocessing(graph, configs, inputs); }));
  return Canonical(joined);
}

}  // namespace omlite
