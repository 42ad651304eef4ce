#pragma once

// What `omlite inspect` says about each kind of file.

#include <cstddef>

#include "omlite/base/json.h"
#include "omlite/engine/runtime.h"
#include "omlite/importers/onnx.h"

namespace omlite::tools {

/// `gear` must exist.
Json OfflineModelJson(const Model& model, size_t gear);
void PrintOfflineModel(const Model& model, size_t gear, bool with_tasks);
/// The AI CPU kernels of all gears, as the build option OMLITE_TRIM_TO takes them.
void PrintKernels(const Model& model);

Json OnnxModelJson(const OnnxDescription& model);
void PrintOnnxModel(const OnnxDescription& model);

Json MetadataJson(const Metadata& metadata);
/// Long values are shortened.
void AddMetadataRows(const Metadata& metadata, std::vector<std::vector<std::string>>& table);

}  // namespace omlite::tools
