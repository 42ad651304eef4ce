#pragma once

// Fields that were added to ONNX after its oldest supported release. Protobuf holds such a field as an
// unknown one or as a known one, depending on the ONNX that omlite is built against.

#include <google/protobuf/message.h>

#include <string>
#include <vector>

namespace omlite::importer {

inline constexpr int kNodeOverloadField = 8;
inline constexpr int kFunctionDefaultsField = 11;
inline constexpr int kFunctionOverloadField = 13;

/// The bytes of each string or message in field `number`.
std::vector<std::string> NewerFields(const google::protobuf::Message& message, int number);

/// The string in field `number`; empty if there is none.
std::string NewerString(const google::protobuf::Message& message, int number);

}  // namespace omlite::importer
