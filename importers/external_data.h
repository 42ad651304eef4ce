#pragma once

#include <map>
#include <optional>
#include <string>

#include "omlite/importers/file_bytes.h"

namespace omlite::importer {

/// The files beside a model that hold its weights. Each is mapped once.
class ExternalData {
 public:
  /// With no folder, every read is refused.
  explicit ExternalData(std::optional<std::string> folder = std::nullopt) : folder_(std::move(folder)) {}

  /// `size` bytes at the place that a tensor's `external_data` entries name. Refuses a path that is absolute
  /// or climbs out of the folder; symbolic links are followed, as a model hub's cache needs.
  FileBytes Read(const std::map<std::string, std::string>& entries, size_t size);

  /// The size of the files that have been read from.
  int64_t file_bytes() const;

 private:
  const FileBytes& File(const std::string& location);

  std::optional<std::string> folder_;
  std::map<std::string, FileBytes> files_;
};

}  // namespace omlite::importer
