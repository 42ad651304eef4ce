// AIPP configuration files. Their message type is made at run time, so the build needs no protoc.

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <cmath>

#include "omlite/importers/aipp.h"
#include "omlite/importers/refusal.h"

namespace omlite::importer {
namespace {

namespace proto = google::protobuf;
using Words = std::vector<std::string>;

/// In the order of AippConfig::Format, then the other formats that atc knows.
constexpr std::string_view kAippFormats =
    "YUV420SP_U8 XRGB8888_U8 RGB888_U8 YUV400_U8 UNDEFINED NC1HWC0DI_FP16 NC1HWC0DI_S8 ARGB8888_U8 YUYV_U8 "
    "YUV422SP_U8 AYUV444_U8 RAW10 RAW12 RAW16 RAW24 RGB16 RGB20 RGB24 RGB8_IR RGB16_IR RGB24_IR";
constexpr std::string_view kAippSwitches = "rbuv_swap_switch ax_swap_switch crop csc_switch padding";
constexpr std::string_view kAippNumbers =
    "related_input_rank max_src_image_size src_image_size_w src_image_size_h load_start_pos_w "
    "load_start_pos_h crop_size_w crop_size_h left_padding_size right_padding_size top_padding_size "
    "bottom_padding_size padding_value matrix_r0c0 matrix_r0c1 matrix_r0c2 matrix_r1c0 matrix_r1c1 "
    "matrix_r1c2 "
    "matrix_r2c0 matrix_r2c1 matrix_r2c2 input_bias_0 input_bias_1 input_bias_2 output_bias_0 output_bias_1 "
    "output_bias_2 mean_chn_0 mean_chn_1 mean_chn_2 mean_chn_3 min_chn_0 min_chn_1 min_chn_2 min_chn_3 "
    "var_reci_chn_0 var_reci_chn_1 var_reci_chn_2 var_reci_chn_3";
/// Templates spell these out, so they are refused only where they ask for something.
constexpr std::string_view kAippIdleSwitches = "resize single_line_mode support_rotation";
constexpr std::string_view kAippIdleNumbers = "rotation_angle";
/// These matter only to steps, formats and layouts that are refused.
constexpr std::string_view kAippIgnoredNumbers =
    "resize_output_w resize_output_h cpadding_value raw_rgbir_to_f16_n";

constexpr int64_t kMaxImageSize = 4096;
constexpr int64_t kMaxImagePadding = 32;
constexpr double kLargestHalf = 65504;

Words Pieces(std::string_view text, char separator = ' ') {
  Words pieces(1);
  for (const char letter : text) {
    if (letter == separator) pieces.emplace_back();
    if (letter != separator) pieces.back() += letter;
  }
  return pieces;
}

/// Every number is a double, so that a fraction in a whole number's place gets a message of ours.
proto::FileDescriptorProto AippSchema() {
  using Field = proto::FieldDescriptorProto;
  proto::FileDescriptorProto file;
  file.set_name("aipp.proto");
  const auto add = [](proto::DescriptorProto* message, const std::string& name, Field::Type type) {
    Field* field = message->add_field();
    field->set_name(name);
    field->set_number(message->field_size());
    field->set_type(type);
    return field;
  };
  proto::DescriptorProto* op = file.add_message_type();
  op->set_name("AippOp");
  const auto add_choice = [&](const std::string& name, std::string_view choices) {
    proto::EnumDescriptorProto* type = op->add_enum_type();
    type->set_name(name + "_choice");
    for (const std::string& choice : Pieces(choices)) {
      type->add_value()->set_name(choice);
      type->mutable_value()->rbegin()->set_number(type->value_size());
    }
    add(op, name, Field::TYPE_ENUM)->set_type_name(type->name());
  };
  add_choice("aipp_mode", "static dynamic undefined");
  add_choice("input_format", kAippFormats);
  add(op, "related_input_name", Field::TYPE_BYTES);
  add(op, "input_edge_idx", Field::TYPE_UINT32)->set_label(Field::LABEL_REPEATED);
  for (const std::string_view names : {kAippSwitches, kAippIdleSwitches})
    for (const std::string& name : Pieces(names)) add(op, name, Field::TYPE_BOOL);
  for (const std::string_view names : {kAippNumbers, kAippIdleNumbers, kAippIgnoredNumbers})
    for (const std::string& name : Pieces(names)) add(op, name, Field::TYPE_DOUBLE);

  proto::DescriptorProto* whole = file.add_message_type();
  whole->set_name("AippFile");
  Field* list = add(whole, "aipp_op", Field::TYPE_MESSAGE);
  list->set_label(Field::LABEL_REPEATED);
  list->set_type_name(op->name());
  return file;
}

/// With a space for each blank that editors and web pages add, so that a byte is a column.
std::string WithPlainSpaces(std::string text) {
  for (const std::string_view blank : {"\t", "\xC2\xA0", "\xE3\x80\x80"}) {
    for (size_t at = text.find(blank); at != std::string::npos; at = text.find(blank, at))
      std::fill_n(&text[at], blank.size(), ' ');
  }
  return text;
}

/// Keeps the parser's first error. The parser points at a later token, so this looks back for the field.
class AippSyntaxError final : public proto::io::ErrorCollector {
 public:
  AippSyntaxError(std::string_view text, const proto::Descriptor& op) : lines_(Pieces(text, '\n')), op_(op) {}

