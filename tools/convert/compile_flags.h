#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "omlite/compiler/compile.h"
#include "omlite/tools/cli/command.h"
#include "omlite/tools/convert/precision_flags.h"

namespace omlite::tools {

/// The operators of every library that --op_plugin names.
Result<std::vector<CustomOperator>> LoadPlugins(const std::vector<std::string>& paths);

/// The flags that say how to compile a model.
class CompileFlags {
 public:
  /// They point into this object.
  std::vector<Option> Options();
  PrecisionFlags& precision() { return precision_; }
  /// For Command::Prepare: parses the values, and reads no file.
  Status Prepare();
  /// Reads the files that the flags name, and loads the plug-ins.
  Result<CompileOptions> Load(const std::string& model_path) const;

 private:
  Status ParseSizes();
  Status ParseGears();

  CompileOptions options_;
  std::vector<std::string> dimensions_;
  std::string input_shape_;
  std::string input_shape_range_;
  int64_t default_bound_ = 0;
  std::vector<std::string> input_values_;
  std::string out_nodes_;
  std::string aipp_path_;
  std::string batch_sizes_;
  std::string image_sizes_;
  std::string dims_;
  std::vector<std::string> states_;
  std::vector<std::string> last_position_;
  std::vector<std::string> disabled_passes_;
  PrecisionFlags precision_;
  std::vector<std::string> plugins_;
};

}  // namespace omlite::tools
