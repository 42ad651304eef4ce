#pragma once

// A single operator with its tensors and attributes, as both atc-lite and the libraries see it.

#include <acl/acl_base.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "omlite/base/data_type.h"

namespace omlite::acl {

/// kUndefined, or ACL_DT_UNDEFINED, if the other side has no such type.
DataType FromAcl(aclDataType type);
aclDataType ToAcl(DataType type);
/// From a name such as "NCHW".
std::optional<aclFormat> FormatFromName(std::string_view name);
const char* FormatName(aclFormat format);
/// ND and NCHW mean the same to every operator.
inline bool IsPlainOrder(aclFormat format) { return format == ACL_FORMAT_ND || format == ACL_FORMAT_NCHW; }
/// "[1,3,8]".
std::string ListText(std::span<const int64_t> values);

struct TensorSpec {
  aclDataType type = ACL_DT_UNDEFINED;  ///< Undefined for an optional input that is left out.
  aclFormat format = ACL_FORMAT_ND;
  std::vector<int64_t> shape;
};

/// A boolean is a whole number.
using Attribute = std::variant<int64_t, float, std::string, std::vector<int64_t>, std::vector<float>>;
using Attributes = std::map<std::string, Attribute>;

struct OperatorCall {
  std::string type;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  Attributes attributes;
};

/// The type, inputs, outputs and attributes as text. A compiled operator serves the calls that have its own.
using Signature = std::array<std::string, 4>;
Signature SignatureOf(const OperatorCall& call);
/// The properties under which an .om file holds its signature.
inline constexpr std::array<std::string_view, 4> kSignatureKeys = {"operator.type", "operator.inputs",
                                                                   "operator.outputs", "operator.attributes"};

}  // namespace omlite::acl