  const std::string& text() const { return text_; }

  void AddError(int line, int column, const std::string& message) override {
    if (!text_.empty()) return;
    line = std::clamp<int>(line, 0, std::ssize(lines_) - 1);
    const Words quoted = Pieces(message, '"');
    if (message.find("has no field named") != std::string::npos && quoted.size() >= 2) {
      const std::string& name = quoted[quoted.size() - 2];
      const bool misplaced = name == "aipp_op" || op_.FindFieldByName(name) != nullptr;
      text_ = fmt::format("line {}: {}: {}", line + 1, Escape(name),
                          misplaced ? "it is out of place; check the braces of aipp_op { ... }"
                                    : "this field is unknown or not supported");
    } else if (line + 1 == std::ssize(lines_) && column >= std::ssize(lines_.back()) &&
               message.ends_with(": ")) {
      text_ = fmt::format("line {}: the file ends inside an aipp_op; is a '}}' missing?", line + 1);
    } else {
      text_ = fmt::format("{}: {}", FieldBefore(line, column), Escape(message));
    }
  }

 private:
  std::string FieldBefore(int line, int column) const {
    constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz0123456789_";
    for (int at = line; at >= 0; --at) {
      std::string code = lines_[at].substr(0, at == line ? column : std::string::npos);
      code.resize(std::min(code.size(), code.find('#')));
      std::ranges::replace_if(code, [&](char c) { return kLetters.find(c) == std::string_view::npos; }, ' ');
      const Words words = Pieces(code);
      for (auto word = words.rbegin(); word != words.rend(); ++word) {
        if (op_.FindFieldByName(*word) != nullptr) return fmt::format("line {}: {}", at + 1, *word);
      }
    }
    return fmt::format("line {}", line + 1);
  }

  Words lines_;
  const proto::Descriptor& op_;
  std::string text_;
};

/// The fields of one parsed aipp_op. Whatever is out of range is refused.
class AippFields {
 public:
  AippFields(const proto::Message& message, const proto::TextFormat::ParseInfoTree& places, int line)
      : message_(message), values_(*message.GetReflection()), places_(places), line_(line) {}

  int line() const { return line_; }
  bool Has(const std::string& name) const { return values_.HasField(message_, Find(name)); }
  const std::map<std::string, double>& consulted() const { return consulted_; }
  bool Switch(const std::string& name) const {
    const bool on = values_.GetBool(message_, Find(name));
    consulted_[name] = on ? 1 : 0;
    return on;
  }
  std::string Text(const std::string& name) const { return values_.GetString(message_, Find(name)); }
  double Value(const std::string& name) const { return values_.GetDouble(message_, Find(name)); }

  const proto::EnumValueDescriptor& Choice(const std::string& name) const {
    if (!Has(name)) Fail(name, "this aipp_op needs the field");
    return *values_.GetEnum(message_, Find(name));
  }

