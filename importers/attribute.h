#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "omlite/base/tensor.h"

namespace omlite {

namespace importer {
struct SourceGraph;
}

/// An attribute of an ONNX node. It holds std::monostate for a kind that omlite has no use for.
struct OnnxAttribute {
  std::string name;
  std::variant<std::monostate, int64_t, float, std::string, Tensor, Ints, std::vector<float>,
               std::vector<std::string>, std::shared_ptr<const importer::SourceGraph>>
      value;
};

}  // namespace omlite
