#include "omlite/ascend/acl/operator_call.h"

#include <cstdio>
#include <utility>

namespace omlite::acl {
namespace {

constexpr std::pair<aclDataType, DataType> kTypePairs[] = {
    {ACL_FLOAT, DataType::kF32},  {ACL_FLOAT16, DataType::kF16}, {ACL_INT8, DataType::kI8},
    {ACL_INT32, DataType::kI32},  {ACL_UINT8, DataType::kU8},    {ACL_INT16, DataType::kI16},
    {ACL_UINT16, DataType::kU16}, {ACL_UINT32, DataType::kU32},  {ACL_INT64, DataType::kI64},
    {ACL_UINT64, DataType::kU64}, {ACL_DOUBLE, DataType::kF64},  {ACL_BOOL, DataType::kBool},
    {ACL_BF16, DataType::kBf16}};

constexpr std::pair<aclFormat, const char*> kFormatNames[] = {{ACL_FORMAT_UNDEFINED, "UNDEFINED"},
                                                              {ACL_FORMAT_NCHW, "NCHW"},
                                                              {ACL_FORMAT_NHWC, "NHWC"},
                                                              {ACL_FORMAT_ND, "ND"},
                                                              {ACL_FORMAT_NC1HWC0, "NC1HWC0"},
                                                              {ACL_FORMAT_FRACTAL_Z, "FRACTAL_Z"},
                                                              {ACL_FORMAT_NC1HWC0_C04, "NC1HWC0_C04"},
                                                              {ACL_FORMAT_HWCN, "HWCN"},
                                                              {ACL_FORMAT_NDHWC, "NDHWC"},
                                                              {ACL_FORMAT_FRACTAL_NZ, "FRACTAL_NZ"},
                                                              {ACL_FORMAT_NCDHW, "NCDHW"},
                                                              {ACL_FORMAT_NDC1HWC0, "NDC1HWC0"}};

std::string ValueText(int64_t value) { return std::to_string(value); }
std::string ValueText(const std::string& text) { return std::to_string(text.size()) + ":'" + text + "'"; }

std::string ValueText(float value) {
  // By its bits: they are exact, and no locale changes them.
  char text[32];
  std::snprintf(text, sizeof text, "float 0x%08x", __builtin_bit_cast(uint32_t, value));
  return text;
}

template <typename T>
std::string ValueText(const std::vector<T>& values) {
  std::string text = "[";
  for (const T& value : values) text.append(text.size() > 1 ? "," : "").append(ValueText(value));
  return text + "]";
}

std::string TensorsText(std::span<const TensorSpec> tensors) {
  while (!tensors.empty() && tensors.back().type == ACL_DT_UNDEFINED)
    tensors = tensors.first(tensors.size() - 1);
  std::string text;
  for (const auto& [type, format, shape] : tensors) {
    if (!text.empty()) text += ", ";
    if (type == ACL_DT_UNDEFINED) {
      text += "none";
      continue;
    }
    text.append(Name(FromAcl(type))).append(ListText(shape));
    if (!IsPlainOrder(format)) text.append(" ").append(FormatName(format));
  }
  return text;
}

/// A Cast is the same with and without the attributes that repeat its output's type, or a default.
bool IsImplied(const OperatorCall& call, const std::string& name, const Attribute& value) {
  if (call.type != "Cast" || call.outputs.empty()) return false;
  return name == "dst_type" ? value == Attribute(int64_t{call.outputs[0].type})
                            : name == "truncate" && value == Attribute(int64_t{0});
}

}  // namespace

DataType FromAcl(aclDataType type) {
  for (const auto& [theirs, ours] : kTypePairs)
    if (theirs == type) return ours;
  return DataType::kUndefined;
}

aclDataType ToAcl(DataType type) {
  for (const auto& [theirs, ours] : kTypePairs)
    if (ours == type) return theirs;
  return ACL_DT_UNDEFINED;
}

std::optional<aclFormat> FormatFromName(std::string_view name) {
  for (const auto& [format, text] : kFormatNames)
    if (text == name) return format;
  return std::nullopt;
}

const char* FormatName(aclFormat format) {
  for (const auto& [known, text] : kFormatNames)
    if (known == format) return text;
  return "an unknown format";
}

std::string ListText(std::span<const int64_t> values) {
  return ValueText(std::vector(values.begin(), values.end()));
}

Signature SignatureOf(const OperatorCall& call) {
  std::string attributes;
  for (const auto& [name, value] : call.attributes) {
    if (IsImplied(call, name, value)) continue;
    attributes.append(attributes.empty() ? "" : ", ").append(name).append("=");
    attributes += std::visit([](const auto& held) { return ValueText(held); }, value);
  }
  return {call.type, TensorsText(call.inputs), TensorsText(call.outputs), attributes};
}

}  // namespace omlite::acl