  double Number(const std::string& name, double least, double most, double otherwise = 0) const {
    const double value = Has(name) ? Value(name) : otherwise;
    if (!(value >= least && value <= most))
      Fail(name, fmt::format("{} is not from {} to {}", value, least, most));
    return consulted_[name] = value;
  }

  int64_t Whole(const std::string& name, int64_t least, int64_t most, int64_t otherwise = 0) const {
    const double value = Number(name, least, most, otherwise);
    if (value == std::floor(value)) return static_cast<int64_t>(value);
    Fail(name, fmt::format("{} is not a whole number{}", value,
                           name.starts_with("mean_") ? "; min_" + name.substr(5) + " takes fractions" : ""));
  }

  [[noreturn]] void Fail(const std::string& name, std::string_view fact,
                         Code code = Code::kInvalidArgument) const {
    Refuse(code, "line {}: {}: {}", Has(name) ? places_.GetLocation(Find(name), -1).line + 1 : line_, name,
           fact);
  }

 private:
  const proto::FieldDescriptor* Find(const std::string& name) const {
    return message_.GetDescriptor()->FindFieldByName(name);
  }

  const proto::Message& message_;
  const proto::Reflection& values_;
  const proto::TextFormat::ParseInfoTree& places_;
  int line_;
  mutable std::map<std::string, double> consulted_;
};

AippConfig::Format ReadSupportedFormat(const AippFields& fields) {
  for (const std::string& name : Pieces(kAippIdleSwitches))
    if (fields.Switch(name)) fields.Fail(name, "it is not supported; remove it", Code::kUnsupported);
  for (const std::string& name : Pieces(kAippIdleNumbers))
    if (fields.Value(name) != 0) fields.Fail(name, "it is not supported; remove it", Code::kUnsupported);
  const proto::EnumValueDescriptor& format = fields.Choice("input_format");
  if (format.index() > static_cast<int>(AippConfig::Format::kYuv400)) {
    fields.Fail("input_format",
                format.name() + " is not supported; use RGB888_U8, XRGB8888_U8, YUV420SP_U8 or YUV400_U8",
                Code::kUnsupported);
  }
  return static_cast<AippConfig::Format>(format.index());
}

AippConfig::Axis ReadImageAxis(const AippFields& fields, AippConfig::Format format, const std::string& letter,
                               const std::string& before, const std::string& after) {
  const std::string size = "src_image_size_" + letter;
  const std::string start = "load_start_pos_" + letter;
  AippConfig::Axis axis{.source_size = fields.Whole(size, 0, kMaxImageSize)};
  if (fields.Switch("crop")) {
    if (axis.source_size == 0) fields.Fail(size, "crop needs the size of the source image");
    axis.crop_start = fields.Whole(start, 0, axis.source_size - 1);
    axis.crop_size = fields.Whole("crop_size_" + letter, 0, axis.source_size - axis.crop_start);
  }
  if (fields.Switch("padding")) {
    axis.padding_before = fields.Whole(before + "_padding_size", 0, kMaxImagePadding);
    axis.padding_after = fields.Whole(after + "_padding_size", 0, kMaxImagePadding);
  }
  if (format == AippConfig::Format::kYuv420Sp) {
    if (axis.source_size % 2 != 0) fields.Fail(size, "it must be even for YUV420SP_U8");
    if (axis.crop_start % 2 != 0) fields.Fail(start, "it must be even for YUV420SP_U8");
  }
  return axis;
}

AippConfig::ColourConversion ReadColourConversion(const AippFields& fields, AippConfig::Format format) {
  // atc's defaults: narrow-range BT.601, to BGR and from RGB.
  constexpr int64_t kFromYuv[3][3] = {{298, 516, 0}, {298, -100, -208}, {298, 0, 409}};
  constexpr int64_t kFromRgb[3][3] = {{66, 129, 25}, {-38, -74, 112}, {112, -94, -18}};
  constexpr int64_t kBias[3] = {16, 128, 128};
  if (format == AippConfig::Format::kYuv400) fields.Fail("csc_switch", "YUV400_U8 has no colour to convert");
  const bool from_yuv = format == AippConfig::Format::kYuv420Sp;
  const std::string_view side = from_yuv ? "input" : "output";
  AippConfig::ColourConversion conversion;
  for (size_t row = 0; row < 3; ++row) {
    conversion.bias[row] = fields.Whole(fmt::format("{}_bias_{}", side, row), 0, UINT8_MAX, kBias[row]);
    for (size_t column = 0; column < 3; ++column) {
      conversion.matrix[row][column] = fields.Whole(fmt::format("matrix_r{}c{}", row, column), INT16_MIN,
                                                    INT16_MAX, (from_yuv ? kFromYuv : kFromRgb)[row][column]);
    }
  }
  return conversion;
}

void ReadStaticSteps(const AippFields& fields, AippConfig& config) {
  config.format = ReadSupportedFormat(fields);
  config.swap_rb_uv = fields.Switch("rbuv_swap_switch");
  config.x_first = fields.Switch("ax_swap_switch") && config.format == AippConfig::Format::kXrgb8888;
  config.crop = fields.Switch("crop");
  config.height = ReadImageAxis(fields, config.format, "h", "top", "bottom");
  config.width = ReadImageAxis(fields, config.format, "w", "left", "right");
  if (fields.Switch("csc_switch")) config.conversion = ReadColourConversion(fields, config.format);
  for (size_t channel = 0; channel < 3; ++channel) {
    const std::string suffix = fmt::format("_chn_{}", channel);
    config.offset[channel] = fields.Whole("mean" + suffix, 0, UINT8_MAX);
    config.offset[channel] += fields.Number("min" + suffix, 0, UINT8_MAX);
    config.scale[channel] = fields.Number("var_reci" + suffix, -kLargestHalf, kLargestHalf, 1);
  }
  if (fields.Switch("padding"))
    config.padding_value = fields.Number("padding_value", -kLargestHalf, kLargestHalf);
}

AippConfig ReadAippOp(const AippFields& fields) {
  AippConfig config{.line = fields.line(), .input_rank = fields.Whole("related_input_rank", 0, INT32_MAX)};
  if (!fields.Text("related_input_name").empty()) {
    if (config.input_rank != 0)
      fields.Fail("related_input_name", "it cannot be combined with related_input_rank");
    config.input_name = fields.Text("related_input_name");
  }
  const std::string mode = fields.Choice("aipp_mode").name();
  if (mode == "undefined") fields.Fail("aipp_mode", "it must be static or dynamic");
  if (mode == "static") {
    ReadStaticSteps(fields, config);
  } else {
    config.dynamic_bytes = fields.Whole("max_src_image_size", 0, INT32_MAX);
    if (config.dynamic_bytes == 0)
      fields.Fail("max_src_image_size", "dynamic AIPP needs the most bytes that a source image will have");
  }
  config.fields = fields.consulted();
  return config;
}

std::vector<AippConfig> ReadAippFile(const std::string& text) {
  proto::DescriptorPool pool;
  const proto::FileDescriptor& schema = *pool.BuildFile(AippSchema());
  proto::DynamicMessageFactory factory;
  const std::unique_ptr<proto::Message> file(factory.GetPrototype(schema.message_type(1))->New());

  AippSyntaxError error(text, *schema.message_type(0));
  proto::TextFormat::ParseInfoTree places;
  proto::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&places);
  if (!parser.ParseFromString(text, file.get())) Refuse(Code::kInvalidArgument, "{}", error.text());

  const proto::FieldDescriptor* list = schema.message_type(1)->field(0);
  std::vector<AippConfig> configs;
  const int count = file->GetReflection()->FieldSize(*file, list);
  configs.reserve(count);
  for (int i = 0; i < count; ++i) {
    configs.push_back(ReadAippOp({file->GetReflection()->GetRepeatedMessage(*file, list, i),
                                  *places.GetTreeForNested(list, i), places.GetLocation(list, i).line + 1}));
  }
  if (configs.empty()) Refuse(Code::kInvalidArgument, "there is no aipp_op {{ ... }} in it");
  return configs;
}

}  // namespace
}  // namespace omlite::importer

namespace omlite {

Result<std::vector<AippConfig>> ParseAipp(std::string_view text) {
  OMLITE_ASSIGN(const std::string decoded, DecodeText(text));
  return importer::Catching([&] { return importer::ReadAippFile(importer::WithPlainSpaces(decoded)); });
}

}  // namespace omlite
