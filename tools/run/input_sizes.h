#pragma once

#include <string>
#include <vector>

#include "omlite/base/tensor.h"
#include "omlite/engine/session.h"
#include "omlite/importers/onnx.h"
#include "omlite/tools/cli/sizes_text.h"

namespace omlite::tools {

struct InputFile {
  size_t input = 0;
  std::string path;
  Tensor tensor;  ///< Only bytes, if the file is raw.
};

/// What the flags say of a run's sizes.
struct GivenSizes {
  std::vector<InputShape> shapes;
  std::vector<DimensionRange> dimensions;  ///< Each has one size.
};

/// Gives a new session the gear or the sizes at which each file fills its input, and returns those of the
/// inputs' open dimensions. One that nothing decides stays at its greatest, or with growing states is as for
/// one step. The states get the length that `given` names, as zeros.
Result<std::vector<RunSize>> ChooseSizes(const Model& model, Session& session,
                                         const std::vector<InputFile>& files, const GivenSizes& given);

}  // namespace omlite::tools
