#pragma once

// ONNX files written field by field, for names and tensors that ONNX's text form cannot spell.

#include <cstdint>
#include <string>
#include <vector>

namespace omlite::test {

inline std::string Varint(uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

/// A Protobuf field that holds bytes, or a number.
inline std::string Field(int field, const std::string& bytes) {
  return Varint((field << 3) | 2) + Varint(bytes.size()) + bytes;
}
inline std::string Field(int field, int64_t number) { return Varint(field << 3) + Varint(number); }

/// A ValueInfoProto for f32[batch, sizes...].
inline std::string OpenValue(const std::string& name, const std::vector<int64_t>& sizes = {2},
                             const std::string& batch = "batch") {
  std::string shape = Field(1, Field(2, batch));
  for (const int64_t size : sizes) shape += Field(1, Field(1, size));
  return Field(1, name) + Field(2, Field(1, Field(1, 1) + Field(2, shape)));
}

/// A graph's field for one node. `rest` is more fields of the NodeProto.
inline std::string NodeField(const std::string& type, const std::vector<std::string>& inputs,
                             const std::string& output, const std::string& rest = "") {
  std::string node;
  for (const std::string& input : inputs) node += Field(1, input);
  return Field(1, node + Field(2, output) + Field(4, type) + rest);
}

/// At opset 17.
inline std::string ModelOf(const std::string& graph) {
  return Field(1, 8) + Field(7, graph) + Field(8, Field(2, 17));
}

}  // namespace omlite::test
