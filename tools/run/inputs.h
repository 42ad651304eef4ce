#pragma once

#include <string>
#include <vector>

#include "omlite/engine/runtime.h"
#include "omlite/importers/onnx.h"
#include "omlite/tools/run/input_sizes.h"

namespace omlite::tools {

enum class MissingInputs : uint8_t {
  kRefuse,
  kMakeUp,  ///< Floats are seeded and lie in [0, 1); integers and bools are 1.
};

struct InputRequest {
  /// "FILE" or "NAME=FILE". Those without a name go to the remaining inputs in order.
  std::vector<std::string> files;
  GivenSizes sizes;
  MissingInputs missing = MissingInputs::kRefuse;
};

/// For each of `ports`, its file if `words` has one: "NAME=FILE", or else "FILE" in order. `role` is "input"
/// or "output", for errors.
Result<std::vector<std::optional<std::string>>> AssignFiles(std::string_view role,
                                                            std::span<const TensorInfo> ports,
                                                            const std::vector<std::string>& words);

/// Chooses the gear or the sizes, as ChooseSizes does, and copies the files into the session's inputs. f64 is
/// rounded for an f32 input; any other difference of type or shape is an error.
Result<std::vector<RunSize>> FeedInputs(const Model& model, Session& session, const InputRequest& request);

}  // namespace omlite::tools
