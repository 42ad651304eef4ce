#pragma once

#include <map>
#include <optional>
#include <string>

#include "omlite/importers/file_bytes.h"

namespace omlite::importer {

/// The files beside a model that hold its weights. Each is mapped once.
class ExternalData {
 public:
  /// Without the path of the model's file, every read is refused.
  explicit ExternalData(std::optional<std::string> model_path = std::nullopt)
      : model_path_(std::move(model_path)) {}

  /// `size` bytes at the place that a tensor's `external_data` entries name. Refuses a path that is absolute
  /// or holds "..", and one whose links lead outside both the model's folder and the folder that the model's
  /// own link leads to.
  FileBytes Read(const std::map<std::string, std::string>& entries, size_t size);

  /// The size of the files that have been read from.
  int64_t file_bytes() const;

 private:
  const FileBytes& File(const std::string& location);

  std::optional<std::string> model_path_;
  std::map<std::string, FileBytes> files_;
};

}  // namespace omlite::importer
