#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "omlite/engine/runtime.h"
#include "omlite/importers/onnx.h"
#include "omlite/tools/cli/command.h"
#include "omlite/tools/run/inputs.h"

namespace omlite::tools {

/// The flags of every command that runs a model.
class SessionFlags {
 public:
  /// They point into this object.
  std::vector<Option> Options();
  /// For Command::Prepare.
  Status Prepare();

  const std::string& model_path() const { return model_path_; }
  /// Borrows from this object.
  SessionOptions session_options() const;
  /// Chooses the gear or the sizes, and fills the inputs.
  Result<std::vector<RunSize>> Feed(const Model& model, Session& session, MissingInputs missing) const {
    return FeedInputs(model, session, {input_files_, sizes_, missing});
  }

 private:
  std::string model_path_;
  std::vector<std::string> input_files_;
  std::string input_shape_text_;
  std::vector<std::string> dimension_words_;
  GivenSizes sizes_;
  int64_t seed_ = 0;
  int64_t threads_ = 1;
  std::string simd_target_;
};

}  // namespace omlite::tools
