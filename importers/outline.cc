#include "omlite/importers/outline.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

#include "omlite/base/limits.h"
#include "omlite/importers/budget.h"
#include "omlite/importers/newer_fields.h"
#include "omlite/importers/refusal.h"

namespace omlite::importer {
namespace {

using Wire = google::protobuf::internal::WireFormatLite;

enum class Part : uint8_t { kModel, kFunction, kGraph, kNode, kAttribute };

/// A field of one kind of message that holds another.
struct Holding {
  Part outer;
  int field;
  Part inner;
};

constexpr Holding kHoldings[] = {{Part::kModel, onnx::ModelProto::kGraphFieldNumber, Part::kGraph},
                                 {Part::kModel, onnx::ModelProto::kFunctionsFieldNumber, Part::kFunction},
                                 {Part::kFunction, onnx::FunctionProto::kNodeFieldNumber, Part::kNode},
                                 {Part::kFunction, kFunctionDefaultsField, Part::kAttribute},
                                 {Part::kGraph, onnx::GraphProto::kNodeFieldNumber, Part::kNode},
                                 {Part::kNode, onnx::NodeProto::kAttributeFieldNumber, Part::kAttribute},
                                 {Part::kAttribute, onnx::AttributeProto::kGFieldNumber, Part::kGraph}};

const Holding* FindHolding(Part outer, uint32_t tag) {
  for (const Holding& holding : kHoldings) {
    if (holding.outer == outer && tag == Wire::MakeTag(holding.field, Wire::WIRETYPE_LENGTH_DELIMITED))
      return &holding;
  }
  return nullptr;
}

/// False at the first damage.
bool WalkPart(google::protobuf::io::CodedInputStream& stream, Part part, int depth, int64_t& nodes) {
  CheckNesting(depth);
  if (part == Part::kNode && ++nodes > kMaxSourceNodes)
    Refuse(Code::kLimitExceeded, "the model has more nodes than the limit of {}", kMaxSourceNodes);
  while (const uint32_t tag = stream.ReadTag()) {
    const Holding* holding = FindHolding(part, tag);
    if (holding == nullptr) {
      if (!Wire::SkipField(&stream, tag)) return false;
      continue;
    }
    const auto outer_end = stream.ReadLengthAndPushLimit();
    if (!WalkPart(stream, holding->inner, depth + (part == Part::kAttribute ? 1 : 0), nodes)) return false;
    stream.PopLimit(outer_end);
  }
  return stream.ConsumedEntireMessage();
}

}  // namespace

void CheckOutline(std::span<const std::byte> bytes) {
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  int64_t nodes = 0;
  WalkPart(stream, Part::kModel, 0, nodes);
}

}  // namespace omlite::importer
