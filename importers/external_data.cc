#include "omlite/importers/external_data.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "omlite/importers/refusal.h"

namespace omlite::importer {
namespace {

namespace fs = std::filesystem;

size_t NumberEntry(const std::map<std::string, std::string>& entries, const std::string& key,
                   size_t fallback) {
  const auto found = entries.find(key);
  if (found == entries.end()) return fallback;
  const std::string& text = found->second;
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  Require(error == std::errc() && end == text.data() + text.size(), "its external {} is {}, not a number",
          key, Quote(text));
  return number;
}

bool StaysInFolder(const std::string& location) {
  return !location.empty() && location.front() != '/' && location.find('\0') == std::string::npos &&
         ("/" + location + "/").find("/../") == std::string::npos;
}

/// Both have their links resolved. An empty `folder` holds nothing.
bool LiesBelow(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

/// The file that `location` leads to. Links come with an archive or a repository, so one that leaves the
/// model's folders could put any file of the user's into the .om.
fs::path ResolveLocation(const fs::path& model, const std::string& location) {
  Require(StaysInFolder(location), "its external file {} is not a path inside the model's folder",
          Quote(location));
  const fs::path folder = fs::path(model).replace_filename(".");
  std::error_code error;
  fs::path file = fs::canonical(folder / location, error);
  if (error) {
    Refuse(Code::kIo, "external file {}: cannot open it: {}; it must be beside the model", Quote(location),
           error.message());
  }
  Require(
      LiesBelow(file, fs::canonical(folder, error)) ||
          LiesBelow(file, fs::canonical(model, error).parent_path()),
      "its external file {} leads through a symbolic link to {}, outside the model's folder; if those are "
      "the weights, put a copy in place of the link",
      Quote(location), Quote(file.string()));
  return file;
}

}  // namespace

const FileBytes& ExternalData::File(const std::string& location) {
  if (const auto found = files_.find(location); found != files_.end()) return found->second;
  if (!model_path_) {
    Refuse(Code::kInvalidArgument, "its data is in the external file {}; convert the model from its path",
           Quote(location));
  }
  const Result<FileBytes> file = FileBytes::Map(ResolveLocation(*model_path_, location));
  if (!file) {
    Refuse(Code::kIo, "external file {}: {}; it must be beside the model", Quote(location), file.message());
  }
  OrRefuse(At("external file " + Quote(location), CheckNotPlaceholder(file->bytes())));
  return files_[location] = *file;
}

int64_t ExternalData::file_bytes() const {
  int64_t total = 0;
  for (const auto& [location, file] : files_) total += static_cast<int64_t>(file.size);
  return total;
}

FileBytes ExternalData::Read(const std::map<std::string, std::string>& entries, size_t size) {
  const auto location = entries.find("location");
  Require(location != entries.end(), "its data is external, but has no location");
  const size_t length = NumberEntry(entries, "length", size);
  // Some writers give a length of 0 for "all of it".
  Require(length == size || length == 0, "its external data has {} bytes, but its shape needs {}", length,
          size);
  if (size == 0) return {};
  const FileBytes& file = File(location->second);
  const size_t offset = NumberEntry(entries, "offset", 0);
  Require(offset <= file.size && size <= file.size - offset,
          "external file {} is truncated: it has {} bytes, and the tensor takes {} from byte {}",
          Quote(location->second), file.size, size, offset);
  return file.Part(offset, size);
}

}  // namespace omlite::importer
