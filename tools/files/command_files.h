#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "omlite/base/status.h"

namespace omlite::tools {

/// Keeps a command from writing over its own inputs, and from writing one file twice. A file is the same
/// through any link and under any spelling of its path.
class CommandFiles {
 public:
  /// Each ignores a path that leads to nothing of its kind. All inputs come before the first output.
  void AddInput(const std::string& path);
  /// With its external weights.
  void AddOnnxModel(const std::string& path);
  /// All files below it.
  void AddInputFolder(const std::string& path);

  /// Fails if writing `path` would replace an input or an output that was claimed before. A command claims
  /// each output before it writes it.
  Status ClaimOutput(const std::string& path);

 private:
  /// The device and inode of a file that exists, or else the place where it would be made.
  using Identity = std::variant<std::pair<dev_t, ino_t>, std::filesystem::path>;

  static Identity IdentityOf(const std::string& path);
  void AddIndirectInputs();

  std::map<Identity, std::string> inputs_;
  std::map<Identity, std::string> outputs_;
  // Looking into these takes time, so it waits for an output that exists.
  std::vector<std::string> models_;
  std::vector<std::string> folders_;
};

}  // namespace omlite::tools
