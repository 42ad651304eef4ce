#pragma once

// The flags of Huawei's atc that omlite has no counterpart for, or spells otherwise.

#include <map>
#include <string>
#include <vector>

#include "omlite/compiler/compile.h"
#include "omlite/tools/cli/command.h"

namespace omlite::tools {

/// The command line as atc reads it: `-flag` is `--flag`, a start that only one of `options` has is that one,
/// and a flag whose value is empty is left out.
std::vector<std::string> RespellAtcArguments(int argc, const char* const* argv,
                                             const std::vector<Option>& options);

class AtcFlags {
 public:
  /// They point into this object.
  std::vector<Option> Options();
  /// Fails for a model that is not ONNX, and for a flag that would change results and is not supported.
  Status CheckSupported() const;
  /// Prints a note for each flag that has no effect, or another than on a board.
  Status Apply(CompileOptions& options) const;
  /// What atc adds to the file name of a model with open shapes, such as "_linux_x86_64".
  std::string HostSuffix() const;

 private:
  std::string framework_;
  std::string weight_;
  std::string input_format_;
  std::string log_;
  std::string fusion_switch_file_;
  std::string host_os_ = "linux";
  std::string host_cpu_;
  std::string mixlist_;
  std::map<std::string, std::string> tuning_;  ///< The values of the flags that only tune hardware.
  std::vector<std::string> refused_;           ///< Those of the flags that are not supported.
};

/// The passes that a --fusion_switch_file, in either format, switches off.
Result<std::vector<std::string>> ReadFusionSwitches(const std::string& path);

/// --singleop: writes an .om file into `folder` for each operator that the JSON file lists.
Status ConvertSingleOperators(const std::string& list_path, const std::string& folder,
                              const CompileOptions& options, CommandFiles& command_files);

}  // namespace omlite::tools
